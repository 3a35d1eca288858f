package grow

import (
	"math"
	"slices"
)

const (
	// tinyRows is the fewest rows that are cross-validated.
	tinyRows = 24
	// finalRounds is the number of rounds on all rows, after those of the panel.
	finalRounds = 3
)

// A fit is a vote whose penalty is settled, on its way to becoming a circuit.
type fit struct {
	*vote
	// real holds rows of the table. The vote is on them too, unless it was taught.
	real *rows
	// forecast, if not nil, foretells how the vote does on new rows. It is calibrated.
	forecast *forecast
	// power calibrates the vote's probabilities.
	power float64
}

// firstFit grows the most accurate vote that it can, whatever the limits.
func (r *rows) firstFit() *fit {
	f := &fit{real: r, power: 1}
	if r.count < tinyRows {
		// There are too few rows to leave any out, and such a table is more often a truth table than a sample.
		f.vote = r.newVote(placeStudent)
		f.aim(nil)
		f.study(penalty{ridge: leastRidge})
		return f
	}
	wanted := wantedHeld
	if r.Goal != Likeliest || r.weighted() {
		wanted = 4 * mostHeld // a boundary rests on the few rows near it
	}
	p := r.newPanel(wanted)
	best := p.walk()
	f.forecast = p.forecast
	if r.count <= teachRows && r.count*len(r.features) <= teachCells && !r.stopped() {
		f.vote = p.newTeacher(best).lesson()
		if f.study(best.penalty); !r.stopped() {
			return f
		}
	}
	p.forecast.temper(best.power)
	f.vote, f.power = p.members[0], best.power
	f.aim(nil)
	f.load(best.merged())
	if len(p.members) > 1 {
		// The members have found much the same dendrites. A rising price lets one of each survive.
		for _, share := range []float64{0.06, 0.16, 0.4} {
			f.price = best.price * share
			f.refit(nil)
			f.revise(0)
		}
	}
	f.penalty = best.penalty
	rounds := finalRounds
	if 10*len(p.held) < r.count {
		rounds = 1 // the panel has seen nearly all the rows
	}
	for round := range rounds {
		f.round(r.births())
		f.progress(0.8 + 0.1*float64(round)/float64(rounds))
	}
	return f
}

// finishVote applies the limits, rounds the weights and places the boundaries.
func (f *fit) finishVote(parts deal) {
	// Fresh rows expose the dendrites that fitted only noise.
	for part := 1; part < min(parts.parts, 3) && !f.stopped(); part++ {
		f.turnTo(parts, part)
		f.round(f.births())
	}
	if !f.Limits.admit(f.dendrites[1:]) {
		f.shrink(f.Limits)
		f.forecast, f.power = nil, 1
	}
	f.refit(nil)
	f.refit(nil)
	f.average(parts)
	ranked := f.dendrites[:1:1]
	for _, i := range ranking(f.worths()) {
		ranked = append(ranked, f.dendrites[i+1])
	}
	f.dendrites = ranked
	exact := inSteps(ranked, neuronStep)
	step := f.roundWeights()
	rounded := inSteps(f.dendrites, step)
	for class, shift := range f.shifts(rounded, step*f.power) {
		rounded[0].weights[class] += float32(shift)
		exact[0].weights[class] += float32(math.Round(shift * step / neuronStep))
	}
	f.result.Neuron, f.result.Circuit = f.lowerVote(exact, neuronStep*f.power), f.lowerVote(rounded, step*f.power)
	f.result.Brier = f.real.brier(f.real.scores(rounded), step*f.power)
}

// turnTo moves the vote to another part of the table.
func (v *vote) turnTo(parts deal, part int) {
	dendrites := v.dendrites
	v.read(parts.part(part))
	v.aim(nil)
	v.load(dendrites)
}

// average refits the weights on each part of the table in turn and takes their mean, so that every
// row counts while only one part is in memory.
func (v *vote) average(parts deal) {
	if parts.parts == 1 {
		return
	}
	last, mean := min(parts.parts, 3)-1, slices.Clone(v.dendrites)
	for seen := 1; seen < parts.parts && !v.stopped(); seen++ {
		v.dendrites = mean
		v.turnTo(parts, (last+seen)%parts.parts)
		v.refit(nil)
		for i, d := range v.dendrites {
			weights := scaled(mean[i].weights, float64(seen)/float64(seen+1))
			for class, w := range d.weights {
				weights[class] += w / float32(seen+1)
			}
			mean[i].weights = weights
		}
		v.progress(0.9 + 0.1*float64(seen)/float64(parts.parts))
	}
	v.load(mean)
}
