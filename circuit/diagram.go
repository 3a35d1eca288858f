package circuit

import (
	"slices"

	"github.com/dendra/dendra/kernels"
	"github.com/dendra/dendra/tensor"
)

// mostCells limits the cells of a decision diagram, and so the time that it takes to make.
const mostCells = 1 << 12

// diagram returns the cheaper of p and a decision diagram with the same outputs.
//
// A few comparators cut the rows into few cells, however many dendrites there are. It runs p on
// every cell and folds that table into multiplexers, one run of comparators after another, each
// time taking the run that needs fewest.
func (f *front) diagram(p *program) *program {
	runs, cells := slices.Concat(slices.Concat(f.inputRuns...), slices.Concat(f.sumRuns...)), 1
	for _, r := range runs {
		if cells *= r.cells(); cells > mostCells {
			return p
		}
	}
	table, first := f.truthTable(p, runs, cells), FirstComparator+len(f.Comparators)
	var nodes [][3]int32
	for len(runs) > 0 {
		var best fold
		for i, stride := 0, 1; i < len(runs); i, stride = i+1, stride*runs[i].cells() {
			if tried := f.fold(table, runs[i], stride, first+len(nodes)); i == 0 || tried.price() < best.price() {
				best = tried
			}
		}
		table, nodes = best.table, append(nodes, best.nodes...)
		runs = slices.DeleteFunc(runs, func(r run) bool { return r == best.run })
	}
	if len(nodes) >= p.cost || len(f.Inputs) == 0 {
		return p
	}
	d := &program{planes: first + len(nodes), outputs: table, multiplexers: make([]kernels.PlaneList, len(f.Inputs))}
	for i, node := range nodes {
		d.multiplexers[i*len(f.Inputs)/len(nodes)].Append(node[0], node[1], node[2], int32(first+i))
	}
	return d
}

// cells returns the number of ways in which a run's comparators can come out: none holds, or the
// ith is the last that does.
func (r run) cells() int { return r.end - r.start + 1 }

// fold is a table with one run taken out of it by multiplexers: a condition, a yes and a no each.
type fold struct {
	run
	table []int32
	nodes [][3]int32
	// distinct counts the planes in the table, which the later folds have to choose among.
	distinct int
}

func (f fold) price() int { return len(f.nodes) + f.distinct }

// fold takes out the run whose cells are stride apart. Its multiplexers get the planes from first on.
func (f *front) fold(table []int32, r run, stride, first int) fold {
	out, made, seen := fold{run: r}, map[[3]int32]int32{}, make([]bool, first+len(table))
	for block := range slices.Chunk(table, stride*r.cells()) {
		for at, node := range block[:stride] {
			// Without its multiplexer a cell gets the one before it, or for a category the first.
			for i, otherwise := 1, node; i < r.cells(); i++ {
				yes := block[at+i*stride]
				if key := [3]int32{int32(FirstComparator + r.start + i - 1), yes, node}; yes != otherwise {
					if node = made[key]; node == 0 {
						node = int32(first + len(out.nodes))
						made[key], out.nodes = node, append(out.nodes, key)
					}
				}
				if f.Comparators[r.start].Test != Is {
					otherwise = yes
				}
			}
			if out.table = append(out.table, node); !seen[node] {
				seen[node], out.distinct = true, out.distinct+1
			}
		}
	}
	return out
}

// truthTable returns each of p's outputs in turn, as the plane zeros or ones, in each cell. A cell's
// number has a digit for each run, the first run's lowest.
func (f *front) truthTable(p *program, runs []run, cells int) []int32 {
	t, table := f.newTile(p.planes), make([]int32, len(p.outputs)*cells)
	for start := 0; start < cells; start += tileRows {
		clear(t.comparators(run{0, len(f.Comparators)}))
		for row := range min(tileRows, cells-start) {
			cell := start + row
			for _, r := range runs {
				last := r.start + cell%r.cells() - 1
				for i := last; i >= r.start && (i == last || f.Comparators[i].Test != Is); i-- {
					t.plane(FirstComparator + i)[row%tensor.Lanes] |= 1 << (row / tensor.Lanes)
				}
				cell /= r.cells()
			}
		}
		p.run(f.set, t)
		for i := range p.outputs {
			f.set.UnpackPlanes(t.numbers, t.planes, word(p.outputs[i:i+1]))
			copy(table[i*cells+start:(i+1)*cells], t.numbers)
		}
	}
	return table
}
