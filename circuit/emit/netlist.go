package emit

import (
	"fmt"
	"slices"

	"github.com/dendra/dendra/circuit"
)

// An operation is what drives a signal.
type operation int

const (
	opPort    operation = iota
	opLiteral           // value
	opCopy              // in[0]
	opCompare           // in[0] relation in[1], both of one type
	opAnd               // of the inputs, each inverted where its weight is negative
	opChoose            // the first of the last len(weights)+1 inputs whose conditions hold; see choose
	opScale             // ⌊in[0] × 2^shift⌋ − value
	opClamp             // in[0], held within limits
	opMultiply
	opAdd   // value plus each input times its weight
	opTally // value plus each positive weight whose bit is 1, and the magnitude of each negative one whose bit is 0
)

// signal is a wire or a register: a bit if its width is 0, and otherwise a number. No operation
// overflows its signal's width.
type signal struct {
	name     string
	op       operation
	width    int
	signed   bool
	in       []*signal
	weights  []int64
	value    int64
	shift    int
	limits   circuit.Range
	relation string
	remark   string
	register bool
	// stage is the number of registers between the ports and this signal, or −1 if it is constant.
	stage int
}

// choices splits an opChoose into its cases. Case i holds if any of conditions[i] does, and the
// last value is for when none holds. weights[i] is the number of conditions of case i.
func (s *signal) choices() (conditions [][]*signal, values []*signal) {
	values = s.in
	for _, n := range s.weights {
		conditions, values = append(conditions, values[:n]), values[n:]
	}
	return conditions, values
}

// netlist is the hardware, which the Verilog and VHDL writers print. Each signal comes after its inputs.
//
// The proof in package verify cuts the Verilog at the signals named code_N, sum_N, test_N,
// dendrite_N, score_N and best_N_N.
type netlist struct {
	*job
	inputs, signals []*signal
	class           *signal
	latency         int
	held            map[*signal]*signal
}

func literal(value int64, like *signal) *signal {
	return &signal{op: opLiteral, value: value, width: like.width, signed: like.signed, stage: -1}
}

// wire adds a signal, and in a pipeline delays its earlier inputs to meet the latest.
func (n *netlist) wire(s signal) *signal {
	s.stage, s.in = -1, slices.Clone(s.in)
	for _, in := range s.in {
		s.stage = max(s.stage, in.stage)
	}
	for i, in := range s.in {
		s.in[i] = n.delayed(in, s.stage)
	}
	n.signals = append(n.signals, &s)
	return &s
}

// step adds a signal that is a register in a pipeline.
func (n *netlist) step(s signal) *signal {
	added := n.wire(s)
	if n.Pipeline && added.stage >= 0 {
		added.register, added.stage = true, added.stage+1
	}
	return added
}

func (n *netlist) delayed(s *signal, stage int) *signal {
	for name := s.name; s.stage >= 0 && s.stage < stage; s = n.held[s] {
		if n.held[s] == nil {
			n.held[s] = n.step(signal{name: fmt.Sprintf("held%d_%s", s.stage+1, name), op: opCopy, width: s.width, signed: s.signed, in: []*signal{s}})
		}
	}
	return s
}

// unused returns the ports and signals that nothing reads.
func (n *netlist) unused() []*signal {
	read := map[*signal]bool{n.class: true}
	for _, s := range n.signals {
		for _, in := range s.in {
			read[in] = true
		}
	}
	return slices.DeleteFunc(slices.Concat(n.inputs, n.signals), func(s *signal) bool { return read[s] })
}

func (j *job) lower() *netlist {
	n := &netlist{job: j, held: map[*signal]*signal{}}
	for i, f := range j.Formats {
		remark := remark(j.Inputs[i].Name) + ": " + j.portRemark(i)
		n.inputs = append(n.inputs, &signal{name: j.ports[i], op: opPort, width: f.Bits, signed: f.Signed, remark: remark})
	}
	tests := n.tests(n.sums())
	fired := make([]*signal, len(j.Dendrites))
	for i, d := range j.Dendrites {
		fired[i] = n.step(signal{
			name: fmt.Sprint("dendrite_", i), op: opAnd, remark: j.comment(i),
			in:      each(d.Literals, func(l circuit.Literal) *signal { return tests[l.Comparator] }),
			weights: each(d.Literals, func(l circuit.Literal) int64 { return either[int64](l.Not, -1, 1) }),
		})
	}
	if j.Decision == circuit.Vote {
		_, n.class = n.match(n.scores(fired), 0, len(j.Classes)-1)
	} else {
		n.class = n.firstMatch(fired)
	}
	if j.Pipeline {
		n.latency = max(n.class.stage, 1)
	}
	return n
}

func (n *netlist) code(i int) *signal {
	code, name := n.Codes[i], fmt.Sprint("code_", i+1)
	port, r := n.inputs[code.Input], n.CodeRange(i)
	out := signal{name: name, width: max(r.SignedBits(), 2), signed: true}
	if n.Inputs[code.Input].Categorical() {
		is := n.wire(signal{name: "is_" + name, op: opCompare, relation: "==", in: []*signal{port, literal(int64(code.Category), port)}})
		out.op, out.weights, out.in = opChoose, []int64{1}, []*signal{is, literal(1, &out), literal(0, &out)}
		return n.step(out)
	}
	shift := n.Ramp(i).Shift
	width := max(port.width+1+max(shift, 0), circuit.Range{Low: code.Zero, High: code.Zero}.SignedBits(), out.width) + 1
	raw := n.wire(signal{name: "raw_" + name, op: opScale, width: width, signed: true, in: []*signal{port}, shift: shift, value: code.Zero})
	out.op, out.limits, out.in = opClamp, r, []*signal{raw}
	return n.step(out)
}

func (n *netlist) sums() (sums []*signal) {
	var codes, products []*signal
	for i := range n.Codes {
		codes = append(codes, n.code(i))
	}
	list, of := n.Products()
	for i, p := range list {
		product := codes[p.Code]
		if p.Left >= 0 {
			left := products[p.Left]
			product = n.step(signal{name: fmt.Sprint("product_", i), op: opMultiply, width: min(left.width+product.width, 64), signed: true, in: []*signal{left, product}})
		}
		products = append(products, product)
	}
	for s, sum := range n.Sums {
		total := signal{name: fmt.Sprint("sum_", s+1), op: opAdd, width: max(n.SumBits(s), 2), signed: true}
		for t, term := range sum.Terms {
			if of[s][t] < 0 {
				total.value += term.Weight
				continue
			}
			product := products[of[s][t]]
			total.in, total.weights = append(total.in, product), append(total.weights, term.Weight)
			total.width = max(total.width, product.width, circuit.Range{High: max(term.Weight, -term.Weight)}.SignedBits())
		}
		sums = append(sums, n.tree(total, 4))
	}
	return sums
}

// tree builds a long addition from short ones, each of which is one step of a pipeline.
func (n *netlist) tree(total signal, fanIn int) *signal {
	for level := 1; len(total.in) > fanIn; level++ {
		var parts []*signal
		for start := 0; start < len(total.in); start += fanIn {
			part, end := total, min(start+fanIn, len(total.in))
			part.name, part.value = fmt.Sprintf("part%d_%d_%s", level, len(parts), total.name), 0
			part.in, part.weights, part.remark = total.in[start:end], total.weights[start:end], ""
			parts = append(parts, n.step(part))
		}
		total.op, total.in, total.weights, fanIn = opAdd, parts, slices.Repeat([]int64{1}, len(parts)), 4
	}
	return n.step(total)
}

// tests returns each comparator's bit. Those that quantisation has made equal are built once.
func (n *netlist) tests(sums []*signal) (tests []*signal) {
	type key struct {
		source *signal
		level  int64
	}
	made := map[key]*signal{}
	for i, k := range n.Comparators {
		at := key{either(k.Test == circuit.SumAtLeast, sums, n.inputs)[k.Source], n.Level(i)}
		r := circuit.Range{Low: -1 << (at.source.width - 1), High: 1<<(at.source.width-1) - 1}
		if !at.source.signed {
			r = circuit.Range{High: 1<<at.source.width - 1}
		}
		if made[at] == nil && k.Test != circuit.Is && (at.level <= r.Low || at.level > r.High) {
			made[at] = literal(either[int64](at.level <= r.Low, 1, 0), &signal{})
		}
		name := fmt.Sprint("test_", i)
		if made[at] != nil {
			tests = append(tests, n.wire(signal{name: name, op: opCopy, in: []*signal{made[at]}}))
			continue
		}
		relation := either(k.Test == circuit.Is, "==", ">=")
		made[at] = n.step(signal{name: name, op: opCompare, relation: relation, in: []*signal{at.source, literal(at.level, at.source)}})
		tests = append(tests, made[at])
	}
	return tests
}

func (n *netlist) firstMatch(fired []*signal) *signal {
	order := n.Ranked()
	class := signal{name: "class_of_first", op: opChoose, width: n.ClassBits(), in: each(order, func(i int) *signal { return fired[i] })}
	for _, group := range groups(n.Circuit, order) {
		class.weights = append(class.weights, int64(len(group)))
		class.in = append(class.in, literal(int64(n.Dendrites[group[0]].Class), &class))
	}
	class.in = append(class.in, literal(int64(n.Default), &class))
	return n.step(class)
}

func (n *netlist) scores(fired []*signal) (scores []*signal) {
	tally := n.Tally()
	for k, base := range tally.Base {
		score := signal{name: fmt.Sprint("score_", k), op: opTally, width: tally.Bits, value: base}
		score.remark = "The score of " + remark(n.Classes[k]) + ", plus an amount that is the same for every class"
		for i, weights := range tally.Weights {
			if weights[k] != 0 {
				score.in, score.weights = append(score.in, fired[i]), append(score.weights, weights[k])
			}
		}
		scores = append(scores, n.tree(score, 8))
	}
	return scores
}

// match returns the largest score of the classes from first to last, and the first class that has it.
func (n *netlist) match(scores []*signal, first, last int) (best, class *signal) {
	index := signal{width: n.ClassBits()}
	if first == last {
		return scores[first], literal(int64(first), &index)
	}
	middle, span := (first+last)/2, fmt.Sprint(first, "_", last)
	early, earlyClass := n.match(scores, first, middle)
	late, lateClass := n.match(scores, middle+1, last)
	beats := n.wire(signal{name: "later_" + span, op: opCompare, relation: ">", in: []*signal{late, early}})
	if last-first+1 < len(scores) {
		best = n.step(signal{name: "best_" + span, op: opChoose, width: early.width, weights: []int64{1}, in: []*signal{beats, late, early}})
	}
	index.name, index.op, index.weights, index.in = "class_"+span, opChoose, []int64{1}, []*signal{beats, lateClass, earlyClass}
	return best, n.step(index)
}

// factors writes an AND from the text of each operand.
func (s *signal) factors(operand func(*signal) string, and, not string) []string {
	list := []string{operand(literal(1, s))}
	for i, in := range s.in {
		list = append(list[:i], either(i > 0, and, "")+either(s.weights[i] < 0, not, "")+operand(in))
	}
	return list
}

// terms writes an addition from the text of each input's magnitude and of the constant's.
func (s *signal) terms(term func(in *signal, weight int64) string, constant func(int64) string) (list []string) {
	sign := func(negative bool) string {
		return either(len(list) == 0, either(negative, "-", ""), either(negative, "- ", "+ "))
	}
	for i, in := range s.in {
		w := s.weights[i]
		list = append(list, sign(w < 0 && s.op == opAdd)+term(in, either(s.op == opAdd, max(w, -w), w)))
	}
	if s.value != 0 || len(list) == 0 {
		list = append(list, sign(s.value < 0)+constant(max(s.value, -s.value)))
	}
	return list
}
