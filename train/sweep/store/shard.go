package store

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
)

const (
	shardSuffix   = ".sqlite"
	partialSuffix = ".partial"
)

func (f Folder) shardsPath() string { return filepath.Join(f.Dir, "shards") }

// Shard collects results in private, and publishes all of them so far as one file. Each version has
// a new name and appears by a rename, so a reader on another machine sees a whole file or none, and
// two processes that run the same shard cannot harm each other.
type Shard struct {
	db        *DB
	name      string
	published string
}

// NewShard starts a shard whose files' names begin with name.
func (f Folder) NewShard(name string) (*Shard, error) {
	if err := os.MkdirAll(f.shardsPath(), 0o777); err != nil {
		return nil, err
	}
	db, err := f.private()
	return &Shard{db: db, name: name}, err
}

// Add publishes the results, with all earlier ones.
func (s *Shard) Add(results []Result) error {
	if err := s.db.Add(results); err != nil {
		return err
	}
	path := filepath.Join(s.db.folder.shardsPath(), s.name+strings.ToLower(rand.Text()[:12]))
	if err := s.write(path + partialSuffix); err != nil {
		_ = os.Remove(path + partialSuffix)
		return err
	}
	if err := os.Rename(path+partialSuffix, path+shardSuffix); err != nil {
		return err
	}
	if s.published != "" {
		_ = os.Remove(s.published) // a merge may have taken it, and one that stays does no harm
	}
	s.published = path + shardSuffix
	return nil
}

func (s *Shard) write(path string) error {
	if _, err := s.db.sql.Exec("VACUUM INTO ?", uri(path, "nolock=1")); err != nil {
		return explain(path, err)
	}
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}

// Close releases the shard. Its last file stays until it is merged.
func (s *Shard) Close() error { return s.db.Close() }

// TakeShards adds the results from the files of shards that it has not seen yet: those whose names
// want accepts, or all if want is nil.
func (db *DB) TakeShards(want func(name string) bool) error {
	// A file that goes before it is read has a successor, so the folder is listed again.
	for again := true; again; {
		entries, err := os.ReadDir(db.folder.shardsPath())
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		again = false
		listed := make(map[string]bool, len(entries))
		for _, entry := range entries {
			name := entry.Name()
			if !strings.HasSuffix(name, shardSuffix) || name[0] == '.' || want != nil && !want(name) {
				continue
			}
			if listed[name] = true; db.taken[name] {
				continue
			}
			err := db.copyFrom(filepath.Join(db.folder.shardsPath(), name), "mode=ro&immutable=1")
			if errors.Is(err, fs.ErrNotExist) {
				again = true
			} else if err != nil {
				return fmt.Errorf("%w; without that file, its trials would run again", err)
			}
		}
		db.taken = listed
	}
	return nil
}

// merge moves the shards' files into the main one, and clears what killed shards left half written.
func (db *DB) merge() error {
	if err := db.TakeShards(nil); err != nil {
		return err
	}
	entries, _ := os.ReadDir(db.folder.shardsPath())
	for _, entry := range entries {
		info, err := entry.Info()
		if db.taken[entry.Name()] || err == nil && strings.HasSuffix(entry.Name(), partialSuffix) && time.Since(info.ModTime()) > time.Hour {
			_ = os.Remove(filepath.Join(db.folder.shardsPath(), entry.Name())) // one that stays is merged again, to no effect
		}
	}
	return nil
}
