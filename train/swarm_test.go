package train

import (
	"bytes"
	"context"
	"errors"
	"math/rand/v2"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/dendra/dendra/kernels"
	"github.com/dendra/dendra/tensor/table"
	"github.com/dendra/dendra/tensor/table/read"
	"github.com/dendra/dendra/train/prep"
)

func need[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// bands has uniform columns, and a class that counts the steps which the first one has passed.
func bands(rows, columns, classes int) *table.Table {
	r := rand.New(rand.NewPCG(5, 6))
	x, labels := make([][]float32, rows), make([]string, rows)
	for i := range x {
		for range columns {
			x[i] = append(x[i], r.Float32())
		}
		labels[i] = strconv.Itoa(int(x[i][0] * float32(classes)))
	}
	return need(table.FromRows(nil, x, labels))
}

func fileOf(r *Result) string {
	var file bytes.Buffer
	need(0, r.Model.Write(&file))
	return file.String()
}

func stageAccuracy(r *Result, data *table.Table, stage int) float64 {
	return need(Evaluate(r.Model, data, kernels.Auto))[stage].Scores().Accuracy
}

func TestOneSeedGivesOneSwarmModel(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(3))
	wdbc, _, _ := read.File("sample:wdbc", read.Options{})
	for name, data := range map[string]*table.Table{"small": wdbc, "big": bands(9000, 9, 2)} {
		for _, bins := range []string{"0", "64"} {
			recipe := need(NewRecipe(Values{"preset": Paper, "evals": "1500", "swarm": "51", "bins": bins}))
			want := fileOf(need(Fit(t.Context(), data, recipe, Options{Threads: 1})))
			for _, set := range kernels.Available() {
				for threads := 2; threads <= 3 && set != kernels.Go; threads++ {
					if fileOf(need(Fit(t.Context(), data, recipe, Options{Threads: threads, Kernels: set}))) != want {
						t.Errorf("%s table, %s bins: %s on %d threads gives another model", name, bins, set, threads)
					}
				}
			}
			if recipe.Seed++; fileOf(need(Fit(t.Context(), data, recipe, Options{}))) == want {
				t.Errorf("%s table: another seed gives the same model", name)
			}
		}
	}
}

func TestSwarmLeavesTheFlatStart(t *testing.T) {
	for _, features := range []int{30, 46, 64} {
		data := bands(200, features, 2)
		r := need(Fit(t.Context(), data, need(NewRecipe(Values{"preset": Paper, "features": "all"})), Options{}))
		if accuracy := stageAccuracy(r, data, 0); accuracy < 0.85 || r.Notes != nil {
			t.Errorf("%d features: accuracy %.2f, %v", features, accuracy, r.Notes)
		}
	}
}

func TestSwarmLearnsSeveralClasses(t *testing.T) {
	data := bands(600, 2, 3)
	r := need(Fit(t.Context(), data, need(NewRecipe(Values{"optimizer": "cso", "positive": "2"})), Options{}))
	if accuracy := stageAccuracy(r, data, 0); accuracy < 0.9 || r.Model.Circuit.Dendrites[0].Class != 2 {
		t.Errorf("accuracy %.2f, first rule %+v", accuracy, r.Model.Circuit.Dendrites[0])
	}
}

func TestFitAllGivesEachJobItsOwnResult(t *testing.T) {
	data, recipe := &prep.Data{Table: bands(300, 3, 2)}, need(NewRecipe(Values{"evals": "600"}))
	job := func(i int) Job {
		r := recipe
		if r.Seed = i; i == 2 {
			r.Swarm = 0
		}
		return Job{data, r}
	}
	results, errs := make([]*Result, 5), make([]error, 5)
	need(0, FitAll(t.Context(), 5, job, Options{}, func(i int, r *Result, err error) { results[i], errs[i] = r, err }))
	for i, r := range results {
		alone, err := Fit(t.Context(), data.Table, job(i).Recipe, Options{})
		if (err != nil) != (i == 2) || (errs[i] != nil) != (i == 2) || err == nil && fileOf(alone) != fileOf(r) {
			t.Errorf("job %d differs from its fit alone: %v, %v", i, errs[i], err)
		}
	}
}

func TestCancelledFitReturnsItsBestModel(t *testing.T) {
	data, recipe := bands(300, 3, 2), need(NewRecipe(Values{"evals": "1000000000"}))
	ctx, cancel := context.WithCancel(t.Context())
	r, err := Fit(ctx, data, recipe, Options{Progress: func(_ int, done float64) {
		if done > 5e-6 {
			cancel()
		}
	}})
	if err != nil || !r.Interrupted || stageAccuracy(r, data, 0) < 0.9 {
		t.Errorf("%+v: %v", r, err)
	}
	if _, err := Fit(ctx, data, recipe, Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("a fit that never started gives %v", err)
	}
}

func TestImpossibleFitsAreRefused(t *testing.T) {
	for want, job := range map[string]struct {
		data   *table.Table
		values Values
	}{
		"needs two classes":        {bands(20, 2, 1), Values{}},
		`--positive is "7"`:        {bands(20, 2, 2), Values{"preset": Paper, "positive": "7"}},
		"and the limit is 2 GiB":   {bands(20, 2, 2), Values{"swarm": "1000000", "dendrites": "100000"}},
		"training needs rows, a l": {&table.Table{}, Values{}},
	} {
		if _, err := Fit(t.Context(), job.data, need(NewRecipe(job.values)), Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
