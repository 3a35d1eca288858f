package alternate

import (
	"cmp"
	"math"
	"slices"

	"github.com/dendra/dendra/train/relax"
)

// point is a row along a direction. Its side is 0 or 1.
type point struct {
	sum  float32
	side int
}

// cutting is a direction with its thresholds.
type cutting struct {
	weights, thresholds []float32
	// first is the side below the first threshold.
	first, errors int
	// cost adds a price for each threshold to the errors.
	cost float64
}

// spot is the rows that have one sum, as far as float32 can tell.
type spot struct {
	low, high float32
	rows      [2]int
}

func spotsOf(points []point) (spots []spot) {
	points = slices.Clone(points)
	slices.SortFunc(points, func(a, b point) int { return cmp.Compare(a.sum, b.sum) })
	blur := 1e-5 * max(-points[0].sum, points[len(points)-1].sum)
	for _, p := range points {
		if len(spots) == 0 || p.sum-spots[len(spots)-1].low > blur {
			spots = append(spots, spot{low: p.sum})
		}
		last := &spots[len(spots)-1]
		last.high = p.sum
		last.rows[p.side]++
	}
	return spots
}

// cut finds the thresholds for the rows along a direction. One that was not asked for must put right
// more rows than chance would, unless the direction counts terms and the count decides the class.
func (s *searcher) cut(weights []float32, points []point) cutting {
	const token = 1e-3 // a price that never outweighs an error
	spots, most, price := spotsOf(points), s.Thresholds, token
	c := cutAtPrice(spots, price)
	if most == 0 {
		if most = MaxAuto; c.errors > 0 || len(spots) > s.Design.Width+1 || len(spots) == len(points) {
			price = math.Log(float64(len(points)))
			c = cutAtPrice(spots, price)
		}
	}
	for higher := max(price, 0.3); len(c.thresholds) > most; higher *= 1.25 {
		c = cutAtPrice(spots, higher)
	}
	c.weights, c.cost = weights, float64(c.errors)+float64(price*float64(len(c.thresholds)))
	return c
}

// cutAtPrice minimises errors + price × thresholds, by dynamic programming along the spots.
func cutAtPrice(spots []spot, price float64) (c cutting) {
	var cost [2]float64 // of the spots so far, ending on each side
	switched := make([][2]bool, len(spots))
	for i, s := range spots {
		before := cost
		for side := range cost {
			if switched[i][side] = before[1-side]+price < before[side]; switched[i][side] {
				cost[side] = before[1-side] + price
			}
			cost[side] += float64(s.rows[1-side])
		}
	}
	if cost[1] < cost[0] {
		c.first = 1
	}
	for i, s := range slices.Backward(spots) {
		if c.errors += s.rows[1-c.first]; switched[i][c.first] {
			c.thresholds, c.first = append(c.thresholds, (spots[i-1].high+s.low)/2), 1-c.first
		}
	}
	slices.Reverse(c.thresholds)
	return c
}

// nearest returns the interval of a row's side that is nearest to it.
func (c *cutting) nearest(p point) int {
	at, _ := slices.BinarySearch(c.thresholds, p.sum)
	switch {
	case (c.first+at)%2 == p.side:
		return at
	case at == len(c.thresholds) || at > 0 && p.sum-c.thresholds[at-1] < c.thresholds[at]-p.sum:
		return at - 1
	}
	return at + 1
}

// neuron gives each interval one of two classes in turn.
func (c *cutting) neuron(classes [2]int) relax.Neuron {
	n := relax.Neuron{Weights: c.weights, Thresholds: append([]float32{}, c.thresholds...)}
	for i := range len(c.thresholds) + 1 {
		n.Order = append(n.Order, classes[(c.first+i)%2])
	}
	return n
}
