package grow

import (
	"cmp"
	"math"
	"slices"

	"github.com/dendra/dendra/circuit"
)

// roundingCost is the share by which rounding may raise the log loss.
const roundingCost = 0.003

// neuronStep is the step of the weights before they are rounded.
const neuronStep = 1.0 / 4096

// centre shifts weights, which changes no probability, so that their median is 0. Of two classes
// the first gets 0.
func centre(weights []float32) []float32 {
	base := weights[0]
	if len(weights) > 2 {
		base = slices.Sorted(slices.Values(weights))[len(weights)/2]
	}
	out := make([]float32, len(weights))
	for class, w := range weights {
		out[class] = w - base
	}
	return out
}

// roundWeights makes the centred weights whole multiples of a step, and returns the coarsest step
// that barely changes the probabilities. Each dendrite is refitted just before it is rounded, and so
// makes up for the rounding of those before it. The vote's targets are lost.
func (v *vote) roundWeights() (step float64) {
	exact, largest := slices.Clone(v.dendrites), 0.0
	for _, d := range exact[1:] {
		w := centre(d.weights)
		largest = max(largest, float64(slices.Max(w)), -float64(slices.Min(w)))
	}
	if largest == 0 {
		return neuronStep
	}
	v.believe(1)
	v.ridge = biasRidge
	before := v.loss()
	for levels := 7; ; levels = 2*levels + 1 {
		step = max(largest/float64(levels), neuronStep)
		v.refit(func(i int, weights []float32) {
			for class, w := range centre(weights) {
				units := math.Round(float64(w) / step)
				if i > 0 {
					units = clamp(units, float64(levels))
				}
				weights[class] += float32(units*step) - w
			}
		})
		if levels == 127 || v.loss()-before <= roundingCost*(before+0.05*v.mass) {
			return step
		}
		v.load(exact)
	}
}

// lower returns a circuit with the dendrites' literals, and no decision yet.
func (j *job) lower(dendrites []dendrite) *circuit.Circuit {
	c := &circuit.Circuit{Classes: j.data.Table.Label.Names}
	tests := testsOf(dendrites)
	for i, t := range tests {
		f := &j.features[t.feature]
		if i == 0 || t.feature != tests[i-1].feature {
			c.Inputs = append(c.Inputs, circuit.Input{Field: j.data.Field(f.column)})
		}
		c.Comparators = append(c.Comparators, f.comparator(len(c.Inputs)-1, t.bin))
	}
	for _, d := range dendrites {
		var lowered circuit.Dendrite
		for _, l := range d.literals {
			at, _ := slices.BinarySearchFunc(tests, l.test, test.compare)
			lowered.Literals = append(lowered.Literals, circuit.Literal{Comparator: at, Not: l.not})
		}
		c.Dendrites = append(c.Dendrites, lowered)
	}
	return c
}

// testsOf lists the distinct tests in order. The list is not nil.
func testsOf(dendrites []dendrite) []test {
	tests := []test{}
	for _, d := range dendrites {
		for _, l := range d.literals {
			tests = append(tests, l.test)
		}
	}
	slices.SortFunc(tests, test.compare)
	return slices.Compact(tests)
}

func (t test) compare(o test) int {
	return cmp.Or(cmp.Compare(t.feature, o.feature), cmp.Compare(t.bin, o.bin))
}

// inSteps returns dendrites whose weights are centred and counted in whole steps.
func inSteps(dendrites []dendrite, step float64) []dendrite {
	dendrites = slices.Clone(dendrites)
	for i, d := range dendrites {
		dendrites[i].weights = centre(d.weights)
		for class, w := range dendrites[i].weights {
			dendrites[i].weights[class] = float32(math.Round(float64(w) / step))
		}
	}
	foldOpposites(dendrites)
	return dendrites
}

// foldOpposites rewrites a dendrite of one inverted literal as the bias less that literal, where
// another dendrite is that literal alone. Simplification then merges the two.
func foldOpposites(dendrites []dendrite) {
	alone := map[literal]bool{}
	for _, d := range dendrites {
		if len(d.literals) == 1 {
			alone[d.literals[0]] = true
		}
	}
	for i, d := range dendrites {
		if len(d.literals) == 1 && d.literals[0].not && alone[literal{test: d.literals[0].test}] {
			for class, w := range d.weights {
				dendrites[0].weights[class] += w
			}
			dendrites[i] = dendrite{literals: []literal{{test: d.literals[0].test}}, weights: scaled(d.weights, -1)}
		}
	}
}

// lowerVote returns the circuit of a vote with whole weights, each unit of which is worth scale in
// calibrated log odds.
func (j *job) lowerVote(dendrites []dendrite, scale float64) *circuit.Circuit {
	c := j.lower(dendrites[1:])
	c.Decision, c.Scale = circuit.Vote, scale
	byLabel := func(weights []float32) []int32 {
		out := make([]int32, len(c.Classes))
		for class, w := range weights {
			out[j.labelOf[class]] = int32(w)
		}
		return out
	}
	c.Bias = byLabel(dendrites[0].weights)
	for i, d := range dendrites[1:] {
		c.Dendrites[i].Weights = byLabel(d.weights)
	}
	// A class without training rows gets a score below any that the first class with rows can have.
	first := j.labelOf[0]
	floor := c.Bias[first] - int32(math.Ceil(maxWeight/c.Scale))
	for _, d := range c.Dendrites {
		floor += min(d.Weights[first], 0)
	}
	for label, class := range j.classOf {
		if class < 0 {
			c.Bias[label] = floor
		}
	}
	return c
}

// lowerList returns the circuit of a rule list.
func (j *job) lowerList(rules []dendrite, fallback int) *circuit.Circuit {
	c := j.lower(rules)
	c.Decision, c.Default = circuit.RuleList, j.labelOf[fallback]
	for i, rule := range rules {
		c.Dendrites[i].Class = j.labelOf[rule.class]
	}
	return c
}
