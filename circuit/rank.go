package circuit

import (
	"cmp"
	"math"
	"slices"
)

// Ranked lists the dendrites' indices with the most important first.
//
// In a Vote that is the one whose weights vary most over the training rows. In a RuleList it is the
// one that covers most rows, but a rule stays behind those of other classes that it overlaps, so
// the list in this order gives every row the same class.
func (c *Circuit) Ranked() []int {
	order, importance := make([]int, len(c.Dendrites)), make([]float64, len(c.Dendrites))
	for i, d := range c.Dendrites {
		share := 0.5
		if cal := c.Calibration; cal != nil {
			share = float64(cal.Covered[i]) / float64(cal.Rows)
		}
		if order[i], importance[i] = i, share; c.Decision == Vote {
			spread := float64(slices.Max(d.Weights)) - float64(slices.Min(d.Weights))
			importance[i] = spread * math.Sqrt(share*(1-share))
		}
	}
	if c.Decision == Vote {
		slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(importance[b], importance[a]) })
		return order
	}
	// An insertion sort, which stops a rule at the first that it may not pass, and which gives up on
	// a list so long that it would take quadratic time.
	work := 1 << 22
	for i, d := range c.Dendrites {
		to := i
		for at := i - 1; at >= 0 && work > 0; at, work = at-1, work-1 {
			if other := c.Dendrites[order[at]]; other.Class != d.Class && !c.disjoint(d.Literals, other.Literals) {
				break
			}
			if importance[order[at]] < importance[i] {
				to = at
			}
		}
		copy(order[to+1:i+1], order[to:i])
		order[to] = i
	}
	return order
}
