package verify

import (
	"embed"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/dendra/dendra/circuit"
	"github.com/dendra/dendra/kernels"
)

// harnesses holds a program for each language that calls the exported functions. It reads rows.bin:
// three int32s (rows, probes and inputs) and then each column as float32s. It writes its answers to
// answers.bin as int32s, in the order in which its check here expects them.
//
//go:embed harness/main.c harness/main.go.txt harness/main.py
var harnesses embed.FS

// samples holds the raw rows that the software is run on: the probes, and then the given rows.
type samples struct {
	columns      [][]float32
	rows, probes int
	classes      []int32
	scores       []int32 // of the probes
}

func (s *session) newSamples(probes [][]float32) *samples {
	all := &samples{columns: make([][]float32, len(s.Inputs)), rows: len(probes) + s.Rows, probes: len(probes)}
	for _, row := range probes {
		for i, x := range row {
			all.columns[i] = append(all.columns[i], x)
		}
		all.scores = append(all.scores, s.Trace(row).Scores...)
	}
	for i := 0; i < len(all.columns) && s.Rows > 0; i++ {
		all.columns[i] = append(all.columns[i], s.Columns[i][:s.Rows]...)
	}
	all.classes = make([]int32, all.rows)
	circuit.NewEvaluator(s.Circuit, kernels.Auto).Classify(all.columns, all.classes)
	return all
}

// answer is what one function should give.
type answer struct {
	function string
	want     []int32
	// row describes the row of entry i. It is nil if the entries are not for rows.
	row       func(i int) string
	tolerance int32
}

// onRows is an answer with so many entries for each sample row.
func (b *bench) onRows(function string, want []int32, each int) answer {
	return answer{function: function, want: want, row: func(i int) string {
		s, r := b.samples(), i/each
		if r >= s.probes {
			return fmt.Sprint("row ", r-s.probes+1, " of the data")
		}
		return b.describe(func(input int) any { return s.columns[input][r] })
	}}
}

func (b *bench) describe(value func(input int) any) string {
	const most = 12
	var values []string
	for i, in := range b.Inputs[:min(len(b.Inputs), most)] {
		values = append(values, fmt.Sprintf("%q=%v", in.Name, value(i)))
	}
	if len(b.Inputs) > most {
		values = append(values, "…")
	}
	return "the row {" + strings.Join(values, ", ") + "}"
}

// encoded is an answer for each sample row, once that has been encoded.
func (b *bench) encoded(function string, want []int32) answer {
	a := b.onRows(function, want, 1)
	raw := a.row
	a.row = func(i int) string { return "the encoding of " + raw(i) }
	return a
}

func (b *bench) classes(function string) answer { return b.onRows(function, b.samples().classes, 1) }

func (b *bench) scores(function string) answer {
	return b.onRows(function, b.samples().scores, len(b.Classes))
}

// probabilities are compared in millionths.
func (b *bench) probabilities(function string) answer {
	a := b.onRows(function+", in millionths,", nil, len(b.Classes))
	if a.tolerance = 5; b.HasProbabilities() {
		odds := make([]float32, b.samples().probes*len(b.Classes))
		circuit.NewEvaluator(b.Circuit, kernels.Auto).Probabilities(b.samples().columns, odds)
		for _, p := range odds {
			a.want = append(a.want, int32(math.Round(1e6*float64(p))))
		}
	}
	return a
}

// labels is each label's bytes, and then a 0.
func (b *bench) labels(function string) answer {
	a := answer{function: function}
	for _, name := range b.Classes {
		for _, c := range []byte(name + "\x00") {
			a.want = append(a.want, int32(c))
		}
	}
	return a
}

// categories is the index of each category in turn. It writes their names to categories.bin, each
// after its input's number and a space, and before a 0.
func (b *bench) categories(function string) (answer, error) {
	a, text := answer{function: function}, []byte(nil)
	for i, in := range b.Inputs {
		for k, name := range in.Categories {
			if !strings.Contains(name, "\x00") {
				a.want, text = append(a.want, int32(k)), fmt.Appendf(text, "%d %s\x00", i, name)
			}
		}
	}
	return a, b.write("categories.bin", text)
}

// harness writes a harness and the rows. In its text, model and MODEL stand for the export's name.
func (b *bench) harness(source, as string) error {
	text, err := harnesses.ReadFile("harness/" + source)
	if err != nil {
		return err
	}
	name, s := b.manifest.Name, b.samples()
	if err := b.write(as, []byte(strings.NewReplacer("model", name, "MODEL", strings.ToUpper(name)).Replace(string(text)))); err != nil {
		return err
	}
	rows := numbers(nil, []int32{int32(s.rows), int32(s.probes), int32(len(s.columns))})
	for _, column := range s.columns {
		rows = numbers(rows, column)
	}
	return b.write("rows.bin", rows)
}

func numbers[T int32 | int64 | float32](data []byte, values []T) []byte {
	data, _ = binary.Append(data, binary.NativeEndian, values) // It fails only on types of no fixed size.
	return data
}

// expect runs a harness and compares its answers.
func (b *bench) expect(command []string, answers ...answer) error {
	if _, err := b.run(command...); err != nil {
		return err
	}
	data, err := b.read("answers.bin")
	if err != nil {
		return err
	}
	for _, a := range answers {
		if len(data) < 4*len(a.want) {
			return fmt.Errorf("%s gave too few answers", a.function)
		}
		for i, want := range a.want {
			got := int32(binary.NativeEndian.Uint32(data[4*i:]))
			switch off := int64(got) - int64(want); {
			case max(off, -off) <= int64(a.tolerance):
			case a.row == nil:
				return fmt.Errorf("%s does not match the circuit", a.function)
			default:
				return fmt.Errorf("%s gives %d, not %d, on %s", a.function, got, want, a.row(i))
			}
		}
		data = data[4*len(a.want):]
	}
	if len(data) > 0 {
		return fmt.Errorf("it gave %d answers too many", len(data)/4)
	}
	b.Rows += b.samples().rows
	b.Detail = fmt.Sprint(b.Rows, " rows")
	return nil
}

func (b *bench) c() error {
	if err := b.find("cc", "gcc", "clang"); err != nil {
		return err
	}
	name, s := b.manifest.Name, b.samples()
	categories, err := b.categories(name + "_category")
	if err != nil {
		return err
	}
	direct, scores, err := b.integerAnswers()
	if err != nil {
		return err
	}
	if err := b.harness("main.c", "main.c"); err != nil {
		return err
	}
	compile := []string{b.Tool, "-std=c99", "-O1", "-o", "harness", "main.c", name + ".c", name + "_int.c"}
	if b.Decision == circuit.Vote {
		compile = append(compile, "-DVOTE")
	}
	if _, err := b.run(compile...); err != nil {
		return err
	}
	quantised, encoded := make([]int32, s.rows), []int32(nil)
	b.Classifier(kernels.Auto)(s.columns, quantised)
	for r := range s.probes {
		for i, column := range s.columns {
			n := b.Encode(i, float64(column[r]))
			encoded = append(encoded, int32(n^n>>32))
		}
	}
	b.Rows = len(direct.want)
	return b.expect([]string{"./harness"}, b.classes(name+"_predict"), b.classes(name+"_predict_batch"), b.scores(name+"_scores"),
		b.onRows(name+"_encode", encoded, len(b.Inputs)), b.encoded(name+"_int_predict", quantised), direct, scores,
		b.labels(name+"_class_names"), b.labels(name+"_int_class_names"), categories)
}

// integerAnswers writes integers.bin: the integer probes, and rows beyond the formats' ranges.
func (b *bench) integerAnswers() (classes, scores answer, err error) {
	probes, _ := b.integers()
	rows := slices.Clone(probes)
	for i, f := range b.Formats[:min(len(b.Formats), 256)] {
		for n, beyond := range []int64{f.Range().Low - 1, f.Range().High + 1, math.MinInt32, math.MaxInt32} {
			row := slices.Clone(rows[(4*i+n)*31%len(rows)])
			row[i] = beyond
			rows = append(rows, row)
		}
	}
	describe := func(r int) string { return b.describe(func(input int) any { return rows[r][input] }) }
	classes = answer{function: b.manifest.Name + "_int_predict", row: describe}
	scores = answer{function: b.manifest.Name + "_int_scores", row: func(i int) string { return describe(i / len(b.Classes)) }}
	data := numbers(nil, []int64{int64(len(rows))})
	for _, row := range rows {
		t := b.TraceIntegers(row)
		classes.want, scores.want, data = append(classes.want, int32(t.Class)), append(scores.want, t.Scores...), numbers(data, row)
	}
	return classes, scores, b.write("integers.bin", data)
}

func (b *bench) golang() error {
	if err := b.find("go"); err != nil {
		return err
	}
	categories, err := b.categories("Category")
	if err != nil {
		return err
	}
	hook := "package main\n"
	if b.Decision == circuit.Vote {
		hook += "import m \"exported\"\nfunc init() { scores = func(row []float32) []int32 { s := m.Scores(row); return s[:] } }\n"
	}
	for name, text := range map[string]string{"go.mod": "module exported\n\ngo 1.18\n", "harness/hook.go": hook} {
		if err := b.write(name, []byte(text)); err != nil {
			return err
		}
	}
	if err := b.harness("main.go.txt", "harness/main.go"); err != nil {
		return err
	}
	return b.expect([]string{"go", "run", "./harness"}, b.classes("Predict"), b.classes("PredictBatch"), b.scores("Scores"), b.labels("Classes"), categories)
}

// pythonWith prepares the Python harness, which serves for ONNX too.
func (b *bench) pythonWith(module string) ([]string, error) {
	if err := b.find("python3", "python"); err != nil {
		return nil, err
	}
	if _, err := b.run(b.Tool, "-c", "import "+module); err != nil {
		return nil, missingTool(fmt.Sprintf("%s's module %s", b.Tool, module))
	}
	description, err := json.Marshal(b.manifest)
	if err == nil {
		err = b.write("manifest.json", description)
	}
	if err != nil {
		return nil, err
	}
	return []string{b.Tool, "main.py", b.Target}, b.harness("main.py", "main.py")
}

func (b *bench) python() error {
	command, err := b.pythonWith("numpy")
	if err != nil {
		return err
	}
	return b.expect(command, b.classes("predict_index"), b.classes("predict_index of doubles"), b.classes("the label from predict on named columns"),
		b.scores("scores"), b.probabilities("predict_proba"))
}

func (b *bench) onnx() error {
	command, err := b.pythonWith("onnxruntime")
	if err != nil {
		return err
	}
	b.Tool = "onnxruntime"
	return b.expect(command, b.classes("class_index"), b.classes("label"), b.scores("scores"), b.probabilities("probabilities"))
}
