package train

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/dendra/dendra/kernels/cuda"
	"github.com/dendra/dendra/tensor/team"
)

// A deviceFit is given the jobs that its method can fit together, and sets err in those that fail.
type deviceFit func(context.Context, []*fitting, *cuda.Client)

// deviceFits holds the fit of each optimizer that has device code.
var deviceFits = map[string]deviceFit{
	"cso":     neuronsOnDevice(fitNeurons, swarmOnDevice),
	"bp":      neuronsOnDevice(fitByGradient, descentOnDevice),
	"adam":    neuronsOnDevice(fitByGradient, descentOnDevice),
	"offline": relaxOnDevice,
}

// cardValues is about how many values the tables of one card's fits may hold together. It bounds the
// host's memory, and tables that large fill a card anyway.
const cardValues = 1 << 27

// deviceRun is one call of FitAll on GPUs. Each fit is a goroutine, so that hundreds can wait for a card
// together. It holds one of the lines while it works on the CPU, and gives it up while it waits.
type deviceRun struct {
	session  *cuda.Session
	options  Options
	lines    chan struct{}
	lineSize int
	done     func(int, *Result, error)
	// stop ends the handing out of jobs, with the error that FitAll is to return.
	stop context.CancelCauseFunc
}

// fitAllOnDevice is FitAll for the cards. A card that fails and a method that cannot run there are no
// fault of a job's. They end the run, and done is not called for the jobs that they hit.
func fitAllOnDevice(ctx context.Context, n int, job func(int) Job, o Options, done func(int, *Result, error)) error {
	if o.Device != "cuda" {
		return settingErrorf("there is no --device %q; choose cpu or cuda", o.Device)
	}
	if o.Optimizer != nil {
		return settingErrorf("an optimiser of your own runs on the CPU; leave the device out")
	}
	session, err := cuda.Open(ctx, n)
	if err != nil {
		return fmt.Errorf("--device cuda: %w", err)
	}
	defer session.Close()
	open, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	threads := team.Budget(o.Threads)
	lines := max(1, min(threads, n))
	r := &deviceRun{session, o, make(chan struct{}, lines), threads / lines, done, stop}
	room := semaphore.NewWeighted(int64(len(session.Cards())) * cardValues)
	var fits sync.WaitGroup
	for q := (&queue{n: n, job: job, lines: lines}); open.Err() == nil; {
		first, jobs := q.take()
		size := min(max(values(jobs), cardValues/cuda.Batch), cardValues)
		if jobs == nil || room.Acquire(open, size) != nil {
			break
		}
		r.lines <- struct{}{}
		fits.Go(func() {
			r.fit(ctx, first, jobs)
			<-r.lines
			room.Release(size)
		})
	}
	fits.Wait()
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return context.Cause(open)
}

// values counts the cells of the first job's training rows. Jobs that are fitted together take turns or share.
func values(jobs []Job) int64 {
	if jobs == nil || jobs[0].Data == nil || jobs[0].Data.Table == nil {
		return 0
	}
	return int64(jobs[0].Data.Len()) * int64(len(jobs[0].Data.Table.Columns))
}

// fit fits jobs of one method.
func (r *deviceRun) fit(ctx context.Context, first int, jobs []Job) {
	start, workers := time.Now(), team.New(r.lineSize)
	defer workers.Close()
	var all, sound []*fitting
	for i, job := range jobs {
		f := newFitting(first+i, job, r.options, workers)
		if f.Kernels, all = "cuda", append(all, f); f.err != nil {
			continue
		}
		if err := f.checkDevice(); err != nil {
			r.stop(err)
			return
		}
		sound = append(sound, f)
	}
	client := &cuda.Client{Session: r.session, Pause: r.pause}
	if sound != nil {
		deviceFits[sound[0].method.optimizer](ctx, sound, client)
	}
	// A fit is charged its share of a card's time, and not the time that it spent beside the others.
	each, others := time.Since(start)/time.Duration(len(all)), (client.Waited-client.Used)/time.Duration(len(all))
	for _, f := range all {
		if _, broken := errors.AsType[*cuda.CardError](f.err); broken && !errors.Is(f.err, cuda.ErrMemory) {
			r.stop(f.err)
			continue
		}
		f.TrainTime, f.SearchTime = each-others, max(f.SearchTime-others, 0)
		result, err := f.finish(ctx)
		r.done(f.job, result, err)
	}
}

func (r *deviceRun) pause() (resume func()) {
	<-r.lines
	return func() { r.lines <- struct{}{} }
}

// checkDevice refuses a recipe that has no device code.
func (f *fitting) checkDevice() error {
	if deviceFits[f.method.optimizer] == nil {
		return settingErrorf("--optimizer %s has no code for --device cuda; use --device cpu, or --optimizer %s",
			f.method.optimizer, orList(slices.Sorted(maps.Keys(deviceFits))))
	}
	if f.method.takes("bins") && f.Recipe.Bins > 0 {
		return settingErrorf("--bins %d has no code for --device cuda, which searches on the exact rows; leave it out", f.Recipe.Bins)
	}
	return nil
}
