package read

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/dendra/dendra/tensor/table"
)

// LabelError says that a column cannot serve as the label. The file itself may be sound.
type LabelError struct{ error }

// labelSlack is room in the label's dictionary for the spellings of a missing value.
const labelSlack = 20

const lastColumn = "the last column"

func (tr *trainer) chooseLabel() error {
	o := tr.options
	switch {
	case o.Unlabelled:
		tr.label = nil
		return nil
	case o.Label != "":
		chosen, err := tr.choose("label", o.Label)
		if err != nil {
			return err
		} else if tr.label = chosen[0]; tr.label == tr.group || tr.label.reason == reasonAsked {
			return fmt.Errorf("the label column %s is also given to --group or --ignore", tr.label)
		}
	case len(tr.columns) == 1:
		return LabelError{errOneColumn}
	case tr.label != nil && tr.label.role == "":
		tr.guessed = "as the format says"
	default:
		tr.label, tr.guessed = nil, lastColumn
		for _, c := range tr.columns {
			if c.role == "" && c.declared < declaredDate && !strings.HasPrefix(c.name, "__index") {
				tr.label = c
			}
		}
		if tr.label == nil {
			return LabelError{errors.New("no column is left for the label")}
		}
		at := slices.IndexFunc(tr.columns, func(c *column) bool { return c.role == "" && isLabelName(c.name) })
		if at >= 0 && !isLabelName(tr.label.name) {
			tr.label, tr.guessed = tr.columns[at], "because of its name"
		}
	}
	tr.label.role, tr.label.reason = Label, ""
	return nil
}

func isLabelName(name string) bool {
	return slices.Contains([]string{"class", "label", "target"}, strings.ToLower(name))
}

// unsure reports whether nothing but its place speaks for the label.
func (tr *trainer) unsure() bool { return tr.guessed == lastColumn && !isLabelName(tr.label.name) }

func (tr *trainer) finishLabel() (*table.Labels, error) {
	c := tr.label
	if c == nil {
		return nil, nil
	}
	if err := tr.checkAllowed(c, c.counts()); err != nil {
		return nil, err
	}
	tr.dropTotal()
	rows := tr.report.Rows
	if !tr.dropUnlabelled(tr.missingLabels()) {
		return nil, tr.labelErrorf("has no values")
	}
	label := c.labels()
	classes := newMatcher(label.Names)
	switch n := len(label.Names); {
	case n == 1:
		return nil, tr.labelErrorf("has the single class %s, and training needs two", table.Quote(label.Names[0]))
	case n > MaxClasses:
		return nil, tr.errManyClasses(nil)
	case c.forced || c.allowed != nil:
	case tr.isContinuous(label.Names):
		return nil, tr.labelErrorf("is continuous, with %d different numbers, and a classifier needs classes", n)
	case !tr.unsure():
	case textReason(c.name, label.Names, label.Counts()) != "":
		return nil, tr.labelErrorf("holds dates or free text")
	case n > 10 && 2*n > tr.report.Rows:
		return nil, tr.labelErrorf("has %d different values in %d rows, which are too many for classes", n, tr.report.Rows)
	}
	if tr.guessed != "" && tr.input.credit == "" {
		advice := "--label picks another"
		if others := tr.candidates(true); len(others) > 0 && tr.unsure() && (isNumber(label.Names[0]) || tr.report.Rows < rows) {
			advice += ", such as " + table.List(others, 3)
		}
		tr.notef("the label is %s (%s), with %s; %s", c, tr.guessed, count(len(label.Names), "class"), advice)
	}
	for _, text := range c.words {
		if k, ok := classes.find(text); ok && label.Names[k] != text {
			tr.notef("the labels %s and %s are read as one class", table.Quote(label.Names[k]), table.Quote(text))
			break
		}
	}
	tr.noteLookalikes(c, label.Names)
	return label, nil
}

// isContinuous reports whether the classes are rather measurements.
func (tr *trainer) isContinuous(names []string) bool {
	whole := true
	for _, name := range names {
		x, ok := tr.label.notation.parse(name)
		if !ok && !isNumber(name) {
			return false
		}
		whole = whole && ok && isWhole(x)
	}
	n, rows := len(names), tr.report.Rows
	if whole {
		return n > 10 && 2*n > rows || n > 30 && tr.unsure()
	}
	return n > 20 || n > 3 && 2*n > rows
}

func isWhole(x float32) bool { return float64(x) == math.Trunc(float64(x)) }

// missingLabels marks the label's words that name no class. Among names, a word such as "NA" is
// one of them if it is about as common as a class.
func (tr *trainer) missingLabels() []bool {
	c, counts := tr.label, tr.label.counts()
	t, missing := tr.tally(c, counts), make([]bool, len(c.words))
	for k, text := range c.words {
		switch {
		case tr.isMissing(c, text, absent):
			missing[k] = true
		case t.words == 0 && t.distinctNumbers > 1:
			missing[k] = tr.isMissing(c, text, absentAmongNumbers)
		case tr.isMissing(c, text, absentUsually):
			classes := t.distinctWords + t.distinctNumbers
			if missing[k] = classes != 1 && 2*counts[k]*classes <= t.words+t.numbers || classes == 0; !missing[k] {
				tr.notef("%s is read as a class, since %s have it; %s leaves them out", table.Quote(text), count(counts[k], "row"), missingFlag(text))
			}
		}
	}
	return missing
}

// dropUnlabelled leaves out the rows whose label is one of the marked words. If that is all of them,
// it leaves them and returns false.
func (f *file) dropUnlabelled(missing []bool) bool {
	first := slices.Index(missing, true)
	if first < 0 {
		return true
	}
	c, dropped := f.label, 0
	drop := make([]bool, f.report.Rows)
	for i, x := range c.values() {
		if drop[i] = missing[wordIndex(x)]; drop[i] {
			dropped++
		}
	}
	if dropped == len(drop) {
		return false
	} else if dropped > 0 {
		advice := ""
		if text := c.words[first]; absenceOf(text) != absent && f.options.absenceOf(text) != absent {
			advice = fmt.Sprintf("; if %s is a class, give --not-missing %s", table.Quote(text), argument(text, "WORD"))
		}
		f.notef("left out %s with no label, from %s %d on%s", count(dropped, "row"), f.place, c.first[first], advice)
		f.dropRows(drop)
	}
	return true
}

// dropTotal leaves out a last row that a spreadsheet's user added to sum up the others.
func (tr *trainer) dropTotal() {
	c := tr.columns[0]
	if c.mode == skip || tr.report.Rows < 3 {
		return
	}
	last := tr.report.Rows - 1
	k := wordIndex(c.values()[last])
	if k >= 0 && slices.Contains([]string{"total", "totals", "grand total", "sum"}, strings.ToLower(c.words[k])) && c.counts()[k] == 1 {
		tr.notef("left out %s %d, which holds totals", tr.place, c.first[k])
		drop := make([]bool, last+1)
		drop[last] = true
		tr.dropRows(drop)
	}
}

// errManyClasses is for a label with too many values. The block, if any, is yet to be gathered.
func (tr *trainer) errManyClasses(b *block) error {
	if b != nil {
		for j, c := range tr.columns {
			if c.mode != skip {
				c.add(b.parts[j].values[:b.rows()], 0)
			}
		}
	}
	if t := tr.tally(tr.label, tr.label.counts()); t.numeric() && !tr.label.forced {
		return tr.labelErrorf("is continuous, with more than the limit of %d classes", MaxClasses)
	}
	return tr.labelErrorf("has more than the limit of %d classes", MaxClasses)
}

func (tr *trainer) labelErrorf(format string, args ...any) error {
	subject, advice := "the label column "+tr.label.String(), ""
	if tr.guessed != "" {
		subject, advice = fmt.Sprintf("%s, taken as the label (%s),", tr.label, tr.guessed), "; name the label with --label"
	}
	if names := tr.candidates(false); len(names) > 0 && !isLabelName(tr.label.name) {
		advice = "; likely columns for --label are " + table.List(names, 5)
	}
	return LabelError{fmt.Errorf("%s %s%s", subject, fmt.Sprintf(format, args...), advice)}
}

// candidates names the other columns that have few values, those of text first.
func (tr *trainer) candidates(onlyText bool) []string {
	const few = 20
	var text, numeric []string
	for _, c := range tr.columns {
		if c.role != "" || onlyText && !c.wordy {
			continue
		}
		seen, values := map[uint32]bool{}, c.values()
		for i := 0; i < len(values) && len(seen) <= few; i += 1 + len(values)>>14 {
			if k := wordIndex(values[i]); values[i] == values[i] || k >= 0 && tr.options.absenceOf(c.words[k]) < absentUsually {
				seen[math.Float32bits(values[i])] = true
			}
		}
		// A sorted file may show one class in the rows that were read.
		if n := len(seen); n > few || n == 0 || n == 1 && (c.mode != asWords || onlyText) || n == len(values) {
			continue
		} else if c.mode == asWords {
			text = append(text, c.name)
		} else {
			numeric = append(numeric, c.name)
		}
	}
	return append(text, numeric...)
}
