// Package summary reports on a study, during or after a run: as text, CSV, JSON or an HTML page.
//
// It may import train/sweep, train/report and all that they may.
package summary

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dendra/dendra/train"
	"github.com/dendra/dendra/train/metrics"
	"github.com/dendra/dendra/train/sweep"
	"github.com/dendra/dendra/train/sweep/store"
)

// Summary is what a study has found so far. Its size does not grow with the number of trials.
type Summary struct {
	Study *sweep.Study `json:"study"`
	// Finished counts the trials that have a result, and Failed those whose last one is a failure.
	Finished int `json:"finished"`
	Failed   int `json:"failed"`
	// Complete says that every planned trial has run through all its rungs.
	Complete bool          `json:"complete"`
	Rungs    []store.Tally `json:"rungs"`
	// Best lists the top trials, the winner first.
	Best []Trial `json:"best"`
	// Frontier lists, from the smallest up, the trials that score higher than all smaller ones.
	// Size names the measure: comparators, or terms if all models are multithreshold neurons.
	Frontier []Trial  `json:"frontier"`
	Size     string   `json:"size"`
	Effects  []Effect `json:"effects"`
	// Failures holds the first few distinct errors.
	Failures []Failure    `json:"failures,omitempty"`
	Tests    []sweep.Test `json:"tests,omitempty"`
	Caveat   string       `json:"caveat"`

	// sample is an even selection of the trials, and records those that were the best until then.
	sample, records []store.Result
}

// Trial is a result with its settings by name.
type Trial struct {
	store.Result
	Named map[string]any `json:"settings"`
}

// Failure is an error, how many trials had it, and the first of them.
type Failure struct {
	Error  string `json:"error"`
	Trials int    `json:"trials"`
	First  int    `json:"first"`
}

const (
	mostFailures = 5
	mostSampled  = 1500
)

// New sums up a study's results, listing at most top of the best trials.
func New(study *sweep.Study, db *store.DB, top int) (*Summary, error) {
	s := &Summary{Study: study, Size: "terms", Best: []Trial{}, Frontier: []Trial{}}
	if slices.ContainsFunc(study.Methods, func(m train.Values) bool { return m["model"] != "mtn" }) {
		s.Size = "comparators"
	}
	best, err := db.Best(max(top, 1))
	if err != nil {
		return nil, err
	}
	for _, r := range best {
		s.Best = append(s.Best, s.name(r))
	}
	if s.Rungs, err = db.Tallies(study.Rungs()); err != nil {
		return nil, err
	}
	backlog, err := study.Backlog(db, study.Trials)
	if err != nil {
		return nil, err
	}
	s.Complete = backlog.Left(sweep.Shard{}) == 0
	effects := newEffects(study.Axes)
	err = db.EachTrial(func(r store.Result) error {
		if s.add(r); study.Halving == nil {
			effects.add(r, s.size)
		}
		return nil
	})
	if err == nil && study.Halving != nil { // only the lowest rung has a fair sample of the settings
		err = db.EachAt(0, func(r store.Result) error { effects.add(r, s.size); return nil })
	}
	if err != nil {
		return nil, err
	}
	s.Effects = effects.finish()
	s.Caveat = fmt.Sprintf("The best score is optimistic: it is the highest of %d that were all measured on the same rows, so it is partly luck. "+
		"For a fair figure, score the chosen model once on rows that the study has not seen, with --test FILE.", s.Finished-s.Failed)
	s.Tests, err = study.Tests()
	return s, err
}

func (s *Summary) name(r store.Result) Trial {
	t := Trial{r, map[string]any{}}
	for i, name := range s.Study.Columns() {
		if r.Settings[i] != nil {
			t.Named[name] = r.Settings[i]
		}
	}
	return t
}

func (s *Summary) size(r store.Result) float64 {
	if s.Size == "terms" {
		return r.Terms
	}
	return r.Comparators
}

func (s *Summary) add(r store.Result) {
	if s.Finished++; r.Figures == nil {
		s.Failed++
		if at := slices.IndexFunc(s.Failures, func(f Failure) bool { return f.Error == r.Error }); at >= 0 {
			s.Failures[at].Trials++
		} else if len(s.Failures) < mostFailures {
			s.Failures = append(s.Failures, Failure{r.Error, 1, r.Trial})
		}
		return
	}
	// A stride would fall into step with the sampler, and the golden ratio does not.
	if uint64(uint32(s.Finished)*0x9e3779b9)*uint64(s.Rungs[0].Results) < mostSampled<<32 {
		s.sample = append(s.sample, r)
	}
	if r.Rung == s.Best[0].Rung && (s.records == nil || r.Score > s.records[len(s.records)-1].Score) {
		s.records = append(s.records, r)
	}
	s.addToFrontier(r)
}

func (s *Summary) addToFrontier(r store.Result) {
	at, same := slices.BinarySearchFunc(s.Frontier, s.size(r), func(t Trial, size float64) int { return cmp.Compare(s.size(t.Result), size) })
	if same && s.Frontier[at].Score >= r.Score || at > 0 && s.Frontier[at-1].Score >= r.Score {
		return
	}
	beaten := at
	for beaten < len(s.Frontier) && s.Frontier[beaten].Score <= r.Score {
		beaten++
	}
	s.Frontier = slices.Replace(s.Frontier, at, beaten, s.name(r))
}

// state says how far the study has got.
func (s *Summary) state() string {
	text := fmt.Sprintf("%d trials", s.Finished)
	if s.Finished < s.Study.Trials {
		text = fmt.Sprintf("%d of %d trials", s.Finished, s.Study.Trials)
	} else if !s.Complete {
		text += ", with rungs still to run"
	}
	if s.Failed > 0 {
		text += fmt.Sprintf(", %d failed", s.Failed)
	}
	return text
}

// method says how the trials were chosen and scored.
func (s *Summary) method() string {
	var names []string
	for _, d := range s.Study.Data {
		names = append(names, metrics.Plain(d.Name, 60))
	}
	text := fmt.Sprintf("%s on %s of %s; %s sampling", s.Study.Metric.Title(), s.Study.Split, strings.Join(names, ", "), s.Study.Sampler)
	if h := s.Study.Halving; h != nil {
		var rungs []string
		for rung, budget := range h.Budgets {
			rungs = append(rungs, fmt.Sprintf("%d at %d", s.Rungs[rung].Results, budget))
		}
		text += fmt.Sprintf("; halving ran %s %s", strings.Join(rungs, ", "), h.Setting)
	}
	return text
}

// DescribeTest says in a sentence what a test found.
func DescribeTest(t sweep.Test, metric metrics.Score) string {
	return fmt.Sprintf("Trial %d, refitted to %s, has %s %s on the %d test rows of %s.",
		t.Trial, metrics.Plain(t.Data, 60), metrics.Percent(t.Score), metric.Title(), t.Rows, metrics.Plain(t.File, 60))
}
