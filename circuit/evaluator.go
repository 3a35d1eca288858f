package circuit

import (
	"math"

	"github.com/dendra/dendra/kernels"
)

// Evaluator applies a circuit. Many goroutines may use one at a time.
type Evaluator struct {
	circuit *Circuit
	set     kernels.Set
}

// NewEvaluator prepares a valid circuit, which must not change afterwards.
func NewEvaluator(c *Circuit, set kernels.Set) *Evaluator { return &Evaluator{c, set} }

// Row returns the class of one row. The values match [Circuit.Fields]: a category is its index
// and NaN is missing.
func (e *Evaluator) Row(x []float32) int { return e.circuit.Trace(x).Class }

func (e *Evaluator) each(columns [][]float32, rows int, visit func(int, Trace)) {
	x := make([]float32, len(columns))
	for r := range rows {
		for i := range x {
			x[i] = columns[i][r]
		}
		visit(r, e.circuit.Trace(x))
	}
}

// Classify writes the class of each of the first len(out) rows. The columns match [Circuit.Fields].
func (e *Evaluator) Classify(columns [][]float32, out []int32) {
	e.each(columns, len(out), func(r int, t Trace) { out[r] = int32(t.Class) })
}

// HasProbabilities reports whether the circuit is a Vote whose scores have a scale.
func (c *Circuit) HasProbabilities() bool { return c.Decision == Vote && c.Scale > 0 }

// Probabilities writes the probability of class k on row r to out[r*classes+k]. A circuit without
// probabilities gives 1 to the class that it predicts.
func (e *Evaluator) Probabilities(columns [][]float32, out []float32) {
	classes := len(e.circuit.Classes)
	clear(out)
	e.each(columns, len(out)/classes, func(r int, t Trace) {
		p := out[r*classes:][:classes]
		p[t.Class] = 1
		if !e.circuit.HasProbabilities() {
			return
		}
		var total float32
		for k, s := range t.Scores {
			p[k] = float32(math.Exp(e.circuit.Scale * float64(s-t.Scores[t.Class])))
			total += p[k]
		}
		for k := range p {
			p[k] /= total
		}
	})
}
