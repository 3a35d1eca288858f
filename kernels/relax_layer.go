package kernels

import "github.com/dendra/dendra/tensor"

// SoftLayer is a layer of multithreshold neurons on some rows, with each threshold softened to the step
// u·(3 − u²)/2, where u = Slope·(sum − threshold) is clamped to ±1.
type SoftLayer struct {
	// Sums is rows × neurons, and Thresholds is count × neurons with the same stride.
	Sums, Thresholds tensor.Matrix
	Slope            float32
}

// check requires steps to have, for each row, a padded run of neurons for each threshold.
func (l *SoftLayer) check(steps tensor.Matrix) {
	stride := l.Sums.Stride
	require(stride%tensor.Lanes == 0 && l.Thresholds.Stride == stride && spans(l.Sums, stride) && spans(l.Thresholds, stride), "a layer takes equally padded rows")
	require(steps.Rows == l.Sums.Rows && spans(steps, l.Thresholds.Rows*stride), "the steps do not fit the layer")
}

// SoftSteps sets the step of neuron n's threshold k at column k×Stride + n of steps. Padding gets 0.
func (s Set) SoftSteps(l *SoftLayer, steps tensor.Matrix) {
	l.check(steps)
	for first := 0; first < l.Sums.Stride; first += tensor.Lanes {
		var live PerLane
		for lane := range min(tensor.Lanes, l.Sums.Cols-first) {
			live[lane] = 1
		}
		s.softSteps(l.Sums.Data[first:], steps.Data[first:], l.Thresholds.Data[first:], steps.Rows, l.Thresholds.Rows, l.Sums.Stride, steps.Stride, l.Slope, live[:])
	}
}

// SoftStepsBack takes a loss's gradient by the steps. It sets that by the sums, and adds to that by the
// thresholds. Both are laid out as in the layer.
func (s Set) SoftStepsBack(l *SoftLayer, bySteps tensor.Matrix, bySums, byThresholds []float32) {
	l.check(bySteps)
	stride := l.Sums.Stride
	require(len(bySums) >= l.Sums.Rows*stride && len(byThresholds) >= l.Thresholds.Rows*stride, "the gradients do not fit the layer")
	for first := 0; first < stride; first += tensor.Lanes {
		s.softStepsBack(l.Sums.Data[first:], bySteps.Data[first:], l.Thresholds.Data[first:], bySteps.Rows, l.Thresholds.Rows, stride, bySteps.Stride, l.Slope, bySums[first:], byThresholds[first:])
	}
}

// VoteErrors replaces scores, which is classes × the block's rows, by the gradient of their
// cross-entropy. It returns the number of rows whose class does not have the top score.
func (s Set) VoteErrors(scores tensor.Matrix, r *Rows) (wrong int) {
	r.check()
	padded := tensor.Pad(r.X.Cols)
	require(scores.Rows > 0 && spans(scores, padded), "the scores do not fit the block")
	var counts PerLane
	s.voteErrors(scores.Data, r.slots, r.Members, counts[:], scores.Rows, scores.Stride, padded/tensor.Lanes)
	for _, count := range counts {
		wrong += int(count)
	}
	return wrong
}
