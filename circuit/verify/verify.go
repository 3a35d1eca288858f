// Package verify runs exported files with the real tools and holds them to the circuit that they
// were made from. It proves the Verilog equivalent, and counts its look-up tables.
//
// It is the only package that runs outside tools. It runs the code in the folder that it is given,
// so that folder must be trusted. It may import tensor, kernels, circuit and circuit's other packages.
package verify

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/dendra/dendra/circuit"
	"github.com/dendra/dendra/circuit/emit"
	"github.com/dendra/dendra/circuit/probe"
	"github.com/dendra/dendra/kernels"
	"github.com/dendra/dendra/tensor/team"
)

// Options says how to verify. The zero value runs every check on rows of its own making.
type Options struct {
	// Columns holds Rows more rows to run, laid out as for [circuit.Evaluator.Classify].
	Columns [][]float32
	Rows    int
	// Skip names checks to leave out, from Checks.
	Skip []string
	// Full lifts the limits that keep a large circuit quick: every row is simulated, and the
	// look-up tables are counted whatever the size.
	Full bool
	// Simulator is "iverilog" or "verilator". If empty, it is the first of them that is installed.
	Simulator string
	// LUTInputs is the size of the look-up tables that are counted. The default is 4.
	LUTInputs int
}

// Status is how a check ended.
type Status string

// The ends of a check.
const (
	// Sampled means that the code gave the right answer on every row that it was run on.
	Sampled Status = "sampled"
	// Proved means that it gives the right answer on every possible row.
	Proved Status = "proved"
	// Counted is the success of synthesis.
	Counted Status = "counted"
	// Skipped means that the options left the check out, or that there is nothing to run. It is no fault.
	Skipped Status = "skipped"
	Failed  Status = "FAILED"
	// NotRun means that a tool is missing.
	NotRun Status = "not run"
)

// Result is the outcome of one check.
type Result struct {
	Check  string `json:"check"`
	Target string `json:"target"`
	Status Status `json:"status"`
	Tool   string `json:"tool,omitempty"`
	Detail string `json:"detail"`
	// Rows is the number of rows that were run.
	Rows int `json:"rows,omitempty"`
	// The size of the hardware. Depth counts the look-up tables on the longest path without a register.
	LUTs      *int `json:"luts,omitempty"`
	Depth     *int `json:"depth,omitempty"`
	FlipFlops *int `json:"flip_flops,omitempty"`
}

// Report is the outcome of verifying one export.
type Report struct {
	Name    string   `json:"name"`
	Results []Result `json:"results"`
	// Reach says how well the rows test the thresholds, for raw and for integer inputs.
	Reach        *probe.Reach   `json:"reach,omitempty"`
	IntegerReach *probe.Reach   `json:"integer_reach,omitempty"`
	Quantisation circuit.Change `json:"quantisation"`
}

// Err returns an error unless some code was checked, and every check that was asked for passed.
func (r *Report) Err() error {
	count := map[Status]int{}
	for _, result := range r.Results {
		count[result.Status]++
	}
	switch {
	case count[Failed] > 0:
		return fmt.Errorf("the export %q is not verified: %d of its checks failed", r.Name, count[Failed])
	case count[NotRun] > 0:
		return fmt.Errorf("the export %q is not verified: %d of its checks were not run; install their tools, or leave them out with --skip", r.Name, count[NotRun])
	case count[Skipped] == len(r.Results):
		return fmt.Errorf("the export %q is not verified: no code was run", r.Name)
	}
	return nil
}

type check struct {
	name, target string
	run          func(*bench) error
}

func checks() []check {
	return []check{
		{"c", "c", (*bench).c}, {"go", "go", (*bench).golang}, {"python", "python", (*bench).python}, {"onnx", "onnx", (*bench).onnx},
		{"vhdl", "vhdl", (*bench).vhdl}, {"verilog", "verilog", (*bench).verilog}, {"proof", "verilog", (*bench).prove}, {"luts", "verilog", (*bench).synthesise},
	}
}

// Checks returns the name of every check.
func Checks() (names []string) {
	for _, c := range checks() {
		names = append(names, c.name)
	}
	return names
}

// Check returns an error if an option is out of range.
func (o Options) Check() error {
	for _, name := range o.Skip {
		if !slices.Contains(Checks(), name) {
			return fmt.Errorf("there is no check %q to skip; choose from %v", name, Checks())
		}
	}
	if !slices.Contains([]string{"", "iverilog", "verilator"}, o.Simulator) {
		return fmt.Errorf("the simulator %q is unknown; choose iverilog or verilator", o.Simulator)
	}
	if o.LUTInputs != 0 && (o.LUTInputs < 3 || o.LUTInputs > 8) {
		return fmt.Errorf("a look-up table has 3 to 8 inputs, not %d", o.LUTInputs)
	}
	return nil
}

// session is what the checks of one export share.
type session struct {
	*circuit.Fixed
	Options
	manifest *emit.Manifest
	samples  func() *samples
	integers func() ([][]int64, probe.Reach)
}

// Run verifies the export that a manifest describes. An export that fails gives no error here, but
// one from [Report.Err].
func Run(ctx context.Context, manifest string, o Options) (*Report, error) {
	if err := o.Check(); err != nil {
		return nil, err
	}
	m, q, err := emit.Open(manifest)
	if err != nil {
		return nil, err
	}
	report, s := &Report{Name: m.Name, Results: []Result{}, Quantisation: m.Quantisation}, &session{Fixed: q, Options: o, manifest: m}
	if o.Rows > 0 {
		report.Quantisation = q.Measure(kernels.Auto, o.Columns, o.Rows)
	}
	s.samples = sync.OnceValue(func() *samples {
		rows, reach := probe.Numbers(q.Circuit)
		report.Reach = &reach
		return s.newSamples(rows)
	})
	s.integers = sync.OnceValues(func() ([][]int64, probe.Reach) {
		rows, reach := probe.Integers(q)
		report.IntegerReach = &reach
		return rows, reach
	})
	work, err := os.MkdirTemp("", "dendra-verify-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(work)

	var group errgroup.Group
	group.SetLimit(team.Budget(0))
	wanted := slices.DeleteFunc(checks(), func(c check) bool { return m.Files[c.target] == nil })
	report.Results = make([]Result, len(wanted))
	for i, c := range slices.Backward(wanted) { // The slowest are last.
		b := &bench{session: s, ctx: ctx, dir: filepath.Join(work, c.name), Result: &report.Results[i]}
		report.Results[i] = Result{Check: c.name, Target: c.target, Status: Sampled}
		group.Go(func() error {
			b.perform(c, filepath.Dir(manifest))
			return ctx.Err()
		})
	}
	err = group.Wait()
	for _, target := range []string{"rules", "svg"} {
		if m.Files[target] != nil {
			report.Results = append(report.Results, Result{Check: target, Target: target, Status: Skipped, Detail: "it is not code"})
		}
	}
	return report, err
}

// perform runs a check on a copy of its target's files, and records how it ended.
func (b *bench) perform(c check, folder string) {
	if slices.Contains(b.Skip, c.name) {
		b.Status, b.Detail = Skipped, "as asked"
		return
	}
	err := b.copyFiles(folder)
	if err == nil {
		err = c.run(b)
	}
	if err != nil {
		if b.Status, b.Detail = Failed, err.Error(); errors.As(err, new(missingTool)) {
			b.Status = NotRun
		}
	}
}
