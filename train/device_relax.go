package train

import (
	"context"

	"github.com/dendra/dendra/kernels"
	"github.com/dendra/dendra/kernels/cuda"
	"github.com/dendra/dendra/train/relax"
	"github.com/dendra/dendra/train/relax/design"
)

// deviceSummer is the relax.Summer of a card.
type deviceSummer struct{ *cuda.Relaxation }

func (s deviceSummer) Sum(_ context.Context, learners *kernels.Learners, sum []float32) error {
	return s.Relaxation.Sum(learners, sum)
}

func relaxOnDevice(ctx context.Context, fs []*fitting, client *cuda.Client) {
	fitMTNs(ctx, fs, func(d *design.Design, blocks int) (relax.Summer, error) {
		stream, err := client.NewStream(d.Width, d.Classes, blocks)
		if err != nil {
			return nil, err
		}
		packer := &d.Packers(nil)[0]
		for i := range blocks {
			stream.SetBlock(i, packer.Block(i))
		}
		own := client
		if fs[0].workers.Size() > 1 { // its batches then run side by side, and no other fit waits for its line
			own = &cuda.Client{Session: client.Session}
		}
		return deviceSummer{own.NewRelaxation(stream, relax.SpanBlocks)}, nil
	})
}
