package fitness

import (
	"github.com/dendra/dendra/kernels"
	"github.com/dendra/dendra/train/prep"
	"github.com/dendra/dendra/train/team"
)

// Packed returns a task's rows in the blocks of similar ones that its objectives share.
func Packed(t *prep.Task, workers *team.Team) []*kernels.Block {
	return prep.Shared(t.Data, blocksKey{t}, func() []*kernels.Block { return pack(t, workers) })
}

// Block packs the listed rows of a task's table.
func Block(t *prep.Task, rows []int32) *kernels.Block {
	b, values := kernels.NewBlock(len(t.Features), len(rows)), make([]float32, len(rows))
	for i, f := range t.Features {
		b.SetFeature(i, t.Values(values, f, rows))
	}
	for i, row := range rows {
		b.SetTarget(i, t.Positive(row), 1)
	}
	return b
}
