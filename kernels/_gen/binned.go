package main

// binnedVectors is the number of vectors of codes in a tile of kernels/binned.go.
const binnedVectors = 3

// tabulate writes a table of 64 bytes for each synapse of the listed dendrites: −log₂ Y in
// sixteenths, up to 255. Lanes are bins. One dendrite's tables take size words.
var _ = kernel("tabulate", func() {
	tables, centres, dither := words("tables").cursor(), floats("centres"), floats("dither")
	as, bs, dendrite := sharedFloats("a"), sharedFloats("b"), sharedInts("live").cursor()
	lives, features, dendrites, size := count("lives"), count("features"), count("dendrites"), count("size")
	repeat(lives, func() {
		a, b, x, table := as.plus(dendrite.number(0)), bs.plus(dendrite.number(0)), centres.cursor(), tables.cursor()
		repeat(features, func() {
			av, bv := a.load(0), b.load(0)
			powers := exponent.shiftedEach(each(make([]F, 4), func(k int) F { return fma(x.load(k), av, bv).max(f32(-100)).min(f32(100)) }))
			var entries U
			for k, power := range powers {
				entry := fma(log2(power.add(f32(1))), f32(16), dither.load(k)).min(f32(255)).toInt().shl(8 * k)
				if k > 0 {
					entry = entry.or(entries)
				}
				entries = entry
			}
			table.store(0, entries)
			a.skip(dendrites)
			b.skip(dendrites)
			x.next(4)
			table.next(1)
		})
		tables.skip(size)
		dendrite.next(1)
	})
})

// membraneBinned adds the tabulated dendrites to v. Each byte of a lane is a row.
//
// A run of synapses is added in bytes, which stop at Y = 2⁻¹⁶, and the runs in 16-bit halves. That
// logarithm becomes Z by being written into the upper bits of a float, to within 3.1 %.
var _ = kernel("membraneBinned", func() {
	tile, v, tables := words("codes").cursor(), floats("v").cursor(), sharedWords("tables")
	lives, runs, perRun, tiles := count("lives"), count("runs"), count("perRun"), count("tiles")
	const top = (127+100)<<7 - 8 // the upper half of gain, less the mean error
	repeat(tiles, func() {
		for first, n := 0, min(inFlight(), binnedVectors); first < binnedVectors; first += n {
			table := tables.cursor()
			repeat(lives, func() {
				codes, even, odd := tile.cursor(), holdEach(n, u32(top<<16|top)), holdEach(n, u32(top<<16|top))
				repeat(runs, func() {
					sums := holdEach(n, u32(0))
					repeat(perRun, func() {
						entries := table.table(0)
						for i, sum := range sums {
							sum.set(sum.addBytes(entries.lookUp(codes.load(first + i))))
						}
						table.next(laneCount)
						codes.next(binnedVectors)
					})
					mask := hold(u32(0x07f807f8))
					for i, sum := range sums {
						even[i].set(even[i].subHalves(sum.shl(3).and(mask)))
						odd[i].set(odd[i].subHalves(sum.shr(5).and(mask)))
					}
				})
				for i := range n {
					for k, z := range []U{even[i].shl(16), odd[i].shl(16), even[i], odd[i]} {
						at := 4*(first+i) + k
						v.store(at, v.load(at).add(z.fromBits()))
					}
				}
			})
		}
		tile.skip(runs.mul(perRun).mul(number(binnedVectors * laneCount)))
		v.next(4 * binnedVectors)
	})
})
