//go:build cuda && linux

package cuda

import (
	"context"
	"errors"
	"math"
	"slices"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"github.com/dendra/dendra/kernels/cuda/cudatest"
)

// together runs swarms at once, and compares each with the same swarm run alone.
func together(t *testing.T, c *Client, swarms []Swarm) cudatest.Counts {
	t.Helper()
	points := make([][]float32, len(swarms))
	var all sync.WaitGroup
	for i, s := range swarms {
		all.Go(func() {
			var err error
			if points[i], _, err = (&Client{Session: c.Session}).Minimize(s, ignore); err != nil {
				t.Error(err)
			}
		})
	}
	all.Wait()
	counts := cudatest.Take()
	for i, s := range swarms {
		if alone, _, err := c.Minimize(s, ignore); err != nil || !slices.Equal(alone, points[i]) {
			t.Errorf("swarm %d ends elsewhere when it runs alone (%v)", i, err)
		}
	}
	return counts
}

func TestUnlikeSwarmsShareLaunchesOnTwoCards(t *testing.T) {
	var swarms []Swarm
	for i := range 40 {
		swarms = append(swarms, newSample(uint64(i), 1+i%4, 1+7*i).swarm(1+i%5, 2+i%7, 2*i))
	}
	swarms = append(swarms, newSample(1, 16, 1200).swarm(32, 3, 2))
	c := open(t.Context(), t, 8)
	counts := together(t, c, swarms)
	if cudatest.Real() {
		return
	}
	if counts.Widest < 5 {
		t.Errorf("at most %d swarms shared a launch", counts.Widest)
	}
	first, second := &job{client: c, phases: []phase{{swarmMove, 1, 1e15}}}, &job{client: c}
	c.place(first)
	if c.place(second); len(c.Cards()) != 2 || first.worker == second.worker {
		t.Errorf("two jobs went to one of %d cards", len(c.Cards()))
	}
}

func TestMoreFitsThanARoundTakes(t *testing.T) {
	data := newSample(1, 1, 1)
	together(t, open(t.Context(), t, 1), slices.Repeat([]Swarm{data.swarm(1, 2, 0)}, roundCalls+100))
}

func TestWorkBeyondMemoryRunsInWaves(t *testing.T) {
	cudatest.NeedStandIn(t)
	c, data := open(t.Context(), t, 1), newSample(1, 30, 1)
	var swarms []Swarm
	for i := range 6 { // each takes over 1.5 of the 4 MiB
		swarms = append(swarms, data.swarm(34, 100+i, 0))
	}
	if counts := together(t, c, swarms); counts.Widest > 2 {
		t.Errorf("%d swarms ran at once", counts.Widest)
	}
	for _, particles := range []int{300, 3000} { // beyond what is free, and beyond the card
		if _, _, err := c.Minimize(data.swarm(34, particles, 0), ignore); !errors.Is(err, ErrMemory) {
			t.Errorf("%d particles: %v", particles, err)
		}
	}
	together(t, c, swarms[:1])
}

func TestCancellingKeepsTheBestSoFar(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	c, data := open(ctx, t, 1), newSample(1, 3, 50)
	last := 0.0
	point, loss, err := c.Minimize(data.swarm(4, 10, 1e8), func(_ int, best float64) {
		if last == 0 {
			go cancel()
		}
		last = best
	})
	if err != nil || loss != last || math.Abs(loss-data.excess(point)) > 1e-5 {
		t.Errorf("loss %g after reporting %g: %v", loss, last, err)
	}
	if _, _, err := c.Minimize(data.swarm(4, 10, 1), ignore); !errors.Is(err, context.Canceled) {
		t.Errorf("a swarm that starts too late gives %v", err)
	}
}

func TestCancellingStopsInsideAGeneration(t *testing.T) {
	cudatest.NeedStandIn(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	c, s := open(ctx, t, 1), newSample(1, 4, 10000).swarm(4, 10000, 0)
	s.Dense = true
	go func() {
		for launches := int64(0); launches < 2 && ctx.Err() == nil; {
			launches += cudatest.Take().Launches
		}
		cancel()
	}()
	if _, _, err := c.Minimize(s, ignore); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	if done := cudatest.Take().Exponentials; done > 10000*10000*16/4 {
		t.Errorf("it went on for %d exponentials", done)
	}
}

func TestSlicesCoverAGrid(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var g grid
		total := 0.0
		for _, warps := range rapid.SliceOfN(rapid.Int64Range(1, 300), 1, 8).Draw(t, "warps") {
			work := float64(rapid.IntRange(1, 1000).Draw(t, "work"))
			g.entries, g.work = append(g.entries, entry{firstWarp: g.warps, steps: 1}), append(g.work, work)
			g.warps, total = g.warps+warps, total+float64(warps)*work
		}
		least, limit := rapid.Int64Range(1, 64).Draw(t, "least"), rapid.Float64Range(0, 1e6).Draw(t, "limit")
		for first := int64(0); first < g.warps; {
			end, work := g.slice(0, first, least, limit)
			if end > g.warps || end-first < min(least, g.warps-first) || end-first > least && work > limit {
				t.Fatalf("warps %d to %d, with work %g", first, end, work)
			}
			first, total = end, total-work
		}
		if total != 0 {
			t.Fatalf("%g of the work is left", total)
		}
	})
}
