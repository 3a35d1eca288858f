// Package gradient trains a logic dendritic neuron along the gradient of its squared error.
//
// A [Plan] says what to do, and [Backpropagation] and [Adam] each make one. An [Engine] takes the
// steps, on the CPU or elsewhere, and [Descend] drives it.
//
// It may import tensor, kernels, and train's prep and fitness.
package gradient

import (
	"context"

	"github.com/dendra/dendra/kernels"
	"github.com/dendra/dendra/train/prep"
)

// unseen is what the dendrites that a step leaves out may add up to: too little to show in the error.
const unseen = 1e-6

// Plan is one descent. It does not depend on the threads or the device that will run it.
type Plan struct {
	Task      *prep.Task
	Dendrites int
	// Start is the first point: all weights, then all thresholds, each as features × dendrites.
	Start []float32
	// Batches divides the task's rows. An epoch takes one step on each.
	Batches [][]int32
	Epochs  int
	// Adam says that steps follow [kernels.Set.Adam]. Otherwise they follow [kernels.Set.Descend].
	Adam bool
	// An engine may leave a dendrite out on rows where it stays below Floor, unless that is [kernels.Dense].
	Floor float64
	// Step returns step t, counted from 0.
	Step func(t int) Step
}

// Step is one move along the gradient of a batch's mean error, Σ (T − O)² / (2·rows).
// Plain descent reads only the batch and the rate.
type Step struct {
	Batch int
	kernels.AdamStep
}

// Steps is the length of the descent.
func (p Plan) Steps() int { return p.Epochs * len(p.Batches) }

// Engine holds a plan's rows, its point and Adam's moments, which start at 0.
type Engine interface {
	// Run takes the steps in turn. It sets losses[i] to the mean error of step i's batch before the
	// move. It returns how many it took, which is fewer only if ctx is cancelled.
	Run(ctx context.Context, steps []Step, losses []float64) (taken int, err error)
	// Point copies the point to out.
	Point(out []float32) error
}

// runWork limits the parameters × rows between two reports to about a tenth of a second on one core.
const runWork = 1 << 30

// Descend runs a plan, and reports the error on the way: 256 times, or more often if it is long.
//
// It returns the reported point of least error, so that a rate which overshoots loses nothing. Adam
// returns its last point, the sharpest. When ctx is cancelled Descend returns the best point so far, or
// the context's error if it has none. With several batches, whose errors are noisy, that is the latest.
func Descend(ctx context.Context, p Plan, e Engine, report func(step int, loss float64)) ([]float32, error) {
	total, whole := p.Steps(), len(p.Batches) == 1
	steps := make([]Step, max(1, min((total+255)/256, 1024, runWork/len(p.Start)/len(p.Batches[0]))))
	losses := make([]float64, len(steps))
	point, best, least := make([]float32, len(p.Start)), make([]float32, len(p.Start)), 1.0
	copy(point, p.Start)
	t := 0
	for t <= total {
		run := steps[:min(len(steps), total-t)]
		for i := range run {
			run[i] = p.Step(t + i)
		}
		if t == total { // a step of rate 0 scores the last point
			run = append(run, p.Step(t-1))
			run[0].Rate, run[0].Growth = 0, 1
		}
		taken, err := e.Run(ctx, run, losses)
		if err != nil {
			return nil, err
		}
		if taken == 0 {
			break
		}
		loss := losses[0]
		if !whole {
			for i, next := range losses[1:taken] {
				loss += (next - loss) / float64(i+2)
			}
		} else if loss <= least {
			point, best, least = best, point, loss
		}
		report(t, loss)
		if err := e.Point(point); err != nil {
			return nil, err
		}
		t += taken
	}
	switch {
	case t == 0:
		return nil, ctx.Err()
	case whole && (!p.Adam || t <= total):
		return best, nil
	}
	return point, nil
}
