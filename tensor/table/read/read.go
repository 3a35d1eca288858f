// Package read turns data files into tables.
//
// It may import tensor and table. Programs that only predict need not link it.
package read

import (
	"compress/gzip"
	"encoding/csv"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/dendra/dendra/tensor/table"
)

// Options settles what a file leaves open. A column is given by its name or its 1-based position.
type Options struct {
	// Label is the column to predict.
	Label string
	// Group is a column whose equal values mark rows that a split must keep together.
	Group string
	// Ignore lists columns to leave out.
	Ignore []string
}

// Report says how a file was understood.
type Report struct {
	// Notes holds what the user should be told, one line each.
	Notes []string
}

// Schema is what a model expects of a file.
type Schema struct {
	Label   string
	Classes []string
	Columns []string
	Fields  []table.Field
}

// File reads a table to train on. The path may be "-" for standard input, "sample:wdbc" or "sample:balance-scale".
func File(path string, o Options) (*table.Table, *Report, error) { return load(path, o, nil) }

// FileFor reads the columns that a model uses, with the model's types, and the label if it is there.
func FileFor(path string, s Schema, o Options) (*table.Table, *Report, error) {
	return load(path, o, &s)
}

func load(path string, o Options, s *Schema) (*table.Table, *Report, error) {
	var in io.Reader = os.Stdin
	if name, ok := strings.CutPrefix(path, samplePrefix); ok {
		text, _, err := sample(name)
		if err != nil {
			return nil, nil, err
		}
		in = strings.NewReader(text)
	} else if path != "-" {
		f, err := os.Open(path)
		if err != nil {
			return nil, nil, err
		}
		defer f.Close()
		if in = f; strings.HasSuffix(path, ".gz") {
			if in, err = gzip.NewReader(f); err != nil {
				return nil, nil, err
			}
		}
	}
	rows, err := csv.NewReader(in).ReadAll()
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", path, err)
	} else if len(rows) < 2 {
		return nil, nil, fmt.Errorf("%s has no rows", path)
	}
	names, rows := rows[0], rows[1:]
	if o.Label == "" && s != nil {
		o.Label = s.Label
	} else if o.Label == "" {
		o.Label = names[len(names)-1]
	}
	t := &table.Table{Rows: len(rows), Source: names}
	for j, name := range names {
		cells, values, numeric := make([]string, len(rows)), make([]float32, len(rows)), true
		for i, row := range rows {
			x, err := strconv.ParseFloat(row[j], 64)
			if cells[i], values[i] = row[j], float32(x); row[j] == "" {
				values[i] = table.Missing()
			} else if err != nil {
				numeric = false
			}
		}
		switch {
		case name == o.Label:
			t.Label = table.NewLabels(name, cells)
		case name == o.Group:
			t.Group = table.NewLabels(name, cells)
		case slices.Contains(o.Ignore, name) || name == "subject":
		case numeric:
			t.Columns = append(t.Columns, table.Column{Name: name, Values: values})
		default:
			t.Columns = append(t.Columns, table.Categorical(name, cells))
		}
	}
	if t.Label == nil && s == nil {
		return nil, nil, fmt.Errorf("%s has no column %q", path, o.Label)
	}
	return t, &Report{}, nil
}
