package sweep

import (
	"context"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/dendra/dendra/tensor/table"
	"github.com/dendra/dendra/tensor/team"
	"github.com/dendra/dendra/train"
	"github.com/dendra/dendra/train/cv"
	"github.com/dendra/dendra/train/metrics"
	"github.com/dendra/dendra/train/sweep/store"
)

// Scorer cross-validates many recipes on the same splits, which share their preparation. With one
// data set and the same seed, a score equals the mean of [cv.Run]. It is for one goroutine at a time.
type Scorer struct {
	notes  []string
	names  []string // of the data sets, to start a message with
	splits []*cv.Splits
	metric metrics.Score
	// parts holds those splits of all data sets that are prepared.
	parts []*cv.Part
	heap  heapWatch
}

// ready returns the options for the scorer's fits.
func (s *Scorer) ready(o train.Options) train.Options {
	s.heap.weigh(team.Budget(o.Threads))
	o.ScoreOnly = true
	return o
}

func newScorer(tables []*table.Table, data []DataSet, split cv.Plan, seed int, metric metrics.Score) (*Scorer, error) {
	s := &Scorer{metric: metric, parts: make([]*cv.Part, len(tables)*split.Len()), heap: heapWatch{base: liveBytes(), room: baseRoom}}
	for i, t := range tables {
		name := ""
		if len(tables) > 1 {
			name = data[i].Name + ": "
		}
		splits, err := split.Splits(t, seed)
		if err != nil {
			return nil, fmt.Errorf("%s%w", name, err)
		}
		for _, note := range splits.Notes {
			s.notes = append(s.notes, name+note)
		}
		s.names, s.splits = append(s.names, name), append(s.splits, splits)
		s.heap.room += 4 * uint64(t.Rows) * uint64(len(t.Columns)) * uint64(2+2*min(split.Len(), 10))
	}
	return s, nil
}

// job returns a recipe's fit with that number, and the part that it is for.
func (s *Scorer) job(r train.Recipe, fit int) (train.Job, *cv.Part) {
	if s.heap.full() {
		clear(s.parts)
		s.heap.emptied()
	}
	if each := len(s.parts) / len(s.splits); s.parts[fit] == nil {
		s.parts[fit] = s.splits[fit/each].Part(fit % each)
	}
	return s.parts[fit].Job(r), s.parts[fit]
}

// trial is a recipe whose fits are under way.
type trial struct {
	values train.Values
	recipe train.Recipe
	err    error // of the recipe
	fits   []fit
	left   int
}

type fit struct {
	part    *cv.Part
	outcome cv.Outcome
	err     error
}

// Score scores n sets of settings in one call of [train.FitAll]. It asks for each just before it is
// needed, and calls done one at a time, in any order. A failure is a result with an Error. When ctx
// is cancelled, unfinished trials get no result.
func (s *Scorer) Score(ctx context.Context, n int, settings func(k int) train.Values, o train.Options, done func(k int, values train.Values, r store.Result)) error {
	var mutex sync.Mutex
	running, fits := map[int]*trial{}, len(s.parts)
	var current *trial
	return train.FitAll(ctx, n*fits, func(i int) (job train.Job) {
		if i%fits == 0 {
			current = &trial{values: settings(i / fits), fits: make([]fit, fits), left: fits}
			if current.recipe, current.err = train.NewRecipe(current.values); current.err != nil {
				current.recipe = train.Recipe{} // which fails at once
			}
			mutex.Lock()
			running[i/fits] = current
			mutex.Unlock()
		}
		job, current.fits[i%fits].part = s.job(current.recipe, i%fits)
		return job
	}, s.ready(o), func(i int, result *train.Result, err error) {
		if ctx.Err() != nil && (err != nil || result.Interrupted) {
			return
		}
		mutex.Lock()
		t := running[i/fits]
		mutex.Unlock()
		f := &t.fits[i%fits]
		scored, err := f.part.Score(result, err, o.Kernels, cv.Scoring{CircuitOnly: true})
		if *f = (fit{err: err}); err == nil {
			f.outcome = scored.Outcome
		}
		mutex.Lock()
		defer mutex.Unlock()
		if t.left--; t.left == 0 {
			delete(running, i/fits)
			done(i/fits, t.values, s.sum(t))
		}
	})
}

// sum adds up a trial's fits in their own order, so that the result does not depend on which came first.
func (s *Scorer) sum(t *trial) (r store.Result) {
	if t.err != nil {
		return store.Result{Error: t.err.Error()}
	}
	var sum store.Figures
	each, n, squares := len(t.fits)/len(s.splits), float64(len(t.fits)), 0.0
	for fits := range slices.Chunk(t.fits, each) {
		splits, total := make([]float64, each), 0.0
		for i, f := range fits {
			if f.err != nil {
				return store.Result{Error: s.names[len(sum.Splits)] + f.err.Error(), Seconds: r.Seconds}
			}
			test, cost := f.outcome.Test(), f.outcome.Cost
			splits[i] = s.metric.Of(test)
			total += splits[i]
			sum.Accuracy += test.Accuracy
			sum.Balanced += test.Balanced
			sum.F1 += test.F1
			sum.Comparators += float64(cost.Comparators)
			sum.Literals += float64(cost.Literals)
			sum.Terms += float64(cost.Terms)
			r.Seconds += f.outcome.TrainSeconds
		}
		for _, score := range splits {
			off := score - total/float64(each)
			squares += float64(off * off)
		}
		sum.Splits = append(sum.Splits, splits)
	}
	// Rounding makes equal scores tie, whatever the order of their terms.
	for _, x := range []*float64{&sum.Accuracy, &sum.Balanced, &sum.F1, &sum.Comparators, &sum.Literals, &sum.Terms} {
		*x = math.Round(*x/n*1e12) / 1e12
	}
	sum.Score = s.metric.Of(metrics.Scores{Accuracy: sum.Accuracy, Balanced: sum.Balanced, F1: sum.F1})
	sum.Spread = math.Sqrt(squares / max(n-float64(len(s.splits)), 1))
	r.Figures = &sum
	return r
}

// score scores some trials of the study at a rung.
func (s *Study) score(ctx context.Context, trials []int, rung int, o train.Options, done func(store.Result)) error {
	settings := func(k int) train.Values { return s.Trial(trials[k], rung) }
	return s.scorer.Score(ctx, len(trials), settings, o, func(k int, values train.Values, r store.Result) {
		r.Trial, r.Rung, r.Settings = trials[k], rung, s.cells(values)
		done(r)
	})
}
