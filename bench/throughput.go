// Package bench measures dendra. This package times the swarm engine on the machine that runs it;
// its sub-folders hold the programs that compare dendra with its peers and rerun the papers.
//
// It may import every dendra package. The command imports it, so it must not link Gorgonia.
package bench

import (
	"context"
	"slices"
	"time"

	"github.com/dendra/dendra/kernels"
	"github.com/dendra/dendra/tensor/team"
	"github.com/dendra/dendra/train/fitness"
	"github.com/dendra/dendra/train/prep"
	"github.com/dendra/dendra/train/search"
)

// Search is a swarm search to be timed.
type Search struct {
	Task        *prep.Task
	Dendrites   int
	Optimizer   search.Optimizer
	Evaluations int
	// Repeats is how often it is run, with seeds from 1. A run ends after the generation in which Limit passes.
	Repeats int
	Limit   time.Duration
}

// Rate is the speed of a search on one configuration, with the swarm's update included.
type Rate struct {
	Kernels  string `json:"kernels"`
	Threads  int    `json:"threads"`
	Skipping bool   `json:"skipping"`
	// Median, Low and High are in evaluations a second.
	Median float64 `json:"evaluations_per_second"`
	Low    float64 `json:"slowest"`
	High   float64 `json:"fastest"`
	// Synapses is the median in synapse-rows a second. It is 0 with skipping, which leaves most out.
	Synapses float64 `json:"synapse_rows_per_second,omitempty"`
	// Cut says that a run ended at the time limit.
	Cut bool `json:"cut_short"`
}

// Time runs the search on a kernel set and a number of threads.
func (s Search) Time(ctx context.Context, set kernels.Set, threads int, skipping bool) (Rate, error) {
	workers := team.New(threads)
	defer workers.Close()
	objective := fitness.New(ctx, s.Task, s.Dendrites, set, workers)
	objective.Dense = !skipping
	rate := Rate{Kernels: set.Resolve().String(), Threads: threads, Skipping: skipping}
	synapses, rates := len(s.Task.Features)*s.Dendrites, make([]float64, s.Repeats)
	for i := range rates {
		run, stop := context.WithCancel(ctx)
		start := time.Now()
		_, err := s.Optimizer.Minimize(run, search.Problem{
			Objective: objective, Dimensions: 2 * synapses, Low: -fitness.Bound, High: fitness.Bound,
			Evaluations: s.Evaluations, Seed: uint64(i + 1), Kernels: set, Team: workers,
			Report: func(evaluations int, _ float64) {
				elapsed := time.Since(start)
				if run.Err() == nil {
					rates[i] = float64(evaluations) / elapsed.Seconds()
				}
				if elapsed > s.Limit && evaluations < s.Evaluations {
					rate.Cut = true
					stop()
				}
			},
		})
		stop()
		if ctx.Err() != nil {
			return rate, ctx.Err()
		} else if err != nil {
			return rate, err
		}
	}
	slices.Sort(rates)
	rate.Low, rate.Median, rate.High = rates[0], rates[len(rates)/2], rates[len(rates)-1]
	if !skipping {
		rate.Synapses = rate.Median * float64(synapses) * float64(len(s.Task.Rows))
	}
	return rate, nil
}

// ThreadCounts lists 1, 2, 4 and so on, and then most.
func ThreadCounts(most int) (counts []int) {
	for n := 1; n < most; n *= 2 {
		counts = append(counts, n)
	}
	return append(counts, most)
}
