// Package read turns data files into tables: delimited text, ARFF and KEEL, LIBSVM, xlsx and Parquet,
// any of them gzipped. It finds the format from the content, and stops where a file is ambiguous.
//
// A path may also be "-" for standard input, "sample:wdbc" or "sample:balance-scale". Errors name the
// flags of the command; each is the field of [Options] with the same name.
//
// It may import tensor, table and team. A program that predicts from its own values need not link it.
package read

import (
	"errors"
	"fmt"
	"slices"

	"github.com/dendra/dendra/tensor/table"
)

// File reads a table to train on. It has a label with two or more classes, and at least one feature.
// What was guessed or left out is in the report's notes.
func File(path string, o Options) (t *table.Table, report *Report, err error) {
	err = open(path, &o, func(in *input) error {
		for {
			report, err = in.with(nil, &o, func(f *file) (err error) {
				t, err = f.readToTrain()
				return err
			})
			var late *lateWordsError
			if !errors.As(err, &late) || in.rest != nil {
				return err
			}
			o.wordy = append(slices.Clip(o.wordy), late.positions...)
			release()
		}
	})
	return t, report, err
}

// FileFor reads the columns that a model uses, with the model's types and categories, and the label
// if the file has it. Rows without a label are then left out. An unseen category becomes NaN, and
// is counted in a note.
func FileFor(path string, schema table.Schema, o Options) (t *table.Table, report *Report, err error) {
	report, err = openFor(path, schema, o, func(f *file) (err error) {
		t, err = f.readForModel()
		return err
	})
	return t, report, err
}

// Batch is some rows of a file. Its memory is used again for a later one.
type Batch struct {
	// Table holds the columns that the model uses, as [FileFor] gives them, and no label.
	Table *table.Table
	// Carried holds the columns of Options.Carry, as they were typed.
	Carried []Text
}

// Text is a column of a [Batch].
type Text struct {
	Name  string
	Cells []string
}

// Stream passes every row of a file to use, in order, in at least one batch. Its memory does not
// grow with the rows, unless an xlsx or Parquet file is gzipped or piped. An error of use comes back as it is.
func Stream(path string, schema table.Schema, o Options, use func(Batch) error) (*Report, error) {
	var own error
	report, err := openFor(path, schema, o, func(f *file) error {
		return f.stream(func(b Batch) error {
			own = use(b)
			return own
		})
	})
	if own != nil {
		return nil, own
	}
	return report, err
}

// Cells reads every column of a small file as the text that was typed. The file has a header.
func Cells(path string, o Options) (columns []Text, err error) {
	o.Header = "yes"
	_, err = openFor(path, table.Schema{}, o, func(f *file) error {
		f.options.Carry, columns = nil, make([]Text, len(f.columns))
		for _, c := range f.columns {
			f.options.Carry = append(f.options.Carry, c.name)
		}
		return f.stream(func(b Batch) error {
			for i, c := range b.Carried {
				columns[i] = Text{c.Name, append(columns[i].Cells, c.Cells...)}
			}
			return nil
		})
	})
	return columns, err
}

func openFor(path string, schema table.Schema, o Options, use func(*file) error) (report *Report, err error) {
	err = open(path, &o, func(in *input) error {
		report, err = in.with(&schema, &o, use)
		return err
	})
	return report, err
}

func open(path string, o *Options, use func(*input) error) error {
	if err := o.validate(); err != nil {
		return err
	}
	in, err := openInput(path, o.Stdin)
	if err == nil {
		defer in.close() //nolint:errcheck // nothing was written
		err = use(in)
	}
	if err == nil {
		return nil
	} else if path == "-" {
		path = "standard input"
	}
	return fmt.Errorf("%s: %w", path, err)
}
