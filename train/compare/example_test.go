package compare_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/dendra/dendra/tensor/table/read"
	"github.com/dendra/dendra/tensor/testkit"
	"github.com/dendra/dendra/train"
	"github.com/dendra/dendra/train/compare"
	"github.com/dendra/dendra/train/cv"
	"github.com/dendra/dendra/train/metrics"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

// Two budgets of the paper's swarm are compared on the same splits.
func Example() {
	t, _, err := read.File("sample:wdbc", read.Options{})
	if err != nil {
		log.Fatal(err)
	}
	splits := must(cv.Plan{Folds: 5}.Splits(t, 1))
	var entries []compare.Entry
	for _, evals := range []string{"200", "8000"} {
		recipe := must(train.NewRecipe(train.Values{"preset": "paper", "evals": evals}))
		run := must(cv.Record(context.Background(), splits, recipe, cv.Options{}, cv.Saved{Name: evals + " evaluations"}, "", false))
		entries = append(entries, compare.FromRun(run, "neuron", metrics.Accuracy))
	}
	fmt.Println(must(compare.Compare(entries, compare.Options{})).Data[0].Verdict())
	// Output: Better than 200 evaluations: 8000 evaluations.
}

// The class follows from x, and every tenth row lacks it: a forest given one of those would fail.
func TestAnotherToolFindsTheSavedRows(t *testing.T) {
	python, dir := testkit.Python(t, "sklearn", "pandas"), t.TempDir()
	path, run, text := filepath.Join(dir, "data.csv"), filepath.Join(dir, "run"), "x,class\n"
	for i := range 60 {
		text += fmt.Sprintf("%v,%s\n", float64(i%2)+float64(i)/1000, strings.Repeat("ab"[i%2:][:1], min(i%10, 1)))
	}
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	data, report, err := read.File(path, read.Options{})
	if err != nil {
		t.Fatal(err)
	}
	recipe, about := must(train.NewRecipe(train.Values{"preset": "paper", "evals": "400"})), cv.Saved{Source: cv.Source{LeftOut: report.LeftOut}}
	must(cv.Record(t.Context(), must(cv.Plan{Folds: 3}.Splits(data, 1)), recipe, cv.Options{}, about, run, false))
	out, err := exec.Command(python, "../../docs/examples/score_on_saved_splits.py", path, run).Output()
	if err != nil {
		t.Fatal(err)
	}
	entries := append(must(compare.Load([]string{run}, "", metrics.Accuracy)), must(readScores(t, string(out)))...)
	if forest := must(compare.Compare(entries, compare.Options{})).Data[0].Results[1]; forest.Mean != 1 || forest.Paired.Interval == nil {
		t.Errorf("got %+v", forest)
	}
}
