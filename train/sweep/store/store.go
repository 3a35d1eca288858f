// Package store keeps the results of a study in SQLite files.
//
// A study's folder has one main file, which a single command writes at a time, and the files of
// shards, which never change once they are visible and so need no locks. A result is a pure function
// of its trial and rung, so files are joined by keeping one row for each.
//
// It imports nothing else from dendra.
package store

import (
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"
)

// MainFile is the name of the database in a study's folder.
const MainFile = "study.sqlite"

// version is the schema's, in PRAGMA user_version.
const version = 1

const schema = `
CREATE TABLE study (id TEXT NOT NULL);
CREATE TABLE results (
  trial INTEGER NOT NULL, rung INTEGER NOT NULL, error TEXT,
  score REAL, score_sd REAL, accuracy REAL, balanced_accuracy REAL, f1 REAL,
  comparators REAL, literals REAL, terms REAL, seconds REAL NOT NULL, split_scores TEXT%s,
  PRIMARY KEY (trial, rung)
) WITHOUT ROWID;
CREATE VIEW trials AS SELECT * FROM results AS r
  WHERE NOT EXISTS (SELECT 1 FROM results WHERE trial = r.trial AND rung > r.rung);
CREATE VIEW splits AS SELECT r.trial, r.rung, d.key + 1 AS data, s.key + 1 AS split, s.value AS score
  FROM results AS r, json_each(r.split_scores) AS d, json_each(d.value) AS s;
PRAGMA user_version = %d`

var fixedColumns = []string{
	"trial", "rung", "error", "score", "score_sd", "accuracy", "balanced_accuracy", "f1",
	"comparators", "literals", "terms", "seconds", "split_scores",
}

// Column names the column of a setting, in the database and in reports.
func Column(setting string) string {
	if slices.Contains(fixedColumns, setting) {
		return "setting_" + setting
	}
	return setting
}

// Folder is where a study keeps its results.
type Folder struct {
	Dir string
	// ID tells the study's files from those of any other.
	ID string
	// Settings names those that differ between results.
	Settings []string
}

// DB is a set of results. It is for one goroutine at a time.
type DB struct {
	folder Folder
	sql    *sql.DB
	name   string          // for messages
	taken  map[string]bool // the files of shards that it has copied
}

func (f Folder) mainPath() string { return filepath.Join(f.Dir, MainFile) }

// Open opens the main file for writing, and moves the results of all shards into it.
func (f Folder) Open() (*DB, error) {
	db, err := f.open(uri(f.mainPath(), "mode=rwc"), f.mainPath())
	if err != nil {
		return nil, err
	}
	if err := db.merge(); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

// Snapshot returns a private copy of the results, which blocks no writer however long it is kept.
// It takes in those files of shards whose names want accepts, or all if want is nil.
func (f Folder) Snapshot(want func(name string) bool) (*DB, error) {
	db, err := f.private()
	if err != nil {
		return nil, err
	}
	// Shards come first: what a merge takes from them meanwhile is then in the main file.
	if err := db.TakeShards(want); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	err = db.copyFrom(f.mainPath(), "mode=rw") // writing lets SQLite undo the commit of a killed process
	if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, errEmpty) {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

// private opens a database that SQLite keeps in memory while it is small, and then in an unnamed file.
func (f Folder) private() (*DB, error) { return f.open("", "a temporary file") }

func (f Folder) open(source, name string) (*DB, error) {
	handle, err := sql.Open("sqlite", source)
	if err != nil {
		return nil, err
	}
	handle.SetMaxOpenConns(1)
	db := &DB{folder: f, sql: handle, name: name, taken: map[string]bool{}}
	if err := db.prepare(); err != nil {
		return nil, errors.Join(explain(name, err), handle.Close())
	}
	return db, nil
}

// prepare gives a new database its tables.
func (db *DB) prepare() error {
	// Rows are written and read in order, so a small cache does.
	if _, err := db.sql.Exec("PRAGMA busy_timeout = 300000; PRAGMA cache_size = -256"); err != nil {
		return err
	}
	if ready, err := db.check("main"); ready || err != nil {
		return err
	}
	var columns strings.Builder
	for _, name := range db.folder.Settings {
		fmt.Fprintf(&columns, `, "%s"`, strings.ReplaceAll(Column(name), `"`, `""`))
	}
	return db.transact(func(tx *sql.Tx) error {
		if _, err := tx.Exec(fmt.Sprintf(schema, &columns, version)); err != nil {
			return err
		}
		_, err := tx.Exec("INSERT INTO study VALUES (?)", db.folder.ID)
		return err
	})
}

// check says whether a database has its tables yet. It is an error if they are not this study's.
func (db *DB) check(database string) (ready bool, err error) {
	var found int
	if err := db.sql.QueryRow("PRAGMA " + database + ".user_version").Scan(&found); err != nil || found == 0 {
		return false, err
	}
	if found > version {
		return false, fmt.Errorf("it has format %d, and this dendra reads up to %d; upgrade dendra", found, version)
	}
	var id string
	if err = db.sql.QueryRow("SELECT id FROM " + database + ".study").Scan(&id); err == nil && id != db.folder.ID {
		err = errors.New("it holds the results of another study; move it away")
	}
	return err == nil, err
}

func (db *DB) transact(do func(*sql.Tx) error) error {
	tx, err := db.sql.Begin()
	if err != nil {
		return err
	}
	if err := do(tx); err != nil {
		_ = tx.Rollback() // after a full disk SQLite has rolled back already
		return err
	}
	return tx.Commit()
}

var errEmpty = errors.New("it holds no results")

// copyFrom adds the results of another file. Its error wraps fs.ErrNotExist if the file is gone.
func (db *DB) copyFrom(path, options string) error {
	if _, err := db.sql.Exec("ATTACH ? AS other", uri(path, options)); err != nil {
		return readError(path, err)
	}
	ready, err := db.check("other")
	if ready {
		_, err = db.sql.Exec("PRAGMA other.cache_size = -256; INSERT OR IGNORE INTO main.results SELECT * FROM other.results")
	} else if err == nil {
		err = errEmpty
	}
	_, detaching := db.sql.Exec("DETACH other")
	if cannotWrite(err) {
		return explain(db.name, err)
	} else if err != nil {
		return readError(path, err)
	}
	return detaching
}

// Close releases the database.
func (db *DB) Close() error { return explain(db.name, db.sql.Close()) }

func uri(path, options string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	return (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: options}).String()
}

func readError(path string, err error) error {
	if _, gone := os.Lstat(path); gone != nil {
		return gone
	}
	return explain(path, err)
}

func cannotWrite(err error) bool {
	e, ok := errors.AsType[*sqlite.Error](err)
	return ok && slices.Contains([]int{codes.SQLITE_FULL, codes.SQLITE_IOERR_WRITE, codes.SQLITE_IOERR_FSYNC}, e.Code())
}

// explain names the file that an error is about.
func explain(name string, err error) error {
	switch {
	case err == nil:
		return nil
	case cannotWrite(err):
		return fmt.Errorf("cannot write %s: the disk is full or failing (%w); the saved trials are safe, so make room and run the command again", name, err)
	}
	return fmt.Errorf("%s: %w", name, err)
}
