package emit

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/dendra/dendra/circuit"
)

// shown returns a user's text for people to read: as it is, or quoted if it is empty, starts or
// ends with a space, or holds anything unprintable.
func shown(text string) string {
	if text == "" || text != strings.TrimSpace(text) || !utf8.ValidString(text) || strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) }) {
		return strconv.Quote(text)
	}
	return text
}

// number returns the shortest decimal that reads back as the same float32.
func number(x float32) string {
	size := math.Abs(float64(x))
	return strconv.FormatFloat(float64(x), either[byte](size == 0 || 1e-5 <= size && size < 1e9, 'f', 'g'), -1, 32)
}

func sumName(i int) string { return fmt.Sprint("sum", i+1) }

// condition is one literal, or two that bound the same source, in words: low <= source test value.
type condition struct{ low, source, test, value string }

func (k condition) String() string {
	return either(k.low == "", "", k.low+" <= ") + k.source + " " + k.test + " " + k.value
}

// conditions describes literals, passing each of the user's names through name.
func conditions(c *circuit.Circuit, literals []circuit.Literal, name func(string) string) (list []condition) {
	for i, l := range literals {
		k := c.Comparators[l.Comparator]
		this := condition{test: either(l.Not, "<", ">=")}
		switch k.Test {
		case circuit.AtLeast:
			this.source, this.value = name(c.Inputs[k.Source].Name), number(k.Threshold)
		case circuit.SumAtLeast:
			this.source, this.value = sumName(k.Source), fmt.Sprint(k.Level)
		case circuit.Is:
			in := c.Inputs[k.Source]
			this = condition{source: name(in.Name), test: either(l.Not, "is not", "is"), value: name(in.Categories[k.Level])}
		}
		if last := len(list) - 1; i > 0 && this.test == "<" && list[last].test == ">=" && k.SameSource(c.Comparators[literals[i-1].Comparator]) {
			this.low, list = list[last].value, list[:last]
		}
		list = append(list, this)
	}
	return list
}

// points returns what a dendrite of a vote, or its bias, adds to each class, less the median, which
// decides nothing. Of two classes, only one has points.
func points(weights []int32) []int64 {
	median := slices.Sorted(slices.Values(weights))[(len(weights)-1)/2]
	list := make([]int64, len(weights))
	for k, w := range weights {
		list[k] = int64(w) - int64(median)
	}
	return list
}

// groups splits a list of dendrites into runs within which order does not matter: in a rule list the
// neighbours with one class, and in a vote all of them.
func groups(c *circuit.Circuit, order []int) (runs [][]int) {
	for at, i := range order {
		if at == 0 || c.Decision == circuit.RuleList && c.Dendrites[i].Class != c.Dendrites[order[at-1]].Class {
			runs = append(runs, nil)
		}
		runs[len(runs)-1] = append(runs[len(runs)-1], i)
	}
	return runs
}

// size says what a circuit is made of.
func size(c *circuit.Circuit) string {
	cost := c.Cost()
	parts := []string{plural(cost.Inputs, "input"), plural(cost.Comparators, "comparator"), plural(cost.Literals, "literal")}
	if cost.Sums > 0 {
		parts = slices.Insert(parts, 1, plural(cost.Sums, "sum")+" of "+plural(cost.Terms, "term"))
	}
	return strings.Join(parts, ", ")
}

// axis is a sum with its thresholds.
type axis struct {
	sum    int
	levels []int64
	// classes holds a class for each interval, from the lowest up. If the sum alone decides, it is
	// the answer there. Otherwise it is the class that gains most, from this sum's own dendrites,
	// over the other intervals, or −1 if none does.
	classes []int
	decides bool
}

func axes(c *circuit.Circuit) []axis {
	list := make([]axis, len(c.Sums))
	own := make([]circuit.Circuit, len(c.Sums))
	for s := range list {
		list[s].sum = s
		own[s] = circuit.Circuit{Decision: c.Decision, Default: c.Default, Bias: c.Bias}
	}
	for _, k := range c.Comparators {
		if k.Test == circuit.SumAtLeast {
			list[k.Source].levels = append(list[k.Source].levels, k.Level)
		}
	}
	for _, d := range c.Dendrites {
		if len(d.Literals) == 0 {
			continue
		}
		k := c.Comparators[d.Literals[0].Comparator]
		if k.Test == circuit.SumAtLeast && !slices.ContainsFunc(d.Literals, func(l circuit.Literal) bool { return !k.SameSource(c.Comparators[l.Comparator]) }) {
			own[k.Source].Dendrites = append(own[k.Source].Dendrites, d)
		}
	}
	for s := range list {
		a := &list[s]
		slices.Sort(a.levels)
		a.levels, a.decides = slices.Compact(a.levels), len(own[s].Dendrites) == len(c.Dendrites)
		bits, scores := make([]bool, len(c.Comparators)), make([][]int32, len(a.levels)+1)
		a.classes = make([]int, len(scores))
		for interval := range scores {
			for i, k := range c.Comparators {
				bits[i] = interval > 0 && k.Level <= a.levels[interval-1]
			}
			_, scores[interval], a.classes[interval] = own[s].Decide(bits)
		}
		if !a.decides {
			a.classes = gainers(scores)
		}
	}
	return list
}

// gainers returns the class whose score stands furthest above its mean in each row of scores, or −1.
func gainers(scores [][]int32) []int {
	totals, classes := make([]int64, len(scores[0])), make([]int, len(scores))
	for _, row := range scores {
		for k, s := range row {
			totals[k] += int64(s)
		}
	}
	for i, row := range scores {
		gains := make([]int64, len(row))
		for k, s := range row {
			gains[k] = int64(s)*int64(len(scores)) - totals[k]
		}
		if classes[i] = -1; len(gains) > 0 && slices.Max(gains) > slices.Min(gains) {
			classes[i] = slices.Index(gains, slices.Max(gains))
		}
	}
	return classes
}

// order lists the classes as they first come along the axis, and then the rest.
func (a axis) order(classes int) (list []int) {
	seen := make([]bool, classes)
	add := func(k int) {
		if k >= 0 && !seen[k] {
			list, seen[k] = append(list, k), true
		}
	}
	for _, k := range a.classes {
		add(k)
	}
	for k := range classes {
		add(k)
	}
	return list
}

// place returns where a value lies along a histogram, from 0 to 1.
func place(h *circuit.Histogram, value int64) float64 {
	return min(max((float64(value)-float64(h.Low))/float64(h.Step)/circuit.HistogramBins, 0), 1)
}

func histogram(c *circuit.Circuit) *circuit.Histogram {
	if c.Calibration == nil {
		return nil
	}
	return c.Calibration.Histogram
}
