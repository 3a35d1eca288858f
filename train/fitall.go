package train

import (
	"context"
	"sync"
	"time"

	"github.com/dendra/dendra/tensor/team"
	"github.com/dendra/dendra/train/prep"
)

// Job is one fit. Jobs that point to the same Data share its preparation.
type Job struct {
	Data   *prep.Data
	Recipe Recipe
}

// FitAll runs the jobs numbered 0 to n−1 within one budget of threads. Many jobs get a core each,
// or share its lanes; few get several cores each. No result depends on that.
//
// It calls job once for each number, in order and one call at a time, just before the fit starts.
// It calls done with each outcome, on the goroutine that made it, so several calls can run at once.
// A failed job does not stop the others. When ctx is cancelled, the running jobs end as in [Fit], no
// more start, and FitAll returns the context's error.
func FitAll(ctx context.Context, n int, job func(i int) Job, o Options, done func(i int, r *Result, err error)) error {
	if err := o.Kernels.Check(); err != nil {
		return err
	}
	o.Kernels = o.Kernels.Resolve()
	if o.Device != "" && o.Device != "cpu" {
		return fitAllOnDevice(ctx, n, job, o, done)
	}
	threads := team.Budget(o.Threads)
	q := &queue{n: n, job: job, lines: min(threads, n)}
	var lines sync.WaitGroup
	for line := range q.lines {
		lines.Go(func() {
			workers := team.New((threads + line) / q.lines)
			defer workers.Close()
			for ctx.Err() == nil {
				first, jobs := q.take()
				if jobs == nil {
					return
				}
				run(ctx, first, jobs, o, workers, done)
			}
		})
	}
	lines.Wait()
	return ctx.Err()
}

// queue hands out jobs in order.
type queue struct {
	sync.Mutex
	n, lines int
	job      func(int) Job
	next     int
	peeked   *Job // job next, if it has been made
}

// take returns the next job, and those after it that its method can fit together with it.
func (q *queue) take() (first int, jobs []Job) {
	q.Lock()
	defer q.Unlock()
	first = q.next
	var lead method
	for room := 1; len(jobs) < room && q.next < q.n; q.next++ {
		if q.peeked == nil {
			q.peeked = new(q.job(q.next))
		}
		m, _ := q.peeked.Recipe.method(nil)
		if jobs == nil {
			lead, room = m, max(1, min(m.together, (q.n+q.lines-1)/q.lines))
		} else if m.optimizer != lead.optimizer {
			break
		}
		jobs, q.peeked = append(jobs, *q.peeked), nil
	}
	return first, jobs
}

// run fits jobs of one method on one team.
func run(ctx context.Context, first int, jobs []Job, o Options, workers *team.Team, done func(int, *Result, error)) {
	start := time.Now()
	var all, sound []*fitting
	for i, job := range jobs {
		f := newFitting(first+i, job, o, workers)
		if all = append(all, f); f.err == nil {
			sound = append(sound, f)
		}
	}
	if len(sound) == 1 {
		sound[0].err = sound[0].method.fit(ctx, sound[0])
	} else if len(sound) > 1 {
		sound[0].method.fitTogether(ctx, sound)
	}
	each := time.Since(start) / time.Duration(len(all))
	for _, f := range all {
		f.TrainTime = each
		result, err := f.finish(ctx)
		done(f.job, result, err)
	}
}
