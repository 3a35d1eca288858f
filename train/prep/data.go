// Package prep fits scaling and feature selection on training rows, and on them alone.
//
// It may import tensor, kernels and models.
package prep

import (
	"sync"

	"github.com/dendra/dendra/tensor/table"
)

// Data is the training rows of a table, with whatever has been prepared from them so far.
// Fits that share one Data share that work. It is safe for concurrent use.
type Data struct {
	Table *table.Table
	// Rows lists the training rows. It is nil when they are all the rows.
	Rows []int32

	prepared sync.Map
}

// Len is the number of training rows.
func (d *Data) Len() int {
	if d.Rows == nil {
		return d.Table.Rows
	}
	return len(d.Rows)
}

// Shared returns the value that prepare makes, calling it only once for each key. Nobody may change
// the value. A key should have a type of its own, as in a context.
func Shared[T any](d *Data, key any, prepare func() T) T {
	once, ok := d.prepared.Load(key)
	if !ok {
		once, _ = d.prepared.LoadOrStore(key, sync.OnceValue(prepare))
	}
	return once.(func() T)()
}

type (
	fieldKey  int
	labelsKey struct{}
	countsKey struct{}
)

// Field describes a column, with the median of the training rows.
func (d *Data) Field(column int) table.Field {
	return Shared(d, fieldKey(column), func() table.Field { return d.Table.Columns[column].Field(d.Rows) })
}

// Labels returns the class of each training row.
func (d *Data) Labels() []int32 {
	return Shared(d, labelsKey{}, func() []int32 { return table.Gather(nil, d.Table.Label.Index, d.Rows) })
}

// Counts returns the number of training rows in each class of the table. It may be 0.
func (d *Data) Counts() []int {
	return Shared(d, countsKey{}, func() []int {
		counts := make([]int, len(d.Table.Label.Names))
		for _, class := range d.Labels() {
			counts[class]++
		}
		return counts
	})
}
