package kernels

import "github.com/dendra/dendra/tensor"

// Flight holds the coefficients of a particle swarm.
type Flight struct{ Inertia, Pull, Limit, Low, High float32 }

// Fly moves one particle towards its own best point and the leader. All four hold as many whole vectors.
//
//	v = inertia·v + pull·R1·(own − x) + pull·R2·(leader − x), within ±limit;  x = clamp(x + v)
//
// Where x is clamped, v becomes 0. R1 and R2 depend only on the coordinate and the low 32 bits of key.
func (s Set) Fly(position, velocity, own, leader []float32, key uint64, f Flight) {
	n := len(position)
	require(n%tensor.Lanes == 0 && len(velocity) == n && len(own) == n && len(leader) == n, "Fly takes whole vectors")
	s.fly(position, velocity, own, leader, laneNumbers[:], n/tensor.Lanes, uint32(key), f.Inertia, f.Pull, f.Limit, f.Low, f.High)
}

// Cross says how to make one trial of differential evolution. Its points hold as many whole vectors.
type Cross struct {
	Parent, Elite, Plus, Minus []float32
	Scale, Crossover           float32
	// Forced is a coordinate that is taken from the mutant whatever the chance.
	Forced int
	Key    uint64
}

// Breed writes a trial. Each coordinate is the parent's or, with the chance Crossover, that of the mutant
//
//	parent + scale·(elite − parent) + scale·(plus − minus)
//
// Where the mutant is outside the box, it is put halfway from the parent to the bound.
func (s Set) Breed(trial []float32, c *Cross, low, high float32) {
	n := len(trial)
	require(n%tensor.Lanes == 0 && len(c.Parent) == n && len(c.Elite) == n && len(c.Plus) == n && len(c.Minus) == n, "Breed takes whole vectors")
	s.breed(trial, c.Parent, c.Elite, c.Plus, c.Minus, laneNumbers[:], n/tensor.Lanes, uint32(c.Key), uint32(c.Forced), c.Scale, c.Crossover, low, high)
}
