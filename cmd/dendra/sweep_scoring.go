package main

import (
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dendra/dendra/tensor/table/read"
	"github.com/dendra/dendra/train/metrics"
	"github.com/dendra/dendra/train/sweep"
)

// scoringFlags holds the flags that say how sweep and serve score a trial.
type scoringFlags struct {
	metric string
	split  planFlags
	data   dataFlags
	recipe recipeFlags
	engine engineFlags
}

func (s *scoringFlags) add(cmd *cobra.Command) {
	cmd.Flags().StringVar(&s.metric, "metric", "", "`score` that ranks the trials: "+strings.Join(metrics.ScoreNames(), ", ")+" (default: that of --score, else accuracy)")
	s.split.add(cmd, sweep.DefaultFolds)
	s.data.add(cmd)
	s.recipe.add(cmd)
	s.engine.add(cmd)
}

// fill writes to a spec those flags that were given, since a stored study has its own defaults.
func (s *scoringFlags) fill(cmd *cobra.Command, spec *sweep.Spec, data []string) (err error) {
	for i, path := range data {
		if slices.Contains(data[:i], path) {
			return usagef("the data %s is given twice", path)
		}
		spec.Data = append(spec.Data, sweep.Source{Path: path})
	}
	spec.Read, spec.Set, spec.Metric = s.data.resolved(cmd), s.recipe.given, metrics.Score(s.metric)
	spec.Note = func(text string) { notef(cmd, "%s", text) }
	spec.Split, err = s.split.plan(cmd)
	if !cmd.Flags().Changed("folds") {
		spec.Split.Folds = 0
	}
	if !cmd.Flags().Changed("repeats") {
		spec.Split.Repeats = 0
	}
	return err
}

// asUsage marks a mistake in the flags that say how to read data.
func asUsage(err error) error {
	if errors.As(err, new(read.OptionError)) {
		return usageError{err}
	}
	return err
}
