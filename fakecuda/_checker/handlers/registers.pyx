"""Carries undefined bits, and where they came from, through the instructions that compute."""

from libc.stdint cimport uint64_t

from fakecuda._checker.shadow.state cimport (
    AND, BITWISE, COMPUTED, EQUALITY, MOVE, OR, PRODUCT, SUM, Taint, active_lanes, block_of, low_bits, report,
    set_taint, taint_of, warp_of
)
from fakecuda._executor.native cimport lowest_bit
from fakecuda._executor.state.group cimport Group, Record
from fakecuda._executor.state.handlers cimport register_handler
from fakecuda._executor.state.operands cimport lane_value, source

cdef enum:
    SOURCES = 4


cdef struct Recipe:
    # The first argument of a "check.compute", unpacked.
    int rule
    bint computes
    bint cancels  # a subtraction that takes its second source out of a sum again
    bint has_halves  # each half of the result comes from the same half of the sources
    int data  # a bit for each source that a MOVE moves; the others are controls, such as a shift count
    int constants  # likewise
    uint64_t result_mask
    uint64_t masks[SOURCES]


cdef void require_defined(
    BlockWatch *block, WarpWatch *warp, uint32_t slot, uint32_t lanes, int problem, uint32_t site
) noexcept nogil:
    """Afterwards the lanes count as defined, so that one bad value is one finding."""
    cdef int lane
    lanes &= warp.tainted[slot] & ~warp.in_tainted_branch
    while lanes:
        lane = lowest_bit(lanes)
        report(block, problem, site, taint_of(warp, slot, lane).origin >> 1, warp.first_thread + lane)
        warp.tainted[slot] &= ~(1U << lane)
        lanes &= lanes - 1


cdef inline uint64_t _upwards(uint64_t bits) noexcept nogil:
    return bits | -bits


cdef uint64_t _moved(const Record *record, const Recipe *recipe, const uint64_t *bits, uint64_t *values) noexcept nogil:
    cdef int index
    for index in range(SOURCES):
        if recipe.data >> index & 1:
            values[index] = bits[index]
    return record.scalar(values[0], values[1], values[2], values[3])


cdef Taint _apply(const Record *record, const Recipe *recipe, Taint *taints, uint64_t *values) noexcept nogil:
    cdef uint64_t[SOURCES] bits
    cdef uint64_t union_ = 0, has_undefined_control = 0, found
    cdef uint32_t origin = 0
    cdef bint computes = recipe.computes
    cdef int index
    for index in range(SOURCES - 1, -1, -1):
        bits[index] = taints[index].bits & recipe.masks[index]
        values[index] &= recipe.masks[index]
        union_ |= bits[index]
        if bits[index]:
            origin = taints[index].origin | (origin & COMPUTED)
            has_undefined_control |= not recipe.data >> index & 1
    if not union_ or (recipe.cancels and bits[0] and bits[1]):
        return Taint(0, 0)
    if recipe.rule == MOVE and not has_undefined_control:
        if recipe.masks[2] == 1 and bits[0] and bits[1]:  # a selection between two undefined values
            origin = taints[1 - values[2]].origin
        found = _moved(record, recipe, bits, values)
    elif recipe.rule == AND:
        found = (bits[0] & (bits[1] | values[1])) | (bits[1] & values[0])
    elif recipe.rule == OR:
        found = (bits[0] & (bits[1] | ~values[1])) | (bits[1] & ~values[0])
        # Fields that are packed side by side do not overlap.
        computes = not recipe.constants and (bits[0] & (bits[1] | values[1]) or bits[1] & values[0])
    elif recipe.rule == BITWISE:
        found = union_
    elif recipe.rule == SUM:
        found = _upwards(union_)
    elif recipe.rule == PRODUCT:
        found = _upwards(union_ if bits[0] | values[0] and bits[1] | values[1] else bits[2])
    elif recipe.rule == EQUALITY and (values[0] ^ values[1]) & ~union_:
        found = 0
    elif recipe.has_halves:
        found, computes = 0xFFFFULL * (union_ & 0xFFFF != 0) | 0xFFFF0000ULL * (union_ >> 16 != 0), True
    else:
        found, computes = ~0ULL, True
    return Taint(found & recipe.result_mask, origin | COMPUTED * computes)


cdef void _propagate(Group group, const Record *record, WarpWatch *warp, uint32_t lanes) noexcept nogil:
    cdef uint64_t packed = record.arguments[0]
    cdef uint32_t out = record.arguments[1], index
    cdef Taint[SOURCES] taints
    cdef uint64_t[SOURCES] values
    cdef Recipe recipe
    cdef Taint found
    cdef int lane
    recipe.rule, recipe.computes = packed & 7, packed >> 3 & 1
    recipe.data, recipe.constants = packed >> 4 & 15, packed >> 8 & 15
    recipe.cancels = packed >> 12 & 1
    recipe.has_halves = packed >> 13 & 1
    recipe.result_mask = low_bits(packed >> 16 & 0xFF)
    for index in range(SOURCES):
        recipe.masks[index] = low_bits(packed >> (24 + 8 * index) & 0xFF)
    while lanes:
        lane = lowest_bit(lanes)
        for index in range(SOURCES):
            taints[index] = taint_of(warp, record.arguments[2 + index], lane)
            values[index] = lane_value(source(group, record, index), lane) if index < record.source_count else 0
        found = _apply(record, &recipe, taints, values)
        warp.tainted[out] &= ~(1U << lane)
        set_taint(warp, out, lane, found.bits, found.origin)
        lanes &= lanes - 1


cdef const Record *_compute(Group group, const Record *record) noexcept nogil:
    """Before its instruction, with the same sources. The arguments are a recipe, the result's slot and theirs."""
    cdef WarpWatch *warp = warp_of(group)
    cdef uint32_t *tainted = warp.tainted
    cdef uint32_t active = active_lanes(group)
    cdef uint32_t lanes = active & (
        tainted[record.arguments[2]] | tainted[record.arguments[3]]
        | tainted[record.arguments[4]] | tainted[record.arguments[5]]
    )
    tainted[record.arguments[1]] &= ~active | lanes
    if lanes:
        _propagate(group, record, warp, lanes)
    return record + 1


cdef const Record *_define(Group group, const Record *record) noexcept nogil:
    """The arguments are the first slot and the one after the last."""
    cdef uint32_t *tainted = warp_of(group).tainted
    cdef uint32_t slot
    for slot in range(<uint32_t>record.arguments[0], <uint32_t>record.arguments[1]):
        tainted[slot] &= ~active_lanes(group)
    return record + 1


cdef const Record *_undefine(Group group, const Record *record) noexcept nogil:
    """The arguments are a site and a slot."""
    cdef uint32_t lanes = active_lanes(group)
    while lanes:
        set_taint(warp_of(group), record.arguments[1], lowest_bit(lanes), ~0ULL, record.arguments[0] << 1)
        lanes &= lanes - 1
    return record + 1


cdef const Record *_require(Group group, const Record *record) noexcept nogil:
    """The arguments are a site, the slot of a value that must be defined, and the problem if it is not."""
    cdef WarpWatch *warp = warp_of(group)
    cdef uint32_t slot = record.arguments[1]
    if warp.tainted[slot]:
        require_defined(block_of(group), warp, slot, active_lanes(group), record.arguments[2], record.arguments[0])
    return record + 1


register_handler("check.compute", _compute)
register_handler("check.define", _define)
register_handler("check.undefine", _undefine)
register_handler("check.require", _require)
