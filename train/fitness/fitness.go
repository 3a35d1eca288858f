// Package fitness is the training error of a logic dendritic neuron, as a batch objective.
//
// It may import tensor, kernels, and train's prep and search.
package fitness

import (
	"context"
	"math"
	"slices"

	"github.com/dendra/dendra/kernels"
	"github.com/dendra/dendra/tensor"
	"github.com/dendra/dendra/tensor/team"
	"github.com/dendra/dendra/train/prep"
)

// Bound is the size of the largest weight or threshold that a swarm may reach or a neuron start with.
const Bound = 1.5

// spanBytes is about how much of the features one task reads. That stays in a core's cache while
// every point of the batch is scored on it.
const spanBytes = 1 << 18

// Objective is a [search.Estimator] whose points are neurons, laid out as [kernels.Dendrites.Load] says.
//
// Its loss is Σ (T − O)² / (2·rows) less Resting, the value of that at V = 0. Leaving that constant
// out lets it rank neurons whose output is the same to 60 digits, as all are at first on a wide table.
type Objective struct {
	// Resting turns a loss into the mean squared error.
	Resting float64
	// Dense turns dendrite skipping off.
	Dense bool

	done    <-chan struct{}
	rows    float64
	bins    *kernels.Bins // nil for exact rows
	spans   [][]*kernels.Block
	workers *team.Team
	scorers []*kernels.Dendrites
	score   func(worker, task int)

	// The batch in hand, and its results by span and point.
	copies    []tensor.Matrix
	only      [1]tensor.Matrix
	which     []int32
	every     []int32
	tolerance float64
	parts     []part
}

type part struct{ loss, slack float64 }

// New returns the objective of a task for neurons with that many dendrites.
func New(ctx context.Context, t *prep.Task, dendrites int, set kernels.Set, workers *team.Team) *Objective {
	return newObjective(ctx, t, Packed(t, workers), spanBytes/(4*BlockRows*len(t.Features)), dendrites, set, workers)
}

func newObjective(ctx context.Context, t *prep.Task, blocks []*kernels.Block, span, dendrites int, set kernels.Set, workers *team.Team) *Objective {
	o := &Objective{done: ctx.Done(), rows: float64(len(t.Rows)), workers: workers, scorers: make([]*kernels.Dendrites, workers.Size())}
	for _, b := range blocks {
		o.Resting += b.RestingLoss() / o.rows
	}
	o.spans = slices.Collect(slices.Chunk(blocks, max(1, span)))
	for i := range o.scorers {
		o.scorers[i] = kernels.NewDendrites(set, len(t.Features), dendrites)
	}
	o.score = o.scoreTask
	return o
}

// Losses scores the listed points, or all if which is nil, to within 1e-5.
func (o *Objective) Losses(points tensor.Matrix, which []int32, losses []float64) {
	o.only[0] = points
	o.Estimate(o.only[:], which, 0, losses, nil)
}

// Estimate scores the listed points without the dendrites that stay below the tolerance.
func (o *Objective) Estimate(copies []tensor.Matrix, which []int32, tolerance float64, losses, slack []float64) {
	if which == nil {
		for len(o.every) < copies[0].Rows {
			o.every = append(o.every, int32(len(o.every)))
		}
		which = o.every[:copies[0].Rows]
	}
	if o.Dense {
		tolerance = kernels.Dense
	}
	tasks := len(o.spans) * len(which)
	if len(o.parts) < tasks {
		o.parts = make([]part, tasks)
	}
	o.copies, o.which, o.tolerance = copies, which, tolerance
	o.workers.Do(tasks, o.score)
	cancelled := o.cancelled()
	for at, i := range which {
		var sum part
		for task := at; task < tasks; task += len(which) {
			sum.loss += o.parts[task].loss
			sum.slack += o.parts[task].slack
		}
		if cancelled {
			sum = part{loss: math.Inf(1)}
		}
		if losses[i] = sum.loss / o.rows; slack != nil {
			slack[i] = sum.slack / o.rows
		}
	}
}

func (o *Objective) scoreTask(worker, task int) {
	if !o.cancelled() {
		d, p, points := o.scorers[worker], &o.parts[task], &o.copies[worker%len(o.copies)]
		d.Load(points.Row(int(o.which[task%len(o.which)])))
		d.Prefetch(points.Row(int(o.which[(task+1)%len(o.which)])))
		if span := o.spans[task/len(o.which)]; o.bins != nil {
			p.loss = d.BinnedLoss(o.bins, span)
		} else {
			p.loss, p.slack = d.Loss(span, o.tolerance)
		}
	}
}

func (o *Objective) cancelled() bool {
	select {
	case <-o.done:
		return true
	default:
		return false
	}
}

// MSE returns Σ (T − O)² / (2·rows) of one neuron on a task's exact rows. It keeps no copy of them.
func MSE(t *prep.Task, point []float32, set kernels.Set, workers *team.Team) (mse float64) {
	runs := slices.Collect(slices.Chunk(t.Rows, BlockRows))
	losses, scorers := make([]float64, len(runs)), make([]*kernels.Dendrites, workers.Size())
	workers.Do(len(runs), func(worker, i int) {
		if scorers[worker] == nil {
			scorers[worker] = kernels.NewDendrites(set, len(t.Features), len(point)/2/len(t.Features))
			scorers[worker].Load(point)
		}
		b := Block(t, runs[i])
		loss, _ := scorers[worker].Loss([]*kernels.Block{b}, 0)
		losses[i] = b.RestingLoss() + loss
	})
	for _, loss := range losses {
		mse += loss
	}
	return mse / float64(len(t.Rows))
}
