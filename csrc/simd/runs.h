/* Accesses at affine addresses, a run of lanes at a time. A part of access.h. */

ALWAYS_INLINE void NAMED(load_run)(Lane *restrict lanes, const char *from, int64_t stride, int count) {
    if (stride == sizeof(Element) && sizeof(Element) == sizeof(Lane)) {
        copy_fixed(lanes, from, count * sizeof(Lane));
#ifdef __AVX2__
    } else if (stride == 1 && sizeof(Element) == 1) {
        load_bytes((uint32_t *)lanes, from, (Element)-1 < 0, count);
    } else if (__builtin_constant_p(stride) && (stride == 3 || stride == 4) && sizeof(Element) == 1) {
        load_channel((uint32_t *)lanes, from, stride, (Element)-1 < 0, count);
#endif
    } else if (stride == sizeof(Element)) {
        Element elements[WARP];
        memcpy(elements, from, count * sizeof(Element));
        _Pragma("GCC unroll 1") for (int lane = 0; lane < count; lane++) lanes[lane] = elements[lane];
    } else if (stride == 0) {
        fill_fixed(lanes, (Lane)(*(const Element *)from), sizeof(Lane), count);
    } else if (__builtin_constant_p(stride) && stride == 8 && sizeof(Element) == 4 && count >= VECTOR_LANES) {
        load_alternate_words((uint32_t *)lanes, from, count);
    } else {
        _Pragma("GCC unroll 8") for (int lane = 0; lane < count; lane += PER_PIECE) {
            Piece piece;
            _Pragma("GCC unroll 4") for (int next = 0; next < PER_PIECE; next++) {
                piece[next] = *(const Element *)(from + next * stride);
            }
            *(Piece *)(lanes + lane) = piece;
            from += PER_PIECE * stride;
        }
    }
}

ALWAYS_INLINE void NAMED(load_regular)(Lane *row, const Addresses *from, uint32_t warps, int64_t stride, int run) {
    int64_t step = run_step(from);
    const char *at = from->base + first_warp(warps) * (WARP / run) * step;
    Lane *end = row + end_warp(warps) * WARP;
    row += first_warp(warps) * WARP;
    do {
        _Pragma("GCC unroll 4") for (int lane = 0; lane < WARP; lane += run, at += step) {
            NAMED(load_run)(row + lane, at, stride, run);
        }
    } while ((row += WARP) != end);
}

static NEVER_INLINE void NAMED(load_strided)(Lane *row, const Addresses *from, uint32_t warps) {
    int64_t stride = from->step[0];
    if (stride == 0 || stride == sizeof(Element)) __builtin_unreachable();
    if (sizeof(Element) == 4 && stride == 8) {
        WITH_CONSTANT_RUN(from->geometry, NAMED(load_regular)(row, from, warps, 8, run))
    } else if (sizeof(Element) == 1 && stride == 3) {
        WITH_CONSTANT_RUN(from->geometry, NAMED(load_regular)(row, from, warps, 3, run))
    } else if (sizeof(Element) == 1 && stride == 4) {
        WITH_CONSTANT_RUN(from->geometry, NAMED(load_regular)(row, from, warps, 4, run))
    } else {
        WITH_CONSTANT_RUN(from->geometry, NAMED(load_regular)(row, from, warps, stride, run))
    }
}

static NEVER_INLINE void NAMED(load_irregular)(Lane *row, const Addresses *from, const Mask *mask) {
    uint32_t in_runs = mask->warps & from->geometry->warps_in_runs;
    int64_t stride = from->step[0];
    FOR_EACH_BIT(warp, in_runs) {
        WITH_CONSTANT_RUN(from->geometry, for (int lane = warp * WARP, runs = WARP / run; runs--; lane += run) {
            NAMED(load_run)(row + lane, affine_address(from, lane), stride, run);
        })
    }
    FOR_EACH_BIT(warp, mask->warps & ~in_runs) FOR_EACH_BIT(lane, mask->lanes[warp]) {
        row[warp * WARP + lane] = *(const Element *)affine_address(from, warp * WARP + lane);
    }
}

/* The rarer patterns have functions of their own, so that the common ones need no stack frame. */
static void NAMED(load_affine)(char *restrict result, const Addresses *from, const Mask *mask) {
    Lane *row = (Lane *)result;
    if (mask->warps & ~from->geometry->warps_in_runs || from->geometry->run_axis < 0) {
        NAMED(load_irregular)(row, from, mask);
    } else if (from->step[0] == sizeof(Element)) {
        WITH_CONSTANT_RUN(from->geometry, NAMED(load_regular)(row, from, mask->warps, sizeof(Element), run))
    } else if (from->step[0] == 0) {
        WITH_CONSTANT_RUN(from->geometry, NAMED(load_regular)(row, from, mask->warps, 0, run))
    } else {
        NAMED(load_strided)(row, from, mask->warps);
    }
}

#ifdef WITH_STORES
ALWAYS_INLINE void NAMED(store_run)(char *restrict to, int64_t stride, const Lane *lanes, int count) {
    if (stride == sizeof(Element) && sizeof(Element) == sizeof(Lane)) {
        copy_fixed(to, lanes, count * sizeof(Lane));
    } else if (stride == sizeof(Element)) {
        Element elements[WARP];
        _Pragma("GCC unroll 1") for (int lane = 0; lane < count; lane++) elements[lane] = lanes[lane];
        memcpy(to, elements, count * sizeof(Element));
    } else {
        _Pragma("GCC unroll 1") for (int lane = 0; lane < count; lane += 8, to += 8 * stride) {
            __asm__("" : "+r"(to)); /* keeps the compiler from vectorising the addresses */
            _Pragma("GCC unroll 8") for (int next = 0; next < 8; next++) {
                *(Element *)(to + next * stride) = lanes[lane + next];
            }
        }
    }
}

ALWAYS_INLINE void NAMED(store_runs)(const Addresses *addresses, const Register *values, const Mask *mask, int run) {
    const Addresses to = *addresses;
    const Register source = *values;
    int64_t step = run_step(&to), stride = to.step[0];
    bool is_regular = to.geometry->run_axis >= 0;
    uint32_t in_runs = to.geometry->warps_in_runs;
    FOR_EACH_BIT(warp, mask->warps) {
        const Lane *lanes = (const Lane *)warp_lanes(&source, warp);
        uint32_t active = mask->lanes[warp], first = warp * WARP;
        if (active == UINT32_MAX && in_runs) {
            _Pragma("GCC unroll 4") for (int lane = 0; lane < WARP; lane += run) {
                char *at = is_regular ? to.base + (first + lane) / run * step : affine_address(&to, first + lane);
                NAMED(store_run)(at, stride, lanes + lane, run);
            }
        } else if (run < WARP || !(in_runs >> warp & 1)) {
            FOR_EACH_BIT(lane, active) *(Element *)affine_address(&to, first + lane) = lanes[lane];
        } else if (to.is_private && stride == 4 && sizeof(Element) == 4) {
            blend_words((uint32_t *)affine_address(&to, first), (const uint32_t *)lanes, active);
        } else {
            char *at = affine_address(&to, first);
            FOR_EACH_BIT(lane, active) *(Element *)(at + lane * stride) = lanes[lane];
        }
    }
}

static NEVER_INLINE void NAMED(store_any)(const Addresses *to, const Register *values, const Mask *mask) {
    if (to->geometry->run_axis == 0 && to->step[0] != sizeof(Element) && !has_whole_warps(mask)) {
        char *base = to->base;
        int64_t stride = to->step[0];
        FOR_EACH_LISTED(lane, value, mask, values, *(Element *)(base + lane * stride) = value)
        return;
    }
    WITH_CONSTANT_RUN(to->geometry, NAMED(store_runs)(to, values, mask, run))
}

/* Whole warps that each lie together need no stack frame, and neither do parts of them where no other thread can see. */
static void NAMED(store_affine)(const Addresses *to, const Register *values, const Mask *mask) {
    const Geometry *geometry = to->geometry;
    bool may_blend = to->is_private && sizeof(Element) == 4;
    if (to->step[0] != sizeof(Element) || geometry->run != WARP || geometry->run_axis < 0 ||
        mask->warps & ~geometry->warps_in_runs || !(may_blend || has_whole_warps(mask))) {
        return NAMED(store_any)(to, values, mask);
    }
    char *base = to->base;
    int64_t step = run_step(to);
    FOR_EACH_BIT(warp, mask->warps) {
        const Lane *lanes = (const Lane *)warp_lanes(values, warp);
        if (mask->lanes[warp] == UINT32_MAX) NAMED(store_run)(base + warp * step, sizeof(Element), lanes, WARP);
        else blend_words((uint32_t *)(base + warp * step), (const uint32_t *)lanes, mask->lanes[warp]);
    }
}
#endif
