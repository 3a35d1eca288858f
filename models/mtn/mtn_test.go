package mtn

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"pgregory.net/rapid"

	"github.com/dendra/dendra/kernels"
	"github.com/dendra/dendra/tensor/table"
)

var classNames = []string{"a", "b", "c"}

// randomModel has a categorical input and numeric ones of very different sizes, some of them missing.
func randomModel(r *rand.Rand, neurons, products, rows int) (m *Model, columns [][]float32) {
	m = &Model{Order: []int{2, 0, 1}, Classes: []int{2, 0, 1}}
	for j, size := range []float32{1, 1e-6, 1, 1e9} {
		field, f, column := table.Field{Name: strconv.Itoa(j), Fill: 4 * size}, Feature{Input: j, Low: 3 * size, High: 7 * size, Centre: 5 * size, Unit: 1 / size}, make([]float32, rows)
		for i := range column {
			if column[i] = size * (2.5 + 5*r.Float32()); j == 0 {
				field.Categories, f, column[i] = classNames, Feature{Category: 1}, float32(r.IntN(3))
			}
			if r.IntN(20) == 0 {
				column[i] = table.Missing()
			}
		}
		m.Inputs, m.Features, columns = append(m.Inputs, field), append(m.Features, f), append(columns, column)
	}
	for range products {
		m.Products = append(m.Products, [2]int{r.IntN(min(m.Terms(), 6)), r.IntN(4)})
	}
	normal := func(n int) (v []float32) {
		for range n {
			v = append(v, float32(r.NormFloat64()))
		}
		return v
	}
	for range neurons {
		n := Neuron{Weights: normal(m.Terms()), Thresholds: slices.Sorted(slices.Values(normal(2)))}
		if neurons > 1 {
			n.Votes, m.Bias, m.Classes = [][]float32{normal(3), normal(3)}, normal(3), nil
		}
		m.Neurons = append(m.Neurons, n)
	}
	return m, columns
}

// classOf is the model's definition, in float64.
func classOf(m *Model, columns [][]float32, row int) int32 {
	scores := slices.Clone(m.Bias)
	for _, n := range m.Neurons {
		sum, output := 0.0, 0
		for t, factors := range m.Factors() {
			term := float64(n.Weights[t])
			for _, i := range factors {
				f, x := m.Features[i], columns[m.Features[i].Input][row]
				if field := m.Inputs[f.Input]; field.Categories == nil {
					term *= (float64(f.clamp(&field, x)) - float64(f.Centre)) * float64(f.Unit)
				} else if x != float32(f.Category) {
					term = 0
				}
			}
			sum += term
		}
		for ; output < len(n.Thresholds) && float64(n.Thresholds[output]) <= sum; output++ {
			for class := range scores {
				scores[class] += n.Votes[output][class]
			}
		}
		if scores == nil {
			return int32(m.Classes[output])
		}
	}
	return int32(slices.Index(scores, slices.Max(scores)))
}

func TestForwardPassAndCircuitFollowTheDefinition(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r, rows := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0)), rapid.IntRange(1, 700).Draw(t, "rows")
		m, columns := randomModel(r, rapid.IntRange(1, 3).Draw(t, "neurons"), rapid.IntRange(0, 5).Draw(t, "products"), rows)
		want, got := make([]int32, rows), make([]int32, rows)
		for row := range want {
			want[row] = classOf(m, columns, row)
		}
		if m.Classify(kernels.Auto, "", columns, got); m.Validate(3) != nil || differences(got, want) > 1 {
			t.Fatalf("%d rows differ from the definition; Validate: %v", differences(got, want), m.Validate(3))
		}
		labels := slices.Clone(got)
		if rapid.Bool().Draw(t, "noisy") {
			labels[0] = (labels[0] + 1) % 3
		}
		l := m.Lower(kernels.Auto, classNames, columns, labels)
		allowed := differences(got, labels) + int(math.Round(l.Changed*float64(rows)))
		// Only above degree 2 may 64 bits be too few, and then not by much.
		quadratic := !slices.ContainsFunc(m.Factors(), func(f []int) bool { return len(f) > 2 })
		if err := l.Circuit.Validate(); err != nil || differences(l.Classes, labels) > allowed || quadratic && l.Changed > 0 || differences(l.Classes, got) > 3+rows/20 {
			t.Fatalf("the circuit changes %d of %d rows, and owns up to %v; Validate: %v", differences(l.Classes, got), rows, l.Changed, err)
		}
	})
}

func TestFractionBits(t *testing.T) {
	nan := float32(math.NaN())
	for want, values := range map[int][]float32{0: {4, 0, -3}, -2: {8, 12}, 3: {1, 0.375}, 1: {2, nan}, 20: {0.1}} {
		if got := FractionBits(values, 0.5, 20); got != want {
			t.Errorf("%v need %d bits, not %d", values, want, got)
		}
	}
}

func TestDamagedModelsAreRefused(t *testing.T) {
	for name, damage := range map[string]func(*Model){
		"no neuron":   func(m *Model) { m.Neurons = nil },
		"no bias":     func(m *Model) { m.Bias = nil },
		"input":       func(m *Model) { m.Features[1].Input = 4 },
		"product":     func(m *Model) { m.Products[0][0] = 4 },
		"order":       func(m *Model) { m.Order[0] = 3 },
		"weights":     func(m *Model) { m.Neurons[1].Weights = nil },
		"votes":       func(m *Model) { m.Neurons[0].Votes[1] = nil },
		"falling":     func(m *Model) { slices.Reverse(m.Neurons[0].Thresholds) },
		"empty range": func(m *Model) { m.Features[2].Low = 8 },
	} {
		m, _ := randomModel(rand.New(rand.NewPCG(1, 1)), 2, 1, 1)
		if damage(m); m.Validate(3) == nil {
			t.Errorf("%s: no error", name)
		}
	}
}
