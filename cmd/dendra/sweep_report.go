package main

import (
	"github.com/spf13/cobra"

	"github.com/dendra/dendra/train"
	"github.com/dendra/dendra/train/sweep"
	"github.com/dendra/dendra/train/sweep/summary"
)

func isStudy(dir string) bool { return sweep.Exists(dir) }

// studyReport is the part of the report verb that is for studies.
type studyReport struct {
	top        int
	test, data string
}

func (r *studyReport) add(cmd *cobra.Command) {
	cmd.Flags().IntVar(&r.top, "top", 10, "for a study, the `number` of best trials to list")
	addTestFlags(cmd, &r.test, &r.data)
}

func (r *studyReport) print(cmd *cobra.Command, dir, format string) error {
	if r.top < 1 {
		return usagef("--top is %d, but must be at least 1", r.top)
	}
	study, err := openStudy(cmd, dir, nil)
	if err != nil {
		return err
	}
	if r.test != "" {
		refit, err := refitTrial(cmd, study, sweep.Winner, r.data, train.Options{})
		if err == nil {
			_, err = study.Test(refit, sweep.Source{Path: r.test}, train.Options{})
		}
		if err != nil {
			return err
		}
	}
	db, err := study.Results()
	if err != nil {
		return err
	}
	defer db.Close()
	if format == "csv" {
		return summary.WriteCSV(cmd.OutOrStdout(), study, db)
	}
	s, err := summary.New(study, db, r.top)
	switch {
	case err != nil:
		return err
	case format == "json":
		return printJSON(cmd, s)
	case format == "html":
		return s.WriteHTML(cmd.OutOrStdout())
	}
	return s.WriteText(cmd.OutOrStdout(), false)
}
