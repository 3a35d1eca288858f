package circuit_test

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/dendra/dendra/circuit"
	"github.com/dendra/dendra/circuit/circuittest"
	"github.com/dendra/dendra/kernels"
)

// changedRows counts row by row, without the kernels.
func changedRows(q *circuit.Fixed, columns [][]float32, rows int) (changed int) {
	for r := range rows {
		x, integers := circuittest.Row(columns, r), make([]int64, len(columns))
		for i, v := range x {
			integers[i] = q.Encode(i, float64(v))
		}
		if q.Class(integers) != q.Trace(x).Class {
			changed++
		}
	}
	return changed
}

func choose(t *testing.T, c *circuit.Circuit, choice circuit.Choice) *circuit.Fixed {
	t.Helper()
	q, err := c.Choose(choice)
	if err != nil {
		t.Fatal(err)
	}
	return q
}

func TestFormats(t *testing.T) {
	c := parse(t, example)
	for text, want := range map[string][3]int64{"u12": {0, 2, 4095}, "s4f1": {-8, 5, 7}, "s8f-1": {-128, 1, 127}} {
		q := choose(t, c, circuit.Choice{Inputs: map[string]string{"x": text}})
		if got := [3]int64{q.Encode(0, math.Inf(-1)), q.Encode(0, 2.9), q.Encode(0, 1e9)}; got != want || q.Formats[0].String() != text {
			t.Errorf("%s encodes %v as %v", text, q.Formats[0], got)
		}
	}
	for _, text := range []string{"", "u", "u0", "u53", "x8", "s8f", "s8f999", "8.5"} {
		if _, err := c.Choose(circuit.Choice{Inputs: map[string]string{"x": text}}); err == nil {
			t.Errorf("it took %q", text)
		}
	}
	if _, err := c.Choose(circuit.Choice{Inputs: map[string]string{"colour": "u1"}}); err == nil {
		t.Error("one bit cannot hold two categories and none")
	}
}

func TestCalibrationTellsTheTruth(t *testing.T) {
	for seed := range uint64(seeds) {
		c, rows := circuittest.Awkward(seed), []int{1, 100, 600, 1100}[seed%4]
		columns, labels, r := circuittest.AwkwardRows(seed, c, rows), make([]int32, rows), rand.New(rand.NewPCG(seed, 1))
		for i := range labels {
			labels[i] = r.Int32N(int32(len(c.Classes)))
		}
		c.Calibrate(kernels.Auto, columns, labels)
		saved, _ := json.Marshal(c)
		if loaded := parse(t, string(saved)); loaded.Validate() != nil || !reflect.DeepEqual(loaded.Calibration.Formats, c.Calibration.Formats) {
			t.Fatal(seed, loaded.Validate())
		}
		checkCoverage(t, c, columns, labels)
		own := map[string]string{}
		if in := c.Inputs[0]; !in.Categorical() {
			own[in.Name] = fmt.Sprintf("%c%df%d", "us"[r.IntN(2)], 1+r.IntN(30), r.IntN(24)-8)
		}
		for _, choice := range []circuit.Choice{{}, {Bits: 1 + r.IntN(12)}, {Inputs: own}, {Bits: 20, Inputs: own}} {
			q := choose(t, c, choice)
			want, recalled := changedRows(q, columns, rows), q.Recall()
			if got := q.Measure(kernels.Auto, columns, rows); got.Changed != want {
				t.Fatalf("seed %d, %v: measured %v, want %d", seed, q.Formats, got, want)
			}
			if recalled.Changed < want || recalled.Changed > want && !recalled.AtMost {
				t.Fatalf("seed %d, %v: recalled %v, want %d", seed, q.Formats, recalled, want)
			}
		}
	}
}

func checkCoverage(t *testing.T, c *circuit.Circuit, columns [][]float32, labels []int32) {
	t.Helper()
	covered, wrong, order := make([]int, len(c.Calibration.Covered)), make([]int, len(c.Calibration.Covered)), c.Ranked()
	for r, label := range labels {
		trace, rules := c.Trace(circuittest.Row(columns, r)), c.Decision == circuit.RuleList
		count := func(i, class int, against bool) {
			if covered[i]++; (int(label) == class) == against {
				wrong[i]++
			}
		}
		for i, fired := range trace.Dendrites {
			if class, against := c.Claim(i); fired && (!rules || class == trace.Class) {
				count(i, class, against)
			}
		}
		first := slices.IndexFunc(order, func(i int) bool { return trace.Dendrites[i] })
		if rules && first < 0 {
			count(len(order), c.Default, false)
		} else if rules && c.Dendrites[order[first]].Class != trace.Class {
			t.Fatalf("in the order %v the rules give row %d another class", order, r)
		}
	}
	if !slices.Equal(covered, c.Calibration.Covered) || !slices.Equal(wrong, c.Calibration.Wrong) {
		t.Fatalf("counted %v and %v, want %v and %v", c.Calibration.Covered, c.Calibration.Wrong, covered, wrong)
	}
}

func TestWideSumKeepsItsCodes(t *testing.T) {
	c := circuittest.Shape{Decision: circuit.Vote, Classes: 3, Inputs: 400, Comparators: 3, Dendrites: 3, Literals: 1, Sums: 1}.Circuit(1)
	columns := circuittest.Rows(1, c, 1100)
	c.Calibrate(kernels.Auto, columns, make([]int32, 1100))
	if q := choose(t, c, circuit.Choice{}); q.Formats[0].String() != "s10f7" || changedRows(q, columns, 1100) != 0 {
		t.Error(q.Formats[0], q.Recall())
	}
}

func TestDefaultFormatsChangeNothingAndAreNarrow(t *testing.T) {
	for _, shape := range []circuittest.Shape{
		{Decision: circuit.RuleList, Classes: 2, Inputs: 6, Comparators: 10, Dendrites: 4, Literals: 3},
		{Decision: circuit.Vote, Classes: 3, Inputs: 8, Comparators: 60, Dendrites: 30, Literals: 3},
		{Decision: circuit.Vote, Classes: 3, Inputs: 4, Comparators: 4, Dendrites: 4, Literals: 1, Sums: 1},
	} {
		for _, rows := range []int{400, 50_000} {
			c := shape.Circuit(2)
			columns := circuittest.Rows(2, c, rows)
			c.Calibrate(kernels.Auto, columns, make([]int32, rows))
			if changed := changedRows(choose(t, c, circuit.Choice{}), columns, rows); changed != 0 {
				t.Errorf("%+v: %d of %d rows change", shape, changed, rows)
			}
			for i, f := range c.Calibration.Formats {
				if f.Bits <= 2 {
					continue
				}
				q := choose(t, c, circuit.Choice{Inputs: map[string]string{c.Inputs[i].Name: fmt.Sprint(f.Bits - 1)}})
				// A width that sends a missing value another way is passed over too.
				if q.Measure(kernels.Auto, columns, rows).Changed == 0 && q.Formats[i].Value(q.Missing[i]) == 0 {
					t.Errorf("%+v, %d rows: input %d has %v, but one bit fewer would do", shape, rows, i, f)
				}
			}
		}
	}
}
