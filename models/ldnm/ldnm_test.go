package ldnm

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/dendra/dendra/circuit"
	"github.com/dendra/dendra/kernels"
	"github.com/dendra/dendra/tensor/table"
	"github.com/dendra/dendra/tensor/testkit"
)

func TestSynapseStates(t *testing.T) {
	for _, c := range []struct {
		w, q float32
		want State
	}{
		{1, 0.5, Direct}, {-1, -0.5, Inverse}, {1, -0.5, Constant1}, {-0.5, -1, Constant1}, {0.5, 1, Constant0}, {-1, 0.5, Constant0},
		// The edges that the paper's six cases leave out.
		{0, -1, Constant1}, {0, 1, Constant0}, {0, 0, Constant1}, {1, 0, Constant1}, {-1, 0, Constant0}, {1.5, 1.5, Direct}, {-1.5, -1.5, Inverse},
	} {
		n := Neuron{Features: []Feature{{High: 1}}, Dendrites: 1, W: []float32{c.w}, Q: []float32{c.q}}
		if got, _ := n.Synapse(0, 0); got != c.want {
			t.Errorf("w %v, q %v: state %d, want %d", c.w, c.q, got, c.want)
		}
	}
}

// Each stage is checked against its definition, worked out on the scaled row in float64.
func TestStagesFollowTheirDefinitions(t *testing.T) {
	inputs := []table.Field{{Name: "a", Fill: 3}, {Name: "b", Categories: []string{"x", "y", "z"}}, {Name: "c", Fill: 5}, {Name: "d", Fill: -1}}
	features := []Feature{{Input: 0, Low: -4, High: 12}, {Input: 1, Category: 2, High: 1}, {Input: 2, Low: 5, High: 5}, {Input: 3, Low: -2, High: 0}}
	rapid.Check(t, func(t *rapid.T) {
		r := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		m := &Model{Inputs: inputs, Default: 2}
		for class := range 2 {
			n := Neuron{Class: class, Features: features, Dendrites: rapid.IntRange(1, 6).Draw(t, "dendrites")}
			for range len(features) * n.Dendrites { // few values, so that w = 0, q = 0, w = q and x = θ all happen
				n.W, n.Q = append(n.W, float32(r.IntN(7)-3)/2), append(n.Q, float32(r.IntN(6)-3)/2)
			}
			m.Neurons = append(m.Neurons, n)
		}
		const rows = 400
		data := &table.Table{Rows: rows}
		for i, field := range inputs {
			column := table.Column{Name: field.Name, Categories: field.Categories}
			for range rows {
				x := []float32{float32(r.IntN(24) - 8), float32(r.IntN(3)), float32(r.IntN(9)), float32(r.IntN(12)-10) / 4}[i]
				column.Values = append(column.Values, []float32{x, table.Missing()}[r.IntN(10)/9])
			}
			data.Columns = append(data.Columns, column)
		}
		c := m.Circuit([]string{"p", "q", "r"})
		c.Simplify()
		for _, stage := range []string{"neuron", "pruned", "circuit"} {
			got := make([]int32, rows)
			if stage == "circuit" {
				columns, _, _ := data.Bind(c.Fields())
				circuit.NewEvaluator(c, kernels.Auto).Classify(columns, got)
			} else {
				columns, _, _ := data.Bind(m.Reads(stage))
				m.Classify(kernels.Auto, stage, columns, got)
			}
			for row := range rows {
				if want, sure := classify(m, stage, scaled(data, inputs, features, row)); sure && int(got[row]) != want {
					t.Fatalf("%s gives row %d the class %d, want %d", stage, row, got[row], want)
				}
			}
		}
	})
}

func scaled(data *table.Table, inputs []table.Field, features []Feature, row int) []float32 {
	x := make([]float32, len(features))
	for i, f := range features {
		switch raw := data.Columns[f.Input].Values[row]; {
		case inputs[f.Input].Categories != nil:
			if raw == float32(f.Category) {
				x[i] = 1
			}
		case f.High > f.Low:
			if raw != raw {
				raw = inputs[f.Input].Fill
			}
			x[i] = min(max((raw-f.Low)/(f.High-f.Low), 0), 1)
		}
	}
	return x
}

func classify(m *Model, stage string, x []float32) (class int, sure bool) {
	for _, n := range m.Neurons {
		v := 0.0
		for j := range n.Dendrites {
			z := 1.0
			for i, f := range n.Features {
				w, q := n.W[i*n.Dendrites+j], n.Q[i*n.Dendrites+j]
				step := func(x float32) float64 {
					if w > 0 && x >= q/w || w < 0 && x < q/w || w == 0 && q <= 0 {
						return 1
					}
					return 0
				}
				if constant := step(0) == step(1) || f.Low == f.High; stage == "circuit" || stage == "pruned" && constant {
					z *= step(x[i])
				} else {
					z *= testkit.Membrane([]float32{w, q}, x[i:i+1])
				}
			}
			v += z
		}
		if near := math.Abs(v-0.5) < 1e-4; near || v > 0.5 {
			return n.Class, !near
		}
	}
	return m.Default, true
}

func TestValidateRefusesBrokenModels(t *testing.T) {
	for name, spoil := range map[string]func(*Neuron){
		"nothing":   func(*Neuron) {},
		"class":     func(n *Neuron) { n.Class = 2 },
		"dendrites": func(n *Neuron) { n.Dendrites = 1 << 40 },
		"q":         func(n *Neuron) { n.Q = nil },
		"w":         func(n *Neuron) { n.W[0] = float32(math.Inf(1)) },
		"input":     func(n *Neuron) { n.Features[0].Input = 1 },
		"range":     func(n *Neuron) { n.Features[0].Low = 2 },
	} {
		n := Neuron{Features: []Feature{{High: 1}}, Dendrites: 2, W: []float32{1, 1}, Q: slices.Repeat([]float32{0}, 2)}
		spoil(&n)
		if err := (&Model{Inputs: []table.Field{{Name: "x"}}, Neurons: []Neuron{n}}).Validate(2); (err == nil) != (name == "nothing") {
			t.Errorf("with %s spoilt: %v", name, err)
		}
	}
}
