package emit

import (
	"encoding/json"
	"math"
	"slices"

	"github.com/dendra/dendra/circuit"
)

// onnx returns a model of standard operators. It takes X, rows × inputs in float32, and gives
// class_index and label, and for a vote scores and perhaps probabilities.
func (j *job) onnx() ([]byte, error) {
	const irVersion, operatorSet = 7, 13
	g := &graph{message: message{}.text(2, j.Name)}
	g.declare(graphInput, "X", onnxFloat, len(j.Inputs))
	rows := g.op("Gather", g.op("Shape", "X"), constant(g, []int64{0}))
	one := g.op("Expand", constant(g, []int64{1}), g.node(g.newName("Concat"), "Concat", []string{rows, constant(g, []int64{1})}, attribute{"axis", 0}))
	fired := j.onnxDendrites(g, one)

	first := func(name, value string) string {
		return g.node(name, "ArgMax", []string{value}, attribute{"axis", 1}, attribute{"keepdims", 0})
	}
	g.declare(graphOutput, "class_index", onnxInt64)
	g.declare(graphOutput, "label", onnxString)
	if j.Decision == circuit.RuleList {
		g.node("class_index", "Gather", []string{constant(g, j.answers()), first(g.newName("ArgMax"), g.cast(fired, onnxFloat))})
	} else {
		// Doubles hold every score exactly, and every runtime can multiply them.
		weights := each(slices.Concat(j.votes()...), func(w int32) float64 { return float64(w) })
		scores := g.op("MatMul", g.cast(fired, onnxDouble), constant(g, weights, len(j.Dendrites)+1, len(j.Classes)))
		first("class_index", g.node("scores", "Cast", []string{scores}, attribute{"to", onnxInt32}))
		g.declare(graphOutput, "scores", onnxInt32, len(j.Classes))
		if j.HasProbabilities() {
			g.node("probabilities", "Cast", []string{g.along("Softmax", g.op("Mul", scores, constant(g, []float64{j.Scale})))}, attribute{"to", onnxFloat})
			g.declare(graphOutput, "probabilities", onnxFloat, len(j.Classes))
		}
	}
	g.node("label", "Gather", []string{constant(g, j.Classes), "class_index"})

	fields, err := json.Marshal(j.Fields())
	model := message{}.number(1, irVersion).text(2, "dendra").text(6, marker+" "+j.summary()).bytes(7, g.message)
	return model.bytes(8, message{}.text(1, "").number(2, operatorSet)).bytes(14, message{}.text(1, "inputs").bytes(2, fields)), err
}

// onnxDendrites returns whether each dendrite fires, and then a column that always holds.
func (j *job) onnxDendrites(g *graph, one string) string {
	x := ""
	if len(j.Inputs) > 0 {
		x = g.op("Where", g.op("IsNaN", "X"), constant(g, each(j.Inputs, fill)), "X")
	}
	// Column 0 of bits always holds. It pads the dendrites that have fewer literals than others.
	parts, column, width := []string{g.cast(one, onnxBool)}, make([]int64, len(j.Comparators)), int64(1)
	for _, test := range []circuit.Test{circuit.AtLeast, circuit.Is, circuit.SumAtLeast} {
		var sources, levels []int64
		var thresholds []float32
		for i, k := range j.Comparators {
			if k.Test == test {
				column[i], width = width, width+1
				sources, levels = append(sources, int64(k.Source)), append(levels, k.Level)
				thresholds = append(thresholds, either(test == circuit.Is, float32(k.Level), k.Threshold))
			}
		}
		switch {
		case len(sources) == 0:
		case test == circuit.SumAtLeast:
			parts = append(parts, g.op("GreaterOrEqual", g.take(j.onnxSums(g, x, one), sources), constant(g, levels)))
		default:
			parts = append(parts, g.op(either(test == circuit.Is, "Equal", "GreaterOrEqual"), g.take(x, sources), constant(g, thresholds)))
		}
	}
	bits := g.along("Concat", parts...)
	literals, fired := g.along("Concat", bits, g.op("Not", bits)), ""
	for depth, more := 0, true; more; depth++ {
		columns := make([]int64, len(j.Dendrites)+1)
		more = false
		for i, d := range j.Dendrites {
			if depth < len(d.Literals) {
				columns[i] = column[d.Literals[depth].Comparator] + either(d.Literals[depth].Not, width, 0)
			}
			more = more || depth+1 < len(d.Literals)
		}
		if next := g.take(literals, columns); depth == 0 {
			fired = next
		} else {
			fired = g.op("And", fired, next)
		}
	}
	return fired
}

// onnxCodes returns a column of ones and then each code, and the column that each code is in.
func (j *job) onnxCodes(g *graph, x, one string) (codes string, column []int64) {
	parts, column, width := []string{one}, make([]int64, len(j.Codes)), int64(1)
	for _, categorical := range []bool{false, true} {
		var list []circuit.Code
		for i, code := range j.Codes {
			if j.Inputs[code.Input].Categorical() == categorical {
				column[i], width, list = width, width+1, append(list, code)
			}
		}
		if len(list) == 0 {
			continue
		}
		field := func(f func(circuit.Code) float64) string { return constant(g, each(list, f)) }
		values := g.take(x, each(list, func(c circuit.Code) int64 { return int64(c.Input) }))
		if categorical {
			values = g.op("Equal", values, constant(g, each(list, func(c circuit.Code) float32 { return float32(c.Category) })))
		} else {
			values = g.op("Mul", g.cast(values, onnxDouble), field(func(c circuit.Code) float64 { return math.Ldexp(1, c.Shift) }))
			values = g.op("Max", values, field(func(c circuit.Code) float64 { return float64(c.Low) }))
			values = g.op("Min", values, field(func(c circuit.Code) float64 { return float64(c.High) }))
			// Runtimes lack Floor for doubles. A cast rounds towards 0, so take 1 off where it went up.
			whole := g.cast(values, onnxInt64)
			values = g.op("Sub", whole, g.cast(g.op("Greater", g.cast(whole, onnxDouble), values), onnxInt64))
			values = g.op("Sub", values, constant(g, each(list, func(c circuit.Code) int64 { return c.Zero })))
		}
		parts = append(parts, g.cast(values, onnxInt64))
	}
	return g.along("Concat", parts...), column
}

func (j *job) onnxSums(g *graph, x, one string) string {
	codes, column := j.onnxCodes(g, x, one)
	products, of := j.Products()
	// Each product's factors are found by walking back through the shorter ones. Product 0 is 1.
	at, all := make([]int, len(products)), g.take(codes, make([]int64, len(products)+1))
	for i := range at {
		at[i] = i
	}
	for slices.ContainsFunc(at, func(i int) bool { return i >= 0 }) {
		columns := make([]int64, len(products)+1)
		for i, product := range at {
			if product >= 0 {
				columns[i+1], at[i] = column[products[product].Code], products[product].Left
			}
		}
		all = g.op("Mul", all, g.take(codes, columns))
	}
	weights := make([]int64, (len(products)+1)*len(j.Sums))
	for s, sum := range j.Sums {
		for t, term := range sum.Terms {
			weights[(of[s][t]+1)*len(j.Sums)+s] += term.Weight
		}
	}
	return g.op("MatMul", all, constant(g, weights, len(products)+1, len(j.Sums)))
}
