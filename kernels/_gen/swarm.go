package main

// counterStep is the step between the counters of neighbouring coordinates: 2³² over the golden ratio.
const counterStep = 0x9e3779b9

// counters returns the random counter of each lane's first coordinate. nextCounters moves on one vector.
func counters(lanes pointer[U], first, key U) U {
	return hold(lanes.load(0).add(first).mul(u32(counterStep)).add(key))
}

func nextCounters(c U) { c.set(c.add(u32(counterStep * laneCount % (1 << 32)))) }

var _ = kernel("uniform", func() {
	out, lanes, vectors := floats("out").cursor(), words("lanes"), count("vectors")
	key, low, span := wordArgument("key"), floatArgument("low"), floatArgument("span")
	counter := counters(lanes, u32(0), key)
	repeat(vectors, func() {
		out.store(0, fma(unit(scramble(counter)), span, low))
		out.next(1)
		nextCounters(counter)
	})
})

// compete moves each duel's loser, over one range of coordinates, and adds both particles to sum.
// It fetches the next duel's particles meanwhile, so the list ends with one more duel than it runs.
var _ = kernel("compete", func() {
	positions, velocities, means, sums := floats("positions"), floats("velocities"), floats("mean"), floats("sum")
	duel, lanes := sharedInts("duels").cursor(), words("lanes")
	duels, stride, vectors, first := count("duelCount"), count("stride"), count("vectors"), wordArgument("first")
	phi, low, high := hold(floatArgument("phi")), hold(floatArgument("low")), hold(floatArgument("high"))
	repeat(duels, func() {
		row := func(matrix pointer[F], i int) pointer[F] { return matrix.plus(duel.number(i).mul(stride)) }
		winner, loser, velocity := row(positions, 0), row(positions, 1), row(velocities, 1)
		nextWinner, nextLoser, nextVelocity := row(positions, 3), row(positions, 4), row(velocities, 4)
		mean, sum := means.cursor(), sums.cursor()
		counter := counters(lanes, first, duel.load(2))
		// The random numbers are made in steps, a vector or two ahead, so that no step waits for another.
		// R2 and R3 are the next two states of a congruential generator that the hash seeds.
		hash, r := hold(u32(0)), holdEach(3, f32(0))
		draw := func() {
			h := hash
			for i := range r {
				if i > 0 {
					h = h.mul(u32(0x915f77f5))
				}
				r[i].set(unit(h))
			}
		}
		mix := func() {
			hash.set(scramble(counter))
			nextCounters(counter)
		}
		mix()
		draw()
		mix()
		repeat(vectors, func() {
			nextWinner.prefetch(0)
			nextLoser.claim()
			nextVelocity.prefetch(0)
			x, w := loser.load(0), winner.load(0)
			v := fma(r[0], velocity.load(0), f32(1e-30)) // the tiny term keeps v from decaying to a denormal
			v = fma(r[1], w.sub(x), v)
			v = fma(r[2].mul(phi), mean.load(0).sub(x), v)
			draw()
			mix()
			x = x.add(v).max(low).min(high)
			velocity.store(0, v)
			loser.store(0, x)
			sum.store(0, x.add(w).add(sum.load(0)))
			for _, p := range []pointer[F]{winner, loser, velocity, mean, sum, nextWinner, nextLoser, nextVelocity} {
				p.next(1)
			}
		})
		duel.next(3)
	})
})
