package metrics

import "math"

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
