package tensor

// Part returns a view of the rows from first up to end, in their first cols columns.
func (m Matrix) Part(first, end, cols int) Matrix {
	return Matrix{Rows: end - first, Cols: cols, Stride: m.Stride, Data: m.Data[first*m.Stride:]}
}

// Transpose sets out to the transpose of m.
func Transpose(out, m Matrix) {
	for i := range m.Rows {
		for j, x := range m.Row(i) {
			out.Data[j*out.Stride+i] = x
		}
	}
}
