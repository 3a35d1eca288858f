package kernels

import "github.com/dendra/dendra/tensor"

// Standardise replaces each x by (x − centre) × unit, after clamping it between low and high. NaN is
// read as fill. The values are whole vectors.
func (s Set) Standardise(values []float32, fill, low, high, centre, unit float32) {
	require(len(values)%tensor.Lanes == 0, "Standardise takes whole vectors")
	s.standardise(values, len(values)/tensor.Lanes, fill, low, high, centre, unit)
}

// CountReached sets out to the number of thresholds that each value reaches. The values are whole vectors.
func (s Set) CountReached(out []int32, values, thresholds []float32) {
	require(len(values)%tensor.Lanes == 0 && len(out) >= len(values), "CountReached takes whole vectors")
	s.countReached(out, values, thresholds, len(thresholds), len(values)/tensor.Lanes)
}

// Product sets out to a × b, adding the terms of each element in order. The rows of out and b are
// padded, and out's padding is written too.
func (s Set) Product(out, a, b tensor.Matrix) {
	require(a.Rows == out.Rows && a.Cols == b.Rows && spans(a, a.Cols), "the factors do not fit")
	s.product(out, a.Data, a.Stride, 1, b)
}

// TransposedProduct is like Product, for aᵀ × b.
func (s Set) TransposedProduct(out, a, b tensor.Matrix) {
	require(a.Cols == out.Rows && a.Rows == b.Rows && spans(a, a.Cols), "the factors do not fit")
	s.product(out, a.Data, 1, a.Stride, b)
}

// spans reports whether each row of m has room for cols values.
func spans(m tensor.Matrix, cols int) bool {
	return m.Rows == 0 || cols <= m.Stride && (m.Rows-1)*m.Stride+cols <= len(m.Data)
}

func (s Set) product(out tensor.Matrix, a []float32, down, across int, b tensor.Matrix) {
	padded := tensor.Pad(b.Cols)
	require(out.Cols == b.Cols && b.Rows > 0 && spans(out, padded) && spans(b, padded), "a product takes padded rows")
	for row := 0; row < out.Rows; {
		if out.Rows < 8 {
			s.productOfOne(out.Data[row*out.Stride:], a[row*down:], b.Data, out.Stride, down, across, b.Stride, b.Rows, padded/tensor.Lanes)
			row++
			continue
		}
		row = min(row, out.Rows-8) // the last eight may overlap those before
		s.productOfEight(out.Data[row*out.Stride:], a[row*down:], b.Data, out.Stride, down, across, b.Stride, b.Rows, padded/tensor.Lanes)
		row += 8
	}
}
