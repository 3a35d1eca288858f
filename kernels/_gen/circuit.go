package main

// planeVectors is the number of vectors of rows that one bit plane covers: one for each bit of a lane.
const planeVectors = 32

// sumVectors is the number of vectors of rows whose sums are worked out together.
const sumVectors = 4

// filled replaces NaN.
func filled(x, fill F) F { return choose(x.equal(x), x, fill) }

// A planeTest is a comparison of each row with n levels, each of which has a plane.
type planeTest struct {
	n      N
	holds  func(x, level F) M
	invert bool
}

// comparePlanes holds a group of vectors in registers and tries every level on them. Each group
// shifts the plane down and enters at the top, so the plane's old bits are gone at the end.
func comparePlanes(tests ...planeTest) {
	x, levels, planes := floats("x").cursor(), sharedFloats("levels"), words("planes")
	group := 8
	if current.target == avx512 {
		group = 16
	}
	// The two halves of a group fill two words with the same top bits, which AVX-512 has registers for.
	half := group / 2
	tops := make([]U, half)
	for i := range tops {
		if tops[i] = u32(1 << (planeVectors - half + i)); current.target == avx512 {
			tops[i] = hold(tops[i])
		}
	}
	repeat(number(planeVectors/group), func() {
		values := make([]F, group)
		for i := range values {
			if current.target.width >= 8 {
				x.prefetch(planeVectors + i)
			}
			values[i] = x.load(i)
		}
		level, plane := levels.cursor(), planes.cursor()
		for _, test := range tests {
			repeat(test.n, func() {
				t, low, high := level.load(0), hold(plane.load(0).shr(half)), hold(u32(0))
				for i, top := range tops {
					low.orWhere(test.holds(values[i], t), top)
					high.orWhere(test.holds(values[half+i], t), top)
				}
				all := low.shr(half).or(high)
				if test.invert {
					all = all.xor(u32(^uint32(0) << (planeVectors - group)))
				}
				plane.store(0, all)
				level.next(1)
				plane.next(1)
			})
		}
		x.next(group)
	})
}

// planesAtLeast needs no filling: a NaN is not below the first levels, and not at least the others.
var _ = kernel("planesAtLeast", func() {
	below := func(x, level F) M { return level.above(x) }
	comparePlanes(planeTest{count("met"), below, true}, planeTest{count("unmet"), F.atLeast, false})
})

var _ = kernel("planesEqual", func() { comparePlanes(planeTest{count("n"), F.equal, false}) })

var _ = kernel("conjunctions", func() {
	planes, entry, n := words("planes"), sharedInts("list").cursor(), count("n")
	zeros, ones := hold(u32(0)), hold(u32(1<<32-1))
	repeat(n, func() {
		out, direct, inverse := planes.plus(entry.number(0)), entry.number(1), entry.number(2)
		all, some := hold(ones), hold(zeros)
		entry.next(3)
		repeat(direct, func() {
			all.set(all.and(planes.plus(entry.number(0)).load(0)))
			entry.next(1)
		})
		repeat(inverse, func() {
			some.set(some.or(planes.plus(entry.number(0)).load(0)))
			entry.next(1)
		})
		out.store(0, some.xor(ones).and(all))
	})
})

var _ = kernel("multiplexers", func() {
	planes, entry, n := words("planes"), sharedInts("list").cursor(), count("n")
	repeat(n, func() {
		condition, yes, no := planes.plus(entry.number(0)).load(0), planes.plus(entry.number(1)).load(0), planes.plus(entry.number(2)).load(0)
		planes.plus(entry.number(3)).store(0, yes.xor(no).and(condition).xor(no))
		entry.next(4)
	})
})

var _ = kernel("fullAdders", func() {
	planes, adder, n := words("planes"), sharedInts("adders").cursor(), count("n")
	repeat(n, func() {
		a, b, c := planes.plus(adder.number(0)).load(0), planes.plus(adder.number(1)).load(0), planes.plus(adder.number(2)).load(0)
		odd := a.xor(b)
		planes.plus(adder.number(3)).store(0, odd.xor(c))
		planes.plus(adder.number(4)).store(0, a.and(b).or(odd.and(c)))
		adder.next(5)
	})
})

// unpackPlanes takes the planes from the most significant down.
var _ = kernel("unpackPlanes", func() {
	out, planes, at, more := ints("out"), words("planes"), sharedInts("at").cursor(), count("more")
	rows, one := out.cursor(), hold(u32(1))
	top := planes.plus(at.number(0)).load(0)
	for b := range planeVectors {
		if current.target.width >= 8 {
			rows.prefetch(planeVectors + b)
		}
		rows.store(b, top.shr(b).and(one))
	}
	repeat(more, func() {
		at.next(1)
		plane := planes.plus(at.number(0)).load(0)
		for b := range planeVectors {
			rows.store(b, rows.load(b).shl(1).or(plane.shr(b).and(one)))
		}
	})
})

var _ = kernel("encodeNumber", func() {
	out, x, fill := floats("out").cursor(), floats("x").cursor(), hold(floatArgument("fill"))
	scale, step := hold(floatArgument("scale")), hold(floatArgument("step"))
	low, high, zero := hold(floatArgument("low")), hold(floatArgument("high")), hold(floatArgument("zero"))
	repeat(number(planeVectors), func() {
		v := filled(x.load(0), fill)
		n := v.mul(scale).floor()
		// A tiny negative number can scale to −0, but its floor is −1.
		n = choose(f32(0).above(v), n.min(f32(-1)), n)
		out.store(0, n.mul(step).max(low).min(high).sub(zero))
		out.next(1)
		x.next(1)
	})
})

var _ = kernel("encodeCategory", func() {
	out, x, category := floats("out").cursor(), floats("x").cursor(), hold(floatArgument("category"))
	repeat(number(planeVectors), func() {
		out.store(0, choose(x.load(0).equal(category), f32(1), f32(0)))
		out.next(1)
		x.next(1)
	})
})

// polynomials keeps every product and sum twice: its low 32 bits, exactly, and its size, as a float32.
var _ = kernel("polynomials", func() {
	sum, codes, scratch := words("sums").cursor(), floats("codes"), words("scratch")
	factor, products := sharedInts("factors").cursor(), count("products")
	term, sums := sharedInts("terms").cursor(), count("n")
	product := scratch.cursor()
	for i := range sumVectors {
		product.store(i, u32(1))
		product.store(sumVectors+i, f32(1).bits())
	}
	repeat(products, func() {
		product.next(2 * sumVectors)
		left, code := scratch.plus(factor.number(0)), codes.plus(factor.number(1))
		for i := range sumVectors {
			c := code.load(i)
			product.store(i, left.load(i).mul(c.toInt()))
			product.store(sumVectors+i, left.load(sumVectors+i).fromBits().mul(c).bits())
		}
		factor.next(2)
	})
	repeat(sums, func() {
		exact, rough := holdEach(sumVectors, u32(0)), holdEach(sumVectors, f32(0))
		terms := term.number(0)
		term.next(1)
		repeat(terms, func() {
			p, low, size := scratch.plus(term.number(0)), term.load(1), term.load(2).fromBits()
			for i := range sumVectors {
				exact[i].set(exact[i].add(p.load(i).mul(low)))
				rough[i].set(fma(p.load(sumVectors+i).fromBits(), size, rough[i]))
			}
			term.next(3)
		})
		for i := range sumVectors {
			sum.store(i, exact[i])
			sum.store(planeVectors+i, rough[i].bits())
		}
		sum.next(2 * planeVectors)
	})
})

// planesSumAtLeast takes the sign of sum − level from the float32 where that is far from 0, and
// otherwise from the low 32 bits, which then hold the whole difference.
var _ = kernel("planesSumAtLeast", func() {
	sums, level, n, plane := words("sum"), sharedInts("levels").cursor(), count("n"), words("planes").cursor()
	sign, far := hold(u32(1<<31)), hold(f32(1<<30))
	repeat(n, func() {
		low, size, below, sum := level.load(0), level.load(1).fromBits(), hold(u32(0)), sums.cursor()
		repeat(number(planeVectors), func() {
			rough := sum.load(planeVectors).fromBits().sub(size)
			difference := choose(rough.abs().atLeast(far), rough.bits(), sum.load(0).sub(low))
			below.set(below.shr(1).or(difference.and(sign)))
			sum.next(1)
		})
		plane.store(0, below.xor(u32(1<<32-1)))
		level.next(2)
		plane.next(1)
	})
})
