package train

import (
	"context"
	"math"
	"slices"

	"github.com/dendra/dendra/kernels"
	"github.com/dendra/dendra/tensor"
	"github.com/dendra/dendra/train/prep"
	"github.com/dendra/dendra/train/relax"
	"github.com/dendra/dendra/train/relax/design"
	"github.com/dendra/dendra/train/relax/order"
)

// plan settles the class order and what the recipe leaves open, and makes the tasks.
func (j *mtnJob) plan(ctx context.Context) error {
	r, counts := &j.Recipe, j.data.Counts()
	if j.order == nil {
		if err := j.learnOrder(ctx); err != nil {
			return err
		}
		r.Order = orderText(j.data.Table.Label.Names, j.order)
	}
	j.ranked = slices.DeleteFunc(slices.Clone(j.order), func(class int) bool { return counts[class] == 0 })
	if r.Restarts == Auto {
		r.Restarts = tensor.Lanes
	}
	if r.Rate == Auto && r.Preset == Paper {
		r.Rate = paperRate
	}
	if r.Epochs == Auto {
		r.Epochs = j.epochs()
	}
	j.addTasks(j.learners())
	return nil
}

// epochs is the default budget, which is smaller for a larger table.
func (j *mtnJob) epochs() int {
	const most = 1000
	visits, least := 500_000, 2
	if j.Recipe.Iterate == "last" {
		visits, least = 20_000_000, 5
	} else if !j.trainer.Design.Online {
		visits, least = 3_000_000, 30
	}
	return min(max(visits/j.data.Len(), least), most)
}

// learners returns a learner for each restart.
func (j *mtnJob) learners() []relax.Learner {
	r, d := j.Recipe, j.trainer.Design
	learners := make([]relax.Learner, r.Restarts)
	var line relax.Neuron
	if r.Iterate == "best" && d.Scale != design.Raw {
		line = j.means(d).Line(j.ranked)
	}
	for i := range learners {
		l := relax.Learner{Neuron: line, Rate: float32(r.Rate), Margin: float32(r.Margin)}
		if line.Order == nil || i >= tensor.Lanes || i > 0 && r.Rate != Auto {
			l.Neuron = j.randomNeuron(i)
		}
		if r.Rate == Auto {
			l.Rate = float32(1.9 * math.Pow(0.7, float64(i%tensor.Lanes)))
		}
		learners[i] = l
	}
	return learners
}

// randomNeuron has weights and rising thresholds between −1 and 1.
func (j *mtnJob) randomNeuron(restart int) relax.Neuron {
	width := j.trainer.Design.Width
	v := make([]float32, tensor.Pad(width+len(j.ranked)))
	j.options.Kernels.Uniform(v, kernels.Key(uint64(j.Recipe.Seed), restart), -1, 1)
	n := relax.Neuron{Order: j.ranked, Weights: v[:width], Thresholds: v[width : width+len(j.ranked)-1]}
	slices.Sort(n.Thresholds)
	return n
}

func (j *mtnJob) addTasks(learners []relax.Learner) {
	r := j.Recipe
	for part := range slices.Chunk(learners, tensor.Lanes) {
		j.tasks = append(j.tasks, &relax.Task{Learners: part, Member: j.member, Epochs: r.Epochs, Schedule: relax.Schedule(r.Schedule), Best: r.Iterate == "best"})
	}
	j.tasks[0].Report = func(epoch int, wrong float64) {
		j.Curve = append(j.Curve, Point{epoch, wrong})
		j.progress(float64(epoch) / float64(r.Epochs))
	}
}

type meansKey struct {
	degree int
	scale  design.Scale
	set    kernels.Set
}

// means returns the class means of a design that is the job's own.
func (j *mtnJob) means(d *design.Design) *order.Means {
	return prep.Shared(j.data, meansKey{d.Degree, d.Scale, d.Kernels}, func() *order.Means { return order.Measure(d) })
}

// learnOrder races the most promising class orders in the lanes, on some of the training rows.
func (j *mtnJob) learnOrder(ctx context.Context) (err error) {
	raceBlocks, raceVisits, raceRate := 32, 50_000, float32(0.1)
	for class, count := range j.data.Counts() {
		if count > 0 {
			j.order = append(j.order, class)
		}
	}
	if len(j.order) == 2 {
		return nil
	}
	racer := relax.Trainer{Design: j.trainer.Design, Blocks: raceBlocks, Workers: j.workers}
	if spec := racer.Design.Spec; spec.Scale != design.Whiten || !spec.Online {
		spec.Scale, spec.Online = design.Whiten, true
		if racer.Design, err = design.New(j.data, spec, j.workers); err != nil {
			return err
		}
	}
	means := j.means(racer.Design)
	race := &relax.Task{Epochs: min(raceVisits/min(j.data.Len(), raceBlocks*kernels.StreamRows), 100), Schedule: relax.Constant, Best: true}
	for _, candidate := range means.Candidates(j.order, tensor.Lanes, uint64(j.Recipe.Seed)) {
		race.Learners = append(race.Learners, relax.Learner{Neuron: means.Line(candidate), Rate: raceRate, Margin: 1})
	}
	if err = racer.Run(ctx, race); err == nil {
		j.order = relax.Winner(race).Order
	}
	return err
}
