// Package de is L-SHADE, the adaptive differential evolution of Tanabe and Fukunaga.
//
// It may import tensor, kernels and train/search.
package de

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/dendra/dendra/kernels"
	"github.com/dendra/dendra/tensor"
	"github.com/dendra/dendra/train/search"
)

// LSHADE gives each member x one trial a generation, which takes its place unless it is worse.
// The trial crosses x with the mutant
//
//	x + F·(elite − x) + F·(a − b)
//
// The elite is one of the best 11 % and a is another member. b is a third, or a parent from an archive
// of those that were beaten, which holds 2.6 for each member. F and the crossover rate are drawn round
// the values that succeeded in one of the last 6 good generations. The population shrinks evenly to 4
// as the budget is spent.
type LSHADE struct {
	// Population is the first number of members, at least [LeastPopulation].
	Population int
}

// LeastPopulation is the size to which the population shrinks.
const LeastPopulation = 4

const eliteShare, archiveShare = 0.11, 2.6

// Minimize runs generations until the budget is spent.
func (l LSHADE) Minimize(ctx context.Context, p search.Problem) ([]float32, error) {
	if l.Population < LeastPopulation {
		return nil, fmt.Errorf("differential evolution needs at least %d members", LeastPopulation)
	}
	r := l.start(p)
	return p.Run(ctx, r.step, func() (int, []float32, float64) {
		return r.evaluations, r.pool.Row(int(r.members[0])), r.loss[r.members[0]]
	})
}

// run is the state of one search. A point stays in its row of the pool, and only the row's number moves
// between the lists.
type run struct {
	search.Problem
	LSHADE
	pool tensor.Matrix
	loss []float64 // by row
	// members are in order of rising loss. trials, crosses and bars go with them.
	members, trials, archive, free []int32
	crosses                        []kernels.Cross
	bars                           []float64
	history                        history
	random                         *rand.Rand
	challenger                     *search.Challenger
	evaluations                    int
	breed                          func(worker, member int)
}

func (l LSHADE) start(p search.Problem) *run {
	n := l.Population
	size := 2*n + share(archiveShare, n)
	r := &run{
		Problem: p, LSHADE: l, pool: p.Scatter(size), loss: make([]float64, size),
		archive: make([]int32, 0, size), free: make([]int32, 0, size), crosses: make([]kernels.Cross, n), bars: make([]float64, n),
		history: newHistory(), random: rand.New(rand.NewPCG(p.Seed, 0)), challenger: search.NewChallenger(p.Objective, size), evaluations: n,
	}
	r.breed = func(_, i int) { r.Kernels.Breed(r.pool.Padded(int(r.trials[i])), &r.crosses[i], r.Low, r.High) }
	for i := range n {
		r.members, r.trials = append(r.members, int32(i)), append(r.trials, int32(n+i))
	}
	for row := 2 * n; row < size; row++ {
		r.free = append(r.free, int32(row))
	}
	p.Objective.Losses(r.pool, r.members, r.loss)
	r.rank()
	return r
}

func share(of float64, n int) int { return int(math.Round(of * float64(n))) }

// step is one generation. It allocates nothing.
func (r *run) step() {
	n := len(r.members)
	for i, member := range r.members {
		r.crosses[i], r.bars[i] = r.cross(i), r.loss[member]
	}
	r.Team.Do(n, r.breed)
	r.challenger.Losses(r.pool, r.trials[:n], r.bars[:n], r.loss)
	r.evaluations += n
	for i, parent := range r.members {
		switch trial := r.trials[i]; {
		case r.loss[trial] < r.loss[parent]:
			r.history.succeed(&r.crosses[i], r.loss[parent]-r.loss[trial])
			r.members[i], r.trials[i] = trial, r.retire(parent)
		case r.loss[trial] == r.loss[parent]:
			r.members[i], r.trials[i] = trial, parent
		}
	}
	r.history.learn()
	r.rank()
	r.shrink()
}

// cross draws the makings of member i's trial.
func (r *run) cross(i int) kernels.Cross {
	n := len(r.members)
	a, b := i, i
	for a == i {
		a = r.random.IntN(n)
	}
	for b == i || b == a {
		b = r.random.IntN(n + len(r.archive))
	}
	point := func(at int) []float32 {
		if at >= n {
			return r.pool.Padded(int(r.archive[at-n]))
		}
		return r.pool.Padded(int(r.members[at]))
	}
	scale, crossover := r.history.draw(r.random)
	return kernels.Cross{
		Parent: point(i), Elite: point(r.random.IntN(max(2, share(eliteShare, n)))), Plus: point(a), Minus: point(b),
		Scale: scale, Crossover: crossover, Forced: r.random.IntN(r.Dimensions), Key: r.random.Uint64(),
	}
}

// retire puts a beaten parent into the archive, and returns a row that is no longer in use.
func (r *run) retire(parent int32) (spare int32) {
	if len(r.archive) < share(archiveShare, len(r.members)) {
		spare, r.free, r.archive = r.free[0], r.free[1:], append(r.archive, parent)
		return spare
	}
	at := r.random.IntN(len(r.archive))
	spare, r.archive[at] = r.archive[at], parent
	return spare
}

func (r *run) rank() {
	slices.SortFunc(r.members, func(a, b int32) int { return cmp.Or(cmp.Compare(r.loss[a], r.loss[b]), cmp.Compare(a, b)) })
}

// shrink drops the worst members, and random parents from the archive.
func (r *run) shrink() {
	left := max(0, 1-float64(r.evaluations)/float64(r.Evaluations))
	r.members = r.members[:LeastPopulation+share(left, r.Population-LeastPopulation)]
	for last := len(r.archive) - 1; last >= share(archiveShare, len(r.members)); last-- {
		r.archive[r.random.IntN(last+1)] = r.archive[last]
		r.archive = r.archive[:last]
	}
}
