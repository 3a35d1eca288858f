package read

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/dendra/dendra/tensor/table"
)

// drawTable returns a small table and the cells of its file, the header first.
func drawTable(t *rapid.T, missing string) (*table.Table, [][]string) {
	classes := rapid.SampledFrom([][]string{{"0", "1"}, {"+1", "-1"}, {"no", "yes, sure"}}).Draw(t, "classes")
	labels := append(rapid.SliceOfN(rapid.SampledFrom(classes), 1, 8).Draw(t, "labels"), classes...)
	cells := make([][]string, len(labels)+1)
	var columns []table.Column
	for j := range rapid.IntRange(1, 4).Draw(t, "columns") {
		name := fmt.Sprintf(rapid.SampledFrom([]string{"f%d", "size %d", "a;b %d", "kg, %d"}).Draw(t, "name"), j)
		words := rapid.SampledFrom([][]string{nil, nil, {"red", "dark blue"}, {"a;b", `5" pipe`, "1 or 2"}}).Draw(t, "words")
		texts, values := make([]string, len(labels)), make([]float32, len(labels))
		cells[0] = append(cells[0], name)
		for i := range labels {
			cell := missing
			switch values[i] = table.Missing(); {
			case i < len(labels)-2 && rapid.IntRange(0, 4).Draw(t, "missing") == 4:
			case words != nil:
				texts[i] = words[i%len(words)]
				cell = texts[i]
			default:
				values[i] = float32(rapid.IntRange(-40, 9000).Draw(t, "value")) / 4
				cell = fmt.Sprint(values[i])
			}
			cells[i+1] = append(cells[i+1], cell)
		}
		if columns = append(columns, table.Column{Name: name, Values: values}); words != nil {
			columns[j] = table.Categorical(name, texts)
		}
	}
	for i, cell := range append([]string{"y"}, labels...) {
		cells[i] = append(cells[i], cell)
	}
	want, _ := table.New(table.NewLabels("y", labels), columns...)
	return want, cells
}

// drawWriter returns a way to save cells, and its word for a missing value.
func drawWriter(t *rapid.T) (write func([][]string) string, missing string) {
	delimiter := rapid.SampledFrom([]string{",", ";", "\t", ", ", "  "}).Draw(t, "delimiter")
	end := rapid.SampledFrom([]string{"\n", "\r\n", "\r"}).Draw(t, "end")
	comma, quoteAll := rapid.Bool().Draw(t, "decimal comma"), rapid.Bool().Draw(t, "quote all")
	if missing = rapid.SampledFrom([]string{"", "NA", "?"}).Draw(t, "missing"); delimiter == "  " {
		missing = "?"
	}
	title := ""
	// Below a title, "1,5  a" may as well be two cells round a comma.
	if rapid.Bool().Draw(t, "title") && (delimiter != "  " || !comma) {
		title = "Sales in the month of May" + end + end
	}
	return func(rows [][]string) string {
		var text strings.Builder
		text.WriteString(title)
		for _, row := range rows {
			row = slices.Clone(row)
			for j, cell := range row {
				if comma {
					cell = strings.ReplaceAll(cell, ".", ",")
				}
				if row[j] = cell; quoteAll || strings.ContainsAny(cell, delimiter[:1]+`"`) {
					row[j] = `"` + strings.ReplaceAll(cell, `"`, `""`) + `"`
				}
			}
			text.WriteString(strings.Join(row, delimiter) + end)
		}
		return text.String()
	}, missing
}

// However a table is saved, it is read as it was, and each row alone is read as among the others.
func TestSavedTablesComeBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		write, missing := drawWriter(t)
		want, cells := drawTable(t, missing)
		text := write(cells)
		if got, _, err := fromText(text, Options{}); err != nil || show(got) != show(want) {
			t.Fatalf("%q gives %v, %v; want %s", text, show(got), err, show(want))
		}
		row := rapid.IntRange(1, want.Rows).Draw(t, "row")
		alone, width := want.Take([]int32{int32(row - 1)}), len(want.Columns)
		if alone.Label, text = nil, write([][]string{cells[0][:width], cells[row][:width]}); rapid.Bool().Draw(t, "with label") {
			alone, text = want.Take([]int32{int32(row - 1)}), write([][]string{cells[0], cells[row]})
		}
		want.Source = cells[0]
		if got, _, err := FileFor("-", schemaOf(want), Options{Stdin: strings.NewReader(text)}); err != nil || show(got) != show(alone) {
			t.Fatalf("%q gives %v, %v; want %s", text, show(got), err, show(alone))
		}
	})
}
