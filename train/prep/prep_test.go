package prep

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/dendra/dendra/models/ldnm"
	"github.com/dendra/dendra/tensor/table"
)

// known has columns whose mutual information with the class follows from their definition.
func known(t *testing.T, rows int) *table.Table {
	r := rand.New(rand.NewPCG(1, 2))
	x, classes := make([][]float64, rows), make([]string, rows)
	for i := range x {
		y := float64(i % 2)
		noisy := y
		if r.Float64() < 0.1 {
			noisy = 1 - y
		}
		x[i], classes[i] = []float64{r.Float64(), r.Float64() + y, r.Float64() + y/2, noisy, 7}, strconv.Itoa(i%2)
	}
	data, err := table.FromRows(nil, x, classes)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestMutualInformationMatchesTheory(t *testing.T) {
	want := []float64{0, math.Ln2, math.Ln2 / 2, math.Ln2 + 0.1*math.Log(0.1) + 0.9*math.Log(0.9), 0}
	for _, rows := range []int{8000, 5 * sampleSize} {
		d := &Data{Table: known(t, rows)}
		task := d.Task(1, nil, 5, nil)
		e := newEstimator(task, task.sample())
		for i, f := range task.Features {
			if got := e.information(f); math.Abs(got-want[i]) > 0.02 {
				t.Errorf("%d rows, column %d: %.3f nats, want %.3f", rows, i, got, want[i])
			}
		}
		var kept []int
		for _, f := range d.Task(1, nil, 3, nil).Features {
			kept = append(kept, f.Input)
		}
		if !slices.Equal(kept, []int{1, 2, 3}) {
			t.Errorf("kept the columns %v", kept)
		}
	}
}

func TestOnlyTrainingRowsAreSeen(t *testing.T) {
	nan := table.Missing()
	data, err := table.New(table.NewLabels("y", []string{"a", "b", "a", "b", "a"}),
		table.Column{Name: "x", Values: []float32{2, 4, nan, 10, -500}},
		table.Categorical("c", []string{"p", "q", "", "q", "unseen"}))
	if err != nil {
		t.Fatal(err)
	}
	task := (&Data{Table: data, Rows: []int32{0, 1, 2, 3}}).Task(1, nil, 9, nil)
	if want := []ldnm.Feature{{Low: 2, High: 10}, {Input: 1, High: 1}, {Input: 1, Category: 1, High: 1}}; !slices.Equal(task.Features, want) {
		t.Fatalf("the features are %v", task.Features)
	}
	for i, want := range [][]float32{{0, 0.25, 0.25, 1, 0}, {1, 0, 0, 0, 0}, {0, 1, 0, 1, 0}} {
		if got := task.Values(nil, task.Features[i], []int32{0, 1, 2, 3, 4}); !slices.Equal(got, want) {
			t.Errorf("feature %d is %v, want %v", i, got, want)
		}
	}
}
