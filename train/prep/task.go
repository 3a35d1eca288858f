package prep

import (
	"cmp"
	"math"
	"slices"

	"github.com/dendra/dendra/models/ldnm"
	"github.com/dendra/dendra/tensor/table"
	"github.com/dendra/dendra/tensor/team"
)

// Task is the job of one logic dendritic neuron: to tell one class from the others on some rows.
type Task struct {
	Data *Data
	// Rows lists rows of the table.
	Rows  []int32
	Class int
	// Features are scaled by those rows. Their inputs are columns of the table.
	Features []ldnm.Feature
}

// Positive says whether a row of the table is in the task's class.
func (t *Task) Positive(row int32) bool { return int(t.Data.Table.Label.Index[row]) == t.Class }

// Values returns a feature's values on some rows of the table, in out if that has room.
func (t *Task) Values(out []float32, f ldnm.Feature, rows []int32) []float32 {
	out = table.Gather(out, t.Data.Table.Columns[f.Input].Values, rows)
	f.Scale(t.Data.Field(f.Input), out)
	return out
}

type (
	taskKey struct {
		class int
		skip  string
	}
	rankKey struct{ all *Task }
	keepKey struct {
		all  *Task
		keep int
	}
)

// Task returns the task for a class, on the training rows that are in none of the settled classes.
// It keeps at most that many features: those with the most mutual information about the class.
// Each numeric column is one feature, and so is each category.
func (d *Data) Task(class int, settled []int, keep int, workers *team.Team) *Task {
	skip := make([]byte, len(d.Table.Label.Names))
	for _, c := range settled {
		skip[c] = 1
	}
	all := Shared(d, taskKey{class, string(skip)}, func() *Task { return d.newTask(class, skip, workers) })
	if keep >= len(all.Features) {
		return all
	}
	ranked := Shared(d, rankKey{all}, func() []int { return all.rank(workers) })
	return Shared(d, keepKey{all, keep}, func() *Task {
		kept := &Task{Data: d, Rows: all.Rows, Class: class}
		for _, i := range slices.Sorted(slices.Values(ranked[:keep])) {
			kept.Features = append(kept.Features, all.Features[i])
		}
		return kept
	})
}

func (d *Data) newTask(class int, skip []byte, workers *team.Team) *Task {
	t := &Task{Data: d, Class: class, Rows: make([]int32, 0, d.Len())}
	for i, label := range d.Labels() {
		row := int32(i)
		if d.Rows != nil {
			row = d.Rows[i]
		}
		if skip[label] == 0 {
			t.Rows = append(t.Rows, row)
		}
	}
	features := make([][]ldnm.Feature, len(d.Table.Columns))
	workers.Do(len(features), func(_, j int) { features[j] = featuresOf(&d.Table.Columns[j], j, t.Rows) })
	t.Features = slices.Concat(features...)
	return t
}

// featuresOf returns a numeric column's feature, or one for each category that the rows have.
func featuresOf(c *table.Column, input int, rows []int32) (features []ldnm.Feature) {
	low, high := float32(math.Inf(1)), float32(math.Inf(-1))
	seen, missing := make([]bool, len(c.Categories)), false
	for _, row := range rows {
		x := c.Values[row]
		if x < low {
			low = x
		}
		if x > high {
			high = x
		}
		if missing = missing || x != x; c.Categories != nil && x == x {
			seen[int(x)] = true
		}
	}
	switch {
	case low > high:
		return []ldnm.Feature{{Input: input}}
	case c.Categories == nil:
		return []ldnm.Feature{{Input: input, Low: low, High: high}}
	}
	for category, present := range seen {
		if present {
			features = append(features, ldnm.Feature{Input: input, Category: category, High: 1})
		}
	}
	if len(features) == 2 && !missing { // each is the other's inverse
		return features[:1]
	}
	return features
}

// rank lists the features by falling mutual information with the class.
func (t *Task) rank(workers *team.Team) []int {
	sample := t.sample()
	information, order := make([]float64, len(t.Features)), make([]int, len(t.Features))
	estimators := make([]*estimator, workers.Size())
	workers.Do(len(order), func(worker, i int) {
		if estimators[worker] == nil {
			estimators[worker] = newEstimator(t, sample)
		}
		order[i], information[i] = i, estimators[worker].information(t.Features[i])
	})
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(information[b], information[a]) })
	return order
}
