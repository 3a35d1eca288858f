package main

// These mirror the constants of kernels/relax.go.
const (
	relaxTile = 8
	relaxRows = 240
	relaxFar  = 1e30
)

// rowStream is what the relaxation kernels share. Lanes are learners, and all see the same rows.
type rowStream struct {
	x, weights, bounds, margins, reaches pointer[F]
	classes, members, slots              pointer[U]
	bits                                 pointer[U]
	features, stride, tiles              N
	// limited says that a learner passes over a vector that is violated by more than its reach.
	limited bool
}

func declareRowStream(limited bool) rowStream {
	return rowStream{
		limited: limited,
		x:       sharedFloats("x").cursor(), classes: sharedInts("classes").cursor(), members: sharedWords("members").cursor(),
		weights: floats("weights"), bounds: floats("bounds"), slots: sharedInts("slots"), margins: floats("margins"), reaches: floats("reaches"), bits: words("bits"),
		features: count("features"), stride: hold(count("stride")), tiles: count("tiles"),
	}
}

// eachTile calls body with w·x for each row of a tile.
func (k rowStream) eachTile(body func(s []F)) {
	repeat(k.tiles, func() {
		s, x, w := holdEach(relaxTile, f32(0)), k.x.cursor(), k.weights.cursor()
		repeat(k.features, func() {
			weight := w.load(0)
			for r := range s {
				s[r].set(fma(x.load(r), weight, s[r]))
			}
			x.skip(k.stride)
			w.next(1)
		})
		body(s)
		k.x.next(relaxTile)
		k.classes.next(relaxTile)
		k.members.next(relaxTile)
	})
}

// addRows adds each row of the tile, times its factor, to the vectors at out.
func (k rowStream) addRows(out pointer[F], factors []F) {
	x, to := k.x.cursor(), out.cursor()
	repeat(k.features, func() {
		even, odd := fma(x.load(0), factors[0], to.load(0)), x.load(1).mul(factors[1])
		for r := 2; r < relaxTile; r += 2 {
			even, odd = fma(x.load(r), factors[r], even), fma(x.load(r+1), factors[r+1], odd)
		}
		to.store(0, even.add(odd))
		x.skip(k.stride)
		to.next(1)
	})
}

// slotsOf returns where the lower and the upper bound of row r's class are kept.
func (k rowStream) slotsOf(r int) (low, high N) {
	slot := k.slots.plus(k.classes.number(r))
	return slot.number(0), slot.number(1)
}

// marginOf is the margin for a learner that has row r, and for any other one that no row violates.
func (k rowStream) marginOf(r int, zero F) F {
	return choose(k.members.load(r).and(k.bits.load(0)).aboveInt(zero.bits()), k.margins.load(0), f32(-relaxFar))
}

// withinReach is v, or 0 where a violation is beyond the learner's reach.
func (k rowStream) withinReach(violation, v, zero F) F {
	if !k.limited {
		return v
	}
	return choose(violation.above(k.reaches.load(0)), zero, v)
}

var (
	_ = kernel("relaxOnline", func() { relaxOnline(declareRowStream(false)) })
	_ = kernel("relaxOnlineLimited", func() { relaxOnline(declareRowStream(true)) })
	_ = kernel("relaxOffline", func() { relaxOffline(declareRowStream(false)) })
	_ = kernel("relaxOfflineLimited", func() { relaxOffline(declareRowStream(true)) })
)

// oneWhere is 1 in the lanes where m holds and 0 in the others.
func oneWhere(m M, zero F) F { return choose(m, f32(1), zero) }

// relaxOnline corrects the learners row by row, yet reads and writes the weights once a tile: a
// correction reaches the sums of the tile's later rows through their products with its row.
func relaxOnline(k rowStream) {
	overlaps, rates, out := sharedFloats("overlaps").cursor(), floats("rates"), floats("corrections")
	zero, corrections := hold(f32(0)), hold(f32(0))
	k.eachTile(func(s []F) {
		for r := range s {
			lowSlot, highSlot := k.slotsOf(r)
			low, high, margin := k.bounds.plus(lowSlot), k.bounds.plus(highSlot), k.marginOf(r, zero)
			short, over := low.load(0).add(margin).sub(s[r]), s[r].sub(high.load(0).sub(margin))
			corrections.set(corrections.add(oneWhere(short.atLeast(zero), zero)))
			step := rates.load(0).mul(overlaps.load(relaxTile*relaxRows + r))
			short = k.withinReach(short, short.max(zero), zero)
			over = fma(short, step.mul(overlaps.load(r)), over)
			corrections.set(corrections.add(oneWhere(over.atLeast(zero), zero)))
			up, down := short.mul(step), k.withinReach(over, over.max(zero), zero).mul(step)
			low.store(0, low.load(0).sub(up))
			high.store(0, high.load(0).add(down))
			s[r].set(up.sub(down))
			for later := r + 1; later < relaxTile; later++ {
				s[later].set(fma(overlaps.load((later-r)*relaxRows+r), s[r], s[later]))
			}
		}
		k.addRows(k.weights, s)
		overlaps.next(relaxTile)
	})
	out.store(0, corrections.add(out.load(0)))
}

// relaxOffline adds up the violated vectors: their inputs in sum, and their number by bound in pushes.
func relaxOffline(k rowStream) {
	sum, pushes := floats("sum"), floats("pushes")
	zero, one := hold(f32(0)), hold(f32(1))
	k.eachTile(func(s []F) {
		for r := range s {
			low, high := k.slotsOf(r)
			margin := k.marginOf(r, zero)
			short, over := k.bounds.plus(low).load(0).add(margin).sub(s[r]), s[r].sub(k.bounds.plus(high).load(0).sub(margin))
			up, down := k.withinReach(short, choose(short.atLeast(zero), one, zero), zero), k.withinReach(over, choose(over.atLeast(zero), one, zero), zero)
			lows, highs := pushes.plus(low), pushes.plus(high)
			lows.store(0, lows.load(0).add(up))
			highs.store(0, highs.load(0).add(down))
			s[r].set(up.sub(down))
		}
		k.addRows(sum, s)
	})
}

// relaxErrors counts the rows that are not inside their class's bounds by more than the margin.
var _ = kernel("relaxErrors", func() {
	k := declareRowStream(false)
	out := floats("errors")
	zero, errors := hold(f32(0)), hold(f32(0))
	k.eachTile(func(s []F) {
		for r := range s {
			low, high := k.slotsOf(r)
			inside := s[r].sub(k.bounds.plus(low).load(0)).min(k.bounds.plus(high).load(0).sub(s[r]))
			errors.set(errors.add(oneWhere(k.marginOf(r, zero).atLeast(inside), zero)))
		}
	})
	out.store(0, errors.add(out.load(0)))
})

// rowOverlaps finds each row's product with itself and with the next few, and 1/(|x|² + 1). Lanes are rows.
var _ = kernel("rowOverlaps", func() {
	xs, out := floats("x").cursor(), floats("out").cursor()
	features, stride, vectors := count("features"), hold(count("stride")), count("vectors")
	repeat(vectors, func() {
		x, sums := xs.cursor(), holdEach(relaxTile, f32(0))
		repeat(features, func() {
			own := x.load(0)
			for later := range sums {
				sums[later].set(fma(x.plus(number(later)).load(0), own, sums[later]))
			}
			x.skip(stride)
		})
		for later, sum := range append(sums, f32(1).div(sums[0].add(f32(1)))) {
			out.store(later*relaxRows/laneCount, sum)
		}
		xs.next(1)
		out.next(1)
	})
})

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

var _ = kernel("approach", func() {
	v, target := floats("v").cursor(), floats("target").cursor()
	vectors, share := count("vectors"), hold(floatArgument("share"))
	repeat(vectors, func() {
		x := v.load(0)
		v.store(0, fma(target.load(0).sub(x), share, x))
		v.next(1)
		target.next(1)
	})
})
