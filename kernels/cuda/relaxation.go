package cuda

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/dendra/dendra/kernels"
	"github.com/dendra/dendra/tensor"
)

// Stream holds the rows of offline relaxation, in blocks of [kernels.StreamRows].
// Once it is filled, any number of relaxations may share it.
type Stream struct {
	features, classes int
	x                 []float32
	members           []uint32
	class             []int32
}

// NewStream returns a stream whose blocks are still to be set, unless no card could hold it.
func (s *Session) NewStream(features, classes, blocks int) (*Stream, error) {
	rows := blocks * kernels.StreamRows
	largest := slices.MaxFunc(s.workers, func(a, b *worker) int { return cmp.Compare(a.MemoryBytes, b.MemoryBytes) })
	if size := 4 * int64(features+3) * int64(rows); size > largest.MemoryBytes {
		return nil, largest.blame(fmt.Errorf("%w: the rows take %s, and it has %s", ErrMemory, mebibytes(size), mebibytes(largest.MemoryBytes)))
	}
	return &Stream{features, classes, make([]float32, features*rows), make([]uint32, rows), make([]int32, rows)}, nil
}

// SetBlock copies a block into the stream.
func (s *Stream) SetBlock(block int, rows *kernels.Rows) {
	first := block * kernels.StreamRows
	for i := range s.features {
		copy(s.x[first*s.features+i*kernels.StreamRows:], rows.X.Row(i))
	}
	for row := range rows.X.Cols {
		s.members[first+row], s.class[first+row] = rows.Members[row], int32(rows.Class(row))
	}
}

// Relaxation keeps a stream on a card, and makes the passes over it. It must be closed.
type Relaxation struct {
	job   *job
	state relaxationState
	sides []sides
}

// These mirror Relaxation and Sides in src/relax.cuh.
type (
	relaxationState struct {
		x, members, classes, sides, v, margin, reach, member array
		verdicts, parts, sum                                 array
		features, vectors, blocks, spanBlocks                int32
	}
	sides struct{ low, high int32 }
)

// NewRelaxation prepares passes that add up spans of so many blocks, and then the spans in order.
func (c *Client) NewRelaxation(stream *Stream, spanBlocks int) *Relaxation {
	r := &Relaxation{sides: make([]sides, stream.classes)}
	s, j := &r.state, newJob(c, &r.state)
	s.features, s.blocks, s.spanBlocks = int32(stream.features), int32(len(stream.class)/kernels.StreamRows), int32(spanBlocks)
	upload(j, &s.x, stream.x)
	upload(j, &s.members, stream.members)
	upload(j, &s.classes, stream.class)
	reserve[uint32](j, &s.verdicts, len(stream.class))
	r.job = j
	return r
}

// shape lays out what depends on the learners.
func (r *Relaxation) shape(l *kernels.Learners) {
	s, j := &r.state, r.job
	s.vectors = int32(len(l.V) / tensor.Lanes)
	for class := range r.sides {
		low, high := l.Bounds(class)
		r.sides[class] = sides{int32(low), int32(high)}
	}
	spans, spanRows := ceilDiv(int(s.blocks), int(s.spanBlocks)), int(s.spanBlocks)*kernels.StreamRows
	upload(j, &s.sides, r.sides)
	reserve[float32](j, &s.v, len(l.V))
	reserve[float32](j, &s.margin, tensor.Lanes)
	reserve[float32](j, &s.reach, tensor.Lanes)
	reserve[uint32](j, &s.member, tensor.Lanes)
	reserve[float32](j, &s.parts, spans*len(l.V))
	reserve[float32](j, &s.sum, len(l.V))
	j.addPhase(relaxJudge, ceilDiv(int(s.verdicts.length), warpThreads), 4*warpThreads*(int(s.features)+8))
	j.addPhase(relaxAdd, spans*ceilDiv(int(s.vectors), 2), warpThreads*spanRows)
	j.addPhase(relaxTotal, ceilDiv(len(l.V), warpThreads), 8*warpThreads*spans)
}

// Sum sets sum to what [kernels.Set.RelaxOffline] adds up over the stream. The learners keep their
// layout from call to call. Once the session's context is cancelled, sum may stay as it was.
func (r *Relaxation) Sum(l *kernels.Learners, sum []float32) error {
	s, j := &r.state, r.job
	if j.phases == nil {
		r.shape(l)
	}
	if len(l.V) != int(s.v.length) || len(sum) != len(l.V) || s.blocks == 0 {
		return fmt.Errorf("a relaxation of %d blocks and %d values was given %d, and a sum of %d", s.blocks, s.v.length, len(l.V), len(sum))
	}
	j.in = append(j.in, span(&s.v, l.V), span(&s.margin, l.Margin[:]), span(&s.reach, l.Reach[:]), span(&s.member, l.Member[:]))
	if err := j.advance(1, span(&s.sum, sum)); !errors.Is(err, j.client.ctx.Err()) {
		return err
	}
	return nil
}

// Close frees the relaxation's memory on the card.
func (r *Relaxation) Close() { r.job.close() }
