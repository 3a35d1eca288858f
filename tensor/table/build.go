package table

import (
	"errors"
	"fmt"
	"math"
	"slices"
)

// New returns a valid table of the columns, which it does not copy. The label may be nil.
func New(label *Labels, columns ...Column) (*Table, error) {
	t := &Table{Columns: columns, Label: label}
	if len(columns) > 0 {
		t.Rows = len(columns[0].Values)
	} else if label != nil {
		t.Rows = len(label.Index)
	}
	if err := t.Validate(); err != nil {
		return nil, err
	}
	return t, nil
}

// FromRows copies rows of numbers into a table. NaN is a missing value. Without names, the columns
// get a [DefaultName]. The classes, one for each row, become the label "class"; they may be nil.
func FromRows[F float32 | float64](names []string, rows [][]F, classes []string) (*Table, error) {
	if names == nil && len(rows) > 0 {
		for j := range rows[0] {
			names = append(names, DefaultName(j))
		}
	}
	columns := make([]Column, len(names))
	for j, name := range names {
		columns[j] = Column{Name: name, Values: make([]float32, len(rows))}
	}
	for i, row := range rows {
		if len(row) != len(names) {
			return nil, fmt.Errorf("row %d has %d values, but there are %d columns", i+1, len(row), len(names))
		}
		for j, x := range row {
			columns[j].Values[i] = float32(x)
		}
	}
	if classes == nil {
		return New(nil, columns...)
	}
	return New(NewLabels("class", classes), columns...)
}

// DefaultName names the column at an index when nothing else does: x1, x2 and so on.
func DefaultName(index int) string { return fmt.Sprint("x", index+1) }

// NewLabels gives row i the name rows[i].
func NewLabels(name string, rows []string) *Labels {
	at := map[string]int32{}
	l := &Labels{Name: name, Names: []string{}, Index: make([]int32, len(rows))}
	for _, s := range rows {
		if _, seen := at[s]; !seen {
			at[s] = 0
			l.Names = append(l.Names, s)
		}
	}
	slices.Sort(l.Names)
	for i, s := range l.Names {
		at[s] = int32(i)
	}
	for i, s := range rows {
		l.Index[i] = at[s]
	}
	return l
}

// Categorical returns a column in which row i has the category rows[i]. An empty string is missing.
func Categorical(name string, rows []string) Column {
	l := NewLabels(name, rows)
	c := Column{Name: name, Categories: l.Names, Values: make([]float32, len(rows))}
	var blank int32
	if len(l.Names) > 0 && l.Names[0] == "" {
		c.Categories, blank = l.Names[1:], 1
	}
	for i, k := range l.Index {
		if c.Values[i] = float32(k - blank); k < blank {
			c.Values[i] = Missing()
		}
	}
	return c
}

// Missing returns the value of an empty cell, NaN.
func Missing() float32 { return math.Float32frombits(0x7fc00000) }

// Take returns a copy of the rows, in the order given. It keeps the lists of classes, groups and
// categories whole, so an index means the same in both tables.
func (t *Table) Take(rows []int32) *Table {
	if rows == nil { // here that means none
		rows = []int32{}
	}
	part := &Table{Rows: len(rows), Columns: slices.Clone(t.Columns), Label: t.Label.take(rows), Group: t.Group.take(rows), Source: t.Source}
	for j := range part.Columns {
		part.Columns[j].Values = Gather(nil, t.Columns[j].Values, rows)
	}
	return part
}

func (l *Labels) take(rows []int32) *Labels {
	if l == nil {
		return nil
	}
	return &Labels{Name: l.Name, Names: l.Names, Index: Gather(nil, l.Index, rows)}
}

// Gather returns the listed elements of values, in out if that has room. Nil rows stand for all,
// and then values itself is returned.
func Gather[T any](out, values []T, rows []int32) []T {
	if rows == nil {
		return values
	}
	if cap(out) < len(rows) {
		out = make([]T, len(rows))
	}
	out = out[:len(rows)]
	for i, row := range rows {
		out[i] = values[row]
	}
	return out
}

// Validate returns an error unless the table keeps the promises of its type: distinct names, equal
// lengths, no infinity and no index out of range. The readers' tables always do.
func (t *Table) Validate() error {
	if t == nil {
		return errors.New("the table is nil")
	}
	if t.Rows < 0 || t.Rows > math.MaxInt32 {
		return fmt.Errorf("a table cannot have %d rows", t.Rows)
	}
	names := make([]string, len(t.Columns))
	for j := range t.Columns {
		c := &t.Columns[j]
		if names[j] = c.Name; c.Name == "" {
			return fmt.Errorf("column %d has no name", j+1)
		}
		if err := c.validate(t.Rows); err != nil {
			return fmt.Errorf("column %q: %w", c.Name, err)
		}
	}
	if name, found := Repeated(names); found {
		return fmt.Errorf("two columns are named %q", name)
	}
	if err := t.Label.validate(t.Rows); err != nil {
		return fmt.Errorf("the label: %w", err)
	}
	if err := t.Group.validate(t.Rows); err != nil {
		return fmt.Errorf("the group: %w", err)
	}
	return nil
}

func (c *Column) validate(rows int) error {
	if len(c.Values) != rows {
		return fmt.Errorf("it has %d values for %d rows", len(c.Values), rows)
	}
	if c.Categories == nil {
		for i, x := range c.Values {
			if math.Float32bits(x)<<1 == 0xff<<24 {
				return fmt.Errorf("row %d is infinite, or beyond the range of float32", i+1)
			}
		}
		return nil
	}
	if name, found := Repeated(c.Categories); found {
		return fmt.Errorf("it lists the category %q twice", name)
	}
	for i, x := range c.Values {
		if x == x && !isIndex(x, len(c.Categories)) {
			return fmt.Errorf("row %d holds %v, which is not the index of one of its %d categories", i+1, x, len(c.Categories))
		}
	}
	return nil
}

func isIndex(x float32, n int) bool { return x >= 0 && x < float32(n) && x == float32(int32(x)) }

func (l *Labels) validate(rows int) error {
	if l == nil {
		return nil
	}
	if len(l.Index) != rows {
		return fmt.Errorf("it has %d values for %d rows", len(l.Index), rows)
	}
	if name, found := Repeated(l.Names); found {
		return fmt.Errorf("it lists %q twice", name)
	}
	for i, k := range l.Index {
		if k < 0 || int(k) >= len(l.Names) {
			return fmt.Errorf("row %d holds %d, which is not the index of one of its %d names", i+1, k, len(l.Names))
		}
	}
	return nil
}

// Repeated returns the first name that a list holds twice.
func Repeated(names []string) (string, bool) {
	seen := make(map[string]bool, len(names))
	for _, name := range names {
		if seen[name] {
			return name, true
		}
		seen[name] = true
	}
	return "", false
}
