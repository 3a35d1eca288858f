//go:build cuda && linux

package main

import (
	"math"
	"testing"

	"github.com/dendra/dendra/kernels/cuda/cudatest"
	"github.com/dendra/dendra/tensor/testkit"
	"github.com/dendra/dendra/train"
)

// The peer does the same job if its swarms end as well as dendra's, on average.
func TestJAXDoesTheSameJob(t *testing.T) {
	cudatest.Use(t)
	testkit.Python(t, "jax")
	j := job{Swarms: 12, Repeats: 1, AllowCPU: true}
	if err := j.prepare("sample:wdbc", train.Values{"preset": train.Paper, "features": "2", "swarm": "21", "evals": "300"}); err != nil {
		t.Fatal(err)
	}
	skipping, dense, _, err := j.timeDendra()
	if err != nil {
		t.Fatal(err)
	}
	peer, err := j.timePeer("jax")
	if err != nil {
		t.Fatal(err)
	}
	if !(math.Abs(peer.MSE/skipping.MSE-1) < 0.1 && math.Abs(dense.MSE/skipping.MSE-1) < 0.02) {
		t.Errorf("mean errors: %g, %g with no skips, and %g in JAX", skipping.MSE, dense.MSE, peer.MSE)
	}
}
