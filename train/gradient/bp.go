package gradient

import (
	"github.com/dendra/dendra/kernels"
	"github.com/dendra/dendra/tensor"
	"github.com/dendra/dendra/train/prep"
)

// PaperEpochs is the length of the paper's descent.
const PaperEpochs = 10000

// BackpropagationRate is the learning rate for so many rows, since the paper gives none.
//
// The summed error's curvature grows with the rows, so a stable rate falls with them. Leaving the flat
// start takes the largest rate that is stable. Above about 10/rows, the first dendrite to wake
// overshoots and dies.
func BackpropagationRate(rows int) float64 { return 8 / float64(rows) }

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
	// tenth in the whole descent.
	const steepest = kernels.Slope * 4.0 / 27 // of a row's error in V
	growth := onMean * steepest * kernels.Slope * kernels.Slope * 2 * float64(len(t.Features))
	return Plan{
		Task: t, Dendrites: dendrites, Start: start[:size], Batches: [][]int32{t.Rows}, Epochs: epochs,
		Floor: min(0.1/(growth*float64(epochs)), unseen/float64(dendrites)),
		Step:  func(int) Step { return Step{AdamStep: kernels.AdamStep{Rate: float32(onMean)}} },
	}
}
