/* What ptxas puts around the special function unit, mostly to keep subnormals. */
#pragma once
#include "special_functions.h"

static inline float if_subnormal(float x, float then, float other) { return fabsf(x) < FLT_MIN ? then : other; }
static inline float normalised(float x) { return x * if_subnormal(x, 0x1p24f, 1); }

/* A factor that makes both x and its reciprocal normal. */
static inline float divisor_scale(float x) { return fabsf(x) > 0x1p126f ? 0.25f : if_subnormal(x, 0x1p24f, 1); }

static inline float approximate_rcp(float x) { return unit_rcp(x * divisor_scale(x)) * divisor_scale(x); }
static inline float approximate_sqrt(float x) { return unit_sqrt(normalised(x)) * if_subnormal(x, 0x1p-12f, 1); }
static inline float approximate_rsqrt(float x) { return unit_rsqrt(normalised(x)) * if_subnormal(x, 0x1p12f, 1); }
static inline float approximate_lg2(float x) { return unit_lg2(normalised(x)) - if_subnormal(x, 24, 0); }

static inline float approximate_ex2(float x) {
    float power = unit_ex2(x < -126 ? x / 2 : x);
    return power * (x < -126 ? power : 1);
}

/* Radians to turns, rounded towards zero. */
static inline float in_turns(float x) { return rounded_to_zero((double)x * 0x1.45F306p-3); }

/* One step of third order from the SFU's estimate. */
static inline double approximate_rsqrt64(double x) {
    bool is_subnormal = fabs(x) < DBL_MIN;
    double scaled = is_subnormal ? x * 0x1p54 : x, estimate = unit_rsqrt64(scaled);
    double error = fma(scaled, -(estimate * estimate), 1);
    double refined = fma(fma(error, 0.375, 0.5), estimate * error, estimate) * (is_subnormal ? 0x1p27 : 1);
    return x != x ? quiet(x) : x < 0 ? as_f64(F64_NAN) : (x == 0) | (x == INFINITY) ? estimate : refined;
}
