package grow

import (
	"math"

	"github.com/dendra/dendra/kernels"
)

const (
	// A table gets a teacher if it has at most teachRows rows and teachCells values. The smoother's
	// time grows with the cube of the rows.
	teachRows, teachCells = 1200, 1 << 21
	// A lesson has about inventedRows rows, and at least leastCopies for each training row. Each is
	// crossed with the most similar of mates others.
	inventedRows, leastCopies, mates = 3000, 4, 4
	// A student's price falls by studyFall a round, down to studyPrice at the reference size. That
	// grows with a power of the rows for each boundary between classes.
	studyRounds, studyFall, studyPrice, studyGrowth = 7, 1.6, 0.018, 0.25
	// studyRidge is the most ridge that a student needs, since its targets have no noise.
	studyRidge = 2
)

// A teacher is a blend of a panel and a smoother. It is too large to export, but on a small table it
// is more accurate than any one vote, and a vote that imitates it on many made-up rows keeps much
// of that.
type teacher struct {
	*smoother
	verdict verdict
	// share is the smoother's share of the blend, and sharpness the factor from its scores to log odds.
	share, sharpness float64
	// power calibrates the blend.
	power float64
}

// newTeacher chooses the blend by the panel's held rows, and leaves the blend's forecast in the panel.
func (p *panel) newTeacher(v verdict) *teacher {
	t := &teacher{smoother: p.newSmoother(), verdict: v}
	smooth, blend := p.newForecast(p.held), p.newForecast(p.held)
	for class, scores := range t.leftOut {
		for i, row := range p.held {
			*smooth.Probability(i, class) = odds(scores[row])
		}
	}
	t.sharpness, _ = smooth.calibrate(1, 30)
	smooth.temper(t.sharpness)
	p.forecast.temper(v.power)
	best := math.Inf(1)
	for share := 0.0; share <= 1; share += 0.2 {
		p.blend(blend.Votes, p.forecast.Votes, smooth.Votes, share, len(p.held))
		if power, brier := blend.calibrate(0.7, 2); brier < best {
			t.share, t.power, best = share, power, brier
		}
	}
	p.blend(p.forecast.Votes, p.forecast.Votes, smooth.Votes, t.share, len(p.held))
	p.forecast.temper(t.power)
	return t
}

func odds(score float32) float32 { return float32(math.Exp(clamp(float64(score), maxWeight))) }

func (j *job) blend(out, a, b *kernels.Votes, share float64, rows int) {
	for class := range j.classes {
		for row := range rows {
			*out.Probability(row, class) = float32(1-share)**a.Probability(row, class) + float32(share)**b.Probability(row, class)
		}
	}
}

// invent returns the training rows and made-up ones. Each of those takes some features from a
// training row and the rest from the most similar of a few others.
func (t *teacher) invent() *rows {
	n, random := t.count, t.newRandom(placeInvent)
	copies := max(inventedRows/n, leastCopies)
	r := t.newRows(copies * n)
	r.source = t.source
	own, other := make([]uint16, r.count), make([]uint16, r.count)
	for row := range r.count {
		source := row / copies
		r.class[row], r.weight[row] = t.class[source], t.weight[source]/float32(copies)
		own[row], other[row] = uint16(source), uint16(source)
		if row%copies == 0 {
			continue
		}
		likeness, best := t.likeness[source*t.stride:], float32(-1)
		for range mates {
			if k := random.IntN(n); k != source && likeness[k] > best {
				other[row], best = uint16(k), likeness[k]
			}
		}
	}
	key := random.Uint64()
	r.fill(func(feature int, s *shard) {
		bins, coins := t.shards[0].bins[feature], uint64(0)
		for i := range s.count {
			row := s.start + i
			if i%64 == 0 {
				coins = kernels.Key(key, feature, row)
			}
			s.bins[feature][i] = bins[own[row]^(own[row]^other[row])&-uint16(coins>>(i%64)&1)]
		}
	})
	return r
}

// lesson returns a vote on invented rows whose targets are the teacher's probabilities.
func (t *teacher) lesson() *vote {
	v := t.invent().newVote(placeStudent)
	v.aim(nil)
	prior := v.dendrites
	v.load(t.verdict.merged())
	scores := t.scores(v.rows)
	for i, s := range v.shards {
		cell, smooth := v.cells[i], kernels.NewVotes(s.count, v.classes)
		for class := range v.classes {
			for row := range s.count {
				*smooth.Probability(row, class) = odds(scores[class][s.start+row])
			}
		}
		v.Kernels.VoteTemper(smooth, smooth, float32(t.sharpness))
		v.Kernels.VoteTemper(cell, cell, float32(t.verdict.power))
		v.blend(cell, cell, smooth, t.share, s.count)
		v.Kernels.VoteTemper(cell, cell, float32(t.power))
	}
	v.believe(1)
	v.load(prior)
	return v
}

// study grows a vote that imitates the targets of a lesson.
func (v *vote) study(like penalty) {
	last := studyPrice * math.Pow(v.mass/referenceRows/float64(v.classes-1), studyGrowth)
	for round := range studyRounds {
		v.penalty = penalty{ridge: min(like.ridge, studyRidge), length: like.length, price: last * math.Pow(studyFall, max(0, studyRounds-2-float64(round)))}
		v.round(v.births())
	}
}
