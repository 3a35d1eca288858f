package design

import "github.com/dendra/dendra/kernels"

// shuffle is a fixed order of n rows that takes no memory. Any stretch of it is spread evenly over the
// rows, so a table that is sorted by class comes out well mixed.
//
// It steps through runs of neighbouring rows by the golden ratio. A block of the stream takes a row
// from each of its runs in turn.
type shuffle struct {
	run, runs, step int
}

func newShuffle(n, run int) shuffle {
	s := shuffle{run: run, runs: n}
	if run > 1 {
		s.runs = n / kernels.StreamRows * (kernels.StreamRows / run)
	}
	for s.step = max(1, int(0.6180339887*float64(s.runs))); gcd(s.step, s.runs) != 1; {
		s.step++
	}
	return s
}

func gcd(a, b int) int {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}

// at returns the row at a position.
func (s shuffle) at(position int) int {
	if position >= s.run*s.runs {
		return position
	}
	run, within := position, 0
	if s.run > 1 {
		perBlock, offset := kernels.StreamRows/s.run, position%kernels.StreamRows
		run, within = position/kernels.StreamRows*perBlock+offset%perBlock, offset/perBlock
	}
	return int(int64(run)*int64(s.step)%int64(s.runs))*s.run + within
}
