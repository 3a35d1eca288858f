// Package compare tests whether methods differ, from their scores on the same splits: pair by pair
// on each data set, and by their ranks over all data sets.
//
// It may import table/read, train/cv and everything that cv may.
package compare

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/dendra/dendra/tensor/table"
	"github.com/dendra/dendra/train/cv"
	"github.com/dendra/dendra/train/metrics"
)

// Options says how to compare.
type Options struct {
	// Control is the method that the others are compared with. By default it is the first.
	Control string
	// FoldBlocks ranks the methods on every split, and not once on each data set. Splits of one data
	// set are not independent, so this overstates the evidence. The LDNM paper does it.
	FoldBlocks bool
}

// Comparison is the outcome of [Compare].
type Comparison struct {
	// Methods starts with the control.
	Methods []string  `json:"methods"`
	Data    []DataSet `json:"data"`
	// Friedman is nil with only one block.
	Friedman   *Friedman `json:"friedman,omitempty"`
	FoldBlocks bool      `json:"fold_blocks"`
	Notes      []string  `json:"notes,omitempty"`
}

// DataSet holds a result for each method, in the order of the comparison's Methods.
type DataSet struct {
	Name    string   `json:"name"`
	Splits  []int    `json:"splits"`
	Results []Result `json:"results"`
}

// Result is how a method did on a data set.
type Result struct {
	Method string `json:"method"`
	metrics.Spread
	// Scores is in the order of the data set's Splits.
	Scores []float64 `json:"scores"`
	// Paired is the method against the control. The control has none.
	Paired *Paired `json:"paired,omitempty"`
	// Run is nil for the scores of another tool.
	Run *cv.Saved `json:"-"`
}

// Compare compares two or more methods. Each must have scores for the same splits of every data set.
//
// Runs are of one data set if their rows have the same classes, whatever their columns or file names.
// Other entries name their data set as its first run does.
func Compare(entries []Entry, o Options) (*Comparison, error) {
	c := &Comparison{FoldBlocks: o.FoldBlocks}
	for _, e := range entries {
		if !slices.Contains(c.Methods, e.Method) {
			c.Methods = append(c.Methods, e.Method)
		}
	}
	sets, err := gather(entries)
	if err != nil {
		return nil, err
	}
	if len(c.Methods) < 2 {
		return nil, errors.New("a comparison needs the scores of two or more methods")
	}
	if o.Control != "" {
		at := slices.Index(c.Methods, o.Control)
		if at < 0 {
			return nil, fmt.Errorf("--control is %s, but the methods are %s", table.Quote(o.Control), table.List(c.Methods, 20))
		}
		c.Methods = slices.Insert(slices.Delete(c.Methods, at, at+1), 0, o.Control)
	}
	var blocks [][]float64
	for _, set := range sets {
		d, err := set.compare(c.Methods)
		if err != nil {
			return nil, err
		}
		c.Data, blocks = append(c.Data, d), append(blocks, d.blocks(o.FoldBlocks)...)
	}
	if len(blocks) > 1 {
		c.Friedman = Rankings(c.Methods, blocks)
	}
	if slices.ContainsFunc(c.Data, func(d DataSet) bool { return d.Results[1].Paired.Interval == nil }) {
		c.Notes = append(c.Notes, "An interval needs two or more splits, and their sizes from a saved run or from the columns train_rows and test_rows.")
	}
	if len(blocks) > len(sets) {
		c.Notes = append(c.Notes, "The Friedman test takes splits as blocks. They share rows, so its p values are too small.")
	}
	return c, nil
}

// entrySet is the entries of one data set.
type entrySet struct {
	name    string
	entries []Entry
}

func (s *entrySet) find(method string) int {
	return slices.IndexFunc(s.entries, func(e Entry) bool { return e.Method == method })
}

// gather sorts the entries into data sets.
func gather(entries []Entry) (sets []*entrySet, err error) {
	named := func(name string) int { return slices.IndexFunc(sets, func(s *entrySet) bool { return s.name == name }) }
	// Files whose rows have the same classes are still different data sets if one method was run on both.
	paths, byPath := map[[2]string]string{}, map[string]bool{}
	for _, e := range entries {
		if e.Run != nil {
			key := [2]string{e.Run.Shape.Classes, e.Method}
			if paths[key] = cmp.Or(paths[key], e.Run.Source.Path); paths[key] != e.Run.Source.Path {
				byPath[key[0]] = true
			}
		}
	}
	place := func(at int, name string, e Entry) {
		if at < 0 {
			at, sets = len(sets), append(sets, &entrySet{name: name})
		}
		if twin := sets[at].find(e.Method); twin >= 0 {
			err = cmp.Or(err, fmt.Errorf("%s and %s both have the method %s on %s; name one, as in NAME=%[2]s",
				sets[at].entries[twin].Origin, e.Origin, table.Quote(e.Method), table.Quote(sets[at].name)))
		}
		sets[at].entries = append(sets[at].entries, e)
	}
	for _, e := range entries {
		if e.Run != nil {
			at := slices.IndexFunc(sets, func(s *entrySet) bool {
				first := s.entries[0].Run
				return first.Shape.Classes == e.Run.Shape.Classes && (!byPath[first.Shape.Classes] || first.Source.Path == e.Run.Source.Path)
			})
			if at < 0 && named(e.Data) >= 0 {
				e.Data = e.Run.Source.Path
			}
			place(at, e.Data, e)
		}
	}
	for _, e := range entries {
		if e.Run == nil && e.Data != "" {
			place(named(e.Data), e.Data, e)
		}
	}
	for _, e := range entries {
		if e.Run == nil && e.Data == "" {
			if len(sets) > 1 {
				return nil, fmt.Errorf("%s needs the column data, since there are %d data sets", e.Origin, len(sets))
			}
			place(len(sets)-1, "data", e)
		}
	}
	return sets, err
}

func (s *entrySet) compare(methods []string) (DataSet, error) {
	first := s.entries[0]
	d, testPerTrain := DataSet{Name: s.name, Splits: slices.Sorted(maps.Keys(first.Scores))}, 0.0
	for _, e := range s.entries {
		if e.Run != nil && e.Run.SplitKey() != first.Run.SplitKey() {
			return d, fmt.Errorf("%s (%s) and %s (%s) were split differently; 'dendra cv --from %[1]s' runs a recipe on the splits of the first",
				first.Origin, first.Run.Describe(), e.Origin, e.Run.Describe())
		}
		if err := cmp.Or(lacks(e, first, s.name), lacks(first, e, s.name)); err != nil {
			return d, err
		}
		testPerTrain = cmp.Or(testPerTrain, e.TestPerTrain)
	}
	for j, method := range methods {
		at := s.find(method)
		if at < 0 {
			return d, fmt.Errorf("the method %s has no scores on the rows of %s, which %s has; every method needs every data set", table.Quote(method), table.Quote(s.name), first.Origin)
		}
		r := Result{Method: method, Run: s.entries[at].Run}
		for _, split := range d.Splits {
			r.Scores = append(r.Scores, s.entries[at].Scores[split])
		}
		if r.Spread = metrics.SpreadOf(r.Scores); j > 0 {
			r.Paired = new(Pair(r.Scores, d.Results[0].Scores, testPerTrain))
		}
		d.Results = append(d.Results, r)
	}
	return d, nil
}

// lacks returns an error if an entry has no score for one of another's splits.
func lacks(e, other Entry, data string) error {
	for _, split := range slices.Sorted(maps.Keys(other.Scores)) {
		if _, ok := e.Scores[split]; !ok {
			return fmt.Errorf("%s has no score of %s for split %d of %s, which %s has; splits count from 0", e.Origin, table.Quote(e.Method), split, table.Quote(data), other.Origin)
		}
	}
	return nil
}

// blocks returns the methods' mean scores, or their scores on each split.
func (d DataSet) blocks(folds bool) [][]float64 {
	blocks := make([][]float64, 1)
	if folds {
		blocks = make([][]float64, len(d.Splits))
	}
	for _, r := range d.Results {
		for i := range blocks {
			score := r.Mean
			if folds {
				score = r.Scores[i]
			}
			blocks[i] = append(blocks[i], score)
		}
	}
	return blocks
}
