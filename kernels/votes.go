package kernels

import "github.com/dendra/dendra/tensor"

// MaskRows is the number of rows in one vector of a mask. Row r is bit r%32 of word r/32.
const MaskRows = 32 * tensor.Lanes

var laneBits = [tensor.Lanes]uint32{1, 1 << 1, 1 << 2, 1 << 3, 1 << 4, 1 << 5, 1 << 6, 1 << 7, 1 << 8, 1 << 9, 1 << 10, 1 << 11, 1 << 12, 1 << 13, 1 << 14, 1 << 15}

// Narrow clears the bit of each row of the mask whose bin fails a test: bin = level if exact is set
// and bin ≥ level otherwise, or the opposite if not is set. For each vector of the mask, planes
// holds one vector for each of the bins' bits, lowest first. The level has no more bits than that.
func (s Set) Narrow(mask, planes []uint32, level uint8, exact, not bool) {
	vectors, depth := len(mask)/tensor.Lanes, len(planes)/len(mask)
	require(len(mask)%tensor.Lanes == 0 && depth <= 8, "Narrow takes whole vectors and bins of one byte")
	var zeros [8]uint32
	for bit := range depth {
		zeros[bit] = uint32(level>>bit&1) - 1
	}
	invert := choose(not, ^uint32(0), 0)
	if exact {
		s.binIs(mask, planes, zeros[:], vectors, depth, invert)
	} else {
		s.binAtLeast(mask, planes, zeros[:], vectors, depth, invert)
	}
}

// Selection lists the vectors that hold some row of a mask, so that kernels can skip the others.
type Selection struct {
	entries []int32 // a vector's number, and its 16 bits of the mask
}

// Set selects the rows of a mask.
func (l *Selection) Set(mask []uint32) {
	if cap(l.entries) < 4*len(mask) {
		l.entries = make([]int32, 4*len(mask))
	}
	entries, n := l.entries[:cap(l.entries)], 0
	for i, word := range mask {
		// Each half is written, and kept unless it is 0. That takes no branch.
		low, high := word&0xffff, word>>16
		entries[n+1], entries[n] = int32(low), int32(2*i)
		n += int((low + 0xffff) >> 16 << 1)
		entries[n+1], entries[n] = int32(high), int32(2*i+1)
		n += int((high + 0xffff) >> 16 << 1)
	}
	l.entries = entries[:n]
}

// end is one more than the last row of the last vector.
func (l *Selection) end() int {
	if len(l.entries) == 0 {
		return 0
	}
	return (int(l.entries[len(l.entries)-2]) + 1) * tensor.Lanes
}

// Votes holds, for each row, a weight, each class's probability and each class's target. A row's
// targets add up to its weight, and its loss is −Σ target × ln probability.
type Votes struct {
	classes int
	cells   []float32 // for each vector of rows: the weights, then the probabilities, then the targets
	sums    []float32
}

// NewVotes returns rows of weight 0 whose classes are equally probable.
func NewVotes(rows, classes int) *Votes {
	v := &Votes{classes: classes, sums: tensor.Aligned[float32]((2*classes + 1) * tensor.Lanes)}
	v.cells = tensor.Aligned[float32](tensor.Pad(rows) * (2*classes + 1))
	v.Forget()
	return v
}

// Forget makes all classes equally probable on every row.
func (v *Votes) Forget() {
	for cell := 0; cell < len(v.cells); cell += v.stride() {
		probabilities := v.cells[cell+tensor.Lanes:][:v.apart()]
		for i := range probabilities {
			probabilities[i] = 1 / float32(v.classes)
		}
	}
}

func (v *Votes) apart() int  { return v.classes * tensor.Lanes }
func (v *Votes) stride() int { return 2*v.apart() + tensor.Lanes }

func (v *Votes) at(row, part int) *float32 {
	return &v.cells[row>>4*v.stride()+part*tensor.Lanes+row&15]
}

// Weight points at a row's weight.
func (v *Votes) Weight(row int) *float32 { return v.at(row, 0) }

// Probability points at the probability of a class on a row, which must stay above 1e-25.
func (v *Votes) Probability(row, class int) *float32 { return v.at(row, 1+class) }

// Target points at the target of a class on a row.
func (v *Votes) Target(row, class int) *float32 { return v.at(row, 1+v.classes+class) }

func (v *Votes) check(l *Selection, perClass int) {
	require(l.end()*(2*v.classes+1) <= len(v.cells) && perClass == v.classes, "the selection or the classes do not fit the votes")
}

// VoteSlopes sums over the selected rows. It writes the loss's downhill slope in each class's score
// to out[2×class], and its curvature to out[2×class+1].
func (s Set) VoteSlopes(v *Votes, l *Selection, out []float32) {
	v.check(l, len(out)/2)
	clear(v.sums)
	s.voteSlopes(v.cells, v.classes, v.apart(), v.sums, laneBits[:], l.entries, len(l.entries)/2, v.stride())
	addLanes(out[:2*v.classes], v.sums)
}

// VoteTrial is VoteSlopes as if weights, whose exponentials are factors, were added to the scores of
// the selected rows. It also writes the loss that this would save to out[2×classes].
func (s Set) VoteTrial(v *Votes, l *Selection, weights, factors, out []float32) {
	v.check(l, min(len(weights), len(factors)))
	clear(v.sums)
	s.voteTrial(v.cells, v.classes, v.apart(), v.sums, v.sums[2*v.apart():], factors, weights, laneBits[:], l.entries, len(l.entries)/2, v.stride())
	addLanes(out[:2*v.classes+1], v.sums)
}

// VoteApply multiplies the probabilities of the selected rows by factors, between 1e-12 and 1e12,
// and makes them add up to 1 again.
func (s Set) VoteApply(v *Votes, l *Selection, factors []float32) {
	v.check(l, len(factors))
	s.voteApply(v.cells, v.classes, v.apart(), factors, laneBits[:], l.entries, len(l.entries)/2, v.stride())
}

// VoteProject writes the downhill slope and the curvature of each selected row's loss along a
// direction in the scores, times unit and rounded. It may write those of other rows too.
func (s Set) VoteProject(v *Votes, l *Selection, direction []float32, unit float32, slopes, curvatures []int32) {
	v.check(l, len(direction))
	require(l.end() <= min(len(slopes), len(curvatures)), "VoteProject lacks room")
	s.voteProject(v.cells, v.classes, v.apart(), direction, slopes, curvatures, unit, l.entries, len(l.entries)/2, v.stride())
}

// VoteTemper raises the probabilities of v to a power, makes them add up to 1 and stores them in out,
// which may be v. It returns their Brier score, summed over the rows by weight, if each row of v
// has one target.
func (s Set) VoteTemper(v, out *Votes, power float32) float32 {
	require(len(out.cells) == len(v.cells) && out.classes == v.classes, "VoteTemper takes votes of one shape")
	var brier [1]float32
	s.voteTemper(v.cells, v.classes, v.apart(), out.cells, v.sums, len(v.cells)/v.stride(), v.stride(), power)
	addLanes(brier[:], v.sums)
	return brier[0]
}

// addLanes sets out[i] to the sum of the lanes of vector i.
func addLanes(out, vectors []float32) {
	for i := range out {
		x := (*[tensor.Lanes]float32)(vectors[i*tensor.Lanes:])
		out[i] = ((x[0] + x[1] + x[2] + x[3]) + (x[4] + x[5] + x[6] + x[7])) + ((x[8] + x[9] + x[10] + x[11]) + (x[12] + x[13] + x[14] + x[15]))
	}
}
