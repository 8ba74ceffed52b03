/* Floating-point arithmetic by the executor's own rules: NumPy has no fused multiply-add, and other NaNs and zeros.
   Compiled once for each precision: REAL is the type, and TABLE the name of its list of loops.
   Operands are in the kernels' order, which decides the product that is fused and the NaN that is passed on. */
#include "loops.h"

#include "../lanes/floating.h"

#define LOOP(name) LOOP_WITH("fma", name)
#define INLINE static inline __attribute__((always_inline))
#define RULE(name, parameters, single, twice) \
    INLINE REAL name parameters { return sizeof(REAL) == 4 ? canonical(single) : (twice); }

RULE(plus, (REAL a, REAL b), a + b, add_f64(a, b))
RULE(times, (REAL a, REAL b), a * b, multiply_f64(a, b))
RULE(over, (REAL a, REAL b), a / b, divide_f64(a, b))
RULE(fused, (REAL a, REAL b, REAL c), fmaf(a, b, c), fma_f64(a, b, c))
RULE(lesser, (REAL a, REAL b), min_f32(a, b), (a != a) & (b != b) ? quiet(b) : min_f64(a, b))
RULE(greater, (REAL a, REAL b), max_f32(a, b), (a != a) & (b != b) ? quiet(b) : max_f64(a, b))
RULE(negated, (REAL a), -a, a != a ? quiet(a) : -a)
RULE(magnitude, (REAL a), fabsf(a), a != a ? quiet(a) : fabs(a))
RULE(root, (REAL a), sqrtf(a), root_f64(a))
RULE(rounded_up, (REAL a), ceilf(a), a != a ? quiet(a) : ceil(a))
RULE(rounded_down, (REAL a), floorf(a), a != a ? quiet(a) : floor(a))

typedef struct {
    REAL re, im;
} pair;

INLINE pair sum(pair z, pair w) { return (pair){plus(z.re, w.re), plus(z.im, w.im)}; }

INLINE pair product(pair z, pair w) {
    return (pair){fused(z.re, w.re, negated(times(z.im, w.im))), fused(z.im, w.re, times(z.re, w.im))};
}

/* These two have the value of product(w, z), with the factors as the compiler orders them in a * x + b and in dot. */
INLINE pair scaled(pair z, pair w) {
    return (pair){fused(z.re, w.re, negated(times(z.im, w.im))), fused(z.re, w.im, times(z.im, w.re))};
}

INLINE pair term(pair z, pair w) { return (pair){product(z, w).re, fused(w.im, z.re, times(z.im, w.re))}; }

/* As operator/ in pycuda-complex.hpp. */
INLINE pair quotient(pair z, pair w) {
    int steep = magnitude(w.re) <= magnitude(w.im);
    REAL large = steep ? w.im : w.re, slope = over(steep ? w.re : w.im, large);
    REAL scale = times(large, fused(slope, slope, 1));
    REAL re = steep ? fused(z.re, slope, z.im) : fused(z.im, slope, z.re);
    REAL im = steep ? fused(z.im, slope, negated(z.re)) : fused(negated(z.re), slope, z.im);
    return (pair){over(re, scale), over(im, scale)};
}

#define SCALE_AND_SHIFT(name, type, value) \
    LOOP(name) { \
        type a = *(type *)operands[0], *x = operands[1], b = *(type *)operands[2], *z = operands[3]; \
        EACH(i, count) z[i] = value; \
    }
SCALE_AND_SHIFT(real_scale_and_shift, REAL, fused(x[i], a, b))
SCALE_AND_SHIFT(complex_scale_and_shift, pair, sum(b, scaled(a, x[i])))

#define COMBINE(name, type, value) \
    LOOP(name) { \
        type a = *(type *)operands[0], *x = operands[1], b = *(type *)operands[2], *y = operands[3], *z = operands[4]; \
        EACH(i, count) z[i] = value; \
    }
COMBINE(real_combine, REAL, fused(x[i], a, times(y[i], b)))
COMBINE(complex_combine, pair, sum(product(a, x[i]), product(b, y[i])))

#define UNARY(name, type, value) \
    LOOP(name) { \
        type *x = operands[0], *z = operands[1]; \
        EACH(i, count) z[i] = value; \
    }
UNARY(real_fabs, REAL, magnitude(x[i]))
UNARY(real_sqrt, REAL, root(x[i]))
UNARY(real_ceil, REAL, rounded_up(x[i]))
UNARY(real_floor, REAL, rounded_down(x[i]))
UNARY(complex_conj, pair, ((pair){x[i].re, negated(x[i].im)}))

#define BINARY(name, type, value) \
    LOOP(name) { \
        type *x = operands[0], *y = operands[1], *z = operands[2]; \
        EACH(i, count) z[i] = value; \
    }
BINARY(real_min, REAL, lesser(x[i], y[i]))
BINARY(real_max, REAL, greater(x[i], y[i]))
BINARY(real_multiply, REAL, times(x[i], y[i]))
BINARY(real_divide, REAL, over(x[i], y[i]))
BINARY(complex_multiply, pair, product(x[i], y[i]))
BINARY(complex_divide, pair, quotient(x[i], y[i]))

/* One stage of a ReductionKernel: each thread accumulates `steps` elements, then the block halves. */
enum { BLOCK_THREADS = 512 };
#define FOLD(name, type, inputs, neutral, join, accumulated) \
    LOOP(name) { \
        size_t span = *(size_t *)operands[0] * BLOCK_THREADS; \
        type *x = operands[1], *y = operands[inputs], *results = operands[inputs + 1]; \
        for (size_t block = 0; block < count; block += span) { \
            type totals[BLOCK_THREADS]; \
            EACH(t, BLOCK_THREADS) totals[t] = (type){neutral}; \
            for (size_t row = block; row < block + span && row < count; row += BLOCK_THREADS) { \
                size_t threads = count - row < BLOCK_THREADS ? count - row : BLOCK_THREADS; \
                EACH(t, threads) totals[t] = accumulated; \
            } \
            for (size_t half = BLOCK_THREADS / 2; half; half /= 2) \
                EACH(t, half) totals[t] = join(totals[t], totals[t + half]); \
            *results++ = totals[0]; \
        } \
        (void)y; \
    }
FOLD(real_sums, REAL, 1, 0, plus, plus(totals[t], x[row + t]))
FOLD(real_dots, REAL, 2, 0, plus, fused(x[row + t], y[row + t], totals[t]))
FOLD(real_mins, REAL, 1, INFINITY, lesser, lesser(totals[t], x[row + t]))
FOLD(real_maxs, REAL, 1, -INFINITY, greater, greater(totals[t], x[row + t]))
FOLD(complex_sums, pair, 1, 0, sum, sum(totals[t], x[row + t]))
FOLD(complex_dots, pair, 2, 0, sum, sum(totals[t], term(x[row + t], y[row + t])))

#define FOR_REAL(name) {#name, sizeof(REAL) == 4 ? 'f' : 'd', real_##name}
#define FOR_COMPLEX(name) {#name, sizeof(REAL) == 4 ? 'F' : 'D', complex_##name}
#define FOR_BOTH(name) FOR_REAL(name), FOR_COMPLEX(name)
const named_loop TABLE[] = {
    FOR_BOTH(scale_and_shift), FOR_BOTH(combine), FOR_BOTH(multiply), FOR_BOTH(divide), FOR_BOTH(sums), FOR_BOTH(dots),
    FOR_REAL(fabs), FOR_REAL(sqrt), FOR_REAL(ceil), FOR_REAL(floor), FOR_COMPLEX(conj),
    FOR_REAL(min), FOR_REAL(max), FOR_REAL(mins), FOR_REAL(maxs),
    {NULL, 0, NULL},
};
