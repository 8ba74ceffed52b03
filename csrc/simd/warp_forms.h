/* Common instructions for 32 lanes at once, where the compiler makes poor vector code of one lane's expression. */
#pragma once

#include "lanes/approximate.h"
#include "lanes/bits.h"
#include "lane_loop.h"

ALWAYS_INLINE Words high_products(Words a, Words b) {
    Pairs even = multiply_even(a, b), odd = multiply_even((Words)((Pairs)a >> 32), (Words)((Pairs)b >> 32));
    return (Words)(even >> 32 | (odd & ~(uint64_t)UINT32_MAX));
}

ALWAYS_INLINE void multiply_high_u32(uint32_t *out, const uint32_t *a, const uint32_t *b) {
    FOR_EACH_VECTOR(lane) *(Words *)(out + lane) = high_products(words_at(a + lane), words_at(b + lane));
}

ALWAYS_INLINE void multiply_high_s32(uint32_t *out, const uint32_t *a, const uint32_t *b) {
    FOR_EACH_VECTOR(lane) {
        Words x = words_at(a + lane), y = words_at(b + lane);
        Words for_signs = ((Words)((SignedWords)x >> 31) & y) + ((Words)((SignedWords)y >> 31) & x);
        *(Words *)(out + lane) = high_products(x, y) - for_signs;
    }
}

/* The compiler itself uses prmt to gather bytes. */
ALWAYS_INLINE void permute_bytes_warp(uint32_t *out, const uint32_t *low, const uint32_t *high,
                                      const uint32_t *selectors) {
#ifdef __AVX2__
    typedef uint32_t Eight __attribute__((vector_size(32), aligned(4), may_alias));
    const Eight word_starts = (Eight){0, 4, 8, 12, 0, 4, 8, 12} * 0x01010101;
    _Pragma("GCC unroll 4") for (int lane = 0; lane < WARP; lane += 8) {
        Eight nibbles = *(const Eight *)(selectors + lane) & 0xFFFF;
        nibbles = (nibbles | nibbles << 8) & 0x00FF00FF;
        nibbles |= nibbles << 4; /* now one in the low half of each byte */
        __m256i places = (__m256i)((nibbles & 0x03030303) | word_starts);
        __m256i bytes = _mm256_blendv_epi8(_mm256_shuffle_epi8((__m256i)*(const Eight *)(low + lane), places),
                                           _mm256_shuffle_epi8((__m256i)*(const Eight *)(high + lane), places),
                                           (__m256i)(nibbles << 5));
        __m256i signs = _mm256_cmpgt_epi8(_mm256_setzero_si256(), bytes);
        *(Eight *)(out + lane) = (Eight)_mm256_blendv_epi8(bytes, signs, (__m256i)(nibbles << 4));
    }
#else
    FOR_EACH_LANE(lane) out[lane] = permute_bytes(low[lane], high[lane], selectors[lane]);
#endif
}

/* Every other byte, from the first or the second, extended to 16 bits. */
ALWAYS_INLINE Words alternate_bytes(Words words, int first, bool is_signed) {
    typedef int16_t SignedHalves __attribute__((vector_size(sizeof(Words))));
    if (is_signed) return (Words)((SignedHalves)(words << (8 - 8 * first)) >> 8);
    return words >> 8 * first & 0x00FF00FF;
}

#define DEFINE_DOT_PRODUCT(name, a_is_signed, b_is_signed)                                                            \
    ALWAYS_INLINE void name(uint32_t *out, const uint32_t *a, const uint32_t *b, const uint32_t *c) {                 \
        FOR_EACH_VECTOR(lane) {                                                                                       \
            Words x = words_at(a + lane), y = words_at(b + lane);                                                     \
            Words even = dot_halves(alternate_bytes(x, 0, a_is_signed), alternate_bytes(y, 0, b_is_signed));          \
            Words odd = dot_halves(alternate_bytes(x, 1, a_is_signed), alternate_bytes(y, 1, b_is_signed));           \
            *(Words *)(out + lane) = even + odd + words_at(c + lane);                                                 \
        }                                                                                                             \
    }
DEFINE_DOT_PRODUCT(dot_bytes_uu, false, false)
DEFINE_DOT_PRODUCT(dot_bytes_us, false, true)
DEFINE_DOT_PRODUCT(dot_bytes_su, true, false)
DEFINE_DOT_PRODUCT(dot_bytes_ss, true, true)

/* Of the product of two 3-bit numbers, the partial products from 4 up, over 4. A word has them for one u and each v. */
#define UPPER_TERMS(u, v) (uint32_t)(((u) & 1) * ((v) >> 2) + ((u) >> 1 & 1) * ((v) >> 1) + ((u) >> 2) * (v)) << 4 * (v)
#define TERMS_OF(u)                                                                                                   \
    UPPER_TERMS(u, 1) | UPPER_TERMS(u, 2) | UPPER_TERMS(u, 3) | UPPER_TERMS(u, 4) | UPPER_TERMS(u, 5) |               \
        UPPER_TERMS(u, 6) | UPPER_TERMS(u, 7)

/* What `rough_square` keeps is two whole products of fields of x, and the upper terms of two more. */
ALWAYS_INLINE void rough_squares(int32_t *out, const int32_t *arguments) {
#if VECTOR_LANES >= 8
    const Words terms = {0, TERMS_OF(1), TERMS_OF(2), TERMS_OF(3), TERMS_OF(4), TERMS_OF(5), TERMS_OF(6), TERMS_OF(7)};
    FOR_EACH_VECTOR(lane) {
        Words x = words_at(arguments + lane) & IN_SEGMENT, whole = ((x >> 9) * (x >> 9) >> 1) + (x >> 13) * (x >> 5 & 15);
        Words middle = permute(terms, x >> 10 & 7) >> (x >> 4 & 28), outer = permute(terms, x >> 14) >> (x & 28);
        *(Words *)(out + lane) = whole + (middle & 15) + (outer & 15);
    }
#else
    FOR_EACH_LANE(lane) out[lane] = rough_square(arguments[lane] & IN_SEGMENT);
#endif
}

#if VECTOR_LANES == 16
/* One word (0 or 1) of a segment among the first 32. The compiler separates the table's words while it builds. */
ALWAYS_INLINE __m512i word_among_32(const int32_t *segments, int which, __m512i numbers) {
    Words low, high;
    FOR_EACH_ELEMENT(index) low[index] = segments[2 * index + which], high[index] = segments[32 + 2 * index + which];
    return _mm512_permutex2var_epi32((__m512i)low, numbers, (__m512i)high);
}

ALWAYS_INLINE __m512i word_among_64(const int32_t *segments, int which, __m512i numbers) {
    return _mm512_mask_mov_epi32(word_among_32(segments, which, numbers),
                                 _mm512_test_epi32_mask(numbers, _mm512_set1_epi32(32)),
                                 word_among_32(segments + 64, which, numbers));
}

ALWAYS_INLINE Words word_among(int count, const int32_t *segments, int which, __m512i numbers) {
    if (count == 32) return (Words)word_among_32(segments, which, numbers);
    if (count == 64) return (Words)word_among_64(segments, which, numbers);
    return (Words)_mm512_mask_mov_epi32(word_among_64(segments, which, numbers),
                                        _mm512_test_epi32_mask(numbers, _mm512_set1_epi32(64)),
                                        word_among_64(segments + 128, which, numbers));
}

/* A table of 32, 64 or 128 segments fits in the registers. */
ALWAYS_INLINE void look_up(int32_t *firsts, int32_t *seconds, const int32_t *segments, int count,
                           const uint32_t (*numbers)[WARP]) {
    FOR_EACH_VECTOR(lane) {
        *(Words *)(firsts + lane) = word_among(count, segments, 0, (__m512i)words_at(*numbers + lane));
        *(Words *)(seconds + lane) = word_among(count, segments, 1, (__m512i)words_at(*numbers + lane));
    }
}
#else
/* One load fetches both words of a segment. */
ALWAYS_INLINE Words load_segments(const int32_t *segments, const uint32_t *numbers) {
    typedef uint64_t Segment __attribute__((aligned(4), may_alias));
#define TWO(first) ((const Segment *)segments)[numbers[first]], ((const Segment *)segments)[numbers[first + 1]]
#if VECTOR_LANES == 8
    return (Words)(Pairs){TWO(0), TWO(2)};
#else
    return (Words)(Pairs){TWO(0)};
#endif
#undef TWO
}

ALWAYS_INLINE void look_up(int32_t *firsts, int32_t *seconds, const int32_t *segments, int count,
                           const uint32_t (*numbers)[WARP]) {
    const uint32_t *stored = *numbers;
    __asm__("" : "+r"(stored) : "m"(*numbers)); /* loading a lane is cheaper than taking it out of a vector */
    FOR_EACH_VECTOR(lane) {
        Words first = load_segments(segments, stored + lane);
        Words second = load_segments(segments, stored + lane + VECTOR_LANES / 2);
        *(Words *)(firsts + lane) = halves_of(first, second, 0);
        *(Words *)(seconds + lane) = halves_of(first, second, 1);
    }
}
#endif

/* The high part of `interpolate`, for the bits of `arguments` that `used` has. */
ALWAYS_INLINE void interpolate_warp(int32_t *out, const int32_t *segments, const int32_t *arguments, int32_t used,
                                    int32_t bias) {
    int32_t squares[WARP], constants[WARP], packed[WARP];
    uint32_t numbers[WARP];
    FOR_EACH_LANE(lane) numbers[lane] = (arguments[lane] & used) >> 17;
    rough_squares(squares, arguments);
    look_up(constants, packed, segments, (used >> 17) + 1, &numbers);
    FOR_EACH_LANE(lane) {
        out[lane] = quadratic(constants[lane], packed[lane], bias, arguments[lane] & IN_SEGMENT, squares[lane]).high;
    }
}

ALWAYS_INLINE void unit_ex2_warp(float *out, const float *x) {
    int32_t fixed[WARP], interpolated[WARP];
    FOR_EACH_LANE(lane) fixed[lane] = fixed_point(x[lane]);
    interpolate_warp(interpolated, EX2_SEGMENTS, fixed, FRACTION, EX2_BIAS);
    FOR_EACH_LANE(lane) out[lane] = ex2_from(x[lane], fixed[lane], interpolated[lane]);
}

ALWAYS_INLINE void unit_rcp_warp(float *out, const float *x) {
    int32_t doubled[WARP], interpolated[WARP];
    FOR_EACH_LANE(lane) doubled[lane] = 2 * f32_bits(x[lane]);
    interpolate_warp(interpolated, RCP_SEGMENTS, doubled, 2 * FRACTION, RCP_BIAS);
    FOR_EACH_LANE(lane) out[lane] = rcp_from(x[lane], interpolated[lane] >> 6);
}

/* Right in the lanes where x is positive and normal. */
ALWAYS_INLINE void normal_rsqrt_warp(float *out, const float *x) {
    int32_t arguments[WARP], interpolated[WARP];
    FOR_EACH_LANE(lane) arguments[lane] = root_argument(x[lane]);
    interpolate_warp(interpolated, RSQRT_SEGMENTS, arguments, 0xFFFFFF, RSQRT_BIAS);
    FOR_EACH_LANE(lane) out[lane] = rsqrt_from(x[lane], reciprocal_root_from(arguments[lane], interpolated[lane]));
}

ALWAYS_INLINE void unit_rsqrt_warp(float *out, const float *x) {
    float roots[WARP];
    normal_rsqrt_warp(roots, x);
    FOR_EACH_LANE(lane) {
        out[lane] = as_f32(either(is_positive_normal(x[lane]), f32_bits(roots[lane]), special_rsqrt(x[lane])));
    }
}

ALWAYS_INLINE void approximate_rsqrt_warp(float *out, const float *x) {
    if (IN_EVERY_LANE(32, is_positive_normal(x[lane]))) {
        normal_rsqrt_warp(out, x);
        return;
    }
    float scaled[WARP];
    FOR_EACH_LANE(lane) scaled[lane] = normalised(x[lane]);
    unit_rsqrt_warp(scaled, scaled);
    FOR_EACH_LANE(lane) out[lane] = scaled[lane] * if_subnormal(x[lane], 0x1p12f, 1);
}

ALWAYS_INLINE void unit_tanh_warp(float *out, const float *x) {
    int32_t firsts[WARP], seconds[WARP], arguments[WARP], squares[WARP];
    uint32_t numbers[WARP];
    FOR_EACH_LANE(lane) numbers[lane] = tanh_binade(x[lane]);
    look_up(firsts, seconds, TANH_BINADES, 32, &numbers);
    FOR_EACH_LANE(lane) arguments[lane] = tanh_argument(x[lane], firsts[lane], seconds[lane]);
    FOR_EACH_LANE(lane) numbers[lane] = arguments[lane] >> 17;
    rough_squares(squares, arguments);
    look_up(firsts, seconds, TANH_SEGMENTS, 64, &numbers);
    FOR_EACH_LANE(lane) {
        int32_t place = arguments[lane] & IN_SEGMENT;
        out[lane] = tanh_from(x[lane], wide_quadratic(firsts[lane], seconds[lane], place, squares[lane]));
    }
}
