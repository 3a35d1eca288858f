package summary

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
	"strconv"

	"github.com/dendra/dendra/train/sweep"
	"github.com/dendra/dendra/train/sweep/store"
)

// Effect is how the score changes with one setting, averaged over the others.
type Effect struct {
	Setting string `json:"setting"`
	// Share is the part of the scores' variance that lies between the levels, less what chance would
	// put there (ω²). It leaves out interactions, so the shares need not add up to 1.
	Share  float64 `json:"share"`
	Levels []Level `json:"levels"`

	axis sweep.Axis
	// column is the setting's place in a result.
	column int
	// starts holds where each level of a range begins, and listed the level of each value of a list.
	starts []float64
	listed map[string]int
}

// Level is one value of a setting, or one part of its range. Only those that have trials are reported.
type Level struct {
	// Value is a value, or LO..HI. A real HI belongs to the next level.
	Value  string  `json:"value"`
	Trials int     `json:"trials"`
	Mean   float64 `json:"mean"`
	Best   float64 `json:"best"`
	// Size is the mean size of the circuits.
	Size float64 `json:"size"`

	// middle is the mean of the setting, and squares the sum of the scores' squares about Mean.
	middle, squares float64
}

// A range, or a list of more than mostLevels numbers, is cut into rangeLevels parts.
const (
	rangeLevels = 6
	mostLevels  = 16
)

type effects []Effect

func newEffects(axes []sweep.Axis) (all effects) {
	for column, a := range axes {
		e := Effect{Setting: a.Name, axis: asRange(a), column: column, listed: map[string]int{}}
		for i, value := range e.axis.Values {
			e.Levels, e.listed[value] = append(e.Levels, Level{Value: value}), i
		}
		if e.axis.Values == nil {
			e.cut()
		}
		all = append(all, e)
	}
	return all
}

// asRange turns a long list of numbers into the range that it covers.
func asRange(a sweep.Axis) sweep.Axis {
	var numbers []float64
	whole := true
	for _, value := range a.Values {
		x, err := strconv.ParseFloat(value, 64)
		if err != nil {
			return a
		}
		numbers, whole = append(numbers, x), whole && x == float64(int64(x))
	}
	if len(numbers) <= mostLevels {
		return a
	}
	slices.Sort(numbers)
	low, high := numbers[0], numbers[len(numbers)-1]
	return sweep.Axis{Name: a.Name, Low: low, High: high, Whole: whole, Log: low > 0 && numbers[len(numbers)/2] < low+(high-low)/4}
}

func (e *Effect) cut() {
	a := e.axis
	e.starts = a.Bins(rangeLevels)
	for i, start := range e.starts {
		end := a.High
		if i+1 < len(e.starts) {
			if end = e.starts[i+1]; a.Whole {
				end--
			}
		}
		value := fmt.Sprintf("%v..%v", start, end)
		if a.Whole && start == end {
			value = fmt.Sprintf("%.0f", start)
		} else if a.Whole {
			value = fmt.Sprintf("%.0f..%.0f", start, end)
		} else if a.High-a.Low > a.High/10 {
			value = fmt.Sprintf("%.3g..%.3g", start, end)
		}
		e.Levels = append(e.Levels, Level{Value: value})
	}
}

// locate returns the level of a result, and its place on a chart.
func (e *Effect) locate(r store.Result) (level int, x float64, ok bool) {
	value := r.Settings[e.column]
	if value == nil {
		return 0, 0, false
	}
	text := fmt.Sprint(value)
	if e.starts == nil {
		level, ok = e.listed[text]
		if !ok {
			level, ok = e.listed["auto"] // a method is stored by the name that auto stood for
		}
		return level, float64(level), ok
	}
	x, err := strconv.ParseFloat(text, 64)
	return max(sort.Search(len(e.starts), func(i int) bool { return e.starts[i] > x })-1, 0), x, err == nil
}

func (all effects) add(r store.Result, size func(store.Result) float64) {
	for i := range all {
		if at, x, ok := all[i].locate(r); ok && r.Figures != nil {
			l := &all[i].Levels[at]
			l.Trials++
			n, off := float64(l.Trials), r.Score-l.Mean
			l.Mean += off / n
			l.squares += off * (r.Score - l.Mean)
			l.Size += (size(r) - l.Size) / n
			l.middle += (x - l.middle) / n
			l.Best = max(l.Best, r.Score)
		}
	}
}

// finish works out the shares, and puts the largest first.
func (all effects) finish() []Effect {
	for i := range all {
		e := &all[i]
		e.Levels = slices.DeleteFunc(e.Levels, func(l Level) bool { return l.Trials == 0 })
		var n, sum, within, between float64
		for _, l := range e.Levels {
			n, sum, within = n+float64(l.Trials), sum+float64(l.Trials)*l.Mean, within+l.squares
		}
		for _, l := range e.Levels {
			between += float64(l.Trials) * (l.Mean - sum/n) * (l.Mean - sum/n)
		}
		if levels := float64(len(e.Levels)); between > 1e-20 {
			noise := within / max(n-levels, 1)
			e.Share = max(0, (between-(levels-1)*noise)/(between+within+noise))
		}
	}
	slices.SortStableFunc(all, func(a, b Effect) int { return cmp.Compare(b.Share, a.Share) })
	return all
}
