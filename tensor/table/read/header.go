package read

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/dendra/dendra/tensor/table"
)

// maxTitle is the number of lines above a table that are searched for its header.
const maxTitle = 200

// findHeader returns the record at which the table starts and the names of its columns, of which
// any may be empty. It sets f.headerless if that record is data.
func (f *file) findHeader(records []record) (top int, names []string, err error) {
	width, _ := commonWidth(records)
	header := false
	if f.schema != nil && f.options.Header != "no" {
		top, header = f.findKnownHeader(records)
	}
	if !header {
		top = f.findTop(records, width)
		header = f.options.Header == "yes" || f.options.Header != "no" && f.isHeader(records[top], records[top+1:])
	}
	first, used := records[top], usedWidth(records[top:], width)
	if f.schema != nil && f.options.Header != "yes" && !f.namesKnown(first) {
		if names := f.schemaNames(used, width); names != nil && (f.options.Header == "no" || f.fitsSchema(first, names)) {
			f.headerless = true
			f.notef("found no header, so the columns are taken in the order of the training file")
			return top, names, nil
		} else if !header {
			return 0, nil, fmt.Errorf("it has no header and %s, but the model was trained on %d with the label; name the columns in a header",
				count(used, "column"), len(f.schema.Columns))
		}
	}
	if f.headerless = !header; f.headerless {
		if f.options.Header == "" {
			f.notef("found no header, so the columns are named x1 to %s; --header yes takes %s %d as one",
				table.DefaultName(max(used, 1)-1), f.place, f.firstLine+first.line)
		}
		return top, make([]string, max(used, 1)), nil
	}
	names = slices.Clone(first.cells[:max(first.used, min(used, len(first.cells)))])
	names[0] = strings.TrimPrefix(names[0], "# ")
	if len(first.cells) == width-1 && used == width && hasRowNames(records[top+1:]) {
		names = slices.Insert(names, 0, "")
	}
	return top, names, nil
}

// usedWidth is the width without trailing separators.
func usedWidth(records []record, width int) (used int) {
	for _, r := range records {
		if len(r.cells) == width {
			used = max(used, r.used)
		}
	}
	return used
}

// hasRowNames reports whether rows start as R writes them, with a name that the header has no cell for.
func hasRowNames(body []record) bool {
	seen := map[string]bool{}
	for i, r := range body {
		name := r.cells[0]
		if seen[name] || isNumber(name) && name != strconv.Itoa(i+1) || len(r.cells) != len(body[0].cells) {
			return false
		}
		seen[name] = true
	}
	return len(body) > 2
}

// findTop passes over a title. Lines that could be rows are taken for one only above a header.
func (f *file) findTop(records []record, width int) int {
	if f.options.SkipLines > 0 {
		return 0
	}
	records, top := records[:min(len(records), maxTitle+1)], 0
	for width > 1 && top < len(records)-1 && f.isCaption(records[top], records[top+1:], width) {
		top++
	}
	used := usedWidth(records[top:], width)
	for i := top; i < len(records)-1 && !isNumber(records[i].cells[0]) && f.options.Header != "no"; i++ {
		if r := records[i]; 2*r.filled > used && len(r.cells) == width && !f.standsApart(records[i:]) {
			if f.isHeader(r, records[i+1:]) {
				return i
			}
			break
		}
	}
	return top
}

// standsApart reports whether the first record is a title that happens to be as wide as the table:
// a blank line follows it, and then words above numbers.
func (f *file) standsApart(records []record) bool {
	if len(records) < 3 || records[1].line == records[0].endLine || records[2].line > records[1].endLine || slices.ContainsFunc(records[1].cells, isNumber) {
		return false
	}
	for j, cell := range records[1].cells {
		if below := survey(records[2:min(len(records), 34)], j); absenceOf(cell) == present && below.numbers > below.words {
			return f.isHeader(records[1], records[2:])
		}
	}
	return false
}

// isCaption reports whether a record can be neither a row nor a header. NumPy writes its header as a comment.
func (f *file) isCaption(r record, below []record, width int) bool {
	if isComment(r) {
		return len(r.cells) != width || isComment(below[0]) || f.isHeader(below[0], below[1:])
	}
	// A spreadsheet pads its title with empty cells. Such a row is of no use in training, but needs a prediction.
	alone := len(r.cells) == 1 || r.used == 1 && below[0].filled > 2 && f.schema == nil
	return alone && !isNumber(r.cells[0]) || strings.HasPrefix(r.cells[0], "sep=")
}

// isHeader judges whether a record names the columns of those below it.
func (f *file) isHeader(r record, body []record) bool {
	asked := table.NewFinder(r.cells)
	for _, name := range append([]string{f.options.Label, f.options.Group}, f.options.Ignore...) {
		if name != "" && !isNumber(name) && asked.Find(name) >= 0 {
			return true
		}
	}
	body = body[:min(len(body), max(32, 1<<13/len(r.cells)))]
	var numbers []float32
	// A word is odd above numbers, fresh above repeating words that it is not among, or repeated below.
	var odd, fresh, repeated int
	for j, cell := range r.cells {
		if x, ok := (notation{comma: strings.Contains(cell, ",")}).parse(cell); ok || isNumber(cell) {
			numbers = append(numbers, x)
			continue
		} else if absenceOf(cell) >= absentUsually {
			continue
		}
		switch below := survey(body, j); {
		case below.numbers > below.words && absenceOf(cell) == present && below.counts[cell] <= 1:
			odd++
		case below.counts[cell] > 0:
			repeated++
		case 2*len(below.counts) <= below.words:
			fresh++
		}
	}
	switch {
	case len(numbers) == 0:
		return odd > 0 || 2*repeated < r.filled
	case repeated > 0:
		return odd > repeated+len(numbers)
	case isCounting(numbers) && len(numbers) > 1 && odd+fresh > 0, isCounting(numbers) && len(numbers) > 5:
		return true // the names that pandas gives to the columns of an array
	case len(numbers) > 3 && odd+fresh > 0 && isAscending(numbers):
		return true // years or wavelengths
	}
	return odd > 0 && odd+fresh > len(numbers)
}

// surveyed is what a column of some records holds.
type surveyed struct {
	numbers, words int
	counts         map[string]int
}

func survey(records []record, j int) surveyed {
	s := surveyed{counts: map[string]int{}}
	for _, r := range records {
		if cell := r.cell(j); isNumber(cell) {
			s.numbers++
		} else if s.counts[cell]++; absenceOf(cell) == present {
			s.words++
		}
	}
	return s
}

func isCounting(numbers []float32) bool {
	for i, x := range numbers {
		if x != float32(i) {
			return false
		}
	}
	return true
}

func isAscending(numbers []float32) bool {
	for i := 1; i < len(numbers); i++ {
		if numbers[i] <= numbers[i-1] {
			return false
		}
	}
	return true
}

// known indexes every name that the model knows.
func (f *file) known() table.Finder {
	names := slices.Concat(f.schema.Columns, table.Names(f.schema.Fields), []string{f.schema.Label})
	slices.Sort(names)
	return table.NewFinder(slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == "" }))
}

// findKnownHeader returns the first record that names every column that the model needs.
func (f *file) findKnownHeader(records []record) (top int, found bool) {
	needed := table.Names(f.schema.Fields)
	for i, r := range records[:min(len(records), maxTitle)] {
		if len(needed) > 0 && r.filled >= len(needed) && !slices.Contains(table.NewFinder(r.cells).FindAll(needed), -1) {
			return i, f.namesKnown(r)
		}
		if isNumber(r.cells[0]) || f.options.SkipLines > 0 {
			break
		}
	}
	return 0, false
}

// namesKnown reports whether a record names columns of the model, and is not a row whose values
// happen to be such names.
func (f *file) namesKnown(r record) bool {
	known, named, numbers := f.known(), map[int]bool{}, 0
	for _, cell := range r.cells {
		if k := known.Find(cell); k >= 0 {
			named[k] = true
		} else if isNumber(cell) {
			numbers++
		}
	}
	if 2*len(named) > r.filled && numbers == 0 {
		return true
	}
	names := f.schemaNames(r.used, len(r.cells))
	return len(named) > 0 && (names == nil || !f.fitsSchema(r, names))
}

// schemaNames returns the training file's columns, with or without the label, if their number is in a range.
func (f *file) schemaNames(least, most int) []string {
	all := f.schema.Columns
	features := slices.DeleteFunc(slices.Clone(all), func(name string) bool { return name == f.schema.Label })
	switch n := len(features); {
	case n == 0:
		return nil
	case len(all) == least, len(all) == most && all[n] == f.schema.Label:
		return all
	case len(all) == most:
		return nil // the empty last cell may be a missing value or a trailing separator
	case least <= n && n <= most:
		return features
	}
	return nil
}

// fitsSchema reports whether a record can be a row of the model's columns.
func (f *file) fitsSchema(r record, names []string) bool {
	if slices.ContainsFunc(r.cells, isNumber) {
		return true
	}
	columns, filled := table.NewFinder(names), false
	for _, field := range f.schema.Fields {
		if j := columns.Find(field.Name); j >= 0 && f.options.absenceOf(r.cell(j)) == present {
			if _, seen := newMatcher(field.Categories).find(r.cell(j)); seen {
				return true
			}
			filled = true
		}
	}
	return !filled && len(f.schema.Fields) > 0
}
