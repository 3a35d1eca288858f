package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
)

// lastUses returns the index of the instruction after which each value is dead. A value that enters
// a loop lives to the loop's end.
func (p *program) lastUses() map[*value]int {
	first, last, loops := map[*value]int{}, map[*value]int{}, map[int]int{}
	for i, ins := range p.code {
		for _, v := range append([]*value{ins.out}, ins.in...) {
			if _, seen := first[v]; !seen {
				first[v] = i
			}
			last[v] = i
		}
		switch ins.op {
		case opLoop:
			loops[ins.imm] = i
		case opAgain:
			for v := range last {
				if start := loops[ins.imm]; first[v] < start && last[v] >= start {
					last[v] = i
				}
			}
		}
	}
	return last
}

// A registerFile names the registers that hold a kind of value, and counts them.
type registerFile func(kind) (name string, size int)

// allocate gives each value a register, and spends those left over on the constants of the innermost loops.
func (p *program) allocate(file registerFile) {
	for _, bits := range p.loopConstants() {
		trial := *p
		if trial.code = p.holding(bits); trial.assign(file) != nil {
			break
		}
		p.code = trial.code
	}
	must(0, p.assign(file))
}

// loopConstants lists the constants that loops load, from the most often to the least.
func (p *program) loopConstants() []int {
	uses, weight := map[int]int{}, 1
	for _, ins := range p.code {
		switch {
		case ins.op == opLoop:
			weight *= 8
		case ins.op == opAgain:
			weight /= 8
		case ins.op == opConstant && !ins.out.variable && weight > 1:
			uses[ins.imm] += weight
		}
	}
	return slices.SortedFunc(maps.Keys(uses), func(a, b int) int { return cmp.Or(uses[b]-uses[a], a-b) })
}

// holding returns the code with a constant loaded once, at the start.
func (p *program) holding(bits int) []*instruction {
	held, replaced := &value{kind: wordKind, variable: true}, map[*value]bool{}
	code := []*instruction{{op: opConstant, out: held, imm: bits}}
	for _, ins := range p.code {
		if ins.op == opConstant && ins.imm == bits && !ins.out.variable {
			replaced[ins.out] = true
			continue
		}
		changed := *ins
		changed.in = slices.Clone(ins.in)
		for i, v := range ins.in {
			if replaced[v] {
				changed.in[i] = held
			}
		}
		code = append(code, &changed)
	}
	return code
}

// assign is a linear scan. A result takes the register of an operand that dies with it, the first one if it can.
func (p *program) assign(file registerFile) error {
	last, live := p.lastUses(), []*value(nil)
	for i, ins := range p.code {
		live = slices.DeleteFunc(live, func(v *value) bool { return last[v] <= i && v != ins.out })
		if ins.out == nil || slices.Contains(live, ins.out) {
			continue
		}
		name, size := file(ins.out.kind)
		shares := func(v *value) bool { other, _ := file(v.kind); return other == name }
		var choices []int
		for _, v := range ins.in {
			if shares(v) {
				choices = append(choices, v.register)
			}
		}
		for r := range size {
			choices = append(choices, r)
		}
		at := slices.IndexFunc(choices, func(r int) bool {
			return !slices.ContainsFunc(live, func(v *value) bool { return shares(v) && v.register == r })
		})
		if at < 0 {
			return fmt.Errorf("%s needs more than %s's %d %s registers", p.name, p.target.set, size, name)
		}
		ins.out.register = choices[at]
		live = append(live, ins.out)
	}
	return nil
}
