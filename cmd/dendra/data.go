package main

import (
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
	d.addFor(cmd)
	f := cmd.Flags()
	f.StringSliceVar(&d.options.Ignore, "ignore", nil, "`columns` to leave out")
	f.StringVar(&d.options.Group, "group", "", "`column` whose equal values mark rows that a split keeps together")
}

// addFor declares the flags of a verb that reads data for a model.
func (d *dataFlags) addFor(cmd *cobra.Command) {
	cmd.Flags().StringVar(&d.options.Label, "label", "", "`column` that holds the class, by name or 1-based position")
}

// read reads a table to train on, and prints what the user should know of it.
func (d *dataFlags) read(cmd *cobra.Command, path string) (*table.Table, error) {
	t, report, err := read.File(path, d.options)
	printNotes(cmd, report)
	return t, err
}

// readFor reads the columns that a model uses, and the label if the file has it.
func (d *dataFlags) readFor(cmd *cobra.Command, path string, m *models.Model) (*table.Table, error) {
	t, report, err := read.FileFor(path, read.Schema{Label: m.Label}, d.options)
	printNotes(cmd, report)
	return t, err
}

func printNotes(cmd *cobra.Command, report *read.Report) {
	if report != nil {
		for _, note := range report.Notes {
			notef(cmd, "%s", note)
		}
	}
}
