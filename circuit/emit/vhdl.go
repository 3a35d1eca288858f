package emit

import (
	"fmt"
	"math"
	"slices"
)

const vhdlLibraries = "library ieee;\nuse ieee.std_logic_1164.all;\nuse ieee.numeric_std.all;\n"

// vhdlIntegerBits is the widest number, signed or not, that an integer is sure to hold.
const vhdlIntegerBits = 31

func (s *signal) vhdlKind() string { return either(s.signed, "signed", "unsigned") }

func (s *signal) vhdlType() string {
	if s.width == 0 {
		return "std_logic"
	}
	return fmt.Sprintf("%s(%d downto 0)", s.vhdlKind(), s.width-1)
}

// vhdl returns the signal as an operand. VHDL promises only 32 bits for an integer.
func (s *signal) vhdl() string {
	switch {
	case s.op != opLiteral:
		return s.name
	case s.width == 0:
		return fmt.Sprintf("std_logic'('%d')", s.value)
	case -math.MaxInt32 <= s.value && s.value <= math.MaxInt32:
		return fmt.Sprintf("to_%s(%d, %d)", s.vhdlKind(), s.value, s.width)
	}
	digits := make([]byte, s.width)
	for i := range digits {
		digits[i] = '0' + byte(s.value>>(s.width-1-i)&1)
	}
	return fmt.Sprintf(`%s'("%s")`, s.vhdlKind(), digits)
}

// vhdlValue returns the expression that drives the signal, in pieces between which a line may end.
func (s *signal) vhdlValue() []string {
	number := func(n int64) string { return literal(n, s).vhdl() }
	one := func(format string, args ...any) []string { return []string{fmt.Sprintf(format, args...)} }
	switch s.op {
	case opCompare:
		return one("'1' when %s %s %s else '0'", s.in[0].vhdl(), either(s.relation == "==", "=", s.relation), s.in[1].vhdl())
	case opAnd:
		return s.factors((*signal).vhdl, "and ", "not ")
	case opChoose:
		var list []string
		conditions, values := s.choices()
		for i, bits := range conditions {
			for b, bit := range bits {
				list = append(list, either(b > 0, "or ", values[i].vhdl()+" when ")+bit.vhdl()+" = '1'")
			}
			list = append(list, "else")
		}
		return append(list, values[len(conditions)].vhdl())
	case opScale:
		return one("shift_%s(signed(resize(%s, %d)), %d)%s", either(s.shift < 0, "right", "left"), s.in[0].name, s.width, max(s.shift, -s.shift),
			either(s.value == 0, "", " - "+number(s.value)))
	case opClamp:
		in := s.in[0]
		return one("%s when %s > %s else %s when %[2]s < %[5]s else resize(%[2]s, %[6]d)", number(s.limits.High), in.name,
			literal(s.limits.High, in).vhdl(), number(s.limits.Low), literal(s.limits.Low, in).vhdl(), s.width)
	case opMultiply:
		return one("resize(%s * %s, %d)", s.in[0].name, s.in[1].name, s.width)
	case opAdd, opTally:
		return s.vhdlSum()
	}
	return one("%s", s.in[0].vhdl())
}

// vhdlSum adds in integers where they are wide enough, which simulates many times faster.
func (s *signal) vhdlSum() []string {
	integers := s.width <= vhdlIntegerBits
	number := func(n int64) string { return either(integers, fmt.Sprint(n), literal(n, s).vhdl()) }
	list := s.terms(func(in *signal, w int64) string {
		switch {
		case s.op == opTally:
			return fmt.Sprintf("pick(%s, %s, %s)", in.vhdl(), number(max(w, 0)), number(max(-w, 0)))
		case integers:
			return either(w == 1, "", number(w)+" * ") + "to_integer(" + in.name + ")"
		case w == 1:
			return either(in.width == s.width, in.name, fmt.Sprintf("resize(%s, %d)", in.name, s.width))
		}
		weight := literal(w, &signal{signed: true, width: 2 + int(math.Log2(float64(max(w, 1))))})
		return fmt.Sprintf("resize(%s * %s, %d)", in.name, weight.vhdl(), s.width)
	}, number)
	if integers {
		list[0] = "to_" + s.vhdlKind() + "(" + list[0]
		list[len(list)-1] += fmt.Sprintf(", %d)", s.width)
	}
	return list
}

func (j *job) vhdl() []byte {
	var p page
	n := j.hardware()
	j.hardwareHead(&p, "--")
	p.line("%s\nentity %s is\n    port (", vhdlLibraries, j.Name)
	if j.Pipeline {
		p.line("        clk, rst, in_valid : in std_logic;")
	}
	for _, port := range n.inputs {
		p.line("        %s : in %s; -- %s", port.name, port.vhdlType(), port.remark)
	}
	p.line("%s        out_class : out unsigned(%d downto 0)\n    );\nend entity;\n", either(j.Pipeline, "        out_valid : out std_logic;\n", ""), j.ClassBits()-1)
	p.line("architecture rtl of %s is", j.Name)
	if at := slices.IndexFunc(n.signals, func(s *signal) bool { return s.op == opTally }); at >= 0 {
		p.line(`    function pick(condition : std_logic; yes, no : %s) return %[1]s is
    begin
        if condition = '1' then
            return yes;
        end if;
        return no;
    end function;
`, either(n.signals[at].width <= vhdlIntegerBits, "natural", "unsigned"))
	}
	for _, s := range n.signals {
		p.line("    signal %s%s : %s := %s;", s.name, either(s.register, ", next_"+s.name, ""), s.vhdlType(), either(s.width == 0, "'0'", "(others => '0')"))
	}
	if j.Pipeline {
		p.line("    signal valid : std_logic_vector(%d downto 0) := (others => '0');", n.latency-1)
	}
	p.line("begin")
	for _, s := range n.signals {
		if s.remark != "" {
			p.line("    -- %s", s.remark)
		}
		p.wrap("    "+either(s.register, "next_", "")+s.name+" <= ", s.vhdlValue(), " ", "        ", ";")
	}
	p.line("    out_class <= %s;", n.class.vhdl())
	if j.Pipeline {
		p.line("    out_valid <= valid(%d);\n\n    process (clk)\n    begin\n        if rising_edge(clk) then", n.latency-1)
		for _, s := range n.signals {
			if s.register {
				p.line("            %s <= next_%[1]s;", s.name)
			}
		}
		p.line("            %s;", either(n.latency > 1, fmt.Sprintf("valid <= valid(%d downto 0) & in_valid", n.latency-2), "valid(0) <= in_valid"))
		p.line("            if rst = '1' then\n                valid <= (others => '0');\n            end if;\n        end if;\n    end process;")
	}
	p.line("end architecture;")
	return p.Bytes()
}

func (j *job) vhdlBench() []byte {
	var p page
	vectors, n := j.vectors(), j.hardware()
	width := len(vectors[0])
	j.benchHead(&p, "--", fmt.Sprintf("ghdl -a %s.vhd %[1]s_tb.vhd && ghdl --elab-run %[1]s_tb", j.Name), "-gvectors=FILE")
	j.block(&p, vhdlLibraries+"use std.textio.all;\n\nentity $name_tb is\n    generic (vectors : string := \"\");\nend entity;\n\narchitecture test of $name_tb is\n")
	p.line("    constant WIDTH : natural := %d;\n    constant CLASS_BITS : natural := %d;\n    constant LATENCY : natural := %d;", width, j.ClassBits(), n.latency)
	p.line("    type table is array (0 to %d) of bit_vector(%d downto 0);", len(vectors)-1, (width+3)/4*4-1)
	p.wrap("    constant OWN : table := (\n        ", each(vectors, func(v string) string { return `x"` + hexDigits(v) + `"` }), ", ", "        ", ");")
	p.line("    signal row : unsigned(WIDTH - 1 downto 0) := (others => '0');\n    signal out_class : unsigned(CLASS_BITS - 1 downto 0);")
	var wiring []string
	if j.Pipeline {
		p.line("    signal clk, rst, in_valid, out_valid : std_logic := '0';")
		wiring = []string{"clk => clk", "rst => rst", "in_valid => in_valid", "out_valid => out_valid"}
	}
	for _, port := range n.inputs {
		p.line("    signal %s : %s := (others => '0');", port.name, port.vhdlType())
		wiring = append(wiring, port.name+" => "+port.name)
	}
	p.line("begin")
	for _, port := range n.inputs {
		p.line("    %s <= %s(row(%d downto %d));", port.name, port.vhdlKind(), width-1, width-port.width)
		width -= port.width
	}
	p.wrap("    circuit : entity work."+j.Name+" port map (", append(wiring, "out_class => out_class"), ", ", "        ", ");")
	p.WriteString(`
    process
        file source : text;
        variable text_in, text_out : line;
        variable given : bit_vector(WIDTH - 1 downto 0);
        variable checked, errors : natural := 0;
` + either(j.Pipeline, `        -- The class of each row in the pipeline, or -1.
        type pipeline is array (1 to LATENCY) of integer;
        variable flight : pipeline := (others => -1);
        variable cycles : natural := 0;
`, "") + `
        procedure say(message : string) is
        begin
            write(text_out, message);
            writeline(output, text_out);
        end procedure;

        procedure complain(message : string) is
        begin
            errors := errors + 1;
            if errors <= 10 then
                say(message);
            end if;
        end procedure;

        procedure check(want : natural) is
            constant got : string := integer'image(to_integer(out_class));
        begin
            if vectors /= "" then
                say("class " & got);
            end if;
            if is_x(std_logic_vector(out_class)) or out_class /= want then
                complain("row " & integer'image(checked) & " gives class " & got & ", not " & integer'image(want));
            end if;
            checked := checked + 1;
        end procedure;

`)
	p.WriteString(either(j.Pipeline, `        procedure cycle(valid : std_logic; want : integer) is
        begin
            in_valid <= valid;
            flight := want & flight(1 to LATENCY - 1);
            wait for 1 ns;
            clk <= '1';
            wait for 1 ns;
            clk <= '0';
            cycles := cycles + 1;
            if (out_valid = '1') /= (flight(LATENCY) >= 0) then
                complain("out_valid is wrong in cycle " & integer'image(cycles));
            end if;
            if flight(LATENCY) >= 0 then
                check(flight(LATENCY));
            end if;
        end procedure;

        procedure feed(vector : bit_vector(WIDTH - 1 downto 0)) is
            constant bits : unsigned(WIDTH - 1 downto 0) := unsigned(to_stdlogicvector(vector));
        begin
            if cycles mod 7 = 0 then
                cycle('0', -1);
            end if;
            row <= bits;
            cycle('1', to_integer(bits(CLASS_BITS - 1 downto 0)));
        end procedure;
    begin
        rst <= '1';
        cycle('1', -1);
        rst <= '0';
`, `        procedure feed(vector : bit_vector(WIDTH - 1 downto 0)) is
        begin
            row <= unsigned(to_stdlogicvector(vector));
            wait for 1 ns;
            check(to_integer(row(CLASS_BITS - 1 downto 0)));
        end procedure;
    begin
`) + `        if vectors = "" then
            for i in OWN'range loop
                feed(OWN(i)(WIDTH - 1 downto 0));
            end loop;
        else
            file_open(source, vectors, read_mode);
            while not endfile(source) loop
                readline(source, text_in);
                read(text_in, given);
                feed(given);
            end loop;
        end if;
` + either(j.Pipeline, "        for i in 1 to LATENCY loop\n            cycle('0', -1);\n        end loop;\n", "") + `        assert errors = 0 and checked > 0
            report "FAIL: " & integer'image(errors) & " errors in " & integer'image(checked) & " rows" severity failure;
        say("PASS: " & integer'image(checked) & " rows");
        wait;
    end process;
end architecture;
`)
	return p.Bytes()
}
