//go:build !cuda

package graph_test

import (
	"context"
	"fmt"
	"log"
	"math/rand/v2"

	G "gorgonia.org/gorgonia"
	gt "gorgonia.org/tensor"

	"github.com/dendra/dendra/models"
	"github.com/dendra/dendra/tensor/gorgo"
	"github.com/dendra/dendra/train"
	"github.com/dendra/dendra/train/graph"
)

// A neuron learns exclusive or, in a graph that Gorgonia differentiates and updates.
func ExampleNeuron() {
	const dendrites = 6
	g := G.NewGraph()
	node := func(name string, values []float32, shape ...int) *G.Node {
		return G.NodeFromAny(g, gt.New(gt.WithShape(shape...), gt.WithBacking(values)), G.WithName(name))
	}
	random := rand.New(rand.NewPCG(1, 2)) // Gorgonia's own initialisers take their seed from the clock
	start := func() (values []float32) {
		for range 2 * dendrites {
			values = append(values, random.Float32()-0.5)
		}
		return values
	}
	x, target := node("x", []float32{0, 0, 0, 1, 1, 0, 1, 1}, 4, 2), node("target", []float32{0, 1, 1, 0}, 4)
	w, q := node("w", start(), 2, dendrites), node("q", start(), 2, dendrites)

	output := G.Must(graph.Neuron(x, w, q))
	var seen G.Value
	G.Read(output, &seen)
	cost := G.Must(G.Mean(G.Must(G.Square(G.Must(G.Sub(output, target))))))
	if _, err := G.Grad(cost, w, q); err != nil {
		log.Fatal(err)
	}

	machine, solver := G.NewTapeMachine(g, G.BindDualValues(w, q)), G.NewAdamSolver(G.WithLearnRate(0.05))
	defer func() { _ = machine.Close() }()
	for range 300 {
		if err := machine.RunAll(); err != nil {
			log.Fatal(err)
		}
		if err := solver.Step(G.NodesToValueGrads(G.Nodes{w, q})); err != nil {
			log.Fatal(err)
		}
		machine.Reset()
	}
	fmt.Printf("%.0f\n", seen.Data())
	// Output: [0 1 1 0]
}

// Training and predicting need no graph: package gorgo turns tensors into tables.
func Example_tensors() {
	const rows = 400
	random := rand.New(rand.NewPCG(1, 2))
	values, hot := make([]float32, 2*rows), make([]bool, rows)
	for i := range hot {
		values[i], values[rows+i] = 100*random.Float32(), random.Float32()
		hot[i] = values[i] > 60 && values[rows+i] < 0.5
	}
	// The transpose of features × rows is stored by columns, so the table shares its memory.
	x := gt.New(gt.WithShape(2, rows), gt.WithBacking(values))
	if err := x.T(); err != nil {
		log.Fatal(err)
	}
	data, err := gorgo.Table(x, gt.New(gt.WithBacking(hot)), "load", "fan")
	if err != nil {
		log.Fatal(err)
	}
	recipe, err := train.NewRecipe(train.Values{"optimizer": "adam"})
	if err != nil {
		log.Fatal(err)
	}
	fit, err := train.Fit(context.Background(), data, recipe, train.Options{})
	if err != nil {
		log.Fatal(err)
	}

	fresh, err := gorgo.Table(gt.New(gt.WithShape(3, 2), gt.WithBacking([]float64{90, 0.1, 90, 0.9, 20, 0.1})), nil, "load", "fan")
	if err != nil {
		log.Fatal(err)
	}
	classes, err := fit.Model.Predict(fresh, models.PredictOptions{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(gt.New(gt.WithBacking(classes)), fit.Model.Classes())
	// Output: [1  0  0] [false true]
}
