package main

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/dendra/dendra/models"
	"github.com/dendra/dendra/train/cv"
)

// modelFile is where a verb is going to save a model.
type modelFile struct {
	path string
	// named says that the user chose the path, and so means to replace what is there.
	named bool
}

// newModelFile checks, before any work is done, that a model of the data can be saved at the path.
// An empty path stands for the data's name with .model.json, in the current folder.
func newModelFile(path, data string) (modelFile, error) {
	f := modelFile{path, path != ""}
	if !f.named {
		f.path = cv.Source{Path: data}.Name() + ".model.json"
	}
	if there, err := os.Stat(f.path); err == nil {
		if source, err := os.Stat(data); err == nil && os.SameFile(there, source) {
			return f, usagef("the model would overwrite the data in %s; give -o another file", f.path)
		}
		if there.IsDir() {
			return f, fmt.Errorf("cannot save the model as %s: that is a folder", f.path)
		}
		if !there.Mode().IsRegular() {
			return f, nil
		}
	}
	probe, err := os.CreateTemp(filepath.Dir(f.path), ".dendra")
	if failed := (*fs.PathError)(nil); errors.As(err, &failed) {
		return f, fmt.Errorf("cannot save the model in %s: %w", filepath.Dir(f.path), failed.Err)
	}
	return f, errors.Join(err, probe.Close(), os.Remove(probe.Name()))
}

// save writes the model. At a path that the user did not name, it first moves a different file aside.
func (f modelFile) save(m *models.Model) (notes []string, err error) {
	var fresh bytes.Buffer
	if old, err := os.ReadFile(f.path); !f.named && err == nil && m.Write(&fresh) == nil && !bytes.Equal(old, fresh.Bytes()) {
		for n := 1; ; n++ {
			backup := fmt.Sprintf("%s.~%d~", f.path, n)
			if _, err := os.Lstat(backup); err == nil {
				continue
			}
			if err := os.WriteFile(backup, old, 0o600); err != nil {
				return nil, err
			}
			notes = []string{fmt.Sprintf("the earlier %s is kept as %s; -o replaces a file without a copy", f.path, backup)}
			break
		}
	}
	return notes, m.Save(f.path)
}
