package main

// stepArguments is what both directions of a layer's soft steps share. Lanes are neurons.
type stepArguments struct {
	sums, steps, thresholds         pointer[F]
	rows, count, stride, stepStride N
	slope, one, minusOne            F
}

func declareSteps() stepArguments {
	return stepArguments{
		sums: floats("sums").cursor(), steps: floats("steps").cursor(), thresholds: floats("thresholds"),
		rows: count("rows"), count: count("count"), stride: hold(count("stride")), stepStride: count("stepStride"),
		slope: hold(floatArgument("slope")), one: hold(f32(1)), minusOne: hold(f32(-1)),
	}
}

// each calls body for each threshold of one row, with u = slope·(sum − threshold) clamped to ±1.
func (k stepArguments) each(body func(u F, step pointer[F])) {
	sum, threshold, step := k.sums.load(0), k.thresholds.cursor(), k.steps.cursor()
	repeat(k.count, func() {
		body(sum.sub(threshold.load(0)).mul(k.slope).max(k.minusOne).min(k.one), step)
		threshold.skip(k.stride)
		step.skip(k.stride)
	})
	k.sums.skip(k.stride)
	k.steps.skip(k.stepStride)
}

var _ = kernel("softSteps", func() {
	k := declareSteps()
	live := floats("live").load(0)
	linear, cubic := live.mul(f32(1.5)), live.mul(f32(-0.5))
	repeat(k.rows, func() {
		k.each(func(u F, step pointer[F]) { step.store(0, fma(u.mul(u), cubic, linear).mul(u)) })
	})
})

var _ = kernel("softStepsBack", func() {
	k := declareSteps()
	bySum, byThresholds := floats("bySum").cursor(), floats("byThreshold")
	gain := k.slope.mul(f32(1.5))
	repeat(k.rows, func() {
		total, byThreshold := hold(f32(0)), byThresholds.cursor()
		k.each(func(u F, step pointer[F]) {
			g := k.one.sub(u.mul(u)).mul(gain).mul(step.load(0))
			total.set(total.add(g))
			byThreshold.store(0, byThreshold.load(0).sub(g))
			byThreshold.skip(k.stride)
		})
		bySum.store(0, total)
		bySum.skip(k.stride)
	})
})

// voteErrors turns scores into softmax − one-hot, and counts the rows that are wrong. Lanes are rows.
var _ = kernel("voteErrors", func() {
	const log2e = 1.4426950408889634
	scores, slots, members, out := floats("scores").cursor(), ints("slots").cursor(), words("members").cursor(), floats("wrong")
	classes, stride, vectors := count("classes"), hold(count("stride")), count("vectors")
	zero, wrong := hold(f32(0)), hold(f32(0))
	eachClass := func(body func(score pointer[F])) {
		score := scores.cursor()
		repeat(classes, func() {
			body(score)
			score.skip(stride)
		})
	}
	repeat(vectors, func() {
		top, total, slot := hold(f32(-relaxFar)), hold(zero), hold(slots.load(0))
		present := members.load(0).aboveInt(zero.bits())
		eachClass(func(score pointer[F]) { top.set(top.max(score.load(0))) })
		eachClass(func(score pointer[F]) {
			e := exponent.exp2(score.load(0).sub(top).mul(f32(log2e)).max(f32(-40)))
			total.set(total.add(e))
			score.store(0, e)
		})
		share := f32(1).div(total)
		eachClass(func(score pointer[F]) {
			e, own := score.load(0), slot.equal(zero.bits())
			wrong.set(wrong.add(oneWhere(own.and(present).and(f32(0.9999).above(e)), zero)))
			score.store(0, choose(present, e.mul(share).sub(oneWhere(own, zero)), zero))
			slot.set(slot.sub(u32(2)))
		})
		scores.next(1)
		slots.next(1)
		members.next(1)
	})
	out.store(0, wrong.add(out.load(0)))
})
