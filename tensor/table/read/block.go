package read

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"sync"
)

// source gives a file's rows a block at a time.
type source interface {
	// fetch puts the next piece of the file in an empty block, or returns io.EOF.
	fetch(b *block) error
	// parse turns that piece into cells. It runs on many blocks at once.
	parse(b *block) error
}

// mode is the way in which a column's cells are stored.
type mode uint8

const (
	skip mode = iota
	// asNumbers stores what is not a number as a word.
	asNumbers
	// asWords stores every cell as a word, so that a number keeps its spelling.
	asWords
)

// A word is stored among the numbers as a NaN whose payload is its position in a dictionary, plus
// one. The payload 0 is an empty cell.
const quietNaN, payload = 0x7fc00000, 1<<22 - 1

func wordValue(index int) float32 { return math.Float32frombits(quietNaN + uint32(index+1)) }

// wordIndex returns -1 for a number or an empty cell.
func wordIndex(x float32) int {
	if x == x {
		return -1
	}
	return int(math.Float32bits(x)&payload) - 1
}

// translate replaces each word by its entry in a table.
func translate(values, to []float32) {
	if len(to) == 0 {
		return
	}
	for i, x := range values {
		if k := wordIndex(x); k >= 0 {
			values[i] = to[k]
		}
	}
}

// dictionary numbers words in the order in which they appear.
type dictionary struct {
	index map[string]int32
	words []string
	// first holds the place at which each word appears first: a row of a block, or a line of a file.
	first []int
}

func (d *dictionary) add(word string, place int) int {
	if d.index == nil {
		d.index = map[string]int32{}
	}
	d.index[word] = int32(len(d.words))
	d.words, d.first = append(d.words, word), append(d.first, place)
	return len(d.words) - 1
}

// part is one column of a block.
type part struct {
	mode     mode
	carry    bool
	notation notation
	values   []float32
	dictionary
	// carried holds the text of each row, which ends at its entry in ends.
	carried []byte
	ends    []int
}

// put stores the cell of a row.
func (p *part) put(row int, cell []byte) {
	if p.carry {
		p.carried = append(p.carried, cell...)
		p.ends = append(p.ends, len(p.carried))
	}
	switch {
	case p.mode == skip:
		return
	case p.mode == asNumbers && len(cell) == 0:
		p.values[row] = wordValue(-1)
		return
	case p.mode == asNumbers:
		if x, ok := p.notation.parse(string(cell)); ok {
			p.values[row] = x
			return
		}
	}
	if k, ok := p.index[string(cell)]; ok {
		p.values[row] = wordValue(int(k))
	} else {
		p.values[row] = wordValue(p.add(string(cell), row))
	}
}

// block is some rows of a file, on their way from text to cells.
type block struct {
	// text holds whole lines, and has room for padding after them.
	text  []byte
	parts []part
	// start is the number of the block's first line, and lines counts those that were parsed.
	start, lines int
	// rowLine holds the line of each row, counted from start.
	rowLine []int32
	// bare counts the rows that held nothing but separators.
	bare int

	parsed sync.WaitGroup
	err    error
}

func (b *block) rows() int { return len(b.rowLine) }

func (b *block) line(row int) int { return b.start + int(b.rowLine[row]) }

// addRow makes room for a row that starts on the current line.
func (b *block) addRow() (row int) {
	if row = b.rows(); row == cap(b.rowLine) {
		b.rowLine = slices.Grow(b.rowLine, row+1)
		for j := range b.parts {
			if p := &b.parts[j]; p.mode != skip {
				p.values = append(make([]float32, 0, cap(b.rowLine)), p.values...)[:cap(b.rowLine)]
			}
		}
	}
	b.rowLine = append(b.rowLine, int32(b.lines))
	return row
}

// reset empties the block. A column may have come to be skipped since its last use, but no other mode changes.
func (b *block) reset(columns []*column) {
	if b.parts == nil {
		b.parts = make([]part, len(columns))
	}
	b.lines, b.bare, b.rowLine, b.err = 0, 0, b.rowLine[:0], nil
	for j, c := range columns {
		p := &b.parts[j]
		p.mode, p.carry, p.notation = c.mode, c.carry, c.notation
		p.words, p.first, p.carried, p.ends = p.words[:0], p.first[:0], p.carried[:0], p.ends[:0]
		clear(p.index)
	}
}

// each passes the file's blocks to use in order, while the next ones are being parsed.
func (f *file) each(use func(*block) error) error {
	depth := f.options.threads()
	if depth > 1 {
		depth += 2
	}
	ring := make([]block, depth)
	defer func() {
		for i := range ring {
			ring[i].parsed.Wait()
		}
	}()
	line, fetched, more := f.firstLine, 0, true
	for used := 0; ; used++ {
		for ; more && fetched < used+depth; fetched++ {
			b := &ring[fetched%depth]
			b.reset(f.columns)
			if b.err = f.source.fetch(b); b.err != nil {
				more = false
			} else {
				b.parsed.Go(func() { b.err = f.source.parse(b) })
			}
		}
		b := &ring[used%depth]
		b.parsed.Wait()
		b.start, line = line, line+b.lines
		switch {
		case errors.Is(b.err, io.EOF):
			return nil
		case b.err != nil:
			return f.at(line, b.err)
		}
		if f.report.Rows += b.rows(); f.sparse && int64(f.report.Rows)*int64(len(f.columns)) > unpackedLimit(f.taken.n) {
			return errUnpacked
		}
		if err := use(b); err != nil {
			return err
		}
	}
}

// at puts the place in front of an error.
func (f *file) at(line int, err error) error { return fmt.Errorf("%s %d: %w", f.place, line, err) }
