// Package layer tunes a layer of multithreshold neurons together with its vote.
//
// Each threshold that a row reaches adds a weight to each class's score. Adam lowers the cross-entropy
// of those scores while the thresholds are soft steps that grow steeper. For the last part of the run
// the steps are hard, as in the circuit, and only the votes move.
//
// It may import tensor, kernels, models and train/relax/design.
package layer

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/viterin/vek/vek32"

	"github.com/dendra/dendra/kernels"
	"github.com/dendra/dendra/models/mtn"
	"github.com/dendra/dendra/tensor"
	"github.com/dendra/dendra/tensor/team"
	"github.com/dendra/dendra/train/relax/design"
)

// Plan describes one tuning.
type Plan struct {
	// Design is scaled, and has one training set.
	Design *design.Design
	// Directions holds the weights that each neuron starts from, at any length.
	Directions [][]float32
	Thresholds int
	// Counts holds the number of training rows in each class.
	Counts  []int
	Epochs  int
	Workers *team.Team
	// Report is given the share of rows that were wrong during each epoch.
	Report func(epoch int, wrong float64)
}

// Epochs is the default budget for so many rows.
func Epochs(rows int) int { return max(1, defaultSteps/design.BlocksFor(rows)) }

// parameters is a matrix that Adam moves.
type parameters struct {
	value, gradient tensor.Matrix
	mean, square    []float32
}

// productRows is the least number of rows at which kernels.Product runs at full speed.
const productRows = 8

// newRoomy returns a matrix that roomy can give more rows.
func newRoomy(rows, cols int) tensor.Matrix {
	return tensor.NewMatrix(max(rows, productRows), cols).Part(0, rows, cols)
}

func roomy(m tensor.Matrix) tensor.Matrix { return m.Part(0, max(m.Rows, productRows), m.Cols) }

func newParameters(rows, cols int) parameters {
	size := rows * tensor.Pad(cols)
	return parameters{tensor.NewMatrix(rows, cols), newRoomy(rows, cols), tensor.Aligned[float32](size), tensor.Aligned[float32](size)}
}

func (p *parameters) step(set kernels.Set, c kernels.AdamStep) {
	set.Adam(p.value.Data, p.gradient.Data[:len(p.mean)], p.mean, p.square, c)
}

// tuner holds a layer and the room for one block's pass through it. A unit is one threshold of one
// neuron, numbered as kernels.SoftSteps does, and one more unit, which is always 1, carries the bias.
type tuner struct {
	Plan
	set kernels.Set
	// weights is terms × neurons, thresholds count × neurons, and votes classes × units.
	weights, thresholds, votes parameters
	// votesByUnit is the transpose of votes.
	votesByUnit tensor.Matrix
	// These have a row for each row of the block, except errors, which has a column.
	sums, bySums, steps, bySteps, scores, errors tensor.Matrix
	biasUnit                                     int
}

// Tune returns the neurons, for the design's basis, and the bias of each class. A threshold that has no
// say in the vote is left out. When ctx is cancelled, the layer is returned as it stands.
func Tune(ctx context.Context, p Plan) (neurons []mtn.Neuron, bias []float32) {
	t, d := newTuner(p), p.Design
	reader, step := d.Reader(p.Workers), 0
	for epoch := 1; epoch <= p.Epochs; epoch++ {
		wrong := 0
		finished := reader.Each(ctx, d.Blocks(), func(block *kernels.Rows) {
			step++
			wrong += t.learn(block, step, float64(step-1)/float64(p.Epochs*d.Blocks()))
		})
		if !finished {
			break
		}
		p.Report(epoch, float64(wrong)/float64(d.Len))
	}
	return t.harden()
}

func newTuner(p Plan) *tuner {
	d, neurons := p.Design, len(p.Directions)
	t := &tuner{Plan: p, set: d.Kernels, biasUnit: p.Thresholds * tensor.Pad(neurons)}
	units, rows := t.biasUnit+1, kernels.StreamRows
	t.weights, t.thresholds, t.votes = newParameters(d.Width, neurons), newParameters(p.Thresholds, neurons), newParameters(d.Classes, units)
	t.votesByUnit, t.scores, t.errors = tensor.NewMatrix(units, d.Classes), tensor.NewMatrix(rows, d.Classes), newRoomy(d.Classes, rows)
	t.sums, t.bySums, t.steps, t.bySteps = tensor.NewMatrix(rows, neurons), tensor.NewMatrix(rows, neurons), tensor.NewMatrix(rows, units), tensor.NewMatrix(rows, units)
	for row := range rows {
		t.steps.Row(row)[t.biasUnit] = 1
	}
	for class, count := range p.Counts {
		t.votes.value.Row(class)[t.biasUnit] = float32(math.Log((float64(count) + 1e-6) / float64(d.Len)))
	}
	// Each sum starts with a spread of 1, and with its thresholds at its quantiles.
	x := d.Packers(nil)[0].Block(0).X
	sums := tensor.NewMatrix(1, x.Cols)
	for n, direction := range p.Directions {
		t.set.Product(sums, tensor.Matrix{Rows: 1, Cols: d.Width, Stride: d.Width, Data: direction}, x)
		square := 1e-20
		for _, sum := range sums.Row(0) {
			square += float64(sum) * float64(sum)
		}
		gain := float32(math.Sqrt(float64(x.Cols) / square))
		for term, w := range direction {
			t.weights.value.Row(term)[n] = w * gain
		}
		slices.Sort(sums.Row(0))
		for k := range p.Thresholds {
			t.thresholds.value.Row(k)[n] = gain * sums.Row(0)[(2*k+1)*x.Cols/(2*p.Thresholds)]
		}
	}
	return t
}

// The course of a run.
const (
	defaultSteps = 1500
	// For softShare of it the steps are soft. They start about as wide as the gaps between them, and
	// grow steeper by a factor of steepening.
	softShare  = 0.8
	firstSlope = 0.25 // for each interval of a neuron
	steepening = 8
	// Adam's rates, and the share of a full step by which each step shrinks what it moves.
	voteRate, voteShrink     = 0.03, 0.12
	weightRate, weightShrink = 0.04, 0.03
)

// learn makes one step on a block when a share of the run is done, and returns the rows that were wrong.
func (t *tuner) learn(block *kernels.Rows, step int, done float64) (wrong int) {
	const hard, beta1, beta2 = 1e20, 0.9, 0.99
	rows, soft := block.X.Cols, done < softShare
	t.sums.Rows, t.bySums.Rows, t.steps.Rows, t.bySteps.Rows, t.scores.Rows, t.errors.Cols = rows, rows, rows, rows, rows, rows
	layer := kernels.SoftLayer{Sums: t.sums, Thresholds: t.thresholds.value, Slope: hard}
	if part := done / softShare; soft {
		layer.Slope = float32(firstSlope * float64(t.Thresholds+1) * math.FMA(steepening, part*part*part, 1))
	}
	t.set.TransposedProduct(t.sums, block.X, t.weights.value)
	t.set.SoftSteps(&layer, t.steps)
	tensor.Transpose(t.votesByUnit, t.votes.value)
	t.set.Product(t.scores, t.steps, t.votesByUnit)
	tensor.Transpose(t.errors, t.scores)
	wrong = t.set.VoteErrors(t.errors, block)

	// The rate rises over the first steps, in place of Adam's bias correction, and then falls to 0.
	pace := min(float64(step)/20, 1) * (1 - done)
	adam := kernels.AdamStep{Epsilon: 0.02, Beta1: beta1, Beta2: beta2, Growth: 1}
	if soft {
		t.set.TransposedProduct(t.bySteps, t.errors, t.votes.value)
		clear(t.thresholds.gradient.Data)
		t.set.SoftStepsBack(&layer, t.bySteps, t.bySums.Data, t.thresholds.gradient.Data)
		t.set.Product(t.weights.gradient, block.X, t.bySums)
		adam.Rate = float32(weightRate * pace * min(1, 4/math.Sqrt(float64(t.Design.Width))))
		t.thresholds.step(t.set, adam)
		t.weights.step(t.set, adam)
		t.shrinkWeights(weightShrink * adam.Rate)
	}
	t.set.Product(roomy(t.votes.gradient), roomy(t.errors), t.steps)
	adam.Rate = float32(voteRate * pace)
	t.votes.step(t.set, adam)
	t.shrinkVotes(voteShrink * adam.Rate)
	return wrong
}

// shrinkWeights moves each weight an amount towards 0.
func (t *tuner) shrinkWeights(amount float32) {
	weights, cuts := t.weights.value.Data, t.weights.gradient.Data[:len(t.weights.mean)] // the gradient has been used
	vek32.MinimumNumber_Into(cuts, weights, amount)
	vek32.MaximumNumber_Inplace(cuts, -amount)
	vek32.Sub_Inplace(weights, cuts)
}

// shrinkVotes takes an amount off the length of each unit's votes, so that a unit of little use gets none.
func (t *tuner) shrinkVotes(amount float32) {
	// The gradient has been used, so its first two rows are free.
	factors, squares := t.votes.gradient.Row(0)[:t.biasUnit], t.votes.gradient.Row(1)[:t.biasUnit]
	clear(factors)
	for class := range t.Counts {
		votes := t.votes.value.Row(class)[:t.biasUnit]
		vek32.Add_Inplace(factors, vek32.Mul_Into(squares, votes, votes))
	}
	for unit, square := range factors {
		factors[unit] = max(0, 1-amount/float32(math.Sqrt(float64(square)/float64(len(t.Counts)))+1e-20))
	}
	for class := range t.Counts {
		vek32.Mul_Inplace(t.votes.value.Row(class)[:t.biasUnit], factors)
	}
}

// harden turns steps from −1 to 1 into thresholds that are reached or not.
func (t *tuner) harden() (neurons []mtn.Neuron, bias []float32) {
	tensor.Transpose(t.votesByUnit, t.votes.value)
	bias = slices.Clone(t.votesByUnit.Row(t.biasUnit))
	for n := range t.Directions {
		var kept []int
		for k := range t.Thresholds {
			if unit := k*t.sums.Stride + n; slices.Min(t.votesByUnit.Row(unit)) < slices.Max(t.votesByUnit.Row(unit)) {
				kept = append(kept, unit)
			}
		}
		if kept == nil && (neurons != nil || n < len(t.Directions)-1) {
			continue
		}
		levels := t.thresholds.value.Data // a unit's number is its place here too
		slices.SortStableFunc(kept, func(a, b int) int { return cmp.Compare(levels[a], levels[b]) })
		weights, thresholds, votes := make([]float32, t.Design.Width), []float32{}, [][]float32(nil)
		for term := range weights {
			weights[term] = t.weights.value.Row(term)[n]
		}
		for _, unit := range kept {
			thresholds, votes = append(thresholds, levels[unit]), append(votes, vek32.MulNumber(t.votesByUnit.Row(unit), 2))
			vek32.Sub_Inplace(bias, t.votesByUnit.Row(unit))
		}
		neuron := t.Design.Neuron(weights, thresholds)
		neuron.Votes = votes
		neurons = append(neurons, neuron)
	}
	return neurons, bias
}
