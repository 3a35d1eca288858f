package prep

import (
	"math"
	"slices"

	"github.com/dendra/dendra/kernels"
	"github.com/dendra/dendra/models/ldnm"
)

const (
	// neighbours is k in the nearest-neighbour estimate of mutual information.
	neighbours = 3
	// sampleSize is about how many rows of each side the estimate looks at, at most.
	sampleSize = 20_000
)

// sample thins each side of a big task at random, so that a rare class keeps its rows.
func (t *Task) sample() []int32 {
	var sides [2]uint64
	for _, row := range t.Rows {
		sides[t.side(row)]++
	}
	if max(sides[0], sides[1]) <= sampleSize {
		return t.Rows
	}
	var sample []int32
	for i, row := range t.Rows {
		if kernels.Key(0, i)%sides[t.side(row)] < sampleSize {
			sample = append(sample, row)
		}
	}
	return sample
}

func (t *Task) side(row int32) int {
	if t.Positive(row) {
		return 1
	}
	return 0
}

// estimator holds the buffers for estimating the mutual information of one feature after another.
type estimator struct {
	task     *Task
	rows     [2][]int32
	values   [2][]float32
	keys     []uint32
	harmonic []float64 // ψ(n) + Euler's constant, which cancels
}

func newEstimator(t *Task, rows []int32) *estimator {
	e := &estimator{task: t, rows: [2][]int32{{}, {}}, harmonic: make([]float64, len(rows)+2)}
	for _, row := range rows {
		e.rows[t.side(row)] = append(e.rows[t.side(row)], row)
	}
	for n := 2; n < len(e.harmonic); n++ {
		e.harmonic[n] = e.harmonic[n-1] + 1/float64(n-1)
	}
	return e
}

// information is the estimate of Ross (2014), in nats. Round each row it takes the smallest interval
// that holds k others of its side, and compares how many rows of its side and of both lie in there.
// Counting every row on the interval's edge makes it hold for tied and discrete values too.
func (e *estimator) information(f ldnm.Feature) float64 {
	for side, rows := range e.rows {
		e.values[side] = e.task.Values(e.values[side], f, rows)
		e.sort(e.values[side])
	}
	total, sum := len(e.values[0])+len(e.values[1]), 0.0
	for side, own := range e.values {
		k := min(neighbours, len(own)-1)
		var ownWindow, otherWindow window
		for i := 0; i < len(own) && k > 0; i++ {
			x, radius := float64(own[i]), math.Inf(1)
			for first := max(0, i-k); first <= i && first+k < len(own); first++ {
				radius = min(radius, max(x-float64(own[first]), float64(own[first+k])-x))
			}
			same := ownWindow.count(own, x, radius) - 1
			both := same + otherWindow.count(e.values[1-side], x, radius)
			sum += e.harmonic[total] - e.harmonic[len(own)] + e.harmonic[same] - e.harmonic[both]
		}
	}
	return sum / float64(total)
}

// sort orders values in [0, 1] by their bits, which is quicker than comparing floats.
func (e *estimator) sort(values []float32) {
	e.keys = e.keys[:0]
	for _, v := range values {
		e.keys = append(e.keys, math.Float32bits(v))
	}
	slices.Sort(e.keys)
	for i, bits := range e.keys {
		values[i] = math.Float32frombits(bits)
	}
}

// window counts sorted values in intervals whose ends never move down, as those round each row's
// k nearest neighbours do not.
type window struct{ first, end int }

func (w *window) count(sorted []float32, x, radius float64) int {
	for w.first < len(sorted) && x-float64(sorted[w.first]) > radius {
		w.first++
	}
	for w.end < len(sorted) && float64(sorted[w.end])-x <= radius {
		w.end++
	}
	return w.end - w.first
}
