package sweep

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/dendra/dendra/models"
	"github.com/dendra/dendra/tensor/table"
	"github.com/dendra/dendra/tensor/table/read"
	"github.com/dendra/dendra/train"
	"github.com/dendra/dendra/train/metrics"
	"github.com/dendra/dendra/train/sweep/store"
)

// Winner, in place of a trial's number, stands for the best one.
const Winner = -1

// Refit is a trial that was trained again on all rows of a data set.
type Refit struct {
	*train.Result
	// Trial is its result in the study, and Data the position of the data set.
	Trial store.Result
	Data  int
}

// FindData returns the position of a data set that is given by its name, its file's name or its
// number from 1. A study with one data set needs no name.
func (s *Study) FindData(name string) (int, error) {
	var names []string
	for i, d := range s.Data {
		if names = append(names, d.Name); name == "" && len(s.Data) == 1 || name == d.Name || name == strconv.Itoa(i+1) {
			return i, nil
		}
	}
	for i, d := range s.Data {
		if filepath.Base(d.Name) == name && !slices.ContainsFunc(names[i+1:], func(n string) bool { return filepath.Base(n) == name }) {
			return i, nil
		}
	}
	return 0, mistakef("choose a data set of the study with --data: %s, or its number from 1", table.List(names, 12))
}

// Uses says whether a file is the study's plan, results or data, or one of some further files.
func (s *Study) Uses(path string, further ...string) bool {
	needed := append([]string{s.path(PlanFile), s.path(store.MainFile)}, further...)
	for _, d := range s.Data {
		source, _ := d.find(s.Dir)
		needed = append(needed, source.Path)
	}
	there, err := os.Stat(path)
	return err == nil && slices.ContainsFunc(needed, func(other string) bool {
		info, err := os.Stat(other)
		return err == nil && os.SameFile(there, info)
	})
}

// Refit trains a trial's recipe on all rows of a data set. With halving it takes the largest budget.
func (s *Study) Refit(ctx context.Context, trial, data int, o train.Options) (*Refit, error) {
	chosen, err := s.choose(trial)
	if err != nil {
		return nil, err
	}
	if err := s.load(nil); err != nil {
		return nil, err
	}
	recipe, err := train.NewRecipe(s.Trial(chosen.Trial, s.Rungs()-1))
	if err != nil {
		return nil, err
	}
	fit, err := train.Fit(ctx, s.tables[data], recipe, o)
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return nil, err
	}
	return &Refit{fit, chosen, data}, nil
}

func (s *Study) choose(trial int) (store.Result, error) {
	db, err := s.Results()
	if err != nil {
		return store.Result{}, err
	}
	defer db.Close()
	find, none := db.Trial, fmt.Errorf("the study has no result for trial %d", trial)
	if trial == Winner {
		if b, err := s.Backlog(db, s.Trials); err == nil && b.Left(Shard{}) > 0 {
			s.note("the study is not finished, so this is only the best trial so far")
		}
		find, none = func(int) ([]store.Result, error) { return db.Best(1) }, errors.New("no trial of the study has a score yet")
	}
	results, err := find(trial)
	if err != nil || results == nil {
		return store.Result{}, cmp.Or(err, none)
	}
	chosen := results[len(results)-1]
	if chosen.Figures == nil {
		return chosen, fmt.Errorf("trial %d failed: %s", trial, chosen.Error)
	}
	return chosen, nil
}

// Test is the score of a chosen model on rows that took no part in the study.
type Test struct {
	File  string `json:"file"`
	Rows  int    `json:"rows"`
	Trial int    `json:"trial"`
	// Data names the data set that the model was trained on.
	Data string `json:"data"`
	// Score is in the study's metric.
	Score float64 `json:"score"`
	metrics.Scores
}

// Test scores a refitted trial on a separate data set, and records that in the study.
//
// A score that helps to choose among trials is no longer a fair estimate. So once some rows have tested
// one trial, they are refused for any other.
func (s *Study) Test(r *Refit, source Source, o train.Options) (*Test, error) {
	training := s.tables[r.Data]
	t, err := s.readTest(source, training)
	if err != nil {
		return nil, err
	}
	key := contentKey(t)
	if key == contentKey(training) {
		return nil, fmt.Errorf("%s holds the rows that the study was run on; a test needs other rows", source.Path)
	}
	truth, err := r.Model.Truth(t)
	predicted, failed := r.Model.Predict(t, models.PredictOptions{Kernels: o.Kernels})
	if err = cmp.Or(err, failed); err != nil {
		return nil, fmt.Errorf("%s: %w", source.Path, err)
	}
	test := &Test{File: source.Path, Rows: t.Rows, Trial: r.Trial.Trial, Data: s.Data[r.Data].Name, Scores: metrics.New(r.Model.Classes(), truth, predicted).Scores()}
	test.Score = s.Metric.Of(test.Scores)
	text, err := json.MarshalIndent(test, "", "  ")
	if err != nil {
		return nil, err
	}
	path := s.path(filepath.Join("tests", fmt.Sprintf("%s-%d.json", key[:16], r.Data+1)))
	if err := WriteFile(path, append(text, '\n'), false); !errors.Is(err, fs.ErrExist) {
		return test, err
	}
	first, err := readTestRecord(path)
	if err == nil && first.Trial != test.Trial {
		return nil, fmt.Errorf("%s has tested trial %d already, and would no longer be a fair test if it helped to choose trial %d; use other rows", source.Path, first.Trial, test.Trial)
	}
	return first, err
}

// readTest reads whichever of the study's columns a file has, so that the table does not depend on the model.
func (s *Study) readTest(source Source, training *table.Table) (*table.Table, error) {
	if source.Table != nil {
		return source.Table, source.Table.Validate()
	}
	schema := table.Schema{Label: training.Label.Name, Classes: training.Label.Names, Columns: training.Source}
	for _, c := range training.Columns {
		schema.Optional = append(schema.Optional, table.Field{Name: c.Name, Categories: c.Categories})
	}
	o := s.Read
	o.Label, o.Group, o.Ignore, o.Keep, o.Categorical = "", "", nil, nil, nil
	t, report, err := read.FileFor(source.Path, schema, o)
	if err != nil {
		return nil, err
	}
	for _, text := range report.Notes {
		s.note(text)
	}
	return t, nil
}

// contentKey is a fingerprint that ignores groups and the order of the columns.
func contentKey(t *table.Table) string {
	columns := slices.SortedFunc(slices.Values(t.Columns), func(a, b table.Column) int { return strings.Compare(a.Name, b.Name) })
	return fingerprint(&table.Table{Columns: columns, Label: t.Label})
}

// Tests returns the tests that the study has recorded.
func (s *Study) Tests() (tests []Test, err error) {
	entries, _ := os.ReadDir(s.path("tests"))
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) == ".json" {
			test, err := readTestRecord(s.path(filepath.Join("tests", entry.Name())))
			if err != nil {
				return nil, err
			}
			tests = append(tests, *test)
		}
	}
	return tests, nil
}

func readTestRecord(path string) (*Test, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	test := new(Test)
	if err := json.Unmarshal(text, test); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return test, nil
}
