"""Branches, exits, and the yielding of lanes that poll."""

from libc.stdint cimport int32_t, uint32_t, uint64_t

from fakecuda._executor.native cimport (
    UNIFORM, WARP, Mask, Register, mask_equal, mask_first, mask_next, mask_remove, mask_select, mask_summarise,
    nanoseconds
)
from fakecuda._executor.state.grid cimport INVALID_PC
from fakecuda._executor.state.group cimport READY, YIELDED, Group, Record, interrupted, parked
from fakecuda._executor.state.handlers cimport register_handler
from fakecuda._executor.state.operands cimport lane_value, own_row, result, set_lane, source, warp_lanes

from fakecuda._ptx.machine import Cause

cdef enum:
    FUEL = 20000  # records between two looks at the clock
    # Lanes yield after two iterations in which nothing happened, or after 32 in which none of them left the loop.
    MAX_SPINS = 32
    IDLE_SPINS = 16


cdef inline const Record *_go(Group group, const Record *record, const Record *target) noexcept nogil:
    if target > record:
        return target
    group.fuel -= record - target + 1
    if group.fuel > 0:
        return target
    group.fuel = FUEL
    if not group.grid.is_time_up():
        return target
    group.park(target, &group.active, READY)
    return interrupted()


cdef const Record *_jump(Group group, const Record *record) noexcept nogil:
    return _go(group, record, record.target)


cdef inline void _find_taken(Group group, const Record *record, const Register *condition, Mask *taken) noexcept nogil:
    mask_select(taken, &group.active, <const uint32_t *>condition.row, <uint32_t>record.arguments[0] - 1)


cdef const Record *_branch(Group group, const Record *record) noexcept nogil:
    """The argument is the value of the condition for which lanes jump."""
    cdef const Register *condition = &group.registers[record.sources[0]]
    cdef Mask taken
    if condition.form & UNIFORM:
        return _go(group, record, record.target) if condition.base & 1 == <uint64_t>record.arguments[0] else record + 1
    _find_taken(group, record, condition, &taken)
    if not taken.warps:
        return record + 1
    if not mask_equal(&taken, &group.active):
        mask_remove(&group.active, &taken)
        if record.target > record:
            group.park(record.target, &taken, READY)
            return record + 1
        group.park(record + 1, &group.active, READY)
        group.active = taken
    return _go(group, record, record.target)


cdef const Record *_exit(Group group, const Record *record) noexcept nogil:
    mask_remove(&group.live, &group.active)
    group.block.side_effects += 1
    return parked()


cdef const Record *_exit_if(Group group, const Record *record) noexcept nogil:
    cdef const Register *condition = &group.registers[record.sources[0]]
    cdef Mask taken
    if condition.form & UNIFORM:
        return _exit(group, record) if condition.base & 1 == <uint64_t>record.arguments[0] else record + 1
    _find_taken(group, record, condition, &taken)
    if taken.warps:
        mask_remove(&group.live, &taken)
        mask_remove(&group.active, &taken)
        group.block.side_effects += 1
    return record + 1 if group.active.warps else parked()


cdef void _find_equal(Group group, const Register *values, uint32_t wanted, Mask *equal) noexcept nogil:
    cdef const uint32_t *lanes
    cdef uint32_t differing
    cdef int warp, lane
    equal[0] = group.active
    for warp in range(group.warp_count):
        lanes, differing = <const uint32_t *>warp_lanes(values, warp), 0
        for lane in range(WARP):
            differing |= lanes[lane] ^ wanted
        for lane in range(WARP if differing and equal.lanes[warp] else 0):
            equal.lanes[warp] &= ~(<uint32_t>(lanes[lane] != wanted) << lane)
    mask_summarise(equal)


cdef const Record *_switch(Group group, const Record *record) noexcept nogil:
    """brx.idx, and the return from a call."""
    cdef const Register *index = source(group, record, 0)
    cdef const int32_t *distances = <const int32_t *>record.operands + 1
    cdef const Record *target
    cdef uint64_t chosen
    cdef Mask same
    cdef int lane
    while True:
        lane = mask_first(&group.active)
        chosen = lane_value(index, lane)
        if chosen >= record.target_count:
            return group.fail(record, lane, INVALID_PC, "a jump past the end of its table, or a corrupted stack")
        target = record + distances[chosen]
        if index.form & UNIFORM:
            return _go(group, record, target)
        _find_equal(group, index, chosen, &same)
        if mask_equal(&same, &group.active):
            return _go(group, record, target)
        mask_remove(&group.active, &same)
        group.park(target, &same, READY)


cdef const Record *_poll(Group group, const Record *record) noexcept nogil:
    """The jump back in a loop that may be waiting for another thread."""
    if mask_equal(&group.active, &group.polling):
        group.spins += IDLE_SPINS if group.block.side_effects == group.side_effects_seen else 1
    else:
        group.polling = group.active
        group.spins = 0
    group.side_effects_seen = group.block.side_effects
    group.fuel -= record - record.target + 1
    if group.spins < MAX_SPINS and group.fuel > 0:
        return record.target
    group.spins = 0
    if group.fuel <= 0:
        group.fuel = FUEL
    group.park(record.target, &group.active, YIELDED)
    return parked()


_details = [cause.value[1].encode() for cause in Cause]
cdef const char *_detail_texts[32]
for _index, _detail in enumerate(_details):
    _detail_texts[_index] = _detail


cdef const Record *_fault(Group group, const Record *record) noexcept nogil:
    return group.fail(record, mask_first(&group.active), record.arguments[0], _detail_texts[record.arguments[1]])


cdef const Record *_clock(Group group, const Record *record) noexcept nogil:
    """A cycle is a nanosecond of the host's."""
    cdef Register *out = own_row(group, result(group, record, 0))
    cdef uint64_t now = nanoseconds(record.arguments[0])
    cdef int lane = mask_first(&group.active)
    while lane >= 0:
        set_lane(out, lane, now)
        lane = mask_next(&group.active, lane)
    group.block.side_effects += 1
    return record + 1


register_handler("jump", _jump)
register_handler("branch", _branch)
register_handler("exit", _exit)
register_handler("exit_if", _exit_if)
register_handler("switch", _switch)
register_handler("poll", _poll)
register_handler("fault", _fault)
register_handler("clock", _clock)
