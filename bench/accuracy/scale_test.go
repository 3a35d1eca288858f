// Package accuracy measures the default trainer. The scripts beside this file compare it with other
// classifiers, and its benchmark times it on tables of several shapes.
package accuracy

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/dendra/dendra/tensor/table"
	"github.com/dendra/dendra/train"
)

type shape struct{ rows, columns, classes, categories int }

// blobs gives each class two overlapping Gaussian blobs in the first ten columns. The rest are noise.
func (s shape) blobs() *table.Table {
	const telling = 10
	random, centres := rand.New(rand.NewPCG(7, 1)), make([]float64, 2*s.classes*telling)
	for i := range centres {
		centres[i] = 0.8 * random.NormFloat64()
	}
	names := func(n int) (names []string) {
		for i := range n {
			names = append(names, fmt.Sprintf("n%04d", i))
		}
		return names
	}
	t := &table.Table{Rows: s.rows, Label: &table.Labels{Name: "class", Names: names(s.classes), Index: make([]int32, s.rows)}}
	for _, name := range names(s.columns) {
		t.Columns = append(t.Columns, table.Column{Name: name, Categories: names(s.categories), Values: make([]float32, s.rows)})
	}
	for row := range s.rows {
		blob := random.IntN(2 * s.classes)
		t.Label.Index[row] = int32(blob / 2)
		for j, column := range t.Columns {
			x := random.NormFloat64()
			if j < telling {
				x += centres[blob*telling+j]
			}
			if s.categories > 0 {
				x = math.Floor(float64(s.categories) / (1 + math.Exp(-x)))
			}
			column.Values[row] = float32(x)
		}
	}
	return t
}

// BenchmarkFit uses as many threads as -cpu gives it.
func BenchmarkFit(b *testing.B) {
	recipe, err := train.NewRecipe(nil)
	if err != nil {
		b.Fatal(err)
	}
	for _, s := range []shape{
		{5_000, 20, 2, 0}, {50_000, 20, 2, 0}, {500_000, 20, 2, 0}, {5_000_000, 20, 2, 0},
		{5_000, 2_000, 2, 0}, {20_000, 20, 50, 0}, {50_000, 20, 3, 12},
	} {
		b.Run(fmt.Sprintf("rows=%d,columns=%d,classes=%d,categories=%d", s.rows, s.columns, s.classes, s.categories), func(b *testing.B) {
			t := s.blobs()
			for b.Loop() {
				if _, err := train.Fit(b.Context(), t, recipe, train.Options{}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
