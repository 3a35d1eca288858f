package search

import (
	"context"
	"errors"
	"math"
)

// Run is the loop of an optimiser that has scored its first generation. It calls step for each further
// one until the budget is spent or ctx is cancelled, reports each, and returns what Minimize must.
// state gives the evaluations so far, and the best point and its loss.
func (p Problem) Run(ctx context.Context, step func(), state func() (evaluations int, best []float32, loss float64)) ([]float32, error) {
	for {
		evaluations, best, loss := state()
		if math.IsInf(loss, 1) {
			return nil, errors.Join(ctx.Err(), errors.New("no point has been scored"))
		}
		if p.Report(evaluations, loss); evaluations >= p.Evaluations || ctx.Err() != nil {
			return best, nil
		}
		step()
	}
}
