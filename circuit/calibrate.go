package circuit

import (
	"errors"
	"math/bits"
	"slices"

	"github.com/dendra/dendra/kernels"
	"github.com/dendra/dendra/tensor"
)

// Calibration is what showing and exporting a circuit need to know of its training rows. It holds
// counts, and no row.
type Calibration struct {
	Rows int `json:"rows"`
	// Covered counts the rows on which each dendrite fires, and Wrong those of them on which its
	// [Circuit.Claim] is false. In a RuleList a row counts only if the list gives it the dendrite's
	// class, and one more entry, at the end, is for the rows on which none fires.
	Covered []int `json:"covered"`
	Wrong   []int `json:"wrong"`
	// Formats holds the narrowest formats found that change no row's class, and Changed the rows
	// that they change all the same, which is 0 unless MaxBits is too few.
	Formats []Format `json:"formats"`
	Changed int      `json:"changed,omitempty"`
	// Sampled is the number of rows that ByWidth and Moved were counted on.
	Sampled int `json:"sampled"`
	// ByWidth[n−1] counts the rows whose class changes when every number has n bits. Moved[i][n−1]
	// is at least the number of rows on which input i, at n bits, changes a comparator or code.
	// The lists leave out their last zeros.
	ByWidth []int   `json:"by_width,omitempty"`
	Moved   [][]int `json:"moved,omitempty"`
	// Histogram is set for a circuit with just one sum.
	Histogram *Histogram `json:"histogram,omitempty"`
}

// Histogram counts a sample of each class's rows along a sum. Bin b starts at Low + b × Step, and
// the first and last bins also take whatever lies beyond them.
type Histogram struct {
	Low    int64   `json:"low"`
	Step   int64   `json:"step"`
	Counts [][]int `json:"counts"`
}

// HistogramBins is the length of each class's counts in a Histogram.
const HistogramBins = 56

// Calibrate records how the circuit meets its training rows. Call it last, after Simplify. The
// columns match [Circuit.Fields], and the labels are indices into Classes.
//
// It takes a few passes of the evaluator, and memory that does not grow with the rows.
func (c *Circuit) Calibrate(set kernels.Set, columns [][]float32, labels []int32) {
	c.Calibration = nil
	if len(labels) == 0 {
		return
	}
	cal, f := &Calibration{Rows: len(labels)}, newFront(c, set)
	cal.Covered, cal.Wrong = f.coverage(columns, labels)
	s := newSearch(f, columns, len(labels))
	cal.Formats, cal.Changed = s.narrowest()
	s.survey(cal)
	if len(c.Sums) == 1 {
		cal.Histogram = c.histogram(columns, labels)
	}
	c.Calibration = cal
}

// Claim returns what dendrite i says of its rows: that they are of a class or, if against is set,
// that they are not. In a Vote it is about the class whose weight stands furthest from the median.
func (c *Circuit) Claim(i int) (class int, against bool) {
	d := c.Dendrites[i]
	if c.Decision == RuleList {
		return d.Class, false
	}
	sorted := slices.Clone(d.Weights)
	slices.Sort(sorted)
	last := len(sorted) - 1
	if int64(sorted[last])+int64(sorted[0]) < int64(sorted[last/2])+int64(sorted[(last+1)/2]) {
		return slices.Index(d.Weights, sorted[0]), true
	}
	return slices.Index(d.Weights, sorted[last]), false
}

// firstRows returns the plane of the first n rows of a tile.
func firstRows(n int) (p plane) {
	for lane := range p {
		p[lane] = uint32(uint64(1)<<((min(n, tileRows)-lane+tensor.Lanes-1)/tensor.Lanes) - 1)
	}
	return p
}

// count returns the number of rows that are in both planes.
func (p *plane) count(q *plane) (n int) {
	for lane := 0; lane < tensor.Lanes; lane += 2 {
		n += bits.OnesCount64(uint64(p[lane]&q[lane]) | uint64(p[lane+1]&q[lane+1])<<32)
	}
	return n
}

// covering returns the planes of the rows that [Calibration.Covered] counts.
func (b *builder) covering(fired []int32) []int32 {
	if b.Decision == Vote {
		return fired
	}
	answer, taken := b.firstMatch(fired), int32(zeros)
	for i, d := range b.Dendrites {
		taken = b.or(taken, fired[i])
		for at, bit := range answer {
			fired[i] = b.and(fired[i], b.xor(bit, int32(^d.Class>>at&1)))
		}
	}
	return append(fired, b.not(taken))
}

func (f *front) coverage(columns [][]float32, labels []int32) (covered, wrong []int) {
	p := newProgram(f.Circuit, (*builder).covering)
	classes, against := slices.Repeat([]int{f.Default}, len(p.outputs)), make([]bool, len(p.outputs))
	for i := range f.Dendrites {
		classes[i], against[i] = f.Claim(i)
	}
	t, byClass := f.newTile(p.planes), make([]plane, len(f.Classes))
	covered, wrong = make([]int, len(classes)), make([]int, len(classes))
	for start := 0; start < len(labels); start += tileRows {
		end := min(start+tileRows, len(labels))
		f.load(t, columns, start, end)
		p.run(f.set, t)
		clear(byClass)
		for row, label := range labels[start:end] {
			byClass[label][uint(row)%tensor.Lanes] |= 1 << (uint(row) / tensor.Lanes % 32)
		}
		rows := firstRows(end - start)
		for i, output := range p.outputs {
			all, inClass := t.plane(int(output)).count(&rows), t.plane(int(output)).count(&byClass[classes[i]])
			if covered[i] += all; against[i] {
				wrong[i] += inClass
			} else {
				wrong[i] += all - inClass
			}
		}
	}
	return covered, wrong
}

// spread returns the ith of n rows that are scattered over all the rows, with no fixed stride that
// a table's own period could match.
func spread(i, n, rows int) int {
	start, end := int(int64(i)*int64(rows)/int64(n)), int(int64(i+1)*int64(rows)/int64(n))
	return start + int(uint32(i)*0x9e3779b9>>8)%(end-start)
}

func (c *Circuit) histogram(columns [][]float32, labels []int32) *Histogram {
	const most = 2048
	p := newSumPlan(c)
	sums, x, signals := make([]int64, min(len(labels), most)), make([]float32, len(c.Inputs)), make([]int64, p.size)
	for i := range sums {
		row := spread(i, len(sums), len(labels))
		for j := range x {
			x[j] = columns[j][row]
		}
		p.addSums(x, signals)
		sums[i] = signals[0]
	}
	// The axis spans the thresholds and all but the outermost rows.
	sorted := slices.Clone(sums)
	slices.Sort(sorted)
	axis, whole := Range{sorted[len(sums)/100], sorted[len(sums)-1-len(sums)/100]}, c.SumRange(0)
	for _, k := range c.Comparators {
		if k.Test == SumAtLeast {
			axis = axis.join(Range{whole.Clamp(k.Level - 1), whole.Clamp(k.Level)})
		}
	}
	room := (axis.High - axis.Low) / 32
	axis = Range{whole.Clamp(axis.Low - room), whole.Clamp(axis.High + room)}
	h := &Histogram{Low: axis.Low, Step: (axis.High-axis.Low)/HistogramBins + 1, Counts: make([][]int, len(c.Classes))}
	for k := range h.Counts {
		h.Counts[k] = make([]int, HistogramBins)
	}
	for i, sum := range sums {
		h.Counts[labels[spread(i, len(sums), len(labels))]][(axis.Clamp(sum)-h.Low)/h.Step]++
	}
	return h
}

func (c *Circuit) checkCalibration() error {
	cal := c.Calibration
	if cal == nil {
		return nil
	}
	rules := len(c.Dendrites)
	if c.Decision == RuleList {
		rules++
	}
	counts := append([][]int{cal.Covered, cal.Wrong, cal.ByWidth, {cal.Changed, cal.Sampled}}, cal.Moved...)
	fits := cal.Sampled > 0 && len(cal.Covered) == rules && len(cal.Wrong) == rules && len(cal.Moved) == len(c.Inputs)
	if h := cal.Histogram; h != nil {
		counts = append(counts, h.Counts...)
		fits = fits && len(c.Sums) == 1 && h.Step > 0 && bounded(h.Low, MaxSum) && len(h.Counts) == len(c.Classes) &&
			!slices.ContainsFunc(h.Counts, func(bins []int) bool { return len(bins) != HistogramBins })
	}
	for _, list := range counts {
		fits = fits && !slices.ContainsFunc(list, func(n int) bool { return n < 0 || n > cal.Rows })
	}
	if !fits {
		return errors.New("its calibration does not fit it")
	}
	_, err := c.Quantise(cal.Formats)
	return err
}
