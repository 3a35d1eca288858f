package store

import (
	"database/sql"
	"encoding/json"
	"strings"
)

// Result is one trial at one rung. A study without halving has only rung 0.
type Result struct {
	Trial int `json:"trial"`
	Rung  int `json:"rung"`
	// Settings has an int64, float64 or string for each of [Folder.Settings], or nil where the
	// trial's method has no use for it.
	Settings []any `json:"-"`
	// Error says why the trial failed. Then it has no figures.
	Error string `json:"error,omitempty"`
	*Figures
	// Seconds adds up the times of its fits.
	Seconds float64 `json:"seconds"`
}

// Figures are means over the splits of all data sets. Scores are the circuit's, on the test rows.
type Figures struct {
	Score float64 `json:"score"`
	// Spread is the standard deviation of a split's score about the mean of its data set.
	Spread      float64 `json:"score_sd"`
	Accuracy    float64 `json:"accuracy"`
	Balanced    float64 `json:"balanced_accuracy"`
	F1          float64 `json:"f1"`
	Comparators float64 `json:"comparators"`
	Literals    float64 `json:"literals"`
	Terms       float64 `json:"terms"`
	// Splits holds the score for each data set and split.
	Splits [][]float64 `json:"split_scores"`
}

// numbers points to the figures in the order of their columns.
func (f *Figures) numbers() []*float64 {
	return []*float64{&f.Score, &f.Spread, &f.Accuracy, &f.Balanced, &f.F1, &f.Comparators, &f.Literals, &f.Terms}
}

// Add stores all the results or none. One that is there already stays as it is.
func (db *DB) Add(results []Result) error {
	return explain(db.name, db.transact(func(tx *sql.Tx) error {
		insert, err := tx.Prepare("INSERT OR IGNORE INTO results VALUES (?" + strings.Repeat(",?", len(fixedColumns)+len(db.folder.Settings)-1) + ")")
		if err != nil {
			return err
		}
		defer insert.Close()
		for _, r := range results {
			row, err := r.row()
			if err == nil {
				_, err = insert.Exec(row...)
			}
			if err != nil {
				return err
			}
		}
		return nil
	}))
}

// The positions of columns in a row.
const (
	errorColumn   = 2
	firstFigure   = 3
	secondsColumn = 11
	splitsColumn  = 12
)

func (r Result) row() ([]any, error) {
	row := append(make([]any, len(fixedColumns), len(fixedColumns)+len(r.Settings)), r.Settings...)
	row[0], row[1], row[secondsColumn] = r.Trial, r.Rung, r.Seconds
	if r.Figures == nil {
		row[errorColumn] = r.Error
		return row, nil
	}
	for i, x := range r.numbers() {
		row[firstFigure+i] = *x
	}
	splits, err := json.Marshal(r.Splits)
	row[splitsColumn] = string(splits)
	return row, err
}

func (db *DB) scan(rows *sql.Rows) (Result, error) {
	r := Result{Settings: make([]any, len(db.folder.Settings)), Figures: new(Figures)}
	var failure, splits sql.NullString
	numbers := make([]sql.NullFloat64, secondsColumn-firstFigure)
	into := []any{&r.Trial, &r.Rung, &failure}
	for i := range numbers {
		into = append(into, &numbers[i])
	}
	into = append(into, &r.Seconds, &splits)
	for i := range r.Settings {
		into = append(into, &r.Settings[i])
	}
	if err := rows.Scan(into...); err != nil || failure.Valid {
		r.Error, r.Figures = failure.String, nil
		return r, err
	}
	for i, x := range r.numbers() {
		*x = numbers[i].Float64
	}
	return r, json.Unmarshal([]byte(splits.String), &r.Splits)
}

// query calls row for each row of a query. It must not use the database.
func (db *DB) query(row func(*sql.Rows) error, query string, args ...any) error {
	rows, err := db.sql.Query(query, args...)
	if err != nil {
		return explain(db.name, err)
	}
	defer rows.Close()
	for rows.Next() {
		if err := row(rows); err != nil {
			return err
		}
	}
	return explain(db.name, rows.Err())
}

func (db *DB) results(each func(Result) error, query string, args ...any) error {
	return db.query(func(rows *sql.Rows) error {
		r, err := db.scan(rows)
		if err != nil {
			return explain(db.name, err)
		}
		return each(r)
	}, query, args...)
}

func (db *DB) list(query string, args ...any) (all []Result, err error) {
	err = db.results(func(r Result) error { all = append(all, r); return nil }, query, args...)
	return all, err
}

// EachTrial gives every trial in order, at the highest rung that it has reached.
func (db *DB) EachTrial(each func(Result) error) error {
	return db.results(each, "SELECT * FROM trials ORDER BY trial")
}

// EachAt gives every result of a rung, in the order of the trials.
func (db *DB) EachAt(rung int, each func(Result) error) error {
	return db.results(each, "SELECT * FROM results WHERE rung = ? ORDER BY trial", rung)
}

// Trial returns a trial's results from the lowest rung up.
func (db *DB) Trial(trial int) ([]Result, error) {
	return db.list("SELECT * FROM results WHERE trial = ? ORDER BY rung", trial)
}

// Best returns up to n trials that did not fail: the highest rung first, then the highest score,
// then the smallest circuit.
func (db *DB) Best(n int) ([]Result, error) {
	return db.list("SELECT * FROM trials WHERE error IS NULL ORDER BY rung DESC, score DESC, comparators, terms, trial LIMIT ?", n)
}

// Scores gives the score at a rung of each trial below a limit, in order. A failed trial has −1.
func (db *DB) Scores(rung, below int, each func(trial int, score float64)) error {
	var trial int
	var score float64
	return db.query(func(rows *sql.Rows) error {
		err := rows.Scan(&trial, &score)
		if err == nil {
			each(trial, score)
		}
		return explain(db.name, err)
	}, "SELECT trial, coalesce(score, -1) FROM results WHERE rung = ? AND trial < ? ORDER BY trial", rung, below)
}

// Tally counts the results of one rung.
type Tally struct {
	Results int `json:"results"`
	Failed  int `json:"failed"`
	// Best is the highest score. It is 0 if all failed.
	Best    float64 `json:"best"`
	Seconds float64 `json:"seconds"`
}

// Tallies returns one for each of the first rungs.
func (db *DB) Tallies(rungs int) ([]Tally, error) {
	tallies := make([]Tally, rungs)
	for rung := range tallies {
		t := &tallies[rung]
		row := db.sql.QueryRow("SELECT count(*), count(error), coalesce(max(score), 0), total(seconds) FROM results WHERE rung = ?", rung)
		if err := row.Scan(&t.Results, &t.Failed, &t.Best, &t.Seconds); err != nil {
			return nil, explain(db.name, err)
		}
	}
	return tallies, nil
}
