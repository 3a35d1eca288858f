//go:build !cuda

package graph

import (
	"fmt"
	"math"
	"slices"

	"github.com/viterin/vek/vek32"
	gt "gorgonia.org/tensor"

	"github.com/dendra/dendra/kernels"
	"github.com/dendra/dendra/tensor/team"
)

var operandNames = [...]string{"x", "w", "q", "gradient"}

const (
	blockRows = 6 * kernels.Tile
	// A part has at least partWork synapses × rows, which pays for waking a thread.
	partWork = 1 << 20
	maxParts = 64
)

type shape struct{ rows, features, dendrites int }

// op returns an op that takes the first so many of x, w, q and V's gradient, and gives a vector.
func (s shape) op(name string, operands int, do func([][]float32) ([]float32, error), size int) *op {
	shapes := []gt.Shape{{s.rows, s.features}, {s.features, s.dendrites}, {s.features, s.dendrites}, {s.rows}}
	return &op{name: fmt.Sprintf("ldnm %s %d×%d×%d", name, s.rows, s.features, s.dendrites), operands: shapes[:operands], result: gt.Shape{size}, do: do}
}

// split parts the joined gradients into those of x, w and q.
func (s shape) split(joined []float32) [3][]float32 {
	x, w := s.rows*s.features, s.features*(s.rows+s.dendrites)
	return [3][]float32{joined[:x:x], joined[x:w:w], joined[w:]}
}

func (s shape) membranes(in [][]float32) ([]float32, error) {
	for i, values := range in {
		if _, err := largest(i, values, kernels.Widest); err != nil {
			return nil, err
		}
	}
	v := make([]float32, s.rows)
	s.eachBlock(in, func(p *kernels.Backprop, b *kernels.Block, _, first, end int) { p.Membranes(b, v[first:end]) })
	return v, nil
}

// gradients adds up the parts in order, so its result does not depend on the number of threads.
func (s shape) gradients(in [][]float32) ([]float32, error) {
	var sizes [4]float32
	for i, limit := range []float32{kernels.Widest, kernels.Widest, kernels.Widest, math.MaxFloat32} {
		var err error
		if sizes[i], err = largest(i, in[i], limit); err != nil {
			return nil, err
		}
	}
	size, slopes := 2*s.features*s.dendrites, in[3]
	joined, byPart := make([]float32, s.rows*s.features+size), make([][]float32, s.parts())
	s.eachBlock(in, func(p *kernels.Backprop, b *kernels.Block, part, first, end int) {
		if byPart[part] == nil {
			byPart[part] = make([]float32, 2*size)
		}
		sum, block := byPart[part][:size], byPart[part][size:]
		p.Pull(b, slopes[first:end], max(sizes[0], sizes[1]), block, joined[first*s.features:])
		vek32.Add_Inplace(sum, block)
	})
	for _, sum := range byPart {
		vek32.Add_Inplace(joined[s.rows*s.features:], sum[:size])
	}
	return joined, nil
}

// largest returns the greatest size of an operand's values, or an error if one is NaN or beyond the limit.
func largest(operand int, values []float32, limit float32) (float32, error) {
	most := max(vek32.Max(values), -vek32.Min(values))
	if sum := vek32.Sum(values); most <= limit && sum == sum { // Max and Min may pass over NaN
		return most, nil
	}
	for at, v := range values {
		if !(max(v, -v) <= limit) {
			return 0, fmt.Errorf("a neuron's %s holds %v at index %d, and must stay within ±%g", operandNames[operand], v, at, limit)
		}
	}
	return most, nil
}

func (s shape) blocks() int { return (s.rows + blockRows - 1) / blockRows }

func (s shape) parts() int {
	return max(1, min(s.blocks(), s.rows*s.features*s.dendrites/partWork, maxParts))
}

// eachBlock packs the rows of x, and calls do for each block. The blocks of one part come in order.
func (s shape) eachBlock(in [][]float32, do func(p *kernels.Backprop, b *kernels.Block, part, first, end int)) {
	x, point, parts := in[0], slices.Concat(in[1], in[2]), s.parts()
	workers := team.New(team.Budget(parts))
	defer workers.Close()
	passes := make([]*kernels.Backprop, workers.Size())
	workers.Do(parts, func(worker, part int) {
		if passes[worker] == nil {
			passes[worker] = kernels.NewBackprop(kernels.Auto, s.features, s.dendrites)
			passes[worker].Load(point)
		}
		block := kernels.NewBlock(s.features, min(s.rows, blockRows))
		for at := s.blocks() * part / parts; at < s.blocks()*(part+1)/parts; at++ {
			first, end := at*blockRows, min((at+1)*blockRows, s.rows)
			block.SetRows(x[first*s.features : end*s.features])
			do(passes[worker], block, part, first, end)
		}
	})
}
