package circuit

import (
	"fmt"
	"math"
	"math/bits"
	"slices"
	"sync"
)

// rowPlan is the circuit laid out for one row at a time.
//
// The comparators on a source cut it into cells, and each cell has the set of dendrites that it lets
// fire. A row then takes one search and one AND of bit sets for each source, whatever the literals.
type rowPlan struct {
	*sumPlan
	// sources holds the inputs and then the sums.
	sources []source
	all     []int64 // the set of all dendrites
	weights []int32 // dendrite by dendrite
	signals int
	spare   sync.Pool // of *[]int64, when the signals are too many for the stack
}

type source struct {
	// edges holds the value, or for an input the key, at which each cell but the first starts.
	edges []int64
	sets  []int64 // cell by cell
}

// key maps float32 to integers in the same order, with the two zeros as one.
func key(x float32) int64 {
	word := int64(int32(math.Float32bits(x)))
	sign := word >> 63
	return (word&math.MaxInt32 ^ sign) - sign
}

// span returns a comparator's source, and the values or keys on which it holds.
func (c *Circuit) span(k Comparator) (source int, holds Range) {
	switch k.Test {
	case Is:
		return k.Source, Range{key(float32(k.Level)), key(float32(k.Level))}
	case SumAtLeast:
		return len(c.Inputs) + k.Source, Range{k.Level, math.MaxInt64}
	}
	return k.Source, Range{key(k.Threshold), math.MaxInt64}
}

func newRowPlan(c *Circuit) *rowPlan {
	words := (len(c.Dendrites) + 63) / 64
	p := &rowPlan{sumPlan: newSumPlan(c), sources: make([]source, len(c.Inputs)+len(c.Sums)), all: make([]int64, words)}
	p.signals = words + len(c.Bias) + p.size
	p.spare.New = func() any { return new(make([]int64, p.signals)) }
	for i, d := range c.Dendrites {
		p.all[i/64] |= 1 << (i % 64)
		p.weights = append(p.weights, d.Weights...)
	}
	for _, k := range c.Comparators {
		at, holds := c.span(k)
		if p.sources[at].edges = append(p.sources[at].edges, holds.Low); k.Test == Is {
			p.sources[at].edges = append(p.sources[at].edges, holds.High+1)
		}
	}
	for i, s := range p.sources {
		if slices.Sort(s.edges); len(s.edges) > 0 {
			edges := slices.Compact(s.edges)
			p.sources[i] = source{edges, slices.Repeat(p.all, len(edges)+1)}
		}
	}
	for i, d := range c.Dendrites {
		for _, l := range d.Literals {
			at, holds := c.span(c.Comparators[l.Comparator])
			s := p.sources[at]
			first, last := s.cell(holds.Low), s.cell(holds.High)
			for cell := range len(s.edges) + 1 {
				if (first <= cell && cell <= last) == l.Not {
					s.sets[cell*words+i/64] &^= 1 << (i % 64)
				}
			}
		}
	}
	return p
}

// cell returns the number of edges up to v, by a search that has no branch to mispredict.
func (s *source) cell(v int64) (cell int) {
	for n := len(s.edges); n > 0; n /= 2 {
		var passed int
		if s.edges[cell+n/2] <= v {
			passed = 1
		}
		cell += -passed & (n - n/2)
	}
	return cell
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
	fired, scores, sums := signals[:len(p.all)], signals[len(p.all):][:len(p.Bias)], signals[len(p.all)+len(p.Bias):]
	if copy(fired, p.all); len(p.Sums) > 0 {
		p.addSums(x, sums)
	}
	for i := range p.sources {
		s, value := &p.sources[i], int64(0)
		switch {
		case len(s.edges) == 0:
			continue
		case i < len(x):
			value = key(p.Inputs[i].filled(x[i]))
		default:
			value = sums[i-len(x)]
		}
		for w, allowed := range s.sets[s.cell(value)*len(fired):][:len(fired)] {
			fired[w] &= allowed
		}
	}
	if p.Decision == Vote {
		return p.vote(fired, scores)
	}
	for w, word := range fired {
		if word != 0 {
			return p.Dendrites[64*w+bits.TrailingZeros64(uint64(word))].Class
		}
	}
	return p.Default
}

func (p *rowPlan) vote(fired, scores []int64) (class int) {
	for k := range scores {
		scores[k] = int64(p.Bias[k])
	}
	for w, word := range fired {
		for ; word != 0; word &= word - 1 {
			for k, weight := range p.weights[(64*w+bits.TrailingZeros64(uint64(word)))*len(scores):][:len(scores)] {
				scores[k] += int64(weight)
			}
		}
	}
	for k, s := range scores {
		if s > scores[class] {
			class = k
		}
	}
	return class
}

// sumPlan works out the sums of one row, with each product made once.
type sumPlan struct {
	*Circuit
	products []Product
	terms    [][]int
	size     int
}

func newSumPlan(c *Circuit) *sumPlan {
	products, terms := c.Products()
	return &sumPlan{c, products, terms, len(c.Sums) + len(c.Codes) + 1 + len(products)}
}

// addSums sets the first signals to the sums of a row. It needs size of them.
func (p *sumPlan) addSums(x []float32, signals []int64) {
	codes := signals[len(p.Sums):]
	for i, code := range p.Codes {
		in := &p.Inputs[code.Input]
		codes[i] = code.Of(float64(in.filled(x[code.Input])), len(in.Categories) > 0)
	}
	p.combine(codes, codes[len(p.Codes):], signals)
}

// combine works out the sums from the codes. It needs room for one more than the products.
func (p *sumPlan) combine(codes, products, sums []int64) {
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
