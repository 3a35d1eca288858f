package circuit

import (
	"cmp"
	"math"
	"slices"
)

// compare orders comparators by source and then by threshold, with those on sums last.
func (k Comparator) compare(o Comparator) int {
	if onSum := k.Test == SumAtLeast; onSum != (o.Test == SumAtLeast) {
		if onSum {
			return 1
		}
		return -1
	}
	return cmp.Or(cmp.Compare(k.Source, o.Source), cmp.Compare(k.Threshold, o.Threshold), cmp.Compare(k.Level, o.Level))
}

// SameSource reports whether two comparators test the same input or the same sum.
func (k Comparator) SameSource(o Comparator) bool { return k.Test == o.Test && k.Source == o.Source }

// canonical clears the field that the test does not read, and the sign of a zero.
func (k Comparator) canonical() Comparator {
	if k.Test == AtLeast {
		k.Level = 0
	}
	if k.Test != AtLeast || k.Threshold == 0 {
		k.Threshold = 0
	}
	return k
}

// Inverse returns the literal that holds when l does not.
func (l Literal) Inverse() Literal { return Literal{l.Comparator, !l.Not} }

// implies reports whether b holds on every row on which a does.
func (c *Circuit) implies(a, b Literal) bool {
	p, q := &c.Comparators[a.Comparator], &c.Comparators[b.Comparator]
	if p.Source != q.Source || p.Test != q.Test {
		return false
	}
	order := p.compare(*q)
	switch {
	case order == 0:
		return a.Not == b.Not
	case p.Test == Is:
		return !a.Not && b.Not
	default:
		return a.Not == b.Not && a.Not == (order < 0)
	}
}

// forces reports whether l holds wherever all the given literals do.
func (c *Circuit) forces(given []Literal, l Literal) bool {
	return slices.ContainsFunc(given, func(g Literal) bool { return c.implies(g, l) })
}

// inside reports whether b fires on every row on which a does.
func (c *Circuit) inside(a, b []Literal) bool {
	return !slices.ContainsFunc(b, func(l Literal) bool { return !c.forces(a, l) })
}

// disjoint reports whether a and b never fire together.
func (c *Circuit) disjoint(a, b []Literal) bool {
	return slices.ContainsFunc(b, func(l Literal) bool { return c.forces(a, l.Inverse()) })
}

// fixed reports whether a comparator has the same bit on every row, given the ranges of the sums.
func (k Comparator) fixed(sums []Range) (bit, ok bool) {
	switch k.Test {
	case AtLeast:
		return k.Threshold < 0, math.IsInf(float64(k.Threshold), 0)
	case SumAtLeast:
		r := sums[k.Source]
		return k.Level <= r.Low, k.Level <= r.Low || k.Level > r.High
	}
	return false, false
}

func (c *Circuit) sumRanges() []Range {
	ranges := make([]Range, len(c.Sums))
	for i := range ranges {
		ranges[i] = c.SumRange(i)
	}
	return ranges
}
