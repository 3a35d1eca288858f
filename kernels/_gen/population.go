package main

// fly moves one particle of a particle swarm. A coordinate that meets a bound stops there.
var _ = kernel("fly", func() {
	position, velocity, own, leader := floats("position").cursor(), floats("velocity").cursor(), floats("own").cursor(), floats("leader").cursor()
	lanes, vectors, key := words("lanes"), count("vectors"), wordArgument("key")
	inertia, pull, limit := hold(floatArgument("inertia")), hold(floatArgument("pull")), hold(floatArgument("limit"))
	low, high := hold(floatArgument("low")), hold(floatArgument("high"))
	counter, back := counters(lanes, u32(0), key), hold(f32(0).sub(limit))
	repeat(vectors, func() {
		h, x := scramble(counter), position.load(0)
		v := fma(inertia, velocity.load(0), f32(1e-30)) // the tiny term keeps v from decaying to a denormal
		v = fma(unit(h).mul(pull), own.load(0).sub(x), v)
		v = fma(unit(scramble(h)).mul(pull), leader.load(0).sub(x), v).max(back).min(limit)
		free := x.add(v)
		x = free.max(low).min(high)
		position.store(0, x)
		velocity.store(0, choose(x.equal(free), v, f32(0)))
		for _, p := range []pointer[F]{position, velocity, own, leader} {
			p.next(1)
		}
		nextCounters(counter)
	})
})

// breed makes one trial of differential evolution. A coordinate that would leave the box goes
// halfway from the parent to the bound.
var _ = kernel("breed", func() {
	trial, parent, elite := floats("trial").cursor(), floats("parent").cursor(), floats("elite").cursor()
	plus, minus := floats("plus").cursor(), floats("minus").cursor()
	lanes, vectors, key, forced := words("lanes"), count("vectors"), wordArgument("key"), wordArgument("forced")
	scale, crossover := hold(floatArgument("scale")), hold(floatArgument("crossover"))
	low, high := hold(floatArgument("low")), hold(floatArgument("high"))
	counter, half := counters(lanes, u32(0), key), hold(f32(0.5))
	always := hold(forced.mul(u32(counterStep)).add(key)) // the forced coordinate's counter
	repeat(vectors, func() {
		x := parent.load(0)
		free := fma(scale, elite.load(0).sub(x).add(plus.load(0).sub(minus.load(0))), x)
		inside := free.max(low).min(high)
		mutant := choose(inside.equal(free), free, inside.add(x).mul(half))
		trial.store(0, choose(crossover.above(unit(scramble(counter))).or(counter.equal(always)), mutant, x))
		for _, p := range []pointer[F]{trial, parent, elite, plus, minus} {
			p.next(1)
		}
		nextCounters(counter)
	})
})
