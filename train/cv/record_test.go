package cv_test

import (
	"context"
	"encoding/csv"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/dendra/dendra/train"
	"github.com/dendra/dendra/train/cv"
)

func contents(t *testing.T, dir string) map[string]string {
	t.Helper()
	entries, _ := os.ReadDir(dir)
	files := map[string]string{}
	for _, entry := range entries {
		data, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		if err != nil {
			t.Fatal(err)
		}
		files[entry.Name()] = string(data)
	}
	return files
}

func TestSavedFilesAgreeWithTheResult(t *testing.T) {
	data, dir := generated(t, 90, 3), t.TempDir()
	data.Label.Names = []string{"=no", "yes, \"sure\"\n"}
	s, about := mustSplit(t, cv.Plan{Folds: 3, Repeats: 2}, data, 1), cv.Saved{Source: cv.Source{LeftOut: []int32{0, 1, 50}}}
	saved, err := cv.Record(t.Context(), s, recipe(t, quick), cv.Options{}, about, dir, false)
	if err != nil {
		t.Fatal(err)
	}
	opened, err := cv.Open(dir)
	if err != nil || !reflect.DeepEqual(opened.Summary(), saved.Summary()) {
		t.Fatalf("%v: opened %+v, saved %+v", err, opened, saved)
	}
	files := contents(t, dir)
	records, err := csv.NewReader(strings.NewReader(files["predictions.csv"])).ReadAll()
	if err != nil || len(records) != 1+2*90 || strings.Join(records[0], " ") != "split row truth prediction neuron pruned" {
		t.Fatalf("%v: %q", err, records)
	}
	records = records[1:]
	for i, line := range strings.Split(strings.TrimSpace(files["splits.jsonl"]), "\n") {
		var split struct {
			Split       int
			Train, Test []int
		}
		if err := json.Unmarshal([]byte(line), &split); err != nil || split.Split != i {
			t.Fatal(err, line)
		}
		if all := slices.Concat(split.Train, split.Test); len(all) != 90 || slices.Min(all) != 2 || slices.Max(all) != 92 || slices.Contains(all, 50) {
			t.Fatalf("the rows are not those of the file: %s", line)
		}
		_, test := s.Rows(i)
		right := 0.0
		for j, record := range records[:len(test)] {
			if want := []string{strconv.Itoa(i), strconv.Itoa(split.Test[j]), []string{"'=no", data.Label.Names[1]}[data.Label.Index[test[j]]]}; !slices.Equal(record[:3], want) {
				t.Fatalf("got %q, want %q", record, want)
			}
			if record[2] == record[3] {
				right++
			}
		}
		if records = records[len(test):]; right/float64(len(test)) != saved.Outcomes[i].Test().Accuracy {
			t.Errorf("split %d has %v right predictions, and the scores %+v", i, right, saved.Outcomes[i].Test())
		}
	}
	if curves, err := opened.Curves(4); err != nil || len(curves) != 4 || curves[3][len(curves[3])-1].Step != 1000 {
		t.Errorf("%v: %v", err, curves)
	}
}

func TestAnEarlierRunIsNeverLost(t *testing.T) {
	s, dir, r := mustSplit(t, cv.Plan{Folds: 4}, generated(t, 60, 3), 1), filepath.Join(t.TempDir(), "run"), recipe(t, quick)
	interrupted := func(dir string) (*cv.Saved, error) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		return cv.Record(ctx, s, r, cv.Options{Options: train.Options{Threads: 1}, Each: func(*cv.Scored) error { cancel(); return nil }}, cv.Saved{}, dir, true)
	}
	failing := cv.Options{Each: func(*cv.Scored) error { return os.ErrInvalid }}
	if _, err := cv.Record(t.Context(), s, r, failing, cv.Saved{}, dir, false); !errors.Is(err, os.ErrInvalid) || len(contents(t, filepath.Dir(dir))) != 0 {
		t.Fatalf("a failed run gives %v, or leaves a folder", err)
	}
	if _, err := interrupted(dir); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	if partial, err := cv.Open(dir); err != nil || len(partial.Outcomes) != 1 {
		t.Fatalf("an interrupted run saved %+v, %v", partial, err)
	}
	if _, err := cv.Record(t.Context(), s, r, cv.Options{}, cv.Saved{}, dir, true); err != nil {
		t.Fatal(err)
	}
	before := contents(t, dir)
	_, unasked := cv.Record(t.Context(), s, r, cv.Options{}, cv.Saved{}, dir, false)
	_, failed := cv.Record(t.Context(), s, r, failing, cv.Saved{}, dir, true)
	_, stopped := interrupted(dir)
	if unasked == nil || failed == nil || stopped == nil || !reflect.DeepEqual(contents(t, dir), before) {
		t.Errorf("the folder changed: %v, %v, %v", unasked, failed, stopped)
	}
}

func TestFirstFormatStillOpens(t *testing.T) {
	run, err := cv.Open("testdata/v1")
	if err != nil {
		t.Fatal(err)
	}
	_, modelErr := run.Model()
	curves, curvesErr := run.Curves(10)
	_, recipeErr := train.NewRecipe(run.Recipe)
	if err := errors.Join(modelErr, curvesErr, recipeErr); err != nil || len(curves) != 2 || run.Summary().Accuracy != 0.75 {
		t.Errorf("%v: %+v", err, run.Summary())
	}
	if got := cv.ShapeOf(labelled("aaaabbbb", "")).Classes; got != run.Shape.Classes {
		t.Errorf("the digest of the classes is now %s", got)
	}
}

func TestDamagedRunsAreRefused(t *testing.T) {
	sound := contents(t, "testdata/v1")["cv.json"]
	for want, text := range map[string]string{
		"use a newer one": strings.Replace(sound, `"version": 1`, `"version": 2`, 1),
		"unexpected end":  sound[:len(sound)/2],
		"its format":      "{}",
		"no splits":       strings.Replace(sound, `"outcomes"`, `"x"`, 1),
		"not square":      strings.Replace(sound, `"counts"`, `"x"`, 1),
		"incomplete":      strings.Replace(sound, `"stages"`, `"x"`, 1),
	} {
		dir := t.TempDir()
		if err := os.WriteFile(filepath.Join(dir, "cv.json"), []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
		if _, err := cv.Open(dir); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
