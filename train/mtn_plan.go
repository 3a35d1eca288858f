package train

import (
	"math"
	"slices"

	"github.com/dendra/dendra/kernels"
	"github.com/dendra/dendra/tensor"
	"github.com/dendra/dendra/train/relax"
	"github.com/dendra/dendra/train/relax/design"
)

// planNeuron makes the tasks of a single ordered neuron, with a learner for each restart.
func (j *mtnJob) planNeuron() {
	r, d := &j.Recipe, j.trainer.Design
	if r.Epochs == Auto {
		r.Epochs = j.epochs()
	}
	var line relax.Neuron
	if r.Iterate == "best" && d.Scale != design.Raw {
		line = j.means(d).Line(j.ranked)
	}
	learners := make([]relax.Learner, r.Restarts)
	for i := range learners {
		// Restarts that would repeat an earlier learner start at random.
		learners[i] = j.learner(line, i)
		if line.Order == nil || slices.ContainsFunc(learners[:min(i, tensor.Lanes)], func(l relax.Learner) bool {
			return l.Rate == learners[i].Rate && l.Margin == learners[i].Margin && l.Reach == learners[i].Reach
		}) {
			learners[i].Neuron = j.randomNeuron(i)
		}
	}
	for part := range slices.Chunk(learners, tensor.Lanes) {
		j.tasks = append(j.tasks, &relax.Task{Learners: part, Member: j.member, Epochs: r.Epochs, Schedule: relax.Schedule(r.Schedule), Best: r.Iterate == "best"})
	}
	j.tasks[0].Report = j.reporter()
}

// epochs is the default budget, which is less for a longer or a very wide table.
// An online epoch does far more than an offline one, and a last iterate
// is only of use once it has converged.
func (j *mtnJob) epochs() int {
	const most = 1000
	visits, least := 300_000, 1
	if j.Recipe.Iterate == "last" {
		visits, least = 20_000_000, 5
	} else if !j.trainer.Design.Online {
		visits, least = 1_500_000, 30
	}
	if j.Recipe.Degree > 1 && j.Recipe.Iterate == "best" { // products are far from normal, and settle slowly
		visits *= 3
	}
	return min(max(visits/j.data.Len()/(1+j.trainer.Design.Width/512), least), most)
}

// variants is what the restarts try where the recipe leaves it open, from the most cautious on. A reach
// is in margins. A low rate suits classes that overlap, and a narrow margin ones that barely separate.
var variants = [tensor.Lanes]struct{ rate, margin, reach float64 }{
	{0.02, 1, 0}, {0.1, 1, 0}, {0.5, 1, 0},
	{0.02, 1, 5}, {0.1, 1, 5}, {0.5, 1, 5},
	{0.02, 1, 3}, {0.1, 1, 3}, {0.5, 1, 3},
	{0.1, 1, 2}, {0.5, 1, 2},
	{1.5, 1, 0}, {1.5, 0.1, 0}, {1.5, 0.01, 0}, {1.9, 0.001, 0}, {0.5, 0.01, 0},
}

// learner returns the ith restart.
func (j *mtnJob) learner(start relax.Neuron, i int) relax.Learner {
	r, v := j.Recipe, variants[i%len(variants)]
	if r.Rate != Auto {
		v.rate = r.Rate
	}
	if r.Margin != Auto {
		v.margin = r.Margin
	}
	if v.reach *= v.margin; r.Reach != Auto {
		v.reach = max(r.Reach, 0)
	}
	return relax.Learner{Neuron: start, Rate: float32(v.rate), Margin: float32(v.margin), Reach: float32(v.reach)}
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

// reporter returns a function that records the share of rows in error, at a few hundred epochs at most.
func (j *mtnJob) reporter() func(epoch int, wrong float64) {
	write := j.curveWriter(0, 1)
	return func(epoch int, wrong float64) { write(epoch, j.Recipe.Epochs, wrong) }
}

// winner returns the first outcome that is within so many standard errors of the best. Among many
// learners, the fewest errors on the training rows are partly luck.
func (j *mtnJob) winner(allowance float64, tasks ...*relax.Task) relax.Outcome {
	best := relax.Winner(tasks...)
	limit := best.Wrong + float64(allowance*math.Sqrt(best.Wrong/float64(j.data.Len())))
	at := slices.IndexFunc(tasks[0].Outcomes, func(o relax.Outcome) bool { return o.Wrong <= limit })
	if at < 0 {
		return best
	}
	return tasks[0].Outcomes[at]
}
