package grow

import (
	"math/bits"
	"math/rand/v2"
	"slices"

	"github.com/dendra/dendra/tensor"
)

// A search for one literal looks at featureShare of the features, within these bounds.
const featureShare, leastFeatures, mostFeatures = 0.25, 3, 60

// A moment is a slope in the high half and a curvature in the low half, both in fixed point. One
// addition sums both, and the order of the additions does not matter.
type moment int64

// momentRange is the fixed-point value of all the rows' weight. It leaves room for thinning's error.
const momentRange = 1 << 28

func newMoment(slope, curvature int32) moment { return moment(slope)<<32 + moment(curvature) }
func (m moment) slope() float64               { return float64(int32(m >> 32)) }
func (m moment) curvature() float64           { return float64(uint32(m)) }

// A tally is one worker's histograms: the sum of the moments in each bin of some features.
type tally struct {
	histograms [][maxBins]moment
	used       bool
	// slopes and curvatures describe a shard's rows, and listed and moments those that count.
	slopes, curvatures []int32
	listed             [shardRows]uint16
	moments            [shardRows]moment
}

func newTally() *tally {
	return &tally{slopes: tensor.Aligned[int32](shardRows), curvatures: tensor.Aligned[int32](shardRows)}
}

// add counts the rows in a shard's mask whose slope or curvature is above least.
func (t *tally) add(s *shard, features []int32, slopes, curvatures []int32, least int32) {
	n := t.gather(s.mask, slopes, curvatures, least)
	listed, moments, i := t.listed[:n], t.moments[:n], 0
	for ; i+3 <= len(features); i += 3 {
		addThree((*[3][maxBins]moment)(t.histograms[i:]), s.bins[features[i]], s.bins[features[i+1]], s.bins[features[i+2]], listed, moments)
	}
	for ; i < len(features); i++ {
		h, bins := &t.histograms[i], s.bins[features[i]]
		for k, row := range listed {
			h[bins[row]] += moments[k]
		}
	}
}

// gather lists the rows that count, with their moments, and returns their number.
func (t *tally) gather(mask []uint32, slopes, curvatures []int32, least int32) (n int) {
	curvatures = curvatures[:len(slopes)]
	for i := 0; i+1 < len(mask); i += 2 {
		for word := uint64(mask[i]) | uint64(mask[i+1])<<32; word != 0; word &= word - 1 {
			row := 32*i + bits.TrailingZeros64(word)
			slope, curvature := slopes[row], curvatures[row]
			t.listed[n&(shardRows-1)], t.moments[n&(shardRows-1)] = uint16(row), newMoment(slope, curvature)
			n += int(uint32(least-(slope^slope>>31|curvature)) >> 31)
		}
	}
	return n
}

// addThree fills three histograms at once, which shares the loads and hides each one's latency.
func addThree(h *[3][maxBins]moment, a, b, c []uint8, listed []uint16, moments []moment) {
	b, c, moments = b[:len(a)], c[:len(a)], moments[:len(listed)]
	for k, row := range listed {
		x, y, z, m := a[row], b[row], c[row], moments[k]
		h[0][x] += m
		h[1][y] += m
		h[2][z] += m
	}
}

// A splitter finds literals to add to a dendrite.
type splitter struct {
	*rows
	random *rand.Rand
	// allowed, if not nil, lists for each feature the only bins that may be tested, in order.
	allowed [][]uint8
	// pool lists the features that have such a bin, in an order that drawing them changes.
	pool, drawn []int32
}

func (r *rows) newSplitter(place int) splitter {
	s := splitter{rows: r, random: r.newRandom(place)}
	s.allow(nil)
	return s
}

// allow limits the search to some tests, which must be sorted. Nil allows all.
func (s *splitter) allow(tests []test) {
	s.allowed, s.pool = nil, nil
	if tests != nil {
		s.allowed = make([][]uint8, len(s.features))
		for _, t := range tests {
			s.allowed[t.feature] = append(s.allowed[t.feature], t.bin)
		}
	}
	for f := range s.features {
		if tests == nil || s.allowed[f] != nil {
			s.pool = append(s.pool, int32(f))
		}
	}
}

// draw picks the features that the next search looks at: a random few, and those of some literals.
func (s *splitter) draw(also ...literal) {
	n := min(max(int(featureShare*float64(len(s.pool))), leastFeatures), mostFeatures)
	n = min(tensor.RoundUp(n+len(also), 3)-len(also), len(s.pool)) // histograms are filled in threes
	for i := range n {
		k := i + s.random.IntN(len(s.pool)-i)
		s.pool[i], s.pool[k] = s.pool[k], s.pool[i]
	}
	s.drawn = append(s.drawn[:0], s.pool[:n]...)
	for _, l := range also {
		if !slices.Contains(s.drawn, l.feature) {
			s.drawn = append(s.drawn, l.feature)
		}
	}
}

// histograms sums the moments of the drawn features' bins. For each shard, moments must set the
// mask and return the rows' slopes and curvatures. Rows where neither is above least are skipped.
func (s *splitter) histograms(least int32, moments func(i int, t *tally) (slopes, curvatures []int32)) [][maxBins]moment {
	s.Team.Do(len(s.shards), func(worker, i int) {
		t := s.tallies[worker]
		if !t.used {
			if t.used = true; len(t.histograms) < len(s.drawn) {
				t.histograms = make([][maxBins]moment, len(s.drawn)+maxLength)
			}
			for k, f := range s.drawn {
				clear(t.histograms[k][:s.features[f].bins()])
			}
		}
		slopes, curvatures := moments(i, t)
		t.add(s.shards[i], s.drawn, slopes, curvatures, least)
	})
	var sum [][maxBins]moment
	for _, t := range s.tallies {
		switch {
		case !t.used:
		case sum == nil:
			sum = t.histograms[:len(s.drawn)]
		default:
			for k, f := range s.drawn {
				for bin, m := range t.histograms[k][:s.features[f].bins()] {
					sum[k][bin] += m
				}
			}
		}
		t.used = false
	}
	return sum
}

// A contest keeps the literal whose rows promise the most: slope² / (curvature + ridge).
type contest struct {
	ridge float64
	// eitherWay admits rows whose slope is negative.
	eitherWay bool
	// best is the winner's promise, or negative if there is none, and whole that of all the rows.
	best, whole float64
	winner      literal
	all         moment
}

func (c *contest) enter(t test, holds, fails moment) {
	if c.all = holds + fails; uint32(holds) == 0 || uint32(fails) == 0 {
		return
	}
	if g, h := holds.slope(), holds.curvature()+c.ridge; g*g > c.best*h && (c.eitherWay || g > 0) {
		c.best, c.winner = g*g/h, literal{t, false}
	}
	if g, h := fails.slope(), fails.curvature()+c.ridge; g*g > c.best*h && (c.eitherWay || g > 0) {
		c.best, c.winner = g*g/h, literal{t, true}
	}
}

// scan offers each allowed test of the drawn features, with the moments of the rows that pass and
// fail it. Of a feature's thresholds it takes a random comb of about the given number.
func (s *splitter) scan(histograms [][maxBins]moment, thresholds int, enter func(t test, holds, fails moment)) {
	for k, index := range s.drawn {
		f := &s.features[index]
		h, total := histograms[k][:f.bins()], moment(0)
		if f.categorical() {
			for _, m := range h {
				total += m
			}
		} else {
			for bin := len(h) - 1; bin >= 0; bin-- {
				total += h[bin]
				h[bin] = total
			}
		}
		if s.allowed != nil {
			for _, bin := range s.allowed[index] {
				enter(test{index, bin}, h[bin], total-h[bin])
			}
			continue
		}
		step := 1
		if !f.categorical() {
			step = max(1, len(h)/thresholds)
		}
		for bin := 1 + s.random.IntN(step); bin < len(h); bin += step {
			enter(test{index, uint8(bin)}, h[bin], total-h[bin])
		}
	}
}
