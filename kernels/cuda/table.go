package cuda

import (
	"fmt"
	"slices"
)

// TileRows is the number of rows that a warp takes at a time.
const TileRows = 96

// Table holds rows in the layout of the neuron's kernels. They come in batches, each of which starts
// a tile. The more alike a tile's rows are, the more dendrites can be skipped on it.
// Once it is filled, any number of fits may share it.
type Table struct {
	features       int
	x, box, target []float32
	batches        []batch
}

type batch struct{ firstTile, tiles, rows int32 }

// NewTable returns a table for batches of the given sizes, whose features and targets are still to be set.
func NewTable(features int, batches ...int) *Table {
	t, tiles := &Table{features: features}, 0
	for _, rows := range batches {
		t.batches = append(t.batches, batch{int32(tiles), int32(ceilDiv(rows, TileRows)), int32(rows)})
		tiles += ceilDiv(rows, TileRows)
	}
	t.x, t.box = make([]float32, tiles*features*TileRows), make([]float32, 2*tiles*features)
	t.target = slices.Repeat([]float32{-1}, tiles*TileRows)
	return t
}

// SetFeature stores one feature of all the rows of a batch. The values lie in [0, 1].
func (t *Table) SetFeature(batch, feature int, values []float32) {
	at := int(t.batches[batch].firstTile)*t.features + feature
	for tile := range slices.Chunk(values, TileRows) {
		copy(t.x[at*TileRows:], tile)
		t.box[2*at], t.box[2*at+1] = slices.Min(tile), slices.Max(tile)
		at += t.features
	}
}

// SetTarget gives a row of a batch its target.
func (t *Table) SetTarget(batch, row int, positive bool) {
	t.target[int(t.batches[batch].firstTile)*TileRows+row] = float32(flag(positive))
}

// tableState mirrors Table in src/neuron.cuh.
type tableState struct {
	x, box, target                    array
	features, tiles, dendrites, dense int32
}

// synapse is a weight and its threshold, which the kernels load together.
type synapse struct{ w, q float32 }

// attach gives a job its copy of the table, and returns the work of a tile.
func (t *Table) attach(j *job, s *tableState, dendrites int, dense bool) (tileWork int) {
	*s = tableState{features: int32(t.features), tiles: int32(len(t.target) / TileRows), dendrites: int32(dendrites), dense: flag(dense)}
	upload(j, &s.x, t.x)
	upload(j, &s.target, t.target)
	upload(j, &s.box, t.box)
	s.box.length /= 2
	return TileRows * t.features * dendrites
}

// split turns synapses into a point: all weights, then all thresholds.
func split(point []float32, synapses []synapse) {
	for i, s := range synapses[:len(point)/2] {
		point[i], point[len(point)/2+i] = s.w, s.q
	}
}

// checkShape refuses neurons whose synapses, or a tile's values, the kernels could not count in 32 bits.
func (t *Table) checkShape(dendrites int) error {
	const most = 1 << 28
	if t.features < 1 || dendrites < 1 || len(t.target) == 0 || float64(t.features)*float64(max(dendrites, TileRows)) > most {
		return fmt.Errorf("the GPU kernels need rows and from 1 to %d synapses, not %d features × %d dendrites", most, t.features, dendrites)
	}
	return nil
}
