package de

import (
	"math"
	"math/rand/v2"

	"github.com/dendra/dendra/kernels"
)

const (
	// memories is the number of generations that the history keeps.
	memories = 6
	// spread is the width of a draw round a remembered value.
	spread = 0.1
)

// history adapts the scale F and the crossover rate to those that made better trials.
type history struct {
	scale, crossover [memories]float64
	next             int
	// The successes of the generation in hand.
	scales, crossovers lehmer
}

func newHistory() (h history) {
	for i := range memories {
		h.scale[i], h.crossover[i] = 0.5, 0.5
	}
	return h
}

// draw picks a memory, and returns a scale from a Cauchy distribution round it and a rate from a normal one.
func (h *history) draw(random *rand.Rand) (scale, crossover float32) {
	at := random.IntN(memories)
	for scale <= 0 {
		scale = float32(min(1, h.scale[at]+float64(spread*math.Tan(math.Pi*(random.Float64()-0.5)))))
	}
	if h.crossover[at] > 0 {
		crossover = float32(min(1, max(0, h.crossover[at]+float64(spread*random.NormFloat64()))))
	}
	return scale, crossover
}

// succeed notes a cross whose trial beat its parent by gain.
func (h *history) succeed(c *kernels.Cross, gain float64) {
	gain = min(gain, 1e300) // a parent's loss may be infinite
	h.scales.add(float64(c.Scale), gain)
	h.crossovers.add(float64(c.Crossover), gain)
}

// learn ends a generation. If it had successes, their means replace the oldest memory. A rate of 0
// stays 0, which suits problems whose coordinates are best changed one at a time.
func (h *history) learn() {
	if h.scales.values > 0 {
		h.scale[h.next] = h.scales.mean()
		if h.crossover[h.next] > 0 {
			h.crossover[h.next] = h.crossovers.mean()
		}
		h.next = (h.next + 1) % memories
	}
	h.scales, h.crossovers = lehmer{}, lehmer{}
}

// lehmer is the weighted Lehmer mean Σ w·x² / Σ w·x, which leans towards large values.
type lehmer struct{ squares, values float64 }

func (l *lehmer) add(x, weight float64) {
	l.squares += float64(weight * x * x)
	l.values += float64(weight * x)
}

func (l *lehmer) mean() float64 {
	if l.values == 0 {
		return 0
	}
	return l.squares / l.values
}
