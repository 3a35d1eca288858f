package relax

import (
	"context"

	"github.com/viterin/vek/vek32"

	"github.com/dendra/dendra/kernels"
	"github.com/dendra/dendra/tensor"
	"github.com/dendra/dendra/train/relax/design"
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

// offline runs the epochs of one or two batches.
type offline struct {
	Trainer
	// summer is nil on the CPU.
	summer  Summer
	packers []design.Packer
	// sum holds a sum for each batch, one after the other, and so does each row of spans.
	sum   []float32
	spans tensor.Matrix
}

func newOffline(t Trainer, size int) (o *offline, err error) {
	o = &offline{Trainer: t, sum: tensor.Aligned[float32](2 * size), packers: t.Design.Packers(t.Workers)}
	if t.Summer != nil {
		o.summer, err = t.Summer(t.Design, t.Blocks)
	} else {
		o.spans = tensor.NewMatrix(min((t.Blocks+SpanBlocks-1)/SpanBlocks, 16*t.Workers.Size()), 2*size)
	}
	return o, err
}

func (o *offline) close() {
	if o.summer != nil {
		o.summer.Close()
	}
}

func (o *offline) epoch(ctx context.Context, batches []*batch) error {
	size := len(batches[0].now.V)
	if o.summer == nil {
		o.sumOnCPU(ctx, batches, size)
	} else if err := o.summer.Sum(ctx, batches[0].now, o.sum[:size]); err != nil {
		return err
	}
	if ctx.Err() != nil {
		return nil
	}
	for i, b := range batches {
		for _, l := range b.lanes {
			if !l.done {
				b.violations[l.index] = l.correct(b.now.V, o.sum[i*size:])
			}
		}
		b.average()
	}
	return nil
}

// sumOnCPU shares the spans among the workers.
func (o *offline) sumOnCPU(ctx context.Context, batches []*batch, size int) {
	set, used := o.Design.Kernels, len(batches)*size
	clear(o.sum)
	for first := 0; first < o.Blocks && ctx.Err() == nil; first += o.spans.Rows * SpanBlocks {
		spans := min(o.spans.Rows, (o.Blocks-first+SpanBlocks-1)/SpanBlocks)
		o.Workers.Do(spans, func(worker, span int) {
			sum := o.spans.Row(span)[:used]
			clear(sum)
			for i := first + span*SpanBlocks; i < min(first+(span+1)*SpanBlocks, o.Blocks); i++ {
				if block := o.packers[worker].Block(i); len(batches) == 1 {
					set.RelaxOffline(batches[0].now, block, sum)
				} else {
					set.RelaxOfflinePair(batches[0].now, batches[1].now, block, sum[:size], sum[size:])
				}
			}
		})
		for span := range spans {
			vek32.Add_Inplace(o.sum[:used], o.spans.Row(span)[:used])
		}
	}
}

// correct makes the lane's correction to v from the sum g, and returns the number of its violated vectors.
func (l *lane) correct(v, g []float32) float32 {
	const scheduleUnit = 10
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
