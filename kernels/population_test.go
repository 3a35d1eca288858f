package kernels_test

import (
	"math"
	"slices"
	"testing"

	"github.com/dendra/dendra/kernels"
	"github.com/dendra/dendra/tensor/testkit"
)

const coordinates = 1 << 14

func filled(t *testing.T, x float32) []float32 {
	return testkit.Guarded(t, slices.Repeat([]float32{x}, coordinates))
}

func TestFlyDrawsIndependentPulls(t *testing.T) {
	for _, set := range kernels.Available() {
		x, v := filled(t, 1), filled(t, 4)
		set.Fly(x, v, filled(t, 2), filled(t, -2), 5, kernels.Flight{Inertia: 0.5, Pull: 2, Limit: 99, Low: -99, High: 99})
		var mean, variance float64 // of v = 2 + 2·R1 − 6·R2
		for i := range v {
			mean += float64(v[i]) / coordinates
			variance += float64(v[i]*v[i]) / coordinates
			if x[i] != 1+v[i] {
				t.Fatalf("%v moves from 1 by %v to %v", set, v[i], x[i])
			}
		}
		if math.Abs(mean) > 0.05 || math.Abs(variance-40.0/12) > 0.1 {
			t.Errorf("%v: velocities have mean %g and variance %g", set, mean, variance)
		}
		x, v = filled(t, 1), filled(t, 4)
		x[0] = 1.5
		set.Fly(x, v, x, x, 5, kernels.Flight{Inertia: 1, Limit: 0.75, High: 2})
		if x[0] != 2 || v[0] != 0 || x[1] != 1.75 || v[1] != 0.75 {
			t.Errorf("%v: at the limits, x is %v and v is %v", set, x[:2], v[:2])
		}
	}
}

func TestBreedCrossesAndBounces(t *testing.T) {
	for _, set := range kernels.Available() {
		for _, c := range []struct{ crossover, high, mutant float32 }{{0, 9, 4}, {0.3, 9, 4}, {1, 2, 1.5}} {
			trial, taken := filled(t, 0), 0
			cross := kernels.Cross{Parent: filled(t, 1), Elite: filled(t, 3), Plus: filled(t, 7), Minus: filled(t, 3), Scale: 0.5, Crossover: c.crossover, Forced: 29, Key: 8}
			set.Breed(trial, &cross, 0, c.high)
			for _, x := range trial {
				if x == c.mutant {
					taken++
				} else if x != 1 {
					t.Fatalf("%v %v: a coordinate is %v", set, c, x)
				}
			}
			if trial[29] != c.mutant || math.Abs(float64(taken)/coordinates-float64(c.crossover)) > 0.015 {
				t.Errorf("%v %v: %d coordinates are the mutant's, and the forced one is %v", set, c, taken, trial[29])
			}
		}
	}
}
