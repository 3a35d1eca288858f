package grow

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/dendra/dendra/circuit"
	"github.com/dendra/dendra/kernels"
	"github.com/dendra/dendra/tensor/table"
	"github.com/dendra/dendra/tensor/team"
	"github.com/dendra/dendra/train/prep"
)

type failer interface {
	Helper()
	Fatal(...any)
}

// A law gives the class of a row of numbers that are uniform from 0 to 1. It may draw on chance.
type law func(x []float32, chance *rand.Rand) int

func sample(rows, columns, classes int, seed uint64, class law) *table.Table {
	random := rand.New(rand.NewPCG(seed, 1))
	t := &table.Table{Rows: rows, Label: &table.Labels{Name: "y"}, Columns: make([]table.Column, columns)}
	for k := range classes {
		t.Label.Names = append(t.Label.Names, fmt.Sprintf("c%03d", k))
	}
	x := make([]float32, columns)
	for range rows {
		for j := range x {
			x[j] = random.Float32()
			t.Columns[j].Values = append(t.Columns[j].Values, x[j])
		}
		t.Label.Index = append(t.Label.Index, int32(class(x, random)))
	}
	for j := range x {
		t.Columns[j].Name = fmt.Sprint("x", j)
	}
	return t
}

func bit(b bool) int {
	if b {
		return 1
	}
	return 0
}

func twoRules(x []float32, _ *rand.Rand) int {
	return bit(x[0] > 0.6 && x[1] < 0.5 || x[2] > 0.3 && x[3] > 0.7)
}

// rare makes about one row in twenty positive, with known odds.
func rare(x []float32, chance *rand.Rand) int { return bit(chance.Float64() < rareChance(x[0], x[1])) }
func rareChance(a, b float32) float64         { return 1 / (1 + math.Exp(8.5-5*float64(a)-4*float64(b))) }

func grown(t failer, ctx context.Context, data *table.Table, c Config) *circuit.Circuit {
	t.Helper()
	r, err := Fit(ctx, &prep.Data{Table: data}, c)
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []*circuit.Circuit{r.Neuron, r.Circuit} {
		if err := c.Validate(); err != nil {
			t.Fatal(err)
		}
	}
	r.Circuit.Simplify()
	return r.Circuit
}

func columnsFor(t failer, c *circuit.Circuit, data *table.Table) [][]float32 {
	columns, _, err := data.Bind(c.Fields())
	if err != nil {
		t.Fatal(err)
	}
	return columns
}

// confusion counts the rows of each true class by their answers.
func confusion(t failer, c *circuit.Circuit, data *table.Table) (counts [][]float64, accuracy float64) {
	answers := make([]int32, data.Rows)
	circuit.NewEvaluator(c, kernels.Auto).Classify(columnsFor(t, c, data), answers)
	counts = slices.Collect(slices.Chunk(make([]float64, len(c.Classes)*len(c.Classes)), len(c.Classes)))
	for row, truth := range data.Label.Index {
		counts[truth][answers[row]]++
		accuracy += float64(bit(answers[row] == truth)) / float64(data.Rows)
	}
	return counts, accuracy
}

func TestLearnsPlantedLaws(t *testing.T) {
	for _, c := range []struct {
		name                   string
		rows, columns, classes int
		law                    law
		least                  float64
	}{
		{"two rules, few rows", 500, 8, 2, twoRules, 0.96},
		{"two rules, many columns", 2000, 400, 2, twoRules, 0.97},
		{"exclusive or", 3000, 6, 2, func(x []float32, _ *rand.Rand) int { return bit(x[0] > 0.5 != (x[1] > 0.5)) }, 0.97},
		{"a grid of classes", 5000, 5, 12, func(x []float32, _ *rand.Rand) int { return int(4*x[0])*3 + int(3*x[1]) }, 0.97},
	} {
		for _, rules := range []bool{false, true} {
			made := grown(t, t.Context(), sample(c.rows, c.columns, c.classes, 1, c.law), Config{Rules: rules})
			if _, accuracy := confusion(t, made, sample(3000, c.columns, c.classes, 2, c.law)); accuracy < c.least {
				t.Errorf("%s, rules %v: accuracy on new rows is %.3f", c.name, rules, accuracy)
			}
		}
	}
}

func TestRulesPickTheShorterSide(t *testing.T) {
	data := sample(4000, 6, 2, 1, func(x []float32, r *rand.Rand) int { return 1 - twoRules(x, r) })
	if c := grown(t, t.Context(), data, Config{Rules: true}); c.Default != 1 || c.Cost().Literals != 4 {
		t.Errorf("the default is %d and the size %+v; the law has default 1 and 4 literals", c.Default, c.Cost())
	}
	if c := grown(t, t.Context(), data, Config{Rules: true, Positive: 1, FixPositive: true}); c.Default != 0 {
		t.Error("the rules do not detect the class that was asked for")
	}
}

func TestNoiseGivesASmallCircuit(t *testing.T) {
	noise := func(_ []float32, chance *rand.Rand) int { return chance.IntN(2) }
	if cost := grown(t, t.Context(), sample(5000, 10, 2, 1, noise), Config{}).Cost(); cost.Literals > 150 {
		t.Errorf("random labels gave %+v", cost)
	}
}

func TestATruthTableIsLearntWhole(t *testing.T) {
	parity, err := table.FromRows([]string{"a", "b"}, [][]float32{{0, 0}, {0, 1}, {1, 0}, {1, 1}}, []string{"even", "odd", "odd", "even"})
	if err != nil {
		t.Fatal(err)
	}
	for _, rules := range []bool{false, true} {
		if _, accuracy := confusion(t, grown(t, t.Context(), parity, Config{Rules: rules}), parity); accuracy < 1 {
			t.Errorf("rules %v: accuracy is %v", rules, accuracy)
		}
	}
}

// Awkward tables and any limits give a valid circuit within the limits, cancelled or not.
func TestLimitsAreHard(t *testing.T) {
	odd := []float32{table.Missing(), 0, float32(math.Copysign(0, -1)), 1, math.MaxFloat32, -math.MaxFloat32, math.SmallestNonzeroFloat32}
	rapid.Check(t, func(t *rapid.T) {
		rows, classes := rapid.IntRange(2, 90).Draw(t, "rows"), rapid.IntRange(2, 4).Draw(t, "classes")
		data := sample(rows, 4, classes+1, rapid.Uint64().Draw(t, "seed"), func(x []float32, _ *rand.Rand) int { return 1 + int((x[0]+x[1]+x[2])*3)%classes })
		data.Label.Index[0], data.Label.Index[1] = 1, 2
		data.Columns[2].Categories = []string{"a", "b", "c"}
		for row, x := range data.Columns[2].Values {
			data.Columns[2].Values[row] = []float32{0, 1, 2, table.Missing()}[int(4*x)]
			data.Columns[3].Values[row] = odd[int(float32(len(odd))*data.Columns[3].Values[row])]
		}
		data.Columns = data.Columns[rapid.IntRange(0, 3).Draw(t, "skipped"):]
		limit := rapid.SampledFrom([]int{0, 0, 1, 2, 3, 7})
		config := Config{
			Rules: rapid.Bool().Draw(t, "rules"), Goal: Goal(rapid.IntRange(0, 2).Draw(t, "goal")), Positive: 1, FalseAlarms: 0.1,
			Limits: Limits{limit.Draw(t, "features"), limit.Draw(t, "comparators"), limit.Draw(t, "literals"), limit.Draw(t, "dendrites")},
		}
		ctx, cancel := context.WithCancel(context.Background())
		defer cancel()
		stop := rapid.SampledFrom([]float64{0.1, 0.5, 2, 2}).Draw(t, "stop")
		config.Progress = func(done float64) {
			if done > stop {
				cancel()
			}
		}
		c := grown(t, ctx, data, config)
		if cost, l := c.Cost(), config.Limits; !within(cost.Inputs, l.Features) || !within(cost.Comparators, l.Comparators) ||
			!within(cost.Literals, l.Literals) || !within(cost.Dendrites, l.Dendrites) {
			t.Fatalf("the size is %+v", cost)
		}
		counts, _ := confusion(t, c, data)
		alarms, others := 0.0, 0.0
		for truth, answers := range counts {
			if answers[0] > 0 {
				t.Fatal("a class without training rows was answered")
			}
			for answer, n := range answers {
				others += n * float64(bit(truth != 1))
				alarms += n * float64(bit(truth != 1 && answer == 1))
			}
		}
		if config.Goal == Recall && alarms > 0.1*others+1e-9 {
			t.Fatalf("%v of %v other rows raise an alarm", alarms, others)
		}
	})
}

func TestLimitsKeepWhatMatters(t *testing.T) {
	data, fresh := sample(3000, 10, 2, 1, twoRules), sample(3000, 10, 2, 2, twoRules)
	for _, limits := range []Limits{{Comparators: 4}, {Literals: 4}, {Dendrites: 2}, {Features: 4}} {
		for _, rules := range []bool{false, true} {
			if _, accuracy := confusion(t, grown(t, t.Context(), data, Config{Rules: rules, Limits: limits}), fresh); accuracy < 0.97 {
				t.Errorf("%+v, rules %v: accuracy is %.3f, though the law fits the limit", limits, rules, accuracy)
			}
		}
	}
}

func TestOneSeedGivesOneCircuit(t *testing.T) {
	workers := team.New(3)
	defer workers.Close()
	for _, rows := range []int{200, 2*shardRows + 100} {
		data := sample(rows, 6, 3, 1, func(x []float32, chance *rand.Rand) int { return int(x[0] + x[1]*x[2] + chance.Float32()) })
		for _, rules := range []bool{false, true} {
			want := grown(t, t.Context(), data, Config{Rules: rules})
			configs := []Config{{Rules: rules, Team: workers}}
			for _, set := range kernels.Available()[1:] {
				if set != kernels.Go {
					configs = append(configs, Config{Rules: rules, Kernels: set})
				}
			}
			for _, c := range configs {
				if !reflect.DeepEqual(grown(t, t.Context(), data, c), want) {
					t.Errorf("%d rows: %+v gives another circuit", rows, c)
				}
			}
		}
	}
}

func TestCancellingKeepsTheBestSoFar(t *testing.T) {
	for _, rules := range []bool{false, true} {
		ctx, cancel := context.WithCancel(t.Context())
		c := grown(t, ctx, sample(3000, 6, 2, 1, twoRules), Config{Rules: rules, Progress: func(float64) { cancel() }})
		if _, accuracy := confusion(t, c, sample(3000, 6, 2, 2, twoRules)); accuracy < 0.9 {
			t.Errorf("rules %v: accuracy after one round is %.3f", rules, accuracy)
		}
	}
}

// The table is dealt into several parts here, so this checks their weights too.
func TestProbabilitiesMatchTheLaw(t *testing.T) {
	fresh := sample(5000, 3, 2, 2, rare)
	for rows, most := range map[int]float64{1000: 0.03, partRows + 1: 0.012} {
		c := grown(t, t.Context(), sample(rows, 3, 2, 1, rare), Config{})
		got, miss := make([]float32, 2*fresh.Rows), 0.0
		circuit.NewEvaluator(c, kernels.Auto).Probabilities(columnsFor(t, c, fresh), got)
		for row := range fresh.Rows {
			miss += math.Abs(float64(got[2*row+1])-rareChance(fresh.Columns[0].Values[row], fresh.Columns[1].Values[row])) / float64(fresh.Rows)
		}
		if miss > most {
			t.Errorf("%d rows: the probabilities are off by %.4f on average", rows, miss)
		}
	}
}

func TestGoalsMoveTheBoundary(t *testing.T) {
	data, fresh := sample(8000, 3, 2, 1, rare), sample(40000, 3, 2, 2, rare)
	for _, rules := range []bool{false, true} {
		measure := func(c Config) (recall, alarms, f1 float64) {
			c.Rules, c.Positive = rules, 1
			n, _ := confusion(t, grown(t, t.Context(), data, c), fresh)
			return n[1][1] / (n[1][0] + n[1][1]), n[0][1] / (n[0][0] + n[0][1]), 2 * n[1][1] / (2*n[1][1] + n[1][0] + n[0][1])
		}
		plain, _, plainF1 := measure(Config{})
		if recall, alarms, _ := measure(Config{ClassWeights: []float64{1, 15}}); plain > 0.3 || recall < 0.6 || alarms > 0.3 {
			t.Errorf("rules %v: class weights take recall from %.2f to %.2f, with %.2f false alarms", rules, plain, recall, alarms)
		}
		if _, _, f1 := measure(Config{Goal: F1}); f1 < plainF1+0.05 {
			t.Errorf("rules %v: aiming at F1 takes it from %.2f to %.2f", rules, plainF1, f1)
		}
		if recall, alarms, _ := measure(Config{Goal: Recall, FalseAlarms: 0.1}); recall < 0.45 || alarms > 0.115 {
			t.Errorf("rules %v: recall is %.2f at %.3f false alarms", rules, recall, alarms)
		}
	}
}

func TestTooManyClassesAreRefused(t *testing.T) {
	row := -1
	data := sample(MaxClasses+1, 1, MaxClasses+1, 1, func([]float32, *rand.Rand) int { row++; return row })
	if _, err := Fit(t.Context(), &prep.Data{Table: data}, Config{}); err == nil {
		t.Error("there is no error")
	}
}
