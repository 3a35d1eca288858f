package verify

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/dendra/dendra/circuit"
)

// Satisfiability solvers need exponential time to see that two adder trees, or two multipliers,
// agree. So the adders are read as polynomials in the codes and the dendrites, and their
// coefficients are compared with the circuit's weights. That takes linear time and is as exact.

// polynomial maps each monomial to its coefficient, modulo 2⁶⁴. A monomial lists its variables in
// order, as the runes of a string.
type polynomial map[string]int64

// add adds factor times q.
func (p polynomial) add(q polynomial, factor int64) polynomial {
	for monomial, coefficient := range q {
		if p[monomial] += factor * coefficient; p[monomial] == 0 {
			delete(p, monomial)
		}
	}
	return p
}

func (p polynomial) times(q polynomial) polynomial {
	product := polynomial{}
	for a, x := range p {
		for b, y := range q {
			variables := []rune(a + b)
			slices.Sort(variables)
			product.add(polynomial{string(variables): x}, y)
		}
	}
	return product
}

func constant(n int64) polynomial { return polynomial{}.add(polynomial{"": 1}, n) }

// algebra reads a design's words as polynomials.
type algebra struct {
	*design
	// variables maps the first net of a code or a dendrite to all its nets and its polynomial.
	variables map[net]variable
	work      int
}

type variable struct {
	nets  []net
	value polynomial
}

var errNotArithmetic = errors.New("it is not a plain sum of products")

// declare makes a named signal a variable, unless it is a constant bit, and returns its polynomial.
func (a *algebra) declare(name string) (polynomial, error) {
	nets, err := a.signal(name)
	switch {
	case err != nil:
		return nil, err
	case len(nets) == 1 && nets[0] < 2:
		return constant(int64(nets[0])), nil
	}
	v, known := a.variables[nets[0]]
	if !known {
		// These runes are clear of the surrogates, which a string cannot hold.
		v = variable{nets, polynomial{string(rune(0x10000 + len(a.variables))): 1}}
		a.variables[nets[0]] = v
	}
	if !slices.Equal(v.nets, nets) {
		return nil, fmt.Errorf("%s overlaps another signal", name)
	}
	return v.value, nil
}

// unextended drops the copies of the sign bit.
func unextended(nets []net) []net {
	for len(nets) > 1 && nets[len(nets)-1] == nets[len(nets)-2] {
		nets = nets[:len(nets)-1]
	}
	return nets
}

// source returns the cell whose whole output the nets are, or nil.
func (a *algebra) source(nets []net) *cell {
	if c := a.drivers[nets[0]]; c != nil && slices.Equal(c.output(), nets) {
		return c
	}
	return nil
}

// operand returns a cell's input, extended or cut to the width of its output as Verilog does.
func (a *algebra) operand(c *cell, port string) []net {
	nets, padding := a.through(c.Connections[port]), net(0)
	if len(nets) > 0 && c.flag("A_SIGNED") && (c.Connections["B"] == nil || c.flag("B_SIGNED")) {
		padding = nets[len(nets)-1]
	}
	for len(nets) < len(c.output()) {
		nets = append(nets, padding)
	}
	return nets[:len(c.output())]
}

// exact returns the polynomial that equals the nets, read as a signed number, if they are a code or
// a product of codes that is too wide to overflow.
func (a *algebra) exact(nets []net) polynomial {
	nets = unextended(nets)
	if v := a.variables[nets[0]]; len(nets) > 1 && slices.Equal(v.nets, nets) {
		return v.value
	}
	c := a.source(nets)
	if a.work--; c == nil || c.Type != "$mul" || a.work < 0 {
		return nil
	}
	left, right := unextended(a.operand(c, "A")), unextended(a.operand(c, "B"))
	if len(left)+len(right) > len(nets) {
		return nil
	}
	if p, q := a.exact(left), a.exact(right); p != nil && q != nil {
		return p.times(q)
	}
	return nil
}

// residue returns a polynomial that equals the nets modulo 2 to the power of their number.
func (a *algebra) residue(nets []net) (polynomial, error) {
	if slices.Max(nets) < 2 {
		var n int64
		for i, bit := range nets {
			n |= int64(bit) << i
		}
		return constant(n), nil
	}
	if p := a.exact(nets); p != nil {
		return maps.Clone(p), nil
	}
	c := a.source(nets)
	if c == nil || a.work < 0 {
		return nil, errNotArithmetic
	}
	p, err := a.residue(a.operand(c, "A"))
	if err != nil {
		return nil, err
	}
	q, err := a.residue(a.operand(c, "B"))
	if err != nil {
		return nil, err
	}
	switch c.Type {
	case "$pos":
		return p, nil
	case "$neg":
		return polynomial{}.add(p, -1), nil
	case "$add":
		return p.add(q, 1), nil
	case "$sub":
		return p.add(q, -1), nil
	case "$mul":
		a.work -= len(p) * len(q)
		return p.times(q), nil
	case "$mux":
		choice := a.through(c.Connections["S"])
		if choice[0] < 2 {
			return []polynomial{p, q}[choice[0]], nil
		}
		if v := a.variables[choice[0]]; len(v.nets) == 1 {
			return p.add(q.add(p, -1).times(v.value), 1), nil
		}
	}
	return nil, errNotArithmetic
}

// word returns a named signal's polynomial and width.
func (a *algebra) word(name string) (polynomial, int, error) {
	nets, err := a.signal(name)
	if err != nil {
		return nil, 0, err
	}
	p, err := a.residue(nets)
	if err != nil {
		return nil, 0, fmt.Errorf("%s: %w", name, err)
	}
	return p, len(nets), nil
}

// proveArithmetic proves that each sum follows from the codes, and each score from the dendrites.
func (d *design) proveArithmetic(c *circuit.Circuit) error {
	newAlgebra := func() *algebra { return &algebra{d, map[net]variable{}, 1000 * (1 + len(d.Cells))} }
	if err := newAlgebra().proveSums(c); err != nil || c.Decision != circuit.Vote {
		return err
	}
	return newAlgebra().proveScores(c)
}

// proveSums shows that each sum is right modulo its width, and that the true sum fits that width.
func (a *algebra) proveSums(c *circuit.Circuit) (err error) {
	codes := make([]polynomial, len(c.Codes))
	for i := range codes {
		if codes[i], err = a.declare(codeName(i)); err != nil {
			return err
		}
	}
	for s, sum := range c.Sums {
		difference, width, err := a.word(sumName(s))
		if err != nil {
			return err
		}
		for _, t := range sum.Terms {
			product := constant(1)
			for _, f := range t.Factors {
				product = product.times(codes[f])
			}
			difference.add(product, -t.Weight)
		}
		for _, coefficient := range difference {
			if coefficient<<(64-width) != 0 {
				return fmt.Errorf("%s has a wrong weight", sumName(s))
			}
		}
		if need := c.SumRange(s).SignedBits(); width < need {
			return fmt.Errorf("%s has %d bits and needs %d", sumName(s), width, need)
		}
	}
	return nil
}

// proveScores shows that no score overflows, and that all differ from the vote's by one amount.
func (a *algebra) proveScores(c *circuit.Circuit) (err error) {
	fired := make([]polynomial, len(c.Dendrites))
	for i := range fired {
		if fired[i], err = a.declare(dendriteName(i)); err != nil {
			return err
		}
	}
	var common polynomial
	for k, bias := range c.Bias {
		score, width, err := a.word(scoreName(k))
		if err != nil {
			return err
		}
		// Every monomial is 0 or 1. Floats cannot wrap, and are exact for any width that passes.
		low, high := float64(score[""]), float64(score[""])
		for monomial, coefficient := range score {
			if monomial != "" {
				low, high = low+float64(min(coefficient, 0)), high+float64(max(coefficient, 0))
			}
		}
		if width > circuit.MaxBits || low < 0 || high >= float64(uint64(1)<<width) {
			return fmt.Errorf("%s can overflow", scoreName(k))
		}
		score.add(constant(int64(bias)), -1)
		for i, d := range c.Dendrites {
			score.add(fired[i], -int64(d.Weights[k]))
		}
		if k == 0 {
			common = score
		} else if !maps.Equal(score, common) {
			return fmt.Errorf("%s or %s has a wrong weight", scoreName(k), scoreName(0))
		}
	}
	return nil
}
