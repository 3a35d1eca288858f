package grow

import (
	"cmp"
	"maps"
	"slices"
)

const (
	// limitPrice multiplies the price of a literal. With few tests, more literals add little.
	limitPrice = 3
	// Thresholds slide once the tests are within slideRange times their limit, and for limitRounds at it.
	slideRange, limitRounds = 3, 2
	// spareCost multiplies the cost of a category that follows from the others.
	spareCost = 0.05
)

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
		for i := 0; i < len(units) && len(units) <= slideRange*limit; i++ {
			units[i] = v.slide(units[i], units)
		}
		allow(units)
		v.round(v.births() * limit / max(min(len(units), 4*limit), limit))
	}
	for len(units) > limit {
		costs, fallbacks := v.appraise(units, of)
		v.discountSpares(units, costs)
		ranked := slices.SortedFunc(maps.Keys(costs), func(a, b test) int { return cmp.Or(cmp.Compare(costs[a], costs[b]), a.compare(b)) })
		batch, gone := min(len(units)-limit, max(1, len(units)/6, (len(units)-2*limit)/3)), map[test]bool{}
		for _, u := range ranked {
			// Neighbouring thresholds stand in for each other, so both may look needless.
			if len(gone) < batch && !slices.ContainsFunc(v.neighbours(units, u), func(t test) bool { return gone[t] }) {
				gone[u] = true
			}
		}
		kept := v.dendrites[:1]
		for i, d := range v.dendrites[1:] {
			if d.literals = v.strip(d.literals, func(t test) bool { return gone[of(t)] }, &fallbacks[i+1]); len(d.literals) > 0 {
				kept = append(kept, d)
			}
		}
		v.load(kept)
		units = slices.DeleteFunc(units, func(u test) bool { return gone[u] })
		adapt()
	}
	for range limitRounds {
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
	costs, fallbacks = make(map[test]float64, len(units)), make([][maxLength]test, len(v.dendrites))
	users := map[test][]int{}
	for i, d := range v.dendrites {
		for _, u := range unitsOf([]dendrite{d}, of) {
			users[u] = append(users[u], i)
		}
	}
	for _, u := range units {
		costs[u] = 0
		// The users change one after another, since alike dendrites would each seem needless alone.
		var changes [][2]dendrite
		for _, i := range users[u] {
			d := v.dendrites[i]
			if v.stopped() {
				costs[u] += squaredLength(d.weights)
				continue
			}
			stand, cost := v.understudy(d, u, of, v.neighbours(units, u), &fallbacks[i])
			costs[u], changes = costs[u]+cost, append(changes, [2]dendrite{d, stand})
		}
		for _, change := range changes {
			v.swap(change[1], change[0])
		}
	}
	return costs, fallbacks
}

// understudy replaces an applied dendrite, in the probabilities only, by the best one that does
// without a unit. That has no weights if none at all is best.
func (v *vote) understudy(d dendrite, u test, of unit, near []test, fallbacks *[maxLength]test) (best dendrite, cost float64) {
	v.apply(d, -1)
	_, whole := v.tune(d)
	most := 0.0
	for _, fallback := range append(near, test{}) {
		var choice [maxLength]test
		for k := range choice {
			choice[k] = fallback
		}
		literals := v.strip(d.literals, func(t test) bool { return of(t) == u }, &choice)
		if stand, profit := v.tune(dendrite{literals: literals, weights: d.weights}); profit > most {
			best, most = stand, profit
			for k, l := range d.literals {
				if of(l.test) == u {
					fallbacks[k] = fallback
				}
			}
		}
	}
	v.swap(dendrite{}, best)
	return best, whole - most
}

// swap takes one dendrite out of the probabilities and puts another in. Either may have no weights.
func (v *vote) swap(out, in dendrite) {
	if out.weights != nil {
		v.apply(out, -1)
	}
	if in.weights != nil {
		v.apply(in, 1)
	}
}

// strip replaces each literal whose test is gone by its fallback, or drops it if that has bin 0.
func (j *job) strip(literals []literal, gone func(test) bool, fallbacks *[maxLength]test) (out []literal) {
	for k, l := range literals {
		if gone(l.test) {
			l.test = fallbacks[k]
		}
		if l.bin > 0 {
			out = j.with(out, l)
		}
	}
	return out
}
