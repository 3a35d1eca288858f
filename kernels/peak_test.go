package kernels

import (
	"math"
	"testing"
	"time"

	"github.com/dendra/dendra/tensor"
)

// BenchmarkPeak times the dense kernel in turn with bare multiply-adds, of which a synapse needs 5.
func BenchmarkPeak(b *testing.B) {
	const features, dendrites, rows, rounds = 16, 32, 6 * Tile, 10_000
	for _, set := range Available() {
		b.Run(set.String(), func(b *testing.B) {
			block, d := NewBlock(features, rows), NewDendrites(set, features, dendrites)
			point, values := make([]float32, 2*features*dendrites), make([]float32, 14*tensor.Lanes)
			set.Uniform(block.x, 1, 0, 1)
			set.Uniform(point, 2, -1.5, 1.5)
			set.Uniform(values, 3, -0.9, 0.9)
			d.Load(point)
			kernel, peak := math.Inf(1), math.Inf(1)
			for b.Loop() {
				start := time.Now()
				d.sum(block, d.all)
				middle := time.Now()
				set.multiplyAdds(values, rounds)
				kernel, peak = min(kernel, middle.Sub(start).Seconds()), min(peak, time.Since(middle).Seconds())
			}
			synapses, multiplyAdds := features*dendrites*rows/kernel, 12*tensor.Lanes*rounds/peak
			b.ReportMetric(synapses/1e9, "Gsynapse-rows/s")
			b.ReportMetric(multiplyAdds/1e9, "Gfma/s")
			b.ReportMetric(100*5*synapses/multiplyAdds, "%peak")
		})
	}
}
