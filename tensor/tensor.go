// Package tensor holds the aligned, padded float32 storage that the kernels read and write.
//
// It imports nothing else from dendra.
package tensor

import (
	"fmt"
	"unsafe"
)

// Lanes is the number of 32-bit values in a vector. It is the same on every instruction set, so
// that layouts and the order of sums are too.
const Lanes = 16

// Element is a type that fills one lane.
type Element interface{ float32 | int32 | uint32 }

// RoundUp returns the least multiple of step that is not below n.
func RoundUp(n, step int) int { return (n + step - 1) / step * step }

// Pad rounds n up to whole vectors.
func Pad(n int) int { return RoundUp(n, Lanes) }

// Aligned returns n zeros that start on a 64-byte boundary, so that no vector straddles two cache lines.
func Aligned[T Element](n int) []T {
	raw := make([]T, n+Lanes)
	skip := int(-uintptr(unsafe.Pointer(&raw[0])) % (4 * Lanes) / 4)
	return raw[skip : skip+n : skip+n]
}

// Matrix is a batch of equally long vectors: particles × parameters, or features × rows.
// Row i is Data[i*Stride : i*Stride+Cols].
type Matrix struct {
	Rows, Cols, Stride int
	Data               []float32
}

// NewMatrix returns a matrix of zeros whose rows are aligned and padded to whole vectors.
func NewMatrix(rows, cols int) Matrix {
	return Matrix{Rows: rows, Cols: cols, Stride: Pad(cols), Data: Aligned[float32](rows * Pad(cols))}
}

// Wrap views data as a matrix without padding. It copies nothing.
func Wrap(rows, cols int, data []float32) (Matrix, error) {
	if rows < 0 || cols < 0 || len(data) != rows*cols {
		return Matrix{}, fmt.Errorf("%d values do not make a %d × %d matrix", len(data), rows, cols)
	}
	return Matrix{Rows: rows, Cols: cols, Stride: cols, Data: data}, nil
}

// Row returns row i without its padding.
func (m Matrix) Row(i int) []float32 { return m.Data[i*m.Stride:][:m.Cols:m.Cols] }

// Padded returns row i with its padding.
func (m Matrix) Padded(i int) []float32 { return m.Data[i*m.Stride:][:m.Stride:m.Stride] }
