package main

var (
	_ = kernel("productOfOne", func() { productOf(1) })
	_ = kernel("productOfEight", func() { productOf(8) })
)

// productOf sets some rows of out to those rows of a, times b. Lanes are columns of b.
func productOf(rows int) {
	out, as, bs := floats("out").cursor(), sharedFloats("a"), floats("b").cursor()
	outStride, down, across, bStride := count("outStride"), count("down"), hold(count("across")), hold(count("bStride"))
	if rows > 1 {
		down = hold(down)
	}
	depth, vectors := count("depth"), count("vectors")
	repeat(vectors, func() {
		sums, a, b := holdEach(rows, f32(0)), as.cursor(), bs.cursor()
		repeat(depth, func() {
			column, factor := b.load(0), a
			for r := range sums {
				if r > 0 {
					factor = factor.plus(down)
				}
				sums[r].set(fma(factor.load(0), column, sums[r]))
			}
			a.skip(across)
			b.skip(bStride)
		})
		to := out.cursor()
		for _, sum := range sums {
			to.store(0, sum)
			to.skip(outStride)
		}
		out.next(1)
		bs.next(1)
	})
}

var _ = kernel("standardise", func() {
	values, vectors := floats("values").cursor(), count("vectors")
	fill, low, high := hold(floatArgument("fill")), hold(floatArgument("low")), hold(floatArgument("high"))
	centre, unit := hold(floatArgument("centre")), hold(floatArgument("unit"))
	repeat(vectors, func() {
		x := values.load(0)
		values.store(0, choose(x.equal(x), x, fill).max(low).min(high).sub(centre).mul(unit))
		values.next(1)
	})
})

var _ = kernel("countReached", func() {
	out, values, thresholds := ints("out").cursor(), floats("values").cursor(), sharedFloats("thresholds")
	n, vectors := count("n"), count("vectors")
	zero, one := hold(u32(0)), hold(u32(1))
	repeat(vectors, func() {
		x, threshold, reached := values.load(0), thresholds.cursor(), hold(zero)
		repeat(n, func() {
			reached.set(reached.add(choose(x.atLeast(threshold.load(0)), one, zero)))
			threshold.next(1)
		})
		out.store(0, reached)
		out.next(1)
		values.next(1)
	})
})
