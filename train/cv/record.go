package cv

import (
	"bufio"
	"cmp"
	"context"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/dendra/dendra/tensor/table"
	"github.com/dendra/dendra/train"
)

// Record is [Run] that also describes the run, given its name, source and settings. Unless dir is
// empty, it saves there the description, the splits, each test row's predictions, the convergence
// curves and the first split's model.
//
// The folder must be new or empty, unless replace is set and it holds a run. A run that fails leaves
// the folder as it was. One that is cancelled returns what it finished, if anything, with the
// context's error, and saves that unless it would replace another.
func Record(ctx context.Context, s *Splits, r train.Recipe, o Options, about Saved, dir string, replace bool) (*Saved, error) {
	chosen, err := s.choose(o.Only)
	if err != nil {
		return nil, err
	}
	about.Format, about.Version, about.dir = formatName, FormatVersion, dir
	about.Recipe, about.Shape, about.Plan, about.Seed = r.Values(), ShapeOf(s.Table), s.Plan, s.Seed
	about.Name = cmp.Or(about.Name, about.defaultName())
	var rec *recorder
	if dir != "" {
		if rec, err = newRecorder(dir, replace, s, chosen, about.Source.LeftOut); err != nil {
			return nil, err
		}
		defer rec.discard()
		each := o.Each
		o.Each = func(scored *Scored) error {
			if err := rec.add(scored); err != nil || each == nil {
				return err
			}
			return each(scored)
		}
	}
	result, err := Run(ctx, s, r, o)
	if result == nil || len(result.Outcomes) == 0 {
		return nil, cmp.Or(err, errors.New("no split was chosen"))
	}
	about.Result = *result
	if len(result.Outcomes) < len(chosen) && rec != nil && IsSaved(dir) {
		about.Notes = append(about.Notes, fmt.Sprintf("this run is unfinished, so %s still holds the earlier one", dir))
	} else if rec != nil {
		if err := rec.commit(&about); err != nil {
			return nil, err
		}
	}
	return &about, err
}

// CheckFolder returns the error that [Record] would give for a folder that it must not write to.
func CheckFolder(dir string, replace bool) error {
	entries, err := os.ReadDir(dir)
	switch {
	case errors.Is(err, os.ErrNotExist):
		return nil
	case err != nil:
		return fmt.Errorf("cannot save a run in %s: %w", dir, errors.Unwrap(err))
	case IsSaved(dir) && !replace:
		return fmt.Errorf("%s already holds a run; choose another folder, or give --force to replace it", dir)
	case !IsSaved(dir) && slices.ContainsFunc(entries, func(e os.DirEntry) bool { return !strings.HasPrefix(e.Name(), ".") }):
		return fmt.Errorf("%s is not empty; a run needs a folder of its own", dir)
	}
	return nil
}

// recorder writes a run's files to a hidden folder as the splits finish, in the order of the splits.
type recorder struct {
	dir, draft string
	replace    bool
	created    bool // dir did not exist before
	splits     *Splits
	leftOut    []int32
	cells      []string // each class as a CSV cell

	mutex   sync.Mutex
	due     []int           // the splits that are not yet written
	waiting map[int]*Scored // those of them that are finished
	stages  []string        // nil until the first split is written
	files   []*os.File

	rows, predictions, curves *bufio.Writer
}

func newRecorder(dir string, replace bool, s *Splits, chosen []int, leftOut []int32) (*recorder, error) {
	if err := CheckFolder(dir, replace); err != nil {
		return nil, err
	}
	_, absent := os.Stat(dir)
	r := &recorder{dir: dir, replace: replace, created: absent != nil, splits: s, leftOut: leftOut, due: chosen, waiting: map[int]*Scored{}}
	for _, name := range s.Table.Label.Names {
		var cell strings.Builder
		_ = csv.NewWriter(&cell).WriteAll([][]string{{"", table.SafeCell(name)}}) // a Builder takes every write
		r.cells = append(r.cells, strings.TrimSuffix(cell.String(), "\n"))
	}
	err := os.MkdirAll(dir, 0o777)
	if err == nil {
		r.draft, err = os.MkdirTemp(dir, ".unfinished-")
	}
	create := func(name string) (out *bufio.Writer) {
		var file *os.File
		if err == nil {
			file, err = os.Create(filepath.Join(r.draft, name))
			r.files = append(r.files, file)
		}
		return bufio.NewWriterSize(file, 1<<16)
	}
	if r.rows, r.predictions, r.curves = create(splitsFile), create(predictionsFile), create(curvesFile); err != nil {
		r.discard()
		return nil, fmt.Errorf("cannot save a run in %s: %w", dir, errors.Unwrap(err))
	}
	return r, nil
}

// discard removes whatever has not been committed.
func (r *recorder) discard() {
	for _, file := range r.files {
		_ = file.Close()
	}
	_ = os.RemoveAll(r.draft)
	if r.created {
		_ = os.Remove(r.dir) // which fails once it holds the run
	}
}

func (r *recorder) add(s *Scored) error {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.waiting[s.Split] = s
	for ; len(r.due) > 0 && r.waiting[r.due[0]] != nil; r.due = r.due[1:] {
		if err := r.write(r.due[0]); err != nil {
			return err
		}
	}
	return nil
}

// inFile turns rising rows of the table into rows of its file.
func (r *recorder) inFile(rows []int32) []int32 {
	if r.leftOut == nil {
		return rows
	}
	rows, skipped := slices.Clone(rows), 0
	for i := range rows {
		for skipped < len(r.leftOut) && r.leftOut[skipped] <= rows[i]+int32(skipped) {
			skipped++
		}
		rows[i] += int32(skipped)
	}
	return rows
}

// write saves one split. A buffered writer keeps its first error, so only the flush is checked.
func (r *recorder) write(split int) error {
	s := r.waiting[split]
	delete(r.waiting, split)
	if r.stages == nil {
		if err := r.start(s); err != nil {
			return err
		}
	}
	test := r.inFile(s.Rows)
	fmt.Fprintf(r.rows, `{"split":%d,"train":[`, split)
	writeList(r.rows, r.inFile(s.TrainingRows))
	_, _ = r.rows.WriteString(`],"test":[`)
	writeList(r.rows, test)
	_, _ = r.rows.WriteString("]}\n")

	columns := [][]int32{s.Predicted[len(s.Predicted)-1]}
	for _, name := range r.stages {
		columns = append(columns, s.Predicted[s.stageIndex(name)])
	}
	prefix, truth := strconv.Itoa(split)+",", r.splits.Table.Label.Index
	for i, row := range s.Rows {
		line := strconv.AppendInt(append(r.predictions.AvailableBuffer(), prefix...), int64(test[i]), 10)
		line = append(line, r.cells[truth[row]]...)
		for _, column := range columns {
			line = append(line, r.cells[column[i]]...)
		}
		_, _ = r.predictions.Write(append(line, '\n'))
	}
	for _, p := range s.Fit.Curve {
		fmt.Fprintf(r.curves, "%d,%d,%.7g\n", split, p.Step, p.Loss)
	}
	if err := cmp.Or(r.rows.Flush(), r.predictions.Flush(), r.curves.Flush()); err != nil {
		return fmt.Errorf("cannot save a run in %s: %w", r.dir, errors.Unwrap(err))
	}
	return nil
}

// start saves the first split's model, and the headers that follow from its stages.
func (r *recorder) start(s *Scored) error {
	r.stages = []string{}
	for _, stage := range s.Stages[:len(s.Stages)-1] {
		r.stages = append(r.stages, stage.Name)
	}
	fmt.Fprintln(r.predictions, strings.Join(append([]string{"split", "row", "truth", "prediction"}, r.stages...), ","))
	fmt.Fprintln(r.curves, "split,step,loss")
	return s.Fit.Model.Save(filepath.Join(r.draft, modelFile))
}

func writeList(w *bufio.Writer, rows []int32) {
	for i, row := range rows {
		text := w.AvailableBuffer()
		if i > 0 {
			text = append(text, ',')
		}
		_, _ = w.Write(strconv.AppendInt(text, int64(row), 10))
	}
}

// commit moves the files into place. The description goes last, so a folder that has one is whole.
func (r *recorder) commit(about *Saved) error {
	for _, split := range slices.Sorted(maps.Keys(r.waiting)) {
		if err := r.write(split); err != nil {
			return err
		}
	}
	text, err := json.MarshalIndent(about, "", " ")
	err = cmp.Or(err, os.WriteFile(filepath.Join(r.draft, runFile), append(text, '\n'), 0o666))
	for _, file := range r.files {
		err = cmp.Or(err, file.Close())
	}
	if err = cmp.Or(err, CheckFolder(r.dir, r.replace)); err != nil {
		return err
	}
	_ = os.Remove(filepath.Join(r.dir, runFile))
	for _, name := range []string{splitsFile, predictionsFile, curvesFile, modelFile, runFile} {
		if err := os.Rename(filepath.Join(r.draft, name), filepath.Join(r.dir, name)); err != nil {
			return err
		}
	}
	return nil
}
