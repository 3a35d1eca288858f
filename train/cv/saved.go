package cv

import (
	"bufio"
	"crypto/sha256"
	"encoding/binary"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/dendra/dendra/models"
	"github.com/dendra/dendra/tensor/table"
	"github.com/dendra/dendra/train"
)

// The files of a saved run. docs/experiments.md describes them.
const (
	runFile         = "cv.json"
	splitsFile      = "splits.jsonl"
	predictionsFile = "predictions.csv"
	curvesFile      = "curves.csv"
	modelFile       = "model.json"
)

// FormatVersion is the version of the saved runs that this release writes. It opens all earlier ones.
const FormatVersion = 1

const formatName = "dendra-cv"

// Saved describes a run in a folder. Of its fields, whoever saves a run fills in Name, Source and Settings.
type Saved struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
	// Name is what comparisons call the method. By default it lists the Settings.
	Name   string `json:"name"`
	Source Source `json:"source"`
	// Settings holds those that the user gave, and Recipe all that they came to.
	Settings train.Values `json:"settings"`
	Recipe   train.Values `json:"recipe"`
	Shape    Shape        `json:"shape"`
	Plan     Plan         `json:"plan"`
	// Seed made the splits.
	Seed int `json:"seed"`
	Result

	dir string
}

// Source says where a table came from.
type Source struct {
	Path string `json:"path"`
	// Options is the reader's, as JSON.
	Options json.RawMessage `json:"options,omitempty"`
	// LeftOut lists the rows of the file that the table lacks, in rising order. Saved rows count
	// those of the file, so that another tool finds them.
	LeftOut []int32 `json:"-"`
}

// Name is the file's name without folder and endings, or the sample's.
func (s Source) Name() string {
	if s.Path == "" || s.Path == "-" {
		return "data"
	}
	name := filepath.Base(strings.TrimPrefix(s.Path, "sample:"))
	for _, packed := range []string{".gz", ".zst", ".bz2", ".zip"} {
		name = strings.TrimSuffix(name, packed)
	}
	return strings.TrimSuffix(name, filepath.Ext(name))
}

// Shape is what a saved run keeps of its table.
type Shape struct {
	Rows    int    `json:"rows"`
	Columns int    `json:"columns"`
	Label   string `json:"label"`
	Group   string `json:"group,omitempty"`
	// Classes is a digest of every row's class, and Groups of its group. They decide the splits.
	Classes string `json:"classes_digest"`
	Groups  string `json:"groups_digest,omitempty"`
}

// ShapeOf measures a table that has a label.
func ShapeOf(t *table.Table) Shape {
	s := Shape{Rows: t.Rows, Columns: len(t.Columns), Label: t.Label.Name, Classes: digest(t.Label)}
	if t.Group != nil {
		s.Group, s.Groups = t.Group.Name, digest(t.Group)
	}
	return s
}

func digest(l *table.Labels) string {
	hash := sha256.New()
	for some := range slices.Chunk(l.Index, 1<<14) {
		_ = binary.Write(hash, binary.LittleEndian, some) // a hash takes every write
	}
	return fmt.Sprintf("%x", hash.Sum(nil)[:16])
}

// SplitKey is equal for two runs whose splits of equal number hold the same rows.
func (s *Saved) SplitKey() string {
	seed := s.Seed
	if s.Plan.Ordered {
		seed = 0
	}
	return fmt.Sprint(s.Shape.Classes, " ", s.Shape.Groups, " ", s.Plan.Folds, s.Plan.Holdout, s.Plan.Ordered, seed)
}

func (s *Saved) defaultName() string {
	var words []string
	for _, name := range slices.Sorted(maps.Keys(s.Settings)) {
		if name != "seed" || s.Settings[name] != strconv.Itoa(s.Seed) {
			words = append(words, name+"="+s.Settings[name])
		}
	}
	if words == nil {
		return "default"
	}
	return strings.Join(words, " ")
}

// Describe says in one line what was split, and how.
func (s *Saved) Describe() string {
	text := fmt.Sprintf("%d rows, %d columns; %s", s.Shape.Rows, s.Shape.Columns, s.Plan)
	switch {
	case s.Shape.Group != "":
		text += ", grouped by " + table.Quote(s.Shape.Group)
	case !s.Plan.Ordered:
		text += ", stratified"
	}
	if !s.Plan.Ordered {
		text += fmt.Sprintf(", seed %d", s.Seed)
	}
	if done := len(s.Outcomes); done == 1 && s.Plan.Len() > 1 {
		text += fmt.Sprintf("; only split %d", s.Outcomes[0].Split)
	} else if done < s.Plan.Len() {
		text += fmt.Sprintf("; only %d of the %d splits", done, s.Plan.Len())
	}
	return text
}

// IsSaved says whether a folder holds a run.
func IsSaved(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, runFile))
	return err == nil
}

// Open reads the run in a folder.
func Open(dir string) (*Saved, error) {
	path := filepath.Join(dir, runFile)
	data, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrPermission) {
		return nil, fmt.Errorf("%s is not a folder with a saved run; 'dendra cv DATA --out DIR' makes one", dir)
	} else if err != nil {
		return nil, err
	}
	s := &Saved{dir: dir}
	err = json.Unmarshal(data, s)
	if s.Format == formatName && s.Version > FormatVersion {
		return nil, fmt.Errorf("%s has format version %d, and this dendra reads up to %d; use a newer one", path, s.Version, FormatVersion)
	}
	if err == nil {
		err = s.validate()
	}
	if err != nil {
		return nil, fmt.Errorf("%s is damaged: %s", path, err.Error()) // as text: the fault is the file's, not a setting's
	}
	return s, nil
}

func (s *Saved) validate() error {
	c := s.Confusion
	switch {
	case s.Format != formatName || s.Version < 1:
		return fmt.Errorf("its format is not %s", formatName)
	case len(s.Outcomes) == 0:
		return errors.New("it has no splits")
	case c == nil || c.Unknown != nil || len(c.Counts) != len(c.Classes) || slices.ContainsFunc(c.Counts, func(row []int) bool { return len(row) != len(c.Classes) }):
		return errors.New("its confusion matrix is not square")
	}
	for i, o := range s.Outcomes {
		if len(o.Stages) == 0 || o.TrainRows < 1 || o.TestRows < 1 || i > 0 && o.Split <= s.Outcomes[i-1].Split {
			return fmt.Errorf("split %d is incomplete or out of order", o.Split)
		}
	}
	return s.Plan.Validate()
}

// Model loads the model of the run's first split.
func (s *Saved) Model() (*models.Model, error) { return models.Load(filepath.Join(s.dir, modelFile)) }

// Curves loads the convergence curves of the first splits that have one, at most so many.
func (s *Saved) Curves(most int) (curves [][]train.Point, err error) {
	file, err := os.Open(filepath.Join(s.dir, curvesFile))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	in, split := csv.NewReader(bufio.NewReader(file)), ""
	in.FieldsPerRecord = 3
	for line := 1; ; line++ {
		record, err := in.Read()
		if errors.Is(err, io.EOF) || err == nil && record[0] != split && len(curves) == most {
			return curves, nil
		} else if err != nil {
			return nil, fmt.Errorf("%s: %w", file.Name(), err)
		} else if line == 1 {
			continue
		}
		step, badStep := strconv.Atoi(record[1])
		loss, badLoss := strconv.ParseFloat(record[2], 64)
		if badStep != nil || badLoss != nil {
			return nil, fmt.Errorf("%s, line %d: the step and the loss must be numbers", file.Name(), line)
		}
		if record[0] != split || curves == nil {
			curves, split = append(curves, nil), record[0]
		}
		curves[len(curves)-1] = append(curves[len(curves)-1], train.Point{Step: step, Loss: loss})
	}
}
