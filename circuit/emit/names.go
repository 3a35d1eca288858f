package emit

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/dendra/dendra/circuit"
)

// Ports returns an identifier for each input that is legal in every target, and distinct even where
// letter case is ignored. The prefix keeps it from being a keyword or another signal's name.
func Ports(c *circuit.Circuit) []string {
	const longest = 48
	ports, taken := make([]string, len(c.Inputs)), map[string]bool{}
	for i, in := range c.Inputs {
		words := strings.FieldsFunc(strings.ToLower(in.Name), func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') })
		stem := strings.Join(words, "_")
		if stem = strings.TrimRight(stem[:min(len(stem), longest)], "_"); stem == "" {
			stem = fmt.Sprint(i)
		}
		for ports[i] = "x_" + stem; taken[ports[i]]; {
			ports[i] += fmt.Sprint("_", i)
		}
		taken[ports[i]] = true
	}
	return ports
}

// reserved holds what a module may not be called: the keywords of SystemVerilog, VHDL, Go and
// Python, and the names that the generated code uses itself.
const reserved = `abs accept_on access after alias all always always_comb always_ff always_latch and architecture array as
assert assign assume async attribute automatic await before begin bind bins binsof bit block body break buf buffer bufif0
bufif1 bus byte case casex casez cell chan chandle checker class clocking cmos component config configuration const constant
constraint context continue cover covergroup coverpoint cross deassign def default defer defparam del design disable
disconnect dist do downto edge elif else elsif end endcase endchecker endclass endclocking endconfig endfunction endgenerate
endgroup endinterface endmodule endpackage endprimitive endprogram endproperty endsequence endspecify endtable endtask entity
enum event eventually except exit expect export extends extern fairness fallthrough file final finally first_match for force
foreach forever fork forkjoin from func function generate generic genvar global go goto group guarded highz0 highz1 if iff
ifnone ignore_bins illegal_bins implements implies import impure in incdir include inertial initial inout input inside
instance int integer interconnect interface intersect is join join_any join_none label lambda large let liblist library
linkage literal local localparam logic longint loop macromodule map matches medium mod modport module nand negedge nettype new
next nexttime nmos nonlocal nor noshowcancelled not notif0 notif1 null of on open or others out output package packed
parameter pass pmos port posedge postponed primitive priority procedure process program property protected pull0 pull1
pulldown pullup pulsestyle_ondetect pulsestyle_onevent pure raise rand randc randcase randsequence range rcmos real realtime
record ref reg register reject reject_on release rem repeat report restrict return rnmos rol ror rpmos rtran rtranif0 rtranif1
s_always s_eventually s_nexttime s_until s_until_with scalared select sequence severity shared shortint shortreal
showcancelled signal signed sla sll small soft solve specify specparam sra srl static string strong strong0 strong1 struct
subtype super supply0 supply1 switch sync_accept_on sync_reject_on table tagged task then this throughout time timeprecision
timeunit to tran tranif0 tranif1 transport tri tri0 tri1 triand trior trireg try type typedef unaffected union unique unique0
units unsigned until until_with untyped use uwire var variable vectored virtual vmode void vprop vunit wait wait_order wand
weak weak0 weak1 when while wildcard wire with within wor xnor xor yield
clk rst in_valid out_valid out_class valid unused pick resize shift_left shift_right rising_edge to_integer to_signed
to_unsigned std_logic std_logic_vector ieee std work numpy typing main init`

// checkName returns an error unless name can be a module, a package and a file in every target.
func checkName(name string) error {
	if !regexp.MustCompile(`^[a-z](_?[a-z0-9]){0,47}$`).MatchString(name) {
		return fmt.Errorf("the name %q must be up to 48 lower-case letters and digits, start with a letter, and have only single underscores inside", name)
	}
	if slices.Contains(strings.Fields(reserved), name) || regexp.MustCompile(`^x_|_(test|tb|int)$`).MatchString(name) {
		return fmt.Errorf("the name %q is reserved in one of the target languages or by the exported files", name)
	}
	return nil
}

// remark returns a user's text in a form that cannot end a comment, nest one, or act as a trigraph,
// a macro or a synthesis pragma.
func remark(text string) string {
	quoted := strconv.QuoteToASCII(text)
	for _, pair := range [][2]string{{"*/", `*\x2f`}, {"/*", `\x2f*`}, {"??", `?\x3f`}, {"`", `\x60`}, {"translate_", `translate\x5f`}} {
		quoted = strings.ReplaceAll(quoted, pair[0], pair[1])
	}
	return quoted
}

// cString returns a C string literal. Octal escapes have a fixed length, unlike hexadecimal ones.
func cString(text string) string {
	var b strings.Builder
	for _, c := range []byte(text) {
		if c < ' ' || c > '~' || c == '"' || c == '\\' || c == '?' {
			fmt.Fprintf(&b, `\%03o`, c)
		} else {
			b.WriteByte(c)
		}
	}
	return `"` + b.String() + `"`
}
