package circuit

import (
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/dendra/dendra/kernels"
)

// Evaluator applies a circuit. Many goroutines may use one at a time.
//
// It takes rows 512 at a time: vector kernels compare them into bit planes, and the gates run on
// the planes. Each method prepares what it needs when it is first called.
type Evaluator struct {
	circuit                      *Circuit
	row                          func() *rowPlan
	classes, manyClasses, scores func() *batchPlan
}

// batchPlan works out some numbers for each row of a tile.
type batchPlan struct {
	*front
	program *program
	words   []kernels.PlaneList
	tiles   sync.Pool
}

func newBatchPlan(f *front, program *program, words int) *batchPlan {
	p := &batchPlan{front: f, program: program}
	for bits := range slices.Chunk(program.outputs, len(program.outputs)/words) {
		p.words = append(p.words, word(bits))
	}
	p.tiles.New = func() any { return f.newTile(program.planes) }
	return p
}

// each runs the gates on each tile of the rows and then calls visit.
func (p *batchPlan) each(columns [][]float32, rows int, visit func(t *tile, start, end int)) {
	if len(columns) != len(p.Inputs) || slices.ContainsFunc(columns, func(c []float32) bool { return len(c) < rows }) {
		panic(fmt.Sprintf("circuit: it takes %d columns of at least %d rows", len(p.Inputs), rows))
	}
	t := p.tiles.Get().(*tile)
	defer p.tiles.Put(t)
	if p.program.multiplexers != nil {
		p.interleave(t, columns, rows, visit)
		return
	}
	for start := 0; start < rows; start += tileRows {
		end := min(start+tileRows, rows)
		p.load(t, columns, start, end)
		p.program.run(p.set, t)
		visit(t, start, end)
	}
}

// interleave is each for a decision diagram, which is so short that memory sets the pace. After
// each column of the next tile it runs a part of this tile's multiplexers, while more is fetched.
func (p *batchPlan) interleave(t *tile, columns [][]float32, rows int, visit func(t *tile, start, end int)) {
	next := p.tiles.Get().(*tile)
	defer p.tiles.Put(next)
	p.load(t, columns, 0, rows)
	for start := 0; start < rows; start += tileRows {
		end := min(start+tileRows, rows)
		for i, part := range p.program.multiplexers {
			p.loadInput(next, i, columns[i][end:rows])
			p.set.Multiplexers(t.planes, part)
		}
		p.loadSums(next)
		visit(t, start, end)
		t, next = next, t
	}
}

// NewEvaluator prepares a valid circuit, which must not change afterwards.
func NewEvaluator(c *Circuit, set kernels.Set) *Evaluator {
	return newEvaluator(c, sync.OnceValue(func() *front { return newFront(c, set) }))
}

func newEvaluator(c *Circuit, front func() *front) *Evaluator {
	e := &Evaluator{circuit: c, row: sync.OnceValue(func() *rowPlan { return newRowPlan(c) })}
	e.classes = sync.OnceValue(func() *batchPlan { return newBatchPlan(front(), newProgram(c, (*builder).class), 1) })
	e.manyClasses = sync.OnceValue(func() *batchPlan { return newBatchPlan(front(), front().diagram(e.classes().program), 1) })
	e.scores = sync.OnceValue(func() *batchPlan {
		scores := func(b *builder, fired []int32) []int32 { return slices.Concat(b.scores(fired)...) }
		return newBatchPlan(front(), newProgram(c, scores), len(c.Classes))
	})
	return e
}

// manyRows is the number of rows that repays the search for a faster program.
const manyRows = 1 << 16

// Classifier returns a function like [Evaluator.Classify], which gives each row the class that
// [Fixed.Class] gives to its encoding.
func (q *Fixed) Classifier(set kernels.Set) func(columns [][]float32, out []int32) {
	f := newFront(q.Circuit, set)
	for i, format := range q.Formats {
		f.quantise(i, format, q.Missing[i])
	}
	return newEvaluator(q.Circuit, func() *front { return f }).Classify
}

// Row returns the class of one row. The values match [Circuit.Fields]: a category is its index
// and NaN is missing. After the first call it allocates nothing.
func (e *Evaluator) Row(x []float32) int { return e.row().class(x) }

// Classify writes the class of each of the first len(out) rows. The columns match [Circuit.Fields].
func (e *Evaluator) Classify(columns [][]float32, out []int32) {
	p := e.classes()
	if len(out) >= manyRows {
		p = e.manyClasses()
	}
	p.each(columns, len(out), func(t *tile, start, end int) {
		if end-start == tileRows {
			p.set.UnpackPlanes(out[start:end], t.planes, p.words[0])
			return
		}
		p.set.UnpackPlanes(t.numbers, t.planes, p.words[0])
		copy(out[start:], t.numbers)
	})
}

// HasProbabilities reports whether the circuit is a Vote whose scores have a scale.
func (c *Circuit) HasProbabilities() bool { return c.Decision == Vote && c.Scale > 0 }

// Probabilities writes the probability of class k on row r to out[r*classes+k]. A circuit without
// probabilities gives 1 to the class that it predicts.
func (e *Evaluator) Probabilities(columns [][]float32, out []float32) {
	c, classes := e.circuit, len(e.circuit.Classes)
	rows := len(out) / classes
	if !c.HasProbabilities() {
		predicted := make([]int32, rows)
		e.Classify(columns, predicted)
		clear(out)
		for r, class := range predicted {
			out[r*classes+int(class)] = 1
		}
		return
	}
	p := e.scores()
	scores, odds := make([]int32, min(rows, tileRows)*classes), exponentials{scale: c.Scale}
	p.each(columns, rows, func(t *tile, start, end int) {
		for k, bits := range p.words {
			p.set.UnpackPlanes(t.numbers, t.planes, bits)
			for r, score := range t.numbers[:end-start] {
				scores[r*classes+k] = score
			}
		}
		for r := range end - start {
			odds.softmax(out[(start+r)*classes:][:classes], scores[r*classes:][:classes])
		}
	})
}

// exponentials remembers exp(−scale × n), since scores are integers and few gaps between them occur.
type exponentials struct {
	scale float64
	known [2048]float32
}

// softmax needs only the differences between the scores, which are right even if the scores wrapped.
func (e *exponentials) softmax(out []float32, scores []int32) {
	var lead int32
	for _, s := range scores {
		lead = max(lead, s-scores[0])
	}
	var total float32
	for k, s := range scores {
		gap := int(uint32(lead - (s - scores[0])))
		if within(gap, len(e.known)) && e.known[gap] != 0 {
			out[k] = e.known[gap]
		} else if out[k] = float32(math.Exp(-e.scale * float64(uint32(gap)))); within(gap, len(e.known)) {
			e.known[gap] = out[k]
		}
		total += out[k]
	}
	for k := range out {
		out[k] /= total
	}
}
