package emit

import (
	"cmp"
	"fmt"
	"strings"
)

// hardwareHead writes the comment at the top of a design.
func (j *job) hardwareHead(p *page, mark string) {
	timing := "It is combinational."
	if j.Pipeline {
		timing = fmt.Sprintf("It takes a row at each rising edge of clk and gives its class %s later. rst is\n%s synchronous, active high, and clears only the valid signal.",
			plural(j.hardware().latency, "cycle"), mark)
	}
	p.line("%s %s\n%[1]s\n%[1]s %[3]s\n%[1]s %[4]s\n%[1]s Saturate each input to its range. out_class is one of:", mark, marker, j.summary(), timing)
	for k, name := range j.Classes {
		p.line("%s   %d is %s", mark, k, remark(name))
	}
}

func (s *signal) verilogType() string {
	if s.width == 0 {
		return ""
	}
	return fmt.Sprintf("%s[%d:0] ", either(s.signed, "signed ", ""), s.width-1)
}

// verilog returns the signal as an operand.
func (s *signal) verilog() string {
	switch {
	case s.op != opLiteral:
		return s.name
	case s.width == 0:
		return fmt.Sprint("1'b", s.value)
	}
	return fmt.Sprintf("%s%d'%sd%d", either(s.value < 0, "-", ""), s.width, either(s.signed, "s", ""), max(s.value, -s.value))
}

// widened returns the signal extended to another's type. Every operand has its result's width, so
// nothing rests on Verilog's rules for mixing widths and signs.
func (s *signal) widened(to *signal) string {
	if s.width == to.width {
		return s.name
	}
	return fmt.Sprintf("$signed({{%d{%s}}, %s})", to.width-s.width, either(s.signed, fmt.Sprintf("%s[%d]", s.name, s.width-1), "1'b0"), s.name)
}

// verilogValue returns the expression that drives the signal, in pieces between which a line may end.
func (s *signal) verilogValue() []string {
	number := func(n int64) string { return literal(n, s).verilog() }
	one := func(format string, args ...any) []string { return []string{fmt.Sprintf(format, args...)} }
	switch s.op {
	case opCompare:
		if s.in[1].op != opLiteral {
			// Lint objects to an unsigned comparison with a score that is constant at an end of its range.
			return one("$signed({1'b0, %s}) %s $signed({1'b0, %s})", s.in[0].name, s.relation, s.in[1].name)
		}
		return one("%s %s %s", s.in[0].verilog(), s.relation, s.in[1].verilog())
	case opAnd:
		return s.factors((*signal).verilog, "& ", "~")
	case opChoose:
		var list []string
		conditions, values := s.choices()
		for i, bits := range conditions {
			for b, bit := range bits {
				list = append(list, either(b > 0, "| ", "")+bit.verilog())
			}
			list = append(list, "? "+values[i].verilog()+" :")
		}
		return append(list, values[len(conditions)].verilog())
	case opScale:
		return one("(%s %s %d)%s", s.in[0].widened(s), either(s.shift < 0, ">>>", "<<<"), max(s.shift, -s.shift),
			either(s.value == 0, "", either(s.value < 0, " + ", " - ")+number(max(s.value, -s.value))))
	case opClamp:
		in := s.in[0]
		return one("%s > %s ? %s : %[1]s < %[4]s ? %s : $signed(%[1]s[%[6]d:0])", in.name, literal(s.limits.High, in).verilog(),
			number(s.limits.High), literal(s.limits.Low, in).verilog(), number(s.limits.Low), s.width-1)
	case opMultiply:
		return one("%s * %s", s.in[0].widened(s), s.in[1].widened(s))
	case opAdd:
		return s.terms(func(in *signal, w int64) string { return in.widened(s) + either(w == 1, "", " * "+number(w)) }, number)
	case opTally:
		return s.terms(func(in *signal, w int64) string {
			return fmt.Sprintf("(%s ? %s : %s)", in.verilog(), number(max(w, 0)), number(max(-w, 0)))
		}, number)
	}
	return one("%s", s.in[0].verilog())
}

func (j *job) verilog() []byte {
	var p page
	n := j.hardware()
	j.hardwareHead(&p, "//")
	p.line("`default_nettype none\n\nmodule %s (", j.Name)
	if j.Pipeline {
		p.line("    input  wire clk,\n    input  wire rst,\n    input  wire in_valid,")
	}
	for _, port := range n.inputs {
		p.line("    input  wire %s%s, // %s", port.verilogType(), port.name, port.remark)
	}
	p.line("%s    output wire [%d:0] out_class\n);", either(j.Pipeline, "    output wire out_valid,\n", ""), j.ClassBits()-1)
	for _, s := range n.signals {
		if s.remark != "" {
			p.line("    // %s", s.remark)
		}
		head := fmt.Sprintf("    wire %s%s = ", s.verilogType(), s.name)
		// As wires, the parts of a polynomial would simulate forty times slower, on passing values.
		if s.register || s.signed && s.stage >= 0 && (s.op == opAdd || s.op == opMultiply) {
			p.line("    reg %s%s;", s.verilogType(), s.name)
			head = either(s.register, "    always @(posedge clk) "+s.name+" <= ", "    always @* "+s.name+" = ")
		}
		p.wrap(head, s.verilogValue(), " ", "        ", ";")
	}
	p.line("    assign out_class = %s;", n.class.verilog())
	if j.Pipeline {
		shifted := cmp.Or(either(n.latency > 1, fmt.Sprintf("{valid[%d:0], in_valid}", n.latency-2), ""), "in_valid")
		p.line("\n    reg [%d:0] valid;\n    always @(posedge clk) valid <= rst ? %d'd0 : %s;\n    assign out_valid = valid[%[1]d];", n.latency-1, n.latency, shifted)
	}
	if unused := n.unused(); len(unused) > 0 {
		p.wrap("\n    // These decide nothing.\n    wire unused = &{1'b0, ", each(unused, (*signal).verilog), ", ", "        ", "};")
	}
	p.line("endmodule\n\n`default_nettype wire")
	return p.Bytes()
}

func (j *job) verilogBench() []byte {
	var p page
	vectors, n := j.vectors(), j.hardware()
	j.benchHead(&p, "//", fmt.Sprintf("iverilog -o tb %s.v %[1]s_tb.v && vvp tb", j.Name), "+vectors=FILE")
	p.line("module %s_tb;\n    localparam WIDTH = %d, CLASS_BITS = %d, LATENCY = %d, ROWS = %d;", j.Name, len(vectors[0]), j.ClassBits(), n.latency, len(vectors))
	p.line("    reg [WIDTH-1:0] vectors [0:ROWS-1];\n    reg [WIDTH-1:0] row = 0, next;\n    wire [CLASS_BITS-1:0] out_class;")
	var wiring []string
	if j.Pipeline {
		p.line("    reg clk = 0, rst = 1, in_valid = 0;\n    wire out_valid;")
		wiring = []string{".clk(clk)", ".rst(rst)", ".in_valid(in_valid)", ".out_valid(out_valid)"}
	}
	top := len(vectors[0])
	for _, port := range n.inputs {
		wiring, top = append(wiring, fmt.Sprintf(".%s(row[%d:%d])", port.name, top-1, top-port.width)), top-port.width
	}
	p.wrap("    "+j.Name+" circuit (", append(wiring, ".out_class(out_class)"), ", ", "        ", ");")
	p.WriteString(`
    reg [8*1024-1:0] path;
    integer file = 0, checked = 0, errors = 0, i;

    task check(input [CLASS_BITS-1:0] want);
        begin
            if (file != 0) $display("class %0d", out_class);
            if (out_class !== want) begin
                errors = errors + 1;
                if (errors <= 10) $display("row %0d gives class %0d, not %0d", checked, out_class, want);
            end
            checked = checked + 1;
        end
    endtask

`)
	p.WriteString(either(j.Pipeline, `    // Each row in the pipeline has its valid bit and its class here.
    reg [CLASS_BITS:0] flight [1:LATENCY];
    integer cycles = 0, stage;

    task cycle(input valid);
        begin
            in_valid = valid;
            for (stage = LATENCY; stage > 1; stage = stage - 1) flight[stage] = rst ? 0 : flight[stage-1];
            flight[1] = {valid && !rst, row[CLASS_BITS-1:0]};
            #1 clk = 1;
            #1 clk = 0;
            cycles = cycles + 1;
            if (out_valid !== flight[LATENCY][CLASS_BITS]) begin
                errors = errors + 1;
                if (errors <= 10) $display("out_valid is wrong in cycle %0d", cycles);
            end
            if (flight[LATENCY][CLASS_BITS]) check(flight[LATENCY][CLASS_BITS-1:0]);
        end
    endtask

    task feed(input [WIDTH-1:0] vector);
        begin
            if (cycles % 7 == 0) cycle(0);
            row = vector;
            cycle(1);
        end
    endtask
`, `    task feed(input [WIDTH-1:0] vector);
        begin
            row = vector;
            #1 check(row[CLASS_BITS-1:0]);
        end
    endtask
`))
	p.line("\n    initial begin")
	for i, vector := range vectors {
		p.line("        vectors[%d] = %d'h%s;", i, len(vector), hexDigits(vector))
	}
	steps := `        if ($value$plusargs("vectors=%s", path)) begin
            file = $fopen(path, "r");
            while ($fscanf(file, "%b", next) == 1) feed(next);
        end else
            for (i = 0; i < ROWS; i = i + 1) feed(vectors[i]);
`
	if j.Pipeline {
		steps = "        cycle(1);\n        rst = 0;\n" + steps + "        repeat (LATENCY) cycle(0);\n"
	}
	p.WriteString(strings.TrimRight(steps, "\n") + `
        if (errors != 0 || checked == 0) $fatal(1, "FAIL: %0d errors in %0d rows", errors, checked);
        else $display("PASS: %0d rows", checked);
        $finish;
    end
endmodule
`)
	return p.Bytes()
}
