package circuit

import "slices"

// Constant reports whether every possible row gets the same class, and which.
//
// It splits the rows by one comparator after another until the class is settled. That is as hard
// as satisfiability, so after a fixed amount of work it gives up and reports false.
func (c *Circuit) Constant() (class int, ok bool) {
	s := splitter{Circuit: c, class: -1, work: 1 << 17}
	if !s.agrees(make([]int8, len(c.Comparators))) {
		return 0, false
	}
	return s.class, true
}

type splitter struct {
	*Circuit
	class int // the class of every region so far, or −1
	work  int
}

// agrees reports whether the rows of a region all have s.class. In the region each comparator is
// known to hold (1), known to fail (−1) or open (0).
func (s *splitter) agrees(known []int8) bool {
	class, open := s.settle(known)
	if class >= 0 {
		if s.class < 0 {
			s.class = class
		}
		return class == s.class
	}
	if s.work -= len(known); s.work < 0 {
		return false
	}
	for _, l := range []Literal{open, open.Inverse()} {
		half := slices.Clone(known)
		for i := range half {
			if s.implies(l, Literal{i, false}) {
				half[i] = 1
			} else if s.implies(l, Literal{i, true}) {
				half[i] = -1
			}
		}
		if !s.agrees(half) {
			return false
		}
	}
	return true
}

// settle returns the one class of a region, or else −1 and a literal to split it by.
func (s *splitter) settle(known []int8) (class int, open Literal) {
	scores := make([]Range, len(s.Bias))
	for k, b := range s.Bias {
		scores[k] = Range{int64(b), int64(b)}
	}
	for _, d := range s.Dendrites {
		s.work -= len(d.Literals) + len(d.Weights)
		if slices.ContainsFunc(d.Literals, func(l Literal) bool { return known[l.Comparator] != 0 && known[l.Comparator] > 0 == l.Not }) {
			continue
		}
		at := slices.IndexFunc(d.Literals, func(l Literal) bool { return known[l.Comparator] == 0 })
		if at >= 0 {
			open = d.Literals[at]
		}
		if s.Decision == RuleList {
			if at >= 0 {
				return -1, open
			}
			return d.Class, open
		}
		for k, w := range d.Weights {
			add := Range{int64(w), int64(w)}
			if at >= 0 {
				add = add.join(Range{})
			}
			scores[k] = Range{scores[k].Low + add.Low, scores[k].High + add.High}
		}
	}
	if s.Decision == RuleList {
		return s.Default, open
	}
	for k, r := range scores {
		if r.Low > scores[class].Low {
			class = k
		}
	}
	for k, r := range scores {
		if least := scores[class].Low; k < class && r.High >= least || k > class && r.High > least {
			return -1, open
		}
	}
	return class, open
}
