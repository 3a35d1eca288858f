package sweep

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dendra/dendra/tensor/table"
	"github.com/dendra/dendra/tensor/table/read"
)

// Source is a data set to sweep on: a path as [read.File] takes it, or a table in memory.
// With a table, the path is only its name.
type Source struct {
	Path  string
	Table *table.Table
}

// DataSet is what a study remembers of its data. The fingerprint alone decides whether data is the same.
type DataSet struct {
	// Name is the path as it was first given.
	Name        string `json:"name"`
	Rows        int    `json:"rows"`
	Features    int    `json:"features"`
	Fingerprint string `json:"fingerprint"`
	// Paths lists where to look for it: relative to the study's folder, and then absolute. It is
	// empty for data that came from a pipe or from memory.
	Paths []string `json:"paths,omitempty"`
}

func (s Source) read(o read.Options, note func(string)) (*table.Table, error) {
	if s.Table != nil {
		return s.Table, s.Table.Validate()
	}
	t, report, err := read.File(s.Path, o)
	if err != nil {
		return nil, err
	}
	for _, text := range report.Notes {
		note(text)
	}
	return t, nil
}

const samplePrefix = "sample:"

// paths returns the ways to find the source again from a study's folder.
func (s Source) paths(dir string) []string {
	if s.Table == nil && strings.HasPrefix(s.Path, samplePrefix) {
		return []string{s.Path}
	}
	info, err := os.Stat(s.Path)
	absolute, unknown := filepath.Abs(s.Path)
	if s.Table != nil || s.Path == "-" || err != nil || unknown != nil || !info.Mode().IsRegular() {
		return nil
	}
	if relative, err := filepath.Rel(dir, absolute); err == nil {
		return []string{filepath.ToSlash(relative), absolute}
	}
	return []string{absolute}
}

// find returns the first of the data set's paths that exists.
func (d DataSet) find(dir string) (Source, error) {
	for _, path := range d.Paths {
		if strings.HasPrefix(path, samplePrefix) {
			return Source{Path: path}, nil
		} else if !filepath.IsAbs(path) {
			path = filepath.Join(dir, path)
		}
		if _, err := os.Stat(path); err == nil {
			return Source{Path: path}, nil
		}
	}
	if d.Paths == nil {
		return Source{}, fmt.Errorf("the study's data %s was not in a file; give it again as DATA", table.Quote(d.Name))
	}
	return Source{}, fmt.Errorf("the study's data is no longer at %s; give its new path as DATA", d.Paths[len(d.Paths)-1])
}

// fingerprint is a hash of all that training can see of a table. It is part of the study's format.
func fingerprint(t *table.Table) string {
	h := sha256.New()
	for _, c := range t.Columns {
		hashColumn(h, c.Name, c.Categories, c.Values)
	}
	for _, l := range []*table.Labels{t.Label, t.Group} {
		l = cmp.Or(l, &table.Labels{})
		hashColumn(h, l.Name, l.Names, l.Index)
	}
	return hex.EncodeToString(h.Sum(nil))
}

func hashColumn[T float32 | int32](h io.Writer, name string, names []string, values []T) {
	fmt.Fprintf(h, "%d %d\n", len(names), len(values))
	for _, text := range slices.Concat([]string{name}, names) {
		fmt.Fprintf(h, "%d %s\n", len(text), text)
	}
	var buffer []byte
	for some := range slices.Chunk(values, 1<<14) {
		buffer, _ = binary.Append(buffer[:0], binary.LittleEndian, some)
		_, _ = h.Write(buffer)
	}
}

// load reads the study's data, unless it has already, and refuses data that has changed.
func (s *Study) load(sources []Source) error {
	if s.tables != nil {
		return nil
	}
	given, fresh := sources != nil, s.Data == nil
	for i := 0; !given && i < len(s.Data); i++ {
		source, err := s.Data[i].find(s.Dir)
		if err != nil {
			return err
		}
		sources = append(sources, source)
	}
	if !fresh && len(sources) != len(s.Data) {
		return s.changed("the number of data sets", len(s.Data), len(sources))
	}
	tables := make([]*table.Table, len(sources))
	for i, source := range sources {
		t, err := source.read(s.Read, func(text string) {
			if fresh && len(sources) > 1 {
				s.note(source.Path + ": " + text)
			} else if fresh {
				s.note(text)
			}
		})
		if err != nil {
			return err
		}
		found := DataSet{Name: source.Path, Rows: t.Rows, Features: len(t.Columns), Fingerprint: fingerprint(t)}
		if tables[i] = t; fresh {
			s.Data = append(s.Data, found)
		} else if was := s.Data[i]; was.Fingerprint != found.Fingerprint {
			return fmt.Errorf("the data in %s has changed, or is read differently, since the study began with %s (%d rows × %d features then, %d × %d now); restore it, or give a new --study folder",
				source.Path, was.Name, was.Rows, was.Features, found.Rows, found.Features)
		}
		if paths := source.paths(s.Dir); given && paths != nil {
			s.Data[i].Paths = paths
		}
	}
	s.tables = tables
	return nil
}
