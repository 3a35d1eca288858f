package train

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	"github.com/dendra/dendra/kernels"
	"github.com/dendra/dendra/tensor"
	"github.com/dendra/dendra/train/prep"
	"github.com/dendra/dendra/train/relax"
	"github.com/dendra/dendra/train/relax/design"
	"github.com/dendra/dendra/train/relax/order"
)

// trialBlocks is how much of the stream a trial runs on.
const trialBlocks = 48

type meansKey struct {
	degree int
	scale  design.Scale
	set    kernels.Set
}

// means returns the class means of a scaled design of the job's training rows.
func (j *mtnJob) means(d *design.Design) *order.Means {
	return prep.Shared(j.data, meansKey{d.Degree, d.Scale, d.Kernels}, func() *order.Means { return order.Measure(d) })
}

// trial returns a short task with a learner for each order of some classes.
func (j *mtnJob) trial(d *design.Design, orders [][]int) *relax.Task {
	const visits, rate, reach = 60_000, 0.1, 5
	task := &relax.Task{Epochs: min(visits/min(d.Len, trialBlocks*kernels.StreamRows), 100), Schedule: relax.Constant, Best: true}
	if !d.Online {
		task.Epochs = 30
	}
	for _, classes := range orders {
		task.Learners = append(task.Learners, relax.Learner{Neuron: j.means(d).Line(classes), Rate: rate, Margin: 1, Reach: reach})
	}
	return task
}

// presentClasses lists the classes that have training rows.
func (j *mtnJob) presentClasses() (classes []int) {
	for class, count := range j.data.Counts() {
		if count > 0 {
			classes = append(classes, class)
		}
	}
	return classes
}

// settleOrder learns the class order unless it is given, and records it in the recipe.
func (j *mtnJob) settleOrder(ctx context.Context) (err error) {
	counts := j.data.Counts()
	if j.order == nil {
		if j.order, err = j.raceOrders(ctx, j.presentClasses()); err != nil {
			return err
		}
		j.Recipe.Order = orderText(j.data.Table.Label.Names, j.order)
	}
	j.ranked = slices.DeleteFunc(slices.Clone(j.order), func(class int) bool { return counts[class] == 0 })
	return nil
}

// raceOrders trains the most promising orders side by side, and returns the winner. Classes that are
// named by numbers keep the order of those unless another is clearly better.
func (j *mtnJob) raceOrders(ctx context.Context, classes []int) (best []int, err error) {
	if len(classes) == 2 {
		return classes, nil
	}
	racer := relax.Trainer{Design: j.trainer.Design, Blocks: trialBlocks, Workers: j.workers}
	if spec := racer.Design.Spec; spec.Scale != design.Whiten || !spec.Online {
		spec.Scale, spec.Online = design.Whiten, true
		if racer.Design, err = design.New(j.data, spec, j.workers); err != nil {
			return nil, err
		}
	}
	candidates, allowance := j.means(racer.Design).Candidates(classes, tensor.Lanes, uint64(j.Recipe.Seed)), 0.0
	if numeric := byNumber(j.data.Table.Label.Names, classes); numeric != nil {
		candidates, allowance = slices.Insert(candidates[:min(len(candidates), tensor.Lanes-1)], 0, numeric), 1.5
	}
	race := j.trial(racer.Design, candidates)
	if err := racer.Run(ctx, race); err != nil {
		return nil, err
	}
	return j.winner(allowance, race).Order, nil
}

// byNumber sorts classes by the numbers that name them. It returns nil if one has another name.
func byNumber(names []string, classes []int) []int {
	numbers := make([]float64, len(names))
	for _, class := range classes {
		var err error
		if numbers[class], err = strconv.ParseFloat(names[class], 64); err != nil {
			return nil
		}
	}
	return slices.SortedStableFunc(slices.Values(classes), func(a, b int) int { return cmp.Compare(numbers[a], numbers[b]) })
}
