package alternate

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"

	"github.com/viterin/vek/vek32"

	"github.com/dendra/dendra/kernels"
	"github.com/dendra/dendra/tensor"
)

const (
	screenBlocks = 8
	// together is the number of directions that are scored in one product.
	together = 8
)

// screen scores directions on a few rows, without placing thresholds.
type screen struct {
	set  kernels.Set
	x    tensor.Matrix // terms × rows
	side []int32
	// directions is together × terms, and sums together × rows.
	directions, sums tensor.Matrix
	counts           [][2]int32
}

// lead is a direction, and how unevenly the two sides are spread along it.
type lead struct {
	weights []float32
	score   float64
}

func (s *searcher) newScreen() *screen {
	blocks, width := s.blocks[:min(len(s.blocks), screenBlocks)], s.Design.Width
	rows := min(len(s.sides), screenBlocks*kernels.StreamRows)
	sc := &screen{set: s.Design.Kernels, x: tensor.NewMatrix(width, rows), directions: tensor.NewMatrix(together, width), sums: tensor.NewMatrix(together, rows)}
	for i, block := range blocks {
		for t := range width {
			copy(sc.x.Row(t)[i*kernels.StreamRows:], block.X.Row(t))
		}
	}
	for _, side := range s.sides[:rows] {
		sc.side = append(sc.side, int32(side))
	}
	sc.counts = make([][2]int32, min(max(24, 2*width, 3*s.Thresholds), 256))
	return sc
}

// best returns the best of the directions, by χ² between side and bin.
func (s *screen) best() (best lead) {
	s.set.Product(s.sums, s.directions, s.x)
	at := 0
	for i := range together {
		sums := s.sums.Row(i)
		low, high := vek32.Min(sums), vek32.Max(sums)
		if !(high-low > 1e-20) {
			continue
		}
		clear(s.counts)
		perUnit := (float32(len(s.counts)) - 0.01) / (high - low)
		for row, sum := range sums {
			s.counts[int((sum-low)*perUnit)][s.side[row]&1]++
		}
		score := 0.0
		for _, count := range s.counts {
			// The 1 keeps a bin with a single row from counting as pure.
			excess := float64(count[0] - count[1])
			score += excess * excess / float64(count[0]+count[1]+1)
		}
		if score > best.score {
			at, best.score = i, score
		}
	}
	best.weights = slices.Clone(s.directions.Row(at))
	return best
}

// steps returns the direction that counts how many terms are high, which is what parity and other
// symmetric functions depend on. No gradient leads to it.
func (s *screen) steps() []float32 {
	steps := make([]float32, s.x.Rows)
	for t := range steps {
		if span := vek32.Max(s.x.Row(t)) - vek32.Min(s.x.Row(t)); span > 0 {
			steps[t] = 1 / span
		}
	}
	return steps
}

// counting returns the best direction that counts only some terms. It tries every subset, or random
// ones if those are too many.
func (s *screen) counting(ctx context.Context, random *rand.Rand) lead {
	const everySubset = 14
	width, steps := s.x.Rows, s.steps()
	subsets := 1 << min(width, everySubset)
	if width > everySubset {
		subsets = subsets * everySubset / width
	}
	best := lead{weights: steps}
	for first := 0; first < subsets && ctx.Err() == nil; first += together {
		for i := range together {
			size := 1 + random.IntN(6)
			for t, step := range steps {
				if width <= everySubset && (first+i)>>t&1 == 0 || width > everySubset && random.IntN(width) >= size {
					step = 0
				}
				s.directions.Row(i)[t] = step
			}
		}
		if l := s.best(); l.score > best.score {
			best = l
		}
	}
	return best
}

// climbing improves random directions by random steps, and returns the best few.
func (s *screen) climbing(ctx context.Context, random *rand.Rand, starts int) (leads []lead) {
	const rounds, kept = 48, 4
	width := s.x.Rows
	for range starts {
		best, size := lead{weights: make([]float32, width)}, float32(1)
		for round := 0; round < rounds && ctx.Err() == nil; round++ {
			reach := size * max(vek32.Max(best.weights), -vek32.Min(best.weights), 1e-3)
			for i := range together {
				for t, w := range best.weights {
					s.directions.Row(i)[t] = w + float32(reach*(2*random.Float32()-1))
				}
			}
			if l := s.best(); l.score > best.score {
				best, size = l, min(1.2*size, 1)
			} else {
				size *= 0.85
			}
		}
		leads = append(leads, best)
	}
	slices.SortStableFunc(leads, func(a, b lead) int { return cmp.Compare(b.score, a.score) })
	return leads[:min(kept, len(leads))]
}
