package main

import (
	"bufio"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dendra/dendra/kernels"
	"github.com/dendra/dendra/models"
	"github.com/dendra/dendra/tensor/table"
	"github.com/dendra/dendra/tensor/table/read"
)

func newPredict() *cobra.Command {
	var data dataFlags
	var p predictions
	var set string
	cmd := &cobra.Command{
		Use:   "predict MODEL DATA",
		Short: "Print the class of each row as CSV",
		Long: `Print the class of each row as CSV, in the order of the rows.

Columns are found by name, and only those that the model uses must be there. DATA may be - for
standard input, and of any length.`,
		Example: "  dendra predict model.json new.csv --carry id",
		Args:    operands("MODEL", "DATA"),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if p.options.Kernels, err = kernels.Parse(set); err != nil {
				return usageError{err}
			}
			if p.model, err = models.Load(args[0]); err != nil {
				return err
			}
			schema, err := p.model.Schema(p.options.Stage)
			if err != nil {
				return usagef("--stage: %w", err)
			} else if p.probabilities && !p.model.HasProbabilities(p.options.Stage) {
				return usagef("--probabilities: %w", models.ErrNoProbabilities)
			}
			schema.Optional, p.out = nil, bufio.NewWriterSize(cmd.OutOrStdout(), 64<<10)
			report, err := read.Stream(args[1], schema, data.resolved(cmd), p.print)
			return tell(cmd, report, err)
		},
	}
	f := cmd.Flags()
	f.StringVar(&p.options.Stage, "stage", models.StageCircuit, "`stage` of the model to use: neuron, pruned or circuit")
	f.BoolVar(&p.probabilities, "probabilities", false, "add a column with the probability of each class")
	f.StringSliceVar(&data.options.Carry, "carry", nil, "input `columns` to copy to the output, such as an id")
	addKernelsFlag(cmd, &set)
	f.Int("threads", 0, "cores to use (default: all)")
	data.addFor(cmd)
	return cmd
}

// predictions prints a model's answers as CSV.
type predictions struct {
	model         *models.Model
	options       models.PredictOptions
	probabilities bool
	out           *bufio.Writer
	// classes holds each class as a cell. It is nil until the header is printed.
	classes []string
}

func (p *predictions) printHeader(carried []read.Text) {
	own := []string{"prediction"}
	for _, class := range p.model.Classes() {
		if p.classes = append(p.classes, csvCell(class)); p.probabilities {
			own = append(own, "probability_"+class)
		}
	}
	var header []string
	for _, column := range carried {
		name := column.Name
		for slices.Contains(own, name) {
			name = "input_" + name
		}
		header = append(header, csvCell(name))
	}
	for _, name := range own {
		header = append(header, csvCell(name))
	}
	_, _ = p.out.WriteString(strings.Join(header, ",") + "\n") // Flush reports any error
}

func (p *predictions) print(batch read.Batch) error {
	classes, err := p.model.Predict(batch.Table, p.options)
	var shares []float32
	if err == nil && p.probabilities {
		shares, err = p.model.Probabilities(batch.Table, p.options)
	}
	if err != nil {
		return err
	}
	if p.classes == nil {
		p.printHeader(batch.Carried)
	}
	var line []byte
	for row, class := range classes {
		line = line[:0]
		for _, column := range batch.Carried {
			line = append(append(line, csvCell(column.Cells[row])...), ',')
		}
		if line = append(line, p.classes[class]...); p.probabilities {
			for _, share := range shares[row*len(p.classes):][:len(p.classes)] {
				line = strconv.AppendFloat(append(line, ','), float64(share), 'g', -1, 32)
			}
		}
		line = append(line, '\n')
		_, _ = p.out.Write(line) // Flush reports any error
	}
	return p.out.Flush()
}

// csvCell spells text for a CSV file. Unlike encoding/csv it also quotes semicolons and tabs, at
// which some spreadsheets would start a new cell, and so a formula.
func csvCell(text string) string {
	if text = table.SafeCell(text); strings.ContainsAny(text, ",;\t\"\r\n") {
		return `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
	}
	return text
}
