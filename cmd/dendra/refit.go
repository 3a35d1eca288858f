package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/dendra/dendra/circuit"
	"github.com/dendra/dendra/circuit/emit"
	"github.com/dendra/dendra/tensor/table/read"
	"github.com/dendra/dendra/train"
	"github.com/dendra/dendra/train/metrics"
	"github.com/dendra/dendra/train/sweep"
	"github.com/dendra/dendra/train/sweep/summary"
)

type refitVerb struct {
	engine             engineFlags
	output, test, data string
	trial              int
	asJSON             bool
}

// refitReport is what refit prints.
type refitReport struct {
	Trial int `json:"trial"`
	// Score is the trial's in the study.
	Score float64 `json:"score"`
	circuit.Cost
	Model  string       `json:"model"`
	Recipe train.Recipe `json:"recipe"`
	Test   *sweep.Test  `json:"test,omitempty"`
}

func newRefit() *cobra.Command {
	var v refitVerb
	cmd := &cobra.Command{
		Use:   "refit STUDY [DATA…]",
		Short: "Train the best trial of a study on all rows, and save the model",
		Long: `Train the best trial of a study on all rows, and save the model.

DATA is needed only if the study's data has moved, or came from a pipe.`,
		Example: `  dendra refit s1 -o model.json --test held-back.csv
  dendra refit s1 --trial 412 -o small.json`,
		Args: func(cmd *cobra.Command, args []string) error { return operands("STUDY")(cmd, args[:min(len(args), 1)]) },
		RunE: v.run,
	}
	f := cmd.Flags()
	f.SortFlags = false
	f.StringVarP(&v.output, "output", "o", "", "`file` to save the model in (default: the study's name with .model.json)")
	f.IntVar(&v.trial, "trial", 0, "`number` of the trial to train, such as one on the frontier (default: the best)")
	addTestFlags(cmd, &v.test, &v.data)
	f.BoolVar(&v.asJSON, "json", false, "print one JSON object")
	v.engine.add(cmd)
	return cmd
}

func addTestFlags(cmd *cobra.Command, test, data *string) {
	cmd.Flags().StringVar(test, "test", "", "`file` of rows that the study has not seen, to score the chosen model on; it serves for one trial only")
	cmd.Flags().StringVar(data, "data", "", "`name` or number of the data set to train on, if the study has several")
}

func (v *refitVerb) run(cmd *cobra.Command, args []string) error {
	options, err := v.engine.options()
	if err != nil {
		return err
	} else if v.trial < 0 {
		return usagef("--trial is %d, but trials count from 0", v.trial)
	} else if !cmd.Flags().Changed("trial") {
		v.trial = sweep.Winner
	}
	study, err := openStudy(cmd, args[0], args[1:])
	if err != nil {
		return err
	}
	output, err := newModelFile(v.output, study.Dir)
	if err != nil {
		return err
	}
	if study.Uses(output.path, v.test) {
		return usagef("the model would overwrite %s, which the study needs; give -o another file", output.path)
	}
	refit, err := refitTrial(cmd, study, v.trial, v.data, options)
	if err != nil {
		return err
	}
	notes, err := output.save(refit.Model)
	if err != nil {
		return err
	}
	for _, note := range append(refit.Notes, notes...) {
		notef(cmd, "%s", note)
	}
	report := refitReport{refit.Trial.Trial, refit.Trial.Score, refit.Model.Circuit.Cost(), output.path, refit.Recipe, nil}
	if v.test != "" {
		if report.Test, err = study.Test(refit, sweep.Source{Path: v.test}, options); err != nil {
			return fmt.Errorf("the model is saved in %s, but was not tested: %w", output.path, err)
		}
	}
	if v.asJSON {
		return printJSON(cmd, report)
	}
	w := cmd.OutOrStdout()
	if err := emit.Rules(w, refit.Model.Circuit, rulesShown); err != nil {
		return err
	}
	tested := "That is optimistic, since the trial was chosen by it; --test FILE gives a fair figure."
	if report.Test != nil {
		tested = summary.DescribeTest(*report.Test, study.Metric)
	}
	_, err = fmt.Fprintf(w, "\nSaved %s: trial %d, fitted to all %d rows.\nIts %s in the study was %s. %s\n",
		output.path, report.Trial, study.Data[refit.Data].Rows, study.Metric.Title(), metrics.Percent(report.Score), tested)
	return err
}

// openStudy opens a study that exists. The data's paths may be nil.
func openStudy(cmd *cobra.Command, dir string, data []string) (*sweep.Study, error) {
	if !isStudy(dir) {
		return nil, fmt.Errorf("there is no study in %s; 'dendra sweep' makes one", dir)
	}
	spec := sweep.Spec{Read: read.Options{Stdin: cmd.InOrStdin()}, Note: func(text string) { notef(cmd, "%s", text) }}
	for _, path := range data {
		spec.Data = append(spec.Data, sweep.Source{Path: path})
	}
	return sweep.Open(dir, spec)
}

func refitTrial(cmd *cobra.Command, study *sweep.Study, trial int, data string, o train.Options) (*sweep.Refit, error) {
	at, err := study.FindData(data)
	if err != nil {
		return nil, err
	}
	bar := newProgress("training")
	defer bar.close()
	o.Progress = func(_ int, done float64) { bar.set(done, "") }
	return study.Refit(cmd.Context(), trial, at, o)
}
