// Package train fits models to tables. A [Recipe] says what to learn and [Options] where to run;
// [Fit] makes one model and [FitAll] many.
//
// One table, recipe and seed give one model, whatever the thread count, and on AVX-512 and AVX2 alike.
//
// It may import tensor, kernels, circuit and models. Its sub-packages each hold one algorithm, or,
// from cv on, run many fits.
package train

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/dendra/dendra/kernels"
	"github.com/dendra/dendra/models"
	"github.com/dendra/dendra/tensor/table"
	"github.com/dendra/dendra/tensor/team"
	"github.com/dendra/dendra/train/prep"
	"github.com/dendra/dendra/train/search"
)

// Options says where and how a fit runs. The zero value uses every core and the fastest kernels.
type Options struct {
	Threads int
	Kernels kernels.Set
	// Device is "cpu" or "cuda". Empty means "cpu".
	Device string
	// Progress, if set, is told what share of a job is done, often and from any goroutine.
	Progress func(job int, done float64)
	// Optimizer, if set, searches in place of the swarm that the recipe names. Under FitAll its
	// Minimize is called from several goroutines at once.
	Optimizer search.Optimizer
	// ScoreOnly leaves out what only showing and exporting a model need, for fits that are just scored.
	ScoreOnly bool
}

// Result is a trained model and the record of its training.
type Result struct {
	Model *models.Model
	// Recipe is the job's recipe with the choices that were left to the method filled in.
	Recipe Recipe
	// MSE is the training fitness, Σ (T − O)² / (2·rows).
	MSE float64
	// Curve is the course of the method's own loss.
	Curve []Point
	// TrainTime is all the fitting, and SearchTime the optimiser's part of it.
	TrainTime, SearchTime time.Duration
	// Kernels names the instruction set or device that ran the search.
	Kernels string
	// Notes holds what the user should know, such as a search that ended at its budget.
	Notes []string
	// Interrupted says that the context was cancelled, and the model is the best found until then.
	Interrupted bool
}

// Point is the loss after some steps: evaluations of a swarm, or epochs.
type Point struct {
	Step int     `json:"step"`
	Loss float64 `json:"loss"`
}

// Fit trains a model on all rows of a table. If ctx is cancelled once there is a model, Fit returns
// that, marked as interrupted.
func Fit(ctx context.Context, t *table.Table, r Recipe, o Options) (result *Result, err error) {
	job := Job{Data: &prep.Data{Table: t}, Recipe: r}
	if stopped := FitAll(ctx, 1, func(int) Job { return job }, o, func(_ int, r *Result, e error) { result, err = r, e }); result == nil && err == nil {
		return nil, stopped
	}
	return result, err
}

// fitting is one job under way. A method reads the job from it, and writes the result to it.
type fitting struct {
	Result
	data    *prep.Data
	options Options // with its kernels resolved
	workers *team.Team
	method  method
	job     int
	err     error
}

// newFitting checks a job. The fitting has err set if the job cannot run.
func newFitting(index int, job Job, o Options, workers *team.Team) *fitting {
	f := &fitting{data: job.Data, options: o, workers: workers, job: index}
	f.Recipe, f.Kernels = job.Recipe, o.Kernels.String()
	if f.err = errors.Join(job.Recipe.Validate(), prep.Shared(job.Data, checkKey{}, func() error { return checkData(job.Data) })); f.err != nil {
		return f
	}
	f.method, f.err = job.Recipe.method(nil)
	f.Recipe.Optimizer = f.method.optimizer
	f.Model = &models.Model{Label: job.Data.Table.Label.Name, Columns: job.Data.Table.Source}
	if o.Optimizer != nil && !f.method.takes("evals") {
		f.err = settingErrorf("an optimiser of your own needs the recipe of a swarm, such as cso, and not %s", f.method.optimizer)
	}
	return f
}

type checkKey struct{}

func checkData(d *prep.Data) error {
	t := d.Table
	if err := t.Validate(); err != nil {
		return err
	}
	if t.Label == nil || len(t.Columns) == 0 || d.Len() == 0 {
		return errors.New("training needs rows, a label and at least one other column")
	}
	for class, count := range d.Counts() {
		if count == d.Len() {
			return fmt.Errorf("every training row has %s = %s; training needs two classes", table.Quote(t.Label.Name), table.Quote(t.Label.Names[class]))
		}
	}
	return nil
}

// progress reports the share of the fit that is done.
func (f *fitting) progress(done float64) {
	if f.options.Progress != nil {
		f.options.Progress(f.job, min(done, 1))
	}
}

// finish does what follows every method, and returns the outcome.
func (f *fitting) finish(ctx context.Context) (*Result, error) {
	if f.err != nil {
		return nil, f.err
	}
	start, c := time.Now(), f.Model.Circuit
	f.Interrupted = ctx.Err() != nil
	c.Simplify()
	if !f.options.ScoreOnly {
		columns, _, err := f.data.Table.Bind(c.Fields())
		if err != nil {
			return nil, err
		}
		for i := range columns {
			columns[i] = table.Gather(nil, columns[i], f.data.Rows)
		}
		c.Calibrate(f.options.Kernels, columns, f.data.Labels())
	}
	var err error
	f.Model.Recipe, err = json.Marshal(f.Recipe)
	f.TrainTime += time.Since(start)
	f.progress(1)
	result := f.Result // a copy, so that keeping it does not keep the prepared data
	return &result, err
}
