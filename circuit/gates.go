package circuit

import (
	"math/bits"
	"slices"
)

// Gates is the logic behind the comparators as a straight line of full adders, for bitsliced use.
//
// It works on planes, each of which holds one bit of many rows. Plane 0 is all zeros, plane 1 all
// ones, and plane FirstComparator+i is comparator i; the adders write to none of those. With those
// constants a full adder is also an AND, an OR, an XOR and a NOT, so one loop runs any circuit.
type Gates struct {
	Planes int
	Adders []Adder
	// Outputs lists the planes that hold the result, least significant bit first.
	Outputs []int32
}

// Adder sets plane Sum to A xor B xor C, and plane Carry to their majority. It reads before it writes.
type Adder struct{ A, B, C, Sum, Carry int32 }

// The planes that every Gates starts with.
const (
	zeros, ones     = 0, 1
	FirstComparator = 2
)

// Gates returns the gates whose outputs are the bits of the class index.
func (c *Circuit) Gates() Gates {
	b := newBuilder(c, 0)
	return b.finish(b.class(b.dendrites()))
}

// Tally is a Vote recast for unsigned adders. Each class's score is its Base, plus each positive
// weight whose dendrite fires, plus the magnitude of each negative one whose dendrite does not.
// On any row these scores differ from the vote's by the same amount for every class.
type Tally struct {
	Base []int64
	// Weights holds each dendrite's weights, less the commonest of them, so that most are 0.
	Weights [][]int64
	// Bits is the width that holds every score.
	Bits int
}

// Tally recasts a Vote.
func (c *Circuit) Tally() Tally {
	classes := len(c.Classes)
	t := Tally{Base: make([]int64, classes), Weights: make([][]int64, len(c.Dendrites))}
	span, flat := make([]int64, classes), make([]int64, classes*len(c.Dendrites))
	for k, b := range c.Bias {
		t.Base[k] = int64(b)
	}
	var sorted []int32
	for i, d := range c.Dendrites {
		sorted = append(sorted[:0], d.Weights...)
		slices.Sort(sorted)
		common := commonest(sorted, d.Weights[0])
		t.Weights[i] = flat[i*classes:][:classes]
		for k, w := range d.Weights {
			rest := int64(w) - int64(common)
			t.Weights[i][k] = rest
			t.Base[k] += min(rest, 0)
			span[k] += max(rest, -rest)
		}
	}
	least := slices.Min(t.Base)
	for k := range t.Base {
		t.Base[k] -= least
		t.Bits = max(t.Bits, 1, bits.Len64(uint64(t.Base[k]+span[k])))
	}
	return t
}

// commonest returns the value that is most often in a sorted list, or lone if none repeats.
func commonest(sorted []int32, lone int32) int32 {
	best, most := lone, 1
	for start, i := 0, 0; i < len(sorted); i++ {
		if sorted[i] != sorted[start] {
			start = i
		}
		if i-start >= most {
			best, most = sorted[i], i-start+1
		}
	}
	return best
}

// builder makes gates on signals, each of which is written once. finish packs them into planes.
type builder struct {
	*Circuit
	given   int32 // the number of planes that are set before the adders run
	adders  []Adder
	inverse []int32 // of each signal, or 0 if it has not been made
}

// newBuilder starts with the comparators' planes and some more.
func newBuilder(c *Circuit, more int) *builder {
	given, adders := FirstComparator+len(c.Comparators)+more, (2+len(c.Bias))*(len(c.Dendrites)+32)
	return &builder{c, int32(given), make([]Adder, 0, adders), make([]int32, given, given+2*adders)}
}

// class returns the bits of the class index.
func (b *builder) class(fired []int32) []int32 {
	if b.Decision == Vote {
		return b.largest(b.scores(fired))
	}
	return b.firstMatch(fired)
}

func (b *builder) add(x, y, z int32) (sum, carry int32) {
	x, y = min(x, y), max(x, y)
	y, z = min(y, z), max(y, z)
	x, y = min(x, y), max(x, y)
	switch {
	case x == y:
		return z, x
	case y == z:
		return x, y
	case y == ones && b.inverse[z] != 0:
		return b.inverse[z], z
	}
	sum, carry = int32(len(b.inverse)), int32(len(b.inverse)+1)
	b.adders, b.inverse = append(b.adders, Adder{x, y, z, sum, carry}), append(b.inverse, 0, 0)
	if y == ones {
		b.inverse[z], b.inverse[sum] = sum, z
		return sum, z
	}
	return sum, carry
}

func (b *builder) majority(x, y, z int32) int32 { _, carry := b.add(x, y, z); return carry }
func (b *builder) and(x, y int32) int32         { return b.majority(x, y, zeros) }
func (b *builder) or(x, y int32) int32          { return b.majority(x, y, ones) }
func (b *builder) xor(x, y int32) int32         { sum, _ := b.add(x, y, zeros); return sum }
func (b *builder) not(x int32) int32            { return b.xor(x, ones) }

func (b *builder) constant(value int64, width int) []int32 {
	word := make([]int32, width)
	for i := range word {
		word[i] = int32(value >> i & 1)
	}
	return word
}

// choose returns the word yes where the condition holds and the word no elsewhere.
func (b *builder) choose(condition int32, yes, no []int32) []int32 {
	word := make([]int32, len(yes))
	for i := range word {
		switch yes[i] {
		case ones:
			word[i] = b.or(condition, no[i])
		case zeros:
			word[i] = b.and(b.not(condition), no[i])
		default:
			word[i] = b.xor(no[i], b.and(condition, b.xor(yes[i], no[i])))
		}
	}
	return word
}

func (b *builder) dendrites() []int32 {
	fired := make([]int32, len(b.Dendrites))
	for i, d := range b.Dendrites {
		fired[i] = ones
		for _, l := range d.Literals {
			bit := int32(FirstComparator + l.Comparator)
			if l.Not {
				bit = b.not(bit)
			}
			fired[i] = b.and(fired[i], bit)
		}
	}
	return fired
}

// firstMatch returns the class of a RuleList.
func (b *builder) firstMatch(fired []int32) []int32 {
	class := b.constant(int64(b.Default), b.ClassBits())
	for i, d := range slices.Backward(b.Dendrites) {
		class = b.choose(fired[i], b.constant(int64(d.Class), len(class)), class)
	}
	return class
}

// compress adds up bits, of which those in column i are worth 2^i, with carry-save adders. The sum
// has a bit for each column, and the columns are left empty.
func (b *builder) compress(sum []int32, columns [][]int32) []int32 {
	for at, queue := range columns {
		if len(queue)%2 == 0 {
			queue = append(queue, zeros)
		}
		// First in, first out keeps adders that follow each other independent.
		head := 0
		for ; head+1 < len(queue); head += 3 {
			bit, carry := b.add(queue[head], queue[head+1], queue[head+2])
			if queue = append(queue, bit); at+1 < len(columns) {
				columns[at+1] = append(columns[at+1], carry)
			}
		}
		sum, columns[at] = append(sum, queue[head]), queue[:0]
	}
	return sum
}

// scores returns the bits of each class's score in the Tally. It first counts the dendrites that
// fire with each weight, which takes one adder apiece, whatever the weight.
func (b *builder) scores(fired []int32) (scores [][]int32) {
	t := b.Tally()
	columns, counter := make([][]int32, t.Bits), make([][]int32, 32)
	put := func(signal int32, weight int64) {
		for w := uint64(weight) & (1<<t.Bits - 1); w != 0; w &= w - 1 {
			at := bits.TrailingZeros64(w)
			columns[at] = append(columns[at], signal)
		}
	}
	const indexBits = 24 // more than MaxParts takes
	var count []int32
	var keys []int64
	for k, base := range t.Base {
		keys = keys[:0]
		for i, weights := range t.Weights {
			if weights[k] != 0 {
				keys = append(keys, weights[k]<<indexBits|int64(i))
			}
		}
		slices.Sort(keys)
		for at, key := range keys {
			w := key >> indexBits
			if counter[0] = append(counter[0], fired[key&(1<<indexBits-1)]); at+1 < len(keys) && keys[at+1]>>indexBits == w {
				continue
			}
			n := len(counter[0])
			count = b.compress(count[:0], counter[:bits.Len(uint(n))])
			if w < 0 {
				// The inverse of the count is too large for the dendrites that do not fire, by this much.
				base += w * int64(1<<len(count)-1-n)
			}
			for i, bit := range count {
				if w < 0 {
					bit = b.not(bit)
				}
				put(bit, max(w, -w)<<i)
			}
		}
		put(ones, base)
		scores = append(scores, b.compress(nil, columns))
	}
	return scores
}

// largest returns the index of the first largest score.
func (b *builder) largest(scores [][]int32) []int32 {
	best, class := scores[0], b.constant(0, b.ClassBits())
	for k := 1; k < len(scores); k++ {
		more := int32(zeros)
		for i, bit := range scores[k] {
			more = b.majority(bit, b.not(best[i]), more)
		}
		best, class = b.choose(more, scores[k], best), b.choose(more, b.constant(int64(k), len(class)), class)
	}
	return class
}

// finish drops the adders that no output needs and gives each signal a plane, using planes again
// so that they stay in the cache. It walks backwards, so it meets a signal's last use first.
func (b *builder) finish(outputs []int32) Gates {
	waste := b.given
	g := Gates{Planes: int(waste) + 1}
	plane := make([]int32, len(b.inverse))
	var free []int32
	read := func(signal int32) int32 {
		switch last := len(free) - 1; {
		case signal < b.given:
			return signal
		case plane[signal] != 0:
		case last >= 0:
			plane[signal], free = free[last], free[:last]
		default:
			plane[signal] = int32(g.Planes)
			g.Planes++
		}
		return plane[signal]
	}
	write := func(signal int32) int32 {
		if plane[signal] == 0 {
			return waste
		}
		free = append(free, plane[signal])
		return plane[signal]
	}
	for _, signal := range outputs {
		g.Outputs = append(g.Outputs, read(signal))
	}
	first := len(b.adders)
	for _, a := range slices.Backward(b.adders) {
		if sum, carry := write(a.Sum), write(a.Carry); sum != carry {
			first--
			b.adders[first] = Adder{read(a.A), read(a.B), read(a.C), sum, carry}
		}
	}
	g.Adders = b.adders[first:]
	return g
}
