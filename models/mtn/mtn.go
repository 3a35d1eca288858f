// Package mtn holds the multithreshold neuron: its parameters, its forward pass and its lowering to a
// circuit. A neuron's output is the number of its thresholds t with t ≤ w·x.
//
// It may import tensor, kernels and circuit.
package mtn

import (
	"errors"
	"fmt"
	"slices"

	"github.com/viterin/vek/vek32"

	"github.com/dendra/dendra/kernels"
	"github.com/dendra/dendra/tensor"
	"github.com/dendra/dendra/tensor/table"
)

// Kind names Model in a model file.
const Kind = "mtn"

// Model is one neuron whose output names a class, or a layer of neurons that vote.
type Model struct {
	Basis
	Neurons []Neuron `json:"neurons"`
	// Order lists the classes from first to last, as given or learnt.
	Order []int `json:"order"`
	// Classes holds the class for each output of a single neuron. A layer has none.
	Classes []int `json:"classes,omitempty"`
	// Bias holds each class's score in a layer before any vote. The scores are logits.
	Bias []float32 `json:"bias,omitempty"`
}

// Neuron has a weight for each term of the basis, and rising thresholds.
type Neuron struct {
	Weights    []float32 `json:"weights"`
	Thresholds []float32 `json:"thresholds"`
	// Votes holds, in a layer, what each threshold adds to each class's score when it is reached.
	Votes [][]float32 `json:"votes,omitempty"`
}

// Kind returns [Kind].
func (*Model) Kind() string { return Kind }

// Stages lists the one real-valued stage.
func (*Model) Stages() []string { return []string{"neuron"} }

// Reads lists the columns that the neuron needs.
func (m *Model) Reads(string) []table.Field { return m.Inputs }

// ClassOrder lists the classes from first to last. The distance between two classes in it is their
// class error. A class that had no training row is listed only if the order was given.
func (m *Model) ClassOrder() []int { return m.Order }

// Classify writes each row's class to out. The columns match Reads.
func (m *Model) Classify(set kernels.Set, _ string, columns [][]float32, out []int32) {
	size := min(len(out), kernels.StreamRows)
	weights, terms, sums := tensor.NewMatrix(len(m.Neurons), m.Terms()), tensor.NewMatrix(m.Terms(), size), tensor.NewMatrix(len(m.Neurons), size)
	outputs := make([][]int32, len(m.Neurons))
	for i, n := range m.Neurons {
		copy(weights.Row(i), n.Weights)
		outputs[i] = make([]int32, sums.Stride)
	}
	decide, run := m.decider(), make([][]float32, len(columns))
	for first := 0; first < len(out); first += size {
		terms.Cols, sums.Cols = min(size, len(out)-first), min(size, len(out)-first)
		for j, column := range columns {
			run[j] = column[first:]
		}
		m.Expand(set, terms, run, nil)
		set.Product(sums, weights, terms)
		for i, n := range m.Neurons {
			set.CountReached(outputs[i], sums.Padded(i), n.Thresholds)
		}
		decide(outputs, out[first:][:sums.Cols])
	}
}

// decider returns a function that turns the neurons' outputs on a run of rows into classes.
func (m *Model) decider() func(outputs [][]int32, out []int32) {
	if m.Bias == nil {
		return func(outputs [][]int32, out []int32) {
			for r := range out {
				out[r] = int32(m.Classes[outputs[0][r]])
			}
		}
	}
	// totals holds, for each output of each neuron, the votes of all the thresholds that it has reached.
	totals := make([]tensor.Matrix, len(m.Neurons))
	for i, n := range m.Neurons {
		totals[i] = tensor.NewMatrix(len(n.Votes)+1, len(m.Bias))
		for k, votes := range n.Votes {
			vek32.Add_Into(totals[i].Row(k+1), totals[i].Row(k), votes)
		}
	}
	scores := make([]float32, len(m.Bias))
	return func(outputs [][]int32, out []int32) {
		for r := range out {
			copy(scores, m.Bias)
			for i, output := range outputs {
				for class, vote := range totals[i].Row(int(output[r])) {
					scores[class] += vote
				}
			}
			out[r] = int32(max(0, slices.Index(scores, slices.Max(scores))))
		}
	}
}

// Validate returns an error unless the model is safe to use with that many classes.
func (m *Model) Validate(classes int) error {
	if err := m.validate(); err != nil {
		return err
	}
	if slices.ContainsFunc(slices.Concat(m.Order, m.Classes), func(class int) bool { return class < 0 || class >= classes }) {
		return errors.New("the neuron names a class that does not exist")
	}
	layer := m.Bias != nil
	if len(m.Neurons) == 0 || layer && len(m.Bias) != classes || !layer && (len(m.Neurons) > 1 || len(m.Classes) != len(m.Neurons[0].Thresholds)+1) {
		return errors.New("the model is neither one neuron with a class for each output, nor a layer with a bias for each class")
	}
	for i, n := range m.Neurons {
		switch {
		case len(n.Weights) != m.Terms():
			return fmt.Errorf("neuron %d has %d weights for %d terms", i+1, len(n.Weights), m.Terms())
		case !slices.IsSorted(n.Thresholds):
			return fmt.Errorf("the thresholds of neuron %d do not rise", i+1)
		case layer && (len(n.Votes) != len(n.Thresholds) || slices.ContainsFunc(n.Votes, func(v []float32) bool { return len(v) != classes })):
			return fmt.Errorf("neuron %d lacks a vote for each threshold and class", i+1)
		}
	}
	return nil
}
