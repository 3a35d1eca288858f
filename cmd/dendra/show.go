package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/dendra/dendra/circuit/emit"
	"github.com/dendra/dendra/models"
)

func newShow() *cobra.Command {
	var data dataFlags
	var path string
	var row, top int
	cmd := &cobra.Command{
		Use:   "show MODEL",
		Short: "Print a model's circuit as rules, or explain one row's prediction",
		Example: `  dendra show model.json --top 10
  dendra show model.json --data test.csv --row 17`,
		Args: operands("MODEL"),
		RunE: func(cmd *cobra.Command, args []string) error {
			switch {
			case top < 0:
				return usagef("--top is %d; it must not be negative", top)
			case (path != "") != cmd.Flags().Changed("row"):
				return usagef("--data and --row go together: they name the row to explain")
			case path != "" && row < 1:
				return usagef("--row is %d; rows are counted from 1", row)
			}
			m, err := models.Load(args[0])
			if err != nil {
				return err
			}
			if path == "" {
				return emit.Rules(cmd.OutOrStdout(), m.Circuit, top)
			}
			columns, rows, err := circuitColumns(cmd, &data, path, m)
			if err != nil {
				return err
			}
			if row > rows {
				return fmt.Errorf("%s has %d rows, so there is no row %d", path, rows, row)
			}
			x := make([]float32, len(columns))
			for i, column := range columns {
				x[i] = column[row-1]
			}
			return emit.Explain(cmd.OutOrStdout(), m.Circuit, x)
		},
	}
	cmd.Flags().IntVar(&top, "top", 0, "print only the `N` most important rules")
	cmd.Flags().StringVar(&path, "data", "", "`file` that holds the row to explain")
	cmd.Flags().IntVar(&row, "row", 0, "explain row `N` of --data, counted from 1 after any header")
	data.addFor(cmd)
	return cmd
}

// circuitColumns reads the columns that a model's circuit takes.
func circuitColumns(cmd *cobra.Command, data *dataFlags, path string, m *models.Model) (columns [][]float32, rows int, err error) {
	t, err := data.readFor(cmd, path, m)
	if err != nil {
		return nil, 0, err
	}
	columns, _, err = t.Bind(m.Inputs())
	return columns, t.Rows, err
}
