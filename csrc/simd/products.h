/* The arithmetic of Hopper's tensor cores. */
#pragma once

#include "fragments.h"

/* Floats. One instruction adds all its products and the accumulator at once. Each term is exact and is not normalised:
   a product's exponent is the sum of its factors'. The terms are cut toward zero, KEPT_BITS below the largest exponent,
   and added as integers. The sum is truncated to an f32, or rounded to the nearest f16. */
enum { KEPT_BITS = 25, FUSED = 16, NO_EXPONENT = -1000 };

static inline float power_of_two(int exponent) { return as_f32((uint32_t)(exponent + 127) << 23); }

static inline int exponent_of(float x, int least) {
    int exponent = (int)(f32_bits(x) >> 23 & 0xFF) - 127;
    return x == 0 ? NO_EXPONENT : CLAMP(exponent, least, 127);
}

/* Twice the significand, so that the scale is a normal number at both ends of the range. */
static inline float doubled_significand(float x, int exponent) { return x * power_of_two(1 - GREATER(exponent, -126)); }

SPECIALISED void split(const uint32_t *bits, int count, MatrixElement type, float *restrict values, int *restrict exponents) {
    if (type == E_F16 || type == E_E5M2)
        for (int i = 0; i < count; i++) values[i] = from_f16(bits[i] >> 16);
    else if (type == E_E4M3)
        for (int i = 0; i < count; i++) values[i] = from_e4m3(bits[i] >> 24);
    else
        for (int i = 0; i < count; i++) values[i] = as_f32(bits[i] & 0xFFFFE000);
    int least = type == E_BF16 || type == E_TF32 ? -126 : -14;
    for (int i = 0; i < count; i++) {
        exponents[i] = exponent_of(values[i], least);
        values[i] = doubled_significand(values[i], exponents[i]);
    }
}

static inline float cut_to_f32(double x) {
    float nearest = (float)x;
    uint32_t bits = f32_bits(nearest) - ((fabs(nearest) > fabs(x)) & (fabs(x) < 0x1p128));
    return as_f32(bits == F32_SIGN ? 0 : bits);
}

static inline float round_to_f16(double x) {
    uint32_t bits = to_f16(odd_f32(x), RN);
    return from_f16(bits == 0x8000 ? 0 : bits);
}

typedef struct {
    float a[2 * FUSED][ROWS], b[COLUMNS][4 * FUSED];
    int a_exponents[2 * FUSED][ROWS], b_exponents[COLUMNS][4 * FUSED];
} Floats;

/* Adds `count` products to a column of sums: those at the depths in `order`. */
SPECIALISED void fuse(float *restrict sums, const Floats *floats, const uint8_t (*places)[ROWS], int column,
                      const int *order, int count, bool is_half) {
    const float *b = floats->b[column];
    const int *b_exponents = floats->b_exponents[column];
    int top[ROWS], own[ROWS], totals[2][ROWS];
    float unbounded[ROWS]; /* infinite or NaN exactly if the sum is */
    for (int row = 0; row < ROWS; row++) {
        own[row] = exponent_of(sums[row], is_half ? -14 : -126);
        top[row] = GREATER(own[row], is_half ? -21 : -133);
    }
    for (int step = 0; step < count; step++)
#pragma GCC unroll 1
        for (int row = 0, k = order[step]; row < ROWS; row++)
            top[row] = GREATER(top[row], floats->a_exponents[k][row] + b_exponents[places ? places[k][row] : k]);
    for (int row = 0; row < ROWS; row++) {
        unbounded[row] = doubled_significand(sums[row], own[row]);
        totals[0][row] = (int)(unbounded[row] * power_of_two(GREATER(own[row] - top[row], -64) + KEPT_BITS - 1));
        totals[1][row] = 0;
    }
    for (int step = 0; step < count; step += 2)
#pragma GCC unroll 1
        for (int row = 0; row < ROWS; row++)
#pragma GCC unroll 2
            for (int half = 0; half < 2; half++) { /* sixteen products could overflow one total */
                int k = order[step + half], place = places ? places[k][row] : k;
                int shift = GREATER(floats->a_exponents[k][row] + b_exponents[place] - top[row], -64);
                float product = floats->a[k][row] * b[place];
                unbounded[row] += product;
                totals[half][row] += (int)(product * power_of_two(shift + KEPT_BITS - 2));
            }
    for (int row = 0; row < ROWS; row++) {
        double scale = as_f64((uint64_t)(top[row] - KEPT_BITS + 1023) << 52);
        double sum = ((double)totals[0][row] + totals[1][row]) * scale;
        float rounded = is_half ? round_to_f16(sum) : cut_to_f32(sum);
        sums[row] = fabsf(unbounded[row]) <= FLT_MAX ? rounded : canonical(unbounded[row]);
    }
}

static void add_products(float (*sums)[ROWS], const Floats *floats, const Factors *factors, const MatrixProduct *product,
                         const int *order, int count) {
    for (int column = 0; column < COLUMNS; column++) {
        if (product->selector >= 0) fuse(sums[column], floats, factors->places, column, order, count, product->mode == E_F16);
        else if (product->mode == E_F16) fuse(sums[column], floats, NULL, column, order, count, true);
        else fuse(sums[column], floats, NULL, column, order, count, false);
    }
}

/* ptxas widens 8-bit floats to f16 and sums from zero: the low half of each register, then the high, then C. */
static void add_8_bit_products(float (*sums)[ROWS], const Floats *floats, const Factors *factors,
                               const MatrixProduct *product) {
    float products[COLUMNS][ROWS] = {0};
    for (int half = 0; half < 2; half++) {
        int order[FUSED];
        for (int step = 0; step < FUSED; step++) order[step] = step / 2 * 4 + 2 * half + step % 2;
        add_products(products, floats, factors, product, order, factors->depth / 2);
    }
    for (int column = 0; column < COLUMNS; column++)
        for (int row = 0; row < ROWS; row++) sums[column][row] = canonical(sums[column][row] + products[column][row]);
}

static void multiply_floats(const MatrixProduct *product, const void *const *sources, void *result) {
    static const int in_order[FUSED] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    const uint32_t *const *c = (const uint32_t *const *)sources + product->a_count + product->b_count;
    const bool is_8_bit = product->a_type >= E_E4M3, is_half = product->mode == E_F16;
    uint32_t(*restrict d)[WARP] = result;
    float sums[COLUMNS][ROWS];
    Factors factors;
    Floats floats;
    if (is_8_bit) unpack_factors(&factors, product, sources, 8);
    else if (product->a_type == E_TF32) unpack_factors(&factors, product, sources, 32);
    else unpack_factors(&factors, product, sources, 16);
    split(factors.a[0], factors.depth * ROWS, product->a_type, floats.a[0], floats.a_exponents[0]);
    for (int column = 0, depth = factors.depth << (product->selector >= 0); column < COLUMNS; column++)
        split(factors.b[column], depth, product->b_type, floats.b[column], floats.b_exponents[column]);

    if (is_half) FOR_EACH_SUM(ROWS) ACCUMULATOR(sums, place, lane) = from_f16(c[place / 2][lane] >> place % 2 * 16);
    else FOR_EACH_SUM(ROWS) ACCUMULATOR(sums, place, lane) = as_f32(c[place][lane]);
    if (is_8_bit) add_8_bit_products(sums, &floats, &factors, product);
    else add_products(sums, &floats, &factors, product, in_order, factors.depth);
    FOR_EACH_SUM(ROWS) d[place][lane] = f32_bits(ACCUMULATOR(sums, place, lane));
    for (int pair = 0; pair < 2 * is_half; pair++)
        for (int lane = 0; lane < WARP; lane++)
            d[pair][lane] = to_f16(as_f32(d[2 * pair][lane]), RN) | to_f16(as_f32(d[2 * pair + 1][lane]), RN) << 16;
}

static inline int32_t integer_of(uint32_t bits, MatrixElement type) {
    int shift = type <= E_U8 ? 24 : 28;
    return type == E_S8 || type == E_S4 ? (int32_t)bits >> shift : (int32_t)(bits >> shift);
}

static void multiply_integers(const MatrixProduct *product, const void *const *sources, void *result) {
    const int32_t *const *c = (const int32_t *const *)sources + product->a_count + product->b_count;
    int32_t(*restrict d)[WARP] = result;
    int32_t sums[COLUMNS][ROWS] = {0};
    Factors factors;
    if (product->a_type == E_B1) unpack_factors(&factors, product, sources, 32);
    else if (product->a_type <= E_U8) unpack_factors(&factors, product, sources, 8);
    else unpack_factors(&factors, product, sources, 4);
    for (int k = 0; k < factors.depth; k++) {
        const uint32_t *bits = factors.a[k];
        int32_t a[ROWS];
        for (int row = 0; row < ROWS; row++) a[row] = integer_of(bits[row], product->a_type);
        for (int column = 0; column < COLUMNS; column++) {
            const uint32_t *b = factors.b[column];
            int32_t *sum = sums[column], dense = integer_of(b[k], product->b_type);
            if (product->a_type == E_B1)
                for (int row = 0; row < ROWS; row++)
                    sum[row] += __builtin_popcount(product->mode == SUM_OF_XOR ? bits[row] ^ b[k] : bits[row] & b[k]);
            else if (product->selector >= 0)
                for (int row = 0; row < ROWS; row++) sum[row] += a[row] * integer_of(b[factors.places[k][row]], product->b_type);
            else
#pragma GCC unroll 1
                for (int row = 0; row < ROWS; row++) sum[row] += a[row] * dense;
        }
    }
    FOR_EACH_SUM(rows_of(product)) d[place][lane] = ACCUMULATOR(sums, place, lane);
    for (int place = 0; place < product->c_count; place++)
        for (int lane = 0; lane < WARP; lane++) {
            int64_t sum = (int64_t)c[place][lane] + d[place][lane];
            d[place][lane] = product->mode == SUM_SATURATING ? saturate_s32(sum) : (int32_t)sum;
        }
}

/* The host's choice among several NaN operands depends on the registers that its compiler picked. */
static inline double chained(double a, double b, double sum) {
    double result = fma(a, b, sum), nan = b != b ? b : sum != sum ? sum : a != a ? a : as_f64(F64_NAN);
    return result == result ? result : quiet(nan);
}

/* A chain of fused multiply-adds, in the order of the depth. The caller has set the rounding. */
static void multiply_doubles(const MatrixProduct *product, const void *const *sources, void *result) {
    const double *const *a = (const double *const *)sources, *const *b = a + product->a_count;
    const double *const *c = b + product->b_count;
    const int tiles = product->c_count / 2;
    for (int place = 0; place < product->c_count; place++) {
        double *restrict d = (double *)result + place * WARP;
        memcpy(d, c[place], WARP * sizeof *d);
        for (int k = 0; k < product->b_count * PARTS; k++) {
            const double *left = a[k / PARTS * tiles + place / 2] + k % PARTS;
            const double *right = b[k / PARTS] + place % 2 * PARTS + k % PARTS;
            for (int line = 0; line < TILE; line++)
                for (int part = 0; part < PARTS; part++)
                    d[line * PARTS + part] = chained(left[line * PARTS], right[2 * part * PARTS], d[line * PARTS + part]);
        }
    }
}
