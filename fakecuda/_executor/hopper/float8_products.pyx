"""A whole product of 8-bit floats with the arithmetic of wgmma, for the math libraries."""

from libc.stdint cimport uint32_t
from libc.string cimport memset

from fakecuda._executor.cpu import cpu_level


cdef extern from "warpgroup.h" nogil:
    enum: WARP_ROWS, MOST_COLUMNS, LINE_WORDS
    ctypedef enum MatrixElement: E_E4M3, E_E5M2, E_F32
    ctypedef struct WarpgroupProduct:
        MatrixElement a_type, b_type, sum_type
        int columns, selector
    ctypedef struct WarpgroupOperands:
        uint32_t a[8][16]
        uint32_t b[16][256]
        uint32_t sums[128][32]
    void multiply_warpgroup(const char *level, const WarpgroupProduct *product, WarpgroupOperands *operands)

ctypedef const uint32_t[:, ::1] Words


cdef void _promote(WarpgroupOperands *operands, int columns, float *sums, Py_ssize_t pitch) noexcept nogil:
    """Adds the registers to a tile of floats, and clears them."""
    cdef int index, lane, row, column
    for index in range(columns // 2):
        for lane in range(32):
            row, column = index // 2 % 2 * 8 + lane // 4, index // 4 * 8 + index % 2 * 4 + lane % 4
            sums[column * pitch + row] += (<float *>operands.sums[index])[lane]
    memset(operands.sums, 0, sizeof(operands.sums))


def add_product(Words a, bint a_is_e5m2, Words b, bint b_is_e5m2, Py_ssize_t interval, float[:, ::1] sums):
    """`a` and `b` are [word, line], and `sums` is [line of b, line of a]. A word has four elements.

    The lines are multiples of 16, and the words of 8. The narrow sums are added to `sums` after `interval` words.
    """
    cdef bytes level_name = cpu_level().encode()
    cdef const char *level = level_name
    cdef WarpgroupProduct product
    cdef WarpgroupOperands operands
    cdef Py_ssize_t panel, tile, step, row, column, end, word, line, words = a.shape[0]
    memset(&product, 0, sizeof(product))
    memset(&operands, 0, sizeof(operands))
    product.a_type, product.b_type = E_E5M2 if a_is_e5m2 else E_E4M3, E_E5M2 if b_is_e5m2 else E_E4M3
    product.sum_type, product.selector = E_F32, -1
    with nogil:
        for panel in range((b.shape[1] + MOST_COLUMNS - 1) // MOST_COLUMNS):
            column = panel * MOST_COLUMNS
            product.columns = min(<Py_ssize_t>MOST_COLUMNS, b.shape[1] - column)
            for tile in range(a.shape[1] // WARP_ROWS):
                row = tile * WARP_ROWS
                for step in range(words // LINE_WORDS):
                    for word in range(LINE_WORDS):
                        for line in range(WARP_ROWS):
                            operands.a[word][line] = a[step * LINE_WORDS + word, row + line]
                        for line in range(product.columns):
                            operands.b[word][line] = b[step * LINE_WORDS + word, column + line]
                    multiply_warpgroup(level, &product, &operands)
                    end = (step + 1) * LINE_WORDS
                    if end % interval == 0 or end == words:
                        _promote(&operands, product.columns, &sums[column, row], sums.shape[1])
