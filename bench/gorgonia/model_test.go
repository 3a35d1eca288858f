//go:build !cuda

package main

import (
	"math"
	"testing"

	"github.com/dendra/dendra/bench/gradient/job"
)

// A comparison of times means something only if all do the same work.
func TestGraphsTakeTheEnginesSteps(t *testing.T) {
	j := job.New(200, 4, 6)
	for _, build := range []builder{composed, withOp} {
		m, err := newModel(j, build, true)
		if err != nil {
			t.Fatal(err)
		}
		step, err := j.Engine(0, nil)
		if err != nil {
			t.Fatal(err)
		}
		last := 1.0
		for i := range 10 {
			got, err := m.run()
			want, _ := step()
			if err != nil || math.Abs(got-want) > 1e-5 || want > last-1e-4 {
				t.Fatalf("step %d: the graph has %v (%v), and the engine %v after %v", i, got, err, want, last)
			}
			last = want
		}
	}
}
