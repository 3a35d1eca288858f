package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/dendra/dendra/circuit/emit"
	"github.com/dendra/dendra/tensor/table"
	"github.com/dendra/dendra/train"
	"github.com/dendra/dendra/train/cv"
)

// rulesShown is how many rules train prints. show prints them all.
const rulesShown = 8

type trainVerb struct {
	data    dataFlags
	recipe  recipeFlags
	engine  engineFlags
	output  string
	holdout float64
	asJSON  bool
}

func newTrain() *cobra.Command {
	var v trainVerb
	cmd := &cobra.Command{
		Use:   "train DATA",
		Short: "Train a model on a table, save it, and print its rules",
		Long: `Train a model on all rows of a table, save it, and print its rules.

The accuracy comes from a second fit that leaves some rows out and is tested on them.
Ctrl-C saves the best model so far.`,
		Example: `  dendra train sample:wdbc
  dendra train sensors.csv --label fault --max-comparators 32 -o fault.json
  dendra train sample:wdbc --preset paper`,
		Args: operands("DATA"),
		RunE: func(cmd *cobra.Command, args []string) error { return v.run(cmd, args[0]) },
	}
	cmd.Flags().SortFlags = false
	cmd.Flags().StringVarP(&v.output, "output", "o", "", "`file` to save the model in (default: the data's name with .model.json)")
	cmd.Flags().Float64Var(&v.holdout, "holdout", 0.2, "`share` of the rows that the accuracy is estimated on; 0, as in the paper preset, gives the training accuracy")
	cmd.Flags().BoolVar(&v.asJSON, "json", false, "print one JSON object")
	v.data.add(cmd)
	v.recipe.add(cmd)
	v.engine.add(cmd)
	return cmd
}

// trainReport is what train prints.
type trainReport struct {
	*scorecard
	// ScoredOn is "held-out" or "training".
	ScoredOn      string       `json:"scored_on"`
	TrainingRows  int          `json:"training_rows"`
	MSE           float64      `json:"mse"`
	TrainSeconds  float64      `json:"train_seconds"`
	SearchSeconds float64      `json:"search_seconds"`
	Model         string       `json:"model"`
	Recipe        train.Recipe `json:"recipe"`
	Interrupted   bool         `json:"interrupted"`
	Notes         []string     `json:"notes,omitempty"`
}

func (v *trainVerb) run(cmd *cobra.Command, path string) error {
	recipe, recipeErr := v.recipe.recipe()
	options, optionsErr := v.engine.options()
	if err := cmp.Or(recipeErr, optionsErr); err != nil {
		return err
	}
	if recipe.Preset == train.Paper && !cmd.Flags().Changed("holdout") {
		v.holdout = 0
	}
	if !(v.holdout >= 0 && v.holdout < 1) {
		return usagef("--holdout is %v, but must be at least 0 and below 1", v.holdout)
	}
	output, err := newModelFile(v.output, path)
	if err != nil {
		return err
	}
	t, err := v.data.read(cmd, path)
	if err != nil {
		return err
	}
	paceCollector(t)

	ctx, stop := interruptible(cmd)
	defer stop()
	bar, before, work := newProgress("training"), 0.0, 1.0
	defer bar.close()
	if v.holdout > 0 {
		work += 1 - v.holdout
	}
	options.Progress = func(_ int, done float64) { bar.set((before+done*min(1, work-before))/work, "") }
	fit, err := train.Fit(ctx, t, recipe, options)
	if err != nil {
		bar.close()
		if ctx.Err() != nil {
			notef(cmd, "interrupted before there was a model; nothing was saved")
		}
		return err
	}
	notes, err := output.save(fit.Model)
	if err != nil {
		return err
	}
	before = 1
	report := trainReport{
		TrainingRows: t.Rows, MSE: fit.MSE, TrainSeconds: fit.TrainTime.Seconds(), SearchSeconds: fit.SearchTime.Seconds(),
		Model: output.path, Recipe: fit.Recipe, Interrupted: fit.Interrupted, Notes: append(fit.Notes, notes...),
	}
	if err := v.score(ctx, &report, t, recipe, options, fit); err != nil {
		return fmt.Errorf("the model is saved in %s, but could not be scored: %w", output.path, err)
	}
	bar.close()
	if fit.Interrupted {
		report.Notes = append(report.Notes, "interrupted: saved the best model so far in "+output.path)
	}
	for _, note := range report.Notes {
		notef(cmd, "%s", note)
	}
	return cmp.Or(v.print(cmd, report, fit), ctx.Err())
}

// paceCollector spares a small job the collections that would stall its workers, and keeps the heap of
// a big one from doubling. A table holds no pointers, so frequent collections cost little there.
func paceCollector(t *table.Table) {
	if cells := t.Rows * len(t.Columns); cells > 1<<24 {
		debug.SetGCPercent(1)
	} else if cells < 1<<17 {
		debug.SetGCPercent(400)
	}
}

// score fills in the held-out estimate or, where there can be none, the training accuracy.
func (v *trainVerb) score(ctx context.Context, report *trainReport, t *table.Table, recipe train.Recipe, o train.Options, fit *train.Result) error {
	if v.holdout > 0 && !fit.Interrupted {
		result, err := heldOut(ctx, t, v.holdout, recipe, o)
		switch {
		case err == nil:
			outcome := result.Outcomes[0]
			report.ScoredOn, report.scorecard = "held-out", newScorecard(fit.Model, result.Confusion, outcome.TestRows)
			for _, stage := range outcome.Stages {
				report.add(stage.Name, stage.Test.Accuracy)
			}
		case ctx.Err() != nil:
			report.Notes = append(report.Notes, "interrupted: saved the finished model in "+report.Model+", without a held-out estimate")
		case errors.Is(err, cv.ErrTooSmall):
			report.Notes = append(report.Notes, "there is no held-out estimate: "+err.Error())
		default:
			return err
		}
	}
	if report.scorecard == nil {
		stages, err := train.Evaluate(fit.Model, t, o.Kernels)
		if err != nil {
			return err
		}
		report.ScoredOn, report.scorecard = "training", scoreStages(fit.Model, stages, t.Rows)
	}
	report.Kernels = fit.Kernels
	return nil
}

func heldOut(ctx context.Context, t *table.Table, share float64, recipe train.Recipe, o train.Options) (*cv.Result, error) {
	runtime.GC() // so that the second fit takes the first one's memory
	splits, err := cv.Plan{Holdout: share}.Splits(t, recipe.Seed)
	if err != nil {
		return nil, err
	}
	o.ScoreOnly = true
	return cv.Run(ctx, splits, recipe, cv.Options{Options: o})
}

func (v *trainVerb) print(cmd *cobra.Command, r trainReport, fit *train.Result) error {
	if v.asJSON {
		return printJSON(cmd, r)
	}
	w := cmd.OutOrStdout()
	if err := emit.Rules(w, fit.Model.Circuit, rulesShown); err != nil {
		return err
	}
	title := fmt.Sprintf("\nTraining accuracy, on the same %d rows (new rows will do worse)", r.Rows)
	if r.ScoredOn == "held-out" {
		title = fmt.Sprintf("\nHeld-out accuracy, of a fit to %d rows on the other %d", r.TrainingRows-r.Rows, r.Rows)
	}
	if err := r.print(w, title); err != nil {
		return err
	}
	_, err := fmt.Fprintf(w, "\nSaved %s: fitted to all %d rows in %.3g s (%s, %s).\n", r.Model, r.TrainingRows, r.TrainSeconds, r.Recipe.Optimizer, r.Kernels)
	return err
}
