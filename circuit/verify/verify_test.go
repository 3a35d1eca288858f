package verify_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/dendra/dendra/circuit"
	"github.com/dendra/dendra/circuit/circuittest"
	"github.com/dendra/dendra/circuit/emit"
	"github.com/dendra/dendra/circuit/verify"
	"github.com/dendra/dendra/kernels"
	"github.com/dendra/dendra/tensor/testkit"
)

// need skips unless the tools of a check are installed, and returns its target.
func need(t *testing.T, check string) string {
	switch check {
	case "python":
		testkit.Python(t, "numpy")
	case "onnx":
		testkit.Python(t, "onnxruntime")
	case "proof", "luts":
		testkit.Tool(t, "yosys")
		return "verilog"
	default:
		testkit.Tool(t, map[string]string{"c": "cc", "go": "go", "verilog": "iverilog", "vhdl": "ghdl"}[check])
	}
	return check
}

func export(t *testing.T, c *circuit.Circuit, choice circuit.Choice, o emit.Options) (dir string) {
	t.Helper()
	q, err := c.Choose(choice)
	if err != nil {
		t.Fatal(err)
	}
	e, err := emit.New(q, o)
	if dir = t.TempDir(); err == nil {
		_, err = e.Write(dir)
	}
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

// run runs one check alone.
func run(t *testing.T, dir, check string, o verify.Options) (verify.Result, *verify.Report) {
	t.Helper()
	o.Skip = slices.DeleteFunc(verify.Checks(), func(name string) bool { return name == check })
	report, err := verify.Run(t.Context(), filepath.Join(dir, "model.manifest.json"), o)
	if err != nil {
		t.Fatal(err)
	}
	return report.Results[slices.IndexFunc(report.Results, func(r verify.Result) bool { return r.Check == check })], report
}

// quiet fails if a tool says anything.
func quiet(t *testing.T, dir string, command ...string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), testkit.Tool(t, command[0]), command[1:]...)
	cmd.Dir = dir
	if output, err := cmd.CombinedOutput(); err != nil || len(output) > 0 && command[0] != "verilator" {
		t.Errorf("%v: %v\n%s", command, err, output)
	}
}

// TestRandomCircuits runs a few seeds, or as many as DENDRA_CIRCUITS says.
func TestRandomCircuits(t *testing.T) {
	seeds := []uint64{0, 3, 4, 5}
	if n, err := strconv.Atoi(os.Getenv("DENDRA_CIRCUITS")); err == nil {
		for seed := range uint64(n) {
			seeds = append(seeds, 100+seed)
		}
	}
	for _, seed := range seeds {
		c := circuittest.Awkward(seed)
		if seed%3 != 0 {
			c.Simplify()
		}
		given := verify.Options{Columns: circuittest.AwkwardRows(seed, c, 333), Rows: 333}
		c.Calibrate(kernels.Auto, given.Columns, make([]int32, given.Rows))
		choice := circuit.Choice{Bits: []int{0, 0, 3, 12, 40}[seed%5], Inputs: map[string]string{}}
		for i, in := range c.Inputs {
			if !in.Categorical() && (int(seed)+i)%7 == 0 {
				choice.Inputs[in.Name] = []string{"u12", "s9f4", "s1", "u6f-3"}[seed%4]
			}
		}
		for _, check := range verify.Checks()[:7] {
			t.Run(fmt.Sprint(seed, "/", check), func(t *testing.T) {
				dir := export(t, c, choice, emit.Options{Targets: []string{need(t, check)}, Pipeline: seed%2 == 1})
				if _, report := run(t, dir, check, given); report.Err() != nil {
					t.Errorf("%+v", report.Results)
				}
				switch check {
				case "c":
					quiet(t, dir, "cc", "-std=c99", "-pedantic", "-Wall", "-Wextra", "-fsyntax-only", "model.c", "model_int.c")
				case "verilog":
					quiet(t, dir, "verilator", "--lint-only", "-Wall", "model.v")
				case "vhdl":
					quiet(t, dir, "ghdl", "--synth", "--out=none", "model.vhd", "-e", "model")
				}
			})
		}
	}
}

// mixed is a vote with a threshold on a number, a category and a sum.
func mixed() *circuit.Circuit {
	c := &circuit.Circuit{
		Classes: []string{"1", "0", "other"}, Decision: circuit.Vote, Bias: []int32{2, 0, 0}, Inputs: make([]circuit.Input, 3),
		Codes: []circuit.Code{{Input: 0, Low: 0, High: 255}, {Input: 1, Low: 0, High: 255}},
		Sums:  []circuit.Sum{{Terms: []circuit.Term{{Weight: 13, Factors: []int{0}}, {Weight: -7, Factors: []int{1}}}}},
		Comparators: []circuit.Comparator{
			{Test: circuit.AtLeast, Threshold: 37}, {Test: circuit.Is, Source: 2, Level: 1}, {Test: circuit.SumAtLeast, Level: 555},
		},
		Dendrites: []circuit.Dendrite{
			{Literals: []circuit.Literal{{Comparator: 0}, {Comparator: 1}}, Weights: []int32{0, 5, 0}},
			{Literals: []circuit.Literal{{Comparator: 2}}, Weights: []int32{0, 0, 5}},
		},
	}
	c.Inputs[0].Name, c.Inputs[1].Name, c.Inputs[2].Name, c.Inputs[2].Categories = "a", "b", "kind", []string{"p", "q"}
	return c
}

func TestFaultsAreCaught(t *testing.T) {
	const thirtySeven, oneUp = "\x00\x00\x14\x42", "\x01\x00\x14\x42" // as float32
	for _, fault := range []struct{ checks, file, old, new string }{
		{"c", "model.c", "x[0] >= 0x1.28p+05f", "x[0] >= 0x1.280002p+05f"},
		{"c", "model.c", "x[0] >= 0x1.28p+05f", "x[0] > 0x1.28p+05f"},
		{"c", "model.c", "0, 0x1.28p+05f}", "0, 0x1.27fffep+05f}"},
		{"c", "model.c", "missing(x) ? fill : x", "missing(x) ? 99 : x"},
		{"c", "model_int.c", "x[0] >= 37", "x[0] >= 38"},
		{"c", "model_int.c", "sums[0] >= 555", "sums[0] >= 554"},
		{"c", "model_int.c", `"1", "0"`, `"0", "1"`},
		{"go", "model.go", "x[0] >= 37", "x[0] >= 37.000004"},
		{"go", "model.go", "x[0] >= 37", "x[0] < 37"},
		{"python", "model.py", "_f32(37)", "_f32(36.999996)"},
		{"python", "model.py", "x[0] >= _f32", "x[0] > _f32"},
		{"python", "model.py", "sums[0] >= 555", "sums[0] >= 556"},
		{"onnx", "model.onnx", thirtySeven, oneUp},
		{"onnx", "model.onnx", "\x22\x03And", "\x22\x03Xor"},
		{"verilog proof", "model.v", ">= 8'd37", ">= 8'd38"},
		{"verilog proof", "model.v", ">= 8'd37", ">= 8'd36"},
		{"verilog proof", "model.v", ">= 8'd37", "< 8'd37"},
		{"verilog proof", "model.v", "sd555", "sd556"},
		{"verilog proof", "model.v", "sd13", "sd12"},
		{"verilog proof", "model.v", "? 3'd5 :", "? 3'd4 :"},
		{"verilog proof", "model.v", "score_2}) > ", "score_2}) >= "},
		{"verilog proof", "model.v", "dendrite_0 <= test_0", "dendrite_0 <= x_a >= 8'd37"},
		{"verilog", "model.v", "assign out_valid = valid[", "assign out_valid = ~valid["},
		{"proof", "model.v", ">= 8'd37", ">= 8'd37 && {x_a, x_b} != 16'd54321"},
		{"vhdl", "model.vhd", "to_unsigned(37,", "to_unsigned(38,"},
		{"vhdl", "model.vhd", "x_a >= to", "x_a > to"},
	} {
		for check := range strings.FieldsSeq(fault.checks) {
			t.Run(check+" "+fault.new, func(t *testing.T) {
				dir := export(t, mixed(), circuit.Choice{Inputs: map[string]string{"a": "u8", "b": "u8"}}, emit.Options{Targets: []string{need(t, check)}, Pipeline: true})
				path := filepath.Join(dir, fault.file)
				text, err := os.ReadFile(path)
				if err != nil || !strings.Contains(string(text), fault.old) {
					t.Fatalf("%s lacks %q: %v", fault.file, fault.old, err)
				}
				if err := os.WriteFile(path, []byte(strings.Replace(string(text), fault.old, fault.new, 1)), 0o600); err != nil {
					t.Fatal(err)
				}
				// A tool's own complaint, such as a syntax error, would start with its name.
				result, report := run(t, dir, check, verify.Options{})
				if t.Log(result.Detail); result.Status != verify.Failed || strings.HasPrefix(result.Detail, "yosys") || report.Err() == nil || strings.HasPrefix(result.Detail, result.Tool+":") {
					t.Errorf("%+v", result)
				}
			})
		}
	}
}

func TestMissingToolIsNoPass(t *testing.T) {
	dir := export(t, mixed(), circuit.Choice{}, emit.Options{Targets: emit.Targets()[2:]})
	t.Setenv("PATH", t.TempDir())
	report, err := verify.Run(t.Context(), filepath.Join(dir, "model.manifest.json"), verify.Options{})
	if err != nil || report.Err() == nil || len(report.Results) != len(verify.Checks()) {
		t.Fatal(err, report)
	}
	for _, result := range report.Results {
		if result.Status != verify.NotRun {
			t.Errorf("%+v", result)
		}
	}
}

func TestLUTs(t *testing.T) {
	c := mixed()
	c.Decision, c.Dendrites, c.Dendrites[0].Class = circuit.RuleList, c.Dendrites[:1], 1
	c.Simplify()
	// The class is one function of two bits of a and two of kind, and a constant bit.
	dir := export(t, c, circuit.Choice{Bits: 2}, emit.Options{Targets: []string{need(t, "luts")}})
	if result, _ := run(t, dir, "luts", verify.Options{}); result.Detail != "1 LUTs of 4 inputs, depth 1, 0 flip-flops" {
		t.Errorf("%+v", result)
	}
}

func TestVerilator(t *testing.T) {
	if os.Getenv("DENDRA_CIRCUITS") == "" {
		t.Skip("DENDRA_CIRCUITS is not set, and this compiles for many seconds")
	}
	testkit.Tool(t, "verilator")
	dir := export(t, mixed(), circuit.Choice{}, emit.Options{Targets: []string{"verilog"}, Pipeline: true})
	if result, _ := run(t, dir, "verilog", verify.Options{Simulator: "verilator"}); result.Status != verify.Sampled {
		t.Errorf("%+v", result)
	}
}
