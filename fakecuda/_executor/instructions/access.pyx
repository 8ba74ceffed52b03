"""Loads and stores. A vector access has a result or a source for each element."""

from libc.stdint cimport int8_t, int16_t, int32_t, int64_t, uint32_t, uint64_t

from fakecuda._executor.instructions.addressing cimport (
    FAULTED, OFFSET, READ, SCALE, SCATTERED, SINGLE, SIZE, SPACE, STRIDED, UNRELATED, WRITE, Pattern, displaced,
    resolve, resolve_apart, try_resolve
)
from fakecuda._executor.native cimport (
    LANES, S8, WARP, Addresses, Geometry, Mask, Register, load_word, lowest_bit, mask_first, mask_next, memory_fence,
    store_word
)
from fakecuda._executor.state.grid cimport LOCAL
from fakecuda._executor.state.group cimport Group, interrupted
from fakecuda._executor.state.handlers cimport register_handler
from fakecuda._executor.state.operands cimport (
    begin_result, end_result, is_kept, lane_value, own_row, result, set_lane, set_row, set_uniform, source
)

cdef enum:  # the arguments of a load
    IS_SIGNED = 3
    DISTANCE = 3  # of a spaced load: the bytes from one result to the next
    MAY_BORROW = 4  # a bit for each result

cdef Mask _first_warp
_first_warp.warps = 1


cdef inline uint64_t _read(const char *address, int size, bint is_signed) noexcept nogil:
    cdef uint64_t value = load_word(address, size)
    if is_signed and size < 4:
        return <uint64_t><int8_t>value if size == 1 else <uint64_t><int16_t>value
    return value


cdef inline bint _view(Group group, const Addresses *found, Register *out, int element, bint may_borrow) noexcept nogil:
    """Avoid filling the row of `out`: point it at memory if that is laid out like a row, or load one warp for all."""
    cdef const Geometry *geometry = &group.geometry
    cdef int64_t stride = found.step[1] if geometry.run_axis else found.step[0] * WARP
    if geometry.run_axis < 0 or group.active.warps & ~geometry.warps_in_runs:
        return False
    if may_borrow and geometry.run == WARP and found.step[0] == out.bytes and stride == <int32_t>stride:
        out.lanes = found.base
    elif stride == 0:
        out.lanes = out.row - out.row_stride
        group.simd.load_affine[element](<char *>out.lanes, found, &_first_warp)
    else:
        return False
    out.stride, out.form = stride, LANES
    return True


cdef void _load_one_by_one(Group group, Register *out, int64_t offset, int size, bint is_signed) noexcept nogil:
    cdef int lane = mask_first(&group.active)
    own_row(group, out)
    while lane >= 0:
        set_lane(out, lane, _read(<char *>group.pointers[lane] + offset, size, is_signed))
        lane = mask_next(&group.active, lane)


cdef inline bint _has_quads(Pattern pattern, Addresses *found) noexcept nogil:
    """Whether four words that lie together are best moved together."""
    if pattern == STRIDED:
        found.offsets = NULL
    return pattern == SCATTERED or (pattern == STRIDED and found.step[0] != 0 and found.step[0] != 4)


cdef bint _load_quads(Group group, const Record *record, const Addresses *found) noexcept nogil:
    cdef char *rows[4]
    cdef int index
    for index in range(4):
        if is_kept(group, result(group, record, index)):
            return False
        rows[index] = result(group, record, index).row
    group.simd.load_quads(rows, found, &group.active)
    for index in range(4):
        set_row(result(group, record, index))
    return True


cdef inline void _load_resolved(
    Group group, const Record *record, Pattern pattern, Addresses *found, int size, uint32_t count, int64_t distance
) noexcept nogil:
    cdef bint is_signed = size < 4 and record.arguments[IS_SIGNED], may_borrow
    cdef int element = lowest_bit(size) + S8 * is_signed
    cdef Register *out
    cdef uint32_t index
    if size == count == distance == 4 and _has_quads(pattern, found) and _load_quads(group, record, found):
        return
    for index in range(count):
        out = result(group, record, index) if index else &group.registers[record.result]
        may_borrow = record.arguments[MAY_BORROW] >> index & 1 and size == out.bytes
        if pattern == UNRELATED:
            _load_one_by_one(group, out, index * distance, size, is_signed)
            continue
        if pattern == SCATTERED:
            group.simd.gather[found.scattering][element](begin_result(group, out), found, &group.active)
            end_result(group, out)
        elif pattern == SINGLE and not is_kept(group, out):
            set_uniform(out, _read(found.base, size, is_signed))
        elif is_kept(group, out) or not _view(group, found, out, element, may_borrow):
            group.simd.load_affine[element](begin_result(group, out), found, &group.active)
            end_result(group, out)
        found.base = displaced(found.base, distance)


cdef inline const Record *_load_elements(Group group, const Record *record, int size, uint32_t count) noexcept nogil:
    cdef Addresses found
    cdef Pattern pattern = resolve(group, record, size * count, READ, &found)
    if pattern == FAULTED:
        return interrupted()
    _load_resolved(group, record, pattern, &found, size, count, size)
    return record + 1


cdef const Record *_load(Group group, const Record *record) noexcept nogil:
    return _load_elements(group, record, record.arguments[SIZE], record.result_count)


cdef const Record *_load_word(Group group, const Record *record) noexcept nogil:
    return _load_elements(group, record, 4, 1)


cdef const Record *_load_byte(Group group, const Record *record) noexcept nogil:
    return _load_elements(group, record, 1, 1)


cdef const Record *_load_double_word(Group group, const Record *record) noexcept nogil:
    return _load_elements(group, record, 8, 1)


cdef const Record *_load_four_words(Group group, const Record *record) noexcept nogil:
    return _load_elements(group, record, 4, 4)


cdef inline const Record *_load_spaced_elements(Group group, const Record *record, int size) noexcept nogil:
    cdef int64_t distance = record.arguments[DISTANCE]
    cdef uint32_t count = record.result_count, index
    cdef Addresses found
    cdef Pattern pattern = try_resolve(group, record, size, distance * (count - 1) + size, READ, &found)
    if pattern != UNRELATED:
        _load_resolved(group, record, pattern, &found, size, count, distance)
        return record + 1
    for index in range(count):
        if resolve_apart(group, record, record.arguments[OFFSET] + index * distance, size, READ) == FAULTED:
            return interrupted()
        _load_one_by_one(group, result(group, record, index), 0, size, False)
    return record + 1


cdef const Record *_spaced_load(Group group, const Record *record) noexcept nogil:
    """Several loads that a pass has merged. No result is one of its sources."""
    if record.arguments[SIZE] == 4:
        return _load_spaced_elements(group, record, 4)
    return _load_spaced_elements(group, record, 8)


cdef inline const Record *_store_elements(Group group, const Record *record, int size, int count) noexcept nogil:
    cdef Addresses found
    cdef Pattern pattern = resolve(group, record, size * count, WRITE, &found)
    cdef const Register *values
    cdef const Register *quad[4]
    cdef int index, lane
    if pattern == FAULTED:
        return interrupted()
    group.block.side_effects += record.arguments[SPACE] != LOCAL
    if size == count == 4 and _has_quads(pattern, &found):
        for index in range(4):
            quad[index] = source(group, record, 1 + index)
        group.simd.store_quads(&found, quad, &group.active)
        return record + 1
    for index in range(count):
        values = source(group, record, 1 + index)
        if pattern == SINGLE:
            store_word(found.base, size, lane_value(values, mask_first(&group.active)))
        elif pattern == UNRELATED:
            lane = mask_first(&group.active)
            while lane >= 0:
                store_word(<char *>group.pointers[lane] + index * size, size, lane_value(values, lane))
                lane = mask_next(&group.active, lane)
            continue
        elif pattern == SCATTERED:
            group.simd.scatter[found.scattering][lowest_bit(size)](&found, values, &group.active)
        else:
            group.simd.store_affine[lowest_bit(size)](&found, values, &group.active)
        found.base = displaced(found.base, size)
    return record + 1


cdef inline int _value_count(const Record *record) noexcept nogil:
    return record.source_count - 1 - (record.arguments[SCALE] != 0)


cdef const Record *_store(Group group, const Record *record) noexcept nogil:
    return _store_elements(group, record, record.arguments[SIZE], _value_count(record))


cdef const Record *_store_word(Group group, const Record *record) noexcept nogil:
    return _store_elements(group, record, 4, 1)


cdef void specialise_access(Record *record) noexcept:
    """Most accesses are of one element, and a handler that knows its size is much shorter."""
    if record.handler == _load and record.arguments[SIZE] == 4 and record.result_count in (1, 4):
        record.handler = _load_word if record.result_count == 1 else _load_four_words
    elif record.handler == _load and record.arguments[SIZE] in (1, 8) and record.result_count == 1:
        record.handler = _load_byte if record.arguments[SIZE] == 1 else _load_double_word
    elif record.handler == _store and record.arguments[SIZE] == 4 and _value_count(record) == 1:
        record.handler = _store_word


cdef const Record *_fence(Group group, const Record *record) noexcept nogil:
    memory_fence(record.arguments[0])
    return record + 1


register_handler("load", _load)
register_handler("spaced_load", _spaced_load)
register_handler("store", _store)
register_handler("fence", _fence)
