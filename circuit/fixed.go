package circuit

import (
	"fmt"
	"math"
	"slices"
)

// Fixed is a circuit with integer inputs, as hardware has them. It gives the class that the
// circuit gives to the numbers that the integers stand for, so it departs from the circuit only
// where [Fixed.Encode] moves a value across a threshold.
type Fixed struct {
	*Circuit
	// Formats holds each input's format.
	Formats []Format
	// Missing holds the integer that stands in for a missing value of each input.
	Missing []int64
}

// Quantise gives the circuit integer inputs, one format for each.
func (c *Circuit) Quantise(formats []Format) (*Fixed, error) {
	if len(formats) != len(c.Inputs) {
		return nil, fmt.Errorf("there are %d formats for %d inputs", len(formats), len(c.Inputs))
	}
	q := &Fixed{Circuit: c, Formats: formats, Missing: make([]int64, len(formats))}
	for i, d := range c.demands() {
		in, f := c.Inputs[i], formats[i]
		if err := f.check(); err != nil {
			return nil, fmt.Errorf("input %q: %w", in.Name, err)
		}
		if !in.Categorical() {
			q.Missing[i], _ = c.missing(i, d, f)
			continue
		}
		if need := in.categoryFormat(); f.Signed || f.Shift != 0 || f.Bits < need.Bits {
			return nil, fmt.Errorf("input %q has %d categories, so its format must be %v or wider, not %v", in.Name, len(in.Categories), need, f)
		}
		q.Missing[i] = int64(len(in.Categories))
	}
	return q, nil
}

// missing returns the integer for a missing number: of the two on either side of the input's fill,
// the one with which every comparator answers as it does on the fill, if there is one.
func (c *Circuit) missing(input int, d demand, f Format) (n int64, faithful bool) {
	fill := c.Inputs[input].Fill
	same := func(n int64) bool {
		return !slices.ContainsFunc(d.thresholds, func(k int) bool {
			t := c.Comparators[k].Threshold
			return (f.Value(n) >= float64(t)) != (fill >= t)
		})
	}
	n = scaled(float64(fill), f.Shift, f.Range())
	if same(n) {
		return n, true
	}
	if up := f.Range().Clamp(n + 1); len(d.codes) == 0 && same(up) {
		return up, true
	}
	return n, false
}

// Encode returns the integer for a value of an input. It saturates and never wraps.
func (q *Fixed) Encode(input int, x float64) int64 {
	f, categories := q.Formats[input], len(q.Inputs[input].Categories)
	if x != x || categories > 0 && (x < 0 || x >= float64(categories) || x != math.Floor(x)) {
		return q.Missing[input]
	}
	return scaled(x, f.Shift, f.Range())
}

// Class returns the class of a row of integers, each saturated to its format first.
func (q *Fixed) Class(row []int64) int { return q.TraceIntegers(row).Class }

// TraceIntegers is like [Circuit.Trace], for a row as Class takes it.
func (q *Fixed) TraceIntegers(row []int64) Trace {
	x := make([]float64, len(row))
	for i, n := range row {
		if x[i] = float64(n); !q.Inputs[i].Categorical() {
			x[i] = q.Formats[i].Value(q.Formats[i].Range().Clamp(n))
		}
	}
	return q.trace(x)
}

// Level returns the integer that comparator i compares its source with. For AtLeast it lies from
// the low end of the format, where the comparator always holds, to one past the high end, where it
// never does.
func (q *Fixed) Level(i int) int64 {
	k := q.Comparators[i]
	if k.Test != AtLeast {
		return k.Level
	}
	return q.Formats[k.Source].Level(float64(k.Threshold))
}

// Ramp is a numeric code as a function of its input's integer n: Low where n < From, High where
// n ≥ To, and ⌊n × 2^Shift⌋ − Zero between them. From and To lie in the range of the format, or
// one past its end.
type Ramp struct {
	From, To        int64
	Shift           int
	Low, High, Zero int64
}

// Ramp returns numeric code i in terms of its input's integer.
func (q *Fixed) Ramp(i int) Ramp {
	code := q.Codes[i]
	f, unit, r := q.Formats[code.Input], pow2(-code.Shift), q.Formats[code.Input].Range()
	end := func(n int64) int64 { return code.Of(f.Value(n), false) }
	return Ramp{
		From: f.Level(float64(code.Low) * unit), To: f.Level(float64(code.High) * unit),
		// A longer shift than this changes nothing more.
		Shift: min(max(code.Shift-f.Shift, -MaxBits-1), MaxBits+1),
		Low:   end(r.Low), High: end(r.High), Zero: code.Zero,
	}
}

// Choice is what a user asks of the formats. Its zero value asks for the calibrated ones.
type Choice struct {
	// Bits, if not 0, is the width of every numeric input that Inputs leaves out.
	Bits int
	// Inputs maps an input's name to a Format, or to a width alone, which gets the finest scale
	// that reaches the input's thresholds.
	Inputs map[string]string
}

// uncalibratedBits is the width of a numeric input when no training rows are known.
const uncalibratedBits = 32

// Choose quantises the circuit as asked. Names that are not inputs of the circuit are ignored.
func (c *Circuit) Choose(choice Choice) (*Fixed, error) {
	if choice.Bits < 0 || choice.Bits > MaxBits {
		return nil, fmt.Errorf("a width is 1 to %d bits, not %d", MaxBits, choice.Bits)
	}
	formats := make([]Format, len(c.Inputs))
	for i, d := range c.demands() {
		in := c.Inputs[i]
		text, stated := choice.Inputs[in.Name]
		switch {
		case stated:
			widthOnly := text != "" && '0' <= text[0] && text[0] <= '9'
			if widthOnly {
				text = "u" + text
			}
			f, err := ParseFormat(text)
			if err != nil {
				return nil, fmt.Errorf("input %q: %w", in.Name, err)
			}
			if formats[i] = f; widthOnly && f.Shift == 0 && !in.Categorical() {
				formats[i] = d.fit(f.Bits)
			}
		case in.Categorical():
			formats[i] = in.categoryFormat()
		case choice.Bits > 0:
			formats[i] = d.fit(choice.Bits)
		case c.Calibration != nil:
			formats[i] = c.Calibration.Formats[i]
		default:
			formats[i] = d.fit(uncalibratedBits)
		}
	}
	return c.Quantise(formats)
}

// Saturated lists the inputs whose formats end before their thresholds or codes do.
func (q *Fixed) Saturated() (inputs []int) {
	for i, d := range q.demands() {
		if !q.Inputs[i].Categorical() && !d.coveredBy(q.Formats[i]) {
			inputs = append(inputs, i)
		}
	}
	return inputs
}
