package read

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/dendra/dendra/tensor/table"
)

// arff is a source of the rows of Weka's format, dense or sparse, and of KEEL's variant.
type arff struct {
	chunker
	// zeros holds what a sparse row leaves out: 0, or the first declared value.
	zeros [][]byte
}

func isARFF(text []byte) bool {
	for len(text) > 0 {
		var line []byte
		if line, text = nextLine(text); len(trim(line)) > 0 && trim(line)[0] != '%' {
			keyword, _ := cutKeyword(trim(line))
			return keyword == "@relation" || keyword == "@attribute"
		}
	}
	return false
}

func cutKeyword(line []byte) (keyword string, rest []byte) {
	end := bytes.IndexAny(line, " \t\u00a0[{")
	if end < 0 {
		end = len(line)
	}
	return strings.ToLower(string(line[:end])), trim(line[end:])
}

func (f *file) openARFF(h *head) error {
	a := &arff{chunker: chunker{text: h.from(0), size: chunkSize, cut: cutLines}}
	f.source, f.sparse, f.report.Format = a, f.schema == nil, "ARFF"
	for b, size := new(block), 0; ; size += len(b.text) {
		if size > MaxRowSize {
			return fmt.Errorf("the ARFF header is longer than the limit of %d MiB", MaxRowSize>>20)
		}
		if err := a.fetch(b); errors.Is(err, io.EOF) {
			return errors.New("the ARFF header does not end in @data")
		} else if err != nil {
			return f.at(f.firstLine, err)
		}
		for rest := b.text; len(rest) > 0; {
			var line []byte
			line, rest = nextLine(rest)
			keyword, argument := cutKeyword(trim(line))
			if err := f.declare(keyword, argument); err != nil {
				return f.at(f.firstLine, err)
			}
			if f.firstLine++; keyword == "@data" {
				a.start(f, rest)
				return nil
			}
		}
	}
}

// start makes the source go on with the text after the header.
func (a *arff) start(f *file, rest []byte) {
	text := io.MultiReader(bytes.NewReader(rest), bytes.NewReader(a.rest), a.text)
	a.chunker = chunker{text: text, size: sparseChunkSize(len(f.columns)), cut: cutLines}
	for _, c := range f.columns {
		zero := "0"
		if len(c.allowed) > 0 {
			zero = c.allowed[0]
		}
		a.zeros = append(a.zeros, []byte(zero))
	}
}

// declare acts on a line of the header.
func (f *file) declare(keyword string, argument []byte) error {
	switch {
	case keyword == "" || keyword[0] == '%' || keyword == "@relation":
		return nil
	case !utf8.Valid(argument):
		return errEncoding
	case keyword == "@attribute":
		return f.declareAttribute(argument)
	case keyword == "@data" && len(f.columns) == 0:
		return errors.New("no @attribute comes before @data")
	case keyword == "@data":
		return nil
	case !slices.Contains([]string{"@inputs", "@input", "@outputs", "@output"}, keyword):
		return fmt.Errorf("expected @attribute or @data, and found %s", table.Quote(keyword))
	}
	names, err := arffList(argument)
	if err != nil {
		return err
	}
	var listed []*column
	for i, j := range f.finder().FindAll(names) {
		if j < 0 {
			return fmt.Errorf("%s lists %s, which is not an attribute", keyword, table.Quote(names[i]))
		}
		listed = append(listed, f.columns[j])
	}
	if f.report.Format = "KEEL"; len(listed) == 0 {
		return nil
	}
	if strings.HasPrefix(keyword, "@output") {
		f.label = listed[0]
		f.label.role, f.label.reason = "", ""
		return nil
	}
	for _, c := range f.columns {
		if c != f.label {
			c.leaveOut(reasonNoInput)
		}
	}
	for _, c := range listed {
		c.role, c.reason = "", ""
	}
	return nil
}

func (f *file) declareAttribute(text []byte) error {
	name, text, err := arffValue(text, " \t{")
	if err != nil {
		return err
	} else if len(f.columns) == MaxColumns {
		return errColumns
	}
	c := f.addColumn(string(name))
	kind, _ := cutKeyword(text)
	switch end := bytes.LastIndexByte(text, '}'); {
	case kind == "numeric" || kind == "real" || kind == "integer":
		c.declared = declaredNumber
	case kind == "string":
		c.declared = declaredText
	case kind == "date":
		c.declared = declaredDate
	case end > 0 && text[0] == '{':
		c.declared = declaredText
		c.allowed, err = arffList(text[1:end])
	default:
		err = fmt.Errorf("attribute %s has the type %s; the types are numeric, real, integer, string, date and {a,b}", c, table.Quote(kind))
	}
	return err
}

func arffList(text []byte) (values []string, err error) {
	for len(text) > 0 && err == nil {
		var value []byte
		if value, text, err = arffValue(text, ","); len(value) > 0 {
			values = append(values, norm.NFC.String(string(value)))
		}
		text = bytes.TrimPrefix(text, []byte(","))
	}
	return values, err
}

// arffValue splits off a value, which is in single or double quotes or runs to one of the stops.
func arffValue(text []byte, stops string) (value, rest []byte, err error) {
	if text = trim(text); len(text) == 0 || text[0] != '\'' && text[0] != '"' {
		end := 0
		for end < len(text) && strings.IndexByte(stops, text[end]) < 0 {
			end++
		}
		if end > MaxCellSize {
			return nil, nil, errCell
		}
		return trim(text[:end]), trim(text[end:]), nil
	}
	value = make([]byte, 0, 32)
	for i := 1; i < len(text); i++ {
		c := text[i]
		if c == text[0] {
			return trim(value), trim(text[i+1:]), nil
		} else if c == '\\' && i+1 < len(text) {
			i++
			if c = text[i]; c == 'n' || c == 'r' || c == 't' {
				c = "\n\r\t"[strings.IndexByte("nrt", c)]
			}
		}
		if value = append(value, c); len(value) > MaxCellSize {
			return nil, nil, errCell
		}
	}
	return nil, nil, errQuote
}

func (a *arff) parse(b *block) error {
	// Most rows are plain CSV, which is much quicker to parse.
	has := func(c byte) bool { return bytes.IndexByte(b.text, c) >= 0 }
	if first, _ := nextLine(b.text); bytes.IndexByte(first, ',') >= 0 && !slices.ContainsFunc([]byte("'\"%{\t"), has) {
		return (&delimited{dialect: dialect{delimiter: ','}}).parse(b)
	}
	cells := make([][]byte, 0, len(b.parts))
	return b.eachLine('%', func(line []byte) (err error) {
		if line[0] == '{' {
			cells, err = sparseCells(append(cells[:0], a.zeros...), line[1:])
		} else {
			cells, err = denseCells(cells[:0], line)
		}
		for len(cells) > len(b.parts) && len(cells[len(cells)-1]) == 0 {
			cells = cells[:len(cells)-1]
		}
		if err != nil {
			return err
		} else if len(cells) != len(b.parts) {
			return errRagged(len(cells), len(b.parts))
		}
		row := b.addRow()
		for j, cell := range cells {
			b.parts[j].put(row, cell)
		}
		return nil
	})
}

var errWeight = errors.New("the row has a weight in braces, and rows cannot be weighted")

func denseCells(cells [][]byte, line []byte) ([][]byte, error) {
	stops := ",%"
	if bytes.IndexByte(line, ',') < 0 {
		stops = " \t%"
	}
	for len(cells) <= MaxColumns {
		if line = trim(line); len(line) > 0 && line[0] == '{' {
			return nil, errWeight
		}
		cell, rest, err := arffValue(line, stops)
		if cells = append(cells, cell); err != nil || len(rest) == 0 || rest[0] == '%' {
			return cells, err
		}
		line = bytes.TrimPrefix(rest, []byte(","))
	}
	return nil, errColumns
}

// sparseCells reads pairs of a position from 0 and a value, up to the closing brace.
func sparseCells(cells [][]byte, line []byte) ([][]byte, error) {
	for {
		switch line = bytes.TrimLeft(line, ", \t"); {
		case len(line) == 0:
			return nil, errors.New("the sparse row has no closing brace")
		case line[0] == '}' && bytes.HasPrefix(bytes.TrimLeft(line[1:], ", \t"), []byte("{")):
			return nil, errWeight
		case line[0] == '}':
			return cells, nil
		}
		index, rest, _ := arffValue(line, " \t,}")
		j, err := strconv.Atoi(string(index))
		if err != nil || j < 0 || j >= len(cells) {
			return nil, fmt.Errorf("%s is not the index of an attribute", table.Quote(string(index)))
		}
		if cells[j], line, err = arffValue(rest, ",}"); err != nil {
			return nil, err
		}
	}
}
