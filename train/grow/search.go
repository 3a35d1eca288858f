package grow

import (
	"math"
	"slices"
)

const (
	// birthEdits and reviseEdits are how many edits a new and an old dendrite are given in a round.
	birthEdits, reviseEdits = 2, 1
	// sproutSlack is how many literals in a row may fail to improve a growing dendrite.
	sproutSlack = 2
	// A feature offers about this many thresholds to a growing dendrite, and to an edit. Few
	// thresholds overfit less.
	sproutThresholds, polishThresholds = 16, 64
	// rootShare is the share of new dendrites that start from nothing.
	rootShare = 0.3
	// familiarEvery is the number of features for which a draw gets one more that is in use.
	familiarEvery = 48
	// settled is the slope and curvature below which a row has no say in the choice of a literal.
	settled = 0.001
	// dropChance is the share of the best literal's promise that the rows need without any.
	dropChance = 0.5
)

// round tries to add some dendrites, refits all weights, and revises every dendrite.
func (v *vote) round(births int) {
	for range births {
		if v.stopped() {
			return
		}
		d, promise := v.sprout()
		if promise < -v.price*float64(len(d.literals))/2 {
			continue
		}
		if d, profit := v.polish(d, birthEdits); profit > 0 {
			v.apply(d, 1)
			v.dendrites = append(v.dendrites, d)
		}
	}
	v.refit(nil)
	v.revise(reviseEdits)
}

// revise takes out each dendrite in turn, polishes it against what the others leave unexplained,
// and puts it back if it still pays its way.
func (v *vote) revise(edits int) {
	kept := v.dendrites[:1]
	for _, d := range v.dendrites[1:] {
		if !v.stopped() {
			v.apply(d, -1)
			var profit float64
			if d, profit = v.polish(d, edits); profit <= 0 {
				continue
			}
			v.apply(d, 1)
		}
		kept = append(kept, d)
	}
	v.dendrites = kept
}

// sprout grows a dendrite one literal at a time, and returns its best prefix with an estimate of
// the profit.
func (v *vote) sprout() (best dendrite, promise float64) {
	d := dendrite{literals: v.stem(v.dendrites[1:])}
	glimpse := v.glimpse()
	d.weights = v.favour(d.literals, glimpse)
	promise = math.Inf(-1)
	for step, misses := 0, 0; step < maxLength && len(d.literals) < maxLength && misses <= sproutSlack; step++ {
		v.draw(v.familiar(v.dendrites[1:])...)
		c := v.audition(d, step == 0 || v.classes == 2, sproutThresholds, glimpse+step)
		if c.best < 0 {
			break
		}
		d = dendrite{literals: v.with(d.literals, c.winner)}
		v.measure(d)
		d.weights = v.newton(d)
		estimate := -v.price * float64(len(d.literals))
		for class, w := range d.weights {
			estimate += v.sums[2*class] * float64(w) / 2
		}
		if misses++; estimate > promise {
			best, promise, misses = d, estimate, 0
		}
	}
	return best, promise
}

// glimpse draws a way to thin out rows. Where a dendrite has many, some are enough to choose its next literal.
func (s *splitter) glimpse() int { return 1 + s.random.IntN(1<<20) }

// stem returns the literals that a new dendrite starts from: none, or those of an old one, perhaps
// with one of them dropped or inverted.
func (s *splitter) stem(old []dendrite) []literal {
	if len(old) == 0 || s.random.Float64() < rootShare {
		return nil
	}
	literals := old[s.random.IntN(len(old))].literals
	i := s.random.IntN(len(literals))
	switch u := s.random.Float64(); {
	case u < 0.5 || len(literals) == maxLength:
		return without(literals, i)
	case u < 0.8:
		literals = slices.Clone(literals)
		literals[i].not = !literals[i].not
	}
	return literals
}

// familiar returns a few literals that are in use. On a wide table a random draw would seldom hold
// the features that matter.
func (s *splitter) familiar(old []dendrite) (literals []literal) {
	for range min(len(s.pool)/familiarEvery, maxLength, len(old)) {
		d := old[s.random.IntN(len(old))]
		literals = append(literals, d.literals[s.random.IntN(len(d.literals))])
	}
	return literals
}

// favour returns weights that favour one class, drawn by how uncertain it is on the literals' rows.
func (v *vote) favour(literals []literal, glimpse int) []float32 {
	weights, class := make([]float32, v.classes), 0
	if v.classes > 2 {
		v.estimate(dendrite{literals: literals}, glimpse)
		left := 0.0
		for k := range v.classes {
			left += v.sums[2*k+1]
		}
		for left *= v.random.Float64(); class < v.classes-1 && left > v.sums[2*class+1]; class++ {
			left -= v.sums[2*class+1]
		}
	}
	for k := range weights {
		weights[k] = -1 / float32(v.classes)
	}
	weights[class]++
	return weights
}

// polish tries some edits on a dendrite that is not applied: to drop a literal, replace it or add one.
func (v *vote) polish(d dendrite, edits int) (dendrite, float64) {
	d, profit := v.tune(d)
	improves := func(literals []literal) bool {
		edited, p := v.tune(dendrite{literals: literals, weights: d.weights})
		if p <= profit {
			return false
		}
		d, profit = edited, p
		return true
	}
	first := v.random.IntN(len(d.literals) + 1)
	for edit := 0; edit < edits && edit <= len(d.literals); edit++ {
		i := (first + edit) % (len(d.literals) + 1)
		rest, old := without(d.literals, i), d.literals[i:min(i+1, len(d.literals))]
		if len(rest) == maxLength {
			continue
		}
		v.draw(old...)
		c := v.audition(dendrite{literals: rest, weights: d.weights}, false, polishThresholds, v.glimpse())
		// A trial without the literal covers the most rows, so it is made only if it has a chance.
		if len(old) > 0 && len(rest) > 0 && c.whole+2*v.price > dropChance*c.best && improves(rest) {
			continue
		}
		if c.best >= 0 && !slices.Contains(old, c.winner) {
			improves(v.with(rest, c.winner))
		}
	}
	return d, profit
}

// audition finds the literal, on a drawn feature, that best narrows a dendrite if its weights
// keep their direction. If eitherWay is set they may also reverse.
func (v *vote) audition(d dendrite, eitherWay bool, thresholds, glimpse int) contest {
	length := math.Sqrt(squaredLength(d.weights))
	if length < 1e-9 {
		d.weights, length = v.favour(d.literals, glimpse), 1
	}
	for class, w := range d.weights {
		v.factors[class] = float32(float64(w) / length)
	}
	unit := momentRange / (v.mass + 1)
	histograms := v.histograms(int32(unit*settled*v.mass/float64(v.count)), func(i int, t *tally) (slopes, curvatures []int32) {
		s := v.shards[i]
		selection := v.choose(s, d.literals, glimpse)
		v.Kernels.VoteProject(v.cells[i], selection, v.factors, float32(unit)*float32(s.every), t.slopes, t.curvatures)
		return t.slopes, t.curvatures
	})
	c := contest{ridge: v.ridge * unit, eitherWay: eitherWay, best: -1}
	v.scan(histograms, thresholds, c.enter)
	c.best, c.whole = c.best/unit, c.all.slope()*math.Abs(c.all.slope())/(c.all.curvature()+c.ridge)/unit
	return c
}
