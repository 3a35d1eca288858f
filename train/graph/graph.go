//go:build !cuda

// Package graph makes the logic dendritic neuron an op in a Gorgonia graph. It runs on the vector
// kernels, and has a gradient for its inputs, weights and thresholds.
//
// The build tag cuda leaves it out, since Gorgonia takes that tag for its own back end, which needs cgo.
//
// It may import kernels and tensor/team. The command does not link it.
package graph

import (
	"errors"
	"fmt"

	"gorgonia.org/gorgonia"
	gt "gorgonia.org/tensor"

	"github.com/dendra/dendra/kernels"
)

// Membrane returns the vector V = Σ_j Π_i σ(k·(w[i,j]·x[i] − q[i,j])), with a value for each row of x.
//
// x is rows × features, and w and q are features × dendrites. All are float32. The paper's inputs lie
// in [0, 1], but any are allowed: running the graph fails only on NaN or a value beyond ±1e9.
func Membrane(x, w, q *gorgonia.Node) (*gorgonia.Node, error) {
	if x == nil || w == nil || q == nil {
		return nil, errors.New("a neuron's x, w or q is nil")
	}
	for i, n := range []*gorgonia.Node{x, w, q} {
		if n.Dims() != 2 || n.Dtype() != gt.Float32 {
			return nil, fmt.Errorf("a neuron's %s must be a float32 matrix, and is %v of shape %v", operandNames[i], n.Dtype(), n.Shape())
		}
	}
	s := shape{rows: x.Shape()[0], features: x.Shape()[1], dendrites: w.Shape()[1]}
	if w.Shape()[0] != s.features || q.Shape()[0] != s.features || q.Shape()[1] != s.dendrites || min(s.rows, s.features, s.dendrites) < 1 {
		return nil, fmt.Errorf("x is %v, w %v and q %v, but must be rows × features, and features × dendrites twice", x.Shape(), w.Shape(), q.Shape())
	}
	return gorgonia.ApplyOp(membraneOp{s.op("membrane", 3, s.membranes, s.rows), s}, x, w, q)
}

// Logit returns k·(V − γ) for the [Membrane], which suits a cross-entropy loss.
func Logit(x, w, q *gorgonia.Node) (*gorgonia.Node, error) {
	v, err := Membrane(x, w, q)
	if err == nil {
		v, err = gorgonia.Sub(v, gorgonia.NewConstant(float32(kernels.Gamma)))
	}
	if err != nil {
		return nil, err
	}
	return gorgonia.Mul(v, gorgonia.NewConstant(float32(kernels.Slope)))
}

// Neuron returns the soma's output σ(k·(V − γ)) for the [Membrane].
func Neuron(x, w, q *gorgonia.Node) (*gorgonia.Node, error) {
	logit, err := Logit(x, w, q)
	if err != nil {
		return nil, err
	}
	return gorgonia.Sigmoid(logit)
}
