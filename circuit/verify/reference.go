package verify

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/dendra/dendra/circuit"
)

// The signals of the exported Verilog at which the proof is cut.
func codeName(i int) string     { return fmt.Sprint("code_", i+1) }
func sumName(i int) string      { return fmt.Sprint("sum_", i+1) }
func testName(i int) string     { return fmt.Sprint("test_", i) }
func dendriteName(i int) string { return fmt.Sprint("dendrite_", i) }
func scoreName(k int) string    { return fmt.Sprint("score_", k) }

// reference writes the circuit again, in parts, each with the claim that the export's signal equals it.
//
// It shares no code with the writer and simplifies nothing: no comparator is folded or shared,
// and each compares the number that a port stands for with the float32 threshold itself, exactly.
type reference struct {
	*circuit.Fixed
	design *design
	ports  []string
	// taps lists the export's signals that the parts read, and claims what each claim is about.
	taps, claims      []string
	wires, statements strings.Builder
	tapped            map[string]bool
	err               error
}

// tap returns one of the export's signals as a signed number.
func (r *reference) tap(name string, signed bool) string {
	if !r.tapped[name] {
		if _, err := r.design.signal(name); err != nil {
			r.err = err
		}
		r.tapped[name], r.taps = true, append(r.taps, name)
		fmt.Fprintf(&r.wires, "wire [%d:0] %s;\n", len(r.design.Netnames[name].Bits)-1, name)
	}
	if signed {
		return "$signed(" + name + ")"
	}
	return "$signed({1'b0, " + name + "})"
}

// let names an expression, as a signed number of the given width.
func (r *reference) let(width int, format string, args ...any) string {
	name := fmt.Sprint("r", r.statements.Len())
	fmt.Fprintf(&r.statements, "wire signed [%d:0] %s = %s;\n", width-1, name, fmt.Sprintf(format, args...))
	return name
}

// batch is the number of claims that the solver gets at a time. Its time grows faster than that number.
const batch = 128

func (r *reference) claim(about, format string, args ...any) {
	n := len(r.claims)
	fmt.Fprintf(&r.statements, "assign ok%d[%d] = %s;\n", n/batch, n%batch, fmt.Sprintf(format, args...))
	r.claims = append(r.claims, about)
}

// integer writes n as a signed literal with a bit to spare.
func integer(n int64) string {
	width := circuit.Range{Low: n, High: n}.SignedBits() + 1
	if n < 0 {
		return fmt.Sprintf("(-%d'sd%d)", width, -n)
	}
	return fmt.Sprintf("%d'sd%d", width, n)
}

func (r *reference) port(input int) string { return r.tap(r.ports[input], r.Formats[input].Signed) }

func (r *reference) comparator(k circuit.Comparator) string {
	switch k.Test {
	case circuit.Is:
		return r.port(k.Source) + " == " + integer(k.Level)
	case circuit.SumAtLeast:
		return r.tap(sumName(k.Source), true) + " >= " + integer(k.Level)
	}
	// port × 2^−Shift ≥ mantissa × 2^exponent, with both sides scaled to whole numbers.
	fraction, exponent := math.Frexp(float64(k.Threshold))
	f := r.Formats[k.Source]
	gap := exponent - 24 + f.Shift
	return r.let(f.Bits+1+max(-gap, 0), "%s <<< %d", r.port(k.Source), max(-gap, 0)) + " >= " +
		r.let(26+max(gap, 0), "%s <<< %d", integer(int64(fraction*(1<<24))), max(gap, 0))
}

func (r *reference) code(i int) {
	code := r.Codes[i]
	value := fmt.Sprintf("(%s == %d ? 1 : 0)", r.port(code.Input), code.Category)
	if !r.Inputs[code.Input].Categorical() {
		gap := code.Shift - r.Formats[code.Input].Shift
		floor := r.let(64+max(gap, 0), "(%s <<< %d) >>> %d", r.port(code.Input), max(gap, 0), max(-gap, 0))
		above := r.let(64+max(gap, 0), "%s < %s ? %[2]s : %[1]s", floor, integer(code.Low))
		value = r.let(64, "(%s > %s ? %[2]s : %[1]s) - %[3]s", above, integer(code.High), integer(code.Zero))
	}
	r.claim(codeName(i), "%s == %s", r.tap(codeName(i), true), value)
}

// winner returns the export's largest score among some classes, and the first class that has it.
func (r *reference) winner(first, last int) (score, class string) {
	if first == last {
		return r.tap(scoreName(first), false), fmt.Sprint(first)
	}
	early, earlyClass := r.winner(first, (first+last)/2)
	late, lateClass := r.winner((first+last)/2+1, last)
	if last-first+1 < len(r.Classes) {
		name := fmt.Sprint("best_", first, "_", last)
		score = r.tap(name, false)
		r.claim(name, "%s == (%s >= %s ? %[2]s : %[3]s)", score, early, late)
	}
	return score, r.let(r.ClassBits()+1, "%s >= %s ? %s : %s", early, late, earlyClass, lateClass)
}

// module returns a module that holds the export and the reference, in which bit i of okN is claim
// N × batch + i, and allN is the AND of okN.
func (r *reference) module(name string) (string, error) {
	r.tapped = map[string]bool{}
	for i := range r.Inputs {
		r.port(i)
	}
	for i := range r.Codes {
		r.code(i)
	}
	for i, k := range r.Comparators {
		r.tap(testName(i), false)
		r.claim(testName(i), "%s == (%s)", testName(i), r.comparator(k))
	}
	for i, d := range r.Dendrites {
		fires := "1'b1"
		for _, l := range d.Literals {
			fires += map[bool]string{false: " && ", true: " && !"}[l.Not] + testName(l.Comparator)
		}
		r.tap(dendriteName(i), false)
		r.claim(dendriteName(i), "%s == (%s)", dendriteName(i), fires)
	}
	class := fmt.Sprint(r.Default)
	if r.Decision == circuit.Vote {
		_, class = r.winner(0, len(r.Classes)-1)
	}
	for i := len(r.Dendrites) - 1; i >= 0 && r.Decision == circuit.RuleList; i-- {
		class = r.let(r.ClassBits()+1, "%s ? %d : %s", dendriteName(i), r.Dendrites[i].Class, class)
	}
	r.claim("out_class", "%s == %s", r.tap("out_class", false), class)
	var wiring []string
	for _, tap := range r.taps {
		wiring = append(wiring, fmt.Sprintf(".%s(%[1]s)", tap))
	}
	for n, claims := range slices.Collect(slices.Chunk(r.claims, batch)) {
		fmt.Fprintf(&r.wires, "wire [%d:0] ok%d;\nwire all%[2]d = &ok%[2]d;\n", len(claims)-1, n)
	}
	return fmt.Sprintf("module Reference;\n%s%s Export (%s);\n%sendmodule\n", &r.wires, name, strings.Join(wiring, ",\n"), &r.statements), r.err
}
