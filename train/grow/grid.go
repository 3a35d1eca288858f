package grow

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"github.com/dendra/dendra/circuit"
)

const (
	// maxBins is the most bins that a feature has, so that a bin is a byte. Short of that it has one
	// for every rowsPerBin rows, and at least leastBins and binsPerClass for each class.
	maxBins, rowsPerBin, leastBins, binsPerClass = 256, 24, 48, 4
	// quantileRows is the size of the sample that the thresholds come from.
	quantileRows = 16384
)

// A feature is a column cut into bins. Every bin but the first stands for one comparator: that the
// value is in this bin or a later one or, for a category, that it is in this bin.
type feature struct {
	column int
	// cuts holds the threshold at which each numeric bin starts, from bin 1.
	cuts []float32
	// centres holds the mean of each numeric bin, in standard deviations.
	centres []float32
	fill    float32
	// categories holds the category in each bin, from bin 1, and binOf each category's bin. Bin 0
	// takes missing values and the categories that are too rare for a bin.
	categories []int
	binOf      []uint8
	// complete says that no training row is in bin 0, so that any one category follows from the others.
	complete bool
}

func (f *feature) categorical() bool { return f.binOf != nil }
func (f *feature) bins() int         { return 1 + len(f.cuts) + len(f.categories) }
func (f *feature) bits() int         { return bits.Len(uint(f.bins() - 1)) }

// comparator returns the test that a bin stands for, on the given input of a circuit.
func (f *feature) comparator(input int, bin uint8) circuit.Comparator {
	if f.categorical() {
		return circuit.Comparator{Test: circuit.Is, Source: input, Level: int64(f.categories[bin-1])}
	}
	return circuit.Comparator{Test: circuit.AtLeast, Source: input, Threshold: f.cuts[bin-1]}
}

// newFeatures bins every column that varies. Numbers are cut at the quantiles of a sample in which
// rare classes count for more, so that their part of the range is cut finely too.
func (j *job) newFeatures() []feature {
	sample, _ := j.deal(quantileRows).part(0)
	bins := min(max(len(sample)/rowsPerBin, leastBins, binsPerClass*j.classes), maxBins)
	features := make([]feature, len(j.data.Table.Columns))
	buffers := make([][]float32, j.Team.Size())
	j.Team.Do(len(features), func(worker, i int) {
		column, f := &j.data.Table.Columns[i], &features[i]
		if f.column = i; column.Categories != nil {
			f.binCategories(j.data.Rows, column.Values, len(column.Categories))
			return
		}
		f.fill = j.data.Field(i).Fill
		values := buffers[worker][:0]
		for _, row := range sample {
			values = append(values, f.read(column.Values[row]))
		}
		buffers[worker] = values
		slices.Sort(values)
		f.binNumbers(values, bins)
	})
	return slices.DeleteFunc(features, func(f feature) bool { return f.bins() < 2 })
}

// read returns the finite number that a value counts as.
func (f *feature) read(x float32) float32 {
	switch {
	case x != x:
		return f.read(f.fill)
	case x > math.MaxFloat32:
		return math.MaxFloat32
	case x < -math.MaxFloat32:
		return -math.MaxFloat32
	}
	return x
}

func (f *feature) binCategories(rows []int32, values []float32, categories int) {
	counts, total := make([]int, categories), len(rows)
	count := func(x float32) {
		if x == x {
			counts[int(x)]++
		}
	}
	if rows == nil {
		total = len(values)
		for _, x := range values {
			count(x)
		}
	}
	for _, row := range rows {
		count(values[row])
	}
	for category, n := range counts {
		if n > 0 && n < total {
			f.categories = append(f.categories, category)
		}
	}
	slices.SortStableFunc(f.categories, func(a, b int) int { return cmp.Compare(counts[b], counts[a]) })
	f.categories = f.categories[:min(len(f.categories), maxBins-1)]
	for _, category := range f.categories {
		total -= counts[category]
	}
	if f.complete = total == 0; f.complete && len(f.categories) == 2 {
		f.categories, f.complete = f.categories[1:], false
	}
	f.binOf = make([]uint8, categories)
	for i, category := range f.categories {
		f.binOf[category] = uint8(i + 1)
	}
}

// binNumbers cuts sorted values into bins of about equal counts. A run of equal values is never
// cut, and the bins that a long run would fill go to the other values.
func (f *feature) binNumbers(sorted []float32, bins int) {
	starts := []int{0}
	for i := 1; i < len(sorted); i++ {
		if sorted[i] != sorted[i-1] {
			starts = append(starts, i)
		}
	}
	runs := len(starts)
	starts = append(starts, len(sorted))
	edges := []int{0}
	for run := 1; run < runs && len(edges) < bins; run++ {
		last, start, left := edges[len(edges)-1], starts[run], bins-len(edges)
		if runs-run <= left || (start+starts[run+1]-2*last)*(left+1) >= 2*(len(sorted)-last) {
			edges = append(edges, start)
			f.cuts = append(f.cuts, between(sorted[start-1], sorted[start]))
		}
	}
	edges = append(edges, len(sorted))
	mean, variance := average(sorted), 0.0
	for _, x := range sorted {
		variance += (float64(x) - mean) * (float64(x) - mean) / float64(len(sorted))
	}
	for b := range len(edges) - 1 {
		f.centres = append(f.centres, float32((average(sorted[edges[b]:edges[b+1]])-mean)/math.Sqrt(variance)))
	}
}

func average(values []float32) (sum float64) {
	for _, x := range values {
		sum += float64(x)
	}
	return sum / float64(len(values))
}

// between returns the shortest decimal in the middle half of the gap from low to high. It is above
// low and not above high.
func between(low, high float32) float32 {
	middle, gap := (float64(low)+float64(high))/2, float64(high)-float64(low)
	_, binary := math.Frexp(gap)
	for power := binary*3/10 + 2; ; power-- {
		step := math.Pow10(power)
		if x := math.Round(middle/step) * step; math.Abs(x-middle) <= gap/4 {
			if t := float32(x) + 0; t > low && t <= high {
				return t
			}
			return high
		}
	}
}

// bin writes the bin of each listed row of the feature's column.
func (f *feature) bin(out []uint8, values []float32, rows []int32) {
	if f.categorical() {
		for i, row := range rows {
			if out[i] = 0; values[row] == values[row] {
				out[i] = f.binOf[int(values[row])]
			}
		}
		return
	}
	// The search compares integers in the floats' order, which lets it run without branches.
	var starts [maxBins]int64
	top := 1 << f.bits()
	for b := 1; b < top; b++ {
		if starts[b] = math.MaxInt32; b <= len(f.cuts) {
			starts[b] = ordinal(f.cuts[b-1])
		}
	}
	for i, row := range rows {
		x := values[row]
		if x != x {
			x = f.fill
		}
		key, at := ordinal(x), 0
		for step := top >> 1; step > 0; step >>= 1 {
			at += step &^ int((key-starts[uint8(at+step)])>>63)
		}
		out[i] = uint8(at)
	}
}

// ordinal numbers the float32 values in order. Both zeros get 0.
func ordinal(x float32) int64 {
	b := int64(int32(math.Float32bits(x)))
	return (b&math.MaxInt32 ^ b>>63) - b>>63
}
