"""Barriers and fences: updates happens-before, and reports threads that diverge at a __syncthreads()."""

from libc.stdint cimport uint32_t, uint64_t

from fakecuda._checker.shadow.order cimport acquire, arrive, fence, publish, shared_key, sync_block
from fakecuda._checker.shadow.state cimport (
    DIFFERENT_BARRIERS, SKIPPED_BARRIER, Arrival, BlockWatch, Report, WarpWatch, active_lanes, block_of, last_store,
    report, warp_of
)
from fakecuda._executor.native cimport lowest_bit
from fakecuda._executor.state.cluster cimport cluster_of
from fakecuda._executor.state.grid cimport DEADLOCK
from fakecuda._executor.state.group cimport Group, Record
from fakecuda._executor.state.handlers cimport register_handler
from fakecuda._executor.state.operands cimport lane_value, source, warp_lanes
from fakecuda._executor.state.thread_block cimport ThreadBlock

cdef enum:
    FIRST_BARRIER_KEY = 1 << 19  # past the end of any shared memory
    CLUSTER_BARRIER_KEY = FIRST_BARRIER_KEY + 4 * 32


cdef const Record *_call(Group group, const Record *record) noexcept nogil:
    """The arguments are the call's site, and 1 before it or -1 after it."""
    cdef WarpWatch *warp = warp_of(group)
    cdef uint32_t lanes = active_lanes(group), site = record.arguments[0]
    cdef uint32_t place = block_of(group).watch.sites[site].place + 1
    cdef uint32_t term = (place * 0x9E3779B1U >> 12) + 1  # scattered, so that different paths have different sums
    cdef int lane
    while lanes:
        lane = lowest_bit(lanes)
        lanes &= lanes - 1
        if not warp.in_calls >> lane & 1:
            warp.call_paths[lane], warp.outermost_calls[lane] = 0, site
        warp.call_paths[lane] += term * <uint32_t>record.arguments[1]
        warp.in_calls = warp.in_calls & ~(1U << lane) | <uint32_t>(warp.call_paths[lane] != 0) << lane
    return record + 1


cdef void _compare_arrival(BlockWatch *block, const WarpWatch *warp, int lane, uint32_t site) noexcept nogil:
    """The report's address and detail are the outermost calls of the two threads, if any."""
    cdef Arrival *first = &block.first_arrival
    cdef bint is_called = warp.in_calls >> lane & 1
    cdef uint32_t path = warp.call_paths[lane] * is_called, call = warp.outermost_calls[lane] * is_called
    cdef Report *new
    if not first.is_binding:
        first[0] = Arrival(site, warp.first_thread + lane, path, call, True)
    elif path != first.path or block.watch.sites[site].place != block.watch.sites[first.site].place:
        new = report(block, DIFFERENT_BARRIERS, site, first.site, warp.first_thread + lane)
        if new != NULL:
            new.other_thread, new.address, new.detail = first.thread, call, first.call


cdef const Record *_reach(Group group, const Record *record) noexcept nogil:
    """Before a barrier of the whole block. The arguments are its site, and whether all must be at this very one."""
    cdef BlockWatch *block = block_of(group)
    cdef WarpWatch *warp = warp_of(group)
    cdef uint32_t lanes = active_lanes(group), site = record.arguments[0]
    warp.at_barrier |= lanes
    if not block.first_arrival.site:
        block.first_arrival.site = site
    lanes &= (warp.in_calls | -lanes) * <uint32_t>record.arguments[1]  # the first, and those that are in calls
    while lanes:
        _compare_arrival(block, warp, lowest_bit(lanes), site)
        lanes &= lanes - 1
    return record + 1


cdef const Record *_leave(Group group, const Record *record) noexcept nogil:
    """After the barrier. The first lanes to leave it check it and advance the clock for the whole block."""
    cdef BlockWatch *block = block_of(group)
    cdef uint32_t index, threads = group.grid.block_threads, absent = threads
    cdef WarpWatch *warp
    cdef Report *new
    if not warp_of(group).at_barrier & active_lanes(group):
        return record + 1
    for index in range(block.warp_count):
        warp = block.warps + index
        if ~warp.at_barrier:
            absent = min(absent, warp.first_thread + lowest_bit(~warp.at_barrier))
        warp.at_barrier = 0
    if absent < threads:
        new = report(block, SKIPPED_BARRIER, block.first_arrival.site, 0, absent)
        if new != NULL:
            new.detail = last_store(block.watch, block.warps + (absent >> 5), absent & 31)
    block.first_arrival.site = block.first_arrival.is_binding = 0
    sync_block(block)
    return record + 1


cdef inline uint64_t _barrier_key(Group group, const Record *record) noexcept nogil:
    cdef uint64_t number = lane_value(source(group, record, 0), lowest_bit(active_lanes(group)))
    return shared_key(group.block.number, FIRST_BARRIER_KEY + 4 * (number & 31))


cdef const Record *_reach_named(Group group, const Record *record) noexcept nogil:
    arrive(block_of(group), warp_of(group), active_lanes(group), _barrier_key(group, record), False)
    return record + 1


cdef void _acquire_all(Group group, uint64_t key) noexcept nogil:
    cdef uint32_t lanes = active_lanes(group)
    while lanes:
        acquire(block_of(group), warp_of(group), lowest_bit(lanes), key)
        lanes &= lanes - 1


cdef const Record *_leave_named(Group group, const Record *record) noexcept nogil:
    _acquire_all(group, _barrier_key(group, record))
    return record + 1


cdef inline uint64_t _cluster_key(Group group, bint has_ended) noexcept nogil:
    """Phases alternate between two, since other blocks arrive for the next before this one has left the last."""
    cdef uint32_t phase = cluster_of(group).phases - has_ended
    return shared_key((<ThreadBlock>cluster_of(group).members[0].block).number, CLUSTER_BARRIER_KEY + 4 * (phase & 1))


cdef const Record *_reach_cluster(Group group, const Record *record) noexcept nogil:
    """The argument says whether the arrival releases. A relaxed one passes on only what was fenced."""
    cdef uint32_t lanes = 0 if record.arguments[0] else active_lanes(group) & warp_of(group).fenced
    if record.arguments[0]:
        arrive(block_of(group), warp_of(group), active_lanes(group), _cluster_key(group, False), True)
    while lanes:
        publish(block_of(group), warp_of(group), lowest_bit(lanes), _cluster_key(group, False))
        lanes &= lanes - 1
    return record + 1


cdef const Record *_leave_cluster(Group group, const Record *record) noexcept nogil:
    _acquire_all(group, _cluster_key(group, True))
    return record + 1


cdef const Record *_fence(Group group, const Record *record) noexcept nogil:
    """The argument says whether its scope is wider than the block."""
    fence(block_of(group), warp_of(group), active_lanes(group), record.arguments[0] != 0)
    return record + 1


cdef const Record *_hang_if(Group group, const Record *record) noexcept nogil:
    """At the end of a loop that changes nothing. The argument is the value of the source for which lanes repeat it."""
    cdef uint32_t lanes = (<const uint32_t *>warp_lanes(source(group, record, 0), 0))[0]
    lanes = active_lanes(group) & (lanes if record.arguments[0] else ~lanes)
    return group.fail(record, lowest_bit(lanes), DEADLOCK, "a loop that changes nothing") if lanes else record + 1


register_handler("check.hang_if", _hang_if)
register_handler("check.call", _call)
register_handler("check.reach_barrier", _reach)
register_handler("check.leave_barrier", _leave)
register_handler("check.reach_named", _reach_named)
register_handler("check.leave_named", _leave_named)
register_handler("check.reach_cluster", _reach_cluster)
register_handler("check.leave_cluster", _leave_cluster)
register_handler("check.fence", _fence)
