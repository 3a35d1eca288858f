package kernels

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/dendra/dendra/tensor"
)

// relaxCase is a block of rows and sixteen learners whose classes share their thresholds.
type relaxCase struct {
	rows     *Rows
	learners *Learners
	classes  int
}

func randomMatrix(r *rand.Rand, rows, cols int) tensor.Matrix {
	m := tensor.NewMatrix(rows, cols)
	for i := range m.Data {
		m.Data[i] = 2*r.Float32() - 1
	}
	return m
}

func drawRandom(t *rapid.T) *rand.Rand {
	return rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
}

func drawRelaxCase(t *rapid.T, maxRows int) relaxCase {
	r, features, n := drawRandom(t), rapid.IntRange(1, 20).Draw(t, "features"), rapid.IntRange(1, maxRows).Draw(t, "rows")
	c := relaxCase{rows: NewRows(features, n), classes: rapid.IntRange(2, 6).Draw(t, "classes")}
	copy(c.rows.X.Data, randomMatrix(r, features, n).Data)
	for row := range n {
		c.rows.SetClass(row, r.IntN(c.classes))
		c.rows.Members[row] = r.Uint32() | r.Uint32()
	}
	var bounds [][2]int
	for class := range c.classes {
		bounds = append(bounds, [2]int{class, class + 1})
	}
	l, limited := NewLearners(features, bounds), rapid.Bool().Draw(t, "limited")
	copy(l.V, randomMatrix(r, features+c.classes+1, tensor.Lanes).Data)
	for lane := range tensor.Lanes {
		l.V[features*tensor.Lanes+lane], l.V[len(l.V)-1-lane] = -Far, Far
		l.Member[lane], l.Margin[lane], l.Rate[lane] = 1<<(2*lane+1), float32(r.IntN(2)), 2*r.Float32()
		if limited {
			l.Reach[lane] = 3 * r.Float32()
		}
	}
	c.learners = l
	guard(t, &c.rows.X.Data)
	return c
}

func (c relaxCase) copyOfLearners(t *rapid.T) *Learners {
	l := *c.learners
	l.V = slices.Clone(l.V)
	guard(t, &l.V)
	return &l
}

// vectors returns one lane's v, and the vectors b of its rows, spelt out as in the paper.
func (c relaxCase) vectors(lane int) (v []float64, bs [][][]float64) {
	for i := lane; i < len(c.learners.V); i += tensor.Lanes {
		v = append(v, float64(c.learners.V[i]))
	}
	x := c.rows.X
	for row := range x.Cols {
		if c.rows.Members[row]&c.learners.Member[lane] == 0 {
			continue
		}
		var ofRow [][]float64
		for side, sign := range []float64{1, -1} {
			if threshold := c.rows.Class(row) + side; threshold > 0 && threshold < c.classes {
				b := make([]float64, len(v))
				for j := range x.Rows {
					b[j] = sign * float64(x.Row(j)[row])
				}
				b[x.Rows+threshold] = -sign
				ofRow = append(ofRow, b)
			}
		}
		bs = append(bs, ofRow)
	}
	return v, bs
}

func inner(a, b []float64) (sum float64) {
	for i := range a {
		sum += a[i] * b[i]
	}
	return sum
}

// violation returns margin − v·b, and whether the learner acts on it. It skips a case that rounding could tip.
func (c relaxCase) violation(t *rapid.T, lane int, v, b []float64) (by float64, acts bool) {
	by, reach := float64(c.learners.Margin[lane])-inner(v, b), float64(c.learners.Reach[lane])
	if math.Abs(by) < 1e-5 || math.Abs(by-reach) < 1e-5 {
		t.Skip("too close to call")
	}
	return by, by > 0 && by < reach
}

func expectLane(t *rapid.T, set Set, got []float32, lane int, want []float64) {
	for i, w := range want {
		if x := float64(got[i*tensor.Lanes+lane]); !(math.Abs(x-w) <= 1e-3*(1+math.Abs(w))) {
			t.Fatalf("%v, lane %d, element %d: got %v, want %v", set, lane, i, x, w)
		}
	}
}

// sameOnVectorSets runs each set, and requires equal bits of all but the portable one.
func sameOnVectorSets(t *rapid.T, run func(Set) []float32) {
	var first []float32
	for _, set := range Available() {
		if got := run(set); first == nil {
			first = got
		} else if set != Go && !slices.Equal(got, first) {
			t.Fatalf("%v differs from %v", set, Available()[0])
		}
	}
}

func TestRelaxOnlineFollowsTheRule(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c := drawRelaxCase(t, 60)
		sameOnVectorSets(t, func(set Set) []float32 {
			l, corrections := c.copyOfLearners(t), PerLane{}
			set.SetOverlaps(c.rows)
			set.RelaxOnline(l, c.rows, &corrections)
			for lane := range tensor.Lanes {
				v, bs := c.vectors(lane)
				count := 0.0
				for _, b := range slices.Concat(bs...) {
					by, acts := c.violation(t, lane, v, b)
					if by > 0 {
						count++
					}
					for j, step := 0, float64(l.Rate[lane])*by/inner(b, b); acts && j < len(v); j++ {
						v[j] += step * b[j]
					}
				}
				expectLane(t, set, l.V, lane, v)
				expectLane(t, set, corrections[:], lane, []float64{count})
			}
			return l.V
		})
	})
}

func TestRelaxOfflineSumsTheViolatedVectors(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c := drawRelaxCase(t, StreamRows)
		sameOnVectorSets(t, func(set Set) []float32 {
			l, other := c.copyOfLearners(t), c.copyOfLearners(t)
			slices.Reverse(other.Member[:])
			sum, sumOther, pair, errors := make([]float32, len(l.V)), make([]float32, len(l.V)), make([]float32, 2*len(l.V)), PerLane{}
			guard(t, &sum, &pair)
			set.RelaxOffline(l, c.rows, sum)
			set.RelaxOffline(other, c.rows, sumOther)
			set.RelaxErrors(l, c.rows, &errors)
			if set.RelaxOfflinePair(l, other, c.rows, pair[:len(sum)], pair[len(sum):]); !slices.Equal(pair, slices.Concat(sum, sumOther)) {
				t.Fatalf("%v: a pair differs from its batches alone", set)
			}
			for lane := range tensor.Lanes {
				v, bs := c.vectors(lane)
				g, wrong := make([]float64, len(v)), 0.0
				for _, ofRow := range bs {
					rowWrong := 0.0
					for _, b := range ofRow {
						by, acts := c.violation(t, lane, v, b)
						if by > 0 {
							rowWrong = 1
						}
						for j := 0; acts && j < len(g); j++ {
							g[j] += choose(j < c.rows.X.Rows, b[j], math.Abs(b[j]))
						}
					}
					wrong += rowWrong
				}
				expectLane(t, set, sum, lane, g)
				expectLane(t, set, errors[:], lane, []float64{wrong})
			}
			return slices.Clone(sum)
		})
	})
}

func TestProductsMatchPlainLoops(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r, size := drawRandom(t), rapid.IntRange(1, 35)
		rows, depth, cols := size.Draw(t, "rows"), size.Draw(t, "depth"), size.Draw(t, "cols")
		a, b, flipped := randomMatrix(r, rows, depth), randomMatrix(r, depth, cols), tensor.NewMatrix(depth, rows)
		tensor.Transpose(flipped, a)
		sameOnVectorSets(t, func(set Set) []float32 {
			out, again := tensor.NewMatrix(rows, cols), tensor.NewMatrix(rows, cols)
			guard(t, &out.Data, &b.Data)
			set.Product(out, a, b)
			set.TransposedProduct(again, flipped, b)
			for i := range rows {
				for j, got := range out.Row(i) {
					want := 0.0
					for k, x := range a.Row(i) {
						want += float64(x) * float64(b.Row(k)[j])
					}
					if math.Abs(float64(got)-want) > 1e-4 || again.Row(i)[j] != got {
						t.Fatalf("%v: element %d, %d is %v and %v, want %v", set, i, j, got, again.Row(i)[j], want)
					}
				}
			}
			return again.Data
		})
	})
}

func TestStandardiseAndCountReached(t *testing.T) {
	for _, set := range Available() {
		values, reached := make([]float32, tensor.Lanes), make([]int32, tensor.Lanes)
		copy(values, []float32{float32(math.NaN()), -9, 9, 2})
		set.Standardise(values, 3, -1, 5, 1, 0.5)
		set.CountReached(reached, values, []float32{-1, 0.5, 0.5, 3})
		if !slices.Equal(values[:4], []float32{1, -1, 2, 0.5}) || !slices.Equal(reached[:5], []int32{3, 1, 3, 3, 1}) {
			t.Errorf("%v: got %v and %v", set, values, reached)
		}
	}
}

func TestSoftStepsAndTheirGradient(t *testing.T) {
	step := func(x float64) float64 { u := min(max(x, -1), 1); return u * (3 - u*u) / 2 }
	rapid.Check(t, func(t *rapid.T) {
		r, rows, neurons, count := drawRandom(t), rapid.IntRange(1, 9).Draw(t, "rows"), rapid.IntRange(1, 20).Draw(t, "neurons"), rapid.IntRange(1, 4).Draw(t, "count")
		l := &SoftLayer{Sums: randomMatrix(r, rows, neurons), Thresholds: randomMatrix(r, count, neurons), Slope: 2}
		stride := l.Sums.Stride
		bySteps := randomMatrix(r, rows, count*stride)
		sameOnVectorSets(t, func(set Set) []float32 {
			steps, bySums, byThresholds := tensor.NewMatrix(rows, count*stride), make([]float32, rows*stride), make([]float32, count*stride)
			set.SoftSteps(l, steps)
			set.SoftStepsBack(l, bySteps, bySums, byThresholds)
			got := slices.Concat(steps.Data, bySums, byThresholds)
			want := make([]float64, len(got))
			for row := range rows {
				for unit := range count * stride {
					const h = 1e-6
					n := unit % stride
					x := 2 * (float64(l.Sums.Data[row*stride+n]) - float64(l.Thresholds.Data[unit]))
					g := float64(bySteps.Row(row)[unit]) * (step(x+2*h) - step(x-2*h)) / (2 * h)
					want[row*steps.Stride+unit] = choose(n < neurons, step(x), 0)
					want[len(steps.Data)+row*stride+n] += g
					want[len(steps.Data)+len(bySums)+unit] -= g
				}
			}
			for i, w := range want {
				if math.Abs(float64(got[i])-w) > 1e-4 {
					t.Fatalf("%v: value %d is %v, want %v", set, i, got[i], w)
				}
			}
			return got
		})
	})
}

func TestVoteErrorsAreTheSoftmaxGradient(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c := drawRelaxCase(t, StreamRows)
		n := c.rows.X.Cols
		scores := randomMatrix(drawRandom(t), c.classes, n)
		for row := range n {
			c.rows.Members[row] = 1
		}
		sameOnVectorSets(t, func(set Set) []float32 {
			got := scores
			got.Data = slices.Clone(scores.Data)
			wrong, least, most := set.VoteErrors(got, c.rows), 0, 0
			for row := range n {
				total, top, own := 0.0, math.Inf(-1), float64(scores.Row(c.rows.Class(row))[row])
				for class := range c.classes {
					total, top = total+math.Exp(float64(scores.Row(class)[row])), max(top, float64(scores.Row(class)[row]))
				}
				least, most = least+choose(own < top-1e-3, 1, 0), most+choose(own < top, 1, 0)
				for class := range c.classes {
					want := math.Exp(float64(scores.Row(class)[row]))/total - choose(class == c.rows.Class(row), 1.0, 0)
					if math.Abs(float64(got.Row(class)[row])-want) > 1e-4 {
						t.Fatalf("%v: row %d, class %d has %v, want %v", set, row, class, got.Row(class)[row], want)
					}
				}
			}
			if wrong < least || wrong > most {
				t.Fatalf("%v: %d rows are wrong, want %d", set, wrong, most)
			}
			return got.Data
		})
	})
}
