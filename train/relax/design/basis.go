package design

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/dendra/dendra/models/mtn"
	"github.com/dendra/dendra/tensor/table"
	"github.com/dendra/dendra/tensor/team"
	"github.com/dendra/dendra/train/prep"
)

// The limits of an expansion.
const (
	// MaxTerms limits the weights of a neuron of degree 2 or more.
	MaxTerms = 50_000
	// MaxBytes limits its training rows × terms, at 4 bytes each.
	MaxBytes = 4 << 30
	// MaxCategories is how many of a column's commonest categories become features.
	MaxCategories = 256
	// maxRaw limits a term that is not scaled, so that squares and sums of squares stay finite.
	maxRaw = 1e15
	// maxScaled limits an input that is scaled, and its unit, so that the scaling stays finite.
	maxScaled = 1e38
)

// basisOf describes the features of the training rows. It has an input for each column of the table.
// Raw features are the numbers as they stand. The others have a mean near 0 and a spread of 1, are
// fenced off from wild outliers, and leave out constant columns.
func basisOf(data *prep.Data, raw bool, workers *team.Team) (basis mtn.Basis, twoValued []bool) {
	columns := data.Table.Columns
	basis.Inputs = make([]table.Field, len(columns))
	features, binary, buffers := make([][]mtn.Feature, len(columns)), make([]bool, len(columns)), make([][]float32, workers.Size())
	workers.Do(len(columns), func(worker, j int) {
		basis.Inputs[j] = data.Field(j)
		values := table.Gather(buffers[worker], columns[j].Values, data.Rows)
		if data.Rows != nil {
			buffers[worker] = values
		}
		if columns[j].Categories != nil {
			features[j], binary[j] = categoryFeatures(j, values, len(columns[j].Categories)), true
			return
		}
		f := mtn.Feature{Input: j, Unit: 1}
		f.Low, f.High = extent(values, basis.Inputs[j].Fill)
		if !raw {
			if f.Low == f.High {
				return
			}
			binary[j] = !slices.ContainsFunc(values, func(x float32) bool { return x != f.Low && x != f.High })
			standardise(&f, values, basis.Inputs[j].Fill)
		}
		features[j] = []mtn.Feature{f}
	})
	basis.Features = slices.Concat(features...)
	if len(basis.Features) == 0 {
		basis.Features = []mtn.Feature{{}} // a neuron needs one, and this one tells it nothing
	}
	for _, f := range basis.Features {
		twoValued = append(twoValued, binary[f.Input])
	}
	return basis, twoValued
}

// extent returns the least and the greatest value. The median is among them, and stands for missing ones.
func extent(values []float32, median float32) (low, high float32) {
	low, high = median, median
	for _, x := range values {
		if x < low {
			low = x
		}
		if x > high {
			high = x
		}
	}
	return low, high
}

// standardise sets a feature's centre and unit from a sample of the values, and narrows its range to
// a few times that of the sample's bulk.
func standardise(f *mtn.Feature, values []float32, fill float32) {
	const size, fence = 512, 8
	sample, order := make([]float32, min(len(values), size)), newShuffle(len(values), 1)
	for i := range sample {
		if sample[i] = values[order.at(i)]; sample[i] != sample[i] {
			sample[i] = fill
		}
	}
	fraction := mtn.FractionBits(sample, fill, math.MaxInt)
	f.Low, f.High = min(max(f.Low, -maxScaled), maxScaled), min(max(f.High, -maxScaled), maxScaled)
	slices.Sort(sample)
	tail := (len(sample) + 50) / 100
	if low, high := sample[tail], sample[len(sample)-1-tail]; low < high {
		f.Low, f.High = min(max(f.Low, low-float32(fence*(high-low))), f.High), max(min(f.High, high+float32(fence*(high-low))), f.Low)
	}
	var mean, variance float64
	for _, x := range sample {
		mean += float64(min(max(x, f.Low), f.High)) / float64(len(sample))
	}
	for _, x := range sample {
		off := float64(min(max(x, f.Low), f.High)) - mean
		variance = math.FMA(off, off/float64(len(sample)), variance)
	}
	// A centre on the values' own grid keeps the products of whole numbers exact in a circuit.
	f.Centre = min(max(float32(math.Ldexp(math.Round(math.Ldexp(mean, fraction)), -fraction)), f.Low), f.High)
	f.Unit = float32(1 / max(math.Sqrt(variance), (float64(f.High)-float64(f.Low))/32, 1/maxScaled))
}

// categoryFeatures returns a feature for each of the commonest categories that tells some rows from others.
func categoryFeatures(input int, values []float32, categories int) (features []mtn.Feature) {
	counts, known := make([]int, categories), 0
	for _, x := range values {
		if x == x {
			counts[int(x)]++
			known++
		}
	}
	for category, count := range counts {
		if count > 0 && count < len(values) {
			features = append(features, mtn.Feature{Input: input, Category: category})
		}
	}
	if len(features) == 2 && known == len(values) { // each is the other's inverse
		return features[:1]
	}
	if len(features) > MaxCategories {
		slices.SortStableFunc(features, func(a, b mtn.Feature) int { return cmp.Compare(counts[b.Category], counts[a.Category]) })
		features = features[:MaxCategories]
	}
	return features
}

// expand adds the products of up to degree features, or refuses if they are too many for the rows.
// An input with only two values in a feature is a factor at most once, since its powers add nothing.
func expand(basis *mtn.Basis, twoValued []bool, degree, rows int) error {
	if degree == 1 {
		return nil
	}
	if terms := countTerms(basis.Features, twoValued, degree); terms > MaxTerms || 4*terms*float64(rows) > MaxBytes {
		return fmt.Errorf("--degree %d expands %d features to %.10g terms, which take %.4g GiB on %d rows; the limits are %d terms and %d GiB",
			degree, len(basis.Features), terms, 4*terms*float64(rows)/(1<<30), rows, MaxTerms, MaxBytes>>30)
	}
	last := make([]int, len(basis.Features)) // each term's last factor
	for f := range last {
		last[f] = f
	}
	for first := 0; degree > 1; degree-- {
		end := len(last)
		for term := first; term < end; term++ {
			for f := last[term]; f < len(basis.Features); f++ {
				if !twoValued[f] || basis.Features[f].Input != basis.Features[last[term]].Input {
					basis.Products, last = append(basis.Products, [2]int{term, f}), append(last, f)
				}
			}
		}
		first = end
	}
	return nil
}

// countTerms returns the number of terms that expand makes, without making them.
func countTerms(features []mtn.Feature, twoValued []bool, degree int) (terms float64) {
	ways := make([]float64, degree+1) // by degree, from the inputs so far
	ways[0] = 1
	for f, end := 0, 0; f < len(features); f = end {
		for end = f; end < len(features) && features[end].Input == features[f].Input; {
			end++
		}
		for i := range degree {
			if twoValued[f] {
				ways[degree-i] += float64(end-f) * ways[degree-i-1]
			} else {
				ways[i+1] += ways[i]
			}
		}
	}
	for _, n := range ways[1:] {
		terms += n
	}
	return terms
}

// checkRaw refuses features whose terms are too large to be used as they stand.
func checkRaw(basis *mtn.Basis, degree int) error {
	for _, f := range basis.Features {
		if size := float64(max(f.High, -f.Low)); math.Pow(size, float64(degree)) > maxRaw {
			return fmt.Errorf("column %s reaches ±%.3g, which at degree %d is too large for unscaled inputs; use --scale standard", table.Quote(basis.Inputs[f.Input].Name), size, degree)
		}
	}
	return nil
}
