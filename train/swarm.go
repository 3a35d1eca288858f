package train

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/dendra/dendra/kernels"
	"github.com/dendra/dendra/tensor"
	"github.com/dendra/dendra/tensor/table"
	"github.com/dendra/dendra/train/cso"
	"github.com/dendra/dendra/train/fitness"
	"github.com/dendra/dendra/train/prep"
	"github.com/dendra/dendra/train/search"
)

// SwarmSettings is the part of [Recipe] for the optimisers that move a population.
type SwarmSettings struct {
	Swarm int     `setting:"swarm" default:"200" range:"2..1000000" help:"number of particles"`
	Phi   float64 `setting:"phi" default:"0.1" range:"0..10" help:"pull of a loser towards the swarm's mean"`
	Evals int     `setting:"evals" default:"20000" range:"2..2000000000" help:"budget of fitness evaluations for each neuron; the last generation is finished"`
	Bins  int     `setting:"bins" default:"auto" paper:"0" words:"auto" range:"0..64" help:"search on features cut into this many bins, which is quicker and approximate; 0 is exact, and auto takes 64 from 2,000 rows on"`
}

// maxSwarmBytes limits the positions of one swarm. Its velocities take as much again.
const maxSwarmBytes = 2 << 30

func init() {
	m := swarmMethod("cso", 10, func(r Recipe) search.Optimizer { return cso.CSO{Swarm: r.Swarm, Phi: r.Phi} }, "phi")
	m.paper = true
	methods = append(methods, m)
}

// swarmMethod is the method that trains logic dendritic neurons with an optimiser of package search.
func swarmMethod(name string, rank int, optimizer func(Recipe) search.Optimizer, settings ...string) method {
	trainer := func(ctx context.Context, f *fitting, n neuronJob) ([]float32, float64, error) {
		if f.options.Optimizer != nil {
			return searchNeuron(ctx, f, n, f.options.Optimizer)
		}
		return searchNeuron(ctx, f, n, optimizer(f.Recipe))
	}
	return method{
		model: "ldnm", optimizer: name, rank: rank,
		settings: slices.Concat(neuronSettings, []string{"swarm", "evals", "bins"}, settings),
		check: func(r Recipe) error {
			if r.Bins == 1 {
				return settingErrorf("--bins is 1, which leaves nothing to learn from; 0 turns binning off")
			}
			return nil
		},
		fit: func(ctx context.Context, f *fitting) error { return fitNeurons(ctx, f, trainer) },
	}
}

func searchNeuron(ctx context.Context, f *fitting, n neuronJob, optimizer search.Optimizer) ([]float32, float64, error) {
	r, dimensions := f.Recipe, 2*len(n.Features)*n.dendrites
	if err := n.checkSwarm(r); err != nil {
		return nil, 0, err
	}
	var objective *fitness.Objective
	if bins := f.bins(); bins > 0 {
		objective = fitness.NewBinned(ctx, n.Task, bins, n.dendrites, f.options.Kernels, f.workers)
	} else {
		objective = fitness.New(ctx, n.Task, n.dendrites, f.options.Kernels, f.workers)
	}
	start := time.Now()
	best, err := optimizer.Minimize(ctx, search.Problem{
		Objective: objective, Dimensions: dimensions, Low: -paperBound, High: paperBound,
		Evaluations: r.Evals, Seed: n.seed, Kernels: f.options.Kernels, Team: f.workers,
		Report: func(evaluations int, loss float64) { n.report(evaluations, r.Evals, objective.Resting+loss) },
	})
	f.SearchTime += time.Since(start)
	if err != nil {
		return nil, 0, err
	}
	if len(best) != dimensions {
		return nil, 0, fmt.Errorf("the optimiser's best point has %d coordinates, and not %d", len(best), dimensions)
	}
	mse := fitness.MSE(n.Task, best, f.options.Kernels, f.workers)
	if mse > objective.Resting*(1-1e-4) && ctx.Err() == nil {
		f.Notes = append(f.Notes, fmt.Sprintf("the search never left its flat start on %d features; lower --features or raise --evals", len(n.Features)))
	}
	return slices.Clone(best), mse, nil
}

// bins settles --bins. Below binnedRows, making the tables costs more than looking them up saves.
func (f *fitting) bins() int {
	const binnedRows = 2000
	if f.Recipe.Bins == Auto {
		f.Recipe.Bins = 0
		if f.data.Len() >= binnedRows && (f.options.Device == "" || f.options.Device == "cpu") {
			f.Recipe.Bins = kernels.MaxBins
		}
	}
	return f.Recipe.Bins
}

func (n neuronJob) checkSwarm(r Recipe) error {
	if size := 4 * float64(r.Swarm) * float64(tensor.Pad(2*len(n.Features)*n.dendrites)); size > maxSwarmBytes {
		return fmt.Errorf("%d particles of %d features × %d dendrites take %.1f GiB, and the limit is %d GiB; lower --features, --dendrites or --swarm",
			r.Swarm, len(n.Features), n.dendrites, size/(1<<30), maxSwarmBytes>>30)
	}
	return nil
}

// FirstTask prepares the first search that a swarm's recipe would run on a table, for a benchmark
// that drives the optimiser itself.
func FirstTask(t *table.Table, r Recipe) (task *prep.Task, dendrites int, err error) {
	f := newFitting(0, Job{Data: &prep.Data{Table: t}, Recipe: r}, Options{}, nil)
	if f.err != nil {
		return nil, 0, f.err
	}
	order, err := f.classOrder()
	if err != nil {
		return nil, 0, err
	}
	n := f.neuronJob(order[0], nil)
	return n.Task, n.dendrites, n.checkSwarm(r)
}
