package verify

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// rippleComparators is a yosys map. Its own builds a carry-lookahead subtractor for each comparator,
// which takes four times as long to reduce and ends up larger.
const rippleComparators = `module \$ge (A, B, Y);
parameter A_SIGNED = 0, B_SIGNED = 0, A_WIDTH = 1, B_WIDTH = 1, Y_WIDTH = 1;
input [A_WIDTH-1:0] A;
input [B_WIDTH-1:0] B;
output [Y_WIDTH-1:0] Y;
wire _TECHMAP_FAIL_ = A_WIDTH != B_WIDTH || A_SIGNED != B_SIGNED;
wire [A_WIDTH-1:0] differ = A ^ B;
wire [A_WIDTH:0] holds;
assign holds[0] = 1'b1, Y = holds[A_WIDTH];
genvar i;
for (i = 0; i < A_WIDTH; i = i + 1)
    \$_MUX_ step (.A(holds[i]), .B(A_SIGNED && i == A_WIDTH - 1 ? B[i] : A[i]), .S(differ[i]), .Y(holds[i+1]));
endmodule
`

// mostAdders limits the one-bit adders of a circuit that is synthesised unasked.
const mostAdders = 6000

// adders estimates the number of one-bit adders in the hardware.
func (b *bench) adders() int {
	n := len(b.Gates().Adders)
	products, _ := b.Products()
	for _, p := range products {
		if bits := b.CodeRange(p.Code).SignedBits(); p.Left >= 0 {
			n += bits * bits
		}
	}
	for _, sum := range b.Sums {
		for _, t := range sum.Terms {
			n += b.ProductRange(t.Factors).SignedBits() * strings.Count(strconv.FormatInt(t.Weight, 2), "1")
		}
	}
	return n
}

func (b *bench) synthesise() error {
	if n := b.adders(); n > mostAdders && !b.Full {
		b.Status, b.Detail = Skipped, fmt.Sprintf("about %d adders would take long to synthesise; --full counts them", n)
		return nil
	}
	if err := b.find("yosys"); err != nil {
		return err
	}
	inputs := cmp.Or(b.LUTInputs, 4)
	if err := b.write("ripple.v", []byte(rippleComparators)); err != nil {
		return err
	}
	if _, err := b.yosys(true, "proc -noopt", "techmap -map ripple.v", "wreduce t:$mul", "simplemap t:$mux", "opt_expr -mux_bool t:$_MUX_", "opt_clean",
		"alumacc", "maccmap", "techmap", fmt.Sprintf("abc -lut %d -script +strash;if;mfs2", inputs), "opt_clean", "opt_dff -nosdff -nodffe", "opt_clean",
		"tee -o stat.json stat -json -top "+b.manifest.Name, "tee -o path.txt ltp -noff"); err != nil {
		return err
	}
	var stat struct {
		Design struct {
			Cells map[string]int `json:"num_cells_by_type"`
		}
	}
	if err := b.readJSON("stat.json", &stat); err != nil {
		return err
	}
	path, err := b.read("path.txt")
	b.LUTs, b.FlipFlops, b.Depth = new(stat.Design.Cells["$lut"]), new(0), new(0)
	for kind, n := range stat.Design.Cells {
		if strings.Contains(kind, "DFF") {
			*b.FlipFlops += n
		}
	}
	if length := regexp.MustCompile(`length=(\d+)`).FindSubmatch(path); length != nil {
		*b.Depth, err = strconv.Atoi(string(length[1]))
	}
	b.Status, b.Detail = Counted, fmt.Sprintf("%d LUTs of %d inputs, depth %d, %d flip-flops", *b.LUTs, inputs, *b.Depth, *b.FlipFlops)
	return err
}
