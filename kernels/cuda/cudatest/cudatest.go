//go:build cuda && linux

// Package cudatest builds the stand-in for NVIDIA's driver, which runs the kernels' source on the CPU.
// Only tests import it, and it may import only tensor.
package cudatest

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
	"testing"

	"github.com/ebitengine/purego"

	"github.com/dendra/dendra/tensor/testkit"
)

// Real reports whether DENDRA_GPU is set, which makes the tests use the machine's own driver.
func Real() bool { return os.Getenv("DENDRA_GPU") != "" }

// NeedStandIn skips a test that is not for a real GPU, since it needs the sources or the stand-in's counts.
func NeedStandIn(t testing.TB) {
	t.Helper()
	if Real() {
		t.Skip("DENDRA_GPU is set")
	}
}

// Source returns the path of a file, given from the folder of package cuda.
func Source(name string) string {
	_, here, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(here), "..", name)
}

// Compile runs g++ with the real cuda.h, which it finds beside nvcc, and the stand-in's hardware.h.
func Compile(t testing.TB, arguments ...string) {
	t.Helper()
	NeedStandIn(t)
	compiler := testkit.Tool(t, "g++")
	nvcc, err := filepath.EvalSymlinks(testkit.Tool(t, "nvcc"))
	if err != nil {
		t.Fatal(err)
	}
	// Reading the sources makes the go command test again when one changes.
	for _, pattern := range []string{"src/*", "cudatest/standin/*"} {
		sources, _ := filepath.Glob(Source(pattern))
		for _, source := range sources {
			if _, err := os.ReadFile(source); err != nil {
				t.Fatal(err)
			}
		}
	}
	flags := []string{"-std=c++17", "-Wall", "-Werror", "-ffp-contract=off", "-fcf-protection=none", "-I", Source("cudatest/standin"), "-I", Source("src")}
	targets, _ := filepath.Glob(filepath.Join(filepath.Dir(nvcc), "../targets/*/include"))
	for _, folder := range append(targets, filepath.Join(filepath.Dir(nvcc), "../include")) {
		flags = append(flags, "-isystem", folder)
	}
	if output, err := exec.Command(compiler, append(flags, arguments...)...).CombinedOutput(); err != nil {
		t.Fatalf("g++: %v\n%s", err, output)
	}
}

// Build returns a folder that holds the stand-in as libcuda.so.1, for a child's LD_LIBRARY_PATH.
// standin/driver.cpp lists the variables that set it up.
func Build(t testing.TB) (folder string) {
	t.Helper()
	folder = t.TempDir()
	Compile(t, "-O2", "-march=native", "-shared", "-fPIC", "-fvisibility-inlines-hidden", "-Wl,-Bsymbolic,-soname,libcuda.so.1",
		"-o", filepath.Join(folder, "libcuda.so.1"), Source("cudatest/standin/driver.cpp"))
	return folder
}

var (
	loading    sync.Mutex
	takeCounts func(*Counts)
)

// Use makes the stand-in this process's driver, unless Real: the loader takes a library that it already
// has for any of the same name. There are two cards, each with 4 MiB for the jobs of one session.
func Use(t testing.TB) {
	t.Helper()
	loading.Lock()
	defer loading.Unlock()
	if takeCounts == nil && !Real() {
		library, err := purego.Dlopen(filepath.Join(Build(t), "libcuda.so.1"), purego.RTLD_NOW)
		if err != nil {
			t.Fatal(err)
		}
		purego.RegisterLibFunc(&takeCounts, library, "standin_counts")
	}
}

// Counts is what the stand-in has seen.
type Counts struct {
	Exponentials, Launches int64
	// Widest is the most jobs in one launch.
	Widest int64
	// Allocated is the memory in use now.
	Allocated int64
}

// Take returns the counts since it was last called. They are 0 on a real GPU.
func Take() Counts {
	counts := new(Counts)
	if !Real() {
		takeCounts(counts)
	}
	return *counts
}
