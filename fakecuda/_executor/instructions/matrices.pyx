"""Tensor core instructions: mma, wmma, ldmatrix, stmatrix and movmatrix. csrc/simd/products.h has their arithmetic."""

from libc.stdint cimport uint16_t, uint32_t, uint64_t
from libc.string cimport memcpy

from fakecuda._executor.native cimport ROUND_NEAREST, WARP, MatrixElement, MatrixProduct, Register, set_rounding
from fakecuda._executor.state.group cimport Group, Record
from fakecuda._executor.state.handlers cimport register_handler
from fakecuda._executor.state.operands cimport own_row, result, source, warp_lanes

cdef extern from "lanes/narrow.h" nogil:
    enum:
        RN
    float from_f16(uint32_t bits)
    uint32_t to_f16(float value, int rounding)
    float as_f32(uint32_t bits)
    uint32_t f32_bits(float value)
    float canonical(float value)

cdef enum:
    MAX_SOURCES = 17  # the largest product of doubles, and the metadata
    MAX_RESULT_WORDS = 4  # of 64 bits, in each lane
    TILE = 8
    PARTS = 4

ctypedef const uint32_t *Lanes
# Computes one warp's results, whose rows follow each other in `out`.
ctypedef void (*WarpFunction)(Group group, const Record *record, const Lanes *sources, uint32_t *out) noexcept nogil


cdef inline const Record *_in_each_warp(Group group, const Record *record, WarpFunction compute) noexcept nogil:
    cdef Lanes[MAX_SOURCES] sources
    cdef uint64_t[WARP * MAX_RESULT_WORDS] out
    cdef uint32_t index
    cdef int warp
    for index in range(record.result_count):
        own_row(group, result(group, record, index))
    for warp in range(group.warp_count):
        if not group.active.lanes[warp]:
            continue
        for index in range(record.source_count):
            sources[index] = <Lanes>warp_lanes(source(group, record, index), warp)
        compute(group, record, sources, <uint32_t *>out)
        for index in range(record.result_count):
            _write(result(group, record, index), warp, group.active.lanes[warp], <const char *>out, index)
    return record + 1


cdef inline void _write(Register *value, int warp, uint32_t lanes, const char *rows, int index) noexcept nogil:
    cdef size_t size = value.bytes
    cdef char *row = value.row + warp * WARP * size
    cdef int lane
    rows += index * WARP * size
    if not ~lanes:
        memcpy(row, rows, WARP * size)
        return
    for lane in range(WARP):
        if lanes >> lane & 1:
            memcpy(row + lane * size, rows + lane * size, size)


cdef void _rows_to_tiles(Group group, const Record *record, const Lanes *words, uint32_t *tiles) noexcept nogil:
    cdef uint32_t row
    cdef int part
    for row in range(TILE * record.result_count):
        for part in range(PARTS):
            tiles[row * PARTS + part] = words[part][row]


cdef void _tiles_to_rows(Group group, const Record *record, const Lanes *tiles, uint32_t *words) noexcept nogil:
    cdef uint32_t row
    cdef int part
    for row in range(WARP):
        for part in range(PARTS):
            words[part * WARP + row] = tiles[row // TILE % record.source_count][row % TILE * PARTS + part]


cdef void _transpose(Group group, const Record *record, const Lanes *tiles, uint32_t *out) noexcept nogil:
    cdef uint16_t *to = <uint16_t *>out
    cdef uint32_t tile
    cdef int row, column
    for tile in range(record.result_count):
        for row in range(TILE):
            for column in range(TILE):
                to[(tile * TILE + row) * TILE + column] = (<const uint16_t *>tiles[tile])[column * TILE + row]


cdef inline MatrixProduct _product(const Record *record) noexcept nogil:
    cdef MatrixProduct product
    product.a_type, product.b_type = <MatrixElement>record.arguments[0], <MatrixElement>record.arguments[1]
    product.a_count, product.b_count, product.c_count = record.arguments[2], record.arguments[3], record.result_count
    product.mode, product.selector = record.arguments[4], record.arguments[5]
    return product


cdef void _floats(Group group, const Record *record, const Lanes *sources, uint32_t *d) noexcept nogil:
    cdef MatrixProduct product = _product(record)
    group.simd.multiply_floats(&product, <const void **>sources, d)


cdef void _integers(Group group, const Record *record, const Lanes *sources, uint32_t *d) noexcept nogil:
    cdef MatrixProduct product = _product(record)
    group.simd.multiply_integers(&product, <const void **>sources, d)


cdef void _doubles(Group group, const Record *record, const Lanes *sources, uint32_t *d) noexcept nogil:
    cdef MatrixProduct product = _product(record)
    set_rounding(product.mode)
    group.simd.multiply_doubles(&product, <const void **>sources, d)
    set_rounding(ROUND_NEAREST)


cdef inline float _half(const Lanes *registers, int lane, int index) noexcept nogil:
    return from_f16(registers[index // 2][lane] >> index % 2 * 16)


cdef inline float _factor(const Lanes *registers, int quad, int line, int k, bint is_across) noexcept nogil:
    """Lines 0-3 of A or B are in a quad of lanes, and lines 4-7 sixteen lanes later."""
    cdef int first = quad + line // 4 * 16
    return _half(registers, first + k, line % 4) if is_across else _half(registers, first + line % 4, k)


cdef inline int _wide_place(int row, int column) noexcept nogil:
    """Eight times the lane in the quad pair, plus the register, of an element of an f32 accumulator."""
    return (row // 4 * 16 + (row & 1) + (column & 2)) * 8 + (column & 5) + (row & 2)


cdef void _quad_pairs(Group group, const Record *record, const Lanes *sources, uint32_t *d) noexcept nogil:
    """Volta's m8n8k4. Later GPUs have no such instruction, and ptxas builds it from f32 arithmetic."""
    cdef bint a_by_columns = record.arguments[0], b_by_rows = not record.arguments[1]
    cdef bint is_c_wide = record.arguments[2], is_d_wide = record.arguments[3]
    cdef const Lanes *c = sources + 4
    cdef int quad, row, column, k, lane, place
    cdef float[4] terms
    cdef float start, total
    for quad in range(0, 16, 4):
        for row in range(TILE):
            lane = quad + row // 4 * 16 + row % 4
            for column in range(TILE):
                for k in range(4):  # a product of halves is exact
                    terms[k] = _factor(sources, quad, row, k, a_by_columns)
                    terms[k] *= _factor(sources + 2, quad, column, k, b_by_rows)
                place = _wide_place(row, column)
                start = as_f32(c[place % 8][quad + place // 8]) if is_c_wide else _half(c, lane, column)
                if is_d_wide:
                    total = start + ((((<float>0 + terms[0]) + terms[1]) + terms[2]) + terms[3])
                    d[place % 8 * WARP + quad + place // 8] = f32_bits(canonical(total))
                else:
                    total = (start + (terms[0] + terms[1])) + (terms[2] + terms[3])
                    (<uint16_t *>d)[(column // 2 * WARP + lane) * 2 + column % 2] = to_f16(total, RN)


cdef const Record *_run_rows_to_tiles(Group group, const Record *record) noexcept nogil:
    return _in_each_warp(group, record, _rows_to_tiles)


cdef const Record *_run_tiles_to_rows(Group group, const Record *record) noexcept nogil:
    return _in_each_warp(group, record, _tiles_to_rows)


cdef const Record *_run_transpose(Group group, const Record *record) noexcept nogil:
    return _in_each_warp(group, record, _transpose)


cdef const Record *_run_floats(Group group, const Record *record) noexcept nogil:
    return _in_each_warp(group, record, _floats)


cdef const Record *_run_integers(Group group, const Record *record) noexcept nogil:
    return _in_each_warp(group, record, _integers)


cdef const Record *_run_doubles(Group group, const Record *record) noexcept nogil:
    return _in_each_warp(group, record, _doubles)


cdef const Record *_run_quad_pairs(Group group, const Record *record) noexcept nogil:
    return _in_each_warp(group, record, _quad_pairs)


register_handler("matrices.rows_to_tiles", _run_rows_to_tiles)
register_handler("matrices.tiles_to_rows", _run_tiles_to_rows)
register_handler("matrices.transpose", _run_transpose)
register_handler("matrices.multiply_floats", _run_floats)
register_handler("matrices.multiply_integers", _run_integers)
register_handler("matrices.multiply_doubles", _run_doubles)
register_handler("matrices.multiply_quad_pairs", _run_quad_pairs)
