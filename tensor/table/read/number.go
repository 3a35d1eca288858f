package read

import (
	"encoding/binary"
	"math"
	"math/bits"
)

// padding is the number of bytes that must follow the end of a text, since scans load eight at a time.
const padding = 16

const (
	eachByte = 0x0101010101010101
	topBits  = 0x80 * eachByte
)

var (
	powers = [...]uint64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19}

	inversePowers = [...]float64{1, 1e-1, 1e-2, 1e-3, 1e-4, 1e-5, 1e-6, 1e-7, 1e-8, 1e-9, 1e-10, 1e-11, 1e-12, 1e-13,
		1e-14, 1e-15, 1e-16, 1e-17, 1e-18, 1e-19, 1e-20, 1e-21, 1e-22, 1e-23, 1e-24, 1e-25, 1e-26, 1e-27}
)

// scanNumber reads the plain number that starts at data[at], and returns where it ends. The value
// is what rounding to float64 and then to float32 gives. Where it cannot be sure of that, which is
// rare, ok is false, just as when there is no number.
func scanNumber(data []byte, at int, mark byte) (x float32, end int, ok bool) {
	var sign uint32
	if data[at] == '-' {
		sign = 1
	}
	if at += int(sign); data[at-int(sign)] == '+' {
		at++
	}
	w, whole := loadDigits(data, at)
	mantissa := digitsValue(w, whole)
	if at += whole; whole == 8 {
		if mantissa, at, ok = moreDigits(data, at, mantissa); !ok {
			return 0, 0, false
		}
	}
	places := 0
	if data[at] == mark {
		start := at + 1
		w, n := loadDigits(data, start)
		if whole == 8 && mantissa >= powers[19-n] {
			return 0, 0, false
		}
		mantissa = mantissa*powers[n] + digitsValue(w, n)
		if at = start + n; n == 8 {
			if mantissa, at, ok = moreDigits(data, at, mantissa); !ok {
				return 0, 0, false
			}
		}
		places = at - start
	}
	if whole+places == 0 || places >= len(inversePowers) {
		return 0, 0, false
	}
	f := float64(mantissa) * inversePowers[places]
	if data[at]|0x20 == 'e' {
		if f, at, ok = applyExponent(data, at+1, f); !ok {
			return 0, 0, false
		}
	}
	// f is off by a few units in its last place. That matters only next to the midpoint of two float32s.
	const dropped, slack = 1<<29 - 1, 16
	if (math.Float64bits(f)-(1<<28-slack))&dropped <= 2*slack {
		return 0, 0, false
	}
	return math.Float32frombits(math.Float32bits(float32(f)) | sign<<31), at, true
}

// loadDigits returns eight bytes with each digit as its value, and how many digits they start with.
func loadDigits(data []byte, at int) (w uint64, n int) {
	w = binary.LittleEndian.Uint64(data[at:at+8]) ^ '0'*eachByte
	return w, bits.TrailingZeros64((w+(0x80-10)*eachByte|w)&topBits) >> 3
}

// digitsValue combines the first n digits of w: into pairs, then fours, then one number.
func digitsValue(w uint64, n int) uint64 {
	w <<= uint(64 - 8*n)
	w = (w * (10<<8 + 1) >> 8) & 0x00ff00ff00ff00ff
	w = (w * (100<<16 + 1) >> 16) & 0x0000ffff0000ffff
	return w * (10000<<32 + 1) >> 32
}

// moreDigits appends digits to a mantissa for as long as it stays below 10¹⁹.
func moreDigits(data []byte, at int, mantissa uint64) (uint64, int, bool) {
	for {
		w, n := loadDigits(data, at)
		if mantissa >= powers[19-n] {
			return 0, 0, false
		}
		mantissa = mantissa*powers[n] + digitsValue(w, n)
		if at += n; n < 8 {
			return mantissa, at, true
		}
	}
}

// applyExponent scales f, if the result is zero or a normal float32.
func applyExponent(data []byte, at int, f float64) (float64, int, bool) {
	sign := 1
	if data[at] == '-' {
		sign = -1
	}
	if data[at] == '-' || data[at] == '+' {
		at++
	}
	w, n := loadDigits(data, at)
	exponent := int(digitsValue(w, n))
	if n == 0 || n == 8 || exponent > 99 {
		return 0, 0, false
	}
	f *= math.Pow10(sign * exponent)
	return f, at + n, f == 0 || f > 2e-38 && f < 3e38
}
