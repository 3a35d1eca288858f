package kernels

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/dendra/dendra/tensor"
	"github.com/dendra/dendra/tensor/testkit"
)

// gradient returns the mean error and its gradient.
func (c neuronCase) gradient(t *rapid.T, set Set, floor float64) (float64, []float32) {
	p, rows := NewBackprop(set, c.features, c.dendrites), len(c.block.weight)
	p.neuron, p.v, p.z = c.evaluator(t, set), make([]float32, rows), make([]float32, rows*c.dendrites)
	guard(t, &p.v, &p.z, &p.sums)
	gradient := make([]float32, len(c.point))
	p.Add(c.block, Dense) // which Collect must forget
	p.Collect(gradient, 1)
	loss := p.Add(c.block, floor) + p.Add(c.block, floor)
	p.Collect(gradient, 0.5/float64(len(c.rows)))
	return loss / 2 / float64(len(c.rows)), gradient
}

func TestGradientAgreesWithFiniteDifferences(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c := drawNeuron(t, rapid.IntRange(1, 20), 0.05, rapid.SampledFrom([]float32{1.5, 1.5, 7, 30}).Draw(t, "bound"))
		fitness := func() float64 { return testkit.Fitness(c.point, c.rows, c.positive) }
		_, first := c.gradient(t, Auto, Dense)
		steepest := slices.Index(first, slices.Max(first))
		slopes := map[int]float64{}
		for _, i := range []int{steepest, (steepest + len(first)/2) % len(first), rapid.IntRange(0, len(first)-1).Draw(t, "coordinate")} {
			slopes[i] = testkit.Slopes(c.point[i:i+1], fitness)[0]
		}
		want := fitness()
		for _, set := range Available() {
			for _, floor := range []float64{Dense, 1e-8} {
				loss, got := c.gradient(t, set, floor)
				if !(math.Abs(loss-want) <= 1e-5) {
					t.Fatalf("%s at floor %v: the error is %v, want %v", set, floor, loss, want)
				}
				for i, slope := range slopes {
					if !(math.Abs(float64(got[i])-slope) <= 1e-3*math.Abs(slope)+2e-6) {
						t.Fatalf("%s at floor %v: coordinate %d has slope %v, want %v", set, floor, i, got[i], slope)
					}
				}
				if set != Go && floor == Dense && !slices.Equal(got, first) {
					t.Fatalf("%s differs from %s", set, Auto.Resolve())
				}
			}
		}
	})
}

func TestGradientStaysNormalAtAnyWeight(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c := drawNeuron(t, rapid.IntRange(1, 60), 0.2, rapid.SampledFrom([]float32{1.5, 8, 100, 1e6}).Draw(t, "bound"))
		loss, gradient := c.gradient(t, Auto, Dense)
		for i, g := range gradient {
			if size := math.Abs(float64(g)); !(loss <= 0.5) || g != 0 && !(size > 1e-31 && size < 1e3) {
				t.Fatalf("the error is %v, and coordinate %d has slope %v", loss, i, g)
			}
		}
	})
}

func TestUpdatesFollowTheirFormulas(t *testing.T) {
	vector := func(x float32) []float32 { return testkit.Guarded(t, slices.Repeat([]float32{x}, 2*tensor.Lanes)) }
	for _, set := range Available() {
		point, gradient := vector(3), vector(2)
		gradient[0], gradient[1] = 1e9, -1e9
		if set.Descend(point, gradient, 0.25); point[0] != -1e6 || point[1] != 1e6 || point[len(point)-1] != 2.5 {
			t.Errorf("%s descends to %v", set, point)
		}
		point, mean, square := vector(3), vector(6), vector(20)
		set.Adam(point, vector(2), mean, square, AdamStep{Rate: 0.5, Epsilon: 4, Beta1: 0.5, Beta2: 0.75, Growth: 2})
		if !slices.Equal(mean, vector(4)) || !slices.Equal(square, vector(16)) || !slices.Equal(point, vector(5.75)) {
			t.Errorf("%s: Adam gives mean %v, square %v and point %v", set, mean[0], square[0], point[0])
		}
	}
}
