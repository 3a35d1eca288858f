package testkit

import "math"

// Membrane is V of a logic dendritic neuron on one row, in float64 and as the paper writes it. It
// shares no code with the kernels. A point holds w, then q, each as features × dendrites.
func Membrane(point, x []float32) (v float64) {
	w, q := point[:len(point)/2], point[len(point)/2:]
	dendrites := len(w) / len(x)
	for j := range dendrites {
		z := 1.0
		for i := range x {
			z *= sigmoid(5 * (float64(w[i*dendrites+j])*float64(x[i]) - float64(q[i*dendrites+j])))
		}
		v += z
	}
	return v
}

// Output is the soma's output for a membrane.
func Output(v float64) float64 { return sigmoid(5 * (v - 0.5)) }

// Fitness is Σ (T − O)² / (2·rows).
func Fitness(point []float32, rows [][]float32, positive []bool) (sum float64) {
	for r, x := range rows {
		miss := Output(Membrane(point, x))
		if positive[r] {
			miss--
		}
		sum += miss * miss
	}
	return sum / float64(2*len(rows))
}

func sigmoid(z float64) float64 { return 1 / (1 + math.Exp(-z)) }
