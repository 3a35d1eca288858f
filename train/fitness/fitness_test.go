package fitness

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/dendra/dendra/kernels"
	"github.com/dendra/dendra/tensor"
	"github.com/dendra/dendra/tensor/table"
	"github.com/dendra/dendra/tensor/team"
	"github.com/dendra/dendra/tensor/testkit"
	"github.com/dendra/dendra/train/prep"
)

// The rows span several blocks and tasks, and have their own range, which the test scales itself.
func TestObjectiveAgreesWithOracle(t *testing.T) {
	workers := team.New(3)
	defer workers.Close()
	rapid.Check(t, func(t *rapid.T) {
		r := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		features, dendrites := rapid.IntRange(1, 5).Draw(t, "features"), rapid.IntRange(1, 4).Draw(t, "dendrites")
		n := rapid.SampledFrom([]int{2, 97, 576, 577, 2000, 14_000}).Draw(t, "rows")
		raw, scaled, positive, classes := make([][]float32, n), make([][]float32, n), make([]bool, n), make([]string, n)
		for row := range n {
			for range features {
				x := float32(min(row, 1))
				if row > 1 {
					x = float32(r.IntN(1024)) / 1024
				}
				raw[row], scaled[row] = append(raw[row], 8*x-3), append(scaled[row], x)
			}
			positive[row] = row == 0 || row > 1 && r.Float32() < scaled[row][0]
			classes[row] = map[bool]string{false: "no", true: "yes"}[positive[row]]
		}
		data, err := table.FromRows(nil, raw, classes)
		if err != nil {
			t.Fatal(err)
		}
		task := (&prep.Data{Table: data}).Task(1, nil, features, nil)
		if order := slices.Sorted(slices.Values(Order(task, kernels.Tile, workers))); !slices.Equal(order, task.Rows) {
			t.Fatal("Order is no permutation of the rows")
		}
		points := tensor.NewMatrix(3, 2*features*dendrites)
		kernels.Auto.Uniform(points.Data, r.Uint64(), -Bound, Bound)
		alone, together, binned := make([]float64, 3), make([]float64, 3), make([]float64, 3)
		o := New(t.Context(), task, dendrites, kernels.Auto, nil)
		o.Losses(points, nil, alone)
		New(t.Context(), task, dendrites, kernels.Auto, workers).Losses(points, []int32{2, 0, 1}, together)
		NewBinned(t.Context(), task, 64, dendrites, kernels.Auto, workers).Losses(points, nil, binned)
		for i := range points.Rows {
			want, mse := testkit.Fitness(points.Row(i), scaled, positive), MSE(task, points.Row(i), kernels.Auto, workers)
			if math.Abs(o.Resting+alone[i]-want) > 1e-5 || math.Abs(mse-want) > 1e-5 || alone[i] != together[i] {
				t.Fatalf("one thread gives %v, three %v and MSE %v; want %v", o.Resting+alone[i], o.Resting+together[i], mse, want)
			}
			if n >= 2000 && math.Abs(o.Resting+binned[i]-want) > 0.01 {
				t.Fatalf("bins give %v, want about %v", o.Resting+binned[i], want)
			}
		}
	})
}
