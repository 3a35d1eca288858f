package gradient

import (
	"github.com/dendra/dendra/kernels"
	"github.com/dendra/dendra/tensor"
	"github.com/dendra/dendra/train/prep"
)

// Backpropagation is the paper's plan. Weights and thresholds start uniform in ±bound, and each epoch
// is one step of rate times the gradient of the error summed over all rows.
//
// With many features that start is so flat that nothing moves, as the paper reports.
func Backpropagation(t *prep.Task, dendrites, epochs int, rate float64, bound float32, seed uint64) Plan {
	size := 2 * len(t.Features) * dendrites
	start := tensor.Aligned[float32](tensor.Pad(size))
	kernels.Auto.Uniform(start, kernels.Key(seed, 0, 0), -bound, bound)
	onMean := rate * float64(len(t.Rows))
	// A step raises log Z by at most Z × growth. Below the floor, a dendrite could not grow by a
	// tenth in the whole descent, and all such dendrites together do not show in the error.
	const steepest = kernels.Slope * 4.0 / 27 // of a row's error in V
	growth := onMean * steepest * kernels.Slope * kernels.Slope * 2 * float64(len(t.Features))
	return Plan{
		Task: t, Dendrites: dendrites, Start: start[:size], Batches: [][]int32{t.Rows}, Epochs: epochs,
		Floor: min(0.1/(growth*float64(epochs)), 1e-6/float64(dendrites)),
		Step:  func(int) Step { return Step{AdamStep: kernels.AdamStep{Rate: float32(onMean)}} },
	}
}
