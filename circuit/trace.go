package circuit

import (
	"math"
	"slices"
)

// Trace holds every signal of a circuit on one row. It is worked out in the plainest way, and is
// the definition that the evaluator and the exports are held to.
type Trace struct {
	Codes       []int64
	Sums        []int64
	Comparators []bool
	Dendrites   []bool
	// Scores is nil unless the decision is a Vote.
	Scores []int32
	Class  int
}

// Trace runs the circuit on one row, laid out as for [Evaluator.Row].
func (c *Circuit) Trace(x []float32) Trace {
	wide := make([]float64, len(x))
	for i, v := range x {
		wide[i] = float64(c.Inputs[i].filled(v))
	}
	return c.trace(wide)
}

// filled replaces a missing number. A missing category stays NaN, which equals no index.
func (in *Input) filled(x float32) float32 {
	if x != x && len(in.Categories) == 0 {
		return in.Fill
	}
	return x
}

// Of returns the code of a value, in which a missing number has been filled.
func (code Code) Of(x float64, categorical bool) int64 {
	if !categorical {
		return scaled(x, code.Shift, Range{code.Low, code.High}) - code.Zero
	}
	if x == float64(code.Category) {
		return 1
	}
	return 0
}

// scaled returns ⌊x × 2^shift⌋, saturated to r. It is exact, since float64 has the range for any
// float32 at any valid shift and holds the ends of r.
func scaled(x float64, shift int, r Range) int64 {
	return int64(min(max(math.Floor(x*pow2(shift)), float64(r.Low)), float64(r.High)))
}

// pow2 returns 2^n for n within the normal exponents of float64.
func pow2(n int) float64 { return math.Float64frombits(uint64(1023+n) << 52) }

func (c *Circuit) trace(x []float64) Trace {
	t := Trace{
		Codes: make([]int64, len(c.Codes)), Sums: make([]int64, len(c.Sums)), Comparators: make([]bool, len(c.Comparators)),
	}
	for i, code := range c.Codes {
		t.Codes[i] = code.Of(x[code.Input], c.Inputs[code.Input].Categorical())
	}
	for i, s := range c.Sums {
		t.Sums[i] = s.Of(t.Codes)
	}
	for i, k := range c.Comparators {
		switch k.Test {
		case AtLeast:
			t.Comparators[i] = x[k.Source] >= float64(k.Threshold)
		case Is:
			t.Comparators[i] = x[k.Source] == float64(k.Level)
		case SumAtLeast:
			t.Comparators[i] = t.Sums[k.Source] >= k.Level
		}
	}
	t.Dendrites, t.Scores, t.Class = c.Decide(t.Comparators)
	return t
}

// Of returns the sum's value, given the value of each code.
func (s Sum) Of(codes []int64) (sum int64) {
	for _, t := range s.Terms {
		product := t.Weight
		for _, f := range t.Factors {
			product *= codes[f]
		}
		sum += product
	}
	return sum
}

// Decide runs the logic behind the comparators on their bits. The scores are nil in a RuleList.
func (c *Circuit) Decide(comparators []bool) (fired []bool, scores []int32, class int) {
	fired = make([]bool, len(c.Dendrites))
	for i, d := range c.Dendrites {
		fired[i] = !slices.ContainsFunc(d.Literals, func(l Literal) bool { return comparators[l.Comparator] == l.Not })
	}
	if c.Decision == RuleList {
		if first := slices.Index(fired, true); first >= 0 {
			return fired, nil, c.Dendrites[first].Class
		}
		return fired, nil, c.Default
	}
	scores = slices.Clone(c.Bias)
	for i, d := range c.Dendrites {
		if fired[i] {
			for class, w := range d.Weights {
				scores[class] += w
			}
		}
	}
	return fired, scores, slices.Index(scores, slices.Max(scores))
}
