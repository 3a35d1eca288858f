package main

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/klauspost/cpuid/v2"
	"github.com/spf13/cobra"

	"github.com/dendra/dendra/kernels"
	"github.com/dendra/dendra/kernels/cuda"
	"github.com/dendra/dendra/models"
	"github.com/dendra/dendra/tensor/team"
)

// version is set by the linker in a release.
var version string

func release() string {
	if build, ok := debug.ReadBuildInfo(); version == "" && ok {
		return build.Main.Version
	}
	return version
}

func newInfo() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "info",
		Short: "Print the version, and what dendra can use of this machine",
		Args:  operands(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			var sets []string
			for _, set := range kernels.Available() {
				sets = append(sets, set.String())
			}
			cache, platform := cpuid.CPU.Cache, runtime.GOOS+"/"+runtime.GOARCH
			cards, noCards := cuda.Devices()
			if asJSON {
				return printJSON(cmd, map[string]any{
					"version": release(), "model_format": models.FormatVersion, "go": runtime.Version(), "platform": platform,
					"cpu": cpuid.CPU.BrandName, "threads": team.Budget(0), "kernels": sets[0], "available_kernels": sets, "cuda": cards,
				})
			}
			var text strings.Builder
			fmt.Fprintf(&text, "dendra   %s, model format %d, %s %s\n", release(), models.FormatVersion, runtime.Version(), platform)
			if cache.L1D > 0 {
				fmt.Fprintf(&text, "cpu      %s; caches of %d, %d and %d KiB\n", cpuid.CPU.BrandName, cache.L1D>>10, max(0, cache.L2)>>10, max(0, cache.L3)>>10)
			}
			fmt.Fprintf(&text, "threads  %d\nkernels  %s (auto takes the first)\n", team.Budget(0), strings.Join(sets, ", "))
			if noCards != nil {
				fmt.Fprintf(&text, "cuda     none: %v\n", noCards)
			}
			for _, card := range cards {
				fmt.Fprintf(&text, "cuda     %v\n", card)
			}
			_, err := fmt.Fprint(cmd.OutOrStdout(), text.String())
			return err
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one JSON object")
	return cmd
}
