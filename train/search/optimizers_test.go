package search_test

import (
	"context"
	"errors"
	"math"
	"runtime"
	"slices"
	"testing"

	"github.com/dendra/dendra/kernels"
	"github.com/dendra/dendra/tensor"
	"github.com/dendra/dendra/tensor/team"
	"github.com/dendra/dendra/train/de"
	"github.com/dendra/dendra/train/pso"
	"github.com/dendra/dendra/train/search"
)

var optimizers = map[string]search.Optimizer{"pso": pso.PSO{Swarm: 40}, "de": de.LSHADE{Population: 100}}

// function is an Objective.
type function func(x []float32) float64

func (f function) Losses(points tensor.Matrix, which []int32, losses []float64) {
	for _, i := range which {
		losses[i] = f(points.Row(int(i)))
	}
	for i := 0; which == nil && i < points.Rows; i++ {
		losses[i] = f(points.Row(i))
	}
}

// The standard functions, with their least value 0 away from the middle of the box.
func sphere(x []float32) (sum float64) {
	for _, v := range x {
		sum += (float64(v) - 1) * (float64(v) - 1)
	}
	return sum
}

func rastrigin(x []float32) float64 {
	sum := sphere(x)
	for _, v := range x {
		sum += 10 - 10*math.Cos(2*math.Pi*float64(v))
	}
	return sum
}

func rosenbrock(x []float32) (sum float64) {
	for i := range x[1:] {
		a, b := float64(x[i]), float64(x[i+1])
		sum += 100*(b-a*a)*(b-a*a) + (1-a)*(1-a)
	}
	return sum
}

func problem(o search.Objective, dimensions, evaluations int) search.Problem {
	return search.Problem{Objective: o, Dimensions: dimensions, Low: -5, High: 5, Evaluations: evaluations, Seed: 1, Report: func(int, float64) {}}
}

func minimize(t *testing.T, o search.Optimizer, p search.Problem) []float32 {
	t.Helper()
	best, err := o.Minimize(t.Context(), p)
	if err != nil {
		t.Fatal(err)
	}
	return best
}

func TestStandardFunctions(t *testing.T) {
	// A global-best swarm is known to stall in a local minimum of Rastrigin's function, and to crawl
	// along Rosenbrock's valley. The best of as many random points is above 10, 40 and 1,000.
	for name, c := range map[string]struct {
		f    function
		most map[string]float64
	}{
		"sphere":     {sphere, map[string]float64{"pso": 1e-9, "de": 1e-9}},
		"rastrigin":  {rastrigin, map[string]float64{"pso": 15, "de": 1e-3}},
		"rosenbrock": {rosenbrock, map[string]float64{"pso": 6, "de": 1e-3}},
	} {
		for optimizer, o := range optimizers {
			if got := c.f(minimize(t, o, problem(c.f, 10, 100000))); !(got <= c.most[optimizer]) {
				t.Errorf("%s ends at %g on %s, above %g", optimizer, got, name, c.most[optimizer])
			}
		}
	}
}

func TestBoxBudgetAndReports(t *testing.T) {
	for name, o := range optimizers {
		calls, least := 0, math.Inf(1)
		p := problem(function(func(x []float32) float64 {
			if slices.Min(x) < -2 || slices.Max(x) > 0.5 {
				t.Fatalf("%s left the box: %v", name, x)
			}
			calls, least = calls+1, min(least, sphere(x))
			return sphere(x)
		}), 7, 5000)
		p.Low, p.High = -2, 0.5 // the least point is the corner
		p.Report = func(evaluations int, best float64) {
			if evaluations != calls || best != least {
				t.Fatalf("%s reports %g after %d evaluations, but saw %g after %d", name, best, evaluations, least, calls)
			}
		}
		if got := sphere(minimize(t, o, p)); got != least || got > 7*0.25+0.01 || calls < 5000 || calls >= 5040 {
			t.Errorf("%s returns %g after %d evaluations, and saw %g", name, got, calls, least)
		}
	}
}

// blurred is an Estimator whose estimates are as far off as they may be.
type blurred struct{ function }

func (b blurred) Estimate(copies []tensor.Matrix, which []int32, tolerance float64, losses, slack []float64) {
	points := copies[0]
	b.Losses(points, which, losses)
	for _, i := range which {
		losses[i], slack[i] = losses[i]+0.99*tolerance*float64(i%3-1), tolerance
	}
}

func TestOnlyTheSeedDecides(t *testing.T) {
	workers := team.New(3)
	defer workers.Close()
	for name, o := range optimizers {
		p := problem(function(rastrigin), 37, 3000)
		want := minimize(t, o, p)
		p.Objective, p.Team = blurred{rastrigin}, workers
		for _, p.Kernels = range kernels.Available() {
			if (p.Kernels != kernels.Go || p.Kernels == kernels.Auto.Resolve()) && !slices.Equal(minimize(t, o, p), want) {
				t.Errorf("%s differs with estimates and threads on %v", name, p.Kernels)
			}
		}
		if p.Seed++; slices.Equal(minimize(t, o, p), want) {
			t.Errorf("%s ignores the seed", name)
		}
	}
}

func TestGenerationsAllocateNothing(t *testing.T) {
	for name, o := range optimizers {
		allocations := func(evaluations int) float64 {
			runtime.GC()
			return testing.AllocsPerRun(3, func() { minimize(t, o, problem(blurred{sphere}, 20, evaluations)) })
		}
		if short, long := allocations(100), allocations(10000); long > short {
			t.Errorf("%s allocates %v times for one generation and %v for many", name, short, long)
		}
	}
}

func TestCancelling(t *testing.T) {
	for name, o := range optimizers {
		for _, after := range []int{0, 1234} {
			ctx, cancel := context.WithCancel(t.Context())
			calls, least := 0, math.Inf(1)
			best, err := o.Minimize(ctx, problem(function(func(x []float32) float64 {
				if calls++; calls > after {
					cancel()
					return math.Inf(1)
				}
				least = min(least, sphere(x))
				return sphere(x)
			}), 10, math.MaxInt32))
			cancel()
			if after == 0 && !errors.Is(err, context.Canceled) || after > 0 && (err != nil || sphere(best) != least) {
				t.Errorf("%s, cancelled after %d evaluations, returns %v, %v; it saw %g", name, after, best, err, least)
			}
		}
	}
}
