package design

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/dendra/dendra/models/mtn"
	"github.com/dendra/dendra/tensor"
	"github.com/dendra/dendra/tensor/table"
	"github.com/dendra/dendra/train/prep"
)

func TestShuffleVisitsEachRowOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := rapid.IntRange(1, 3000).Draw(t, "rows")
		s, seen := newShuffle(n, rapid.SampledFrom([]int{1, tensor.Lanes}).Draw(t, "run")), make([]bool, n)
		for position := range n {
			seen[s.at(position)] = true
		}
		if row := slices.Index(seen, false); row >= 0 {
			t.Fatalf("row %d is never visited", row)
		}
	})
}

func TestTermsAreCountedBeforeTheyAreMade(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var basis mtn.Basis
		var twoValued []bool
		for input, categories := range rapid.SliceOfN(rapid.IntRange(0, 3), 1, 5).Draw(t, "categories") {
			for category := range max(categories, 1) {
				basis.Features, twoValued = append(basis.Features, mtn.Feature{Input: input, Category: category}), append(twoValued, categories > 0)
			}
		}
		degree := rapid.IntRange(1, 5).Draw(t, "degree")
		if err := expand(&basis, twoValued, degree, 1); err != nil || float64(basis.Terms()) != countTerms(basis.Features, twoValued, degree) {
			t.Fatalf("%d terms, %v counted, error %v", basis.Terms(), countTerms(basis.Features, twoValued, degree), err)
		}
	})
}

func TestWhiteningDecorrelatesAndCanBeUndone(t *testing.T) {
	const rows = 2000
	r, x, labels := rand.New(rand.NewPCG(1, 1)), make([][]float32, rows), make([]string, rows)
	for i := range x {
		a, b, c := r.Float32(), r.Float32(), r.Float32()
		x[i] = []float32{100 + a, 1e4 * (a + b), a - b + c}
	}
	data, err := table.FromRows(nil, x, slices.Replace(labels, 0, rows, slices.Repeat([]string{"a", "b"}, rows/2)...))
	if err != nil {
		t.Fatal(err)
	}
	d, err := New(&prep.Data{Table: data}, Spec{Degree: 2, Scale: Whiten}, nil)
	if err != nil {
		t.Fatal(err)
	}
	weights := []float32{1, -2, 3, 0.5, 0, 1, -1, 2, 1}
	neuron, packer, square := d.Neuron(weights, []float32{0}), Packer{d: d}, 0.0
	for i := range d.Blocks() {
		scaled, plain := packer.Block(i).X, packer.expand(i)
		for row := range scaled.Cols {
			sum, undone := 0.0, -float64(neuron.Thresholds[0])
			for term, w := range weights {
				sum, undone = sum+float64(w*scaled.Row(term)[row]), undone+float64(neuron.Weights[term]*plain.Row(term)[row])
			}
			if square += sum * sum / rows; math.Abs(sum-undone) > 1e-3 {
				t.Fatalf("the sum is %v on scaled terms and %v on plain ones", sum, undone)
			}
		}
	}
	if want := 21.25; math.Abs(square-want) > 0.2 {
		t.Errorf("the sum's variance is %v, want |w|² = %v", square, want)
	}
}
