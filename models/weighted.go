package models

import (
	"errors"

	"github.com/dendra/dendra/circuit"
	"github.com/dendra/dendra/kernels"
	"github.com/dendra/dendra/tensor/table"
)

const weightedKind = "weighted"

// Weighted is the neuron of the default trainer. Its synapses are hard from the start, so it is a
// circuit too, with the weights as they were fitted, in fine fixed point. The model's circuit rounds
// them to a few bits. A rule list has no weights, and there the two give the same answers.
type Weighted struct {
	Circuit *circuit.Circuit `json:"circuit"`
}

// Kind implements [Neuron].
func (*Weighted) Kind() string { return weightedKind }

// Stages implements [Neuron].
func (*Weighted) Stages() []string { return []string{StageNeuron} }

// Reads implements [Neuron].
func (w *Weighted) Reads(string) []table.Field { return w.Circuit.Fields() }

// Classify implements [Neuron].
func (w *Weighted) Classify(set kernels.Set, _ string, columns [][]float32, out []int32) {
	circuit.NewEvaluator(w.Circuit, set).Classify(columns, out)
}

// Validate implements [Neuron].
func (w *Weighted) Validate(classes int) error {
	if err := w.Circuit.Validate(); err != nil {
		return err
	}
	if len(w.Circuit.Classes) != classes {
		return errors.New("its neuron and its circuit have different classes")
	}
	return nil
}
