//go:build manual

package main

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"

	"github.com/dendra/dendra/train"
)

// The build tag keeps these two verbs, which only the Makefile runs, out of the released command.
func init() { verbs = append(verbs, newManPages, newSettingsPage) }

func newManPages() *cobra.Command {
	return &cobra.Command{Use: "man-pages DIR", Hidden: true, Args: operands("DIR"), RunE: func(cmd *cobra.Command, args []string) error {
		if err := os.MkdirAll(args[0], 0o777); err != nil {
			return err
		}
		cmd.Root().DisableAutoGenTag = true
		return doc.GenManTree(cmd.Root(), &doc.GenManHeader{Source: "dendra " + release(), Manual: "dendra manual"}, args[0])
	}}
}

func newSettingsPage() *cobra.Command {
	return &cobra.Command{Use: "settings-page", Hidden: true, Args: operands(), RunE: func(cmd *cobra.Command, _ []string) error {
		var page strings.Builder
		page.WriteString(settingsIntroduction)
		optimizer, err := train.Lookup("optimizer")
		if err != nil {
			return err
		}
		for _, s := range train.Settings() {
			users, standard := strings.Join(s.Optimizers(), ", "), s.Default
			if len(s.Optimizers()) == len(optimizer.Optimizers()) {
				users = "all"
			}
			if s.Paper != "" {
				standard += "; paper " + s.Paper
			}
			cells := []string{"`--" + s.Name + "`", strings.ToUpper(s.Help[:1]) + s.Help[1:], s.Allowed(), standard, users}
			for i := range cells {
				cells[i] = strings.ReplaceAll(cells[i], "|", `\|`)
			}
			fmt.Fprintf(&page, "| %s |\n", strings.Join(cells, " | "))
		}
		_, err = fmt.Fprint(cmd.OutOrStdout(), page.String())
		return err
	}}
}

const settingsIntroduction = `<!-- Generated from train.Recipe by "make generate". -->
# Training settings

Each setting is a flag of ` + "`train`, `cv` and `sweep`, an axis for `--vary`, and a key of `train.Values`" + ` in Go.
A setting overrides the preset. One that the optimizer does not use is refused. If you name no optimizer, dendra
takes the model's first that uses all the settings that you gave, so ` + "`--evals 5000` alone means `--optimizer cso`" + `.

| Setting | Meaning | Values | Default | Optimizers |
|---|---|---|---|---|
`
