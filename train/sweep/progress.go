package sweep

import (
	"fmt"
	"time"

	"github.com/dendra/dendra/train/metrics"
	"github.com/dendra/dendra/train/sweep/store"
)

// Progress says how a run is doing. For a shard, it covers the trials of that run alone.
type Progress struct {
	// Done of Trials have a result. Trials is 0 if the number is open.
	Done, Trials, Failed int
	// Best is the highest score at the highest Rung that has one, or −1.
	Best float64
	Rung int
	// Share is how much of this run's work or time is spent, and Left an estimate of the time that the rest takes.
	Share float64
	Left  time.Duration
}

// String gives all but the share and the time on one line.
func (p Progress) String() string {
	text := fmt.Sprintf("%d trials", p.Done)
	if p.Trials > 0 {
		text = fmt.Sprintf("%d/%d trials", p.Done, p.Trials)
	}
	if p.Failed > 0 {
		text += fmt.Sprintf(", %d failed", p.Failed)
	}
	if p.Best >= 0 {
		text += ", best " + metrics.Percent(p.Best)
	}
	if p.Rung > 0 {
		text += fmt.Sprintf(" at rung %d", p.Rung)
	}
	return text
}

// Meter follows a run for [Options.Watch].
type Meter struct {
	study   *Study
	options Options
	start   time.Time
	// trials is how many the rung first is to have.
	trials, first int
	tallies       []store.Tally
	// before is the work that was done at the start, and due what there was left to do.
	before, due float64
}

// NewMeter starts to follow a run of the whole study from the given results.
func (s *Study) NewMeter(db *store.DB, o Options) (*Meter, error) {
	m := &Meter{study: s, options: o, start: time.Now(), trials: s.Trials}
	if err := m.Count(db); err != nil {
		return nil, err
	}
	m.before = m.work()
	for rung, count := range s.expected(s.Target(o)) {
		m.due += float64(max(count-m.tallies[rung].Results, 0)) * s.cost(rung)
	}
	return m, nil
}

// Count brings the meter up to date with results that were made elsewhere.
func (m *Meter) Count(db *store.DB) (err error) {
	m.tallies, err = db.Tallies(m.study.Rungs())
	return err
}

func (m *Meter) add(r store.Result) {
	t := &m.tallies[r.Rung]
	if t.Results++; r.Figures == nil {
		t.Failed++
	} else {
		t.Best = max(t.Best, r.Score)
	}
}

func (m *Meter) work() (sum float64) {
	for rung, t := range m.tallies {
		sum += float64(t.Results) * m.study.cost(rung)
	}
	return sum
}

// Show calls the run's Watch.
func (m *Meter) Show() {
	if m.options.Watch == nil {
		return
	}
	p := Progress{Done: m.tallies[m.first].Results, Trials: m.trials, Best: -1, Share: (m.work() - m.before) / max(m.due, 1)}
	if m.study.Trials == 0 {
		p.Trials = 0
	}
	for rung, t := range m.tallies {
		if p.Failed += t.Failed; t.Results > t.Failed {
			p.Best, p.Rung = t.Best, rung
		}
	}
	spent := time.Since(m.start).Seconds()
	if until := m.options.Until; until.After(m.start) {
		p.Share = max(p.Share, spent/until.Sub(m.start).Seconds())
	}
	if p.Share = min(p.Share, 1); p.Share > 0 {
		p.Left = seconds(spent * (1 - p.Share) / p.Share)
	}
	m.options.Watch(p)
}

// pause is how long results wait between two saves, and so the most work that a killed run has to
// repeat. A shard rewrites its file, on a server that many may share, so it slows down as it goes on.
func (m *Meter) pause() time.Duration {
	const least, most = 200 * time.Millisecond, 30 * time.Second
	if m.options.Shard.Count == 0 {
		return least
	}
	return min(max(time.Since(m.start)/10, least), most)
}

// seconds converts to a duration, up to a century.
func seconds(x float64) time.Duration { return time.Duration(min(x, 3.2e9) * float64(time.Second)) }
