package main

import "math"

var (
	_ = kernel("forward", func() { forward(false) })
	_ = kernel("forwardClamped", func() { forward(true) })
	_ = kernel("backward", func() { backward(false, false) })
	_ = kernel("backwardClamped", func() { backward(true, false) })
	_ = kernel("backwardToInputs", func() { backward(true, true) })
)

// unlessBelow is x, or 0 where |x| is below least. It keeps denormals out of later products.
func unlessBelow(x F, least float64) F { return choose(x.abs().atLeast(f32(least)), x, f32(0)) }

// forward writes the value of each listed dendrite on every row to z, and adds it to v. Both are
// times gain. Lanes are rows.
func forward(clamp bool) {
	xs, vs, z := floats("x"), floats("v"), floats("z").cursor()
	as, bs, dendrite := sharedFloats("a"), sharedFloats("b"), sharedInts("live").cursor()
	lives, features, dendrites, tiles := count("lives"), count("features"), hold(count("dendrites")), count("tiles")
	step := exactSynapses(clamp)
	repeat(lives, func() {
		x, v := xs.cursor(), vs.cursor()
		repeat(tiles, func() {
			a, b := as.plus(dendrite.number(0)), bs.plus(dendrite.number(0))
			inverse := step.along(tileVectors, x, a, b, features, dendrites)
			for i := range inverse {
				value := f32(1).div(inverse[i].min(f32(2))) // dendrites below 1/gain get no gradient
				z.store(i, value)
				v.store(i, value.add(v.load(i)))
			}
			z.next(tileVectors)
			v.next(tileVectors)
		})
		dendrite.next(1)
	})
}

// residual turns each row's membrane v into the slope of its weighted error, ∂/∂V of weight × (T − O)²/2,
// and adds the errors up for each lane. offset is negative on positive rows.
var _ = kernel("residual", func() {
	v, weight, offset, out, vectors := floats("v").cursor(), floats("weight").cursor(), floats("offset").cursor(), floats("out"), count("vectors")
	e, sum := exponent.held(), hold(f32(0))
	repeat(vectors, func() {
		odds := e.shifted(fma(v.load(0).min(f32(gain*6)), f32(-slope*math.Log2E/gain), f32(slope*gamma*math.Log2E+exp2Shift)))
		output := f32(1).div(odds.add(f32(1)))
		rest := odds.mul(output) // 1 − O, without cancellation
		miss := choose(f32(0).above(offset.load(0)), f32(0).sub(rest), output)
		weighted := miss.mul(weight.load(0))
		sum.set(fma(weighted, miss, sum))
		v.store(0, weighted.mul(output).mul(rest).mul(f32(slope)))
		v.next(1)
		weight.next(1)
		offset.next(1)
	})
	out.store(0, sum.mul(f32(0.5)))
})

// backward takes the slopes delta = ∂loss/∂V back to the listed dendrites' synapses. With
// g = delta·Z·(1 − Y), it adds Σ g·x and Σ g to two vectors of sums for each synapse, which are laid
// out dendrite by dendrite. For the inputs' gradient it also adds g·(−a), which is g·k·w·log₂e, to dx.
//
// It takes 1 − Y = 1/(1 + e^z) from a second exponential, which is quicker than to fetch the first
// from the second-level cache.
func backward(clamp, toInputs bool) {
	xs, deltas, z, sums := floats("x"), floats("delta"), floats("z").cursor(), floats("sums")
	as, bs, dendrite := sharedFloats("a"), sharedFloats("b"), sharedInts("live").cursor()
	lives, features, dendrites, tiles := count("lives"), count("features"), count("dendrites"), count("tiles")
	var dxs pointer[F]
	if toInputs {
		dxs = floats("dx")
	}
	const tile = tileVectors * laneCount
	e, one := exponent.held(), hold(f32(1))
	repeat(lives, func() {
		sum := sums.plus(dendrite.number(0).mul(features).mul(number(2 * laneCount)))
		pull, delta := z.cursor(), deltas.cursor()
		repeat(tiles.mul(number(tileVectors)), func() {
			pull.store(0, unlessBelow(pull.load(0).mul(delta.load(0)), 1))
			pull.next(1)
			delta.next(1)
		})
		synapse, column := hold(dendrite.number(0)), hold(number(0))
		repeat(features, func() {
			av, bv := f32(0).sub(as.plus(synapse).load(0)), f32(2*exp2Shift).sub(bs.plus(synapse).load(0))
			byWeight, byThreshold := hold(sum.load(0)), hold(sum.load(1))
			at, pull := hold(column), z.cursor()
			repeat(tiles, func() {
				x := xs.plus(at)
				for first, group := 0, make([]F, inFlight()); first < tileVectors; first += len(group) {
					powers := each(group, func(i int) F { return fma(x.load(first+i), av, bv) })
					if clamp {
						powers = each(group, func(i int) F { return powers[i].max(f32(-100)).min(f32(100)) })
					}
					powers = e.shiftedEach(powers)
					powers = each(group, func(i int) F { return powers[i].add(one) })
					for i, g := range each(group, func(i int) F { return pull.load(first + i).div(powers[i]) }) {
						byWeight.set(fma(g, x.load(first+i), byWeight))
						byThreshold.set(byThreshold.add(g))
						if toInputs {
							dx := dxs.plus(at)
							dx.store(first+i, fma(g, av, dx.load(first+i)))
						}
					}
				}
				pull.next(tileVectors)
				at.set(at.add(features.mul(number(tile))))
			})
			sum.store(0, byWeight)
			sum.store(1, byThreshold)
			sum.next(2)
			synapse.set(synapse.add(dendrites))
			column.set(column.add(number(tile)))
		})
		z.skip(tiles.mul(number(tile)))
		dendrite.next(1)
	})
}

// farthest bounds every weight and threshold, so that no learning rate can overflow them.
const farthest = 1e6

func bounded(x F) F { return x.max(f32(-farthest)).min(f32(farthest)) }

// descend is a step of plain gradient descent.
var _ = kernel("descend", func() {
	point, gradient, vectors, rate := floats("point").cursor(), floats("gradient").cursor(), count("vectors"), floatArgument("rate")
	back := hold(f32(0).sub(rate))
	repeat(vectors, func() {
		point.store(0, bounded(fma(gradient.load(0), back, point.load(0))))
		point.next(1)
		gradient.next(1)
	})
})

// adam is a step of Adam, whose bias corrections are folded into rate and epsilon.
var _ = kernel("adam", func() {
	point, gradient, mean, square := floats("point").cursor(), floats("gradient").cursor(), floats("mean").cursor(), floats("square").cursor()
	vectors, rate, epsilon := count("vectors"), floatArgument("rate"), floatArgument("epsilon")
	beta1, beta2, growth := floatArgument("beta1"), floatArgument("beta2"), floatArgument("growth")
	back, fresh1, fresh2 := hold(f32(0).sub(rate)), hold(f32(1).sub(beta1)), hold(f32(1).sub(beta2))
	tiny := hold(f32(1e-30)) // keeps the moments from decaying to denormals
	repeat(vectors, func() {
		g := gradient.load(0)
		m := fma(g, fresh1, fma(mean.load(0), beta1, tiny))
		s := fma(g.mul(fresh2), g, fma(square.load(0), beta2, tiny))
		mean.store(0, m)
		square.store(0, s)
		point.store(0, bounded(fma(m.div(s.sqrt().add(epsilon)), back, point.load(0).mul(growth))))
		for _, p := range []pointer[F]{point, gradient, mean, square} {
			p.next(1)
		}
	})
})
