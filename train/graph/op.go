//go:build !cuda

package graph

import (
	"fmt"
	"hash"
	"hash/fnv"
	"io"
	"slices"

	"github.com/chewxy/hm"
	"gorgonia.org/gorgonia"
	gt "gorgonia.org/tensor"
)

// op is a gorgonia.Op whose operands and result are float32 tensors of fixed shapes.
type op struct {
	name     string
	operands []gt.Shape
	result   gt.Shape
	// do gets the operands' values row by row, and must not change them.
	do func(operands [][]float32) ([]float32, error)
}

func (o *op) Arity() int                                        { return len(o.operands) }
func (o *op) InferShape(...gorgonia.DimSizer) (gt.Shape, error) { return o.result.Clone(), nil }
func (o *op) ReturnsPtr() bool                                  { return false }
func (o *op) CallsExtern() bool                                 { return false }
func (o *op) OverwritesInput() int                              { return -1 }
func (o *op) String() string                                    { return o.name }
func (o *op) WriteHash(h hash.Hash)                             { _, _ = io.WriteString(h, o.name) }

func (o *op) Hashcode() uint32 {
	h := fnv.New32a()
	o.WriteHash(h)
	return h.Sum32()
}

func (o *op) Type() hm.Type {
	var types []hm.Type
	for _, s := range slices.Concat(o.operands, []gt.Shape{o.result}) {
		types = append(types, gorgonia.TensorType{Dims: len(s), Of: gt.Float32})
	}
	return hm.NewFnType(types...)
}

func (o *op) Do(values ...gorgonia.Value) (gorgonia.Value, error) {
	out, err := o.apply(values)
	if err != nil {
		return nil, err
	}
	return gt.New(gt.WithShape(o.result...), gt.WithBacking(out)), nil
}

func (o *op) apply(values []gorgonia.Value) ([]float32, error) {
	if len(values) != len(o.operands) {
		return nil, fmt.Errorf("%s takes %d operands, and got %d", o, len(o.operands), len(values))
	}
	operands := make([][]float32, len(values))
	for i, v := range values {
		var err error
		if operands[i], err = floats(v, o.operands[i].TotalSize()); err != nil {
			return nil, fmt.Errorf("operand %d of %s: %w", i+1, o, err)
		}
	}
	return o.do(operands)
}

// floats returns a value's elements row by row. It copies them only if they lie in another order.
func floats(v gorgonia.Value, size int) ([]float32, error) {
	if x, ok := v.(*gorgonia.F32); ok && size == 1 { // Gorgonia may turn a single value into a scalar
		return []float32{float32(*x)}, nil
	}
	t, ok := v.(*gt.Dense)
	if !ok || t.Dtype() != gt.Float32 || t.Shape().TotalSize() != size {
		return nil, fmt.Errorf("it is not a dense tensor of %d float32 values", size)
	}
	data := t.Float32s()
	if !t.RequiresIterator() && !t.DataOrder().IsColMajor() {
		return data[:size], nil
	}
	out, iterator := make([]float32, 0, size), t.Iterator()
	for at, err := iterator.Start(); err == nil; at, err = iterator.Next() {
		out = append(out, data[at])
	}
	return out, nil
}

// membraneOp is the op that has a gradient.
type membraneOp struct {
	*op
	shape
}

var (
	_ gorgonia.SDOp = membraneOp{}
	_ gorgonia.ADOp = membraneOp{}
)

func (membraneOp) DiffWRT(int) []bool { return []bool{true, true, true} }

// pullback is the op that finds all three gradients in one pass. An op has one result, so they are joined.
func (m membraneOp) pullback() *op {
	return m.shape.op("pullback", 4, m.gradients, m.features*(m.rows+2*m.dendrites))
}

// SymDiff serves the tape machine.
func (m membraneOp) SymDiff(operands gorgonia.Nodes, _, slopes *gorgonia.Node) (gradients gorgonia.Nodes, err error) {
	joined, err := gorgonia.ApplyOp(m.pullback(), operands[0], operands[1], operands[2], slopes)
	if err != nil {
		return nil, err
	}
	for i, s := range m.operands {
		part, err := gorgonia.ApplyOp(&op{
			name: fmt.Sprintf("%s by %s", m.name, operandNames[i]), operands: []gt.Shape{joined.Shape()}, result: s,
			do: func(in [][]float32) ([]float32, error) { return m.split(in[0])[i], nil },
		}, joined)
		if err != nil {
			return nil, err
		}
		gradients = append(gradients, part)
	}
	return gradients, nil
}

// DoDiff serves the Lisp machine, which has each op add to its operands' gradients.
func (m membraneOp) DoDiff(_ gorgonia.ExecutionContext, operands gorgonia.Nodes, result *gorgonia.Node) error {
	slopes, err := result.Grad()
	if err != nil {
		return err
	}
	joined, err := m.pullback().apply([]gorgonia.Value{operands[0].Value(), operands[1].Value(), operands[2].Value(), slopes})
	if err != nil {
		return err
	}
	for i, part := range m.split(joined) {
		sum, err := operands[i].Grad()
		if err != nil {
			return err
		}
		if _, err := gt.Add(sum, gt.New(gt.WithShape(sum.Shape()...), gt.WithBacking(part)), gt.UseUnsafe()); err != nil {
			return err
		}
	}
	return nil
}
