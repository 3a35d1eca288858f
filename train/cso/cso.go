// Package cso is the competitive swarm optimizer of Cheng and Jin (2015).
//
// It may import tensor, kernels and train/search.
package cso

import (
	"cmp"
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/viterin/vek/vek32"

	"github.com/dendra/dendra/kernels"
	"github.com/dendra/dendra/tensor"
	"github.com/dendra/dendra/train/search"
)

// CSO pairs its particles at random in each generation. A winner stays as it is. A loser moves
// towards its winner and towards the swarm's mean, and is evaluated again:
//
//	v = R1·v + R2·(winner − x) + φ·R3·(mean − x);  x = clamp(x + v)
//
// R1, R2 and R3 are fresh uniform numbers for each coordinate. In an odd swarm one particle sits out.
//
// A duel needs only to know which loss is less. Given a [search.Estimator], CSO takes rough losses
// and asks for exact ones only where two are too close to call. The swarm moves just as it would on
// exact losses alone.
type CSO struct {
	// Swarm is the number of particles, at least 2.
	Swarm int
	// Phi is the pull towards the mean.
	Phi float64
}

const (
	// roughness is the tolerance of a first estimate, as a share of the typical gap in a duel.
	roughness = 0.5
	// narrowing is how much finer the second estimate is. Only the third is exact.
	narrowing = 10
)

// Minimize runs generations until the budget is spent.
func (c CSO) Minimize(ctx context.Context, p search.Problem) ([]float32, error) {
	if c.Swarm < 2 {
		return nil, errors.New("a swarm needs at least 2 particles")
	}
	r := c.start(p)
	for ctx.Err() == nil && r.evaluations < p.Evaluations {
		p.Report(r.evaluations, r.bestLoss)
		r.step()
	}
	r.settle()
	if math.IsInf(r.bestLoss, 1) {
		return nil, cmp.Or(ctx.Err(), errors.New("no point has a finite loss"))
	}
	p.Report(r.evaluations, r.bestLoss)
	return r.best, nil
}

// run is the state of one search.
type run struct {
	search.Problem
	// A move costs less than passing its result between caches. So each worker moves a copy of a small
	// swarm, and a large one is moved in parts: ranges of coordinates.
	swarms    []kernels.Swarm
	positions []tensor.Matrix // of each copy
	parts     int
	duels     kernels.Duels
	random    *rand.Rand
	// Each particle's exact loss is within slack of loss.
	loss, slack []float64
	// order pairs the particles: 2d and 2d+1 meet in duel d.
	order, batch            []int32
	generation, evaluations int
	best                    []float32
	bestLoss, tolerance     float64
	move                    func(worker, task int)
}

// smallSwarm is the most coordinates in a swarm of which each worker keeps a copy.
const smallSwarm = 1 << 18

func (c CSO) start(p search.Problem) *run {
	copies, parts := p.Team.Size(), 1
	if c.Swarm*p.Dimensions > smallSwarm {
		copies, parts = 1, max(1, min(p.Team.Size(), p.Dimensions/128))
	}
	r := &run{
		Problem: p, swarms: make([]kernels.Swarm, copies), positions: make([]tensor.Matrix, copies), parts: parts,
		random: rand.New(rand.NewPCG(p.Seed, 0)),
		loss:   make([]float64, c.Swarm), slack: make([]float64, c.Swarm), order: make([]int32, c.Swarm),
		evaluations: c.Swarm, best: make([]float32, p.Dimensions), bestLoss: math.Inf(1),
	}
	r.move = r.movePart
	if copies > 1 {
		p.Team = nil
	}
	r.Team.Do(copies, func(_, i int) { r.swarms[i] = c.scatter(p); r.positions[i] = r.swarms[i].Positions })
	for i := range r.order {
		r.order[i] = int32(i)
	}
	r.batch = slices.Clone(r.order)
	r.evaluate(0)
	r.pair()
	return r
}

func (c CSO) scatter(p search.Problem) kernels.Swarm {
	positions := p.Scatter(c.Swarm)
	w := kernels.Swarm{
		Positions: positions, Velocities: tensor.NewMatrix(c.Swarm, p.Dimensions),
		Mean: tensor.Aligned[float32](positions.Stride), Sum: tensor.Aligned[float32](positions.Stride),
		Phi: float32(c.Phi), Low: p.Low, High: p.High,
	}
	clear(w.Velocities.Data) // a fresh page that is read before it is written faults twice
	for i := range c.Swarm {
		vek32.Add_Inplace(w.Sum, positions.Padded(i))
	}
	return w
}

// step is one generation. It allocates nothing.
func (r *run) step() {
	r.generation++
	r.duels.Clear()
	r.batch = r.batch[:0]
	key, gaps := kernels.Key(r.Seed, r.generation), search.Gaps{}
	for d := range len(r.order) / 2 {
		winner, loser := r.order[2*d], r.order[2*d+1]
		if r.loss[loser] < r.loss[winner] {
			winner, loser = loser, winner
		}
		gaps.Add(r.loss[loser] - r.loss[winner])
		r.duels.Add(winner, loser, kernels.Key(key, int(loser)))
		r.batch = append(r.batch, loser)
	}
	r.Team.Do(len(r.swarms)*r.parts, r.move)
	r.evaluations += len(r.batch)
	r.tolerance = roughness * gaps.Typical()
	r.evaluate(r.tolerance)
	r.pair()
}

// movePart moves the losers in one part of one copy. A worker gets the same task in each generation,
// and so has it in its own cache.
func (r *run) movePart(_, task int) {
	w, part := &r.swarms[task/r.parts], task%r.parts
	vectors := w.Positions.Stride / tensor.Lanes
	first, end := vectors*part/r.parts*tensor.Lanes, vectors*(part+1)/r.parts*tensor.Lanes
	mean, sum := w.Mean[first:end], w.Sum[first:end]
	vek32.MulNumber_Into(mean, sum, 1/float32(len(r.order)))
	clear(sum)
	if len(r.order)%2 == 1 {
		copy(sum, w.Positions.Padded(int(r.order[len(r.order)-1]))[first:end])
	}
	r.Kernels.Compete(w, &r.duels, first, end)
}

// pair draws the next duels, and narrows the losses of each until they tell its winner.
func (r *run) pair() {
	for i := len(r.order) - 1; i > 0; i-- {
		j := r.random.IntN(i + 1)
		r.order[i], r.order[j] = r.order[j], r.order[i]
	}
	for _, tolerance := range [...]float64{r.tolerance / narrowing, 0} {
		r.batch = r.batch[:0]
		for d := range len(r.order) / 2 {
			duel := r.order[2*d:][:2]
			slack := r.slack[duel[0]] + r.slack[duel[1]]
			if math.Abs(r.loss[duel[0]]-r.loss[duel[1]]) > slack {
				continue
			}
			for _, i := range duel {
				if r.slack[i] > 0 && (tolerance == 0 || r.slack[i] > slack/4) {
					r.batch = append(r.batch, i)
				}
			}
		}
		r.evaluate(tolerance)
	}
	r.keepBest()
}

// evaluate scores the batch.
func (r *run) evaluate(tolerance float64) {
	if len(r.batch) == 0 {
		return
	}
	if e, ok := r.Objective.(search.Estimator); ok {
		e.Estimate(r.positions, r.batch, tolerance, r.loss, r.slack)
	} else {
		r.Objective.Losses(r.positions[0], r.batch, r.loss)
	}
}

// keepBest notes the point whose loss has the lowest upper bound so far.
func (r *run) keepBest() {
	best := -1
	for i, loss := range r.loss {
		if high := loss + r.slack[i]; high < r.bestLoss {
			best, r.bestLoss = i, high
		}
	}
	if best >= 0 {
		copy(r.best, r.positions[0].Row(best))
	}
}

// settle finds the very best point. It has never lost a duel, so it is still in the swarm.
func (r *run) settle() {
	r.batch = r.batch[:0]
	for i, loss := range r.loss {
		if r.slack[i] > 0 && loss-r.slack[i] <= r.bestLoss {
			r.batch = append(r.batch, int32(i))
		}
	}
	r.evaluate(0)
	r.keepBest()
}
