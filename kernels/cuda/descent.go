package cuda

import (
	"errors"

	"github.com/dendra/dendra/kernels"
)

// Descent moves a logic dendritic neuron along the gradient of its mean squared error. It must be closed.
type Descent struct {
	job     *job
	state   descentState
	batches []batch
	point   []synapse
	steps   []stepState
}

// Step is one move, on a batch of the table. Plain descent reads only the batch and the rate.
type Step struct {
	Batch int
	kernels.AdamStep
}

// These mirror Descent and Step in src/descent.cuh.
type (
	descentState struct {
		table                               tableState
		steps, history, point, mean, square array
		live, values, slopes, errors, sums  array
		spanTiles, adam                     int32
		floor                               float32
	}
	stepState struct {
		batch
		rate, epsilon, beta1, beta2, growth float32
	}
)

const (
	// mostSteps is the most that one call of a descent takes.
	mostSteps = 1024
	// A batch is cut into at most mostSpans, whose gradients have at most spanSums synapses in all.
	mostSpans = 256
	spanSums  = 1 << 23
)

// NewDescent prepares a descent from a point: all weights, then all thresholds. Its steps are those of
// [kernels.Set.Adam] or else of [kernels.Set.Descend]. A dendrite is left out on a tile where it stays
// below floor, unless that is [kernels.Dense].
func (c *Client) NewDescent(t *Table, start []float32, adam bool, floor float64) (*Descent, error) {
	synapses := len(start) / 2
	dendrites := synapses / max(1, t.features)
	if err := t.checkShape(dendrites); err != nil {
		return nil, err
	} else if 2*dendrites*t.features != len(start) {
		return nil, errors.New("the first point does not suit the table's features")
	}
	d := &Descent{batches: t.batches, point: make([]synapse, synapses)}
	for i := range d.point {
		d.point[i] = synapse{start[i], start[synapses+i]}
	}
	s, j := &d.state, newJob(c, &d.state)
	tileWork, tiles := t.attach(j, &s.table, dendrites, floor == kernels.Dense), 0
	for _, b := range t.batches {
		tiles = max(tiles, int(b.tiles))
	}
	spanTiles := max(4, ceilDiv(tiles, min(mostSpans, ceilDiv(spanSums, synapses))))
	spans := ceilDiv(tiles, spanTiles)
	s.spanTiles, s.adam, s.floor = int32(spanTiles), flag(adam), float32(max(floor, 0))

	reserve[stepState](j, &s.steps, mostSteps)
	reserve[float64](j, &s.history, mostSteps)
	upload(j, &s.point, d.point)
	if adam {
		zeros := make([]synapse, synapses)
		upload(j, &s.mean, zeros)
		upload(j, &s.square, zeros)
	}
	reserve[uint32](j, &s.live, tiles*ceilDiv(dendrites, warpThreads))
	reserve[float32](j, &s.values, tiles*dendrites*TileRows)
	reserve[float32](j, &s.slopes, tiles*TileRows)
	reserve[float64](j, &s.errors, tiles)
	reserve[synapse](j, &s.sums, spans*synapses)
	j.addPhase(descentForward, tiles, tileWork)
	j.addPhase(descentBackward, spans*dendrites, 2*spanTiles*TileRows*t.features)
	j.addPhase(descentMove, 1+ceilDiv(synapses, warpThreads), 8*warpThreads*(spans+4))
	d.job = j
	return d, nil
}

// Run takes the steps in turn, and sets losses[i] to the mean error of step i's batch before its move.
// It returns how many it took, which is fewer only if the session's context is cancelled.
func (d *Descent) Run(steps []Step, losses []float64) (taken int, err error) {
	j := d.job
	for each := int(max(1, min(callWork/j.work(), mostSteps))); taken < len(steps); taken += len(d.steps) {
		d.steps = d.steps[:0]
		for _, s := range steps[taken:min(taken+each, len(steps))] {
			d.steps = append(d.steps, stepState{d.batches[s.Batch], s.Rate, s.Epsilon, s.Beta1, s.Beta2, s.Growth})
		}
		j.in = append(j.in, span(&d.state.steps, d.steps))
		err := j.advance(len(d.steps), span(&d.state.history, losses[taken:][:len(d.steps)]), span(&d.state.point, d.point))
		if err != nil && errors.Is(err, j.client.ctx.Err()) {
			break
		} else if err != nil {
			return taken, err
		}
	}
	return taken, nil
}

// Point copies the point after the steps that Run has taken to out.
func (d *Descent) Point(out []float32) { split(out, d.point) }

// Close frees the descent's memory on the card.
func (d *Descent) Close() { d.job.close() }
