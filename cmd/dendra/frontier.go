package main

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/dendra/dendra/train/frontier"
)

type frontierVerb struct {
	data     dataFlags
	settings recipeFlags
	engine   engineFlags
	splits   planFlags
	plan     frontier.Plan
	asJSON   bool
}

func newFrontier() *cobra.Command {
	var v frontierVerb
	cmd := &cobra.Command{
		Use:   "frontier DATA",
		Short: "Print cross-validated accuracy against circuit size",
		Example: `  dendra frontier sample:wdbc
  dendra frontier sensors.csv --by literals --limits 20,50,100 --form or`,
		Args: operands("DATA"),
		RunE: func(cmd *cobra.Command, args []string) error { return v.run(cmd, args[0]) },
	}
	f := cmd.Flags()
	f.SortFlags = false
	f.StringVar(&v.plan.By, "by", frontier.Comparators, "`size` to limit: comparators or literals")
	f.IntSliceVar(&v.plan.Limits, "limits", nil, "`sizes` to try (default: powers of two up to the size that train would choose)")
	f.BoolVar(&v.asJSON, "json", false, "print one JSON object")
	v.splits.add(cmd, 5)
	v.data.add(cmd)
	v.settings.add(cmd, "seed", "features", "dendrites", "positive", "form", "max-comparators", "max-literals", "class-weights", "score", "false-alarms")
	v.engine.add(cmd)
	return cmd
}

func (v *frontierVerb) run(cmd *cobra.Command, path string) error {
	recipe, recipeErr := v.settings.recipe()
	options, optionsErr := v.engine.options()
	plan, planErr := v.splits.plan(cmd)
	if err := cmp.Or(recipeErr, optionsErr, planErr, v.plan.Check(recipe)); err != nil {
		return err
	}
	t, err := v.data.read(cmd, path)
	if err != nil {
		return err
	}
	splits, err := plan.Splits(t, recipe.Seed)
	if err != nil {
		return err
	}
	ctx, stop := interruptible(cmd)
	defer stop()
	bar := newProgress("tracing the frontier")
	v.plan.Progress = func(done float64) { bar.set(done, "") }
	traced, stopped := frontier.Trace(ctx, splits, recipe, v.plan, options)
	if bar.close(); traced == nil {
		return stopped
	}
	for _, note := range traced.Notes {
		notef(cmd, "%s", note)
	}
	if v.asJSON {
		return cmp.Or(printJSON(cmd, traced), stopped)
	}
	return cmp.Or(traced.Print(cmd.OutOrStdout()), stopped)
}
