package kernels

import (
	"math"

	"github.com/dendra/dendra/tensor"
)

// These methods make the membrane a layer in a larger model. They skip no dendrite, and take
// features of any size up to [Widest].

// Widest is the largest size of a feature, weight or threshold that Membranes and Pull take.
const Widest = 1e9

// SetRows stores the features of a block's first rows, which lie row by row in x. Such a block is only
// for Membranes and Pull, since it has no box.
func (b *Block) SetRows(x []float32) {
	for row := 0; len(x) > 0; row, x = row+1, x[b.features:] {
		to := b.x[row/Tile*b.features*Tile+row%Tile:]
		for i, v := range x[:b.features] {
			to[i*Tile] = v
		}
	}
}

// Membranes writes V for the first len(out) rows of a block.
func (p *Backprop) Membranes(b *Block, out []float32) {
	p.neuron.clamp = true
	p.forward(b, Dense)
	for i := range out {
		out[i] = p.v[i] / gain
	}
}

// Pull takes the slopes ∂loss/∂V of a block's first len(slopes) rows back through the neuron. It writes
// the gradient of the point to byPoint, and that of the features to byFeature, row by row. largest bounds
// the size of the features and of the weights.
func (p *Backprop) Pull(b *Block, slopes []float32, largest float32, byPoint, byFeature []float32) {
	d := p.neuron
	d.clamp = true
	live := p.forward(b, Dense)
	// The kernel's sums are held times gain, so the slopes are scaled to keep them finite.
	steepest := 1e-38
	for _, slope := range slopes {
		steepest = max(steepest, math.Abs(float64(slope)))
	}
	unit := steepest * max(1, float64(largest)*float64(max(len(slopes), 8*d.dendrites))/(1<<24))
	clear(p.v)
	for i, slope := range slopes {
		p.v[i] = narrow(float64(slope) / unit)
	}
	if len(p.dx) < len(b.x) {
		p.dx = tensor.Aligned[float32](len(b.x))
	}
	clear(p.dx)
	d.set.backwardToInputs(b.x, p.v, p.z, p.sums, d.a, d.b, live, len(live), d.features, d.dendrites, b.tiles, p.dx)
	p.touch(live)
	p.Collect(byPoint, unit)
	unit *= math.Ln2 / gain
	for row := range slopes {
		from, to := p.dx[row/Tile*d.features*Tile+row%Tile:], byFeature[row*d.features:][:d.features]
		for i := range to {
			to[i] = narrow(float64(from[i*Tile]) * unit)
		}
	}
}
