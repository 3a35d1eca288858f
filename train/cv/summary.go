package cv

import (
	"fmt"
	"io"
	"strings"

	"github.com/dendra/dendra/train/metrics"
)

// Summary holds the means of a result over its splits. Its scores are the circuit's, on the test
// parts. The majority rate is that of all test parts together, since a small one may have one class.
type Summary struct {
	metrics.Scores
	Splits int `json:"splits"`
	// Stages gives each stage's mean test accuracy, and Spreads all its scores.
	Stages  map[string]float64 `json:"stages"`
	Spreads []StageSpread      `json:"spreads"`
	// ClassError is the mean of those of the splits that have one.
	ClassError    *float64 `json:"class_error,omitempty"`
	MSE           float64  `json:"mse"`
	Comparators   float64  `json:"comparators"`
	Literals      float64  `json:"literals"`
	TrainSeconds  float64  `json:"train_seconds"`
	SearchSeconds float64  `json:"search_seconds"`
	Kernels       string   `json:"kernels"`
	// Pooled, Classes and Confusion count all the test parts together, and so cover every class.
	Pooled    metrics.Scores     `json:"pooled"`
	Classes   []metrics.Class    `json:"classes"`
	Confusion *metrics.Confusion `json:"confusion"`
	Notes     []string           `json:"notes,omitempty"`
}

// StageSpread says how a stage's scores vary over the splits.
type StageSpread struct {
	Stage    string         `json:"stage"`
	Accuracy metrics.Spread `json:"accuracy"`
	Balanced metrics.Spread `json:"balanced_accuracy"`
	F1       metrics.Spread `json:"f1"`
	// Training is the accuracy on the training rows, if they were scored.
	Training *metrics.Spread `json:"train_accuracy,omitempty"`
}

// Summary sums up the splits.
func (r *Result) Summary() Summary {
	mean := func(of func(*Outcome) float64) float64 { return metrics.SpreadOf(r.Values(of)).Mean }
	s := Summary{
		Splits: len(r.Outcomes), Stages: map[string]float64{}, Notes: r.Notes,
		Pooled: r.Confusion.Scores(), Classes: r.Confusion.PerClass(), Confusion: r.Confusion,
		MSE:           mean(func(o *Outcome) float64 { return o.MSE }),
		Comparators:   mean(func(o *Outcome) float64 { return float64(o.Cost.Comparators) }),
		Literals:      mean(func(o *Outcome) float64 { return float64(o.Cost.Literals) }),
		TrainSeconds:  mean(func(o *Outcome) float64 { return o.TrainSeconds }),
		SearchSeconds: mean(func(o *Outcome) float64 { return o.SearchSeconds }),
	}
	s.Majority = s.Pooled.Majority
	var classErrors []float64
	for _, o := range r.Outcomes {
		s.Kernels = max(s.Kernels, o.Kernels) // a split of one class has none
		if o.ClassError != nil {
			classErrors = append(classErrors, *o.ClassError)
		}
	}
	if classErrors != nil {
		s.ClassError = new(metrics.SpreadOf(classErrors).Mean)
	}
	for _, name := range r.Stages() {
		spread := func(score metrics.Score) metrics.Spread { return metrics.SpreadOf(r.Test(name, score)) }
		stage := StageSpread{Stage: name, Accuracy: spread(metrics.Accuracy), Balanced: spread(metrics.Balanced), F1: spread(metrics.F1)}
		if training := r.Training(name); training != nil {
			stage.Training = new(metrics.SpreadOf(training))
		}
		s.Spreads, s.Stages[name] = append(s.Spreads, stage), stage.Accuracy.Mean
		s.Accuracy, s.Balanced, s.F1 = stage.Accuracy.Mean, stage.Balanced.Mean, stage.F1.Mean
	}
	return s
}

// Training returns a stage's accuracy on each split's training rows, or nil if they were not scored.
func (r *Result) Training(stage string) (accuracies []float64) {
	for _, o := range r.Outcomes {
		scores := o.Stage(stage).Train
		if scores == nil {
			return nil
		}
		accuracies = append(accuracies, scores.Accuracy)
	}
	return accuracies
}

// Table gives a header and a line for each stage: means in percent, with their standard deviations.
func (s Summary) Table() [][]string {
	lines := [][]string{{"stage", "accuracy %", "balanced %", "macro F1 %"}}
	for i, stage := range s.Spreads {
		line := []string{stage.Stage, stage.Accuracy.Percent(s.Splits), stage.Balanced.Percent(s.Splits), stage.F1.Percent(s.Splits)}
		if stage.Training != nil {
			if line = append(line, stage.Training.Percent(s.Splits)); i == 0 {
				lines[0] = append(lines[0], "on training rows %")
			}
		}
		lines = append(lines, line)
	}
	return lines
}

// Print writes the summary as text, without its notes.
func (s Summary) Print(w io.Writer) error {
	var text strings.Builder
	text.WriteString(metrics.Align(s.Table()))
	if text.WriteString("\n"); s.ClassError != nil {
		fmt.Fprintf(&text, "The mean absolute error is %.3f steps along the model's order of the classes.\n", *s.ClassError)
	}
	fmt.Fprintf(&text, "The majority rate is %s. ", metrics.Percent(s.Majority))
	if s.Splits == 1 {
		fmt.Fprintf(&text, "The circuit has %.0f comparators and %.0f literals; its fit took %.3g s.\n\n", s.Comparators, s.Literals, s.TrainSeconds)
	} else {
		fmt.Fprintf(&text, "± is the standard deviation over %d splits.\n", s.Splits)
		fmt.Fprintf(&text, "On average a circuit has %.1f comparators and %.1f literals, and a fit takes %.3g s.\n", s.Comparators, s.Literals, s.TrainSeconds)
		fmt.Fprintf(&text, "\nThe circuits on all the test parts together: balanced accuracy %s, macro F1 %s.\n", metrics.Percent(s.Pooled.Balanced), metrics.Percent(s.Pooled.F1))
	}
	if _, err := io.WriteString(w, text.String()); err != nil {
		return err
	}
	return s.Confusion.PrintClasses(w)
}
