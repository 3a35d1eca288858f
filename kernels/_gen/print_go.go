package main

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// printGo prints the portable kernels. They run one lane at a time, and check every index.
func printGo(programs []*program) string {
	var b strings.Builder
	b.WriteString("package kernels\n\nimport \"math\"\n")
	for _, p := range programs {
		fmt.Fprintf(&b, "\nfunc %sGo(%s) {\nfor lane := range %d {\n", p.name, p.signature(), laneCount)
		declared, read := map[*value]bool{}, map[*value]bool{}
		for _, ins := range p.code {
			for _, v := range ins.in {
				read[v] = true
			}
		}
		for _, ins := range p.code {
			text := goText(ins)
			switch {
			case ins.out == nil:
			case !read[ins.out]:
				panic(fmt.Sprintf("%s never uses the result of a %s", p.name, ins.op.name))
			case declared[ins.out]:
				text = goName(ins.out) + " = " + text
			default:
				declared[ins.out] = true
				text = goName(ins.out) + " := " + text
			}
			b.WriteString(text + "\n")
		}
		b.WriteString("}\n}\n")
	}
	return b.String()
}

func goName(v *value) string { return "v" + strconv.Itoa(v.id) }

func goText(ins *instruction) string {
	text := ins.op.goCode
	switch ins.op {
	case opConstant:
		text = fmt.Sprintf("uint32(%#x)", ins.imm)
		if c := math.Float32frombits(uint32(ins.imm)); ins.out.kind == floatKind && c-c == 0 && ins.imm != 1<<31 {
			text = fmt.Sprintf("float32(%v)", c)
		} else if ins.out.kind == floatKind {
			text = "math.Float32frombits(" + text + ")"
		}
	case opArgument:
		text = ins.param.name
		if strings.HasPrefix(ins.param.typ, "[]") {
			text = "0"
		}
	case opLanes:
		text = "lane"
	case opLoad, opBroadcast, opLoadScalar:
		text = fmt.Sprintf("%s(%s[$0+$i])", ins.out.kind, ins.param.name)
	case opTable:
		text = ins.param.name + "[$0+$i:][:16]"
	case opStore:
		text = fmt.Sprintf("%s[$0+$i] = %s($1)", ins.param.name, ins.param.typ[2:])
	case opPrefetch, opClaim:
		text = "_ = $0"
	case opLoop:
		text = "for range $0 {"
	case opAgain:
		text = "}"
	}
	if ins.imm == 0 {
		text = strings.ReplaceAll(text, "+$i", "")
	}
	for i, v := range ins.in {
		text = strings.ReplaceAll(text, "$"+strconv.Itoa(i), goName(v))
	}
	return strings.ReplaceAll(text, "$i", strconv.Itoa(ins.imm))
}
