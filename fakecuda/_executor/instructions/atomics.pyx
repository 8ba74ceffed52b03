"""Atomic operations. Lanes take their turns in order, and only global memory needs the processor's atomics."""

from libc.stdint cimport int32_t, uint32_t, uint64_t

from fakecuda._executor.instructions.addressing cimport (
    FAULTED, SCALE, SCATTERED, SINGLE, SIZE, UPDATE, Pattern, displaced, lane_pointer, resolve
)
from fakecuda._executor.native cimport (
    BYTE_OFFSETS, ELEMENT_INDICES, WARP, Addresses, Register, add_to_word, load_word, lock, lowest_bit, mask_first,
    mask_next, memory_fence, replace_word, store_word, unlock
)
from fakecuda._executor.state.group cimport Group, Record, interrupted
from fakecuda._executor.state.handlers cimport register_handler
from fakecuda._executor.state.operands cimport lane_value, merge_scratch, own_row, result, set_lane, source, warp_lanes

cdef enum:  # the arguments after those of every access
    IS_INTEGER_SUM = 3
    WIDTH = 4  # of the whole vector, for its first element


cdef struct Operands:
    const Register *first
    const Register *second
    Register olds  # only its row and its width are used


cdef inline uint64_t _combine(const Record *record, const Operands *operands, uint64_t old, int lane) noexcept nogil:
    cdef uint64_t value = lane_value(operands.first, lane)
    if record.arguments[IS_INTEGER_SUM]:
        value += old
    else:
        value = record.scalar(old, value, lane_value(operands.second, lane), 0)
    return value & (~0ULL >> (64 - 8 * record.arguments[SIZE]))


cdef bint _on_one_word(Group group, const Record *record, Operands *operands, char *address) noexcept nogil:
    """All lanes' updates become one. Returns whether the word changed."""
    cdef int size = record.arguments[SIZE], lane
    cdef uint64_t old, value
    while True:
        old = value = load_word(address, size)
        lane = mask_first(&group.active)
        while lane >= 0:
            set_lane(&operands.olds, lane, value)
            value = _combine(record, operands, value, lane)
            lane = mask_next(&group.active, lane)
        if value == old:
            memory_fence(False)
            return False
        if replace_word(address, size, old, value):
            return True


cdef bint _on_many_words(
    Group group, const Record *record, Operands *operands, Pattern pattern, const Addresses *found
) noexcept nogil:
    cdef int size = record.arguments[SIZE], lane = mask_first(&group.active)
    cdef uint64_t old, value
    cdef bint changed = False
    cdef char *address
    while lane >= 0:
        address = lane_pointer(group, pattern, found, lane)
        if record.arguments[IS_INTEGER_SUM] and not found.is_private:
            value = lane_value(operands.first, lane)
            old = add_to_word(address, size, value)
            value += old
        else:
            old = load_word(address, size)
            value = _combine(record, operands, old, lane)
            if found.is_private:
                store_word(address, size, value)
            elif value != old and not replace_word(address, size, old, value):
                continue
        changed |= value != old
        set_lane(&operands.olds, lane, old)
        lane = mask_next(&group.active, lane)
    memory_fence(False)
    return changed


cdef inline void _add_to_counter(char *address, uint32_t value, bint is_private) noexcept nogil:
    if is_private:
        (<uint32_t *>address)[0] += value
    else:
        add_to_word(address, 4, value)


cdef inline void _add_to_counters(
    Group group, const Register *addends, const Addresses *found, bint is_private
) noexcept nogil:
    """32-bit sums whose old values nobody reads: a histogram."""
    cdef const uint32_t *values
    cdef const uint32_t *offsets
    cdef const char *base = found.base
    cdef uint64_t scale = 1 if is_private else found.scale
    cdef uint32_t lanes
    cdef int warp, lane
    for warp in range(group.warp_count):
        values, offsets = <const uint32_t *>warp_lanes(addends, warp), <const uint32_t *>found.offsets + warp * WARP
        lanes = group.active.lanes[warp]
        if lanes == 0xFFFFFFFFU:
            for lane in range(WARP):
                _add_to_counter(displaced(base, offsets[lane] * scale), values[lane], is_private)
            continue
        while lanes:
            lane = lowest_bit(lanes)
            _add_to_counter(displaced(base, offsets[lane] * scale), values[lane], is_private)
            lanes &= lanes - 1


cdef inline bint _is_histogram(const Record *record, Pattern pattern, const Addresses *found) noexcept nogil:
    if pattern != SCATTERED or record.result_count or not record.arguments[IS_INTEGER_SUM]:
        return False
    return record.arguments[SIZE] == 4 and (
        found.scattering == BYTE_OFFSETS or (found.scattering == ELEMENT_INDICES and not found.is_private)
    )


cdef const Record *_atomic(Group group, const Record *record) noexcept nogil:
    cdef Addresses found
    cdef Pattern pattern = resolve(group, record, record.arguments[WIDTH], UPDATE, &found)
    cdef Operands operands
    if pattern == FAULTED:
        return interrupted()
    operands.first = source(group, record, 1)
    operands.second = source(group, record, record.source_count - 1 - (record.arguments[SCALE] != 0))
    operands.olds.row, operands.olds.bytes = group.scratch, operands.first.bytes
    if pattern == SINGLE:
        group.block.side_effects += _on_one_word(group, record, &operands, found.base)
    elif _is_histogram(record, pattern, &found):
        if found.is_private:
            _add_to_counters(group, operands.first, &found, True)
        else:
            _add_to_counters(group, operands.first, &found, False)
        group.block.side_effects += 1
    else:
        group.block.side_effects += _on_many_words(group, record, &operands, pattern, &found)
    if record.result_count:
        merge_scratch(group, result(group, record, 0))
    return record + 1


cdef int32_t _wide_lock = 0  # not every host has a 16-byte compare-and-swap


cdef const Record *_atomic_128(Group group, const Record *record) noexcept nogil:
    """The sources are the address, for a compare-and-swap the halves to expect, and the halves to store."""
    cdef Addresses found
    cdef Pattern pattern = resolve(group, record, 16, UPDATE, &found)
    cdef int lane = mask_first(&group.active), last = record.source_count - 2, half
    cdef uint64_t[2] old
    cdef uint64_t *words
    cdef bint matches
    if pattern == FAULTED:
        return interrupted()
    while lane >= 0:
        words = <uint64_t *>lane_pointer(group, pattern, &found, lane)
        matches = True
        lock(&_wide_lock)
        for half in range(2):
            old[half] = words[half]
            matches &= last == 1 or old[half] == lane_value(source(group, record, 1 + half), lane)
        for half in range(2 * matches):
            words[half] = lane_value(source(group, record, last + half), lane)
        unlock(&_wide_lock)
        for half in range(2):
            set_lane(own_row(group, result(group, record, half)), lane, old[half])
        group.block.side_effects += matches
        lane = mask_next(&group.active, lane)
    return record + 1


register_handler("atomic", _atomic)
register_handler("atomic_128", _atomic_128)
