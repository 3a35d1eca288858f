// Package pso is particle swarm optimisation.
//
// It may import tensor, kernels and train/search.
package pso

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/dendra/dendra/kernels"
	"github.com/dendra/dendra/tensor"
	"github.com/dendra/dendra/train/search"
)

// PSO pulls each particle towards the best point that it has seen and the best that any has seen:
//
//	v = 0.7298·v + 1.49618·R1·(own − x) + 1.49618·R2·(leader − x);  x = clamp(x + v)
//
// These are Clerc and Kennedy's constriction coefficients. R1 and R2 are fresh uniform numbers for each
// coordinate. A velocity starts at 0, is at most a fifth of the box's width, and is cleared at a bound.
// The leader changes only between generations.
type PSO struct {
	// Swarm is the number of particles, at least 2.
	Swarm int
}

const inertia, pull, speedLimit = 0.7298, 1.49618, 0.2

// Minimize runs generations until the budget is spent.
func (s PSO) Minimize(ctx context.Context, p search.Problem) ([]float32, error) {
	if s.Swarm < 2 {
		return nil, errors.New("a swarm needs at least 2 particles")
	}
	r := s.start(p)
	return p.Run(ctx, r.step, func() (int, []float32, float64) { return r.evaluations, r.leader[:p.Dimensions], r.leaderLoss })
}

// run is the state of one search.
type run struct {
	search.Problem
	positions, velocities, own tensor.Matrix
	leader                     []float32
	loss, ownLoss              []float64
	leaderLoss                 float64
	every                      []int32
	challenger                 *search.Challenger
	generation, evaluations    int
	move                       func(worker, particle int)
}

func (s PSO) start(p search.Problem) *run {
	r := &run{
		Problem: p, positions: p.Scatter(s.Swarm), velocities: tensor.NewMatrix(s.Swarm, p.Dimensions), own: tensor.NewMatrix(s.Swarm, p.Dimensions),
		leader: tensor.Aligned[float32](tensor.Pad(p.Dimensions)), leaderLoss: math.Inf(1),
		loss: make([]float64, s.Swarm), every: make([]int32, s.Swarm), challenger: search.NewChallenger(p.Objective, s.Swarm),
	}
	r.move = r.moveParticle
	for i := range r.every {
		r.every[i] = int32(i)
	}
	p.Objective.Losses(r.positions, nil, r.loss)
	copy(r.own.Data, r.positions.Data)
	r.ownLoss = slices.Clone(r.loss)
	r.elect()
	return r
}

// step is one generation. It allocates nothing.
func (r *run) step() {
	r.generation++
	r.Team.Do(len(r.every), r.move)
	r.challenger.Losses(r.positions, r.every, r.ownLoss, r.loss)
	r.elect()
}

// moveParticle first notes the particle's last position, if that was its best.
func (r *run) moveParticle(_, i int) {
	position, own := r.positions.Padded(i), r.own.Padded(i)
	if r.loss[i] < r.ownLoss[i] {
		r.ownLoss[i] = r.loss[i]
		copy(own, position)
	}
	flight := kernels.Flight{Inertia: inertia, Pull: pull, Limit: speedLimit * (r.High - r.Low), Low: r.Low, High: r.High}
	r.Kernels.Fly(position, r.velocities.Padded(i), own, r.leader, kernels.Key(r.Seed, r.generation, i), flight)
}

// elect ends a generation, and makes its best position the leader if that beats the old one.
func (r *run) elect() {
	r.evaluations += len(r.loss)
	best := -1
	for i, loss := range r.loss {
		if loss < r.leaderLoss {
			best, r.leaderLoss = i, loss
		}
	}
	if best >= 0 {
		copy(r.leader, r.positions.Padded(best))
	}
}
