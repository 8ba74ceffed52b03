/* The GPU's special function unit (SFU). It takes subnormal operands for zero, and gives no subnormal result.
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
enum { RCP_BIAS = 0x3CE, EX2_BIAS = 0x3E2 };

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
UNIT int32_t reciprocal_root_of(int32_t argument) {
    return either(argument == 0, 1 << 24, interpolate(RSQRT_SEGMENTS, argument, 0x3FF).high >> 6);
}

UNIT float rcp_from(float x, int32_t reciprocal) {
    int32_t size = f32_bits(x) & ~F32_SIGN, bits = (252 << 23) - (size & ~FRACTION) + reciprocal;
    bits = either(size <= FRACTION, F32_INFINITY, either(bits <= FRACTION, 0, bits));
    return as_f32(either(x != x, F32_NAN, bits | (f32_bits(x) & F32_SIGN)));
}

UNIT float unit_rcp(float x) { return rcp_from(x, reciprocal_of(f32_bits(x) & FRACTION)); }

UNIT float unit_sqrt(float x) {
    int32_t scaled = f32_bits(x) - F32_ONE, root = interpolate(SQRT_SEGMENTS, scaled & 0xFFFFFF, 0x3FF).high >> 7;
    uint32_t bits = either(x > 0, ((uint32_t)(126 + (scaled >> 24)) << 23) + root, F32_NAN);
    return as_f32(either((fabsf(x) < FLT_MIN) | (x == INFINITY), f32_bits(flush(x)), bits));
}

/* Within 2 ULP of the SFU. Its table would take over four times as long, in kernels that do little else. */
UNIT float unit_rsqrt(float x) { return canonical(1 / sqrtf(flush(x))); }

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

/* 2^x - 1 for |x| <= 1/2. */
static inline float small_exp2_less_one(float x) {
    float tail = 0.0096181291f + x * (0.0013333558f + x * (0.00015403530f + x * 0.000015252734f));
    return x * (0.69314718f + x * (0.24022651f + x * (0.055504109f + x * tail)));
}

/* The SFU's table for tanh is not known here. Its results differ from these by about 1e-5 of their size. */
static inline float unit_tanh(float x) {
    float power = 2.8853901f * as_f32(LESSER(f32_bits(x) & ~F32_SIGN, f32_bits(16))), whole = rintf(power);
    float scale = as_f32((uint32_t)((int32_t)whole + 127) << 23);
    float grown = scale * small_exp2_less_one(power - whole) + (scale - 1); /* e^2x - 1 */
    return canonical(fabsf(x) >= 0x1p-8f ? copysignf(fabsf(x) < 8 ? grown / (grown + 2) : 1, x) : x);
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
