package main

// count, floatArgument and wordArgument declare an int, a float32 and a uint32 parameter. Like
// constants, they are loaded again at each use, unless they are held.
func count(name string) N         { return N{argument(name, scalarKind, 8)} }
func floatArgument(name string) F { return F{argument(name, floatKind, 4)} }
func wordArgument(name string) U  { return U{argument(name, wordKind, 4)} }

func argument(name string, k kind, size int) *value {
	return &value{kind: k, remake: &instruction{op: opArgument, param: current.declare(name, string(k), size)}}
}

// A pointer is a position in a slice parameter. It need not be aligned.
type pointer[T vector] struct {
	*value
	// shared says that all lanes read one element, where otherwise each has its own.
	shared bool
}

// floats, words and ints declare a slice that is read or written a vector at a time: lane l sees
// element l from the position.
func floats(name string) pointer[F] { return slice[F](name, "[]float32", false) }
func words(name string) pointer[U]  { return slice[U](name, "[]uint32", false) }
func ints(name string) pointer[U]   { return slice[U](name, "[]int32", false) }

// sharedFloats, sharedWords and sharedInts declare a slice whose elements are read by all lanes alike.
func sharedFloats(name string) pointer[F] { return slice[F](name, "[]float32", true) }
func sharedWords(name string) pointer[U]  { return slice[U](name, "[]uint32", true) }
func sharedInts(name string) pointer[U]   { return slice[U](name, "[]int32", true) }

// slice's pointer holds no register: move a copy of it, from cursor or plus.
func slice[T vector](name, typ string, shared bool) pointer[T] {
	p, o := current.declare(name, typ, 24), opLanes
	if shared {
		o = opArgument
	}
	return pointer[T]{&value{kind: scalarKind, slice: p, remake: &instruction{op: o, param: p}}, shared}
}

// unit is the number of elements in one step: 16 for vectors and 1 for shared values.
func (p pointer[T]) unit() int {
	if p.shared {
		return 1
	}
	return laneCount
}

func (p pointer[T]) at(v *value) pointer[T] {
	v.variable, v.slice = true, p.slice
	return pointer[T]{v, p.shared}
}

// cursor returns a copy of p that can be moved.
func (p pointer[T]) cursor() pointer[T] { return p.at(apply(scalarKind, opCopy, p.value)) }

// plus returns a cursor that is n elements (not vectors) beyond p.
func (p pointer[T]) plus(n N) pointer[T] { return p.at(apply(scalarKind, opStep, p.value, n.value)) }

// skip moves a cursor by n elements.
func (p pointer[T]) skip(n N) { assign(p.value, apply(scalarKind, opStep, p.value, n.value)) }

// next moves a cursor by n steps.
func (p pointer[T]) next(n int) { assign(p.value, p.access(scalarKind, opStepBy, n)) }

// load reads what is i steps beyond p.
func (p pointer[T]) load(i int) T {
	if p.shared {
		return wrap[T](p.access(kindOf[T](), opBroadcast, i))
	}
	return wrap[T](p.access(kindOf[T](), opLoad, i))
}

// store writes vector i.
func (p pointer[T]) store(i int, v T) { p.access("", opStore, i, unwrap(v)) }

// prefetch asks for vector i to be cached. It may lie outside the slice.
func (p pointer[T]) prefetch(i int) { p.access("", opPrefetch, i) }

// claim is prefetch for a vector that is about to be written, and that another core may hold.
func (p pointer[T]) claim() { p.access("", opClaim, 0) }

// number reads element i of sharedInts as a count or a distance.
func (p pointer[T]) number(i int) N { return N{p.access(scalarKind, opLoadScalar, i)} }

func (p pointer[T]) access(result kind, o *op, i int, more ...*value) *value {
	return emit(result, instruction{op: o, in: append([]*value{p.value}, more...), imm: i * p.unit(), param: p.slice})
}

// A byteTable is 64 bytes in registers. Only one may be in use at a time.
type byteTable []*value

// table loads the 16 shared words that start i words beyond p, as 64 little-endian bytes.
func (p pointer[T]) table(i int) byteTable {
	current.looksUp = true
	if current.target != avx2 {
		return byteTable{p.access(tableKind, opTable, i)}
	}
	var quarters byteTable
	for q := range 4 {
		quarters = append(quarters, p.access(tableKind, opTable, i+4*q))
	}
	return quarters
}

// lookUp replaces each byte of index, which must be below 64, by that entry of the table.
func (t byteTable) lookUp(index U) U {
	if current.target != avx2 {
		return U{apply(wordKind, opLookUp, index.value, t[0])}
	}
	// A blend reads each byte's top bit, so shift the bit that picks the quarter up there.
	odd := index.shl(3)
	half := func(even, other *value) *value {
		return apply(wordKind, opBlendBytes, odd.value, apply(wordKind, opShuffle, other, index.value), apply(wordKind, opShuffle, even, index.value))
	}
	low, high := half(t[0], t[1]), half(t[2], t[3])
	return U{apply(wordKind, opBlendBytes, index.shl(2).value, high, low)}
}
