package read

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/dendra/dendra/tensor/table"
)

var (
	size   = table.Field{Name: "size"}
	doors  = table.Field{Name: "doors", Categories: []string{"2", "NA", "more"}}
	schema = table.Schema{Label: "y", Classes: []string{"+1", "-1"}, Columns: []string{"id", "size", "doors", "y"}, Fields: []table.Field{size, doors}}
)

func runFor(t *testing.T, s table.Schema, examples []example) {
	t.Helper()
	for _, e := range examples {
		t.Run(e.name, func(t *testing.T) {
			e.options.Stdin = strings.NewReader(e.text)
			got, report, err := FileFor("-", s, e.options)
			e.check(t, got, report, err)
		})
	}
}

func TestReadingForAModel(t *testing.T) {
	runFor(t, schema, []example{
		{name: "any order and case", text: "DOORS,other,Size\n2,oops,1.5\n", want: "size=1.5; doors=<2>"},
		{name: "the model's spelling", text: "size,doors,y\n1,2.0,1\n2,NA,-1.0\n", want: "size=1 2; doors=<2> <NA>; y:+1 -1"},
		{name: "unseen", text: "size,doors\n1,9\n2,\n3,9\n4,few\n", want: "size=1 2 3 4; doors=_ _ _ _", note: `unseen category in 3 rows, such as "9"`},
		{name: "unknown class", text: "size,doors,y\n1,2,0\n2,2,\n", want: "size=1; doors=<2>; y:0", note: `the model has no class "0"`},
		{name: "empty label", text: "size,doors,y\n1,2,\n", want: "size=1; doors=<2>"},
		{name: "other label", text: "size,doors,truth\n1,2,-1\n", options: Options{Label: "3"}, want: "size=1; doors=<2>; truth:-1"},
		{name: "title", text: "New cars, May\nsize,doors\n1,2\n", want: "size=1; doors=<2>"},
		{name: "no header", text: "7,1.5,more,+1\n", want: "size=1.5; doors=<more>; y:+1"},
		{name: "no header or label", text: "a7,1.5,more\n", want: "size=1.5; doors=<more>"},
		{name: "no header, all missing", text: "a7,,\n", want: "size=_; doors=_"},
		{name: "no header, other width", text: "1.5,2\n", err: "it has no header and 2 columns, but the model was trained on 4"},
		{name: "other header", text: "a,b,c\n1,2,2\n", err: `needs 2 columns that the data lacks: "size", "doors"`},
		{name: "missing", text: "id,size,y\n1,2,+1\n", err: `the model needs the column "doors"`},
		{name: "twice", text: "size,size,doors\n1,2,2\n", err: "2 have that name"},
		{name: "stray word", text: "size,doors\n1,2\nbig,2\n", err: `line 3: column "size": "big" is not a number`},
		{name: "row of missing values", text: "size,doors\n,\n\n1,2\n", want: "size=_ 1; doors=_ <2>"},
		{name: "blank row of a spreadsheet", text: "size,doors,y\n1,2,-1\n,,\n", want: "size=1; doors=<2>; y:-1"},
		{name: "ARFF", text: "@relation r\n@attribute doors numeric\n@attribute size real\n@data\n2,3\n", want: "size=3; doors=<2>"},
		{name: "LIBSVM", text: "+1 3:2 9:1\n-1 2:5\n", want: "size=0 5; doors=<2> _; y:+1 -1"},
	})
	runFor(t, table.Schema{Label: "y", Columns: []string{"size", "y"}, Fields: []table.Field{size}}, []example{
		{name: "one column", text: "size\n1\n\n\"\"\n2\n\n", want: "size=1 _ _ 2 _"},
		{name: "one column, all missing", text: "size\n\n", want: "size=_"},
		{name: "one column, decimal commas", text: "size\n1,5\n2,5\n", want: "size=1.5 2.5"},
		{name: "one column, no header", text: "\n1\n2\n", want: "size=_ 1 2"},
	})
	letters := []string{"a", "b"}
	runFor(t, table.Schema{Label: "y", Columns: []string{"a", "b", "c", "y"}, Fields: []table.Field{{Name: "a", Categories: letters}}}, []example{
		{name: "names that are categories", text: "a,b,c\nb,b,b\n", want: "a=<b>"},
		{name: "categories that are names", text: "a,a,a\nb,b,b\n", want: "a=<a> <b>"},
	})
	optional := table.Schema{Fields: []table.Field{size}, Optional: []table.Field{doors, {Name: "absent"}}}
	runFor(t, optional, []example{{name: "optional", text: "doors,size\n2,1\n", want: "size=1; doors=<2>"}})
}

func TestStream(t *testing.T) {
	var ids []string
	var values []float32
	batches := 0
	collect := func(b Batch) error {
		batches, ids, values = batches+1, append(ids, b.Carried[0].Cells...), append(values, b.Table.Columns[0].Values...)
		return nil
	}
	stream := func(text string, use func(Batch) error) error {
		_, err := Stream("-", schema, Options{Stdin: strings.NewReader(text), Carry: []string{"size"}}, use)
		return err
	}
	if err := stream("size,doors\n", collect); err != nil || batches != 1 || len(values) != 0 {
		t.Errorf("a header alone gave %d batches and %v", batches, err)
	}
	const rows = 200_000
	text := "size,doors\n" + strings.Repeat("007,2\n", rows)
	if err := stream(text, collect); err != nil || batches < 4 ||
		!slices.Equal(ids, slices.Repeat([]string{"007"}, rows)) || !slices.Equal(values, slices.Repeat([]float32{7}, rows)) {
		t.Errorf("got %d rows in %d batches, and %v", len(ids), batches, err)
	}
	full := errors.New("full")
	if err := stream(text, func(Batch) error { return full }); err == nil || err.Error() != "full" {
		t.Errorf("got %v", err)
	}
}
