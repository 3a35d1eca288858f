package grow

import (
	"math"
	"slices"
)

// Goal is a way to place the boundaries between classes.
type Goal int

const (
	// Likeliest gives each row its most probable class, after class weights.
	Likeliest Goal = iota
	// F1 maximises the mean of the classes' F1.
	F1
	// Recall finds as many positive rows as it can within a limit on false alarms.
	Recall
)

// A sheet holds the class scores of some rows.
type sheet struct {
	rows   []int32
	scores [][]float64
}

func newSheet(rows []int32, classes int) sheet {
	return sheet{rows, slices.Collect(slices.Chunk(make([]float64, len(rows)*classes), classes))}
}

// scores returns the scores that dendrites with whole weights give to all the rows. A fraction breaks
// ties as a circuit does.
func (r *rows) scores(dendrites []dendrite) sheet {
	out := newSheet(make([]int32, r.count), r.classes)
	r.Team.Do(len(r.shards), func(worker, i int) {
		s := r.shards[i]
		for _, d := range dendrites {
			r.narrow(s, d.literals)
			fired := s.list(r.tallies[worker].listed[:0])
			for class, w := range d.weights {
				if w == 0 {
					continue
				}
				for _, row := range fired {
					out.scores[s.start+int(row)][class] += float64(w)
				}
			}
		}
		for row := s.start; row < s.start+s.count; row++ {
			out.rows[row] = int32(row)
			for class := range r.classes {
				out.scores[row][class] -= float64(class) / (16 * MaxClasses)
			}
		}
	})
	return out
}

// sheet returns the forecast's log odds, in the given unit.
func (f *forecast) sheet(classes int, unit float64) sheet {
	out := newSheet(f.held, classes)
	for i, scores := range out.scores {
		for class := range scores {
			scores[class] = math.Log(float64(*f.Probability(i, class))) / unit
		}
	}
	return out
}

// worth is how many rows of the table a row stands for, up to a constant.
func (r *rows) worth(row int32) float64 { return float64(r.weight[row]) / r.classWeights[r.class[row]] }

// brier returns the mean Brier score of scores whose unit is scale in log odds.
func (r *rows) brier(s sheet, scale float64) float64 {
	sum, total := 0.0, 0.0
	for i, scores := range s.scores {
		top, z, squares, own := slices.Max(scores), 0.0, 0.0, 0.0
		for class, score := range scores {
			e := math.Exp(scale * (score - top))
			if z, squares = z+e, squares+e*e; class == int(r.class[s.rows[i]]) {
				own = e
			}
		}
		sum += r.worth(s.rows[i]) * (1 - 2*own/z + squares/(z*z))
		total += r.worth(s.rows[i])
	}
	return sum / total
}

// shifts returns the whole number to add to each class's bias in order to meet the goal. The
// dendrites have whole weights, whose unit is worth the given log odds.
func (f *fit) shifts(dendrites []dendrite, unit float64) []float64 {
	shifts := make([]float64, f.classes)
	if f.Goal == Likeliest {
		if f.forecast != nil && f.weighted() {
			return f.real.fairShifts(f.forecast, unit)
		}
		return shifts
	}
	trained := f.real.scores(dendrites)
	foretold := trained
	if f.forecast != nil {
		foretold = f.forecast.sheet(f.classes, unit)
	}
	if f.Goal == Recall {
		positive := f.classOf[f.Positive]
		shifts[positive] = min(f.real.boldestShift(trained, positive), f.real.boldestShift(foretold, positive))
		return shifts
	}
	for class := range shifts {
		if f.classes == 2 && class == 0 {
			continue
		}
		shifts[class] = f.real.bestF1Shift(foretold, class)
		for _, scores := range foretold.scores {
			scores[class] += shifts[class]
		}
	}
	return shifts
}

func (j *job) weighted() bool { return slices.Min(j.classWeights) != slices.Max(j.classWeights) }

// fairShifts returns the shifts after which each class gets as much probability in a forecast as it
// has weight. A few heavy rows are easily learnt by heart, which leaves too little for new ones.
func (r *rows) fairShifts(f *forecast, unit float64) []float64 {
	factors := slices.Repeat([]float64{1}, r.classes)
	for range 30 {
		// One row more on each side steadies a class that has few rows or none.
		owed, given := slices.Repeat([]float64{1}, r.classes), slices.Clone(factors)
		for i, row := range f.held {
			z, weight := 0.0, float64(r.weight[row])
			for class, factor := range factors {
				z += factor * float64(*f.Probability(i, class))
			}
			for class, factor := range factors {
				given[class] += weight * factor * float64(*f.Probability(i, class)) / z
			}
			owed[r.class[row]] += weight
		}
		for class := range factors {
			factors[class] *= owed[class] / given[class]
		}
	}
	for class, factor := range factors {
		factors[class] = math.Round(math.Log(factor) / unit)
	}
	return factors
}

// margins returns by how much a class leads on each row, and the best of the other classes.
func (s sheet) margins(class int) (margins []float64, rivals []int) {
	for _, scores := range s.scores {
		rival := (class + 1) % len(scores)
		for k, score := range scores {
			if k != class && score > scores[rival] {
				rival = k
			}
		}
		margins, rivals = append(margins, scores[class]-scores[rival]), append(rivals, rival)
	}
	return margins, rivals
}

// boldestShift returns the largest shift of the positive class that keeps false alarms within their limit.
func (r *rows) boldestShift(s sheet, positive int) float64 {
	margins, _ := s.margins(positive)
	left, least := 0.0, 0.0
	for _, row := range s.rows {
		if int(r.class[row]) != positive {
			left += r.worth(row) * r.FalseAlarms
		}
	}
	for _, i := range ranking(margins) {
		if least = margins[i]; int(r.class[s.rows[i]]) != positive {
			if left -= r.worth(s.rows[i]); left < -1e-9 {
				break
			}
		}
	}
	return math.Ceil(-least) - 1
}

// bestF1Shift returns the shift of one class that gives the best mean F1. It hands the class one row
// after another, in order of margin.
func (r *rows) bestF1Shift(s sheet, class int) (shift float64) {
	margins, rivals := s.margins(class)
	right, involved := make([]float64, r.classes), make([]float64, r.classes)
	answer := func(i, class int, sign float64) {
		worth := sign * r.worth(s.rows[i])
		if involved[class] += worth; class == int(r.class[s.rows[i]]) {
			right[class] += worth
		}
	}
	for i, row := range s.rows {
		involved[r.class[row]] += r.worth(row)
		answer(i, rivals[i], 1)
	}
	order, best := ranking(margins), math.Inf(-1)
	for k, i := range order[:len(order)-1] {
		answer(i, rivals[i], -1)
		answer(i, class, 1)
		low, high := math.Floor(-margins[i])+1, math.Ceil(-margins[order[k+1]])-1
		if low > high {
			continue
		}
		sum := 0.0
		for c := range right {
			sum += right[c] / (involved[c] + 1e-9)
		}
		// Of equally good shifts the smallest is taken.
		if candidate := min(max(0, low), high); sum > best+1e-9 || sum > best-1e-9 && math.Abs(candidate) < math.Abs(shift) {
			best, shift = sum, candidate
		}
	}
	return shift
}
