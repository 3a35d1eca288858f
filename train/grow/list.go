package grow

import (
	"math"
	"slices"

	"github.com/dendra/dendra/kernels"
)

const (
	// listRounds is the number of sweeps in one search.
	listRounds = 8
	// listRidge, in rows, keeps a growing rule from narrowing to a few rows at once.
	listRidge = 1
)

// A list is a rule list under search. It maximises what its answers earn, less a price for each literal.
//
// A sweep runs from the last rule to the first. At each place it knows which rows get that far and
// what the later rules would answer, so the worth of any rule there is a plain sum over rows.
type list struct {
	splitter
	// earnings holds what each answer earns on each row, in the fixed point of a moment.
	earnings [][]int32
	// unit is the earnings of one training row, and price those that a literal must bring.
	unit, price float64
	rules       []dendrite
	fallback    int
	// first is each row's first rule that fires, and answer what the rules after the sweep's place give it.
	first  []int32
	answer []uint8
	// slopes is what each row gains if the rule at the sweep's place takes it, and sizes the magnitude.
	slopes, sizes []int32
}

// fire calls visit on each row that meets the literals.
func (r *rows) fire(literals []literal, visit func(row int)) {
	for _, s := range r.shards {
		r.narrow(s, literals)
		for _, row := range s.list(r.tallies[0].listed[:0]) {
			visit(s.start + int(row))
		}
	}
}

// search grows a list from nothing, with a falling price, and returns its net earnings.
func (l *list) search(fallback int, price float64) (net float64) {
	l.rules, l.fallback = nil, fallback
	for round := 0; round < listRounds-1 && !l.stopped(); round++ {
		l.price = price * l.unit * math.Pow(2, max(0, listRounds-3-float64(round)))
		l.sweep(l.births() / 2)
	}
	// Even a cancelled search makes one short sweep, so that there are rules.
	l.price = price * l.unit
	l.sweep(2 * l.classes)
	for row, class := range l.answer {
		net += float64(l.earnings[class][row])
	}
	return net - l.price*float64(countLiterals(l.rules))
}

// sweep revises each rule, and tries some new ones between them.
func (l *list) sweep(births int) {
	for row := range l.first {
		l.first[row], l.answer[row] = math.MaxInt32, uint8(l.fallback)
	}
	for place, rule := range slices.Backward(l.rules) {
		l.fire(rule.literals, func(row int) { l.first[row] = int32(place) })
	}
	// With two classes the order does not matter, and all new rules go first.
	tries := make([]int, len(l.rules)+1)
	for range births {
		if l.classes == 2 {
			tries[0]++
		} else {
			tries[l.random.IntN(len(tries))]++
		}
	}
	for place := len(l.rules); place >= 0; place-- {
		if place < len(l.rules) {
			rule := l.rules[place]
			l.rules = slices.Delete(l.rules, place, place+1)
			l.focus(place, rule.class)
			l.offer(place, rule)
		}
		for range tries[place] {
			if class, ok := l.wanted(place); ok {
				l.focus(place, class)
				l.offer(place, dendrite{literals: l.sprout(), class: class})
			}
		}
	}
}

// wanted draws a class by what it could earn on the rows that get as far as a place.
func (l *list) wanted(place int) (class int, ok bool) {
	if l.classes == 2 {
		return 1 - l.fallback, true
	}
	total := 0.0
	for range 256 {
		if row := l.random.IntN(l.count); int(l.first[row]) >= place {
			for k, earnings := range l.earnings {
				if gain := float64(earnings[row] - l.earnings[l.answer[row]][row]); gain > 0 {
					if total += gain; l.random.Float64()*total < gain {
						class = k
					}
				}
			}
		}
	}
	return class, total > 0
}

// focus sets the slopes for a rule of a class at a place.
func (l *list) focus(place, class int) {
	l.Team.Do(len(l.shards), func(_, i int) {
		s := l.shards[i]
		for row := s.start; row < s.start+s.count; row++ {
			gain := (l.earnings[class][row] - l.earnings[l.answer[row]][row]) &^ ((l.first[row] - int32(place)) >> 31)
			l.slopes[row], l.sizes[row] = gain, max(gain, -gain)
		}
	})
}

// profit is what a rule with the literals earns at the place in focus, less its price.
func (l *list) profit(literals []literal) float64 {
	gain := int64(0)
	l.fire(literals, func(row int) { gain += int64(l.slopes[row]) })
	return float64(gain) - l.price*float64(len(literals))
}

// fits reports whether the list has room for another rule.
func (l *list) fits(literals []literal) bool {
	return len(literals) > 0 && (l.Limits == Limits{} || l.Limits.admit(append(slices.Clip(l.rules), dendrite{literals: literals})))
}

// offer polishes a rule, and inserts it if it pays its way.
func (l *list) offer(place int, rule dendrite) {
	if !l.fits(rule.literals) {
		return
	}
	profit := l.profit(rule.literals)
	improves := func(literals []literal) bool {
		p := l.profit(literals)
		if p <= profit || !l.fits(literals) {
			return false
		}
		rule.literals, profit = literals, p
		return true
	}
	for i := len(rule.literals); i >= 0 && !l.stopped(); i-- {
		if i > len(rule.literals) {
			continue
		}
		rest, old := without(rule.literals, i), rule.literals[i:min(i+1, len(rule.literals))]
		if len(rest) == maxLength || len(old) > 0 && improves(rest) {
			continue
		}
		best, winner := 0.0, literal{}
		l.draw(old...)
		l.scan(l.tally(rest), maxBins, func(t test, holds, fails moment) {
			if gain := max(holds.slope(), fails.slope()); gain > best {
				best, winner = gain, literal{t, fails.slope() > holds.slope()}
			}
		})
		if best > max(profit, 0) {
			improves(l.with(rest, winner))
		}
	}
	if profit > 0 {
		l.rules = slices.Insert(l.rules, place, rule)
		l.fire(rule.literals, func(row int) { l.answer[row] = uint8(rule.class) })
	}
}

func (l *list) tally(literals []literal) [][maxBins]moment {
	return l.histograms(0, func(i int, _ *tally) (slopes, curvatures []int32) {
		s := l.shards[i]
		l.narrow(s, literals)
		return l.slopes[s.start:], l.sizes[s.start:]
	})
}

// sprout narrows a rule towards rows that gain, and returns its most profitable prefix. Until some
// part gains on the whole, it takes the part that is most clearly better than the rest.
func (l *list) sprout() (best []literal) {
	literals, most := l.stem(l.rules), math.Inf(-1)
	for range maxLength - len(literals) {
		top, winner, chosen := -1.0, literal{}, moment(0)
		enter := func(candidate literal, part, whole moment) {
			lift := part.slope() - part.curvature()*whole.slope()/whole.curvature()
			if score := lift * math.Abs(lift) / (part.curvature() + listRidge*l.unit); score > top && part != whole && part != 0 {
				top, winner, chosen = score, candidate, part
			}
		}
		l.draw(l.familiar(l.rules)...)
		l.scan(l.tally(literals), sproutThresholds, func(t test, holds, fails moment) {
			enter(literal{t, false}, holds, holds+fails)
			enter(literal{t, true}, fails, holds+fails)
		})
		if top < 0 {
			break
		}
		literals = l.with(literals, winner)
		if profit := chosen.slope() - l.price*float64(len(literals)); profit > most && l.fits(literals) {
			best, most = literals, profit
		} else if most > 0 {
			break
		}
	}
	return best
}

// newList returns a list whose answers earn the vote's targets, each times its class's factor.
func (v *vote) newList(factors []float64) *list {
	l := &list{splitter: v.newSplitter(placeList), earnings: make([][]int32, v.classes)}
	l.first, l.answer = make([]int32, v.count), make([]uint8, v.count)
	l.slopes, l.sizes = make([]int32, v.count), make([]int32, v.count)
	each := func(visit func(cell *kernels.Votes, at, row, class int)) {
		for row := range v.count {
			cell, at := v.cell(row)
			for class := range v.classes {
				visit(cell, at, row, class)
			}
		}
	}
	total := 0.0
	each(func(cell *kernels.Votes, at, _, class int) {
		total += float64(*cell.Target(at, class)) * factors[class]
	})
	for class := range l.earnings {
		l.earnings[class] = make([]int32, v.count)
	}
	each(func(cell *kernels.Votes, at, row, class int) {
		l.earnings[class][row] = int32(float64(*cell.Target(at, class)) * factors[class] * momentRange / total)
	})
	l.unit = momentRange / v.mass
	return l
}
