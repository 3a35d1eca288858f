package sweep

import (
	"encoding/json"
	"maps"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/dendra/dendra/tensor/table"
	"github.com/dendra/dendra/tensor/table/read"
	"github.com/dendra/dendra/train"
	"github.com/dendra/dendra/train/cv"
	"github.com/dendra/dendra/train/metrics"
	"github.com/dendra/dendra/train/sweep/store"
)

func quickSpec(trials int) Spec {
	return Spec{
		Data: []Source{{Path: "sample:wdbc"}}, Split: cv.Plan{Folds: 3}, Trials: &trials,
		Set:  train.Values{"optimizer": "cso", "features": "4", "swarm": "10", "evals": "180"},
		Vary: map[string]string{"dendrites": "1..6", "phi": "0..0.3"},
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func mustRun(t *testing.T, dir string, spec Spec, o Options) *Study {
	t.Helper()
	s, err := Open(dir, spec)
	check(t, err)
	check(t, s.Run(t.Context(), o))
	return s
}

// stored returns all results, without their times.
func stored(t *testing.T, s *Study) (all []store.Result) {
	t.Helper()
	db, err := s.Results()
	check(t, err)
	defer db.Close()
	for rung := range s.Rungs() {
		check(t, db.EachAt(rung, func(r store.Result) error {
			r.Seconds = 0
			all = append(all, r)
			return nil
		}))
	}
	return all
}

func TestHowAStudyIsRunChangesNothing(t *testing.T) {
	const trials = 90 // more than the first wave of halving
	for _, halving := range []string{"", "evals"} {
		spec := func(n int) Spec { s := quickSpec(n); s.Halving = halving; return s }
		want := stored(t, mustRun(t, t.TempDir(), spec(trials), Options{}))
		if promoted := len(want) - trials; halving == "" && promoted != 0 || halving != "" && (promoted < trials/4 || promoted > trials*3/4 || want[len(want)-1].Rung != 2) {
			t.Fatalf("halving %q gives %d results", halving, len(want))
		}
		dir := t.TempDir()
		mustRun(t, dir, spec(10), Options{Options: train.Options{Threads: 1}})
		mustRun(t, dir, Spec{Trials: new(40)}, Options{Shard: Shard{1, 2}})
		mustRun(t, dir, Spec{}, Options{Shard: Shard{0, 5}})
		if got := stored(t, mustRun(t, dir, spec(trials), Options{})); !reflect.DeepEqual(got, want) {
			t.Errorf("halving %q: a study that grew differs", halving)
		}
		dir = t.TempDir()
		var s *Study
		for round := range 9 { // each shard once for each rung
			s = mustRun(t, dir, spec(trials), Options{Shard: Shard{round % 3, 3}})
		}
		if !reflect.DeepEqual(stored(t, s), want) {
			t.Errorf("halving %q: a sharded study differs", halving)
		}
		if _, err := os.Stat(s.path(store.MainFile)); err == nil {
			t.Error("a shard wrote the main file")
		}
	}
}

func mustRead(t *testing.T, path string) *table.Table {
	t.Helper()
	data, _, err := read.File(path, read.Options{})
	check(t, err)
	return data
}

func TestATrialEqualsItsCrossValidation(t *testing.T) {
	spec := quickSpec(4)
	spec.Data, spec.Metric, spec.Set["seed"] = append(spec.Data, Source{Path: "sample:balance-scale"}), metrics.F1, "7"
	s := mustRun(t, t.TempDir(), spec, Options{})
	for _, r := range stored(t, s) {
		values := maps.Clone(spec.Set)
		values["dendrites"], values["phi"] = spell(float64(r.Settings[0].(int64)), true), spell(r.Settings[1].(float64), false)
		recipe, err := train.NewRecipe(values)
		check(t, err)
		mean := 0.0
		for d, source := range spec.Data {
			splits, err := spec.Split.Splits(mustRead(t, source.Path), 7)
			check(t, err)
			run, err := cv.Run(t.Context(), splits, recipe, cv.Options{})
			check(t, err)
			want := run.Test("", metrics.F1)
			if mean += metrics.SpreadOf(want).Mean / 2; !reflect.DeepEqual(r.Splits[d], want) {
				t.Errorf("trial %d has %v on %s, and cv %v", r.Trial, r.Splits[d], source.Path, want)
			}
		}
		if math.Abs(r.Score-mean) > 1e-11 {
			t.Errorf("trial %d has %v, and cv %v", r.Trial, r.Score, mean)
		}
	}
}

func TestDroppingThePreparationChangesNothing(t *testing.T) {
	s, err := Open(t.TempDir(), quickSpec(6))
	check(t, err)
	check(t, s.Run(t.Context(), Options{Shard: Shard{0, 2}}))
	first := s.scorer.parts[0]
	s.scorer.heap.base, s.scorer.heap.room = 0, 0
	runtime.GC()
	if check(t, s.Run(t.Context(), Options{})); s.scorer.parts[0] == first {
		t.Error("nothing was dropped")
	}
	if !reflect.DeepEqual(stored(t, s), stored(t, mustRun(t, t.TempDir(), quickSpec(6), Options{}))) {
		t.Error("the results differ")
	}
}

func TestFailedTrialsAreRecordedAndNeverPromoted(t *testing.T) {
	spec := quickSpec(12)
	spec.Vary["positive"], spec.Halving = "nobody,M", "evals=60,180"
	failed := 0
	for _, r := range stored(t, mustRun(t, t.TempDir(), spec, Options{})) {
		if bad := r.Settings[2] == "nobody"; bad != (r.Figures == nil) || bad != strings.Contains(r.Error, "nobody") || bad && r.Rung > 0 {
			t.Errorf("%+v", r)
		} else if bad {
			failed++
		}
	}
	if failed < 3 || failed > 9 {
		t.Errorf("%d of 12 failed", failed)
	}
}

func TestATimeLimitEndsAnOpenStudy(t *testing.T) {
	spec := quickSpec(0)
	spec.Trials, spec.Open = nil, true
	dir := t.TempDir()
	var got []store.Result
	for limit := 20 * time.Millisecond; got == nil; limit *= 2 {
		got = stored(t, mustRun(t, dir, spec, Options{Options: train.Options{Threads: 1}, Until: time.Now().Add(limit)}))
	}
	if want := stored(t, mustRun(t, t.TempDir(), quickSpec(len(got)), Options{})); !reflect.DeepEqual(got, want) {
		t.Error("a fit that was cut short was recorded")
	}
}

func TestChangesAreRefused(t *testing.T) {
	dir := t.TempDir()
	mustRun(t, dir, quickSpec(1), Options{})
	for want, change := range map[string]func(*Spec){
		"--vary":              func(s *Spec) { s.Vary["phi"] = "0..0.4" },
		"--evals 180":         func(s *Spec) { delete(s.Set, "evals") },
		"--positive":          func(s *Spec) { s.Set["positive"] = "B" },
		"--seed 1":            func(s *Spec) { s.Set["seed"] = "2" },
		"--sampler quasi":     func(s *Spec) { s.Sampler = Random },
		"--halving none":      func(s *Spec) { s.Halving = "evals" },
		"the split 3 folds":   func(s *Spec) { s.Split = cv.Plan{} },
		"--swarm 10":          func(s *Spec) { *s = Spec{Set: train.Values{"swarm": "12"}} },
		"--metric accuracy":   func(s *Spec) { *s = Spec{Metric: metrics.F1} },
		"number of data sets": func(s *Spec) { s.Data = append(s.Data, s.Data...) },
		"has changed": func(s *Spec) {
			s.Data[0].Table = mustRead(t, "sample:wdbc")
			s.Data[0].Table.Columns[29].Values[568] += 0.001
		},
		"read differently": func(s *Spec) { *s = Spec{Read: read.Options{Ignore: []string{"1"}}} },
		"": func(s *Spec) { // other spellings of the same study
			s.Vary["phi"], s.Set["evals"], s.Set["seed"], s.Sampler, s.Split.Repeats = "0.0..3e-1", "1.8e2", "1", Quasi, 1
		},
	} {
		spec := quickSpec(2)
		change(&spec)
		if _, err := Open(dir, spec); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestTwoDifferentStudiesCannotShareAFolder(t *testing.T) {
	dir, other := t.TempDir(), quickSpec(2)
	other.Set["swarm"] = "12"
	late, err := Open(dir, other)
	check(t, err)
	first, err := Open(dir, quickSpec(2))
	check(t, err)
	check(t, first.Save())
	if err := late.Run(t.Context(), Options{}); err == nil || !strings.Contains(err.Error(), "different study") {
		t.Errorf("the later study gives %v", err)
	}
	check(t, first.Run(t.Context(), Options{Shard: Shard{0, 1}}))
	check(t, os.Remove(first.path(PlanFile)))
	if err := late.Run(t.Context(), Options{}); err == nil || !strings.Contains(err.Error(), "another study") {
		t.Errorf("foreign results give %v", err)
	}
}

// rewrite changes a study's plan file, as another version of dendra might have written it.
func rewrite(t *testing.T, s *Study, change func(*Study)) {
	change(s)
	text, err := json.Marshal(s)
	check(t, err)
	check(t, os.WriteFile(s.path(PlanFile), text, 0o666))
}

func TestAStudyKeepsTheDefaultsThatItBeganWith(t *testing.T) {
	spec := quickSpec(3)
	want := stored(t, mustRun(t, t.TempDir(), spec, Options{}))
	spec.Trials = new(1)
	s := mustRun(t, t.TempDir(), spec, Options{})
	rewrite(t, s, func(s *Study) { // then, a swarm of 10 was the default, and there was no --positive
		delete(s.Set, "swarm")
		delete(s.Methods[0], "positive")
		s.Engine = "v0.0.1"
	})
	delete(spec.Set, "swarm")
	spec.Trials = new(3)
	if got := stored(t, mustRun(t, s.Dir, spec, Options{})); !reflect.DeepEqual(got, want) {
		t.Error("the study took today's default")
	}
}

func TestAnEngineThatTrainsDifferentlyIsRefused(t *testing.T) {
	s := mustRun(t, t.TempDir(), quickSpec(2), Options{})
	rewrite(t, s, func(s *Study) { s.Engine, s.Methods[0]["features"] = "v0.0.1", "1" })
	s, err := Open(s.Dir, Spec{Trials: new(3)})
	check(t, err)
	if err := s.Run(t.Context(), Options{}); err == nil || !strings.Contains(err.Error(), "--mix") {
		t.Fatalf("got %v", err)
	}
	if got := stored(t, mustRun(t, s.Dir, Spec{Trials: new(3)}, Options{Mix: true})); len(got) != 3 {
		t.Errorf("with Mix there are %d results", len(got))
	}
}

func TestDamagedPlansAreErrors(t *testing.T) {
	for want, change := range map[string]func(*Study){
		"upgrade dendra": func(s *Study) { s.Version++ },
		"not the plan":   func(s *Study) { s.Data = nil },
		"do not fit":     func(s *Study) { s.Methods = nil },
		"is empty":       func(s *Study) { s.Axes[0].High = 0 },
		"--folds":        func(s *Study) { s.Split.Folds = -1 },
	} {
		s, err := Open(t.TempDir(), quickSpec(1))
		check(t, err)
		rewrite(t, s, change)
		if _, err := Open(s.Dir, Spec{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// The stored study has a main file and an unmerged shard. Nothing here depends on what a trainer learns.
func TestFormat1(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "study")
	check(t, os.CopyFS(dir, os.DirFS("testdata/format1")))
	s, err := Open(dir, Spec{})
	check(t, err)
	before := stored(t, s)
	var want []store.Result
	text, err := os.ReadFile("testdata/format1.json")
	check(t, err)
	check(t, json.Unmarshal(text, &want))
	if len(before) != len(want) {
		t.Fatalf("it has %d results, want %d", len(before), len(want))
	}
	for i, r := range before {
		if want[i].Settings = s.cells(s.Trial(r.Trial, r.Rung)); !reflect.DeepEqual(r, want[i]) {
			t.Errorf("it has %+v, want %+v", r, want[i])
		}
	}
	after := stored(t, mustRun(t, dir, Spec{Trials: new(14)}, Options{Mix: true}))
	for _, r := range before {
		if !slices.ContainsFunc(after, func(kept store.Result) bool { return reflect.DeepEqual(kept, r) }) {
			t.Errorf("extending it lost trial %d", r.Trial)
		}
	}
	if after[13].Trial != 13 {
		t.Errorf("it was not extended: %+v", after[13])
	}
}
