package gradient

import (
	"context"
	"slices"

	"github.com/viterin/vek/vek32"

	"github.com/dendra/dendra/kernels"
	"github.com/dendra/dendra/tensor"
	"github.com/dendra/dendra/tensor/team"
	"github.com/dendra/dendra/train/fitness"
)

const (
	// blockRows is the size of a block of a small batch, and so the least work of one thread.
	blockRows = 4 * kernels.Tile
	// A batch is cut into at most maxParts parts, whose gradients hold at most partValues values in all.
	maxParts   = 256
	partValues = 1 << 24
	// moveValues is about how many values one task of the move adds up.
	moveValues = 1 << 16
)

// state is a point and Adam's moments, in whole vectors.
type state struct{ point, mean, square []float32 }

func newState(size int) state {
	m := tensor.NewMatrix(3, size)
	return state{m.Padded(0), m.Padded(1), m.Padded(2)}
}

// update moves the coordinates from first on, as far as the gradient goes.
func (s state) update(set kernels.Set, adam bool, step Step, first int, gradient []float32) {
	end := first + len(gradient)
	if adam {
		set.Adam(s.point[first:end], gradient, s.mean[first:end], s.square[first:end], step.AdamStep)
	} else {
		set.Descend(s.point[first:end], gradient, step.Rate)
	}
}

// cpu is the Engine of the vector kernels. A batch is cut into parts by its size alone, and their
// gradients are added in order, so no result depends on the number of workers.
type cpu struct {
	Plan
	set     kernels.Set
	workers *team.Team
	blocks  [][]*kernels.Block // of each batch
	passes  []*kernels.Backprop

	state
	gradients tensor.Matrix // of each part
	losses    []float64

	// The step in hand.
	done         <-chan struct{}
	step         Step
	parts, moves int
	score, move  func(worker, task int)
}

// NewCPU packs a plan's rows and returns the engine that runs it on vector kernels.
func NewCPU(p Plan, set kernels.Set, workers *team.Team) Engine {
	if len(p.Batches) == 1 && len(fitness.Packed(p.Task, workers)) == 1 {
		return newBranches(p, fitness.Packed(p.Task, workers)[0], set.Resolve(), workers)
	}
	size := tensor.Pad(len(p.Start))
	c := &cpu{
		Plan: p, set: set.Resolve(), workers: workers, blocks: make([][]*kernels.Block, len(p.Batches)), passes: make([]*kernels.Backprop, workers.Size()),
		state: newState(size),
	}
	copy(c.point, p.Start)
	if len(p.Batches) == 1 {
		c.blocks[0] = fitness.Packed(p.Task, workers)
	} else {
		workers.Do(len(p.Batches), func(_, i int) {
			for rows := range slices.Chunk(p.Batches[i], blockRows) {
				c.blocks[i] = append(c.blocks[i], fitness.Block(p.Task, rows))
			}
		})
	}
	parts := 1
	for _, blocks := range c.blocks {
		parts = max(parts, min(len(blocks), maxParts, partValues/size))
	}
	c.gradients, c.losses = tensor.NewMatrix(parts, size), make([]float64, parts)
	c.moves = max(1, min(parts*size/moveValues, size/tensor.Lanes))
	c.score, c.move = c.scorePart, c.moveRange
	return c
}

// Run allocates nothing once each worker has had a block.
func (c *cpu) Run(ctx context.Context, steps []Step, losses []float64) (int, error) {
	c.done = ctx.Done()
	for i, step := range steps {
		c.step, c.parts = step, min(len(c.blocks[step.Batch]), c.gradients.Rows)
		c.workers.Do(c.parts, c.score)
		if c.cancelled() {
			return i, nil
		}
		c.workers.Do(c.moves, c.move)
		var sum float64
		for _, loss := range c.losses[:c.parts] {
			sum += loss
		}
		losses[i] = sum / float64(len(c.Batches[step.Batch]))
	}
	return len(steps), nil
}

func (c *cpu) Point(out []float32) error {
	copy(out, c.point)
	return nil
}

// scorePart finds one part's error and its share of the gradient.
func (c *cpu) scorePart(worker, part int) {
	if c.passes[worker] == nil {
		c.passes[worker] = kernels.NewBackprop(c.set, len(c.Task.Features), c.Dendrites)
	}
	pass, blocks, loss := c.passes[worker], c.blocks[c.step.Batch], 0.0
	pass.Load(c.point)
	for _, b := range blocks[len(blocks)*part/c.parts : len(blocks)*(part+1)/c.parts] {
		if !c.cancelled() {
			loss += pass.Add(b, c.Floor)
		}
	}
	c.losses[part] = loss
	pass.Collect(c.gradients.Row(part), 1/float64(len(c.Batches[c.step.Batch])))
}

// moveRange adds up the parts' gradients and moves the point, in one range of coordinates.
func (c *cpu) moveRange(_, task int) {
	vectors := len(c.point) / tensor.Lanes
	first, end := vectors*task/c.moves*tensor.Lanes, vectors*(task+1)/c.moves*tensor.Lanes
	sum := c.gradients.Row(0)[first:end]
	for part := 1; part < c.parts; part++ {
		vek32.Add_Inplace(sum, c.gradients.Row(part)[first:end])
	}
	c.update(c.set, c.Adam, c.step, first, sum)
}

func (c *cpu) cancelled() bool {
	select {
	case <-c.done:
		return true
	default:
		return false
	}
}
