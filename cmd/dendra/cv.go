package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"sync"

	"github.com/spf13/cobra"

	"github.com/dendra/dendra/tensor/table/read"
	"github.com/dendra/dendra/train"
	"github.com/dendra/dendra/train/cv"
	"github.com/dendra/dendra/train/metrics"
)

type cvVerb struct {
	data     dataFlags
	settings recipeFlags
	engine   engineFlags
	plan     planFlags

	out, from, name string
	only            []int
	force, json     bool
}

func newCV() *cobra.Command {
	var c cvVerb
	cmd := &cobra.Command{
		Use:   "cv DATA",
		Short: "Cross-validate a recipe: fit it on some rows and test it on the others, many times",
		Example: `  dendra cv sample:wdbc --folds 10 --repeats 3 --out runs/base
  dendra cv patients.csv --group patient
  dendra cv readings.csv --ordered --holdout 0.2
  dendra cv --from runs/base --preset paper --out runs/paper   # another recipe on the same splits
  dendra cv --from runs/base --split 7                         # one split again`,
		Args: func(cmd *cobra.Command, args []string) error {
			if c.from != "" && len(args) == 0 {
				return nil
			}
			return operands("DATA")(cmd, args)
		},
		RunE: c.run,
	}
	f := cmd.Flags()
	f.SortFlags = false
	c.plan.add(cmd, 5)
	f.StringVarP(&c.out, "out", "o", "", "save the splits, predictions and curves in this new `folder`, for report and compare")
	f.BoolVar(&c.force, "force", false, "replace a run that --out already holds")
	f.StringVar(&c.name, "name", "", "`name` of the method in comparisons (default: its settings)")
	f.StringVar(&c.from, "from", "", "take the data, splits and settings of the run in this `folder`; flags override its settings")
	f.IntSliceVar(&c.only, "split", nil, "run only these `splits`, counted from 0")
	f.BoolVar(&c.json, "json", false, "print one JSON object")
	c.data.add(cmd)
	c.settings.add(cmd)
	c.engine.add(cmd)
	return cmd
}

func (c *cvVerb) run(cmd *cobra.Command, args []string) error {
	engine, err := c.engine.options()
	if err != nil {
		return err
	}
	about, recipe, err := c.describe(cmd, args)
	if err == nil && c.out != "" {
		err = cv.CheckFolder(c.out, c.force)
	}
	if err != nil {
		return err
	}
	t, report, err := read.File(about.Source.Path, c.data.resolved(cmd))
	if err := tell(cmd, report, err); err != nil {
		return err
	}
	if shape := cv.ShapeOf(t); c.from != "" && (shape.Classes != about.Shape.Classes || shape.Groups != about.Shape.Groups) {
		return fmt.Errorf("the rows of %s differ in class or group from those that %s was made with, so its splits do not apply", about.Source.Path, c.from)
	}
	splits, err := about.Plan.Splits(t, about.Seed)
	if err != nil {
		return err
	}
	about.Source.LeftOut = report.LeftOut
	if about.Source.Options, err = json.Marshal(c.data.options); err != nil {
		return err
	}
	ctx, stop := interruptible(cmd)
	defer stop()
	bar := newProgress("cross-validating")
	engine.ScoreOnly, engine.Progress = c.out == "", meanProgress(bar, cmp.Or(len(c.only), splits.Len()))
	saved, stopped := cv.Record(ctx, splits, recipe, cv.Options{Options: engine, Scoring: cv.Scoring{Training: true}, Only: c.only}, *about, c.out, c.force)
	if bar.close(); saved == nil {
		return stopped
	}
	if stopped != nil {
		notef(cmd, "interrupted after %d of %d splits", len(saved.Outcomes), splits.Len())
	}
	return cmp.Or(printRun(cmd, saved, c.json), stopped)
}

// describe settles the data, the splits and the recipe, from the flags and from --from.
func (c *cvVerb) describe(cmd *cobra.Command, args []string) (about *cv.Saved, recipe train.Recipe, err error) {
	if c.from == "" {
		about = &cv.Saved{Name: c.name, Source: cv.Source{Path: args[0]}, Settings: c.settings.given}
		if recipe, err = c.settings.recipe(); err == nil {
			about.Seed = recipe.Seed
			about.Plan, err = c.plan.plan(cmd)
		}
		return about, recipe, err
	}
	for _, flag := range []string{"folds", "holdout", "repeats", "ordered"} {
		if cmd.Flags().Changed(flag) {
			return nil, recipe, usagef("--from keeps the splits of %s, so it takes no --%s", c.from, flag)
		}
	}
	if about, err = cv.Open(c.from); err != nil {
		return nil, recipe, err
	}
	if len(args) > 0 {
		about.Source.Path = args[0]
	}
	// The saved reading options go in first, and those of the flags over them.
	flags, err := json.Marshal(c.data.options)
	if err = cmp.Or(err, json.Unmarshal(orEmptyObject(about.Source.Options), &c.data.options), json.Unmarshal(flags, &c.data.options)); err != nil {
		return nil, recipe, fmt.Errorf("%s: %w", c.from, err)
	}
	values := about.Recipe
	if len(c.settings.given) > 0 {
		values = train.Values{}
		maps.Copy(values, about.Settings)
		maps.Copy(values, c.settings.given)
		about.Settings, about.Name = values, ""
	}
	about.Name = cmp.Or(c.name, about.Name)
	recipe, err = train.NewRecipe(values)
	return about, recipe, err
}

func orEmptyObject(text json.RawMessage) json.RawMessage {
	if text == nil {
		return json.RawMessage("{}")
	}
	return text
}

// meanProgress returns the train.Options.Progress that shows how far so many jobs are together.
func meanProgress(bar *progress, jobs int) func(job int, done float64) {
	var mutex sync.Mutex
	shares, sum := make([]float64, jobs), 0.0
	return func(job int, done float64) {
		mutex.Lock()
		defer mutex.Unlock()
		sum, shares[job] = sum+done-shares[job], done
		bar.set(sum/float64(jobs), "")
	}
}

// printRun prints a run's notes, and then its summary.
func printRun(cmd *cobra.Command, run *cv.Saved, asJSON bool) error {
	for _, note := range run.Notes {
		notef(cmd, "%s", note)
	}
	if asJSON {
		return printJSON(cmd, struct {
			cv.Summary
			Name     string       `json:"name"`
			Plan     cv.Plan      `json:"plan"`
			Recipe   train.Values `json:"recipe"`
			Outcomes []cv.Outcome `json:"outcomes"`
		}{run.Summary(), run.Name, run.Plan, run.Recipe, run.Outcomes})
	}
	out := cmd.OutOrStdout()
	_, err := io.WriteString(out, metrics.Plain(run.Source.Name(), 80)+": "+run.Describe()+"\n\n")
	return cmp.Or(err, run.Summary().Print(out))
}
