package mtn

import (
	"math"
	"math/bits"
	"slices"

	"github.com/dendra/dendra/circuit"
	"github.com/dendra/dendra/kernels"
	"github.com/dendra/dendra/tensor"
)

// rounder lowers a model to circuits of any fineness. At fineness f, rounding the inputs and rounding
// the weights each disturb a weighted sum by about 2⁻ᶠ of its spread.
type rounder struct {
	*Model
	classes []string
	factors [][]int
	// probe holds a few rows of each input, on which the effect of rounding is measured.
	probe [][]float32
	// mean and spread describe each neuron's sum on those rows.
	mean, spread []float64
	// pull is how many spreads a unit of each feature's raw input moves the most sensitive sum by.
	pull []float64
	// finest is the shift beyond which a feature's code gains nothing, or could overflow a sum.
	finest []int
}

func newRounder(m *Model, set kernels.Set, classes []string, columns [][]float32, rows int) *rounder {
	const probes = 128
	r := &rounder{Model: m, classes: classes, factors: m.Factors(), pull: make([]float64, len(m.Features))}
	picks := scatter(min(rows, probes), rows)
	r.probe = gather(columns, picks)
	terms := tensor.NewMatrix(m.Terms(), len(picks))
	m.Expand(set, terms, r.probe, nil)
	for _, n := range m.Neurons {
		r.measure(n, terms)
	}
	degree := len(slices.MaxFunc(r.factors, func(a, b []int) int { return len(a) - len(b) }))
	// The widest product of codes leaves a dozen of a sum's 62 bits to its weight.
	width := min(24, max(2, (50-bits.Len(uint(m.Terms())))/degree))
	for _, f := range m.Features {
		finest := 0
		if field := m.Inputs[f.Input]; len(field.Categories) == 0 {
			_, span := math.Frexp(float64(f.High) - float64(f.Low))
			_, size := math.Frexp(float64(max(f.High, -f.Low)))
			finest = FractionBits(columns[f.Input], field.Fill, min(width-span, 50-size))
		}
		r.finest = append(r.finest, finest)
	}
	return r
}

// FractionBits returns the least shift that makes whole numbers of all the values, with fill in place of
// a missing one, or limit if that is less. It is negative if they are all even.
func FractionBits(values []float32, fill float32, limit int) int {
	most, scale := -128, 0x1p-128
	for _, x := range values {
		if x != x {
			x = fill
		}
		if scaled := float64(x) * scale; scaled != math.Floor(scaled) {
			b := math.Float32bits(x)
			if most = 150 - max(1, int(b>>23&0xff)) - bits.TrailingZeros32(b|1<<23); most >= limit {
				break
			}
			scale = math.Ldexp(1, most)
		}
	}
	return min(most, limit)
}

// measure finds a neuron's mean and spread, and its derivative by each feature, on the probe's terms.
func (r *rounder) measure(n Neuron, terms tensor.Matrix) {
	features := len(r.Features)
	sums, slopes, squares := make([]float64, terms.Cols), make([]float64, terms.Rows), make([]float64, features)
	for row := range sums {
		value := func(term int) float64 { return float64(terms.Data[term*terms.Stride+row]) }
		for t, w := range n.Weights {
			slopes[t] = float64(w)
			sums[row] = math.FMA(slopes[t], value(t), sums[row])
		}
		for i, p := range slices.Backward(r.Products) {
			slopes[p[0]] = math.FMA(slopes[features+i], value(p[1]), slopes[p[0]])
			slopes[p[1]] = math.FMA(slopes[features+i], value(p[0]), slopes[p[1]])
		}
		for f := range squares {
			squares[f] = math.FMA(slopes[f], slopes[f], squares[f])
		}
	}
	mean, spread := moments(sums)
	if spread == 0 {
		spread = 1
	}
	r.mean, r.spread = append(r.mean, mean), append(r.spread, spread)
	for f, square := range squares {
		r.pull[f] = max(r.pull[f], math.Sqrt(square/float64(len(sums)))*float64(r.Features[f].Unit)/spread)
	}
}

func moments(values []float64) (mean, spread float64) {
	for _, x := range values {
		mean += x
	}
	mean /= float64(len(values))
	for _, x := range values {
		spread = math.FMA(x-mean, x-mean, spread)
	}
	return mean, math.Sqrt(spread / float64(len(values)))
}

// code returns a feature's code, and what a unit of it is worth in the feature.
func (r *rounder) code(feature, fineness int) (code circuit.Code, worth float64) {
	f := r.Features[feature]
	if len(r.Inputs[f.Input].Categories) > 0 {
		return circuit.Code{Input: f.Input, Category: f.Category}, 1
	}
	// A step of h disturbs a number by h/√12, and the features share the allowance equally.
	_, shift := math.Frexp(r.pull[feature]*math.Sqrt(float64(len(r.Features))/12) + 1e-300)
	shift = max(min(shift+fineness, r.finest[feature]), -circuit.MaxShift)
	at := func(x float64) int64 { return int64(math.Floor(math.Ldexp(x, shift))) }
	code = circuit.Code{Input: f.Input, Shift: shift, Low: at(float64(f.Low)), High: at(float64(f.High)), Zero: at(float64(f.Centre))}
	if len(r.Products) == 0 { // the thresholds make up for any zero
		code.Zero = 0
		if span := code.High - code.Low; code.Low > span || code.High < -span {
			code.Zero = code.Low
		}
	}
	return code, math.Ldexp(float64(f.Unit), -shift)
}

// roundedTerm describes a term as a product of codes.
type roundedTerm struct {
	// worth is what a unit of it is worth in the real term.
	worth, mean, spread, magnitude float64
}

// codes sets the circuit's codes and describes the terms that they make.
func (r *rounder) codes(c *circuit.Circuit, fineness int) []roundedTerm {
	terms, values := make([]roundedTerm, r.Terms()), make([][]float64, r.Terms())
	for f := range r.Features {
		code, worth := r.code(f, fineness)
		c.Codes = append(c.Codes, code)
		field, scale := &r.Inputs[code.Input], math.Ldexp(1, code.Shift)
		values[f] = make([]float64, len(r.probe[code.Input]))
		for row, x := range r.probe[code.Input] {
			if len(field.Categories) == 0 {
				values[f][row] = math.Floor(float64(r.Features[f].clamp(field, x))*scale) - float64(code.Zero)
			} else if x == float32(code.Category) {
				values[f][row] = 1
			}
		}
		// A spread is never taken to be far below the range, since the probe can miss a rare value.
		span := c.CodeRange(f)
		terms[f] = roundedTerm{worth: worth, spread: float64(span.High-span.Low) / 16, magnitude: max(1, float64(span.Magnitude()))}
	}
	for i, p := range r.Products {
		t, a, b := len(r.Features)+i, terms[p[0]], terms[p[1]]
		terms[t] = roundedTerm{worth: a.worth * b.worth, spread: a.spread * b.spread * 4, magnitude: a.magnitude * b.magnitude}
		values[t] = slices.Clone(values[p[0]])
		for row, x := range values[p[1]] {
			values[t][row] *= x
		}
	}
	for t := range terms {
		mean, spread := moments(values[t])
		terms[t].mean, terms[t].spread = mean, max(spread, terms[t].spread)
	}
	return terms
}

// sum rounds a neuron's weights, and returns the integer level of each of its thresholds.
func (r *rounder) sum(neuron int, terms []roundedTerm, fineness int) (sum circuit.Sum, levels []int64) {
	const room = circuit.MaxSum / 4
	n, widest, magnitude := &r.Neurons[neuron], 1.0, 0.0
	for t, term := range terms {
		widest, magnitude = max(widest, term.spread), math.FMA(math.Abs(float64(n.Weights[t]))*term.worth, term.magnitude, magnitude)
	}
	scale := min(math.Ldexp(widest*math.Sqrt(float64(len(terms))/12)/r.spread[neuron], fineness), room/magnitude)
	offset := -scale * r.mean[neuron]
	for t, term := range terms {
		if term.spread == 0 {
			continue
		}
		// A term that varies less than the widest needs fewer of its weight's bits.
		_, spare := math.Frexp(widest / term.spread)
		weight := math.Ldexp(math.Round(math.Ldexp(scale*float64(n.Weights[t])*term.worth, 1-spare)), spare-1)
		if weight != 0 {
			sum.Terms = append(sum.Terms, circuit.Term{Weight: int64(weight), Factors: r.factors[t]})
			offset = math.FMA(weight, term.mean, offset)
		}
	}
	common := int64(0)
	for _, term := range sum.Terms {
		for rest := max(term.Weight, -term.Weight); rest != 0; {
			common, rest = rest, common%rest
		}
	}
	for t := range sum.Terms {
		sum.Terms[t].Weight /= common
	}
	for _, t := range n.Thresholds {
		level := math.Ceil(math.FMA(scale, float64(t), offset) / float64(max(common, 1)))
		levels = append(levels, int64(min(max(level, -circuit.MaxSum), circuit.MaxSum)))
	}
	return sum, levels
}

// circuit returns the simplified circuit of a fineness.
func (r *rounder) circuit(fineness int) *circuit.Circuit {
	c := &circuit.Circuit{Classes: r.classes}
	for _, field := range r.Inputs {
		c.Inputs = append(c.Inputs, circuit.Input{Field: field})
	}
	terms := r.codes(c, fineness)
	for i := range r.Neurons {
		sum, levels := r.sum(i, terms, fineness)
		c.Sums = append(c.Sums, sum)
		for _, level := range levels {
			c.Dendrites = append(c.Dendrites, circuit.Dendrite{Literals: []circuit.Literal{{Comparator: len(c.Comparators)}}})
			c.Comparators = append(c.Comparators, circuit.Comparator{Test: circuit.SumAtLeast, Source: i, Level: level})
		}
	}
	if r.Bias == nil {
		r.rules(c)
	} else {
		r.votes(c, fineness)
	}
	c.Simplify()
	return c
}

// rules makes the highest threshold that is reached decide.
func (r *rounder) rules(c *circuit.Circuit) {
	c.Decision, c.Default = circuit.RuleList, r.Classes[0]
	for i := range c.Dendrites {
		c.Dendrites[i].Class = r.Classes[i+1]
	}
	slices.Reverse(c.Dendrites)
}

// votes rounds each neuron's running total of votes, so that the errors do not add up along its thresholds.
func (r *rounder) votes(c *circuit.Circuit, fineness int) {
	c.Decision, c.Scale = circuit.Vote, math.Ldexp(1, -min(fineness-2, 14))
	round := func(score float64) int32 { return int32(math.Round(score / c.Scale)) }
	for _, bias := range r.Bias {
		c.Bias = append(c.Bias, round(float64(bias)))
	}
	dendrites := c.Dendrites
	for _, n := range r.Neurons {
		totals := make([]float64, len(r.Bias))
		for i, votes := range n.Votes {
			weights := make([]int32, len(votes))
			for class, vote := range votes {
				weights[class] = round(totals[class]+float64(vote)) - round(totals[class])
				totals[class] += float64(vote)
			}
			dendrites[i].Weights = weights
		}
		dendrites = dendrites[len(n.Votes):]
	}
}
