"""Warp collectives: checks their masks, updates happens-before, and passes undefined bits between lanes.

The lanes of one collective may run different instructions. So before its instruction each lane saves its mask and its
operand's undefined bits in the warp's state. The first lanes to leave the collective then check it for all.
"""

from libc.stdint cimport uint32_t, uint64_t

from fakecuda._checker.shadow.order cimport meet_lanes, sync_lanes
from fakecuda._checker.shadow.state cimport (
    ABSENT_FROM_MASK, BALLOT, COMPUTED, DIFFERENT_MASKS, SHUFFLE, SKIPPED_COLLECTIVE, SYNC, BlockWatch, Origin, Report,
    Taint, WarpWatch, active_lanes, block_of, last_store, report, set_taint, taint_of, warp_of
)
from fakecuda._executor.native cimport WARP, lowest_bit
from fakecuda._executor.state.group cimport Group, Record
from fakecuda._executor.state.handlers cimport register_handler
from fakecuda._executor.state.operands cimport source, warp_lanes

cdef extern from "lanes/shuffle.h" nogil:
    int shuffle_source(int mode, int lane, uint32_t distance, uint32_t packed)

cdef enum:  # the arguments of both records
    SITE
    COLLECTIVE
    SLOT  # of the value before the instruction, and of the result after it
    SHUFFLE_MODE


cdef inline const uint32_t *_words(Group group, const Record *record, int index) noexcept nogil:
    return <const uint32_t *>warp_lanes(source(group, record, index), 0)


cdef void _choose_partners(Group group, const Record *record, WarpWatch *warp) noexcept nogil:
    cdef const uint32_t *distances = _words(group, record, 1)
    cdef const uint32_t *clamps = _words(group, record, 2)
    cdef uint32_t lanes = active_lanes(group)
    cdef int lane, partner
    while lanes:
        lane = lowest_bit(lanes)
        partner = shuffle_source(record.arguments[SHUFFLE_MODE], lane, distances[lane], clamps[lane])
        warp.partners[lane] = partner if partner >= 0 else lane
        lanes &= lanes - 1


cdef const Record *_reach(Group group, const Record *record) noexcept nogil:
    """The sources are the mask and, for a shuffle, the two operands that choose the lane."""
    cdef WarpWatch *warp = warp_of(group)
    cdef const uint32_t *masks = _words(group, record, 0)
    cdef uint32_t active = active_lanes(group), lanes = active, slot = record.arguments[SLOT]
    cdef Report *new
    cdef int lane
    warp.at_collective |= active
    warp.sending = warp.sending & ~active | warp.tainted[slot] & active
    while lanes:
        lane = lowest_bit(lanes)
        warp.members[lane] = masks[lane]
        if warp.sending >> lane & 1:
            warp.outbox[lane] = taint_of(warp, slot, lane)
        if not masks[lane] >> lane & 1:
            new = report(block_of(group), ABSENT_FROM_MASK, record.arguments[SITE], 0, warp.first_thread + lane)
            if new != NULL:
                new.detail = masks[lane]
        lanes &= lanes - 1
    if record.arguments[COLLECTIVE] == SHUFFLE:
        _choose_partners(group, record, warp)
    return record + 1


cdef void _deliver_shuffle(BlockWatch *block, WarpWatch *warp, uint32_t site, uint32_t present) noexcept nogil:
    cdef Origin *first = block.watch.origins + site
    cdef uint32_t lanes = present
    cdef int lane, partner
    while lanes:
        lane = lowest_bit(lanes)
        partner = warp.partners[lane]
        lanes &= lanes - 1
        if not present >> partner & 1:
            warp.inbox[lane] = Taint(0xFFFFFFFFU, site << 1 | COMPUTED)
            if not first.is_known:
                first[0] = Origin(True, 0, <uint64_t>warp.members[lane] << 16 | lane << 8 | partner)
        elif warp.sending >> partner & 1:
            warp.inbox[lane] = warp.outbox[partner]
        else:
            continue
        warp.receiving |= 1U << lane


cdef void _deliver_to_all(WarpWatch *warp, int collective, uint32_t present) noexcept nogil:
    cdef uint32_t senders = warp.sending & present
    cdef uint32_t bits = senders if collective == BALLOT else 0xFFFFFFFFU
    cdef Taint taint = Taint(bits, warp.outbox[lowest_bit(senders)].origin | COMPUTED)
    warp.receiving |= present
    while present:
        warp.inbox[lowest_bit(present)] = taint
        present &= present - 1


cdef void _note_exited(BlockWatch *block, WarpWatch *warp, uint32_t site, uint32_t mask, int lane) noexcept nogil:
    """The detail is the site of the last store that the lane ran before it exited."""
    cdef Report *new = report(block, SKIPPED_COLLECTIVE, site, 0, warp.first_thread + lane)
    if new != NULL:
        new.address, new.detail = mask, last_store(block.watch, warp, lane)


cdef void _complete(Group group, const Record *record, WarpWatch *warp, int lane) noexcept nogil:
    cdef uint32_t mask = warp.members[lane], present = 0, mismatched
    cdef uint32_t exited = mask & group.threads.lanes[0] & ~group.live.lanes[0]
    cdef Report *new
    cdef int other
    for other in range(WARP):
        present |= <uint32_t>(warp.members[other] == mask) << other
    present &= warp.at_collective & (mask | active_lanes(group))
    mismatched = mask & active_lanes(group) & ~present
    if mismatched and mask >> lane & 1:
        new = report(block_of(group), DIFFERENT_MASKS, record.arguments[SITE], 0, warp.first_thread + lane)
        if new != NULL:
            new.other_thread = warp.first_thread + lowest_bit(mismatched)
            new.detail, new.address = mask, warp.members[lowest_bit(mismatched)]
    if exited:
        _note_exited(block_of(group), warp, record.arguments[SITE], mask, lowest_bit(exited))
    warp.at_collective &= ~present
    warp.receiving &= ~present
    if record.arguments[COLLECTIVE] == SHUFFLE:
        _deliver_shuffle(block_of(group), warp, record.arguments[SITE], present)
    elif record.arguments[COLLECTIVE] != SYNC and warp.sending & present:
        _deliver_to_all(warp, record.arguments[COLLECTIVE], present)
    if record.arguments[COLLECTIVE] == SYNC:
        sync_lanes(block_of(group), warp, present, group.live.lanes[0])
    else:
        meet_lanes(block_of(group), warp, present)


cdef const Record *_leave(Group group, const Record *record) noexcept nogil:
    cdef WarpWatch *warp = warp_of(group)
    cdef uint32_t active = active_lanes(group), slot = record.arguments[SLOT], lanes
    cdef int lane
    while warp.at_collective & active:
        _complete(group, record, warp, lowest_bit(warp.at_collective & active))
    warp.tainted[slot] &= ~active
    lanes = warp.receiving & active
    while lanes:
        lane = lowest_bit(lanes)
        set_taint(warp, slot, lane, warp.inbox[lane].bits, warp.inbox[lane].origin)
        lanes &= lanes - 1
    return record + 1


register_handler("check.reach_collective", _reach)
register_handler("check.leave_collective", _leave)
