package read

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"

	"github.com/dendra/dendra/tensor/table"
)

// libsvm is a source of lines such as "+1 3:0.5 7:1": a label, then pairs of an index and a value.
// What a line leaves out is 0.
type libsvm struct {
	chunker
	// base is the index of the first feature: 1, or 0 in a file that uses that.
	base int
}

// isLIBSVM reports whether the first lines hold pairs, and nothing else but labels.
func isLIBSVM(text []byte) bool {
	lines, pairs, labels := 0, 0, 0
	for lines < 20 && pairs < 200 && len(text) > 0 {
		var line []byte
		line, text = nextLine(text)
		line, _, _ = bytes.Cut(line, []byte("#"))
		for i, token := range bytes.Fields(line[:min(len(line), 1024)]) {
			index, value, paired := bytes.Cut(token, []byte(":"))
			switch lines += bit(i == 0); {
			case i == 0 && !paired && !bytes.ContainsAny(token, ",;"):
				labels += bit(isNumber(string(token)))
			case paired && (isNumber(string(index)) || string(index) == "qid") && !bytes.ContainsAny(value, ":,;"):
				pairs++
			case len(line) <= 1024 || i < 2:
				// One bad line among good ones gets its own error later.
				return pairs > 0 && labels > 1
			}
		}
	}
	return pairs > 0 && (labels > 0 || pairs > lines)
}

func (f *file) openLIBSVM(h *head) error {
	f.report.Format = "LIBSVM"
	s := &libsvm{chunker: chunker{text: h.from(0), cut: cutLines}, base: 1}
	f.source = s
	if f.schema != nil {
		// The features are the model's, in the order of its training file.
		f.label = f.addColumn(f.schema.Label)
		for _, name := range f.schema.Columns {
			if name != f.schema.Label {
				f.addColumn(name)
			}
		}
		if len(f.columns) > 1 && f.columns[1].name == "x0" {
			s.base = 0
		}
	} else if err := s.measure(f); err != nil {
		return err
	}
	s.size = sparseChunkSize(len(f.columns))
	return nil
}

// measure reads the file once to find its columns, and then starts it again.
func (s *libsvm) measure(f *file) error {
	var held bytes.Buffer
	first := chunker{text: s.text, size: chunkSize, cut: cutLines}
	if f.input.rest != nil {
		first.text = io.TeeReader(s.text, &held)
	}
	b, last := &block{lines: f.firstLine}, 0
	for {
		err := first.fetch(b)
		if errors.Is(err, io.EOF) {
			break
		} else if err == nil {
			err = b.eachLine('#', func(line []byte) error {
				f.rowsHint++
				// The indices rise, as parse makes sure, so the last is the highest.
				line, _, _ = bytes.Cut(line, []byte("#"))
				if bytes.Contains(line, []byte(" 0:")) || bytes.Contains(line, []byte("\t0:")) {
					s.base = 0
				}
				line = line[:max(bytes.LastIndexByte(line, ':'), 0)]
				index, _ := strconv.Atoi(string(line[bytes.LastIndexAny(line, " \t")+1:]))
				last = max(last, index)
				return nil
			})
		}
		if err != nil {
			return f.at(b.lines, err)
		}
	}
	if last > MaxColumns-2+s.base {
		return fmt.Errorf("the feature index %d is too high: %w", last, errColumns)
	} else if int64(f.rowsHint)*int64(last) > unpackedLimit(f.taken.n) {
		return errUnpacked
	}
	f.label = f.addColumn("class")
	for index := s.base; index <= last; index++ {
		f.addColumn(table.DefaultName(index - 1)).declared = declaredNumber
	}
	if s.text = &held; f.input.rest != nil {
		return nil
	}
	again := &file{input: f.input, options: f.options, firstLine: 1}
	c, err := f.input.content()
	if err != nil {
		return err
	}
	h, err := again.readText(c)
	if err == nil {
		s.text = h.from(0)
	}
	return err
}

// eachPair passes a line's pairs to use, and returns its label, which may be empty.
func eachPair(line []byte, use func(index int, value []byte)) (label []byte, err error) {
	line, _, _ = bytes.Cut(line, []byte("#"))
	last, start := -1, true
	for line = trim(line); len(line) > 0; {
		end := 0
		for end < len(line) && line[end] != ' ' && line[end] != '\t' {
			end++
		}
		token := line[:end]
		line = trim(line[end:])
		name, value, paired := bytes.Cut(token, []byte(":"))
		index, err := strconv.Atoi(string(name))
		switch {
		case len(token) > MaxCellSize:
			return nil, errCell
		case start && !paired:
			label = token
		case paired && string(name) == "qid":
		case !paired || err != nil || index < 0 || len(value) == 0:
			return nil, fmt.Errorf("%s is not a pair such as 3:0.5", table.Quote(string(token)))
		case index <= last:
			return nil, fmt.Errorf("the index %d comes after %d, and they must rise", index, last)
		default:
			use(index, value)
			last = index
		}
		start = false
	}
	return label, nil
}

func (s *libsvm) parse(b *block) error {
	features, zero := b.parts[1:], []byte("0")
	return b.eachLine('#', func(line []byte) error {
		row, next, early := b.addRow(), 0, false
		fill := func(end int) {
			for ; next < end; next++ {
				if p := &features[next]; p.mode == asNumbers && !p.carry {
					p.values[row] = 0
				} else {
					p.put(row, zero)
				}
			}
		}
		label, err := eachPair(line, func(index int, value []byte) {
			if j := index - s.base; j < 0 {
				early = true
			} else if j < len(features) {
				fill(j)
				features[j].put(row, value)
				next++
			}
		})
		if early {
			return errors.New("the line has the index 0, but the features count from 1")
		}
		fill(len(features))
		b.parts[0].put(row, label)
		return err
	})
}
