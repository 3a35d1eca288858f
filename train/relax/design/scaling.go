package design

import (
	"math"

	"github.com/viterin/vek/vek32"

	"github.com/dendra/dendra/kernels"
	"github.com/dendra/dendra/models/mtn"
	"github.com/dendra/dendra/tensor"
	"github.com/dendra/dendra/tensor/team"
)

// MaxWhitened is the most terms that are whitened. The work grows with the square of their number.
const MaxWhitened = 640

// scaling maps terms x to W·(x − mean)·gain. A nil *scaling leaves them as they are.
type scaling struct {
	mean, gain []float32
	// whitener is W, which is lower triangular. It has no rows where W is the identity.
	whitener tensor.Matrix
}

// Fitted returns how many of the first blocks the scaling is fitted on, and whether it whitens.
func (d *Design) Fitted() (blocks int, whitened bool) {
	rows := max(6000, 24*min(d.Width, MaxWhitened), 200*d.Classes)
	return min(d.Blocks(), BlocksFor(rows)), d.Scale == Whiten && d.Width <= MaxWhitened
}

// newScaling fits a scaling on the first rows of the stream.
func newScaling(d *Design, workers *team.Team) *scaling {
	// A term that is nearly always the same is not blown up, since its few other rows would dominate.
	const leastVariance = 1.0 / 16
	blocks, whiten := d.Fitted()
	rows, packer := float64(min(d.Len, blocks*kernels.StreamRows)), Packer{d: d}
	sums, squares := make([]float64, d.Width), make([]float64, d.Width)
	for i := range blocks {
		terms := packer.expand(i)
		for t := range sums {
			var sum, square float64
			for _, x := range terms.Row(t) {
				sum, square = sum+float64(x), square+float64(x)*float64(x) // the product is exact
			}
			sums[t], squares[t] = sums[t]+sum, squares[t]+square
		}
	}
	s := &scaling{mean: make([]float32, d.Width), gain: make([]float32, d.Width)}
	for t, sum := range sums {
		s.mean[t], s.gain[t] = float32(sum/rows), float32(1/math.Sqrt(max((squares[t]-sum*sum/rows)/rows, leastVariance)))
	}
	if whiten {
		// The ridge keeps collinear terms, and directions that few rows cannot pin down, from being blown up.
		// It reaches 1 at eight rows a term.
		crowding := 8 * float64(d.Width) / float64(d.Len)
		s.whitener = inverseRoot(s.correlations(d, blocks, rows, workers), 3e-5+min(1, crowding*crowding*crowding*crowding*crowding))
	}
	return s
}

// correlations returns the lower triangle of the mean of xxᵀ over the first blocks.
func (s *scaling) correlations(d *Design, blocks int, rows float64, workers *team.Team) [][]float64 {
	const band = 2 * tensor.Lanes
	mean := make([][]float64, d.Width)
	for i := range mean {
		mean[i] = make([]float64, i+1)
	}
	packer, byRow, products := Packer{d: d}, tensor.NewMatrix(kernels.StreamRows, d.Width), tensor.NewMatrix(d.Width, d.Width)
	for i := range blocks {
		terms := packer.expand(i)
		s.apply(d.Kernels, terms, terms)
		byRow.Rows = terms.Cols
		tensor.Transpose(byRow, terms)
		workers.Do((d.Width+band-1)/band, func(_, k int) {
			first, end := k*band, min((k+1)*band, d.Width)
			d.Kernels.Product(products.Part(first, end, end), terms.Part(first, end, terms.Cols), byRow.Part(0, byRow.Rows, end))
			for t := first; t < end; t++ {
				for u := range mean[t] {
					mean[t][u] += float64(products.Data[t*products.Stride+u]) / rows
				}
			}
		})
	}
	return mean
}

// inverseRoot returns L⁻¹, where L·Lᵀ = a + ridge·I. It takes a's lower triangle, and overwrites it with L.
// The sums are spelt out, so that they come out alike on every CPU.
func inverseRoot(a [][]float64, ridge float64) tensor.Matrix {
	for i, row := range a {
		for j := range row {
			rest := row[j]
			for k, x := range a[j][:j] {
				rest -= float64(x * row[k])
			}
			if j < i {
				row[j] = rest / a[j][j]
			} else {
				row[j] = math.Sqrt(max(rest, 0) + ridge)
			}
		}
	}
	inverse := tensor.NewMatrix(len(a), len(a))
	for i, row := range a {
		solved := make([]float64, i+1)
		solved[i] = 1
		for k, factor := range row[:i] {
			for j, x := range a[k] {
				solved[j] -= float64(factor * x)
			}
		}
		for j := range solved {
			solved[j] /= row[i]
			inverse.Row(i)[j] = float32(solved[j])
		}
		a[i] = solved
	}
	return inverse
}

// apply writes the scaled terms to out. It may change terms.
func (s *scaling) apply(set kernels.Set, out, terms tensor.Matrix) {
	const band = 8
	for t := range terms.Rows {
		if s != nil {
			vek32.SubNumber_Inplace(terms.Row(t), s.mean[t])
			vek32.MulNumber_Inplace(terms.Row(t), s.gain[t])
		}
		if s == nil || s.whitener.Rows == 0 {
			copy(out.Row(t), terms.Row(t))
		}
	}
	if s == nil {
		return
	}
	for first := 0; first < s.whitener.Rows; first += band {
		end := min(first+band, terms.Rows)
		set.Product(out.Part(first, end, out.Cols), s.whitener.Part(first, end, end), terms.Part(0, end, terms.Cols))
	}
}

// undo turns a neuron for scaled terms into the same neuron for unscaled ones.
func (s *scaling) undo(n *mtn.Neuron) {
	if s == nil {
		return
	}
	offset := 0.0
	for t := range n.Weights {
		weight := float64(n.Weights[t])
		if s.whitener.Rows > 0 {
			weight = 0
			for u := t; u < len(n.Weights); u++ {
				weight += float64(n.Weights[u]) * float64(s.whitener.Row(u)[t])
			}
		}
		n.Weights[t] = float32(weight * float64(s.gain[t]))
		offset += float64(n.Weights[t]) * float64(s.mean[t])
	}
	for i, t := range n.Thresholds {
		n.Thresholds[i] = float32(float64(t) + offset)
	}
}
