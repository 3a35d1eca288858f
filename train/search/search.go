// Package search is the contract between an optimiser and what it optimises: many points in, many
// losses out. An optimiser knows nothing of dendrites, and may live in another module.
//
// It may import tensor and kernels.
package search

import (
	"context"

	"github.com/dendra/dendra/kernels"
	"github.com/dendra/dendra/tensor"
	"github.com/dendra/dendra/tensor/team"
)

// Objective scores a batch of points, using all the workers that the fit has.
type Objective interface {
	// Losses sets losses[i] to the loss of points.Row(i), for each i in which, or for every row if
	// which is nil. Once the fit is cancelled it returns at once, with +Inf.
	Losses(points tensor.Matrix, which []int32, losses []float64)
}

// Estimator is an Objective that is quicker when it may be less exact.
type Estimator interface {
	Objective
	// Estimate is like Losses, but each loss is only within slack[i] of the one that Losses gives.
	// The slack is roughly as large as the tolerance, and 0 means that the two are equal.
	// It takes one or more equal copies of the points, and worker w reads copy w modulo their number.
	Estimate(copies []tensor.Matrix, which []int32, tolerance float64, losses, slack []float64)
}

// Problem is one minimisation in a box.
type Problem struct {
	Objective  Objective
	Dimensions int
	// Low and High bound every coordinate.
	Low, High float32
	// Evaluations is the budget of losses.
	Evaluations int
	Seed        uint64
	Kernels     kernels.Set
	// Team holds the fit's workers. They are free between calls of the objective.
	Team *team.Team
	// Report is to be called after each generation, with the evaluations and the best loss so far.
	Report func(evaluations int, best float64)
}

// Optimizer searches for the point of least loss.
type Optimizer interface {
	// Minimize returns the best point that it found. When ctx is cancelled it returns the best so
	// far without an error, or the context's error if it has scored none.
	Minimize(ctx context.Context, p Problem) (best []float32, err error)
}

// Scatter returns n points drawn uniformly from the box. They depend only on the seed.
func (p Problem) Scatter(n int) tensor.Matrix {
	points := tensor.NewMatrix(n, p.Dimensions)
	p.Team.Do(n, func(_, i int) { p.Kernels.Uniform(points.Padded(i), kernels.Key(p.Seed, 0, i), p.Low, p.High) })
	return points
}
