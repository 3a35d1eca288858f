package verify

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/dendra/dendra/circuit/emit"
)

// simulatorWork limits the rows times [emit.Work] that an event-driven simulator is given, for the
// probes that pin no threshold and again for the given rows.
const simulatorWork = 8 << 20

// vectors returns the integer rows to simulate, and says which they are.
func (b *bench) vectors() (rows [][]int64, what string) {
	most := max(simulatorWork/emit.Work(b.Circuit, b.Target), 100)
	pick := func(all int, noun string, row func(int) []int64) string {
		n := all
		if !b.Full && b.Tool != "verilator" {
			n = min(all, most)
		}
		for i := range n {
			rows = append(rows, row(int(int64(i)*int64(all)/int64(n))))
		}
		if n < all {
			return fmt.Sprintf("; only --full runs %d more %s", all-n, noun)
		}
		return ""
	}
	probes, reach := b.integers()
	rows, probes = slices.Clone(probes[:2*reach.Pinned]), probes[2*reach.Pinned:]
	what = pick(len(probes), "probes", func(r int) []int64 { return probes[r] })
	what += pick(b.Options.Rows, "given rows", func(r int) []int64 {
		row := make([]int64, len(b.Inputs))
		for i := range row {
			row[i] = b.Encode(i, float64(b.Columns[i][r]))
		}
		return row
	})
	return rows, fmt.Sprint(len(rows), " rows", what)
}

// simulate runs the exported testbench on a file of vectors and checks each class that it prints,
// and then runs it as a user would.
func (b *bench) simulate(option string, command ...string) error {
	rows, what := b.vectors()
	var file []byte
	classes := make([]string, len(rows))
	for r, row := range rows {
		class := b.Class(row)
		file, classes[r] = append(append(file, emit.Vector(b.Fixed, row, class)...), '\n'), strconv.Itoa(class)
	}
	if err := b.write("vectors.txt", file); err != nil {
		return err
	}
	output, err := b.run(append(slices.Clone(command), option+"vectors=vectors.txt")...)
	printed := 0
	for line := range strings.Lines(output) {
		if got, ok := strings.CutPrefix(strings.TrimSpace(line), "class "); ok {
			if printed < len(rows) && got != classes[printed] {
				return fmt.Errorf("it gives class %s, not %s, on %s", got, classes[printed], b.describe(func(i int) any { return rows[printed][i] }))
			}
			printed++
		}
	}
	if err != nil {
		return err
	}
	if printed != len(rows) {
		return fmt.Errorf("it gave %d classes for %d rows", printed, len(rows))
	}
	if output, err = b.run(command...); err != nil || !strings.Contains(output, "PASS") {
		return cmp.Or(err, errors.New("its testbench does not print PASS"))
	}
	b.Rows, b.Detail = len(rows), what
	return nil
}

func (b *bench) verilog() error {
	tools, name := []string{"iverilog", "verilator"}, b.manifest.Name
	if b.Simulator != "" {
		tools = []string{b.Simulator}
	}
	if err := b.find(tools...); err != nil {
		return err
	}
	build, run := []string{"iverilog", "-o", "bench"}, []string{"vvp", "-n", "bench"}
	if b.Tool == "verilator" {
		build = []string{"verilator", "--binary", "--top-module", name + "_tb", "-o", "bench", "-MAKEFLAGS", "OPT_FAST=-O0"}
		run = []string{"obj_dir/bench"}
	}
	if _, err := b.run(append(build, name+".v", name+"_tb.v")...); err != nil {
		return err
	}
	return b.simulate("+", run...)
}

func (b *bench) vhdl() error {
	if err := b.find("ghdl"); err != nil {
		return err
	}
	name := b.manifest.Name
	if _, err := b.run("ghdl", "-a", name+".vhd", name+"_tb.vhd"); err != nil {
		return err
	}
	return b.simulate("-g", "ghdl", "--elab-run", name+"_tb")
}
