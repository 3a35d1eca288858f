package cso

import (
	"context"
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/dendra/dendra/tensor"
	"github.com/dendra/dendra/tensor/table/read"
	"github.com/dendra/dendra/tensor/team"
	"github.com/dendra/dendra/train/fitness"
	"github.com/dendra/dendra/train/prep"
	"github.com/dendra/dendra/train/search"
)

// bowl is least at 0.5 in every coordinate. It counts its evaluations.
type bowl struct{ evaluations int }

func (b *bowl) Losses(points tensor.Matrix, which []int32, losses []float64) {
	for i := range points.Rows {
		if which == nil || slices.Contains(which, int32(i)) {
			b.evaluations++
			losses[i] = 0
			for _, x := range points.Row(i) {
				losses[i] += float64(x-0.5) * float64(x-0.5)
			}
		}
	}
}

func TestFindsTheBottomOfABowlWithinItsBudget(t *testing.T) {
	for _, swarm := range []int{60, 61} {
		objective, last := new(bowl), math.Inf(1)
		best, err := CSO{Swarm: swarm, Phi: 0.1}.Minimize(t.Context(), search.Problem{
			Objective: objective, Dimensions: 10, Low: -2, High: 2, Evaluations: 6000, Seed: 3,
			Report: func(evaluations int, loss float64) {
				if loss > last || evaluations != objective.evaluations {
					t.Errorf("reported %v after %v, at %d of %d evaluations", loss, last, evaluations, objective.evaluations)
				}
				last = loss
			},
		})
		if err != nil || len(best) != 10 || slices.Min(best) < 0.49 || slices.Max(best) > 0.51 {
			t.Errorf("swarm %d ends at %v: %v", swarm, best, err)
		}
		if objective.evaluations < 6000 || objective.evaluations >= 6030 {
			t.Errorf("swarm %d took %d evaluations", swarm, objective.evaluations)
		}
	}
}

func neuronProblem(ctx context.Context, t *testing.T, features int, workers *team.Team) search.Problem {
	table, _, err := read.File("sample:wdbc", read.Options{})
	if err != nil {
		t.Fatal(err)
	}
	task := (&prep.Data{Table: table}).Task(1, nil, features, nil)
	return search.Problem{
		Objective: fitness.New(ctx, task, 2*features, 0, workers), Dimensions: 4 * features * features, Low: -1.5, High: 1.5,
		Evaluations: 8000, Team: workers, Report: func(int, float64) {},
	}
}

func TestEstimatesDoNotChangeTheSearch(t *testing.T) {
	for _, features := range []int{2, 6, 16} {
		p := neuronProblem(t.Context(), t, features, nil)
		p.Seed = uint64(features)
		estimated, _ := CSO{Swarm: 100, Phi: 0.1}.Minimize(t.Context(), p)
		p.Objective = struct{ search.Objective }{p.Objective}
		if exact, err := (CSO{Swarm: 100, Phi: 0.1}).Minimize(t.Context(), p); err != nil || !slices.Equal(estimated, exact) {
			t.Errorf("with %d features the searches end at different points: %v", features, err)
		}
	}
}

func TestAGenerationAllocatesNothing(t *testing.T) {
	workers := team.New(2)
	defer workers.Close()
	r := CSO{Swarm: 100, Phi: 0.1}.start(neuronProblem(t.Context(), t, 8, workers))
	if n := testing.AllocsPerRun(50, r.step); n != 0 {
		t.Errorf("%v allocations in a generation", n)
	}
}

func TestCancellingKeepsTheBestSoFar(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	p, promised := neuronProblem(ctx, t, 4, nil), 0.0
	p.Report = func(evaluations int, loss float64) {
		if promised = loss; evaluations >= 1000 {
			cancel()
		}
	}
	best, err := CSO{Swarm: 100, Phi: 0.1}.Minimize(ctx, p)
	if err != nil {
		t.Fatal(err)
	}
	point, _ := tensor.Wrap(1, len(best), best)
	loss := []float64{0}
	if neuronProblem(t.Context(), t, 4, nil).Objective.Losses(point, nil, loss); loss[0] > promised || promised >= 0 {
		t.Errorf("the point has the loss %v, and the last report was %v", loss[0], promised)
	}
	if _, err := (CSO{Swarm: 100}).Minimize(ctx, p); !errors.Is(err, context.Canceled) {
		t.Errorf("a search that never ran gives %v", err)
	}
}
