package main

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/dendra/dendra/circuit"
	"github.com/dendra/dendra/kernels"
	"github.com/dendra/dendra/models"
	"github.com/dendra/dendra/train"
	"github.com/dendra/dendra/train/metrics"
)

func newEval() *cobra.Command {
	var data dataFlags
	var asJSON bool
	var setName string
	cmd := &cobra.Command{
		Use:     "eval MODEL DATA",
		Short:   "Score each stage of a model on labelled rows",
		Example: "  dendra eval model.json test.csv",
		Args:    operands("MODEL", "DATA"),
		RunE: func(cmd *cobra.Command, args []string) error {
			set, err := kernels.Parse(setName)
			if err != nil {
				return usageError{err}
			}
			m, err := models.Load(args[0])
			if err != nil {
				return err
			}
			t, err := data.readFor(cmd, args[1], m)
			if err != nil {
				return err
			}
			stages, err := train.Evaluate(m, t, set)
			if err != nil {
				return fmt.Errorf("%s: %w", args[1], err)
			}
			card := scoreStages(m, stages, t.Rows)
			card.Kernels = set.Resolve().String()
			if asJSON {
				return printJSON(cmd, card)
			}
			return card.print(cmd.OutOrStdout(), fmt.Sprintf("Accuracy on %d rows", t.Rows))
		},
	}
	data.addFor(cmd)
	addKernelsFlag(cmd, &setName)
	cmd.Flags().Int("threads", 0, "most threads to read with (default: all that the process may)")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one JSON object")
	return cmd
}

// scorecard is how a model does on some rows, as train and eval print it.
type scorecard struct {
	metrics.Scores
	Stages map[string]float64 `json:"stages"`
	// Rows is how many rows were scored.
	Rows      int                `json:"rows"`
	Classes   []metrics.Class    `json:"classes"`
	Confusion *metrics.Confusion `json:"confusion"`
	// ClassError is the mean absolute class error, for a model that puts its classes in an order.
	ClassError *float64 `json:"class_error,omitempty"`
	circuit.Cost
	Kernels string `json:"kernels"`

	order []string // of the stages
}

// newScorecard starts from the circuit's confusion matrix. The stages are still to be added.
func newScorecard(m *models.Model, c *metrics.Confusion, rows int) *scorecard {
	card := &scorecard{Scores: c.Scores(), Stages: map[string]float64{}, Rows: rows, Classes: c.PerClass(), Confusion: c, Cost: m.Circuit.Cost()}
	if ordered, ok := m.Neuron.(interface{ ClassOrder() []int }); ok && ordered.ClassOrder() != nil {
		card.ClassError = new(c.ClassError(ordered.ClassOrder()))
	}
	return card
}

func (s *scorecard) add(stage string, accuracy float64) {
	s.order, s.Stages[stage] = append(s.order, stage), accuracy
}

func scoreStages(m *models.Model, stages []train.Stage, rows int) *scorecard {
	card := newScorecard(m, stages[len(stages)-1].Confusion, rows)
	for _, stage := range stages {
		card.add(stage.Name, stage.Scores().Accuracy)
	}
	return card
}

func (s *scorecard) print(w io.Writer, title string) error {
	var lines [][]string
	for _, stage := range s.order {
		lines = append(lines, []string{"  " + stage, metrics.Percent(s.Stages[stage])})
	}
	lines = append(lines,
		[]string{"  majority rate", metrics.Percent(s.Majority)},
		[]string{"  circuit, balanced accuracy", metrics.Percent(s.Balanced)},
		[]string{"  circuit, macro F1", metrics.Percent(s.F1)})
	if s.ClassError != nil {
		lines = append(lines, []string{"  mean absolute class error", fmt.Sprintf("%.3f", *s.ClassError)})
	}
	if _, err := fmt.Fprintf(w, "%s\n%s\n", title, metrics.Align(lines)); err != nil {
		return err
	}
	return s.Confusion.PrintClasses(w)
}
