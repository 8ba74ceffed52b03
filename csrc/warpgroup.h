/* The product of one wgmma instruction, in one warp: 16 rows of A by all of B. */
#pragma once

#include <string.h>

#include "matrix.h"

/* A line is a row of A or a column of B. Its elements fill 8 words, or 16 in the B of a sparse product. */
enum { WARP_ROWS = 16, MOST_COLUMNS = 256, LINE_WORDS = 8, MOST_SUMS = MOST_COLUMNS / 2 };

typedef struct {
    MatrixElement a_type, b_type, sum_type;
    int columns;
    int selector; /* of the lanes that hold the sparse metadata; negative if A is dense */
    bool negates, saturates;
} WarpgroupProduct;

typedef struct {
    uint32_t a[LINE_WORDS][WARP_ROWS];
    uint32_t b[2 * LINE_WORDS][MOST_COLUMNS]; /* at each column's `column_place` */
    uint32_t metadata[WARP];
    uint32_t sums[MOST_SUMS][WARP]; /* the registers of C, which become those of D */
} WarpgroupOperands;

/* Of each eight columns the even ones come first, since one register holds them for four neighbouring lanes. */
static inline int column_place(int column) { return (column & ~7) | (column & 1) << 2 | (column >> 1 & 3); }

typedef void MultiplyWarpgroup(const WarpgroupProduct *product, WarpgroupOperands *operands);
MultiplyWarpgroup multiply_warpgroup_baseline, multiply_warpgroup_avx2, multiply_warpgroup_avx512;

/* These are not in SimdLevel, so that only a kernel with wgmma loads them. */
static inline void multiply_warpgroup(const char *level, const WarpgroupProduct *product, WarpgroupOperands *operands) {
    MultiplyWarpgroup *multiply = multiply_warpgroup_baseline;
#ifdef __x86_64__
    if (!strcmp(level, "avx2")) multiply = multiply_warpgroup_avx2;
    if (!strcmp(level, "avx512")) multiply = multiply_warpgroup_avx512;
#endif
    multiply(product, operands);
}
