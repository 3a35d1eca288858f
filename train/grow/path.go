package grow

import (
	"math"
	"slices"

	"github.com/dendra/dendra/kernels"
)

const (
	// referenceRows is the table size at which the first penalty and the births are given. Each grows
	// with a power of the rows.
	referenceRows               = 400
	firstRidge, ridgeGrowth     = 12, 0.2
	firstPrice, priceGrowth     = 2, 0.15
	birthsPerRound, birthGrowth = 25, 0.4
	// Births stop growing at birthRows rows and birthClasses classes.
	birthRows, birthClasses = 10000, 32
	// The price falls for priceSteps steps, or until pricePatience of them cost more than plateau above the best.
	priceFall, priceSteps, pricePatience, plateau = 0.55, 7, 2, 0.02
	// The ridge falls until it is below leastRidge. lengthStep is the first extra ridge for each literal.
	ridgeFall, leastRidge, lengthStep = 0.45, 0.15, 2
	// A verdict's cost is ln(Brier score + error rate + brierFloor) + sizeCost × ln(literals).
	brierFloor, sizeCost = 0.05, 0.006
	// A panel leaves out wantedHeld rows or more, and no member many more than mostHeld.
	wantedHeld, mostHeld = 700, 6000
)

// A panel is one vote for each fold of a cross-validation. Its members move along a path of ever
// weaker penalties together, and the rows that they leave out say where to stop.
type panel struct {
	*rows
	members []*vote
	// fold is each row's fold. Folds from len(members) on are never left out.
	fold []int
	// held lists the rows that are left out, and forecast holds what their members make of them.
	held     []int32
	forecast *forecast
}

// A verdict is a point on the path.
type verdict struct {
	penalty
	dendrites [][]dendrite // for each member
	literals  int          // of all members
	// brier is the Brier score of the held rows once their probabilities are raised to power.
	brier, power float64
	// cost weighs the errors on the held rows against size.
	cost float64
}

// newPanel makes as few members as leave out the wanted number of rows.
func (r *rows) newPanel(wanted int) *panel {
	folds := max(5, r.count/max(wanted, mostHeld))
	p := &panel{rows: r, fold: r.folds(folds)}
	for k := range min(folds, (wanted*folds+r.count-1)/r.count) {
		v := r.newVote(placeMember + k)
		v.aim(func(row int) bool { return p.fold[row] == k })
		p.members = append(p.members, v)
	}
	for row, fold := range p.fold {
		if fold < len(p.members) {
			p.held = append(p.held, int32(row))
		}
	}
	p.forecast = r.newForecast(p.held)
	return p
}

// folds deals the rows into folds, class by class. Rows of one group stay together, if there are
// enough groups.
func (r *rows) folds(folds int) []int {
	order, fold, next := r.newRandom(placeFolds).Perm(r.count), make([]int, r.count), 0
	slices.SortStableFunc(order, func(a, b int) int { return int(r.class[a] - r.class[b]) })
	groups, foldOf := r.data.Table.Group, map[int32]int{}
	if groups != nil && len(groups.Names) < 4*folds {
		groups = nil
	}
	for _, row := range order {
		if groups != nil {
			group := groups.Index[r.source[row]]
			if k, ok := foldOf[group]; ok {
				fold[row] = k
				continue
			}
			foldOf[group] = next % folds
		}
		fold[row] = next % folds
		next++
	}
	return fold
}

// walk returns the best point that it finds. It lowers the price of a literal while that helps, then
// the ridge, and then shifts the ridge towards long dendrites.
func (p *panel) walk() verdict {
	size := float64(p.count) / referenceRows
	at := penalty{ridge: firstRidge * math.Pow(size, ridgeGrowth), price: firstPrice * math.Pow(size, priceGrowth)}
	best := p.step(at, p.births())
	for step, misses := 1, 0; step < priceSteps && misses < pricePatience && !p.stopped(); step++ {
		at.price *= priceFall
		switch next := p.step(at, p.births()); {
		case next.cost < best.cost || next.literals+best.literals == 0:
			best, misses = next, 0
		case next.cost > best.cost+plateau:
			misses++
		}
	}
	best = p.descend(best, func(at penalty) penalty { return penalty{at.ridge * ridgeFall, at.length, at.price} })
	return p.descend(best, func(at penalty) penalty {
		return penalty{at.ridge * ridgeFall, at.length/ridgeFall + lengthStep, at.price}
	})
}

// descend repeats a move from a point while that helps, and leaves the members at the best point.
func (p *panel) descend(best verdict, move func(penalty) penalty) verdict {
	for {
		if p.members[0].penalty != best.penalty {
			p.restore(best)
		}
		at := move(best.penalty)
		if at.ridge < leastRidge*ridgeFall || p.stopped() {
			return best
		}
		if next := p.step(at, p.births()/2); next.cost < best.cost {
			best = next
			continue
		}
		p.restore(best)
		return best
	}
}

// births is the number of new dendrites that a round tries.
func (r *rows) births() int {
	return int(birthsPerRound * math.Pow(min(max(float64(len(r.source)), 100), birthRows)/referenceRows, birthGrowth) * math.Sqrt(float64(min(r.classes, birthClasses)-1)))
}

// step runs a round for each member and judges the outcome.
func (p *panel) step(at penalty, births int) verdict {
	v := verdict{penalty: at}
	for _, m := range p.members {
		m.penalty = at
		m.round(births)
		v.dendrites = append(v.dendrites, slices.Clone(m.dendrites))
		v.literals += countLiterals(m.dendrites)
	}
	p.collect()
	v.power, v.brier = p.forecast.calibrate(0.4, 3)
	v.cost = math.Log(v.brier+p.errorRate()+brierFloor) + sizeCost*math.Log(10+float64(v.literals)/float64(len(p.members)))
	p.result.Path = append(p.result.Path, v.brier)
	p.progress(0.7 * min(float64(len(p.result.Path))/(priceSteps+2), 1))
	return v
}

func (p *panel) restore(v verdict) {
	for k, m := range p.members {
		m.penalty = v.penalty
		m.load(v.dendrites[k])
	}
	p.collect()
}

// collect copies each held row's probabilities from the member that left it out.
func (p *panel) collect() {
	for i, row := range p.held {
		cell, at := p.members[p.fold[row]].cell(int(row))
		for class := range p.classes {
			*p.forecast.Probability(i, class) = *cell.Probability(at, class)
		}
	}
}

// errorRate is the share of the held rows' weight whose class is not the likeliest. It does not count
// on a small table, where it is mostly noise and the members only pass on their probabilities.
func (p *panel) errorRate() (wrong float64) {
	if p.count <= teachRows {
		return 0
	}
	for i, row := range p.held {
		own := *p.forecast.Probability(i, int(p.class[row]))
		for class := range p.classes {
			if *p.forecast.Probability(i, class) > own {
				wrong += float64(p.weight[row])
				break
			}
		}
	}
	return wrong / p.forecast.mass
}

// merged returns the dendrites of all members as one vote, whose scores are the mean of theirs.
func (v verdict) merged() []dendrite {
	all := []dendrite{{weights: make([]float32, len(v.dendrites[0][0].weights))}}
	for _, member := range v.dendrites {
		for i, d := range member {
			d.weights = scaled(d.weights, 1/float64(len(v.dendrites)))
			if i > 0 {
				all = append(all, d)
				continue
			}
			for class, w := range d.weights {
				all[0].weights[class] += w
			}
		}
	}
	return all
}

func scaled(weights []float32, factor float64) []float32 {
	out := make([]float32, len(weights))
	for class, w := range weights {
		out[class] = float32(float64(w) * factor)
	}
	return out
}

// A forecast is class probabilities for rows that the forecaster was not trained on.
type forecast struct {
	*kernels.Votes
	set     kernels.Set
	scratch *kernels.Votes
	held    []int32
	mass    float64
}

func (r *rows) newForecast(held []int32) *forecast {
	f := &forecast{Votes: kernels.NewVotes(len(held), r.classes), set: r.Kernels, held: held, scratch: kernels.NewVotes(len(held), r.classes)}
	for i, row := range held {
		*f.Weight(i), *f.Target(i, int(r.class[row])) = r.weight[row], r.weight[row]
		f.mass += float64(r.weight[row])
	}
	return f
}

// calibrate returns the power of the probabilities, from low to high, that gives the least mean
// Brier score, and that score.
func (f *forecast) calibrate(low, high float64) (power, brier float64) {
	at := func(power float64) float64 {
		return float64(f.set.VoteTemper(f.Votes, f.scratch, float32(power))) / f.mass
	}
	power = math.Sqrt(low * high)
	brier = at(power)
	for factor := math.Pow(high/low, 0.25); factor > 1.04; factor = math.Sqrt(factor) {
		for _, next := range []float64{power * factor, power / factor} {
			if b := at(next); b < brier {
				power, brier = next, b
				break
			}
		}
	}
	return power, max(brier, 0)
}

// temper raises the probabilities to a power.
func (f *forecast) temper(power float64) { f.set.VoteTemper(f.Votes, f.Votes, float32(power)) }
