package read

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/dendra/dendra/tensor/table"
)

// file is an input whose format and columns are known, and whose rows are yet to be read.
type file struct {
	input   *input
	options *Options
	// schema is nil for a table to train on.
	schema *table.Schema
	report *Report

	source  source
	columns []*column
	// label is the column that the format names as the label, if any.
	label *column
	// headerless is set if the file does not name its columns.
	headerless bool
	// localised is set if the format leaves the decimal mark open.
	localised bool
	// place is what messages call a line, and firstLine is the number of the first in the source.
	place     string
	firstLine int
	// rowsHint is a little more than the likely number of rows, or 0.
	rowsHint int
	// sparse is set if a table in memory can be far larger than the bytes that were taken for it.
	sparse bool
	taken  *counter
	// release frees what the format's library holds.
	release func() error
}

// with opens an input and passes it to use.
func (in *input) with(schema *table.Schema, o *Options, use func(*file) error) (*Report, error) {
	f := &file{input: in, options: o, schema: schema, report: &Report{}, place: "line", firstLine: 1}
	defer func() {
		if f.release != nil {
			_ = f.release() // nothing was written
		}
	}()
	if err := f.open(); err != nil {
		return nil, err
	}
	if err := use(f); err != nil {
		return nil, err
	}
	return f.report, nil
}

var errEmpty = errors.New("the file is empty")

func (f *file) open() error {
	c, err := f.input.content()
	if err != nil {
		return err
	}
	f.taken = c.taken
	switch {
	case c.startsWith("PAR1\x15", "PAR1\x19"):
		return f.openParquet(c)
	case c.startsWith("PK\x03\x04"):
		return f.openWorkbook(c)
	case c.startsWith("\xd0\xcf\x11\xe0"):
		return errors.New("this is an old or encrypted Excel file; save it as xlsx without a password, or as CSV")
	case c.startsWith("BZh91AY", "\x28\xb5\x2f\xfd", "\xfd7zXZ"):
		return errors.New("gzip is the only compression that is read; unpack the file first")
	}
	h, err := f.readText(c)
	if err != nil {
		return err
	}
	switch format := f.options.Format; {
	case format == "arff" || format == "" && isARFF(h.text):
		return f.openARFF(h)
	case format == "libsvm" || format == "" && isLIBSVM(h.text):
		return f.openLIBSVM(h)
	case format == "" && isJSON(h.text):
		return errors.New("this is JSON, not a table; the formats are delimited text, ARFF, LIBSVM, xlsx and Parquet")
	}
	return f.openDelimited(h, f.sniff(h))
}

func isJSON(text []byte) bool {
	start := bytes.Join(bytes.Fields(text[:min(len(text), 64)]), nil)
	return bytes.HasPrefix(bytes.TrimPrefix(start, []byte("[")), []byte(`{"`))
}

// headLines is the least number of lines in a head, however long they are.
const headLines = 8

// head is the start of a text, from which its layout is found.
type head struct {
	// text has room for padding. It ends with a whole line only if done is set.
	text []byte
	rest io.Reader
	done bool
	// share is the part of the file that was read for it, or 0 if that is not known.
	share float64
}

// from returns the text from an offset in the head to the end of the file.
func (h *head) from(offset int) io.Reader {
	if h.done {
		return bytes.NewReader(h.text[offset:])
	}
	return io.MultiReader(bytes.NewReader(h.text[offset:]), h.rest)
}

// readText returns the head of content that is text.
func (f *file) readText(c *content) (*head, error) {
	text, err := c.text(f.options.Encoding)
	if err != nil {
		return nil, err
	}
	h, err := f.readHead(text)
	if err == nil && c.whole != nil {
		h.share = float64(c.taken.n) / float64(c.whole.Size())
	}
	return h, err
}

// readHead reads enough lines to judge by, after those that the user asked to skip.
func (f *file) readHead(text io.Reader) (h *head, err error) {
	h = &head{rest: text}
	for !h.done && len(h.text) <= MaxRowSize && countLines(h.text) < headLines {
		if h.text, h.done, err = readMore(text, h.text, max(chunkSize, len(h.text))); err != nil {
			return nil, err
		}
		for ; f.firstLine <= f.options.SkipLines && cutLines(h.text) > 0; f.firstLine++ {
			_, h.text = nextLine(h.text)
		}
	}
	first, _ := nextLine(h.text)
	switch {
	case len(first) > 1 && (first[0] == 0) != (first[1] == 0) && bytes.Count(first, []byte{0}) >= len(first)/3:
		order := map[bool]string{true: "be", false: "le"}[first[0] == 0]
		return nil, f.at(f.firstLine, fmt.Errorf("the text seems to be UTF-16 without a byte-order mark; give --encoding utf-16%s", order))
	case bytes.IndexByte(first, 0) >= 0 && (first[0] == 0 || !utf8.Valid(first)):
		return nil, errors.New("this is not text, xlsx or Parquet")
	case len(first) > MaxRowSize:
		return nil, f.at(f.firstLine, errRow)
	case h.done && (len(trim(h.text)) == 0 || f.firstLine <= f.options.SkipLines):
		return nil, errEmpty
	case h.done:
		h.text = endLine(h.text)
	}
	h.text = append(h.text, make([]byte, padding)...)[:len(h.text)]
	return h, nil
}

// guard turns a panic of a format's library, which damaged input can cause, into an error.
func guard(format string, err *error) {
	if cause := recover(); cause != nil {
		*err = errDamaged(format, cause)
	}
}

func errDamaged(format string, cause any) error {
	return fmt.Errorf("the %s file is damaged or cut short (%v)", format, cause)
}
