//go:build cuda && linux

package main

import (
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/dendra/dendra/kernels/cuda/cudatest"
)

// TestCUDAScripts runs testdata/cuda with the stand-in as the driver.
func TestCUDAScripts(t *testing.T) {
	folder := cudatest.Build(t)
	testscript.Run(t, testscript.Params{Dir: "testdata/cuda", Setup: func(env *testscript.Env) error {
		env.Setenv("LD_LIBRARY_PATH", folder)
		return nil
	}})
}
