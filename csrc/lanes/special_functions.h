/* The GPU's special function unit (SFU). Except in tanh, it takes subnormals for zero and gives none.
   It looks up a quadratic by the top bits of a fixed-point argument, and evaluates it at the other 17. */
#pragma once
#include "floating.h"
#include "segments.h"

#define FRACTION 0x7FFFFF
#define F32_ONE 0x3F800000
#define F32_INFINITY 0x7F800000
#define UNIT static inline __attribute__((always_inline))

/* With `?:` the compiler would put the look-ups under the condition, and then not vectorise them. */
UNIT uint32_t either(bool condition, uint32_t then, uint32_t other) {
    return other ^ ((then ^ other) & -(uint32_t)condition);
}

/* x^2 / 2^19, by a multiplier that leaves out every partial product below 2^18, and so the two lowest bits of x. */
UNIT int32_t rough_square(int32_t x) {
    uint16_t rest = x >> 2, sum = 0;
    _Pragma("GCC unroll 8") for (int bit = 7; bit < 15; bit++) {
        uint16_t is_set = (int16_t)(rest << (15 - bit)) >> 15, below = rest & ((1 << bit) - 1);
        sum += is_set & (uint16_t)((below >> (14 - bit)) + (1 << (2 * bit - 14) >> 1)); /* each pair occurs twice */
    }
    return sum;
}

/* A value has up to 41 bits, and vectors of 32-bit words are the fastest. */
typedef struct {
    int32_t high, low; /* `low` has ten bits */
} Wide;

#define IN_SEGMENT 0x1FFFF
enum { RCP_BIAS = 0x3CE, RSQRT_BIAS = 0x3FF, EX2_BIAS = 0x3E2 };

/* `bias` is the low ten bits of the constant, which are the same in every segment. */
UNIT Wide quadratic(int32_t constant, int32_t packed, int32_t bias, int32_t x, int32_t square) {
    int32_t slope = packed >> 13, curvature = (int32_t)((uint32_t)packed << 19) >> 19;
    int32_t low = slope * (x & 1023) + curvature * square + bias;
    return (Wide){constant + slope * (x >> 10) + (low >> 10), low & 1023};
}

UNIT Wide interpolate(const int32_t *segments, int32_t argument, int32_t bias) {
    int32_t index = argument >> 16 & ~1, x = argument & IN_SEGMENT;
    return quadratic(segments[index], segments[index | 1], bias, x, rough_square(x));
}

UNIT float rounded_to_zero(double x) { return (float)as_f64(f64_bits(x) >> 29 << 29); }

/* These give 24 bits, or 2^24 for one. */
UNIT int32_t reciprocal_of(int32_t fraction) { return interpolate(RCP_SEGMENTS, 2 * fraction, RCP_BIAS).high >> 6; }
UNIT int32_t reciprocal_root_from(int32_t argument, int32_t interpolated) {
    return either(argument == 0, 1 << 24, interpolated >> 6);
}
UNIT int32_t reciprocal_root_of(int32_t argument) {
    return reciprocal_root_from(argument, interpolate(RSQRT_SEGMENTS, argument, RSQRT_BIAS).high);
}

UNIT float rcp_from(float x, int32_t reciprocal) {
    int32_t size = f32_bits(x) & ~F32_SIGN, bits = (252 << 23) - (size & ~FRACTION) + reciprocal;
    bits = either(size <= FRACTION, F32_INFINITY, either(bits <= FRACTION, 0, bits));
    return as_f32(either(x != x, F32_NAN, bits | (f32_bits(x) & F32_SIGN)));
}

UNIT float unit_rcp(float x) { return rcp_from(x, reciprocal_of(f32_bits(x) & FRACTION)); }

/* The fraction, and above it whether the exponent is odd. */
UNIT int32_t root_argument(float x) { return (f32_bits(x) - F32_ONE) & 0xFFFFFF; }

UNIT float unit_sqrt(float x) {
    int32_t scaled = f32_bits(x) - F32_ONE, root = interpolate(SQRT_SEGMENTS, root_argument(x), 0x3FF).high >> 7;
    uint32_t bits = either(x > 0, ((uint32_t)(126 + (scaled >> 24)) << 23) + root, F32_NAN);
    return as_f32(either((fabsf(x) < FLT_MIN) | (x == INFINITY), f32_bits(flush(x)), bits));
}

UNIT bool is_positive_normal(float x) { return f32_bits(x) - (FRACTION + 1) < F32_INFINITY - (FRACTION + 1); }

/* For a positive normal x. */
UNIT float rsqrt_from(float x, int32_t reciprocal_root) {
    return as_f32(((uint32_t)(125 - ((int32_t)(f32_bits(x) - F32_ONE) >> 24)) << 23) + reciprocal_root);
}

/* For any other x. */
UNIT uint32_t special_rsqrt(float x) {
    return either(fabsf(x) < FLT_MIN, (f32_bits(x) & F32_SIGN) | F32_INFINITY, either(x == INFINITY, 0, F32_NAN));
}

UNIT float unit_rsqrt(float x) {
    float result = rsqrt_from(x, reciprocal_root_of(root_argument(x)));
    return as_f32(either(is_positive_normal(x), f32_bits(result), special_rsqrt(x)));
}

/* The SFU truncates x to 23 bits after the point, and negates those by inverting them. */
UNIT int32_t fixed_point(float x) {
    uint32_t size = f32_bits(x) & ~F32_SIGN;
    int32_t fixed = (int32_t)(copysignf(as_f32(either(size < f32_bits(128), size, f32_bits(128))), x) * 0x1p23f);
    return fixed - ((fixed < 0) & ((fixed & FRACTION) != 0));
}

UNIT float ex2_from(float x, int32_t fixed, int32_t interpolated) {
    int32_t bits = (126 << 23) + (fixed & ~FRACTION) + (interpolated >> 5);
    return as_f32(either(x != x, F32_NAN, either(bits <= FRACTION, 0, bits)));
}

UNIT float unit_ex2(float x) {
    return ex2_from(x, fixed_point(x), interpolate(EX2_SEGMENTS, fixed_point(x) & FRACTION, EX2_BIAS).high);
}

/* The sum has 36 bits after the point, and is negated by inverting it. */
UNIT float unit_lg2(float x) {
    Wide part = interpolate(LG2_SEGMENTS, f32_bits(x) & FRACTION, 0x345);
    int32_t exponent = (int32_t)(f32_bits(x) - F32_ONE) >> 23, last = (part.low >> 2) - (exponent >> 31);
    uint32_t bits = either(x == 1, 0, f32_bits(rounded_to_zero(exponent + part.high * 0x1p-28 + last * 0x1p-36)));
    bits = either(x == INFINITY, F32_INFINITY, either(x > 0, bits, F32_NAN));
    return as_f32(either(fabsf(x) < FLT_MIN, F32_SIGN | F32_INFINITY, bits));
}

/* The sine of `quarters` quarter turns more than |x| turns, which are truncated to 25 bits after the point. */
UNIT float sine_beyond(float x, int32_t quarters, uint32_t sign) {
    float size = as_f32(either(fabsf(x) < 0x1p23f, f32_bits(x) & ~F32_SIGN, 0));
    int32_t angle = (int32_t)((size - (float)(int32_t)size) * 0x1p25f) + (quarters << 23);
    Wide sine = interpolate(SIN_SEGMENTS, (angle ^ -(angle >> 23 & 1)) & FRACTION, 0);
    uint32_t bits = f32_bits(rounded_to_zero(sine.high * 0x1p-27 + sine.low * 0x1p-37)) | (uint32_t)angle >> 24 << 31;
    return as_f32(either(fabsf(x) < INFINITY, bits ^ sign, F32_NAN));
}

UNIT float unit_sin(float x) { return sine_beyond(x, 0, f32_bits(x) & F32_SIGN); }
UNIT float unit_cos(float x) { return sine_beyond(x, 1, 0); }

enum { TANH_LEAST_EXPONENT = -8, TANH_GREATEST_EXPONENT = 2 };

UNIT int32_t tanh_binade(float x) {
    int32_t exponent = (int32_t)(f32_bits(x) >> 23 & 0xFF) - 127;
    return LESSER(GREATER(exponent, TANH_LEAST_EXPONENT), TANH_GREATEST_EXPONENT) - TANH_LEAST_EXPONENT;
}

UNIT int32_t tanh_argument(float x, int32_t first_segment, int32_t dropped_bits) {
    return (first_segment << 17) + ((f32_bits(x) & FRACTION) >> dropped_bits);
}

/* `quadratic` for the words of a WIDE_Q, with one bit more than its constant has. */
UNIT int32_t wide_quadratic(uint32_t first, uint32_t second, int32_t x, int32_t square) {
    int32_t constant = first >> 8, slope = (first & 0xFF) << 15 | second >> 17, curvature = -(second & 0x1FFFF);
    int32_t low = slope * (x & 1023) + curvature * (square & 1023);
    return ((constant << 5) + slope * (x >> 10) + curvature * (square >> 10) + (low >> 10)) >> 4;
}

/* Below its table the result is x, even a subnormal one, and above it 1. */
UNIT float tanh_from(float x, int32_t interpolated) {
    int32_t truncated = interpolated & ~(interpolated >> 24), size = f32_bits(x) & ~F32_SIGN; /* 25 bits to 24 */
    uint32_t bits = f32_bits((float)truncated) + (LESSER(size >> 23, 126) - 127 - 24) * (1 << 23);
    bits = either(fabsf(x) < 0x1p-8f, size, either(fabsf(x) < 8, bits, F32_ONE));
    return as_f32(either(x != x, F32_NAN, bits | (f32_bits(x) & F32_SIGN)));
}

UNIT float unit_tanh(float x) {
    int32_t argument = tanh_argument(x, TANH_BINADES[2 * tanh_binade(x)], TANH_BINADES[2 * tanh_binade(x) + 1]);
    int32_t index = argument >> 16 & ~1, place = argument & IN_SEGMENT;
    return tanh_from(x, wide_quadratic(TANH_SEGMENTS[index], TANH_SEGMENTS[index | 1], place, rough_square(place)));
}

/* Of an f64 the SFU reads and writes only the upper word. The result is that of an f32, truncated. */
#define UPPER_FRACTION 0xFFFFF
#define UPPER_ONE 0x3FF00000
#define UPPER_INFINITY 0x7FF00000

UNIT double unit_rcp64(double x) {
    uint32_t word = f64_bits(x) >> 32;
    int32_t size = word & ~F32_SIGN;
    int32_t bits = (2044 << 20) - (size & ~UPPER_FRACTION) + (reciprocal_of((size & UPPER_FRACTION) << 3) >> 3);
    bits = either(size <= UPPER_FRACTION, UPPER_INFINITY, either(bits <= UPPER_FRACTION, 0, bits));
    return as_f64((uint64_t)either(size > UPPER_INFINITY, F32_NAN, bits | (word & F32_SIGN)) << 32);
}

UNIT double unit_rsqrt64(double x) {
    int32_t word = f64_bits(x) >> 32, scaled = word - UPPER_ONE;
    uint32_t bits = ((uint32_t)(1021 - (scaled >> 21)) << 20) + (reciprocal_root_of((scaled & 0x1FFFFF) << 3) >> 3);
    bits = either(word == UPPER_INFINITY, 0, either((uint32_t)word < UPPER_INFINITY, bits, F32_NAN));
    bits = either((word & ~F32_SIGN) <= UPPER_FRACTION, (word & F32_SIGN) | UPPER_INFINITY, bits);
    return as_f64((uint64_t)bits << 32);
}
