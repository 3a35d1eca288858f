package table

import (
	"math"
	"math/bits"
)

// Field describes the column for a model that is trained on the rows, or on all of them if rows is
// nil. Fill is the exact median of their known values, and 0 if there are none or the column is
// categorical. It takes linear time and little memory.
func (c *Column) Field(rows []int32) Field {
	f := Field{Name: c.Name, Categories: c.Categories}
	if c.Categories == nil {
		f.Fill = median(sample{c.Values, rows})
	}
	return f
}

// sample is some rows of a column.
type sample struct {
	values []float32
	rows   []int32
}

// keys passes the sort key of each known value to use, a block at a time.
func (s sample) keys(use func(keys []uint32)) {
	n := len(s.values)
	if s.rows != nil {
		n = len(s.rows)
	}
	block := make([]uint32, min(n, 2048))
	for from := 0; from < n; from += len(block) {
		known := 0
		for i := from; i < min(from+len(block), n); i++ {
			row := i
			if s.rows != nil {
				row = int(s.rows[i])
			}
			if x := s.values[row]; x == x {
				b := math.Float32bits(x)
				block[known] = b ^ (uint32(int32(b)>>31) | 1<<31)
				known++
			}
		}
		use(block[:known])
	}
}

func fromKey(k uint32) float64 {
	return float64(math.Float32frombits(k ^ (uint32(int32(^k)>>31) | 1<<31)))
}

// median is a radix selection. Each pass counts the keys in equal parts of the range that holds the
// lower middle key, and narrows the range to one part.
func median(s sample) float32 {
	n, low, high := 0, uint32(math.MaxUint32), uint32(0)
	s.keys(func(keys []uint32) {
		n += len(keys)
		for _, k := range keys {
			low, high = min(low, k), max(high, k)
		}
	})
	if n == 0 {
		return 0
	}
	digit := min(max(bits.Len(uint(n))-1, 6), 16)
	counts := make([]int32, 1<<digit)
	rank, equal := (n-1)/2, n
	for low < high {
		shift := max(bits.Len32(high-low)-digit, 0)
		clear(counts)
		s.keys(func(keys []uint32) { count(counts, keys, low, high-low, uint(shift)) })
		part := 0
		for ; rank >= int(counts[part]); part++ {
			rank -= int(counts[part])
		}
		low += uint32(part) << shift
		high, equal = low+min(high-low, 1<<shift-1), int(counts[part])
	}
	next := low
	if n%2 == 0 && rank+1 == equal {
		// Unsigned arithmetic puts the keys up to low after all those above it.
		gap := uint32(math.MaxUint32)
		s.keys(func(keys []uint32) {
			for _, k := range keys {
				gap = min(gap, k-low-1)
			}
		})
		next += gap + 1
	}
	// Adding zero turns −0 into 0.
	return float32((fromKey(low)+fromKey(next))/2) + 0
}

func count(counts []int32, keys []uint32, low, span uint32, shift uint) {
	for _, k := range keys {
		if k-low <= span {
			counts[(k-low)>>(shift&31)]++
		}
	}
}
