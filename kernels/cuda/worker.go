package cuda

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"time"
)

// patience is how long a round waits for the resident jobs that have not called yet.
const patience = time.Millisecond

// worker is the one goroutine that talks to a card for a session.
type worker struct {
	*card
	ctx   context.Context
	calls chan *call
	ended chan struct{}
	load  float64 // the work in a step of the jobs that it has been given

	// broken is the card's first failure. After a fault in a kernel, CUDA refuses every call.
	broken error
	// ready holds the calls of the next round, and waiting those whose jobs have no room yet.
	ready, waiting []*call
	resident       map[*job]bool
	// spare holds the allocations of ended jobs, by size: allocating is slow, and freeing waits for the card.
	spare map[int64][]uint64
	round round
}

func startWorker(ctx context.Context, c *card) *worker {
	w := &worker{card: c, ctx: ctx, calls: make(chan *call, 2*Batch), ended: make(chan struct{}), resident: map[*job]bool{}, spare: map[int64][]uint64{}}
	go w.serve()
	return w
}

func (w *worker) serve() {
	// A context is current on a thread. This one ends with the goroutine, since it stays locked.
	runtime.LockOSThread()
	defer close(w.ended)
	w.round = round{card: w.card, ctx: w.ctx}
	if w.broken = w.blame(w.attach()); w.broken == nil {
		w.round.stage, w.broken = w.allocate(stageBytes)
		defer w.freeAll()
	}
	for w.gather() {
		calls := w.ready[:min(len(w.ready), roundCalls)]
		err := w.broken
		if err == nil {
			if err = w.round.run(calls); err != nil && w.ctx.Err() == nil {
				w.broken = w.blame(err)
				err = w.broken
			}
		}
		for _, c := range calls {
			c.done <- err
		}
		w.ready = append([]*call(nil), w.ready[len(calls):]...)
	}
}

// gather takes calls until a round is due. It returns false once the session is closed.
func (w *worker) gather() bool {
	for len(w.ready) == 0 {
		c, open := <-w.calls
		if !open {
			return false
		}
		w.take(c)
	}
	late := time.After(patience)
	for {
		for len(w.calls) > 0 {
			w.take(<-w.calls)
		}
		if len(w.ready) >= len(w.resident) {
			return true
		}
		select {
		case c := <-w.calls:
			w.take(c)
		case <-late:
			return true
		}
	}
}

func (w *worker) take(c *call) {
	switch {
	case c.steps > 0 && w.resident[c.job]:
		w.ready = append(w.ready, c)
	case c.steps > 0:
		if w.waiting = append(w.waiting, c); len(w.waiting) == 1 {
			w.admit()
		}
	case w.resident[c.job]:
		delete(w.resident, c.job)
		w.spare[c.size] = append(w.spare[c.size], c.base)
		w.admit()
	}
}

// admit makes the waiting jobs resident, in order, as far as there is room. The others wait for a job to end.
func (w *worker) admit() {
	for ; len(w.waiting) > 0; w.waiting = w.waiting[1:] {
		c, err := w.waiting[0], cmp.Or(w.ctx.Err(), w.broken)
		if err == nil {
			c.base, err = w.allocate(c.size)
		}
		if errors.Is(err, ErrMemory) && len(w.resident) > 0 && c.size < w.MemoryBytes {
			return
		}
		if err != nil {
			c.done <- err
			continue
		}
		for _, a := range c.arrays {
			a.address += c.base
		}
		w.resident[c.job], w.ready = true, append(w.ready, c)
	}
}

func (w *worker) allocate(size int64) (address uint64, err error) {
	if spare := w.spare[size]; len(spare) > 0 {
		w.spare[size] = spare[:len(spare)-1]
		return spare[len(spare)-1], nil
	}
	w.freeSpare(mostSpareSizes)
	r := w.MemAlloc(&address, uint64(size))
	if r == errOutOfMemory {
		w.freeSpare(0)
		r = w.MemAlloc(&address, uint64(size))
	}
	var free, total uint64
	if r == errOutOfMemory && w.MemGetInfo(&free, &total) == success {
		return 0, w.blame(fmt.Errorf("%w: %s more are needed, and %s of %s are free", ErrMemory, mebibytes(size), mebibytes(int64(free)), mebibytes(int64(total))))
	}
	return address, w.blame(w.failure("allocating memory", r))
}

// mostSpareSizes keeps a sweep over many shapes from hoarding the card's memory.
const mostSpareSizes = 64

// freeSpare frees the spare allocations if they have more than so many sizes. An error here would
// be that of a broken card, which the next round reports.
func (w *worker) freeSpare(sizes int) {
	if len(w.spare) <= sizes {
		return
	}
	for _, addresses := range w.spare {
		for _, address := range addresses {
			w.MemFree(address)
		}
	}
	clear(w.spare)
}

func (w *worker) freeAll() {
	w.freeSpare(0)
	for j := range w.resident {
		w.MemFree(j.base)
	}
	if w.round.stage != 0 {
		w.MemFree(w.round.stage)
	}
}
