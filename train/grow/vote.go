package grow

import (
	"math"
	"slices"

	"github.com/dendra/dendra/kernels"
)

const (
	// maxStep limits a weight's change in one Newton step, and maxWeight the weight.
	maxStep, maxWeight = 1.5, 12
	// biasRidge is all but no penalty. It keeps the bias of a class without rows finite.
	biasRidge = 1e-3
)

// A penalty is what a vote pays, in units of one row's log loss: ridge/2 for each squared weight,
// raised by the share length for each literal after a dendrite's first, and price for each literal.
type penalty struct{ ridge, length, price float64 }

// A vote is a set of weighted dendrites, and the class probabilities that they give to some rows.
type vote struct {
	splitter
	penalty
	// dendrites starts with the bias, which has no literals.
	dendrites []dendrite
	cells     []*kernels.Votes // one for each shard
	// mass is the sum of the rows' weights.
	mass float64
	// sums holds each class's slope and curvature, then the gain, from the last pass over the rows.
	sums    []float64
	factors []float32
}

// newVote returns a vote on the rows that has neither targets nor dendrites.
func (r *rows) newVote(place int) *vote {
	v := &vote{splitter: r.newSplitter(place), sums: make([]float64, 2*r.classes+1), factors: make([]float32, r.classes)}
	for _, s := range r.shards {
		v.cells = append(v.cells, kernels.NewVotes(s.count, r.classes))
	}
	return v
}

// cell returns where a row's weight, probabilities and targets are.
func (v *vote) cell(row int) (*kernels.Votes, int) { return v.cells[row/shardRows], row % shardRows }

// aim makes each row's class its target, and starts again from the classes' shares alone. Rows that
// are left out get no weight, though their probabilities are kept up to date.
func (v *vote) aim(leftOut func(row int) bool) {
	shares := make([]float64, v.classes)
	v.mass = 0
	for row, weight := range v.weight {
		if leftOut != nil && leftOut(row) {
			weight = 0
		}
		cell, i := v.cell(row)
		for class := range v.classes {
			*cell.Target(i, class) = 0
		}
		*cell.Weight(i), *cell.Target(i, int(v.class[row])) = weight, weight
		shares[v.class[row]] += float64(weight)
		v.mass += float64(weight)
	}
	bias := make([]float32, v.classes)
	for class, share := range shares {
		bias[class] = float32(max(math.Log((share+0.5)/(slices.Max(shares)+0.5)), -maxWeight))
	}
	v.load([]dendrite{{weights: bias}})
}

// believe moves each row's targets towards its present probabilities, by a share of the way.
func (v *vote) believe(share float32) {
	for i, s := range v.shards {
		cell := v.cells[i]
		for row := range s.count {
			for class := range v.classes {
				target := cell.Target(row, class)
				*target = (1-share)**target + share**cell.Weight(row)**cell.Probability(row, class)
			}
		}
	}
}

// load replaces the dendrites.
func (v *vote) load(dendrites []dendrite) {
	v.dendrites = slices.Clone(dendrites)
	factors := make([]float32, 0, len(dendrites)*v.classes)
	for _, d := range dendrites {
		factors = append(factors, v.exponentials(d.weights, 1)...)
	}
	v.Team.Do(len(v.shards), func(_, i int) {
		v.cells[i].Forget()
		for k, d := range dendrites {
			v.Kernels.VoteApply(v.cells[i], v.choose(v.shards[i], d.literals, 0), factors[k*v.classes:][:v.classes])
		}
	})
}

func (v *vote) exponentials(weights []float32, sign float64) []float32 {
	for class, w := range weights {
		v.factors[class] = float32(math.Exp(sign * float64(w)))
	}
	return v.factors
}

// apply adds a dendrite's weights to the scores of its rows, or with sign −1 takes them away.
func (v *vote) apply(d dendrite, sign float64) {
	v.exponentials(d.weights, sign)
	v.Team.Do(len(v.shards), func(_, i int) {
		v.Kernels.VoteApply(v.cells[i], v.choose(v.shards[i], d.literals, 0), v.factors)
	})
}

// measure sets sums for a dendrite's rows, as they would be if it were applied. If it has no
// weights they are as they are now, and there is no gain.
func (v *vote) measure(d dendrite) { v.estimate(d, 0) }

// estimate is measure on a glimpse of the rows.
func (v *vote) estimate(d dendrite, glimpse int) {
	v.exponentials(d.weights, 1)
	v.Team.Do(len(v.shards), func(_, i int) {
		s := v.shards[i]
		if d.weights == nil {
			v.Kernels.VoteSlopes(v.cells[i], v.choose(s, d.literals, glimpse), s.sums[:2*v.classes])
		} else {
			v.Kernels.VoteTrial(v.cells[i], v.choose(s, d.literals, glimpse), d.weights, v.factors, s.sums)
		}
	})
	clear(v.sums)
	for _, s := range v.shards {
		for i := range v.sums {
			v.sums[i] += float64(s.sums[i]) * float64(s.every)
		}
	}
}

func (v *vote) ridgeOf(d dendrite) float64 {
	if len(d.literals) == 0 {
		return biasRidge
	}
	return v.ridge * (1 + v.length*float64(len(d.literals)-1))
}

// newton returns a dendrite's weights after one Newton step on sums. The step ignores how classes
// interact, and is damped to make up for that: exactly so for two classes.
func (v *vote) newton(d dendrite) []float32 {
	damping, ridge, weights := 1.3, v.ridgeOf(d), make([]float32, v.classes)
	if v.classes == 2 {
		damping = 2
	}
	copy(weights, d.weights)
	for class, w := range weights {
		step := (v.sums[2*class] - ridge*float64(w)) / (damping*math.Abs(v.sums[2*class+1]) + ridge)
		weights[class] = float32(clamp(float64(w)+clamp(step, maxStep), maxWeight))
	}
	return weights
}

func clamp(x, limit float64) float64 {
	if math.Abs(x) > limit {
		return math.Copysign(limit, x)
	}
	return x
}

// profit is the loss that applying a dendrite would save, less its penalty.
func (v *vote) profit(d dendrite) float64 {
	v.measure(d)
	return v.sums[2*v.classes] - v.ridgeOf(d)*squaredLength(d.weights)/2 - v.price*float64(len(d.literals))
}

func squaredLength(weights []float32) (sum float64) {
	for _, w := range weights {
		sum += float64(w) * float64(w)
	}
	return sum
}

// tune improves the weights of a dendrite that is not applied, and returns its profit. That is
// exact for the old weights, plus a cautious estimate of what the step adds.
func (v *vote) tune(d dendrite) (dendrite, float64) {
	profit, ridge := v.profit(d), v.ridgeOf(d)
	tuned := dendrite{literals: d.literals, weights: v.newton(d)}
	for class, w := range d.weights {
		profit += (v.sums[2*class] - ridge*float64(w)) * float64(tuned.weights[class]-w) / 2
	}
	return tuned, profit
}

// refit takes a Newton step on each dendrite in turn. If settle is set, it may change the new weights.
func (v *vote) refit(settle func(i int, weights []float32)) {
	change := make([]float32, v.classes)
	for i, d := range v.dendrites {
		v.measure(dendrite{literals: d.literals})
		weights := v.newton(d)
		if settle != nil {
			settle(i, weights)
		}
		for class, w := range weights {
			change[class] = w - d.weights[class]
		}
		v.apply(dendrite{literals: d.literals, weights: change}, 1)
		v.dendrites[i].weights = weights
	}
}

// losses calls add with the terms of each row's log loss.
func (v *vote) losses(add func(row int, loss float64)) {
	for i, s := range v.shards {
		for row := range s.count {
			for class := range v.classes {
				if target := *v.cells[i].Target(row, class); target > 1e-6 {
					add(s.start+row, -float64(target)*math.Log(float64(*v.cells[i].Probability(row, class))))
				}
			}
		}
	}
}

func (v *vote) loss() (sum float64) {
	v.losses(func(_ int, loss float64) { sum += loss })
	return sum
}
