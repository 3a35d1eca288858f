package grow

import (
	"math"

	"github.com/dendra/dendra/kernels"
	"github.com/dendra/dendra/tensor"
)

const (
	// numberReach and categoryReach are the most that one feature adds to a distance, in standard deviations.
	numberReach, categoryReach = 4, 2
	// meanDistance is the mean distance between two rows, once scaled.
	meanDistance  = 2
	smootherRidge = 0.3
)

// A smoother is kernel ridge regression of the classes on a few rows, with the kernel e^−(city-block
// distance). That kernel is the limit of a vote among endless random boxes, so it is what a vote
// could be if size did not matter, and it overfits less than one that picks its boxes.
type smoother struct {
	*rows
	// stride is the row count in whole strips, and the stride of each matrix.
	stride int
	// points has a row for each feature, and coefficients one for each training row.
	points, coefficients []float32
	// likeness holds the kernel between each pair of training rows.
	likeness []float32
	// places holds the coordinate of each bin of each feature, and reach the most that a feature adds
	// to a distance.
	places [][]float32
	reach  []float32
	// leftOut holds each row's scores from a fit without that row, class by class.
	leftOut [][]float32
}

func (r *rows) newSmoother() *smoother {
	s := &smoother{rows: r, stride: tensor.RoundUp(r.count, kernels.Strip)}
	s.place()
	s.likeness = tensor.Aligned[float32](r.count * s.stride)
	point := make([]float32, 2*len(r.features))
	for row := range r.count {
		s.similarities(s.likeness[row*s.stride:][:s.stride], point, r, row)
	}
	s.solve(s.invertFactor())
	return s
}

// place gives the bins coordinates, scaled so that the mean distance between two rows is fixed.
func (s *smoother) place() {
	mean := 0.0
	for i := range s.features {
		f := &s.features[i]
		places, reach := f.centres, float32(numberReach)
		if f.categorical() {
			places, reach = make([]float32, f.bins()), float32(categoryReach)
			for bin := range places {
				places[bin] = float32(bin) * reach
			}
		}
		s.places, s.reach = append(s.places, places), append(s.reach, reach)
		for row := range s.count {
			other := int(kernels.Key(1, row) % uint64(s.count))
			mean += min(math.Abs(float64(places[s.bin(i, row)]-places[s.bin(i, other)])), float64(reach)) / float64(s.count)
		}
	}
	scale := meanDistance * math.Log2E / (mean + 1e-9)
	s.reach, s.points = scaled(s.reach, scale), tensor.Aligned[float32](len(s.features)*s.stride)
	for i := range s.features {
		s.places[i] = scaled(s.places[i], scale)
		for row := range s.count {
			s.points[i*s.stride+row] = s.places[i][s.bin(i, row)]
		}
	}
}

// similarities writes the kernel between a row of r and each training row. Point is workspace.
func (s *smoother) similarities(out, point []float32, r *rows, row int) {
	bins := r.shards[row/shardRows].bins
	for i, places := range s.places {
		point[2*i], point[2*i+1] = places[bins[i][row%shardRows]], s.reach[i]
	}
	s.Kernels.Similarity(out, s.points, s.stride, point)
}

// invertFactor returns the lower triangular M for which MᵀM is the inverse of the kernel matrix
// plus a constant and the ridge. It is the inverse of the Cholesky factor.
func (s *smoother) invertFactor() []float32 {
	n, stride := s.count, s.stride
	upper, inverse := tensor.Aligned[float32](n*stride), tensor.Aligned[float32](n*stride)
	column, sum := make([]float32, n), tensor.Aligned[float32](stride)
	for i := range n {
		for k := range i {
			column[k] = upper[k*stride+i]
		}
		first, ridge := i/kernels.Strip*kernels.Strip, smootherRidge/min(max(s.weight[i], 0.01), 4)
		s.Kernels.CombineRows(sum[first:], upper[first:], stride, column[:i])
		likeness, row := s.likeness[i*stride:][:n], upper[i*stride:][:n]
		scale := float32(1 / math.Sqrt(float64(max(likeness[i]+1+ridge-sum[i], ridge))))
		for k := i + 1; k < n; k++ {
			row[k] = (likeness[k] + 1 - sum[k]) * scale
		}
		for k := range i {
			column[k] *= -scale
		}
		// Rows above a strip's first column are 0 in that strip.
		for at := 0; at < i; at += kernels.Strip {
			s.Kernels.CombineRows(inverse[i*stride+at:][:kernels.Strip], inverse[at*stride+at:], stride, column[at:i])
		}
		inverse[i*stride+i] = scale
	}
	return inverse
}

// solve sets the coefficients and, from the diagonal of the inverse, the left-out scores.
func (s *smoother) solve(m []float32) {
	n := s.count
	diagonal, halves := make([]float32, n), make([]float32, s.classes*n)
	for i := range n {
		for k, x := range m[i*s.stride:][:i+1] {
			diagonal[k] += x * x
		}
		// The rows are in order of class.
		for k := 0; k <= i; {
			class, sum := s.class[k], float32(0)
			for ; k <= i && s.class[k] == class; k++ {
				sum += m[i*s.stride+k]
			}
			halves[int(class)*n+i] += sum
		}
	}
	s.coefficients = make([]float32, s.classes*s.stride)
	for class := range s.classes {
		coefficients, scores := s.coefficients[class*s.stride:][:s.stride], make([]float32, n)
		s.Kernels.CombineRows(coefficients, m, s.stride, halves[class*n:][:n])
		for row := range scores {
			if scores[row] = -coefficients[row] / diagonal[row]; int(s.class[row]) == class {
				scores[row]++
			}
		}
		s.leftOut = append(s.leftOut, scores)
	}
}

// scores returns the scores of other rows, class by class.
func (s *smoother) scores(r *rows) [][]float32 {
	// Here the other rows are in the lanes, a strip at a time, and the training rows are the points.
	width := len(s.features)
	points := make([]float32, 2*width*s.count)
	for row := range s.count {
		for i := range width {
			points[2*(row*width+i)], points[2*(row*width+i)+1] = s.points[i*s.stride+row], s.reach[i]
		}
	}
	scores := make([][]float32, s.classes)
	for class := range scores {
		scores[class] = make([]float32, tensor.RoundUp(r.count, kernels.Strip))
	}
	scratch := make([][]float32, s.Team.Size())
	s.Team.Do(len(scores[0])/kernels.Strip, func(worker, strip int) {
		if scratch[worker] == nil {
			scratch[worker] = tensor.Aligned[float32]((width + s.count) * kernels.Strip)
		}
		first := strip * kernels.Strip
		coordinates, likeness := scratch[worker][:width*kernels.Strip], scratch[worker][width*kernels.Strip:]
		for i, places := range s.places {
			for k, bin := range r.shards[first/shardRows].bins[i][first%shardRows:][:kernels.Strip] {
				coordinates[i*kernels.Strip+k] = places[bin]
			}
		}
		for row := range s.count {
			s.Kernels.Similarity(likeness[row*kernels.Strip:][:kernels.Strip], coordinates, kernels.Strip, points[2*row*width:][:2*width])
		}
		for class := range scores {
			s.Kernels.CombineRows(scores[class][first:][:kernels.Strip], likeness, kernels.Strip, s.coefficients[class*s.stride:][:s.count])
		}
	})
	// The kernel's constant adds the sum of the coefficients.
	for class := range scores {
		constant := float32(average(s.coefficients[class*s.stride:][:s.count]) * float64(s.count))
		for row := range scores[class] {
			scores[class][row] += constant
		}
	}
	return scores
}
