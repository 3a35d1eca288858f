package emit

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/dendra/dendra/circuit"
)

// axisWidth is the length of the line along which a sum is drawn.
const axisWidth = 680.0

// neuron draws a sum that decides alone: its terms, and the classes along it.
func (d *drawing) neuron(a axis) {
	left := margin + 16 + slices.Max(each(d.c.Classes, func(name string) float64 { return measure(label(name)) }))
	h, edges := histogram(d.c), evenly(len(a.classes))
	if h != nil {
		edges = slices.Concat([]float64{0}, each(a.levels, func(level int64) float64 { return place(h, level) }), []float64{1})
	}
	d.heading(left, "", either(h != nil, "training rows", "classes")+" along the weighted sum")
	d.y += 14
	const ridge = 40.0
	top, order := d.y, a.order(len(d.c.Classes))
	bottom := top + ridge*float64(len(order)) + 8
	for i, class := range a.classes {
		x, width := left+axisWidth*edges[i], axisWidth*(edges[i+1]-edges[i])
		d.box(x, top, width, bottom-top, 0, tinted(colour(class), 0.06))
		d.box(x, top+ridge*float64(slices.Index(order, class)+1), width, 3, 0, tinted(colour(class), 1))
	}
	for row, k := range order {
		y := top + ridge*float64(row+1)
		d.text(left-12, y-12, colour(k), right+" "+mono+bold, label(d.c.Classes[k]))
		d.path(stroked(faint, 1), "M# #h#", left, y, axisWidth)
		if h != nil {
			d.ridge(left, y, ridge-8, h.Counts[k], colour(k))
		}
	}
	d.y = d.ticks(a, left, edges, top, bottom) + 30
	d.terms(a.sum, left)
}

func evenly(intervals int) []float64 {
	edges := make([]float64, intervals+1)
	for i := range edges {
		edges[i] = float64(i) / float64(intervals)
	}
	return edges
}

// ridge draws a histogram that stands on y.
func (d *drawing) ridge(x, y, height float64, counts []int, tint string) {
	var outline strings.Builder
	most, step := float64(max(slices.Max(counts), 1)), axisWidth/float64(len(counts))
	for bin, n := range counts {
		if n > 0 {
			rise := max(1, height*float64(n)/most)
			fmt.Fprintf(&outline, "M%.1f %.1fv%.1fh%.1fv%.1fz", x+step*float64(bin)+0.5, y, -rise, step-1, rise)
		}
	}
	d.path(tinted(tint, 0.7), outline.String())
}

// ticks draws the thresholds, each label as high as it fits, and returns where the lowest ends.
func (d *drawing) ticks(a axis, left float64, edges []float64, top, bottom float64) float64 {
	var ends []float64 // of the last label on each line
	for i, level := range a.levels {
		x, text := left+axisWidth*edges[i+1], strings.TrimPrefix(signed(level), "+")
		line := slices.IndexFunc(ends, func(end float64) bool { return end+8 < x-measure(text)/2 })
		if line < 0 {
			line, ends = len(ends), append(ends, 0)
		}
		ends[line] = x + measure(text)/2
		d.path(stroked(ink, 1)+` stroke-dasharray="3 3"`, "M# #V#", x, top, bottom+4)
		d.text(x, bottom+14+14*float64(line), ink, centre+" "+mono, text)
		d.reach(ends[line])
	}
	return bottom + 8 + 14*float64(len(ends))
}

// terms draws the terms of a sum that can move it most, as branches into an adder.
func (d *drawing) terms(sum int, left float64) {
	const most, pitch = 20, 25.0
	c := d.c
	swing := func(t circuit.Term) float64 {
		r := c.ProductRange(t.Factors)
		return math.Abs(float64(t.Weight)) * (float64(r.High) - float64(r.Low))
	}
	terms := slices.SortedStableFunc(slices.Values(c.Sums[sum].Terms), func(a, b circuit.Term) int { return cmp.Compare(swing(b), swing(a)) })
	if len(terms) == 0 {
		return
	}
	d.heading(left, "", either(len(terms) > most, fmt.Sprintf("the %d widest of %d terms", most, len(terms)), "terms")+" of the sum, on integer codes of the inputs")
	terms = terms[:min(len(terms), most)]
	names := each(terms, func(t circuit.Term) string {
		return cmp.Or(strings.Join(each(t.Factors, func(f int) string {
			in := c.Inputs[c.Codes[f].Input]
			if in.Categorical() {
				return label(in.Name) + " is " + label(in.Categories[c.Codes[f].Category])
			}
			return label(in.Name)
		}), " × "), "1")
	})
	x := left + slices.Max(each(names, measure)) + 2*pillPad
	weights := slices.Max(each(terms, func(t circuit.Term) float64 { return measure(signed(t.Weight)) })) + 30
	soma, middle := x+weights+fan(len(terms))+26, d.y+12+max(pitch*float64(len(terms))/2, 26)
	for i, t := range terms {
		y, width := middle+pitch*(float64(i)-float64(len(terms)-1)/2), measure(names[i])+2*pillPad
		d.curve(x+weights, y, soma-20, middle, stroked(either(t.Weight > 0, ink, wire), 1+5*swing(t)/max(swing(terms[0]), 1))+` stroke-opacity="0.55"`)
		d.box(x-width, y-10.5, width, 21, 6, pillPaint)
		d.text(x-width/2, y, ink, centre+" "+mono, names[i])
		d.text(x+weights-6, y, either(t.Weight > 0, ink, muted), right+" "+mono+bold, "× "+signed(t.Weight))
	}
	d.path(stroked(ink, 2), "M# #h30", soma+26, middle)
	d.adder(soma, middle, 26, ink)
	d.text(soma+64, middle, ink, bold, fmt.Sprintf("w·x, in %d bits", c.SumBits(sum)))
	d.reach(soma + 170)
	d.y = 2*middle - d.y - 12
}

// layer draws each sum as a strip of intervals, in the colours of the classes that they favour.
func (d *drawing) layer(sums []axis) {
	if len(sums) == 0 {
		return
	}
	const left = margin + 170.0
	d.heading(margin, "", "sums")
	d.heading(left, "", "the class favoured between each sum’s thresholds")
	d.y += 16
	for _, a := range sums {
		edges := evenly(len(a.classes))
		d.adder(margin+11, d.y+11, 11, ink)
		d.text(margin+30, d.y+11, ink, mono+bold, sumName(a.sum))
		d.text(margin+30, d.y+27, muted, `font-size="11"`, fmt.Sprintf("%s, %d bits", plural(len(d.c.Sums[a.sum].Terms), "term"), d.c.SumBits(a.sum)))
		for i, class := range a.classes {
			x, width := left+axisWidth*edges[i], axisWidth*(edges[i+1]-edges[i])
			d.box(x, d.y, width, 22, 0, tinted(colour(class), 0.2))
			if class >= 0 && measure(label(d.c.Classes[class])) < width-4 {
				d.text(x+width/2, d.y+11, colour(class), centre+" "+mono+bold, label(d.c.Classes[class]))
			}
		}
		d.y = d.ticks(a, left, edges, d.y, d.y+20) + 8
	}
	d.y += 24
}
