package read

import (
	"fmt"
	"runtime/debug"
	"slices"

	"golang.org/x/text/unicode/norm"

	"github.com/dendra/dendra/tensor/table"
)

// declared is the type that a format gives a column.
type declared uint8

const (
	undeclared declared = iota
	declaredNumber
	declaredText
	declaredDate
	declaredNested
)

// column is what is known of a file's column, and the cells that were gathered of it so far.
type column struct {
	name string
	// position counts from 1.
	position int
	// unnamed is set if the header's cell is empty.
	unnamed  bool
	declared declared
	// allowed lists the values that the format declares, if it does.
	allowed  []string
	notation notation
	// borrowed is a value such as 1,234 whose meaning only the other columns settled.
	borrowed string
	// wordy is set if the first rows hold text.
	wordy bool

	role   Role
	reason string
	// kept and forced are set by Options.Keep and Options.Categorical.
	kept, forced bool
	mode         mode
	carry        bool

	// segments holds the values. They grow without being copied, and are joined at the end.
	segments [][]float32
	dictionary
}

func (f *file) addColumn(name string) *column {
	c := &column{name: norm.NFC.String(name), position: len(f.columns) + 1}
	if name == "" {
		c.name, c.unnamed = table.DefaultName(len(f.columns)), !f.headerless
	}
	f.columns = append(f.columns, c)
	return c
}

func (c *column) String() string { return table.Quote(c.name) }

// leaveOut stops the reading of a column.
func (c *column) leaveOut(reason string) {
	c.role, c.reason, c.mode, c.segments, c.dictionary = LeftOut, reason, skip, nil, dictionary{}
}

// add appends values. A new segment has room for the given number.
func (c *column) add(values []float32, room int) {
	if n := len(c.segments); n > 0 {
		last := c.segments[n-1]
		fits := min(len(values), cap(last)-len(last))
		c.segments[n-1], values = append(last, values[:fits]...), values[fits:]
	}
	if len(values) > 0 {
		c.segments = append(c.segments, append(make([]float32, 0, max(room, len(values))), values...))
	}
}

// values joins the segments.
func (c *column) values() []float32 {
	if len(c.segments) != 1 {
		c.segments = [][]float32{slices.Concat(c.segments...)}
	}
	return slices.Clip(c.segments[0])
}

// learn renumbers the words of a block's part by the column's dictionary, which it extends.
func (c *column) learn(b *block, p *part) {
	to := make([]float32, len(p.words))
	for i, word := range p.words {
		if k, ok := c.index[word]; ok {
			to[i] = wordValue(int(k))
		} else {
			to[i] = wordValue(c.dictionary.add(word, b.line(p.first[i])))
		}
	}
	translate(p.values[:b.rows()], to)
}

// counts returns the number of rows that hold each word.
func (c *column) counts() []int {
	counts := make([]int, len(c.words))
	if len(counts) > 0 {
		for _, x := range c.values() {
			if k := wordIndex(x); k >= 0 {
				counts[k]++
			}
		}
	}
	return counts
}

// sorted lists the words that have a count, in order. Those with one key become one name, spelled in
// the most frequent way. It also returns each word's position in the list, or NaN.
func (c *column) sorted(counts []int) (names []string, to []float32) {
	keys, best := make([]string, len(counts)), map[string]int{}
	for k, word := range c.words {
		if counts[k] > 0 {
			keys[k] = key(word)
			if b, ok := best[keys[k]]; !ok || counts[k] > counts[b] || counts[k] == counts[b] && word < c.words[b] {
				best[keys[k]] = k
			}
		}
	}
	names, to = make([]string, 0, len(best)), make([]float32, len(counts))
	for _, k := range best {
		names = append(names, c.words[k])
	}
	slices.Sort(names)
	for k := range to {
		if to[k] = table.Missing(); counts[k] > 0 {
			at, _ := slices.BinarySearch(names, c.words[best[keys[k]]])
			to[k] = float32(at)
		}
	}
	return names, to
}

// labels turns a column of words, of which none is missing, into labels.
func (c *column) labels() *table.Labels {
	names, to := c.sorted(c.counts())
	l := &table.Labels{Name: c.name, Names: names, Index: make([]int32, len(c.values()))}
	for i, x := range c.values() {
		l.Index[i] = int32(to[wordIndex(x)])
	}
	return l
}

// gather passes each block to prepare, and then appends its cells to their columns.
func (f *file) gather(prepare func(*block) error) error {
	const mostCells = 1 << 30
	err := f.each(func(b *block) error {
		if f.report.Rows >= MaxRows {
			return fmt.Errorf("a table has fewer than %d rows", MaxRows)
		}
		// The first segment is meant for all the rows; memory that is never written costs nothing.
		room := f.report.Rows / 4
		if f.report.Rows == b.rows() {
			room = min(f.rowsHint, mostCells/len(f.columns))
		}
		if err := prepare(b); err != nil {
			return err
		}
		for j, c := range f.columns {
			if c.mode != skip {
				c.add(b.parts[j].values[:b.rows()], room)
			}
		}
		return nil
	})
	if err == nil {
		f.join()
	}
	return err
}

// join makes each column one slice. It returns the segments' memory as it goes, so that the table
// is never held twice.
func (f *file) join() {
	const step = 8 << 20 // cells
	moved := 0
	for _, c := range f.columns {
		if len(c.segments) > 1 {
			if moved += len(c.values()); moved > step {
				release()
				moved = 0
			}
		}
	}
}

func release() { debug.FreeOSMemory() }

// dropRows removes the rows that are marked from every column. Any that went before came after them.
func (f *file) dropRows(drop []bool) {
	var rows []int32
	for i, dropped := range drop {
		if dropped {
			rows = append(rows, int32(i))
		}
	}
	f.report.LeftOut = append(rows, f.report.LeftOut...)
	for _, c := range f.columns {
		if c.mode == skip {
			continue
		}
		values, kept := c.values(), 0
		for i, x := range values {
			if !drop[i] {
				values[kept] = x
				kept++
			}
		}
		c.segments[0], f.report.Rows = values[:kept], kept
	}
}
