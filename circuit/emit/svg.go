package emit

import (
	"fmt"
	"html"
	"io"
	"math"
	"strings"

	"github.com/dendra/dendra/circuit"
)

// SVG draws the circuit as one svg element, fit for a file or for use inside an HTML page.
//
// Each dendrite is a branch that runs through its comparators to an AND gate, the most important
// first. The branches meet in OR gates or adders. A sum is drawn as a line with its thresholds.
func SVG(w io.Writer, c *circuit.Circuit) error {
	d := drawing{c: c, y: 92}
	title, sums := plural(len(c.Dendrites), "rule")+", first match wins", axes(c)
	switch class, constant := c.Constant(); {
	case constant:
		title = "A constant circuit"
		d.text(margin, d.y, muted, "", "every row is")
		d.chip(margin+76, d.y, class, c.Classes[class])
		d.y += 12
	case len(sums) == 1 && sums[0].decides:
		title = "One weighted sum, cut at " + plural(len(sums[0].levels), "threshold")
		d.neuron(sums[0])
	default:
		if c.Decision == circuit.Vote {
			title = "A vote of " + plural(len(c.Dendrites), "weighted dendrite")
		} else if len(groups(c, c.Ranked())) == 1 {
			title = "An OR of " + plural(len(c.Dendrites), "dendrite")
		}
		d.layer(sums)
		d.dendrites()
	}
	subtitle := strings.ReplaceAll(size(c), ", ", "  ·  ")
	if c.Calibration != nil {
		subtitle += "  ·  trained on " + plural(c.Calibration.Rows, "row")
	}
	d.text(margin, 36, ink, `font-size="19"`+bold, title)
	d.text(margin, 57, muted, "", subtitle)
	width, height := math.Ceil(max(d.width, 560)+margin), math.Ceil(d.y+margin)
	_, err := fmt.Fprintf(w, `<svg xmlns="http://www.w3.org/2000/svg" width="%.0f" height="%.0f" viewBox="0 0 %.0f %.0f" role="img" font-family="%s" font-size="12">
<title>%s</title>
<rect width="100%%" height="100%%" fill="%s"/>
%s</svg>
`, width, height, width, height, sans, title, paper, d.Bytes())
	return err
}

// drawing is a canvas that is filled from the top. y is how far down it is.
type drawing struct {
	canvas
	c *circuit.Circuit
	y float64
}

// The layout of a branch.
const (
	twigHeight, twigWidth = 27.0, 620.0
	pillGap, pillPad      = 12.0, 8.0
	barWidth              = 64.0
)

// mostBranches keeps the drawing within the size that image libraries can render.
const mostBranches = 400

// branch is a dendrite's conditions, in as many twigs as they need.
type branch struct {
	dendrite int
	twigs    [][]condition
	y        float64
}

var symbols = strings.NewReplacer(">=", "≥", "<=", "≤")

func (k condition) width() float64 {
	return measure(k.String()) + 2*pillPad - either(k.low != "" || k.test == ">=", letter, 0)
}

// layOut splits a dendrite into twigs and returns the width of the widest.
func (d *drawing) layOut(dendrite int) (b branch, widest float64) {
	b, used := branch{dendrite: dendrite, twigs: [][]condition{nil}}, 0.0
	tests, total := conditions(d.c, d.c.Dendrites[dendrite].Literals, label), 0.0
	for _, k := range tests {
		total += k.width() + pillGap
	}
	even := total / math.Ceil(total/twigWidth)
	for _, k := range tests {
		if used > 0 && used+k.width()/2 > even {
			b.twigs, used = append(b.twigs, nil), 0
		}
		used += k.width() + pillGap
		b.twigs[len(b.twigs)-1], widest = append(b.twigs[len(b.twigs)-1], k), max(widest, used)
	}
	return b, widest
}

func (d *drawing) heading(x float64, anchor, text string) {
	d.text(x, d.y, muted, anchor+` font-size="9.5" letter-spacing="0.8"`+bold, strings.ToUpper(text))
}

func (d *drawing) dendrites() {
	c := d.c
	order, widest := c.Ranked(), 110.0
	var runs [][]branch
	for _, group := range groups(c, order[:min(len(order), mostBranches)]) {
		var branches []branch
		for _, i := range group {
			b, width := d.layOut(i)
			branches, widest = append(branches, b), max(widest, width)
		}
		runs = append(runs, branches)
	}
	gate := margin + 30 + either(c.Calibration != nil, barWidth+96, 0) + widest + 22
	grid := c.Decision == circuit.Vote && len(c.Classes) > 2
	if grid {
		d.gridHead(gate + andWidth)
	}
	if c.Calibration != nil {
		d.heading(margin+30, "", "rows · wrong")
	}
	d.heading(gate-pillGap-10, right, "comparators")
	d.heading(gate+andWidth/2, centre, "and")
	d.y += 14
	top, rank := d.y, 0
	for _, group := range runs {
		for i := range group {
			rank++
			d.branch(&group[i], rank, gate)
		}
		d.y += either(c.Decision == circuit.RuleList, 20.0, 0)
	}
	if rest := len(order) - rank; rest > 0 {
		d.text(gate+andWidth, d.y+12, muted, right, fmt.Sprintf("… and %d more, which the rules list", rest))
		d.y += 24
	}
	switch {
	case grid:
		d.grid(runs[0], gate+andWidth, top)
	case c.Decision == circuit.Vote:
		d.balance(runs[0], gate+andWidth)
	default:
		d.ladder(runs, gate+andWidth)
	}
}

// branch draws a dendrite up to its AND gate, which starts at x.
func (d *drawing) branch(b *branch, rank int, x float64) {
	height := twigHeight*float64(len(b.twigs)) + 5
	b.y = d.y + height/2
	if rank%2 == 1 {
		d.box(margin-8, d.y, x+andWidth+14-margin, height, 6, tinted(faint, 0.3))
	}
	d.text(margin+18, b.y, muted, right+` font-size="11"`, fmt.Sprint(rank))
	d.coverage(b.dendrite, b.y)
	for i, twig := range b.twigs {
		middle := float64(i) - float64(len(b.twigs)-1)/2
		y, start := b.y+middle*twigHeight, x-10
		for _, k := range twig {
			start -= k.width() + pillGap
		}
		d.path(stroked(wire, 1.5), "M# #H#", start, y, x-20)
		d.curve(x-20, y, x, b.y+middle*16/float64(len(b.twigs)), stroked(wire, 1.5))
		for _, k := range twig {
			d.pill(start, y, k)
			start += k.width() + pillGap
		}
	}
	d.andGate(x, b.y)
	d.y += height
}

func (d *drawing) pill(x, y float64, k condition) {
	strong := func(text string) string {
		return fmt.Sprintf(`<tspan fill="%s"%s>%s</tspan>`, ink, bold, html.EscapeString(text))
	}
	markup := html.EscapeString(k.source+" "+symbols.Replace(k.test)+" ") + strong(k.value)
	if k.low != "" {
		markup = strong(k.low) + " ≤ " + markup
	}
	d.box(x, y-10.5, k.width(), 21, 6, pillPaint)
	d.markup(x+k.width()/2, y, "#475569", centre+" "+mono, markup)
}

// share returns the part of the training rows that a dendrite covers.
func (d *drawing) share(dendrite int) float64 {
	if cal := d.c.Calibration; cal != nil {
		return float64(cal.Covered[dendrite]) / float64(cal.Rows)
	}
	return 0.1
}

// coverage draws a bar of the rows that a dendrite covers, with the wrong ones at its end.
func (d *drawing) coverage(dendrite int, y float64) {
	cal := d.c.Calibration
	if cal == nil {
		return
	}
	x, all, wrong := margin+30.0, barWidth*d.share(dendrite), barWidth*float64(cal.Wrong[dendrite])/float64(cal.Rows)
	d.box(x, y-3, barWidth, 6, 0, tinted(faint, 1))
	d.box(x, y-3, all, 6, 0, tinted("#64748b", 1))
	d.box(x+all-wrong, y-3, wrong, 6, 0, tinted(mistake, 1))
	d.markup(x+barWidth+7, y, muted, `font-size="11"`,
		fmt.Sprintf(`%d · <tspan fill="%s">%d</tspan>`, cal.Covered[dendrite], either(cal.Wrong[dendrite] > 0, mistake, muted), cal.Wrong[dendrite]))
}
