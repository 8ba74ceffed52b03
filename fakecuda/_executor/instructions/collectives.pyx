"""Warp collectives: shfl, vote, match, redux and bar.warp.sync.

A lane waits for the members of its mask that have not exited. They may arrive later, and at another instruction of the
same kind with the same mask. Nearly always they are all active already, and nobody waits.
"""

from libc.stdint cimport uint32_t
from libc.string cimport memcpy, memset

from fakecuda._executor.native cimport (
    UNIFORM, WARP, Mask, Register, lowest_bit, mask_clear, mask_remove, mask_summarise
)
from fakecuda._executor.state.group cimport AT_COLLECTIVE, READY, Record, Split, parked
from fakecuda._executor.state.handlers cimport register_handler
from fakecuda._executor.state.operands cimport begin_result, end_result, own_row, result, source, warp_lanes

cdef extern from "lanes/shuffle.h" nogil:
    int shuffle_source(int mode, int lane, uint32_t distance, uint32_t packed)

cdef enum:
    MAX_SOURCES = 4

# Computes `out` for some lanes of one warp. `sources[0]` has each lane's member mask; a predicate is one word.
ctypedef void (*Collective)(
    const Record *record, uint32_t lanes, const uint32_t **sources, uint32_t *out
) noexcept nogil


cdef inline void _mask_inputs(uint32_t *masked, const uint32_t *values, uint32_t lanes) noexcept nogil:
    """What a shuffle can read. A lane that takes no part gives zero, as on an H100."""
    cdef int lane
    memcpy(masked, values, WARP * sizeof(uint32_t))
    if ~lanes:
        for lane in range(WARP):
            masked[lane] &= -(lanes >> lane & 1)


cdef void _shuffle_lanes(const Record *record, uint32_t lanes, const uint32_t **sources, uint32_t *out) noexcept nogil:
    cdef uint32_t[WARP] values
    cdef int lane, origin
    _mask_inputs(values, sources[1], lanes)
    for lane in range(WARP):
        origin = shuffle_source(record.arguments[0], lane, sources[2][lane], sources[3][lane])
        out[lane] = values[origin if origin >= 0 else lane]


cdef void _ballot_lanes(const Record *record, uint32_t lanes, const uint32_t **sources, uint32_t *out) noexcept nogil:
    cdef uint32_t votes = sources[1][0] & lanes
    cdef int lane
    for lane in range(WARP):
        out[lane] = votes & sources[0][lane]


cdef void _match_lanes(const Record *record, uint32_t lanes, const uint32_t **sources, uint32_t *out) noexcept nogil:
    cdef uint32_t[WARP] found
    cdef uint32_t rest = lanes, peers, value
    cdef int lane
    while rest:
        value = sources[1][lowest_bit(rest)]
        peers = 0
        for lane in range(WARP):
            peers |= <uint32_t>(sources[1][lane] == value) << lane
        for lane in range(WARP):
            if peers >> lane & 1:
                found[lane] = peers & lanes & sources[0][lane]
        rest &= ~peers
    memcpy(out, found, sizeof(found))


cdef void _reduce_lanes(const Record *record, uint32_t lanes, const uint32_t **sources, uint32_t *out) noexcept nogil:
    cdef uint32_t[WARP] found
    cdef uint32_t rest = lanes, members, others, total
    cdef int lane
    while rest:
        lane = lowest_bit(rest)
        members = sources[0][lane] & lanes | 1U << lane
        total = sources[1][lane]
        others = members & ~(1U << lane)
        while others:
            total = <uint32_t>record.scalar(total, sources[1][lowest_bit(others)], 0, 0)
            others &= others - 1
        for lane in range(WARP):
            if members >> lane & 1:
                found[lane] = total
        rest &= ~members
    memcpy(out, found, sizeof(found))


cdef inline uint32_t _member_union(const Register *members, int warp, uint32_t lanes) noexcept nogil:
    """The union of the masks that `lanes` name."""
    cdef const uint32_t *masks = <const uint32_t *>warp_lanes(members, warp)
    cdef uint32_t wanted = 0
    if members.form & UNIFORM:
        return <uint32_t>members.base
    while lanes:
        wanted |= masks[lowest_bit(lanes)]
        lanes &= lanes - 1
    return wanted


cdef bint _wait_for_members(Group group, const Record *record) noexcept nogil:
    """Park the warps in which a member is missing. False if that leaves none active."""
    cdef const Register *members = source(group, record, 0)
    cdef uint32_t absent
    cdef Mask waiting
    cdef int warp
    if not group.split_count:
        return True
    mask_clear(&waiting)
    for warp in range(group.warp_count):
        absent = group.live.lanes[warp] & ~group.active.lanes[warp]
        if absent and absent & _member_union(members, warp, group.active.lanes[warp]):
            waiting.lanes[warp] = group.active.lanes[warp]
    mask_summarise(&waiting)
    if waiting.warps:
        group.park(record, &waiting, AT_COLLECTIVE)
        mask_remove(&group.active, &waiting)
    return group.active.warps != 0


cdef inline const Record *_collective(Group group, const Record *record, Collective compute) noexcept nogil:
    cdef const Register *registers[MAX_SOURCES]
    cdef const uint32_t *sources[MAX_SOURCES]
    cdef uint32_t *out
    cdef uint32_t index
    cdef int warp
    if not _wait_for_members(group, record):
        return parked()
    for index in range(record.source_count):
        registers[index] = source(group, record, index)
    out = <uint32_t *>begin_result(group, result(group, record, 0))
    for warp in range(group.warp_count):
        if group.active.lanes[warp]:
            for index in range(record.source_count):
                sources[index] = <const uint32_t *>warp_lanes(registers[index], warp)
            compute(record, group.active.lanes[warp], sources, out + warp * WARP)
    end_result(group, result(group, record, 0))
    return record + 1


cdef const Record *_sync_warp(Group group, const Record *record) noexcept nogil:
    return record + 1 if _wait_for_members(group, record) else parked()


cdef const Record *_shuffle(Group group, const Record *record) noexcept nogil:
    """Nearly always all lanes give the same distance and width, and one table of origins serves every warp."""
    cdef const Register *distance = &group.registers[record.sources[2]]
    cdef const Register *packed = &group.registers[record.sources[3]]
    cdef const Register *values
    cdef uint32_t[WARP] origins, before
    cdef uint32_t *out
    cdef int warp, lane, origin
    if not distance.form & packed.form & UNIFORM:
        return _collective(group, record, _shuffle_lanes)
    if not _wait_for_members(group, record):
        return parked()
    for lane in range(WARP):
        origin = shuffle_source(record.arguments[0], lane, <uint32_t>distance.base, <uint32_t>packed.base)
        origins[lane] = origin if origin >= 0 else lane
    values, out = source(group, record, 1), <uint32_t *>begin_result(group, result(group, record, 0))
    for warp in range(group.warp_count):
        if group.active.lanes[warp]:
            _mask_inputs(before, <const uint32_t *>warp_lanes(values, warp), group.active.lanes[warp])
            for lane in range(0, WARP, 4):
                out[lane], out[lane + 1] = before[origins[lane]], before[origins[lane + 1]]
                out[lane + 2], out[lane + 3] = before[origins[lane + 2]], before[origins[lane + 3]]
        out += WARP
    end_result(group, result(group, record, 0))
    return record + 1


cdef const Record *_ballot(Group group, const Record *record) noexcept nogil:
    return _collective(group, record, _ballot_lanes)


cdef const Record *_match(Group group, const Record *record) noexcept nogil:
    return _collective(group, record, _match_lanes)


cdef const Record *_reduce(Group group, const Record *record) noexcept nogil:
    return _collective(group, record, _reduce_lanes)


cdef const Record *_active_mask(Group group, const Record *record) noexcept nogil:
    cdef uint32_t *out = <uint32_t *>begin_result(group, result(group, record, 0))
    cdef int warp, lane
    for warp in range(group.warp_count):
        for lane in range(WARP):
            out[warp * WARP + lane] = group.active.lanes[warp]
    end_result(group, result(group, record, 0))
    return record + 1


cdef inline bint _is_waiting(const Split *split, const Record *like) noexcept nogil:
    return (
        split.state == AT_COLLECTIVE
        and split.at.handler == like.handler
        and split.at.scalar == like.scalar
        and split.at.arguments[0] == like.arguments[0]
    )


cdef uint32_t _collect(Group group, const Record *like, int warp, uint32_t[WARP] *rows) noexcept nogil:
    """Copy the sources of the lanes that wait at a collective of one kind into `rows`, and return those lanes."""
    cdef uint32_t waiting = 0, lanes, operand
    cdef const Register *value
    cdef const uint32_t *words
    cdef int index, lane
    for index in range(group.split_count):
        lanes = group.splits[index].mask.lanes[warp]
        if not lanes or not _is_waiting(&group.splits[index], like):
            continue
        waiting |= lanes
        for operand in range(like.source_count):
            value = source(group, group.splits[index].at, operand)
            words = <const uint32_t *>warp_lanes(value, warp)
            if not value.bytes:
                rows[operand][0] |= words[0] & lanes
                continue
            for lane in range(WARP):
                if lanes >> lane & 1:
                    rows[operand][lane] = words[lane]
    return waiting


cdef uint32_t _complete(uint32_t waiting, uint32_t live, const uint32_t *members) noexcept nogil:
    """The waiting lanes whose members all wait with the same mask."""
    cdef uint32_t complete = 0, same, mask
    cdef int lane
    while waiting:
        mask = members[lowest_bit(waiting)]
        same = 0
        for lane in range(WARP):
            same |= <uint32_t>(members[lane] == mask) << lane
        same &= waiting
        if not mask & live & ~same:
            complete |= same
        waiting &= ~same
    return complete


cdef Collective _computation(const Record *record) noexcept nogil:
    if record.handler == _shuffle:
        return _shuffle_lanes
    if record.handler == _ballot:
        return _ballot_lanes
    return _match_lanes if record.handler == _match else _reduce_lanes


cdef bint _finish_in_warp(Group group, const Record *like, int warp) noexcept nogil:
    cdef uint32_t[MAX_SOURCES][WARP] rows
    cdef const uint32_t *sources[MAX_SOURCES]
    cdef uint32_t[WARP] out
    cdef uint32_t *row
    cdef const Record *at
    cdef Mask leaving
    cdef int index, lane
    memset(rows, 0, sizeof(rows))
    cdef uint32_t complete = _complete(_collect(group, like, warp, rows), group.live.lanes[warp], rows[0])
    if complete and like.result_count:
        for index in range(MAX_SOURCES):
            sources[index] = rows[index]
        _computation(like)(like, complete, sources, out)
    mask_clear(&leaving)
    leaving.warps = 1U << warp
    for index in range(group.split_count - 1, -1, -1):
        leaving.lanes[warp] = group.splits[index].mask.lanes[warp] & complete
        if not leaving.lanes[warp] or group.splits[index].state != AT_COLLECTIVE:
            continue
        at = group.splits[index].at
        if at.result_count:
            row = <uint32_t *>own_row(group, result(group, at, 0)).row + warp * WARP
            for lane in range(WARP):
                if leaving.lanes[warp] >> lane & 1:
                    row[lane] = out[lane]
        mask_remove(&group.splits[index].mask, &leaving)
        if not group.splits[index].mask.warps:
            group.drop_split(index)
        group.park(at + 1, &leaving, READY)
    return complete != 0


cdef bint finish_collectives(Group group) noexcept nogil:
    """Make ready the lanes whose members have all arrived. False if there are none."""
    cdef bint any_finished = False
    cdef int warp, index = 0
    cdef const Record *like
    while index < group.split_count and not any_finished:
        if group.splits[index].state == AT_COLLECTIVE:
            like = group.splits[index].at
            for warp in range(group.warp_count):
                any_finished |= _finish_in_warp(group, like, warp)
        index += 1
    return any_finished


register_handler("sync_warp", _sync_warp)
register_handler("shuffle", _shuffle)
register_handler("ballot", _ballot)
register_handler("match", _match)
register_handler("reduce", _reduce)
register_handler("activemask", _active_mask)
