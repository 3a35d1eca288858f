package emit

import (
	"fmt"
	"math"

	"github.com/dendra/dendra/circuit"
)

// cBatch writes the bitsliced function. Its loops run across lanes, so that compilers vectorise them.
func (j *job) cBatch(p *page) {
	gates := j.Gates()
	tests, onSums := j.planeTests()
	j.block(p, `
/* A plane holds one bit of each row of a tile: bit b of lane l belongs to row LANES * b + l. */
#ifndef $NAME_LANES
#define $NAME_LANES 16
#endif
enum { LANES = $NAME_LANES, TILE = 32 * LANES };
typedef struct { uint32_t lane[LANES]; } plane;

/* Hints that leave GCC a loop across independent lanes to vectorise. */
#if defined(__GNUC__) && __GNUC__ >= 8 && !defined(__clang__)
#define UNROLL _Pragma("GCC unroll 32")
#define ACROSS_LANES _Pragma("GCC ivdep") _Pragma("GCC unroll 4")
#else
#define UNROLL
#define ACROSS_LANES
#endif

/* The comparators on inputs, up to the one whose plane is 0. */
`)
	table(p, "static const struct { int32_t plane, input, equal; float level; } tests[]", append(each(tests, func(t planeTest) string {
		return fmt.Sprintf("{%d, %d, %s, %s}", t.plane, t.input, cTruth(t.equal), cFloat(t.level))
	}), "{0, 0, 0, 0}"), "")
	p.line("\n/* All the logic, as full adders: three planes in, then their sum and their carry. Plane 0 is all\n * zeros and plane 1 all ones, which makes an adder any gate. */")
	p.line("enum { PLANES = %d, ADDERS = %d, CLASS_BITS = %d };", gates.Planes, len(gates.Adders), len(gates.Outputs))
	index := either(gates.Planes <= math.MaxUint16, "uint16_t", "uint32_t")
	table(p, "static const "+index+" adders[][5]", adders(gates), "{0}")
	table(p, "static const "+index+" class_planes[]", decimals(gates.Outputs), "")
	p.WriteString(`
/* Copies up to size of the n values that are left in a column, with missing ones filled. */
static inline void load(float *restrict x, size_t size, const float *restrict column, size_t n, float fill)
{
    if (n >= size) {
        ACROSS_LANES
        for (size_t r = 0; r < size; r++)
            x[r] = filled(column[r], fill);
    } else {
        for (size_t r = 0; r < size; r++)
            x[r] = r < n ? filled(column[r], fill) : 0;
    }
}

static void at_least(uint32_t *restrict bits, const float *restrict x, float level)
{
    for (int l = 0; l < LANES; l++) {
        uint32_t word = 0;
        UNROLL
        for (int b = 0; b < 32; b++)
            word |= x[LANES * b + l] >= level ? (uint32_t)1 << b : 0;
        bits[l] = word;
    }
}

static void equal(uint32_t *restrict bits, const float *restrict x, float level)
{
    for (int l = 0; l < LANES; l++) {
        uint32_t word = 0;
        UNROLL
        for (int b = 0; b < 32; b++)
            word |= x[LANES * b + l] == level ? (uint32_t)1 << b : 0;
        bits[l] = word;
    }
}

static void run_adders(plane *planes)
{
    for (int32_t i = 0; i < ADDERS; i++) {
        const uint32_t *a = planes[adders[i][0]].lane, *b = planes[adders[i][1]].lane, *c = planes[adders[i][2]].lane;
        uint32_t *sum = planes[adders[i][3]].lane, *carry = planes[adders[i][4]].lane;
        ACROSS_LANES
        for (int l = 0; l < LANES; l++) {
            const uint32_t odd = a[l] ^ b[l], s = odd ^ c[l], k = (a[l] & b[l]) | (odd & c[l]);
            sum[l] = s;
            carry[l] = k;
        }
    }
}

static void unpack(int32_t *restrict classes, const plane *restrict planes)
{
    for (int b = 0; b < 32; b++) {
        ACROSS_LANES
        for (int l = 0; l < LANES; l++) {
            uint32_t index = 0;
            for (int i = 0; i < CLASS_BITS; i++)
                index |= (planes[class_planes[i]].lane[l] >> b & 1) << i;
            classes[LANES * b + l] = (int32_t)index;
        }
    }
}
`)
	if len(onSums) > 0 {
		j.cBatchSums(p, onSums)
	}
	j.block(p, `
void $name_predict_batch(const float *const *columns, size_t rows, int32_t *classes)
{
    plane planes[PLANES];
    float x[TILE];
    int32_t last[TILE];
    memset(&planes[0], 0, sizeof(plane));
    memset(&planes[1], 255, sizeof(plane));
    for (size_t start = 0; start < rows; start += TILE) {
        const size_t left = rows - start;
        for (int32_t i = 0, loaded = -1; tests[i].plane != 0; i++) {
            if (loaded != tests[i].input) {
                loaded = tests[i].input;
                load(x, TILE, columns[loaded] + start, left, fills[loaded]);
            }
            (tests[i].equal ? equal : at_least)(planes[tests[i].plane].lane, x, tests[i].level);
        }
`+either(len(onSums) > 0, "        compare_sums(planes, columns, start, left);\n", "")+`        run_adders(planes);
        unpack(left >= TILE ? classes + start : last, planes);
        if (left < TILE)
            memcpy(classes + start, last, left * sizeof *last);
    }
}
`)
}

func (j *job) cBatchSums(p *page, onSums []int) {
	products, of := j.Products()
	var codes, terms, tests []string
	for _, code := range j.Codes {
		category := either(j.Inputs[code.Input].Categorical(), code.Category, -1)
		codes = append(codes, fmt.Sprintf("{%d, %d, %s, %d, %d, %d}", code.Input, category, hexFloat(math.Ldexp(1, code.Shift)), code.Low, code.High, code.Zero))
	}
	ends := make([]int, len(j.Sums))
	for s, sum := range j.Sums {
		for t, term := range sum.Terms {
			terms = append(terms, braced(int64(of[s][t]+1), term.Weight))
		}
		ends[s] = len(terms)
	}
	for _, i := range onSums {
		k := j.Comparators[i]
		r := j.SumRange(k.Source)
		r.Low-- // The test is sum > level − 1, whose bound then fits the sum's type.
		tests = append(tests, braced(int64(circuit.FirstComparator+i), int64(k.Source), r.Clamp(k.Level-1)))
	}
	p.line("\ntypedef %s whole;\nenum { CODES = %d, PRODUCTS = %d, SUMS = %d, SUM_TESTS = %d };", j.sumType(), len(codes), len(products), len(j.Sums), len(tests))
	table(p, "static const struct { int32_t input, category; double scale, low, high; whole zero; } encodings[]", codes, "{0, 0, 0, 0, 0, 0}")
	p.line("/* Product i + 1 is an earlier one times a code. Product 0 is 1. */")
	var factors []string
	for _, product := range products {
		factors = append(factors, braced(product.Left+1, product.Code))
	}
	table(p, "static const struct { int32_t left, code; } factors[]", factors, "{0, 0}")
	table(p, "static const struct { int32_t product; whole weight; } terms[]", terms, "{0, 0}")
	table(p, "static const int32_t sum_ends[]", decimals(ends), "")
	table(p, "static const struct { int32_t plane, sum; whole above; } sum_tests[]", tests, "")
	p.WriteString(`
static void compare_sums(plane *restrict planes, const float *const *columns, size_t start, size_t left)
{
    whole codes[CODES + 1][LANES], products[PRODUCTS + 1][LANES], sums[SUMS][LANES];
    float x[LANES];
    double v[LANES];
    for (int l = 0; l < LANES; l++)
        products[0][l] = 1;
    for (int32_t i = 0; i < SUM_TESTS; i++)
        memset(&planes[sum_tests[i].plane], 0, sizeof(plane));
    for (size_t b = 0; b < 32 && LANES * b < left; b++) {
        for (int32_t i = 0; i < CODES; i++) {
            const int32_t input = encodings[i].input;
            load(x, LANES, columns[input] + start + LANES * b, left - LANES * b, fills[input]);
            if (encodings[i].category >= 0) {
                for (int l = 0; l < LANES; l++)
                    codes[i][l] = x[l] == (float)encodings[i].category;
                continue;
            }
            ACROSS_LANES
            for (int l = 0; l < LANES; l++)
                v[l] = held(x[l], encodings[i].scale, encodings[i].low, encodings[i].high);
            ACROSS_LANES
            for (int l = 0; l < LANES; l++)
                codes[i][l] = (whole)round_down(v[l]) - encodings[i].zero;
        }
        for (int32_t i = 0; i < PRODUCTS; i++) {
            ACROSS_LANES
            for (int l = 0; l < LANES; l++)
                products[i + 1][l] = products[factors[i].left][l] * codes[factors[i].code][l];
        }
        for (int32_t s = 0, t = 0; s < SUMS; s++) {
            whole sum[LANES] = {0};
            for (; t < sum_ends[s]; t++) {
                ACROSS_LANES
                for (int l = 0; l < LANES; l++)
                    sum[l] += terms[t].weight * products[terms[t].product][l];
            }
            memcpy(sums[s], sum, sizeof sum);
        }
        for (int32_t i = 0; i < SUM_TESTS; i++) {
            ACROSS_LANES
            for (int l = 0; l < LANES; l++)
                planes[sum_tests[i].plane].lane[l] |= (uint32_t)(sums[sum_tests[i].sum][l] > sum_tests[i].above) << b;
        }
    }
}
`)
}
