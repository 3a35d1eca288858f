package main

import (
	"fmt"
	"strconv"
	"strings"
)

// Values get R0 to R15 and V0 to V26. Of the rest, R19 holds the byte offset of the part of the
// lanes being worked on, R20 and V27 are scratch, and V28 to V31 hold the byte table.
const neonScratch = 27

type neonPrinter struct{ strings.Builder }

// printNEON prints arm64 assembly. Go's assembler lacks most vector instructions, so they are
// encoded here; the comment beside each is what a disassembler must make of it.
func printNEON(programs []*program) string {
	var a neonPrinter
	a.WriteString("#include \"textflag.h\"\n")
	for _, p := range programs {
		p.allocate(func(k kind) (string, int) {
			switch k {
			case scalarKind:
				return "scalar", 16
			case tableKind:
				return "table", 1
			}
			return "vector", neonScratch
		})
		fmt.Fprintf(&a, "\n// func %sNEON(%s)\nTEXT ·%[1]sNEON(SB), NOSPLIT, $0-%[3]d\n", p.name, p.signature(), p.frame)
		a.line("MOVD $0, R19\npart:")
		for _, ins := range p.code {
			a.print(ins)
		}
		a.line("ADD $16, R19\n\tCMP $64, R19\n\tBNE part\n\tRET")
	}
	return a.String()
}

func (a *neonPrinter) line(format string, args ...any) { fmt.Fprintf(a, "\t"+format+"\n", args...) }

// word encodes an instruction on the registers d, n and, if it has one, m.
func (a *neonPrinter) word(bits uint32, arm, suffix string, registers ...int) {
	mnemonic, arrangement, _ := strings.Cut(arm, " ")
	var names []string
	for i, r := range registers {
		bits |= uint32(r) << []int{0, 5, 16}[i]
		names = append(names, "v"+strconv.Itoa(r)+"."+arrangement)
	}
	a.line("WORD $%#08x // %s %s%s", bits, mnemonic, strings.Join(names, ", "), suffix)
}

func (a *neonPrinter) copy(from, to int) {
	if from != to {
		a.line("VMOV V%d.B16, V%d.B16", from, to)
	}
}

// onto prints an instruction that overwrites one operand, base, and reads n and m.
func (a *neonPrinter) onto(bits uint32, arm string, out, base, n, m int) {
	work := out
	if out != base && (out == n || out == m) {
		work = neonScratch
	}
	a.copy(base, work)
	a.word(bits, arm, "", work, n, m)
	a.copy(work, out)
}

func (a *neonPrinter) print(ins *instruction) {
	var out int
	var in [3]int
	if ins.out != nil {
		out = ins.out.register
	}
	for i, v := range ins.in {
		in[i] = v.register
	}
	switch o := ins.op; o {
	case opFMA:
		a.onto(o.neon, o.arm, out, in[2], in[0], in[1])
	case opChoose:
		a.onto(0x6e601c00, "bsl 16b", out, in[0], in[1], in[2])
	case opShl:
		a.word(o.neon|uint32(ins.imm)<<16, o.arm, fmt.Sprint(", #", ins.imm), out, in[0])
	case opShr, opSar:
		a.word(o.neon|uint32(32-ins.imm)<<16, o.arm, fmt.Sprint(", #", ins.imm), out, in[0])
	default:
		if o.neon == 0 {
			a.special(ins, out, in)
		} else {
			a.word(o.neon, o.arm, "", append([]int{out}, in[:len(ins.in)]...)...)
		}
	}
}

// special prints the operations that Go's assembler can spell.
func (a *neonPrinter) special(ins *instruction, out int, in [3]int) {
	offset := 4 * ins.imm
	switch ins.op {
	case opCopy, opBits, opFromBits:
		if ins.out.kind != scalarKind {
			a.copy(in[0], out)
		} else if in[0] != out {
			a.line("MOVD R%d, R%d", in[0], out)
		}
	case opConstant:
		a.line("MOVW $%d, R20\n\tVDUP R20, V%d.S4", int32(ins.imm), out)
	case opArgument, opLanes:
		from := fmt.Sprintf("%s+%d(FP)", frameName(ins.param), ins.param.offset)
		if ins.out.kind != scalarKind {
			a.line("MOVWU %s, R20\n\tVDUP R20, V%d.S4", from, out)
			return
		}
		a.line("MOVD %s, R%d", from, out)
		if ins.op == opLanes {
			a.line("ADD R19, R%d", out)
		}
	case opLoad:
		a.line("FMOVQ %d(R%d), F%d", offset, in[0], out)
	case opBroadcast:
		a.line("ADD $%d, R%d, R20\n\tVLD1R (R20), [V%d.S4]", offset, in[0], out)
	case opStore:
		a.line("FMOVQ F%d, %d(R%d)", in[1], offset, in[0])
	case opPrefetch:
		a.line("ADD $%d, R%d, R20\n\tPRFM (R20), PLDL1KEEP", offset, in[0])
	case opClaim:
		a.line("PRFM (R%d), PSTL1KEEP", in[0])
	case opTable:
		a.line("ADD $%d, R%d, R20\n\tVLD1 (R20), [V28.B16, V29.B16, V30.B16, V31.B16]", offset, in[0])
	case opLookUp:
		a.line("VTBL V%d.B16, [V28.B16, V29.B16, V30.B16, V31.B16], V%d.B16", in[0], out)
	case opLoadScalar:
		a.line("MOVW %d(R%d), R%d", offset, in[0], out)
	case opScalar:
		a.line("MOVD $%d, R%d", ins.imm, out)
	case opAddScalar:
		a.line("ADD R%d, R%d, R%d", in[1], in[0], out)
	case opMulScalar:
		a.line("MUL R%d, R%d, R%d", in[1], in[0], out)
	case opStep:
		a.line("ADD R%d<<2, R%d, R%d", in[1], in[0], out)
	case opStepBy:
		a.line("ADD $%d, R%d, R%d", offset, in[0], out)
	case opLoop:
		a.line("CMP $0, R%d\n\tBLE end%d\ntop%[2]d:", in[0], ins.imm)
	case opAgain:
		a.line("SUBS $1, R%d\n\tBNE top%d\nend%[2]d:", in[0], ins.imm)
	default:
		panic("NEON has no " + ins.op.name)
	}
}
