package sweep

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/dendra/dendra/tensor/team"
	"github.com/dendra/dendra/train"
	"github.com/dendra/dendra/train/cv"
)

// Estimate is the measured cost of the trials that a study lacks.
type Estimate struct {
	// Trials counts those that are to start, and Fits their fits. With halving, Fits is an average.
	Trials int `json:"trials"`
	Fits   int `json:"fits"`
	// Seconds is the time that they take on Threads cores, and Bytes the memory of the process.
	Seconds float64 `json:"seconds"`
	Threads int     `json:"threads"`
	Bytes   uint64  `json:"bytes"`
	// PerSecond is how many trials finish in a second.
	PerSecond float64 `json:"trials_per_second"`
	// Timed counts the fits that were run to find out, whole or in part.
	Timed int `json:"timed_fits"`
}

// probeTime is how long an estimate measures, unless no fit has got anywhere by then.
const probeTime = 2 * time.Second

// Estimate times a sample of the study's fits for a few seconds. It writes nothing. If the number of
// trials is open, it is for those that fit in before o.Until.
func (s *Study) Estimate(ctx context.Context, o Options) (*Estimate, error) {
	allowed := time.Until(o.Until).Seconds()
	if err := s.Prepare(); err != nil {
		return nil, err
	}
	db, err := s.Results()
	if err != nil {
		return nil, err
	}
	defer db.Close()
	tallies, err := db.Tallies(s.Rungs())
	if err != nil {
		return nil, err
	}
	e, target, shards := &Estimate{Threads: team.Budget(o.Threads)}, s.Target(o), max(o.Shard.Count, 1)
	for rung, count := range s.expected(target) {
		left := (max(count-tallies[rung].Results, 0) + shards - 1) / shards
		if rung == 0 {
			e.Trials = left
		}
		if left == 0 {
			continue
		}
		fits := left * len(s.scorer.parts)
		each, timed, err := s.probe(ctx, target, rung, fits, o.Options)
		if err != nil {
			return nil, err
		}
		e.Fits, e.Seconds, e.Timed = e.Fits+fits, e.Seconds+each*float64(fits), e.Timed+timed
	}
	if e.Seconds > 0 {
		e.PerSecond = float64(e.Trials) / e.Seconds
	}
	if share := max(allowed, 0) / e.Seconds; !o.Until.IsZero() && share < 1 {
		e.Trials, e.Fits, e.Seconds = int(share*float64(e.Trials)), int(share*float64(e.Fits)), share*e.Seconds
	}
	// A short probe has seen few of the preparations that some dozen trials on every split would make.
	e.Bytes = s.scorer.heap.peak(float64(min(e.Fits, 24*len(s.scorer.parts))) / float64(max(e.Timed, 1)))
	return e, nil
}

// probe returns the wall time of an average fit at a rung, in seconds. Neighbouring fits come from
// different trials, so that even a few sample the space, and the unfinished ones count by their progress.
func (s *Study) probe(ctx context.Context, trials, rung, fits int, o train.Options) (each float64, timed int, err error) {
	running, stop := context.WithCancel(ctx)
	defer stop()
	var mutex sync.Mutex
	var work, took float64
	var failure error
	type started struct {
		part  *cv.Part
		share float64
	}
	jobs, start, parts, sound := map[int]*started{}, time.Now(), len(s.scorer.parts), false
	advance := func(i int, share float64) {
		mutex.Lock()
		defer mutex.Unlock()
		if j := jobs[i]; j != nil && running.Err() == nil {
			work, j.share, took = work+share-j.share, share, time.Since(start).Seconds()
			if enough := probeTime.Seconds() / float64(s.Rungs()); took > enough && work >= 4 || took > 4*enough && work > 0 {
				stop()
			}
		}
	}
	o.Progress = advance
	err = train.FitAll(running, min(fits, batchFits), func(i int) train.Job {
		recipe, err := train.NewRecipe(s.Trial(i%trials, rung))
		if err != nil {
			recipe = train.Recipe{}
		}
		job, part := s.scorer.job(recipe, (i+i/trials)%parts)
		mutex.Lock()
		defer mutex.Unlock()
		jobs[i] = &started{part: part}
		timed++
		return job
	}, s.scorer.ready(o), func(i int, result *train.Result, err error) {
		mutex.Lock()
		part := jobs[i].part
		mutex.Unlock()
		_, err = part.Score(result, err, o.Kernels, cv.Scoring{CircuitOnly: true})
		advance(i, 1)
		mutex.Lock()
		defer mutex.Unlock()
		if delete(jobs, i); err == nil || running.Err() != nil {
			sound = true
		} else {
			failure = err
		}
	})
	switch {
	case ctx.Err() != nil:
		return 0, 0, ctx.Err()
	case err != nil && !errors.Is(err, context.Canceled):
		return 0, 0, err
	case !sound:
		return 0, 0, fmt.Errorf("every fit that was tried failed: %w", failure)
	}
	return took / work, timed, nil
}
