package kernels

import (
	"math"

	"github.com/dendra/dendra/tensor"
)

// Backprop finds the gradients of logic dendritic neurons of one shape, one at a time. Load selects
// the neuron, each call of Add takes in a block of rows, and Collect hands over their sum.
//
// It is not safe for concurrent use, and allocates nothing after its largest block.
type Backprop struct {
	neuron *Dendrites
	// z holds the live dendrites' values on the block in hand, and v its membranes and then their slopes.
	z, v []float32
	live []int32
	// sums holds a vector of partial sums for each weight and threshold, dendrite by dendrite.
	sums    []float32
	touched []bool
	dx      []float32 // the features' gradient, laid out like a block's features
}

// NewBackprop returns a Backprop for neurons of the given shape. It takes 128 bytes for each synapse.
func NewBackprop(set Set, features, dendrites int) *Backprop {
	return &Backprop{
		neuron: NewDendrites(set, features, dendrites),
		sums:   tensor.Aligned[float32](2 * tensor.Lanes * features * dendrites), touched: make([]bool, dendrites),
	}
}

// Load selects the neuron, as [Dendrites.Load] does.
func (p *Backprop) Load(point []float32) { p.neuron.Load(point) }

// Add returns Σ weight × (T − O)²/2 over a block, and takes in its gradient. It leaves out the
// dendrites that stay below floor on the whole block, and none if floor is [Dense].
func (p *Backprop) Add(b *Block, floor float64) (loss float64) {
	return p.Backward(b, p.Forward(b, floor))
}

// Forward is the first half of Add. It returns the membranes of the block's padded rows, on a scale of
// its own, until the next call. Those of several Backprops add up to that of all their dendrites.
func (p *Backprop) Forward(b *Block, floor float64) []float32 {
	p.live = p.forward(b, floor)
	return p.v[:len(b.weight)]
}

// Backward is the second half of Add, given the whole neuron's membranes. It overwrites them.
func (p *Backprop) Backward(b *Block, v []float32) (loss float64) {
	d, live := p.neuron, p.live
	require(len(v) == len(b.weight) && len(v) <= len(p.v) && b.features == d.features, "Backward takes the block of Forward")
	d.set.residual(v, b.weight, b.offset, d.lanes, len(b.weight)/tensor.Lanes)
	if d.clamp {
		d.set.backwardClamped(b.x, v, p.z, p.sums, d.a, d.b, live, len(live), d.features, d.dendrites, b.tiles)
	} else {
		d.set.backward(b.x, v, p.z, p.sums, d.a, d.b, live, len(live), d.features, d.dendrites, b.tiles)
	}
	p.touch(live)
	return sumLanes(d.lanes)
}

func (p *Backprop) touch(live []int32) {
	for _, j := range live {
		p.touched[j] = true
	}
}

// forward fills z and v, and returns the dendrites that z holds.
func (p *Backprop) forward(b *Block, floor float64) (live []int32) {
	d, rows := p.neuron, len(b.weight)
	require(b.features == d.features, "a block has the wrong number of features")
	if len(p.v) < rows {
		p.v, p.z = tensor.Aligned[float32](rows), tensor.Aligned[float32](rows*d.dendrites)
	}
	limit := float32(-1)
	if floor != Dense {
		limit = float32(floor * gain)
		d.set.ceilings(d.a, d.b, d.ceiling, b.box, d.features, d.dendrites, len(d.ceiling)/tensor.Lanes)
	}
	live, _ = d.above(limit)
	clear(p.v)
	if d.clamp {
		d.set.forwardClamped(b.x, p.v, p.z, d.a, d.b, live, len(live), d.features, d.dendrites, b.tiles)
	} else {
		d.set.forward(b.x, p.v, p.z, d.a, d.b, live, len(live), d.features, d.dendrites, b.tiles)
	}
	return live
}

// Collect writes scale times the gradient that has been taken in, laid out like a point, and starts afresh.
func (p *Backprop) Collect(gradient []float32, scale float64) {
	features, dendrites := p.neuron.features, p.neuron.dendrites
	w, q := gradient[:features*dendrites], gradient[features*dendrites:2*features*dendrites]
	clear(w)
	clear(q)
	scale *= Slope / gain
	for j, touched := range p.touched {
		if !touched {
			continue
		}
		sums := p.sums[2*tensor.Lanes*features*j:][:2*tensor.Lanes*features]
		for i := range features {
			pair := sums[2*tensor.Lanes*i:]
			w[i*dendrites+j], q[i*dendrites+j] = narrow(scale*sumLanes(pair)), narrow(-scale*sumLanes(pair[tensor.Lanes:]))
		}
		clear(sums)
	}
	clear(p.touched)
}

// narrow rounds x to a float32 that is 0 or far from denormal.
func narrow(x float64) float32 {
	if math.Abs(x) < 1e-30 {
		return 0
	}
	return float32(x)
}

// Descend takes rate × gradient from point, and keeps it within ±1e6. Both hold whole vectors.
func (s Set) Descend(point, gradient []float32, rate float32) {
	require(len(point)%tensor.Lanes == 0 && len(gradient) == len(point), "Descend takes whole vectors")
	s.descend(point, gradient, len(point)/tensor.Lanes, rate)
}

// AdamStep holds the coefficients of one step of Adam. Rate and Epsilon include the bias corrections.
type AdamStep struct{ Rate, Epsilon, Beta1, Beta2, Growth float32 }

// Adam updates the moments and the point, which it keeps within ±1e6. All hold as many whole vectors.
//
//	mean = β₁·mean + (1 − β₁)·g;  square = β₂·square + (1 − β₂)·g²
//	point = growth·point − rate·mean / (√square + ε)
func (s Set) Adam(point, gradient, mean, square []float32, c AdamStep) {
	n := len(point)
	require(n%tensor.Lanes == 0 && len(gradient) == n && len(mean) == n && len(square) == n, "Adam takes whole vectors")
	s.adam(point, gradient, mean, square, n/tensor.Lanes, c.Rate, c.Epsilon, c.Beta1, c.Beta2, c.Growth)
}
