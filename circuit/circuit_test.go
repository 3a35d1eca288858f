package circuit_test

import (
	"encoding/json"
	"math"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"github.com/dendra/dendra/circuit"
	"github.com/dendra/dendra/circuit/circuittest"
	"github.com/dendra/dendra/kernels"
	"github.com/dendra/dendra/tensor/table"
	"github.com/dendra/dendra/tensor/testkit"
)

// seeds is the number of awkward circuits that each property is tried on.
const seeds = 300

func parse(t testing.TB, text string) *circuit.Circuit {
	t.Helper()
	c := new(circuit.Circuit)
	if err := json.Unmarshal([]byte(text), c); err != nil {
		t.Fatal(err)
	}
	return c
}

const example = `{"classes":["no","yes"],"decision":"rules",
	"inputs":[{"name":"x","fill":3},{"name":"colour","categories":["red","blue"]}],
	"codes":[{"input":0,"shift":1,"low":-4,"high":20,"zero":1}],
	"sums":[{"terms":[{"weight":-2,"factors":[0,0]}]}],
	"comparators":[{"test":"at-least","source":0,"threshold":2.5},{"test":"is","source":1,"level":1},{"test":"sum-at-least","source":0,"level":-8}],
	"dendrites":[{"literals":[{"comparator":0},{"comparator":1,"not":true}],"class":1},{"literals":[{"comparator":2}],"class":1}]}`

func TestTraceOfWorkedRows(t *testing.T) {
	c, nan := parse(t, example), table.Missing()
	for _, row := range []struct {
		x, colour float32
		sum       int64
		class     int
	}{
		{2.5, 0, -32, 1}, {2.4999998, 0, -18, 0}, {2.5, 1, -32, 0}, {nan, nan, -50, 1}, {3, 7, -50, 1},
		{-0.5, 1, -8, 1}, {-0.51, 1, -18, 0}, {-1e30, 1, -50, 0}, {float32(math.Inf(1)), 1, -722, 0},
	} {
		if got := c.Trace([]float32{row.x, row.colour}); got.Sums[0] != row.sum || got.Class != row.class {
			t.Errorf("%+v gives %+v", row, got)
		}
	}
}

func TestEvaluatorMatchesTrace(t *testing.T) {
	for seed := range uint64(seeds) {
		c, rows := circuittest.Awkward(seed), []int{0, 1, 63, 512, 513, 700}[seed%6]
		if err := c.Validate(); err != nil {
			t.Fatal(seed, err)
		}
		columns := circuittest.AwkwardRows(seed, c, rows)
		for i := range columns {
			columns[i] = testkit.Guarded(t, columns[i])
		}
		for _, set := range kernels.Available() {
			e, classes, odds := circuit.NewEvaluator(c, set), make([]int32, rows), make([]float32, rows*len(c.Classes))
			e.Classify(columns, classes)
			e.Probabilities(columns, odds)
			for r, class := range classes {
				x := circuittest.Row(columns, r)
				want := c.Trace(x)
				if int(class) != want.Class || e.Row(x) != want.Class {
					t.Fatalf("seed %d, %v, row %v: batch %d, row %d, want %d", seed, set, x, class, e.Row(x), want.Class)
				}
				total := 1.0
				if c.HasProbabilities() {
					total = 0
					for _, s := range want.Scores {
						total += math.Exp(c.Scale * float64(s-want.Scores[want.Class]))
					}
				}
				if got := float64(odds[r*len(c.Classes)+want.Class]); math.Abs(got-1/total) > 1e-6 {
					t.Fatalf("seed %d, %v, row %v: probability %v, want %v", seed, set, x, got, 1/total)
				}
			}
		}
	}
}

// Many rows repay a decision diagram, which must answer as the adders do.
func TestManyRows(t *testing.T) {
	const few, copies = 1024, 64
	for seed := range uint64(seeds / 2) {
		c := circuittest.Awkward(seed)
		if seed%4 != 0 {
			c.Simplify()
		}
		columns, e := circuittest.AwkwardRows(seed, c, few), circuit.NewEvaluator(c, kernels.Auto)
		for i := range columns {
			columns[i] = slices.Repeat(columns[i], copies)
		}
		want, got := make([]int32, few), make([]int32, few*copies)
		e.Classify(columns, want)
		if e.Classify(columns, got); !slices.Equal(got, slices.Repeat(want, copies)) {
			t.Fatal("seed", seed)
		}
	}
}

func TestLargeCircuits(t *testing.T) {
	for _, shape := range []circuittest.Shape{
		{Decision: circuit.Vote, Classes: 26, Inputs: 180, Comparators: 1500, Dendrites: 400, Literals: 5},
		{Decision: circuit.Vote, Classes: 7, Inputs: 16, Comparators: 180, Dendrites: 180, Literals: 1, Sums: 30, Degree: 2},
		{Decision: circuit.RuleList, Classes: 5, Inputs: 1100, Comparators: 1200, Dendrites: 200, Literals: 6},
	} {
		c := shape.Circuit(1)
		columns, classes, e := circuittest.Rows(1, c, 600), make([]int32, 600), circuit.NewEvaluator(c, kernels.Auto)
		var group sync.WaitGroup
		e.Classify(columns, classes)
		for part := range 4 {
			group.Go(func() {
				for r := part; r < len(classes); r += 4 {
					x := circuittest.Row(columns, r)
					if want := c.Trace(x).Class; int(classes[r]) != want || e.Row(x) != want {
						t.Errorf("%+v: row %d differs", shape, r)
					}
				}
			})
		}
		group.Wait()
		if x := circuittest.Row(columns, 0); testing.AllocsPerRun(100, func() { e.Row(x) }) > 0 {
			t.Errorf("%+v: Row allocates", shape)
		}
	}
}

func TestSimplifyKeepsEveryAnswer(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		seed := rapid.Uint64().Draw(t, "seed")
		c := circuittest.Awkward(seed)
		small := *c
		small.Simplify()
		if !reflect.DeepEqual(c, circuittest.Awkward(seed)) {
			t.Fatal("it changed the slices that it shared")
		}
		if err := small.Validate(); err != nil || small.Cost().Comparators != len(small.Comparators) {
			t.Fatal(err, small.Cost())
		}
		constant, isConstant := small.Constant()
		columns := circuittest.AwkwardRows(seed, c, 300)
		for r := range 300 {
			x := circuittest.Row(columns, r)
			var kept []float32
			for _, in := range small.Inputs {
				kept = append(kept, x[slices.Index(table.Names(c.Fields()), in.Name)])
			}
			want, got := c.Trace(x), small.Trace(kept)
			if got.Class != want.Class || isConstant && constant != want.Class {
				t.Fatalf("row %v: class %d, want %d; constant %v", x, got.Class, want.Class, isConstant)
			}
			for k := range want.Scores {
				if got.Scores[k]-got.Scores[0] != want.Scores[k]-want.Scores[0] {
					t.Fatalf("row %v: scores %v, want %v", x, got.Scores, want.Scores)
				}
			}
		}
	})
}

func TestSimplifyAndConstant(t *testing.T) {
	const head = `{"classes":["a","b"],"decision":"rules","inputs":[{"name":"x"},{"name":"y"},{"name":"unused"}],"comparators":[
		{"test":"at-least","source":0,"threshold":1},{"test":"at-least","source":0,"threshold":2},
		{"test":"at-least","source":0,"threshold":1},{"test":"at-least","source":1}],"dendrites":`
	for name, test := range map[string]struct {
		rules    [][]int // comparator + 1, negative if inverted
		want     circuit.Cost
		constant bool
	}{
		"shared":        {[][]int{{1, 4}, {-3, -4}}, circuit.Cost{Inputs: 2, Comparators: 2, Literals: 4, Dendrites: 2}, false},
		"implied":       {[][]int{{1, 2}}, circuit.Cost{Inputs: 1, Comparators: 1, Literals: 1, Dendrites: 1}, false},
		"subsumed":      {[][]int{{2, 4}, {1}}, circuit.Cost{Inputs: 1, Comparators: 1, Literals: 1, Dendrites: 1}, false},
		"contradiction": {[][]int{{2, -1}}, circuit.Cost{}, true},
		"always":        {[][]int{{4}, {}}, circuit.Cost{}, true},
		"tautology":     {[][]int{{1}, {-2}}, circuit.Cost{Inputs: 1, Comparators: 2, Literals: 2, Dendrites: 2}, true},
	} {
		c := parse(t, head+"[]}")
		for _, rule := range test.rules {
			d := circuit.Dendrite{Class: 1}
			for _, l := range rule {
				d.Literals = append(d.Literals, circuit.Literal{Comparator: max(l, -l) - 1, Not: l < 0})
			}
			c.Dendrites = append(c.Dendrites, d)
		}
		c.Simplify()
		if _, constant := c.Constant(); c.Cost() != test.want || constant != test.constant {
			t.Errorf("%s: %+v, constant %v", name, c.Cost(), constant)
		}
	}
}

func TestValidateRefuses(t *testing.T) {
	for _, edit := range [][3]string{
		{`["no","yes"]`, `[]`, "no classes"},
		{`["no","yes"]`, `["no","no"]`, "twice"},
		{`"rules"`, `"vote"`, "biases"},
		{`"rules"`, `"rules","default":2`, "default"},
		{`"input":0`, `"input":-1`, "code 0"},
		{`"shift":1`, `"shift":9999`, "shifts"},
		{`"high":20`, `"high":-5`, "impossible range"},
		{`"high":20`, `"high":4000000000`, "overflow"},
		{`[0,0]`, `[0,1]`, "reads code 1"},
		{`"source":0,"threshold"`, `"source":1,"threshold"`, "comparator 0"},
		{`"level":1`, `"level":2`, "comparator 1"},
		{`"comparator":2`, `"comparator":3`, "dendrite 1"},
		{`"class":1`, `"class":5`, "class 5"},
		{`"rules"`, `"rules","calibration":{"rows":1,"sampled":1}`, "calibration"},
	} {
		if err := parse(t, strings.Replace(example, edit[0], edit[1], 1)).Validate(); err == nil || !strings.Contains(err.Error(), edit[2]) {
			t.Errorf("%s: %v", edit[1], err)
		}
	}
}
