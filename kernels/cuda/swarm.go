package cuda

import (
	"errors"
	"math"
	"unsafe"
)

// Swarm is a search for a logic dendritic neuron with the competitive swarm optimizer.
//
// Its loss is Σ (T − O)² / (2·rows) less the value of that at V = 0, within 1e-5.
type Swarm struct {
	// Table has one batch.
	Table                *Table
	Dendrites, Particles int
	Phi                  float32
	// Bound, which is at most 8, keeps each weight and threshold within ±Bound.
	Bound float32
	// Evaluations is the budget of losses. The last generation is finished.
	Evaluations int
	Seed        uint64
	// Dense turns dendrite skipping off.
	Dense bool
	// exact turns rough losses off, which changes only the time.
	exact bool
}

// swarmState mirrors Swarm in src/swarm.cuh.
type swarmState struct {
	table                                tableState
	positions, velocities, mean, best    array
	bestLoss, history, losses, tolerance array
	parts, losers                        array
	seed                                 uint64
	particles, quads, spans, spanTiles   int32
	phi, bound, roughness                float32
	rowShare                             float64
}

type quad [2]synapse

// estimate mirrors Estimate in src/fitness.cuh.
type estimate struct{ loss, slack float64 }

const (
	// roughness is the tolerance of a rough loss, as a share of the typical gap in a duel.
	roughness = 0.5
	// A call takes at most mostGenerations, and fewer if they would be more work than callWork.
	mostGenerations = 32
	callWork        = 1 << 34
	// A warp takes about spanWork of a particle's rows, or more if a generation would pass mostWarps.
	spanWork  = 1 << 19
	mostWarps = 1 << 16
)

// Minimize runs a swarm and returns its best point, all weights and then all thresholds, with its loss.
// It calls report after each generation. When the session's context is cancelled it returns the best
// point that it has reported, or the context's error if there is none.
func (c *Client) Minimize(s Swarm, report func(evaluations int, best float64)) (point []float32, loss float64, err error) {
	if s.Particles < 2 || s.Particles > 1<<24 || !(s.Bound > 0 && s.Bound <= 8) || len(s.Table.batches) != 1 {
		return nil, 0, errors.New("a swarm needs from 2 to 2²⁴ particles, a bound of at most 8 and one batch of rows")
	}
	if err := s.Table.checkShape(s.Dendrites); err != nil {
		return nil, 0, err
	}
	j, state := s.job(c)
	defer j.close()
	duels := s.Particles / 2
	steps := 1 + ceilDiv(max(0, s.Evaluations-s.Particles), duels)
	best, history := make([]quad, state.quads), make([]float64, int(max(1, min(callWork/j.work(), mostGenerations))))
	for j.step < steps {
		first, losses := j.step, history[:min(len(history), steps-j.step)]
		if err := j.advance(len(losses), span(&state.history, losses), span(&state.best, best)); err != nil {
			if first == 0 || !errors.Is(err, c.ctx.Err()) {
				return nil, 0, err
			}
			break
		}
		for i := range losses {
			loss = losses[i]
			report(s.Particles+(first+i)*duels, loss)
		}
	}
	point = make([]float32, 2*s.Table.features*s.Dendrites)
	split(point, unsafe.Slice(&best[0][0], 2*len(best)))
	return point, loss, nil
}

// job lays a swarm out. How it splits the rows depends on the swarm alone, and so does its result.
func (s Swarm) job(c *Client) (*job, *swarmState) {
	state := new(swarmState)
	j := newJob(c, state)
	tileWork := s.Table.attach(j, &state.table, s.Dendrites, s.Dense)
	tiles, pairs := int(state.table.tiles), ceilDiv(s.Particles, 2)
	quads := ceilDiv(s.Table.features*s.Dendrites, 16) * 8 // whole cache lines
	spanTiles := min(tiles, max(1, spanWork/tileWork, ceilDiv(tiles, ceilDiv(mostWarps, pairs))))
	spans := ceilDiv(tiles, spanTiles)
	state.seed, state.phi, state.bound, state.rowShare = s.Seed, s.Phi, s.Bound, 1/float64(s.Table.batches[0].rows)
	if !s.Dense && !s.exact {
		state.roughness = roughness
	}
	state.particles, state.quads, state.spans, state.spanTiles = int32(s.Particles), int32(quads), int32(spans), int32(spanTiles)

	reserve[quad](j, &state.positions, s.Particles*quads)
	reserve[quad](j, &state.velocities, s.Particles*quads)
	reserve[quad](j, &state.mean, quads)
	reserve[quad](j, &state.best, quads)
	upload(j, &state.bestLoss, []float64{math.Inf(1)})
	reserve[float64](j, &state.history, mostGenerations)
	reserve[estimate](j, &state.losses, s.Particles)
	reserve[float32](j, &state.tolerance, 1)
	moveWork := 64 * quads
	if spans == 1 {
		j.addPhase(swarmDuel, pairs, moveWork+tiles*tileWork)
	} else {
		reserve[float64](j, &state.parts, s.Particles*spans)
		reserve[int32](j, &state.losers, pairs)
		j.addPhase(swarmMove, pairs, moveWork)
		j.addPhase(swarmScore, pairs*spans, spanTiles*tileWork)
		j.addPhase(swarmTotal, s.Particles, warpThreads+spans)
	}
	j.addPhase(swarmSurvey, 1+ceilDiv(quads, warpThreads), 16*warpThreads*s.Particles)
	return j, state
}
