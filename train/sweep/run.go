package sweep

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/rogpeppe/go-internal/lockedfile"

	"github.com/dendra/dendra/train"
	"github.com/dendra/dendra/train/sweep/store"
)

// Options says where and for how long a study runs. No result depends on them.
type Options struct {
	train.Options
	// Shard, if set, runs that share of the trials into files of its own. With halving it stops at a
	// rung that other shards have not finished, and must be run again when they have.
	Shard Shard
	// OneRung keeps a shard from looking at its siblings' files for further rungs.
	OneRung bool
	// Until, if set, ends the run then, without an error.
	Until time.Time
	// Mix adds trials even if this build or device trains differently from the one that began the study.
	Mix bool
	// Watch, if set, is told how the run is doing, one call at a time.
	Watch func(Progress)
}

// batchFits is about how many fits go into one call of FitAll.
const batchFits = 1 << 15

// Run saves the study and runs the trials that it lacks. Finished trials are saved as it goes,
// and also when ctx is cancelled.
//
// Unless it is a shard, it first waits for any other such run, and merges the results of shards.
func (s *Study) Run(ctx context.Context, o Options) error {
	if o.Shard.Count > 0 {
		if err := s.CheckShardable(); err != nil {
			return err
		}
	}
	if err := s.Verify(ctx, o); err != nil {
		return err
	}
	limited := ctx
	if !o.Until.IsZero() {
		var cancel context.CancelFunc
		limited, cancel = context.WithDeadline(ctx, o.Until)
		defer cancel()
	}
	run := s.runWhole
	if o.Shard.Count > 0 {
		run = s.runShard
	}
	if err := run(limited, o); err != nil && !errors.Is(err, limited.Err()) {
		return err
	}
	return ctx.Err()
}

// CheckShardable returns an error unless shards can run the study.
func (s *Study) CheckShardable() error {
	if s.Halving != nil && s.Trials == 0 {
		return mistakef("shards finish each rung of --halving before the next, so they need --trials")
	}
	return nil
}

// Target is how many trials a run aims at: Trials, or all there can be if that is open and the time is limited.
func (s *Study) Target(o Options) int {
	if s.Trials == 0 && !o.Until.IsZero() {
		return s.MostTrials()
	}
	return s.Trials
}

func (s *Study) runWhole(ctx context.Context, o Options) error {
	unlock, err := s.Lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	db, err := s.folder().Open()
	if err != nil {
		return err
	}
	defer db.Close()
	target := s.Target(o)
	meter, err := s.NewMeter(db, o)
	if err != nil {
		return err
	}
	// Halving takes the trials through all rungs in waves, so that a run that is cut short has some at the top.
	wave := func(n int) int { return min(target, n+max(n/4, 64)) }
	if s.Halving == nil {
		wave = func(int) int { return target }
	}
	for n := wave(meter.tallies[0].Results); ; {
		b, err := s.Backlog(db, n)
		switch {
		case err != nil:
			return err
		case b.Left(Shard{}) > 0:
			if err := s.work(ctx, b, o, meter, db.Add); err != nil {
				return err
			}
		case n == target:
			return nil
		default:
			n = wave(n)
		}
	}
}

func (s *Study) runShard(ctx context.Context, o Options) error {
	files, err := s.folder().NewShard(o.Shard.prefix())
	if err != nil {
		return err
	}
	defer files.Close()
	oneRung, wants := o.OneRung || s.Halving == nil, o.Shard.wants
	if !oneRung {
		wants = nil
	}
	for {
		b, meter, err := s.survey(wants, o)
		if err != nil {
			return err
		}
		if b.Left(o.Shard) == 0 {
			if left := b.Left(Shard{}); left > 0 && !oneRung {
				s.note(fmt.Sprintf("rung %d of 0 to %d waits for %d trials of other shards; run every shard again once they have ended", b.Rung, s.Rungs()-1, left))
			}
			return nil
		}
		if err := s.work(ctx, b, o, meter, files.Add); err != nil || oneRung {
			return err
		}
	}
}

// survey returns a shard's backlog, and a meter for its share of that.
func (s *Study) survey(wants func(string) bool, o Options) (*Backlog, *Meter, error) {
	db, err := s.folder().Snapshot(wants)
	if err != nil {
		return nil, nil, err
	}
	defer db.Close()
	b, err := s.Backlog(db, s.Target(o))
	if err != nil {
		return nil, nil, err
	}
	left := b.Left(o.Shard)
	return b, &Meter{study: s, options: o, start: time.Now(), trials: left, first: b.Rung, tallies: make([]store.Tally, s.Rungs()), due: float64(left) * s.cost(b.Rung)}, nil
}

// work runs a backlog. The workers never wait for the disk: results are saved together, on the side.
func (s *Study) work(ctx context.Context, b *Backlog, o Options, meter *Meter, save func([]store.Result) error) error {
	running, stop := context.WithCancel(ctx)
	defer stop()
	results, saved := make(chan store.Result, 1024), make(chan error)
	go func() { saved <- keep(results, meter, save, stop) }()
	var err error
	for batch := range b.batches(o.Shard, max(1, batchFits/len(s.scorer.parts))) {
		if err = s.score(running, batch, b.Rung, o.Options, func(r store.Result) { results <- r }); err != nil {
			break
		}
	}
	close(results)
	return cmp.Or(<-saved, err)
}

// keep saves results until the channel is closed. If it cannot, it calls stop.
func keep(results <-chan store.Result, meter *Meter, save func([]store.Result) error, stop func()) error {
	var waiting []store.Result
	var saving chan error // while a save is under way
	var failed error
	tick := time.NewTicker(100 * time.Millisecond)
	defer tick.Stop()
	for due := time.Now(); results != nil || saving != nil || waiting != nil; {
		if saving == nil && waiting != nil && (results == nil || time.Now().After(due)) {
			saving = make(chan error)
			go func(batch []store.Result, done chan error) { done <- save(batch) }(waiting, saving)
			waiting = nil
		}
		select {
		case r, open := <-results:
			if !open {
				results = nil
			} else if failed == nil {
				waiting = append(waiting, r)
				meter.add(r)
			}
		case failed = <-saving:
			if saving, due = nil, time.Now().Add(meter.pause()); failed != nil {
				waiting = nil
				stop()
			}
		case <-tick.C:
			meter.Show()
		}
	}
	return failed
}

// Lock waits until no other command runs the study as a whole. The system releases the lock when
// its process ends, however that happens.
func (s *Study) Lock(ctx context.Context) (unlock func(), err error) {
	type outcome struct {
		unlock func()
		err    error
	}
	locked := make(chan outcome)
	go func() {
		unlock, err := lockedfile.MutexAt(s.path("study.lock")).Lock()
		select {
		case locked <- outcome{unlock, err}:
		case <-ctx.Done():
			if err == nil {
				unlock()
			}
		}
	}()
	for patience := time.After(500 * time.Millisecond); ; {
		select {
		case o := <-locked:
			return o.unlock, o.err
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-patience:
			s.note("another command is running this study; waiting for it to end")
		}
	}
}

// Merge moves the results of shards into the study's main file. The caller holds the [Study.Lock].
func (s *Study) Merge() error {
	db, err := s.folder().Open()
	if err != nil {
		return err
	}
	return db.Close()
}
