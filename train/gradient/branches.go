package gradient

import (
	"context"

	"github.com/viterin/vek/vek32"

	"github.com/dendra/dendra/kernels"
	"github.com/dendra/dendra/tensor"
	"github.com/dendra/dendra/tensor/team"
)

const maxBranches = 8

// branches is the Engine for a table of one block, which has too few rows to share out. It shares out
// the dendrites, by their number alone. Only their membranes pass between the workers.
type branches struct {
	Plan
	set               kernels.Set
	workers           *team.Team
	block             *kernels.Block
	all               []branch
	step              Step
	forward, backward func(worker, branch int)
}

// branch is a run of dendrites, held as a neuron of its own.
type branch struct {
	state
	first, end       int
	pass             *kernels.Backprop
	own, v, gradient []float32 // own is its share of the membranes v
	loss             float64
	_                [64]byte // keeps two workers' branches off one cache line
}

func newBranches(p Plan, block *kernels.Block, set kernels.Set, workers *team.Team) *branches {
	vectors := tensor.Pad(p.Dendrites) / tensor.Lanes
	e := &branches{Plan: p, set: set, workers: workers, block: block, all: make([]branch, min(vectors, maxBranches))}
	for i := range e.all {
		b, features := &e.all[i], len(p.Task.Features)
		b.first, b.end = p.Dendrites*i/len(e.all), p.Dendrites*(i+1)/len(e.all)
		b.state, b.pass = newState(2*features*(b.end-b.first)), kernels.NewBackprop(set, features, b.end-b.first)
		b.gradient = tensor.Aligned[float32](len(b.point))
	}
	e.pair(p.Start, func(whole, part []float32) { copy(part, whole) })
	e.forward, e.backward = e.forwardBranch, e.backwardBranch
	return e
}

// pair calls f with each run of the whole point that a branch holds, and the branch's copy of it.
func (e *branches) pair(point []float32, f func(whole, part []float32)) {
	for _, b := range e.all {
		for row, width := 0, b.end-b.first; row < 2*len(e.Task.Features); row++ {
			f(point[row*e.Dendrites+b.first:][:width], b.point[row*width:][:width])
		}
	}
}

func (e *branches) Point(out []float32) error {
	e.pair(out, func(whole, part []float32) { copy(whole, part) })
	return nil
}

func (e *branches) Run(ctx context.Context, steps []Step, losses []float64) (int, error) {
	for i, step := range steps {
		if ctx.Err() != nil {
			return i, nil
		}
		e.step = step
		e.workers.Do(len(e.all), e.forward)
		e.workers.Do(len(e.all), e.backward)
		losses[i] = e.all[0].loss / float64(len(e.Task.Rows))
	}
	return len(steps), nil
}

func (e *branches) forwardBranch(_, i int) {
	b := &e.all[i]
	b.pass.Load(b.point)
	b.own = b.pass.Forward(e.block, e.Floor)
}

func (e *branches) backwardBranch(_, i int) {
	b := &e.all[i]
	b.v = append(b.v[:0], e.all[0].own...)
	for other := 1; other < len(e.all); other++ {
		vek32.Add_Inplace(b.v, e.all[other].own)
	}
	b.loss = b.pass.Backward(e.block, b.v)
	b.pass.Collect(b.gradient, 1/float64(len(e.Task.Rows)))
	b.update(e.set, e.Adam, e.step, 0, b.gradient)
}
