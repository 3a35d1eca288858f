package main

import (
	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/x86"
)

// encoder builds an x86 instruction from operands in the Go assembler's order.
type encoder = func(...operand.Op) (*ir.Instruction, error)

// An op is one instruction on each target. Where a column is empty, that target's printer spells it.
type op struct {
	name string
	// goCode is a Go expression, in which $0, $1 and $2 are the operands and $i is the immediate.
	goCode string
	// avx is for both x86 sets, unless avx2 is given.
	avx, avx2 encoder
	// neon is the encoding with all registers 0, and arm its mnemonic and arrangement.
	neon uint32
	arm  string
}

func three(f func(a, b, c operand.Op) (*ir.Instruction, error)) encoder {
	return func(o ...operand.Op) (*ir.Instruction, error) { return f(o[0], o[1], o[2]) }
}

// with puts an immediate in front of the operands.
func with(imm uint8, f encoder) encoder {
	return func(o ...operand.Op) (*ir.Instruction, error) {
		return f(append([]operand.Op{operand.U8(imm)}, o...)...)
	}
}

// Arithmetic on float32 lanes. The conversions in goCode keep the compiler from fusing operations.
var (
	opAdd   = &op{"add", "float32($0 + $1)", x86.VADDPS, nil, 0x4e20d400, "fadd 4s"}
	opSub   = &op{"sub", "float32($0 - $1)", x86.VSUBPS, nil, 0x4ea0d400, "fsub 4s"}
	opMul   = &op{"mul", "float32($0 * $1)", x86.VMULPS, nil, 0x6e20dc00, "fmul 4s"}
	opDiv   = &op{"div", "float32($0 / $1)", x86.VDIVPS, nil, 0x6e20fc00, "fdiv 4s"}
	opMin   = &op{"min", "min($0, $1)", x86.VMINPS, nil, 0x4ea0f400, "fmin 4s"}
	opMax   = &op{"max", "max($0, $1)", x86.VMAXPS, nil, 0x4e20f400, "fmax 4s"}
	opSqrt  = &op{"sqrt", "float32(math.Sqrt(float64($0)))", x86.VSQRTPS, nil, 0x6ea1f800, "fsqrt 4s"}
	opFloor = &op{"floor", "float32(math.Floor(float64($0)))", with(9, x86.VRNDSCALEPS), with(9, three(x86.VROUNDPS)), 0x4e219800, "frintm 4s"}
	opToInt = &op{"toInt", "uint32(int32(math.RoundToEven(float64($0))))", x86.VCVTPS2DQ, nil, 0x4e21a800, "fcvtns 4s"}
	opScale = &op{name: "scale", avx: x86.VSCALEFPS}
	// The portable form rounds twice, and so differs in the last bit about once in 2²⁹ times.
	opFMA = &op{"fma", "float32(float64($0)*float64($1) + float64($2))", nil, nil, 0x4e20cc00, "fmla 4s"}
)

// Arithmetic on 32-bit words.
var (
	opAddWord   = &op{"addWord", "$0 + $1", x86.VPADDD, nil, 0x4ea08400, "add 4s"}
	opSubWord   = &op{"subWord", "$0 - $1", x86.VPSUBD, nil, 0x6ea08400, "sub 4s"}
	opMulWord   = &op{"mulWord", "$0 * $1", x86.VPMULLD, nil, 0x4ea09c00, "mul 4s"}
	opAnd       = &op{"and", "$0 & $1", x86.VPANDD, three(x86.VPAND), 0x4e201c00, "and 16b"}
	opOr        = &op{"or", "$0 | $1", x86.VPORD, three(x86.VPOR), 0x4ea01c00, "orr 16b"}
	opXor       = &op{"xor", "$0 ^ $1", x86.VPXORD, three(x86.VPXOR), 0x6e201c00, "eor 16b"}
	opShl       = &op{"shl", "$0 << $i", x86.VPSLLD, nil, 0x4f205400, "shl 4s"}
	opShr       = &op{"shr", "$0 >> $i", x86.VPSRLD, nil, 0x6f200400, "ushr 4s"}
	opSar       = &op{"sar", "uint32(int32($0) >> $i)", x86.VPSRAD, nil, 0x4f200400, "sshr 4s"}
	opAddBytes  = &op{"addBytes", "addBytes($0, $1)", x86.VPADDUSB, nil, 0x6e200c00, "uqadd 16b"}
	opSubHalves = &op{"subHalves", "subHalves($0, $1)", x86.VPSUBUSW, nil, 0x6e602c00, "uqsub 8h"}
	opToFloat   = &op{"toFloat", "float32(int32($0))", x86.VCVTDQ2PS, nil, 0x4e21d800, "scvtf 4s"}
	opBits      = &op{name: "bits", goCode: "math.Float32bits($0)"}
	opFromBits  = &op{name: "fromBits", goCode: "math.Float32frombits($0)"}
)

// Comparisons and choices. A comparison with NaN is false.
var (
	opAbove     = &op{"above", "$0 > $1", with(0x1e, x86.VCMPPS), nil, 0x6ea0e400, "fcmgt 4s"}
	opAtLeast   = &op{"atLeast", "$0 >= $1", with(0x1d, x86.VCMPPS), nil, 0x6e20e400, "fcmge 4s"}
	opEqual     = &op{"equal", "$0 == $1", with(0, x86.VCMPPS), nil, 0x4e20e400, "fcmeq 4s"}
	opAboveInt  = &op{"aboveInt", "int32($0) > int32($1)", x86.VPCMPGTD, nil, 0x4ea03400, "cmgt 4s"}
	opEqualWord = &op{"equalWord", "$0 == $1", x86.VPCMPEQD, nil, 0x6ea08c00, "cmeq 4s"}
	opBoth      = &op{"both", "$0 && $1", three(x86.KANDW), three(x86.VPAND), 0x4e201c00, "and 16b"}
	opEither    = &op{"either", "$0 || $1", three(x86.KORW), three(x86.VPOR), 0x4ea01c00, "orr 16b"}
	opChoose    = &op{name: "choose", goCode: "choose($0, $1, $2)"}
	opOrWhere   = &op{name: "orWhere"}
)

// Table look-ups by byte.
var (
	opTable      = &op{name: "table"}
	opLookUp     = &op{name: "lookUp", goCode: "lookUp($1, $0)", avx: x86.VPERMB}
	opShuffle    = &op{name: "shuffle", avx: x86.VPSHUFB}
	opBlendBytes = &op{name: "blendBytes"}
)

// Moves, memory, scalars and control.
var (
	opCopy       = &op{name: "copy", goCode: "$0"}
	opConstant   = &op{name: "constant"}
	opArgument   = &op{name: "argument"}
	opLanes      = &op{name: "lanes"}
	opLoad       = &op{name: "load"}
	opBroadcast  = &op{name: "broadcast"}
	opStore      = &op{name: "store"}
	opPrefetch   = &op{name: "prefetch"}
	opClaim      = &op{name: "claim"}
	opLoadScalar = &op{name: "loadScalar"}
	opScalar     = &op{name: "scalar", goCode: "$i"}
	opAddScalar  = &op{name: "addScalar", goCode: "$0 + $1"}
	opMulScalar  = &op{name: "mulScalar", goCode: "$0 * $1"}
	opStep       = &op{name: "step", goCode: "$0 + $1"}
	opStepBy     = &op{name: "stepBy", goCode: "$0 + $i"}
	opLoop       = &op{name: "loop"}
	opAgain      = &op{name: "again"}
)
