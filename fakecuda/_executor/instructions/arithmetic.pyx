"""Runs the entries of the lane table: once if the sources are uniform, and otherwise as a SIMD loop."""

from libc.stdint cimport uint32_t

from fakecuda._executor.native cimport LANES, ROUND_NEAREST, UNIFORM, Register, mask_first, mask_next, set_rounding
from fakecuda._executor.state.operands cimport (
    is_kept, lane_value, merge_scratch, own_row, set_lane, set_row, set_uniform, with_lanes
)


cdef const Record *_lane_by_lane(Group group, const Record *record) noexcept nogil:
    """For the entries that have no SIMD form."""
    cdef Register *out = &group.registers[record.result]
    cdef Register[4] views  # copies, since the result may be a source that lies in memory
    cdef int index, forms = UNIFORM, lane = mask_first(&group.active)
    for index in range(4):
        views[index] = group.registers[record.sources[index if <uint32_t>index < record.source_count else 0]]
        forms &= views[index].form
    if forms and not is_kept(group, out):
        set_uniform(out, record.scalar(views[0].base, views[1].base, views[2].base, views[3].base))
        return record + 1
    for index in range(4):
        with_lanes(group, &views[index])
    own_row(group, out)
    while lane >= 0:
        set_lane(out, lane, record.scalar(
            lane_value(views, lane), lane_value(views + 1, lane), lane_value(views + 2, lane),
            lane_value(views + 3, lane)
        ))
        lane = mask_next(&group.active, lane)
    return record + 1


cdef const Record *_apply_and_merge(Group group, const Record *record) noexcept nogil:
    cdef Register *out = &group.registers[record.result]
    cdef const uint32_t *slots = &record.sources[0]
    cdef Register *registers = group.registers
    cdef uint32_t index
    for index in range(record.source_count):
        with_lanes(group, &registers[slots[index]])
    record.loop(
        group.scratch, &registers[slots[0]], &registers[slots[1]], &registers[slots[2]], &registers[slots[3]],
        group.active.warps
    )
    merge_scratch(group, out)
    return record + 1


cdef inline const Record *_apply(Group group, const Record *record, int arity) noexcept nogil:
    cdef Register *out = &group.registers[record.result]
    cdef Register *a = &group.registers[record.sources[0]]
    cdef Register *b = &group.registers[record.sources[1]] if arity > 1 else a
    cdef Register *c = &group.registers[record.sources[2]] if arity > 2 else a
    cdef Register *d = &group.registers[record.sources[3]] if arity > 3 else a
    cdef int forms = a.form & b.form & c.form & d.form
    if is_kept(group, out):
        return _apply_and_merge(group, record)
    if forms & UNIFORM:
        set_uniform(out, record.scalar(a.base, b.base, c.base, d.base))
        return record + 1
    if not forms & LANES:
        with_lanes(group, a)
        with_lanes(group, b)
        with_lanes(group, c)
        with_lanes(group, d)
    record.loop(out.row, a, b, c, d, group.active.warps)
    set_row(out)
    return record + 1


cdef const Record *unary(Group group, const Record *record) noexcept nogil:
    return _apply(group, record, 1)


cdef const Record *binary(Group group, const Record *record) noexcept nogil:
    return _apply(group, record, 2)


cdef const Record *ternary(Group group, const Record *record) noexcept nogil:
    return _apply(group, record, 3)


cdef const Record *_general(Group group, const Record *record) noexcept nogil:
    return _apply(group, record, record.source_count) if record.loop != NULL else _lane_by_lane(group, record)


cdef const Record *_rounded(Group group, const Record *record) noexcept nogil:
    set_rounding(record.arguments[0])
    _general(group, record)
    set_rounding(ROUND_NEAREST)
    return record + 1


cdef void set_lane_handler(Record *record, const LaneFunction *function) noexcept:
    cdef Handler[5] by_arity = [_general, unary, binary, ternary, _general]
    record.arguments[0] = function.rounding
    if function.rounding != ROUND_NEAREST:
        record.handler = _rounded
    else:
        record.handler = by_arity[record.source_count if function.loop != NULL else 0]
