package main

// These mirror the constants of kernels/relax.go.
const (
	relaxTile = 8
	relaxRows = 240
	relaxFar  = 1e30
)

// rowStream is the block of rows that all the learners see.
type rowStream struct {
	x                       pointer[F]
	classes, members, slots pointer[U]
	features, stride, tiles N
}

func declareRowStream() rowStream {
	return rowStream{
		x: sharedFloats("x"), classes: sharedInts("classes"), members: sharedWords("members"), slots: sharedInts("slots"),
		features: count("features"), stride: hold(count("stride")), tiles: count("tiles"),
	}
}

// learners is a multithreshold neuron in each lane.
type learners struct {
	weights, bounds, margins, reaches pointer[F]
	bits                              pointer[U]
	// limited says that a learner passes over a vector that is violated by more than its reach.
	limited bool
	// sum and pushes are where an offline epoch adds up, and s holds w·x for each row of a tile.
	sum, pushes pointer[F]
	s           []F
}

func declareLearners(suffix string, limited bool) *learners {
	return &learners{
		weights: floats("weights" + suffix), bounds: floats("bounds" + suffix), margins: floats("margins" + suffix),
		reaches: floats("reaches" + suffix), bits: words("bits" + suffix), limited: limited,
	}
}

func declareOffline(suffix string, limited bool) *learners {
	l := declareLearners(suffix, limited)
	l.sum, l.pushes = floats("sum"+suffix), floats("pushes"+suffix)
	return l
}

var (
	_ = kernel("relaxOnline", func() { relaxOnline(declareRowStream(), declareLearners("", false)) })
	_ = kernel("relaxOnlineLimited", func() { relaxOnline(declareRowStream(), declareLearners("", true)) })
	_ = kernel("relaxOffline", func() { relaxOffline(declareRowStream(), declareOffline("", false)) })
	_ = kernel("relaxOfflineLimited", func() { relaxOffline(declareRowStream(), declareOffline("", true)) })
)

// relaxOfflinePair lets two batches share each load of an input, where there are registers for that.
var _ = kernel("relaxOfflinePair", func() {
	k, a, b := declareRowStream(), declareOffline("A", false), declareOffline("B", false)
	if current.target == avx512 {
		relaxOffline(k, a, b)
	} else {
		relaxOffline(k, a)
		relaxOffline(k, b)
	}
})

// eachTile sets each batch's s for a tile, and then calls body with the stream at that tile.
func (k rowStream) eachTile(batches []*learners, body func(k rowStream)) {
	k.x, k.classes, k.members = k.x.cursor(), k.classes.cursor(), k.members.cursor()
	repeat(k.tiles, func() {
		x, cursors, weights := k.x.cursor(), make([]pointer[F], len(batches)), make([]F, len(batches))
		for i, l := range batches {
			l.s, cursors[i] = holdEach(relaxTile, f32(0)), l.weights.cursor()
		}
		repeat(k.features, func() {
			for i, w := range cursors {
				weights[i] = w.load(0)
				w.next(1)
			}
			for r := range relaxTile {
				input := x.load(r)
				for i, l := range batches {
					l.s[r].set(fma(input, weights[i], l.s[r]))
				}
			}
			x.skip(k.stride)
		})
		body(k)
		k.x.next(relaxTile)
		k.classes.next(relaxTile)
		k.members.next(relaxTile)
	})
}

// addRows adds each row of the tile, times its s, to the vectors at each batch's sum. The even and the
// odd rows are added up apart.
func (k rowStream) addRows(batches ...*learners) {
	x, cursors, halves := k.x.cursor(), make([]pointer[F], len(batches)), make([][2]F, len(batches))
	for i, l := range batches {
		cursors[i] = l.sum.cursor()
	}
	repeat(k.features, func() {
		for r := range relaxTile {
			input := x.load(r)
			for i, l := range batches {
				switch r {
				case 0:
					halves[i][0] = fma(input, l.s[r], cursors[i].load(0))
				case 1:
					halves[i][1] = input.mul(l.s[r])
				default:
					halves[i][r%2] = fma(input, l.s[r], halves[i][r%2])
				}
			}
		}
		for i, to := range cursors {
			to.store(0, halves[i][0].add(halves[i][1]))
			to.next(1)
		}
		x.skip(k.stride)
	})
}

// slotsOf returns where the lower and the upper bound of row r's class are kept.
func (k rowStream) slotsOf(r int) (low, high N) {
	slot := k.slots.plus(k.classes.number(r))
	return slot.number(0), slot.number(1)
}

// marginFinder returns a function that gives the learner's margin if it is among a row's members, and
// else one that no row violates. What that needs stays in registers where they are many.
func (l *learners) marginFinder(zero F) func(members U) F {
	bits, far, own := func() U { return l.bits.load(0) }, f32(-relaxFar), func() F { return l.margins.load(0) }
	if current.target == avx512 {
		heldBits, heldOwn := bits(), own()
		bits, far, own = func() U { return heldBits }, hold(far), func() F { return heldOwn }
	}
	return func(members U) F { return choose(members.and(bits()).equal(zero.bits()), far, own()) }
}

// withinReach is v, or 0 where a violation is beyond the learner's reach.
func (l *learners) withinReach(violation, v, zero F) F {
	if !l.limited {
		return v
	}
	return choose(violation.above(l.reaches.load(0)), zero, v)
}

// oneWhere is 1 in the lanes where m holds and 0 in the others.
func oneWhere(m M, zero F) F { return choose(m, f32(1), zero) }

// relaxOnline corrects the learners row by row, yet reads and writes the weights once a tile: a
// correction reaches the sums of the tile's later rows through their products with its row.
func relaxOnline(k rowStream, l *learners) {
	overlaps, rates, out := sharedFloats("overlaps").cursor(), floats("rates"), floats("corrections")
	zero, corrections := hold(f32(0)), hold(f32(0))
	marginOf := l.marginFinder(zero)
	l.sum = l.weights
	k.eachTile([]*learners{l}, func(k rowStream) {
		for r, s := range l.s {
			lowSlot, highSlot := k.slotsOf(r)
			low, high, margin := l.bounds.plus(lowSlot), l.bounds.plus(highSlot), marginOf(k.members.load(r))
			short, over := low.load(0).add(margin).sub(s), s.sub(high.load(0).sub(margin))
			corrections.set(corrections.add(oneWhere(short.atLeast(zero), zero)))
			step := rates.load(0).mul(overlaps.load(relaxTile*relaxRows + r))
			short = l.withinReach(short, short.max(zero), zero)
			over = fma(short, step.mul(overlaps.load(r)), over)
			corrections.set(corrections.add(oneWhere(over.atLeast(zero), zero)))
			up, down := short.mul(step), l.withinReach(over, over.max(zero), zero).mul(step)
			low.store(0, low.load(0).sub(up))
			high.store(0, high.load(0).add(down))
			s.set(up.sub(down))
			for later := r + 1; later < relaxTile; later++ {
				l.s[later].set(fma(overlaps.load((later-r)*relaxRows+r), s, l.s[later]))
			}
		}
		k.addRows(l)
		overlaps.next(relaxTile)
	})
	out.store(0, corrections.add(out.load(0)))
}

// relaxOffline adds up the violated vectors: their inputs in sum, and their number by bound in pushes.
func relaxOffline(k rowStream, batches ...*learners) {
	zero, one := hold(f32(0)), hold(f32(1))
	var marginOf []func(U) F
	for _, l := range batches {
		marginOf = append(marginOf, l.marginFinder(zero))
	}
	k.eachTile(batches, func(k rowStream) {
		for r := range relaxTile {
			// A class's bounds are neighbours, so one address serves both.
			slot, members := k.slots.plus(k.classes.number(r)).number(0), k.members.load(r)
			for i, l := range batches {
				s, margin, bounds, pushes := l.s[r], marginOf[i](members), l.bounds.plus(slot), l.pushes.plus(slot)
				// push counts the vector that asks for a > b.
				push := func(side int, a, b F) F {
					violated := choose(b.atLeast(a), one, zero)
					if l.limited {
						violated = l.withinReach(b.sub(a), violated, zero)
					}
					pushes.store(side, pushes.load(side).add(violated))
					return violated
				}
				up := push(0, s, bounds.load(0).add(margin))
				s.set(up.sub(push(1, bounds.load(1).sub(margin), s)))
			}
		}
		k.addRows(batches...)
	})
}

// relaxErrors counts the rows that are not inside their class's bounds by more than the margin.
var _ = kernel("relaxErrors", func() {
	k, l, out := declareRowStream(), declareLearners("", false), floats("errors")
	zero, errors := hold(f32(0)), hold(f32(0))
	marginOf := l.marginFinder(zero)
	k.eachTile([]*learners{l}, func(k rowStream) {
		for r, s := range l.s {
			low, high := k.slotsOf(r)
			inside := s.sub(l.bounds.plus(low).load(0)).min(l.bounds.plus(high).load(0).sub(s))
			errors.set(errors.add(oneWhere(marginOf(k.members.load(r)).atLeast(inside), zero)))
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
