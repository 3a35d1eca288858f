package gorgo

import (
	"fmt"
	"math"
	"reflect"
	"strconv"

	gt "gorgonia.org/tensor"

	"github.com/dendra/dendra/tensor"
	"github.com/dendra/dendra/tensor/table"
)

// Table makes a table of x, which is rows × features of float32 or float64. NaN is a missing value.
// Without names, the columns get a [table.DefaultName].
//
// y holds each row's class, as numbers, strings or bools, and becomes the label "class". It is nil for
// rows that are only to be predicted.
//
// A table is stored by columns. It shares the memory of a float32 x that is too, such as the transpose
// of features × rows, and copies any other.
func Table(x, y *gt.Dense, names ...string) (*table.Table, error) {
	g, err := gridOf(x)
	if err != nil {
		return nil, fmt.Errorf("x: %w", err)
	}
	if len(names) != 0 && len(names) != g.cols {
		return nil, fmt.Errorf("there are %d names for %d columns", len(names), g.cols)
	}
	var values tensor.Matrix
	switch {
	case x.Dtype() == gt.Float32 && g.down == 1:
		values = tensor.Matrix{Rows: g.cols, Cols: g.rows, Stride: g.across, Data: x.Float32s()}
	case x.Dtype() == gt.Float32:
		values = byColumns(x.Float32s(), g)
	case x.Dtype() == gt.Float64:
		values = byColumns(x.Float64s(), g)
	default:
		return nil, fmt.Errorf("x holds %v, and not float32 or float64", x.Dtype())
	}
	columns := make([]table.Column, g.cols)
	for c := range columns {
		if columns[c] = (table.Column{Name: table.DefaultName(c), Values: values.Row(c)}); len(names) > 0 {
			columns[c].Name = names[c]
		}
	}
	var label *table.Labels
	if y != nil {
		if label, err = labels(y, g.rows); err != nil {
			return nil, err
		}
	}
	return table.New(label, columns...)
}

// byColumns copies values into a matrix of columns × rows, in runs of rows that stay in the cache.
func byColumns[F float32 | float64](values []F, g grid) tensor.Matrix {
	const run = 256
	m := tensor.NewMatrix(g.cols, g.rows)
	for first := 0; first < g.rows; first += run {
		for c := range g.cols {
			column := m.Row(c)[first:min(first+run, g.rows)]
			for r := range column {
				column[r] = float32(values[(first+r)*g.down+c*g.across])
			}
		}
	}
	return m
}

func labels(y *gt.Dense, rows int) (*table.Labels, error) {
	if shape := y.Shape(); shape.TotalSize() != rows || len(shape) > 2 || len(shape) == 2 && min(shape[0], shape[1]) != 1 || y.IsMasked() {
		return nil, fmt.Errorf("y has the shape %v, and must hold one class for each of %d rows, with no mask", shape, rows)
	}
	step := 1
	for axis, size := range y.Shape() {
		if strides := y.Strides(); size > 1 {
			step = strides[min(axis, len(strides)-1)]
		}
	}
	classes, spelt := make([]string, rows), map[any]string{}
	for row := range classes {
		class := y.Get(row * step)
		if classes[row] = spelt[class]; classes[row] != "" {
			continue
		}
		if classes[row] = spell(class); classes[row] == "" {
			return nil, fmt.Errorf("y has no class at index %d", row)
		}
		spelt[class] = classes[row]
	}
	return table.NewLabels("class", classes), nil
}

// spell writes a whole float like the integer, and NaN as "".
func spell(class any) string {
	v := reflect.ValueOf(class)
	switch {
	case !v.CanFloat():
		return fmt.Sprint(class)
	case math.IsNaN(v.Float()):
		return ""
	}
	return strconv.FormatFloat(v.Float(), 'f', -1, v.Type().Bits())
}

// Column views one column of a table as a vector. A category is its index, and a missing value NaN.
func Column(c table.Column) *gt.Dense {
	return gt.New(gt.WithShape(len(c.Values)), gt.WithBacking(c.Values))
}

// Rows copies the columns of a table, which must not be empty, into a tensor of rows × features.
func Rows(t *table.Table) *gt.Dense {
	data := make([]float32, t.Rows*len(t.Columns))
	for c, column := range t.Columns {
		for r, value := range column.Values {
			data[r*len(t.Columns)+c] = value
		}
	}
	return gt.New(gt.WithShape(t.Rows, len(t.Columns)), gt.WithBacking(data))
}
