package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/dendra/dendra/tensor/table"
	"github.com/dendra/dendra/tensor/table/read"
	"github.com/dendra/dendra/train/metrics"
)

func newInspect() *cobra.Command {
	var data dataFlags
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "inspect DATA",
		Short:   "Show how a data file is understood",
		Long:    "Show how a data file is understood: its format, its label, and the type or the fate of each column.",
		Example: "  dendra inspect sample:wdbc\n  dendra inspect survey.xlsx --label outcome",
		Args:    operands("DATA"),
		RunE: func(cmd *cobra.Command, args []string) error {
			o := data.resolved(cmd)
			t, report, err := read.File(args[0], o)
			// A file whose label is yet to be chosen is what one most wants to look at.
			if info, _ := os.Stat(args[0]); errors.As(err, new(read.LabelError)) && o.Label == "" && info != nil && info.Mode().IsRegular() {
				defer notef(cmd, "%v", err)
				o.Unlabelled = true
				t, report, err = read.File(args[0], o)
			}
			if err := tell(cmd, report, err); err != nil {
				return err
			}
			if asJSON {
				return printJSON(cmd, inspect(t, report))
			}
			return inspect(t, report).print(cmd.OutOrStdout())
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one JSON object")
	data.add(cmd)
	return cmd
}

// inspection is what inspect prints.
type inspection struct {
	Format   string            `json:"format"`
	Rows     int               `json:"rows"`
	Features int               `json:"features"`
	Label    string            `json:"label,omitempty"`
	Classes  map[string]int    `json:"classes,omitempty"`
	Columns  []inspectedColumn `json:"columns"`
}

type inspectedColumn struct {
	Name    string         `json:"name"`
	Role    read.Role      `json:"role"`
	Reason  string         `json:"reason,omitempty"`
	Missing int            `json:"missing"`
	Range   []float32      `json:"min_median_max,omitempty"`
	Counts  map[string]int `json:"counts,omitempty"`
	// values says the same in a few words.
	values string
}

func inspect(t *table.Table, report *read.Report) inspection {
	in, features := inspection{Format: report.Format, Rows: t.Rows, Features: len(t.Columns)}, t.Columns
	for _, c := range report.Columns {
		column := inspectedColumn{Name: c.Name, Role: c.Role, Reason: c.Reason, values: c.Reason}
		switch c.Role {
		case read.Label:
			column.count(t.Label.Names, t.Label.Counts(), 30)
			in.Label, in.Classes = c.Name, column.Counts
		case read.Group:
			column.values = fmt.Sprint(len(t.Group.Names), " groups")
		case read.Numeric, read.Categorical:
			s := features[0].Summary()
			if column.Missing = s.Missing; c.Role == read.Categorical {
				column.count(features[0].Categories, s.Counts, 5)
			} else {
				column.Range, column.values = []float32{s.Min, s.Median, s.Max}, fmt.Sprintf("%v to %v, median %v", s.Min, s.Max, s.Median)
			}
			features = features[1:]
		}
		in.Columns = append(in.Columns, column)
	}
	return in
}

// count records the rows of each name, and shows the first few.
func (c *inspectedColumn) count(names []string, counts []int, most int) {
	var shown []string
	c.Counts = map[string]int{}
	for k, name := range names {
		if c.Counts[name] = counts[k]; k < most {
			shown = append(shown, fmt.Sprint(oneLine(name), " ", counts[k]))
		}
	}
	if c.values = strings.Join(shown, ", "); len(names) > most {
		c.values += fmt.Sprintf(" and %d more", len(names)-most)
	}
}

func oneLine(name string) string { return metrics.Plain(name, 60) }

func (in inspection) print(w io.Writer) error {
	var text bytes.Buffer
	fmt.Fprintf(&text, "%s\n%d rows, %d features", in.Format, in.Rows, in.Features)
	if in.Label != "" {
		fmt.Fprintf(&text, ", %d classes in %s", len(in.Classes), oneLine(in.Label))
	}
	cells := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprint(cells, "\n\n#\tcolumn\trole\tmissing\tvalues\n")
	for j, c := range in.Columns {
		missing := ""
		if c.Missing > 0 {
			missing = strconv.Itoa(c.Missing)
		}
		fmt.Fprintf(cells, "%d\t%s\t%s\t%s\t%s\n", j+1, oneLine(c.Name), c.Role, missing, c.values)
	}
	if err := cells.Flush(); err != nil {
		return err
	}
	_, err := text.WriteTo(w)
	return err
}
