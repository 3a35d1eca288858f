package sweep

import "math/bits"

// The ways to choose the settings of trials. What they draw is part of the study's format: a test
// holds it fixed.
const (
	// Grid tries every combination once, in an order that spreads any first few over the whole grid.
	Grid = "grid"
	// Random draws each setting on its own.
	Random = "random"
	// Quasi follows a scrambled Halton sequence, which covers the space more evenly than chance.
	Quasi = "quasi"
)

// MaxTrials is the most trials that a study may have.
const MaxTrials = 100_000_000

// maxGrid is the most points that a grid may have.
const maxGrid = 1 << 53

// hash mixes keys into 64 random bits, with the finaliser of SplitMix64.
func hash(keys ...uint64) (h uint64) {
	for _, key := range keys {
		h += key + 0x9e3779b97f4a7c15
		h = (h ^ h>>30) * 0xbf58476d1ce4e5b9
		h = (h ^ h>>27) * 0x94d049bb133111eb
		h ^= h >> 31
	}
	return h
}

// gridSize counts the combinations of lists. It is 0 if there is a range, or more than maxGrid.
func gridSize(axes []Axis) uint64 {
	size := uint64(1)
	for _, a := range axes {
		high, low := bits.Mul64(size, uint64(len(a.Values)))
		if size = low; high != 0 || low > maxGrid {
			return 0
		}
	}
	return size
}

// draw returns a trial's value on each axis.
func draw(sampler string, axes []Axis, seed, trial int) []string {
	values := make([]string, len(axes))
	if sampler == Grid {
		point := gridPoint(gridSize(axes), uint64(trial))
		for d, a := range axes {
			size := uint64(len(a.Values))
			values[d], point = a.Values[point%size], point/size
		}
		return values
	}
	base := uint64(1)
	for d, a := range axes {
		key := hash(uint64(seed), uint64(d))
		if sampler == Random {
			values[d] = a.at(float64(hash(key, uint64(trial))>>11) / (1 << 53))
		} else {
			base = nextPrime(base)
			values[d] = a.at(halton(base, key, uint64(trial)))
		}
	}
	return values
}

// gridPoint visits every number below size once, in strides of about 0.618 of the size.
func gridPoint(size, trial uint64) uint64 {
	stride, _ := bits.Mul64(size, 0x9e3779b97f4a7c15)
	for gcd(stride, size) != 1 {
		stride++
	}
	high, low := bits.Mul64(trial, stride)
	return bits.Rem64(high, low, size)
}

func gcd(a, b uint64) uint64 {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}

// halton mirrors the digits of index at the point. Each digit is permuted in a way that depends on
// the key and the digits before it, which keeps the strata and breaks the patterns of large bases.
func halton(base, key, index uint64) float64 {
	mirrored, scale := uint64(0), uint64(1)
	for ; scale < 1<<32; scale *= base {
		h := hash(key, scale, mirrored)
		digit := (index%base*(1+h>>32%(base-1)) + h&(1<<32-1)) % base
		mirrored, index = mirrored*base+digit, index/base
	}
	return float64(mirrored) / float64(scale)
}

func nextPrime(n uint64) uint64 {
	n++
	for factor := uint64(2); factor*factor <= n; factor++ {
		if n%factor == 0 {
			return nextPrime(n)
		}
	}
	return n
}
