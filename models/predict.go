package models

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dendra/dendra/circuit"
	"github.com/dendra/dendra/kernels"
	"github.com/dendra/dendra/tensor/table"
)

// PredictOptions chooses how to predict. The zero value uses the circuit and the fastest kernels.
type PredictOptions struct {
	// Stage is one of the model's Stages.
	Stage   string
	Kernels kernels.Set
}

// Validate returns an error unless the model is safe to predict with. A loaded model always is.
func (m *Model) Validate() error {
	if m.Circuit == nil {
		return errors.New("it has no circuit")
	}
	if err := m.Circuit.Validate(); err != nil {
		return err
	}
	if m.Neuron != nil {
		return m.Neuron.Validate(len(m.Circuit.Classes))
	}
	return nil
}

// Classes returns the names of the classes as they were typed. A prediction is an index into it.
func (m *Model) Classes() []string { return m.Circuit.Classes }

// Stages lists the stages in the order in which they were made. The last is [StageCircuit].
func (m *Model) Stages() []string {
	var stages []string
	if m.Neuron != nil {
		stages = slices.DeleteFunc(slices.Clone(m.Neuron.Stages()), isCircuit)
	}
	return append(stages, StageCircuit)
}

func isCircuit(stage string) bool { return stage == "" || stage == StageCircuit }

// Fields lists the columns that a stage reads. The empty stage is the circuit.
func (m *Model) Fields(stage string) ([]table.Field, error) {
	if isCircuit(stage) {
		return m.Circuit.Fields(), nil
	}
	if !slices.Contains(m.Stages(), stage) {
		return nil, fmt.Errorf("this model has no stage %q; it has %s", stage, strings.Join(m.Stages(), ", "))
	}
	return m.Neuron.Reads(stage), nil
}

// Schema says what to read from a file. It needs the columns of the given stage, and takes those of
// the other stages if they are there.
func (m *Model) Schema(stage string) (table.Schema, error) {
	fields, err := m.Fields(stage)
	schema := table.Schema{Label: m.Label, Classes: m.Classes(), Columns: m.Columns, Fields: fields}
	listed := map[string]bool{}
	for _, f := range fields {
		listed[f.Name] = true
	}
	for _, other := range m.Stages() {
		fields, _ := m.Fields(other)
		for _, f := range fields {
			if !listed[f.Name] {
				listed[f.Name], schema.Optional = true, append(schema.Optional, f)
			}
		}
	}
	return schema, err
}

// Predict returns each row's class, as an index into Classes. It finds its columns by name, as
// [table.Table.Bind] does. A row's class never depends on the other rows.
func (m *Model) Predict(t *table.Table, o PredictOptions) ([]int32, error) {
	columns, err := m.bind(t, o)
	if err != nil {
		return nil, err
	}
	out := make([]int32, t.Rows)
	if isCircuit(o.Stage) {
		m.evaluator(o.Kernels).Classify(columns, out)
	} else {
		m.Neuron.Classify(o.Kernels.Resolve(), o.Stage, columns, out)
	}
	return out, nil
}

// HasProbabilities reports whether a stage gives probabilities. Only a circuit that votes does.
func (m *Model) HasProbabilities(stage string) bool {
	return isCircuit(stage) && m.Circuit.HasProbabilities()
}

// Probabilities returns the probability of class k on row r at [r×classes + k].
func (m *Model) Probabilities(t *table.Table, o PredictOptions) ([]float32, error) {
	if !m.HasProbabilities(o.Stage) {
		return nil, ErrNoProbabilities
	}
	columns, err := m.bind(t, o)
	if err != nil {
		return nil, err
	}
	out := make([]float32, t.Rows*len(m.Classes()))
	m.evaluator(o.Kernels).Probabilities(columns, out)
	return out, nil
}

// ErrNoProbabilities is the error of Probabilities for a model or stage that only gives a class.
var ErrNoProbabilities = errors.New("only the circuit of a model with weighted dendrites gives probabilities")

// Inputs lists the columns that the circuit reads, in the order in which Row takes them.
func (m *Model) Inputs() []table.Field { return m.Circuit.Fields() }

// Row returns the circuit's class for one row, as an index into Classes. The row holds a value for
// each of Inputs: a number, the result of [table.Field.Category], or NaN if it is missing.
//
// After the first call it allocates nothing.
func (m *Model) Row(x []float32) int { return m.evaluator(kernels.Auto).Row(x) }

// evaluator is a circuit made ready for a kernel set.
type evaluator struct {
	*circuit.Evaluator
	circuit *circuit.Circuit
	set     kernels.Set
}

func (m *Model) evaluator(set kernels.Set) *evaluator {
	e, _ := m.prepared.Load().(*evaluator)
	if set = set.Resolve(); e == nil || e.circuit != m.Circuit || e.set != set {
		e = &evaluator{circuit.NewEvaluator(m.Circuit, set), m.Circuit, set}
		m.prepared.Store(e)
	}
	return e
}

func (m *Model) bind(t *table.Table, o PredictOptions) ([][]float32, error) {
	fields, err := m.Fields(o.Stage)
	if err != nil {
		return nil, err
	}
	if err := o.Kernels.Check(); err != nil {
		return nil, err
	}
	columns, _, err := t.Bind(fields)
	return columns, err
}

// Truth returns each row's label as an index into Classes, or -1 for a class that the model lacks.
func (m *Model) Truth(t *table.Table) ([]int32, error) {
	if t.Label == nil {
		return nil, fmt.Errorf("the data lacks the label column %q", m.Label)
	}
	class := make([]int32, len(t.Label.Names))
	for k, name := range t.Label.Names {
		class[k] = int32(slices.Index(m.Classes(), name))
	}
	truth := make([]int32, len(t.Label.Index))
	for i, k := range t.Label.Index {
		truth[i] = class[k]
	}
	return truth, nil
}
