package cv

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/dendra/dendra/tensor/table"
	"github.com/dendra/dendra/train"
	"github.com/dendra/dendra/train/metrics"
)

// Options says where a run's fits go and what it measures.
type Options struct {
	train.Options
	Scoring
	// Only, if not nil, lists the splits to run. Each gives what it would in a full run.
	Only []int
	// Each, if set, is given every finished split, from several goroutines at once. An error ends the run.
	Each func(*Scored) error
}

// Result holds the outcomes of a run. But for the times and kernels, it does not depend on the
// thread count or the instruction set.
type Result struct {
	// Outcomes is in the order of the splits.
	Outcomes []Outcome `json:"outcomes"`
	// Confusion counts the circuits' predictions on all the test parts together.
	Confusion *metrics.Confusion `json:"confusion"`
	// Notes holds what the user should know of the splits and their fits.
	Notes []string `json:"notes,omitempty"`
}

// Run fits a recipe to the training rows of each split and tests it on the others.
//
// If ctx is cancelled, it returns the splits that were finished, with the context's error.
func Run(ctx context.Context, s *Splits, r train.Recipe, o Options) (*Result, error) {
	chosen, err := s.choose(o.Only)
	if err = cmp.Or(err, r.Validate()); err != nil {
		return nil, err
	}
	running, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var mutex sync.Mutex
	label, parts := s.Table.Label, make([]*Part, len(chosen))
	result := &Result{Confusion: metrics.New(label.Names, nil, nil)}
	job := func(i int) train.Job {
		parts[i] = s.Part(chosen[i])
		return parts[i].Job(r)
	}
	done := func(i int, fit *train.Result, err error) {
		part := parts[i]
		if parts[i] = nil; running.Err() != nil && (fit == nil || fit.Interrupted) {
			return
		}
		scored, err := part.Score(fit, err, o.Kernels, o.Scoring)
		if err != nil && s.Len() > 1 {
			err = fmt.Errorf("split %d: %w", part.Split, err)
		} else if err == nil && o.Each != nil {
			err = o.Each(scored)
		}
		if err != nil {
			stop(err)
			return
		}
		truth := table.Gather(nil, label.Index, part.Test)
		mutex.Lock()
		defer mutex.Unlock()
		result.Outcomes = append(result.Outcomes, scored.Outcome)
		result.Confusion.Add(truth, scored.Predicted[len(scored.Predicted)-1])
	}
	err = train.FitAll(running, len(chosen), job, o.Options, done)
	if ctx.Err() == nil {
		if err = cmp.Or(context.Cause(running), err); err != nil {
			return nil, err
		}
	}
	slices.SortFunc(result.Outcomes, func(a, b Outcome) int { return a.Split - b.Split })
	result.Notes = append(slices.Clone(s.Notes), fitNotes(result.Outcomes)...)
	return result, ctx.Err()
}

func (s *Splits) choose(only []int) ([]int, error) {
	for _, split := range only {
		if split < 0 || split >= s.Len() {
			return nil, &train.SettingError{Message: fmt.Sprintf("there is no split %d; they go from 0 to %d", split, s.Len()-1)}
		}
	}
	if only != nil {
		return slices.Compact(slices.Sorted(slices.Values(only))), nil
	}
	all := make([]int, s.Len())
	for i := range all {
		all[i] = i
	}
	return all, nil
}

// fitNotes gives the first few distinct notes of the fits, each with the splits that it is about.
func fitNotes(outcomes []Outcome) (notes []string) {
	const most = 5
	splits := map[string][]int{}
	for _, o := range outcomes {
		for _, note := range o.Notes {
			if splits[note] = append(splits[note], o.Split); len(splits[note]) == 1 && len(notes) < most {
				notes = append(notes, note)
			}
		}
	}
	for i, note := range notes {
		if n := len(splits[note]); n > 1 {
			notes[i] = fmt.Sprintf("%d splits: %s", n, note)
		} else if len(outcomes) > 1 {
			notes[i] = fmt.Sprintf("split %d: %s", splits[note][0], note)
		}
	}
	return notes
}

// Stages names the stages that were scored. The last is the circuit.
func (r *Result) Stages() (names []string) {
	for _, o := range r.Outcomes {
		if len(o.Stages) > len(names) {
			names = names[:0]
			for _, stage := range o.Stages {
				names = append(names, stage.Name)
			}
		}
	}
	return names
}

// Stage returns the scores of the stage of that name, or else those of the circuit.
func (o *Outcome) Stage(name string) Stage { return o.Stages[o.stageIndex(name)] }

func (o *Outcome) stageIndex(name string) int {
	if at := slices.IndexFunc(o.Stages, func(s Stage) bool { return s.Name == name }); at >= 0 {
		return at
	}
	return len(o.Stages) - 1
}

// Values returns a figure of each outcome.
func (r *Result) Values(of func(*Outcome) float64) []float64 {
	values := make([]float64, len(r.Outcomes))
	for i := range r.Outcomes {
		values[i] = of(&r.Outcomes[i])
	}
	return values
}

// Test returns a stage's score on each test part. The empty stage is the circuit.
func (r *Result) Test(stage string, score metrics.Score) []float64 {
	return r.Values(func(o *Outcome) float64 { return score.Of(o.Stage(stage).Test) })
}
