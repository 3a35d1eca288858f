package main

// leastProbability keeps a probability, and its product with any factor in use, a normal number.
const leastProbability = 1e-25

// binTest declares a kernel that clears the bits of the rows whose bin fails a test. step folds one
// bit plane, and a word that stands for that bit of the constant, into the outcome so far.
func binTest(name string, step func(outcome, plane, constant U) U) struct{} {
	return kernel(name, func() {
		mask, plane, constants := words("mask").cursor(), words("planes").cursor(), sharedWords("constants")
		vectors, depth, invert := count("vectors"), count("depth"), wordArgument("invert")
		repeat(vectors, func() {
			outcome, constant := hold(u32(1<<32-1)), constants.cursor()
			repeat(depth, func() {
				outcome.set(step(outcome, plane.load(0), constant.load(0)))
				plane.next(1)
				constant.next(1)
			})
			mask.store(0, outcome.xor(invert).and(mask.load(0)))
			mask.next(1)
		})
	})
}

var (
	_ = binTest("binAtLeast", func(outcome, plane, zero U) U { return outcome.and(plane).or(outcome.or(plane).and(zero)) })
	_ = binTest("binIs", func(outcome, plane, zero U) U { return outcome.and(plane.xor(zero)) })
)

// votes walks the cells of a kernels.Votes.
type votes struct {
	cells          pointer[F]
	classes, apart N
}

func declareVotes() votes {
	return votes{floats("cells"), count("classes"), count("apart")}
}

// listed runs body on each vector of a selection, given its cell and its entry.
func (v votes) listed(body func(cell pointer[F], entry pointer[U])) {
	entry, entries, stride := sharedInts("entries").cursor(), count("entryCount"), count("stride")
	repeat(entries, func() {
		body(v.cells.plus(entry.number(0).mul(stride)), entry)
		entry.next(2)
	})
}

// selected is like listed, but gives the lanes that are selected.
func (v votes) selected(body func(cell pointer[F], on M)) {
	laneBits := hold(words("laneBits").load(0))
	v.listed(func(cell pointer[F], entry pointer[U]) { body(cell, entry.load(1).and(laneBits).equal(laneBits)) })
}

// eachClass runs body on each class of a cell, and moves the given cursors on by one step each time.
func (v votes) eachClass(cell pointer[F], body func(probability, target pointer[F]), cursors ...pointer[F]) {
	probability := cell.cursor()
	probability.next(1)
	target := probability.plus(v.apart)
	repeat(v.classes, func() {
		body(probability, target)
		for _, p := range append(cursors, probability, target) {
			p.next(1)
		}
	})
}

// total is the sum of a cell's probabilities, each times its factor.
func (v votes) total(cell, factors pointer[F]) F {
	z, factor := hold(f32(0)), factors.cursor()
	v.eachClass(cell, func(p, _ pointer[F]) { z.set(fma(p.load(0), factor.load(0), z)) }, factor)
	return z
}

// addSlopes adds each class's residual and curvature to sums, which has two vectors for each class.
func (v votes) addSlopes(cell, sums pointer[F], on M, probability func(stored F) F, cursors ...pointer[F]) {
	weight, sum := choose(on, cell.load(0), f32(0)), sums.cursor()
	v.eachClass(cell, func(p, y pointer[F]) {
		q := probability(p.load(0))
		expected := q.mul(weight)
		sum.store(0, choose(on, y.load(0), f32(0)).sub(expected).add(sum.load(0)))
		sum.store(1, fma(expected, f32(1).sub(q), sum.load(1)))
		sum.next(2)
	}, cursors...)
}

var _ = kernel("voteSlopes", func() {
	v, sums := declareVotes(), floats("sums")
	v.selected(func(cell pointer[F], on M) { v.addSlopes(cell, sums, on, func(p F) F { return p }) })
})

var _ = kernel("voteTrial", func() {
	v, sums, gains := declareVotes(), floats("sums"), floats("gain")
	factors, weights := sharedFloats("factors"), sharedFloats("weights")
	gain := hold(f32(0))
	v.selected(func(cell pointer[F], on M) {
		z, won, factor, weight := hold(f32(0)), hold(f32(0)), factors.cursor(), weights.cursor()
		v.eachClass(cell, func(p, y pointer[F]) {
			z.set(fma(p.load(0), factor.load(0), z))
			won.set(fma(y.load(0), weight.load(0), won))
		}, factor, weight)
		gain.set(gain.add(choose(on, fma(log2(z).mul(f32(-0.6931471805599453)), cell.load(0), won), f32(0))))
		inverse, again := f32(1).div(z), factors.cursor()
		v.addSlopes(cell, sums, on, func(p F) F { return p.mul(again.load(0)).mul(inverse) }, again)
	})
	gains.store(0, gain)
})

var _ = kernel("voteApply", func() {
	v, factors := declareVotes(), sharedFloats("factors")
	least := hold(f32(leastProbability))
	v.selected(func(cell pointer[F], on M) {
		inverse, factor := f32(1).div(v.total(cell, factors)), factors.cursor()
		v.eachClass(cell, func(p, _ pointer[F]) {
			old := p.load(0)
			p.store(0, choose(on, old.mul(factor.load(0)).mul(inverse).max(least), old))
		}, factor)
	})
})

var _ = kernel("voteProject", func() {
	v, directions, slopes, curvatures := declareVotes(), sharedFloats("direction"), ints("slopes"), ints("curvatures")
	unit := hold(floatArgument("unit"))
	v.listed(func(cell pointer[F], entry pointer[U]) {
		mean, square, won, direction := hold(f32(0)), hold(f32(0)), hold(f32(0)), directions.cursor()
		v.eachClass(cell, func(p, y pointer[F]) {
			d := direction.load(0)
			share := p.load(0).mul(d)
			mean.set(mean.add(share))
			square.set(fma(share, d, square))
			won.set(fma(y.load(0), d, won))
		}, direction)
		// The tiny term keeps the square of a tiny mean from being a denormal.
		size, weight, row := mean.abs().add(f32(1e-15)), cell.load(0), entry.number(0).mul(number(laneCount))
		slopes.plus(row).store(0, won.sub(mean.mul(weight)).mul(unit).toInt())
		curvatures.plus(row).store(0, square.sub(size.mul(size)).max(f32(0)).mul(weight).mul(unit).toInt())
	})
})

var _ = kernel("voteTemper", func() {
	v, outs, briers := declareVotes(), floats("out"), floats("brier")
	vectors, stride, power := count("vectors"), count("stride"), floatArgument("power")
	cell, out, brier := v.cells.cursor(), outs.cursor(), hold(f32(0))
	repeat(vectors, func() {
		top := hold(f32(0))
		v.eachClass(cell, func(p, _ pointer[F]) { top.set(top.max(p.load(0))) })
		z, highest, to := hold(f32(0)), log2(top), out.cursor()
		v.eachClass(cell, func(p, _ pointer[F]) {
			q := exponent.exp2(log2(p.load(0)).sub(highest).mul(power).max(f32(-50)))
			z.set(z.add(q))
			to.store(1, q)
		}, to)
		inverse, again := f32(1).div(z), out.cursor()
		brier.set(brier.add(cell.load(0)))
		v.eachClass(cell, func(_, y pointer[F]) {
			q := again.load(1).mul(inverse)
			again.store(1, q)
			brier.set(fma(fma(y.load(0), f32(-2), q.mul(cell.load(0))), q, brier))
		}, again)
		cell.skip(stride)
		out.skip(stride)
	})
	briers.store(0, brier)
})
