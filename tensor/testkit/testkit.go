// Package testkit holds what the tests of every layer share: outside tools, real data and guarded
// buffers. Only tests import it, and it may import only tensor.
package testkit

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Missing ends a test that lacks something which CI installs: it skips, or in CI it fails.
func Missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatalf("%s is not installed", what)
	}
	t.Skipf("%s is not installed", what)
}

// Tool returns the path of a program on PATH, or calls Missing.
func Tool(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Missing(t, name)
	}
	return path
}

// Python returns the path of python3 if it has the modules, or calls Missing.
func Python(t testing.TB, modules ...string) string {
	t.Helper()
	python := Tool(t, "python3")
	for _, module := range modules {
		if exec.Command(python, "-c", "import "+module).Run() != nil {
			Missing(t, "the Python module "+module)
		}
	}
	return python
}

// Data returns the path of a file in the folder that DENDRA_DATA names. Without that it skips.
func Data(t testing.TB, name string) string {
	t.Helper()
	folder := os.Getenv("DENDRA_DATA")
	if folder == "" {
		t.Skip("DENDRA_DATA is not set")
	}
	return filepath.Join(folder, name)
}
