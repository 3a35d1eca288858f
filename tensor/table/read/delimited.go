package read

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math/bits"
	"unicode"
)

// noByte never occurs in UTF-8. As a delimiter it makes each line one cell.
const noByte = 0xff

// dialect is the way in which text is split into cells. A cell that starts with a double quote
// runs to the matching one, and holds a quote as two.
type dialect struct {
	// delimiter stands between cells. A space stands for any run of spaces and tabs.
	delimiter byte
	// sheet is set for a spreadsheet's rows, where a line break in a cell starts no new row.
	sheet bool
}

func (d dialect) isDelimiter(c byte) bool { return c == d.delimiter || c == '\t' && d.delimiter == ' ' }

// isPad reports whether a byte is space that may surround a cell.
func (d dialect) isPad(c byte) bool { return c == ' ' || c == '\t' && d.delimiter != '\t' }

// cut returns the length of the whole rows that text starts with.
func (d dialect) cut(text []byte) int {
	text = bytes.TrimSuffix(text, []byte("\r"))
	end := 0
	for at := 0; ; {
		open := bytes.IndexByte(text[at:], '"')
		if open < 0 {
			open = len(text) - at
		}
		for i := at + open; i > at; i-- {
			if isLineEnd(text[i-1]) {
				end = i
				break
			}
		}
		if at += open; at == len(text) {
			return end
		}
		if !d.startsCell(text, at) {
			at++
		} else if at = afterQuoted(text, at); at < 0 {
			return end
		}
	}
}

func (d dialect) startsCell(text []byte, at int) bool {
	for ; at > 0 && !d.isDelimiter(text[at-1]) && !isLineEnd(text[at-1]); at-- {
		if !d.isPad(text[at-1]) {
			return false
		}
	}
	return true
}

// afterQuoted returns the position after the quote that closes the one at text[at], or -1.
func afterQuoted(text []byte, at int) int {
	for {
		n := bytes.IndexByte(text[at+1:], '"')
		if n < 0 {
			return -1
		}
		if at += n + 2; at == len(text) || text[at] != '"' {
			return at
		}
	}
}

// scanner reads cells from whole lines that have room for padding after them.
type scanner struct {
	dialect
	text []byte
	at   int
	// lines counts the line ends that were passed.
	lines int
	err   error
}

// stop returns the position of the next delimiter or line end.
func (s *scanner) stop(at int) int {
	padded := s.text[:cap(s.text)]
	for {
		w := binary.LittleEndian.Uint64(padded[at : at+8])
		v := w ^ uint64(s.delimiter)*eachByte
		// The first byte that is the delimiter, or at most a CR, sets its top bit.
		found := ((v-eachByte)&^v | (w-('\r'+1)*eachByte)&^w) & topBits
		if at += bits.TrailingZeros64(found) >> 3; found != 0 {
			if c := padded[at]; s.isDelimiter(c) || isLineEnd(c) {
				return at
			}
			at++
		}
	}
}

// pass moves over the delimiter or line end at text[at], and reports whether the row goes on.
func (s *scanner) pass(at int) (more bool) {
	if s.delimiter == ' ' {
		for s.isPad(s.text[at]) {
			at++
		}
		if !isLineEnd(s.text[at]) {
			s.at = at
			return true
		}
	} else if s.text[at] == s.delimiter {
		s.at = at + 1
		return true
	}
	s.at = afterLineEnd(s.text, at)
	s.lines++
	return false
}

// cell returns the next cell without its quotes and the space round it, and whether the row goes
// on. After an error it does not.
func (s *scanner) cell() (cell []byte, more bool) {
	start := s.at
	for s.isPad(s.text[start]) {
		start++
	}
	var end int
	if s.text[start] == '"' {
		cell, end = s.quoted(start)
	} else {
		end = s.stop(start)
		cell = s.text[start:end]
	}
	if len(cell) > MaxCellSize {
		s.err = errCell
	}
	if s.err != nil {
		return nil, false
	}
	return trim(cell), s.pass(end)
}

var errQuote = errors.New("a quote is never closed")

func (s *scanner) quoted(start int) (cell []byte, end int) {
	closed := afterQuoted(s.text, start)
	if closed < 0 {
		s.err = errQuote
		return nil, 0
	}
	cell, end = s.text[start+1:closed-1], s.stop(closed)
	var breaks, quotes bool
	for _, c := range cell {
		breaks, quotes = breaks || isLineEnd(c), quotes || c == '"'
	}
	switch after := trim(s.text[closed:end]); {
	case len(after) > 0 && breaks:
		s.err = errQuote
	case len(after) > 0:
		return s.text[start:end], end // the quotes are part of the text
	case breaks && !s.sheet:
		s.lines += countLines(cell)
	}
	if quotes {
		cell = bytes.ReplaceAll(cell, []byte(`""`), []byte(`"`))
	}
	return cell, end
}

// trim removes space of any kind, and the marks that joined files and fixed-width exports leave.
func trim(cell []byte) []byte {
	if n := len(cell); n == 0 || cell[0]-'!' <= '~'-'!' && cell[n-1]-'!' <= '~'-'!' {
		return cell
	}
	return bytes.TrimFunc(cell, func(r rune) bool { return unicode.IsSpace(r) || r == 0 || r == '\ufeff' || r == '\x1a' })
}

// rest reads to the end of the row. It returns how many cells there were, and the position from 1
// of the last that is not empty.
func (s *scanner) rest() (cells, filled int) {
	for more := true; more; {
		var cell []byte
		cell, more = s.cell()
		if cells++; len(cell) > 0 {
			filled = cells
		}
	}
	return cells, filled
}

// delimited is a source of delimited text.
type delimited struct {
	chunker
	dialect
	// keepBare makes a row of empty cells a row of missing values. Otherwise it is no row.
	keepBare bool
}

func (d *delimited) parse(b *block) error {
	valid := validPrefix(b.text)
	if valid < len(b.text) {
		b.lines = countLines(b.text[:valid])
		return errEncoding
	}
	// marks holds the decimal mark of each column that can take the short way, and 0 for the others.
	marks := make([]byte, len(b.parts))
	for j := range b.parts {
		if p := &b.parts[j]; p.mode == asNumbers && !p.carry {
			if marks[j], _ = p.notation.marks(); marks[j] == d.delimiter {
				marks[j] = noByte
			}
		}
	}
	for s := (scanner{dialect: d.dialect, text: b.text}); s.at < len(s.text); b.lines = s.lines {
		if d.skipEmpty(&s, b) {
			continue
		}
		cells, more := s.row(b.parts, marks, b.addRow())
		if more {
			// Empty cells past the last column are trailing separators.
			if extra, filled := s.rest(); filled > 0 {
				cells += extra
			}
		}
		if s.err != nil {
			return s.err
		} else if cells != len(b.parts) {
			return errRagged(cells, len(b.parts))
		}
	}
	return nil
}

func errRagged(cells, columns int) error {
	return fmt.Errorf("the row has %s, but the table has %s", count(cells, "cell"), count(columns, "column"))
}

// skipEmpty passes over the next line if it is not a row.
func (d *delimited) skipEmpty(s *scanner, b *block) bool {
	if c := s.text[s.at]; c > '"' && c <= '~' && c != d.delimiter || c == '"' && isDigit(s.text[s.at+1]) {
		return false
	}
	ahead := *s
	cells := 0
	for more := true; more; cells++ {
		var cell []byte
		if cell, more = ahead.cell(); len(cell) > 0 || ahead.err != nil {
			return false
		}
	}
	if cells >= len(b.parts) {
		if b.bare++; d.keepBare {
			return false
		}
	}
	*s = ahead
	return true
}

// row stores the cells of a row, up to one for each part. This loop is most of the time of reading.
func (s *scanner) row(parts []part, marks []byte, row int) (cells int, more bool) {
	padded, at, single := s.text[:cap(s.text)], s.at, s.delimiter
	if single == ' ' {
		single = noByte
	}
	for j, mark := range marks {
		p := &parts[j]
		if mark != 0 {
			for padded[at] == ' ' {
				at++
			}
			if x, end, ok := scanNumber(padded, at, mark); ok {
				if c := padded[end]; c == single {
					p.values[row], at = x, end+1
					continue
				} else if isLineEnd(c) || s.isDelimiter(c) {
					if p.values[row] = x; !s.pass(end) {
						return j + 1, false
					}
					at = s.at
					continue
				}
			}
		}
		s.at = at
		cell, more := s.cell()
		if p.mode != skip || p.carry {
			p.put(row, cell)
		}
		if at = s.at; !more {
			return j + 1, false
		}
	}
	s.at = at
	return len(parts), true
}
