// Package relax trains multithreshold neurons by relaxation, sixteen at a time in the vector lanes.
//
// With v = (w, t), a row x of the class in place i gives the vectors b = (x, −e_i), unless it is the
// first class, and b = (−x, e_(i+1)), unless it is the last. The neuron is right on every row when
// v·b > 0 for all b. A vector is violated when v·b ≤ margin.
//
//   - Online, each violated b is corrected at once: v = v − η·(v·b − margin)·b/|b|².
//   - Offline, an epoch makes one such correction, with the sum of the violated b and of their margins.
//
// The rules are a reconstruction from the prose of V. Kotsovsky, CEUR Workshop Proceedings 3688, paper 4,
// which has no margin.
//
// It may import tensor, kernels, models and train/relax/design.
package relax

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/dendra/dendra/tensor"
	"github.com/dendra/dendra/tensor/team"
	"github.com/dendra/dendra/train/relax/design"
)

// Neuron is a multithreshold neuron for the rows of a design.
type Neuron struct {
	// Order lists the classes along w·x. The neuron does not learn from rows of other classes.
	Order               []int
	Weights, Thresholds []float32
}

// Learner is a neuron to start from, and the size of its steps.
type Learner struct {
	Neuron
	Rate, Margin float32
	// Reach, if not 0, makes it pass over a vector that is violated by more. Such rows are lost anyway.
	Reach float32
}

// Schedule makes the rate fall with the count of corrections.
type Schedule string

// With j corrections, in units of the training rows online and of ten offline, the rate is divided by
// 1, by √(1 + j) or by 1 + j, but never by more than 100.
const (
	Constant Schedule = "constant"
	Root     Schedule = "sqrt"
	Inverse  Schedule = "inverse"
)

func (s Schedule) rate(first float32, j float64) float32 {
	switch s {
	case Root:
		return first / float32(min(math.Sqrt(1+j), 100))
	case Inverse:
		return first / float32(min(1+j, 100))
	}
	return first
}

// Task is up to [tensor.Lanes] learners of one training set. All stop once one is right on every row,
// or, if they keep their best, a while after that, since their margins still widen.
type Task struct {
	Learners []Learner
	// Member is the number of the training set in the design.
	Member   int
	Epochs   int
	Schedule Schedule
	// Best makes each learner end as the best of its iterates and their running means, and not as the last.
	Best bool
	// Report, if set, is given the least share of rows in error, after some of the epochs.
	Report func(epoch int, wrong float64)

	// Outcomes is set by Run, for each learner.
	Outcomes []Outcome
}

// Outcome is what a learner came to.
type Outcome struct {
	Neuron
	// Wrong is the share of the rows with v·b ≤ 0 for some b. On a large table it is an estimate,
	// but is 0 only if there is no such row.
	Wrong float64
}

// Winner returns the first outcome with the fewest errors.
func Winner(tasks ...*Task) Outcome {
	best := tasks[0].Outcomes[0]
	for _, t := range tasks {
		for _, o := range t.Outcomes {
			if o.Wrong < best.Wrong {
				best = o
			}
		}
	}
	return best
}

// Trainer runs tasks on a design: online if the design is made for that, and else offline.
type Trainer struct {
	Design *design.Design
	// Blocks, if not 0, limits the training to the first blocks of the stream.
	Blocks  int
	Workers *team.Team
	// Summer, if set, makes the offline epochs' sums in place of the CPU's kernels.
	Summer NewSummer
}

// Run sets the outcomes of the tasks, which do not depend on what other tasks there are.
// When ctx is cancelled, they are the best so far.
func (t Trainer) Run(ctx context.Context, tasks ...*Task) error {
	if t.Blocks == 0 || t.Blocks > t.Design.Blocks() {
		t.Blocks = t.Design.Blocks()
	}
	// The offline kernel is quicker on two batches at once.
	abreast := 1
	if !t.Design.Online && t.Summer == nil {
		abreast = 2
	}
	runs := slices.Collect(slices.Chunk(t.fillLanes(tasks), abreast))
	if len(runs) == 1 {
		return t.run(ctx, runs[0])
	}
	workers, errs := t.Workers, make([]error, len(runs)+1)
	t.Workers = nil
	workers.Do(len(runs), func(_, i int) { errs[i] = t.run(ctx, runs[i]) })
	return cmp.Or(errs...)
}

// run trains a batch for each group of tasks, in step.
func (t Trainer) run(ctx context.Context, groups [][]*Task) error {
	var batches []*batch
	for _, tasks := range groups {
		batches = append(batches, newBatch(t, tasks))
	}
	epoch := onlineEpoch
	if !t.Design.Online {
		o, err := newOffline(t, len(batches[0].now.V))
		if err != nil {
			return err
		}
		defer o.close()
		epoch = o.epoch
	}
	for n, checkpoint := 1, 1; len(batches) > 0; n++ {
		if err := epoch(ctx, batches); err != nil {
			return err
		}
		batches = slices.DeleteFunc(batches, func(b *batch) bool { return b.review(ctx, n, n == checkpoint) })
		if n == checkpoint { // scoring costs half an epoch, so it is done ever more rarely
			checkpoint += 1 + n/6
		}
	}
	return nil
}

// fillLanes puts tasks together while there are lanes for them. Online, learners with different class
// orders learn a little differently from those that all have one, so such a task gets no company.
func (t Trainer) fillLanes(tasks []*Task) (groups [][]*Task) {
	var used []int
	for _, task := range tasks {
		at := 0
		for ; at < len(groups); at++ {
			if used[at]+len(task.Learners) <= tensor.Lanes && (!t.Design.Online || commonOrder(groups[at][0], task) != nil) {
				break
			}
		}
		if at == len(groups) {
			groups, used = append(groups, nil), append(used, 0)
		}
		groups[at], used[at] = append(groups[at], task), used[at]+len(task.Learners)
	}
	return groups
}

// commonOrder returns the class order of all the tasks' learners, or nil if they differ.
func commonOrder(tasks ...*Task) []int {
	order := tasks[0].Learners[0].Order
	for _, t := range tasks {
		if slices.ContainsFunc(t.Learners, func(l Learner) bool { return !slices.Equal(l.Order, order) }) {
			return nil
		}
	}
	return order
}
