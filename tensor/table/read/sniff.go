package read

import (
	"bytes"
	"cmp"
	"errors"
	"slices"
	"strings"
)

// fit is how well a delimiter splits the first rows.
type fit struct {
	dialect
	// named is the most columns of the model that one row names.
	named int
	// share is the part of the rows that have the same width. A short title does not count.
	share float64
	// numbers counts cells, and title counts the lines of one cell above the first that is split.
	numbers, title int
}

// sniff returns the dialect that fits best. Of equals, it takes the delimiter that is the rarest in text.
func (f *file) sniff(h *head) dialect {
	first, _ := nextLine(bytes.TrimLeft(h.text, "\r\n"))
	if delimiter, ok := f.options.delimiter(); ok {
		return dialect{delimiter: delimiter}
	} else if named, told := bytes.CutPrefix(bytes.Trim(first, `"`), []byte("sep=")); told && len(named) == 1 && canDelimit(named[0]) {
		return dialect{delimiter: named[0]}
	}
	best := fit{dialect: dialect{delimiter: noByte}}
	if f.schema != nil && f.namesOneColumn(h.text) {
		best.named, best.share = 1, 2 // only a row with more names can beat a file of one column
	}
	for _, delimiter := range []byte("\t;|, ") {
		if bytes.IndexByte(h.text, delimiter) < 0 && (delimiter != ' ' || best.delimiter != '\t') {
			continue
		}
		d := dialect{delimiter: delimiter}
		records, _, err := h.records(d, headLines, 2048)
		if errors.Is(err, errColumns) && best.delimiter == noByte {
			return d
		}
		if next := f.measureFit(d, slices.DeleteFunc(records, isComment)); next.share > 0 && next.beats(best) {
			best = next
		}
	}
	return best.dialect
}

// namesOneColumn reports whether one of the first lines is, as a whole, a name that the model knows.
func (f *file) namesOneColumn(text []byte) bool {
	known := f.known()
	for range headLines {
		var line []byte
		if line, text = nextLine(text); known.Find(string(bytes.Trim(trim(line), `"`))) >= 0 {
			return true
		}
	}
	return false
}

func (a fit) beats(b fit) bool {
	if a.named != b.named {
		return a.named > b.named
	}
	// Any text has spaces, so they win only by finding more numbers, or over a delimiter that
	// fails on half of the rows. As many numbers will do against uneven tabs or commas that the header lacks.
	if a.delimiter == ' ' && b.share > 0 && a.numbers <= b.numbers && (b.share > 0.5 || a.share <= b.share) {
		return a.numbers == b.numbers && a.numbers > 0 && (b.delimiter == '\t' && a.share > b.share || b.delimiter == ',' && a.title < b.title && a.share >= b.share)
	}
	return cmp.Or(cmp.Compare(a.share, b.share), cmp.Compare(a.numbers, b.numbers), cmp.Compare(b.title, a.title)) > 0
}

func (f *file) measureFit(d dialect, records []record) fit {
	m := fit{dialect: d, title: slices.IndexFunc(records, func(r record) bool { return len(r.cells) > 1 })}
	split := slices.DeleteFunc(slices.Clone(records), func(r record) bool { return len(r.cells) == 1 || slices.ContainsFunc(r.cells, d.isTorn) })
	if len(split) == 0 || 3*len(split) < len(records) && m.title+len(split) < len(records) {
		return m
	}
	_, votes := commonWidth(split)
	m.share = float64(votes) / float64(len(records)-min(m.title, len(split)/3))
	for _, r := range split {
		for _, cell := range r.cells {
			m.numbers += bit(isNumber(cell))
		}
	}
	if f.schema != nil {
		known := f.known()
		for _, r := range split[:min(len(split), maxTitle)] {
			named := 0
			for _, cell := range r.cells {
				named += bit(!isNumber(cell) && known.Find(cell) >= 0)
			}
			// One word of a title may be a name by chance.
			m.named = max(m.named, named*bit(named > 1 || d.delimiter != ' '))
		}
	}
	return m
}

// isTorn reports whether a cell was cut off at the wrong place: at the space after another
// delimiter, or inside quotes that another would have opened.
func (d dialect) isTorn(cell string) bool {
	if d.delimiter == ' ' && (strings.HasSuffix(cell, ",") || strings.HasSuffix(cell, ";")) {
		return true
	}
	at := strings.LastIndexByte(cell, '"')
	return at > 0 && strings.IndexByte(" \t,;", cell[at-1]) >= 0 && strings.Count(cell, `"`)%2 == 1
}

func canDelimit(c byte) bool {
	return c == '\t' || c >= ' ' && c <= '~' && !isDigit(c) && !strings.ContainsRune(`"+-.eE`, rune(c))
}
