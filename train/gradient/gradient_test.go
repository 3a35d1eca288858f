package gradient

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/dendra/dendra/kernels"
	"github.com/dendra/dendra/tensor/table"
	"github.com/dendra/dendra/tensor/team"
	"github.com/dendra/dendra/tensor/testkit"
	"github.com/dendra/dendra/train/prep"
)

// rule is a task with random rows, of which those in either of two boxes are positive.
type rule struct {
	*prep.Task
	rows     [][]float32
	positive []bool
}

func newRule(t *testing.T, rows, features int) rule {
	t.Helper()
	r, random := rule{rows: make([][]float32, rows), positive: make([]bool, rows)}, rand.New(rand.NewPCG(1, 2))
	classes := make([]string, rows)
	for i := range r.rows {
		x := make([]float32, features)
		for j := range x {
			if x[j] = random.Float32(); i < 2 { // so that scaling changes nothing
				x[j] = float32(i)
			}
		}
		r.rows[i], r.positive[i], classes[i] = x, x[0] > 0.6 && x[1] < 0.5 || x[1] > 0.7 && x[2] > 0.5, "no"
		if r.positive[i] {
			classes[i] = "yes"
		}
	}
	data, err := table.FromRows(nil, r.rows, classes)
	if err != nil {
		t.Fatal(err)
	}
	r.Task = (&prep.Data{Table: data}).Task(1, nil, features, nil)
	return r
}

func (r rule) fitness(point []float32) float64 { return testkit.Fitness(point, r.rows, r.positive) }

func descend(t *testing.T, p Plan, set kernels.Set, workers *team.Team) []float32 {
	t.Helper()
	point, err := Descend(t.Context(), p, NewCPU(p, set, workers), func(int, float64) {})
	if err != nil {
		t.Fatal(err)
	}
	return point
}

func TestBackpropagationFollowsThePaper(t *testing.T) {
	const epochs, rate = 12, 0.001
	r := newRule(t, 700, 3)
	p := Backpropagation(r.Task, 4, epochs, rate, 1.5, 3)
	want := slices.Clone(p.Start)
	for range epochs {
		for i, slope := range testkit.Slopes(want, func() float64 { return r.fitness(want) * 700 }) {
			want[i] -= float32(rate * slope)
		}
	}
	if r.fitness(want) > 0.95*r.fitness(p.Start) {
		t.Fatal("the descent is too short to tell anything")
	}
	for i, got := range descend(t, p, kernels.Auto, nil) {
		if math.Abs(float64(got-want[i])) > 1e-4 {
			t.Fatalf("coordinate %d is %v, want %v", i, got, want[i])
		}
	}
}

func TestDividingByDendritesAgreesWithDividingByRows(t *testing.T) {
	r := newRule(t, 300, 5)
	p := Adam(r.Task, 45, 20, AdamRate, 1)
	got := descend(t, p, kernels.Auto, nil)
	p.Batches, p.Epochs = [][]int32{r.Rows, r.Rows}, 10 // the same 20 steps, for the other engine
	for i, want := range descend(t, p, kernels.Auto, nil) {
		if math.Abs(float64(got[i]-want)) > 1e-4 {
			t.Fatalf("coordinate %d is %v, want %v", i, got[i], want)
		}
	}
}

func TestSkippingLeavesBackpropagationsCourse(t *testing.T) {
	r := newRule(t, 200, 12)
	for seed := range uint64(3) {
		p := Backpropagation(r.Task, 24, 3000, 0.01, 1.5, seed)
		got := r.fitness(descend(t, p, kernels.Auto, nil))
		p.Floor = kernels.Dense
		if want := r.fitness(descend(t, p, kernels.Auto, nil)); math.Abs(got-want) > 1e-5 {
			t.Errorf("seed %d ends at %v, and at %v without skipping", seed, got, want)
		}
	}
}

func TestAdamFindsTheRuleAmongManyFeatures(t *testing.T) {
	for _, c := range []struct{ rows, features int }{{700, 3}, {3000, 40}, {3000, 150}} {
		r := newRule(t, c.rows, c.features)
		point := descend(t, Adam(r.Task, 16, AdamEpochs(c.rows), AdamRate, 1), kernels.Auto, nil)
		if got := r.fitness(point); !(got < 0.01) { // a silent neuron has 0.15
			t.Errorf("%v: the error is %v", c, got)
		}
	}
}

func TestThreadsAndVectorSetsChangeNothing(t *testing.T) {
	r, workers := newRule(t, 5000, 20), team.New(3)
	defer workers.Close()
	small := newRule(t, 300, 5)
	for _, p := range []Plan{Backpropagation(r.Task, 400, 3, 1e-3, 1.5, 1), Adam(r.Task, 9, 3, AdamRate, 1), Adam(small.Task, 70, 9, AdamRate, 1)} {
		want := descend(t, p, kernels.Auto, nil)
		for _, set := range kernels.Available() {
			if (set != kernels.Go || set == kernels.Auto.Resolve()) && !slices.Equal(descend(t, p, set, workers), want) {
				t.Errorf("Adam %v differs with 3 threads on %v", p.Adam, set)
			}
		}
	}
}

func TestAWildRateLosesNothing(t *testing.T) {
	r := newRule(t, 100, 4)
	p := Backpropagation(r.Task, 8, 500, 1e6, 1.5, 1)
	if got, start := r.fitness(descend(t, p, kernels.Auto, nil)), r.fitness(p.Start); !(got <= start) {
		t.Errorf("the error went from %v to %v", start, got)
	}
	if got := r.fitness(descend(t, Adam(r.Task, 8, 500, 1e6, 1), kernels.Auto, nil)); math.IsNaN(got) {
		t.Error("Adam ends at NaN")
	}
}

func TestCancellingReturnsTheBestSoFar(t *testing.T) {
	r := newRule(t, 100, 4)
	for _, p := range []Plan{Backpropagation(r.Task, 8, 1e9, 0.05, 1.5, 1), Adam(r.Task, 8, 1e9, 0.1, 1)} {
		ctx, cancel := context.WithCancel(t.Context())
		least, engine := 1.0, NewCPU(p, kernels.Auto, nil)
		point, err := Descend(ctx, p, engine, func(step int, loss float64) {
			if least = min(least, loss); step > 3000 {
				cancel()
			}
		})
		if err != nil || math.Abs(r.fitness(point)-least) > 1e-5 {
			t.Errorf("got the error %v and %v; the least reported was %v", r.fitness(point), err, least)
		}
		if _, err := Descend(ctx, p, engine, nil); !errors.Is(err, context.Canceled) {
			t.Errorf("cancelled from the start, got %v", err)
		}
		cancel()
	}
}

func TestBatchesHoldEachRowOnceAndStepsAllocateNothing(t *testing.T) {
	r := newRule(t, 2000, 3)
	p := Adam(r.Task, 4, 1, AdamRate, 1)
	if rows := slices.Sorted(slices.Values(slices.Concat(p.Batches...))); len(p.Batches) < 2 || !slices.Equal(rows, r.Rows) {
		t.Errorf("%d batches hold %d rows", len(p.Batches), len(rows))
	}
	engine, steps, losses := NewCPU(p, kernels.Auto, nil), []Step{p.Step(0), p.Step(1)}, make([]float64, 2)
	if n := testing.AllocsPerRun(5, func() { _, _ = engine.Run(t.Context(), steps, losses) }); n > 0 {
		t.Errorf("two steps allocate %v times", n)
	}
}
