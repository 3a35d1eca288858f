package gradient

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/dendra/dendra/kernels"
	"github.com/dendra/dendra/train/prep"
)

const (
	beta1, beta2, epsilon = 0.9, 0.99, 1e-8
)

// AdamEpochs is the number of epochs that suits Adam on so many rows.
func AdamEpochs(rows int) int {
	return (1500 + batchCount(rows) - 1) / batchCount(rows)
}

func batchCount(rows int) int {
	size := blockRows * min(max(2, rows/(256*blockRows)), 32)
	return (rows + size - 1) / size
}

// Adam is the plan of Kingma and Ba's optimiser.
func Adam(t *prep.Task, dendrites, epochs int, rate float64, seed uint64) Plan {
	random := rand.New(rand.NewPCG(seed, 0))
	p := Plan{Task: t, Dendrites: dendrites, Start: boxes(t, dendrites, random), Batches: [][]int32{t.Rows}, Epochs: epochs, Adam: true, Floor: 1e-6 / float64(dendrites)}
	batches := batchCount(len(t.Rows))
	if batches > 1 {
		rows := slices.Clone(t.Rows)
		random.Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
		p.Batches = make([][]int32, batches)
		for i := range p.Batches {
			p.Batches[i] = rows[len(rows)*i/batches : len(rows)*(i+1)/batches]
			slices.Sort(p.Batches[i])
		}
	}
	steps := float64(p.Steps())
	grow, from := 3.0, 0.5
	p.Step = func(t int) Step {
		done := float64(t) / steps
		root := math.Sqrt(1 - math.Pow(beta2, float64(t+1)))
		growth, scale := 1.0, 1.0
		if done >= from {
			growth, scale = math.Exp(grow/(steps*(1-from))), math.Exp(0.5*grow*(done-from)/(1-from))
		}
		return Step{Batch: t % batches, AdamStep: kernels.AdamStep{
			Rate:    float32(rate * scale * min(1, 10*(1-done)) * root / (1 - math.Pow(beta1, float64(t+1)))),
			Epsilon: float32(epsilon * root), Beta1: beta1, Beta2: beta2, Growth: float32(growth),
		}}
	}
	return p
}

func boxes(t *prep.Task, dendrites int, random *rand.Rand) []float32 {
	features := len(t.Features)
	point := make([]float32, 2*features*dendrites)
	w, q := point[:features*dendrites], point[features*dendrites:]
	for i := range q {
		q[i] = -float32(math.Log(4*float64(features)) / kernels.Slope)
	}
	var positives, negatives []int32
	for _, row := range t.Rows {
		if t.Positive(row) {
			positives = append(positives, row)
		} else {
			negatives = append(negatives, row)
		}
	}
	var buffer [2]float32
	for j := range dendrites {
		inside := positives[random.IntN(len(positives))]
		for range 4 {
			i := random.IntN(features)
			x := t.Values(buffer[:], t.Features[i], []int32{inside, negatives[random.IntN(len(negatives))]})
			weight := float32(math.Copysign(2, float64(x[0]-x[1])))
			w[i*dendrites+j], q[i*dendrites+j] = weight, weight*(x[0]+x[1])/2
		}
	}
	return point
}
