package emit

import (
	"fmt"
	"html"
	"io"
	"math"
	"slices"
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
		} else if len(c.Groups()) == 1 {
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
	twigHeight, twigWidth = 27.0, 700.0
	pillGap, pillPad      = 12.0, 8.0
	barWidth              = 64.0
)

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
	for _, k := range conditions(d.c, d.c.Dendrites[dendrite].Literals, label) {
		if used > 0 && used+k.width() > twigWidth {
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
	var groups [][]branch
	widest := 110.0
	for _, group := range ranked(c) {
		var branches []branch
		for _, i := range group {
			b, width := d.layOut(i)
			branches, widest = append(branches, b), max(widest, width)
		}
		groups = append(groups, branches)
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
	for _, group := range groups {
		for i := range group {
			rank++
			d.branch(&group[i], rank, gate)
		}
		d.y += either(c.Decision == circuit.RuleList, 20.0, 0)
	}
	switch {
	case grid:
		d.grid(groups[0], gate+andWidth, top)
	case c.Decision == circuit.Vote:
		d.balance(groups[0], gate+andWidth)
	default:
		d.ladder(groups, gate+andWidth)
	}
}

// branch draws a dendrite up to its AND gate, which starts at x.
func (d *drawing) branch(b *branch, rank int, x float64) {
	height := twigHeight*float64(len(b.twigs)) + 5
	b.y = d.y + height/2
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

// fan returns the room that the curves from so many branches need in order to meet.
func fan(branches int) float64 { return min(60+7*float64(branches), 240) }

// meeting returns the height at which branches meet: their middle, but within the first screen.
func meeting(branches []branch) float64 {
	return min((branches[0].y+branches[len(branches)-1].y)/2, branches[0].y+260)
}

// ladder draws a rule list's decision: each group's OR gate and class, and then the default.
func (d *drawing) ladder(groups [][]branch, x float64) {
	soma := x + fan(len(slices.MaxFunc(groups, func(a, b []branch) int { return len(a) - len(b) })))
	answer, last := soma+orWidth+44, d.y+14
	d.path(stroked(wire, 1.3)+` stroke-dasharray="3 4"`, "M# #V#h22", answer-22, meeting(groups[0]), last)
	for _, group := range groups {
		class, y := d.c.Dendrites[group[0].dendrite].Class, meeting(group)
		for i, b := range group {
			offset := (float64(i) - float64(len(group)-1)/2) * 26 / float64(len(group))
			d.curve(x, b.y, soma+4, y+offset, stroked(colour(class), 1+5*math.Sqrt(d.share(b.dendrite)))+` stroke-opacity="0.6"`)
		}
		d.path(stroked(colour(class), 2.5), "M# #H#", soma+4, y, answer)
		if len(group) > 1 {
			d.orGate(soma, y)
		}
		d.circle(answer-22, y, 3.5, tinted(colour(class), 1))
		d.chip(answer, y, class, d.c.Classes[class])
	}
	d.coverage(len(d.c.Dendrites), last)
	d.text(answer-30, last, muted, right, "otherwise")
	d.chip(answer, last, d.c.Default, d.c.Classes[d.c.Default])
	d.y = last + 12
}

// signed writes a number with its sign, and a true minus.
func signed(n int64) string { return strings.Replace(fmt.Sprintf("%+d", n), "-", "−", 1) }

// balance draws a vote between two classes as one sum, which the second class needs to be positive.
func (d *drawing) balance(branches []branch, x float64) {
	lead := func(w []int32) int64 { return int64(w[1]) - int64(w[0]) }
	most := int64(1)
	for _, b := range branches {
		n := lead(d.c.Dendrites[b.dendrite].Weights)
		most = max(most, n, -n)
	}
	badge := measure(signed(most)) + 14
	soma, y := x+12+badge+fan(len(branches))+26, meeting(branches)
	for _, b := range slices.Backward(branches) {
		n := lead(d.c.Dendrites[b.dendrite].Weights)
		tint := colour(either(n > 0, 1, 0))
		d.path(stroked(wire, 1.5), "M# #h12", x, b.y)
		d.curve(x+12+badge, b.y, soma-20, y, stroked(tint, 1+5*math.Abs(float64(n))/float64(most))+` stroke-opacity="0.5"`)
		d.box(x+12, b.y-9, badge, 18, 9, tinted(tint, 1))
		d.text(x+12+badge/2, b.y, paper, centre+" "+mono+bold, signed(n))
	}
	for class, test := range []string{"≤ 0", "> 0"} {
		level := y + either(class == 1, -24.0, 24)
		d.curve(soma+24, y, soma+70, level, stroked(colour(class), 2))
		d.path(stroked(colour(class), 2), "M# #h34", soma+70, level)
		d.text(soma+84, level+either(class == 1, -11.0, 11), muted, centre+" "+mono, test)
		d.chip(soma+104, level, class, d.c.Classes[class])
	}
	d.adder(soma, y, 26, ink)
	d.text(soma+4, y+42, muted, `font-size="11"`, "from "+signed(lead(d.c.Bias)))
	d.y = max(d.y, y+50)
}

// cell returns the width of a class's column in the grid, and the largest points in it.
func (d *drawing) cell() (width float64, most int64) {
	most = 1
	for _, dendrite := range d.c.Dendrites {
		amounts := points(dendrite.Weights)
		most = max(most, slices.Max(amounts), -slices.Min(amounts))
	}
	bias := points(d.c.Bias)
	return max(30, measure(signed(max(most, slices.Max(bias), -slices.Min(bias))))+10), most
}

// gridHead draws the top of a vote among many classes: their names, adders and starting points.
func (d *drawing) gridHead(x float64) {
	width, _ := d.cell()
	longest := slices.Max(each(d.c.Classes, func(name string) float64 { return measure(label(name)) }))
	slant, span := longest > width-6, width*float64(len(d.c.Classes))
	d.y += either(slant, longest*0.72, 4)
	for k, name := range d.c.Classes {
		middle := x + 24 + width*(float64(k)+0.5)
		if slant {
			d.text(middle, d.y, colour(k), fmt.Sprintf(`%s%s transform="rotate(-45 %.1f %.1f)"`, mono, bold, middle, d.y), label(name))
			d.reach(middle + measure(label(name))*0.72)
		} else {
			d.text(middle, d.y, colour(k), centre+" "+mono+bold, label(name))
		}
		d.path(stroked(colour(k), 1.3), "M# #v22", middle, d.y+32)
		d.adder(middle, d.y+54, 11, colour(k))
		d.text(middle, d.y+80, muted, centre+" "+mono, signed(points(d.c.Bias)[k]))
	}
	d.box(x+24, d.y+12, span, 22, 5, tinted(ink, 1))
	d.text(x+24+span/2, d.y+23, paper, centre+` font-size="11"`+bold, "largest wins")
	d.text(x+16, d.y+80, muted, right+` font-size="11"`, "start")
	d.y += 100
}

// grid draws each dendrite's points where its wire crosses each class's.
func (d *drawing) grid(branches []branch, x, top float64) {
	width, most := d.cell()
	for k := range d.c.Classes {
		d.path(stroked(colour(k), 1.3)+` stroke-opacity="0.4"`, "M# #V#", x+24+width*(float64(k)+0.5), top-24, branches[len(branches)-1].y)
	}
	for _, b := range branches {
		d.path(stroked(wire, 1)+` stroke-opacity="0.6"`, "M# #h#", x, b.y, 24+width*(float64(len(d.c.Classes))-0.5))
		for k, n := range points(d.c.Dendrites[b.dendrite].Weights) {
			if n == 0 {
				continue
			}
			left, strength := x+24+width*float64(k)+2, math.Abs(float64(n))/float64(most)
			d.box(left, b.y-10, width-4, 20, 5, `fill="`+paper+either(n > 0, `"`, `" stroke="`+faint+`"`))
			if n > 0 {
				d.box(left, b.y-10, width-4, 20, 5, tinted(colour(k), 0.15+0.85*strength))
			}
			d.text(left+width/2-2, b.y, either(n < 0, muted, either(strength > 0.55, paper, ink)), centre+" "+mono, signed(n))
		}
	}
}
