// Package ldnm holds the logic dendritic neuron model: its parameters, its forward pass, its pruning
// and its lowering to a circuit.
//
//	synapse   Y[i,j] = σ(k·(w[i,j]·x[i] − q[i,j]))
//	dendrite  Z[j]   = Π_i Y[i,j]
//	membrane  V      = Σ_j Z[j]
//	soma      O      = σ(k·(V − γ))
//
// It may import tensor, kernels and circuit.
package ldnm

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/dendra/dendra/kernels"
	"github.com/dendra/dendra/tensor/table"
)

// Kind names Model in a model file.
const Kind = "ldnm"

const stagePruned = "pruned"

// Model is a list of neurons. The first whose output reaches ½ gives a row its class. Two classes
// need one neuron, as in the paper, and each further class needs one more.
type Model struct {
	Inputs  []table.Field `json:"inputs"`
	Neurons []Neuron      `json:"neurons"`
	// Default is the class of a row on which no neuron fires.
	Default int `json:"default"`
}

// Neuron tells one class from the rest.
type Neuron struct {
	Class     int       `json:"class"`
	Features  []Feature `json:"features"`
	Dendrites int       `json:"dendrites"`
	// W and Q hold the synapse of feature i on dendrite j at i×Dendrites + j.
	W []float32 `json:"w"`
	Q []float32 `json:"q"`
}

// Kind returns [Kind].
func (*Model) Kind() string { return Kind }

// Stages lists the neuron as trained and the pruned neuron.
func (*Model) Stages() []string { return []string{"neuron", stagePruned} }

// Reads lists the columns that a stage needs.
func (m *Model) Reads(stage string) []table.Field { return m.stage(stage).Inputs }

func (m *Model) stage(name string) *Model {
	if name == stagePruned {
		return m.Pruned()
	}
	return m
}

// Classify writes each row's class at a stage to out. The columns match Reads.
func (m *Model) Classify(set kernels.Set, stage string, columns [][]float32, out []int32) {
	m = m.stage(stage)
	for i := range out {
		out[i] = int32(m.Default)
	}
	for _, n := range slices.Backward(m.Neurons) {
		n.membranes(set, m.Inputs, columns, len(out), func(first int, v []float32) {
			for i := range v {
				if v[i] >= kernels.Gamma {
					out[first+i] = int32(n.Class)
				}
			}
		})
	}
}

// membranes passes V to yield, a run of rows at a time.
func (n *Neuron) membranes(set kernels.Set, inputs []table.Field, columns [][]float32, rows int, yield func(first int, v []float32)) {
	size := min(rows, 4*kernels.Tile)
	block, buffer := kernels.NewBlock(len(n.Features), size), make([]float32, size)
	dendrites := kernels.NewDendrites(set, len(n.Features), n.Dendrites)
	dendrites.Load(slices.Concat(n.W, n.Q))
	for first := 0; first < rows; first += size {
		values := buffer[:min(size, rows-first)]
		for i, f := range n.Features {
			copy(values, columns[f.Input][first:])
			f.Scale(inputs[f.Input], values)
			block.SetFeature(i, values)
		}
		dendrites.Membrane(block, values)
		yield(first, values)
	}
}

// Compact drops the inputs that no feature reads.
func (m *Model) Compact() {
	var kept []table.Field
	position := map[int]int{}
	for i := range m.Neurons {
		n := &m.Neurons[i]
		n.Features = slices.Clone(n.Features)
		for k, f := range n.Features {
			if _, ok := position[f.Input]; !ok {
				position[f.Input] = len(kept)
				kept = append(kept, m.Inputs[f.Input])
			}
			n.Features[k].Input = position[f.Input]
		}
	}
	m.Inputs = kept
}

// Validate returns an error unless the model is safe to use with that many classes.
func (m *Model) Validate(classes int) error {
	if m.Default < 0 || m.Default >= classes {
		return fmt.Errorf("the neuron's default class %d does not exist", m.Default)
	}
	for i := range m.Neurons {
		if err := m.Neurons[i].validate(m.Inputs, classes); err != nil {
			return fmt.Errorf("neuron %d: %w", i+1, err)
		}
	}
	return nil
}

func (n *Neuron) validate(inputs []table.Field, classes int) error {
	switch features := len(n.Features); {
	case n.Class < 0 || n.Class >= classes:
		return fmt.Errorf("class %d does not exist", n.Class)
	case features == 0 || n.Dendrites < 1 || n.Dendrites > len(n.W) || len(n.W) != features*n.Dendrites || len(n.Q) != len(n.W):
		return fmt.Errorf("%d weights and %d thresholds do not fit %d features on %d dendrites", len(n.W), len(n.Q), features, n.Dendrites)
	}
	wild := func(x float32) bool { return !(math.Abs(float64(x)) <= 1e30) }
	if slices.ContainsFunc(n.W, wild) || slices.ContainsFunc(n.Q, wild) {
		return errors.New("a weight or threshold is beyond ±1e30")
	}
	for i, f := range n.Features {
		if f.Input < 0 || f.Input >= len(inputs) || f.Category < 0 || f.Category >= max(1, len(inputs[f.Input].Categories)) || !(f.Low <= f.High) {
			return fmt.Errorf("feature %d has no such input, category or range", i+1)
		}
	}
	return nil
}
