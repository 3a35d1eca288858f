package train

import (
	"context"
	"sync"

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

// streamCache holds the last stream that was packed, since batches of learners follow each other on one.
type streamCache struct {
	sync.Mutex
	design *design.Design
	blocks int
	stream *cuda.Stream
}

func (c *streamCache) get(session *cuda.Session, d *design.Design, blocks int) (*cuda.Stream, error) {
	c.Lock()
	defer c.Unlock()
	if c.design != d || c.blocks != blocks {
		stream, err := session.NewStream(d.Width, d.Classes, blocks)
		if err != nil {
			return nil, err
		}
		packer := &d.Packers(nil)[0]
		for i := range blocks {
			stream.SetBlock(i, packer.Block(i))
		}
		c.design, c.blocks, c.stream = d, blocks, stream
	}
	return c.stream, nil
}

func relaxOnDevice(ctx context.Context, fs []*fitting, client *cuda.Client) {
	var streams streamCache
	fitMTNs(ctx, fs, func(d *design.Design, blocks int) (relax.Summer, error) {
		stream, err := streams.get(client.Session, d, blocks)
		if err != nil {
			return nil, err
		}
		own := client
		if fs[0].workers.Size() > 1 { // its batches then run side by side, and no other fit waits for its line
			own = &cuda.Client{Session: client.Session}
		}
		return deviceSummer{own.NewRelaxation(stream, relax.SpanBlocks)}, nil
	})
}
