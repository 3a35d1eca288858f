package kernels

import (
	"math"
	"slices"

	"github.com/dendra/dendra/tensor"
)

// PlaneRows is the number of rows in a bit plane. A plane is one vector, and bit b of its lane l
// belongs to row 16b + l, so that packing and unpacking never cross lanes.
const PlaneRows = 32 * tensor.Lanes

// PlanesAtLeast sets one plane for each level: where x ≥ level. x holds PlaneRows values. A NaN among
// them meets the first met levels, which must be numbers, and no others. A level of NaN never holds.
func (s Set) PlanesAtLeast(planes []uint32, x, levels []float32, met int) {
	s.planesAtLeast(met, len(levels[met:]), x[:PlaneRows], levels, planes[:len(levels)*tensor.Lanes])
}

// PlanesEqual is like PlanesAtLeast, for x = level. A NaN equals nothing.
func (s Set) PlanesEqual(planes []uint32, x, levels []float32) {
	s.planesEqual(len(levels), x[:PlaneRows], levels, planes[:len(levels)*tensor.Lanes])
}

// PlaneList is a list of plane numbers, in the form in which the kernels take it.
type PlaneList struct {
	offsets []int32
	reach   int // the words that a buffer of planes must have
}

// Grow makes room for n more planes.
func (l *PlaneList) Grow(n int) { l.offsets = slices.Grow(l.offsets, n) }

// Append adds planes to the list.
func (l *PlaneList) Append(planes ...int32) {
	for _, p := range planes {
		if p < 0 || p >= math.MaxInt32/tensor.Lanes {
			panic("kernels: a plane number is out of range")
		}
		l.offsets, l.reach = append(l.offsets, p*tensor.Lanes), max(l.reach, int(p+1)*tensor.Lanes)
	}
}

// Conjunctions is a list of AND gates on planes. It runs fastest if gates of one shape are together.
type Conjunctions struct {
	list  PlaneList
	gates int
}

// Append adds a gate that sets plane out where all the direct planes are set and no inverse one is.
func (c *Conjunctions) Append(out int32, direct, inverse []int32) {
	c.list.Append(out)
	c.list.offsets = append(c.list.offsets, int32(len(direct)), int32(len(inverse)))
	c.list.Append(direct...)
	c.list.Append(inverse...)
	c.gates++
}

// Conjoin runs the gates in order.
func (s Set) Conjoin(planes []uint32, c *Conjunctions) {
	s.conjunctions(planes[:c.list.reach], c.list.offsets, c.gates)
}

// Multiplexers takes the list four planes at a time. It sets the fourth to the second where the
// first is set, and to the third elsewhere.
func (s Set) Multiplexers(planes []uint32, list PlaneList) {
	s.multiplexers(planes[:list.reach], list.offsets, len(list.offsets)/4)
}

// FullAdders takes the list five planes at a time. It reads the first three, and then writes their
// exclusive or to the fourth and their majority to the fifth.
func (s Set) FullAdders(planes []uint32, adders PlaneList) {
	s.fullAdders(planes[:adders.reach], adders.offsets, len(adders.offsets)/5)
}

// UnpackPlanes writes PlaneRows numbers, whose bits are in the listed planes, most significant first.
// It keeps the low 32 bits. The list must not be empty.
func (s Set) UnpackPlanes(out []int32, planes []uint32, bits PlaneList) {
	s.unpackPlanes(out[:PlaneRows], planes[:bits.reach], bits.offsets, len(bits.offsets[1:]))
}

// Encoding turns x into min(max(⌊x × Scale⌋ × Step, Low), High) − Zero, with a NaN read as Fill.
// That is exact if Scale and Step are normal powers of two, and the rest and the result are whole
// numbers up to 2²⁴ in size.
type Encoding struct{ Fill, Scale, Step, Low, High, Zero float32 }

// EncodeNumber encodes PlaneRows values.
func (s Set) EncodeNumber(out, x []float32, e Encoding) {
	s.encodeNumber(out[:PlaneRows], x[:PlaneRows], e.Fill, e.Scale, e.Step, e.Low, e.High, e.Zero)
}

// EncodeCategory writes 1 for each of PlaneRows values that equals category, and 0 for the others.
func (s Set) EncodeCategory(out, x []float32, category float32) {
	s.encodeCategory(out[:PlaneRows], x[:PlaneRows], category)
}

// SumWords is the size of one sum on PlaneRows rows: the low 32 bits of each row's value, and then
// each row's value as a float32.
const SumWords = 2 * PlaneRows

// sumRows is the number of rows whose products are held at a time.
const sumRows = 4 * tensor.Lanes

// Polynomials describes integer sums of products of codes. Product 0 is the constant 1.
type Polynomials struct {
	factors, terms []int32
	codes, sums    int
}

// AddProduct appends the product of an earlier one and a code.
func (p *Polynomials) AddProduct(left, code int) {
	p.factors, p.codes = append(p.factors, p.product(left), int32(uint32(code)*PlaneRows)), max(p.codes, int(uint32(code))+1)
}

func (p *Polynomials) product(i int) int32 {
	if i < 0 || i > len(p.factors)/2 {
		panic("kernels: no such product")
	}
	return int32(i * 2 * sumRows)
}

// AddSum appends the sum of the products times their weights.
func (p *Polynomials) AddSum(products []int, weights []int64) {
	p.terms = append(p.terms, int32(len(products)))
	for i, product := range products {
		p.terms = AppendLevel(append(p.terms, p.product(product)), weights[i])
	}
	p.sums++
}

// Scratch returns the number of words that Sums works in.
func (p *Polynomials) Scratch() int { return (1 + len(p.factors)/2) * 2 * sumRows }

// Sums writes SumWords words for each sum. codes holds PlaneRows whole numbers for each code.
func (s Set) Sums(sums []uint32, codes []float32, scratch []uint32, p *Polynomials) {
	sums, codes, scratch = sums[:p.sums*SumWords], codes[:p.codes*PlaneRows], scratch[:p.Scratch()]
	for row := 0; row < PlaneRows && p.sums > 0; row += sumRows {
		s.polynomials(sums[row:], codes[min(row, len(codes)):], scratch, p.factors, len(p.factors)/2, p.terms, p.sums)
	}
}

// AppendLevel appends an integer in the form that PlanesSumAtLeast takes.
func AppendLevel(levels []int32, level int64) []int32 {
	return append(levels, int32(level), int32(math.Float32bits(float32(level))))
}

// ExactSum reports whether PlanesSumAtLeast is exact for a sum with so many terms of up to the
// given degree, if their magnitudes together, and the level's, are at most size. Each operation
// errs by at most 2⁻²⁴ of size, and all of them must stay under 2³⁰.
func ExactSum(terms, degree int, size float64) bool {
	return float64(terms+degree+4)*size < 1<<53
}

// PlanesSumAtLeast sets one plane for each level: where one sum that Sums wrote is ≥ level.
func (s Set) PlanesSumAtLeast(planes, sum []uint32, levels []int32) {
	s.planesSumAtLeast(sum[:SumWords], levels, len(levels)/2, planes[:len(levels)/2*tensor.Lanes])
}
