package read

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"strings"
	"testing"

	"github.com/dendra/dendra/tensor/table"
)

// fromText reads text as standard input.
func fromText(text string, o Options) (*table.Table, *Report, error) {
	o.Stdin = strings.NewReader(text)
	return File("-", o)
}

// show spells a table in one line: name=values for each column, then the label and the group.
func show(t *table.Table) string {
	if t == nil {
		return "nothing"
	}
	var columns []string
	for _, c := range t.Columns {
		var cells []string
		for _, x := range c.Values {
			switch {
			case x != x:
				cells = append(cells, "_")
			case c.Categories != nil:
				cells = append(cells, "<"+c.Categories[int(x)]+">")
			default:
				cells = append(cells, fmt.Sprint(x))
			}
		}
		columns = append(columns, c.Name+"="+strings.Join(cells, " "))
	}
	for _, l := range []*table.Labels{t.Label, t.Group} {
		if l != nil {
			var cells []string
			for _, k := range l.Index {
				cells = append(cells, l.Names[k])
			}
			columns = append(columns, l.Name+":"+strings.Join(cells, " "))
		}
	}
	return strings.Join(columns, "; ")
}

// example is a file and what must come of it: a table and part of a note, or part of an error.
type example struct {
	name, text      string
	options         Options
	want, note, err string
}

func (e example) check(t *testing.T, got *table.Table, report *Report, err error) {
	t.Helper()
	if e.err != "" {
		if err == nil || !strings.Contains(err.Error(), e.err) {
			t.Fatalf("got the error %v, want one with %q", err, e.err)
		}
		return
	}
	if err != nil {
		t.Fatal(err)
	}
	if err := got.Validate(); err != nil {
		t.Fatal(err)
	}
	if e.want != "" && show(got) != e.want {
		t.Errorf("got  %s\nwant %s", show(got), e.want)
	}
	if notes := strings.Join(report.Notes, "\n"); !strings.Contains(notes, e.note) {
		t.Errorf("the notes lack %q:\n%s", e.note, notes)
	}
}

func run(t *testing.T, examples []example) {
	t.Helper()
	for _, e := range examples {
		t.Run(e.name, func(t *testing.T) {
			got, report, err := fromText(e.text, e.options)
			e.check(t, got, report, err)
		})
	}
}

// lines joins a header and n rows.
func lines(header string, n int, row func(i int) string) string {
	var text strings.Builder
	text.WriteString(header + "\n")
	for i := range n {
		text.WriteString(row(i) + "\n")
	}
	return text.String()
}

func zipped(text string) string {
	var out bytes.Buffer
	w, _ := gzip.NewWriterLevel(&out, gzip.BestSpeed)
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return out.String()
}
