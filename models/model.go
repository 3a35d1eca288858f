// Package models loads, saves and applies trained models. It is the one import that a program
// needs in order to predict.
//
// It may import tensor, kernels and circuit, and links no trainer and no file reader.
package models

import (
	"encoding/json"
	"sync/atomic"

	"github.com/dendra/dendra/circuit"
	"github.com/dendra/dendra/kernels"
	"github.com/dendra/dendra/models/ldnm"
	"github.com/dendra/dendra/models/mtn"
	"github.com/dendra/dendra/tensor/table"
)

// The stages of a model. Every model has a circuit, which is what is predicted with and exported.
const (
	StageNeuron  = "neuron"
	StagePruned  = "pruned"
	StageCircuit = "circuit"
)

// Model is a trained classifier with all its preprocessing. Many goroutines may predict with one
// at a time. After the first prediction, its circuit may be replaced but not changed in place.
type Model struct {
	// Label is the name of the column that the model predicts.
	Label string
	// Columns names every column of the training file in order, the label too, so that a file
	// without a header can be read again.
	Columns []string
	// Recipe holds the resolved training settings, as an object keyed by flag name.
	Recipe json.RawMessage
	// Circuit is the last stage. It holds the class names.
	Circuit *circuit.Circuit
	// Neuron holds the real-valued stages that the circuit was made from.
	Neuron Neuron

	// prepared holds the *evaluator that was used last.
	prepared atomic.Value
}

// Neuron is a real-valued model. Its exported fields are what the model file stores.
type Neuron interface {
	// Kind names the type in the model file.
	Kind() string
	// Stages lists the stages that it offers, in the order in which they are made.
	Stages() []string
	// Reads lists the columns that a stage needs.
	Reads(stage string) []table.Field
	// Classify writes each row's class to out. The columns match Reads, with categories as indices
	// into the field's list and NaN for a missing value or an unseen category.
	Classify(set kernels.Set, stage string, columns [][]float32, out []int32)
	// Validate returns an error unless the other methods are safe to call.
	Validate(classes int) error
}

// kinds makes an empty neuron of each kind that a model file can hold.
var kinds = map[string]func() Neuron{
	weightedKind: func() Neuron { return new(Weighted) },
	ldnm.Kind:    func() Neuron { return new(ldnm.Model) },
	mtn.Kind:     func() Neuron { return new(mtn.Model) },
}
