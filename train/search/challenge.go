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
	e.Estimate(points, which, c.tolerance, losses, c.slack)
	c.open = c.open[:0]
	for k, i := range which {
		if c.slack[i] > 0 && losses[i]-c.slack[i] <= bars[k] {
			c.open = append(c.open, i)
		}
	}
	if len(c.open) > 0 {
		e.Losses(points, c.open, losses)
	}
	exponents := 0
	for k, i := range which {
		exponents += int(math.Float64bits(losses[i]-bars[k]) >> 52 & 0x7ff)
	}
	c.tolerance = roughness * math.Ldexp(1, exponents/len(which)-1023) // about the geometric mean of the gaps
}
