package emit

import (
	"fmt"
	"html"
	"math"
	"strings"
	"unicode"
)

// The drawing's colours and type. It uses attributes alone, with no style sheet and no id, so that
// any number of drawings can share an HTML page.
const (
	ink, muted, faint, paper = "#1f2937", "#6b7280", "#e5e7eb", "#ffffff"
	wire, mistake            = "#9aa5b4", "#dc2626"
	pillPaint                = `fill="#ffffff" stroke="#cbd3de"`
	sans                     = "Inter, 'Segoe UI', Lato, Helvetica, Arial, sans-serif"
	mono                     = `font-family="'DejaVu Sans Mono', Menlo, Consolas, monospace" font-size="11"`
	// letter is the width of a character in mono.
	letter = 6.65
	margin = 28
	centre = `text-anchor="middle"`
	right  = `text-anchor="end"`
	bold   = ` font-weight="600"`
)

var palette = []string{"#2563eb", "#ea580c", "#059669", "#c026d3", "#b7860b", "#0891b2", "#e11d48", "#7c3aed", "#65a30d", "#92400e"}

// colour returns a class's colour. Beyond the palette, hues are a golden angle apart.
func colour(class int) string {
	switch {
	case class < 0:
		return wire
	case class < len(palette):
		return palette[class]
	}
	channel := func(turn float64) int { return int(112 + 76*math.Cos(2*math.Pi*(0.381966*float64(class)+turn))) }
	return fmt.Sprintf("#%02x%02x%02x", channel(0), channel(2.0/3), channel(1.0/3))
}

// label returns a user's text for a drawing, cut in the middle if it is long.
func label(text string) string {
	const most = 40
	letters := []rune(shown(text))
	if len(letters) <= most {
		return string(letters)
	}
	return string(letters[:most/2]) + "…" + string(letters[len(letters)-most/2+1:])
}

// measure returns the width of text in mono.
func measure(text string) float64 {
	width := 0.0
	for _, r := range text {
		width += either(unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul) || r > 0xffff, 11.5, letter)
	}
	return width
}

// canvas collects SVG elements, and how far right they reach.
type canvas struct {
	page
	width float64
}

func (v *canvas) reach(x float64) { v.width = max(v.width, x) }

// text writes plain text whose middle is at height y.
func (v *canvas) text(x, y float64, fill, attributes, text string) {
	v.markup(x, y, fill, attributes, html.EscapeString(text))
}

func (v *canvas) markup(x, y float64, fill, attributes, markup string) {
	v.line(`<text x="%.1f" y="%.1f" fill="%s" %s>%s</text>`, x, y+4, fill, attributes, markup)
}

func (v *canvas) box(x, y, width, height, radius float64, paint string) {
	v.line(`<rect x="%.1f" y="%.1f" width="%.1f" height="%.1f" rx="%g" %s/>`, x, y, width, height, radius, paint)
	v.reach(x + width)
}

func (v *canvas) circle(x, y, radius float64, paint string) {
	v.line(`<circle cx="%.1f" cy="%.1f" r="%.1f" %s/>`, x, y, radius, paint)
}

// path draws an outline whose numbers fill the # signs.
func (v *canvas) path(paint, outline string, numbers ...any) {
	v.line(`<path d="%s" %s/>`, fmt.Sprintf(strings.ReplaceAll(outline, "#", "%.1f"), numbers...), paint)
}

// curve joins two points, leaving and arriving level.
func (v *canvas) curve(x0, y0, x1, y1 float64, paint string) {
	v.path(paint, "M# #C# # # # # #", x0, y0, (x0+x1)/2, y0, (x0+x1)/2, y1, x1, y1)
}

func stroked(stroke string, width float64) string {
	return fmt.Sprintf(`fill="none" stroke="%s" stroke-width="%.1f"`, stroke, width)
}

func outlined(fill, stroke string) string {
	return fmt.Sprintf(`fill="%s" stroke="%s" stroke-width="1.3"`, fill, stroke)
}

func tinted(fill string, opacity float64) string {
	return fmt.Sprintf(`fill="%s" fill-opacity="%.2f"`, fill, opacity)
}

// andWidth and orWidth are the widths of the gates, whose inputs are on the left, about (x, y).
const andWidth, orWidth = 24, 44

func (v *canvas) andGate(x, y float64) {
	v.path(outlined(paper, ink), "M# #h13a11 11 0 0 1 0 22h-13z", x, y-11)
}

func (v *canvas) orGate(x, y float64) {
	v.path(outlined(paper, ink), "M# #q34 0 50 20q-16 20 -50 20q15 -20 0 -40z", x-6, y-20)
	v.text(x+18, y-0.5, ink, centre+` font-size="10"`+bold, "OR")
}

// adder draws a summing node.
func (v *canvas) adder(x, y, radius float64, stroke string) {
	v.circle(x, y, radius, outlined(paper, stroke))
	v.path(stroked(stroke, 1.5), "M# #h#l# #l# #h#", x+radius/3, y-radius*0.42, -radius*0.7, radius*0.4, radius*0.42, -radius*0.4, radius*0.42, radius*0.7)
}

// chip draws a class's name from x on, and returns where it ends.
func (v *canvas) chip(x, y float64, class int, name string) float64 {
	width := max(measure(label(name))+20, 34)
	v.box(x, y-12, width, 24, 12, tinted(colour(class), 1))
	v.text(x+width/2, y, paper, centre+" "+mono+bold, label(name))
	return x + width
}
