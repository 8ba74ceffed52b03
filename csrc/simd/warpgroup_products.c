/* The arithmetic of wgmma. It is that of mma, except for 8-bit floats, which are not widened: their 32 products are
   added at once, and the terms and the sum keep only NARROW_BITS.

   The vector loops go along a row of D, for a panel of columns at a time. The build compiles this once for each level. */

#include "lanes/bits.h"
#include "products.h"
#include "vectors.h"
#include "warpgroup.h"

enum { PANEL = WARP_ROWS, NARROW_BITS = 13 };

#define FOR_EACH_LINE _Pragma("GCC unroll 1") for (int line = 0; line < PANEL; line++)
#define FOR_EACH_DEPTH _Pragma("GCC unroll 32") for (int k = 0; k < depth; k++)

/* Some lines of A or B, by their depth. */
typedef struct {
    union {
        uint32_t bits[DEEPEST][PANEL];
        float floats[DEEPEST][PANEL];
        int32_t integers[DEEPEST][PANEL];
    };
    int exponents[DEEPEST][PANEL];
    bool is_moderate; /* so that a float holds any product of two such elements exactly, also when it is scaled */
} Panel;

static inline int element_bits(MatrixElement type) { return type <= E_BF16 ? 16 : type == E_TF32 || type == E_B1 ? 32 : 8; }

SPECIALISED void decode_floats(Panel *restrict panel, int count, MatrixElement type, uint32_t sign) {
    const int least = type == E_E4M3 ? -6 : type == E_F16 ? -14 : -126;
    uint32_t *elements = panel->bits[0];
    int *exponents = panel->exponents[0];
    uint32_t largest = 0, smallest = UINT32_MAX; /* less one, which leaves zero out */
    for (int i = 0; i < count; i++) {
        uint32_t top = elements[i] ^ sign;
        float value = type == E_E4M3 ? from_e4m3(top >> 24) : type == E_F16 ? from_f16(top >> 16) : as_f32(top & 0xFFFFE000);
        elements[i] = f32_bits(value);
        exponents[i] = exponent_of(value, least);
    }
    for (int i = 0; i < count; i++) {
        uint32_t magnitude = elements[i] & ~F32_SIGN;
        largest = GREATER(largest, magnitude);
        smallest = LESSER(smallest, magnitude - 1);
    }
    panel->is_moderate = largest < f32_bits(0x1p50f) && smallest >= f32_bits(0x1p-50f);
}

/* Each of the lines has `count` words, which lie `pitch` apart. */
static void decode(Panel *restrict panel, const uint32_t *words, int pitch, int count, MatrixElement type, uint32_t sign) {
    const int bits = element_bits(type);
    int depth = 0;
    for (int word = 0; word < count; word++)
        for (int shift = 0; shift < 32; shift += bits, depth++)
            FOR_EACH_LINE panel->bits[depth][line] = words[word * pitch + line] >> shift << (32 - bits);
    if (type == E_F16 || type == E_E5M2) decode_floats(panel, depth * PANEL, E_F16, sign);
    else if (type == E_E4M3) decode_floats(panel, depth * PANEL, E_E4M3, sign);
    else if (type <= E_TF32) decode_floats(panel, depth * PANEL, E_TF32, sign);
    else if (type == E_S8)
        for (int k = 0; k < depth; k++) FOR_EACH_LINE panel->integers[k][line] >>= 24;
    else if (type == E_U8)
        for (int k = 0; k < depth; k++) FOR_EACH_LINE panel->bits[k][line] >>= 24;
}

static inline double double_power(int exponent) { return as_f64((uint64_t)(exponent + 1023) << 52); }

/* Adds one row's products to its sums, which are the bits of floats. */
SPECIALISED void fuse_row(uint32_t *restrict sums, const Panel *a, const Panel *b, const Factors *sparsity, int row, int depth,
                          bool is_half) {
    const int kept = depth > FUSED ? NARROW_BITS : KEPT_BITS;
    int top[PANEL], totals[2][PANEL];
    float unbounded[PANEL]; /* infinite or NaN exactly if the sum is */
    int places[2 * FUSED];
    FOR_EACH_DEPTH places[k] = sparsity ? sparsity->places[k][row] : k;
    FOR_EACH_LINE {
        unbounded[line] = as_f32(sums[line]);
        int highest = GREATER(exponent_of(unbounded[line], is_half ? -14 : -126), is_half ? -21 : -133);
        FOR_EACH_DEPTH highest = GREATER(highest, a->exponents[k][row] + b->exponents[places[k]][line]);
        top[line] = highest;
        totals[0][line] = (int)(unbounded[line] * double_power(kept - highest));
        totals[1][line] = 0; /* sixteen products could overflow one total */
    }
    if (a->is_moderate && b->is_moderate) {
        FOR_EACH_LINE {
            float scale = power_of_two(LESSER(kept - top[line], 127));
            FOR_EACH_DEPTH totals[k % 2][line] += (int)(a->floats[k][row] * b->floats[places[k]][line] * scale);
        }
    } else
        for (int k = 0; k < depth; k++) FOR_EACH_LINE {
            double product = (double)a->floats[k][row] * b->floats[sparsity ? sparsity->places[k][row] : k][line];
            unbounded[line] += (float)(fabs(product) <= DBL_MAX ? 0 : product);
            totals[k % 2][line] += (int)(product * double_power(kept - top[line]));
        }
    FOR_EACH_LINE {
        double sum = ((double)totals[0][line] + totals[1][line]) * double_power(top[line] - kept);
        uint32_t bits = is_half ? f32_bits(round_to_f16(sum)) : f32_bits(cut_to_f32(sum));
        if (kept == NARROW_BITS) bits &= UINT32_MAX << (23 - NARROW_BITS);
        sums[line] = fabsf(unbounded[line]) <= FLT_MAX ? bits : f32_bits(canonical(unbounded[line]));
    }
}

SPECIALISED void fuse_panel(uint32_t (*sums)[PANEL], const Panel *a, const Panel *b, const Factors *sparsity, int depth, bool is_half) {
    for (int row = 0; row < WARP_ROWS; row++)
        if (sparsity) fuse_row(sums[row], a, b, sparsity, row, depth, is_half);
        else fuse_row(sums[row], a, b, NULL, row, depth, is_half);
}

static void add_integer_row(uint32_t *restrict sums, const Panel *a, const Panel *b, const Factors *sparsity, int row,
                            const WarpgroupProduct *product) {
    const int depth = 4 * LINE_WORDS;
    int32_t totals[PANEL] = {0}, places[4 * LINE_WORDS];
    FOR_EACH_DEPTH places[k] = sparsity ? sparsity->places[k][row] : k;
    if (product->a_type == E_B1)
        for (int k = 0; k < LINE_WORDS; k++) FOR_EACH_LINE totals[line] += count_ones_32(a->bits[k][row] & b->bits[k][line]);
    else
        FOR_EACH_LINE FOR_EACH_DEPTH totals[line] += a->integers[k][row] * b->integers[places[k]][line];
    if (product->saturates) FOR_EACH_LINE sums[line] = saturate_s32((int64_t)(int32_t)sums[line] + totals[line]);
    else FOR_EACH_LINE sums[line] += totals[line];
}

static void add_panel(uint32_t (*sums)[PANEL], const Panel *a, const Panel *b, const Factors *sparsity,
                      const WarpgroupProduct *product) {
    const bool is_narrow = product->a_type >= E_E4M3;
    if (product->sum_type == E_S32)
        for (int row = 0; row < WARP_ROWS; row++) add_integer_row(sums[row], a, b, sparsity, row, product);
    else if (product->sum_type == E_F16 && is_narrow) fuse_panel(sums, a, b, sparsity, 2 * FUSED, true);
    else if (product->sum_type == E_F16) fuse_panel(sums, a, b, sparsity, FUSED, true);
    else if (is_narrow) fuse_panel(sums, a, b, sparsity, 2 * FUSED, false);
    else if (product->a_type == E_TF32) fuse_panel(sums, a, b, sparsity, FUSED / 2, false);
    else fuse_panel(sums, a, b, sparsity, FUSED, false);
}

/* Between a panel's eight registers and its rows. */
SPECIALISED void move_sums(uint32_t (*rows)[PANEL], uint32_t (*registers)[WARP], bool to_rows) {
    for (int index = 0; index < 8; index++)
        for (int line = 0; line < TILE; line++) {
            uint32_t *in_row = &rows[index / 2 % 2 * TILE + line][index / 4 * TILE + index % 2 * PARTS];
            uint32_t *in_register = &registers[index][line * PARTS];
            memcpy(to_rows ? in_row : in_register, to_rows ? in_register : in_row, PARTS * sizeof *in_row);
        }
}

void AT_LEVEL(multiply_warpgroup)(const WarpgroupProduct *product, WarpgroupOperands *operands) {
    const bool is_sparse = product->selector >= 0, is_half = product->sum_type == E_F16;
    const int bits = element_bits(product->a_type);
    uint32_t rows[WARP_ROWS][PANEL], widened[8][WARP];
    Factors sparsity;
    Panel a, b;
    if (is_sparse) {
        sparsity.depth = LINE_WORDS * 32 / bits;
        find_places(&sparsity, &(MatrixProduct){.a_count = 4, .selector = product->selector}, operands->metadata, bits);
    }
    decode(&a, operands->a[0], WARP_ROWS, LINE_WORDS, product->a_type, product->negates ? F32_SIGN : 0);
    for (int first = 0; first < product->columns; first += PANEL) {
        uint32_t(*registers)[WARP] = operands->sums + first / (is_half ? 4 : 2);
        for (int index = 0; index < 8 * is_half; index++)
            for (int lane = 0; lane < WARP; lane++)
                widened[index][lane] = f32_bits(from_f16(registers[index / 2][lane] >> index % 2 * 16));
        move_sums(rows, is_half ? widened : registers, true);
        decode(&b, operands->b[0] + first, MOST_COLUMNS, LINE_WORDS << is_sparse, product->b_type, 0);
        add_panel(rows, &a, &b, is_sparse ? &sparsity : NULL, product);
        move_sums(rows, is_half ? widened : registers, false);
        for (int pair = 0; pair < 4 * is_half; pair++)
            for (int lane = 0; lane < WARP; lane++)
                registers[pair][lane] =
                    to_f16(as_f32(widened[2 * pair][lane]), RN) | to_f16(as_f32(widened[2 * pair + 1][lane]), RN) << 16;
    }
}
