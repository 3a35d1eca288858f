package kernels

import (
	"math"
	"math/rand/v2"
	"testing"

	"pgregory.net/rapid"

	"github.com/dendra/dendra/tensor/testkit"
)

// neuronCase is a random neuron with random rows, in buffers that end at guard pages.
type neuronCase struct {
	features, dendrites int
	point               []float32
	rows                [][]float32
	positive            []bool
	block               *Block
}

// drawNeuron makes a share of the dendrites alive, by making most of their synapses nearly constant 1.
func drawNeuron(t *rapid.T, features *rapid.Generator[int], alive, bound float32) neuronCase {
	c := neuronCase{features: features.Draw(t, "features"), dendrites: rapid.IntRange(1, 40).Draw(t, "dendrites")}
	r := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
	n := c.features * c.dendrites
	c.point = testkit.Guarded(t, make([]float32, 2*n))
	for i := range c.point {
		c.point[i] = min(max(bound*(2.2*r.Float32()-1.1), -bound), bound)
	}
	for j := range c.dendrites {
		for i, lives := 0, r.Float32() < alive; i < c.features && lives; i++ {
			if r.IntN(c.features) > 1 {
				c.point[i*c.dendrites+j], c.point[n+i*c.dendrites+j] = r.Float32()-0.5, -1.5
			}
		}
	}
	rows, levels := rapid.IntRange(1, 3*Tile).Draw(t, "rows"), rapid.SampledFrom([]int{1, 3, 1 << 20}).Draw(t, "levels")
	c.block, c.rows, c.positive = NewBlock(c.features, rows), make([][]float32, rows), make([]bool, rows)
	for i := range c.features {
		column := make([]float32, rows)
		for row := range column {
			column[row] = float32(r.IntN(levels+1)) / float32(levels)
			c.rows[row] = append(c.rows[row], column[row])
		}
		c.block.SetFeature(i, column)
	}
	for row := range rows {
		c.positive[row] = r.IntN(3) == 0
		c.block.SetTarget(row, c.positive[row], 1)
	}
	guard(t, &c.block.x, &c.block.box, &c.block.weight, &c.block.offset)
	return c
}

func guard(t *rapid.T, buffers ...*[]float32) {
	for _, b := range buffers {
		*b = testkit.Guarded(t, *b)
	}
}

func (c neuronCase) evaluator(t *rapid.T, set Set) *Dendrites {
	d := NewDendrites(set, c.features, c.dendrites)
	d.v, d.sketch = make([]float32, len(c.block.weight)), make([]float32, len(c.block.weight))
	guard(t, &d.a, &d.b, &d.ceiling, &d.v, &d.sketch, &d.lanes)
	d.Load(c.point)
	return d
}

func TestLossAgreesWithOracle(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		bound := rapid.SampledFrom([]float32{1.5, 1.5, 7, 300}).Draw(t, "bound")
		c := drawNeuron(t, rapid.IntRange(1, 24), 0.1, bound)
		rows, want := float64(len(c.rows)), testkit.Fitness(c.point, c.rows, c.positive)
		for _, tolerance := range []float64{Dense, 0} {
			var first float64
			for i, set := range Available() {
				loss, slack := c.evaluator(t, set).Loss([]*Block{c.block}, tolerance)
				if got := (loss + c.block.RestingLoss()) / rows; slack != 0 || !(math.Abs(got-want) <= 1e-5) {
					t.Fatalf("%s at tolerance %v: %v ± %v, want %v", set, tolerance, got, slack, want)
				}
				if i == 0 {
					first = loss
				} else if set != Go && loss != first {
					t.Fatalf("%s gives %v, and %s %v", set, loss, Available()[0], first)
				}
			}
		}
	})
}

func TestRoughLossIsWithinItsSlack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c := drawNeuron(t, rapid.IntRange(1, 12), 0.1, 1.5)
		d, blocks := c.evaluator(t, Auto), []*Block{c.block}
		exact, _ := d.Loss(blocks, 0)
		for tolerance := 1e-7; tolerance < 2; tolerance *= 3 {
			if rough, slack := d.Loss(blocks, tolerance); !(math.Abs(rough-exact) <= slack) {
				t.Fatalf("tolerance %v: %v ± %v misses %v", tolerance, rough, slack, exact)
			}
		}
	})
}

// On a wide table V is far too small to change O in any float, but the loss must still follow it.
func TestFlatStartKeepsRelativePrecision(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c := drawNeuron(t, rapid.IntRange(30, 46), 0, 1.5)
		var want, size float64
		for row, x := range c.rows {
			o := testkit.Output(0)
			term := 5 * o * (1 - o) * (o - choose(c.positive[row], 1.0, 0)) * testkit.Membrane(c.point, x)
			want, size = want+term, size+math.Abs(term)
		}
		if size < 1e-55 || size > 1e-6 {
			t.Skip("V is out of this test's range")
		}
		for _, set := range Available() {
			if got, _ := c.evaluator(t, set).Loss([]*Block{c.block}, Dense); !(math.Abs(got-want) <= 2e-4*size) {
				t.Fatalf("%s: %v, want %v", set, got, want)
			}
		}
	})
}

func TestMembraneAgreesWithOracle(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c := drawNeuron(t, rapid.IntRange(1, 12), 0.2, rapid.SampledFrom([]float32{1.5, 12}).Draw(t, "bound"))
		for _, set := range Available() {
			v := make([]float32, len(c.rows))
			c.evaluator(t, set).Membrane(c.block, v)
			for row, x := range c.rows {
				if want := testkit.Membrane(c.point, x); !(math.Abs(float64(v[row])-want) <= 2e-5*max(1, want)) {
					t.Fatalf("%s, row %d: %v, want %v", set, row, v[row], want)
				}
			}
		}
	})
}
