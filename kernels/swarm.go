package kernels

import "github.com/dendra/dendra/tensor"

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
}

// Duels lists the duels of one generation. A particle may be in only one.
type Duels struct {
	// list holds the winner, the loser and the key of each, and then three zeros.
	list []int32
	// particles is above every particle in the list.
	particles int
}

// Clear starts a generation.
func (d *Duels) Clear() { d.list, d.particles = d.list[:0], 0 }

// Add lists a duel, with the key of its random numbers.
func (d *Duels) Add(winner, loser int32, key uint64) {
	require(min(winner, loser) >= 0, "a duel is outside the swarm")
	d.list = append(d.list[:max(0, len(d.list)-3)], winner, loser, int32(key), 0, 0, 0)
	d.particles = max(d.particles, int(winner)+1, int(loser)+1)
}

// Compete moves each duel's loser, in the coordinates from first up to end, which are whole vectors:
//
//	v = R1·v + R2·(winner − x) + φ·R3·(mean − x);  x = clamp(x + v)
//
// It adds the new positions of all duellists to Sum. Calls on separate ranges may run at once, and
// the result does not depend on how the coordinates are divided.
func (s Set) Compete(w *Swarm, d *Duels, first, end int) {
	p := &w.Positions
	require(first%tensor.Lanes == 0 && end%tensor.Lanes == 0 && end <= p.Stride, "Compete takes whole vectors of a row")
	require(w.Velocities.Stride == p.Stride && min(len(p.Data), len(w.Velocities.Data)) >= p.Rows*p.Stride, "the swarm's matrices differ")
	require(d.particles <= p.Rows, "a duel is outside the swarm")
	const tile = 1 << 18 // coordinates in a call
	for duels := d.list; len(duels) > 3 && first < end; {
		n := min(len(duels)/3-1, 1+tile/(end-first))
		s.compete(p.Data[first:], w.Velocities.Data[first:], w.Mean[first:end], w.Sum[first:end], duels, laneNumbers[:],
			n, p.Stride, (end-first)/tensor.Lanes, uint32(first), w.Phi, w.Low, w.High)
		duels = duels[3*n:]
	}
}
