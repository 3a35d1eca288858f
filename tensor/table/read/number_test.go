package read

import (
	"math"
	"math/rand/v2"
	"regexp"
	"strconv"
	"testing"
)

var plainNumber = regexp.MustCompile(`^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$`)

func checkNumber(t *testing.T, text string) {
	got, ok := notation{}.parse(text)
	exact, err := strconv.ParseFloat(text, 64)
	want := float32(exact)
	if valid := err == nil && !math.IsInf(float64(want), 0); ok != valid || ok && math.Float32bits(got) != math.Float32bits(want) {
		t.Fatalf("%s gives %v, %v; want %v, %v", text, got, ok, want, valid)
	}
}

// Rounding is hardest at and next to the midpoint of two float32s.
func TestNumbersRoundAsStrconv(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for i := range 100_000 {
		x := math.Float32frombits(r.Uint32())
		if i%4 > 0 {
			x = float32(r.NormFloat64() * math.Pow10(r.IntN(24)-10))
		}
		if middle := (float64(x) + float64(math.Nextafter32(x, 0))) / 2; !math.IsNaN(middle) && !math.IsInf(middle, 0) {
			near := math.Float64frombits(math.Float64bits(middle) + r.Uint64N(81) - 40)
			checkNumber(t, strconv.FormatFloat(near, "efg"[i%3], -1, 64))
			checkNumber(t, strconv.FormatFloat(middle, "efg"[i%3], r.IntN(24), 64))
		}
	}
}

func FuzzNumber(f *testing.F) {
	for _, text := range []string{"0", "-0", "+1.", ".5e-3", "16777217", "18446744073709551616", "99999999.999999999999",
		"3.4028235e38", "3.4028236e38", "1e-46", "1e00000001", "0x10", "1_0", "-", ".", "e5", "1e", "--1", "-+1", "1.2.3", "nan"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if plainNumber.MatchString(text) {
			checkNumber(t, text)
		} else if _, ok := (notation{}).parse(text); ok && !regexp.MustCompile(`[ ']|[^ -~]`).MatchString(text) {
			t.Fatalf("%q is taken for a number", text)
		}
	})
}
