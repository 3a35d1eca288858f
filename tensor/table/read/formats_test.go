package read

import (
	"archive/zip"
	"os"
	"strings"
	"testing"
)

func stored(t testing.TB, name string) string {
	t.Helper()
	data, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

const arffHead = "% a comment in Latin-1: \xe9\n@RELATION r\n@attribute 'the size' NUMERIC\n@attribute doors {2, 'a b', \"it's\", NA}\n@attribute y {p,q}\n@data\n"

func TestARFF(t *testing.T) {
	run(t, []example{
		{name: "dense", text: arffHead + "1.5, 2, p\n% note\n\n?,'it\\'s',q % why\n3,NA,'p'\n4\t?\tq\n",
			want: "the size=1.5 _ 3 4; doors=<2> <it's> <NA> _; y:p q p q"},
		{name: "sparse", text: arffHead + "{0 1.5, 1 'a b'}\n{2 q}\n{}", want: "the size=1.5 0 0; doors=<a b> <2> <2>; y:p q p"},
		{name: "dates and strings", text: "@relation r\n@attribute d date 'yyyy'\n@attribute s string\n@attribute y {p,q}\n@data\n2020,1,p\n2021,2,q\n",
			want: "s=<1> <2>; y:p q", note: `"d" (date or time)`},
		{name: "KEEL", text: "@relation r\n@attribute y {p,q}\n@attribute a real[0, 9]\n@attribute b integer [0,9]\n@inputs a\n@outputs y\n@data\np, 1, 2\nq, <null>, 3\n",
			want: "a=1 _; y:p q", note: `"b" (not among @inputs)`},
		{name: "undeclared value", text: arffHead + "1,2,p\n1,3,q\n", err: `line 8: column "doors": "3" is not one of its declared values`},
		{name: "word", text: arffHead + "one,2,p\ntwo,2,q\n", err: `line 7: column "the size": "one" is not a number`},
		{name: "short row", text: arffHead + "1,2\n", err: "line 7: the row has 2 cells"},
		{name: "weight", text: arffHead + "1,2,p,{5}\n", err: "line 7: the row has a weight"},
		{name: "index", text: arffHead + "{3 1}\n", err: `line 7: "3" is not the index of an attribute`},
		{name: "relational", text: "@relation r\n@attribute bag relational\n", err: `line 2: attribute "bag" has the type "relational"`},
		{name: "no data", text: "@relation r\n@attribute a real\n", err: "does not end in @data"},
	})
}

func TestLIBSVM(t *testing.T) {
	const text, want = "# two rows\n+1 qid:3 1:0.5 3:2 # first\n-1\t2:-1 \n", "x1=0.5 0; x2=0 -1; x3=2 0; class:+1 -1"
	run(t, []example{
		{name: "plain", text: text, want: want},
		{name: "gzip", text: zipped(text), want: want},
		{name: "from zero", text: "1 0:5\n2 1:6\n3\n", want: "x0=5 0 0; x1=0 6 0; class:1 2 3"},
		{name: "falling", text: text + "+1 3:1 2:1\n", err: "line 4: the index 2 comes after 3"},
		{name: "no pair", text: text + "+1 3\n", err: `line 4: "3" is not a pair`},
		{name: "word", text: text + "+1 3:x\n", err: `line 4: column "x3": "x" is not a number`},
		{name: "high index", text: text + "+1 2000000000:1\n", err: "at most 100000 columns"},
		{name: "too sparse", text: strings.Repeat("1 90000:1\n", 9000), err: "unpacks to more than the limit"},
		{name: "times are no pairs", text: "at n y\n12:30 1 p\n12:45 2 q\n", want: "n=1 2; y:p q"},
	})
	got, _, err := fromText(strings.Repeat(text, pipeBuffer/len(text)+9), Options{})
	if err != nil || got.Rows != 2*(pipeBuffer/len(text)+9) {
		t.Errorf("a long pipe: %v", err)
	}
}

func TestWorkbook(t *testing.T) {
	book := stored(t, "types.xlsx")
	const want = "size=1.23456 0.25 _; sold=<TRUE> <FALSE> <TRUE>; y:+1 -1 +1"
	var archive strings.Builder
	w := zip.NewWriter(&archive)
	_, _ = w.Create("data.csv")
	_ = w.Close()
	var bomb strings.Builder
	w = zip.NewWriter(&bomb)
	_, _ = w.CreateRaw(&zip.FileHeader{Name: "xl/workbook.xml", UncompressedSize64: 1 << 40})
	_ = w.Close()
	run(t, []example{
		{name: "first table", text: book, want: want, note: `left out "day" (date or time)`},
		{name: "gzip", text: zipped(book), want: want, note: `read the sheet "cars"`},
		{name: "stored numbers have no locale", text: book, options: Options{Decimal: "comma"}, want: want},
		{name: "dates", text: book, options: Options{Keep: []string{"day"}, Ignore: []string{"size", "sold"}},
			want: "day=<2024-01-31> <2024-02-01> <2024-01-31>; y:+1 -1 +1"},
		{name: "other sheet", text: book, options: Options{Sheet: "3"}, err: `row 5: column "a": "oops" is not a number`},
		{name: "no such sheet", text: book, options: Options{Sheet: "boats"}, err: `the sheets are "about", "cars", "bad"`},
		{name: "cut short", text: book[:len(book)/2], err: "damaged or cut short"},
		{name: "other archive", text: archive.String(), err: "not an xlsx workbook"},
		{name: "bomb", text: bomb.String(), err: "unpacks to more than the limit"},
	})
}

func TestParquet(t *testing.T) {
	file := stored(t, "types.parquet")
	run(t, []example{
		{name: "types", text: file, note: `left out "day", "moment" (date or time)`,
			want: "double=1.5 _ _; half=0.5 -2 6.1035156e-05; small=-3 4 _; unsigned=4e+09 1 1; money=-1.25 _ 30; " +
				"sold=<true> <false> <true>; zip=<01> _ <02>; y:1 0 1"},
		{name: "dates", text: file, options: Options{Label: "moment", Keep: []string{"day"}, Ignore: strings.Fields("1 2 3 4 5 6 7 y")},
			want: "day=<2024-01-31> <1969-12-31> <2024-01-31>; moment:2024-01-31 10:30:00 2024-01-31 2024-01-31"},
		{name: "nested label", text: file, options: Options{Label: "list"}, err: "holds lists or records"},
		{name: "cut short", text: file[:len(file)-9], err: "damaged or cut short"},
		{name: "huge footer", text: file[:len(file)-8] + "\xff\xff\xff\x7fPAR1", err: "damaged or cut short"},
	})
}

// Any input gives an error or a valid table, and a model of that table can read the input again.
func FuzzFile(f *testing.F) {
	for _, text := range []string{clean, "t\n\"a\";b\n1,5;\"p\n\"\n2;q\r", "1 2 a\n3\t4 b\n", "a,y\n\"1,234.5\",NA\n(2),?\n",
		arffHead + "1,2,p\n{0 2, 2 q}\n", "@relation r\n@attribute a real\n@attribute y {p,q}\n@inputs a\n@outputs y\n@data\n1,p\n2,q\n",
		"+1 1:2 3:4\n-1 2:1 # c\n", "sep=;\n;a;y\n1;2;p\n2;3;q\nTotal;5;\n"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		_, _ = Stream("-", schema, Options{Stdin: strings.NewReader(text), Carry: []string{"1"}}, func(b Batch) error {
			if err := b.Table.Validate(); err != nil || len(b.Carried[0].Cells) != b.Table.Rows {
				t.Fatalf("a batch is not valid: %v", err)
			}
			return nil
		})
		got, _, err := fromText(text, Options{})
		if err != nil {
			return
		} else if err := got.Validate(); err != nil {
			t.Fatal(err)
		}
		if again, _, err := FileFor("-", schemaOf(got), Options{Stdin: strings.NewReader(text)}); err == nil {
			if err := again.Validate(); err != nil {
				t.Fatal(err)
			}
		}
	})
}
