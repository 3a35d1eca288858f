package fitness

import (
	"math"
	"slices"

	"github.com/dendra/dendra/kernels"
	"github.com/dendra/dendra/tensor"
	"github.com/dendra/dendra/tensor/team"
	"github.com/dendra/dendra/train/prep"
)

// BlockRows is the size of a block. Smaller blocks skip more dendrites and cost more ceilings.
const BlockRows = 6 * kernels.Tile

// Order sorts a task's rows by the splits of a k-d tree, so that each run of size rows is alike.
func Order(t *prep.Task, size int, workers *team.Team) []int32 {
	rows, keys := slices.Clone(t.Rows), make([]float32, len(t.Rows))
	type node struct{ first, end int }
	for level := []node{{0, len(rows)}}; len(level) > 0; {
		level = slices.DeleteFunc(level, func(n node) bool { return n.end-n.first <= size })
		next := make([]node, 2*len(level))
		workers.Do(len(level), func(_, i int) {
			n := level[i]
			half := tensor.RoundUp((n.end-n.first+1)/2, size)
			split(t, rows[n.first:n.end], keys[n.first:n.end], half)
			next[2*i], next[2*i+1] = node{n.first, n.first + half}, node{n.first + half, n.end}
		})
		level = next
	}
	return rows
}

type blocksKey struct{ task *prep.Task }

// Packed returns a task's rows in blocks of similar ones, which all its objectives share.
func Packed(t *prep.Task, workers *team.Team) []*kernels.Block {
	return prep.Shared(t.Data, blocksKey{t}, func() []*kernels.Block {
		rows := Order(t, BlockRows, workers)
		blocks := kernels.NewBlocks(len(t.Features), len(rows), BlockRows)
		workers.Do(len(blocks), func(_, i int) { fill(blocks[i], t, rows[i*BlockRows:min((i+1)*BlockRows, len(rows))]) })
		return blocks
	})
}

// Block packs the listed rows of a task's table.
func Block(t *prep.Task, rows []int32) *kernels.Block {
	b := kernels.NewBlock(len(t.Features), len(rows))
	fill(b, t, rows)
	return b
}

func fill(b *kernels.Block, t *prep.Task, rows []int32) {
	values := make([]float32, len(rows))
	for i, f := range t.Features {
		b.SetFeature(i, t.Values(values, f, rows))
	}
	setTargets(b, t, rows)
}

func setTargets(b *kernels.Block, t *prep.Task, rows []int32) {
	for i, row := range rows {
		b.SetTarget(i, t.Positive(row), 1)
	}
}

// split moves the rows that are lowest in the most varied feature to rows[:half].
func split(t *prep.Task, rows []int32, keys []float32, half int) {
	var sample [64]int32
	var values [len(sample)]float32
	for i := range sample {
		sample[i] = rows[i*len(rows)/len(sample)]
	}
	widest, most := t.Features[0], -1.0
	for _, f := range t.Features {
		var sum, squares float64
		for _, v := range t.Values(values[:], f, sample[:]) {
			sum, squares = sum+float64(v), squares+float64(v*v)
		}
		if spread := squares - float64(sum*sum)/float64(len(sample)); spread > most {
			widest, most = f, spread
		}
	}
	// A histogram finds the cut closely enough, in linear time and however the rows are ordered.
	const levels = 1 << 10
	var counts [levels + 1]int
	for _, v := range t.Values(keys, widest, rows) {
		counts[int(v*levels)]++
	}
	cut := 0
	for below := counts[0]; below < half; below += counts[cut] {
		cut++
	}
	front := 0
	for _, limit := range []float64{float64(cut), float64(cut + 1)} {
		for i := front; i < len(rows); i++ {
			if math.Floor(float64(keys[i]*levels)) < limit {
				rows[i], rows[front], keys[i], keys[front] = rows[front], rows[i], keys[front], keys[i]
				front++
			}
		}
	}
}
