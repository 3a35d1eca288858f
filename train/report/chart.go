package report

import (
	"fmt"
	"slices"
	"strings"
)

// Chart draws series of points against two axes.
type Chart struct {
	Title, Caption string
	X, Y           Axis
	Series         []Series
}

// Style is a way to draw a series.
type Style int

const (
	// Line joins the points.
	Line Style = iota
	// Steps holds each value until the next point.
	Steps
	// Points draws a dot for each. Dots that would cover each other are drawn once.
	Points
)

// Series is one line or cloud of a [Chart].
type Series struct {
	// Name, if not empty, goes in the legend.
	Name string
	X, Y []float64
	// Low and High, if set, bound a band round a line.
	Low, High []float64
	Style     Style
	// Color counts from 0. Faint puts the series in the background.
	Color int
	Faint bool
}

func (ch Chart) render() (string, any, error) {
	var xs, ys [][]float64
	for _, s := range ch.Series {
		if len(s.Y) != len(s.X) || s.Low != nil && (len(s.Low) != len(s.X) || len(s.High) != len(s.X)) {
			return "", nil, fmt.Errorf("chart %q has a series of unequal lists", ch.Title)
		}
		xs, ys = append(xs, s.X), append(ys, s.Y, s.Low, s.High)
	}
	var c canvas
	x, y := newScale(ch.X, xs...), newScale(ch.Y, ys...)
	x.from, x.to = widest(y.labels)+38, width-16
	y.to = c.legend(ch.Series, x.from)
	y.from = y.to + 270
	for i, tick := range y.ticks {
		c.line(x.from, y.at(tick), x.to, y.at(tick), gridColor, 1)
		c.text(x.from-8, y.at(tick), "end", paleInk, y.labels[i])
	}
	c.textUpwards(10, (y.from+y.to)/2, y.Title)
	height := c.bottomAxis(x, y.to, y.from)
	for _, s := range ch.Series {
		c.series(s, x, y)
	}
	return c.figure(ch.Title, ch.Caption, height)
}

// legend names the series along the top, and returns where the plot can start.
func (c *canvas) legend(series []Series, left float64) (top float64) {
	x, y := left, 10.0
	for _, s := range series {
		if s.Name == "" {
			continue
		}
		name := label(s.Name, 50)
		if x > left && x+24+textWidth(name) > width {
			x, y = left, y+20
		}
		c.add(`<g opacity="%v">`, pick(s.Faint, 0.4, 1))
		if s.Style == Points {
			c.add(`<circle cx="%.1f" cy="%.1f" r="4" fill="%s"/>`, x+12, y, color(s.Color))
		} else {
			c.line(x, y, x+18, y, color(s.Color), pick(s.Faint, 1.5, 3))
		}
		c.add(`</g>`)
		c.text(x+24, y, "start", ink, name)
		x, top = x+38+textWidth(name), y+10
	}
	return top + 8
}

func pick[T any](first bool, a, b T) T {
	if first {
		return a
	}
	return b
}

func (c *canvas) series(s Series, x, y *scale) {
	// places gives the points that can be shown as coordinates.
	places := func(values []float64) (points []string) {
		for i, value := range values {
			if !x.shows(s.X[i]) || !y.shows(value) {
				continue
			}
			if s.Style == Steps && len(points) > 0 {
				_, level, _ := strings.Cut(points[len(points)-1], " ")
				points = append(points, fmt.Sprintf("%.1f %s", x.at(s.X[i]), level))
			}
			points = append(points, fmt.Sprintf(pick(s.Style == Points, "%.0f %.0f", "%.1f %.1f"), x.at(s.X[i]), y.at(value)))
		}
		return slices.Compact(points)
	}
	lower := places(s.Low)
	if slices.Reverse(lower); lower != nil {
		c.add(`<path d="M%sZ" fill="%s" opacity=".18"/>`, strings.Join(append(places(s.High), lower...), "L"), color(s.Color))
	}
	points := places(s.Y)
	if s.Style == Points || len(points) == 1 {
		slices.Sort(points)
		c.dots(slices.Compact(points), color(s.Color), pick(s.Faint, 5.0, 8), pick(s.Faint, 0.35, 0.9))
	} else if points != nil {
		c.add(`<path d="M%s" fill="none" stroke="%s" stroke-width="%v" opacity="%v" stroke-linejoin="round"/>`,
			strings.Join(points, "L"), color(s.Color), pick(s.Faint, 1, 2.5), pick(s.Faint, 0.25, 1))
	}
}

// dots draws a disc of that diameter at each pair of coordinates.
func (c *canvas) dots(points []string, fill string, diameter, opacity float64) {
	if len(points) > 0 {
		c.add(`<path d="M%sh0" stroke="%s" stroke-width="%v" stroke-linecap="round" opacity="%v"/>`, strings.Join(points, "h0M"), fill, diameter, opacity)
	}
}
