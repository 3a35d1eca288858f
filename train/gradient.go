package train

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/dendra/dendra/tensor"
	"github.com/dendra/dendra/train/fitness"
	"github.com/dendra/dendra/train/gradient"
)

// GradientSettings is the part of [Recipe] for bp and adam. They need only the shared settings.
type GradientSettings struct{}

// maxSynapses keeps a worker's partial sums within 256 MiB.
const maxSynapses = 1 << 21

const flatNote = "backpropagation did not lower the error: its start is flat with many features; try fewer --features, or --optimizer adam"

func init() {
	settings := slices.Concat(neuronSettings, []string{"epochs", "rate"})
	fit := func(ctx context.Context, f *fitting) error {
		return fitByGradient(ctx, f, descent(func(p gradient.Plan) (gradient.Engine, error) {
			return gradient.NewCPU(p, f.options.Kernels, f.workers), nil
		}))
	}
	methods = append(methods,
		method{model: "ldnm", optimizer: "adam", rank: 20, settings: settings, fit: fit},
		method{model: "ldnm", optimizer: "bp", rank: 21, paper: true, settings: settings, fit: fit})
}

// fitByGradient is fitNeurons, after Adam has made its own choice of the neuron's size.
func fitByGradient(ctx context.Context, f *fitting, train neuronTrainer) error {
	if r := &f.Recipe; r.Optimizer == "adam" && r.Preset != Paper {
		if r.Features == Auto {
			r.Features = gradient.AdamFeatures
		}
		if r.Dendrites == Auto {
			r.Dendrites = gradient.AdamDendrites(f.data.Len())
		}
	}
	return fitNeurons(ctx, f, train)
}

// gradientPlan returns the recipe's plan for a neuron, and fills in the epochs and the rate if they are auto.
func (f *fitting) gradientPlan(n neuronJob) (gradient.Plan, error) {
	if len(n.Features)*n.dendrites > maxSynapses {
		return gradient.Plan{}, fmt.Errorf("%d features × %d dendrites are more than the limit of %d synapses; lower --features or --dendrites", len(n.Features), n.dendrites, maxSynapses)
	}
	r := &f.Recipe
	fill := func(epochs int, rate float64) {
		if r.Epochs == Auto {
			r.Epochs = epochs
		}
		if r.Rate == Auto {
			r.Rate = rate
		}
	}
	if r.Optimizer == "adam" {
		fill(gradient.AdamEpochs(f.data.Len()), gradient.AdamRate)
		return gradient.Adam(n.Task, n.dendrites, r.Epochs, r.Rate, n.seed), nil
	}
	fill(gradient.PaperEpochs, gradient.BackpropagationRate(f.data.Len()))
	return gradient.Backpropagation(n.Task, n.dendrites, r.Epochs, r.Rate, paperBound, n.seed), nil
}

// descent is the trainer that runs the recipe's plan on an engine.
func descent(newEngine func(gradient.Plan) (gradient.Engine, error)) neuronTrainer {
	return func(ctx context.Context, f *fitting, n neuronJob) ([]float32, float64, error) {
		plan, err := f.gradientPlan(n)
		if err != nil {
			return nil, 0, err
		}
		engine, err := newEngine(plan)
		if err != nil {
			return nil, 0, err
		}
		start, first := time.Now(), 0.0
		point, err := gradient.Descend(ctx, plan, engine, func(step int, loss float64) {
			if n.report(step, plan.Steps(), loss); step == 0 {
				first = loss
			}
		})
		f.SearchTime += time.Since(start)
		if err != nil {
			return nil, 0, err
		}
		final, loss := fitness.New(context.WithoutCancel(ctx), n.Task, n.dendrites, f.options.Kernels, f.workers), []float64{0}
		final.Losses(tensor.Matrix{Rows: 1, Cols: len(point), Stride: len(point), Data: point}, nil, loss)
		mse := final.Resting + loss[0]
		if !plan.Adam && mse > 0.99*first && ctx.Err() == nil && !slices.Contains(f.Notes, flatNote) {
			f.Notes = append(f.Notes, flatNote)
		}
		return point, mse, nil
	}
}
