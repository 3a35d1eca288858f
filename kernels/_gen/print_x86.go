package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/pass"
	"github.com/mmcloughlin/avo/printer"
	"github.com/mmcloughlin/avo/reg"
	"github.com/mmcloughlin/avo/x86"
)

// The registers are chosen here and not by avo, whose allocator may give AVX2 code Y16 and up.
// R15 holds the byte offset of the part of the lanes that AVX2 is working on.
var (
	x86Scalars = []reg.GPPhysical{reg.RAX, reg.RBX, reg.RCX, reg.RDX, reg.RSI, reg.RDI, reg.R8, reg.R9, reg.R10, reg.R11, reg.R12, reg.R13}
	x86Masks   = []reg.Physical{reg.K1, reg.K2, reg.K3, reg.K4, reg.K5, reg.K6, reg.K7}
	x86Part    = reg.R15
)

type x86Printer struct {
	*build.Context
	wide      bool // AVX-512
	constants []int
}

func printX86(programs []*program) string {
	x := &x86Printer{Context: build.NewContext()}
	for _, p := range programs {
		x.wide = p.target == avx512
		p.allocate(x.file)
		x.Function(p.name + p.target.set)
		x.Attributes(attr.NOSPLIT)
		x.SignatureExpr("func(" + p.signature() + ")")
		if !x.wide {
			x.XORQ(x86Part, x86Part)
			x.Label("part")
		}
		for _, ins := range p.code {
			x.print(ins)
		}
		if !x.wide {
			x.XORQ(operand.U8(32), x86Part)
			x.JNZ(operand.LabelRef("part"))
		}
		x.VZEROUPPER()
		x.RET()
	}
	x.StaticGlobal("constants")
	x.DataAttributes(attr.RODATA | attr.NOPTR)
	for _, c := range x.constants {
		x.AppendDatum(operand.U32(c))
	}
	file := must(x.Result())
	if err := pass.Compile.Execute(file); err != nil {
		panic(err)
	}
	_, text, _ := strings.Cut(string(must(printer.NewGoAsm(printer.Config{}).Print(file))), "\n\n") // without avo's banner
	return text
}

func (x *x86Printer) file(k kind) (string, int) {
	switch {
	case k == scalarKind:
		return "scalar", len(x86Scalars)
	case k == maskKind && x.wide:
		return "mask", len(x86Masks)
	case x.wide:
		return "vector", 32
	}
	return "vector", 16
}

func (x *x86Printer) register(v *value) reg.Register {
	switch name, _ := x.file(v.kind); {
	case name == "scalar":
		return x86Scalars[v.register]
	case name == "mask":
		return x86Masks[v.register]
	case x.wide:
		return reg.Vector.Lookup(reg.Index(v.register), reg.S512)
	}
	return reg.Vector.Lookup(reg.Index(v.register), reg.S256)
}

func (x *x86Printer) encode(ins *ir.Instruction, err error) { x.Instruction(must(ins, err)) }

func (x *x86Printer) copy(from, to reg.Register) {
	switch {
	case from == to:
	case from.Kind() == reg.KindGP:
		x.MOVQ(from, to)
	case from.Kind() == reg.KindOpmask:
		x.KMOVW(from, to)
	default:
		x.VMOVAPS(from, to)
	}
}

func (x *x86Printer) print(ins *instruction) {
	var out reg.Register
	var in [3]reg.Register
	if ins.out != nil {
		out = x.register(ins.out)
	}
	for i, v := range ins.in {
		in[i] = x.register(v)
	}
	if ins.op.avx == nil {
		x.special(ins, out, in)
		return
	}
	operands := []operand.Op{out}
	for _, r := range in[:len(ins.in)] {
		operands = append(operands, r)
	}
	if ins.imm != 0 {
		operands = append(operands, operand.U8(ins.imm))
	}
	slices.Reverse(operands)
	if ins.op.avx2 != nil && !x.wide {
		x.encode(ins.op.avx2(operands...))
	} else {
		x.encode(ins.op.avx(operands...))
	}
}

// special prints the operations that are more than an entry in the table.
func (x *x86Printer) special(ins *instruction, out reg.Register, in [3]reg.Register) {
	memory := operand.Mem{Base: in[0], Disp: 4 * ins.imm}
	top, end := fmt.Sprint("top", ins.imm), fmt.Sprint("end", ins.imm)
	switch ins.op {
	case opCopy, opBits, opFromBits:
		x.copy(in[0], out)
	case opFMA:
		switch out {
		case in[0]:
			x.VFMADD213PS(in[2], in[1], out)
		case in[1]:
			x.VFMADD213PS(in[2], in[0], out)
		default:
			x.copy(in[2], out)
			x.VFMADD231PS(in[1], in[0], out)
		}
	case opChoose:
		if x.wide {
			x.VBLENDMPS(in[1], in[2], in[0], out)
		} else {
			x.VBLENDVPS(in[0], in[1], in[2], out)
		}
	case opBlendBytes:
		x.VPBLENDVB(in[0], in[1], in[2], out)
	case opOrWhere:
		x.VPORD(in[1], in[0], in[2], out)
	case opConstant:
		if !slices.Contains(x.constants, ins.imm) {
			x.constants = append(x.constants, ins.imm)
		}
		x.VBROADCASTSS(operand.NewDataAddr(operand.NewStaticSymbol("constants"), 4*slices.Index(x.constants, ins.imm)), out)
	case opArgument, opLanes:
		x.argument(ins, out)
	case opLoad:
		x.VMOVUPS(memory, out)
	case opTable:
		if x.wide {
			x.VMOVUPS(memory, out)
		} else {
			x.VBROADCASTI128(memory, out)
		}
	case opBroadcast:
		x.VBROADCASTSS(memory, out)
	case opStore:
		x.VMOVUPS(in[1], memory)
	case opPrefetch:
		x.PREFETCHT0(memory)
	case opClaim: // Go's assembler lacks PREFETCHW: REX, 0F 0D /1, and a SIB byte for the base alone
		base := uint8(x86Scalars[ins.in[0].register].PhysicalIndex())
		x.Comment("PREFETCHW 0(" + in[0].Asm() + ")")
		for _, b := range []uint8{0x40 | base>>3, 0x0f, 0x0d, 0x4c, 0x20 | base&7, 0} {
			x.Instruction(&ir.Instruction{Opcode: "BYTE", Operands: []operand.Op{operand.U8(b)}})
		}
	case opLoadScalar:
		x.MOVLQSX(memory, out)
	case opScalar:
		x.MOVQ(operand.I32(ins.imm), out)
	case opAddScalar:
		x.LEAQ(operand.Mem{Base: in[0], Index: in[1], Scale: 1}, out)
	case opMulScalar:
		if out == in[1] {
			in[0], in[1] = in[1], in[0]
		}
		x.copy(in[0], out)
		x.encode(x86.IMULQ(in[1], out))
	case opStep:
		x.LEAQ(operand.Mem{Base: in[0], Index: in[1], Scale: 4}, out)
	case opStepBy:
		x.LEAQ(memory, out)
	case opLoop:
		x.TESTQ(in[0], in[0])
		x.JLE(operand.LabelRef(end))
		x.Label(top)
	case opAgain:
		x.DECQ(in[0])
		x.JNZ(operand.LabelRef(top))
		x.Label(end)
	default:
		panic("x86 has no " + ins.op.name)
	}
}

func (x *x86Printer) argument(ins *instruction, out reg.Register) {
	from := operand.NewParamAddr(frameName(ins.param), ins.param.offset)
	if ins.out.kind != scalarKind {
		x.VBROADCASTSS(from, out)
		return
	}
	x.MOVQ(from, out)
	if ins.op == opLanes && !x.wide {
		x.ADDQ(x86Part, out)
	}
}

// frameName is what go vet expects a parameter's first word to be called.
func frameName(p *param) string {
	if strings.HasPrefix(p.typ, "[]") {
		return p.name + "_base"
	}
	return p.name
}
