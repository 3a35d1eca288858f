// Package order proposes the orders in which a multithreshold neuron might lay out its classes.
//
// An order is judged by how well a least-squares line through the terms fits the classes' ranks. On
// whitened terms that depends only on the class means, so the search never returns to the rows.
//
// It may import tensor, kernels, train/relax and train/relax/design.
package order

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/dendra/dendra/kernels"
	"github.com/dendra/dendra/tensor"
	"github.com/dendra/dendra/train/relax"
	"github.com/dendra/dendra/train/relax/design"
)

// Means describes the classes of a centred design. Its slices are indexed by class.
type Means struct {
	shares []float64
	means  [][]float64
}

// Measure finds the class means on the first rows of a design that has one training set.
func Measure(d *design.Design) *Means {
	blocks := min(d.Blocks(), max(128, d.Classes))
	m := &Means{shares: make([]float64, d.Classes), means: make([][]float64, d.Classes)}
	for class := range m.means {
		m.means[class] = make([]float64, d.Width)
	}
	packer, rows := d.Packers(nil)[0], 0.0
	isClass, sums := tensor.NewMatrix(kernels.StreamRows, d.Classes), tensor.NewMatrix(d.Width, d.Classes)
	for i := range blocks {
		block := packer.Block(i)
		clear(isClass.Data)
		for r := range block.X.Cols {
			isClass.Data[r*isClass.Stride+block.Class(r)] = 1
			m.shares[block.Class(r)]++
		}
		rows += float64(block.X.Cols)
		d.Kernels.Product(sums, block.X, isClass.Part(0, block.X.Cols, d.Classes))
		for t := range d.Width {
			for class, sum := range sums.Row(t) {
				m.means[class][t] += float64(sum)
			}
		}
	}
	for class, mean := range m.means {
		count := max(m.shares[class], 0.5) // a rare class can be missing from these rows
		for t := range mean {
			mean[t] /= count
		}
		m.shares[class] = count / rows
	}
	return m
}

// dot is spelt out so that it comes out alike on every CPU.
func dot(a, b []float64) (sum float64) {
	for i, x := range a {
		sum += float64(x * b[i])
	}
	return sum
}

// Line returns the neuron whose sum is the least-squares fit to the ranks of an order of some classes,
// stretched so that neighbouring classes lie 2 apart on average.
func (m *Means) Line(order []int) relax.Neuron {
	var share, centre, slope, variance, level float64
	for rank, class := range order {
		share, centre = share+m.shares[class], centre+float64(m.shares[class]*float64(rank))
	}
	centre /= share
	w := make([]float64, len(m.means[0]))
	for rank, class := range order {
		for t, x := range m.means[class] {
			w[t] += float64(m.shares[class] * (float64(rank) - centre) * x)
		}
	}
	for rank, class := range order {
		along, off := m.shares[class]*dot(w, m.means[class]), float64(rank)-centre
		slope, variance, level = slope+float64(along*off), variance+float64(m.shares[class]*off*off), level+float64(along)
	}
	// Classes that barely differ are not stretched out of all proportion.
	stretch := min(2*variance/(slope+1e-30), 2*float64(len(order))/math.Sqrt(dot(w, w)+1e-30))
	n := relax.Neuron{Order: order}
	for _, x := range w {
		n.Weights = append(n.Weights, float32(stretch*x))
	}
	for rank := range order[1:] {
		n.Thresholds = append(n.Thresholds, float32(stretch*level/share+float64(2*(float64(rank)-centre))+1))
	}
	return n
}

// Candidates returns up to n good orders of the classes, the best first. No two are each other's reverse.
func (m *Means) Candidates(classes []int, n int, seed uint64) [][]int {
	const randomStarts = 12
	s := newSearch(m, classes, n)
	principal := s.principal()
	s.climb(slices.Clone(principal))
	random := rand.New(rand.NewPCG(seed, 0))
	for range min(randomStarts, 1+100_000/(len(classes)*len(classes))) {
		s.climb(random.Perm(len(classes)))
	}
	// Ranks are evenly spaced where classes need not be, so the order along the principal axis always runs.
	found := [][]int{forward(principal)}
	for _, c := range s.best {
		if len(found) < n && !slices.Equal(c.order, found[0]) {
			found = append(found, c.order)
		}
	}
	for _, order := range found {
		for i, at := range order {
			order[i] = classes[at]
		}
	}
	return found
}

// forward returns an order or its reverse, whichever starts with the earlier class.
func forward(order []int) []int {
	if order = slices.Clone(order); order[0] > order[len(order)-1] {
		slices.Reverse(order)
	}
	return order
}

// sortedBy returns the indices of the values, from the least to the greatest.
func sortedBy(values []float64) []int {
	order := make([]int, len(values))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(values[a], values[b]) })
	return order
}
