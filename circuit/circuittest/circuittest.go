// Package circuittest makes seeded random circuits and rows, for tests and benchmarks.
//
// It may import tensor and circuit.
package circuittest

import (
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/dendra/dendra/circuit"
	"github.com/dendra/dendra/tensor/table"
)

// Shape is the size of a circuit whose inputs are standard normal numbers.
type Shape struct {
	Decision                                circuit.Decision
	Classes, Inputs, Comparators, Dendrites int
	// Literals is the number in each dendrite.
	Literals int
	// Sums, if not 0, puts every comparator behind one of that many polynomials of the given Degree, 1 or 2.
	Sums, Degree int
}

func newRandom(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 0xdead)) }

// Circuit returns a simplified circuit of the shape.
func (s Shape) Circuit(seed uint64) *circuit.Circuit {
	r, c := newRandom(seed), &circuit.Circuit{Decision: s.Decision}
	for k := range s.Classes {
		c.Classes = append(c.Classes, fmt.Sprint("class ", k))
	}
	for i := range s.Inputs {
		c.Inputs = append(c.Inputs, circuit.Input{Field: table.Field{Name: fmt.Sprint("input ", i)}})
		c.Codes = append(c.Codes, circuit.Code{Input: i, Shift: 7, Low: -512, High: 511})
	}
	for range s.Sums {
		var sum circuit.Sum
		for i := range s.Inputs {
			sum.Terms = append(sum.Terms, circuit.Term{Weight: r.Int64N(1<<16) - 1<<15, Factors: []int{i}})
			for j := 0; j <= i && s.Degree > 1; j++ {
				sum.Terms = append(sum.Terms, circuit.Term{Weight: r.Int64N(256) - 128, Factors: []int{j, i}})
			}
		}
		c.Sums = append(c.Sums, sum)
	}
	for i := range s.Comparators {
		k := circuit.Comparator{Test: circuit.AtLeast, Source: i % s.Inputs, Threshold: float32(r.NormFloat64())}
		if s.Sums > 0 {
			k = circuit.Comparator{Test: circuit.SumAtLeast, Source: i % s.Sums, Level: int64(r.NormFloat64() * (1 << 23))}
		}
		c.Comparators = append(c.Comparators, k)
	}
	for i := range s.Dendrites {
		d := circuit.Dendrite{Class: 1 + i*(s.Classes-1)/s.Dendrites}
		for j := range s.Literals {
			at := (i*s.Literals + j) % s.Comparators
			d.Literals = append(d.Literals, circuit.Literal{Comparator: at, Not: r.IntN(2) == 0})
		}
		c.Dendrites = append(c.Dendrites, d)
	}
	addVotes(r, c, 7)
	c.Simplify()
	return c
}

// Rows returns standard normal columns for a circuit.
func Rows(seed uint64, c *circuit.Circuit, rows int) [][]float32 {
	r, columns := newRandom(seed), make([][]float32, len(c.Inputs))
	for i := range columns {
		columns[i] = make([]float32, rows)
		for row := range rows {
			columns[i][row] = float32(r.NormFloat64())
		}
	}
	return columns
}

// Row returns one row of some columns.
func Row(columns [][]float32, row int) []float32 {
	x := make([]float32, len(columns))
	for i, column := range columns {
		x[i] = column[row]
	}
	return x
}

func addVotes(r *rand.Rand, c *circuit.Circuit, most int32) {
	if c.Decision != circuit.Vote {
		return
	}
	weights := func() (w []int32) {
		for range c.Classes {
			w = append(w, r.Int32N(2*most+1)-most)
		}
		return w
	}
	c.Bias, c.Scale = weights(), float64(r.IntN(3))/float64(2*most)
	for i := range c.Dendrites {
		c.Dendrites[i].Class, c.Dendrites[i].Weights = 0, weights()
	}
}

// awkwardNames are keywords, collide once cleaned, close comments and strings, or look like indices.
var awkwardNames = []string{
	"module", "int", "signal", "a b", "a_b", "A-B", "a__b_", "*/ x /*", "end\n-- `define", `"'''"""\`, "??/", "1", "0", "2",
	"größe", "数", "</text><script>&", "clk", "in_valid", "%d%s{}", " ", "synthesis translate_off", "\x1b[2J\u202e", "=1+1", "class",
}

// awkwardNumbers are hard to print, scale or compare.
var awkwardNumbers = []float32{
	0, float32(math.Copysign(0, -1)), 1, -1, 0.1, -0.3, 2.5, 16777216, 1e-45, -1e-45, 1.1754944e-38, 7.038531e-26,
	math.MaxFloat32, -math.MaxFloat32, 1e20,
}

func pick[T any](r *rand.Rand, list ...T) T { return list[r.IntN(len(list))] }

func names(r *rand.Rand, n int) (list []string) {
	for _, i := range r.Perm(len(awkwardNames))[:n] {
		list = append(list, awkwardNames[i])
	}
	return list
}

// Awkward returns a small valid circuit, not simplified, that may have any feature of the form,
// with names and numbers that exports tend to get wrong.
func Awkward(seed uint64) *circuit.Circuit {
	r := newRandom(seed)
	c := &circuit.Circuit{Classes: names(r, pick(r, 1, 2, 2, 2, 3, 4, 5, 9)), Decision: circuit.RuleList}
	c.Default = r.IntN(len(c.Classes))
	for _, name := range names(r, 1+r.IntN(6)) {
		addInput(r, c, name)
	}
	for range pick(r, 0, 0, 1, 3) {
		addSum(r, c)
	}
	for range pick(r, 0, 1, 3, 6, 6, 12, 12, 24) {
		d := circuit.Dendrite{Class: r.IntN(len(c.Classes))}
		for range pick(r, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 3, 4, 4, r.IntN(6)) {
			d.Literals = append(d.Literals, circuit.Literal{Comparator: r.IntN(len(c.Comparators)), Not: r.IntN(2) == 0})
		}
		c.Dendrites = append(c.Dendrites, d)
	}
	c.Decision = pick(r, circuit.RuleList, circuit.Vote)
	addVotes(r, c, pick[int32](r, 1, 3, 100, 1<<24))
	return c
}

func addInput(r *rand.Rand, c *circuit.Circuit, name string) {
	i, in := len(c.Inputs), circuit.Input{Field: table.Field{Name: name}}
	if r.IntN(4) == 0 {
		in.Categories = names(r, 1+r.IntN(4))
		for k := range in.Categories {
			c.Comparators = append(c.Comparators, circuit.Comparator{Test: circuit.Is, Source: i, Level: int64(k)})
			c.Codes = append(c.Codes, circuit.Code{Input: i, Category: k})
		}
		c.Inputs = append(c.Inputs, in)
		return
	}
	exponent, wild := pick(r, 0, 0, 0, 9, -12, 70), r.IntN(5) == 0
	number := func() float32 {
		if wild {
			return pick(r, awkwardNumbers...)
		}
		return float32(math.Ldexp(r.NormFloat64()+0.5, exponent))
	}
	in.Fill = number()
	for range 1 + r.IntN(4) {
		c.Comparators = append(c.Comparators, circuit.Comparator{Test: circuit.AtLeast, Source: i, Threshold: number()})
	}
	width := pick(r, 0, 2, 5, 9, 9, 14, 26)
	low := -r.Int64N(2 << width)
	high := low + r.Int64N(4<<width)
	c.Codes = append(c.Codes, circuit.Code{Input: i, Shift: width - exponent, Low: low, High: high, Zero: pick(r, 0, low, (low+high)/2)})
	c.Inputs = append(c.Inputs, in)
}

func addSum(r *rand.Rand, c *circuit.Circuit) {
	at, most := len(c.Sums), pick[int64](r, 2, 100, 1<<20)
	c.Sums = append(c.Sums, circuit.Sum{})
	for range r.IntN(14) {
		term := circuit.Term{Weight: r.Int64N(2*most+1) - most}
		for range pick(r, 0, 1, 1, 1, 2, 2, 3) {
			term.Factors = append(term.Factors, r.IntN(len(c.Codes)))
		}
		terms := c.Sums[at].Terms
		if c.Sums[at].Terms = append(terms, term); c.Validate() != nil {
			c.Sums[at].Terms = terms
		}
	}
	columns := AwkwardRows(r.Uint64(), c, 4)
	for row := range 4 {
		level := c.Trace(Row(columns, row)).Sums[at] + r.Int64N(2)
		c.Comparators = append(c.Comparators, circuit.Comparator{Test: circuit.SumAtLeast, Source: at, Level: level})
	}
}

// AwkwardRows returns columns whose values lie on and about a circuit's thresholds and codes, with
// missing, unseen and extreme ones among them.
func AwkwardRows(seed uint64, c *circuit.Circuit, rows int) [][]float32 {
	r, columns := newRandom(seed), make([][]float32, len(c.Inputs))
	nan, inf := float32(math.NaN()), float32(math.Inf(1))
	for i, in := range c.Inputs {
		marks := []float32{in.Fill}
		for _, k := range c.Comparators {
			if k.Test == circuit.AtLeast && k.Source == i {
				marks = append(marks, k.Threshold)
			}
		}
		for _, code := range c.Codes {
			for n := 0; code.Input == i && n < 6; n++ {
				marks = append(marks, float32(math.Ldexp(float64(code.Low+r.Int64N(code.High-code.Low+1)), -code.Shift)))
			}
		}
		for range rows {
			x := pick(r, marks...)
			x = pick(r, x, math.Nextafter32(x, -inf), math.Nextafter32(x, inf), x*float32(1+r.NormFloat64()), x*float32(1+r.NormFloat64()))
			if in.Categorical() {
				x = float32(r.IntN(len(in.Categories) + 1))
			}
			if r.IntN(8) == 0 {
				x = pick(r, nan, nan, inf, -inf, pick(r, awkwardNumbers...))
			}
			columns[i] = append(columns[i], x)
		}
	}
	return columns
}
