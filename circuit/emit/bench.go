package emit

import (
	"fmt"
	"math/big"
	"strings"

	"github.com/dendra/dendra/circuit"
	"github.com/dendra/dendra/circuit/probe"
)

// Vector returns a row of integers and its class as the testbenches read them: each in binary, in
// its own width, the first input first.
func Vector(q *circuit.Fixed, row []int64, class int) string {
	var digits []byte
	put := func(n int64, width int) {
		for bit := width - 1; bit >= 0; bit-- {
			digits = append(digits, '0'+byte(n>>bit&1))
		}
	}
	for i, n := range row {
		put(n, q.Formats[i].Bits)
	}
	put(int64(class), q.ClassBits())
	return string(digits)
}

// Work returns the rough time that a simulator takes for one row of the verilog or vhdl target, in
// simple operations.
func Work(c *circuit.Circuit, target string) int {
	cost := c.Cost()
	work := 1 + cost.Inputs + cost.Literals + len(c.Bias)*cost.Dendrites/4
	for s, sum := range c.Sums {
		// Beyond its integers, VHDL multiplies bit by bit.
		work += len(sum.Terms) * either(target == "vhdl" && c.SumBits(s) > vhdlIntegerBits, 64, 6)
	}
	return work
}

// testVectors returns the rows that a testbench holds: the probes, or for a circuit that is slow to
// simulate an even selection of them.
func (j *job) testVectors() (vectors []string) {
	const budget, least = 2 << 20, 24
	rows, _ := probe.Integers(j.Fixed)
	n := min(len(rows), max(least, budget/Work(j.Circuit, "vhdl")))
	for i := range n {
		row := rows[i*len(rows)/n]
		vectors = append(vectors, Vector(j.Fixed, row, j.Class(row)))
	}
	return vectors
}

// hexDigits writes binary digits in hexadecimal, with zeros in front to fill the first digit.
func hexDigits(binary string) string {
	n, _ := new(big.Int).SetString(binary, 2)
	return fmt.Sprintf("%0*x", (len(binary)+3)/4, n)
}

func (j *job) benchHead(p *page, mark, command, option string) {
	p.line("%s", strings.ReplaceAll(fmt.Sprintf(`# %s
#
# A self-checking testbench. It prints PASS, or FAIL and stops with an error:
#   %s
# A vector holds each input and then the expected class. With %s it takes them from a
# file instead, one to a line in binary, and prints each class.`, marker, command, option), "#", mark))
}
