package main

// exp2Shift is log₂ of the leading coefficient of exp2's polynomial. Folding it into the argument
// makes that coefficient 1, which turns a multiplication into an addition.
const exp2Shift = -6.207249945299188

// exponential holds exp2's coefficients.
type exponential [4]F

// exponent loads the coefficients at each use. In a hot loop, use its held form.
var exponent = exponential{f32(73.88725807996167), f32(51.204020379529496), f32(17.839497045952516), f32(3.8429741896092917)}

func (e exponential) held() exponential {
	return exponential{hold(e[0]), hold(e[1]), hold(e[2]), hold(e[3])}
}

// shifted is 2^(z − exp2Shift), for z in [−130, 120]. The polynomial's relative error is 2.6e-6.
func (e exponential) shifted(z F) F { return e.shiftedEach([]F{z})[0] }

// shiftedEach takes several vectors through each step together, so that an instruction does not
// wait in the scheduler for the one before it.
func (e exponential) shiftedEach(z []F) []F {
	whole := each(z, func(i int) F { return z[i].floor() })
	r := each(z, func(i int) F { return z[i].sub(whole[i]) })
	p := each(z, func(i int) F { return r[i].add(e[3]) })
	for _, c := range []F{e[2], e[1], e[0]} {
		p = each(z, func(i int) F { return fma(p[i], r[i], c) })
	}
	return each(z, func(i int) F { return p[i].scale(whole[i]) })
}

// each returns f(i) for each index of like.
func each(like []F, f func(i int) F) []F {
	results := make([]F, len(like))
	for i := range results {
		results[i] = f(i)
	}
	return results
}

// exp2 is 2^z, with z clamped to ±100.
func (e exponential) exp2(z F) F {
	return e.shifted(z.max(f32(-100)).min(f32(100)).add(f32(exp2Shift)))
}

// log2 is log₂ x for a positive normal x. The polynomial's relative error is 1.1e-6.
func log2(x F) F {
	const rootHalf = 0x3f3504f3 // the mantissa is brought into [√½, √2)
	whole := x.bits().sub(u32(rootHalf)).sar(23)
	r := x.bits().sub(whole.shl(23)).fromBits().sub(f32(1))
	p := f32(0.17162460450553912)
	for _, c := range []float64{-0.26932024987281744, 0.295699518591377, -0.3593716389726531, 0.48062676825577066, -0.7213635761710954, 1.4426964472518948} {
		p = fma(p, r, f32(c))
	}
	return fma(p, r, whole.toFloat())
}

// scramble turns a counter into 32 random bits, with the multipliers of Wellons's lowbias32 hash.
// Its last step, which mends only the low bits, is left out: use the high ones.
func scramble(h U) U {
	h = h.xor(h.shr(16)).mul(u32(0x7feb352d))
	return h.xor(h.shr(15)).mul(u32(0x846ca68b))
}

// unit turns the high 24 bits of h into a number in [0, 1).
func unit(h U) F { return h.shr(8).toFloat().mul(f32(0x1p-24)) }

// multiplyAdds runs 12 independent chains of fma, to measure the core's peak.
var _ = kernel("multiplyAdds", func() {
	values, rounds := floats("values"), count("rounds")
	a, b := hold(values.load(0)), hold(values.load(1))
	chains := holdEach(12, a)
	repeat(rounds, func() {
		for _, c := range chains {
			c.set(fma(c, a, b))
		}
	})
	for i, c := range chains {
		values.store(2+i, c)
	}
})
