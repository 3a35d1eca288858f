//go:build !cuda

package graph_test

import (
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	G "gorgonia.org/gorgonia"
	gt "gorgonia.org/tensor"

	"github.com/dendra/dendra/kernels"
	"github.com/dendra/dendra/tensor/testkit"
	"github.com/dendra/dendra/train/graph"
)

// sample is a random neuron with rows. x lies in [0, spread], and w shrinks to match.
type sample struct {
	rows, features, dendrites int
	x, w, q, target           []float32
}

func newSample(rows, features, dendrites int, spread float32) sample {
	r := rand.New(rand.NewPCG(uint64(rows), uint64(features)))
	draw := func(n int, low, high float32) (values []float32) {
		for range n {
			values = append(values, low+(high-low)*r.Float32())
		}
		return values
	}
	s := sample{rows, features, dendrites, draw(rows*features, 0, spread), draw(features*dendrites, -1.5/spread, 1.5/spread), draw(features*dendrites, -1, 0.5), make([]float32, rows)}
	for i := range s.target {
		s.target[i] = float32(r.IntN(2))
	}
	return s
}

func input(g *G.ExprGraph, name string, dtype gt.Dtype, values []float32, shape ...int) *G.Node {
	t := gt.New(gt.Of(dtype), gt.WithShape(shape...))
	for i, v := range values {
		if dtype == gt.Float32 {
			t.Set(i, v)
		} else {
			t.Set(i, float64(v))
		}
	}
	return G.NewTensor(g, dtype, len(shape), G.WithShape(shape...), G.WithName(name), G.WithValue(t))
}

// composed is the neuron in Gorgonia's own ops, in float64. It has no product along an axis.
func composed(x, w, q *G.Node) (*G.Node, error) {
	rows, features, dendrites := x.Shape()[0], x.Shape()[1], w.Shape()[1]
	slope, gamma := G.NewConstant(5.0), G.NewConstant(0.5)
	x = G.Must(G.Reshape(x, gt.Shape{rows, features, 1}))
	w, q = G.Must(G.Reshape(w, gt.Shape{1, features, dendrites})), G.Must(G.Reshape(q, gt.Shape{1, features, dendrites}))
	z := G.Must(G.BroadcastSub(G.Must(G.BroadcastHadamardProd(x, w, []byte{2}, []byte{0})), q, nil, []byte{0}))
	logs := G.Must(G.Log(G.Must(G.Sigmoid(G.Must(G.Mul(z, slope))))))
	v := G.Must(G.Sum(G.Must(G.Exp(G.Must(G.Sum(logs, 1)))), 1))
	return G.Sigmoid(G.Must(G.Mul(G.Must(G.Sub(v, gamma)), slope)))
}

// gradients returns those of Σ (T − O)² for x, w and q.
func (s sample) gradients(t *testing.T, neuron func(x, w, q *G.Node) (*G.Node, error), dtype gt.Dtype, lisp bool) (all [3][]float64) {
	t.Helper()
	g := G.NewGraph()
	in := G.Nodes{input(g, "x", dtype, s.x, s.rows, s.features), input(g, "w", dtype, s.w, s.features, s.dendrites), input(g, "q", dtype, s.q, s.features, s.dendrites)}
	cost := G.Must(G.Sum(G.Must(G.Square(G.Must(G.Sub(G.Must(neuron(in[0], in[1], in[2])), input(g, "t", dtype, s.target, s.rows)))))))
	var machine G.VM
	if lisp {
		machine = G.NewLispMachine(g)
	} else if _, err := G.Grad(cost, in...); err != nil {
		t.Fatal(err)
	} else {
		machine = G.NewTapeMachine(g)
	}
	defer func() { _ = machine.Close() }()
	if err := machine.RunAll(); err != nil {
		t.Fatal(err)
	}
	for i, n := range in {
		value, err := n.Grad()
		if err != nil {
			t.Fatal(err)
		}
		if dtype == gt.Float32 {
			all[i] = widen(value.(*gt.Dense).Float32s())
		} else {
			all[i] = value.(*gt.Dense).Float64s()
		}
	}
	return all
}

func widen(values []float32) (wide []float64) {
	for _, v := range values {
		wide = append(wide, float64(v))
	}
	return wide
}

// agree allows an error of 1e-4 of the largest value.
func agree(t *testing.T, what string, got, want []float64) {
	t.Helper()
	size := max(slices.Max(want), -slices.Min(want))
	for i := range want {
		if size == 0 || !(math.Abs(got[i]-want[i]) <= 1e-4*size) {
			t.Fatalf("%s at %d is %g, want %g; the largest is %g", what, i, got[i], want[i], size)
		}
	}
}

func TestOpAgreesWithAutodiff(t *testing.T) {
	for _, s := range []sample{newSample(7, 3, 2, 1), newSample(700, 5, 7, 1), newSample(50, 16, 32, 1), newSample(100, 4, 3, 1e7), newSample(100, 4, 3, 1e-7)} {
		want := s.gradients(t, composed, gt.Float64, false)
		for _, lisp := range []bool{false, true} {
			for i, got := range s.gradients(t, graph.Neuron, gt.Float32, lisp) {
				agree(t, "the gradient of "+"xwq"[i:i+1], got, want[i])
			}
		}
	}
}

func TestOpAfterAnotherLayer(t *testing.T) {
	stacked := func(neuron func(x, w, q *G.Node) (*G.Node, error)) func(x, w, q *G.Node) (*G.Node, error) {
		return func(x, w, q *G.Node) (*G.Node, error) { return neuron(G.Must(G.Tanh(G.Must(G.Neg(x)))), w, q) }
	}
	s := newSample(40, 4, 5, 1)
	want := s.gradients(t, stacked(composed), gt.Float64, false)
	for _, lisp := range []bool{false, true} {
		for i, got := range s.gradients(t, stacked(graph.Neuron), gt.Float32, lisp) {
			agree(t, "the gradient of "+"xwq"[i:i+1], got, want[i])
		}
	}
}

func TestTrainingKernelsAgreeWithAutodiff(t *testing.T) {
	s := newSample(200, 9, 11, 1)
	want := s.gradients(t, composed, gt.Float64, false)
	block, column := kernels.NewBlock(s.features, s.rows), make([]float32, s.rows)
	for i := range s.features {
		for row := range column {
			column[row] = s.x[row*s.features+i]
		}
		block.SetFeature(i, column)
	}
	for row, target := range s.target {
		block.SetTarget(row, target == 1, 1)
	}
	for _, set := range kernels.Available() {
		pass, got := kernels.NewBackprop(set, s.features, s.dendrites), make([]float32, 2*len(s.w))
		pass.Load(slices.Concat(s.w, s.q))
		pass.Add(block, kernels.Dense)
		pass.Collect(got, 2)
		agree(t, "the gradient on "+set.String(), widen(got), slices.Concat(want[1], want[2]))
	}
}

func TestSingleRowsFeaturesAndDendrites(t *testing.T) {
	for _, s := range []sample{newSample(1, 3, 2, 1), newSample(5, 1, 2, 1), newSample(5, 3, 1, 1), newSample(5, 1, 1, 1)} {
		got := s.gradients(t, graph.Neuron, gt.Float32, false)
		cost := func() (sum float64) {
			for row, target := range s.target {
				miss := testkit.Output(testkit.Membrane(slices.Concat(s.w, s.q), s.x[row*s.features:][:s.features])) - float64(target)
				sum += miss * miss
			}
			return sum
		}
		for i, values := range [][]float32{s.x, s.w, s.q} {
			agree(t, "the gradient of "+"xwq"[i:i+1], got[i], testkit.Slopes(values, cost))
		}
	}
}

func TestThreadsChangeNothing(t *testing.T) {
	s := newSample(9000, 16, 32, 1)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	want := s.gradients(t, graph.Neuron, gt.Float32, false)
	runtime.GOMAXPROCS(3)
	for i, got := range s.gradients(t, graph.Neuron, gt.Float32, false) {
		if !slices.Equal(got, want[i]) {
			t.Errorf("the gradient of %c differs", "xwq"[i])
		}
	}
}

func TestTransposedInput(t *testing.T) {
	s, g := newSample(3, 2, 2, 1), G.NewGraph()
	x := input(g, "x", gt.Float32, []float32{s.x[0], s.x[2], s.x[4], s.x[1], s.x[3], s.x[5]}, 2, 3)
	v := G.Must(graph.Membrane(G.Must(G.Transpose(x)), input(g, "w", gt.Float32, s.w, 2, 2), input(g, "q", gt.Float32, s.q, 2, 2)))
	if err := G.NewTapeMachine(g).RunAll(); err != nil {
		t.Fatal(err)
	}
	var want []float64
	for row := range slices.Chunk(s.x, 2) {
		want = append(want, testkit.Membrane(slices.Concat(s.w, s.q), row))
	}
	agree(t, "V", widen(v.Value().Data().([]float32)), want)
}

func TestRefusals(t *testing.T) {
	g := G.NewGraph()
	x, w := input(g, "x", gt.Float32, []float32{1, float32(math.NaN())}, 3, 2), input(g, "w", gt.Float32, nil, 2, 4)
	failure := func(_ *G.Node, err error) error { return err }
	G.Must(graph.Neuron(x, w, w))
	for want, err := range map[string]error{
		"is nil":                     failure(graph.Neuron(x, w, nil)),
		"q must be a float32 matrix": failure(graph.Neuron(x, w, input(g, "q", gt.Float64, nil, 2, 4))),
		"x is (2, 4), w (2, 4)":      failure(graph.Neuron(w, w, w)),
		"x holds NaN at index 1":     G.NewTapeMachine(g).RunAll(),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}
