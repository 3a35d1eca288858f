// Package cv estimates how well a recipe does on rows that it was not fitted to.
//
// A [Plan] makes [Splits] of a table, and [Run] fits a recipe to each. A fit sees only its training
// rows, so medians, scaling, feature selection and class order are all fitted inside the split.
//
// It may import train and everything that train may.
package cv

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/dendra/dendra/tensor/table"
	"github.com/dendra/dendra/train"
)

// MaxSplits is the most splits that a plan may have.
const MaxSplits = 100_000

// ErrTooSmall is wrapped by the error for a table with too few rows or groups for a plan.
var ErrTooSmall = errors.New("the table is too small to split")

// Plan says how to split a table. Exactly one of Folds and Holdout is set.
//
// Splits are random and stratified: each part gets its share of every class. If the table has a
// Group, whole groups are dealt, and the classes are as even as they allow.
type Plan struct {
	// Folds is the number of parts, each of which is tested once.
	Folds int `json:"folds,omitempty"`
	// Holdout is the share of the rows to test on.
	Holdout float64 `json:"holdout,omitempty"`
	// Repeats is how often the rows are dealt. 0 means once.
	Repeats int `json:"repeats,omitempty"`
	// Ordered is for rows in time order: every test row comes after all its training rows. A holdout
	// is the last rows. Folds cut the table into Folds+1 blocks, and test each but the first. Training
	// rows whose group is in the test part are left out.
	Ordered bool `json:"ordered,omitempty"`
}

// Validate returns a [*train.SettingError] unless the plan makes sense.
func (p Plan) Validate() error {
	var problem string
	switch {
	case p.Folds != 0 && p.Holdout != 0:
		problem = "give --folds or --holdout, not both"
	case p.Holdout != 0 && !(p.Holdout > 0 && p.Holdout < 1):
		problem = fmt.Sprintf("--holdout is %v, but must be the share of rows to test on, between 0 and 1, such as 0.25", p.Holdout)
	case p.Holdout == 0 && p.Folds == 0:
		problem = "--folds must be at least 2, or --holdout between 0 and 1"
	case p.Holdout == 0 && p.Folds < 2:
		problem = fmt.Sprintf("--folds is %d, but must be at least 2", p.Folds)
	case p.Repeats < 0:
		problem = fmt.Sprintf("--repeats is %d, but must be at least 1", p.Repeats)
	case p.Ordered && p.Repeats > 1:
		problem = "--ordered has only one way to split, so it takes no --repeats"
	case max(p.Folds, p.Repeats) > MaxSplits || p.Len() > MaxSplits:
		problem = fmt.Sprintf("--folds times --repeats may be at most %d", MaxSplits)
	default:
		return nil
	}
	return &train.SettingError{Message: problem}
}

// Len is the number of splits.
func (p Plan) Len() int { return p.perRepeat() * max(p.Repeats, 1) }

func (p Plan) perRepeat() int { return max(p.Folds, 1) }

// String describes the plan, as in "3 × 10 folds".
func (p Plan) String() string {
	text := fmt.Sprintf("%d folds", p.Folds)
	if p.Folds == 0 {
		text = fmt.Sprintf("%.4g%% holdout", 100*p.Holdout)
	}
	if p.Repeats > 1 {
		text = fmt.Sprintf("%d × %s", p.Repeats, text)
	}
	if p.Ordered {
		text += " in row order"
	}
	return text
}

// Splits is a plan's splits of one table, numbered from 0 with the folds of a repeat side by side.
// It makes each when asked, and is safe for concurrent use.
type Splits struct {
	Plan  Plan
	Table *table.Table
	Seed  int
	// Notes holds what the user should know, such as a class that is rarer than the folds.
	Notes []string

	counts []int // rows in each class
	groups []group

	mutex  sync.Mutex
	repeat int
	dealt  []int32 // the fold of each row in that repeat
}

// Splits returns the splits, which depend on nothing but the plan, the seed, and each row's class
// and group. More repeats add splits and leave the first ones as they are.
func (p Plan) Splits(t *table.Table, seed int) (*Splits, error) {
	if err := p.Validate(); err != nil {
		return nil, err
	}
	if t == nil || t.Label == nil {
		return nil, errors.New("splitting needs a table with a label")
	}
	if err := (&table.Table{Rows: t.Rows, Label: t.Label, Group: t.Group}).Validate(); err != nil {
		return nil, err
	}
	s := &Splits{Plan: p, Table: t, Seed: seed, counts: make([]int, len(t.Label.Names))}
	for _, class := range t.Label.Index {
		s.counts[class]++
	}
	if t.Group != nil && !p.Ordered {
		s.groups = groupsOf(t)
	}
	if err := s.checkSize(); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrTooSmall, err)
	}
	s.noteRareClasses()
	return s, nil
}

func (s *Splits) checkSize() error {
	t, p := s.Table, s.Plan
	parts := max(p.Folds, 2)
	if p.Ordered {
		parts = p.perRepeat() + 1
	}
	switch {
	case t.Rows < max(parts, 3):
		return fmt.Errorf("it has %d rows, and needs %d for %s", t.Rows, max(parts, 3), p)
	case s.groups != nil && len(s.groups) < parts:
		return fmt.Errorf("%s has %d groups, and needs %d for %s", table.Quote(t.Group.Name), len(s.groups), parts, p)
	case p.Ordered && t.Group != nil:
		for i := range s.Len() {
			if training, _ := s.Rows(i); len(training) == 0 {
				return fmt.Errorf("split %d has no training rows, because every earlier group of %s comes again in its test rows", i, table.Quote(t.Group.Name))
			}
		}
	case p.Folds == 0 && s.groups == nil && !p.Ordered && slices.Max(s.counts) < 2:
		return errors.New("no class has two rows")
	}
	return nil
}

func (s *Splits) noteRareClasses() {
	var rare []string
	for class, count := range s.counts {
		if count > 0 && (count < s.Plan.Folds || s.Plan.Folds == 0 && (count == 1 || float64(count)*s.Plan.Holdout < 1)) {
			rare = append(rare, s.Table.Label.Names[class])
		}
	}
	if rare == nil {
		return
	}
	who, cause := "class "+table.List(rare, 5)+" has", fmt.Sprintf("fewer rows than the %d folds", s.Plan.Folds)
	if len(rare) > 1 {
		who = "classes " + table.List(rare, 5) + " have"
	}
	if s.Plan.Folds == 0 {
		cause = "too few rows for the holdout"
	}
	s.Notes = append(s.Notes, fmt.Sprintf("%s %s; a split's balanced accuracy and F1 cover only the classes in its test part", who, cause))
}

// Len is the number of splits.
func (s *Splits) Len() int { return s.Plan.Len() }

// Rows returns the training and test rows of a split, each in rising order and never empty.
func (s *Splits) Rows(split int) (training, test []int32) {
	if s.Plan.Ordered {
		return s.inOrder(split)
	}
	folds, fold := s.foldsOf(split/s.Plan.perRepeat()), int32(split%s.Plan.perRepeat())
	tested := 0
	for _, f := range folds {
		if f == fold {
			tested++
		}
	}
	training, test = make([]int32, 0, len(folds)-tested), make([]int32, 0, tested)
	for row, f := range folds {
		if f == fold {
			test = append(test, int32(row))
		} else {
			training = append(training, int32(row))
		}
	}
	return training, test
}

// foldsOf returns each row's fold in a repeat. A holdout is fold 0 of two.
func (s *Splits) foldsOf(repeat int) []int32 {
	if s.Plan.Folds == 0 {
		return s.deal(repeat)
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.dealt == nil || s.repeat != repeat {
		s.repeat, s.dealt = repeat, s.deal(repeat)
	}
	return s.dealt
}
