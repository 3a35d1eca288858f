package grow

import (
	"cmp"
	"math"
	"slices"
)

const (
	// economyRounds is the number of rounds at the limit on literals or dendrites.
	economyRounds = 8
	// marginShare is the price of a literal as a share of what the best one without room would give.
	marginShare = 0.7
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
	now := v.towards(l)
	for left := economyRounds; left > 0; {
		if v.stopped() {
			now, left = l, 1
		}
		margin := 0.0
		for !now.admit(v.dendrites[1:]) {
			margin = max(margin, v.trim(v.towards(now)))
		}
		v.price = max(floor, 0.6*v.price, marginShare*margin)
		if l.admit(v.dendrites[1:]) {
			v.refit(nil)
			if loss := v.loss(); best == nil || loss < least {
				best, least = slices.Clone(v.dendrites), loss
			}
			left--
		}
		now = v.towards(l)
		v.round(min(v.births(), 8+len(v.dendrites)/2))
	}
	v.load(best)
}

// towards returns limits on literals and dendrites that are one step from the vote's size towards l.
func (v *vote) towards(l Limits) Limits {
	approach := func(n, limit int) int {
		if limit == 0 {
			return 0
		}
		return max(limit, n*3/4)
	}
	return Limits{Literals: approach(countLiterals(v.dendrites), l.Literals), Dendrites: approach(len(v.dendrites)-1, l.Dendrites)}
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
	return margin
}
