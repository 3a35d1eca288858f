//go:build cuda && linux

package cuda

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/dendra/dendra/kernels"
	"github.com/dendra/dendra/tensor/testkit"
)

// gradient is the oracle's, by central differences.
func gradient(point []float32, rows [][]float32, positive []bool) []float64 {
	g := make([]float64, len(point))
	for i, x := range point {
		high, low := x+1.0/4096, x-1.0/4096
		point[i] = high
		g[i] = testkit.Fitness(point, rows, positive)
		point[i] = low
		g[i] = (g[i] - testkit.Fitness(point, rows, positive)) / float64(high-low)
		point[i] = x
	}
	return g
}

// livelyPoint has dendrites that are far from 0 on some rows.
func livelyPoint(features, dendrites int) []float32 {
	random, point := rand.New(rand.NewPCG(5, 0)), make([]float32, 2*features*dendrites)
	for i := range features * dendrites {
		point[i], point[features*dendrites+i] = 2*random.Float32()-1, random.Float32()-0.5
	}
	return point
}

func step(t *testing.T, d *Descent, point []float32, steps ...Step) []float64 {
	t.Helper()
	losses := make([]float64, len(steps))
	if taken, err := d.Run(steps, losses); err != nil || taken != len(steps) {
		t.Fatalf("took %d of %d steps: %v", taken, len(steps), err)
	}
	d.Point(point)
	return losses
}

func descend(t *testing.T, c *Client, data sample, start []float32, adam bool, floor float64) *Descent {
	t.Helper()
	d, err := c.NewDescent(data.table, start, adam, floor)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(d.Close)
	return d
}

func TestGradientAgreesWithTheOracle(t *testing.T) {
	c := open(t.Context(), t, 1)
	for _, shape := range []struct{ features, dendrites, rows int }{{1, 1, 1}, {5, 3, 97}, {2, 2, 1000}, {6, 35, 20}} {
		data, start := newSample(4, shape.features, shape.rows), livelyPoint(shape.features, shape.dendrites)
		if shape.dendrites > 1 {
			start[len(start)/2] = 9 // a dead dendrite
		}
		want := gradient(start, data.rows, data.positive)
		for _, floor := range []float64{kernels.Dense, 1e-8} {
			point := slices.Clone(start)
			loss := step(t, descend(t, c, data, start, false, floor), point, Step{AdamStep: kernels.AdamStep{Rate: 64}})[0]
			if want := testkit.Fitness(start, data.rows, data.positive); math.Abs(loss-want) > 1e-6 {
				t.Errorf("%v: the error is %g, want %g", shape, loss, want)
			}
			for i := range point {
				if got := float64(start[i]-point[i]) / 64; !(math.Abs(got-want[i]) <= 1e-7+1e-4*math.Abs(want[i])) {
					t.Errorf("%v, floor %g: coordinate %d has slope %g, want %g", shape, floor, i, got, want[i])
				}
			}
		}
	}
}

func TestAdamFollowsItsRuleOverUnevenBatches(t *testing.T) {
	ends := []int{0, 500, 530}
	data, point := newSample(6, 3, 500, 30), livelyPoint(3, 2)
	d := descend(t, open(t.Context(), t, 1), data, point, true, 1e-9)
	want, mean, square := slices.Clone(point), make([]float64, len(point)), make([]float64, len(point))
	var steps []Step
	for n := range 5 {
		s := Step{n % 2, kernels.AdamStep{Rate: 0.01 * float32(n+1), Epsilon: 1e-4, Beta1: 0.9, Beta2: 0.99, Growth: 1.01}}
		steps = append(steps, s)
		first, end := ends[s.Batch], ends[s.Batch+1]
		for i, g := range gradient(want, data.rows[first:end], data.positive[first:end]) {
			mean[i], square[i] = 0.9*mean[i]+0.1*g, 0.99*square[i]+0.01*g*g
			want[i] = float32(1.01*float64(want[i]) - float64(s.Rate)*mean[i]/(math.Sqrt(square[i])+1e-4))
		}
	}
	step(t, d, point, steps[:2]...)
	step(t, d, point, steps[2:]...)
	for i := range point {
		if !(math.Abs(float64(point[i]-want[i])) < 2e-5) {
			t.Errorf("coordinate %d is %g, want %g", i, point[i], want[i])
		}
	}
}

// A product that overflows and then meets an exponential that underflows must not become NaN.
func TestDescentSurvivesHugeWeights(t *testing.T) {
	c, data := open(t.Context(), t, 1), newSample(7, 4, 50)
	for _, floor := range []float64{kernels.Dense, 1e-8} {
		point := []float32{0, 1e6, 0, 0, -1e6, 0, 0, 0 /* q: */, 1e6, 5e5, 1e6, -1, 0, -1e6, -1e6, -1}
		want := testkit.Fitness(point, data.rows, data.positive)
		rash := Step{AdamStep: kernels.AdamStep{Rate: 1e15}}
		losses := step(t, descend(t, c, data, point, false, floor), point, rash, rash)
		if !(math.Abs(losses[0]-want) < 1e-6 && losses[1] <= 0.5) || slices.ContainsFunc(point, func(x float32) bool { return !(x >= -1e6 && x <= 1e6) }) {
			t.Errorf("errors %v, of which the first should be %g, and point %v", losses, want, point)
		}
	}
}
