package compare_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/dendra/dendra/tensor/testkit"
	"github.com/dendra/dendra/train/compare"
	"github.com/dendra/dendra/train/cv"
	"github.com/dendra/dendra/train/metrics"
)

func TestThePapersRanksGiveItsTable7(t *testing.T) {
	f, err := compare.FromRanks(strings.Fields("LDNM KNN MLP RF NB SVM DT"), []float64{3.26, 3.6867, 3.8333, 3.85, 4.3367, 4.38, 4.6533}, 150)
	if err != nil {
		t.Fatal(err)
	}
	for j, want := range []string{
		"1.710472 0.087179 0.523072", "2.298447 0.021536 0.129218", "2.365262 0.018017 0.108104",
		"4.316269 0.000016 0.000095", "4.489989 0.000007 0.000043", "5.585760 0.000000 0.000000",
	} {
		r := f.Ranks[j+1]
		if got := fmt.Sprintf("%.6f %.6f %.6f", r.Z, r.P, r.Adjusted); got != want {
			t.Errorf("%s: got %s, want %s", r.Method, got, want)
		}
	}
}

const sciPy = `
import json, sys
import numpy as np
from scipy import stats
out = []
for blocks in map(np.array, json.load(sys.stdin)):
    n, k = blocks.shape
    d = blocks[:, 1] - blocks[:, 0]
    se = np.sqrt((1 / n + 0.25) * d.var(ddof=1))
    out.append([*stats.friedmanchisquare(*blocks.T), stats.rankdata(-blocks, axis=1).mean(0)[1],
                stats.norm.isf(0.025 / (k - 1)) * np.sqrt(k * (k + 1) / 6 / n),
                *stats.t.interval(0.95, n - 1, d.mean(), se), 2 * stats.t.sf(abs(d.mean()) / se, n - 1)])
json.dump(out, sys.stdout)
`

func TestStatisticsAreSciPys(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var cases [][][]float64
	for _, n := range []int{2, 3, 5, 10, 30, 150, 5000} {
		blocks, k := make([][]float64, n), 3+random.IntN(5)
		for i := range blocks {
			for j := range k {
				blocks[i] = append(blocks[i], float64(random.IntN(12)+j/3)/16) // with many ties
			}
		}
		cases = append(cases, blocks)
	}
	in, _ := json.Marshal(cases)
	python := exec.Command(testkit.Python(t, "scipy"), "-c", sciPy)
	python.Stdin = bytes.NewReader(in)
	out, err := python.Output()
	var want [][]float64
	if err != nil || json.Unmarshal(out, &want) != nil {
		t.Fatal(err, string(out))
	}
	for i, blocks := range cases {
		var a, b []float64
		for _, scores := range blocks {
			a, b = append(a, scores[1]), append(b, scores[0])
		}
		f, in := compare.Rankings(make([]string, len(blocks[0])), blocks), compare.Pair(a, b, 0.25).Interval
		got := []float64{f.ChiSquare, f.P, f.Ranks[1].Mean, f.Critical, in.Low, in.High, in.P}
		if !slices.EqualFunc(got, want[i], func(a, b float64) bool { return math.Abs(a-b) < 1e-8 }) {
			t.Errorf("%d blocks: got %v, want %v", len(blocks), got, want[i])
		}
	}
}

func TestEqualMethodsDoNotDiffer(t *testing.T) {
	p := compare.Pair([]float64{2.0 / 3, 0.5}, []float64{0.666667, 0.5}, 0.1)
	if p.Ties != 2 || *p.Interval != (compare.Interval{P: 1}) {
		t.Errorf("got %+v, %+v", p, p.Interval)
	}
	if f := compare.Rankings([]string{"a", "b"}, [][]float64{{1, 1}, {0, 0}}); f.P != 1 || f.Ranks[1].Adjusted != 1 {
		t.Errorf("got %+v", f)
	}
	if in := compare.Pair([]float64{1, 1}, []float64{0.5, 0.5}, 0.1).Interval; *in != (compare.Interval{Low: 0.5, High: 0.5}) {
		t.Errorf("a constant difference gives %+v", in)
	}
}

func runEntry(method, path, classes string, seed int, accuracies ...float64) compare.Entry {
	run := &cv.Saved{Name: method, Source: cv.Source{Path: path}, Shape: cv.Shape{Classes: classes}, Plan: cv.Plan{Folds: len(accuracies)}, Seed: seed}
	for i, accuracy := range accuracies {
		run.Outcomes = append(run.Outcomes, cv.Outcome{Split: i, TrainRows: 9, TestRows: 1, Stages: []cv.Stage{{Test: metrics.Scores{Accuracy: accuracy}}}})
	}
	return compare.FromRun(run, "", metrics.Accuracy)
}

func TestEntriesFindTheirDataSet(t *testing.T) {
	a := runEntry("a", "x.csv", "1", 1, 0.5, 0.6)
	scores := func(text string) []compare.Entry {
		entries, err := readScores(t, text)
		if err != nil {
			t.Fatal(err)
		}
		return append(entries, a)
	}
	for want, entries := range map[string][]compare.Entry{
		"x;":                    {a, runEntry("b", "scaled.csv", "1", 1, 0.7, 0.9)},
		"x;y;":                  {a, runEntry("b", "x.csv", "1", 1, 0, 1), runEntry("a", "y.csv", "1", 1, 0, 1), runEntry("b", "y.csv", "1", 1, 0, 1)},
		"x;new/x.csv;":          {a, runEntry("b", "x.csv", "1", 1, 0, 1), runEntry("a", "new/x.csv", "2", 1, 0, 1), runEntry("b", "new/x.csv", "2", 1, 0, 1)},
		"x":                     scores("\uFEFFSplit,accuracy\n1,0.5\n0,0.25\n"),
		"split differently":     {a, runEntry("b", "x.csv", "1", 2, 0.7, 0.9)},
		"both have the method":  {a, a},
		"two or more methods":   {a},
		"every method needs":    {a, runEntry("b", "y.csv", "2", 1, 0.7, 0.9)},
		"for split 0":           scores("split,accuracy\n1,0.5\n2,0.25\n"),
		`on the rows of "x"`:    scores("data,split,score\ny,0,0.5\ny,1,0.25\n"),
		"needs the column data": append(scores("split,accuracy\n0,0.5\n1,0.25\n"), runEntry("a", "y.csv", "2", 1, 0, 1)),
	} {
		c, err := compare.Compare(entries, compare.Options{})
		got := fmt.Sprint(err)
		if err == nil {
			got = ""
			for _, d := range c.Data {
				got += d.Name + ";"
			}
		}
		if !strings.Contains(got, want) || (err == nil) != strings.HasPrefix(want, "x") {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestBlocksAreDataSetsUnlessFoldsAreAskedFor(t *testing.T) {
	entries := []compare.Entry{
		runEntry("a", "x", "1", 1, 0.5, 0.5, 0.9), runEntry("b", "x", "1", 1, 0.6, 0.6, 0.6),
		runEntry("a", "y", "2", 1, 0.5, 0.5, 0.9), runEntry("b", "y", "2", 1, 0.6, 0.6, 0.6),
	}
	for folds, want := range map[bool]string{false: "2 b 2.00", true: "6 b 1.33"} {
		c, err := compare.Compare(entries, compare.Options{Control: "b", FoldBlocks: folds})
		if err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprintf("%d %s %.2f", c.Friedman.Blocks, c.Methods[0], c.Friedman.Ranks[0].Mean); got != want || (c.Notes != nil) != folds {
			t.Errorf("got %s, want %s; notes %q", got, want, c.Notes)
		}
	}
}

func readScores(t *testing.T, text string) ([]compare.Entry, error) {
	path := filepath.Join(t.TempDir(), "tool.csv")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return compare.ReadScores(path, metrics.Accuracy)
}

func TestScoresFromASpreadsheet(t *testing.T) {
	entries, err := readScores(t, "Results\r\n\r\nSplit ; Accuracy\r\n0;0,5\r\n;\r\n1;0,875\r\n")
	if err != nil || len(entries) != 1 || !maps.Equal(entries[0].Scores, map[int]float64{0: 0.5, 1: 0.875}) {
		t.Errorf("%+v: %v", entries, err)
	}
}

func TestBadScoresAreRefused(t *testing.T) {
	for text, want := range map[string]string{
		"":                             "empty",
		"split,loss\n0,0.5\n":          "needs a header with the column accuracy or score",
		"split,accuracy\n":             "no scores",
		"split,accuracy\n0,94.2\n":     `row 1 below the header: accuracy is "94.2", but must be a fraction`,
		"split,accuracy\n0,NaN\n":      "must be a fraction",
		"split,accuracy\nx,1\n":        `row 1 below the header: split is "x"`,
		"split,accuracy\n0,1\n\n0,1\n": "row 2 below the header: \"tool\" has a second score for split 0",
		"split,accuracy\n0\n":          "line 2",
	} {
		if _, err := readScores(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v", text, err)
		}
	}
}
