package gradient

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/dendra/dendra/kernels"
	"github.com/dendra/dendra/train/prep"
)

// AdamRate is a learning rate that suits [Adam] on any table, since its steps do not scale with the gradient.
const AdamRate = 0.02

const (
	beta1, beta2, epsilon = 0.9, 0.99, 1e-8
	// adamSteps is the length of a descent whose epochs are not given.
	adamSteps = 1500
	// sharpening is the factor by which the second half of a descent scales the weights and thresholds.
	sharpening = 20
	// The weight decay is decayRows/rows, as that of a fixed prior would be, and at most maxDecay.
	decayRows, maxDecay = 150, 0.3
)

// AdamFeatures is the number of features that [Adam] keeps. It needs no selection to leave its start, and
// selection loses the features that tell the class only together, so this just bounds the time.
const AdamFeatures = 64

// AdamDendrites is the number of dendrites that suits [Adam] on so many rows.
func AdamDendrites(rows int) int { return min(max(8, int(math.Sqrt(float64(rows)))), 32) }

// AdamEpochs is the number of epochs that suits [Adam] on so many rows.
func AdamEpochs(rows int) int { return (adamSteps + batchCount(rows) - 1) / batchCount(rows) }

// batchCount makes batches of 768 rows, and of up to 12,288 on tables that still give 256 of them.
func batchCount(rows int) int {
	size := blockRows * min(max(2, rows/(256*blockRows)), 32)
	return (rows + size - 1) / size
}

// Adam is the plan of Kingma and Ba's optimiser, on batches that are dealt once, at random. It starts
// from [boxes], which have a gradient however many features there are.
//
// In the first half of the descent w and q decay, which keeps a small table from being learnt by heart.
//
// A circuit keeps only each synapse's threshold q/w, so it agrees with a neuron whose synapses are steep.
// The second half therefore scales w and q up together, a little in each step, and
// the rate by the root of that. The last tenth takes the rate down to 0.
func Adam(t *prep.Task, dendrites, epochs int, rate float64, seed uint64) Plan {
	random := rand.New(rand.NewPCG(seed, 0))
	p := Plan{
		Task: t, Dendrites: dendrites, Start: boxes(t, dendrites, random), Batches: deal(t.Rows, random),
		Epochs: epochs, Adam: true, Floor: unseen / float64(dendrites),
	}
	steps, batches := p.Steps(), len(p.Batches)
	half := steps / 2
	shrink := float32(1 / (1 + float64(rate*min(decayRows/float64(len(t.Rows)), maxDecay))))
	growth := math.Pow(sharpening, 1/float64(max(half, 100))) // a very short descent could not adapt to more
	p.Step = func(t int) Step {
		s := Step{Batch: t % batches, AdamStep: kernels.AdamStep{Beta1: beta1, Beta2: beta2, Growth: shrink}}
		r := rate * min(1, 10*float64(steps-t)/float64(steps))
		if t >= half {
			s.Growth, r = float32(growth), r*math.Pow(growth, float64(t-half)/2)
		}
		root := math.Sqrt(1 - math.Pow(beta2, float64(t+1)))
		s.Rate, s.Epsilon = float32(r*root/(1-math.Pow(beta1, float64(t+1)))), float32(epsilon*root)
		return s
	}
	return p
}

// deal divides rows into batches. Each run of as many rows as there are batches gives one to each, so
// that a batch covers the whole table evenly and is read in order.
func deal(rows []int32, random *rand.Rand) [][]int32 {
	batches := make([][]int32, batchCount(len(rows)))
	order := make([]int, len(batches))
	for i := range batches {
		order[i], batches[i] = i, make([]int32, 0, (len(rows)+len(batches)-1)/len(batches))
	}
	for run := range slices.Chunk(rows, len(batches)) {
		random.Shuffle(len(order), func(i, j int) { order[i], order[j] = order[j], order[i] })
		for i, row := range run {
			batches[order[i]] = append(batches[order[i]], row)
		}
	}
	return batches
}
