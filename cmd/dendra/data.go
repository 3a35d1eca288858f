package main

import (
	"errors"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/dendra/dendra/models"
	"github.com/dendra/dendra/tensor/table"
	"github.com/dendra/dendra/tensor/table/read"
)

// dataFlags holds the flags that say how to read a data file.
type dataFlags struct {
	options read.Options
}

// add declares the flags of a verb that trains.
func (d *dataFlags) add(cmd *cobra.Command) {
	f, o := cmd.Flags(), &d.options
	d.addFor(cmd)
	f.StringSliceVar(&o.Ignore, "ignore", nil, "`columns` to leave out")
	f.StringVar(&o.Group, "group", "", "`column` whose equal values mark rows that a split keeps together")
	f.StringSliceVar(&o.Keep, "keep", nil, "`columns` to use although they look like identifiers, dates or free text")
	f.StringSliceVar(&o.Categorical, "categorical", nil, "`columns` whose numbers are categories")
}

// addFor declares the flags of a verb that reads labelled data for a model.
func (d *dataFlags) addFor(cmd *cobra.Command) {
	cmd.Flags().StringVar(&d.options.Label, "label", "", "`column` that holds the class, by name or 1-based position")
	d.addFormat(cmd)
}

// addFormat declares the flags that settle what a file leaves open.
func (d *dataFlags) addFormat(cmd *cobra.Command) {
	f, o := cmd.Flags(), &d.options
	f.StringVar(&o.Format, "input-format", "", "`format` of a text file: csv, arff or libsvm (default: from the content)")
	f.StringVar(&o.Delimiter, "delimiter", "", "`character` between cells, or comma, semicolon, tab or space (default: from the content)")
	f.StringVar(&o.Decimal, "decimal", "", "decimal `mark`: point or comma (default: from the content)")
	f.StringVar(&o.Encoding, "encoding", "", "`name` of the text's encoding, such as windows-1252 (default: UTF-8)")
	f.StringVar(&o.Header, "header", "", "whether the first row names the columns: `yes|no` (default: from the content)")
	f.IntVar(&o.SkipLines, "skip-lines", 0, "number of `lines` above the table (default: from the content)")
	f.StringVar(&o.Sheet, "sheet", "", "`sheet` of a workbook, by name or position (default: the first with a table)")
	f.StringSliceVar(&o.Missing, "missing", nil, "further `words` that stand for a missing value")
	f.StringSliceVar(&o.NotMissing, "not-missing", nil, "`words` such as NA that are values here")
}

// resolved returns the options with the command's standard input and its --threads, if it has that.
func (d *dataFlags) resolved(cmd *cobra.Command) read.Options {
	o := d.options
	o.Stdin = cmd.InOrStdin()
	if threads := cmd.Flags().Lookup("threads"); threads != nil {
		o.Threads, _ = strconv.Atoi(threads.Value.String())
	}
	return o
}

// read reads a table to train on, and prints what the user should know of it.
func (d *dataFlags) read(cmd *cobra.Command, path string) (*table.Table, error) {
	t, report, err := read.File(path, d.resolved(cmd))
	return t, tell(cmd, report, err)
}

// readFor reads the columns that a model uses, and the label if the file has it. Only the circuit's
// columns must be there.
func (d *dataFlags) readFor(cmd *cobra.Command, path string, m *models.Model) (*table.Table, error) {
	schema, err := m.Schema(models.StageCircuit)
	if err != nil {
		return nil, err
	}
	t, report, err := read.FileFor(path, schema, d.resolved(cmd))
	return t, tell(cmd, report, err)
}

// tell prints the notes of a reading that went well, or returns its error.
func tell(cmd *cobra.Command, report *read.Report, err error) error {
	if errors.As(err, new(read.OptionError)) {
		return usageError{err}
	} else if err != nil {
		return err
	}
	for _, note := range report.Notes {
		notef(cmd, "%s", note)
	}
	return nil
}
