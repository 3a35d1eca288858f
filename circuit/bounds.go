package circuit

import (
	"math"
	"math/bits"
)

// Range holds the integers from Low to High, both included.
type Range struct {
	Low  int64 `json:"low"`
	High int64 `json:"high"`
}

// Clamp returns the member of r that is nearest to v.
func (r Range) Clamp(v int64) int64 { return min(max(v, r.Low), r.High) }

// Magnitude returns the largest absolute value in r.
func (r Range) Magnitude() int64 { return max(-r.Low, r.High) }

// SignedBits returns the width of the narrowest two's complement number that holds all of r.
func (r Range) SignedBits() int { return 1 + bits.Len64(uint64(max(^r.Low, r.High, 0))) }

// Holds reports whether all of s lies in r.
func (r Range) Holds(s Range) bool { return r.Low <= s.Low && s.High <= r.High }

func (r Range) join(s Range) Range { return Range{min(r.Low, s.Low), max(r.High, s.High)} }

func (r Range) times(s Range) Range {
	a, b, c, d := r.Low*s.Low, r.Low*s.High, r.High*s.Low, r.High*s.High
	return Range{min(a, b, c, d), max(a, b, c, d)}
}

// CodeRange returns the values that code i can take.
func (c *Circuit) CodeRange(i int) Range {
	code := c.Codes[i]
	if c.Inputs[code.Input].Categorical() {
		return Range{0, 1}
	}
	return Range{code.Low - code.Zero, code.High - code.Zero}
}

// ProductRange bounds the product of the listed codes, whatever the inputs.
func (c *Circuit) ProductRange(factors []int) Range {
	r := Range{1, 1}
	for _, f := range factors {
		r = r.times(c.CodeRange(f))
	}
	return r
}

// SumRange bounds sum i, whatever the inputs. Codes saturate, so interval arithmetic proves it.
func (c *Circuit) SumRange(i int) Range {
	var sum Range
	for _, t := range c.Sums[i].Terms {
		r := c.ProductRange(t.Factors).times(Range{t.Weight, t.Weight})
		sum = Range{sum.Low + r.Low, sum.High + r.High}
	}
	return sum
}

// SumBits returns the proven width of sum i: that of a two's complement number which holds it,
// and every partial sum of its terms in any order.
func (c *Circuit) SumBits(i int) int {
	var all Range
	for _, t := range c.Sums[i].Terms {
		r := c.ProductRange(t.Factors).times(Range{t.Weight, t.Weight}).join(Range{})
		all = Range{all.Low + r.Low, all.High + r.High}
	}
	return Range{-all.Magnitude(), all.Magnitude()}.SignedBits()
}

// sumMagnitude bounds every partial product and partial sum of sum i, in any order, without
// overflowing itself.
func (c *Circuit) sumMagnitude(i int) float64 {
	total := 0.0
	for _, t := range c.Sums[i].Terms {
		term := max(1, math.Abs(float64(t.Weight)))
		for _, f := range t.Factors {
			term *= max(1, float64(c.CodeRange(f).Magnitude()))
		}
		total += term
	}
	return total
}

// ScoreRange bounds the score of a class in a Vote.
func (c *Circuit) ScoreRange(class int) Range {
	r := Range{int64(c.Bias[class]), int64(c.Bias[class])}
	for _, d := range c.Dendrites {
		w := int64(d.Weights[class])
		r = Range{r.Low + min(w, 0), r.High + max(w, 0)}
	}
	return r
}

// ClassBits returns the width of a class index, which is at least 1.
func (c *Circuit) ClassBits() int { return max(1, bits.Len(uint(len(c.Classes)-1))) }

// Product is a product of codes, made from a shorter product and one more code.
type Product struct {
	// Left is an earlier product, or −1 for the empty product, 1.
	Left int
	Code int
}

// Products lists the distinct products that the sums need, so that each is worked out once.
// Term t of sum s is its weight times product of[s][t], where −1 again stands for 1.
func (c *Circuit) Products() (products []Product, of [][]int) {
	known := map[Product]int{}
	for _, s := range c.Sums {
		row := make([]int, len(s.Terms))
		for t, term := range s.Terms {
			row[t] = -1
			for _, code := range term.Factors {
				p := Product{row[t], code}
				at, ok := known[p]
				if !ok {
					at, products = len(products), append(products, p)
					known[p] = at
				}
				row[t] = at
			}
		}
		of = append(of, row)
	}
	return products, of
}
