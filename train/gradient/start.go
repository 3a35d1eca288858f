package gradient

import (
	"math"
	"math/rand/v2"

	"github.com/dendra/dendra/kernels"
	"github.com/dendra/dendra/train/prep"
)

const (
	// rivals is the number of negative rows that the boxes are cut against.
	rivals = 256
	// A cut's w·x − q is ±margin on the two rows that it parts, unless they are closer than closest.
	margin, closest = 0.25, 0.1
)

// boxes returns a point in which each dendrite is a soft box round one positive row.
//
// Every synapse starts nearly constant 1. Then, feature by feature in random order, one is set halfway
// between that row and a negative row that the dendrite still lets in. That ends when the dendrites
// together would bring an average negative row to the soma's threshold, where its slope is greatest.
func boxes(t *prep.Task, dendrites int, random *rand.Rand) []float32 {
	features := len(t.Features)
	point := make([]float32, 2*features*dendrites)
	w, q := point[:features*dendrites], point[features*dendrites:]
	idle := -float32(math.Log(4*float64(features)) / kernels.Slope) // all together pass about e^(−¼)
	for i := range q {
		q[i] = idle
	}
	inside, outside := draw(t, true, dendrites, random), draw(t, false, rivals, random)
	var z [rivals]float64
	for j := range dendrites {
		for r := range z {
			z[r] = 1
		}
		for _, i := range random.Perm(features) {
			rival, sum := pickByWeight(z[:], random)
			if sum/rivals < kernels.Gamma/float64(dendrites) {
				break
			}
			in, out := float64(inside[i][j]), float64(outside[i][rival])
			if in == out {
				continue
			}
			weight, middle := math.Copysign(2*margin/max(math.Abs(in-out), closest), in-out), (in+out)/2
			w[i*dendrites+j], q[i*dendrites+j] = float32(weight), float32(weight*middle)
			for r, x := range outside[i] {
				z[r] /= 1 + math.Exp(kernels.Slope*weight*(middle-float64(x)))
			}
		}
	}
	return point
}

// draw returns each feature's values on n random rows that are positive, or that are not.
func draw(t *prep.Task, positive bool, n int, random *rand.Rand) [][]float32 {
	var candidates []int32
	for _, row := range t.Rows {
		if t.Positive(row) == positive {
			candidates = append(candidates, row)
		}
	}
	rows, values := make([]int32, n), make([][]float32, len(t.Features))
	for i := range rows {
		rows[i] = candidates[random.IntN(len(candidates))]
	}
	for i, f := range t.Features {
		values[i] = t.Values(nil, f, rows)
	}
	return values
}

// pickByWeight returns an index with a chance in proportion to its weight, and the sum of the weights.
func pickByWeight(weights []float64, random *rand.Rand) (index int, sum float64) {
	for _, w := range weights {
		sum += w
	}
	for left := float64(random.Float64() * sum); index < len(weights)-1 && left >= weights[index]; index++ {
		left -= weights[index]
	}
	return index, sum
}
