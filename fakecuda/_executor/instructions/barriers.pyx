"""A block's barriers. They count whole warps, and never wait for a thread that has exited."""

from libc.stdint cimport uint16_t, uint32_t

from fakecuda._executor.native cimport (
    GROUP_WARPS, UNIFORM, WARP, Mask, Register, count_bits, lowest_bit, mask_clear, mask_first, mask_next, mask_remove,
    mask_summarise
)
from fakecuda._executor.state.group cimport AT_BARRIER, READY, Group, Record, Split, parked
from fakecuda._executor.state.handlers cimport register_handler
from fakecuda._executor.state.operands cimport lane_value, own_row, result, set_lane, source, warp_lanes
from fakecuda._executor.state.thread_block cimport BARRIERS

cdef enum:
    WARPGROUPS = 8  # each has a barrier after the named ones, at which no warp only arrives


cdef const Record *_wait(Group group, const Record *record) noexcept nogil:
    """The sources are the barrier's number, the count of threads, and for a reduction each lane's vote."""
    cdef const Register *number = &group.registers[record.sources[0]]
    cdef const Register *expected = &group.registers[record.sources[1]]
    cdef Split *split
    cdef Mask one_warp
    cdef int warp, lane
    if number.form & expected.form & UNIFORM:
        split = group.splits + group.split_count  # no lanes stay active, so nothing else of `park` is needed
        split.mask, split.state, split.at = group.active, AT_BARRIER, record
        group.split_count += 1
        split.barrier, split.expected = <uint32_t>number.base, <uint32_t>expected.base
        return parked()
    for warp in range(group.warp_count):
        if group.active.lanes[warp]:
            mask_clear(&one_warp)
            one_warp.lanes[warp], one_warp.warps = group.active.lanes[warp], 1U << warp
            lane = mask_first(&one_warp)
            split = group.park(record, &one_warp, AT_BARRIER)
            split.barrier = <uint32_t>lane_value(source(group, record, 0), lane)
            split.expected = <uint32_t>lane_value(source(group, record, 1), lane)
    return parked()


cdef const Record *_arrive(Group group, const Record *record) noexcept nogil:
    cdef const Register *number = source(group, record, 0)
    cdef uint16_t *arrived = group.block.arrived_warps
    cdef int warp, barrier
    for warp in range(group.warp_count):
        if group.active.lanes[warp]:
            barrier = lane_value(number, warp * WARP + lowest_bit(group.active.lanes[warp]))
            arrived[barrier] += 1
    group.block.side_effects += 1
    return record + 1


cdef inline bint _waits_at(const Split *split, uint32_t barrier) noexcept nogil:
    return split.state == AT_BARRIER and split.barrier == barrier


cdef uint32_t _whole_warps(Group group, uint32_t barrier) noexcept nogil:
    """The block's warps in this group whose live lanes are all at the barrier."""
    cdef Mask absent = group.live
    cdef int index
    for index in range(group.split_count):
        if _waits_at(&group.splits[index], barrier):
            mask_remove(&absent, &group.splits[index].mask)
    return (group.live.warps & ~absent.warps) << (group.first_thread // WARP)


cdef inline void _within(Mask *lanes, Group group, const Split *split, uint32_t warps) noexcept nogil:
    cdef int warp
    for warp in range(GROUP_WARPS):
        lanes.lanes[warp] = split.mask.lanes[warp] & -(warps >> (group.first_thread // WARP) >> warp & 1)
    mask_summarise(lanes)


cdef uint32_t _count_votes(Group group, uint32_t barrier, uint32_t warps) noexcept nogil:
    cdef uint32_t votes = 0
    cdef const Register *vote
    cdef Mask lanes
    cdef int index, warp
    for index in range(group.split_count):
        if _waits_at(&group.splits[index], barrier) and group.splits[index].at.result_count:
            _within(&lanes, group, &group.splits[index], warps)
            vote = source(group, group.splits[index].at, 2)
            for warp in range(group.warp_count):
                votes += count_bits(lanes.lanes[warp] & (<const uint32_t *>warp_lanes(vote, warp))[0])
    return votes


cdef void _release(Group group, uint32_t barrier, uint32_t warps, uint32_t votes) noexcept nogil:
    cdef Split *split
    cdef Register *out
    cdef Mask lanes
    cdef int index, lane
    for index in range(group.split_count):
        split = &group.splits[index]
        if not _waits_at(split, barrier):
            continue
        lanes = split.mask
        if split.mask.warps << (group.first_thread // WARP) & ~warps:
            _within(&lanes, group, split, warps)
        if split.at.result_count:
            out = own_row(group, result(group, split.at, 0))
            lane = mask_first(&lanes)
            while lane >= 0:
                set_lane(out, lane, votes)
                lane = mask_next(&lanes, lane)
        if lanes.warps == split.mask.warps:
            split.at += 1
            split.state = READY
        elif lanes.warps:
            mask_remove(&split.mask, &lanes)
            group.park(split.at + 1, &lanes, READY)


cdef bint _open(void **groups, int group_count, uint32_t barrier, uint32_t expected) noexcept nogil:
    cdef uint16_t none = 0
    cdef uint16_t *arrived = &(<Group>groups[0]).block.arrived_warps[barrier] if barrier < BARRIERS else &none
    cdef uint32_t live = 0, waiting = 0, chosen = 0, votes = 0, needed = (expected + WARP - 1) // WARP
    cdef int index
    for index in range(group_count):
        live |= (<Group>groups[index]).live.warps << ((<Group>groups[index]).first_thread // WARP)
        waiting |= _whole_warps(<Group>groups[index], barrier)
    if needed and waiting and count_bits(waiting) + arrived[0] >= needed:
        while needed and waiting != chosen:
            chosen |= 1U << lowest_bit(waiting & ~chosen)
            needed -= 1
        arrived[0] -= needed
    elif waiting == live:
        chosen = waiting
        arrived[0] = 0
    else:
        return False
    for index in range(group_count):
        votes += _count_votes(<Group>groups[index], barrier, chosen)
    for index in range(group_count):
        _release(<Group>groups[index], barrier, chosen, votes)
    return True


cdef inline bint _open_for_all(void **groups, int group_count) noexcept nogil:
    """The usual case: all live threads are together at one __syncthreads()."""
    cdef const Split *first = (<Group>groups[0]).splits
    cdef Split *split
    cdef int index
    for index in range(group_count):
        split = (<Group>groups[index]).splits
        if (<Group>groups[index]).split_count != 1 or not _waits_at(split, first.barrier):
            return False
        if split.expected or split.at.result_count:
            return False
    for index in range(group_count):
        split = (<Group>groups[index]).splits
        split.at += 1
        split.state = READY
    return True


cdef bint open_barriers(void **groups, int group_count) noexcept nogil:
    """Make ready the lanes at each barrier that is complete. False if there is none."""
    cdef uint32_t[BARRIERS + WARPGROUPS] expected
    cdef uint32_t in_use = 0
    cdef const Split *split
    cdef bint any_opened = False
    cdef int index, position
    if _open_for_all(groups, group_count):
        return True
    for index in range(group_count):
        for position in range((<Group>groups[index]).split_count):
            split = &(<Group>groups[index]).splits[position]
            if split.state == AT_BARRIER:
                in_use |= 1U << split.barrier
                expected[split.barrier] = split.expected
    while in_use:
        any_opened |= _open(groups, group_count, lowest_bit(in_use), expected[lowest_bit(in_use)])
        in_use &= in_use - 1
    return any_opened


register_handler("barrier", _wait)
register_handler("arrive", _arrive)
