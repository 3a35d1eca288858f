package kernels

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"
	"pgregory.net/rapid"

	"github.com/dendra/dendra/tensor"
)

func duel(winner, loser int32, key uint64) *Duels {
	d := new(Duels)
	d.Add(winner, loser, key)
	return d
}

// pulls returns the R1, R2 and R3 of a key, by moving a loser on which only that term acts.
func pulls(set Set, size int, key uint64) (r [3][]float64) {
	for term := range r {
		w := &Swarm{Positions: tensor.NewMatrix(2, size), Velocities: tensor.NewMatrix(2, size), Mean: make([]float32, size), Sum: make([]float32, size), Phi: 1, Low: -9, High: 9}
		copy([][]float32{w.Velocities.Row(1), w.Positions.Row(0), w.Mean}[term], slices.Repeat([]float32{1}, size))
		set.Compete(w, duel(0, 1, key), 0, size)
		for _, v := range w.Velocities.Row(1) {
			r[term] = append(r[term], float64(v))
		}
	}
	return r
}

func TestCompeteFollowsTheUpdateRule(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		vectors, key := rapid.IntRange(1, 9).Draw(t, "vectors"), rapid.Uint64().Draw(t, "key")
		size, cut := vectors*tensor.Lanes, rapid.IntRange(0, vectors).Draw(t, "cut")*tensor.Lanes
		r := pulls(Go, size, key)
		for _, set := range Available() {
			w := &Swarm{Positions: tensor.NewMatrix(3, size), Velocities: tensor.NewMatrix(3, size), Mean: make([]float32, size), Sum: make([]float32, size), Phi: 0.3, Low: -1.5, High: 1.5}
			guard(t, &w.Positions.Data, &w.Velocities.Data, &w.Mean, &w.Sum)
			for i, values := range [][]float32{w.Positions.Data, w.Velocities.Data, w.Mean} {
				set.Uniform(values, Key(key, i), -1.5, 1.5)
			}
			x, v := slices.Clone(w.Positions.Data), slices.Clone(w.Velocities.Data)
			set.Compete(w, duel(0, 2, key), cut, size)
			set.Compete(w, duel(0, 2, key), 0, cut)
			if !slices.Equal(x[:2*size], w.Positions.Data[:2*size]) || !slices.Equal(v[:2*size], w.Velocities.Data[:2*size]) {
				t.Fatalf("%s moved a particle that did not lose", set)
			}
			for i := range size {
				loser := float64(x[2*size+i])
				velocity := r[0][i]*float64(v[2*size+i]) + r[1][i]*(float64(x[i])-loser) + 0.3*r[2][i]*(float64(w.Mean[i])-loser)
				position := min(max(loser+velocity, -1.5), 1.5)
				got := [3]float32{w.Velocities.Row(2)[i], w.Positions.Row(2)[i], w.Sum[i]}
				for k, want := range [3]float64{velocity, position, position + float64(x[i])} {
					if math.Abs(float64(got[k])-want) > 2e-6 {
						t.Fatalf("%s, coordinate %d: velocity, position and sum are %v; number %d should be %v", set, i, got, k, want)
					}
				}
			}
		}
	})
}

func TestRandomNumbersAreUniformAndIndependent(t *testing.T) {
	const size, side = 1 << 16, 8
	r, other := pulls(Auto, size, Key(1, 1, 1)), pulls(Auto, size, Key(1, 1, 2))
	for name, axes := range map[string][3][]float64{
		"the three pulls":     r,
		"three coordinates":   {r[0], r[0][1:], r[0][2:]},
		"three vectors":       {r[2], r[2][16:], r[2][32:]},
		"different particles": {r[1], other[1], other[2]},
	} {
		counts, n := make([]float64, side*side*side), len(axes[2])
		for i := range n {
			counts[(int(axes[0][i]*side)*side+int(axes[1][i]*side))*side+int(axes[2][i]*side)]++
		}
		cells := float64(len(counts))
		if chi := stat.ChiSquare(counts, slices.Repeat([]float64{float64(n) / cells}, len(counts))); math.Abs(chi-cells) > 4*math.Sqrt(2*cells) {
			t.Errorf("%s: χ² is %.0f on %.0f cells", name, chi, cells)
		}
	}
}

func TestUniformIsTheSameOnEverySet(t *testing.T) {
	want := make([]float32, 1024)
	Go.Uniform(want, 7, -2, 3)
	if low, high := slices.Min(want), slices.Max(want); low < -2 || low > -1.9 || high > 3 || high < 2.9 {
		t.Errorf("the numbers span %v to %v", low, high)
	}
	for _, set := range Available() {
		got := make([]float32, len(want))
		if set.Uniform(got, 7, -2, 3); !slices.Equal(got, want) {
			t.Errorf("%s differs from go", set)
		}
	}
}
