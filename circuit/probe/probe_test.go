package probe_test

import (
	"math"
	"slices"
	"testing"

	"github.com/dendra/dendra/circuit"
	"github.com/dendra/dendra/circuit/circuittest"
	"github.com/dendra/dendra/circuit/probe"
)

func TestRowsCatchEveryMovedThreshold(t *testing.T) {
	for _, shape := range []circuittest.Shape{
		{Decision: circuit.RuleList, Classes: 3, Inputs: 20, Comparators: 60, Dendrites: 15, Literals: 4},
		{Decision: circuit.Vote, Classes: 5, Inputs: 12, Comparators: 90, Dendrites: 40, Literals: 3},
		{Decision: circuit.RuleList, Classes: 2, Inputs: 12, Comparators: 2, Dendrites: 2, Literals: 1, Sums: 2, Degree: 1},
	} {
		c := shape.Circuit(3)
		rows, reach := probe.Numbers(c)
		if reach.Pinned != len(c.Comparators) {
			t.Errorf("%+v: %+v", shape, reach)
		}
		classes := make([]int, len(rows))
		for r, row := range rows {
			classes[r] = c.Trace(row).Class
		}
		for i, k := range c.Comparators {
			for _, step := range []int64{-1, 1} {
				moved := *c
				moved.Comparators = slices.Clone(c.Comparators)
				moved.Comparators[i].Level += step
				moved.Comparators[i].Threshold = math.Nextafter32(k.Threshold, float32(math.Inf(int(step))))
				e, caught := circuit.NewEvaluator(&moved, 0), false
				for r := 0; r < 2*reach.Pinned && !caught; r++ {
					caught = e.Row(rows[r]) != classes[r]
				}
				if !caught {
					t.Errorf("%+v: no row notices comparator %d moving by %d", shape, i, step)
				}
			}
		}
	}
}
