package relax

import (
	"github.com/dendra/dendra/kernels"
	"github.com/dendra/dendra/tensor"
)

// lane is a learner's place in a batch.
type lane struct {
	Learner
	index   int
	task    *Task
	outcome *Outcome
	// sides says where in V each threshold is kept: as the upper bound of the class below it, and as
	// the lower bound of the class above. The two are one place online, if all the lanes have one class order.
	sides       [][2]int
	corrections float64
	lastEpoch   int
	// least is the least share of errors among the outcomes that it has had.
	least float64
	done  bool
}

// layOut returns learners whose classes share their bounds along an order, or share none if it is nil.
func layOut(features, classes int, order []int) *kernels.Learners {
	bounds := make([][2]int, classes)
	for class := range bounds {
		if bounds[class] = [2]int{2 * class, 2*class + 1}; order != nil {
			bounds[class] = [2]int{0, len(order)}
		}
	}
	for place, class := range order {
		bounds[class] = [2]int{place, place + 1}
	}
	return kernels.NewLearners(features, bounds)
}

// at returns the index in V of the lane's element of a vector.
func (l *lane) at(vector int) int { return vector*tensor.Lanes + l.index }

// enter writes the learner's start into its lane.
func (l *lane) enter(into *kernels.Learners, classes int) {
	into.Member[l.index], into.Rate[l.index], into.Margin[l.index] = 1<<l.task.Member, l.Rate, l.Margin
	if l.Reach > 0 {
		into.Reach[l.index] = l.Reach
	}
	for j, w := range l.Weights {
		into.V[l.at(j)] = w
	}
	for class := range classes {
		low, high := into.Bounds(class)
		into.V[l.at(low)], into.V[l.at(high)] = -kernels.Far, kernels.Far
	}
	for i, t := range l.Thresholds {
		_, below := into.Bounds(l.Order[i])
		above, _ := into.Bounds(l.Order[i+1])
		l.sides = append(l.sides, [2]int{l.at(below), l.at(above)})
		into.V[l.at(below)], into.V[l.at(above)] = t, t
	}
}

// join makes the two copies of each threshold equal again.
func (l *lane) join(v []float32) {
	for _, side := range l.sides {
		middle := (v[side[0]] + v[side[1]]) / 2
		v[side[0]], v[side[1]] = middle, middle
	}
}

// untangle makes the thresholds rise, by giving each run that falls its mean. A rare class barely holds
// its thresholds apart, and once they cross, the classes on either side no longer push each other.
func (l *lane) untangle(v []float32) {
	for end := 1; end < len(l.sides); end++ {
		first, sum := end, v[l.sides[end][0]]
		for first > 0 && v[l.sides[first-1][0]]*float32(end-first+1) > sum {
			first--
			sum += v[l.sides[first][0]]
		}
		for i := first; first < end && i <= end; i++ {
			v[l.sides[i][0]], v[l.sides[i][1]] = sum/float32(end-first+1), sum/float32(end-first+1)
		}
	}
}

// keep makes the lane's part of v its outcome.
func (l *lane) keep(v []float32, wrong float64) {
	o := l.outcome
	o.Wrong = wrong
	for j := range o.Weights {
		o.Weights[j] = v[l.at(j)]
	}
	for i, side := range l.sides {
		o.Thresholds[i] = v[side[0]]
	}
}
