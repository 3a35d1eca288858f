// Package team runs rounds of small tasks on workers that stay warm between rounds.
//
// A generation of a swarm lasts far less than it takes to wake a thread, so idle workers spin for a
// moment before they sleep. The package imports nothing else from dendra.
package team

import (
	"cmp"
	"os"
	"runtime"
	"strconv"
	"sync/atomic"
	"time"
)

// patience is how long an idle worker spins.
const patience = 200 * time.Microsecond

// Team is a fixed set of workers, of which the goroutine that calls Do is worker 0.
// A nil *Team is that goroutine alone.
type Team struct {
	shares []share
	task   func(worker, task int)
	_      [64]byte
	round  atomic.Int64 // negative once closed
	_      [64]byte
	left   atomic.Int64
}

// share is one worker's range of tasks, on cache lines of its own.
type share struct {
	span   atomic.Uint64 // the next task in the low half, the end in the high half
	asleep atomic.Bool
	wake   chan struct{}
	_      [104]byte
}

// Budget returns the number of workers for a requested thread count: all CPUs for 0, and never
// more than the process may use. The Go runtime takes that from the CPU affinity and the cgroup
// quota. Slurm's allotment counts too, since a cluster need not enforce it.
func Budget(threads int) int {
	budget := runtime.GOMAXPROCS(0)
	allotted, _ := strconv.Atoi(cmp.Or(os.Getenv("SLURM_CPUS_PER_TASK"), os.Getenv("SLURM_CPUS_ON_NODE")))
	for _, limit := range []int{threads, allotted} {
		if limit > 0 {
			budget = min(budget, limit)
		}
	}
	return budget
}

// New starts a team of the given size, which must be closed.
func New(size int) *Team {
	if size <= 1 {
		return nil
	}
	t := &Team{shares: make([]share, size)}
	for worker := 1; worker < size; worker++ {
		t.shares[worker].wake = make(chan struct{}, 1)
		go t.serve(worker)
	}
	return t
}

// Size is the number of workers.
func (t *Team) Size() int {
	if t == nil {
		return 1
	}
	return len(t.shares)
}

// Close ends the workers.
func (t *Team) Close() {
	if t != nil {
		t.round.Store(-1)
		t.rouse()
	}
}

// Do calls task for each number below tasks and returns when all are done. Each worker starts on
// its own run of neighbouring tasks and then helps the others. Do allocates nothing, so a caller
// that makes its closure once does not either. Calls must not nest or overlap.
func (t *Team) Do(tasks int, task func(worker, task int)) {
	if t == nil || tasks <= 1 {
		for i := range tasks {
			task(0, i)
		}
		return
	}
	t.task = task
	t.left.Store(int64(tasks))
	for worker, size := 0, len(t.shares); worker < size; worker++ {
		t.shares[worker].span.Store(uint64(tasks*(worker+1)/size)<<32 | uint64(tasks*worker/size))
	}
	t.round.Add(1)
	t.rouse()
	t.work(0)
	for spins := 1; t.left.Load() > 0; spins++ {
		if spins > 1<<20 {
			time.Sleep(20 * time.Microsecond)
		}
	}
}

func (t *Team) rouse() {
	for i := range t.shares {
		if s := &t.shares[i]; s.asleep.Load() && s.asleep.Swap(false) {
			s.wake <- struct{}{}
		}
	}
}

// work runs tasks until none is unclaimed. A claim keeps the round open, and so t.task in place.
func (t *Team) work(worker int) {
	done := int64(0)
	for i := range t.shares {
		s := &t.shares[(worker+i)%len(t.shares)]
		for span := s.span.Load(); uint32(span) < uint32(span>>32); span = s.span.Load() {
			if s.span.CompareAndSwap(span, span+1) {
				t.task(worker, int(uint32(span)))
				done++
			}
		}
	}
	if done > 0 {
		t.left.Add(-done)
	}
}

func (t *Team) serve(worker int) {
	for seen := int64(0); seen >= 0; {
		seen = t.await(&t.shares[worker], seen)
		t.work(worker)
	}
}

// await returns the number of the round once it differs from seen.
func (t *Team) await(s *share, seen int64) int64 {
	for start := time.Now(); ; {
		for range 1 << 10 {
			if round := t.round.Load(); round != seen {
				return round
			}
		}
		if time.Since(start) > patience {
			s.asleep.Store(true)
			if t.round.Load() == seen || !s.asleep.Swap(false) {
				<-s.wake
			}
		}
	}
}
