/* The formats narrower than f32: f16, bf16, tf32 and the two of 8 bits. They travel as bits and compute as f32. */
#pragma once
#include "floating.h"

enum Rounding { RN, RZ, RM, RP };

/* The bits of |x| in a format with these fraction bits and exponent bias, and no largest exponent. */
static inline int32_t round_magnitude(float x, enum Rounding mode, int fraction_bits, int bias) {
    bool negative = f32_bits(x) >> 31;
    int32_t magnitude = (int32_t)(f32_bits(x) & ~F32_SIGN);
    int32_t exponent = GREATER(magnitude >> 23, 1), least_exponent = 128 - bias;
    int32_t subnormal_by = GREATER(least_exponent - exponent, 0);
    uint32_t rebased = (uint32_t)(magnitude - ((least_exponent - subnormal_by - 1) << 23));
    uint32_t shift = (uint32_t)LESSER(23 - fraction_bits + subnormal_by, 30), dropped = (1u << shift) - 1;
    uint32_t carry = mode == RN ? dropped / 2 + (rebased >> shift & 1) : mode == (negative ? RM : RP) ? dropped : 0;
    return (int32_t)((rebased + carry) >> shift);
}

static inline uint32_t to_16_bits(float x, enum Rounding mode, int fraction_bits, int bias) {
    uint32_t sign = f32_bits(x) >> 31;
    int32_t infinity = (2 * bias + 1) << fraction_bits;
    bool may_overflow = (mode == RN) | (mode == (sign ? RM : RP)) | (fabsf(x) == INFINITY);
    int32_t magnitude = round_magnitude(x, mode, fraction_bits, bias);
    return x != x ? 0x7FFF : sign << 15 | (uint32_t)LESSER(magnitude, infinity - !may_overflow);
}

static inline uint32_t to_f16(float x, enum Rounding mode) { return to_16_bits(x, mode, 10, 15); }
static inline uint32_t to_bf16(float x, enum Rounding mode) { return to_16_bits(x, mode, 7, 127); }

static inline uint32_t to_tf32(float x, enum Rounding mode) {
    return x != x ? 0x7FFFE000 : (f32_bits(x) & F32_SIGN) | (uint32_t)round_magnitude(x, mode, 10, 127) << 13;
}

/* Ties go away from zero. ptxas does this with integers, so NaN is merely truncated. */
static inline uint32_t to_tf32_away(float x, bool stays_finite) {
    uint32_t bits = (f32_bits(x) + (isfinite(x) ? 0x1000 : 0)) & 0xFFFFE000;
    return stays_finite && !isfinite(as_f32(bits)) ? bits - 0x2000 : bits;
}

/* Both saturate to their largest finite value. */
static inline uint32_t to_e4m3(float x) {
    return x != x ? 0x7F : f32_bits(x) >> 31 << 7 | (uint32_t)LESSER(round_magnitude(x, RN, 3, 7), 0x7E);
}

static inline uint32_t to_e5m2(float x) {
    return x != x ? 0x7F : f32_bits(x) >> 31 << 7 | (uint32_t)LESSER(round_magnitude(x, RN, 2, 15), 0x7B);
}

/* These read the low 16 bits. No subnormal f32 arises on the way, since some CPUs are slow on them. */
static inline float from_f16(uint32_t bits) {
    int32_t magnitude = bits & 0x7FFF;
    uint32_t normal = (uint32_t)magnitude << 13 | (magnitude >= 0x7C00 ? 0x70000000 : 0);
    normal += magnitude >= 0x7C00 ? 0 : (127 - 15) << 23;
    return as_f32((magnitude < 0x400 ? f32_bits((float)magnitude * 0x1p-24f) : normal) | (bits & 0x8000) << 16);
}

static inline float from_bf16(uint32_t bits) { return as_f32(bits << 16); }

static inline float from_e4m3(uint32_t bits) {
    return (bits & 0x7F) == 0x7F ? NAN : 0x1p8f * from_f16((bits & 0x80) << 8 | (bits & 0x7F) << 7);
}

static inline float from_e5m2(uint32_t bits) { return from_f16(bits << 8); }

static inline uint32_t flush_f16(uint32_t bits) { return bits & (bits & 0x7C00 ? 0xFFFF : 0x8000); }

/* The least value that rounds to a normal number with all its bits, as in flush_result. */
static inline uint32_t to_flushed_f16(float x) { return to_f16(fabsf(x) < 0x1.FFEp-15f ? copysignf(0, x) : x, RN); }

/* .relu and .satfinite. Both keep NaN. */
static inline float rectify(float x) { return x <= 0 ? 0 : x; }
static inline float at_most(float x, float largest) { return fabsf(x) > largest ? copysignf(largest, x) : x; }

/* Rounding to odd marks an inexact value in its last bit, so that narrowing it further rounds as if only once.
   `error` has the sign of the exact value less `rounded`, and is NaN beside an infinite operand. */
#define DEFINE_ODD_SUM(T, type, Bits)                                                                                 \
    static inline T make_odd_##type(T rounded, T error) {                                                             \
        Bits bits = type##_bits(rounded), too_far = (bits ^ type##_bits(error)) >> (8 * sizeof bits - 1);             \
        return (error < 0) | (error > 0) ? as_##type((bits - too_far) | 1) : rounded;                                 \
    }                                                                                                                 \
    static inline T odd_sum_##type(T a, T b) {                                                                        \
        T sum = a + b, from_b = sum - a;                                                                              \
        return make_odd_##type(sum, (a - (sum - from_b)) + (b - from_b));                                             \
    }
DEFINE_ODD_SUM(float, f32, uint32_t)
DEFINE_ODD_SUM(double, f64, uint64_t)

static inline float odd_f32(double x) {
    float rounded = (float)x;
    return make_odd_f32(rounded, x > rounded ? 1 : x < rounded ? -1 : 0);
}

static inline float odd_f32_from_u64(uint64_t x) { return odd_f32(odd_sum_f64(0x1p32 * (x >> 32), (uint32_t)x)); }
static inline float odd_f32_from_s64(int64_t x) { return odd_f32(odd_sum_f64(0x1p32 * (x >> 32), (uint32_t)x)); }

/* The product of two f16 is exact as an f32, and that of two bf16 as an f64. Rounding down makes a zero sum -0. */
static inline float fma_f16(float a, float b, float c) { return odd_sum_f32(a * b, c); }

static inline float fma_bf16(float a, float b, float c) { return odd_f32(odd_sum_f64((double)a * b, c)); }

/* The NaN that a tensor copy gives for an element out of bounds. */
static inline bool is_out_of_bounds(uint32_t bits) { return (bits & 0x7FFF) == 0x7FF7; }

/* From f64 alone, a NaN keeps its sign and the top of its payload. */
static inline uint32_t f16_nan_from_f64(double x) {
    return (uint32_t)(f64_bits(x) >> 63 << 15 | (f64_bits(x) >> 42 & 0x3FF) | 0x7E00);
}

static inline uint32_t bf16_nan_from_f64(double x) { return f32_bits((float)x) >> 16; }
