package kernels

import (
	"math"

	"github.com/dendra/dendra/tensor"
)

// Key derives the key of a random stream from a seed and a place, such as a generation and a particle.
// Keying by place, never by worker, is what makes a result independent of the thread count.
func Key(seed uint64, place ...int) uint64 {
	for _, p := range place {
		seed = splitMix(splitMix(seed) ^ uint64(p))
	}
	return seed
}

func splitMix(z uint64) uint64 {
	z += 0x9e3779b97f4a7c15
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return z ^ z>>31
}

// Uniform fills out, which holds whole vectors, with random numbers between low and high.
// Element i depends only on i and the low 32 bits of key.
func (s Set) Uniform(out []float32, key uint64, low, high float32) {
	require(len(out)%tensor.Lanes == 0, "Uniform takes whole vectors")
	s.uniform(out, laneNumbers[:], len(out)/tensor.Lanes, uint32(key), low, high-low)
}

// Swarm is the state of a competitive swarm. Positions and Velocities are equally shaped and padded,
// and Mean and Sum are as long as a padded row.
type Swarm struct {
	Positions, Velocities tensor.Matrix
	Mean, Sum             []float32
	Phi, Low, High        float32

	duels []int32 // the winner's offset, the loser's offset, the key; then three zeros
}

// ClearDuels starts a generation.
func (w *Swarm) ClearDuels() { w.duels = w.duels[:0] }

// AddDuel lists a duel for Compete. A particle may be in only one.
func (w *Swarm) AddDuel(winner, loser int, key uint64) {
	p := &w.Positions
	require(min(winner, loser) >= 0 && max(winner, loser) < p.Rows && p.Rows*p.Stride <= math.MaxInt32, "a duel is outside the swarm")
	w.duels = append(w.duels[:max(0, len(w.duels)-3)], int32(winner*p.Stride), int32(loser*p.Stride), int32(key), 0, 0, 0)
}

// Compete moves each duel's loser, in the coordinates from first up to end, which are whole vectors:
//
//	v = R1·v + R2·(winner − x) + φ·R3·(mean − x);  x = clamp(x + v)
//
// It adds the new positions of all duellists to Sum. Calls on separate ranges may run at once, and
// the result does not depend on how the coordinates are divided.
func (s Set) Compete(w *Swarm, first, end int) {
	p := &w.Positions
	require(first%tensor.Lanes == 0 && end%tensor.Lanes == 0 && end <= p.Stride, "Compete takes whole vectors of a row")
	require(w.Velocities.Stride == p.Stride && min(len(p.Data), len(w.Velocities.Data)) >= p.Rows*p.Stride, "the swarm's matrices differ")
	const tile = 1 << 18 // coordinates in a call
	for duels := w.duels; len(duels) > 3 && first < end; {
		n := min(len(duels)/3-1, 1+tile/(end-first))
		s.compete(p.Data[first:], w.Velocities.Data[first:], w.Mean[first:end], w.Sum[first:end], duels, laneNumbers[:],
			n, (end-first)/tensor.Lanes, uint32(first), w.Phi, w.Low, w.High)
		duels = duels[3*n:]
	}
}
