package sweep

import (
	"runtime"
	"runtime/metrics"
)

// heapWatch says when a scorer should drop its prepared splits. They keep a preparation for each
// value of some settings, such as features, and would otherwise grow with the axes.
type heapWatch struct {
	// base is the live heap without any preparation, and room how much that may add.
	base, room uint64
	// ballast makes the heap seem larger, or the collector would stop all workers after every few
	// fits. It is in pieces because one that lands on fresh pages is never touched, and takes no memory.
	ballast [][]byte
}

const (
	// baseRoom is the room besides that which grows with the tables.
	baseRoom = 128 << 20
	// Each thread gets so many pieces of ballast.
	ballastPieces, pieceBytes = 8, 1 << 20
)

// liveBytes is the size of the heap that the last collection kept.
func liveBytes() uint64 {
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

func (h *heapWatch) weigh(threads int) {
	for len(h.ballast) < threads*ballastPieces {
		h.ballast, h.base = append(h.ballast, make([]byte, pieceBytes)), h.base+pieceBytes
	}
}

func (h *heapWatch) full() bool { return liveBytes() > h.base+h.room }

// emptied frees what was dropped. If the fits under way fill half the room by themselves, it grows.
func (h *heapWatch) emptied() { h.room = max(h.room, 2*h.kept()) }

// kept collects, and measures the heap above the base.
func (h *heapWatch) kept() uint64 {
	runtime.GC()
	return max(liveBytes(), h.base) - h.base
}

// peak estimates the memory of the process, if the preparations so far grow by a factor.
func (h *heapWatch) peak(growth float64) uint64 {
	const outside = 16 << 20 // the program's pages and SQLite's caches
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	kept := float64(h.kept())
	more := max(min(kept*growth, float64(h.room))-kept, 0)
	// The collector lets the heap reach twice its live size.
	return memory.Sys - uint64(len(h.ballast)*pieceBytes) + uint64(2*more) + outside
}
