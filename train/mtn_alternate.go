package train

import (
	"context"
	"fmt"

	"github.com/dendra/dendra/models/mtn"
	"github.com/dendra/dendra/tensor"
	"github.com/dendra/dendra/tensor/table"
	"github.com/dendra/dendra/train/relax"
	"github.com/dendra/dendra/train/relax/alternate"
)

// fitAlternating trains the binary-valued neuron.
func (j *mtnJob) fitAlternating(ctx context.Context) (*mtn.Model, error) {
	const defaultEpochs = 30
	r := &j.Recipe
	if len(j.ranked) != 2 {
		return nil, fmt.Errorf("a neuron that alternates takes two classes, and %s has %d; leave out --alternate and --thresholds, or add --neurons",
			table.Quote(j.data.Table.Label.Name), len(j.ranked))
	}
	if r.Epochs == Auto {
		r.Epochs = defaultEpochs
	}
	best, err := alternate.Search(ctx, alternate.Plan{
		Trainer: j.trainer, Classes: [2]int(j.ranked), Thresholds: max(r.Thresholds, 0),
		Start: j.means(j.trainer.Design).Line(j.ranked).Weights, Restarts: r.Restarts, Seed: uint64(r.Seed),
		Task: func(start relax.Neuron) *relax.Task {
			task := &relax.Task{Epochs: r.Epochs, Schedule: relax.Schedule(r.Schedule), Best: true}
			for i := range tensor.Lanes {
				task.Learners = append(task.Learners, j.learner(start, i))
			}
			return task
		},
		Report: func(tried int, wrong float64) { j.Curve = append(j.Curve, Point{tried, wrong}) },
	})
	if err != nil {
		return nil, err
	}
	return j.single(best), nil
}
