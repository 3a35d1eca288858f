package emit

import (
	"cmp"
	"fmt"
	"io"
	"slices"

	"github.com/dendra/dendra/circuit"
	"github.com/dendra/dendra/kernels"
)

// Explain writes why the circuit gives one row its class. The row is laid out as for
// [circuit.Evaluator.Row], and the rules have the numbers that [Rules] gives them.
func Explain(w io.Writer, c *circuit.Circuit, x []float32) error {
	p, t := ruleWriter{c: c}, c.Trace(x)
	p.line("Prediction: %s\n", shown(c.Classes[t.Class]))
	for i, in := range c.Inputs {
		p.line("  %s", reading(in, x[i]))
	}
	for s, value := range t.Sums {
		p.line("  %s = %d", sumName(s), value)
	}
	switch _, constant := c.Constant(); {
	case constant:
		p.line("The circuit is constant: every row gets this class.")
	case c.Decision == circuit.Vote:
		p.explainVote(t, x)
	default:
		p.explainList(t)
	}
	_, err := p.WriteTo(w)
	return err
}

func reading(in circuit.Input, x float32) string {
	name := shown(in.Name)
	switch {
	case in.Categorical() && x >= 0 && x < float32(len(in.Categories)) && x == float32(int(x)):
		return name + " is " + shown(in.Categories[int(x)])
	case in.Categorical():
		return name + " is missing or unseen, so it matches no category"
	case x != x:
		return name + " is missing, and read as " + number(in.Fill)
	}
	return name + " = " + number(x)
}

func (p *ruleWriter) explainList(t circuit.Trace) {
	c := p.c
	order := c.Ranked()
	first := slices.IndexFunc(order, func(i int) bool { return t.Dendrites[i] })
	if first >= 0 {
		p.line("\nThis rule decides:\n")
		p.rule(first, order[first], p.coverage(order[first]))
		order = order[:first]
	} else {
		p.line("\nNo rule holds, so the row gets the default%s.", p.coverage(len(order)))
	}
	heading := "\nThe rules that would have given another class fail on:\n"
	for rank, i := range order {
		if d := c.Dendrites[i]; d.Class != t.Class {
			failed := slices.DeleteFunc(slices.Clone(d.Literals), func(l circuit.Literal) bool { return t.Comparators[l.Comparator] != l.Not })
			if heading != "" {
				p.line("%s", heading)
			}
			heading = ""
			p.wrap(fmt.Sprintf("%*d. ", p.digits(), rank+1), each(conditions(c, failed, shown), condition.String), " and ", "     ", "")
		}
	}
}

func (p *ruleWriter) explainVote(t circuit.Trace, x []float32) {
	c := p.c
	order, classes, totals := c.Ranked(), make([]int, len(c.Classes)), points(c.Bias)
	var held []int // ranks
	for rank, i := range order {
		if t.Dendrites[i] {
			held = append(held, rank)
			for k, n := range points(c.Dendrites[i].Weights) {
				totals[k] += n
			}
		}
	}
	for k := range classes {
		classes[k] = k
	}
	slices.SortStableFunc(classes, func(a, b int) int { return cmp.Compare(totals[b], totals[a]) })
	lead := func(rank int) int64 {
		w := c.Dendrites[order[rank]].Weights
		return int64(w[classes[0]]) - int64(w[classes[1]])
	}
	slices.SortStableFunc(held, func(a, b int) int { return cmp.Compare(lead(b), lead(a)) })
	p.line("\n%d of %s hold. Those that most favour %s over %s come first.\n", len(held), plural(len(order), "rule"),
		shown(c.Classes[classes[0]]), shown(c.Classes[classes[1]]))
	for _, rank := range held {
		p.rule(rank, order[rank], "")
	}
	columns, odds := make([][]float32, len(x)), make([]float32, len(classes))
	for i := range x {
		columns[i] = x[i : i+1]
	}
	circuit.NewEvaluator(c, kernels.Auto).Probabilities(columns, odds)
	p.line("")
	p.wrap("Points at the start: ", p.points(c.Bias), ", ", "  ", "")
	p.wrap("Points in all: ", each(classes, func(k int) string {
		return fmt.Sprint(shown(c.Classes[k]), " ", totals[k], either(c.HasProbabilities(), fmt.Sprintf(" (%.1f %%)", 100*odds[k]), ""))
	}), ", ", "  ", "")
}
