// Package gorgo exchanges matrices and tables with gorgonia.org/tensor, without a copy wherever the
// two layouts allow it. Values that are shared must not change while dendra reads them.
//
// It may import tensor and tensor/table. Neither package models nor the command links it.
package gorgo

import (
	"errors"
	"fmt"

	gt "gorgonia.org/tensor"

	"github.com/dendra/dendra/tensor"
)

// Matrix views a two-dimensional float32 tensor as a matrix. The values of each row must be neighbours,
// as they are in a plain tensor and in a slice of its rows or columns, but not in a transposed one.
//
// In a slice of columns, what the matrix sees as padding is the other columns, and its last row has none.
func Matrix(t *gt.Dense) (tensor.Matrix, error) {
	g, err := gridOf(t)
	switch {
	case err != nil:
		return tensor.Matrix{}, err
	case t.Dtype() != gt.Float32:
		return tensor.Matrix{}, fmt.Errorf("the tensor holds %v, and a matrix float32", t.Dtype())
	case g.across != 1:
		return tensor.Matrix{}, errors.New("the values of a row are not neighbours in the tensor; call its Materialize first")
	}
	return tensor.Matrix{Rows: g.rows, Cols: g.cols, Stride: max(g.down, g.cols), Data: t.Float32s()}, nil
}

// Dense views a matrix, which must not be empty, as a tensor. That of a padded matrix is a slice, which
// skips the padding.
func Dense(m tensor.Matrix) *gt.Dense {
	data := m.Data[:(m.Rows-1)*m.Stride+m.Cols]
	if len(data) == m.Rows*m.Cols {
		return gt.New(gt.WithShape(m.Rows, m.Cols), gt.WithBacking(data))
	}
	// Slice would drop a dimension of size 1, so take a view of everything and set its pattern.
	view, err := gt.New(gt.WithBacking(data)).Slice(nil)
	if err != nil {
		panic(err)
	}
	t := view.(*gt.Dense)
	t.AP = gt.MakeAP(gt.Shape{m.Rows, m.Cols}, []int{m.Stride, 1}, gt.NonContiguous, gt.NotTriangle)
	return t
}

// grid locates a tensor's values: row r of column c is at r×down + c×across.
type grid struct{ rows, cols, down, across int }

func gridOf(t *gt.Dense) (grid, error) {
	switch {
	case t == nil:
		return grid{}, errors.New("the tensor is nil")
	case t.Dims() != 2 || t.Shape().TotalSize() == 0:
		return grid{}, fmt.Errorf("the tensor has the shape %v, and not some rows × some columns", t.Shape())
	case t.IsMasked():
		return grid{}, errors.New("the tensor has a mask; use NaN for a missing value")
	case !t.IsNativelyAccessible():
		return grid{}, errors.New("the tensor is not in the CPU's memory")
	}
	// A single row or column may have only one stride, and a single value none.
	g, strides := grid{rows: t.Shape()[0], cols: t.Shape()[1], down: 1, across: 1}, t.Strides()
	if g.rows > 1 {
		g.down = strides[0]
	}
	if g.cols > 1 {
		g.across = strides[len(strides)-1]
	}
	return g, nil
}
