package main

import (
	"github.com/spf13/cobra"

	"github.com/dendra/dendra/train/cv"
)

// planFlags holds the flags that say how to split a table.
type planFlags struct{ given cv.Plan }

// add declares the flags. Without --folds or --holdout, the plan has that many folds.
func (p *planFlags) add(cmd *cobra.Command, folds int) {
	f := cmd.Flags()
	f.IntVar(&p.given.Folds, "folds", folds, "test on each of `K` stratified parts in turn")
	f.Float64Var(&p.given.Holdout, "holdout", 0, "test on this random `share` of the rows, in place of folds")
	f.IntVar(&p.given.Repeats, "repeats", 1, "split `R` times, each in another way")
	f.BoolVar(&p.given.Ordered, "ordered", false, "keep the row order, for time series: test only on rows after the training rows")
}

func (p *planFlags) plan(cmd *cobra.Command) (cv.Plan, error) {
	plan := p.given
	if cmd.Flags().Changed("holdout") && !cmd.Flags().Changed("folds") {
		plan.Folds = 0
	}
	if plan.Repeats == 0 {
		return plan, usagef("--repeats is 0, but must be at least 1")
	}
	return plan, plan.Validate()
}
