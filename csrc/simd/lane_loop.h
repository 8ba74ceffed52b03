/* The skeleton of a generated lane loop. It covers the first active warp to the last, since skipping costs more. */
#pragma once

#include "vectors.h"

#define LANE_LOOP(name)                                                                                               \
    static void name(char *result, const Register *A, const Register *B, const Register *C, const Register *D,        \
                     uint32_t warps)

#define RESULT(Type, per_warp)                                                                                        \
    ptrdiff_t first = first_warp(warps);                                                                              \
    Type *out = (Type *)result + first * (per_warp), *end = (Type *)result + end_warp(warps) * (per_warp);

#define SOURCE(Type, name, from)                                                                                      \
    ptrdiff_t name##_stride = from->stride;                                                                           \
    const Type *name = (const Type *)(from->lanes + first * name##_stride);

#define ADVANCE(name) name = (const void *)((const char *)name + name##_stride);

/* For each lane, a word of `width` bits that is all ones if `condition` holds there. */
#define TRUTHS(width, condition)                                                                                      \
    uint##width##_t truths[WARP];                                                                                     \
    FOR_EACH_LANE(lane) truths[lane] = (condition) ? -1 : 0;

#define LANES_WHERE(width, condition) ({ TRUTHS(width, condition) pack_lanes_##width(truths); })

#define IN_EVERY_LANE(width, condition)                                                                               \
    ({                                                                                                                \
        TRUTHS(width, condition)                                                                                      \
        Words all = words_at(truths);                                                                                 \
        _Pragma("GCC unroll 16") for (int at = 1; at < width / VECTOR_LANES; at++) all &= ((Words *)truths)[at];      \
        !any_set(~all);                                                                                               \
    })
