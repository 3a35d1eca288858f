package verify

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/dendra/dendra/circuit/emit"
)

// registersAsWires is a yosys map that takes the registers out of a pipeline.
const registersAsWires = `module \$dff (CLK, D, Q);
parameter WIDTH = 1, CLK_POLARITY = 1;
input CLK;
input [WIDTH-1:0] D;
output [WIDTH-1:0] Q;
assign Q = D;
endmodule
`

// prove shows that the Verilog gives the circuit's class on every value of its ports.
//
// It has three parts. The structure shows that every path takes the stated latency. Algebra shows
// that the adders and multipliers are right. Yosys's SAT solver shows that all else equals the
// reference, given any values at the adders' outputs.
func (b *bench) prove() error {
	if err := b.find("yosys"); err != nil {
		return err
	}
	name := b.manifest.Name
	if err := b.write("wires.v", []byte(registersAsWires)); err != nil {
		return err
	}
	// A deleted cell leaves its output free, which can only make the claims harder to prove.
	if _, err := b.yosys(true, "proc -noopt", "flatten", "write_json design.json",
		"expose w:code_* w:sum_* w:test_* w:dendrite_* w:score_* w:best_*",
		"delete t:$add t:$sub t:$mul t:$neg %u %u %u w:code_* %ci* %d", "opt_clean", "techmap -map wires.v", "write_rtlil design.il"); err != nil {
		return err
	}
	var file struct{ Modules map[string]*design }
	if err := b.readJSON("design.json", &file); err != nil {
		return err
	}
	d := file.Modules[name]
	if d == nil {
		return errors.New("yosys found no module " + name)
	}
	if err := b.proveStructure(d); err != nil {
		return err
	}
	if err := d.proveArithmetic(b.Circuit); err != nil {
		return err
	}
	claims, err := b.proveLogic(d)
	parts := claims + len(b.Sums) + len(b.Bias)
	b.Status, b.Detail = Proved, fmt.Sprintf("equal to the circuit on every input, in %d parts", parts)
	return err
}

func (b *bench) proveStructure(d *design) error {
	if err := d.index(); err != nil {
		return err
	}
	d.inputs = map[net]bool{}
	for _, p := range b.manifest.Inputs {
		port := d.Ports[p.Port]
		if port.Direction != "input" || len(port.Bits) != p.Bits {
			return fmt.Errorf("it has no input %s of %d bits", p.Port, p.Bits)
		}
		for _, n := range port.Bits {
			d.inputs[n] = true
		}
	}
	out := d.Ports["out_class"]
	if out.Direction != "output" || len(out.Bits) != b.ClassBits() {
		return fmt.Errorf("it has no output out_class of %d bits", b.ClassBits())
	}
	latency, err := d.stage(out.Bits)
	if want := b.manifest.Hardware.Latency; err == nil && latency != anyStage && latency != want {
		return fmt.Errorf("its latency is %d, not %d", latency, want)
	}
	return err
}

// proveLogic has yosys prove the reference's claims, and returns their number.
func (b *bench) proveLogic(d *design) (int, error) {
	r := reference{Fixed: b.Fixed, design: d, ports: emit.Ports(b.Circuit)}
	module, err := r.module(b.manifest.Name)
	if err == nil {
		err = b.write("reference.v", []byte(module))
	}
	if err != nil {
		return 0, err
	}
	batches := slices.Collect(slices.Chunk(r.claims, batch))
	script := []string{"read_rtlil design.il", "read_verilog reference.v", "hierarchy -check -top Reference", "flatten"}
	for n := range batches {
		script = append(script, fmt.Sprintf("tee -o sat%d.txt sat -prove all%[1]d 1 -show ok%[1]d Reference/w:all%[1]d %%ci*", n))
	}
	if _, err := b.yosys(false, script...); err != nil {
		return 0, err
	}
	for n, claims := range batches {
		log, err := b.read(fmt.Sprintf("sat%d.txt", n))
		if err != nil {
			return 0, err
		}
		if strings.Contains(string(log), "no model found: SUCCESS!") {
			continue
		}
		if ok := regexp.MustCompile(`(?m)\\ok\d+ .* [01]*0(1*)$`).FindSubmatch(log); ok != nil && len(ok[1]) < len(claims) {
			return 0, fmt.Errorf("%s differs from the circuit on some input", claims[len(ok[1])])
		}
		return 0, errors.New("yosys did not prove it equal to the circuit")
	}
	return len(r.claims), nil
}
