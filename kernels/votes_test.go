package kernels

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/dendra/dendra/tensor"
	"github.com/dendra/dendra/tensor/testkit"
)

func TestNarrowComparesBins(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		vectors, depth := rapid.IntRange(1, 3).Draw(t, "vectors"), rapid.IntRange(1, 8).Draw(t, "depth")
		level, exact, not := rapid.IntRange(0, 1<<depth-1).Draw(t, "level"), rapid.Bool().Draw(t, "exact"), rapid.Bool().Draw(t, "not")
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		planes, start, want := make([]uint32, vectors*depth*tensor.Lanes), make([]uint32, vectors*tensor.Lanes), make([]uint32, vectors*tensor.Lanes)
		for row := range vectors * MaskRows {
			bin, on := random.IntN(1<<depth), uint32(random.IntN(2))<<(row%32)
			for bit := range depth {
				planes[(row/MaskRows*depth+bit)*tensor.Lanes+row%MaskRows/32] |= uint32(bin>>bit&1) << (row % 32)
			}
			if start[row/32] |= on; (bin == level || !exact && bin > level) != not {
				want[row/32] |= on
			}
		}
		for _, set := range Available() {
			mask := testkit.Guarded(t, start)
			if set.Narrow(mask, testkit.Guarded(t, planes), uint8(level), exact, not); !slices.Equal(mask, want) {
				t.Fatalf("%s: got %x, want %x", set, mask, want)
			}
		}
	})
}

// ballot is a random case for the vote kernels, in float64.
type ballot struct {
	weight, shift []float64
	probability   [][]float64
	class         []int
	mask          []uint32
}

func drawBallot(t *rapid.T) (b ballot) {
	rows, classes := rapid.IntRange(1, 150).Draw(t, "rows"), rapid.IntRange(2, 9).Draw(t, "classes")
	random, density := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0)), rapid.Float64Range(0, 1).Draw(t, "density")
	normals := func() (out []float64) {
		for range classes {
			out = append(out, 2*random.NormFloat64())
		}
		return out
	}
	b.shift, b.mask = normals(), make([]uint32, (rows+31)/32)
	for row := range rows {
		b.weight, b.class = append(b.weight, 2*random.Float64()), append(b.class, random.IntN(classes))
		b.probability = append(b.probability, softmax(slices.Repeat([]float64{1}, classes), normals(), 1))
		if random.Float64() < density {
			b.mask[row/32] |= 1 << (row % 32)
		}
	}
	return b
}

// softmax returns the probabilities p^power × e^shift, scaled to add up to 1.
func softmax(p, shift []float64, power float64) (out []float64) {
	z := 0.0
	for class := range p {
		out = append(out, math.Pow(p[class], power)*math.Exp(shift[class]))
		z += out[class]
	}
	for class := range out {
		out[class] /= z
	}
	return out
}

func (b ballot) selected(row int) bool { return b.mask[row/32]>>(row%32)&1 == 1 }

// oracle returns what run should: slopes, a trial, projections, and then applied and tempered probabilities.
func (b ballot) oracle() (out []float64) {
	classes, none := len(b.shift), make([]float64, len(b.shift))
	for _, shift := range [][]float64{none, b.shift} {
		sums := make([]float64, 2*classes+1)
		for row, p := range b.probability {
			if q, w := softmax(p, shift, 1), b.weight[row]; b.selected(row) {
				for class := range q {
					sums[2*class] -= w * q[class]
					sums[2*class+1] += w * q[class] * (1 - q[class])
				}
				sums[2*b.class[row]] += w
				sums[2*classes] += w * math.Log(q[b.class[row]]/p[b.class[row]])
			}
		}
		out = append(out, sums...)
	}
	brier := 0.0
	var after []float64
	for row, p := range b.probability {
		if b.selected(row) {
			mean, square := 0.0, 0.0
			for class, d := range b.shift {
				mean, square = mean+p[class]*d, square+p[class]*d*d
			}
			out = append(out, b.weight[row]*(b.shift[b.class[row]]-mean), b.weight[row]*(square-mean*mean))
			p = softmax(p, b.shift, 1)
		}
		q := softmax(p, none, 1.5)
		after = slices.Concat(after, p, q)
		q[b.class[row]]--
		for _, miss := range q {
			brier += b.weight[row] * miss * miss
		}
	}
	return append(append(out, after...), brier)
}

func (b ballot) run(t *rapid.T, set Set) []float32 {
	rows, classes := len(b.weight), len(b.shift)
	v, tempered := NewVotes(rows, classes), NewVotes(rows, classes)
	guard(t, &v.cells, &v.sums, &tempered.cells)
	for row, p := range b.probability {
		*v.Weight(row), *v.Target(row, b.class[row]) = float32(b.weight[row]), float32(b.weight[row])
		for class := range p {
			*v.Probability(row, class) = float32(p[class])
		}
	}
	var weights, factors []float32
	for _, w := range b.shift {
		weights, factors = append(weights, float32(w)), append(factors, float32(math.Exp(w)))
	}
	var selection Selection
	selection.Set(b.mask)
	out := make([]float32, 4*classes+2)
	set.VoteSlopes(v, &selection, out[:2*classes])
	set.VoteTrial(v, &selection, weights, factors, out[2*classes+1:])
	const unit = 1 << 20
	slopes, curvatures := testkit.Guarded(t, make([]int32, tensor.Pad(rows))), testkit.Guarded(t, make([]int32, tensor.Pad(rows)))
	set.VoteProject(v, &selection, weights, unit, slopes, curvatures)
	for row := range rows {
		if b.selected(row) {
			out = append(out, float32(slopes[row])/unit, float32(curvatures[row])/unit)
		}
	}
	set.VoteApply(v, &selection, factors)
	brier := set.VoteTemper(v, tempered, 1.5)
	for row := range rows {
		for _, votes := range []*Votes{v, tempered} {
			for class := range classes {
				out = append(out, *votes.Probability(row, class))
			}
		}
	}
	return append(out, brier)
}

// agree checks every set against an oracle, and the vector sets against each other bit for bit.
func agree(t *rapid.T, want []float64, run func(Set) []float32) {
	first := run(Auto)
	for _, set := range Available() {
		got := run(set)
		for i, x := range want {
			if !(math.Abs(float64(got[i])-x) <= 3e-4*(1+math.Abs(x))) {
				t.Fatalf("%s: value %d is %v, want %v", set, i, got[i], x)
			}
		}
		if set != Go && !slices.Equal(got, first) {
			t.Fatalf("%s differs from %s", set, Auto.Resolve())
		}
	}
}

func TestVoteKernelsFollowTheSoftmax(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		b := drawBallot(t)
		agree(t, b.oracle(), func(set Set) []float32 { return b.run(t, set) })
	})
}

func TestRowFoldsMatchPlainLoops(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		width, rows := Strip*rapid.IntRange(1, 3).Draw(t, "strips"), rapid.IntRange(1, 20).Draw(t, "rows")
		stride, key := width+tensor.Lanes*rapid.IntRange(0, 2).Draw(t, "gap"), rapid.Uint64().Draw(t, "key")
		matrix, numbers := make([]float32, (rows-1)*stride+width), make([]float32, 48)
		Go.Uniform(matrix, Key(key, 0), -1, 1)
		Go.Uniform(numbers, Key(key, 1), 0, 0.3)
		guard(t, &matrix)
		want := make([]float64, 2*width)
		for j := range width {
			distance := 0.0
			for i := range rows {
				want[j] += float64(numbers[i]) * float64(matrix[i*stride+j])
				distance += min(math.Abs(float64(matrix[i*stride+j]-numbers[2*i])), float64(numbers[2*i+1]))
			}
			want[width+j] = math.Exp2(-distance)
		}
		agree(t, want, func(set Set) []float32 {
			out := testkit.Guarded(t, make([]float32, 2*width))
			set.CombineRows(out[:width], matrix, stride, numbers[:rows])
			set.Similarity(out[width:], matrix, stride, numbers[:2*rows])
			return out
		})
	})
}
