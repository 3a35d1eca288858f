package kernels

import (
	"slices"

	"github.com/dendra/dendra/tensor"
)

const (
	// StreamRows is the most rows in a [Rows]. It is an odd number of vectors, so that the features
	// of one row fall into different cache sets.
	StreamRows = 15 * tensor.Lanes
	// Far is the bound on the open side of a class. No weighted sum may come near it.
	Far = 1e30

	relaxTile = 8
)

// Rows is a block of the stream of rows that a batch of [Learners] shares.
type Rows struct {
	// X is features × rows.
	X tensor.Matrix
	// Members has, for each row, a bit for each training set that holds it. It is 0 on padding.
	Members []uint32

	// slots holds twice each row's class, and classes is more than any class.
	slots   []int32
	classes int
	// overlaps is what the online kernel needs of X, once SetOverlaps has made it.
	overlaps []float32
}

// NewRows returns a block with room for the given number of rows, at most StreamRows.
func NewRows(features, rows int) *Rows {
	require(rows <= StreamRows, "too many rows for a block")
	stride := tensor.Pad(rows)
	// SetOverlaps reads a little beyond the last feature.
	x := tensor.Matrix{Rows: features, Cols: rows, Stride: stride, Data: tensor.Aligned[float32](features*stride + tensor.Lanes)}
	return &Rows{X: x, Members: make([]uint32, stride), slots: make([]int32, stride)}
}

// Class returns a row's class.
func (r *Rows) Class(row int) int { return int(r.slots[row] / 2) }

// SetClass gives a row its class.
func (r *Rows) SetClass(row, class int) {
	require(class >= 0, "a class is negative")
	r.slots[row], r.classes = int32(2*class), max(r.classes, class+1)
}

// SetOverlaps readies a block for RelaxOnline. Call it after each change to X.
func (s Set) SetOverlaps(r *Rows) {
	if r.overlaps == nil {
		r.overlaps = tensor.Aligned[float32]((relaxTile + 1) * StreamRows)
	}
	r.check()
	s.rowOverlaps(r.X.Data, r.overlaps, r.X.Rows, r.X.Stride, tensor.Pad(r.X.Cols)/tensor.Lanes)
}

func (r *Rows) check() {
	padded := tensor.Pad(r.X.Cols)
	require(padded <= min(r.X.Stride, len(r.Members), len(r.slots)) && len(r.X.Data) >= r.X.Rows*r.X.Stride+tensor.Lanes, "a block has outgrown its room")
}

// PerLane holds a number for each learner.
type PerLane = [tensor.Lanes]float32

// Learners is a multithreshold neuron in each lane. A learner wants w·x of a row to lie between the
// lower and the upper bound of the row's class, by more than its margin.
type Learners struct {
	// V holds a vector for each feature's weight and then one for each bound.
	V []float32
	// Member picks each learner's bit of Rows.Members. With none, the learner sees no row.
	Member       [tensor.Lanes]uint32
	Margin, Rate PerLane
	// Reach makes a learner pass over a vector b with margin − v·b > Reach. It starts as Far.
	Reach PerLane

	features int
	slots    []int32
	bounds   int
	// adjacent says that each class's upper bound follows its lower one.
	adjacent bool
}

var unlimited = PerLane{Far, Far, Far, Far, Far, Far, Far, Far, Far, Far, Far, Far, Far, Far, Far, Far}

// NewLearners returns learners whose V is 0. Class c has the bounds numbered bounds[c][0] and
// bounds[c][1], so neighbouring classes can share one.
func NewLearners(features int, bounds [][2]int) *Learners {
	l := &Learners{features: features, Reach: unlimited, adjacent: true}
	for _, pair := range bounds {
		require(min(pair[0], pair[1]) >= 0, "a bound's number is negative")
		l.slots = append(l.slots, int32(pair[0]*tensor.Lanes), int32(pair[1]*tensor.Lanes))
		l.bounds, l.adjacent = max(l.bounds, pair[0]+1, pair[1]+1), l.adjacent && pair[1] == pair[0]+1
	}
	l.V = tensor.Aligned[float32]((features + l.bounds) * tensor.Lanes)
	return l
}

// Bounds returns the vectors of V that hold a class's lower and upper bound.
func (l *Learners) Bounds(class int) (low, high int) {
	return l.features + int(l.slots[2*class])/tensor.Lanes, l.features + int(l.slots[2*class+1])/tensor.Lanes
}

// meet checks that the learners fit a block, and returns their bounds and the block's tiles.
func (l *Learners) meet(r *Rows) (bounds []float32, tiles int) {
	r.check()
	require(r.X.Rows == l.features && 2*r.classes <= len(l.slots) && len(l.slots) > 0 && len(l.V) == (l.features+l.bounds)*tensor.Lanes, "the learners do not fit the rows")
	return l.V[l.features*tensor.Lanes:], (r.X.Cols + relaxTile - 1) / relaxTile
}

// RelaxOnline visits each row's two vectors, b = (x, −e_low) and then b = (−x, e_high). Where
// s = v·b − margin ≤ 0 it sets v = v − rate·s·b/|b|², and counts a correction.
func (s Set) RelaxOnline(l *Learners, r *Rows, corrections *PerLane) {
	bounds, tiles := l.meet(r)
	require(r.overlaps != nil, "RelaxOnline needs SetOverlaps")
	choose(l.Reach == unlimited, Set.relaxOnline, Set.relaxOnlineLimited)(s, r.X.Data, r.slots, r.Members, l.slots, l.features, r.X.Stride, tiles,
		l.V, bounds, l.Margin[:], l.Reach[:], l.Member[:], r.overlaps, l.Rate[:], corrections[:])
}

// RelaxOffline finds the vectors b with v·b ≤ margin. To sum, which is laid out like V, it adds their
// inputs ±x, and at each bound the number of them that involve it. Each class's upper bound must
// be the one after its lower bound.
func (s Set) RelaxOffline(l *Learners, r *Rows, sum []float32) {
	bounds, tiles := l.meet(r)
	require(l.adjacent && len(sum) == len(l.V), "RelaxOffline takes adjacent bounds, and a sum shaped like V")
	choose(l.Reach == unlimited, Set.relaxOffline, Set.relaxOfflineLimited)(s, r.X.Data, r.slots, r.Members, l.slots, l.features, r.X.Stride, tiles,
		l.V, bounds, l.Margin[:], l.Reach[:], l.Member[:], sum, sum[l.features*tensor.Lanes:])
}

// RelaxOfflinePair is RelaxOffline for two batches whose classes have the same bounds, but quicker.
func (s Set) RelaxOfflinePair(a, b *Learners, r *Rows, sumA, sumB []float32) {
	if a.Reach != unlimited || b.Reach != unlimited {
		s.RelaxOffline(a, r, sumA)
		s.RelaxOffline(b, r, sumB)
		return
	}
	boundsA, tiles := a.meet(r)
	boundsB, _ := b.meet(r)
	require(a.adjacent && slices.Equal(a.slots, b.slots) && len(sumA) == len(a.V) && len(sumB) == len(b.V), "the batches and sums are not shaped alike")
	s.relaxOfflinePair(r.X.Data, r.slots, r.Members, a.slots, a.features, r.X.Stride, tiles,
		a.V, boundsA, a.Margin[:], a.Reach[:], a.Member[:], sumA, sumA[a.features*tensor.Lanes:],
		b.V, boundsB, b.Margin[:], b.Reach[:], b.Member[:], sumB, sumB[b.features*tensor.Lanes:])
}

// RelaxErrors adds to errors the number of rows that have a vector b with v·b ≤ margin.
func (s Set) RelaxErrors(l *Learners, r *Rows, errors *PerLane) {
	bounds, tiles := l.meet(r)
	s.relaxErrors(r.X.Data, r.slots, r.Members, l.slots, l.features, r.X.Stride, tiles,
		l.V, bounds, l.Margin[:], l.Reach[:], l.Member[:], errors[:])
}

// Approach moves v, which holds whole vectors, a share of the way to target.
func (s Set) Approach(v, target []float32, share float32) {
	require(len(v) == len(target) && len(v)%tensor.Lanes == 0, "Approach takes whole vectors")
	s.approach(v, target, len(v)/tensor.Lanes, share)
}
