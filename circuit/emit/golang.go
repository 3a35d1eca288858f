package emit

import (
	"fmt"
	"go/format"
	"math"
	"strconv"

	"github.com/dendra/dendra/circuit"
)

// goFloat returns a constant that Go rounds, once, to exactly x.
func goFloat(x float32) string { return strconv.FormatFloat(float64(x), 'g', -1, 32) }

func goList(p *page, declaration string, items []string) {
	p.wrap(declaration+"{\n", items, ", ", "", either(len(items) > 0, ",\n}", "}"))
}

func (j *job) goSource() ([]byte, error) {
	var p page
	p.line("// %s\n\n// Package %s is a trained classifier. %s\n//", marker, j.Name, j.summary())
	p.line("// A row holds raw values: a category is its index, and NaN is missing. Nothing here allocates\n// or keeps state.\npackage %s\n", j.Name)
	p.line("// Classes holds the label of each class index.")
	goList(&p, "var Classes = [...]string", each(j.Classes, strconv.QuoteToASCII))
	p.line("\n// Inputs names the values of a row, in order.")
	goList(&p, "var Inputs = [...]string", each(j.Inputs, func(in circuit.Input) string { return strconv.QuoteToASCII(in.Name) }))
	p.line("\n// Categories lists the categories of each input that has them.\nvar Categories = [len(Inputs)][]string{")
	for i, in := range j.Inputs {
		if in.Categorical() {
			p.wrap(fmt.Sprint(i, ": {"), each(in.Categories, strconv.QuoteToASCII), ", ", "", "},")
		}
	}
	p.line("}\n\n// fills holds what a missing value is read as.")
	goList(&p, "var fills = [len(Inputs)]float32", each(j.Inputs, func(in circuit.Input) string { return goFloat(fill(in)) }))
	p.WriteString(`
// Category returns the value that stands for a category of an input, or -1 if the model has not seen it.
func Category(input int, name string) float32 {
	for index, category := range Categories[input] {
		if category == name {
			return float32(index)
		}
	}
	return -1
}

func filled(row []float32) (x [len(Inputs)]float32) {
	if len(row) != len(x) {
		panic("the row does not hold one value for each of Inputs")
	}
	for i, fill := range fills[:] {
		if x[:][i] = row[i]; row[i] != row[i] {
			x[:][i] = fill
		}
	}
	return x
}
`)
	j.goSums(&p)
	j.goRow(&p)
	j.goBatch(&p)
	return format.Source(p.Bytes())
}

func (j *job) goSums(p *page) {
	if len(j.Sums) == 0 {
		return
	}
	p.WriteString(`
// scaled returns floor(x * scale), held within low to high. A float64 holds the product exactly.
func scaled(x float32, scale, low, high float64) int64 {
	v := float64(x) * scale
	if v < low {
		v = low
	} else if v > high {
		v = high
	}
	n := int64(v)
	return n - int64(bit(float64(n) > v))
}
`)
	p.line("\nfunc addUp(x *[len(Inputs)]float32) (sums [%d]int64) {\nvar codes [%d]int64", len(j.Sums), len(j.Codes))
	for i, code := range j.Codes {
		if j.Inputs[code.Input].Categorical() {
			p.line("codes[%d] = int64(bit(x[%d] == %d))", i, code.Input, code.Category)
		} else {
			p.line("codes[%d] = scaled(x[%d], %s, %d, %d) - %d", i, code.Input, hexFloat(math.Ldexp(1, code.Shift)), code.Low, code.High, code.Zero)
		}
	}
	j.polynomials(p, "", func(name string) string { return name + " := " }, "")
	p.line("_ = codes\nreturn sums\n}")
}

func (j *job) goRow(p *page) {
	const predict = "\n// Predict returns the class of one row, as an index into Classes.\nfunc Predict(row []float32) int {\n"
	vote := j.Decision == circuit.Vote
	if j.HasProbabilities() {
		p.line("\n// Scale turns scores into probabilities: they are the softmax of the scores times Scale.\nconst Scale = %v", j.Scale)
	}
	if vote {
		p.line("")
		goList(p, "var weights = [...][len(Classes)]int32", each(j.Dendrites, func(d circuit.Dendrite) string { return braced(d.Weights...) }))
		p.WriteString(`
func add(scores, points *[len(Classes)]int32) {
	for k := range scores {
		scores[k] += points[k]
	}
}
` + predict + `	scores, best := Scores(row), 0
	for k, score := range scores {
		if score > scores[best] {
			best = k
		}
	}
	return best
}

// Scores returns each class's score on one row. The first of the largest wins.
func Scores(row []float32) [len(Classes)]int32 {
`)
		p.line("scores := [...]int32%s", braced(j.Bias...))
	} else {
		p.WriteString(predict)
	}
	p.line("x := filled(row)\n%s", either(len(j.Sums) > 0, "sums := addUp(&x)\n_ = sums", "_ = x"))
	for i, d := range j.Dendrites {
		p.line("// %s\nif %s {", j.comment(i), j.conjunction(d, strconv.FormatBool, func(k int) (string, bool) { return goFloat(j.Comparators[k].Threshold), false }))
		p.line("%s\n}", either(vote, fmt.Sprintf("add(&scores, &weights[%d])", i), fmt.Sprint("return ", d.Class)))
	}
	p.line("return %s\n}", either(vote, "scores", fmt.Sprint(j.Default)))
}

func (j *job) goBatch(p *page) {
	gates := j.Gates()
	tests, onSums := j.planeTests()
	p.line("\n// tests lists the comparators on inputs. A plane holds one bit of each of 64 rows.")
	goList(p, "var tests = []struct{\nplane, input int\nequal bool\nlevel float32\n}", each(tests, func(t planeTest) string {
		return fmt.Sprintf("{%d, %d, %t, %s}", t.plane, t.input, t.equal, goFloat(t.level))
	}))
	sums := ""
	if len(onSums) > 0 {
		p.line("\n// sumTests lists the plane, the sum and the level of each comparator on a sum.")
		goList(p, "var sumTests = [][3]int64", each(onSums, func(i int) string {
			return braced(int64(circuit.FirstComparator+i), int64(j.Comparators[i].Source), j.Comparators[i].Level)
		}))
		sums = `		for r := range out {
			var row [len(Inputs)]float32
			for i, column := range columns {
				row[:][i] = column[start+r]
			}
			row = filled(row[:])
			sums := addUp(&row)
			for _, t := range sumTests {
				planes[t[0]] = planes[t[0]]&^(1<<uint(r)) | bit(sums[t[1]] >= t[2])<<uint(r)
			}
		}
`
	}
	p.line("\n// adders is all the logic, as full adders: three planes in, then their sum and their carry.\n// Plane 0 is all zeros and plane 1 all ones, which makes an adder any gate.")
	goList(p, "var adders = [][5]int32", adders(gates))
	p.line("\nconst planeCount = %d\n\nvar classPlanes = [...]int%s", gates.Planes, braced(gates.Outputs...))
	p.WriteString(`
func bit(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}

func compare(x *[64]float32, level float32, equal bool) (plane uint64) {
	for r := 60; r >= 0 && equal; r -= 4 {
		plane = plane<<4 | bit(x[r] == level) | bit(x[r+1] == level)<<1 | bit(x[r+2] == level)<<2 | bit(x[r+3] == level)<<3
	}
	for r := 60; r >= 0 && !equal; r -= 4 {
		plane = plane<<4 | bit(x[r] >= level) | bit(x[r+1] >= level)<<1 | bit(x[r+2] >= level)<<2 | bit(x[r+3] >= level)<<3
	}
	return plane
}

// PredictBatch writes the class of each of the first len(classes) rows. columns[i] holds the values
// of input i. It is bitsliced.
func PredictBatch(columns [][]float32, classes []int32) {
	if len(columns) != len(Inputs) {
		panic("there is not one column for each of Inputs")
	}
	var planes [planeCount]uint64
	var x [64]float32
	planes[1] = 1<<64 - 1
	for start := 0; start < len(classes); start += len(x) {
		out, loaded := classes[start:], -1
		if len(out) > len(x) {
			out = out[:len(x)]
		}
		for _, t := range tests {
			if loaded != t.input {
				loaded = t.input
				for r := range out {
					if x[r] = columns[loaded][start+r]; x[r] != x[r] {
						x[r] = fills[:][loaded]
					}
				}
			}
			planes[t.plane] = compare(&x, t.level, t.equal)
		}
` + sums + `		for _, g := range adders {
			a, b, c := planes[g[0]], planes[g[1]], planes[g[2]]
			planes[g[3]], planes[g[4]] = a^b^c, a&b|(a^b)&c
		}
		for r := range out {
			out[r] = 0
			for i, plane := range classPlanes {
				out[r] |= int32(planes[plane]>>uint(r)&1) << uint(i)
			}
		}
	}
}
`)
}
