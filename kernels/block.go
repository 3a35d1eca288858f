package kernels

import (
	"math"

	"github.com/dendra/dendra/tensor"
)

// Tile is the number of rows that the dendrite kernels keep in flight.
const Tile = 6 * tensor.Lanes

const tilePairs = Tile / (2 * tensor.Lanes)

// Block is a few tiles of rows, packed for the dendrite kernels. The more alike its rows are, the
// more dendrites can be skipped on it.
type Block struct {
	features, tiles int
	// pairs counts the pairs of vectors that hold a row.
	pairs int
	// x is tiles × features × Tile. Padding rows have weight 0.
	x []float32
	// codes takes its place in a binned block: see [Bins].
	codes []uint32
	// box holds the least and the greatest value of each feature.
	box []float32
	// weight and offset are the soma kernel's view of the targets. mass sums each target's weights.
	weight, offset []float32
	mass           [2]float64
}

// NewBlock returns a block for the given number of rows, whose features and targets are still to be set.
func NewBlock(features, rows int) *Block { return NewBlocks(features, rows, max(rows, 1))[0] }

// NewBlocks returns blocks of size rows each, and a last one for the rest. They share one allocation,
// which spares rounding each up to whole pages.
func NewBlocks(features, rows, size int) []*Block {
	blocks := make([]*Block, max(1, (rows+size-1)/size))
	data := tensor.Aligned[float32](len(blocks) * ((features+2)*tensor.RoundUp(min(size, rows), Tile) + tensor.Pad(2*features)))
	take := func(n int) (part []float32) {
		part, data = data[:n:n], data[tensor.Pad(n):]
		return part
	}
	for i := range blocks {
		own := min(size, rows-i*size)
		padded := tensor.RoundUp(own, Tile)
		blocks[i] = &Block{
			features: features, tiles: padded / Tile, pairs: (own + 2*tensor.Lanes - 1) / (2 * tensor.Lanes),
			x: take(features * padded), weight: take(padded), offset: take(padded), box: take(2 * features),
		}
	}
	return blocks
}

// SetFeature stores one feature of all the rows. The values lie in [0, 1].
func (b *Block) SetFeature(feature int, values []float32) {
	low, high := float32(1), float32(0)
	for _, v := range values {
		if v < low {
			low = v
		}
		if v > high {
			high = v
		}
	}
	b.box[2*feature], b.box[2*feature+1] = low, high
	for tile := 0; tile*Tile < len(values); tile++ {
		copy(b.x[(tile*b.features+feature)*Tile:][:Tile], values[tile*Tile:])
	}
}

// restingOutput is the soma's output at V = 0.
var restingOutput = 1 / (1 + math.Exp(Slope*Gamma))

// SetTarget gives a row its target and its weight in the loss. Call it once for each row.
func (b *Block) SetTarget(row int, positive bool, weight float32) {
	target := choose(positive, 1, 0)
	b.weight[row], b.offset[row] = weight, weight*float32(restingOutput-2*float64(target))
	b.mass[target] += float64(weight)
}

// RestingLoss is Σ weight × (T − O)²/2 for a neuron whose membrane is 0 on every row.
func (b *Block) RestingLoss() float64 {
	return (float64(b.mass[0]*restingOutput*restingOutput) + float64(b.mass[1]*(1-restingOutput)*(1-restingOutput))) / 2
}
