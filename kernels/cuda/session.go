package cuda

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"
)

// Batch is how many fits a card should be given at once. With fewer small ones it is not full.
const Batch = 512

// Session is the use of some cards. It is safe for concurrent use.
type Session struct {
	ctx     context.Context
	workers []*worker
	placing sync.Mutex // guards each worker's load
}

// Open starts work on the first usable cards, at most that many, and checks each against the CPU the
// first time. Once ctx is cancelled, every call soon returns. The session must be closed.
func Open(ctx context.Context, most int) (*Session, error) {
	cards, err := findCards()
	if err != nil {
		return nil, err
	}
	s := &Session{ctx: ctx}
	for _, c := range cards {
		if c.Usable && len(s.workers) < max(most, 1) {
			s.workers = append(s.workers, startWorker(ctx, c))
		}
	}
	if s.workers == nil {
		return nil, fmt.Errorf("no GPU is new enough; GPU 0 is %v", cards[0].Info)
	}
	for _, w := range s.workers {
		if w.checked.Load() {
			continue
		}
		if err := selfCheck(&Client{Session: &Session{ctx: ctx, workers: []*worker{w}}}); err != nil {
			s.Close()
			return nil, err
		}
		w.checked.Store(true)
	}
	return s, nil
}

// Cards lists the cards in use.
func (s *Session) Cards() (cards []Info) {
	for _, w := range s.workers {
		cards = append(cards, w.Info)
	}
	return cards
}

// Close frees the session's memory on the cards. No call may be under way.
func (s *Session) Close() {
	for _, w := range s.workers {
		close(w.calls)
		<-w.ended
	}
}

// place gives a job to the least loaded card that is large enough.
func (s *Session) place(j *job) {
	s.placing.Lock()
	defer s.placing.Unlock()
	rank := func(w *worker) float64 {
		if w.MemoryBytes < j.size {
			return 1e300 / float64(w.MemoryBytes)
		}
		return w.load
	}
	j.worker = slices.MinFunc(s.workers, func(a, b *worker) int { return cmp.Compare(rank(a), rank(b)) })
	j.worker.load += j.work()
}

// Client is one goroutine's way to the cards.
type Client struct {
	*Session
	// Pause, if set, is called before each wait for a card, and what it returns after that.
	Pause func() (resume func())
	// Waited is how long the waits took. Used is the client's share of the cards' time in them.
	Waited, Used time.Duration
}
