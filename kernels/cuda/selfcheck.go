package cuda

import (
	"cmp"
	"fmt"
	"math"

	"github.com/dendra/dendra/kernels"
	"github.com/dendra/dendra/tensor"
)

// The self-check's shape reaches the loops for four, two and one dendrites, an odd feature and padding rows.
const checkFeatures, checkDendrites, checkRows = 3, 7, TileRows + 5

// selfCheck runs a tiny job of each kind on the client's one card, and compares with the CPU's kernels.
func selfCheck(c *Client) error {
	table, block := NewTable(checkFeatures, checkRows), kernels.NewBlock(checkFeatures, checkRows)
	values := tensor.Aligned[float32](tensor.Pad(checkRows))
	for i := range checkFeatures {
		kernels.Auto.Resolve().Uniform(values, kernels.Key(0, i), 0, 1)
		table.SetFeature(0, i, values[:checkRows])
		block.SetFeature(i, values[:checkRows])
	}
	for row, last := range values[:checkRows] {
		table.SetTarget(0, row, last > 0.6)
		block.SetTarget(row, last > 0.6, 1)
	}

	point, loss, err := c.Minimize(Swarm{Table: table, Dendrites: checkDendrites, Particles: 5, Phi: 0.1, Bound: 1.5, Evaluations: 11}, func(int, float64) {})
	if err = cmp.Or(err, c.ctx.Err()); err != nil {
		return err
	}
	neuron := kernels.NewDendrites(kernels.Auto, checkFeatures, checkDendrites)
	neuron.Load(point)
	want, _ := neuron.Loss([]*kernels.Block{block}, 0)
	if err := c.agree("a swarm's loss", loss, want/checkRows); err != nil {
		return err
	}
	if err := c.checkDescent(table, block, point); err != nil {
		return err
	}
	return c.checkRelaxation()
}

func (c *Client) checkRelaxation() error {
	set, rows := kernels.Auto.Resolve(), kernels.NewRows(checkFeatures, checkRows)
	set.Uniform(rows.X.Data, kernels.Key(1, 0), -1, 1)
	for row := range checkRows {
		rows.SetClass(row, row%2)
		rows.Members[row] = 1
	}
	l := kernels.NewLearners(checkFeatures, [][2]int{{0, 1}, {1, 2}})
	set.Uniform(l.V, kernels.Key(1, 1), -1, 1)
	for i := range l.Member {
		l.Member[i] = 1
	}
	stream, err := c.NewStream(checkFeatures, 2, 1)
	if err != nil {
		return err
	}
	got, want := make([]float32, len(l.V)), tensor.Aligned[float32](len(l.V))
	stream.SetBlock(0, rows)
	r := c.NewRelaxation(stream, 1)
	defer r.Close()
	err = cmp.Or(r.Sum(l, got), c.ctx.Err())
	set.RelaxOffline(l, rows, want)
	for i := range got {
		err = cmp.Or(err, c.agree("a relaxation's mean", float64(got[i])/checkRows, float64(want[i])/checkRows))
	}
	return err
}

func (c *Client) checkDescent(table *Table, block *kernels.Block, point []float32) error {
	d, err := c.NewDescent(table, point, false, 1e-9)
	if err != nil {
		return err
	}
	defer d.Close()
	losses, moved, gradient := []float64{0}, make([]float32, len(point)), make([]float32, len(point))
	_, err = d.Run([]Step{{AdamStep: kernels.AdamStep{Rate: 1}}}, losses)
	d.Point(moved)
	pass := kernels.NewBackprop(kernels.Auto, checkFeatures, checkDendrites)
	pass.Load(point)
	err = cmp.Or(err, c.ctx.Err(), c.agree("a descent's error", losses[0], pass.Add(block, kernels.Dense)/checkRows))
	pass.Collect(gradient, 1.0/checkRows)
	for i := range point {
		err = cmp.Or(err, c.agree("a gradient", float64(point[i]-moved[i]), float64(gradient[i])))
	}
	return err
}

func (c *Client) agree(what string, got, want float64) error {
	if math.Abs(got-want) <= 3e-5 {
		return nil
	}
	return c.workers[0].blame(fmt.Errorf("it fails the self-check: %s is %.6g there and %.6g on the CPU; use --device cpu", what, got, want))
}
