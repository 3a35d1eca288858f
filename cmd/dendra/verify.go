package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dendra/dendra/circuit/emit"
	"github.com/dendra/dendra/circuit/verify"
	"github.com/dendra/dendra/models"
)

type verifyFlags struct {
	verify.Options
	data dataFlags
	path string
	json bool
}

func newVerify() *cobra.Command {
	var v verifyFlags
	cmd := &cobra.Command{
		Use:   "verify DIR",
		Short: "Run exported files with the real tools, and prove the Verilog",
		Long: `Run exported files with the real tools, and prove the Verilog.

Each target must give the circuit's class on rows about every threshold, on extreme values and on
--data. A check whose tool is missing is "not run", and the command then fails. It compiles and
runs the code in DIR.`,
		Example: "  dendra verify build --data test.csv",
		Args:    operands("DIR"),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := v.Check(); err != nil {
				return usageError{err}
			}
			manifests, err := emit.Manifests(args[0])
			ctx, stop := interruptible(cmd)
			defer stop()
			for _, manifest := range manifests {
				err = errors.Join(err, v.run(ctx, cmd, manifest))
			}
			return err
		},
	}
	f := cmd.Flags()
	f.StringVar(&v.path, "data", "", "`file` of rows to run as well")
	f.StringSliceVar(&v.Skip, "skip", nil, "`checks` to leave out: "+strings.Join(verify.Checks(), ", "))
	f.BoolVar(&v.Full, "full", false, "simulate every row and count look-up tables, however large the circuit")
	f.StringVar(&v.Simulator, "simulator", "", "`tool` for the Verilog: iverilog or verilator (default: the first that is installed)")
	f.IntVar(&v.LUTInputs, "lut-inputs", 4, "count look-up tables of `N` inputs")
	f.BoolVar(&v.json, "json", false, "print one JSON object for each export in DIR")
	v.data.addFor(cmd)
	return cmd
}

func (v *verifyFlags) run(ctx context.Context, cmd *cobra.Command, manifest string) error {
	m, q, err := emit.Open(manifest)
	if err == nil && v.path != "" {
		v.Columns, v.Rows, err = circuitColumns(cmd, &v.data, v.path, &models.Model{Label: m.Label, Columns: m.Columns, Circuit: q.Circuit})
	}
	if err != nil {
		return err
	}
	report, err := verify.Run(ctx, manifest, v.Options)
	switch {
	case err != nil:
	case v.json:
		err = printJSON(cmd, report)
	default:
		_, err = io.WriteString(cmd.OutOrStdout(), describeReport(report, m))
	}
	if err != nil {
		return err
	}
	return report.Err()
}

func describeReport(report *verify.Report, m *emit.Manifest) string {
	var text strings.Builder
	fmt.Fprintln(&text, report.Name)
	for _, r := range report.Results {
		check := r.Target
		if r.Check != r.Target {
			check += " " + r.Check
		}
		fmt.Fprintf(&text, "  %-14s %-8s %-12s %s\n", check, r.Status, r.Tool, r.Detail)
	}
	if r := report.Reach; r != nil {
		fmt.Fprintf(&text, "Rows on either side pin %d of %d thresholds.\n", r.Pinned, r.Comparators)
	}
	if r := report.IntegerReach; r != nil {
		fmt.Fprintf(&text, "With integer inputs they pin %d of %d.\n", r.Pinned, r.Comparators)
	}
	if m.HasIntegers() {
		text.WriteString(quantisation(report.Quantisation))
	}
	return text.String()
}
