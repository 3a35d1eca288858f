package train

import (
	"context"
	"fmt"
	"math"

	"github.com/dendra/dendra/kernels/cuda"
	"github.com/dendra/dendra/tensor/team"
	"github.com/dendra/dendra/train/fitness"
	"github.com/dendra/dendra/train/gradient"
	"github.com/dendra/dendra/train/prep"
	"github.com/dendra/dendra/train/search"
)

// deviceTrainer is a neuronTrainer that needs a card.
type deviceTrainer func(context.Context, *fitting, neuronJob, *cuda.Client) ([]float32, float64, error)

// neuronsOnDevice puts a pipeline such as fitNeurons round a trainer.
func neuronsOnDevice(pipeline func(context.Context, *fitting, neuronTrainer) error, train deviceTrainer) deviceFit {
	return func(ctx context.Context, fs []*fitting, client *cuda.Client) {
		for _, f := range fs {
			f.err = pipeline(ctx, f, func(ctx context.Context, f *fitting, n neuronJob) ([]float32, float64, error) {
				return train(ctx, f, n, client)
			})
		}
	}
}

type deviceTableKey struct{ task *prep.Task }

// DeviceTable returns a task's rows as a GPU takes them, in tiles of similar ones. Its fits share them.
func DeviceTable(t *prep.Task, workers *team.Team) *cuda.Table {
	return prep.Shared(t.Data, deviceTableKey{t}, func() *cuda.Table {
		return packBatches(t, [][]int32{fitness.Order(t, cuda.TileRows, workers)}, workers)
	})
}

func packBatches(t *prep.Task, batches [][]int32, workers *team.Team) *cuda.Table {
	sizes := make([]int, len(batches))
	for b, rows := range batches {
		sizes[b] = len(rows)
	}
	packed, values := cuda.NewTable(len(t.Features), sizes...), make([][]float32, workers.Size())
	workers.Do(len(t.Features), func(worker, i int) {
		for b, rows := range batches {
			values[worker] = t.Values(values[worker], t.Features[i], rows)
			packed.SetFeature(b, i, values[worker])
		}
	})
	for b, rows := range batches {
		for i, row := range rows {
			packed.SetTarget(b, i, t.Positive(row))
		}
	}
	return packed
}

// deviceSwarm is CSO on a card. It leaves the problem's objective alone, since the card has its own.
type deviceSwarm struct {
	*fitting
	neuron neuronJob
	client *cuda.Client
}

func (d deviceSwarm) Minimize(_ context.Context, p search.Problem) ([]float32, error) {
	point, _, err := d.client.Minimize(cuda.Swarm{
		Table: DeviceTable(d.neuron.Task, d.workers), Dendrites: d.neuron.dendrites, Particles: d.Recipe.Swarm, Phi: float32(d.Recipe.Phi),
		Bound: p.High, Evaluations: p.Evaluations, Seed: p.Seed,
	}, p.Report)
	return point, err
}

// swarmOnDevice also compares the card's last error with the CPU's, which has to score the best point anyway.
func swarmOnDevice(ctx context.Context, f *fitting, n neuronJob, client *cuda.Client) ([]float32, float64, error) {
	report, claimed := n.report, math.NaN()
	n.report = func(step, steps int, mse float64) {
		claimed = mse
		report(step, steps, mse)
	}
	point, mse, err := searchNeuron(ctx, f, n, deviceSwarm{f, n, client})
	if err == nil && !(math.Abs(claimed-mse) < 1e-4) {
		err = fmt.Errorf("the GPU gives the best neuron an error of %.6g, but the CPU %.6g; use --device cpu", claimed, mse)
	}
	return point, mse, err
}

// deviceDescent is the gradient.Engine of a card.
type deviceDescent struct {
	*cuda.Descent
	steps []cuda.Step
}

func (d *deviceDescent) Run(_ context.Context, steps []gradient.Step, losses []float64) (int, error) {
	d.steps = d.steps[:0]
	for _, s := range steps {
		d.steps = append(d.steps, cuda.Step(s))
	}
	return d.Descent.Run(d.steps, losses)
}

func (d *deviceDescent) Point(out []float32) error {
	d.Descent.Point(out)
	return nil
}

func descentOnDevice(ctx context.Context, f *fitting, n neuronJob, client *cuda.Client) ([]float32, float64, error) {
	engine := new(deviceDescent)
	defer func() {
		if engine.Descent != nil {
			engine.Close()
		}
	}()
	return descent(func(p gradient.Plan) (_ gradient.Engine, err error) {
		var rows *cuda.Table
		if len(p.Batches) == 1 {
			rows = DeviceTable(p.Task, f.workers)
		} else {
			rows = packBatches(p.Task, p.Batches, f.workers)
		}
		engine.Descent, err = client.NewDescent(rows, p.Start, p.Adam, p.Floor)
		return engine, err
	})(ctx, f, n)
}
