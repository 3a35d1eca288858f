package main

import "math"

// The values that a kernel computes with.
type (
	// F is a float32 in each lane.
	F struct{ *value }
	// U is a 32-bit word in each lane. Methods that read it as signed say so.
	U struct{ *value }
	// M is a truth value in each lane.
	M struct{ *value }
	// N is one integer for all lanes.
	N struct{ *value }
)

type vector interface{ F | U }

type operandOf interface{ F | U | M | N }

type wrapper = struct{ *value }

func unwrap[T operandOf](v T) *value { return wrapper(v).value }

func wrap[T operandOf](v *value) T { return T(wrapper{v}) }

func kindOf[T vector]() kind {
	if _, ok := any(T{}).(F); ok {
		return floatKind
	}
	return wordKind
}

// f32 and u32 are constants. Each use loads them again, unless they are held.
func f32(c float64) F {
	return F{&value{kind: floatKind, remake: &instruction{op: opConstant, imm: int(math.Float32bits(float32(c)))}}}
}

func u32(c uint32) U {
	return U{&value{kind: wordKind, remake: &instruction{op: opConstant, imm: int(c)}}}
}

// hold copies v into a variable: a register of its own, which set can change.
func hold[T operandOf](v T) T {
	held := apply(unwrap(v).kind, opCopy, unwrap(v))
	held.variable = true
	return wrap[T](held)
}

// holdEach returns n variables that start as v.
func holdEach[T operandOf](n int, v T) []T {
	held := make([]T, n)
	for i := range held {
		held[i] = hold(v)
	}
	return held
}

func assign(to, from *value) {
	if !to.variable {
		panic(current.name + " sets a value that did not come from hold")
	}
	emit("", instruction{op: opCopy, out: to, in: []*value{from}})
}

func (a F) set(b F) { assign(a.value, b.value) }
func (a U) set(b U) { assign(a.value, b.value) }
func (a N) set(b N) { assign(a.value, b.value) }

func (a F) add(b F) F { return F{apply(floatKind, opAdd, a.value, b.value)} }
func (a F) sub(b F) F { return F{apply(floatKind, opSub, a.value, b.value)} }
func (a F) mul(b F) F { return F{apply(floatKind, opMul, a.value, b.value)} }
func (a F) div(b F) F { return F{apply(floatKind, opDiv, a.value, b.value)} }
func (a F) sqrt() F   { return F{apply(floatKind, opSqrt, a.value)} }
func (a F) floor() F  { return F{apply(floatKind, opFloor, a.value)} }
func (a F) abs() F    { return a.bits().and(u32(1<<31 - 1)).fromBits() }
func (a F) bits() U   { return U{apply(wordKind, opBits, a.value)} }

// min and max differ between targets on NaN, and in the sign of the result for +0 and −0.
func (a F) min(b F) F { return F{apply(floatKind, opMin, a.value, b.value)} }
func (a F) max(b F) F { return F{apply(floatKind, opMax, a.value, b.value)} }

// toInt rounds to the nearest signed integer, ties to even. The result must fit in 32 bits.
func (a F) toInt() U { return U{apply(wordKind, opToInt, a.value)} }

// fma is a×b + c, rounded once.
func fma(a, b, c F) F { return F{apply(floatKind, opFMA, a.value, b.value, c.value)} }

// scale is a×2ⁿ for a whole number n. Both a and the result must be normal numbers.
func (a F) scale(n F) F {
	if current.target == avx512 {
		return F{apply(floatKind, opScale, a.value, n.value)}
	}
	return a.bits().add(n.toInt().shl(23)).fromBits()
}

func (a U) add(b U) U   { return U{apply(wordKind, opAddWord, a.value, b.value)} }
func (a U) sub(b U) U   { return U{apply(wordKind, opSubWord, a.value, b.value)} }
func (a U) mul(b U) U   { return U{apply(wordKind, opMulWord, a.value, b.value)} }
func (a U) and(b U) U   { return U{apply(wordKind, opAnd, a.value, b.value)} }
func (a U) or(b U) U    { return U{apply(wordKind, opOr, a.value, b.value)} }
func (a U) xor(b U) U   { return U{apply(wordKind, opXor, a.value, b.value)} }
func (a U) fromBits() F { return F{apply(floatKind, opFromBits, a.value)} }

// addBytes adds each byte, stopping at 255. subHalves subtracts each 16-bit half, stopping at 0.
func (a U) addBytes(b U) U  { return U{apply(wordKind, opAddBytes, a.value, b.value)} }
func (a U) subHalves(b U) U { return U{apply(wordKind, opSubHalves, a.value, b.value)} }

// toFloat converts a signed integer.
func (a U) toFloat() F { return F{apply(floatKind, opToFloat, a.value)} }

// shl, shr and sar shift left, right, and right keeping the sign, by 0 to 31 bits.
func (a U) shl(n int) U { return a.shift(opShl, n) }
func (a U) shr(n int) U { return a.shift(opShr, n) }
func (a U) sar(n int) U { return a.shift(opSar, n) }

func (a U) shift(o *op, n int) U {
	if n == 0 {
		return a
	}
	return U{emit(wordKind, instruction{op: o, in: []*value{a.value}, imm: n})}
}

func (a F) above(b F) M    { return M{apply(maskKind, opAbove, a.value, b.value)} }
func (a F) atLeast(b F) M  { return M{apply(maskKind, opAtLeast, a.value, b.value)} }
func (a F) equal(b F) M    { return M{apply(maskKind, opEqual, a.value, b.value)} }
func (a U) aboveInt(b U) M { return M{apply(maskKind, opAboveInt, a.value, b.value)} }
func (a U) equal(b U) M    { return M{apply(maskKind, opEqualWord, a.value, b.value)} }
func (a M) and(b M) M      { return M{apply(maskKind, opBoth, a.value, b.value)} }
func (a M) or(b M) M       { return M{apply(maskKind, opEither, a.value, b.value)} }

// choose is yes in the lanes where m holds and no in the others.
func choose[T vector](m M, yes, no T) T {
	return wrap[T](apply(kindOf[T](), opChoose, m.value, unwrap(yes), unwrap(no)))
}

// orWhere sets the bits of b in variable a, in the lanes where m holds.
func (a U) orWhere(m M, b U) {
	switch current.target {
	case avx512:
		emit("", instruction{op: opOrWhere, out: a.value, in: []*value{a.value, b.value, m.value}})
	case portable:
		a.set(choose(m, a.or(b), a))
	default:
		a.set(a.or(b.and(U(m))))
	}
}

func number(c int) N  { return N{emit(scalarKind, instruction{op: opScalar, imm: c})} }
func (a N) add(b N) N { return N{apply(scalarKind, opAddScalar, a.value, b.value)} }
func (a N) mul(b N) N { return N{apply(scalarKind, opMulScalar, a.value, b.value)} }

// repeat runs body n times; not at all if n is below 1.
func repeat(n N, body func()) {
	left, label := hold(n), current.newID()
	emit("", instruction{op: opLoop, in: []*value{left.value}, imm: label})
	body()
	emit("", instruction{op: opAgain, in: []*value{left.value}, imm: label})
}
