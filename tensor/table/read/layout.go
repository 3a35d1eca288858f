package read

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"
)

// record is a row of the head that is not blank.
type record struct {
	cells []string
	// filled counts the cells that are not empty, and used is the position from 1 of the last of them.
	filled, used int
	// start and end are its offsets in the head, line and endLine the numbers of lines before them.
	start, end, line, endLine int
}

func (r record) cell(j int) string {
	if j < len(r.cells) {
		return r.cells[j]
	}
	return ""
}

// records splits the head until it has both the rows and the cells that are asked for. With an
// error it returns the rows before the bad one, and that one's line.
func (h *head) records(d dialect, rows, cells int) (all []record, line int, err error) {
	s := scanner{dialect: d, text: h.text}
	if !h.done {
		s.text = h.text[:d.cut(h.text)]
	}
	for width := 0; s.at < len(s.text) && (len(all) < rows || cells > 0); {
		r := record{cells: make([]string, 0, width), start: s.at, line: s.lines}
		for more := true; more; {
			var cell []byte
			cell, more = s.cell()
			if r.cells = append(r.cells, string(cell)); len(cell) > 0 {
				r.filled, r.used = r.filled+1, len(r.cells)
			}
			if len(r.cells) > MaxColumns+1 {
				return all, r.line, errColumns
			}
		}
		if s.err != nil {
			return all, r.line, s.err
		}
		if r.end, r.endLine, width = s.at, s.lines, len(r.cells); r.filled > 0 {
			all, cells = append(all, r), cells-width
		}
	}
	return all, 0, nil
}

// commonWidth returns the number of cells that most records have, and how many have it. Lines of
// one cell and comments, which may be any number, do not count.
func commonWidth(records []record) (width, votes int) {
	seen := map[int]int{}
	for _, r := range records {
		if n := len(r.cells); n > 1 && !isComment(r) {
			if seen[n]++; seen[n] > votes {
				width, votes = n, seen[n]
			}
		}
	}
	return max(width, 1), votes
}

func isComment(r record) bool {
	return strings.HasPrefix(r.cells[0], "# ") || strings.HasPrefix(r.cells[0], "##")
}

// openDelimited finds the header, the columns and their notations.
func (f *file) openDelimited(h *head, d dialect) error {
	records, line, err := h.records(d, 32, 1<<15)
	if err != nil {
		return f.at(f.firstLine+line, err)
	}
	if len(records) == 0 && !h.done && bytes.IndexByte(h.text, '"') >= 0 {
		return f.at(f.firstLine, errQuote)
	} else if len(records) == 0 {
		return errEmpty
	}
	if end := records[len(records)-1].end; !utf8.Valid(h.text[:end]) {
		return f.at(f.firstLine+countLines(h.text[:validPrefix(h.text[:end])]), errEncoding)
	}
	top, names, err := f.findHeader(records)
	if err != nil {
		return err
	}
	if top > 0 && !strings.HasPrefix(records[top-1].cells[0], "sep=") {
		f.notef("skipped the text above %s %d as a title; --skip-lines sets how much", f.place, f.firstLine+records[top].line)
	}
	offset, lines, body := records[top].end, records[top].endLine, records[top+1:]
	if f.headerless {
		offset, lines, body = records[top].start, records[top].line, records[top:]
		if top == 0 {
			offset, lines = 0, 0
		}
	}
	if len(names) > MaxColumns {
		return errColumns
	}
	for _, name := range names {
		f.addColumn(name)
	}
	f.judgeColumns(body, d)
	f.firstLine += lines
	if f.rowsHint = len(body); len(body) > 0 {
		size := float64(len(h.text))
		if h.share > 0 {
			size /= h.share
		}
		if sampled := body[len(body)-1].end; !h.done || sampled < len(h.text) {
			f.rowsHint = int(1.15 * size * float64(len(body)) / float64(sampled-offset))
		}
	}
	// In a file to predict, a row of missing values must get its answer. Where the file has the
	// label, a row that lacks even that is a spreadsheet's blank row.
	keepBare := f.schema != nil && f.finder().Find(f.schema.Label) < 0
	f.source = &delimited{chunker{text: h.from(offset), size: chunkSize, cut: d.cut}, d, keepBare}
	f.describe(d)
	return nil
}

// judgeColumns sets each column's notation, and says which look like text so far.
func (f *file) judgeColumns(body []record, d dialect) {
	// A workbook stores its numbers with a point, whatever it shows.
	if f.localised = !d.sheet; f.localised && f.options.Decimal == "" {
		inferNotations(body, f.columns)
	} else if f.localised {
		for _, c := range f.columns {
			c.notation = notation{comma: f.options.Decimal == "comma", grouped: true}
		}
	}
	if f.schema != nil {
		return
	}
	for j, c := range f.columns {
		var t tally
		counts := map[string]int{}
		// Most columns hold no word at all, which is quicker to see than to count.
		if !slices.ContainsFunc(body, func(r record) bool { return f.sort(c, r.cell(j)) == word }) {
			continue
		}
		for _, r := range body {
			counts[r.cell(j)]++
		}
		for text, n := range counts {
			t.add(f.sort(c, text), n)
		}
		c.wordy = !t.numeric()
	}
}

func (f *file) describe(d dialect) {
	if !d.sheet {
		names := map[byte]string{'\t': "tabs", ';': "semicolons", ',': "commas", ' ': "spaces", noByte: "line ends"}
		f.report.Format = "text separated by " + cmp.Or(names[d.delimiter], string(rune(d.delimiter)))
	}
	if slices.ContainsFunc(f.columns, func(c *column) bool { return c.notation.comma }) {
		f.report.Format += ", decimal commas"
	}
	if f.headerless {
		f.report.Format += ", no header"
	}
}
