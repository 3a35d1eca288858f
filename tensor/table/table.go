// Package table holds named raw columns and their labels.
//
// It links no file reader: those are in table/read. It may import only tensor.
package table

// Column is one named input. Every value is a float32, and NaN is a missing one.
type Column struct {
	Name string
	// Categories is nil for a numeric column. Otherwise each value is an index into it.
	Categories []string
	Values     []float32
}

// Labels gives each row one of a set of names: its class, or its group.
type Labels struct {
	Name string
	// Names holds each distinct name as it was typed, in sorted order.
	Names []string
	// Index holds each row's position in Names.
	Index []int32
}

// Table is a set of equally long columns. Training never changes one, so many fits can share it.
type Table struct {
	Rows    int
	Columns []Column
	// Label is nil for rows that are only to be predicted.
	Label *Labels
	// Group, if not nil, marks rows that a split must keep together.
	Group *Labels
	// Source names every column of the file that the table was read from, in order. It may be nil.
	Source []string
}

// Field describes a column as a model expects it.
//
// A missing number is read as Fill. A missing or unseen category is none of Categories.
type Field struct {
	Name       string   `json:"name"`
	Categories []string `json:"categories,omitempty"`
	// Fill is the median of the training rows.
	Fill float32 `json:"fill"`
}

// Schema is what a model expects of a file.
type Schema struct {
	// Label names the column that holds the Classes. A file need not have it.
	Label   string
	Classes []string
	// Columns names every column of the training file in order, for a file without a header.
	Columns []string
	// Fields must be in the file. Those in Optional are read if they are.
	Fields, Optional []Field
}
