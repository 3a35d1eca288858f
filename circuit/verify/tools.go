package verify

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
)

// bench is one check at work in a scratch folder of its own.
type bench struct {
	*session
	*Result
	ctx context.Context
	dir string
}

// missingTool is the error for something that is not installed.
type missingTool string

func (t missingTool) Error() string { return string(t) + " is not installed" }

// find picks the first of the tools that is on PATH.
func (b *bench) find(tools ...string) error {
	for _, tool := range tools {
		if _, err := exec.LookPath(tool); err == nil {
			b.Tool = tool
			return nil
		}
	}
	return missingTool(strings.Join(tools, " or "))
}

func (b *bench) copyFiles(folder string) error {
	for _, path := range b.manifest.Files[b.Target] {
		data, err := os.ReadFile(filepath.Join(folder, path))
		if err != nil {
			return err
		}
		if err := b.write(filepath.Base(path), data); err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) write(name string, data []byte) error {
	path := filepath.Join(b.dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return os.WriteFile(path, data, 0o600)
}

func (b *bench) read(name string) ([]byte, error) { return os.ReadFile(filepath.Join(b.dir, name)) }

func (b *bench) readJSON(name string, v any) error {
	data, err := b.read(name)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, v)
}

// run runs a command in the scratch folder and returns what it printed, even if it failed.
func (b *bench) run(command ...string) (string, error) {
	var output bytes.Buffer
	cmd := exec.CommandContext(b.ctx, command[0], command[1:]...)
	cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = b.dir, &output, &output, time.Second
	cmd.Env = append(cmd.Environ(), "GOWORK=off", "GOFLAGS=", "GOTOOLCHAIN=local", "GOOS=", "GOARCH=")
	if err := cmd.Run(); err != nil {
		return output.String(), fmt.Errorf("%s: %s", filepath.Base(command[0]), complaint(output.String(), err))
	}
	return output.String(), nil
}

// complaint picks the line of a tool's output that says what went wrong.
func complaint(output string, err error) string {
	const longest = 240
	line := regexp.MustCompile(`(?mi)^(row \d|out_valid |.*error|.*\.(go|vhd):\d).*`).FindString(output)
	if output = strings.TrimSpace(output); line == "" {
		line = output[strings.LastIndexByte(output, '\n')+1:]
	}
	if line == "" {
		return err.Error()
	}
	return strings.ToValidUTF8(line[:min(len(line), longest)], "")
}

// yosys runs a script, after reading the exported Verilog if asked.
func (b *bench) yosys(read bool, script ...string) (string, error) {
	if read {
		script = slices.Concat([]string{"read_verilog " + b.manifest.Name + ".v", "hierarchy -check -top " + b.manifest.Name}, script)
	}
	return b.run("yosys", "-q", "-p", strings.Join(script, "; "))
}
