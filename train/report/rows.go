package report

import (
	"fmt"
	"math"
	"slices"
)

// Mark is a dashed line across a figure, such as the majority rate.
type Mark struct {
	Name  string
	Value float64
}

// rowFrame draws the axis, names and marks of a figure with one row for each name. It returns the
// height of each row's middle, and that of the figure.
func (c *canvas) rowFrame(x *scale, names []string, marks []Mark) (middles []float64, height float64) {
	for i, name := range names {
		names[i] = label(name, 30)
	}
	x.from, x.to = widest(names)+16, width-20
	top, pitch := 24.0, min(64, max(30, 240/float64(max(len(names), 1))))
	bottom := top + pitch*float64(len(names))
	height = c.bottomAxis(x, top, bottom)
	for i, name := range names {
		middles = append(middles, top+pitch*(float64(i)+0.5))
		c.text(x.from-10, middles[i], "end", ink, name)
	}
	for _, m := range marks {
		at, half := x.at(m.Value), textWidth(m.Name)/2
		c.add(`<path d="M%.1f %.1fV%.1f" stroke="%s" stroke-width="1.3" stroke-dasharray="5 4"/>`, at, top-4, bottom, paleInk)
		c.text(min(max(at, half), width-half), 9, "middle", paleInk, m.Name)
	}
	return middles, height
}

func markValues(marks []Mark) (values []float64) {
	for _, m := range marks {
		values = append(values, m.Value)
	}
	return values
}

// Boxes is a box plot for each of some lists of values, with the values as dots. Whiskers reach the
// last value within 1.5 times the box's length.
type Boxes struct {
	Title, Caption string
	Axis           Axis
	Boxes          []Box
	Marks          []Mark
}

// Box is one row of [Boxes].
type Box struct {
	Name   string
	Values []float64
	Color  int
}

// quantile interpolates between the sorted values, as R and NumPy do by default.
func quantile(sorted []float64, p float64) float64 {
	whole, part := math.Modf(p * float64(len(sorted)-1))
	below := sorted[int(whole)]
	return below + part*(sorted[min(int(whole)+1, len(sorted)-1)]-below)
}

func (b Boxes) render() (string, any, error) {
	lists, names := [][]float64{markValues(b.Marks)}, make([]string, len(b.Boxes))
	for i, box := range b.Boxes {
		lists, names[i] = append(lists, box.Values), box.Name
	}
	var c canvas
	x := newScale(b.Axis, lists...)
	middles, height := c.rowFrame(x, names, b.Marks)
	for i, box := range b.Boxes {
		values := slices.DeleteFunc(slices.Sorted(slices.Values(box.Values)), func(v float64) bool { return !x.shows(v) })
		if len(values) > 0 {
			c.box(values, x, middles[i], pick(len(names) > 5, 10.0, 15), color(box.Color))
		}
	}
	return c.figure(b.Title, b.Caption, height)
}

func (c *canvas) box(sorted []float64, x *scale, y, half float64, stroke string) {
	q1, median, q3 := quantile(sorted, 0.25), quantile(sorted, 0.5), quantile(sorted, 0.75)
	low, high := q1, q3
	var dots []string
	for i, v := range sorted {
		if v >= q1-1.5*(q3-q1) && v <= q3+1.5*(q3-q1) {
			low, high = min(low, v), max(high, v)
		}
		_, jitter := math.Modf(0.5 + float64(i)*math.Phi) // spreads equal values evenly
		dots = append(dots, fmt.Sprintf("%.0f %.0f", x.at(v), y+1.5*half*(jitter-0.5)))
	}
	slices.Sort(dots)
	c.line(x.at(low), y, x.at(q1), y, stroke, 1.5)
	c.line(x.at(q3), y, x.at(high), y, stroke, 1.5)
	c.add(`<rect x="%.1f" y="%.1f" width="%.1f" height="%v" rx="2" fill="%s" fill-opacity=".15" stroke="%[5]s" stroke-width="1.5"/>`,
		x.at(q1), y-half, x.at(q3)-x.at(q1), 2*half, stroke)
	c.dots(slices.Compact(dots), stroke, pick(len(sorted) > 100, 2.5, pick(len(sorted) > 12, 4.5, 7)), 0.6)
	c.line(x.at(median), y-half, x.at(median), y+half, ink, 2.5)
}

// Intervals draws some estimates, each with a range.
type Intervals struct {
	Title, Caption string
	Axis           Axis
	Intervals      []Interval
	Marks          []Mark
}

// Interval is one row of [Intervals].
type Interval struct {
	Name             string
	Value, Low, High float64
	Color            int
}

func (b Intervals) render() (string, any, error) {
	values, names := markValues(b.Marks), make([]string, len(b.Intervals))
	for i, in := range b.Intervals {
		values, names[i] = append(values, in.Value, in.Low, in.High), in.Name
	}
	var c canvas
	x := newScale(b.Axis, values)
	middles, height := c.rowFrame(x, names, b.Marks)
	for i, in := range b.Intervals {
		c.line(x.at(in.Low), middles[i], x.at(in.High), middles[i], color(in.Color), 2.5)
		c.dots([]string{fmt.Sprintf("%.1f %.1f", x.at(in.Value), middles[i])}, color(in.Color), 11, 1)
	}
	return c.figure(b.Title, b.Caption, height)
}
