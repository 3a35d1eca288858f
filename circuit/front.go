package circuit

import (
	"math"
	"slices"

	"github.com/dendra/dendra/kernels"
	"github.com/dendra/dendra/tensor"
)

// tileRows is the number of rows that are evaluated together.
const tileRows = kernels.PlaneRows

// front is the part of a circuit that turns a tile of rows into the comparators' planes. Any input
// can be quantised, which only changes the numbers that the kernels are given.
type front struct {
	*Circuit
	set kernels.Set
	// inputRuns and sumRuns list each source's comparators, as rising runs of neighbours.
	inputRuns, sumRuns [][]run
	codesOf            [][]int
	levels             []float32 // of each comparator on an input
	met                []int     // at the start of each run, how many of its levels a missing value meets
	formats            []Format  // with no bits where the input is not quantised
	encodings          []kernels.Encoding
	// polynomials is nil if the kernels cannot work out the sums exactly. wide then does.
	polynomials *kernels.Polynomials
	wide        *sumPlan
	sumLevels   []int32
}

type run struct{ start, end int }

func newFront(c *Circuit, set kernels.Set) *front {
	f := &front{
		Circuit: c, set: set.Resolve(), inputRuns: make([][]run, len(c.Inputs)), sumRuns: make([][]run, len(c.Sums)),
		codesOf: make([][]int, len(c.Inputs)), levels: make([]float32, len(c.Comparators)), met: make([]int, len(c.Comparators)),
		formats: make([]Format, len(c.Inputs)), encodings: make([]kernels.Encoding, len(c.Codes)),
	}
	for i, k := range c.Comparators {
		runs := f.inputRuns
		if k.Test == SumAtLeast {
			runs = f.sumRuns
		}
		if own := runs[k.Source]; len(own) > 0 && own[len(own)-1].end == i && c.Comparators[i-1].compare(k) < 0 {
			own[len(own)-1].end++
		} else {
			runs[k.Source] = append(own, run{i, i + 1})
		}
		f.levels[i] = float32(k.Level)
	}
	for i, code := range c.Codes {
		f.codesOf[code.Input] = append(f.codesOf[code.Input], i)
	}
	for i := range c.Inputs {
		f.quantise(i, Format{}, 0)
	}
	if len(c.Sums) > 0 {
		f.planSums()
	}
	return f
}

// clone returns a front that can be quantised without changing f.
func (f *front) clone() *front {
	g := *f
	g.levels, g.met = slices.Clone(f.levels), slices.Clone(f.met)
	g.formats, g.encodings = slices.Clone(f.formats), slices.Clone(f.encodings)
	return &g
}

// maxKernelShift keeps the scales of an Encoding within float32's normal numbers.
const maxKernelShift = 60

func (f *front) planSums() {
	fits := !slices.ContainsFunc(f.Codes, func(c Code) bool {
		return max(-c.Low, c.High, c.Zero, -c.Zero) > 1<<23 || !bounded(int64(c.Shift), maxKernelShift)
	})
	for i, s := range f.Sums {
		fits = fits && kernels.ExactSum(len(s.Terms), MaxFactors, f.sumMagnitude(i)+1)
	}
	if !fits {
		f.wide = newSumPlan(f.Circuit)
		return
	}
	f.polynomials = new(kernels.Polynomials)
	products, of := f.Products()
	for _, p := range products {
		f.polynomials.AddProduct(p.Left+1, p.Code)
	}
	var weights []int64
	for s, terms := range of {
		weights = weights[:0]
		for t := range terms {
			terms[t]++
			weights = append(weights, f.Sums[s].Terms[t].Weight)
		}
		f.polynomials.AddSum(terms, weights)
	}
	ranges := f.sumRanges()
	for _, k := range f.Comparators {
		if k.Test == SumAtLeast {
			k.Level = Range{ranges[k.Source].Low, ranges[k.Source].High + 1}.Clamp(k.Level)
		}
		f.sumLevels = kernels.AppendLevel(f.sumLevels, k.Level)
	}
}

// quantise makes the front see a numeric input through a format, or as it is if that has no bits.
func (f *front) quantise(input int, format Format, missing int64) {
	if f.Inputs[input].Categorical() {
		return
	}
	fill := f.Inputs[input].Fill
	if f.formats[input] = format; format.Bits > 0 {
		fill = float32(format.Value(missing))
	}
	for _, r := range f.inputRuns[input] {
		f.met[r.start] = 0
		for i := r.start; i < r.end; i++ {
			if f.levels[i] = format.moved(f.Comparators[i].Threshold); fill >= f.levels[i] {
				f.met[r.start]++
			}
		}
	}
	for _, i := range f.codesOf[input] {
		code := f.Codes[i]
		shift, ends := code.Shift, Range{code.Low, code.High}
		if format.Bits > 0 {
			r := format.Range()
			// Below this, the step passes every code, and only a value's sign and saturation count.
			shift = min(code.Shift, max(format.Shift, -126, code.Shift-126))
			ends = Range{scaled(format.Value(r.Low), code.Shift, ends), scaled(format.Value(r.High), code.Shift, ends)}
		}
		f.encodings[i] = kernels.Encoding{
			Fill: f.Inputs[input].Fill, Scale: float32(pow2(shift)), Step: float32(pow2(code.Shift - shift)),
			Low: float32(ends.Low), High: float32(ends.High), Zero: float32(code.Zero),
		}
	}
}

// moved returns the threshold that a raw value meets just when its integer meets t.
func (f Format) moved(t float32) float32 {
	if f.Bits == 0 {
		return t
	}
	switch level, r := f.Level(float64(t)), f.Range(); {
	case level <= r.Low:
		return float32(math.Inf(-1))
	case level > r.High:
		return float32(math.NaN())
	default:
		return float32(f.Value(level))
	}
}

// tile is the memory in which one goroutine evaluates tileRows rows.
type tile struct {
	planes        []uint32
	tail          []float32 // a column's last rows, padded
	numbers       []int32
	codes         []float32
	sums, scratch []uint32
	wideCodes     []int64 // row by row, and then the room for one row's products and sums
}

func (f *front) newTile(planes int) *tile {
	t := &tile{planes: tensor.Aligned[uint32](planes * tensor.Lanes), tail: tensor.Aligned[float32](tileRows), numbers: tensor.Aligned[int32](tileRows)}
	for lane := range tensor.Lanes {
		t.plane(ones)[lane] = math.MaxUint32
	}
	if f.polynomials != nil {
		t.codes = tensor.Aligned[float32](len(f.Codes) * tileRows)
		t.sums, t.scratch = tensor.Aligned[uint32](len(f.Sums)*kernels.SumWords), tensor.Aligned[uint32](f.polynomials.Scratch())
	} else if f.wide != nil {
		t.wideCodes = make([]int64, len(f.Codes)*tileRows+f.wide.size)
	}
	return t
}

// plane holds one bit of each row of a tile.
type plane [tensor.Lanes]uint32

func (t *tile) plane(i int) *plane { return (*plane)(t.planes[i*tensor.Lanes:]) }

func (t *tile) comparators(r run) []uint32 {
	return t.planes[(FirstComparator+r.start)*tensor.Lanes : (FirstComparator+r.end)*tensor.Lanes]
}

// load sets every comparator's plane for the rows from start up to end, or a tile of them.
func (f *front) load(t *tile, columns [][]float32, start, end int) {
	for i := range f.Inputs {
		f.loadInput(t, i, columns[i][start:end])
	}
	f.loadSums(t)
}

// loadInput sets the planes and codes of one input.
func (f *front) loadInput(t *tile, input int, x []float32) {
	if len(x) < tileRows {
		clear(t.tail[copy(t.tail, x):])
		x = t.tail
	}
	categorical := len(f.Inputs[input].Categories) > 0
	for _, r := range f.inputRuns[input] {
		if categorical {
			f.set.PlanesEqual(t.comparators(r), x, f.levels[r.start:r.end])
		} else {
			f.set.PlanesAtLeast(t.comparators(r), x, f.levels[r.start:r.end], f.met[r.start])
		}
	}
	for _, i := range f.codesOf[input] {
		switch {
		case f.wide != nil:
			f.loadWideCode(t, i, x[:tileRows])
		case f.polynomials == nil:
		case categorical:
			f.set.EncodeCategory(t.codes[i*tileRows:], x, float32(f.Codes[i].Category))
		default:
			f.set.EncodeNumber(t.codes[i*tileRows:], x, f.encodings[i])
		}
	}
}

func (f *front) loadWideCode(t *tile, i int, x []float32) {
	code := f.Codes[i]
	in, format := &f.Inputs[code.Input], f.formats[code.Input]
	for row, v := range x {
		value := float64(in.filled(v))
		if format.Bits > 0 {
			value = format.Value(scaled(value, format.Shift, format.Range()))
		}
		t.wideCodes[row*len(f.Codes)+i] = code.Of(value, len(in.Categories) > 0)
	}
}

// loadSums sets the planes of the comparators on sums, from the codes.
func (f *front) loadSums(t *tile) {
	if f.wide != nil {
		f.loadWideSums(t)
	} else if f.polynomials != nil {
		f.set.Sums(t.sums, t.codes, t.scratch, f.polynomials)
		for s, runs := range f.sumRuns {
			for _, r := range runs {
				f.set.PlanesSumAtLeast(t.comparators(r), t.sums[s*kernels.SumWords:], f.sumLevels[2*r.start:2*r.end])
			}
		}
	}
}

func (f *front) loadWideSums(t *tile) {
	sums := t.wideCodes[len(f.Codes)*tileRows:]
	for row := range tileRows {
		f.wide.combine(t.wideCodes[row*len(f.Codes):], sums[len(f.Sums):], sums)
		for i, k := range f.Comparators {
			if k.Test == SumAtLeast {
				// A lane's rows come in order, so each enters at the top and shifts down to its place.
				word := &t.plane(FirstComparator + i)[row%tensor.Lanes]
				if *word >>= 1; sums[k.Source] >= k.Level {
					*word |= 1 << 31
				}
			}
		}
	}
}
