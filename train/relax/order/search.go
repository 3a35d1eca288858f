package order

import (
	"math"
	"slices"
)

// search climbs among orders by moving one class at a time, and remembers the best that it meets.
//
// With r the classes' ranks and p their shares, the line's R² is rᵀGr / Var(r), where G holds the
// products of the centred means, each times both shares. A swap of neighbours changes two ranks by one,
// so with G·r at hand its effect takes a few operations.
type search struct {
	shares []float64
	gram   [][]float64
	best   []candidate
	keep   int
}

type candidate struct {
	order []int
	fit   float64
}

func newSearch(m *Means, classes []int, keep int) *search {
	s, total, centre := &search{keep: keep}, 0.0, make([]float64, len(m.means[0]))
	for _, class := range classes {
		total += m.shares[class]
	}
	for _, class := range classes {
		s.shares = append(s.shares, m.shares[class]/total)
		for t, x := range m.means[class] {
			centre[t] += x * m.shares[class] / total
		}
	}
	weighted := make([][]float64, len(classes))
	for i, class := range classes {
		for t, x := range m.means[class] {
			weighted[i] = append(weighted[i], s.shares[i]*(x-centre[t]))
		}
	}
	for _, a := range weighted {
		row := make([]float64, len(classes))
		for j, b := range weighted {
			row[j] = dot(a, b)
		}
		s.gram = append(s.gram, row)
	}
	return s
}

// principal returns the order of the means along Fisher's first axis, by power iteration.
func (s *search) principal() []int {
	place, next := make([]float64, len(s.shares)), make([]float64, len(s.shares))
	for i := range place {
		place[i] = math.Sqrt(float64(i))
	}
	for range 64 {
		for i, row := range s.gram {
			next[i] = dot(row, place) / s.shares[i]
		}
		size := math.Sqrt(dot(next, next)) + 1e-300
		for i, x := range next {
			place[i] = x / size
		}
	}
	return sortedBy(place)
}

// standing is the parts of R² for one set of ranks.
type standing struct{ explained, mean, square float64 }

func (p standing) fit() float64 { return p.explained / (p.square - float64(p.mean*p.mean)) }

// climb improves an order in place until no move of one class helps.
func (s *search) climb(order []int) {
	const maxSweeps = 32
	ranks, pulls := make([]float64, len(order)), make([]float64, len(order))
	var now standing
	restate := func() {
		now = standing{}
		for rank, class := range order {
			ranks[class] = float64(rank)
			now.mean, now.square = now.mean+float64(s.shares[class]*ranks[class]), now.square+float64(s.shares[class]*ranks[class]*ranks[class])
		}
		for class, row := range s.gram {
			pulls[class] = dot(row, ranks)
		}
		now.explained = dot(ranks, pulls)
		s.offer(order, 0, 0, now.fit())
	}
	restate()
	for sweep, moved := 0, true; moved && sweep < maxSweeps; sweep++ {
		moved = false
		for from := range order {
			if to := s.bestMove(order, from, pulls, now); to != from {
				move(order, from, to)
				restate()
				moved = true
			}
		}
	}
}

// bestMove returns the best place for the class at from, offering each that it tries.
func (s *search) bestMove(order []int, from int, pulls []float64, now standing) int {
	// Far moves would make a sweep cubic in the number of classes.
	const reach = 32
	best, bestFit, a := from, now.fit()*(1+1e-9), order[from]
	for _, way := range []int{-1, 1} {
		p, step := now, float64(way)
		for to := from + way; to >= 0 && to < len(order) && (to-from)*way <= reach; to += way {
			// Class a goes one step on, and b one step back. change is (G·r)[a] − (G·r)[b] before that.
			b := order[to]
			change := pulls[a] - pulls[b]
			for at := from + way; at != to; at += way {
				change += float64(step * (s.gram[a][a] - s.gram[b][a] - s.gram[a][order[at]] + s.gram[b][order[at]]))
			}
			p.explained += float64(2*step*change) + s.gram[a][a] + s.gram[b][b] - float64(2*s.gram[a][b])
			p.mean += float64(step * (s.shares[a] - s.shares[b]))
			p.square += float64(float64(way*(2*to-way)) * (s.shares[a] - s.shares[b]))
			if s.offer(order, from, to, p.fit()); p.fit() > bestFit {
				best, bestFit = to, p.fit()
			}
		}
	}
	return best
}

func move(order []int, from, to int) {
	class := order[from]
	if from < to {
		copy(order[from:], order[from+1:to+1])
	} else {
		copy(order[to+1:], order[to:from])
	}
	order[to] = class
}

// offer remembers the order that a move would give, if it is among the best.
func (s *search) offer(order []int, from, to int, fit float64) {
	if len(s.best) == s.keep && !(fit > s.best[s.keep-1].fit) {
		return
	}
	order = slices.Clone(order)
	move(order, from, to)
	order = forward(order)
	if slices.ContainsFunc(s.best, func(c candidate) bool { return slices.Equal(c.order, order) }) {
		return
	}
	at := 0
	for at < len(s.best) && s.best[at].fit >= fit {
		at++
	}
	s.best = slices.Insert(s.best, at, candidate{order, fit})
	s.best = s.best[:min(len(s.best), s.keep)]
}
