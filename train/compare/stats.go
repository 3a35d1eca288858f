package compare

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mathext"

	"github.com/dendra/dendra/tensor/table"
	"github.com/dendra/dendra/train/metrics"
)

// Level is the chance of a false alarm that intervals and the critical difference allow.
const Level = 0.05

// tolerance is the distance within which two scores tie, since other tools round what they write.
const tolerance = 1e-6

func difference(a, b float64) float64 {
	if math.Abs(a-b) <= tolerance {
		return 0
	}
	return a - b
}

// Paired compares two methods on the same splits.
type Paired struct {
	// Difference is the mean of the first's score minus the second's.
	Difference float64 `json:"difference"`
	Wins       int     `json:"wins"`
	Ties       int     `json:"ties"`
	Losses     int     `json:"losses"`
	// Interval is nil without a second split, or without the sizes of the parts.
	Interval *Interval `json:"interval,omitempty"`
}

// Interval is the 95% confidence interval of a difference, with its two-sided p value.
type Interval struct {
	Low  float64 `json:"low"`
	High float64 `json:"high"`
	P    float64 `json:"p"`
}

// Pair compares equally long lists of scores, given the number of test rows per training row, or 0
// if that is unknown.
//
// Splits share training rows, so their differences are not independent. The interval is that of
// Nadeau and Bengio's corrected t test, which takes the variance of the mean of n differences as
// (1/n + testPerTrain)·s² in place of s²/n.
func Pair(a, b []float64, testPerTrain float64) (p Paired) {
	differences := make([]float64, len(a))
	for i := range a {
		switch differences[i] = difference(a[i], b[i]); {
		case differences[i] > 0:
			p.Wins++
		case differences[i] < 0:
			p.Losses++
		default:
			p.Ties++
		}
	}
	spread, n := metrics.SpreadOf(differences), float64(len(a))
	if p.Difference = spread.Mean; n < 2 || testPerTrain <= 0 {
		return p
	}
	// Student's t with ν degrees of freedom lies beyond ±t with probability I(ν/(ν + t²); ν/2, 1/2).
	freedom, se := n-1, spread.SD*math.Sqrt(1/n+testPerTrain)
	half := se * math.Sqrt(freedom/mathext.InvRegIncBeta(freedom/2, 0.5, Level)-freedom)
	p.Interval = &Interval{Low: p.Difference - half, High: p.Difference + half, P: 1}
	if t := p.Difference / se; p.Difference != 0 {
		p.Interval.P = mathext.RegIncBeta(freedom/2, 0.5, freedom/(freedom+t*t))
	}
	return p
}

// Friedman is the Friedman test of whether some methods rank alike, and the Bonferroni–Dunn test of
// each against the first.
type Friedman struct {
	Blocks    int     `json:"blocks"`
	ChiSquare float64 `json:"chi_square"`
	P         float64 `json:"p"`
	// Critical is the least difference from the first's mean rank that is significant at [Level].
	Critical float64 `json:"critical_difference"`
	Ranks    []Rank  `json:"ranks"`
}

// Rank is a method's mean rank, where 1 is best, and its test against the first method.
type Rank struct {
	Method string  `json:"method"`
	Mean   float64 `json:"mean_rank"`
	// Z is positive for a method that ranks worse than the first.
	Z float64 `json:"z"`
	// P is two-sided. Adjusted is P times the number of other methods, and at most 1.
	P        float64 `json:"p"`
	Adjusted float64 `json:"p_bonferroni"`
}

// Rankings tests two or more methods, given for each block a score of each. Higher is better, equal
// scores share their ranks, and the statistic is corrected for them.
func Rankings(methods []string, blocks [][]float64) *Friedman {
	k, n := float64(len(methods)), float64(len(blocks))
	ranks, tied := make([]float64, len(methods)), 0.0
	for _, scores := range blocks {
		order := make([]int, len(scores))
		for j := range order {
			order[j] = j
		}
		slices.SortFunc(order, func(a, b int) int { return cmp.Compare(scores[b], scores[a]) })
		for first, end := 0, 0; first < len(order); first = end {
			for end = first + 1; end < len(order) && difference(scores[order[first]], scores[order[end]]) == 0; {
				end++
			}
			for _, j := range order[first:end] {
				ranks[j] += float64(first+end+1) / 2
			}
			t := float64(end - first)
			tied += t*t*t - t
		}
	}
	for j := range ranks {
		ranks[j] /= n
	}
	return friedman(methods, ranks, len(blocks), 1-tied/(n*(k*k*k-k)))
}

// FromRanks tests methods whose mean ranks over so many blocks are known, as from a paper's table.
// It cannot correct the statistic for ties.
//
// A mean rank is a multiple of 1/(2·blocks). Where the nearest multiples have the right sum, they
// take the place of the rounded ranks.
func FromRanks(methods []string, ranks []float64, blocks int) (*Friedman, error) {
	if len(methods) < 2 || len(ranks) != len(methods) || blocks < 2 {
		return nil, errors.New("the Friedman test needs the mean ranks of two or more methods over two or more blocks")
	}
	k, halves := float64(len(methods)), 2*float64(blocks)
	exact, sum, exactSum := make([]float64, len(ranks)), 0.0, 0.0
	for j, rank := range ranks {
		if !(rank >= 1 && rank <= k) {
			return nil, fmt.Errorf("the mean rank of %s is %v, but must be from 1 to %v", table.Quote(methods[j]), rank, k)
		}
		exact[j] = math.Round(rank*halves) / halves
		sum, exactSum = sum+rank, exactSum+exact[j]
	}
	due := k * (k + 1) / 2
	if math.Abs(sum-due) > 0.05*k {
		return nil, fmt.Errorf("the mean ranks add up to %.4g, but those of %v methods add up to %v; is one missing?", sum, k, due)
	}
	if math.Abs(exactSum-due) < 1e-9 {
		ranks = exact
	}
	return friedman(methods, ranks, blocks, 1), nil
}

// friedman makes the tests. Untied is the share of the ranks' variance that ties leave.
func friedman(methods []string, ranks []float64, blocks int, untied float64) *Friedman {
	k, n := float64(len(methods)), float64(blocks)
	se := math.Sqrt(k * (k + 1) / (6 * n))
	f := &Friedman{Blocks: blocks, P: 1, Critical: se * math.Sqrt2 * math.Erfcinv(Level/(k-1))}
	squares := 0.0
	for j, rank := range ranks {
		z := (rank - ranks[0]) / se
		p := math.Erfc(math.Abs(z) / math.Sqrt2)
		f.Ranks = append(f.Ranks, Rank{methods[j], rank, z, p, min(p*(k-1), 1)})
		squares += (rank - (k+1)/2) * (rank - (k+1)/2)
	}
	if squares > 0 {
		f.ChiSquare = 12 * n / (k * (k + 1)) * squares / untied
		f.P = mathext.GammaIncRegComp((k-1)/2, f.ChiSquare/2)
	}
	return f
}
