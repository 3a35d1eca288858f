package circuit

import (
	"fmt"
	"math"
	"math/bits"
	"strconv"
	"strings"
)

// MaxBits limits the width of a Format, so that float64 holds each of its values exactly.
const MaxBits = 52

// Format is the integer form of one input: a number x is given as ⌊x × 2^Shift⌋, saturated to the
// range of Bits bits. A category is given as its index, and any larger number is no category.
//
// It is written u12 or s16f8: unsigned or signed, the width, and the fraction bits if not 0.
type Format struct {
	Bits   int
	Signed bool
	Shift  int
}

// ParseFormat reads a format as String writes it.
func ParseFormat(text string) (Format, error) {
	bad := fmt.Errorf("%q is not a format such as u12 (unsigned, 12 bits) or s16f8 (signed, 16 bits, 8 of them after the point)", text)
	if text == "" || text[0] != 'u' && text[0] != 's' {
		return Format{}, bad
	}
	f := Format{Signed: text[0] == 's'}
	width, shift, scaled := strings.Cut(text[1:], "f")
	var err error
	if f.Bits, err = strconv.Atoi(width); err == nil && scaled {
		f.Shift, err = strconv.Atoi(shift)
	}
	if err != nil {
		return Format{}, bad
	}
	return f, f.check()
}

func (f Format) check() error {
	if f.Bits < 1 || f.Bits > MaxBits || !bounded(int64(f.Shift), MaxShift) {
		return fmt.Errorf("the format %v is out of range: it may have 1 to %d bits, and up to %d fraction bits either way", f, MaxBits, MaxShift)
	}
	return nil
}

// String returns the text that ParseFormat takes.
func (f Format) String() string {
	text := "u"
	if f.Signed {
		text = "s"
	}
	text += strconv.Itoa(f.Bits)
	if f.Shift != 0 {
		text += "f" + strconv.Itoa(f.Shift)
	}
	return text
}

// MarshalText writes the format as String does.
func (f Format) MarshalText() ([]byte, error) { return []byte(f.String()), nil }

// UnmarshalText reads the format as ParseFormat does.
func (f *Format) UnmarshalText(text []byte) (err error) {
	*f, err = ParseFormat(string(text))
	return err
}

// Range returns the integers that the format holds.
func (f Format) Range() Range {
	if f.Signed {
		return Range{-1 << (f.Bits - 1), 1<<(f.Bits-1) - 1}
	}
	return Range{0, 1<<f.Bits - 1}
}

// Value returns the number that the integer n stands for.
func (f Format) Value(n int64) float64 { return float64(n) * pow2(-f.Shift) }

// Level returns the least integer that stands for x or more. If the format has none, it is one
// past the end of the range.
func (f Format) Level(x float64) int64 {
	r := f.Range()
	return -scaled(-x, f.Shift, Range{-r.High - 1, -r.Low})
}

// categoryFormat returns the format that holds each category's index and one more, for none.
func (in Input) categoryFormat() Format { return Format{Bits: bits.Len(uint(len(in.Categories)))} }

// demand is what the comparators and codes ask of one numeric input's format.
type demand struct {
	// thresholds holds the comparators on the input, and codes its codes.
	thresholds, codes []int
	// The format has to reach down to low, or below it if it is a threshold, and up to high.
	low, high float64
	// finest is the largest shift of a code, or −MaxShift.
	finest int
}

func (c *Circuit) demands() []demand {
	demands := make([]demand, len(c.Inputs))
	for i := range demands {
		demands[i] = demand{low: math.Inf(1), high: math.Inf(-1), finest: -MaxShift}
	}
	for i, k := range c.Comparators {
		if k.Test == AtLeast {
			d, t := &demands[k.Source], float64(k.Threshold)
			d.thresholds = append(d.thresholds, i)
			// Just below t by more than the smallest float64, which scaling would round to 0.
			below := math.Nextafter(t, math.Inf(-1)) - pow2(-2*MaxShift)
			d.low, d.high = min(d.low, below), max(d.high, t)
		}
	}
	for i, code := range c.Codes {
		if d := &demands[code.Input]; !c.Inputs[code.Input].Categorical() {
			d.codes, d.finest = append(d.codes, i), max(d.finest, code.Shift)
			d.low, d.high = min(d.low, float64(code.Low)*pow2(-code.Shift)), max(d.high, float64(code.High)*pow2(-code.Shift))
		}
	}
	return demands
}

// coveredBy reports whether saturating to f changes no comparator and no code.
func (d demand) coveredBy(f Format) bool {
	r := f.Range()
	return f.Value(r.Low) <= d.low && d.high <= f.Value(r.High)
}

// fit returns the finest format of the given width that covers the demand. One signed bit cannot
// cover both signs, and then gives the sign alone.
func (d demand) fit(width int) Format {
	f := Format{Bits: width, Signed: d.low < 0}
	if d.low > d.high {
		return f
	}
	_, exponent := math.Frexp(max(-d.low, d.high))
	f.Shift = min(width-exponent+1, MaxShift)
	if max(-d.low, d.high) < pow2(-MaxShift) {
		f.Shift = 0 // Only the sign matters.
	}
	if len(d.thresholds) == 0 {
		f.Shift = min(f.Shift, d.finest)
	}
	for tries := 0; tries < 3 && f.Shift > -MaxShift && !d.coveredBy(f); tries++ {
		f.Shift--
	}
	f.Shift = max(f.Shift, -MaxShift)
	return f
}
