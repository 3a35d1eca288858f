package kernels

import "github.com/dendra/dendra/tensor"

const (
	// MaxBins is the number of entries in a look-up table.
	MaxBins = 4 * tensor.Lanes
	// BinnedTile is the number of rows that the binned kernel keeps in flight.
	BinnedTile = 2 * Tile

	// faint is the share of the largest ceiling, or of 1, below which a binned dendrite is left out.
	faint = 1e-3
	// runLength is the most synapses whose logarithms are added in a byte.
	runLength = 5
)

// Bins cuts each feature's range into equal bins. A synapse is then a table of −log₂ Y in sixteenths,
// one byte for each bin, and one look-up serves 64 rows.
//
// Byte k of lane l stands for entry 4l + k of a table, and for row 16k + l of a vector of codes.
type Bins struct {
	features, count int
	// The features are padded to runs × perRun with synapses that are constant 1.
	runs, perRun int
	// centres holds each bin's mean value, as features × 4 × lanes.
	centres []float32
}

// NewBins returns count bins for each feature, from 2 to [MaxBins].
func NewBins(features, count int) *Bins {
	require(count >= 2 && count <= MaxBins, "the number of bins is out of range")
	runs := (features + runLength - 1) / runLength
	return &Bins{features, count, runs, (features + runs - 1) / runs, tensor.Aligned[float32](features * MaxBins)}
}

func (n *Bins) padded() int { return n.runs * n.perRun }

// NewBlock returns a binned block, whose features and targets are still to be set.
func (n *Bins) NewBlock(rows int) *Block {
	rows = tensor.RoundUp(rows, BinnedTile)
	b := NewBlock(0, rows)
	b.features, b.codes = n.features, tensor.Aligned[uint32](n.padded()*rows/4)
	return b
}

// SetFeature stores one feature in all the blocks. values gives it for one block's rows, in [0, 1].
// Calls for different features may run at once.
func (n *Bins) SetFeature(feature int, blocks []*Block, values func(block int) []float32) {
	var sums, counts [MaxBins]float64
	for i, b := range blocks {
		for row, x := range values(i) {
			bin := min(int(x*float32(n.count)), n.count-1)
			sums[bin] += float64(x)
			counts[bin]++
			tile, at := row/BinnedTile, row%BinnedTile
			b.codes[(tile*n.padded()+feature)*BinnedTile/4+at/MaxBins*tensor.Lanes+at%tensor.Lanes] |= uint32(bin) << (at % MaxBins / tensor.Lanes * 8)
		}
	}
	for bin, sum := range sums {
		n.centres[feature*MaxBins+bin%4*tensor.Lanes+bin/4] = float32(sum / max(1, counts[bin]))
	}
}

// dither is added to a table's entries before they are rounded, so that the errors of neighbouring
// bins cancel, and a synapse that is nearly constant keeps its mean.
var dither = func() (offsets [MaxBins]float32) {
	for bin := range offsets {
		offsets[bin%4*tensor.Lanes+bin/4] = (float32(bin*39%MaxBins)+0.5)/MaxBins - 0.5
	}
	return offsets
}()

// BinnedLoss is [Dendrites.Loss] on binned blocks. Each dendrite is off by a few per cent on each row,
// as often up as down.
func (d *Dendrites) BinnedLoss(n *Bins, blocks []*Block) (loss float64) {
	require(n.features == d.features, "the bins have the wrong number of features")
	size := n.padded() * tensor.Lanes
	if len(d.tables) != d.dendrites*size {
		d.tables = tensor.Aligned[uint32](d.dendrites * size)
	}
	d.findCeilings(d.anywhere)
	live, _ := d.above(faint * min(gain, d.largest()))
	d.set.tabulate(d.tables, n.centres, dither[:], d.a, d.b, live, len(live), d.features, d.dendrites, size)
	for _, b := range blocks {
		require(4*len(b.codes) == n.padded()*len(b.weight), "a block is not of these bins")
		d.makeRoom(b)
		d.set.membraneBinned(b.codes, d.v, d.tables, len(live), n.runs, n.perRun, len(b.weight)/BinnedTile)
		loss += d.soma(b, d.v)
	}
	return loss
}
