package testkit

// Slopes returns the central difference of f in each of the values, which f reads. It changes them
// meanwhile.
func Slopes(values []float32, f func() float64) []float64 {
	const step = 1.0 / 4096
	slopes := make([]float64, len(values))
	for i, v := range values {
		values[i] = v + step
		high, span := f(), float64(values[i])
		values[i] = v - step
		slopes[i] = (high - f()) / (span - float64(values[i]))
		values[i] = v
	}
	return slopes
}
