//go:build !cuda

package main

import (
	"fmt"
	"slices"

	G "gorgonia.org/gorgonia"
	gt "gorgonia.org/tensor"

	"github.com/dendra/dendra/bench/gradient/job"
	"github.com/dendra/dendra/kernels"
	"github.com/dendra/dendra/train/graph"
)

// A builder adds a job's neuron to a graph, and returns its output and its parameters.
type builder func(g *G.ExprGraph, j job.Job) (output *G.Node, parameters G.Nodes)

func input(g *G.ExprGraph, name string, values []float32, shape ...int) *G.Node {
	return G.NodeFromAny(g, gt.New(gt.WithShape(shape...), gt.WithBacking(slices.Clone(values))), G.WithName(name))
}

// composed takes all synapses of a feature as one matrix product, [k·x, −k] · [w; q]. That spares
// Gorgonia its slices and broadcasts, which copy.
func composed(g *G.ExprGraph, j job.Job) (output *G.Node, parameters G.Nodes) {
	var z *G.Node
	for i := range j.Features {
		var x []float32
		for _, row := range j.X {
			x = append(x, kernels.Slope*row[i], -kernels.Slope)
		}
		w, q := j.Point[i*j.Dendrites:][:j.Dendrites], j.Point[(j.Features+i)*j.Dendrites:][:j.Dendrites]
		synapses := input(g, fmt.Sprint("synapses", i), slices.Concat(w, q), 2, j.Dendrites)
		y := G.Must(G.Sigmoid(G.Must(G.Mul(input(g, fmt.Sprint("x", i), x, j.Rows, 2), synapses))))
		if parameters = append(parameters, synapses); z != nil {
			y = G.Must(G.HadamardProd(z, y))
		}
		z = y
	}
	v := G.Must(G.Sub(G.Must(G.Sum(z, 1)), G.NewConstant(float32(kernels.Gamma))))
	return G.Must(G.Sigmoid(G.Must(G.Mul(v, G.NewConstant(float32(kernels.Slope)))))), parameters
}

func withOp(g *G.ExprGraph, j job.Job) (*G.Node, G.Nodes) {
	half := len(j.Point) / 2
	w, q := input(g, "w", j.Point[:half], j.Features, j.Dendrites), input(g, "q", j.Point[half:], j.Features, j.Dendrites)
	return G.Must(graph.Neuron(input(g, "x", slices.Concat(j.X...), j.Rows, j.Features), w, q)), G.Nodes{w, q}
}

// model is a compiled graph of the fitness. It learns if it has a solver.
type model struct {
	machine    G.VM
	solver     G.Solver
	parameters []G.ValueGrad
	fitness    G.Value
}

func newModel(j job.Job, build builder, learn bool) (*model, error) {
	g, m := G.NewGraph(), &model{}
	output, parameters := build(g, j)
	squares := G.Must(G.Sum(G.Must(G.Square(G.Must(G.Sub(output, input(g, "target", j.Target, j.Rows)))))))
	fitness := G.Must(G.Mul(squares, G.NewConstant(0.5/float32(j.Rows))))
	G.Read(fitness, &m.fitness)
	if !learn {
		m.machine = G.NewTapeMachine(g)
		return m, nil
	}
	if _, err := G.Grad(fitness, parameters...); err != nil {
		return nil, err
	}
	m.machine, m.solver = G.NewTapeMachine(g, G.BindDualValues(parameters...)), G.NewVanillaSolver(G.WithLearnRate(job.Rate))
	m.parameters = G.NodesToValueGrads(parameters)
	return m, nil
}

// run returns the fitness, and then takes a step if the model learns.
func (m *model) run() (float64, error) {
	defer m.machine.Reset()
	err := m.machine.RunAll()
	if err != nil {
		return 0, err
	}
	if m.solver != nil {
		err = m.solver.Step(m.parameters)
	}
	return float64(m.fitness.Data().(float32)), err
}
