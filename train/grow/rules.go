package grow

import (
	"math"
	"slices"
)

const (
	// A literal must put listPrice rows right at the reference size. That grows with a power of the rows.
	listPrice, listGrowth = 0.3, 0.6
	// listBelief is how far the labels are moved towards the vote's probabilities.
	listBelief = 0.7
	// listStarts is the most searches for one default class. Large tables get fewer.
	listStarts = 3
)

// finishList grows a rule list that imitates the vote. The vote's probabilities are less noisy than
// the labels, and a hard rule has no small weight with which to hedge.
func (f *fit) finishList() {
	if f.rows == f.real && f.forecast != nil {
		f.believe(listBelief)
	}
	factors := f.shifts(inSteps(f.dendrites, neuronStep), neuronStep*f.power)
	for class, shift := range factors {
		factors[class] = math.Exp(clamp(shift*neuronStep*f.power, maxWeight))
	}
	rules, fallback := f.bestList(factors)
	// Rules are coarser than the vote, and may raise more alarms than it does.
	for try := 0; f.Goal == Recall && f.real.tooManyAlarms(rules, fallback); try++ {
		positive := f.classOf[f.Positive]
		if factors[positive] *= 0.6; try < 8 && !f.stopped() {
			rules, fallback = f.bestList(factors)
		} else if len(rules) > 0 && fallback != positive {
			rules = rules[:len(rules)-1]
		} else {
			rules, fallback = nil, (positive+1)%f.classes
		}
	}
	f.result.Circuit, f.result.Neuron = f.lowerList(rules, fallback), f.lowerList(rules, fallback)
	wrong, total := 0.0, 0.0
	for row, class := range f.real.answers(rules, fallback) {
		if total += f.real.worth(int32(row)); class != f.real.class[row] {
			wrong += f.real.worth(int32(row))
		}
	}
	f.result.Brier = 2 * wrong / total
}

// bestList returns the best of several searches.
func (f *fit) bestList(factors []float64) (rules []dendrite, fallback int) {
	l, best := f.newList(factors), math.Inf(-1)
	price, bound := listPrice*math.Pow(f.mass/referenceRows, listGrowth), false
	if f.forecast == nil {
		price = 0.05
	}
	attempt := func() {
		for _, class := range l.fallbacks() {
			for range min(max(listStarts*shardRows/l.count, 1), listStarts) {
				if l.stopped() && best > math.Inf(-1) {
					return
				}
				if net := l.search(class, price); net > best {
					rules, fallback, best = slices.Clone(l.rules), class, net
				}
			}
		}
	}
	attempt()
	// A greedy search spends its comparators early. The vote chooses them better, by elimination.
	if shared := (Limits{Features: f.Limits.Features, Comparators: f.Limits.Comparators}); !shared.admit(f.dendrites[1:]) {
		f.shrink(shared)
		bound = true
	}
	if bound || f.allowed != nil {
		l.allow(testsOf(f.dendrites))
		attempt()
	}
	return rules, fallback
}

// fallbacks lists the classes worth trying as the answer where no rule fires. An OR of ANDs is not
// symmetric in two classes, so both are. Of more classes it is the one that earns most alone.
func (l *list) fallbacks() []int {
	if l.classes == 2 {
		if l.FixPositive {
			return []int{1 - l.classOf[l.Positive]}
		}
		return []int{0, 1}
	}
	totals := make([]float64, l.classes)
	for class, earnings := range l.earnings {
		for _, e := range earnings {
			totals[class] += float64(e)
		}
	}
	return ranking(totals)[:1]
}

// answers returns the class that a rule list gives to each row.
func (r *rows) answers(rules []dendrite, fallback int) []int32 {
	answers := slices.Repeat([]int32{int32(fallback)}, r.count)
	for _, rule := range slices.Backward(rules) {
		r.fire(rule.literals, func(row int) { answers[row] = int32(rule.class) })
	}
	return answers
}

func (r *rows) tooManyAlarms(rules []dendrite, fallback int) bool {
	positive, left := int32(r.classOf[r.Positive]), 0.0
	for row, answer := range r.answers(rules, fallback) {
		if worth := r.worth(int32(row)); r.class[row] != positive {
			if left += worth * r.FalseAlarms; answer == positive {
				left -= worth
			}
		}
	}
	return left < -1e-9
}
