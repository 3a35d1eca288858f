package probe

import (
	"cmp"
	"math"
	"slices"

	"github.com/dendra/dendra/circuit"
)

// crossing looks for rows on either side of a comparator on a sum.
type crossing struct {
	*prober
	sum    circuit.Sum
	level  int64
	values []int64 // of the codes
}

// gap returns the sum less the level.
func (s *crossing) gap(row []float64) int64 {
	for i, code := range s.Codes {
		in, x := &s.Inputs[code.Input], row[code.Input]
		categorical := len(in.Categories) > 0
		if x != x && !categorical {
			x = float64(in.Fill)
		}
		if s.fixed != nil {
			x = s.fixed.Formats[code.Input].Value(s.fixed.Encode(code.Input, x))
		}
		s.values[i] = code.Of(x, categorical)
	}
	return s.sum.Of(s.values) - s.level
}

// side is 0 under the level and 1 from it on.
func (s *crossing) side(row []float64) int { return int(1 + s.gap(row)>>63) }

// sums adds rows about the threshold of each comparator on a sum.
func (p *prober) sums() {
	users, work := make([][]circuit.Dendrite, len(p.Comparators)), 0
	for _, d := range p.Dendrites {
		for _, l := range d.Literals {
			users[l.Comparator] = append(users[l.Comparator], d)
		}
	}
	for _, k := range p.Comparators {
		if k.Test == circuit.SumAtLeast {
			work += 2 * 2 * mostMoves * (len(p.Sums[k.Source].Terms) + 2*len(p.Codes))
		}
	}
	// Hitting a level exactly is a subset-sum problem, so a large circuit gets fewer rounds of it.
	const budget = 1 << 27
	rounds := min(budget/max(work, 1), 40)
	// A later pass starts from the deciding rows that the earlier ones found.
	for n := range (1 + rounds/10) * len(p.Comparators) {
		i := n % len(p.Comparators)
		k := p.Comparators[i]
		if k.Test != circuit.SumAtLeast || len(users[i]) == 0 || p.pinned[i] {
			continue
		}
		s := crossing{p, p.Sums[k.Source], k.Level, make([]int64, len(p.Codes))}
		under, on, decides := s.find(users[i])
		if under == nil || n != i && !decides {
			continue
		}
		if p.rows = append(p.rows, under, on); decides {
			p.deciding = append(p.deciding, on)
		}
		under, on = s.approach(under, -1, rounds), s.approach(on, 0, rounds)
		p.rows = append(p.rows, under, on)
		if s.gap(under) == -1 && s.gap(on) == 0 && s.decides(i, under) && s.decides(i, on) {
			p.pin(i)
		}
	}
}

// decides reports whether a row's class depends on one comparator's bit.
func (p *prober) decides(comparator int, row []float64) bool {
	x := narrow(row)
	for i := 0; i < len(x) && p.fixed != nil; i++ {
		x[i] = float32(p.fixed.Formats[i].Value(p.fixed.Encode(i, row[i])))
	}
	t := p.Trace(x)
	t.Comparators[comparator] = !t.Comparators[comparator]
	_, _, class := p.Decide(t.Comparators)
	return class != t.Class
}

// find returns neighbouring rows on either side of the level, of different classes if it can.
func (s *crossing) find(users []circuit.Dendrite) (under, on []float64, decides bool) {
	var sides [2][]float64
	for tries, pairs := 0, 0; tries < 400 && pairs < 32 && !decides; tries++ {
		row := s.newRow()
		for _, l := range users[pairs%len(users)].Literals {
			if k := s.Comparators[l.Comparator]; k.Test != circuit.SumAtLeast {
				row[k.Source] = float64(s.satisfy(l, float32(row[k.Source])))
			}
		}
		if len(s.deciding) > 0 && tries%8 > 3 && len(row) > 0 && len(users[pairs%len(users)].Literals) == 1 {
			// Both rows are then a deciding one but for one input, so the other sums move little.
			copy(row, s.deciding[s.random.IntN(len(s.deciding))])
			other, input := slices.Clone(row), s.random.IntN(len(row))
			other[input], sides = float64(s.draw(input)), [2][]float64{}
			sides[s.side(other)] = other
		}
		sides[s.side(row)] = row
		if sides[0] != nil && sides[1] != nil {
			under, on = s.bisect(sides[0], sides[1])
			decides, pairs = s.class(under) != s.class(on), pairs+1
			sides[1-s.side(row)] = nil // The last row is on the side that is harder to find.
		}
	}
	return under, on, decides
}

// bisect moves two rows together, one input after another, keeping the level between them.
func (s *crossing) bisect(under, on []float64) ([]float64, []float64) {
	under, on = slices.Clone(under), slices.Clone(on)
	for _, i := range s.random.Perm(len(under)) {
		low := under[i]
		if under[i] = on[i]; s.gap(under) < 0 {
			continue
		}
		copy(on, under)
		for n := 0; n < 40 && !s.Inputs[i].Categorical(); n++ {
			if under[i] = float64(float32((low + on[i]) / 2)); s.gap(under) < 0 {
				low = under[i]
			} else {
				on[i] = under[i]
			}
		}
		under[i] = low
		break
	}
	return under, on
}

// mostMoves limits the changes of one input that a round of approach weighs.
const mostMoves = 256

// approach returns a row near the given one whose gap is as close to the target, on the same side,
// as it can find. Each round measures small moves and makes the two that together come closest.
func (s *crossing) approach(start []float64, target int64, rounds int) []float64 {
	type move struct {
		input int
		to    float64
		gain  int64
	}
	var movable []circuit.Code
	for _, code := range s.Codes {
		if !s.Inputs[code.Input].Categorical() {
			movable = append(movable, code)
		}
	}
	row, best, bestGap := slices.Clone(start), start, s.gap(start)
	distance := func(gap int64) int64 { return max(gap-target, target-gap) }
	for ; rounds > 0 && bestGap != target && len(movable) > 0; rounds-- {
		gap, moves := s.gap(row), make([]move, min(mostMoves, 32*len(movable)))
		for m := range moves {
			code := movable[m%len(movable)]
			if s.fixed != nil {
				code.Shift = min(code.Shift, s.fixed.Formats[code.Input].Shift)
			}
			steps, from := float64(1+m/len(movable)/2)*float64(1-m/len(movable)%2*2), row[code.Input]
			row[code.Input] = float64(float32(from + math.Ldexp(steps, -code.Shift)))
			moves[m] = move{code.Input, row[code.Input], s.gap(row) - gap}
			row[code.Input] = from
		}
		slices.SortStableFunc(moves, func(a, b move) int { return cmp.Compare(a.gain, b.gain) })
		next, nextDistance := row, int64(math.MaxInt64)
		for _, first := range moves {
			at, _ := slices.BinarySearchFunc(moves, target-gap-first.gain, func(m move, want int64) int { return cmp.Compare(m.gain, want) })
			second, tried := moves[min(at, len(moves)-1)], slices.Clone(row)
			tried[first.input], tried[second.input] = first.to, second.to
			reached := s.gap(tried)
			if reached != gap && distance(reached) < nextDistance {
				next, nextDistance = tried, distance(reached)
			}
			if reached < 0 == (target < 0) && distance(reached) < distance(bestGap) {
				best, bestGap = slices.Clone(tried), reached
			}
		}
		// A random move keeps the walk from going round in circles.
		kick := moves[s.random.IntN(len(moves))]
		if row = next; s.random.IntN(2) == 0 {
			row[kick.input] = kick.to
		}
	}
	return best
}
