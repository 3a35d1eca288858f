package team

import (
	"runtime"
	"sync/atomic"
	"testing"
	"time"
)

func TestEveryTaskRunsOnceOnAFreeWorker(t *testing.T) {
	for _, size := range []int{1, 2, 5} {
		workers := New(size)
		busy := make([]atomic.Bool, size)
		for round := range 300 {
			runs := make([]int, round%40)
			workers.Do(len(runs), func(worker, task int) {
				if busy[worker].Swap(true) {
					t.Errorf("worker %d has two tasks at once", worker)
				}
				runs[task]++
				busy[worker].Store(false)
			})
			for task, n := range runs {
				if n != 1 {
					t.Fatalf("%d workers ran task %d of %d %d times", size, task, len(runs), n)
				}
			}
		}
		workers.Close()
	}
}

func TestSleepingWorkersWake(t *testing.T) {
	workers := New(2)
	defer workers.Close()
	for !workers.shares[1].asleep.Load() {
		time.Sleep(time.Millisecond)
	}
	meeting := make(chan int)
	workers.Do(2, func(worker, _ int) { // ends only if both tasks run at once
		select {
		case meeting <- worker:
		case other := <-meeting:
			if other == worker {
				t.Errorf("both tasks are on worker %d", worker)
			}
		}
	})
}

func TestBudget(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(8))
	for _, c := range []struct {
		threads       int
		task, machine string
		want          int
	}{{0, "", "", 8}, {3, "", "", 3}, {64, "", "", 8}, {0, "2", "6", 2}, {0, "", "6", 6}, {1, "2", "", 1}} {
		t.Setenv("SLURM_CPUS_PER_TASK", c.task)
		t.Setenv("SLURM_CPUS_ON_NODE", c.machine)
		if got := Budget(c.threads); got != c.want {
			t.Errorf("%+v: got %d", c, got)
		}
	}
}
