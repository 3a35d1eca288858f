package order

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
)

// cloud is the classes as normal distributions with unit variance every way, in the space that their
// means span. Each direction in that space puts them in an order.
type cloud struct {
	shares, logShares []float64
	// centres is classes × axes.
	centres [][]float64
}

// newCloud finds axes that are orthonormal for the variance within classes. On whitened terms that is
// the identity less the variance between them.
func newCloud(m *Means, classes []int) *cloud {
	const ridge = 1e-3
	type axis struct{ vector, along []float64 } // along holds its product with each class's mean
	inner := func(a, b axis) float64 {
		product := (1 + ridge) * dot(a.vector, b.vector)
		for i, class := range classes {
			if m.whitened {
				product -= float64(m.shares[class] * a.along[i] * b.along[i])
			}
		}
		return product
	}
	c, axes := &cloud{centres: make([][]float64, len(classes))}, []axis(nil)
	for _, class := range classes {
		c.shares, c.logShares = append(c.shares, m.shares[class]), append(c.logShares, math.Log(m.shares[class]))
		a := axis{vector: slices.Clone(m.means[class])}
		for _, other := range classes {
			a.along = append(a.along, dot(a.vector, m.means[other]))
		}
		whole := inner(a, a)
		for _, b := range axes {
			overlap := inner(a, b)
			addTo(a.vector, -overlap, b.vector)
			addTo(a.along, -overlap, b.along)
		}
		if rest := inner(a, a); rest > 1e-6*math.Abs(whole) && len(axes) < maxAxes {
			scale(a.vector, 1/math.Sqrt(rest))
			scale(a.along, 1/math.Sqrt(rest))
			axes = append(axes, a)
			for i, x := range a.along {
				c.centres[i] = append(c.centres[i], x)
			}
		}
	}
	return c
}

// maxAxes bounds the work for hundreds of classes.
const maxAxes = 64

// view is the classes as seen along a direction.
type view struct {
	direction []float64
	// places holds each class's mean along it, and order the classes by place.
	places []float64
	order  []int
	// accuracy is that of the best thresholds, and slope its gradient by the direction.
	accuracy float64
	slope    []float64
}

// look returns the view along a direction, which it takes over. hint is an order that is nearly right.
func (c *cloud) look(direction []float64, hint []int) view {
	scale(direction, 1/(math.Sqrt(dot(direction, direction))+1e-300))
	v := view{direction: direction, places: make([]float64, len(c.centres)), order: slices.Clone(hint), slope: make([]float64, len(direction))}
	for class, centre := range c.centres {
		v.places[class] = dot(direction, centre)
	}
	slices.SortStableFunc(v.order, func(a, b int) int { return cmp.Compare(v.places[a], v.places[b]) })
	// Each class on the stack is the likeliest from its start to that of the next.
	stack, starts := make([]int, 0, len(hint)), make([]float64, 0, len(hint)+1)
	for _, class := range v.order {
		start := math.Inf(-1)
		for len(stack) > 0 {
			top := len(stack) - 1
			gap := max(v.places[class]-v.places[stack[top]], 1e-12)
			if start = v.places[class] - gap/2 + (c.logShares[stack[top]]-c.logShares[class])/gap; start > starts[top] {
				break
			}
			stack, starts = stack[:top], starts[:top]
		}
		stack, starts = append(stack, class), append(starts, start)
	}
	starts = append(starts, math.Inf(1))
	for i, class := range stack {
		below, lowDensity := normal(starts[i] - v.places[class])
		upTo, highDensity := normal(starts[i+1] - v.places[class])
		v.accuracy += float64(c.shares[class] * (upTo - below))
		addTo(v.slope, c.shares[class]*(lowDensity-highDensity), c.centres[class])
	}
	addTo(v.slope, -dot(v.slope, direction), direction)
	return v
}

// normal approximates the standard normal distribution and its density, by formula 26.2.18 of
// Abramowitz and Stegun. Its tails never reach 0, so classes that are far apart still push each other.
func normal(x float64) (below, density float64) {
	const c1, c2, c3, c4 = 0.196854, 0.115194, 0.000344, 0.019527
	a := min(math.Abs(x), 1e6)
	p := 1 / math.FMA(math.FMA(math.FMA(math.FMA(c4, a, c3), a, c2), a, c1), a, 1)
	tail := p * p * p * p / 2
	if density = 4 * tail * p * math.FMA(math.FMA(math.FMA(4*c4, a, 3*c3), a, 2*c2), a, c1); x > 0 {
		return 1 - tail, density
	}
	return tail, density
}

// climb turns a direction for as long as that makes it more accurate.
func (c *cloud) climb(direction []float64) view {
	const maxSteps = 60
	order := make([]int, len(c.centres))
	for i := range order {
		order[i] = i
	}
	best := c.look(direction, order)
	for step, angle := 0, 0.25; step < maxSteps && angle > 2e-3; step++ {
		turned := slices.Clone(best.direction)
		addTo(turned, angle/(math.Sqrt(dot(best.slope, best.slope))+1e-300), best.slope)
		if v := c.look(turned, best.order); v.accuracy > best.accuracy {
			best, angle = v, min(1.3*angle, 0.5)
		} else {
			angle /= 2
		}
	}
	return best
}

// peaks climbs from many directions, and returns where it got to, the most accurate first.
// The starts are random, turned more or less towards the axis of the widest spread.
func (c *cloud) peaks(seed uint64) (views []view) {
	random := rand.New(rand.NewPCG(seed, 0))
	for start := range min(8+4*len(c.centres), 96) {
		direction := make([]float64, len(c.centres[0]))
		for i := range direction {
			direction[i] = random.Float64() - 0.5
		}
		for range []int{16, 0, 1, 0, 2, 0}[start%6] {
			turned := make([]float64, len(direction))
			for class, centre := range c.centres {
				addTo(turned, c.shares[class]*dot(direction, centre), centre)
			}
			direction = turned
			scale(direction, 1/(math.Sqrt(dot(direction, direction))+1e-300))
		}
		views = append(views, c.climb(direction))
	}
	slices.SortStableFunc(views, func(a, b view) int { return cmp.Compare(b.accuracy, a.accuracy) })
	return views
}

// The vector arithmetic is spelt out so that it comes out alike on every CPU.

func dot(a, b []float64) (sum float64) {
	for i, x := range a {
		sum += float64(x * b[i])
	}
	return sum
}

func addTo(sum []float64, factor float64, v []float64) {
	for i, x := range v {
		sum[i] += float64(factor * x)
	}
}

func scale(v []float64, factor float64) {
	for i := range v {
		v[i] *= factor
	}
}
