package emit

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/dendra/dendra/circuit"
)

// Rules writes the circuit as readable text, the most important rule first. If limit is not 0 it
// writes a summary: that many rules, and no formulas.
func Rules(w io.Writer, c *circuit.Circuit, limit int) error {
	p := ruleWriter{c: c, limit: limit}
	if class, ok := c.Constant(); ok {
		p.line("The circuit is constant: every row is %s.", shown(c.Classes[class]))
	} else {
		p.circuit()
	}
	_, err := p.WriteTo(w)
	return err
}

type ruleWriter struct {
	page
	c     *circuit.Circuit
	limit int
}

func (p *ruleWriter) circuit() {
	c, sums := p.c, axes(p.c)
	switch rules := plural(len(c.Dendrites), "rule"); {
	case len(sums) == 1 && sums[0].decides:
		p.line("One weighted sum, cut at %s (%s).", plural(len(sums[0].levels), "threshold"), size(c))
		p.intervals(sums[0])
		if p.limit > 0 {
			return
		}
		p.line("\nAs rules:\n")
	case c.Decision == circuit.Vote:
		p.line("A vote of %s (%s).", rules, size(c))
		p.line("Each rule that holds adds points. The class with most wins; a tie goes to the earlier class.\n")
	default:
		p.line("A list of %s (%s). The first that holds decides.\n", rules, size(c))
	}
	p.rules()
	if p.limit > 0 {
		return
	}
	if len(sums) > 1 || len(sums) == 1 && !sums[0].decides {
		p.thresholds(sums)
	}
	p.formulas()
	p.missing()
}

// digits is the width of the rules' numbers.
func (p *ruleWriter) digits() int { return len(fmt.Sprint(len(p.c.Dendrites))) }

func (p *ruleWriter) rules() {
	c, indent := p.c, strings.Repeat(" ", p.digits()+2)
	if c.Decision == circuit.Vote {
		p.wrap(indent+"start with ", p.points(c.Bias), ", ", indent+"     ", "")
	}
	for rank, i := range c.Ranked() {
		if p.limit > 0 && rank == p.limit {
			p.line("%s… and %s", indent, plural(len(c.Dendrites)-rank, "more rule"))
			break
		}
		p.rule(rank, i, p.coverage(i))
	}
	if c.Decision == circuit.RuleList {
		p.line("%sotherwise %s%s", indent, shown(c.Classes[c.Default]), p.coverage(len(c.Dendrites)))
	}
}

func (p *ruleWriter) rule(rank, i int, note string) {
	d, indent := p.c.Dendrites[i], strings.Repeat(" ", p.digits()+2)
	tests := each(conditions(p.c, d.Literals, shown), condition.String)
	p.wrap(fmt.Sprintf("%*d. %s", p.digits(), rank+1, either(len(tests) == 0, "always", "if ")), tests, " and ", indent+"   ", "")
	outcome := []string{shown(p.c.Classes[d.Class])}
	if p.c.Decision == circuit.Vote {
		outcome = p.points(d.Weights)
	}
	p.wrap(indent+"then ", outcome, ", ", indent+"     ", note)
}

// points lists the classes that get points, the largest amounts first.
func (p *ruleWriter) points(weights []int32) []string {
	const mostInSummary = 6
	amounts, classes := points(weights), []int(nil)
	for k, n := range amounts {
		if n != 0 {
			classes = append(classes, k)
		}
	}
	slices.SortStableFunc(classes, func(a, b int) int { return cmp.Compare(max(amounts[b], -amounts[b]), max(amounts[a], -amounts[a])) })
	list := each(classes, func(k int) string { return fmt.Sprintf("%s %+d", shown(p.c.Classes[k]), amounts[k]) })
	if p.limit > 0 && len(list) > mostInSummary {
		return append(list[:mostInSummary], "…")
	}
	return either(len(list) == 0, []string{"no points"}, list)
}

func (p *ruleWriter) coverage(i int) string {
	cal := p.c.Calibration
	if cal == nil {
		return ""
	}
	errors := "wrong"
	if p.c.Decision == circuit.Vote && len(p.c.Classes) > 2 {
		class, against := p.c.Claim(i)
		errors = either(against, "of them ", "not ") + shown(p.c.Classes[class])
	}
	return fmt.Sprintf("   (covers %s, %d %s)", plural(cal.Covered[i], "row"), cal.Wrong[i], errors)
}

// intervals draws each class's training rows along a sum that decides alone, and lists the intervals.
func (p *ruleWriter) intervals(a axis) {
	width := 0
	for _, name := range p.c.Classes {
		width = max(width, utf8.RuneCountInString(shown(name)))
	}
	if h := histogram(p.c); h != nil {
		p.line("\nTraining rows along %s = w·x, with the thresholds:\n", sumName(a.sum))
		for _, k := range a.order(len(p.c.Classes)) {
			p.line("  %-*s  %s", width, shown(p.c.Classes[k]), strings.TrimRight(sparkline(h, k, a.levels), " "))
		}
	}
	p.line("")
	for i, class := range a.classes {
		k := condition{source: sumName(a.sum), test: "<"}
		switch {
		case i == len(a.levels):
			k.test, k.value = ">=", fmt.Sprint(a.levels[i-1])
		case i > 0:
			k.low = fmt.Sprint(a.levels[i-1])
			fallthrough
		default:
			k.value = fmt.Sprint(a.levels[i])
		}
		p.line("  %-*s  if %v", width, shown(p.c.Classes[class]), k)
	}
}

// sparkline draws one class's bins, with a bar at the bin edge nearest each level.
func sparkline(h *circuit.Histogram, class int, levels []int64) string {
	var line strings.Builder
	heights, counts := []rune(" ▁▂▃▄▅▆▇█"), h.Counts[class]
	most := float64(max(slices.Max(counts), 1))
	for bin := 0; bin <= len(counts); bin++ {
		for ; len(levels) > 0 && int(place(h, levels[0])*circuit.HistogramBins+0.5) <= bin; levels = levels[1:] {
			line.WriteRune('│')
		}
		if bin < len(counts) {
			line.WriteRune(heights[max(min(counts[bin], 1), int(8*float64(counts[bin])/most+0.5))])
		}
	}
	return line.String()
}

func (p *ruleWriter) thresholds(sums []axis) {
	p.line("\nAlong each sum w·x, the class that it favours most between its |thresholds|:\n")
	for _, a := range sums {
		var items []string
		for i, class := range a.classes {
			if i > 0 {
				items = append(items, fmt.Sprintf("|%d|", a.levels[i-1]))
			}
			if class >= 0 {
				items = append(items, shown(p.c.Classes[class]))
			}
		}
		p.wrap("  "+sumName(a.sum)+": ", items, " ", "      ", "")
	}
}

func (p *ruleWriter) formulas() {
	c := p.c
	if len(c.Sums) == 0 {
		return
	}
	p.line("\nThe sums are of these integers:\n")
	for i, code := range c.Codes {
		in := c.Inputs[code.Input]
		if in.Categorical() {
			p.line("  n%d = 1 if %s is %s, else 0", i+1, shown(in.Name), shown(in.Categories[code.Category]))
			continue
		}
		p.line("  n%d = floor(%s * 2^%d), held within %d to %d%s", i+1, shown(in.Name), code.Shift, code.Low, code.High,
			either(code.Zero == 0, "", fmt.Sprint(", less ", code.Zero)))
	}
	for s, sum := range c.Sums {
		terms := each(sum.Terms, func(t circuit.Term) string {
			return fmt.Sprintf("%+d", t.Weight) + strings.Join(each(t.Factors, func(f int) string { return fmt.Sprint("*n", f+1) }), "")
		})
		r := c.SumRange(s)
		p.line("")
		p.wrap("  "+sumName(s)+" = ", terms, " ", "      ", "")
		p.line("      always within %d to %d; %d bits hold every partial sum", r.Low, r.High, c.SumBits(s))
	}
}

func (p *ruleWriter) missing() {
	var fills []string
	for _, in := range p.c.Inputs {
		if !in.Categorical() {
			fills = append(fills, shown(in.Name)+" "+number(in.Fill))
		}
	}
	p.line("")
	if len(fills) > 0 {
		p.wrap("A missing number is read as: ", fills, ", ", "  ", ".")
	}
	if len(fills) < len(p.c.Inputs) {
		p.line("A missing or unseen category is none of those named.")
	}
}
