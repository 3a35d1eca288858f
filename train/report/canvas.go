package report

import (
	"fmt"
	"html/template"
	"math"
	"strconv"
	"strings"
	"unicode"

	"github.com/dendra/dendra/train/metrics"
)

// Drawings are this wide, so that two abreast appear at about their own size.
const (
	width     = 550.0
	fontSize  = 14.0
	ink       = "#1c2530"
	paleInk   = "#55616e"
	gridColor = "#e3e7ec"
)

// color returns one of Okabe and Ito's colours, which readers with colour blindness can tell apart.
func color(i int) string {
	colors := [...]string{"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#6b6f76", "#000000"}
	return colors[i%len(colors)]
}

// textWidth estimates the room that a label takes.
func textWidth(text string) (room float64) {
	for _, r := range text {
		switch {
		case r >= 0x2e80: // East Asian scripts are square
			room += fontSize
		case unicode.IsUpper(r) || r == '%' || r == 'm' || r == 'w':
			room += 0.78 * fontSize
		default:
			room += 0.57 * fontSize
		}
	}
	return room
}

// canvas collects the elements of one drawing.
type canvas struct{ strings.Builder }

// add writes an element. It escapes the strings among args.
func (c *canvas) add(format string, args ...any) {
	for i, arg := range args {
		if text, ok := arg.(string); ok {
			args[i] = template.HTMLEscapeString(text)
		}
	}
	fmt.Fprintf(c, format, args...)
}

func (c *canvas) line(x1, y1, x2, y2 float64, stroke string, thickness float64) {
	c.add(`<path d="M%.1f %.1fL%.1f %.1f" stroke="%s" stroke-width="%v"/>`, x1, y1, x2, y2, stroke, thickness)
}

// text writes a label whose middle is at the height y. Its anchor is start, middle or end.
func (c *canvas) text(x, y float64, anchor, fill, text string) {
	c.add(`<text x="%.1f" y="%.1f" text-anchor="%s" fill="%s">%s</text>`, x, y+0.35*fontSize, anchor, fill, label(text, 80))
}

func (c *canvas) textUpwards(x, y float64, text string) {
	c.add(`<g transform="rotate(-90 %.1f %.1f)">`, x, y)
	c.text(x, y, "middle", ink, text)
	c.add(`</g>`)
}

// label shortens a name, and spells out the control codes that XML forbids.
func label(text string, letters int) string {
	if text == "" {
		return ""
	}
	return metrics.Plain(strings.ToValidUTF8(text, "\uFFFD"), letters)
}

func (c *canvas) figure(title, caption string, height float64) (string, any, error) {
	var svg canvas
	svg.add(`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %v %.0f" role="img" aria-label="%s" font-size="%v" font-family="Helvetica Neue, Helvetica, Arial, sans-serif">`,
		width, height, label(title, 200), fontSize)
	return "figure", figure{Title: title, Caption: caption, SVG: template.HTML(svg.String() + c.String() + "</svg>")}, nil
}

// Axis says how to show one quantity.
type Axis struct {
	Title string
	// Log leaves out values that are not positive.
	Log bool
	// Percent shows fractions as percentages.
	Percent bool
	// Categories, if set, names the values 0, 1, 2 and so on.
	Categories []string
}

func (a Axis) shows(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) && (!a.Log || x > 0) }

// scale places values between two coordinates.
type scale struct {
	Axis
	low, high, from, to float64 // low and high are logarithms on a log axis
	ticks               []float64
	labels              []string
}

// newScale makes room for all the values, and chooses round ticks.
func newScale(a Axis, lists ...[]float64) *scale {
	s, whole := &scale{Axis: a, low: math.Inf(1), high: math.Inf(-1)}, !a.Percent
	for _, list := range lists {
		for _, x := range list {
			if a.shows(x) {
				s.low, s.high, whole = min(s.low, s.warp(x)), max(s.high, s.warp(x)), whole && x == math.Trunc(x)
			}
		}
	}
	if a.Categories != nil {
		s.low, s.high, s.Log = -0.5, float64(len(a.Categories))-0.5, false
		every := (len(a.Categories) + 11) / 12
		for i := 0; i < len(a.Categories); i += every {
			s.ticks, s.labels = append(s.ticks, float64(i)), append(s.labels, label(a.Categories[i], max(5, 60*every/len(a.Categories))))
		}
		return s
	}
	if s.low > s.high {
		s.low, s.high = 0, 1
	}
	margin := 0.04 * (s.high - s.low)
	if margin <= 1e-9*math.Abs(s.high) {
		margin = max(0.02*math.Abs(s.high), 0.01)
	}
	s.low, s.high = s.low-margin, s.high+margin
	s.chooseTicks(whole)
	return s
}

func (s *scale) warp(x float64) float64 {
	if s.Log {
		return math.Log10(x)
	}
	return x
}

func (s *scale) chooseTicks(whole bool) {
	low, high := s.low, s.high
	if s.Log {
		low, high = math.Pow(10, low), math.Pow(10, high)
	}
	if decades := s.high - s.low; s.Log && decades >= 1 {
		leads := []float64{1, 2, 5}
		if decades > 2.5 {
			leads = leads[:1]
		}
		for power := math.Floor(s.low); power <= s.high; power += math.Ceil(decades / 8) {
			for _, lead := range leads {
				s.tick(lead*math.Pow(10, power), low, high)
			}
		}
		return
	}
	unit := math.Pow(10, math.Floor(math.Log10((high-low)/7)))
	step := 10 * unit
	for _, lead := range []float64{5, 2, 1} {
		if (high-low)/(lead*unit) <= 7 {
			step = lead * unit
		}
	}
	if whole {
		step = max(step, 1)
	}
	for i := range 9 {
		s.tick((math.Floor(low/step)+float64(i))*step, low, high)
	}
}

func (s *scale) tick(x, low, high float64) {
	if x < low || x > high || s.Percent && math.Abs(x) > 1+1e-9 {
		return
	}
	shown, unit := x, ""
	switch {
	case s.Percent:
		shown, unit = 100*x, "%"
	case math.Abs(x) >= 1e6:
		shown, unit = x/1e6, "M"
	case math.Abs(x) >= 1e3 && high >= 1e4:
		shown, unit = x/1e3, "k"
	}
	s.ticks, s.labels = append(s.ticks, x), append(s.labels, strings.Replace(strconv.FormatFloat(shown, 'g', 10, 64), "-", "−", 1)+unit)
}

func (s *scale) at(x float64) float64 {
	return s.from + (s.to-s.from)*(s.warp(x)-s.low)/(s.high-s.low)
}

// bottomAxis draws a horizontal scale with its grid, and returns the height of the whole drawing.
func (c *canvas) bottomAxis(s *scale, top, bottom float64) float64 {
	for i, tick := range s.ticks {
		c.line(s.at(tick), top, s.at(tick), bottom, gridColor, 1)
		c.text(s.at(tick), bottom+15, "middle", paleInk, s.labels[i])
	}
	c.line(s.from, bottom, s.to, bottom, paleInk, 1)
	c.text((s.from+s.to)/2, bottom+38, "middle", ink, s.Title)
	return bottom + 50
}

func widest(labels []string) (most float64) {
	for _, text := range labels {
		most = max(most, textWidth(text))
	}
	return most
}
