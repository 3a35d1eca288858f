package compare

import (
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/dendra/dendra/tensor/table"
	"github.com/dendra/dendra/tensor/table/read"
	"github.com/dendra/dendra/train/cv"
	"github.com/dendra/dendra/train/metrics"
)

// Entry is one method's scores on the splits of one data set.
type Entry struct {
	// Data may be empty where the other entries have only one data set.
	Method, Data string
	// Scores maps the number of a split to a fraction.
	Scores map[int]float64
	// TestPerTrain is the number of test rows per training row, or 0 if that is unknown.
	TestPerTrain float64
	// Run is nil for the scores of another tool.
	Run *cv.Saved
	// Origin names the folder or file, for messages.
	Origin string
}

// FromRun takes a stage's scores from a run. A run that lacks the stage gives its circuit's.
func FromRun(run *cv.Saved, stage string, score metrics.Score) Entry {
	e := Entry{Method: run.Name, Data: run.Source.Name(), Scores: map[int]float64{}, Run: run, Origin: run.Name}
	var test, training float64
	for _, o := range run.Outcomes {
		e.Scores[o.Split], test, training = score.Of(o.Stage(stage).Test), test+float64(o.TestRows), training+float64(o.TrainRows)
	}
	e.TestPerTrain = test / training
	return e
}

// Load reads saved runs and files of scores. A path that is written NAME=PATH names its method.
func Load(paths []string, stage string, score metrics.Score) (entries []Entry, err error) {
	for _, path := range paths {
		name, path := SplitName(path)
		some, err := load(path, stage, score)
		if err != nil {
			return nil, err
		}
		for _, e := range some {
			if name != "" && e.Method != some[0].Method {
				return nil, fmt.Errorf("%s holds several methods, so it cannot be given one name", path)
			}
			e.Method, e.Origin = cmp.Or(name, e.Method), path
			entries = append(entries, e)
		}
	}
	return entries, nil
}

// SplitName takes NAME=PATH apart, unless a file has that whole name.
func SplitName(text string) (name, path string) {
	if _, err := os.Stat(text); err == nil || !strings.Contains(text, "=") {
		return "", text
	}
	name, path, _ = strings.Cut(text, "=")
	return name, path
}

func load(path, stage string, score metrics.Score) ([]Entry, error) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return ReadScores(path, score)
	}
	run, err := cv.Open(path)
	if err != nil {
		return nil, err
	}
	if stage != "" && !slices.Contains(run.Stages(), stage) {
		return nil, fmt.Errorf("%s has no stage %q; it has %s", path, stage, table.List(run.Stages(), 9))
	}
	return []Entry{FromRun(run, stage, score)}, nil
}

// scoreColumn is the heading of a score in a file.
func scoreColumn(score metrics.Score) string {
	if score == metrics.Balanced {
		return "balanced_accuracy"
	}
	return string(cmp.Or(score, metrics.Accuracy))
}

// ReadScores reads a table with a header and a row for each split. It needs the column accuracy,
// balanced_accuracy or f1, whichever the score is, or else score. It also knows these:
//
//	split                  its number in the saved splits; without it, a method has one score a data set
//	method, data           names; the first defaults to the file's name
//	train_rows, test_rows  needed for intervals when no saved run of the data set is compared
func ReadScores(path string, score metrics.Score) ([]Entry, error) {
	cells, err := read.Cells(path, read.Options{})
	if err != nil {
		return nil, err
	}
	entries, err := parseScores(cells, cv.Source{Path: path}.Name(), score)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return entries, nil
}

func parseScores(cells []read.Text, method string, score metrics.Score) (entries []Entry, err error) {
	var header []string
	for _, c := range cells {
		header = append(header, c.Name)
	}
	columns, scored := table.NewFinder(header), scoreColumn(score)
	if columns.Find(scored) < 0 {
		if scored = "score"; columns.Find(scored) < 0 {
			return nil, fmt.Errorf("a file of scores needs a header with the column %s or score, and has %s", scoreColumn(score), table.List(header, 8))
		}
	}
	at, rows := map[[2]string]int{}, [][2]float64{}
	for n := range cells[0].Cells {
		if !slices.ContainsFunc(cells, func(c read.Text) bool { return c.Cells[n] != "" }) {
			continue
		}
		row := scoreRow{columns: columns, cells: cells, at: n}
		key := [2]string{cmp.Or(row.text("method"), method), row.text("data")}
		i, seen := at[key]
		if !seen {
			i, at[key] = len(entries), len(entries)
			entries, rows = append(entries, Entry{Method: key[0], Data: key[1], Scores: map[int]float64{}}), append(rows, [2]float64{})
		}
		split := row.count("split")
		if _, twice := entries[i].Scores[split]; twice && row.err == nil {
			row.err = fmt.Errorf("%s has a second score for split %d; the columns method, data and split must tell the rows apart", table.Quote(key[0]), split)
		}
		entries[i].Scores[split] = row.fraction(scored)
		if rows[i] = [2]float64{rows[i][0] + float64(row.count("test_rows")), rows[i][1] + float64(row.count("train_rows"))}; rows[i][1] > 0 {
			entries[i].TestPerTrain = rows[i][0] / rows[i][1]
		}
		if row.err != nil {
			return nil, fmt.Errorf("row %d below the header: %w", n+1, row.err)
		}
	}
	if entries == nil {
		return nil, errors.New("it has no scores")
	}
	return entries, nil
}

// scoreRow reads the cells of a record by name, and keeps the first error. An absent column is empty or 0.
type scoreRow struct {
	columns table.Finder
	cells   []read.Text
	at      int
	err     error
}

func (r *scoreRow) text(name string) string {
	if j := r.columns.Find(name); j >= 0 {
		return r.cells[j].Cells[r.at]
	}
	return ""
}

func (r *scoreRow) count(name string) int {
	n, err := strconv.Atoi(strings.TrimSuffix(r.text(name), ".0"))
	if (err != nil || n < 0) && r.columns.Find(name) >= 0 {
		r.err = cmp.Or(r.err, fmt.Errorf("%s is %s, but must be a whole number from 0", name, table.Quote(r.text(name))))
	}
	return n
}

func (r *scoreRow) fraction(name string) float64 {
	x, err := strconv.ParseFloat(strings.Replace(r.text(name), ",", ".", 1), 64) // a fraction has no thousands
	if err != nil || !(x >= 0 && x <= 1) {
		r.err = cmp.Or(r.err, fmt.Errorf("%s is %s, but must be a fraction from 0 to 1", name, table.Quote(r.text(name))))
	}
	return x
}

// WriteScores writes a run as CSV with a row for each split, which [ReadScores] reads.
func WriteScores(w io.Writer, run *cv.Saved) error {
	stages := run.Stages()
	stages = stages[:len(stages)-1]
	header := []string{"method", "data", "split", "train_rows", "test_rows", "accuracy", "balanced_accuracy", "f1", "majority_rate", "mse", "comparators", "literals", "train_seconds"}
	for _, stage := range stages {
		header = append(header, table.SafeCell(stage+"_accuracy"))
	}
	records := [][]string{header}
	for _, o := range run.Outcomes {
		s := o.Test()
		cells := []any{run.Name, run.Source.Name(), o.Split, o.TrainRows, o.TestRows, s.Accuracy, s.Balanced, s.F1, s.Majority, o.MSE, o.Cost.Comparators, o.Cost.Literals, o.TrainSeconds}
		for _, stage := range stages {
			cells = append(cells, o.Stage(stage).Test.Accuracy)
		}
		records = append(records, record(cells...))
	}
	return csv.NewWriter(w).WriteAll(records)
}

func record(cells ...any) (texts []string) {
	for _, cell := range cells {
		texts = append(texts, table.SafeCell(fmt.Sprint(cell)))
	}
	return texts
}
