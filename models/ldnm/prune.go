package ldnm

import (
	"slices"

	"github.com/dendra/dendra/circuit"
)

// State is what a synapse becomes when its sigmoid is made a step at θ = q/w.
type State int

// The four states.
const (
	Constant0 State = iota
	Constant1
	Direct  // on when x ≥ θ
	Inverse // on when x < θ
)

// Synapse returns the state and θ of the synapse of a feature on a dendrite. The state comes from
// the comparison at both ends of the feature's range, which also settles w = 0, q = 0 and w = q.
func (n *Neuron) Synapse(feature, dendrite int) (state State, theta float64) {
	at := feature*n.Dendrites + dendrite
	w, q := float64(n.W[at]), float64(n.Q[at])
	on := func(x float64) bool { return w*x > q || (w*x == q && w >= 0) }
	low, high := on(0), on(1)
	if f := n.Features[feature]; f.Low == f.High {
		high = low
	}
	switch {
	case low && high:
		return Constant1, 0
	case high:
		return Direct, q / w
	case low:
		return Inverse, q / w
	}
	return Constant0, 0
}

// alive lists the dendrites that hold no constant 0.
func (n *Neuron) alive() (dendrites []int) {
	for j := range n.Dendrites {
		dead := false
		for i := 0; i < len(n.Features) && !dead; i++ {
			state, _ := n.Synapse(i, j)
			dead = state == Constant0
		}
		if !dead {
			dendrites = append(dendrites, j)
		}
	}
	return dendrites
}

// Pruned returns the model without its constant-1 synapses, and without the dendrites that hold a
// constant 0. The synapses that remain are still soft.
func (m *Model) Pruned() *Model {
	const alwaysOn = -10 // the q of a synapse with w = 0 whose output rounds to 1
	pruned := &Model{Inputs: m.Inputs, Default: m.Default}
	for _, n := range m.Neurons {
		alive := n.alive()
		p := Neuron{Class: n.Class, Dendrites: len(alive)}
		for i, f := range n.Features {
			w, q, used := make([]float32, len(alive)), slices.Repeat([]float32{alwaysOn}, len(alive)), false
			for k, j := range alive {
				if state, _ := n.Synapse(i, j); state != Constant1 {
					w[k], q[k], used = n.W[i*n.Dendrites+j], n.Q[i*n.Dendrites+j], true
				}
			}
			if used {
				p.Features, p.W, p.Q = append(p.Features, f), append(p.W, w...), append(p.Q, q...)
			}
		}
		pruned.Neurons = append(pruned.Neurons, p)
	}
	pruned.Compact()
	return pruned
}

// Circuit makes each synapse a comparator on the raw input, each dendrite an AND and each membrane
// an OR. The result is not yet simplified.
func (m *Model) Circuit(classes []string) *circuit.Circuit {
	c := &circuit.Circuit{Classes: classes, Decision: circuit.RuleList, Default: m.Default}
	for _, field := range m.Inputs {
		c.Inputs = append(c.Inputs, circuit.Input{Field: field})
	}
	for _, n := range m.Neurons {
		for _, j := range n.alive() {
			and := circuit.Dendrite{Class: n.Class}
			for i, f := range n.Features {
				state, theta := n.Synapse(i, j)
				if state == Constant1 {
					continue
				}
				test := circuit.Comparator{Test: circuit.Is, Source: f.Input, Level: int64(f.Category)}
				if m.Inputs[f.Input].Categories == nil {
					test = circuit.Comparator{Test: circuit.AtLeast, Source: f.Input, Threshold: f.threshold(theta)}
				}
				and.Literals = append(and.Literals, circuit.Literal{Comparator: len(c.Comparators), Not: state == Inverse})
				c.Comparators = append(c.Comparators, test)
			}
			c.Dendrites = append(c.Dendrites, and)
		}
	}
	return c
}
