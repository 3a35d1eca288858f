// Package order proposes the orders in which a multithreshold neuron might lay out its classes.
//
// Every direction puts the class means in an order. The search looks for the directions along which the
// classes, taken to be normal, are told apart best. On whitened terms that depends only on the means,
// so it never returns to the rows, and it takes polynomial time in the number of classes.
//
// It may import tensor, kernels, train/relax and train/relax/design.
package order

import (
	"cmp"
	"math"
	"slices"

	"github.com/dendra/dendra/kernels"
	"github.com/dendra/dendra/tensor"
	"github.com/dendra/dendra/train/relax"
	"github.com/dendra/dendra/train/relax/design"
)

// Means describes the classes of a centred design. Its slices are indexed by class.
type Means struct {
	shares   []float64
	means    [][]float64
	whitened bool
}

// Measure finds the class means on the rows that a design was scaled by.
func Measure(d *design.Design) *Means {
	blocks, whitened := d.Fitted()
	m := &Means{whitened: whitened, shares: make([]float64, d.Classes), means: make([][]float64, d.Classes)}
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
func (m *Means) Candidates(classes []int, n int, seed uint64) (found [][]int) {
	add := func(places []int) {
		order := make([]int, len(places))
		for i, at := range places {
			order[i] = classes[at]
		}
		if order[0] > order[len(order)-1] {
			slices.Reverse(order)
		}
		if len(found) < n && !slices.ContainsFunc(found, func(other []int) bool { return slices.Equal(other, order) }) {
			found = append(found, order)
		}
	}
	views := newCloud(m, classes).peaks(seed)
	for _, v := range views {
		if len(found) < (n+1)/2 {
			add(v.order)
		}
	}
	// Real classes are not normal, so the neighbours that lie closest in the best view may belong the other way round.
	best, pairs := views[0], make([]int, len(classes)-1)
	for i := range pairs {
		pairs[i] = i
	}
	gap := func(i int) float64 { return best.places[best.order[i+1]] - best.places[best.order[i]] }
	slices.SortStableFunc(pairs, func(a, b int) int { return cmp.Compare(gap(a), gap(b)) })
	for _, i := range pairs[:min(len(pairs), n/4)] {
		swapped := slices.Clone(best.order)
		swapped[i], swapped[i+1] = swapped[i+1], swapped[i]
		add(swapped)
	}
	for _, v := range views {
		add(v.order)
	}
	return found
}
