package read

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/dendra/dendra/tensor/table"
)

// trainer reads a file whose columns' types and roles are yet to be found.
type trainer struct {
	*file
	group *column
	// guessed says why the label was taken, if nobody named it.
	guessed string
	// blanks holds the words such as "none" that this file has for a missing number.
	blanks map[string]bool
	// groupable holds identifiers that repeat.
	groupable []*column
}

var errNoRows = errors.New("it has a header but no rows")

func (f *file) readToTrain() (*table.Table, error) {
	tr := &trainer{file: f, blanks: map[string]bool{}}
	if f.input.credit != "" {
		f.notef("data: %s", f.input.credit)
	}
	if err := tr.assignRoles(); err != nil {
		return nil, err
	}
	if err := f.gather(tr.learn); err != nil {
		return nil, err
	}
	if f.report.Rows == 0 {
		return nil, errNoRows
	}
	t := &table.Table{Source: f.names()}
	var err error
	if t.Label, err = tr.finishLabel(); err != nil {
		return nil, err
	}
	if t.Group, err = tr.finishGroup(); err != nil {
		return nil, err
	}
	if t.Columns, err = tr.finishFeatures(t.Label); err != nil {
		return nil, err
	}
	t.Rows = f.report.Rows
	tr.reportColumns()
	if len(t.Columns) == 0 && !f.options.Unlabelled {
		return nil, tr.errNoFeatures()
	}
	return t, nil
}

func (tr *trainer) assignRoles() error {
	o := tr.options
	for _, flag := range []struct {
		name    string
		columns []string
		apply   func(*column)
	}{
		{"ignore", o.Ignore, func(c *column) { c.leaveOut(reasonAsked) }},
		{"keep", o.Keep, func(c *column) { c.kept = true }},
		{"categorical", o.Categorical, func(c *column) { c.kept, c.forced = true, true }},
		{"group", optional(o.Group), func(c *column) { c.role, tr.group = Group, c }},
	} {
		chosen, err := tr.choose(flag.name, flag.columns...)
		if err != nil {
			return err
		}
		for _, c := range chosen {
			flag.apply(c)
		}
	}
	if err := tr.chooseLabel(); err != nil {
		return err
	}
	seen := map[string]*column{}
	for _, c := range tr.columns {
		switch {
		case c.role == LeftOut:
			continue
		case c.declared == declaredNested && c.role != "":
			return fmt.Errorf("the %s column %s holds lists or records", c.role, c)
		case c.declared == declaredNested:
			c.leaveOut(reasonNested)
		case c.declared == declaredDate && c.role == "" && !c.kept:
			c.leaveOut(reasonDate)
		case c.role != "" || c.forced || c.wordy || c.declared > declaredNumber || slices.Contains(o.wordy, c.position):
			c.mode = asWords
		default:
			c.mode = asNumbers
		}
		if other := seen[c.name]; other != nil {
			return fmt.Errorf("columns %d and %d are both named %s; rename one, or give --ignore %[2]d", other.position, c.position, c)
		}
		seen[c.name] = c
	}
	return nil
}

func optional(name string) []string {
	if name == "" {
		return nil
	}
	return []string{name}
}

// learn adds a block's words to the columns' dictionaries, and holds those to their limits.
func (tr *trainer) learn(b *block) error {
	for j, c := range tr.columns {
		if c.mode != skip && len(b.parts[j].words) > 0 {
			c.learn(b, &b.parts[j])
		}
	}
	for j, c := range tr.columns {
		switch n := len(c.words); {
		case c.role == Label && n > MaxClasses+labelSlack:
			return tr.errManyClasses(b)
		case c.role == Group && n > MaxGroups:
			return fmt.Errorf("the group column %s has more than the limit of %d values", c, MaxGroups)
		case c.role != "" || n <= MaxCategories:
		case c.kept || c.allowed != nil:
			return fmt.Errorf("column %s has more than the limit of %d categories; leave it out with --ignore", c, MaxCategories)
		default:
			c.add(b.parts[j].values[:b.rows()], 0)
			counts := c.counts()
			if err := tr.checkWords(c, counts, tr.tally(c, counts)); err != nil {
				return err
			}
			tr.leaveOut(c, cmp.Or(textReason(c.name, c.words, counts), reasonMany), 2*n < tr.report.Rows)
		}
	}
	return nil
}

func (tr *trainer) leaveOut(c *column, reason string, repeats bool) {
	if c.leaveOut(reason); repeats && (reason == reasonID || reason == reasonMany) {
		tr.groupable = append(tr.groupable, c)
	}
}

func (tr *trainer) finishGroup() (*table.Labels, error) {
	c := tr.group
	if c == nil {
		return nil, nil
	}
	for k, n := range c.counts() {
		if n > 0 && tr.options.absenceOf(c.words[k]) == absent {
			return nil, tr.at(c.first[k], fmt.Errorf("the group column %s has no value", c))
		}
	}
	return c.labels(), nil
}

// reportColumns fills in the report, with a note for each reason for which columns were left out.
func (tr *trainer) reportColumns() {
	var reasons []string
	left := map[string][]string{}
	for _, c := range tr.columns {
		tr.report.Columns = append(tr.report.Columns, ColumnReport{c.name, c.role, c.reason})
		if c.role == LeftOut && c.reason != reasonAsked && (c.reason != reasonEmpty || !c.unnamed) {
			if left[c.reason] == nil {
				reasons = append(reasons, c.reason)
			}
			left[c.reason] = append(left[c.reason], c.name)
		}
	}
	for _, reason := range reasons {
		advice := "; --keep overrides this"
		if reason == reasonEmpty || reason == reasonNested || reason == reasonMany || reason == reasonNoInput {
			advice = ""
		}
		tr.notef("left out %s (%s)%s", table.List(left[reason], 12), reason, advice)
	}
	if len(tr.groupable) > 0 && tr.group == nil {
		c := tr.groupable[0]
		tr.notef("rows share values of %s, so a held-out score may be too high; --group %s keeps such rows together", c, c.flag())
	}
}

func (tr *trainer) errNoFeatures() error {
	for _, c := range tr.columns {
		if c.role == LeftOut && c.reason != reasonAsked && c.reason != reasonEmpty {
			return fmt.Errorf("no feature is left: %s was left out (%s); --keep %s would use it", c, c.reason, c.flag())
		}
	}
	if len(tr.columns) == 1 {
		return errOneColumn
	}
	return errors.New("no column with values is left besides the label")
}

var errOneColumn = errors.New("it has one column, and training needs a label and a feature; if it has more, give --delimiter")
