package main

import (
	"slices"
	"strings"
)

// laneCount is tensor.Lanes.
const laneCount = 16

// A target is an instruction set.
type target struct {
	set   string // its name in package kernels
	width int    // lanes in a register
}

var (
	avx512   = target{"AVX512", 16}
	avx2     = target{"AVX2", 8}
	neon     = target{"NEON", 4}
	portable = target{"Go", 1}
)

// A kind is the type of a value, spelt as the portable kernels declare it.
type kind string

const (
	floatKind  kind = "float32"
	wordKind   kind = "uint32"
	maskKind   kind = "bool"
	scalarKind kind = "int" // a count, or a position in a slice
	tableKind  kind = "[]uint32"
)

type param struct {
	name, typ string
	offset    int // in the argument frame
}

type value struct {
	kind kind
	id   int
	// remake, if set, loads the value afresh at each use, so that it holds no register.
	remake   *instruction
	variable bool
	slice    *param // what a position points into
	register int
}

type instruction struct {
	op    *op
	out   *value
	in    []*value
	imm   int // a constant, a shift, a distance in elements or a label
	param *param
}

type program struct {
	name    string
	target  target
	params  []*param
	frame   int
	code    []*instruction
	ids     int
	looksUp bool
}

// current is the program being recorded.
var current *program

func record(name string, t target, body func()) *program {
	current = &program{name: name, target: t}
	body()
	current.dropCopies()
	return current
}

func (p *program) newID() int {
	p.ids++
	return p.ids
}

func (p *program) declare(name, typ string, size int) *param {
	align := min(size, 8)
	offset := (p.frame + align - 1) / align * align
	p.frame = offset + size
	p.params = append(p.params, &param{name, typ, offset})
	return p.params[len(p.params)-1]
}

func (p *program) signature() string {
	return p.list(func(a *param) string { return a.name + " " + a.typ })
}

func (p *program) arguments() string { return p.list(func(a *param) string { return a.name }) }

func (p *program) list(text func(*param) string) string {
	var items []string
	for _, a := range p.params {
		items = append(items, text(a))
	}
	return strings.Join(items, ", ")
}

// emit appends an instruction and returns its result, a new value of the given kind, if there is one.
func emit(result kind, ins instruction) *value {
	ins.in = slices.Clone(ins.in)
	for i, v := range ins.in {
		if v.remake != nil {
			ins.in[i] = emit(v.kind, *v.remake)
		}
	}
	if result != "" {
		ins.out = &value{kind: result, id: current.newID()}
	}
	current.code = append(current.code, &ins)
	return ins.out
}

func apply(result kind, o *op, in ...*value) *value { return emit(result, instruction{op: o, in: in}) }

// dropCopies lets an instruction write straight to the variable that the next one copies its result to.
func (p *program) dropCopies() {
	uses := map[*value]int{}
	for _, ins := range p.code {
		for _, v := range ins.in {
			uses[v]++
		}
	}
	var kept []*instruction
	for _, ins := range p.code {
		if n := len(kept); ins.op == opCopy && n > 0 && kept[n-1].out == ins.in[0] && uses[ins.in[0]] == 1 && !ins.in[0].variable {
			kept[n-1].out = ins.out
			continue
		}
		kept = append(kept, ins)
	}
	p.code = kept
}
