package emit

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/dendra/dendra/circuit"
)

// hexFloat returns a literal that every C99 compiler, and Go, reads as exactly x.
func hexFloat(x float64) string { return strconv.FormatFloat(x, 'x', -1, 64) }

// conjunction writes a dendrite's literals as an expression of C or Go, on the arrays x and sums.
// bound gives a comparator's threshold on an input as text, or says that its bit is fixed.
func (j *job) conjunction(d circuit.Dendrite, truth func(bool) string, bound func(comparator int) (text string, fixed bool)) string {
	return cmp.Or(strings.Join(each(d.Literals, func(l circuit.Literal) string {
		k := j.Comparators[l.Comparator]
		switch k.Test {
		case circuit.Is:
			return fmt.Sprintf("x[%d] %s %d", k.Source, either(l.Not, "!=", "=="), k.Level)
		case circuit.SumAtLeast:
			return fmt.Sprintf("sums[%d] %s %d", k.Source, either(l.Not, "<", ">="), k.Level)
		}
		text, fixed := bound(l.Comparator)
		if fixed {
			return truth((text == truth(true)) != l.Not)
		}
		return fmt.Sprintf("x[%d] %s %s", k.Source, either(l.Not, "<", ">="), text)
	}), " && "), truth(true))
}

// polynomials writes the statements that set sums from the array codes. declare starts a constant.
func (j *job) polynomials(p *page, indent string, declare func(name string) string, end string) {
	products, of := j.Products()
	names := make([]string, len(products))
	for i, product := range products {
		if names[i] = fmt.Sprintf("codes[%d]", product.Code); product.Left >= 0 {
			p.line("%s%s%s * %s%s", indent, declare(fmt.Sprint("p", i)), names[product.Left], names[i], end)
			names[i] = fmt.Sprint("p", i)
		}
	}
	for s, sum := range j.Sums {
		terms := []string{"0"}
		if len(sum.Terms) > 0 {
			terms = nil
		}
		for t, term := range sum.Terms {
			if terms = append(terms, fmt.Sprint(term.Weight)); of[s][t] >= 0 {
				terms[t] += " * " + names[of[s][t]]
			}
		}
		p.wrap(fmt.Sprintf("%ssums[%d] = ", indent, s), terms, " + ", indent+"    ", end)
	}
}

// braced writes the numbers between braces.
func braced[T int | int32 | int64](numbers ...T) string {
	return "{" + strings.Join(decimals(numbers), ", ") + "}"
}

func adders(g circuit.Gates) []string {
	return each(g.Adders, func(a circuit.Adder) string { return braced(a.A, a.B, a.C, a.Sum, a.Carry) })
}

// fill returns what a missing value is read as: for a category, an index that none has.
func fill(in circuit.Input) float32 { return either(in.Categorical(), -1, in.Fill) }

// planeTest is a comparator on an input, as the batch functions list it.
type planeTest struct {
	input, plane int
	equal        bool
	level        float32
}

// planeTests returns the comparators on inputs, and the indices of those on sums.
func (j *job) planeTests() (tests []planeTest, onSums []int) {
	for i, k := range j.Comparators {
		if equal := k.Test == circuit.Is; k.Test == circuit.SumAtLeast {
			onSums = append(onSums, i)
		} else {
			tests = append(tests, planeTest{k.Source, circuit.FirstComparator + i, equal, either(equal, float32(k.Level), k.Threshold)})
		}
	}
	return tests, onSums
}
