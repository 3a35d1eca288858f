package circuit

import (
	"encoding/binary"
	"slices"
)

// Simplify makes the circuit smaller without changing any row's class or probabilities.
//
// It merges equal codes, terms, sums, comparators and dendrites, drops implied literals and
// dendrites that never decide, folds constants, and removes whatever is then unused, inputs too.
// Afterwards the comparators are sorted by source and threshold. A threshold of −Inf is taken to
// hold always and one of +Inf never. The calibration is dropped.
//
// The circuit gets new slices, so ones that it shared with another are left as they were.
func (c *Circuit) Simplify() {
	c.Calibration = nil
	c.mergeSums()
	c.mergeComparators()
	c.tightenDendrites()
	if c.Decision == Vote {
		c.mergeVotes()
	} else {
		c.pruneRules()
	}
	c.dropUnused()
}

// mergeSums collects like terms and points the users of equal codes and sums at the first of them.
func (c *Circuit) mergeSums() {
	firstCode := map[Code]int{}
	for i, code := range slices.Backward(c.Codes) {
		firstCode[code] = i
	}
	firstSum, sumOf := map[string]int{}, make([]int, len(c.Sums))
	c.Sums = slices.Clone(c.Sums)
	for i, s := range c.Sums {
		terms := slices.Clone(s.Terms)
		for t := range terms {
			factors := make([]int, len(terms[t].Factors))
			for f, code := range terms[t].Factors {
				factors[f] = firstCode[c.Codes[code]]
			}
			slices.Sort(factors)
			terms[t].Factors = factors
		}
		c.Sums[i].Terms = collectTerms(terms)
		var key []byte
		for _, t := range c.Sums[i].Terms {
			key = appendKey(binary.AppendVarint(key, t.Weight), t.Factors)
		}
		if _, ok := firstSum[string(key)]; !ok {
			firstSum[string(key)] = i
		}
		sumOf[i] = firstSum[string(key)]
	}
	c.Comparators = slices.Clone(c.Comparators)
	for i, k := range c.Comparators {
		if k.Test == SumAtLeast {
			k.Source = sumOf[k.Source]
		}
		c.Comparators[i] = k.canonical()
	}
}

func appendKey(key []byte, list []int) []byte {
	key = binary.AppendVarint(key, int64(len(list)))
	for _, v := range list {
		key = binary.AppendVarint(key, int64(v))
	}
	return key
}

// collectTerms sorts terms by degree and factors, adds up like ones and drops those of weight 0.
func collectTerms(terms []Term) []Term {
	slices.SortFunc(terms, func(a, b Term) int {
		if len(a.Factors) != len(b.Factors) {
			return len(a.Factors) - len(b.Factors)
		}
		return slices.Compare(a.Factors, b.Factors)
	})
	merged := terms[:0]
	for _, t := range terms {
		if last := len(merged) - 1; last >= 0 && slices.Equal(merged[last].Factors, t.Factors) {
			merged[last].Weight += t.Weight
		} else {
			merged = append(merged, t)
		}
	}
	return slices.DeleteFunc(merged, func(t Term) bool { return t.Weight == 0 })
}

// mergeComparators sorts the comparators and keeps one of each.
func (c *Circuit) mergeComparators() {
	old := c.Comparators
	c.Comparators = slices.Clone(old)
	slices.SortFunc(c.Comparators, Comparator.compare)
	c.Comparators = slices.Compact(c.Comparators)
	c.Dendrites = slices.Clone(c.Dendrites)
	for i, d := range c.Dendrites {
		literals := slices.Clone(d.Literals)
		for j, l := range literals {
			literals[j].Comparator, _ = slices.BinarySearchFunc(c.Comparators, old[l.Comparator], Comparator.compare)
		}
		c.Dendrites[i].Literals, c.Dendrites[i].Weights = literals, slices.Clone(d.Weights)
	}
}

// tightenDendrites drops constant and implied literals, and dendrites that cannot fire.
func (c *Circuit) tightenDendrites() {
	ranges := c.sumRanges()
	live := c.Dendrites[:0]
next:
	for _, d := range c.Dendrites {
		kept := make([]Literal, 0, len(d.Literals))
		for _, l := range d.Literals {
			bit, fixed := c.Comparators[l.Comparator].fixed(ranges)
			switch {
			case fixed && bit == l.Not, c.forces(kept, l.Inverse()):
				continue next
			case !fixed && !c.forces(kept, l):
				kept = append(slices.DeleteFunc(kept, func(k Literal) bool { return c.implies(l, k) }), l)
			}
		}
		slices.SortFunc(kept, func(a, b Literal) int { return a.Comparator - b.Comparator })
		d.Literals = kept
		live = append(live, d)
	}
	c.Dendrites = live
}

// mergeVotes adds up the weights of equal dendrites, moves those that always fire into the bias,
// and drops those that give every class the same.
func (c *Circuit) mergeVotes() {
	bias := make([]int32, len(c.Classes))
	copy(bias, c.Bias)
	c.Bias = bias
	weights := map[string][]int32{"": bias}
	merged := c.Dendrites[:0]
	var key []byte
	for _, d := range c.Dendrites {
		key = key[:0]
		for _, l := range d.Literals {
			key = binary.AppendVarint(key, int64(l.index()))
		}
		sum, ok := weights[string(key)]
		if !ok {
			weights[string(key)] = d.Weights
			merged = append(merged, d)
			continue
		}
		for class, w := range d.Weights {
			sum[class] += w
		}
	}
	c.Dendrites = slices.DeleteFunc(merged, func(d Dendrite) bool { return slices.Min(d.Weights) == slices.Max(d.Weights) })
}

// index numbers the literals: 2i for comparator i and 2i+1 for its inverse.
func (l Literal) index() int {
	if l.Not {
		return 2*l.Comparator + 1
	}
	return 2 * l.Comparator
}

// pruneRules drops the rules without which every row would get the same class.
func (c *Circuit) pruneRules() {
	if i := slices.IndexFunc(c.Dendrites, func(d Dendrite) bool { return len(d.Literals) == 0 }); i >= 0 {
		c.Default, c.Dendrites = c.Dendrites[i].Class, c.Dendrites[:i]
	}
	for before := -1; before != len(c.Dendrites); {
		before = len(c.Dendrites)
		for i := before - 1; i >= 0; i-- {
			if c.needless(i) {
				c.Dendrites = slices.Delete(c.Dendrites, i, i+1)
			}
		}
	}
}

// needless reports whether an earlier rule takes all the rows of rule i, or what follows would
// give them the same class.
func (c *Circuit) needless(i int) bool {
	rule := c.Dendrites[i]
	if slices.ContainsFunc(c.Dendrites[:i], func(d Dendrite) bool { return c.inside(rule.Literals, d.Literals) }) {
		return true
	}
	for _, d := range c.Dendrites[i+1:] {
		if d.Class == rule.Class && c.inside(rule.Literals, d.Literals) {
			return true
		}
		if d.Class != rule.Class && !c.disjoint(rule.Literals, d.Literals) {
			return false
		}
	}
	return rule.Class == c.Default
}

// dropUnused removes what no dendrite depends on, from the comparators back to the inputs.
func (c *Circuit) dropUnused() {
	var comparators, sums, codes, inputs []*int
	for _, d := range c.Dendrites {
		for i := range d.Literals {
			comparators = append(comparators, &d.Literals[i].Comparator)
		}
	}
	c.Comparators = keep(c.Comparators, comparators)
	for i := range c.Comparators {
		if k := &c.Comparators[i]; k.Test == SumAtLeast {
			sums = append(sums, &k.Source)
		} else {
			inputs = append(inputs, &k.Source)
		}
	}
	c.Sums = keep(c.Sums, sums)
	for _, s := range c.Sums {
		for _, t := range s.Terms {
			for i := range t.Factors {
				codes = append(codes, &t.Factors[i])
			}
		}
	}
	c.Codes = keep(c.Codes, codes)
	for i := range c.Codes {
		inputs = append(inputs, &c.Codes[i].Input)
	}
	c.Inputs = keep(c.Inputs, inputs)
}

// keep returns the parts that the references point at, in order, and renumbers the references.
func keep[T any](parts []T, references []*int) []T {
	used, place := make([]bool, len(parts)), make([]int, len(parts))
	for _, r := range references {
		used[*r] = true
	}
	kept := []T{}
	for i, part := range parts {
		if used[i] {
			place[i], kept = len(kept), append(kept, part)
		}
	}
	for _, r := range references {
		*r = place[*r]
	}
	return kept
}
