//go:build cuda && linux

package cuda

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/dendra/dendra/kernels/cuda/cudatest"
	"github.com/dendra/dendra/tensor/testkit"
)

// excess is the oracle's fitness less that of a neuron whose membrane is 0.
func (s sample) excess(point []float32) (sum float64) {
	rest := testkit.Output(0)
	for r, x := range s.rows {
		v := testkit.Membrane(point, x)
		o := testkit.Output(v)
		sum += o * (1 - rest) * -math.Expm1(-5*v) * (o + rest - 2*float64(flag(s.positive[r])))
	}
	return sum / float64(2*len(s.rows))
}

// snapshot is a swarm after a generation. Particles are synapses, with their padding.
type snapshot struct {
	positions, velocities [][]synapse
	losses, slack         []float64
	best                  float64
}

// watch runs a swarm a generation at a time.
func watch(t *testing.T, c *Client, s Swarm, generations int) (course []snapshot) {
	t.Helper()
	j, state := s.job(c)
	defer j.close()
	for range generations + 1 {
		size := 2 * int(state.quads)
		x, v, losses, best := make([]synapse, s.Particles*size), make([]synapse, s.Particles*size), make([]estimate, s.Particles), []float64{0}
		if err := j.advance(1, span(&state.positions, x), span(&state.velocities, v), span(&state.losses, losses), span(&state.history, best)); err != nil {
			t.Fatal(err)
		}
		now := snapshot{positions: slices.Collect(slices.Chunk(x, size)), velocities: slices.Collect(slices.Chunk(v, size)), best: best[0]}
		for _, e := range losses {
			now.losses, now.slack = append(now.losses, e.loss), append(now.slack, e.slack)
		}
		course = append(course, now)
	}
	return course
}

func TestEveryLossAgreesWithTheOracle(t *testing.T) {
	c := open(t.Context(), t, 1)
	for _, shape := range []struct{ features, dendrites, rows, particles int }{
		{1, 1, 1, 2}, {2, 3, 95, 3}, {5, 7, 97, 6}, {16, 32, 285, 5}, {3, 33, 192, 4}, {7, 70, 50, 4},
		{16, 32, 4200, 3}, // five spans, and too large for the stage
		{46, 92, 30, 4},   // a flat start
		{75, 20, 30, 6},   // a membrane far below the least float32
	} {
		data := newSample(1, shape.features, shape.rows)
		for dense, relative := range map[bool]float64{false: 0.05, true: 1e-4} {
			s := data.swarm(shape.dendrites, shape.particles, 0)
			s.Dense, s.exact = dense, true
			for generation, now := range watch(t, c, s, 2) {
				for p, got := range now.losses {
					point := make([]float32, 2*shape.features*shape.dendrites)
					split(point, now.positions[p])
					want := data.excess(point)
					if !(math.Abs(got-want) <= min(1e-5, relative*math.Abs(want)+1e-66)) {
						t.Errorf("%v, dense %t, generation %d: particle %d has loss %g, want %g", shape, dense, generation, p, got, want)
					}
				}
			}
		}
	}
}

// duels finds who lost to whom between two snapshots, from the rule of the move alone: with φ = 0 and
// v = 0, a loser goes part of the way to its winner in every coordinate.
func duels(before, after snapshot) map[int]int {
	winners := map[int]int{}
	for loser, x := range before.positions {
		if slices.Equal(x, after.positions[loser]) {
			continue
		}
		winners[loser] = slices.IndexFunc(before.positions, func(leader []synapse) bool {
			for i, v := range after.velocities[loser] {
				if share := v.w / (leader[i].w - x[i].w); !(share >= 0 && share <= 1) {
					return false
				}
			}
			return true
		})
	}
	return winners
}

func TestDuelsPairEveryoneEvenly(t *testing.T) {
	const particles, runs = 7, 700
	c, data := open(t.Context(), t, 1), newSample(1, 2, 3)
	var met [particles][particles]float64
	for seed := range uint64(runs) {
		s := data.swarm(16, particles, 0)
		s.Phi, s.Seed = 0, seed
		course := watch(t, c, s, 1)
		seen := map[int]bool{}
		for loser, winner := range duels(course[0], course[1]) {
			if winner < 0 || course[0].losses[winner] > course[0].losses[loser] {
				t.Fatalf("seed %d: particle %d moved towards %d; the losses were %v", seed, loser, winner, course[0].losses)
			}
			seen[loser], seen[winner] = true, true
			met[min(loser, winner)][max(loser, winner)]++
		}
		if len(seen) != particles-1 {
			t.Fatalf("seed %d: %d particles took part", seed, len(seen))
		}
	}
	chiSquare, even := 0.0, float64(runs)/particles
	for a := range particles {
		for _, count := range met[a][a+1:] {
			chiSquare += (count - even) * (count - even) / even
		}
	}
	if chiSquare > 45 { // p = 0.001 at 20 degrees of freedom
		t.Errorf("pairs are uneven: χ² = %.0f for %v", chiSquare, met)
	}
}

// With two particles the mean is halfway, so v' = R1·v + (R2 + φ·R3/2)·gap. Its mean and variance over
// many coordinates show three independent uniform numbers.
func TestMoveFollowsTheRule(t *testing.T) {
	const phi = 3
	s := newSample(1, 4, 3).swarm(4096, 2, 0)
	s.Phi, s.exact = phi, true
	course, carried := watch(t, open(t.Context(), t, 1), s, 6), false
	for g, after := range course[1:] {
		before := course[g]
		loser := int(flag(slices.Equal(before.positions[0], after.positions[0])))
		if !slices.Equal(before.positions[1-loser], after.positions[1-loser]) || before.losses[loser] < before.losses[1-loser] {
			t.Fatalf("generation %d: the winner moved", g+1)
		}
		var n, sum, squares float64
		for i, x := range before.positions[loser] {
			v, next, gap := float64(before.velocities[loser][i].q), after.velocities[loser][i].q, float64(before.positions[1-loser][i].q-x.q)
			if got := after.positions[loser][i].q; got != max(-1.5, min(x.q+next, 1.5)) {
				t.Fatalf("%v + %v gave %v", x.q, next, got)
			}
			if math.Abs(gap) > 1e-3 {
				z := (float64(next) - (v+gap*(1+phi/2.0))/2) / math.Sqrt((v*v+gap*gap*(1+phi*phi/4.0))/12)
				n, sum, squares, carried = n+1, sum+z, squares+z*z, carried || v != 0
			}
		}
		if math.Abs(sum/n) > 0.05 || math.Abs(squares/n-1) > 0.06 {
			t.Errorf("generation %d: standardised velocities have mean %.3f and variance %.3f", g+1, sum/n, squares/n)
		}
		if after.best != min(before.best, slices.Min(after.losses)) {
			t.Errorf("generation %d: the best loss is %g after %g and %v", g+1, after.best, before.best, after.losses)
		}
	}
	if !carried {
		t.Error("no particle lost twice")
	}
}

func TestMinimizeLearns(t *testing.T) {
	c := open(t.Context(), t, 1)
	for _, features := range []int{4, 40} { // 40 start flat
		t.Run(fmt.Sprint(features), func(t *testing.T) {
			data := newSample(2, features, 90)
			s := data.swarm(4, 41, 150)
			s.Evaluations-- // the last generation is finished
			var counts []int
			point, loss, err := c.Minimize(s, func(evaluations int, _ float64) { counts = append(counts, evaluations) })
			if err != nil {
				t.Fatal(err)
			}
			if len(counts) != 151 || counts[0] != 41 || counts[150] != s.Evaluations+1 {
				t.Errorf("reports came after %v evaluations", counts)
			}
			if want := data.excess(point); math.Abs(loss-want) > 1e-5 || loss > -1e-3 {
				t.Errorf("the loss is %g, and the oracle's %g", loss, want)
			}
		})
	}
}

func TestRoughLossesChangeNoMove(t *testing.T) {
	c := open(t.Context(), t, 1)
	for _, shape := range []struct{ features, dendrites int }{{6, 12}, {8, 40}} {
		s := newSample(8, shape.features, 150).swarm(shape.dendrites, 21, 0)
		rough := watch(t, c, s, 60)
		s.exact = true
		estimates := 0
		for g, exact := range watch(t, c, s, 60) {
			if !slices.EqualFunc(rough[g].positions, exact.positions, slices.Equal) || rough[g].best != exact.best {
				t.Fatalf("%v: the swarms part in generation %d", shape, g)
			}
			for p, slack := range rough[g].slack {
				if estimates += int(flag(slack > 0)); !(math.Abs(rough[g].losses[p]-exact.losses[p]) <= slack) {
					t.Errorf("%v: %g ± %g misses %g", shape, rough[g].losses[p], slack, exact.losses[p])
				}
			}
		}
		if estimates < 300 {
			t.Errorf("%v: only %d losses were rough", shape, estimates)
		}
	}
}

func TestSkippingSavesExponentials(t *testing.T) {
	cudatest.NeedStandIn(t)
	c, s := open(t.Context(), t, 1), newSample(3, 16, 288).swarm(32, 10, 0)
	var counts [2]int64
	for i := range counts {
		s.Dense = i == 1
		if _, _, err := c.Minimize(s, ignore); err != nil {
			t.Fatal(err)
		}
		counts[i] = cudatest.Take().Exponentials
	}
	if want := int64(10 * 288 * (16*32 + 1)); counts[1] != want || counts[0] > want/2 {
		t.Errorf("%d exponentials with skipping and %d without, which should be %d", counts[0], counts[1], want)
	}
}
