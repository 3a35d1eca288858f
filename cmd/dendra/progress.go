package main

import (
	"os"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// progress is a bar with the time left. It appears on stderr, if that is a terminal, once the work
// has lasted long enough to need one. Its methods are safe for concurrent use.
type progress struct {
	mutex sync.Mutex
	bar   *progressbar.ProgressBar
	due   time.Time
	shown bool
}

const progressSteps = 10_000

func newProgress(title string) *progress {
	if !term.IsTerminal(int(os.Stderr.Fd())) {
		return &progress{}
	}
	return &progress{due: time.Now().Add(400 * time.Millisecond), bar: progressbar.NewOptions(progressSteps,
		progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetDescription(title), progressbar.OptionSetWidth(24),
		progressbar.OptionSetPredictTime(true))}
}

// set shows the share of the work that is done, and a new title unless that is empty.
func (p *progress) set(done float64, title string) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.bar == nil || time.Now().Before(p.due) {
		return
	}
	p.due, p.shown = time.Now().Add(100*time.Millisecond), true
	_ = p.bar.Set(min(int(done*progressSteps), progressSteps-1))
	if title != "" {
		p.bar.Describe(title)
	}
}

// close removes the bar.
func (p *progress) close() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.shown {
		_ = p.bar.Clear()
	}
	p.bar, p.shown = nil, false
}
