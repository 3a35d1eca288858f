package read

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dendra/dendra/tensor/table"
)

// sort is what a cell is, when its column is taken for numbers.
type sort uint8

const (
	blank sort = iota
	number
	// flawed is meant as a number, but is ambiguous or out of range.
	flawed
	word
)

func (f *file) sort(c *column, text string) sort {
	if _, ok := c.notation.parse(text); ok {
		return number
	} else if f.options.absenceOf(text) != present {
		return blank
	} else if c.notation.flaw(text) != "" {
		return flawed
	}
	return word
}

// tally counts a column's cells, and how many different ones there are.
type tally struct{ numbers, words, distinctNumbers, distinctWords int }

func (t *tally) add(s sort, rows int) {
	switch {
	case rows == 0 || s == blank:
	case s == word:
		t.words, t.distinctWords = t.words+rows, t.distinctWords+1
	default:
		t.numbers, t.distinctNumbers = t.numbers+rows, t.distinctNumbers+1
	}
}

// numeric reports whether the column is one of numbers, so that any word in it is a mistake. The
// others hold categories such as 2, 3, 4 and "5more".
func (t tally) numeric() bool {
	switch {
	case t.numbers == 0:
		return t.words == 0
	case t.words <= 1 && t.numbers > t.words, 19*t.words < t.numbers:
		return true
	case t.distinctNumbers > max(10, 4*t.distinctWords):
		return true
	}
	return t.distinctWords < 20 && t.numbers > t.words && 2*t.distinctNumbers > t.numbers
}

func (f *file) tally(c *column, counts []int) (t tally) {
	for k, n := range counts {
		t.add(f.sort(c, c.words[k]), n)
	}
	if c.mode == asNumbers && t != (tally{}) {
		enough, seen := 4*t.distinctWords+40, map[float32]bool{}
		for _, x := range c.values() {
			if x == x {
				if t.numbers++; len(seen) < enough {
					seen[x] = true
				}
			}
		}
		t.distinctNumbers += len(seen)
	}
	return t
}

// isNumeric settles a column's type.
func (c *column) isNumeric(t tally) bool {
	return !c.forced && (c.declared == declaredNumber || c.declared == undeclared && t.numeric())
}

// checkWords returns an error for the first word that does not belong in its column.
func (f *file) checkWords(c *column, counts []int, t tally) error {
	numeric, units, common := c.isNumeric(t), map[string]int{}, ""
	for k, text := range c.words {
		if counts[k] == 0 {
			continue
		}
		if s := f.sort(c, text); numeric && s >= flawed {
			advice := fmt.Sprintf("; correct it, or give %s or --categorical %s", missingFlag(text), c.flag())
			return f.errNotNumber(c, text, c.first[k], advice)
		}
		if u := unit(text); u != "" && !numeric {
			if units[u]++; units[u] > units[common] {
				common = u
			}
		}
	}
	if n := units[common]; !c.kept && c.allowed == nil && n > 12 && 5*n > 4*t.distinctWords {
		k := slices.IndexFunc(c.words, func(text string) bool { return unit(text) == common })
		return f.at(c.first[k], fmt.Errorf("column %s holds numbers with a unit, such as %s; remove the unit, or give --categorical %[3]s or --ignore %[3]s",
			c, table.Quote(c.words[k]), c.flag()))
	}
	return nil
}

// errNotNumber describes a cell of a numeric column. The advice is for one that is a plain word.
func (f *file) errNotNumber(c *column, text string, line int, advice string) error {
	flaw := c.notation.flaw(text)
	switch {
	case !f.localised && isNumber(text) && strings.Contains(text, ","):
		flaw = "has a comma, which a number in this format cannot have"
	case flaw != "":
	case text == c.name:
		flaw = "repeats the header; remove that " + f.place
	case line == f.firstLine && f.headerless && f.options.Header == "":
		flaw = "is not a number; if this " + f.place + " is the header, give --header yes"
	default:
		flaw = "is not a number" + advice
	}
	return f.at(line, fmt.Errorf("column %s: %s %s", c, table.Quote(text), flaw))
}

// checkAllowed returns an error for the first value that the format's header does not list.
func (f *file) checkAllowed(c *column, counts []int) error {
	if c.allowed == nil {
		return nil
	}
	allowed := newMatcher(c.allowed)
	for k, text := range c.words {
		if _, ok := allowed.find(text); !ok && counts[k] > 0 && f.options.absenceOf(text) < absentUsually {
			return f.at(c.first[k], fmt.Errorf("column %s: %s is not one of its declared values, %s", c, table.Quote(text), table.List(c.allowed, 8)))
		}
	}
	return nil
}

// lateWordsError is for columns that began as numbers and went on as categories. The spelling of
// those numbers is gone, so the file must be read again.
type lateWordsError struct {
	error
	positions []int
}

// finishFeatures gives each remaining column its type, or leaves it out.
func (tr *trainer) finishFeatures(label *table.Labels) (features []table.Column, err error) {
	var late *lateWordsError
	var open []*column
	counts, tallies := make([][]int, len(tr.columns)), make([]tally, len(tr.columns))
	for j, c := range tr.columns {
		if c.role != "" {
			continue
		}
		open, counts[j] = append(open, c), c.counts()
		tallies[j] = tr.tally(c, counts[j])
		if err := tr.checkWords(c, counts[j], tallies[j]); err != nil {
			return nil, err
		} else if err := tr.checkAllowed(c, counts[j]); err != nil {
			return nil, err
		}
		// A column of nothing but words such as "none" and "-" has those as its categories.
		if c.isNumeric(tallies[j]) && (tallies[j].numbers > 0 || hasValue(c.values())) {
			tr.toNumbers(c, counts[j])
		} else if c.mode == asNumbers && hasValue(c.values()) {
			if late == nil {
				late = &lateWordsError{error: fmt.Errorf("column %s starts with numbers and goes on with words; give --categorical %s", c, c.flag())}
			}
			late.positions = append(late.positions, c.position)
		}
	}
	if late != nil {
		return nil, late
	}
	for _, c := range open {
		feature := table.Column{Name: c.name, Values: c.values()}
		if c.role != Numeric {
			feature.Categories = tr.toCategories(c, counts[c.position-1])
		}
		if reason, repeats := tr.leak(c, &feature, label, len(open) == 1); reason != "" {
			tr.leaveOut(c, reason, repeats)
			continue
		}
		if features = append(features, feature); c.role == Categorical {
			tr.noteCategories(c, feature.Categories, tallies[c.position-1])
		} else {
			tr.noteBorrowed(c)
		}
	}
	return features, nil
}

func (tr *trainer) toNumbers(c *column, counts []int) {
	to := make([]float32, len(c.words))
	for k, text := range c.words {
		var ok bool
		if to[k], ok = c.notation.parse(text); !ok {
			if to[k] = table.Missing(); counts[k] > 0 && !tr.blanks[text] {
				if tr.blanks[text] = true; tr.options.absenceOf(text) == absentAmongNumbers {
					tr.notef("%s among numbers is read as a missing value, as in column %s on %s %d", table.Quote(text), c, tr.place, c.first[k])
				}
			}
		}
	}
	translate(c.values(), to)
	c.role = Numeric
}

func hasValue(values []float32) bool {
	return slices.ContainsFunc(values, func(x float32) bool { return x == x })
}

// toCategories numbers a column's words. One such as "none" is a category, unless the file has it
// for a missing number.
func (tr *trainer) toCategories(c *column, counts []int) []string {
	for k, text := range c.words {
		if tr.isMissing(c, text, absentUsually) || tr.blanks[text] && c.allowed == nil && !c.forced {
			counts[k] = 0
		}
	}
	names, to := c.sorted(counts)
	translate(c.values(), to)
	c.role = Categorical
	return names
}

// isMissing reports whether text is at least so sure a sign of a missing value, and not a declared value.
func (f *file) isMissing(c *column, text string, least absence) bool {
	a := f.options.absenceOf(text)
	return a == absent || a >= least && !slices.Contains(c.allowed, text)
}

func (tr *trainer) noteCategories(c *column, names []string, t tally) {
	at := slices.IndexFunc(names, func(name string) bool { return tr.sort(c, name) == word })
	if at >= 0 && t.numbers > 0 && c.declared == undeclared && !c.forced {
		tr.notef("column %s has both numbers and words such as %s, so all are read as categories", c, table.Quote(names[at]))
	}
	tr.noteLookalikes(c, names)
}

func (f *file) noteLookalikes(c *column, names []string) {
	if a, b, found := lookalikes(names); found {
		f.notef("column %s has both %s and %s, which are kept apart although they differ only in letter case, width or a period",
			c, table.Quote(a), table.Quote(b))
	}
}
