package emit

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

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
			end := either(len(group) > 1, soma+4, answer)
			d.curve(x, b.y, end, y+offset, stroked(colour(class), 1+5*math.Sqrt(d.share(b.dendrite)))+` stroke-opacity="0.6"`)
		}
		if len(group) > 1 {
			d.path(stroked(colour(class), 2.5), "M# #H#", soma+4, y, answer)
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
func signed(n int64) string {
	return strings.Replace(fmt.Sprintf(either(n == 0, "%d", "%+d"), n), "-", "−", 1)
}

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
			d.box(left, b.y-10, width-4, 20, 5, either(n > 0, tinted(colour(k), 0.15+0.85*strength), tinted(muted, 0.5*strength)))
			d.text(left+width/2-2, b.y, either(n > 0 && strength > 0.55, paper, ink), centre+" "+mono, signed(n))
		}
	}
}
