// Package alternate trains the binary-valued multithreshold neuron, whose output changes from one of
// two classes to the other at each threshold.
//
// Learning it is NP-hard, so this is a heuristic. It screens many directions, and gives the best of
// them their optimal thresholds. Then each row is assigned the nearest interval of its class, which
// makes an ordered problem that relaxation solves, and the two steps take turns.
//
// It may import tensor, kernels and train/relax.
package alternate

import (
	"context"
	"math/rand/v2"

	"github.com/viterin/vek/vek32"

	"github.com/dendra/dendra/kernels"
	"github.com/dendra/dendra/train/relax"
)

// MaxAuto is the most thresholds that are used when their number is left open.
const MaxAuto = 64

// sampleBlocks is how much of the stream directions are learnt on.
const sampleBlocks = 16

// Plan describes one search.
type Plan struct {
	// Trainer has a standardised design with one training set.
	relax.Trainer
	Classes [2]int
	// Thresholds is the most that the neuron may have, or 0 to choose.
	Thresholds int
	// Start is a direction to try besides those that are found, and Restarts the number of random ones.
	Start    []float32
	Restarts int
	Seed     uint64
	// Task returns the task that improves an ordered neuron.
	Task func(start relax.Neuron) *relax.Task
	// Report is given the share of rows that are wrong after each direction.
	Report func(tried int, wrong float64)
}

type searcher struct {
	Plan
	// sample relaxes on blocks, whose classes are intervals. sides keeps the true ones.
	sample relax.Trainer
	blocks []*kernels.Rows
	sides  []int
}

// Search returns the best neuron that it finds. Its Order holds the class of each interval.
func Search(ctx context.Context, p Plan) (relax.Neuron, error) {
	s := &searcher{Plan: p, sample: p.Trainer}
	s.sample.Design, s.blocks = p.Design.Sample(sampleBlocks, max(p.Thresholds, MaxAuto, p.Design.Classes)+1)
	for _, block := range s.blocks {
		for r := range block.X.Cols {
			s.sides = append(s.sides, s.sideOf(block.Class(r)))
		}
	}
	screen, random := s.newScreen(), rand.New(rand.NewPCG(p.Seed, 0))
	all := screen.steps()
	best, tried := s.cut(all, s.points(all)), 0
	p.Report(tried, float64(best.errors)/float64(len(s.sides)))
	for _, leads := range []func() []lead{
		func() []lead { return []lead{screen.counting(ctx, random), {weights: all}, {weights: p.Start}} },
		func() []lead { return screen.climbing(ctx, random, 4*p.Restarts) },
	} {
		if best.errors == 0 {
			break
		}
		for _, l := range leads() {
			c, err := s.refine(ctx, l.weights)
			if err != nil {
				return relax.Neuron{}, err
			} else if c.cost < best.cost {
				best = c
			}
			tried++
			p.Report(tried, float64(best.errors)/float64(len(s.sides)))
		}
	}
	// The thresholds are placed on more rows, which reach rarer intervals.
	sums, classes := p.Sums(context.WithoutCancel(ctx), best.weights)
	points := make([]point, len(sums))
	for r, sum := range sums {
		points[r] = point{sum, s.sideOf(classes[r])}
	}
	best = s.cut(best.weights, points)
	return best.neuron(p.Classes), nil
}

func (s *searcher) sideOf(class int) int {
	if class == s.Classes[1] {
		return 1
	}
	return 0
}

// points returns the sample's rows along a direction.
func (s *searcher) points(weights []float32) []point {
	sums, _ := s.sample.Sums(context.Background(), weights)
	points := make([]point, len(sums))
	for r, sum := range sums {
		points[r] = point{sum, s.sides[r]}
	}
	return points
}

// refine takes turns at placing thresholds and relaxing, for as long as that helps.
func (s *searcher) refine(ctx context.Context, weights []float32) (cutting, error) {
	const rounds, intervalWidth = 8, 8
	points := s.points(weights)
	best := s.cut(weights, points)
	for round := 0; round < rounds && best.errors > 0 && len(best.thresholds) > 0 && ctx.Err() == nil; round++ {
		low, high := points[0].sum, points[0].sum
		for r, p := range points {
			s.blocks[r/kernels.StreamRows].SetClass(r%kernels.StreamRows, best.nearest(p))
			low, high = min(low, p.sum), max(high, p.sum)
		}
		stretch := intervalWidth * float32(len(best.thresholds)+1) / (high - low)
		start := relax.Neuron{Weights: vek32.MulNumber(best.weights, stretch), Thresholds: vek32.MulNumber(best.thresholds, stretch)}
		for interval := range len(best.thresholds) + 1 {
			start.Order = append(start.Order, interval)
		}
		task := s.Task(start)
		if err := s.sample.Run(ctx, task); err != nil {
			return best, err
		}
		weights = relax.Winner(task).Weights
		points = s.points(weights)
		next := s.cut(weights, points)
		if next.cost >= best.cost {
			break
		}
		best = next
	}
	return best, nil
}
