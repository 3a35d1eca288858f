package kernels

import (
	"math"

	"github.com/dendra/dendra/tensor"
)

// The constants of the logic dendritic neuron: the slope k of its sigmoids and the soma's threshold γ.
const (
	Slope = 5
	Gamma = 0.5
)

const (
	// gain scales dendrites and membranes inside the kernels, so that they underflow only near 2⁻²²⁶.
	gain = 0x1p100
	// steepest is the largest |d loss / dV| of a row: k × 4/27.
	steepest = Slope * 4.0 / 27
	// A dendrite is negligible on a block if it stays below this, both absolutely and beside the largest.
	negligible = 2e-6
	// The negligible dendrites add up to no more than this, which moves the loss by less than 4e-6.
	negligibleSum = 5e-6
	// Up to this |w| + |q|, the exponential needs no clamp.
	safeReach = 16
)

// Dense is the tolerance that turns dendrite skipping off.
const Dense = -1

// Dendrites evaluates logic dendritic neurons of one shape, one at a time. It is not safe for
// concurrent use, and allocates nothing after its first block.
type Dendrites struct {
	set                 Set
	features, dendrites int
	clamp               bool
	a, b                []float32 // the synapses, features × dendrites, and a vector of padding
	ceiling, v, lanes   []float32
	live                []int32
}

// NewDendrites returns an evaluator for neurons of the given shape.
func NewDendrites(set Set, features, dendrites int) *Dendrites {
	size := tensor.Pad(features*dendrites) + tensor.Lanes
	return &Dendrites{
		set: set.Resolve(), features: features, dendrites: dendrites,
		a: tensor.Aligned[float32](size), b: tensor.Aligned[float32](size),
		ceiling: tensor.Aligned[float32](tensor.Pad(dendrites)), lanes: tensor.Aligned[float32](tensor.Lanes),
		live: tensor.Aligned[int32](tensor.Pad(dendrites)),
	}
}

// Load selects the neuron to evaluate. A point holds all weights w, then all thresholds q, each as
// features × dendrites. They must be finite.
func (d *Dendrites) Load(point []float32) {
	n := d.features * d.dendrites
	w, q, whole := point[:n], point[n:2*n], n/tensor.Lanes*tensor.Lanes
	d.clamp = false
	d.load(w, q, 0, whole)
	if whole < n { // the last few go through a and b, which are padded
		clear(d.a[whole+copy(d.a[whole:], w[whole:]):])
		clear(d.b[whole+copy(d.b[whole:], q[whole:]):])
		d.load(d.a, d.b, whole, whole+tensor.Lanes)
	}
}

func (d *Dendrites) load(w, q []float32, first, end int) {
	d.set.synapses(w[first:end], q[first:end], d.a[first:end], d.b[first:end], d.lanes, (end-first)/tensor.Lanes)
	for _, reach := range d.lanes {
		if reach > safeReach {
			d.clamp = true
		}
	}
}

// Membrane writes V for the first len(out) rows of a block. It skips only dendrites that are
// negligible on every input, so that a row's V does not depend on the other rows.
func (d *Dendrites) Membrane(b *Block, out []float32) {
	for i := range b.box {
		b.box[i] = float32(i % 2)
	}
	live, _, _ := d.pick(b, 0)
	v := d.sum(b, live)
	for i := range out {
		out[i] = v[i] / gain
	}
	clear(v)
}

// Loss returns by how much Σ weight × (T − O)²/2 over the blocks exceeds their resting loss. That
// difference keeps its relative precision where V is tiny.
//
// At tolerance 0 it skips negligible dendrites, and is within 1e-5 × Σ weight of the true value.
// Above 0 it also skips those that stay below the tolerance, and lies within slack of the result
// at 0. A slack of 0 means that it is that result.
func (d *Dendrites) Loss(blocks []*Block, tolerance float64) (loss, slack float64) {
	for _, b := range blocks {
		live, skipped, rough := d.pick(b, tolerance)
		if len(live) > 0 {
			d.set.soma(d.sum(b, live), b.weight, b.offset, d.lanes, len(b.weight)/tensor.Lanes)
			loss += float64(sumLanes(d.lanes) * ((1 - restingOutput) / 2 / gain))
		}
		if rough { // more V can only raise the loss of negative rows and lower that of positive ones
			const rounding = 1e-6
			reach := float64(skipped * (steepest / 2))
			loss += float64(reach * (b.mass[0] - b.mass[1]))
			slack += float64((reach + rounding) * (b.mass[0] + b.mass[1]))
		}
	}
	return loss, slack
}

// pick lists the dendrites that matter on a block, and bounds the sum of the others. rough says
// that some of those are not negligible.
func (d *Dendrites) pick(b *Block, tolerance float64) (live []int32, skipped float64, rough bool) {
	require(b.features == d.features, "a block has the wrong number of features")
	if tolerance == Dense {
		live, _ = d.above(-1)
		return live, 0, false
	}
	d.set.ceilings(d.a, d.b, d.ceiling, b.box, d.features, d.dendrites, len(d.ceiling)/tensor.Lanes)
	if tolerance > negligible {
		live, skipped = d.above(float32(tolerance * gain))
		return live, skipped, true
	}
	var largest uint32 // positive floats are ordered like their bits
	for _, c := range d.ceiling[:d.dendrites] {
		largest = max(largest, math.Float32bits(c))
	}
	for floor := negligible * min(gain, math.Float32frombits(largest)); ; floor /= 4 {
		if live, skipped = d.above(floor); skipped <= negligibleSum {
			return live, skipped, false
		}
	}
}

// above lists the dendrites whose ceiling is above floor, and sums the other ceilings. It has no
// branch to mispredict.
func (d *Dendrites) above(floor float32) (live []int32, skipped float64) {
	n, limit := 0, int32(math.Float32bits(floor))
	var even, odd float32
	for j, c := range d.ceiling[:d.dendrites] {
		bits := int32(math.Float32bits(c))
		keep := int32((int64(limit) - int64(bits)) >> 63)
		d.live[n] = int32(j)
		n -= int(keep)
		even, odd = odd, even+math.Float32frombits(uint32(bits&^keep))
	}
	return d.live[:n], float64(even+odd) / gain
}

// sum returns the membrane, times gain, of a block's padded rows. The caller leaves it cleared.
func (d *Dendrites) sum(b *Block, live []int32) []float32 {
	if len(d.v) < len(b.weight) {
		d.v = tensor.Aligned[float32](len(b.weight))
	}
	if d.clamp {
		d.set.membraneClamped(b.x, d.v, d.a, d.b, live, len(live), d.features, d.dendrites, b.tiles)
	} else {
		d.set.membrane(b.x, d.v, d.a, d.b, live, len(live), d.features, d.dendrites, b.tiles)
	}
	return d.v[:len(b.weight)]
}

// sumLanes adds one vector up, always in the same order.
func sumLanes(lanes []float32) float64 {
	v := (*[tensor.Lanes]float32)(lanes)
	quarter := func(i int) float64 { return float64((v[i] + v[i+1]) + (v[i+2] + v[i+3])) }
	return (quarter(0) + quarter(4)) + (quarter(8) + quarter(12))
}
