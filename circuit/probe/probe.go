// Package probe builds the rows on which a wrong copy of a circuit is likeliest to differ from it.
//
// For each literal it looks for a row on which the rest of the dendrite holds and that literal
// alone decides the class, and then sets the value on, just under and just over the threshold. It
// adds extreme and missing values. The rows depend on the circuit alone.
//
// It may import tensor, kernels and circuit.
package probe

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/dendra/dendra/circuit"
	"github.com/dendra/dendra/kernels"
)

// Reach says how well rows test a circuit's thresholds.
type Reach struct {
	Comparators int `json:"comparators"`
	// Pinned counts the comparators with two rows that have different classes and lie on either
	// side of the threshold with nothing between them. Moving such a threshold fails a row.
	// Those rows come first, two for each.
	Pinned int `json:"pinned"`
}

// Numbers returns rows of raw inputs, laid out as for [circuit.Evaluator.Row].
func Numbers(c *circuit.Circuit) ([][]float32, Reach) {
	p := prober{Circuit: c, classify: circuit.NewEvaluator(c, kernels.Auto).Classify}
	reach := p.run()
	rows := make([][]float32, len(p.rows))
	for r, row := range p.rows {
		rows[r] = narrow(row)
	}
	return rows, reach
}

// Integers returns rows of integers within the formats, laid out as for [circuit.Fixed.Class].
func Integers(q *circuit.Fixed) ([][]int64, Reach) {
	p := prober{Circuit: q.Circuit, fixed: q, classify: q.Classifier(kernels.Auto)}
	reach := p.run()
	var rows [][]int64
	for _, row := range p.rows {
		rows = append(rows, p.encode(row))
	}
	for i, in := range q.Inputs {
		if in.Categorical() {
			row := slices.Clone(rows[i%len(rows)])
			row[i] = q.Formats[i].Range().High
			rows = append(rows, row)
		}
	}
	return rows, reach
}

func narrow(row []float64) []float32 {
	x := make([]float32, len(row))
	for i, v := range row {
		x[i] = float32(v)
	}
	return x
}

type prober struct {
	*circuit.Circuit
	fixed    *circuit.Fixed // or nil
	classify func(columns [][]float32, out []int32)
	random   *rand.Rand
	edges    []edge
	marks    [][]float32 // values worth giving to each input
	codes    [][]circuit.Code
	pinned   []bool
	// deciding holds rows on which some literal decides the class. They lie on the borders between
	// classes, so they are where the search for more starts.
	deciding, pins, rows [][]float64
}

// edge holds the values about a comparator's threshold. For a category, under and over are others.
type edge struct{ under, on, over float64 }

func (p *prober) encode(row []float64) []int64 {
	integers := make([]int64, len(row))
	for i, x := range row {
		integers[i] = p.fixed.Encode(i, x)
	}
	return integers
}

func (p *prober) class(row []float64) int {
	if p.fixed != nil {
		return p.fixed.Class(p.encode(row))
	}
	return p.Trace(narrow(row)).Class
}

var infinity = float32(math.Inf(1))

func (p *prober) edge(i int) edge {
	k := p.Comparators[i]
	switch {
	case k.Test != circuit.AtLeast:
		return edge{float64(k.Level - 1), float64(k.Level), float64(k.Level + 1)}
	case p.fixed != nil:
		f, level := p.fixed.Formats[k.Source], p.fixed.Level(i)
		return edge{f.Value(level - 1), f.Value(level), f.Value(level + 1)}
	}
	return edge{float64(math.Nextafter32(k.Threshold, -infinity)), float64(k.Threshold), float64(math.Nextafter32(k.Threshold, infinity))}
}

// sides returns float32 values on which a comparator fails and holds.
func (e edge) sides() (fails, holds float32) {
	return min(float32(e.under), math.Nextafter32(float32(e.on), -infinity)), float32(e.on)
}

// candidates is the number of rows that are tried at a time.
const candidates = kernels.PlaneRows

func (p *prober) run() Reach {
	p.random, p.pinned = rand.New(rand.NewPCG(1, 2)), make([]bool, len(p.Comparators))
	p.marks, p.codes = make([][]float32, len(p.Inputs)), make([][]circuit.Code, len(p.Inputs))
	for i, k := range p.Comparators {
		if p.edges = append(p.edges, p.edge(i)); k.Test != circuit.SumAtLeast {
			fails, holds := p.edges[i].sides()
			p.marks[k.Source] = append(p.marks[k.Source], fails, holds)
		}
	}
	for _, code := range p.Codes {
		p.codes[code.Input] = append(p.codes[code.Input], code)
	}
	p.literals()
	p.sums()
	p.extremes()
	p.rows = append(p.pins, p.rows...)
	return Reach{Comparators: len(p.Comparators), Pinned: len(p.pins) / 2}
}

// draw returns a random value for an input.
func (p *prober) draw(input int) float32 {
	marks, codes, in := p.marks[input], p.codes[input], p.Inputs[input]
	switch {
	case len(marks) > 0 && (len(codes) == 0 || p.random.IntN(2) == 0):
		return marks[p.random.IntN(len(marks))]
	case in.Categorical():
		return float32(p.random.IntN(len(in.Categories) + 1))
	case len(codes) == 0:
		return in.Fill
	}
	// Real rows lie about the median, in a part of the code's range whose size is not known.
	code := codes[p.random.IntN(len(codes))]
	anywhere := math.Ldexp(float64(code.Low+p.random.Int64N(code.High-code.Low+2)), -code.Shift)
	return float32(float64(in.Fill) + math.Ldexp(anywhere-float64(in.Fill), -p.random.IntN(3)))
}

// newRow returns a random row, or as often a deciding row with some values changed.
func (p *prober) newRow() []float64 {
	row, keep := make([]float64, len(p.Inputs)), 0.0
	if len(p.deciding) > 0 && p.random.IntN(4) > 0 {
		copy(row, p.deciding[p.random.IntN(len(p.deciding))])
		keep = 1 - p.random.Float64()*p.random.Float64()
	}
	for i := range row {
		if p.random.Float64() >= keep {
			row[i] = float64(p.draw(i))
		}
	}
	return row
}

// satisfy returns x if it meets a literal on an input, and otherwise a value that does.
func (p *prober) satisfy(l circuit.Literal, x float32) float32 {
	fails, holds := p.edges[l.Comparator].sides()
	switch bit := x == holds || x > holds && p.Comparators[l.Comparator].Test == circuit.AtLeast; {
	case bit != l.Not:
		return x
	case l.Not:
		return fails
	}
	return holds
}

// literals finds a deciding row for each literal on an input, trying new candidates for those that
// lack one. In the end it takes a row on which the rest of the dendrite holds.
func (p *prober) literals() {
	const rounds = 12
	pool, done := make([][]float32, len(p.Inputs)), map[[2]int]bool{}
	for round := range rounds {
		for i := range pool {
			pool[i] = pool[i][:0]
		}
		for range candidates {
			for i, x := range p.newRow() {
				pool[i] = append(pool[i], float32(x))
			}
		}
		open := false
		for i, d := range p.Dendrites {
			var columns [][]float32
			for j, l := range d.Literals {
				if done[[2]int{i, j}] || p.Comparators[l.Comparator].Test == circuit.SumAtLeast {
					continue
				}
				if columns == nil {
					columns = p.constrain(pool, d)
				}
				done[[2]int{i, j}] = p.literal(columns, l.Comparator, round == rounds-1)
				open = open || !done[[2]int{i, j}]
			}
		}
		if !open {
			return
		}
	}
}

// constrain returns the pool, changed so that the dendrite's literals on inputs hold.
func (p *prober) constrain(pool [][]float32, d circuit.Dendrite) [][]float32 {
	columns := slices.Clone(pool)
	for _, l := range d.Literals {
		if k := p.Comparators[l.Comparator]; k.Test != circuit.SumAtLeast {
			column := make([]float32, candidates)
			for r, x := range columns[k.Source] {
				column[r] = p.satisfy(l, x)
			}
			columns[k.Source] = column
		}
	}
	return columns
}

// literal adds rows about a comparator's threshold if it decides on a candidate, or if it must.
func (p *prober) literal(columns [][]float32, comparator int, must bool) bool {
	input, e := p.Comparators[comparator].Source, p.edges[comparator]
	var classes [2][candidates]int32
	own := columns[input]
	fails, holds := e.sides()
	for side, x := range []float32{fails, holds} {
		columns[input] = slices.Repeat([]float32{x}, candidates)
		p.classify(columns, classes[side][:])
	}
	columns[input] = own
	found, start := -1, p.random.IntN(candidates)
	for n := 0; n < candidates && found < 0; n++ {
		if r := (start + n) % candidates; classes[0][r] != classes[1][r] {
			found = r
		}
	}
	if found < 0 && !must {
		return false
	}
	row := make([]float64, len(columns))
	for i, column := range columns {
		row[i] = float64(column[max(found, 0)])
	}
	if p.vary(row, input, e.over, e.under, e.on); found >= 0 {
		p.deciding = append(p.deciding, p.rows[len(p.rows)-1-p.random.IntN(2)])
		if !p.pinned[comparator] {
			p.pin(comparator)
			p.vary(row, input, math.NaN())
		}
	}
	return true
}

// pin takes the last two rows as those that pin a comparator.
func (p *prober) pin(comparator int) {
	last := len(p.rows) - 2
	p.pinned[comparator], p.pins, p.rows = true, append(p.pins, p.rows[last:]...), p.rows[:last]
}

// vary adds a copy of the row for each value of an input.
func (p *prober) vary(row []float64, input int, values ...float64) {
	for _, x := range values {
		changed := slices.Clone(row)
		changed[input] = x
		p.rows = append(p.rows, changed)
	}
}

// extremes adds random rows, and rows with the ends of each range in one input and in all.
func (p *prober) extremes() {
	for range 64 {
		p.rows = append(p.rows, p.newRow())
	}
	ends := []float64{math.Inf(-1), math.Inf(1), math.NaN(), 0}
	if p.fixed == nil {
		ends = append(ends, math.Copysign(0, -1), -math.MaxFloat32, math.MaxFloat32, -math.SmallestNonzeroFloat32, math.SmallestNonzeroFloat32, 0.5)
	}
	for _, x := range ends {
		p.rows = append(p.rows, slices.Repeat([]float64{x}, len(p.Inputs)))
	}
	// Rows for each of very many inputs would take quadratic memory.
	const mostInputs = 256
	for _, i := range p.random.Perm(len(p.Inputs))[:min(len(p.Inputs), mostInputs)] {
		in, row := p.Inputs[i], p.newRow()
		p.vary(row, i, ends...)
		for _, code := range p.codes[i] {
			if in.Categorical() {
				p.vary(row, i, float64(code.Category))
				continue
			}
			for _, n := range []int64{code.Low, code.Low + 1, code.High, code.High + 1} {
				x := float32(math.Ldexp(float64(n), -code.Shift))
				p.vary(row, i, float64(x), float64(math.Nextafter32(x, -infinity)))
			}
		}
	}
	// The corners are where a sum is largest.
	for n := 0; n < 32 && len(p.Sums) > 0; n++ {
		row := make([]float64, len(p.Inputs))
		for i := range row {
			row[i] = ends[p.random.IntN(2)]
		}
		p.rows = append(p.rows, row)
	}
}
