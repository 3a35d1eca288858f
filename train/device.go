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
	"github.com/dendra/dendra/train/team"
)

// deviceFits holds the fit of each optimizer that has device code.
var deviceFits = map[string]func(context.Context, *fitting, *cuda.Client) error{
	"cso":  swarmOnDevice,
	"bp":   descentOnDevice,
	"adam": descentOnDevice,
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
	room := semaphore.NewWeighted(int64(session.Cards()) * cardValues)
	var fits sync.WaitGroup
	for i := 0; i < n && open.Err() == nil; i++ {
		next := job(i)
		size := min(max(next.values(), cardValues/cuda.Batch), cardValues)
		if room.Acquire(open, size) != nil {
			break
		}
		r.lines <- struct{}{}
		fits.Go(func() {
			r.fit(ctx, i, next)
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

func (j Job) values() int64 {
	if j.Data == nil || j.Data.Table == nil {
		return 0
	}
	return int64(j.Data.Len()) * int64(len(j.Data.Table.Columns))
}

func (r *deviceRun) fit(ctx context.Context, index int, job Job) {
	start, workers := time.Now(), team.New(r.lineSize)
	defer workers.Close()
	f, client := newFitting(index, job, r.options, workers), &cuda.Client{Session: r.session, Pause: r.pause}
	if f.Kernels = "cuda"; f.err == nil {
		if err := f.checkDevice(); err != nil {
			r.stop(err)
			return
		}
		f.err = deviceFits[f.method.optimizer](ctx, f, client)
	}
	if _, broken := errors.AsType[*cuda.CardError](f.err); broken && !errors.Is(f.err, cuda.ErrMemory) {
		r.stop(f.err)
		return
	}
	// A fit is charged its share of a card's time, and not the time that it spent beside the others.
	others := client.Waited - client.Used
	f.TrainTime, f.SearchTime = time.Since(start)-others, max(f.SearchTime-others, client.Used)
	result, err := f.finish(ctx)
	r.done(index, result, err)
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
	return nil
}
