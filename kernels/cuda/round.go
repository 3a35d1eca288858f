package cuda

import (
	"cmp"
	"context"
	"slices"
	"time"
	"unsafe"
)

const (
	warpThreads, blockWarps = 32, 4

	// A round takes at most roundCalls calls. Their tables and small transfers go through a stage of
	// stageBytes, of which stagedBytes are for the transfers, in pieces for a warp each.
	roundCalls  = 2 * Batch
	stageBytes  = 16 << 20
	stagedBytes = 14 << 20
	pieceBytes  = 4 << 10
	// A transfer of directBytes or more is worth a call of the driver.
	directBytes = 256 << 10

	// glance is how long the card should work between looks at the context.
	glance = 50 * time.Millisecond
)

// These mirror Entry, Launch and Copy in src/launch.cuh.
type (
	entry struct {
		job       array
		firstWarp int64
		firstStep uint32
		steps     int32
	}
	launch struct {
		entries            array
		firstWarp, endWarp int64
		count, turn        int32
	}
	piece struct{ from, to array }
)

// round takes the steps of many calls through shared launches. All goes through the default stream,
// which keeps launches and copies in order.
type round struct {
	*card
	ctx   context.Context
	stage uint64
	// host is the stage's content: first what is sent, and then what comes back.
	host []byte

	// The driver reads a launch's parameter through these during the call.
	parameter  launch
	parameters [1]unsafe.Pointer

	// queued is the work launched since the card was last idle, at since. stride is the work of a glance.
	queued, stride float64
	since          time.Time
}

// grid is all the jobs' warps in one kernel.
type grid struct {
	entries []entry
	work    []float64 // of each entry's warps
	table   array
	warps   int64
	steps   int
}

// run takes the calls' steps. If the context is cancelled on the way, it fetches nothing.
func (r *round) run(calls []*call) error {
	if err := r.ctx.Err(); err != nil {
		return err
	}
	start := time.Now()
	var grids [copyWords]grid
	var in, out []transfer
	steps, work := 0, 0.0
	for _, c := range calls {
		for _, p := range c.phases {
			g := &grids[p.kernel]
			g.entries, g.work = append(g.entries, entry{c.state, g.warps, uint32(c.step), int32(c.steps)}), append(g.work, p.work)
			g.warps, g.steps = g.warps+int64(p.warps), max(g.steps, c.steps)
		}
		in, out = append(in, c.in...), append(out, c.out...)
		steps, work = max(steps, c.steps), work+c.work()*float64(c.steps)
	}
	gathering, err := r.send(in, out, grids[:])
	for turn := 0; turn < steps && err == nil; turn++ {
		for k := 0; k < len(grids) && err == nil; k++ {
			if turn < grids[k].steps {
				err = r.launchGrid(kernel(k), &grids[k], turn)
			}
		}
	}
	if err == nil {
		err = r.fetch(gathering)
	}
	each := float64(time.Since(start)) / work
	for _, c := range calls {
		c.used = time.Duration(each * c.work() * float64(c.steps))
	}
	return err
}

// parcel is a set of transfers, of which the staged ones lie side by side at the start of the stage.
type parcel struct {
	staged, direct []transfer
	size           int
	pieces         array
}

// pack decides which transfers go through the stage, which has room for so many bytes of them.
func pack(transfers []transfer, room int) (p parcel) {
	for _, t := range transfers {
		if len(t.host) < directBytes && p.size+len(t.host) <= room {
			p.staged, p.size = append(p.staged, t), p.size+len(t.host)
		} else {
			p.direct = append(p.direct, t)
		}
	}
	return p
}

// cut lists the pieces of a parcel's staged transfers, from the stage to the jobs or back.
func (r *round) cut(p parcel, back bool) (pieces []piece) {
	at := r.stage
	for _, t := range p.staged {
		for done := 0; done < len(t.host); done += pieceBytes {
			words := int64(min(pieceBytes, len(t.host)-done) / 4)
			next := piece{array{at + uint64(done), words}, array{t.device.address + uint64(done), words}}
			if back {
				next.from, next.to = next.to, next.from
			}
			pieces = append(pieces, next)
		}
		at += uint64(len(t.host))
	}
	return pieces
}

// stageTable adds a table to what is sent.
func stageTable[T any](r *round, table []T) array {
	r.host = append(r.host, make([]byte, -len(r.host)&15)...)
	a := array{r.stage + uint64(len(r.host)), int64(len(table))}
	r.host = append(r.host, bytesOf(table)...)
	return a
}

// send delivers the inputs and the grids' tables, and returns the plan for fetching the outputs.
// Those come back through the start of the stage, which the inputs have left by then.
func (r *round) send(in, out []transfer, grids []grid) (parcel, error) {
	sent, back := pack(in, stagedBytes), pack(out, stagedBytes)
	r.host = r.host[:0]
	for _, t := range sent.staged {
		r.host = append(r.host, t.host...)
	}
	r.host = append(r.host, make([]byte, max(0, back.size-sent.size))...)
	sent.pieces, back.pieces = stageTable(r, r.cut(sent, false)), stageTable(r, r.cut(back, true))
	for k := range grids {
		grids[k].table = stageTable(r, grids[k].entries)
	}
	for _, t := range append(sent.direct, transfer{&array{address: r.stage}, r.host}) {
		if err := r.failure("copying to it", r.MemcpyHtoD(t.device.address, &t.host[0], uint64(len(t.host)))); err != nil {
			return back, err
		}
	}
	r.queued, r.since = 0, time.Now()
	return back, r.launch(copyWords, launch{entries: sent.pieces, endWarp: sent.pieces.length})
}

func (r *round) fetch(p parcel) error {
	if err := cmp.Or(r.launch(copyWords, launch{entries: p.pieces, endWarp: p.pieces.length}), r.wait()); err != nil {
		return err
	}
	staged := r.host[:p.size]
	for _, t := range append(p.direct, transfer{&array{address: r.stage}, staged}) {
		if len(t.host) == 0 {
			continue
		}
		if err := r.failure("copying from it", r.MemcpyDtoH(&t.host[0], t.device.address, uint64(len(t.host)))); err != nil {
			return err
		}
	}
	for _, t := range p.staged {
		staged = staged[copy(t.host, staged):]
	}
	return nil
}

// launchGrid launches a grid, in slices if it would take longer than a glance. So an interrupt is
// seen soon, and a card that also drives a display stays within its time limit for a kernel.
func (r *round) launchGrid(k kernel, g *grid, turn int) error {
	full := int64(64 * r.Multiprocessors) // a slice has at least three times the warps that run at once
	for first := int64(0); first < g.warps; {
		if r.queued > r.stride {
			if err := cmp.Or(r.wait(), r.ctx.Err()); err != nil {
				return err
			}
		}
		end, work := g.slice(turn, first, full, r.stride)
		if err := r.launch(k, launch{g.table, first, end, int32(len(g.entries)), int32(turn)}); err != nil {
			return err
		}
		first, r.queued = end, r.queued+work
	}
	return nil
}

// slice returns the end and the work of a run of warps from first on that has about the given work,
// or the least number of warps if that is more.
func (g *grid) slice(turn int, first, least int64, limit float64) (end int64, work float64) {
	const most = 1 << 30
	at, found := slices.BinarySearchFunc(g.entries, first, func(e entry, warp int64) int { return cmp.Compare(e.firstWarp, warp) })
	if !found {
		at--
	}
	for end = first; at < len(g.entries); at++ {
		next := g.warps
		if at+1 < len(g.entries) {
			next = g.entries[at+1].firstWarp
		}
		each := g.work[at]
		if turn >= int(g.entries[at].steps) { // its warps end at once
			each = warpThreads
		}
		room := max(first+least-end, int64(min((limit-work)/each, float64(first+most-end))), 0)
		taken := min(next-end, room)
		if end, work = end+taken, work+float64(taken)*each; end < next {
			break
		}
	}
	return end, work
}

func (r *round) launch(k kernel, l launch) error {
	blocks := (l.endWarp - l.firstWarp + blockWarps - 1) / blockWarps
	if blocks == 0 {
		return nil
	}
	r.parameter, r.parameters[0] = l, unsafe.Pointer(&r.parameter)
	return r.failure("launching a kernel", r.LaunchKernel(r.functions[k], uint32(blocks), 1, 1, blockWarps*warpThreads, 1, 1, 0, 0, &r.parameters[0], nil))
}

// wait returns when the card is idle, and learns from the time that took how much work makes a glance.
func (r *round) wait() error {
	err := r.failure("running the kernels", r.CtxSynchronize())
	if r.queued > 0 {
		r.stride = r.queued * float64(glance) / float64(time.Since(r.since)+time.Microsecond)
	}
	r.queued, r.since = 0, time.Now()
	return err
}
