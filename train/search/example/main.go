// Command climb trains a dendra neuron with an optimiser of its own, from a module of its own.
//
// The go.work beside it points at this copy of dendra. Elsewhere, use go get.
package main

import (
	"context"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/dendra/dendra/tensor/table/read"
	"github.com/dendra/dendra/train"
	"github.com/dendra/dendra/train/search"
)

// climber is an evolution strategy. Each generation redraws a few coordinates in copies of the best point.
type climber struct{ children, changes int }

func (c climber) Minimize(ctx context.Context, p search.Problem) ([]float32, error) {
	random := rand.New(rand.NewPCG(p.Seed, 0))
	points, losses := p.Scatter(c.children), make([]float64, c.children)
	best, least, evaluations := make([]float32, p.Dimensions), math.Inf(1), 0
	score := func() {
		p.Objective.Losses(points, nil, losses) // on the vector kernels, with all the fit's threads
		evaluations += len(losses)
		if loss := slices.Min(losses); loss < least {
			least = loss
			copy(best, points.Row(slices.Index(losses, loss)))
		}
	}
	generation := func() {
		for i := range points.Rows {
			copy(points.Row(i), best)
			for range c.changes {
				points.Row(i)[random.IntN(p.Dimensions)] = p.Low + (p.High-p.Low)*random.Float32()
			}
		}
		score()
	}
	score()
	return p.Run(ctx, generation, func() (int, []float32, float64) { return evaluations, best, least })
}

func main() {
	data, _, err := read.File("sample:wdbc", read.Options{})
	if err != nil {
		log.Fatal(err)
	}
	recipe, err := train.NewRecipe(train.Values{"preset": "paper", "evals": "10000"})
	if err != nil {
		log.Fatal(err)
	}
	fit, err := train.Fit(context.Background(), data, recipe, train.Options{Optimizer: climber{children: 50, changes: 20}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("error %.4f at first and %.4f after %d evaluations\n", fit.Curve[0].Loss, fit.MSE, fit.Curve[len(fit.Curve)-1].Step)
}
