// Package frontier measures how accuracy falls as a circuit is made smaller.
//
// It may import train/cv and everything that train/cv may.
package frontier

import (
	"context"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"

	"github.com/dendra/dendra/train"
	"github.com/dendra/dendra/train/cv"
	"github.com/dendra/dendra/train/metrics"
)

// The measures of size that can be limited.
const (
	Comparators = "comparators"
	Literals    = "literals"
)

// Frontier holds the test scores of one recipe under a series of limits on its size.
type Frontier struct {
	// By is the measure that is limited, and Score the one that Point.Enough goes by.
	By    string        `json:"by"`
	Score metrics.Score `json:"score"`
	// Points is in order of limit. The last is the recipe as it was given.
	Points []Point  `json:"points"`
	Notes  []string `json:"notes,omitempty"`
}

// Point holds means over the splits.
type Point struct {
	// Limit is 0 for none.
	Limit       int     `json:"limit"`
	Comparators float64 `json:"comparators"`
	Literals    float64 `json:"literals"`
	Dendrites   float64 `json:"dendrites"`
	metrics.Scores
	// StandardError is that of the frontier's score, taking the splits as independent.
	StandardError float64 `json:"standard_error"`
	// Enough marks the first point that scores within one standard error of the best.
	Enough bool `json:"enough"`
}

// Plan says which limits to try.
type Plan struct {
	// By is Comparators or Literals.
	By string
	// Limits, if empty, stands for the powers of two below the size that the recipe comes to.
	Limits []int
	// Progress, if set, is told what share of the points is done.
	Progress func(done float64)
}

// Check returns a [*train.SettingError] unless the plan can be run on the recipe.
func (p Plan) Check(r train.Recipe) error {
	if p.By != Comparators && p.By != Literals {
		return &train.SettingError{Message: fmt.Sprintf("--by is %q; choose %s or %s", p.By, Comparators, Literals)}
	}
	for _, limit := range append([]int{1}, p.Limits...) {
		if _, err := p.limited(r, limit); err != nil {
			return err
		}
	}
	return nil
}

func (p Plan) limited(r train.Recipe, limit int) (train.Recipe, error) {
	values := r.Values()
	values["max-"+p.By] = strconv.Itoa(limit)
	return train.NewRecipe(values)
}

// Trace cross-validates a recipe as it is and under each limit. If ctx is cancelled it returns the
// points that were finished, if any, with the context's error.
func Trace(ctx context.Context, splits *cv.Splits, r train.Recipe, p Plan, o train.Options) (*Frontier, error) {
	if err := p.Check(r); err != nil {
		return nil, err
	}
	f, own := &Frontier{By: p.By, Score: metrics.Score(r.Score)}, r.MaxComparators
	if r.Score == "recall" {
		f.Score = metrics.Balanced // with false alarms held fixed, it rises and falls with recall
	}
	o.ScoreOnly = true
	whole, err := f.measure(ctx, splits, r, o)
	if err != nil {
		return nil, err
	}
	size, limits := whole.Comparators, slices.Compact(slices.Sorted(slices.Values(p.Limits)))
	if p.By == Literals {
		size, own = whole.Literals, r.MaxLiterals
	}
	for limit := 1; len(p.Limits) == 0 && float64(limit) < size; limit *= 2 {
		limits = append(limits, limit)
	}
	for i, limit := range limits {
		if p.Progress != nil {
			p.Progress(float64(i+1) / float64(len(limits)+1))
		}
		var point Point
		if r, err = p.limited(r, limit); err == nil {
			point, err = f.measure(ctx, splits, r, o)
		}
		if err != nil {
			break
		}
		point.Limit = limit
		f.Points = append(f.Points, point)
	}
	if err != nil && ctx.Err() == nil {
		return nil, err
	}
	whole.Limit = max(own, 0)
	f.Points = append(f.Points, whole)
	f.markEnough()
	return f, err
}

func (f *Frontier) measure(ctx context.Context, splits *cv.Splits, r train.Recipe, o train.Options) (Point, error) {
	result, err := cv.Run(ctx, splits, r, cv.Options{Options: o, Scoring: cv.Scoring{CircuitOnly: true}})
	if err != nil {
		return Point{}, err
	}
	if f.Notes == nil && f.Points == nil {
		f.Notes = append([]string{}, result.Notes...)
	}
	summary := result.Summary()
	return Point{
		Comparators: summary.Comparators, Literals: summary.Literals, Scores: summary.Scores,
		Dendrites:     metrics.SpreadOf(result.Values(func(o *cv.Outcome) float64 { return float64(o.Cost.Dendrites) })).Mean,
		StandardError: metrics.SpreadOf(result.Test("", f.Score)).SD / math.Sqrt(float64(summary.Splits)),
	}, nil
}

func (f *Frontier) markEnough() {
	best := f.Points[0]
	for _, p := range f.Points {
		if f.Score.Of(p.Scores) > f.Score.Of(best.Scores) {
			best = p
		}
	}
	enough := f.Score.Of(best.Scores) - best.StandardError
	f.Points[slices.IndexFunc(f.Points, func(p Point) bool { return f.Score.Of(p.Scores) >= enough })].Enough = true
}

// Print writes the frontier as a table.
func (f *Frontier) Print(w io.Writer) error {
	lines := [][]string{{"--max-" + f.By, "comparators", "literals", "dendrites", "accuracy", "balanced", "F1", ""}}
	mean := func(x float64) string { return strconv.FormatFloat(x, 'f', 1, 64) }
	for _, p := range f.Points {
		limit, mark := strconv.Itoa(p.Limit), ""
		if p.Limit == 0 {
			limit = "auto"
		}
		if p.Enough {
			mark = "*"
		}
		lines = append(lines, []string{limit, mean(p.Comparators), mean(p.Literals), mean(p.Dendrites),
			metrics.Percent(p.Accuracy), metrics.Percent(p.Balanced), metrics.Percent(p.F1), mark})
	}
	_, err := fmt.Fprintf(w, "%s\n* is the smallest whose %s is within one standard error of the best.\n", metrics.Align(lines), f.Score.Title())
	return err
}
