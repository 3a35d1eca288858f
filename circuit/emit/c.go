package emit

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/dendra/dendra/circuit"
)

func cFloat(x float32) string { return hexFloat(float64(x)) + "f" }

func cTruth(b bool) string { return either(b, "1", "0") }

// table writes a constant array. C has no empty ones, so an empty list gets one unused entry.
func table(p *page, declaration string, items []string, spare string) {
	p.wrap(declaration+" = {\n    ", either(len(items) == 0, []string{spare}, items), ", ", "    ", "\n};")
}

// cOpen starts a header: its guard, sizes and the positions of the inputs.
func (j *job) cOpen(p *page, prefix string, describe func(input int) string) {
	upper := strings.ToUpper(prefix)
	p.line("#ifndef %s_H\n#define %[1]s_H\n\n#include <stddef.h>\n#include <stdint.h>\n", upper)
	p.line("#ifdef __cplusplus\nextern \"C\" {\n#endif\n")
	p.line("#define %s_INPUTS %d\n#define %[1]s_CLASSES %[3]d\n", upper, len(j.Inputs), len(j.Classes))
	p.line("/* The position of each input in a row. */")
	for i, in := range j.Inputs {
		p.line("#define %s_%s %d /* %s%s */", upper, strings.ToUpper(j.ports[i]), i, remark(in.Name), describe(i))
	}
	p.line("\n/* The label of each class index, in UTF-8. */\nextern const char *const %s_class_names[%s_CLASSES];\n", prefix, upper)
}

const cClose = "#ifdef __cplusplus\n}\n#endif\n\n#endif\n"

func (j *job) cHeader() []byte {
	var p page
	p.line("/* %s\n *\n * %s\n * C99, with no heap and no state. A row holds raw values; a category is its index, and NaN is missing.\n */", marker, j.summary())
	j.cOpen(&p, j.Name, func(i int) string { return either(j.Inputs[i].Categorical(), ", a category", "") })
	j.block(&p, `/* Returns the value that stands for a category of an input, or -1 if the model has not seen it. */
float $name_category(int input, const char *name);

/* Returns the class index of one row. */
int $name_predict(const float *x);

`)
	if j.Decision == circuit.Vote {
		j.block(&p, "/* Writes each class's score. The first of the largest wins. */\nvoid $name_scores(const float *x, int32_t *scores);\n\n")
	}
	if j.HasProbabilities() {
		p.line("/* The probabilities are the softmax of the scores times this. */\n#define %s_SCALE %s\n", strings.ToUpper(j.Name), hexFloat(j.Scale))
	}
	p.line("/* Writes the class index of each row. columns[i] points to the values of input i. It is bitsliced,\n"+
		" * and takes about %d KB of stack; compile with -D%s_LANES=1 for a sixteenth of that. */", j.cStack(), strings.ToUpper(j.Name))
	j.block(&p, "void $name_predict_batch(const float *const *columns, size_t rows, int32_t *classes);\n\n")
	j.block(&p, "/* Turns a row into the integers that $name_int_predict and the hardware take. It saturates. */\n")
	p.line("void %s_encode(const float *x, %s *integers);\n", j.Name, j.intType())
	p.WriteString(cClose)
	return p.Bytes()
}

func (j *job) cStack() int {
	products, _ := j.Products()
	return 5 + (j.Gates().Planes*64+(len(j.Codes)+len(products)+len(j.Sums))*128)/1024
}

// sumType returns the narrowest C type that holds every product and partial sum.
func (j *job) sumType() string {
	for s, sum := range j.Sums {
		if j.SumBits(s) > 32 || slices.ContainsFunc(sum.Terms, func(t circuit.Term) bool {
			size := math.Max(1, math.Abs(float64(t.Weight)))
			for _, f := range t.Factors {
				size *= math.Max(1, float64(j.CodeRange(f).Magnitude()))
			}
			return size > math.MaxInt32
		}) {
			return "int64_t"
		}
	}
	if slices.ContainsFunc(j.Codes, func(c circuit.Code) bool { return max(-c.Low, c.High, c.Zero, -c.Zero) >= 1<<30 }) {
		return "int64_t"
	}
	return "int32_t"
}

func (j *job) cSource() []byte {
	var p page
	p.line("/* %s */\n#include \"%s.h\"\n\n#include <string.h>\n", marker, j.Name)
	j.cClassNames(&p, j.Name)
	var categories []string
	for i, in := range j.Inputs {
		for k, name := range in.Categories {
			categories = append(categories, fmt.Sprintf("{%d, %d, %s}", i, k, cString(name)))
		}
	}
	table(&p, "static const struct { int32_t input, index; const char *name; } categories[]", categories, `{-1, -1, ""}`)
	p.line("\n/* What a missing value is read as. */")
	table(&p, "static const float fills[]", each(j.Inputs, func(in circuit.Input) string { return cFloat(fill(in)) }), "0")
	j.block(&p, `
float $name_category(int input, const char *name)
{
    for (size_t i = 0; i < sizeof categories / sizeof *categories; i++)
        if (categories[i].input == input && strcmp(categories[i].name, name) == 0)
            return (float)categories[i].index;
    return -1;
}

/* Looks at the bits, since -ffast-math assumes that there is no NaN. */
static inline int missing(float x)
{
    int32_t bits;
    memcpy(&bits, &x, sizeof bits);
    return (bits & 0x7fffffff) > 0x7f800000;
}

static inline float filled(float x, float fill) { return missing(x) ? fill : x; }

`)
	p.line(`/* Returns x * scale, held within low to high. A double holds the product exactly. */
static inline double held(float x, double scale, double low, double high)
{
    const double v = (double)x * scale, above = v > low ? v : low;
    return above < high ? above : high;
}

static inline %s round_down(double v)
{
    const %[1]s n = (%[1]s)v;
    return n - ((double)n > v);
}

static inline %[1]s scaled(float x, double scale, double low, double high) { return round_down(held(x, scale, low, high)); }
`, either(j.intType() == "int32_t", j.sumType(), "int64_t"))
	j.cEncode(&p)
	j.cRow(&p, cForm{
		prefix: j.Name, element: "float",
		read: "filled(row[i], fills[i])",
		code: func(i int) string {
			code := j.Codes[i]
			return fmt.Sprintf("(%s)scaled(x[%d], %s, %d, %d) - %d", j.sumType(), code.Input, hexFloat(math.Ldexp(1, code.Shift)), code.Low, code.High, code.Zero)
		},
		bound: func(i int) (string, bool) { return cFloat(j.Comparators[i].Threshold), false },
	})
	j.cBatch(&p)
	return p.Bytes()
}

func (j *job) cClassNames(p *page, prefix string) {
	table(p, fmt.Sprintf("const char *const %s_class_names[%s_CLASSES]", prefix, strings.ToUpper(prefix)), each(j.Classes, cString), "")
	p.line("")
}

func (j *job) cEncode(p *page) {
	p.line("void %s_encode(const float *x, %s *integers)\n{", j.Name, j.intType())
	if len(j.Inputs) == 0 {
		p.line("    (void)x;\n    (void)integers;")
	}
	for i, f := range j.Formats {
		absent, r := fmt.Sprintf("missing(x[%d])", i), f.Range()
		if n := len(j.Inputs[i].Categories); n > 0 {
			absent += fmt.Sprintf(" || (float)scaled(x[%d], 1, 0, %d) != x[%[1]d]", i, n)
		}
		p.line("    integers[%d] = %s ? %d : (%s)scaled(x[%[1]d], %[5]s, %d, %d);", i, absent, j.Missing[i], j.intType(), hexFloat(math.Ldexp(1, f.Shift)), r.Low, r.High)
	}
	p.line("}\n")
}

// cForm is what differs between the one-row functions on floats and on integers.
type cForm struct {
	prefix, element string
	// read gives x[i] from row[i]. If it is empty the row is used as it is.
	read  string
	code  func(i int) string
	bound func(comparator int) (text string, fixed bool)
}

// cRow writes the one-row functions.
func (j *job) cRow(p *page, form cForm) {
	upper, vote := strings.ToUpper(form.prefix), j.Decision == circuit.Vote
	parameter := fmt.Sprintf("const %s *%s", form.element, either(form.read == "", "x", "row"))
	if vote {
		largest := int64(0)
		rows := each(j.Dendrites, func(d circuit.Dendrite) string {
			largest = max(largest, int64(slices.Max(d.Weights)), -int64(slices.Min(d.Weights)))
			return braced(d.Weights...)
		})
		if len(rows) > 0 {
			weight := either(largest < 128, "int8_t", "int32_t")
			table(p, fmt.Sprintf("static const %s weights[][%s_CLASSES]", weight, upper), rows, "")
			p.line("\nstatic void add(int32_t *restrict scores, const %s *restrict points)\n{", weight)
			p.line("    for (int k = 0; k < %s_CLASSES; k++)\n        scores[k] += points[k];\n}\n", upper)
		}
		p.line("void %s_scores(%s, int32_t *scores)\n{", form.prefix, parameter)
	} else {
		p.line("int %s_predict(%s)\n{", form.prefix, parameter)
	}
	j.cSignals(p, form)
	for k, bias := range j.Bias {
		if vote {
			p.line("    scores[%d] = %d;", k, bias)
		}
	}
	for i, d := range j.Dendrites {
		p.line("    /* %s */\n    if (%s)", j.comment(i), j.conjunction(d, cTruth, form.bound))
		p.line("        %s;", either(vote, fmt.Sprintf("add(scores, weights[%d])", i), fmt.Sprint("return ", d.Class)))
	}
	if !vote {
		p.line("    return %d;\n}", j.Default)
		return
	}
	p.line(`}

int %s_predict(const %s *x)
{
    int32_t scores[%s_CLASSES];
    int best = 0;
    %[1]s_scores(x, scores);
    for (int k = 1; k < %[3]s_CLASSES; k++)
        if (scores[k] > scores[best])
            best = k;
    return best;
}`, form.prefix, form.element, upper)
}

// cSignals writes the statements that set x and sums.
func (j *job) cSignals(p *page, form cForm) {
	if form.read != "" && len(j.Inputs) > 0 {
		p.line("    %s x[%d];\n    for (int i = 0; i < %[2]d; i++)\n        x[i] = %s;", form.element, len(j.Inputs), form.read)
	}
	p.line("    (void)%s;", either(form.read != "" && len(j.Inputs) == 0, "row", "x"))
	if len(j.Sums) == 0 {
		return
	}
	kind := j.sumType()
	p.line("    %s codes[%d], sums[%d];", kind, max(len(j.Codes), 1), len(j.Sums))
	for i, code := range j.Codes {
		if j.Inputs[code.Input].Categorical() {
			p.line("    codes[%d] = x[%d] == %d;", i, code.Input, code.Category)
		} else {
			p.line("    codes[%d] = %s;", i, form.code(i))
		}
	}
	j.polynomials(p, "    ", func(name string) string { return "const " + kind + " " + name + " = " }, ";")
	p.line("    (void)codes;\n    (void)sums;")
}

// intType returns the type of the integer inputs.
func (j *job) intType() string {
	return either(slices.ContainsFunc(j.Formats, func(f circuit.Format) bool { return f.Range().SignedBits() > 31 }), "int64_t", "int32_t")
}

func (j *job) intHeader() []byte {
	var p page
	p.line("/* %s\n *\n * %s\n * C99 with integers only: no floating point, no library call, no heap and no state.\n"+
		" * Give a number as floor(x * 2^f), and a category as its index. A number beyond its range is\n"+
		" * taken as the end of the range.\n */", marker, j.summary())
	j.cOpen(&p, j.Name+"_int", func(i int) string { return ": " + j.portRemark(i) })
	p.line("typedef %s %s_int_input;\n", j.intType(), j.Name)
	j.block(&p, "/* Returns the class index of one row. */\nint $name_int_predict(const $name_int_input *x);\n\n")
	if j.Decision == circuit.Vote {
		j.block(&p, "/* Writes each class's score. The first of the largest wins. */\nvoid $name_int_scores(const $name_int_input *x, int32_t *scores);\n\n")
	}
	p.WriteString(cClose)
	return p.Bytes()
}

// portRemark says what an integer input holds.
func (j *job) portRemark(i int) string {
	f, r := j.Formats[i], j.Formats[i].Range()
	meaning := fmt.Sprintf("floor(x * 2^%d), from %d to %d", f.Shift, r.Low, r.High)
	if names := j.Inputs[i].Categories; len(names) > 12 {
		meaning = fmt.Sprintf("one of the %d categories in the manifest", len(names))
	} else if len(names) > 0 {
		list := each(names, remark)
		for k := range list {
			list[k] = fmt.Sprint(k, " is ", list[k])
		}
		meaning = strings.Join(list, ", ")
	}
	return fmt.Sprintf("%s; %d if missing", meaning, j.Missing[i])
}

// settled reports whether a quantised comparator on a number has the same bit on every row.
func (j *job) settled(comparator int) (bit, ok bool) {
	level, r := j.Level(comparator), j.Formats[j.Comparators[comparator].Source].Range()
	return level <= r.Low, level <= r.Low || level > r.High
}

func (j *job) intSource() []byte {
	var p page
	prefix := j.Name + "_int"
	p.line("/* %s */\n#include \"%s.h\"\n", marker, prefix)
	j.cClassNames(&p, prefix)
	j.cRow(&p, cForm{prefix: prefix, element: prefix + "_input", code: j.intCode, bound: func(i int) (string, bool) {
		if bit, ok := j.settled(i); ok {
			return cTruth(bit), true
		}
		return fmt.Sprint(j.Level(i)), false
	}})
	return p.Bytes()
}

// intCode returns the expression for a numeric code. C does not define shifts of negative numbers,
// so it shifts the distance from a multiple of the step that lies below the ramp.
func (j *job) intCode(i int) string {
	ramp, input := j.Ramp(i), j.Codes[i].Input
	x, r := fmt.Sprintf("x[%d]", input), j.Formats[input].Range()
	if ramp.Low == ramp.High {
		return fmt.Sprint(ramp.Low)
	}
	wide := "(" + either(ramp.Shift > 29 || ramp.Shift < -29 || j.intType() == "int64_t", "int64_t", j.sumType()) + ")"
	middle := fmt.Sprintf("%s%s * %d - %d", wide, x, int64(1)<<max(ramp.Shift, 0), ramp.Zero)
	if ramp.Shift < 0 {
		base := ramp.From >> -ramp.Shift
		middle = fmt.Sprintf("((%s%s - %d) >> %d) + %d", wide, x, base<<-ramp.Shift, -ramp.Shift, base-ramp.Zero)
	}
	return fmt.Sprintf("(%s)(%s < %d ? %d : %[2]s >= %[5]d ? %d : %s)", j.sumType(), x, max(ramp.From, r.Low), ramp.Low, ramp.To, ramp.High, middle)
}
