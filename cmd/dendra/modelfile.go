package main

import (
	"bytes"
	"cmp"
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

// save writes the model, and returns what the user should know of that.
func (f modelFile) save(m *models.Model) (notes []string, err error) {
	if there, err := os.Stat(f.path); !f.named && err == nil && there.Mode().IsRegular() {
		if notes, err = f.keepEarlier(m); err != nil {
			return nil, err
		}
	}
	return notes, m.Save(f.path)
}

// keepEarlier copies the file that is there to a numbered backup, unless it holds this very model.
func (f modelFile) keepEarlier(m *models.Model) (notes []string, err error) {
	var fresh bytes.Buffer
	earlier, err := os.ReadFile(f.path)
	if err = cmp.Or(err, m.Write(&fresh)); err != nil || bytes.Equal(earlier, fresh.Bytes()) {
		return nil, err
	}
	for n := 1; ; n++ {
		backup := fmt.Sprintf("%s.~%d~", f.path, n)
		if _, err := os.Lstat(backup); err != nil {
			note := fmt.Sprintf("the earlier %s is kept as %s; -o replaces a file without a copy", f.path, backup)
			return []string{note}, os.WriteFile(backup, earlier, 0o600)
		}
	}
}
