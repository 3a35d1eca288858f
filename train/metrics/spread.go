package metrics

import (
	"fmt"
	"math"
)

// Spread is the mean of some values and their sample standard deviation, which is 0 for one value.
type Spread struct {
	Mean float64 `json:"mean"`
	SD   float64 `json:"sd"`
}

// SpreadOf measures the values. It adds them in order, so it gives the same bits on every machine.
func SpreadOf(values []float64) (s Spread) {
	for _, x := range values {
		s.Mean += x
	}
	s.Mean /= float64(max(len(values), 1))
	for _, x := range values {
		s.SD += float64((x - s.Mean) * (x - s.Mean))
	}
	s.SD = math.Sqrt(s.SD / float64(max(len(values)-1, 1)))
	return s
}

// Percent writes the spread of so many fractions in percent, as in "94.15 ± 0.92".
func (s Spread) Percent(values int) string {
	if values == 1 {
		return fmt.Sprintf("%.2f", 100*s.Mean)
	}
	return fmt.Sprintf("%.2f ± %.2f", 100*s.Mean, 100*s.SD)
}
