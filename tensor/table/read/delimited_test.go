package read

import (
	"encoding/csv"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/dendra/dendra/tensor/table"
)

const (
	clean     = "size,colour,class\n1.5,red,a\n-2,rosé,b\n,red,a\n1250,,b\n"
	cleanRows = "size=1.5 -2 _ 1250; colour=<red> <rosé> <red> _; class:a b a b"
)

func TestSavedFormsGiveTheCleanTable(t *testing.T) {
	swap := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	utf16 := func(order unicode.Endianness, mark unicode.BOMPolicy) string {
		text, _ := unicode.UTF16(order, mark).NewEncoder().String(clean)
		return text
	}
	latin, _ := charmap.Windows1252.NewEncoder().String(clean)
	examples := []example{
		{name: "clean", text: clean},
		{name: "CRLF", text: swap("\n", "\r\n")},
		{name: "CR", text: swap("\n", "\r")},
		{name: "no last line end", text: strings.TrimSpace(clean)},
		{name: "byte-order mark", text: "\ufeff" + clean},
		{name: "UTF-16LE", text: utf16(unicode.LittleEndian, unicode.UseBOM)},
		{name: "UTF-16BE", text: utf16(unicode.BigEndian, unicode.UseBOM)},
		{name: "named UTF-16", text: utf16(unicode.LittleEndian, unicode.IgnoreBOM), options: Options{Encoding: "utf-16le"}},
		{name: "named encoding", text: latin, options: Options{Encoding: "latin1"}},
		{name: "gzip", text: zipped(clean)},
		{name: "semicolons and decimal commas", text: swap(",", ";", ".", ",")},
		{name: "quoted decimal commas", text: swap("1.5", `"1,5"`)},
		{name: "tabs", text: swap(",", "\t")},
		{name: "bars", text: swap(",", "|")},
		{name: "runs of spaces", text: " size  colour class\n1.5 \t red a \n-2 rosé  b\n? red a\n1250 NA b\n"},
		{name: "spaces round values", text: swap(",", " , ", "\n", "\u00a0\n")},
		{name: "quotes", text: `"` + strings.TrimSuffix(swap(",", `", "`, "\n", "\"\n\""), `"`)},
		{name: "empty rows", text: "\n" + swap("b\n", "b\n\n , ,\n  \n")},
		{name: "trailing separators", text: swap("\n", ",,\n")},
		{name: "trailing separators in rows", text: swap("a\n", "a,\n", "b\n", "b,\n")},
		{name: "title", text: "Sizes, 2024\n\n" + clean, note: "above line 3"},
		{name: "title as wide as the table", text: "Sizes, colours, classes\n\n" + clean, note: "above line 3"},
		{name: "padded title", text: "Sizes,,\n,,\n" + clean, note: "above line 3"},
		{name: "comments", text: "# made by, of, all\n# things\n" + clean},
		{name: "header as a comment", text: "# " + clean},
		{name: "skipped lines", text: "a,b,c\n1,\"2\n" + clean, options: Options{SkipLines: 2}},
		{name: "sep line", text: "sep=:\n" + swap(",", ":")},
		{name: "units row", text: swap("class\n", "class\nmm,,\n"), note: "1 row with no label, from line 2"},
		{name: "totals row", text: clean + "Total,,2\n", note: "line 6, which holds totals"},
		{name: "NA", text: swap("\n,", "\nNA,", ",,", ",N/A,")},
		{name: "None in both kinds of column", text: swap("\n,", "\nNone,", ",,", ",None,"), note: `"None" among numbers`},
		{name: "own word for missing", text: swap("\n,", "\nlost,", ",,", ",lost,"), options: Options{Missing: []string{"lost"}}},
		{name: "exponents and signs", text: swap("1.5", "+15E-1", "-2", "−2.", "1250", "1.25e+03")},
		{name: "thousands spaces", text: swap("1250", "1\u00a0250")},
		{name: "proven thousands", text: swap("1250", `"1,250.0"`)},
		{name: "declared thousands", text: swap("1250", `"1,250"`), options: Options{Decimal: "point"}},
		{name: "declared thousands points", text: swap(",", ";", ".", ",", "1250", "1.250"), options: Options{Decimal: "comma"}},
		{name: "row names", text: "size,colour,class\n1,1.5,red,a\n2,-2,rosé,b\n3,,red,a\n4,1250,,b\n", note: `"x1" (row counter)`},
		{name: "index of pandas", text: ",size,colour,class\n7,1.5,red,a\n2,-2,rosé,b\n9,,red,a\n4,1250,,b\n", note: `"x1" (identifier)`},
	}
	for i := range examples {
		examples[i].want = cleanRows
	}
	run(t, examples)
}

func TestHeaders(t *testing.T) {
	run(t, []example{
		{name: "none", text: "1,2,a\n3,4,b\n5,4,a\n", want: "x1=1 3 5; x2=2 4 4; x3:a b a", note: "no header"},
		{name: "none, with a title", text: "Sizes,,\n1,2,a\n3,4,b\n", want: "x1=1 3; x2=2 4; x3:a b"},
		{name: "none, all words", text: "red,a\nred,b\nblue,a\n", want: "x1=<red> <red> <blue>; x2:a b a"},
		{name: "none, decimal commas", text: "1,5;a\n2,5;b\n", want: "x1=1.5 2.5; x2:a b"},
		{name: "none, spaces and decimal commas", text: "1,5 2,5 a\n2,5 0,5 b\n", want: "x1=1.5 2.5; x2=2.5 0.5; x3:a b"},
		{name: "spaces and one decimal comma", text: "a y\n1,5 p\n2,5 q\n3,5 p\n", want: "a=1.5 2.5 3.5; y:p q p"},
		{name: "all words", text: "colour,kind\nred,a\nred,b\nblue,a\n", want: "colour=<red> <red> <blue>; kind:a b a"},
		{name: "counting", text: "0,1,y\n5,6,0\n7,8,1\n", want: "0=5 7; 1=6 8; y:0 1"},
		{name: "wavelengths", text: "400,410,420,430,y\n5,6,1,1,0\n7,8,2,2,1\n", want: "400=5 7; 410=6 8; 420=1 2; 430=1 2; y:0 1"},
		{name: "named by the label", text: "9,3,y\n5,6,a\n7,8,b\n", options: Options{Label: "Y"}, want: "9=5 7; 3=6 8; y:a b"},
		{name: "declared", text: "9,3\n5,0\n7,1\n", options: Options{Header: "yes"}, want: "9=5 7; 3:0 1"},
		{name: "denied", text: "u,v\nw,z\n", options: Options{Header: "no"}, want: "x1=<u> <w>; x2:v z"},
		{name: "stray word in the first row", text: "1,oops,3,a\n1,2,3,a\n4,5,6,b\n7,8,9,b\n", err: `line 1: column "x2": "oops" is not a number; if this line is the header`},
		{name: "twice the same name", text: "a,a,y\n1,2,p\n3,4,q\n", err: `columns 1 and 2 are both named "a"`},
		{name: "twice, one ignored", text: "a,a,y\n1,2,p\n3,4,q\n", options: Options{Ignore: []string{"1"}}, want: "a=2 4; y:p q"},
	})
}

func TestBadText(t *testing.T) {
	long := lines("a,b,y", 60_000, func(i int) string { return fmt.Sprintf("%d.5,\"two\nlines\",%d", i, i%2) })
	run(t, []example{
		{name: "empty", text: " \n", err: "the file is empty"},
		{name: "header only", text: "a,y\n", err: "a header but no rows"},
		{name: "one column", text: "a\n1\n2\n", err: "one column"},
		{name: "short row", text: clean + "1,red\n", err: "line 6: the row has 2 cells, but the table has 3 columns"},
		{name: "short first row", text: "a,b,y\n1,p\n2,q\n3,4,p\n", err: "line 2: the row has 2 cells"},
		{name: "long row", text: clean + "1,red,a,5\n", err: "line 6: the row has 4 cells"},
		{name: "long row among spaces", text: "first name,y\nAnn Lee,p\nBo Li,q,r\n", err: "line 3: the row has 3 cells"},
		{name: "short row with a trailing space", text: "a b y\n1 2 p\n3 4 q\n5 6 \n", err: "line 4: the row has 2 cells"},
		{name: "far row", text: long + "1\n", err: "line 120002: the row has 1 cell"},
		{name: "far word", text: long + "oops,c,1\n", err: `line 120002: column "a": "oops" is not a number`},
		{name: "far byte", text: long + "1,\xe9,1\n", err: "line 120002: the text is not UTF-8"},
		{name: "open quote", text: clean + "1,\"red,a\n2,red,b\n", err: "line 6: a quote is never closed"},
		{name: "quote closed by another", text: clean + "1,\"red,a\n2,\"red\",b\n", err: "line 6: a quote is never closed"},
		{name: "stray word", text: clean + "tall,red,a\n", err: `line 6: column "size": "tall" is not a number`},
		{name: "repeated header", text: clean + clean, err: `line 6: column "size": "size" repeats the header`},
		{name: "ambiguous comma", text: clean + "\"1,234\",red,a\n", err: `line 6: column "size": "1,234" may mean 1234 or 1.234; settle it with --decimal`},
		{name: "only ambiguous commas", text: "a;y\n1,234;p\n2,345;q\n", err: `line 2: column "a": "1,234" may mean`},
		{name: "ambiguous point", text: "a;b;y\n1,5;1.234;p\n2,5;7;q\n", err: `line 2: column "b": "1.234" may mean`},
		{name: "two marks", text: "a;y\n1.5;p\n2.5;q\n3,5;q\n", err: `line 4: column "a": "3,5" is written for a decimal comma`},
		{name: "out of range", text: clean + "1e39,red,a\n", err: `"1e39" is beyond the range of float32`},
		{name: "infinity", text: clean + "-Inf,red,a\n", err: `"-Inf" is infinite`},
		{name: "brackets", text: "a,y\n(1.5),p\n(2.5),q\n", err: "looks like a negative number"},
		{name: "units", text: lines("a,y", 30, func(i int) string { return fmt.Sprintf("%d kg,%d", i, i%2) }), err: "numbers with a unit"},
		{name: "Latin-1", text: "a,y\n1,p\n2,\xe9\n", err: "line 3: the text is not UTF-8; name its encoding, as in --encoding"},
		{name: "bare UTF-16", text: "a\x00,\x00y\x00\n\x00", err: "--encoding utf-16le"},
		{name: "cut gzip", text: zipped(long)[:9000], err: "gzip data is damaged or cut short"},
		{name: "JSON", text: `[ {"a": 1, "y": 2} ]`, err: "this is JSON"},
		{name: "binary", text: "\x7fELF\x02\x00\x00\xff", err: "this is not text"},
		{name: "bad option", text: clean, options: Options{Decimal: "dot"}, err: "--decimal cannot be"},
		{name: "missing number", text: clean, options: Options{Missing: []string{"-999"}}, err: "--missing takes words"},
	})
}

// endless gives one text again and again, and counts what was taken.
type endless struct {
	text  string
	taken int
}

func (e *endless) Read(p []byte) (int, error) {
	n := copy(p, e.text[e.taken%len(e.text):])
	e.taken += n
	return n, nil
}

func TestLimitsStopEndlessInput(t *testing.T) {
	classes := lines("1,c", 2*MaxClasses, func(i int) string { return fmt.Sprint("1,c", i) })
	for _, c := range []struct{ start, again, err string }{
		{"", "x", "a row is longer than the limit"},
		{clean, "x", "line 6: a row is longer than the limit"},
		{clean + `1,"`, "x\n", "line 6: a"},
		{strings.Repeat("1,", MaxColumns+5) + "\n", "1,2\n", "at most 100000 columns"},
		{clean + "1," + strings.Repeat("x", MaxCellSize+1) + ",a\n", "1,red,a\n", "line 6: a cell is longer"},
		{"a,y\n", classes, "more than the limit of 1000 classes"},
	} {
		rest := &endless{text: strings.Repeat(c.again, 1+4096/len(c.again))}
		_, _, err := File("-", Options{Stdin: io.MultiReader(strings.NewReader(c.start), rest)})
		if err == nil || !strings.Contains(err.Error(), c.err) || rest.taken > 3*MaxRowSize {
			t.Errorf("after %d bytes got %v, want %q", rest.taken, err, c.err)
		}
	}
}

func TestUnpackingIsLimited(t *testing.T) {
	u := &unpacker{counter{Reader: &endless{text: strings.Repeat("x", 1<<16)}}, &counter{n: 1000}}
	if n, err := io.Copy(io.Discard, u); err == nil || n > unpackedLimit(1000) {
		t.Errorf("unpacked %d bytes, with the error %v", n, err)
	}
}

// Whatever encoding/csv writes comes back cell for cell, wherever the chunks are cut.
func TestAgreesWithEncodingCSV(t *testing.T) {
	cell := rapid.StringOfN(rapid.SampledFrom([]rune("ab1.é \",;\t\n")), 0, 6, -1)
	rapid.Check(t, func(t *rapid.T) {
		rows := rapid.SliceOfN(rapid.SliceOfN(cell, 3, 3), 1, 30).Draw(t, "rows")
		var text strings.Builder
		w := csv.NewWriter(&text)
		w.Comma = rapid.SampledFrom([]rune(",;\t")).Draw(t, "delimiter")
		_ = w.WriteAll(append([][]string{{"title"}, {"a", "b", "c"}}, rows...))
		// Random rows can look like a header of their own, so the options say where it is.
		o := &Options{Delimiter: string(w.Comma), SkipLines: 1, Header: "yes", Carry: []string{"a", "b", "c"}}
		var got, want []string
		_, err := (&input{known: inMemory([]byte(text.String()))}).with(&table.Schema{}, o, func(f *file) error {
			f.source.(*delimited).size = rapid.IntRange(1, 40).Draw(t, "chunk")
			return f.stream(func(b Batch) error {
				for i := range b.Table.Rows {
					got = append(got, b.Carried[0].Cells[i], b.Carried[1].Cells[i], b.Carried[2].Cells[i])
				}
				return nil
			})
		})
		for _, cell := range slices.Concat(rows...) {
			want = append(want, strings.TrimSpace(cell))
		}
		if err != nil || !slices.Equal(got, want) {
			t.Fatalf("got %q and %v, want %q", got, err, want)
		}
	})
}

// A pipe, whose length is unknown, and any number of threads give the rows in order.
func TestLongInput(t *testing.T) {
	const rows = 600_000
	text := lines("x,kind,y", rows, func(i int) string {
		return strconv.Itoa(i) + ".5," + "uvw"[i%3:][:1] + "," + "pppppq"[i%2*5:][:1] + "    \r"
	})
	for _, threads := range []int{1, 0} {
		got, _, err := fromText(text, Options{Threads: threads})
		if err != nil || got.Rows != rows {
			t.Fatal(err)
		}
		for i, x := range got.Columns[0].Values {
			if x != float32(i)+.5 || got.Columns[1].Values[i] != float32(i%3) || got.Label.Index[i] != int32(i%2) {
				t.Fatalf("row %d is wrong", i)
			}
		}
	}
}
