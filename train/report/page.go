// Package report writes results as one HTML page that needs no script and no other file.
//
// A [Page] holds sections of blocks: charts, tables, text and circuits. Every string is escaped.
// The package may import train and the packages under it.
package report

import (
	"bytes"
	_ "embed"
	"encoding/base64"
	"html/template"
	"io"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/dendra/dendra/circuit"
	"github.com/dendra/dendra/circuit/emit"
	"github.com/dendra/dendra/tensor/table"
)

// Page is a whole report.
type Page struct {
	Title, Subtitle string
	// Facts are the few numbers at the top, and Notes what a reader must know before using them.
	Facts    []Fact
	Notes    []string
	Sections []Section
}

// Fact is one headline number.
type Fact struct{ Name, Value, Detail string }

// Section is a heading, a paragraph and some blocks. Figures stand two abreast.
type Section struct {
	Title, Text string
	Blocks      []Block
}

// Block is a [Chart], [Boxes], [Intervals], [Matrix], [Table], [Code] or [Circuit].
type Block interface {
	// render returns the name of a template in page.html, and its data.
	render() (name string, data any, err error)
}

// Table is text in rows and columns. Numbers are set flush right.
type Table struct {
	Title, Caption string
	Header         []string
	Rows           [][]string
	// Wide takes the page's whole width.
	Wide bool
}

func (t Table) render() (string, any, error) {
	right := map[int]bool{}
	for j := 1; j < len(t.Header); j++ {
		right[j] = !slices.ContainsFunc(t.Rows, func(row []string) bool { return j < len(row) && !likeNumber(row[j]) })
	}
	return "table", struct {
		Table
		Right map[int]bool
	}{t, right}, nil
}

func likeNumber(cell string) bool {
	rest := strings.TrimLeft(cell, "+-−<( ")
	return rest == "" || unicode.IsDigit(rune(rest[0]))
}

// Code is text in a fixed-width font, such as a command.
type Code struct{ Title, Text string }

func (c Code) render() (string, any, error) { return "code", c, nil }

// Circuit is the drawing of a circuit.
type Circuit struct {
	Title, Caption string
	Circuit        *circuit.Circuit
}

func (c Circuit) render() (string, any, error) {
	var svg strings.Builder
	err := emit.SVG(&svg, c.Circuit)
	return "figure", figure{Title: c.Title, Caption: c.Caption, SVG: template.HTML(svg.String()), Class: "wide circuit"}, err
}

// figure is a drawing that the reader can also save.
type figure struct {
	Title, Caption, Class string
	SVG                   template.HTML
}

// File is the name to save the drawing under.
func (f figure) File() string {
	words := strings.FieldsFunc(strings.ToLower(f.Title), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	return strings.Join(append([]string{"dendra"}, words...), "-") + ".svg"
}

// Link holds a copy of the drawing. It is empty for one that would swell the page.
func (f figure) Link() template.URL {
	if len(f.SVG) > 1<<19 {
		return ""
	}
	return template.URL("data:image/svg+xml;base64," + base64.StdEncoding.EncodeToString([]byte(f.SVG)))
}

//go:embed page.html
var pageSource string

var templates = sync.OnceValue(func() *template.Template {
	t := template.New("page")
	draw := func(b Block) (template.HTML, error) {
		name, data, err := b.render()
		if err != nil {
			return "", err
		}
		var out strings.Builder
		err = t.ExecuteTemplate(&out, name, data)
		return template.HTML(out.String()), err
	}
	return template.Must(t.Funcs(template.FuncMap{"draw": draw, "cell": table.SafeCell}).Parse(pageSource))
})

// Write writes the page, or nothing if it cannot be made.
func (p Page) Write(w io.Writer) error {
	var page bytes.Buffer
	if err := templates().Execute(&page, p); err != nil {
		return err
	}
	_, err := page.WriteTo(w)
	return err
}
