package circuit

import (
	"fmt"
	"math"
	"sync"
)

// rowPlan is the circuit laid out for one row at a time.
//
// The row becomes a list of integer signals: the inputs as keys, the sums, the codes, their
// products and the scores. Every literal is then one unsigned range check on a signal.
type rowPlan struct {
	*Circuit
	checks   []check
	ends     []int // where each dendrite's checks end
	products []Product
	terms    [][]int
	signals  int
	spare    sync.Pool // of *[]int64, when the signals are too many for the stack
}

// check holds when signal − low ≤ span, in arithmetic that wraps.
type check struct {
	signal    int
	low, span uint64
}

// key maps float32 to integers in the same order, with the two zeros as one.
func key(x float32) int64 {
	bits := int64(int32(math.Float32bits(x)))
	sign := bits >> 63
	return (bits&math.MaxInt32 ^ sign) - sign
}

func newRowPlan(c *Circuit) *rowPlan {
	p := &rowPlan{Circuit: c}
	p.products, p.terms = c.Products()
	p.signals = len(c.Inputs) + len(c.Sums) + len(c.Codes) + 1 + len(p.products) + len(c.Bias)
	p.spare.New = func() any { return new(make([]int64, p.signals)) }
	for _, d := range c.Dendrites {
		for _, l := range d.Literals {
			k := c.Comparators[l.Comparator]
			signal, low, high := k.Source, key(k.Threshold), int64(math.MaxInt64)
			switch k.Test {
			case Is:
				low = key(float32(k.Level))
				high = low
			case SumAtLeast:
				signal, low = len(c.Inputs)+k.Source, k.Level
			}
			if l.Not {
				low, high = high+1, low-1
			}
			p.checks = append(p.checks, check{signal, uint64(low), uint64(high - low)})
		}
		p.ends = append(p.ends, len(p.checks))
	}
	return p
}

func (p *rowPlan) class(x []float32) int {
	if len(x) != len(p.Inputs) {
		panic(fmt.Sprintf("circuit: a row of %d values for %d inputs", len(x), len(p.Inputs)))
	}
	switch {
	case p.signals <= 48:
		var signals [48]int64
		return p.run(x, signals[:])
	case p.signals <= 1024:
		var signals [1024]int64
		return p.run(x, signals[:])
	}
	signals := p.spare.Get().(*[]int64)
	defer p.spare.Put(signals)
	return p.run(x, *signals)
}

func (p *rowPlan) run(x []float32, signals []int64) int {
	for i, v := range x {
		signals[i] = key(p.Inputs[i].filled(v))
	}
	if len(p.Sums) > 0 {
		p.addSums(x, signals[len(x):])
	}
	scores := signals[len(signals)-len(p.Bias):]
	for k, b := range p.Bias {
		scores[k] = int64(b)
	}
	rules, start := p.Decision == RuleList, 0
	for i, end := range p.ends {
		// A branch for each literal would be mispredicted half the time.
		fires := int64(-1)
		for _, k := range p.checks[start:end] {
			if uint64(signals[k.signal])-k.low > k.span {
				fires = 0
			}
		}
		start = end
		switch d := &p.Dendrites[i]; {
		case rules && fires != 0:
			return d.Class
		case rules:
		case len(scores) == 2:
			scores[1] += fires & (int64(d.Weights[1]) - int64(d.Weights[0]))
		case fires != 0:
			for k, w := range d.Weights[:len(scores)] {
				scores[k] += int64(w)
			}
		}
	}
	if rules {
		return p.Default
	}
	class := 0
	for k, s := range scores {
		if s > scores[class] {
			class = k
		}
	}
	return class
}

func (p *rowPlan) addSums(x []float32, signals []int64) {
	codes := signals[len(p.Sums):]
	for i, code := range p.Codes {
		in := &p.Inputs[code.Input]
		codes[i] = code.Of(float64(in.filled(x[code.Input])), len(in.Categories) > 0)
	}
	p.combine(codes, codes[len(p.Codes):], signals)
}

// combine works out the sums from the codes. It needs room for one more than the products.
func (p *rowPlan) combine(codes, products, sums []int64) {
	products[0] = 1
	for i, product := range p.products {
		products[i+1] = products[product.Left+1] * codes[product.Code]
	}
	for s, of := range p.terms {
		sum, terms := int64(0), p.Sums[s].Terms[:len(of)]
		for t, product := range of {
			sum += terms[t].Weight * products[product+1]
		}
		sums[s] = sum
	}
}
