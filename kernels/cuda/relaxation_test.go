//go:build cuda && linux

package cuda

import (
	"math/rand/v2"
	"testing"

	"github.com/dendra/dendra/kernels"
	"github.com/dendra/dendra/tensor"
)

// violatedSum is the oracle: it adds up every vector b of a block with v·b ≤ margin that is within reach.
func violatedSum(sum []float64, l *kernels.Learners, rows *kernels.Rows) {
	for lane, member := range l.Member {
		v := func(vector int) float64 { return float64(l.V[vector*tensor.Lanes+lane]) }
		for row := range rows.X.Cols {
			var s float64
			for i := range rows.X.Rows {
				s += v(i) * float64(rows.X.Row(i)[row])
			}
			low, high := l.Bounds(rows.Class(row))
			for sign, bound := range map[float64]int{1: low, -1: high} {
				if violation := float64(l.Margin[lane]) - sign*(s-v(bound)); rows.Members[row]&member == 0 || violation < 0 || violation > float64(l.Reach[lane]) {
					continue
				}
				for i := range rows.X.Rows {
					sum[i*tensor.Lanes+lane] += sign * float64(rows.X.Row(i)[row])
				}
				sum[bound*tensor.Lanes+lane]++
			}
		}
	}
}

func TestRelaxationAgreesWithTheOracle(t *testing.T) {
	c, random := open(t.Context(), t, 1), rand.New(rand.NewPCG(1, 0))
	// Sixteenths add up exactly, and often tie.
	fill := func(values []float32) {
		for i := range values {
			values[i] = float32(random.IntN(33)-16) / 16
		}
	}
	for _, shape := range []struct {
		features, rows int
		bounds         [][2]int
	}{{1, 1, [][2]int{{0, 1}, {2, 3}}}, {4, 241, [][2]int{{1, 2}, {0, 1}, {2, 3}}}, {7, 1100, [][2]int{{0, 1}, {2, 3}, {4, 5}}}} {
		blocks := make([]*kernels.Rows, ceilDiv(shape.rows, kernels.StreamRows))
		stream, err := c.NewStream(shape.features, len(shape.bounds), len(blocks))
		if err != nil {
			t.Fatal(err)
		}
		for i := range blocks {
			b := kernels.NewRows(shape.features, min(kernels.StreamRows, shape.rows-i*kernels.StreamRows))
			fill(b.X.Data)
			for row := range b.X.Cols {
				b.SetClass(row, random.IntN(len(shape.bounds)))
				b.Members[row] = 1 | random.Uint32N(8)
			}
			stream.SetBlock(i, b)
			blocks[i] = b
		}
		r, l := c.NewRelaxation(stream, 2), kernels.NewLearners(shape.features, shape.bounds)
		for epoch := range 2 {
			fill(l.V)
			fill(l.Margin[:])
			fill(l.Reach[:8*epoch])
			for i := range l.Member {
				l.Member[i] = 1 << random.IntN(4) >> 1
			}
			got, want := make([]float32, len(l.V)), make([]float64, len(l.V))
			if err := r.Sum(l, got); err != nil {
				t.Fatal(err)
			}
			for _, b := range blocks {
				violatedSum(want, l, b)
			}
			for i := range got {
				if float64(got[i]) != want[i] {
					t.Fatalf("%v, epoch %d: element %d is %g, want %g", shape, epoch, i, got[i], want[i])
				}
			}
		}
		r.Close()
	}
}
