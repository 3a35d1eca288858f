package table

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Finder looks names up in a list: first as they are spelled, then in any letter case.
type Finder struct{ exact, folded map[string]int }

// NewFinder indexes the names.
func NewFinder(names []string) Finder {
	f := Finder{make(map[string]int, len(names)), make(map[string]int, len(names))}
	for i, name := range names {
		f.exact[name] = i
		folded := strings.ToLower(name)
		if _, taken := f.folded[folded]; taken {
			i = -1
		}
		f.folded[folded] = i
	}
	return f
}

// Find returns the position of a name. It is -1 if none matches, or if several do and none exactly.
func (f Finder) Find(name string) int {
	if i, ok := f.exact[name]; ok {
		return i
	}
	if i, ok := f.folded[strings.ToLower(name)]; ok {
		return i
	}
	return -1
}

// FindAll returns the position of each name, or -1. It never gives two names one position.
func (f Finder) FindAll(names []string) []int {
	at, wanted := make([]int, len(names)), NewFinder(names)
	for i, name := range names {
		_, exact := f.exact[name]
		if at[i] = f.Find(name); !exact && wanted.folded[strings.ToLower(name)] < 0 {
			at[i] = -1
		}
	}
	return at
}

// MissingError names the columns that a model needs and a table lacks.
type MissingError struct{ Names []string }

func (e *MissingError) Error() string {
	if len(e.Names) == 1 {
		return fmt.Sprintf("the model needs the column %q, which the data lacks", e.Names[0])
	}
	return fmt.Sprintf("the model needs %d columns that the data lacks: %s", len(e.Names), List(e.Names, 40))
}

// List quotes the first few names for a message, and counts the rest.
func List(names []string, most int) string {
	var quoted []string
	for _, name := range names[:min(most, len(names))] {
		quoted = append(quoted, Quote(name))
	}
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(quoted, ", "), len(names)-most)
	}
	return strings.Join(quoted, ", ")
}

// Quote makes a cell or a name fit for a message: quoted, escaped and cut short.
func Quote(text string) string {
	const most = 60
	letters := 0
	for at := range text {
		if letters++; letters > most {
			return strconv.Quote(text[:at] + "…")
		}
	}
	return strconv.Quote(text)
}

// Names returns the name of each field.
func Names(fields []Field) []string {
	names := make([]string, len(fields))
	for i, f := range fields {
		names[i] = f.Name
	}
	return names
}

// Category returns the value that stands for a category of the field, or NaN for one that it lacks.
func (f Field) Category(name string) float32 {
	if k := slices.Index(f.Categories, name); k >= 0 {
		return float32(k)
	}
	return Missing()
}

// Bind returns the table's column for each field, found by name in any order and letter case. The
// error for absent ones is a [*MissingError].
//
// Missing values stay NaN. A categorical column comes back as indices into the field's list, with
// NaN for a category that the field lacks; unseen counts those rows for each field. A column that
// needs no change is not copied, so the caller must not write to the result.
func (t *Table) Bind(fields []Field) (columns [][]float32, unseen []int, err error) {
	names := make([]string, len(t.Columns))
	for j := range t.Columns {
		names[j] = t.Columns[j].Name
	}
	columns, unseen = make([][]float32, len(fields)), make([]int, len(fields))
	var missing []string
	for i, j := range NewFinder(names).FindAll(Names(fields)) {
		if j < 0 {
			missing = append(missing, fields[i].Name)
		} else if columns[i], unseen[i], err = t.Columns[j].bind(fields[i], t.Rows); err != nil {
			return nil, nil, fmt.Errorf("column %q %w", names[j], err)
		}
	}
	if missing != nil {
		return nil, nil, &MissingError{missing}
	}
	return columns, unseen, nil
}

func (c *Column) bind(f Field, rows int) (values []float32, unseen int, err error) {
	switch {
	case len(c.Values) != rows:
		return nil, 0, fmt.Errorf("has %d values for %d rows", len(c.Values), rows)
	case len(f.Categories) == 0 && len(c.Categories) > 0:
		return nil, 0, fmt.Errorf("holds text such as %s, but the model expects numbers", Quote(c.Categories[0]))
	case len(f.Categories) > 0 && c.Categories == nil:
		if slices.ContainsFunc(c.Values, func(x float32) bool { return x == x }) {
			return nil, 0, fmt.Errorf("holds numbers, but the model expects categories such as %s", Quote(f.Categories[0]))
		}
		return c.Values, 0, nil
	case slices.Equal(c.Categories, f.Categories):
		return c.Values, 0, nil
	}
	known := NewFinder(f.Categories).exact
	renumber := make([]float32, len(c.Categories))
	for k, name := range c.Categories {
		renumber[k] = Missing()
		if at, ok := known[name]; ok {
			renumber[k] = float32(at)
		}
	}
	values = make([]float32, rows)
	for i, x := range c.Values {
		if x == x {
			if !isIndex(x, len(renumber)) {
				return nil, 0, c.validate(rows)
			}
			if x = renumber[int(x)]; x != x {
				unseen++
			}
		}
		values[i] = x
	}
	return values, unseen, nil
}
