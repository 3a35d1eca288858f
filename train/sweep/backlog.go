package sweep

import (
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/dendra/dendra/train/sweep/store"
)

// MaxShards is the most shares that a study can be cut into.
const MaxShards = 1_000_000

// Shard is one of Count equal shares of the trials, numbered from 0. The zero value is no sharding.
type Shard struct{ Index, Count int }

// ParseShard reads I/N. Shard N is shard 0, so that I may run from 0 to N−1 or from 1 to N.
func ParseShard(text string) (Shard, error) {
	first, second, _ := strings.Cut(text, "/")
	index, err := strconv.Atoi(first)
	count, _ := strconv.Atoi(second)
	if err != nil || count < 1 || count > MaxShards || index < 0 || index > count {
		return Shard{}, mistakef("--shard is %q, but must be I/N, with I from 0 to N-1 or from 1 to N, and N at most %d", text, MaxShards)
	}
	return Shard{index % count, count}, nil
}

// prefix starts the names of the shard's files.
func (s Shard) prefix() string { return fmt.Sprintf("%d-of-%d-", s.Index, s.Count) }

// wants leaves out the files of the shard's siblings, which hold none of its trials.
func (s Shard) wants(file string) bool {
	return strings.HasPrefix(file, s.prefix()) || !strings.Contains(file, fmt.Sprintf("-of-%d-", s.Count))
}

// place returns the shard's place in the block of Count places with that number. It changes from
// block to block, or a sampler's rhythm could give one shard all the slow trials.
func (s Shard) place(block int) int {
	count := max(s.Count, 1)
	return block*count + int((hash(uint64(block))%uint64(count)+uint64(s.Index))%uint64(count))
}

// Backlog is what is left to do at the lowest rung that is not finished.
type Backlog struct {
	Rung int
	// places counts the trials of the rung, and entrants lists them, unless they are all trials.
	places   int
	entrants []int32
	// done has a bit for each place, up to the last one that has a result.
	done  []uint64
	count int
}

// Backlog compares results with the study's first n trials.
func (s *Study) Backlog(db *store.DB, n int) (*Backlog, error) {
	for b := (&Backlog{places: n}); ; {
		last, next := b.Rung == s.Rungs()-1, &Backlog{Rung: b.Rung + 1}
		var j judge
		if !last {
			j.eta = s.Halving.Eta
		}
		err := db.Scores(b.Rung, n, func(trial int, score float64) {
			if b.mark(trial) && !last && j.promotes(score) && score >= 0 {
				next.entrants = append(next.entrants, int32(trial))
			}
		})
		if err != nil || last || b.count < b.places {
			return b, err
		}
		next.places = len(next.entrants)
		b = next
	}
}

// mark records that a trial has a result, and says whether it belongs to the rung.
func (b *Backlog) mark(trial int) bool {
	place, belongs := trial, trial >= 0
	if b.Rung > 0 {
		place, belongs = slices.BinarySearch(b.entrants, int32(trial))
	}
	if belongs {
		for len(b.done) <= place/64 {
			b.done = append(b.done, 0)
		}
		b.done[place/64] |= 1 << (place % 64)
		b.count++
	}
	return belongs
}

func (b *Backlog) isDone(place int) bool {
	return place/64 < len(b.done) && b.done[place/64]>>(place%64)&1 != 0
}

// Left counts the trials that a shard has still to run at the rung.
func (b *Backlog) Left(s Shard) int {
	blocks := b.places / max(s.Count, 1)
	if s.place(blocks) < b.places {
		blocks++
	}
	left := blocks
	for block := 0; block < blocks && s.place(block) < 64*len(b.done); block++ {
		if b.isDone(s.place(block)) {
			left--
		}
	}
	return left
}

// batches lists those trials, at most size at a time. Each batch overwrites the one before.
func (b *Backlog) batches(s Shard, size int) iter.Seq[[]int] {
	return func(yield func([]int) bool) {
		var batch []int
		for block := 0; s.place(block) < b.places; block++ {
			trial := s.place(block)
			if b.isDone(trial) {
				continue
			} else if b.Rung > 0 {
				trial = int(b.entrants[trial])
			}
			if batch = append(batch, trial); len(batch) == size {
				if !yield(batch) {
					return
				}
				batch = batch[:0]
			}
		}
		if len(batch) > 0 {
			yield(batch)
		}
	}
}
