package relax

import (
	"context"

	"github.com/viterin/vek/vek32"

	"github.com/dendra/dendra/kernels"
	"github.com/dendra/dendra/tensor"
	"github.com/dendra/dendra/train/relax/design"
	"github.com/dendra/dendra/train/team"
)

// A Summer makes the pass over the rows that is nearly all the work of an offline epoch.
type Summer interface {
	// Sum sets sum to what [kernels.Set.RelaxOffline] adds up over the stream. Each span of SpanBlocks
	// blocks is added up from 0, and then the spans are added in order. It may return early, with any
	// sum, once ctx is cancelled.
	Sum(ctx context.Context, learners *kernels.Learners, sum []float32) error
	Close()
}

// NewSummer makes the Summer for the first so many blocks of a stream. Several may be in use at once.
type NewSummer = func(d *design.Design, blocks int) (Summer, error)

// SpanBlocks is the number of blocks that one worker adds up at a time.
const SpanBlocks = 4

// offline is a batch that makes one correction an epoch.
type offline struct {
	*batch
	summer Summer
	sum    []float32
}

func newOffline(b *batch) (o *offline, err error) {
	o = &offline{batch: b, sum: tensor.Aligned[float32](len(b.now.V))}
	if b.Summer != nil {
		o.summer, err = b.Summer(b.Design, b.Blocks)
	} else {
		o.summer = newKernelSummer(b.Design, b.Blocks, len(o.sum), b.Workers)
	}
	return o, err
}

// epoch counts the violated vectors of the iterates that it starts from.
func (o *offline) epoch(ctx context.Context, violations *kernels.PerLane) error {
	if err := o.summer.Sum(ctx, o.now, o.sum); err != nil || ctx.Err() != nil {
		return err
	}
	for i, l := range o.lanes {
		if !l.done {
			violations[i] = o.correct(l)
		}
	}
	o.average()
	return nil
}

// correct makes a lane's correction, and returns the number of its violated vectors.
func (o *offline) correct(l *lane) float32 {
	const scheduleUnit = 10
	v, g := o.now.V, o.sum
	// The products of two float32 are exact in float64, so fusing them changes nothing.
	var violated, along, square float64
	weights := l.at(len(l.Weights))
	for at := l.index; at < weights; at += tensor.Lanes {
		along, square = along+float64(v[at])*float64(g[at]), square+float64(g[at])*float64(g[at])
	}
	for _, side := range l.sides {
		up, down := g[side[0]], g[side[1]]
		violated += float64(up) + float64(down)
		g[side[0]] = up - down
		along, square = along+float64(v[side[0]])*float64(up-down), square+float64(up-down)*float64(up-down)
	}
	if square == 0 {
		return float32(violated)
	}
	rate := l.task.Schedule.rate(l.Rate, l.corrections/scheduleUnit)
	step := float32(float64(rate) * (float64(float64(l.Margin)*violated) - along) / square)
	l.corrections++
	for at := l.index; at < weights; at += tensor.Lanes {
		v[at] += float32(step * g[at])
	}
	for _, side := range l.sides {
		t := v[side[0]] + float32(step*g[side[0]])
		v[side[0]], v[side[1]] = t, t
	}
	if l.task.Best {
		l.untangle(v)
	}
	return float32(violated)
}

// kernelSummer shares the spans among the workers.
type kernelSummer struct {
	set     kernels.Set
	blocks  int
	workers *team.Team
	packers []design.Packer
	spans   tensor.Matrix
}

func newKernelSummer(d *design.Design, blocks, size int, workers *team.Team) *kernelSummer {
	spans := min((blocks+SpanBlocks-1)/SpanBlocks, 16*workers.Size())
	return &kernelSummer{set: d.Kernels, blocks: blocks, workers: workers, packers: d.Packers(workers), spans: tensor.NewMatrix(spans, size)}
}

func (s *kernelSummer) Sum(ctx context.Context, learners *kernels.Learners, sum []float32) error {
	clear(sum)
	for first := 0; first < s.blocks && ctx.Err() == nil; first += s.spans.Rows * SpanBlocks {
		spans := min(s.spans.Rows, (s.blocks-first+SpanBlocks-1)/SpanBlocks)
		s.workers.Do(spans, func(worker, span int) {
			clear(s.spans.Row(span))
			for i := first + span*SpanBlocks; i < min(first+(span+1)*SpanBlocks, s.blocks); i++ {
				s.set.RelaxOffline(learners, s.packers[worker].Block(i), s.spans.Row(span))
			}
		})
		for span := range spans {
			vek32.Add_Inplace(sum, s.spans.Row(span))
		}
	}
	return nil
}

func (*kernelSummer) Close() {}
