package fitness

import (
	"context"
	"slices"

	"github.com/dendra/dendra/kernels"
	"github.com/dendra/dendra/tensor/team"
	"github.com/dendra/dendra/train/prep"
)

// binnedRows is the size of a binned block, whose membrane stays in the first-level cache.
const binnedRows = 10 * kernels.BinnedTile

type binnedKey struct {
	task *prep.Task
	bins int
}

type binned struct {
	bins   *kernels.Bins
	blocks []*kernels.Block
}

// NewBinned is [New] on features that are cut into that many bins, from 2 to [kernels.MaxBins].
// Its losses are only near the true ones, so score the final neuron with [MSE].
func NewBinned(ctx context.Context, t *prep.Task, bins, dendrites int, set kernels.Set, workers *team.Team) *Objective {
	data := prep.Shared(t.Data, binnedKey{t, bins}, func() binned { return bin(t, bins, workers) })
	o := newObjective(ctx, t, data.blocks, spanBytes/(binnedRows*len(t.Features)), dendrites, set, workers)
	o.bins = data.bins
	return o
}

func bin(t *prep.Task, count int, workers *team.Team) binned {
	runs := slices.Collect(slices.Chunk(t.Rows, binnedRows))
	data := binned{kernels.NewBins(len(t.Features), count), make([]*kernels.Block, len(runs))}
	workers.Do(len(runs), func(_, i int) {
		data.blocks[i] = data.bins.NewBlock(len(runs[i]))
		setTargets(data.blocks[i], t, runs[i])
	})
	workers.Do(len(t.Features), func(_, feature int) {
		values := make([]float32, binnedRows)
		data.bins.SetFeature(feature, data.blocks, func(i int) []float32 { return t.Values(values, t.Features[feature], runs[i]) })
	})
	return data
}
