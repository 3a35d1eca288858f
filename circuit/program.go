package circuit

import (
	"cmp"
	"slices"

	"github.com/dendra/dendra/kernels"
)

// program is the logic behind the comparators, in the form that the kernels take: AND gates and
// then adders, or else multiplexers alone.
type program struct {
	planes    int
	dendrites kernels.Conjunctions
	adders    kernels.PlaneList
	// multiplexers is in parts, one for each input; see [batchPlan.interleave].
	multiplexers []kernels.PlaneList
	outputs      []int32
	// cost is its rough time, in multiplexers.
	cost int
}

// newProgram returns the program whose outputs logic makes from the dendrites' planes.
func newProgram(c *Circuit, logic func(b *builder, fired []int32) []int32) *program {
	type gate struct {
		out             int32
		direct, inverse []int32
	}
	b, p := newBuilder(c, len(c.Dendrites)), new(program)
	fired, gates := make([]int32, len(c.Dendrites)), make([]gate, len(c.Dendrites))
	for i, d := range c.Dendrites {
		planes, direct := make([]int32, len(d.Literals)), 0
		for at, l := range d.Literals {
			if planes[at] = int32(FirstComparator + l.Comparator); !l.Not {
				planes[direct], planes[at] = planes[at], planes[direct]
				direct++
			}
		}
		fired[i] = int32(FirstComparator + len(c.Comparators) + i)
		gates[i], p.cost = gate{fired[i], planes[:direct], planes[direct:]}, p.cost+1+len(planes)/2
	}
	slices.SortFunc(gates, func(a, b gate) int { return cmp.Or(len(a.direct)-len(b.direct), len(a.inverse)-len(b.inverse)) })
	for _, g := range gates {
		p.dendrites.Append(g.out, g.direct, g.inverse)
	}
	g := b.finish(logic(b, fired))
	p.adders.Grow(5 * len(g.Adders))
	for _, a := range g.Adders {
		p.adders.Append(a.A, a.B, a.C, a.Sum, a.Carry)
	}
	p.planes, p.outputs, p.cost = g.Planes, g.Outputs, p.cost+2*len(g.Adders)
	return p
}

// run runs the AND gates and the adders.
func (p *program) run(set kernels.Set, t *tile) {
	set.Conjoin(t.planes, &p.dendrites)
	set.FullAdders(t.planes, p.adders)
}

// word lists the planes of a number for unpacking.
func word(bits []int32) (list kernels.PlaneList) {
	for _, bit := range slices.Backward(bits) {
		list.Append(bit)
	}
	return list
}
