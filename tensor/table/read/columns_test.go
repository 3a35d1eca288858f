package read

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/dendra/dendra/tensor/table"
	"github.com/dendra/dendra/tensor/testkit"
)

func TestColumnsThatAreLeftOut(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	order := r.Perm(400)
	format := func(layout string, value func(i int) int) func(int) string {
		return func(i int) string { return fmt.Sprintf(layout, value(i)) }
	}
	random := func(n int) func(int) int { return func(int) int { return r.IntN(n) } }
	for _, c := range []struct {
		name   string
		cell   func(i int) string
		reason string
		groups bool
	}{
		{"n", format("%d", func(i int) int { return i + 1 }), reasonCounter, false},
		{"shuffled", format("%d", func(i int) int { return order[i] }), reasonID, false},
		{"CustomerID", format("%d", random(1e9)), reasonID, false},
		{"subject", format("%d", func(i int) int { return i / 30 }), reasonID, true},
		{"who", format("P-%d", func(i int) int { return i / 6 }), reasonID, true},
		{"hash", format("g%x", random(1e9)), reasonID, false},
		{"day", format("2024-03-1%d", random(9)), reasonDate, false},
		{"when", format("1%d Jan 2024, 10:30 PM", random(9)), reasonDate, false},
		{"created_at", format("17%08d", random(1e8)), reasonDate, false},
		{"said", format("it took about %d tries", random(900)), reasonText, false},
		{"void", func(int) string { return "NA" }, reasonEmpty, false},
		{"site", func(int) string { return "north" }, reasonOneWord, false},
		{"income", format("%d", random(1e6)), "", false},
		{"hour", format("%d", func(i int) int { return i % 24 }), "", false},
		{"year", format("%d", func(i int) int { return 1990 + i/20 }), "", false},
		{"zero", func(int) string { return "0" }, "", false},
		{"store_id", format("%d", random(5)), "", false},
		{"response_time", format("%d", random(900)), "", false},
		{"state", format("S%d", random(30)), "", false},
		{"age", func(i int) string { return []string{"10-19", "20-29", "30-39"}[i%3] }, "", false},
		{"school", format("some college but no degree %d", random(8)), "", false},
	} {
		t.Run(c.name, func(t *testing.T) {
			text := lines("x,"+c.name+",class", 300, func(i int) string { return fmt.Sprintf("%v,%q,%d", r.Float32(), c.cell(i), i/150) })
			_, report, err := fromText(text, Options{})
			if err != nil {
				t.Fatal(err)
			}
			notes := strings.Join(report.Notes, "\n")
			if got := report.Columns[1].Reason; got != c.reason || strings.Contains(notes, "left out") != (got != "") ||
				strings.Contains(notes, "--group "+c.name) != c.groups {
				t.Errorf("got the reason %q, want %q; the notes are:\n%s", got, c.reason, notes)
			}
			if kept, _, err := fromText(text, Options{Keep: []string{"2"}}); err != nil || len(kept.Columns) != 2 && c.reason != reasonEmpty {
				t.Errorf("--keep did not keep it: %v", err)
			}
		})
	}
}

func TestTypes(t *testing.T) {
	many := lines("code,x,y", 2*MaxCategories, func(i int) string { return fmt.Sprintf("c%d,%d,%d", i, i%7, i%2) })
	run(t, []example{
		{name: "numbers and words", text: "doors,y\n2,p\n02,q\nmore,p\n2.0,q\nmore,q\n2,p\nmore,p\nmore,p\n",
			want: "doors=<2> <02> <more> <2> <more> <2> <more> <more>; y:p q p q q p p p", note: "both numbers and words"},
		{name: "many strays", text: lines("a,y", 90, func(i int) string { return []string{fmt.Sprint(i, ".5,p"), "lost,q"}[i%2] }),
			err: `line 3: column "a": "lost" is not a number; correct it, or give --missing lost or --categorical a`},
		{name: "none as a category", text: "a,b,y\nnone,1,p\nsome,,q\n", want: "a=<none> <some>; b=1 _; y:p q"},
		{name: "NA as a category", text: "a,y\nNA,p\nEU,q\n", options: Options{NotMissing: []string{"NA"}}, want: "a=<NA> <EU>; y:p q"},
		{name: "forced", text: "a,y\n10,p\n9,q\n", options: Options{Categorical: []string{"a"}}, want: "a=<10> <9>; y:p q"},
		{name: "accents", text: "a,y\nré,p\nre\u0301,q\nré,p\nb,q\n", want: "a=<ré> <ré> <ré> <b>; y:p q p q"},
		{name: "letter case", text: "a,y\nred,p\nRed,q\nred,q\n", want: "a=<red> <Red> <red>; y:p q q", note: `both "Red" and "red"`},
		{name: "borrowed comma", text: "a;b;y\n1,5;1,234;p\n2;7;q\n", want: "a=1.5 2; b=1.234 7; y:p q", note: `"1,234" is read as 1.234`},
		{name: "too many values", text: many, note: `"code" (too many different values)`},
		{name: "too many categories", text: many, options: Options{Keep: []string{"code"}}, err: "more than the limit of 10000 categories"},
		{name: "nothing left", text: "id,y\n1,p\n2,q\n3,p\n", err: `"id" was left out (row counter); --keep id`},
		{name: "group", text: "a,g,y\n1,7,p\n2,7,q\n", options: Options{Group: "g"}, want: "a=1 2; y:p q; g:7 7"},
		{name: "no group", text: "a,g,y\n1,7,p\n2,,q\n", options: Options{Group: "g"}, err: `line 3: the group column "g" has no value`},
	})
}

// A sorted file may show a column's words only after the rows from which its type was guessed.
func TestLateWordsKeepTheNumbersSpelling(t *testing.T) {
	got, _, err := fromText(lines("doors,y", 90_000, func(i int) string { return []string{"02,p", "04,q", "more,p"}[i/30_000] }), Options{})
	if err != nil || !slices.Equal(got.Columns[0].Categories, []string{"02", "04", "more"}) || got.Columns[0].Values[30_000] != 1 {
		t.Fatal(err, got.Columns[0].Categories)
	}
}

func TestLabels(t *testing.T) {
	measured := func(n int) string {
		return lines("kind,flag,weight", n, func(i int) string { return fmt.Sprintf("k%d,%d,%d.25", i%3, i%2, i) })
	}
	run(t, []example{
		{name: "last", text: "a,b\n1,p\n2,q\n", note: `the label is "b" (the last column)`},
		{name: "by its name", text: "Class,a\np,1\nq,2\n", want: "a=1 2; Class:p q", note: "because of its name"},
		{name: "by position", text: "b,a\np,1\nq,2\n", options: Options{Label: "1"}, want: "a=1 2; b:p q"},
		{name: "as typed", text: "a,y\n1,+1\n2,-1\n3,007\n4,1.50\n", options: Options{Categorical: []string{"y"}}, want: "a=1 2 3 4; y:+1 -1 007 1.50"},
		{name: "two spellings", text: "a,y\n1,1\n2,1.0\n3,1\n4,0\n", want: "a=1 2 3 4; y:1 1 1 0", note: "are read as one class"},
		{name: "NA as a class", text: "a,y\n1,NA\n2,EU\n3,None\n", want: "a=1 2 3; y:NA EU None", note: `"NA" is read as a class`},
		{name: "NA among numbers", text: "a,y\n1,NA\n2,0\n3,1\n", want: "a=2 3; y:0 1", note: "left out 1 row with no label, from line 2"},
		{name: "unknown", text: clean, options: Options{Label: "4"}, err: `--label: there is no column "4"; give a position from 1 to 3, or one of "size"`},
		{name: "single class", text: "a,y\n1,p\n2,p\n", err: `has the single class "p"`},
		{name: "no values", text: "a,y\n1,\n2,?\n", err: "has no values"},
		{name: "ignored", text: clean, options: Options{Label: "class", Ignore: []string{"3"}}, err: "is also given to"},
		{name: "continuous", text: measured(50), err: `is continuous, with 50 different numbers, and a classifier needs classes; likely columns for --label are "kind", "flag"`},
		{name: "continuous and long", text: measured(5000), err: `likely columns for --label are "kind", "flag"`},
	})
	if _, _, err := fromText(measured(50), Options{}); !errors.As(err, new(LabelError)) {
		t.Errorf("%v is no LabelError", err)
	}
	if _, report, err := fromText("n,a,y\nu,1,p\nu,2,\nv,3,q\nTotal,6,\n", Options{}); err != nil || !slices.Equal(report.LeftOut, []int32{1, 3}) {
		t.Errorf("got %v, %v", report, err)
	}
}

func TestPublishedFiles(t *testing.T) {
	for _, c := range []struct {
		path, label    string
		rows, features int
		classes        []int
	}{
		{"sample:wdbc", "", 569, 30, []int{357, 212}},
		{"sample:balance-scale", "", 625, 4, []int{49, 288, 288}},
		{"raw/wdbc.data", "2", 569, 30, []int{357, 212}},
		{"raw/balance-scale.data", "1", 625, 4, []int{49, 288, 288}},
		{"raw/adult.data", "", 500, 14, []int{387, 113}},
		{"raw/ecoli.data", "", 336, 7, []int{143, 77, 2, 2, 35, 20, 5, 52}},
		{"raw/winequality-red.csv", "", 1599, 11, []int{10, 53, 681, 638, 199, 18}},
		{"raw/Dry_Bean_Dataset.csv", "", 13611, 16, []int{1322, 522, 1630, 3546, 1928, 2027, 2636}},
		{"raw/Dry_Bean_Dataset.xlsx", "", 13611, 16, []int{1322, 522, 1630, 3546, 1928, 2027, 2636}},
		{"raw/penguins_raw.csv", "Species", 344, 10, []int{152, 68, 124}},
		{"raw/penguins.parquet", "species", 344, 6, []int{152, 68, 124}},
		{"raw/labor.arff", "", 57, 16, []int{20, 37}},
		{"raw/yeast4.dat", "", 1484, 8, []int{1433, 51}},
		{"raw/heart_scale", "", 270, 13, []int{120, 150}},
		{"papers/rafpd.csv", "", 240, 46, []int{120, 120}},
		{"more/car.csv", "", 1728, 6, []int{384, 69, 1210, 65}},
		{"more/adult.csv.gz", "", 48842, 14, []int{37155, 11687}},
	} {
		t.Run(c.path, func(t *testing.T) {
			if !strings.HasPrefix(c.path, samplePrefix) {
				c.path = testkit.Data(t, c.path)
			}
			got, _, err := File(c.path, Options{Label: c.label})
			if err != nil {
				t.Fatal(err)
			}
			if got.Rows != c.rows || len(got.Columns) != c.features || !slices.Equal(got.Label.Counts(), c.classes) {
				t.Errorf("got %d rows, %d features and the classes %v", got.Rows, len(got.Columns), got.Label.Counts())
			}
			again, _, err := FileFor(c.path, schemaOf(got), Options{})
			if err != nil || show(again) != show(got) {
				t.Errorf("it reads differently for a model: %v", err)
			}
		})
	}
}

// schemaOf is the schema of a model that uses every feature of a table.
func schemaOf(t *table.Table) table.Schema {
	s := table.Schema{Label: t.Label.Name, Classes: t.Label.Names, Columns: t.Source}
	for _, c := range t.Columns {
		s.Fields = append(s.Fields, c.Field(nil))
	}
	return s
}
