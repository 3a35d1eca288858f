package models

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2/maybe"

	"github.com/dendra/dendra/circuit"
)

// FormatVersion is the version of the model files that this release writes. It reads every earlier one.
const FormatVersion = 1

// MaxFileSize is the size in bytes of the largest model file.
const MaxFileSize = 256 << 20

const formatName = "dendra-model"

// file is the layout of a model file.
type file struct {
	Format   string           `json:"format"`
	Version  int              `json:"version"`
	Checksum string           `json:"checksum,omitempty"`
	Label    string           `json:"label"`
	Columns  []string         `json:"columns,omitempty"`
	Recipe   json.RawMessage  `json:"recipe,omitempty"`
	Circuit  *circuit.Circuit `json:"circuit"`
	Kind     string           `json:"kind,omitempty"`
	Neuron   json.RawMessage  `json:"neuron,omitempty"`
}

// Load reads a model file.
func Load(path string) (*Model, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	m, err := Read(f)
	if err != nil && !errors.As(err, new(*fs.PathError)) {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return m, err
}

// Read reads a model file's content. The model that it returns is valid.
func Read(r io.Reader) (*Model, error) {
	data, err := readObject(r)
	if err != nil {
		return nil, err
	}
	if err := checkEnvelope(data); err != nil {
		return nil, err
	}
	m, err := decode(data)
	if err != nil {
		return nil, fmt.Errorf("the model file is damaged: %w", err)
	}
	return m, nil
}

var errNotModel = errors.New("this is not a dendra model file")

// readObject reads what may be a JSON object, and refuses anything else from its first bytes.
func readObject(r io.Reader) ([]byte, error) {
	var all bytes.Buffer
	content := func() []byte { return bytes.TrimSpace(bytes.TrimPrefix(all.Bytes(), []byte("\ufeff"))) }
	for _, size := range []int64{4096, MaxFileSize - 4096 + 1} {
		if _, err := all.ReadFrom(io.LimitReader(r, size)); err != nil {
			return nil, err
		}
		if len(content()) == 0 {
			return nil, errors.New("the model file is empty")
		} else if content()[0] != '{' {
			return nil, errNotModel
		}
	}
	if all.Len() > MaxFileSize {
		return nil, fmt.Errorf("a model file holds at most %d MiB", MaxFileSize>>20)
	}
	return content(), nil
}

// checkEnvelope checks what every version of the format shares.
func checkEnvelope(data []byte) error {
	var head struct{ Format, Version, Checksum any }
	if err := json.Unmarshal(data, &head); err != nil {
		var syntax *json.SyntaxError
		if !errors.As(err, &syntax) || syntax.Offset >= int64(len(data)) {
			return errors.New("the model file is cut short")
		}
		return fmt.Errorf("the model file is damaged: line %d: %w", 1+bytes.Count(data[:syntax.Offset], []byte("\n")), err)
	}
	version, _ := head.Version.(float64)
	switch {
	case head.Format != formatName:
		return errNotModel
	case version > FormatVersion:
		return fmt.Errorf("the model file has format version %v, from a newer dendra; this one reads up to version %d", version, FormatVersion)
	case version < 1:
		return errors.New("the model file is damaged: it has no format version")
	case head.Checksum == nil:
		return nil
	}
	if sum, err := checksum(data); err != nil {
		return fmt.Errorf("the model file is damaged: %w", err)
	} else if sum != head.Checksum {
		return errors.New(`the model file was altered after it was saved; if that was on purpose, delete its "checksum" line`)
	}
	return nil
}

func decode(data []byte) (*Model, error) {
	var f file
	if err := unmarshalStrict(data, &f); err != nil {
		return nil, err
	}
	m := &Model{Label: f.Label, Columns: f.Columns, Circuit: f.Circuit}
	if f.Recipe != nil {
		var err error
		if m.Recipe, err = marshal(f.Recipe); err != nil {
			return nil, err
		}
	}
	if f.Kind != "" || f.Neuron != nil {
		empty, known := kinds[f.Kind]
		if !known {
			return nil, fmt.Errorf("this dendra knows no neuron of kind %q", f.Kind)
		}
		m.Neuron = empty()
		if err := unmarshalStrict(f.Neuron, m.Neuron); err != nil {
			return nil, fmt.Errorf("neuron: %w", err)
		}
	}
	return m, m.Validate()
}

// Write writes the model as JSON. Equal models give equal bytes.
func (m *Model) Write(w io.Writer) error {
	data, err := m.encode()
	if err == nil {
		_, err = w.Write(data)
	}
	return err
}

// Save writes the model to a file. A file that exists is replaced in one step or left as it was.
func (m *Model) Save(path string) error {
	data, err := m.encode()
	if err != nil {
		return err
	}
	// A link stays a link, and a device or a pipe is written to, never replaced.
	target, write := path, maybe.WriteFile
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		write = os.WriteFile
	} else if linked, err := filepath.EvalSymlinks(path); err == nil {
		target = linked
	}
	if err = write(target, data, 0o666); err == nil {
		return nil
	}
	// The cause alone is kept, since the rest may name a temporary file.
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return fmt.Errorf("cannot save the model to %s: %w", path, err)
}

func (m *Model) encode() ([]byte, error) {
	err := m.Validate()
	if err != nil {
		return nil, fmt.Errorf("the model is not valid: %w", err)
	}
	f := file{Format: formatName, Version: FormatVersion, Label: m.Label, Columns: m.Columns, Recipe: m.Recipe, Circuit: m.Circuit}
	if m.Neuron != nil {
		if f.Kind = m.Neuron.Kind(); kinds[f.Kind] == nil {
			return nil, fmt.Errorf("a model file cannot hold a neuron of kind %q", f.Kind)
		}
		if f.Neuron, err = marshal(m.Neuron); err != nil {
			return nil, err
		}
	}
	data, err := marshal(f)
	if err != nil {
		return nil, err
	}
	if f.Checksum, err = checksum(data); err != nil {
		return nil, err
	}
	if data, err = marshal(f); err != nil {
		return nil, err
	}
	if data = append(layOut(nil, data, 0), '\n'); len(data) > MaxFileSize {
		return nil, fmt.Errorf("the model needs %d MiB, and a model file holds at most %d", len(data)>>20, MaxFileSize>>20)
	}
	return data, nil
}
