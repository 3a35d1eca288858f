package emit

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dendra/dendra/circuit"
)

const (
	manifestSuffix  = ".manifest.json"
	circuitSuffix   = ".circuit.json"
	manifestVersion = 1
)

// Manifest describes an export. It is stored as NAME.manifest.json, beside NAME.circuit.json.
type Manifest struct {
	Comment string `json:"comment"`
	Version int    `json:"version"`
	Name    string `json:"name"`
	Label   string `json:"label,omitempty"`
	// Classes holds the label of each class index.
	Classes []string `json:"classes"`
	Inputs  []Port   `json:"inputs"`
	// Hardware is nil unless there is Verilog or VHDL.
	Hardware *Hardware `json:"hardware,omitempty"`
	// SumBits holds the proven width of each sum.
	SumBits      []int          `json:"sum_bits,omitempty"`
	Quantisation circuit.Change `json:"quantisation"`
	Cost         circuit.Cost   `json:"cost"`
	// Files lists each target's files, from the manifest's folder.
	Files   map[string][]string `json:"files"`
	Columns []string            `json:"training_columns,omitempty"`
}

// Port describes an integer input. A number x is given as ⌊x × 2^FractionBits⌋, held within Min to Max.
type Port struct {
	Name         string         `json:"name"`
	Port         string         `json:"port"`
	Format       circuit.Format `json:"format"`
	Bits         int            `json:"bits"`
	Signed       bool           `json:"signed"`
	FractionBits int            `json:"fraction_bits"`
	Min          int64          `json:"min"`
	Max          int64          `json:"max"`
	// Missing is what to give for a missing value or an unseen category.
	Missing int64 `json:"missing"`
	// Categories holds the category that each integer stands for.
	Categories []string `json:"categories,omitempty"`
}

// Hardware describes the module's other ports and its timing.
type Hardware struct {
	Output     string `json:"output"`
	OutputBits int    `json:"output_bits"`
	// Latency is the number of clock cycles from a row to its class, and 0 if there is no clock.
	Latency int `json:"latency"`
	// The ports of a pipeline. It takes a row at each rising edge. Reset is synchronous and active high.
	Clock    string `json:"clock,omitempty"`
	Reset    string `json:"reset,omitempty"`
	InValid  string `json:"in_valid,omitempty"`
	OutValid string `json:"out_valid,omitempty"`
}

type storedCircuit struct {
	Comment string           `json:"comment"`
	Circuit *circuit.Circuit `json:"circuit"`
}

func (j *job) manifest() *Manifest {
	m := &Manifest{
		Comment: marker, Version: manifestVersion, Name: j.Name, Label: j.Label, Classes: j.Classes, Inputs: []Port{},
		Quantisation: j.Recall(), Cost: j.Cost(), Files: map[string][]string{}, Columns: j.Columns,
	}
	if j.Change != nil {
		m.Quantisation = *j.Change
	}
	for i, f := range j.Formats {
		in, r := j.Inputs[i], f.Range()
		m.Inputs = append(m.Inputs, Port{in.Name, j.ports[i], f, f.Bits, f.Signed, f.Shift, r.Low, r.High, j.Missing[i], in.Categories})
	}
	for s := range j.Sums {
		m.SumBits = append(m.SumBits, j.SumBits(s))
	}
	if slices.Contains(j.Targets, "verilog") || slices.Contains(j.Targets, "vhdl") {
		m.Hardware = &Hardware{Output: "out_class", OutputBits: j.ClassBits(), Latency: j.hardware().latency}
		if h := m.Hardware; j.Pipeline {
			h.Clock, h.Reset, h.InValid, h.OutValid = "clk", "rst", "in_valid", "out_valid"
		}
	}
	return m
}

func (m *Manifest) marshal() ([]byte, error) {
	var text bytes.Buffer
	out := json.NewEncoder(&text)
	out.SetEscapeHTML(false)
	out.SetIndent("", "  ")
	err := out.Encode(m)
	return text.Bytes(), err
}

// Manifests returns the path of each manifest in a folder, and an error if it has none.
func Manifests(dir string) (paths []string, err error) {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), manifestSuffix) {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	if err == nil && len(paths) == 0 {
		err = fmt.Errorf("%s holds no export: it has no file named *%s", dir, manifestSuffix)
	}
	return paths, err
}

// Open reads a manifest and the circuit that was exported with it.
func Open(path string) (*Manifest, *circuit.Fixed, error) {
	m, stored := new(Manifest), storedCircuit{}
	if err := readJSON(path, m); err != nil {
		return nil, nil, err
	}
	if m.Version < 1 || m.Version > manifestVersion {
		return nil, nil, fmt.Errorf("%s has version %d, and this dendra reads up to %d", path, m.Version, manifestVersion)
	}
	if err := checkName(m.Name); err != nil {
		return nil, nil, fmt.Errorf("%s: %w", path, err)
	}
	if err := readJSON(filepath.Join(filepath.Dir(path), m.Name+circuitSuffix), &stored); err != nil {
		return nil, nil, err
	}
	q, err := m.fit(stored.Circuit)
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", path, err)
	}
	return m, q, nil
}

func readJSON(path string, v any) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(text, v); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// fit quantises a circuit as the manifest says, and checks that the manifest is true of it.
func (m *Manifest) fit(c *circuit.Circuit) (*circuit.Fixed, error) {
	if err := c.Validate(); err != nil {
		return nil, err
	}
	q, err := c.Quantise(each(m.Inputs, func(p Port) circuit.Format { return p.Format }))
	if err != nil {
		return nil, err
	}
	want := (&job{Fixed: q, ports: Ports(c)}).manifest()
	said, _ := json.Marshal([]any{m.Classes, m.Inputs})
	if truth, _ := json.Marshal([]any{want.Classes, want.Inputs}); !bytes.Equal(said, truth) {
		return nil, fmt.Errorf("its classes or inputs are not those of %s", m.Name+circuitSuffix)
	}
	for target, files := range m.Files {
		if !slices.Contains(Targets(), target) || len(files) == 0 || slices.ContainsFunc(files, func(f string) bool { return !filepath.IsLocal(f) }) {
			return nil, fmt.Errorf("its target %q is unknown or has no files in its folder", target)
		}
		if (target == "verilog" || target == "vhdl") && m.Hardware == nil {
			return nil, fmt.Errorf("it lists %s but describes no hardware", target)
		}
	}
	return q, nil
}

// HasIntegers reports whether any of the targets takes integer inputs.
func (m *Manifest) HasIntegers() bool { return m.Hardware != nil || m.Files["c"] != nil }
