package table_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/dendra/dendra/tensor/table"
)

func sortedMedian(values []float32) float32 {
	known := slices.DeleteFunc(slices.Clone(values), func(x float32) bool { return x != x })
	if len(known) == 0 {
		return 0
	}
	slices.Sort(known)
	return float32((float64(known[(len(known)-1)/2]) + float64(known[len(known)/2])) / 2)
}

func TestFillIsTheMedian(t *testing.T) {
	value := rapid.OneOf(rapid.Float32Range(-math.MaxFloat32, math.MaxFloat32), rapid.SampledFrom([]float32{table.Missing(), 0, 1, -1}))
	rapid.Check(t, func(t *rapid.T) {
		c := table.Column{Values: rapid.SliceOfN(value, 1, 200).Draw(t, "values")}
		rows := rapid.SliceOfN(rapid.Int32Range(0, int32(len(c.Values)-1)), 1, 200).Draw(t, "rows")
		part := (&table.Table{Columns: []table.Column{c}}).Take(rows).Columns[0]
		if all, some := c.Field(nil).Fill, c.Field(rows).Fill; all != sortedMedian(c.Values) || some != sortedMedian(part.Values) {
			t.Fatalf("got %v and %v", all, some)
		}
	})
	r, c := rand.New(rand.NewPCG(1, 2)), table.Column{Values: make([]float32, 200_000)}
	for i := range c.Values {
		c.Values[i] = float32(r.NormFloat64())
	}
	if got := c.Field(nil).Fill; got != sortedMedian(c.Values) {
		t.Errorf("got %v for a long column", got)
	}
}

func TestBind(t *testing.T) {
	size := table.Column{Name: "Size", Values: []float32{1, 2, 3, 4}}
	data, err := table.New(nil, table.Categorical("colour", []string{"red", "", "pink", "blue"}), size)
	if err != nil {
		t.Fatal(err)
	}
	columns, unseen, err := data.Bind([]table.Field{{Name: "size"}, {Name: "colour", Categories: []string{"green", "red", "blue"}}})
	if got := fmt.Sprint(columns, unseen, err); got != "[[1 2 3 4] [1 NaN NaN 2]] [0 1] <nil>" || &columns[0][0] != &size.Values[0] {
		t.Errorf("got %s", got)
	}
	var missing *table.MissingError
	if _, _, err := data.Bind([]table.Field{{Name: "Size"}, {Name: "size"}, {Name: "age"}}); !errors.As(err, &missing) || fmt.Sprint(missing.Names) != "[size age]" {
		t.Errorf("got %v", err)
	}
	for _, wrong := range []table.Field{{Name: "colour"}, {Name: "size", Categories: []string{"1"}}} {
		if _, _, err := data.Bind([]table.Field{wrong}); err == nil || !strings.Contains(err.Error(), "the model expects") {
			t.Errorf("got %v for %v", err, wrong)
		}
	}
}

func TestValidate(t *testing.T) {
	one := table.Column{Name: "a", Values: []float32{1}}
	for want, bad := range map[string]table.Table{
		"1 values for 2 rows":      {Rows: 2, Columns: []table.Column{one}},
		`two columns are named`:    {Rows: 1, Columns: []table.Column{one, one}},
		"has no name":              {Rows: 1, Columns: []table.Column{{Values: one.Values}}},
		"row 1 is infinite":        {Rows: 1, Columns: []table.Column{{Name: "a", Values: []float32{float32(math.Inf(-1))}}}},
		"one of its 1 categories":  {Rows: 1, Columns: []table.Column{{Name: "a", Categories: []string{"u"}, Values: one.Values}}},
		"the label: row 1 holds 3": {Rows: 1, Label: &table.Labels{Names: []string{"p"}, Index: []int32{3}}},
		`the group: it lists "p"`:  {Rows: 1, Group: &table.Labels{Names: []string{"p", "p"}, Index: []int32{0}}},
	} {
		if err := bad.Validate(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestSafeCell(t *testing.T) {
	for _, text := range []string{"", "a=b", "-1", "+1", "-0.5e3", "-1,5", "+", "--", "<=50K", "A+"} {
		if got := table.SafeCell(text); got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
	for _, text := range []string{"=1", "=", "+A1", "-1+1", "@SUM(A1)", "\t=1", " -inf", "-e1", "+cmd|' /C calc'!A0"} {
		if got := table.SafeCell(text); got != "'"+text {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func ExampleFromRows() {
	t, err := table.FromRows([]string{"length", "width"}, [][]float64{{5, 3}, {7, math.NaN()}, {6, 2}}, []string{"short", "long", "long"})
	if err != nil {
		panic(err)
	}
	part := t.Take([]int32{2, 1})
	fmt.Println(part.Columns[0].Values, part.Label.Names, part.Label.Counts())
	fmt.Printf("%+v\n", t.Columns[1].Summary())
	// Output:
	// [6 7] [long short] [2 0]
	// {Missing:1 Min:2 Median:2.5 Max:3 Counts:[]}
}
