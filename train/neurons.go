package train

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/dendra/dendra/models/ldnm"
	"github.com/dendra/dendra/tensor/table"
	"github.com/dendra/dendra/train/fitness"
	"github.com/dendra/dendra/train/prep"
)

// neuronSettings names the settings that fitNeurons uses.
var neuronSettings = []string{"features", "dendrites", "positive"}

const (
	paperFeatures = 16
	paperBound    = fitness.Bound
)

// neuronJob is the training of one logic dendritic neuron.
type neuronJob struct {
	*prep.Task
	dendrites int
	seed      uint64
	// report records the mean squared error after step of so many steps.
	report func(step, steps int, mse float64)
}

// A neuronTrainer returns a neuron's weights followed by its thresholds, and its mean squared error.
// It adds the time of its search to f.SearchTime.
type neuronTrainer func(ctx context.Context, f *fitting, n neuronJob) (point []float32, mse float64, err error)

// fitNeurons is the paper's pipeline round an optimiser: scale, select, train, prune, lower. With more
// than two classes it trains a neuron for each but the commonest, on the rows that are still open.
func fitNeurons(ctx context.Context, f *fitting, train neuronTrainer) error {
	order, err := f.classOrder()
	if err != nil {
		return err
	}
	r, t, neurons := &f.Recipe, f.data.Table, len(order)-1
	model := &ldnm.Model{Inputs: make([]table.Field, len(t.Columns)), Default: order[neurons]}
	for at, class := range order[:neurons] {
		n := f.neuronJob(class, order[:at])
		n.report = f.curveWriter(at, neurons)
		point, mse, err := train(ctx, f, n)
		if err != nil && ctx.Err() != nil && at > 0 {
			break
		} else if err != nil {
			return err
		}
		f.MSE += (mse - f.MSE) / float64(at+1)
		half := len(point) / 2
		model.Neurons = append(model.Neurons, ldnm.Neuron{Class: class, Features: n.Features, Dendrites: n.dendrites, W: point[:half:half], Q: point[half:]})
		for _, feature := range n.Features {
			model.Inputs[feature.Input] = f.data.Field(feature.Input)
		}
	}
	if neurons == 1 {
		r.Dendrites, r.Positive = model.Neurons[0].Dendrites, t.Label.Names[order[0]]
	}
	model.Compact()
	f.Model.Neuron, f.Model.Circuit = model, model.Circuit(t.Label.Names)
	return nil
}

// neuronJob prepares the neuron for a class, given the classes that earlier neurons have settled.
func (f *fitting) neuronJob(class int, settled []int) neuronJob {
	r := &f.Recipe
	if r.Features == Auto {
		r.Features = paperFeatures
	}
	keep := r.Features
	if keep == All {
		keep = math.MaxInt
	}
	n := neuronJob{Task: f.data.Task(class, settled, keep, f.workers), dendrites: r.Dendrites, seed: uint64(r.Seed) + uint64(len(settled))<<53}
	if n.dendrites == Auto {
		n.dendrites = 2 * len(n.Features)
	}
	return n
}

// curveWriter returns the report function of one neuron among several. It keeps about 256 points.
func (f *fitting) curveWriter(neuron, neurons int) func(step, steps int, mse float64) {
	const points = 256
	f.Curve = slices.Grow(f.Curve, points+2)
	due := 0
	return func(step, steps int, mse float64) {
		if step >= min(due, steps) {
			f.Curve, due = append(f.Curve, Point{neuron*steps + step, mse}), step+(steps+points-1)/points
		}
		f.progress((float64(neuron) + float64(step)/float64(steps)) / float64(neurons))
	}
}

// classOrder lists the classes that have training rows: the recipe's positive one, then the rarest first.
// Of two equally rare classes the later name comes first, so that 1 is detected and not 0.
func (f *fitting) classOrder() ([]int, error) {
	counts, label := f.data.Counts(), f.data.Table.Label
	var order []int
	for class, count := range slices.Backward(counts) {
		if count > 0 {
			order = append(order, class)
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(counts[a], counts[b]) })
	if f.Recipe.Positive == "" {
		return order, nil
	}
	at := slices.Index(order, slices.Index(label.Names, f.Recipe.Positive))
	if at < 0 {
		return nil, fmt.Errorf("--positive is %s, but no training row has that class; the classes are %s", table.Quote(f.Recipe.Positive), table.List(label.Names, 20))
	}
	return slices.Concat(order[at:at+1], order[:at], order[at+1:]), nil
}
