package cv

import (
	"cmp"
	"encoding/binary"
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"

	"github.com/dendra/dendra/tensor/table"
)

// dealer draws the random numbers of one repeat. Saved studies name their splits by seed alone, so
// it rests only on ChaCha8's specified stream, and a test holds its splits fixed.
type dealer struct{ *rand.ChaCha8 }

func newDealer(seed, repeat int) dealer {
	var key [32]byte
	binary.LittleEndian.PutUint64(key[:], uint64(seed))
	binary.LittleEndian.PutUint64(key[8:], uint64(repeat))
	return dealer{rand.NewChaCha8(key)}
}

// order returns the numbers below n in random order.
func (d dealer) order(n int) []int32 {
	order := make([]int32, n)
	for i := range order {
		j, _ := bits.Mul64(d.Uint64(), uint64(i+1))
		order[i] = order[j]
		order[j] = int32(i)
	}
	return order
}

// deal gives each row a fold.
func (s *Splits) deal(repeat int) []int32 {
	d := newDealer(s.Seed, repeat)
	if s.groups != nil {
		return s.dealGroups(d)
	}
	// Each class has a shuffled deck of places, and a row's place decides its fold.
	decks, held, first := make([][]int32, len(s.counts)), s.heldOut(d), 0
	for class, count := range s.counts {
		decks[class] = d.order(count)
		for i, place := range decks[class] {
			switch {
			case s.Plan.Folds > 0:
				decks[class][i] = int32((first + int(place)) % s.Plan.Folds)
			case int(place) < held[class]:
				decks[class][i] = 0
			default:
				decks[class][i] = 1
			}
		}
		first += count
	}
	folds := make([]int32, s.Table.Rows)
	for row, class := range s.Table.Label.Index {
		folds[row], decks[class] = decks[class][0], decks[class][1:]
	}
	return folds
}

// testRows is the size of a holdout.
func (s *Splits) testRows() int {
	return min(max(int(math.Round(s.Plan.Holdout*float64(s.Table.Rows))), 1), s.Table.Rows-1)
}

// heldOut says how many rows of each class a holdout tests: its share, rounded up for the classes
// with the largest remainders. Every class keeps a training row.
func (s *Splits) heldOut(d dealer) []int {
	if s.Plan.Folds > 0 {
		return nil
	}
	held, size, rows := make([]int, len(s.counts)), int64(s.testRows()), int64(s.Table.Rows)
	left := int(size)
	for class, count := range s.counts {
		held[class] = int(int64(count) * size / rows)
		left -= held[class]
	}
	remainder := func(class int32) int64 { return int64(s.counts[class]) * size % rows }
	order := d.order(len(held))
	slices.SortStableFunc(order, func(a, b int32) int { return cmp.Compare(remainder(b), remainder(a)) })
	for _, class := range order {
		if left > 0 && held[class]+1 < s.counts[class] {
			held[class]++
			left--
		}
	}
	return held
}

// group counts the rows that must stay together.
type group struct {
	index, rows int32
	classes     []classCount
}

type classCount struct{ class, rows int32 }

// groupsOf lists the groups that have rows.
func groupsOf(t *table.Table) []group {
	groups := make([]group, len(t.Group.Names))
	for row, index := range t.Group.Index {
		g, class := &groups[index], t.Label.Index[row]
		at := slices.IndexFunc(g.classes, func(c classCount) bool { return c.class == class })
		if at < 0 {
			at, g.classes = len(g.classes), append(g.classes, classCount{class: class})
		}
		g.index = index
		g.rows++
		g.classes[at].rows++
	}
	return slices.DeleteFunc(groups, func(g group) bool { return g.rows == 0 })
}

// dealGroups takes the groups in random order, and gives each to the fold that is least full of its
// classes. Groups that are large beside a fold go first, so that the small ones can even things out.
func (s *Splits) dealGroups(d dealer) []int32 {
	order, shares := d.order(len(s.groups)), []float64{s.Plan.Holdout, 1 - s.Plan.Holdout}
	if k := s.Plan.Folds; k > 0 {
		shares = slices.Repeat([]float64{1}, k)
		eighths := func(g int32) int64 { return 8 * int64(k) * int64(s.groups[g].rows) / int64(s.Table.Rows) }
		slices.SortStableFunc(order, func(a, b int32) int { return cmp.Compare(eighths(b), eighths(a)) })
	}
	sizes, filled := make([]int32, len(shares)), make([][]int32, len(s.counts))
	for class := range filled {
		filled[class] = make([]int32, len(shares))
	}
	foldOf, empty := make([]int32, len(s.Table.Group.Names)), len(shares)
	for at, i := range order {
		g, best, least := &s.groups[i], 0, math.Inf(1)
		for fold, share := range shares {
			if sizes[fold] > 0 && len(order)-at == empty {
				continue
			}
			growth := 0.0 // of Σ rows² / (the rows due), over classes and folds
			for _, c := range g.classes {
				growth += float64(int64(c.rows)*(2*int64(filled[c.class][fold])+int64(c.rows))) / float64(s.counts[c.class])
			}
			if growth /= share; growth < least || growth == least && sizes[fold] < sizes[best] {
				best, least = fold, growth
			}
		}
		if sizes[best] == 0 {
			empty--
		}
		foldOf[g.index] = int32(best)
		sizes[best] += g.rows
		for _, c := range g.classes {
			filled[c.class][best] += c.rows
		}
	}
	folds := make([]int32, s.Table.Rows)
	for row, index := range s.Table.Group.Index {
		folds[row] = foldOf[index]
	}
	return folds
}

// inOrder returns a split whose test rows follow its training rows.
func (s *Splits) inOrder(split int) (training, test []int32) {
	t := s.Table
	start, end := t.Rows-s.testRows(), t.Rows
	if blocks := int64(s.Plan.Folds) + 1; blocks > 1 {
		start, end = int(int64(t.Rows)*int64(split+1)/blocks), int(int64(t.Rows)*int64(split+2)/blocks)
	}
	rows := make([]int32, end)
	for row := range rows {
		rows[row] = int32(row)
	}
	training, test = rows[:start:start], rows[start:]
	if t.Group != nil {
		tested := make([]bool, len(t.Group.Names))
		for _, index := range t.Group.Index[start:end] {
			tested[index] = true
		}
		training = slices.DeleteFunc(training, func(row int32) bool { return tested[t.Group.Index[row]] })
	}
	return training, test
}
