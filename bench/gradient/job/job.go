// Package job is the random problem and the clock that the gradient benchmarks share.
//
// It may import everything below cmd and bench.
package job

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/dendra/dendra/kernels"
	"github.com/dendra/dendra/tensor/table"
	"github.com/dendra/dendra/tensor/team"
	"github.com/dendra/dendra/train/gradient"
	"github.com/dendra/dendra/train/prep"
)

// Rate is the learning rate on the mean error.
const Rate = 0.1

// Shape is the size of a job.
type Shape struct {
	Rows      int `json:"rows"`
	Features  int `json:"features"`
	Dendrites int `json:"dendrites"`
}

// Job is a neuron from the paper's start, and uniform rows with random targets.
type Job struct {
	Shape
	X             [][]float32
	Target, Point []float32
}

// New returns the same job for the same shape. It needs at least 2 rows.
func New(rows, features, dendrites int) Job {
	j, random := Job{Shape: Shape{rows, features, dendrites}}, rand.New(rand.NewPCG(1, 2))
	for row := range rows {
		x := make([]float32, features)
		for i := range x {
			if x[i] = random.Float32(); row < 2 { // so that scaling changes nothing
				x[i] = float32(row)
			}
		}
		j.X, j.Target = append(j.X, x), append(j.Target, float32(row%2))
	}
	for range 2 * features * dendrites {
		j.Point = append(j.Point, 3*random.Float32()-1.5)
	}
	return j
}

// FromFlags adds -rows, -features and -dendrites, parses the command line, and returns that job.
func FromFlags() (Job, error) {
	rows, features := flag.Int("rows", 569, "number of rows"), flag.Int("features", 16, "number of features")
	dendrites := flag.Int("dendrites", 0, "number of dendrites (default: twice the features)")
	flag.Parse()
	if *dendrites == 0 {
		*dendrites = 2 * *features
	}
	if *rows < 2 || *features < 1 || *dendrites < 2 {
		return Job{}, errors.New("a job needs at least 2 rows, 1 feature and 2 dendrites")
	}
	return New(*rows, *features, *dendrites), nil
}

// Engine returns a function that takes one step of dendra's backpropagation, with no dendrite skipped,
// and returns the fitness before it.
func (j Job) Engine(set kernels.Set, workers *team.Team) (func() (float64, error), error) {
	var classes []string
	for _, target := range j.Target {
		classes = append(classes, fmt.Sprint(target))
	}
	t, err := table.FromRows(nil, j.X, classes)
	if err != nil {
		return nil, err
	}
	plan := gradient.Backpropagation((&prep.Data{Table: t}).Task(1, nil, j.Features, workers), j.Dendrites, 1, Rate/float64(j.Rows), 0, 0)
	plan.Start, plan.Floor = j.Point, kernels.Dense
	engine, steps, losses := gradient.NewCPU(plan, set, workers), []gradient.Step{plan.Step(0)}, []float64{0}
	return func() (float64, error) {
		_, err := engine.Run(context.Background(), steps, losses)
		return losses[0], err
	}, nil
}

// Result is one line of a benchmark's output.
type Result struct {
	Peer string `json:"peer"`
	// Seconds is the median time of a call, with its gradient and update if it has them. MSE is what
	// the first call returned.
	Seconds float64 `json:"seconds_per_evaluation"`
	MSE     float64 `json:"mse"`
	Shape
}

// Time calls f once to warm up, and then for half a second and at least 3 times.
func (j Job) Time(peer string, f func() (float64, error)) (Result, error) {
	first, err := f()
	var times []float64
	for began := time.Now(); err == nil && (len(times) < 3 || time.Since(began) < time.Second/2); {
		start := time.Now()
		_, err = f()
		times = append(times, time.Since(start).Seconds())
	}
	if err != nil {
		return Result{}, err
	}
	slices.Sort(times)
	return Result{Peer: peer, Seconds: times[len(times)/2], MSE: first, Shape: j.Shape}, nil
}
