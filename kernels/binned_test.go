package kernels

import (
	"math"
	"testing"

	"pgregory.net/rapid"

	"github.com/dendra/dendra/tensor/testkit"
)

// On features with few values the bins lose nothing, so what is left is the error of the tables.
func TestBinnedLossIsNearTheOracle(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c := drawNeuron(t, rapid.IntRange(1, 24), 0.1, 1.5)
		count := rapid.IntRange(2, MaxBins).Draw(t, "bins")
		bins := NewBins(c.features, count)
		blocks := []*Block{bins.NewBlock(len(c.rows))}
		for i := range c.features {
			column := make([]float32, len(c.rows))
			for row, x := range c.rows {
				x[i] = float32(math.Round(float64(x[i])*float64(count-1))) / float32(count-1)
				column[row] = x[i]
			}
			bins.SetFeature(i, blocks, func(int) []float32 { return column })
		}
		// Each row's V may be off by 2.2 % for each synapse, 4 % for the power, and the faint dendrites.
		allowed, spread := 0.0, 1.04*math.Pow(1.022, float64(c.features))
		for row, x := range c.rows {
			blocks[0].SetTarget(row, c.positive[row], 1)
			v := testkit.Membrane(c.point, x)
			allowed += testkit.Output(v*spread+faint) - testkit.Output(v/spread-3*faint) + 1e-6
		}
		blocks[0].codes = testkit.Guarded(t, blocks[0].codes)
		want, first := testkit.Fitness(c.point, c.rows, c.positive)*float64(len(c.rows)), 0.0
		for i, set := range Available() {
			loss := c.evaluator(t, set).BinnedLoss(bins, blocks)
			if got := loss + blocks[0].RestingLoss(); !(math.Abs(got-want) <= allowed/2) {
				t.Fatalf("%s: %v, want %v ± %v", set, got, want, allowed/2)
			}
			if i == 0 {
				first = loss
			} else if set != Go && loss != first {
				t.Fatalf("%s gives %v, and %s %v", set, loss, Available()[0], first)
			}
		}
	})
}
