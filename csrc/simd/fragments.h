/* From mma's registers to plain matrices and back.

   Lane 4 * line + part of a register holds a run of elements along a line: a row of A or C, or a column of B. A's
   registers take turns between rows 0-7 and rows 8-15. Here a matrix has its 16 rows last, for the vector loops. */
#pragma once

#include <string.h>

#include "lanes/narrow.h"
#include "matrix.h"

enum { ROWS = 16, COLUMNS = 8, TILE = 8, PARTS = 4, DEEPEST = 64 };

#define SPECIALISED static inline __attribute__((always_inline))

typedef struct {
    int depth;                        /* of A as it is stored; if it is sparse, B is twice as deep */
    uint32_t a[DEEPEST][ROWS];        /* each element's bits are at the top of its word */
    uint32_t b[COLUMNS][2 * DEEPEST]; /* likewise */
    uint8_t places[DEEPEST][ROWS];    /* the element of B's column by which each one of a sparse A is multiplied */
} Factors;

static inline int rows_of(const MatrixProduct *product) {
    bool is_packed = product->a_type <= E_E5M2 && product->mode == E_F16;
    return TILE * product->c_count / (is_packed ? 1 : 2);
}

/* Two bits of metadata say which of four units of a row a stored unit is. A unit is 16 bits, or 8 for narrower types. */
static inline void find_places(Factors *factors, const MatrixProduct *product, const uint32_t *metadata, int bits) {
    int unit = bits >= 16 ? 16 : 8, holders = product->a_count * 8 / unit;
    for (int row = 0; row < ROWS; row++) {
        const uint32_t *words = metadata + row % TILE * PARTS + (product->selector * holders & 3);
        for (int k = 0; k < factors->depth; k++) {
            int stored = k * bits / unit, lower = row / TILE;
            uint32_t fields = unit == 16 ? words[stored / 8] >> 16 * lower >> 2 * (stored % 8)
                                         : words[stored / 16 * 2 + lower] >> 2 * (stored % 16);
            int place = (stored / 2 * 4 + (fields & 3)) * unit / bits;
            factors->places[k][row] = (uint8_t)(place + (bits < unit ? k % 2 : 0));
        }
    }
}

SPECIALISED void unpack_factors(Factors *factors, const MatrixProduct *product, const void *const *sources, int bits) {
    const int run = 32 / bits, tiles = rows_of(product) / TILE;
    const uint32_t top = UINT32_MAX << (32 - bits);
    factors->depth = product->a_count / tiles * PARTS * run;
    if (tiles == 1) memset(factors->a, 0, factors->depth * sizeof factors->a[0]);
    for (int index = 0; index < product->a_count; index++) {
        const uint32_t *lanes = sources[index];
        uint32_t(*restrict a)[ROWS] = factors->a + (index >> (tiles - 1)) * PARTS * run;
        int first = (index & (tiles - 1)) * TILE;
        for (int line = 0; line < TILE; line++)
#pragma GCC unroll 32
            for (int k = 0; k < PARTS * run; k++)
                a[k][first + line] = lanes[line * PARTS + k / run] << (32 - bits - k % run * bits) & top;
    }
    for (int index = 0; index < product->b_count; index++) {
        const uint32_t *lanes = sources[product->a_count + index];
        uint32_t elements[WARP * 8];
        for (int lane = 0; lane < WARP; lane++)
            for (int k = 0; k < run; k++) elements[lane * run + k] = lanes[lane] << (32 - bits - k * bits) & top;
        for (int line = 0; line < TILE; line++)
            memcpy(&factors->b[line][index * PARTS * run], elements + line * PARTS * run, PARTS * run * sizeof *elements);
    }
    if (product->selector >= 0)
        find_places(factors, product, sources[product->a_count + product->b_count + product->c_count], bits);
}

/* The element of C or D that a lane has in one of its four places. */
#define ACCUMULATOR(matrix, place, lane) matrix[(lane) % PARTS * 2 + (place) % 2][(place) / 2 * TILE + (lane) / PARTS]
#define FOR_EACH_SUM(rows) \
    for (int place = 0; place < (rows) / 4; place++) _Pragma("GCC unroll 32") for (int lane = 0; lane < WARP; lane++)
