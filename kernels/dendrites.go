package kernels

import (
	"math"
	"slices"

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
	// rounding bounds what float32 and the exponential's polynomial add to a rough loss's error.
	rounding = 2e-6
	// With each exponential off by at most ε = 3.1 %, a sketched dendrite lies between Z^(1+ε) and Z^(1−ε),
	// and within a factor of (1 + ε)^features of Z. So Z is within sketchShare × sketch + sketchFloor of it.
	sketchError, sketchShare, sketchFloor = 0.031, 0.3, 3e-6
	// A dendrite is negligible on a block if it stays below the first of these, and below the second
	// as a share of the largest.
	negligible, negligibleShare = 4e-6, 1e-4
	// The negligible dendrites add up to no more than this, which moves the loss by less than 4e-6.
	negligibleSum = 5e-6
	// A dendrite is sketched if it stays below this many times the tolerance.
	sketchRange = 15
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
	ceiling, lanes      []float32
	v, sketch           []float32 // the membrane's exact and sketched parts
	anywhere            []float32 // the box of all inputs
	all, live           []int32
	tables              []uint32 // of one binned neuron
	sketchShare         float32
	_                   [64]byte // keeps two workers' evaluators off one cache line
}

// NewDendrites returns an evaluator for neurons of the given shape.
func NewDendrites(set Set, features, dendrites int) *Dendrites {
	size := tensor.Pad(features*dendrites) + tensor.Lanes
	d := &Dendrites{
		set: set.Resolve(), features: features, dendrites: dendrites,
		a: tensor.Aligned[float32](size), b: tensor.Aligned[float32](size),
		ceiling: tensor.Aligned[float32](tensor.Pad(dendrites)), lanes: tensor.Aligned[float32](2 * tensor.Lanes),
		live: tensor.Aligned[int32](tensor.Pad(dendrites)),
	}
	d.anywhere = slices.Repeat([]float32{0, 1}, features)
	growth := 1.0
	for range min(features, 10) {
		growth *= 1 + sketchError
	}
	d.sketchShare = float32(min(growth-1, sketchShare) / gain)
	for j := range dendrites {
		d.all = append(d.all, int32(j))
	}
	return d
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
	for _, reach := range d.lanes[:tensor.Lanes] {
		if reach > safeReach {
			d.clamp = true
		}
	}
}

// Prefetch starts to bring a point into this core's cache, for a later Load.
func (d *Dendrites) Prefetch(point []float32) {
	d.set.prefetch(point, min(len(point)/tensor.Lanes, 256))
}

// Membrane writes V for the first len(out) rows of a block. It skips only dendrites that are
// negligible on every input, so that a row's V does not depend on the other rows.
func (d *Dendrites) Membrane(b *Block, out []float32) {
	v := d.sum(b, d.significant(d.anywhere))
	for i := range out {
		out[i] = v[i] / gain
	}
	clear(v)
}

// Loss returns by how much Σ weight × (T − O)²/2 over the blocks exceeds their resting loss. That
// difference keeps its relative precision where V is tiny.
//
// At tolerance 0 it skips negligible dendrites, and is within 1e-5 × Σ weight of the true value.
// Above 0 it skips those that stay below the tolerance and only sketches the small ones. It then lies
// within slack of the result at 0. A slack of 0 means that it is that result.
func (d *Dendrites) Loss(blocks []*Block, tolerance float64) (loss, slack float64) {
	for _, b := range blocks {
		if tolerance > negligible && !d.clamp {
			rough, doubt := d.roughLoss(b, tolerance)
			loss, slack = loss+rough, slack+doubt
			continue
		}
		live := d.all
		if tolerance != Dense {
			live = d.significant(b.box)
		}
		loss += d.soma(b, d.sum(b, live))
	}
	return loss, slack
}

// soma returns a block's loss for the membrane v, and clears v.
func (d *Dendrites) soma(b *Block, v []float32) float64 {
	d.set.soma(v, b.weight, b.offset, d.lanes, b.tiles)
	return float64(sumLanes(d.lanes) * ((1 - restingOutput) / 2 / gain))
}

func (d *Dendrites) roughLoss(b *Block, tolerance float64) (loss, slack float64) {
	d.findCeilings(b.box)
	live, skipped := d.above(float32(tolerance * gain))
	// Move the small dendrites to the back, without a branch to mispredict.
	large, limit := 0, float32(sketchRange*tolerance*gain)
	for i, j := range live {
		live[i], live[large] = live[large], j
		large -= int(exceeds(d.ceiling[j], limit))
	}
	v, small := d.sum(b, live[:large]), live[large:]
	d.set.membraneSketched(b.x, d.sketch, d.a, d.b, small, len(small), d.features, d.dendrites, b.pairs/tilePairs, b.pairs%tilePairs)
	doubt := float64(skipped/2) + float64(sketchFloor*float64(len(small)))
	d.set.somaRough(v, d.sketch, b.weight, b.offset, d.lanes, b.tiles, float32(skipped*(gain/2)), float32(doubt), d.sketchShare)
	return sumLanes(d.lanes) / 2, float64(sumLanes(d.lanes[tensor.Lanes:])/2) + float64(rounding*(b.mass[0]+b.mass[1]))
}

func (d *Dendrites) findCeilings(box []float32) {
	require(len(box) == 2*d.features, "a block has the wrong number of features")
	d.set.ceilings(d.a, d.b, d.ceiling, box, d.features, d.dendrites, len(d.ceiling)/tensor.Lanes)
}

// significant lists the dendrites that are not negligible in a box.
func (d *Dendrites) significant(box []float32) []int32 {
	d.findCeilings(box)
	for floor := min(negligible*gain, negligibleShare*d.largest()); ; floor /= 4 {
		if live, skipped := d.above(floor); skipped <= negligibleSum {
			return live
		}
	}
}

func (d *Dendrites) largest() float32 {
	var bits uint32 // positive floats are ordered like their bits
	for _, c := range d.ceiling[:d.dendrites] {
		bits = max(bits, math.Float32bits(c))
	}
	return math.Float32frombits(bits)
}

// above lists the dendrites whose ceiling is above floor, and sums the other ceilings. It has no
// branch to mispredict.
func (d *Dendrites) above(floor float32) (live []int32, skipped float64) {
	n, live := 0, d.live
	var even, odd float32
	for j, c := range d.ceiling[:d.dendrites] {
		keep := exceeds(c, floor)
		live[n] = int32(j)
		n -= int(keep)
		even, odd = odd, even+math.Float32frombits(math.Float32bits(c)&^uint32(keep))
	}
	return live[:n], float64(even+odd) / gain
}

// exceeds is −1 if a, which is not negative, is above b, and otherwise 0.
func exceeds(a, b float32) int64 {
	return (int64(int32(math.Float32bits(b))) - int64(math.Float32bits(a))) >> 63
}

// sum returns the membrane, times gain, of a block's padded rows. The caller leaves it cleared.
func (d *Dendrites) sum(b *Block, live []int32) []float32 {
	require(b.codes == nil, "a binned block has no exact rows")
	d.makeRoom(b)
	if d.clamp {
		d.set.membraneClamped(b.x, d.v, d.a, d.b, live, len(live), d.features, d.dendrites, b.pairs/tilePairs, b.pairs%tilePairs)
	} else {
		d.set.membrane(b.x, d.v, d.a, d.b, live, len(live), d.features, d.dendrites, b.pairs/tilePairs, b.pairs%tilePairs)
	}
	return d.v[:len(b.weight)]
}

func (d *Dendrites) makeRoom(b *Block) {
	require(b.features == d.features, "a block has the wrong number of features")
	if len(d.v) < len(b.weight) {
		d.v, d.sketch = tensor.Aligned[float32](len(b.weight)), tensor.Aligned[float32](len(b.weight))
	}
}

// sumLanes adds one vector up, always in the same order.
func sumLanes(lanes []float32) float64 {
	v := (*[tensor.Lanes]float32)(lanes)
	quarter := func(i int) float64 { return float64((v[i] + v[i+1]) + (v[i+2] + v[i+3])) }
	return (quarter(0) + quarter(4)) + (quarter(8) + quarter(12))
}
