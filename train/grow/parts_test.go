package grow

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/dendra/dendra/train/prep"
)

func TestThresholdsAreShortDecimals(t *testing.T) {
	for _, c := range [][3]float32{{2, 3, 2.5}, {16.77, 16.82, 16.8}, {-0.31, 0.4, 0}, {880.2, 1123, 1000}, {0.00012, 0.00018, 0.00015}, {1, 1.0000001, 1.0000001}} {
		if got := between(c[0], c[1]); got != c[2] {
			t.Errorf("between %v and %v: got %v, want %v", c[0], c[1], got, c[2])
		}
	}
}

// A row's bin must agree with the comparators that the circuit will have.
func TestBinsAgreeWithThresholds(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		values := rapid.SliceOfN(rapid.Float32(), 2, 400).Draw(t, "values")
		var f feature
		f.binNumbers(slices.Sorted(slices.Values(values)), rapid.IntRange(2, maxBins).Draw(t, "bins"))
		values = append(values, f.cuts...)
		rows, bins := make([]int32, len(values)), make([]uint8, len(values))
		for i := range rows {
			rows[i] = int32(i)
		}
		f.bin(bins, values, rows)
		for i, x := range values {
			for b, cut := range f.cuts {
				if x >= cut != (int(bins[i]) > b) {
					t.Fatalf("%v is in bin %d of the cuts %v", x, bins[i], f.cuts)
				}
			}
		}
	})
}

func TestPartsCoverEveryRowAndKeepRareClasses(t *testing.T) {
	row := 0
	data := sample(10007, 1, 2, 1, func([]float32, *rand.Rand) int { row++; return bit(row%500 == 0) })
	parts, seen := newJob(t.Context(), &prep.Data{Table: data}, Config{}).deal(1000), map[int32]int{}
	for part := range parts.parts {
		rows, worth := parts.part(part)
		total := 0.0
		for _, row := range rows {
			seen[row]++
			total += worth[data.Label.Index[row]]
		}
		if len(rows) > 1000 || math.Abs(total-10007) > 1e-6 {
			t.Errorf("part %d has %d rows, which stand for %v", part, len(rows), total)
		}
	}
	if len(seen) != data.Rows || seen[499] != parts.parts {
		t.Errorf("%d rows are in some part, and a rare one is in %d", len(seen), seen[499])
	}
}

// Gonum refits the regression without each of a few rows.
func TestSmootherMatchesARefit(t *testing.T) {
	const n = 150
	j := newJob(t.Context(), &prep.Data{Table: sample(n, 4, 2, 1, twoRules)}, Config{})
	j.features = j.newFeatures()
	r := j.newRows(n)
	r.read(j.deal(n).part(0))
	s := r.newSmoother()
	kernel := func(a, b int) float64 { return float64(s.likeness[a*s.stride+b]) + 1 }
	for _, out := range []int{-1, 0, 70, n - 1} {
		system, targets := mat.NewDense(n, n, nil), mat.NewVecDense(n, nil)
		for a := range n {
			system.Set(a, a, smootherRidge)
			for b := range n {
				if a != out && b != out {
					system.Set(a, b, system.At(a, b)+kernel(a, b))
					targets.SetVec(a, float64(r.class[a]))
				}
			}
		}
		var coefficients mat.VecDense
		if err := coefficients.SolveVec(system, targets); err != nil {
			t.Fatal(err)
		}
		row, got, want := 5, s.scores(r)[1][5], 0.0
		if out >= 0 {
			row, got = out, s.leftOut[1][out]
		}
		for b := range n {
			want += coefficients.AtVec(b) * kernel(row, b)
		}
		if math.Abs(float64(got)-want) > 1e-3 {
			t.Errorf("without row %d: got %v, want %v", out, got, want)
		}
	}
}
