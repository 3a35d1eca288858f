package emit

import (
	"encoding/binary"
	"fmt"

	"google.golang.org/protobuf/encoding/protowire"
)

// message is an encoded protocol buffer. The field numbers below are those of onnx.proto. The
// generated Go types for it are not used, because their package links Gorgonia's tensors.
type message []byte

func (m message) number(field protowire.Number, n int64) message {
	return protowire.AppendVarint(protowire.AppendTag(m, field, protowire.VarintType), uint64(n))
}

func (m message) bytes(field protowire.Number, data []byte) message {
	return protowire.AppendBytes(protowire.AppendTag(m, field, protowire.BytesType), data)
}

func (m message) text(field protowire.Number, texts ...string) message {
	for _, text := range texts {
		m = m.bytes(field, []byte(text))
	}
	return m
}

// The values of TensorProto.DataType.
const (
	onnxFloat  = 1
	onnxInt32  = 6
	onnxInt64  = 7
	onnxString = 8
	onnxBool   = 9
	onnxDouble = 11
)

// graph builds a GraphProto. Its methods return the names of the values that they make.
type graph struct {
	message
	names int
}

func (g *graph) newName(stem string) string {
	g.names++
	return fmt.Sprint(stem, "_", g.names)
}

// attribute is an integer attribute of a node.
type attribute struct {
	name  string
	value int64
}

// node adds an operation with the given result.
func (g *graph) node(result, op string, inputs []string, attributes ...attribute) string {
	const integer = 2 // AttributeProto.INT
	node := message{}.text(1, inputs...).text(2, result).text(3, result).text(4, op)
	for _, a := range attributes {
		node = node.bytes(5, message{}.text(1, a.name).number(3, a.value).number(20, integer))
	}
	g.message = g.bytes(1, node)
	return result
}

func (g *graph) op(op string, inputs ...string) string { return g.node(g.newName(op), op, inputs) }

// along adds an operation on the second axis, which runs across a row.
func (g *graph) along(op string, inputs ...string) string {
	return g.node(g.newName(op), op, inputs, attribute{"axis", 1})
}

func (g *graph) cast(value string, to int64) string {
	return g.node(g.newName("Cast"), "Cast", []string{value}, attribute{"to", to})
}

// take picks columns.
func (g *graph) take(value string, columns []int64) string {
	return g.along("Gather", value, constant(g, columns))
}

// constant adds an initialiser. Without a shape it is a vector.
func constant[T float32 | float64 | int64 | string](g *graph, values []T, shape ...int) string {
	name, tensor := g.newName("constant"), message{}
	for _, n := range either(shape == nil, []int{len(values)}, shape) {
		tensor = tensor.number(1, int64(n))
	}
	raw := func(kind int64) {
		data, _ := binary.Append(nil, binary.LittleEndian, values) // It fails only on types of no fixed size.
		tensor = tensor.number(2, kind).bytes(9, data)
	}
	switch values := any(values).(type) {
	case []float32:
		raw(onnxFloat)
	case []float64:
		raw(onnxDouble)
	case []int64:
		raw(onnxInt64)
	case []string:
		tensor = tensor.number(2, onnxString).text(6, values...)
	}
	g.message = g.bytes(5, tensor.text(8, name))
	return name
}

// The fields of a GraphProto that list its inputs and outputs.
const graphInput, graphOutput = 11, 12

// declare describes an input or output, whose first axis is the rows.
func (g *graph) declare(field protowire.Number, name string, kind int64, columns ...int) {
	shape := message{}.bytes(1, message{}.text(2, "rows"))
	for _, n := range columns {
		shape = shape.bytes(1, message{}.number(1, int64(n)))
	}
	tensor := message{}.number(1, kind).bytes(2, shape)
	g.message = g.bytes(field, message{}.text(1, name).bytes(2, message{}.bytes(1, tensor)))
}
