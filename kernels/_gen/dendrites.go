package main

import "math"

// These mirror the constants of kernels/dendrites.go.
const (
	slope       = 5
	gamma       = 0.5
	tileVectors = 6
	gain        = 0x1p100 // dendrites and membranes are held times this, to put off underflow
)

// synapses turns weights and thresholds into a and b such that e^(−k(wx − q)) = exponent.shifted(ax + b).
// reach gets the largest |w| + |q| of each lane.
var _ = kernel("synapses", func() {
	w, q, a, b := floats("w").cursor(), floats("q").cursor(), floats("a").cursor(), floats("b").cursor()
	reach, vectors := floats("reach"), count("vectors")
	largest := hold(f32(0))
	repeat(vectors, func() {
		weight, threshold := w.load(0), q.load(0)
		a.store(0, weight.mul(f32(-slope*math.Log2E)))
		b.store(0, fma(threshold, f32(slope*math.Log2E), f32(exp2Shift)))
		largest.set(largest.max(weight.abs().add(threshold.abs())))
		for _, p := range []pointer[F]{w, q, a, b} {
			p.next(1)
		}
	})
	reach.store(0, largest)
})

// divideBySynapse takes one more synapse into the inverse of a dendrite: 1/Z = Π(1 + e^(−z)).
// It may overflow to infinity, which gives Z = 0 and never NaN, since the exponential is not 0.
func divideBySynapse(inverse F, e exponential, z F, clamp bool) {
	if clamp {
		z = z.max(f32(-100)).min(f32(100))
	}
	inverse.set(fma(inverse, e.shifted(z), inverse))
}

// ceilings finds the largest value that each dendrite takes in a box of inputs. Lanes are dendrites.
var _ = kernel("ceilings", func() {
	as, bs, out := floats("a").cursor(), floats("b").cursor(), floats("out").cursor()
	box, features, dendrites, vectors := sharedFloats("box"), count("features"), hold(count("dendrites")), count("vectors")
	e := exponent.held()
	repeat(vectors, func() {
		a, b, side, inverse := as.cursor(), bs.cursor(), box.cursor(), hold(f32(1/gain))
		repeat(features, func() {
			av, bv := a.load(0), b.load(0)
			divideBySynapse(inverse, e, fma(side.load(0), av, bv).min(fma(side.load(1), av, bv)), true)
			a.skip(dendrites)
			b.skip(dendrites)
			side.next(2)
		})
		out.store(0, f32(1).div(inverse))
		as.next(1)
		bs.next(1)
		out.next(1)
	})
})

var (
	_ = kernel("membrane", func() { membrane(false) })
	_ = kernel("membraneClamped", func() { membrane(true) })
)

// membrane adds the listed dendrites to v. Lanes are rows, and a tile of them is in flight.
func membrane(clamp bool) {
	tile, v := floats("x").cursor(), floats("v").cursor()
	as, bs, live := sharedFloats("a"), sharedFloats("b"), sharedInts("live")
	lives, features, dendrites, tiles := count("lives"), count("features"), hold(count("dendrites")), count("tiles")
	e := exponent.held()
	repeat(tiles, func() {
		dendrite := live.cursor()
		repeat(lives, func() {
			a, b, x := as.plus(dendrite.number(0)), bs.plus(dendrite.number(0)), tile.cursor()
			inverse := holdEach(tileVectors, f32(1/gain))
			repeat(features, func() {
				av, bv := a.load(0), b.load(0)
				for i := range inverse {
					divideBySynapse(inverse[i], e, fma(x.load(i), av, bv), clamp)
				}
				a.skip(dendrites)
				b.skip(dendrites)
				x.next(tileVectors)
			})
			one := hold(f32(1))
			for i := range inverse {
				v.store(i, one.div(inverse[i]).add(v.load(i)))
			}
			dendrite.next(1)
		})
		tile.skip(features.mul(number(tileVectors * laneCount)))
		v.next(tileVectors)
	})
}

// soma adds up, for each lane, what the rows' squared errors exceed those of V = 0 by, and clears v.
//
// With E = e^(−kV), that is (O − O₀)(O + O₀ − 2T), where O − O₀ = O(1 − O₀)(1 − E). Nothing in this
// form cancels, so it ranks particles whose V is far too small to change O. The factor 1 − O₀ is
// left to the caller, and offset holds weight × (O₀ − 2T).
var _ = kernel("soma", func() {
	v, weight, offset, out, vectors := floats("v").cursor(), floats("weight").cursor(), floats("offset").cursor(), floats("out"), count("vectors")
	e, sum, one := exponent.held(), hold(f32(0)), hold(f32(1))
	repeat(vectors, func() {
		held := v.load(0)
		kv := held.max(f32(gain * 0x1p-60)).min(f32(gain * 8)).mul(f32(slope / gain))
		decay := e.shifted(fma(kv, f32(-math.Log2E), f32(exp2Shift)))
		output := one.div(fma(decay, f32(math.Exp(slope*gamma)), one))
		series := fma(fma(kv, f32(slope/6.0), f32(-slope/2.0)), kv, f32(slope)).mul(held) // within 4e-5 below 0.1
		rise := choose(kv.above(f32(0.1)), one.sub(decay).mul(f32(gain)), series)
		sum.set(fma(rise.mul(output), fma(weight.load(0), output, offset.load(0)), sum))
		v.store(0, f32(0))
		v.next(1)
		weight.next(1)
		offset.next(1)
	})
	out.store(0, sum)
})
