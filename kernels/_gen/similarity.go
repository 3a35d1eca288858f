package main

// stripVectors is the number of vectors of a matrix row that are in flight at once.
const stripVectors = 4

// foldRows declares a kernel that folds the rows of a matrix into out, a strip of columns at a time.
// Each row comes with width shared numbers.
func foldRows(name string, width int, step func(sum, x F, shared pointer[F]) F, finish func(sum F) F) struct{} {
	return kernel(name, func() {
		out, strip, numbers := floats("out").cursor(), floats("matrix").cursor(), sharedFloats("numbers")
		strips, rows, stride := count("strips"), count("rows"), hold(count("stride"))
		repeat(strips, func() {
			sums, row, shared := holdEach(stripVectors, f32(0)), strip.cursor(), numbers.cursor()
			repeat(rows, func() {
				for i, sum := range sums {
					sum.set(step(sum, row.load(i), shared))
				}
				row.skip(stride)
				shared.next(width)
			})
			for i, sum := range sums {
				out.store(i, finish(sum))
			}
			out.next(stripVectors)
			strip.next(stripVectors)
		})
	})
}

var (
	_ = foldRows("combineRows", 1,
		func(sum, x F, c pointer[F]) F { return fma(x, c.load(0), sum) },
		func(sum F) F { return sum })
	_ = foldRows("similarity", 2,
		func(sum, x F, c pointer[F]) F { return sum.sub(x.sub(c.load(0)).abs().min(c.load(1))) },
		func(sum F) F { return exponent.exp2(sum.max(f32(-30))) })
)
