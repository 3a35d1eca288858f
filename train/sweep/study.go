package sweep

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/dendra/dendra/tensor/table"
	"github.com/dendra/dendra/tensor/table/read"
	"github.com/dendra/dendra/train/sweep/store"
)

// PlanFile is the name of the file that makes a folder a study.
const PlanFile = "study.json"

// The format of that file.
const (
	formatName    = "dendra-study"
	formatVersion = 1
)

// Study is a plan, its data, and the folder with its results. Its exported fields are those of PlanFile.
type Study struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
	// ID is a hash of the plan and the data.
	ID string `json:"id"`
	// Engine names the build of dendra and the device that last ran trials.
	Engine string `json:"engine"`
	// Trials is how many the study is to have. Zero leaves the number open.
	Trials int          `json:"trials"`
	Data   []DataSet    `json:"data"`
	Read   read.Options `json:"read"`
	Plan   `json:"plan"`

	// Dir is the absolute path of the folder.
	Dir string `json:"-"`

	tables []*table.Table
	scorer *Scorer
	// saved is the content of PlanFile, or nil if there is none yet.
	saved []byte
	note  func(string)
}

// Exists says whether a folder holds a study.
func Exists(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, PlanFile))
	return err == nil
}

// Open returns the study in a folder, or a new one as the spec asks. It refuses a spec that
// contradicts the study, and writes nothing. An empty spec opens a study without reading its data.
func Open(dir string, spec Spec) (*Study, error) {
	s := newStudy(spec)
	var err error
	if s.Dir, err = filepath.Abs(dir); err != nil {
		return nil, err
	}
	switch s.saved, err = os.ReadFile(s.path(PlanFile)); {
	case errors.Is(err, fs.ErrNotExist) && spec.Data == nil:
		return nil, mistakef("there is no study in %s; to start one, give DATA and --vary", dir)
	case errors.Is(err, fs.ErrNotExist):
		err = s.create(spec)
	case err == nil:
		if err = s.decode(); err == nil {
			err = s.reconcile(spec)
		}
	}
	if err != nil {
		return nil, err
	}
	return s, nil
}

func newStudy(spec Spec) *Study {
	s := &Study{note: func(string) {}}
	if spec.Note != nil {
		s.note = spec.Note
	}
	return s
}

func (s *Study) path(name string) string { return filepath.Join(s.Dir, name) }

func (s *Study) create(spec Spec) error {
	plan, err := newPlan(spec)
	if err != nil {
		return err
	}
	if plan.Axes == nil {
		return mistakef("there is nothing to sweep; add --vary NAME=A,B or --vary NAME=LO..HI")
	}
	s.Format, s.Version, s.Plan = formatName, formatVersion, *plan
	if plan.Sampler == Grid {
		s.Trials = plan.MostTrials()
	} else if !spec.Open {
		s.Trials = DefaultTrials
	}
	if err := s.setTrials(spec.Trials); err != nil {
		return err
	}
	if err := s.begin(spec); err != nil {
		return err
	}
	identity := []any{s.Plan}
	for _, d := range s.Data {
		identity = append(identity, d.Fingerprint)
	}
	text, err := json.Marshal(identity)
	sum := sha256.Sum256(text)
	s.ID = hex.EncodeToString(sum[:8])
	return err
}

// begin reads and splits data for the first time, and passes on what the user should know of it.
func (s *Study) begin(spec Spec) error {
	if s.Read = spec.Read; len(spec.Data) == 0 {
		return mistakef("there is no data")
	}
	if err := s.load(spec.Data); err != nil {
		return err
	}
	if err := s.Prepare(); err != nil {
		return err
	}
	for _, text := range s.scorer.notes {
		s.note(text)
	}
	return nil
}

func (s *Study) setTrials(trials *int) error {
	switch {
	case trials == nil:
		return nil
	case *trials < 0 || *trials > MaxTrials:
		return mistakef("--trials is %d, but must be from 0 to %d", *trials, MaxTrials)
	case *trials > s.MostTrials():
		s.note(fmt.Sprintf("the grid has %d points, so the study has that many trials and not %d", s.MostTrials(), *trials))
	}
	s.Trials = min(*trials, s.MostTrials())
	return nil
}

func (s *Study) decode() error {
	err := json.Unmarshal(s.saved, s)
	switch {
	case s.Format == formatName && s.Version > formatVersion:
		err = fmt.Errorf("it has format %d, and this dendra reads up to %d; upgrade dendra", s.Version, formatVersion)
	case err == nil && (s.Format != formatName || len(s.Data) == 0 || s.Trials < 0 || s.Trials > MaxTrials):
		err = errors.New("it is not the plan of a dendra study")
	case err == nil:
		err = s.validate()
	}
	if err != nil {
		return fmt.Errorf("%s: %s", s.path(PlanFile), err.Error()) // not a mistake in the settings, whatever it wraps
	}
	return nil
}

// Prepare reads and splits the data, unless it has already, and refuses data that has changed.
func (s *Study) Prepare() (err error) {
	if err = s.load(nil); err == nil && s.scorer == nil {
		s.scorer, err = newScorer(s.tables, s.Data, s.Split, s.Seed, s.Metric)
	}
	return err
}

// Save writes the study's folder and plan. Of several processes that create one study at once, those
// that ask for the same succeed.
func (s *Study) Save() error {
	text, err := json.MarshalIndent(s, "", "  ")
	if text = append(text, '\n'); err != nil || bytes.Equal(text, s.saved) {
		return err
	}
	if err = WriteFile(s.path(PlanFile), text, s.saved != nil); errors.Is(err, fs.ErrExist) && s.saved == nil {
		var other *Study
		if other, err = Open(s.Dir, Spec{}); err == nil && other.ID != s.ID {
			return fmt.Errorf("another command has just made a different study in %s; give a new --study folder", s.Dir)
		} else if err == nil && other.Trials < s.Trials {
			err = WriteFile(s.path(PlanFile), text, true)
		}
	}
	if err == nil {
		s.saved = text
	}
	return err
}

// WriteFile makes a file and its folder, whole or not at all. Unless it may replace the file, it
// fails with [fs.ErrExist] if that is there, even against a process on another machine.
func WriteFile(path string, text []byte, replace bool) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	partial := filepath.Join(filepath.Dir(path), "."+rand.Text()+".partial")
	file, err := os.Create(partial)
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, errors.Unwrap(err))
	}
	defer os.Remove(partial)
	_, err = file.Write(text)
	if err = cmp.Or(err, file.Sync(), file.Close()); err != nil {
		return fmt.Errorf("cannot write %s: %w", path, errors.Unwrap(err))
	}
	if !replace {
		if err := os.Link(partial, path); err == nil || errors.Is(err, fs.ErrExist) {
			return err
		}
		if _, err := os.Stat(path); err == nil { // on a file system without links
			return fs.ErrExist
		}
	}
	return os.Rename(partial, path)
}

func (s *Study) folder() store.Folder {
	return store.Folder{Dir: s.Dir, ID: s.ID, Settings: s.Columns()}
}

// Results returns a copy of all results so far, those of shards included. It does not disturb a run.
func (s *Study) Results() (*store.DB, error) { return s.folder().Snapshot(nil) }
