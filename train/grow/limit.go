package grow

import (
	"cmp"
	"maps"
	"math"
	"slices"
)

// Limits bounds a circuit's size. A zero is no limit.
type Limits struct{ Features, Comparators, Literals, Dendrites int }

func within(n, limit int) bool { return limit == 0 || n <= limit }

// admit reports whether dendrites, which do not include a bias, are within the limits.
func (l Limits) admit(dendrites []dendrite) bool {
	return within(len(dendrites), l.Dendrites) && within(countLiterals(dendrites), l.Literals) &&
		(l.Comparators == 0 || len(testsOf(dendrites)) <= l.Comparators) &&
		(l.Features == 0 || len(unitsOf(dendrites, wholeFeature)) <= l.Features)
}

// A unit is what an elimination removes at once: a test, or all tests of a feature.
type unit func(test) test

func oneTest(t test) test      { return t }
func wholeFeature(t test) test { return test{feature: t.feature} }

func unitsOf(dendrites []dendrite, of unit) []test {
	units := testsOf(dendrites)
	for i, t := range units {
		units[i] = of(t)
	}
	return slices.Compact(units)
}

// shrink brings a vote within the limits, a little at a time so that what remains can adapt. Later
// rounds stay within the limits on features and comparators.
func (v *vote) shrink(l Limits) {
	if l.Features > 0 {
		v.eliminate(l.Features, wholeFeature, func(units []test) {
			v.pool = v.pool[:0]
			for _, u := range units {
				v.pool = append(v.pool, u.feature)
			}
		})
	}
	if l.Comparators > 0 {
		v.eliminate(l.Comparators, oneTest, v.allow)
	}
	if !l.admit(v.dendrites[1:]) {
		v.economise(l)
	}
}

// eliminate removes the units that matter least until no more than limit are in use. It tells allow
// which are left.
func (v *vote) eliminate(limit int, of unit, allow func(units []test)) {
	units := unitsOf(v.dendrites, of)
	if allow(units); len(units) <= limit {
		return
	}
	v.price *= limitPrice
	adapt := func() {
		v.refit(nil)
		for i := 0; i < len(units) && len(units) <= int(slideRange)*limit; i++ {
			units[i] = v.slide(units[i], units)
		}
		allow(units)
		v.round(v.births())
	}
	for len(units) > limit {
		costs, fallbacks := v.appraise(units, of)
		v.discountSpares(units, costs)
		ranked := slices.SortedFunc(maps.Keys(costs), func(a, b test) int { return cmp.Or(cmp.Compare(costs[a], costs[b]), a.compare(b)) })
		batch, gone := min(len(units)-limit, max(1, int(eliminationShare*float64(len(units))))), map[test]bool{}
		for _, u := range ranked {
			// Neighbouring thresholds stand in for each other, so both may look needless.
			if len(gone) < batch && !slices.ContainsFunc(v.neighbours(units, u), func(t test) bool { return gone[t] }) {
				gone[u] = true
			}
		}
		kept := v.dendrites[:1]
		for i, d := range v.dendrites[1:] {
			var literals []literal
			for k, l := range d.literals {
				if !gone[of(l.test)] {
					literals = v.with(literals, l)
				} else if fallback := fallbacks[i][k]; fallback.bin > 0 {
					literals = v.with(literals, literal{fallback, l.not})
				}
			}
			if d.literals = literals; len(literals) > 0 {
				kept = append(kept, d)
			}
		}
		v.load(kept)
		units = slices.DeleteFunc(units, func(u test) bool { return gone[u] })
		adapt()
	}
	for range int(limitRounds) {
		adapt()
	}
}

// slide moves a threshold, in all the dendrites that share it, to where the loss is least. It returns
// the new test, which is the old one or none of those taken.
func (v *vote) slide(old test, taken []test) test {
	if old.bin == 0 || v.features[old.feature].categorical() || v.stopped() {
		return old
	}
	var users []int
	for i, d := range v.dendrites {
		if slices.ContainsFunc(d.literals, func(l literal) bool { return l.test == old }) {
			users = append(users, i)
		}
	}
	rewrite := func(from, to test, invert bool) {
		for _, i := range users {
			d := &v.dendrites[i]
			v.apply(*d, -1)
			d.literals = slices.Clone(d.literals)
			for k, l := range d.literals {
				if l.test == from {
					d.literals[k] = literal{to, l.not != invert}
				}
			}
			v.apply(*d, 1)
		}
	}
	// Inverting the test shows what each bin's rows would lose by changing sides.
	var changes [maxBins]float64
	v.losses(func(row int, loss float64) { changes[v.bin(int(old.feature), row)] -= loss })
	rewrite(old, old, true)
	v.losses(func(row int, loss float64) { changes[v.bin(int(old.feature), row)] += loss })
	best, least := old, 0.0
	for _, step := range []int{-1, 1} {
		sum := 0.0
		for bin := int(old.bin) + step; bin > 0 && bin < v.features[old.feature].bins(); bin += step {
			moved := test{old.feature, uint8(bin)}
			if slices.Contains(taken, moved) {
				break
			}
			if sum += changes[min(bin, bin-step)]; sum < least {
				best, least = moved, sum
			}
		}
	}
	rewrite(old, best, true)
	return best
}

// discountSpares lowers the cost of the cheapest category of each feature whose categories are all
// tested. The next rounds can spell it as none of the others.
func (j *job) discountSpares(units []test, costs map[test]float64) {
	for at, u := range units {
		f := &j.features[u.feature]
		if end := at + len(f.categories); f.complete && u.bin == 1 && end <= len(units) && units[end-1].feature == u.feature {
			costs[slices.MinFunc(units[at:end], func(a, b test) int { return cmp.Compare(costs[a], costs[b]) })] *= spareCost
		}
	}
}

// neighbours returns the thresholds next to u among sorted units.
func (j *job) neighbours(units []test, u test) (near []test) {
	at, _ := slices.BinarySearchFunc(units, u, test.compare)
	for _, i := range []int{at - 1, at + 1} {
		if i >= 0 && i < len(units) && units[i].feature == u.feature && !j.features[u.feature].categorical() {
			near = append(near, units[i])
		}
	}
	return near
}

// appraise returns the profit that each unit's loss would cost, and for each literal of each dendrite
// the test that would best take its place. That has bin 0 where dropping the literal is better.
func (v *vote) appraise(units []test, of unit) (costs map[test]float64, fallbacks [][maxLength]test) {
	costs, fallbacks = make(map[test]float64, len(units)), make([][maxLength]test, len(v.dendrites)-1)
	for _, u := range units {
		costs[u] = 0
	}
	for i, d := range v.dendrites[1:] {
		if v.stopped() {
			for _, l := range d.literals {
				costs[of(l.test)] += squaredLength(d.weights)
			}
			continue
		}
		v.apply(d, -1)
		_, whole := v.tune(d)
		for k, l := range d.literals {
			rest := without(d.literals, k)
			_, best := v.tune(dendrite{literals: rest, weights: d.weights})
			for _, t := range v.neighbours(units, of(l.test)) {
				if _, profit := v.tune(dendrite{literals: v.with(rest, literal{t, l.not}), weights: d.weights}); profit > best {
					best, fallbacks[i][k] = profit, t
				}
			}
			costs[of(l.test)] += whole - max(best, 0)
		}
		v.apply(d, 1)
	}
	return costs, fallbacks
}

// worths returns the loss that each dendrite but the bias saves, given all the others.
func (v *vote) worths() []float64 {
	worths := make([]float64, len(v.dendrites)-1)
	for i, d := range v.dendrites[1:] {
		v.measure(dendrite{literals: d.literals, weights: scaled(d.weights, -1)})
		worths[i] = -v.sums[2*v.classes]
	}
	return worths
}

// ranking returns the indices of values, largest first.
func ranking(values []float64) []int {
	order := make([]int, len(values))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(values[b], values[a]) })
	return order
}

// economise meets the limits on literals and dendrites. Each round may overshoot them; the dendrites
// that then give least for their size go, and what they gave sets the price for the next round.
func (v *vote) economise(l Limits) {
	var best []dendrite
	least, floor := math.Inf(1), v.price
	now := Limits{Literals: countLiterals(v.dendrites), Dendrites: len(v.dendrites) - 1}
	for left := int(economyRounds); left > 0; {
		now = Limits{Literals: approach(now.Literals, l.Literals), Dendrites: approach(now.Dendrites, l.Dendrites)}
		if v.stopped() {
			now, left = l, 1
		}
		v.price = max(floor, 0.6*v.price, marginShare*v.trim(now))
		if l.admit(v.dendrites[1:]) {
			if loss := v.loss(); best == nil || loss < least {
				best, least = slices.Clone(v.dendrites), loss
			}
			left--
		}
		v.round(min(v.births(), 4+len(v.dendrites)/2))
	}
	v.load(best)
}

// approach returns a limit that is one step nearer to the final one than n is.
func approach(n, limit int) int {
	if limit == 0 {
		return 0
	}
	return max(limit, n*3/4)
}

// trim keeps the dendrites that give most for their size, as far as they fit, and refits them. It
// returns the most that one gave for a literal which the limit on literals left no room for.
func (v *vote) trim(l Limits) (margin float64) {
	worths := v.worths()
	byLiteral := !within(countLiterals(v.dendrites), l.Literals)
	if byLiteral {
		for i := range worths {
			worths[i] /= float64(len(v.dendrites[i+1].literals))
		}
	}
	kept, literals := []dendrite{v.dendrites[0]}, 0
	for _, i := range ranking(worths) {
		d := v.dendrites[i+1]
		if within(len(kept), l.Dendrites) && within(literals+len(d.literals), l.Literals) {
			kept, literals = append(kept, d), literals+len(d.literals)
			continue
		}
		if v.apply(d, -1); byLiteral {
			margin = max(margin, worths[i])
		}
	}
	v.dendrites = kept
	v.refit(nil)
	v.refit(nil)
	return margin
}
