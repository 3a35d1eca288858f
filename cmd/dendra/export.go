package main

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dendra/dendra/circuit"
	"github.com/dendra/dendra/circuit/emit"
	"github.com/dendra/dendra/kernels"
	"github.com/dendra/dendra/models"
	"github.com/dendra/dendra/tensor/table"
)

type exportFlags struct {
	emit.Options
	data      dataFlags
	out, path string
	bits      int
	formats   []string
	json      bool
}

func newExport() *cobra.Command {
	var e exportFlags
	cmd := &cobra.Command{
		Use:   "export MODEL --to TARGETS --out DIR",
		Short: "Write a model's circuit as source code, hardware, rules or a drawing",
		Long: `Write a model's circuit as source code, hardware, rules or a drawing.

Hardware and the integer C take integers. By default each input gets the narrowest format that
changes no training row's class. A format is u or s, the width, and f with the fraction bits if
there are any: u12 is a 12-bit unsigned number, and s16f8 is signed and counts 256ths.`,
		Example: `  dendra export model.json --to c,python --out build
  dendra export model.json --to verilog --out build --pipeline --format pressure=u12`,
		Args: operands("MODEL"),
		RunE: func(cmd *cobra.Command, args []string) error { return e.run(cmd, args[0]) },
	}
	f := cmd.Flags()
	f.StringSliceVar(&e.Targets, "to", nil, "`targets`: "+strings.Join(emit.Targets(), ", ")+", or all")
	f.StringVarP(&e.out, "out", "o", "", "`folder` to write to")
	f.StringVar(&e.Name, "name", "model", "`name` of the files, modules and functions")
	f.BoolVar(&e.Pipeline, "pipeline", false, "give the hardware a clock, a register after each level of logic, and a valid signal")
	f.IntVar(&e.bits, "bits", 0, "give every numeric input `N` bits")
	f.StringArrayVar(&e.formats, "format", nil, "`NAME=FORMAT` of one input, such as u12, s16f8 or a width alone; may be repeated")
	f.StringVar(&e.path, "data", "", "`file` of rows on which to count what quantisation changes")
	f.BoolVar(&e.json, "json", false, "print the manifest")
	e.data.addFor(cmd)
	return cmd
}

func (e *exportFlags) run(cmd *cobra.Command, path string) error {
	if slices.Contains(e.Targets, "all") {
		e.Targets = append(emit.Targets(), slices.DeleteFunc(e.Targets, func(t string) bool { return t == "all" })...)
	}
	switch err := e.Check(); {
	case len(e.Targets) == 0:
		return usagef("--to is missing; choose from %s, or all", strings.Join(emit.Targets(), ", "))
	case err != nil:
		return usageError{err}
	case e.out == "":
		return usagef("--out is missing; it names the folder to write to")
	case cmd.Flags().Changed("bits") && e.bits == 0:
		return usagef("a width is 1 to %d bits, not 0", circuit.MaxBits)
	}
	m, err := models.Load(path)
	if err != nil {
		return err
	}
	q, err := e.quantise(cmd, m)
	if err != nil {
		return usageError{err}
	}
	if e.Label, e.Columns = m.Label, m.Columns; e.path != "" {
		columns, rows, err := circuitColumns(cmd, &e.data, e.path, m)
		if err != nil {
			return err
		}
		e.Change = new(q.Measure(kernels.Auto, columns, rows))
	}
	export, err := emit.New(q, e.Options)
	if err != nil {
		return err
	}
	stale, err := export.Write(e.out)
	if err != nil {
		return err
	}
	if len(stale) > 0 {
		notef(cmd, "left from an earlier export that differs, and no longer verified: %s", strings.Join(stale, ", "))
	}
	if class, ok := q.Constant(); ok {
		notef(cmd, "the circuit is constant: every row is %s", table.Quote(q.Classes[class]))
	}
	for _, i := range q.Saturated() {
		notef(cmd, "the format %v of %s saturates inside the range that the circuit tests", q.Formats[i], table.Quote(q.Inputs[i].Name))
	}
	if e.json {
		return printJSON(cmd, export.Manifest)
	}
	return e.print(cmd, export.Manifest)
}

// quantise applies --bits and --format.
func (e *exportFlags) quantise(cmd *cobra.Command, m *models.Model) (*circuit.Fixed, error) {
	choice, names := circuit.Choice{Bits: e.bits, Inputs: map[string]string{}}, table.Names(m.Inputs())
	for _, pair := range e.formats {
		at := strings.LastIndexByte(pair, '=')
		if at < 0 {
			return nil, fmt.Errorf("--format %q is not NAME=FORMAT, such as pressure=u12", pair)
		}
		name := pair[:at]
		if i := table.NewFinder(names).Find(name); i >= 0 {
			choice.Inputs[names[i]] = pair[at+1:]
		} else if table.NewFinder(m.Columns).Find(name) >= 0 {
			notef(cmd, "the circuit does not read %s, so it needs no format", table.Quote(name))
		} else {
			return nil, fmt.Errorf("--format names %s, but the inputs are %s", table.Quote(name), table.List(names, 40))
		}
	}
	return m.Circuit.Choose(choice)
}

func (e *exportFlags) print(cmd *cobra.Command, m *emit.Manifest) error {
	var text strings.Builder
	for _, target := range emit.Targets() {
		if slices.Contains(e.Targets, target) {
			fmt.Fprintf(&text, "%-8s", target)
			for _, file := range m.Files[target] {
				fmt.Fprint(&text, " ", filepath.Join(e.out, file))
			}
			text.WriteString("\n")
		}
	}
	if m.HasIntegers() {
		bits, formats := 0, make([]string, len(m.Inputs))
		for i, port := range m.Inputs {
			bits, formats[i] = bits+port.Bits, fmt.Sprintf("  %-8v %s\n", port.Format, port.Port)
		}
		fmt.Fprintf(&text, "\nInteger inputs, %d bits in all:\n%s", bits, strings.Join(formats, ""))
		if m.Hardware != nil && m.Hardware.Latency > 0 {
			fmt.Fprintf(&text, "Latency in clock cycles: %d\n", m.Hardware.Latency)
		}
		text.WriteString(quantisation(m.Quantisation))
		if e.bits == 0 && len(e.formats) == 0 && e.path == "" && bits > 0 {
			text.WriteString("The formats fit the training rows tightly: --data counts on other rows, and --bits widens them.\n")
		}
	} else {
		text.WriteString("These targets take raw values, so quantisation changes 0 rows.\n")
	}
	_, err := fmt.Fprint(cmd.OutOrStdout(), text.String())
	return err
}

func quantisation(change circuit.Change) string {
	if change.Exact() {
		return fmt.Sprintf("With integer inputs, %v.\n", change)
	}
	return fmt.Sprintf("With integer inputs, %v; --data gives an exact count.\n", change)
}
