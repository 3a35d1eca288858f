package kernels

import "github.com/dendra/dendra/tensor"

// Strip is the number of columns that CombineRows and Similarity work on at once. Their out holds
// whole strips.
const Strip = 4 * tensor.Lanes

// CombineRows sets out[j] to Σ coefficients[i] × matrix[i×stride + j].
func (s Set) CombineRows(out, matrix []float32, stride int, coefficients []float32) {
	requireStrips(out, matrix, stride, len(coefficients))
	s.combineRows(out, matrix, coefficients, len(out)/Strip, len(coefficients), stride)
}

// Similarity sets out[j] to 2^−d, where d is the city-block distance from a point to column j of
// the matrix, and at most 30. The point holds two numbers for each row: its coordinate, and the
// most that the row may add to d.
func (s Set) Similarity(out, matrix []float32, stride int, point []float32) {
	requireStrips(out, matrix, stride, len(point)/2)
	s.similarity(out, matrix, point, len(out)/Strip, len(point)/2, stride)
}

func requireStrips(out, matrix []float32, stride, rows int) {
	require(len(out)%Strip == 0 && stride >= 0 && (rows == 0 || (rows-1)*stride+len(out) <= len(matrix)), "the strips lie outside the matrix")
}
