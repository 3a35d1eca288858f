// Package design makes the stream of rows that multithreshold neurons learn from: training rows,
// shuffled, expanded to polynomial terms, scaled and packed in blocks for the kernels.
//
// A large stream is not kept. Its blocks are packed from the table each time that they are needed.
//
// It may import tensor, kernels, models and train/prep.
package design

import (
	"context"
	"slices"

	"github.com/viterin/vek/vek32"

	"github.com/dendra/dendra/kernels"
	"github.com/dendra/dendra/models/mtn"
	"github.com/dendra/dendra/tensor"
	"github.com/dendra/dendra/tensor/table"
	"github.com/dendra/dendra/tensor/team"
	"github.com/dendra/dendra/train/prep"
)

// Scale is what is done to the terms before a learner sees them.
type Scale string

const (
	// Raw leaves the terms as they are.
	Raw Scale = "none"
	// Standard gives each term mean 0 and variance 1.
	Standard Scale = "standard"
	// Whiten also removes their correlations, unless there are more than MaxWhitened terms.
	Whiten Scale = "whiten"
)

// MaxMembers is the most training sets that can share one stream.
const MaxMembers = 32

// Spec says what stream to make.
type Spec struct {
	Degree int
	Scale  Scale
	// Online readies the blocks for online relaxation too.
	Online  bool
	Kernels kernels.Set
}

// Design is a stream of rows. Its blocks may be read from several goroutines at once.
type Design struct {
	Spec
	// Width is the number of terms, Len that of rows, and Classes that of the table's classes.
	Width, Len, Classes int
	// Sizes holds the number of rows in each training set.
	Sizes []int

	basis   mtn.Basis
	data    *prep.Data
	columns [][]float32
	order   shuffle
	// members has a bit for each training set that holds a row of the table. It is nil if there is one set.
	members []uint32
	scaling *scaling
	kept    []*kernels.Rows
}

// New returns the stream of one training set.
func New(data *prep.Data, spec Spec, workers *team.Team) (*Design, error) {
	return build(&Design{Spec: spec, data: data, Sizes: []int{data.Len()}}, workers)
}

// Plain reports whether a table has only numbers, and none missing. Then nothing in its raw stream depends
// on which rows are for training.
func Plain(t *table.Table) bool {
	return !slices.ContainsFunc(t.Columns, func(c table.Column) bool {
		sum := vek32.Sum(c.Values) // NaN is quick to find in a sum, but an overflow can make one too
		return c.Categories != nil || sum != sum && slices.ContainsFunc(c.Values, func(x float32) bool { return x != x })
	})
}

// CanShare reports whether a training set does well to take its rows from the stream of the whole table.
func CanShare(data *prep.Data) bool {
	if 3*len(data.Rows) < data.Table.Rows {
		return false
	}
	seen := make([]bool, data.Table.Rows)
	for _, row := range data.Rows {
		if seen[row] {
			return false
		}
		seen[row] = true
	}
	return true
}

// Shared returns the raw stream of a Plain table for up to MaxMembers training sets that CanShare it.
// Set i has bit i of each block's Members.
func Shared(sets []*prep.Data, spec Spec, workers *team.Team) (*Design, error) {
	d := &Design{Spec: spec, data: &prep.Data{Table: sets[0].Table}, members: make([]uint32, sets[0].Table.Rows)}
	for i, set := range sets {
		for _, row := range set.Rows {
			d.members[row] |= 1 << i
		}
		d.Sizes = append(d.Sizes, set.Len())
	}
	return build(d, workers)
}

func build(d *Design, workers *team.Team) (*Design, error) {
	t := d.data.Table
	basis, twoValued := basisOf(d.data, d.Scale == Raw, workers)
	if err := expand(&basis, twoValued, d.Degree, d.data.Len()); err != nil {
		return nil, err
	}
	if d.Scale == Raw {
		if err := checkRaw(&basis, d.Degree); err != nil {
			return nil, err
		}
	}
	d.basis, d.Width, d.Len, d.Classes = basis, basis.Terms(), d.data.Len(), len(t.Label.Names)
	for _, c := range t.Columns {
		d.columns = append(d.columns, c.Values)
	}
	// A table that is far larger than the caches is read a cache line at a time.
	if d.order = newShuffle(d.Len, 1); d.Len >= 1<<17 || d.Len >= 1<<13 && d.Blocks() > d.room() {
		d.order = newShuffle(d.Len, tensor.Lanes)
	}
	if d.Scale != Raw {
		d.scaling = newScaling(d, workers)
	}
	kept, packers := make([]*kernels.Rows, min(d.Blocks(), d.room())), d.Packers(workers)
	workers.Do(len(kept), func(worker, i int) {
		kept[i] = kernels.NewRows(d.Width, d.blockLen(i))
		packers[worker].pack(kept[i], i)
	})
	d.kept = kept
	return d, nil
}

// room is the number of blocks that may be kept. At degree 1 they take a quarter of the table's size,
// or 16 MiB.
func (d *Design) room() int {
	const extra = 11 // values in a block for each row, besides its terms
	bytes := max(16<<20, int64(d.data.Table.Rows)*int64(len(d.columns)))
	if d.Degree > 1 {
		bytes = max(bytes, 256<<20)
	}
	return int(bytes / int64(4*(d.Width+extra)*kernels.StreamRows))
}

// Blocks is the number of blocks in the stream.
func (d *Design) Blocks() int { return BlocksFor(d.Len) }

// BlocksFor is the number of blocks that hold so many rows.
func BlocksFor(rows int) int { return (rows + kernels.StreamRows - 1) / kernels.StreamRows }

func (d *Design) blockLen(i int) int { return min(kernels.StreamRows, d.Len-i*kernels.StreamRows) }

// Packer gives one goroutine the blocks of a stream.
type Packer struct {
	d       *Design
	rows    []int32
	terms   tensor.Matrix
	scratch *kernels.Rows
}

// Packers returns a packer for each worker.
func (d *Design) Packers(workers *team.Team) []Packer {
	return slices.Repeat([]Packer{{d: d}}, workers.Size())
}

// Block returns block i. It must not be changed, and lasts until the next call.
func (p *Packer) Block(i int) *kernels.Rows {
	if i < len(p.d.kept) {
		return p.d.kept[i]
	}
	if p.scratch == nil {
		p.scratch = kernels.NewRows(p.d.Width, kernels.StreamRows)
	}
	p.pack(p.scratch, i)
	return p.scratch
}

// Sample returns the start of a stream with one training set as a stream of its own, and its blocks.
// Between runs, the caller may give their rows other classes, below the given number.
func (d *Design) Sample(blocks, classes int) (*Design, []*kernels.Rows) {
	sample, packer := *d, Packer{d: d}
	sample.Len, sample.Classes, sample.kept = min(d.Len, blocks*kernels.StreamRows), classes, nil
	sample.Sizes = []int{sample.Len}
	for i := range sample.Blocks() {
		sample.kept = append(sample.kept, kernels.NewRows(d.Width, d.blockLen(i)))
		packer.pack(sample.kept[i], i)
	}
	return &sample, sample.kept
}

// expand returns the unscaled terms of block i, and sets p.rows to its rows of the table.
func (p *Packer) expand(i int) tensor.Matrix {
	d := p.d
	if p.rows == nil {
		p.rows, p.terms = make([]int32, d.blockLen(0)), tensor.NewMatrix(d.Width, d.blockLen(0))
	}
	p.rows, p.terms.Cols = p.rows[:d.blockLen(i)], d.blockLen(i)
	for r := range p.rows {
		if p.rows[r] = int32(d.order.at(i*kernels.StreamRows + r)); d.data.Rows != nil {
			p.rows[r] = d.data.Rows[p.rows[r]]
		}
	}
	d.basis.Expand(d.Kernels, p.terms, d.columns, p.rows)
	return p.terms
}

func (p *Packer) pack(block *kernels.Rows, i int) {
	d, terms := p.d, p.expand(i)
	block.X.Cols = terms.Cols
	d.scaling.apply(d.Kernels, block.X, terms)
	clear(block.Members)
	for r, row := range p.rows {
		block.SetClass(r, int(d.data.Table.Label.Index[row]))
		if block.Members[r] = 1; d.members != nil {
			block.Members[r] = d.members[row]
		}
	}
	if d.Online {
		d.Kernels.SetOverlaps(block)
	}
}

// Reader passes over a stream in order. It packs the blocks that are not kept on all its workers.
type Reader struct {
	d       *Design
	workers *team.Team
	packers []Packer
	ahead   []*kernels.Rows
}

// Reader returns a reader that may use the workers whenever it is not visiting a block.
func (d *Design) Reader(workers *team.Team) *Reader {
	return &Reader{d: d, workers: workers, packers: d.Packers(workers)}
}

// Each visits the first so many blocks. It reports false if ctx ended it early.
func (r *Reader) Each(ctx context.Context, blocks int, visit func(*kernels.Rows)) bool {
	for first, d := 0, r.d; first < blocks; {
		if ctx.Err() != nil {
			return false
		}
		run := d.kept[min(first, len(d.kept)):min(first+64, blocks, len(d.kept))]
		if len(run) == 0 {
			for len(r.ahead) < 4*r.workers.Size() {
				r.ahead = append(r.ahead, kernels.NewRows(d.Width, kernels.StreamRows))
			}
			run = r.ahead[:min(len(r.ahead), blocks-first)]
			r.pack(run, first)
		}
		for _, block := range run {
			visit(block)
		}
		first += len(run)
	}
	return true
}

func (r *Reader) pack(run []*kernels.Rows, first int) {
	r.workers.Do(len(run), func(worker, i int) { r.packers[worker].pack(run[i], first+i) })
}

// Basis returns the basis for the model of a training set, with an input for each column of the table.
// columns holds rows of the set. Unless exact is set, the medians of a Plain table are estimated.
func (d *Design) Basis(set *prep.Data, columns [][]float32, exact bool) mtn.Basis {
	basis := d.basis
	if d.members == nil {
		return basis
	}
	// The ranges and medians of the whole table must not reach the model.
	basis.Inputs, basis.Features = slices.Clone(basis.Inputs), slices.Clone(basis.Features)
	for j, values := range columns {
		if basis.Features[j].Low, basis.Features[j].High = vek32.Min(values), vek32.Max(values); exact {
			basis.Inputs[j] = set.Field(j)
		} else {
			basis.Inputs[j].Fill = roughMedian(values)
		}
	}
	return basis
}

func roughMedian(values []float32) float32 {
	var sample [31]float32
	for i := range sample {
		sample[i] = values[(2*i+1)*len(values)/(2*len(sample))]
	}
	slices.Sort(sample[:])
	return sample[len(sample)/2]
}

// Neuron turns weights and thresholds for the stream's rows into those for the basis.
func (d *Design) Neuron(weights, thresholds []float32) mtn.Neuron {
	n := mtn.Neuron{Weights: slices.Clone(weights), Thresholds: slices.Clone(thresholds)}
	d.scaling.undo(&n)
	return n
}
