//go:build cuda && linux

package train

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/dendra/dendra/kernels/cuda/cudatest"
	"github.com/dendra/dendra/train/prep"
)

var onCards = Options{Device: "cuda"}

func TestDeviceFitsAgreeWithTheCPU(t *testing.T) {
	cudatest.Use(t)
	for _, c := range []struct {
		values    Values
		rows      int
		tolerance float64
	}{
		{Values{"optimizer": "cso", "swarm": "30", "evals": "900"}, 200, 0.15}, // another random course
		{Values{"optimizer": "bp", "epochs": "30"}, 200, 1e-4},
		{Values{"optimizer": "adam", "epochs": "150"}, 200, 0.02},
		{Values{"optimizer": "adam", "epochs": "8", "dendrites": "4"}, 2500, 0.02}, // in batches
		{Values{"optimizer": "offline", "epochs": "20"}, 1200, 0},                  // the same sums in the same order
		{Values{"optimizer": "offline", "epochs": "5", "neurons": "3"}, 300, 0},
	} {
		data, recipe := bands(c.rows, 2, 3), need(NewRecipe(c.values))
		got, want := need(Fit(t.Context(), data, recipe, onCards)), need(Fit(t.Context(), data, recipe, Options{}))
		if !(math.Abs(got.MSE-want.MSE) <= c.tolerance*want.MSE) || got.Kernels != "cuda" || len(got.Curve) != len(want.Curve) {
			t.Errorf("%v: error %g on %s with a curve of %d, and on the CPU %g and %d", c.values, got.MSE, got.Kernels, len(got.Curve), want.MSE, len(want.Curve))
		}
		if !maps.Equal(got.Recipe.Values(), want.Recipe.Values()) {
			t.Errorf("the recipe became %v, and on the CPU %v", got.Recipe.Values(), want.Recipe.Values())
		}
		if c.tolerance == 0 && want.Kernels != "go" && fileOf(got) != fileOf(want) {
			t.Errorf("%v: the models differ", c.values)
		}
		if got.SearchTime <= 0 || got.SearchTime > got.TrainTime {
			t.Errorf("%v: the search took %v of %v", c.values, got.SearchTime, got.TrainTime)
		}
	}
}

func TestDeviceFitsDoNotDependOnTheirCompany(t *testing.T) {
	cudatest.Use(t)
	data := bands(150, 3, 2)
	methods := []Values{{"optimizer": "cso", "swarm": "9", "evals": "200"}, {"optimizer": "cso", "swarm": "4", "evals": "50"}, {"optimizer": "adam", "epochs": "10"}, {"optimizer": "offline", "epochs": "5"}}
	shared, files := &prep.Data{Table: data}, make([]string, 32)
	job := func(i int) Job {
		if i == 5 {
			return Job{Data: shared} // a bad recipe stops no other job
		}
		recipe := need(NewRecipe(methods[i/2%len(methods)]))
		recipe.Seed = i
		return Job{Data: shared, Recipe: recipe}
	}
	cudatest.Take()
	need(0, FitAll(t.Context(), len(files), job, onCards, func(i int, r *Result, err error) {
		if files[i] = fmt.Sprint(err); err == nil {
			files[i] = fileOf(r)
		}
	}))
	if counts := cudatest.Take(); !cudatest.Real() && (counts.Widest < 2 || counts.Allocated != 0) {
		t.Errorf("%+v", counts)
	}
	for i, file := range files {
		r, err := Fit(t.Context(), data, job(i).Recipe, Options{Device: "cuda", Threads: 1})
		if (err != nil) != (i == 5) || err == nil && fileOf(r) != file {
			t.Errorf("job %d ends otherwise when it runs alone (%v)", i, err)
		}
	}
}

func TestDeviceFitsCanBeInterrupted(t *testing.T) {
	cudatest.Use(t)
	data := &prep.Data{Table: bands(100, 2, 2)}
	for _, values := range []Values{{"optimizer": "cso", "swarm": "8", "evals": "2000000000"}, {"optimizer": "bp", "epochs": "100000"}} {
		ctx, cancel := context.WithCancel(t.Context())
		var first sync.Once
		var leader, kept atomic.Int64
		o := onCards
		o.Progress = func(job int, _ float64) { first.Do(func() { leader.Store(int64(job)); cancel() }) }
		err := FitAll(ctx, 3, func(int) Job { return Job{data, need(NewRecipe(values))} }, o, func(i int, r *Result, err error) {
			if err == nil && r.Interrupted && int64(i) == leader.Load() {
				kept.Add(1)
			} else if err != nil && !errors.Is(err, context.Canceled) {
				t.Error(err)
			}
		})
		if cancel(); !errors.Is(err, context.Canceled) || kept.Load() != 1 {
			t.Errorf("%v: %d models were kept: %v", values, kept.Load(), err)
		}
	}
}
