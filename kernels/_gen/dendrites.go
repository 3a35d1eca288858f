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
	divideBySynapses([]F{inverse}, e, []F{z}, clamp)
}

func divideBySynapses(inverse []F, e exponential, z []F, clamp bool) {
	if clamp {
		z = each(z, func(i int) F { return z[i].max(f32(-100)).min(f32(100)) })
	}
	for i, power := range e.shiftedEach(z) {
		inverse[i].set(fma(inverse[i], power, inverse[i]))
	}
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
	_ = kernel("membrane", func() { membrane(exactSynapses(false)) })
	_ = kernel("membraneClamped", func() { membrane(exactSynapses(true)) })
	_ = kernel("membraneSketched", func() { membrane(sketchedSynapses) })
)

// A synapseStep takes the synapse (a, b) on a tile of inputs into the inverses of a dendrite.
type synapseStep func(inverse []F, x pointer[F], a, b F)

// along returns a dendrite's inverse, over gain, on the first vectors of the tile at x. It moves x
// to the next tile, and a and b past the dendrite's last synapse.
func (step synapseStep) along(vectors int, x, a, b pointer[F], features, dendrites N) []F {
	inverse := holdEach(vectors, f32(1/gain))
	repeat(features, func() {
		step(inverse, x, a.load(0), b.load(0))
		a.skip(dendrites)
		b.skip(dendrites)
		x.next(tileVectors)
	})
	return inverse
}

func exactSynapses(clamp bool) synapseStep {
	e := exponent.held()
	return func(inverse []F, x pointer[F], a, b F) {
		for first, n := 0, inFlight(); first < len(inverse); first += n {
			group := inverse[first:min(first+n, len(inverse))]
			divideBySynapses(group, e, each(group, func(i int) F { return fma(x.load(first+i), a, b) }), clamp)
		}
	}
}

// sketchedSynapses takes a third of the time. It writes the exponent straight into a float's bits
// (Schraudolph, 1999), which gives the exponential to within 3.1 %.
func sketchedSynapses(inverse []F, x pointer[F], a, b F) {
	const centre = 0.04304
	a, b = a.mul(f32(0x1p23)), fma(b, f32(0x1p23), f32((127-centre-exp2Shift)*0x1p23))
	for i := range inverse {
		inverse[i].set(fma(inverse[i], fma(x.load(i), a, b).toInt().fromBits(), inverse[i]))
	}
}

// inFlight is how many vectors of a tile the target has the registers to work on together.
func inFlight() int { return map[target]int{avx512: 6, neon: 3, avx2: 1, portable: 1}[current.target] }

// membrane adds the listed dendrites to v, on whole tiles and then on some pairs of vectors of one
// more tile. Lanes are rows.
func membrane(step synapseStep) {
	tile, v := floats("x").cursor(), floats("v").cursor()
	as, bs, live := sharedFloats("a"), sharedFloats("b"), sharedInts("live")
	lives, features, dendrites := count("lives"), count("features"), hold(count("dendrites"))
	add := func(vectors int) {
		dendrite := live.cursor()
		repeat(lives, func() {
			a, b, x := as.plus(dendrite.number(0)), bs.plus(dendrite.number(0)), tile.cursor()
			inverse := step.along(vectors, x, a, b, features, dendrites)
			for i := range inverse {
				v.store(i, f32(1).div(inverse[i]).add(v.load(i)))
			}
			dendrite.next(1)
		})
		v.next(vectors)
	}
	repeat(count("tiles"), func() {
		add(tileVectors)
		tile.skip(features.mul(number(tileVectors * laneCount)))
	})
	repeat(count("pairs"), func() {
		add(2)
		tile.next(2)
	})
}

// somas returns E = e^(−kV) and the output O for some membranes, which are held times gain.
func somas(v []F) (decay, output []F) {
	decay = exponent.shiftedEach(each(v, func(i int) F {
		return fma(v[i].min(f32(gain*8)), f32(-slope*math.Log2E/gain), f32(exp2Shift))
	}))
	return decay, each(v, func(i int) F { return f32(1).div(fma(decay[i], f32(math.Exp(slope*gamma)), f32(1))) })
}

// eachGroup calls body for each group of vectors in some tiles, and moves the cursors on.
func eachGroup(tiles N, body func(group []F), cursors ...pointer[F]) {
	n := max(2, inFlight()/2)
	if current.target == avx512 {
		n = tileVectors
	}
	repeat(tiles.mul(number(tileVectors/n)), func() {
		body(make([]F, n))
		for _, c := range cursors {
			c.next(n)
		}
	})
}

// soma adds up, for each lane, what the rows' squared errors exceed those of V = 0 by, and clears v.
//
// That is (O − O₀)(O + O₀ − 2T), where O − O₀ = O(1 − O₀)(1 − E). Nothing in this form cancels, so it
// ranks particles whose V is far too small to change O. The factor 1 − O₀ is left to the caller, and
// offset holds weight × (O₀ − 2T).
var _ = kernel("soma", func() {
	v, weight, offset, out, tiles := floats("v").cursor(), floats("weight").cursor(), floats("offset").cursor(), floats("out"), count("tiles")
	sum := hold(f32(0))
	eachGroup(tiles, func(group []F) {
		decay, output := somas(each(group, v.load))
		for i := range group {
			held := v.load(i)
			kv := held.max(f32(gain * 0x1p-60)).mul(f32(slope / gain))
			series := fma(fma(kv, f32(slope/6.0), f32(-slope/2.0)), kv, f32(slope)).mul(held) // within 4e-5 below 0.1
			rise := choose(kv.above(f32(0.1)), fma(decay[i], f32(-gain), f32(gain)), series)
			sum.set(fma(rise.mul(output[i]), fma(weight.load(i), output[i], offset.load(i)), sum))
			v.store(i, f32(0))
		}
	}, v, weight, offset)
	out.store(0, sum)
})

// somaRough is soma for a membrane that is known only roughly, without the gain and the factor.
// V is v + sketch + shift, give or take doubt + share × sketch. It clears v and sketch.
//
// The second vector of out bounds what the doubt does to the first. A row's squared error has the
// slope 2k·O(1 − O)(O − T) in V, and a second derivative below 4.
var _ = kernel("somaRough", func() {
	v, sketch, weight, offset := floats("v").cursor(), floats("sketch").cursor(), floats("weight").cursor(), floats("offset").cursor()
	out, tiles, shift, doubt, share := floats("out"), count("tiles"), floatArgument("shift"), floatArgument("doubt"), floatArgument("share")
	sum, slack := hold(f32(0)), hold(f32(0))
	eachGroup(tiles, func(group []F) {
		_, output := somas(each(group, func(i int) F { return v.load(i).add(sketch.load(i)).add(shift) }))
		for i, o := range output {
			w, rise := weight.load(i), o.sub(f32(1/(1+math.Exp(slope*gamma))))
			miss := fma(w, o, offset.load(i))
			sum.set(fma(rise, miss, sum))
			pull := fma(w, rise, miss).abs().mul(f32(1).sub(o).mul(o))
			reach := fma(sketch.load(i), share, doubt)
			slack.set(fma(fma(w.mul(f32(2.0/slope)), reach, pull), reach, slack))
			zero := hold(f32(0))
			v.store(i, zero)
			sketch.store(i, zero)
		}
	}, v, sketch, weight, offset)
	out.store(0, sum)
	out.store(1, slack.mul(f32(slope)))
})

// prefetch asks for some vectors to be cached.
var _ = kernel("prefetch", func() {
	p := floats("values").cursor()
	repeat(count("vectors"), func() {
		p.prefetch(0)
		p.next(1)
	})
})
