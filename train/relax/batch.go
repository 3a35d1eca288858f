package relax

import (
	"context"
	"math"
	"slices"

	"github.com/dendra/dendra/kernels"
	"github.com/dendra/dendra/train/relax/design"
)

// scoredBlocks is how much of a long stream a score is estimated on.
const scoredBlocks = 256

// batch is the learners of some tasks, in the lanes of one kernel.
type batch struct {
	Trainer
	set    kernels.Set
	reader *design.Reader
	lanes  []*lane
	// now holds the iterates. mean, if some task keeps its best, holds their running means.
	now, mean *kernels.Learners
	means     int
	// violations counts the violated vectors that the last epoch met.
	violations kernels.PerLane
	// oneOrder says that each threshold has one place in V.
	oneOrder bool
}

func newBatch(t Trainer, tasks []*Task) *batch {
	d, order := t.Design, commonOrder(tasks...)
	if !d.Online { // an offline epoch counts the pushes on each side of a threshold apart
		order = nil
	}
	b := &batch{Trainer: t, set: d.Kernels, reader: d.Reader(t.Workers), now: layOut(d.Width, d.Classes, order), oneOrder: order != nil}
	for _, task := range tasks {
		task.Outcomes = make([]Outcome, len(task.Learners))
		for i, learner := range task.Learners {
			start := Neuron{learner.Order, slices.Clone(learner.Weights), slices.Clone(learner.Thresholds)}
			task.Outcomes[i] = Outcome{Neuron: start, Wrong: math.Inf(1)}
			l := &lane{Learner: learner, index: len(b.lanes), task: task, lastEpoch: task.Epochs, least: math.Inf(1), outcome: &task.Outcomes[i]}
			l.enter(b.now, d.Classes)
			b.lanes = append(b.lanes, l)
		}
	}
	if slices.ContainsFunc(tasks, func(t *Task) bool { return t.Best }) {
		b.mean = layOut(d.Width, d.Classes, order)
		copy(b.mean.V, b.now.V)
	}
	return b
}

// onlineEpoch takes one batch.
func onlineEpoch(ctx context.Context, batches []*batch) error {
	b := batches[0]
	b.violations = kernels.PerLane{}
	b.reader.Each(ctx, b.Blocks, func(block *kernels.Rows) {
		var corrections kernels.PerLane
		b.set.RelaxOnline(b.now, block, &corrections)
		for i, l := range b.lanes {
			b.violations[i] += corrections[i]
			if l.task.Schedule != Constant {
				l.corrections += float64(corrections[i])
				b.now.Rate[i] = l.task.Schedule.rate(l.Rate, l.corrections/float64(b.Design.Sizes[l.task.Member]))
			}
			if !b.oneOrder {
				l.join(b.now.V)
			}
			if l.task.Best {
				l.untangle(b.now.V)
			}
		}
		b.average()
	})
	return nil
}

// average takes the iterates into their means, which weigh the nth by n².
func (b *batch) average() {
	if b.mean != nil {
		b.means++
		b.set.Approach(b.mean.V, b.now.V, 3/float32(b.means+2))
	}
}

// review follows an epoch. It scores the lanes that are due, keeps what they have reached, and stops
// those that are finished. Whether a lane is due depends on its own task alone.
func (b *batch) review(ctx context.Context, epoch int, checkpoint bool) (allDone bool) {
	cancelled := ctx.Err() != nil
	ending := func(l *lane) bool { return cancelled || epoch >= l.lastEpoch || b.violations[l.index] == 0 }
	var due []*lane
	for _, l := range b.lanes {
		if !l.done && (checkpoint || ending(l)) {
			due = append(due, l)
		}
	}
	b.offer(ctx, b.now, due)
	b.offer(ctx, b.mean, slices.DeleteFunc(slices.Clone(due), func(l *lane) bool { return !l.task.Best }))
	for _, l := range due {
		if l.outcome.Wrong == 0 {
			b.windUp(l.task, epoch)
		}
		if ending(l) {
			b.stop(l)
		}
	}
	for i, l := range due {
		if l.task.Report != nil && (i == 0 || due[i-1].task != l.task) {
			l.task.Report(epoch, Winner(l.task).Wrong)
		}
	}
	return !slices.ContainsFunc(b.lanes, func(l *lane) bool { return !l.done })
}

// windUp brings the end of a task forward, once one of its learners is right on every row.
func (b *batch) windUp(task *Task, epoch int) {
	for _, l := range b.lanes {
		if l.task == task && task.Best {
			l.lastEpoch = min(l.lastEpoch, 2*epoch+100)
		} else if l.task == task {
			b.stop(l)
		}
	}
}

func (b *batch) stop(l *lane) { l.done, b.now.Member[l.index] = true, 0 }

// offer scores some lanes of the learners, and makes them outcomes unless better ones are to be kept.
func (b *batch) offer(ctx context.Context, learners *kernels.Learners, lanes []*lane) {
	if len(lanes) == 0 {
		return
	}
	scored := *learners
	scored.Member, scored.Margin = b.now.Member, kernels.PerLane{}
	count := func(ctx context.Context, blocks int) (errors kernels.PerLane, rows float64) {
		if !b.reader.Each(ctx, blocks, func(block *kernels.Rows) { b.set.RelaxErrors(&scored, block, &errors) }) {
			for i := range errors {
				errors[i]++ // the rest is unknown
			}
		}
		return errors, float64(min(blocks*kernels.StreamRows, b.Design.Len)) / float64(b.Design.Len)
	}
	errors, part := count(context.WithoutCancel(ctx), min(b.Blocks, scoredBlocks))
	var all kernels.PerLane
	if b.Blocks > scoredBlocks && slices.ContainsFunc(lanes, func(l *lane) bool { return errors[l.index] == 0 }) {
		all, _ = count(ctx, b.Blocks)
	}
	for _, l := range lanes {
		size := float64(b.Design.Sizes[l.task.Member])
		wrong := float64(errors[l.index]) / (part * size)
		if wrong == 0 {
			wrong = float64(all[l.index]) / size
		}
		// A later mean is steadier than what went before it, and an iterate less so. Luck is no reason
		// to prefer the less steady.
		luck := math.Sqrt(min(wrong, l.least) / (part * size))
		if learners == b.now {
			luck = -luck
		}
		if !l.task.Best || wrong <= l.least+luck {
			l.keep(learners.V, wrong)
			l.least = min(l.least, wrong)
		}
	}
}
