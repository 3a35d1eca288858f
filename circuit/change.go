package circuit

import (
	"fmt"
	"slices"

	"github.com/dendra/dendra/kernels"
)

// Change says how many rows get another class when the inputs are quantised.
type Change struct {
	Changed int `json:"changed"`
	Rows    int `json:"rows"`
	// Of says which rows: "training" or "given". It is empty if there were none to count on.
	Of string `json:"of"`
	// AtMost is set if Changed is an upper bound, and Sampled if Rows are only some of the rows.
	AtMost  bool `json:"at_most,omitempty"`
	Sampled bool `json:"sampled,omitempty"`
}

// String says it in a sentence.
func (c Change) String() string {
	if c.Of == "" {
		return "the model keeps no count of its training rows, so how many rows quantisation changes is not known"
	}
	count, rows := fmt.Sprint(c.Changed), c.Of
	if c.AtMost {
		count = "at most " + count
	}
	if c.Sampled {
		rows = "sampled " + rows
	}
	return fmt.Sprintf("quantisation changes the class of %s of %d %s rows", count, c.Rows, rows)
}

// Exact reports whether the count is of all the rows and is no mere bound.
func (c Change) Exact() bool { return c.Of != "" && !c.AtMost && !c.Sampled }

// Measure counts the given rows whose class quantisation changes.
func (q *Fixed) Measure(set kernels.Set, columns [][]float32, rows int) Change {
	before, after := make([]int32, rows), make([]int32, rows)
	NewEvaluator(q.Circuit, set).Classify(columns, before)
	q.Classifier(set)(columns, after)
	change := Change{Rows: rows, Of: "given"}
	for r, class := range before {
		if class != after[r] {
			change.Changed++
		}
	}
	return change
}

// Recall returns what the calibration knows of the training rows whose class quantisation changes.
// It has counts for the calibrated formats and for one width throughout, and otherwise a bound.
func (q *Fixed) Recall() Change {
	cal := q.Calibration
	if cal == nil {
		return Change{}
	}
	if slices.Equal(q.Formats, cal.Formats) {
		return Change{Changed: cal.Changed, Rows: cal.Rows, Of: "training"}
	}
	change := Change{Rows: cal.Sampled, Of: "training", Sampled: cal.Sampled < cal.Rows}
	// A row keeps its class if every comparator and code is as in the circuit, or else as with the
	// calibrated formats. Each of those gives a bound.
	width, uniform, fromExact, fromCalibrated := 0, true, 0, cal.Changed
	for i, d := range q.demands() {
		f := q.Formats[i]
		if q.Inputs[i].Categorical() {
			continue
		}
		uniform = uniform && f == d.fit(f.Bits) && (width == 0 || width == f.Bits)
		width = f.Bits
		fromExact += cal.moved(i, d, f)
		if f != cal.Formats[i] {
			fromCalibrated += cal.moved(i, d, f) + cal.moved(i, d, cal.Formats[i])
		}
	}
	if uniform {
		change.Changed = at(cal.ByWidth, width-1)
		return change
	}
	change.Changed = min(fromExact, fromCalibrated, cal.Sampled)
	change.AtMost = change.Changed > 0
	return change
}

// moved bounds the sampled rows on which a format changes an input's comparators or codes, by the
// count for a surveyed format that is no finer.
func (cal *Calibration) moved(input int, d demand, f Format) int {
	for width := MaxBits; width > 0 && d.coveredBy(f); width-- {
		if surveyed := d.fit(width); surveyed.Shift <= f.Shift && d.coveredBy(surveyed) {
			return at(cal.Moved[input], width-1)
		}
	}
	return cal.Sampled
}

func at(counts []int, i int) int {
	if !within(i, len(counts)) {
		return 0
	}
	return counts[i]
}
