package relax

import (
	"context"
	"math"
	"slices"

	"github.com/dendra/dendra/kernels"
	"github.com/dendra/dendra/tensor"
	"github.com/dendra/dendra/train/relax/design"
)

// Sums returns w·x and the class of each row, or of the first rows of a long stream.
func (t Trainer) Sums(ctx context.Context, weights []float32) (sums []float32, classes []int) {
	d, rows := t.Design, min(t.Design.Len, scoredBlocks*kernels.StreamRows)
	sums, classes = make([]float32, 0, rows), make([]int, 0, rows)
	w, out := tensor.Matrix{Rows: 1, Cols: d.Width, Stride: d.Width, Data: weights}, tensor.NewMatrix(1, kernels.StreamRows)
	d.Reader(t.Workers).Each(ctx, design.BlocksFor(rows), func(block *kernels.Rows) {
		out.Cols = block.X.Cols
		d.Kernels.Product(out, w, block.X)
		sums = append(sums, out.Row(0)...)
		for r := range out.Cols {
			classes = append(classes, block.Class(r))
		}
	})
	return sums, classes
}

// Settle moves a neuron's thresholds to where they make the fewest errors, if that gains more rows
// than chance would. Relaxation weighs a row by how far off it is, which is not quite the same aim.
// The design must have one training set.
func (t Trainer) Settle(ctx context.Context, n Neuron) Neuron {
	const bins, sigmas = 1024, 2
	sums, places := t.Sums(ctx, n.Weights)
	place := make([]int, t.Design.Classes)
	for i, class := range n.Order {
		place[class] = i
	}
	for r, class := range places {
		places[r] = place[class]
	}
	if len(sums) == 0 {
		return n
	}
	// Rows far beyond the outer thresholds share the outer bins.
	reach := max(n.Thresholds[len(n.Thresholds)-1]-n.Thresholds[0], spread(sums))
	low, high := max(slices.Min(sums), n.Thresholds[0]-reach), min(slices.Max(sums), n.Thresholds[len(n.Thresholds)-1]+reach)
	if !(high > low) {
		return n
	}
	width, counts := (high-low)/(bins-2), make([]int32, bins*len(n.Order))
	for r, sum := range sums {
		counts[int(min(max((sum-low)/width+1, 0), bins-1))*len(n.Order)+places[r]]++
	}
	settled := Neuron{Order: n.Order, Weights: n.Weights}
	for _, cut := range bestCuts(counts, len(n.Order)) {
		settled.Thresholds = append(settled.Thresholds, low+float32(width*(cut-1)))
	}
	var gained, lost float64
	for r, sum := range sums {
		if was, is := n.holds(places[r], sum), settled.holds(places[r], sum); is && !was {
			gained++
		} else if was && !is {
			lost++
		}
	}
	if gained-lost > sigmas*math.Sqrt(gained+lost) {
		return settled
	}
	return n
}

// spread is twice the mean distance of the values from the first.
func spread(values []float32) float32 {
	total := 0.0
	for _, x := range values {
		total += math.Abs(float64(x - values[0]))
	}
	return float32(2 * total / float64(len(values)))
}

func (n *Neuron) holds(place int, sum float32) bool {
	return (place == 0 || sum >= n.Thresholds[place-1]) && (place == len(n.Thresholds) || sum < n.Thresholds[place])
}

// bestCuts divides a line of bins into intervals, which may be empty, so that they gain the most.
// gains[bin×intervals + i] is what interval i gains from a bin. Cut i is the number of bins before
// interval i+1. Where several cuts are as good, it is their middle.
func bestCuts(gains []int32, intervals int) []float32 {
	bins := len(gains) / intervals
	// best[i][b] is the most that intervals 0 to i gain from the first b bins.
	best := make([][]int32, intervals)
	for i := range best {
		best[i] = make([]int32, bins+1)
		for b := range bins {
			if best[i][b+1] = best[i][b] + gains[b*intervals+i]; i > 0 {
				best[i][b+1] = max(best[i][b+1], best[i-1][b+1])
			}
		}
	}
	cuts, end := make([]float32, intervals-1), bins
	for i := intervals - 1; i > 0; i-- {
		for best[i][end] != best[i-1][end] {
			end--
		}
		last := end
		for end > 0 && best[i-1][end-1]+gains[(end-1)*intervals+i] == best[i][end] {
			end--
		}
		cuts[i-1], end = float32(end+last)/2, (end+last)/2
	}
	return cuts
}
