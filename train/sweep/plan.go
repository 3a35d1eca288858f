// Package sweep searches the settings of a recipe, scoring each trial by cross-validation.
//
// A [Study] is a folder with a [Plan] and the results so far. Trial i is a pure function of the plan
// and i, so threads, shards and interruptions change no result, and a study can always be resumed or
// extended. [Open] makes or finds a study, [Study.Run] runs it, and [Study.Refit] trains its winner.
// A [Scorer] scores recipes for a search that is driven from outside.
//
// It may import train and its other sub-packages, and tensor/table/read.
package sweep

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/dendra/dendra/tensor/table/read"
	"github.com/dendra/dendra/train"
	"github.com/dendra/dendra/train/cv"
	"github.com/dendra/dendra/train/metrics"
)

// Spec is what a user asks for. What is left at zero takes its default in a new study, and stays as
// it is in one that exists.
type Spec struct {
	// Data lists the data sets. A trial is scored on all, and each counts equally.
	Data []Source
	Read read.Options
	// Set holds the settings that all trials share.
	Set train.Values
	// Vary holds each setting that differs, with its values as [ParseAxis] reads them.
	Vary map[string]string
	// Sampler is Grid, Random or Quasi. The default is Grid if all axes are lists, and else Quasi.
	Sampler string
	// Halving asks for successive halving of a budget: NAME, NAME=LO..HI or NAME=A,B,C. About one
	// trial in Eta goes on to the next rung; the default is 3.
	Halving string
	Eta     int
	// Split has DefaultFolds by default.
	Split cv.Plan
	// Metric ranks the trials. The default follows the setting "score" in Set, and is else accuracy.
	Metric metrics.Score
	// Trials is how many the study is to have. The default is the whole grid, or else DefaultTrials.
	// Zero leaves the number open, for a run that is limited by time.
	Trials *int
	// Open makes zero the default of Trials, unless there is a grid.
	Open bool
	// Note, if set, is told what the user should know.
	Note func(string)
}

// The size of a study that is not a grid, and the folds of any, unless the spec says otherwise.
const (
	DefaultTrials = 100
	DefaultFolds  = 5
)

// Plan decides every trial and its result. It never changes once a study is saved.
type Plan struct {
	// Set holds the settings that were asked for.
	Set train.Values `json:"set"`
	// Axes are in the order of their names.
	Axes []Axis `json:"axes"`
	// Methods holds all the settings, defaults included, for each combination of the axes that choose
	// a method. Those that vary are empty. Later changes to the defaults therefore leave a study alone.
	Methods []train.Values `json:"methods"`
	Sampler string         `json:"sampler"`
	Halving *Halving       `json:"halving,omitempty"`
	Split   cv.Plan        `json:"split"`
	Metric  metrics.Score  `json:"metric"`
	// Seed decides the splits and the sampler.
	Seed int `json:"seed"`
}

// setBasics takes from a spec all that scoring needs.
func (p *Plan) setBasics(spec Spec) (err error) {
	if p.Set, err = canonicalValues(spec.Set); err != nil {
		return err
	}
	goal := cmp.Or(p.Set["score"], string(metrics.Accuracy))
	if !slices.Contains(metrics.ScoreNames(), goal) { // recall: this one counts the false alarms too
		goal = string(metrics.Balanced)
	}
	if p.Metric, err = metrics.ParseScore(cmp.Or(string(spec.Metric), goal)); err != nil {
		return mistakef("--metric: %v", err)
	}
	seed, _ := train.Lookup("seed")
	p.Seed, _ = strconv.Atoi(cmp.Or(p.Set["seed"], seed.Default))
	p.Split = normalSplit(spec.Split, cv.Plan{Folds: DefaultFolds})
	return p.Split.Validate()
}

func newPlan(spec Spec) (*Plan, error) {
	p := &Plan{Sampler: spec.Sampler}
	err := p.setBasics(spec)
	if err != nil {
		return nil, err
	}
	if p.Axes, err = parseAxes(spec.Vary, p.Set); err != nil {
		return nil, err
	}
	if p.Halving, err = parseHalving(spec.Halving, spec.Eta, p.Set, p.Axes); err != nil {
		return nil, err
	}
	if err := p.chooseSampler(); err != nil {
		return nil, err
	}
	if err := p.resolveMethods(); err != nil {
		return nil, err
	}
	return p, p.checkTexts()
}

// normalSplit fills in a split from a default, and gives equal splits equal fields.
func normalSplit(split, fallback cv.Plan) cv.Plan {
	if split.Folds == 0 && split.Holdout == 0 {
		split.Folds, split.Holdout = fallback.Folds, fallback.Holdout
	}
	split.Repeats, split.Ordered = cmp.Or(split.Repeats, fallback.Repeats, 1), split.Ordered || fallback.Ordered
	return split
}

func canonicalValues(given train.Values) (train.Values, error) {
	values := train.Values{}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		s, err := train.Lookup(name)
		if err == nil {
			values[name], err = canonical(s, given[name])
		}
		if err != nil {
			return nil, err
		}
	}
	return values, nil
}

func parseAxes(vary map[string]string, set train.Values) (axes []Axis, err error) {
	for _, name := range slices.Sorted(maps.Keys(vary)) {
		a, err := ParseAxis(name, vary[name])
		if err != nil {
			return nil, fmt.Errorf("--vary: %w", err)
		}
		if _, fixed := set[name]; fixed {
			return nil, mistakef("%s is both set and varied; drop --%[1]s or --vary %[1]s", name)
		}
		axes = append(axes, a)
	}
	return axes, nil
}

// chooseSampler settles the sampler. A grid takes every whole number of a range.
func (p *Plan) chooseSampler() error {
	if p.Sampler == "" {
		if p.Sampler = Quasi; gridSize(p.Axes) > 0 {
			p.Sampler = Grid
		}
	}
	switch names := []string{Grid, Random, Quasi}; {
	case p.Sampler == "halving":
		return mistakef("halving works with any sampler; write --halving evals, or name another budget")
	case !slices.Contains(names, p.Sampler):
		return mistakef("there is no --sampler %q; choose from %s", p.Sampler, strings.Join(names, ", "))
	case p.Sampler != Grid:
		return nil
	}
	for i, a := range p.Axes {
		if a.Values == nil && (!a.Whole || a.Log || p.Axes[i].listSteps(1) != nil) {
			return mistakef("a grid needs the points of %s; write --vary %[1]s:points=5", a)
		}
	}
	if gridSize(p.Axes) == 0 {
		return mistakef("the grid has more than %d points; use --sampler quasi", maxGrid)
	}
	return nil
}

// overlay joins sets of values. The later ones win.
func overlay(sets ...train.Values) train.Values {
	all := train.Values{}
	for _, values := range sets {
		maps.Copy(all, values)
	}
	return all
}

// Columns names the settings that differ between results: the axes, and the budget of halving.
func (p *Plan) Columns() (names []string) {
	for _, a := range p.Axes {
		names = append(names, a.Name)
	}
	if p.Halving != nil {
		names = append(names, p.Halving.Setting)
	}
	return names
}

// varied returns a trial's value for each of Columns.
func (p *Plan) varied(sampler string, trial, rung int) train.Values {
	values := train.Values{}
	for d, value := range draw(sampler, p.Axes, p.Seed, trial) {
		values[p.Axes[d].Name] = value
	}
	if h := p.Halving; h != nil {
		values[h.Setting] = strconv.Itoa(h.Budgets[rung])
	}
	return values
}

// Trial returns all the settings of a trial at a rung. Both count from 0.
func (p *Plan) Trial(trial, rung int) train.Values {
	varied, at := p.varied(p.Sampler, trial, rung), 0
	for _, a := range p.Axes {
		if slices.Contains(choosers, a.Name) {
			at = at*len(a.Values) + slices.Index(a.Values, varied[a.Name])
		}
	}
	values := maps.Clone(p.Methods[at])
	for name, value := range varied {
		if has(values, name) && !slices.Contains(choosers, name) {
			values[name] = value
		}
	}
	return values
}

// cells returns the values of Columns as they are stored: numbers as numbers, and nil where unused.
func (p *Plan) cells(values train.Values) (cells []any) {
	for _, name := range p.Columns() {
		s, _ := train.Lookup(name)
		text, used := values[name]
		switch x, err := strconv.ParseFloat(text, 64); {
		case !used:
			cells = append(cells, nil)
		case err != nil || !numeric(s):
			cells = append(cells, text)
		case s.Kind == reflect.Int:
			cells = append(cells, int64(x))
		default:
			cells = append(cells, x)
		}
	}
	return cells
}

// MostTrials is the size of the grid, or else MaxTrials.
func (p *Plan) MostTrials() int {
	if p.Sampler == Grid {
		return int(min(gridSize(p.Axes), MaxTrials))
	}
	return MaxTrials
}

// validate checks what the rest of the package relies on in a plan that was read from a file.
func (p *Plan) validate() error {
	methods := 1
	for _, a := range p.Axes {
		if slices.Contains(choosers, a.Name) {
			methods *= len(a.Values)
		}
		if len(a.Values) == 0 && (a.Values != nil || a.Low >= a.High) {
			return fmt.Errorf("the axis %s is empty", a.Name)
		}
	}
	h := p.Halving
	if methods == 0 || len(p.Methods) != methods || p.MostTrials() == 0 || h != nil && (h.Eta < 2 || len(h.Budgets) == 0) {
		return fmt.Errorf("its %d axes do not fit its methods, sampler or rungs", len(p.Axes))
	}
	return p.Split.Validate()
}
