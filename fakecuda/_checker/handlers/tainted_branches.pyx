"""Branches on an undefined value into code that only computes. That is no error, but its results are undefined."""

from libc.stdint cimport uint32_t

from fakecuda._checker.shadow.state cimport (
    COMPUTED, TAINTED_BRANCH, WarpWatch, active_lanes, block_of, report, set_taint, taint_of, warp_of
)
from fakecuda._executor.native cimport lowest_bit
from fakecuda._executor.state.group cimport Group, Record
from fakecuda._executor.state.handlers cimport register_handler

cdef enum:  # the arguments of both records
    SITE
    SLOT


cdef const Record *_begin(Group group, const Record *record) noexcept nogil:
    """The slot is that of the branch's condition. Of nested branches, only a lane's outermost one counts."""
    cdef WarpWatch *warp = warp_of(group)
    cdef uint32_t site = record.arguments[SITE], slot = record.arguments[SLOT], origin
    cdef uint32_t lanes = active_lanes(group) & warp.tainted[slot] & ~warp.in_tainted_branch
    cdef int lane
    warp.in_tainted_branch |= lanes
    while lanes:
        lane = lowest_bit(lanes)
        origin = taint_of(warp, slot, lane).origin
        warp.branch_sites[lane], warp.branch_origins[lane] = site, origin | COMPUTED
        report(block_of(group), TAINTED_BRANCH, site, origin >> 1, warp.first_thread + lane)
        lanes &= lanes - 1
    return record + 1


cdef const Record *_end(Group group, const Record *record) noexcept nogil:
    """There is one for the slot of each result, and a last one with slot 0."""
    cdef WarpWatch *warp = warp_of(group)
    cdef uint32_t lanes = active_lanes(group) & warp.in_tainted_branch, slot = record.arguments[SLOT]
    cdef int lane
    while lanes:
        lane = lowest_bit(lanes)
        if warp.branch_sites[lane] == record.arguments[SITE]:
            set_taint(warp, slot, lane, ~0ULL, warp.branch_origins[lane])
            if not slot:
                warp.in_tainted_branch &= ~(1U << lane)
        lanes &= lanes - 1
    return record + 1


register_handler("check.begin_tainted_branch", _begin)
register_handler("check.end_tainted_branch", _end)
