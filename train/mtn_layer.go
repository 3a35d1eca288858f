package train

import (
	"context"
	"math"
	"slices"

	"github.com/dendra/dendra/models/mtn"
	"github.com/dendra/dendra/tensor"
	"github.com/dendra/dendra/train/relax"
	"github.com/dendra/dendra/train/relax/layer"
)

// fitLayer starts each neuron by relaxation and then tunes them all with their vote.
func (j *mtnJob) fitLayer(ctx context.Context) (*mtn.Model, error) {
	const defaultThresholds = 7
	r := &j.Recipe
	if r.Neurons == Auto {
		r.Neurons = tensor.Pad(min(len(j.ranked), 64))
	}
	if r.Thresholds == Auto {
		r.Thresholds = defaultThresholds
	}
	if r.Epochs == Auto {
		r.Epochs = layer.Epochs(j.data.Len())
	}
	directions, err := j.directions(ctx)
	if err != nil {
		return nil, err
	}
	model := &mtn.Model{}
	model.Neurons, model.Bias = layer.Tune(ctx, layer.Plan{
		Design: j.trainer.Design, Directions: directions, Thresholds: r.Thresholds, Counts: j.data.Counts(),
		Epochs: r.Epochs, Workers: j.workers, Report: j.reporter(),
	})
	return model, nil
}

// directions returns the weights that the neurons start from. The first neuron takes all the classes
// in their order, and the next ones a pair each, neighbours first. Once the pairs run out, or the
// neurons outnumber the dimensions that the classes span, random weights are mixed in.
func (j *mtnJob) directions(ctx context.Context) ([][]float32, error) {
	orders := [][]int{j.ranked}
	for gap := 1; gap < len(j.ranked) && len(j.ranked) > 2; gap++ {
		for first := 0; first+gap < len(j.ranked) && len(orders) < j.Recipe.Neurons; first++ {
			orders = append(orders, []int{j.ranked[first], j.ranked[first+gap]})
		}
	}
	var tasks []*relax.Task
	trainer := j.trainer
	trainer.Blocks = trialBlocks
	for part := range slices.Chunk(orders, tensor.Lanes) {
		tasks = append(tasks, j.trial(trainer.Design, part))
	}
	if err := trainer.Run(ctx, tasks...); err != nil {
		return nil, err
	}
	directions := make([][]float32, j.Recipe.Neurons)
	for n := range directions {
		at := n % len(orders)
		directions[n] = withLength(tasks[at/tensor.Lanes].Outcomes[at%tensor.Lanes].Weights, 1)
		noise := float32(0.1)
		if n >= len(j.ranked)-1 {
			noise = 0.6
		}
		for term, x := range withLength(j.randomNeuron(n).Weights, noise) {
			directions[n][term] += x
		}
	}
	return directions, nil
}

// withLength returns v scaled to a length.
func withLength(v []float32, length float32) []float32 {
	square, scaled := 1e-30, make([]float32, len(v))
	for _, x := range v {
		square += float64(x) * float64(x)
	}
	for i, x := range v {
		scaled[i] = x * length / float32(math.Sqrt(square))
	}
	return scaled
}
