package search

import (
	"math"

	"github.com/dendra/dendra/tensor"
)

// roughness is the tolerance of an estimate, as a share of the typical gap between a loss and its bar.
const roughness = 0.25

// Challenger scores points that matter only if they beat a known loss, as a particle must beat its own
// best and a trial its parent. Given an [Estimator], it takes rough losses first, and exact ones only
// of the points that may win. That changes no outcome.
type Challenger struct {
	objective Objective
	copies    [1]tensor.Matrix
	slack     []float64
	open      []int32
	tolerance float64
}

// NewChallenger returns a Challenger for a matrix of that many points.
func NewChallenger(o Objective, points int) *Challenger {
	return &Challenger{objective: o, slack: make([]float64, points), open: make([]int32, 0, points)}
}

// Losses is like [Objective.Losses], but where the loss of point which[k] is above bars[k], it may be
// any number above that. It allocates nothing.
func (c *Challenger) Losses(points tensor.Matrix, which []int32, bars, losses []float64) {
	e, ok := c.objective.(Estimator)
	if !ok {
		c.objective.Losses(points, which, losses)
		return
	}
	c.copies[0] = points
	e.Estimate(c.copies[:], which, c.tolerance, losses, c.slack)
	c.open = c.open[:0]
	for k, i := range which {
		if c.slack[i] > 0 && losses[i]-c.slack[i] <= bars[k] {
			c.open = append(c.open, i)
		}
	}
	if len(c.open) > 0 {
		e.Losses(points, c.open, losses)
	}
	var gaps Gaps
	for k, i := range which {
		gaps.Add(losses[i] - bars[k])
	}
	c.tolerance = roughness * gaps.Typical()
}

// Gaps finds the typical size of some differences between losses, which an estimate must resolve.
type Gaps struct{ count, exponents uint64 }

// Add takes in a difference of either sign.
func (g *Gaps) Add(gap float64) {
	g.count++
	g.exponents += math.Float64bits(gap) >> 52 & 0x7ff
}

// Typical is about their geometric mean, and the same on every CPU.
func (g *Gaps) Typical() float64 {
	return math.Float64frombits(g.exponents << 8 / max(1, g.count) << 44)
}
