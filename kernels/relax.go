package kernels

import "github.com/dendra/dendra/tensor"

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
}

func unlimited() (reach PerLane) {
	for lane := range reach {
		reach[lane] = Far
	}
	return reach
}

// NewLearners returns learners whose V is 0. Class c has the bounds numbered bounds[c][0] and
// bounds[c][1], so neighbouring classes can share one.
func NewLearners(features int, bounds [][2]int) *Learners {
	l := &Learners{features: features, Reach: unlimited()}
	for _, pair := range bounds {
		require(min(pair[0], pair[1]) >= 0, "a bound's number is negative")
		l.slots = append(l.slots, int32(pair[0]*tensor.Lanes), int32(pair[1]*tensor.Lanes))
		l.bounds = max(l.bounds, pair[0]+1, pair[1]+1)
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
	choose(l.Reach == unlimited(), Set.relaxOnline, Set.relaxOnlineLimited)(s, r.X.Data, r.slots, r.Members, l.V, bounds, l.slots, l.Margin[:], l.Reach[:], l.Member[:], l.features, r.X.Stride, tiles, r.overlaps, l.Rate[:], corrections[:])
}

// RelaxOffline finds the vectors b with v·b ≤ margin. To sum, which is laid out like V, it adds their
// inputs ±x, and at each bound the number of them that involve it.
func (s Set) RelaxOffline(l *Learners, r *Rows, sum []float32) {
	bounds, tiles := l.meet(r)
	require(len(sum) == len(l.V), "the sum is not shaped like the learners")
	choose(l.Reach == unlimited(), Set.relaxOffline, Set.relaxOfflineLimited)(s, r.X.Data, r.slots, r.Members, l.V, bounds, l.slots, l.Margin[:], l.Reach[:], l.Member[:], l.features, r.X.Stride, tiles, sum, sum[l.features*tensor.Lanes:])
}

// RelaxErrors adds to errors the number of rows that have a vector b with v·b ≤ margin.
func (s Set) RelaxErrors(l *Learners, r *Rows, errors *PerLane) {
	bounds, tiles := l.meet(r)
	s.relaxErrors(r.X.Data, r.slots, r.Members, l.V, bounds, l.slots, l.Margin[:], l.Reach[:], l.Member[:], l.features, r.X.Stride, tiles, errors[:])
}

// Approach moves v, which holds whole vectors, a share of the way to target.
func (s Set) Approach(v, target []float32, share float32) {
	require(len(v) == len(target) && len(v)%tensor.Lanes == 0, "Approach takes whole vectors")
	s.approach(v, target, len(v)/tensor.Lanes, share)
}

// Product sets out to a × b, adding the terms of each element in order. The rows of out and b are
// padded, and out's padding is written too.
func (s Set) Product(out, a, b tensor.Matrix) {
	require(a.Rows == out.Rows && a.Cols == b.Rows && spans(a, a.Cols), "the factors do not fit")
	s.product(out, a.Data, a.Stride, 1, b)
}

// TransposedProduct is like Product, for aᵀ × b.
func (s Set) TransposedProduct(out, a, b tensor.Matrix) {
	require(a.Cols == out.Rows && a.Rows == b.Rows && spans(a, a.Cols), "the factors do not fit")
	s.product(out, a.Data, 1, a.Stride, b)
}

// spans reports whether each row of m has room for cols values.
func spans(m tensor.Matrix, cols int) bool {
	return m.Rows == 0 || cols <= m.Stride && (m.Rows-1)*m.Stride+cols <= len(m.Data)
}

func (s Set) product(out tensor.Matrix, a []float32, down, across int, b tensor.Matrix) {
	padded := tensor.Pad(b.Cols)
	require(out.Cols == b.Cols && b.Rows > 0 && spans(out, padded) && spans(b, padded), "a product takes padded rows")
	for row := 0; row < out.Rows; {
		if out.Rows < 8 {
			s.productOfOne(out.Data[row*out.Stride:], a[row*down:], b.Data, out.Stride, down, across, b.Stride, b.Rows, padded/tensor.Lanes)
			row++
			continue
		}
		row = min(row, out.Rows-8) // the last eight may overlap those before
		s.productOfEight(out.Data[row*out.Stride:], a[row*down:], b.Data, out.Stride, down, across, b.Stride, b.Rows, padded/tensor.Lanes)
		row += 8
	}
}
