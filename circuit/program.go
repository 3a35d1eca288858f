package circuit

import (
	"cmp"
	"slices"

	"github.com/dendra/dendra/kernels"
	"github.com/dendra/dendra/tensor"
)

// program is the logic behind the comparators, in the form that the kernels take: AND gates and
// then adders, or else multiplexers alone.
type program struct {
	planes               int
	dendrites            kernels.Conjunctions
	adders, multiplexers kernels.PlaneList
	outputs              []int32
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

func (p *program) run(set kernels.Set, t *tile) {
	set.Conjoin(t.planes, &p.dendrites)
	set.FullAdders(t.planes, p.adders)
	set.Multiplexers(t.planes, p.multiplexers)
}

// word lists the planes of a number for unpacking.
func word(bits []int32) (list kernels.PlaneList) {
	for _, bit := range slices.Backward(bits) {
		list.Append(bit)
	}
	return list
}

// mostCells limits the cells of a decision diagram, and so the time that it takes to make.
const mostCells = 1 << 13

// diagram returns the cheaper of p and a decision diagram with the same outputs.
//
// A few comparators cut the rows into few cells, however many dendrites there are. It runs p on
// every cell, and folds that table into multiplexers, one run of comparators after another.
func (f *front) diagram(p *program) *program {
	runs, cells := slices.Concat(slices.Concat(f.inputRuns...), slices.Concat(f.sumRuns...)), 1
	for _, r := range runs {
		if cells *= r.end - r.start + 1; cells > mostCells {
			return p
		}
	}
	d := &program{planes: FirstComparator + len(f.Comparators)}
	made := map[[3]int32]int32{}
	for _, table := range f.truthTables(p, runs, cells) {
		for _, r := range runs {
			folded := table[:0]
			for row := range slices.Chunk(table, r.end-r.start+1) {
				node := row[0]
				for i, yes := range row[1:] {
					// Without this multiplexer the cell would get the one before it, or for a category the first.
					if f.Comparators[r.start].Test == Is && yes == row[0] || f.Comparators[r.start].Test != Is && yes == row[i] {
						continue
					}
					key := [3]int32{int32(FirstComparator + r.start + i), yes, node}
					if node = made[key]; node == 0 {
						node, made[key] = int32(d.planes), int32(d.planes)
						d.multiplexers.Append(key[0], key[1], key[2], node)
						d.planes++
					}
				}
				folded = append(folded, node)
			}
			table = folded
		}
		d.outputs = append(d.outputs, table[0])
	}
	if d.cost = len(made); d.cost < p.cost {
		return d
	}
	return p
}

// truthTables returns each of p's outputs, as the plane zeros or ones, in each cell. A cell's number
// has a digit for each run, the first run's lowest: 0 if none of its comparators holds, and i if the
// ith is the last that does.
func (f *front) truthTables(p *program, runs []run, cells int) [][]int32 {
	t, tables := f.newTile(p.planes), make([][]int32, len(p.outputs))
	for start := 0; start < cells; start += tileRows {
		clear(t.comparators(run{0, len(f.Comparators)}))
		for row := range min(tileRows, cells-start) {
			cell := start + row
			for _, r := range runs {
				last := r.start + cell%(r.end-r.start+1) - 1
				for i := last; i >= r.start && (i == last || f.Comparators[i].Test != Is); i-- {
					t.plane(FirstComparator + i)[row%tensor.Lanes] |= 1 << (row / tensor.Lanes)
				}
				cell /= r.end - r.start + 1
			}
		}
		p.run(f.set, t)
		for i := range tables {
			f.set.UnpackPlanes(t.numbers, t.planes, word(p.outputs[i:i+1]))
			tables[i] = append(tables[i], t.numbers[:min(tileRows, cells-start)]...)
		}
	}
	return tables
}
