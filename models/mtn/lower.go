package mtn

import (
	"slices"
	"sort"

	"github.com/dendra/dendra/circuit"
	"github.com/dendra/dendra/kernels"
	"github.com/dendra/dendra/tensor/table"
)

// What rounding may cost, as shares of the rows that it is checked on.
const (
	maxChanged = 0.005
	maxLost    = 0.0005
	// checkedRows is how many rows that is, unless the neuron makes no error on them.
	checkedRows = 1 << 14
)

// Lowered is a model's circuit, and how it fares on the training rows.
type Lowered struct {
	Circuit *circuit.Circuit
	// Classes holds the circuit's class for each row.
	Classes []int32
	// Changed is 0, unless no circuit of 64 bits stays true to the model. Then it is the share of rows
	// whose class differs from the model's.
	Changed float64
}

// Lower returns about the coarsest circuit that stays true to the model on its training rows: it
// changes the class of at most 0.5 % of them and costs at most 0.05 points of accuracy. A model that is
// right on every row gives a circuit that is too, unless 64 bits are too few for that.
//
// The columns match Inputs, and the labels are indices into classes.
func (m *Model) Lower(set kernels.Set, classes []string, columns [][]float32, labels []int32) Lowered {
	const coarsest, finest = 4, 26
	r, all := newRounder(m, set, classes, columns, len(labels)), &check{model: m, set: set, columns: columns, labels: labels}
	sample := all
	if len(labels) > checkedRows {
		picks := scatter(checkedRows, len(labels))
		sample = &check{model: m, set: set, columns: gather(columns, picks), labels: table.Gather(nil, labels, picks)}
	}
	var best *circuit.Circuit
	var changed float64
	// Few models need more than the first range, so that is searched alone first.
	search := func(low, high int) int {
		return low + sort.Search(high-low, func(i int) bool {
			c := r.circuit(low + i)
			ok := sample.passes(c)
			if ok {
				best = c
			}
			return ok
		})
	}
	fineness := search(coarsest, 9)
	if best == nil {
		fineness = search(9, finest)
	}
	if best == nil {
		best = r.circuit(finest)
		changed = float64(differences(sample.classify(best), sample.want)) / float64(len(sample.want))
	}
	for sample != all && sample.errors == 0 && fineness < finest && !all.passes(best) {
		fineness += 2
		best = r.circuit(fineness)
	}
	return Lowered{best, all.classify(best), changed}
}

// check compares circuits with their model on some rows.
type check struct {
	model   *Model
	set     kernels.Set
	columns [][]float32
	labels  []int32
	// want holds the model's classes, of which errors are wrong, and got those of the last circuit.
	want, got []int32
	errors    int
}

func (k *check) classify(c *circuit.Circuit) []int32 {
	position := make(map[string]int, len(k.columns))
	for i, field := range k.model.Inputs {
		position[field.Name] = i
	}
	columns := make([][]float32, len(c.Inputs))
	for i, in := range c.Inputs {
		columns[i] = k.columns[position[in.Name]]
	}
	k.got = slices.Grow(k.got[:0], len(k.labels))[:len(k.labels)]
	circuit.NewEvaluator(c, k.set).Classify(columns, k.got)
	return k.got
}

func (k *check) passes(c *circuit.Circuit) bool {
	if k.want == nil {
		k.want = make([]int32, len(k.labels))
		k.model.Classify(k.set, "", k.columns, k.want)
		k.errors = differences(k.want, k.labels)
	}
	got, rows := k.classify(c), float64(len(k.labels))
	lost := differences(got, k.labels) - k.errors
	return float64(differences(got, k.want)) <= maxChanged*rows && lost <= min(k.errors, int(maxLost*rows))
}

func differences(a, b []int32) (n int) {
	for i, x := range a {
		differs := 0
		if x != b[i] {
			differs = 1
		}
		n += differs
	}
	return n
}

// scatter picks n of the rows, one from each of n equal stretches.
func scatter(n, rows int) []int32 {
	picks := make([]int32, n)
	for i := range picks {
		start, end := int64(i)*int64(rows)/int64(n), int64(i+1)*int64(rows)/int64(n)
		picks[i] = int32(start + int64(kernels.Key(0, i)%uint64(end-start)))
	}
	return picks
}

func gather(columns [][]float32, rows []int32) [][]float32 {
	picked := make([][]float32, len(columns))
	for i, column := range columns {
		picked[i] = table.Gather(nil, column, rows)
	}
	return picked
}
