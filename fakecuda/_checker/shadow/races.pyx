"""Finds races by comparing each access with the stamps that earlier ones left on its bytes.

A stamp is a 64-bit word that says which thread made an access, at which clock and at which instruction.
Blocks on two host threads may update a stamp at the same moment. That can lose a race, but never invent one.
"""

from libc.stdint cimport uint64_t

from fakecuda._checker.shadow.order cimport has_observed, is_ordered, shared_key, stamp_block, stamp_clock, stamp_thread
from fakecuda._checker.shadow.regions cimport ATOMICS, OTHER_ATOMICS, OTHER_READS, PLANES, READS, WRITES, Region
from fakecuda._checker.shadow.state cimport (
    ATOMIC, BLOCK_ATOMIC, FLAG, GLOBAL_RACE, LATE_FLAG, MISSING_PROXY_FENCE, MISSING_WAIT, PLAIN_READ, PLAIN_WRITE,
    POLLING_READ, SHARED_RACE, STRONG_READ, STRONG_WRITE, VOLATILE_READ, VOLATILE_WRITE, BlockWatch, Report, Site,
    Watch, low_bits, report
)
from fakecuda._executor.native cimport WARP
from fakecuda._executor.state.grid cimport GLOBAL
from fakecuda._executor.state.operands cimport lane_value, source

cdef enum:
    MODES = 16

cdef uint32_t[MODES] CONFLICTS  # for each mode, a bit for each that it races with
for _one, _others in {
    PLAIN_WRITE: range(BLOCK_ATOMIC + 1),
    PLAIN_READ: range(PLAIN_WRITE, BLOCK_ATOMIC + 1),
    VOLATILE_WRITE: [VOLATILE_READ, POLLING_READ, VOLATILE_WRITE, LATE_FLAG, FLAG, ATOMIC, BLOCK_ATOMIC],
    LATE_FLAG: [VOLATILE_READ, LATE_FLAG, FLAG],
    FLAG: [FLAG],
}.items():
    for _other in _others:
        CONFLICTS[_one] |= 1 << _other
        CONFLICTS[_other] |= 1 << _one


cdef struct Scan:
    # What stays the same for all lanes of a part.
    uint64_t *planes[PLANES]
    uint64_t generation
    uint64_t block_start  # the least stamp of this block
    uint64_t settled_span  # the stamps from `block_start` up to this far above it are from before the last barrier
    uint64_t first_lane  # the stamp of lane 0
    uint64_t thread_mask
    uint64_t agreed  # the flag of a write whose value another thread stored too
    int thread_shift
    int shift
    uint32_t cells  # of one lane
    int mode
    bint has_finer_order  # warp syncs or releases may order what barriers do not


cdef inline bint _begin(Scan *scan, const Access *access, const Part *part, int mode) noexcept nogil:
    cdef BlockWatch *block = access.block
    cdef const Watch *watch = block.watch
    cdef const Region *region = part.usage.region
    cdef int plane
    scan.shift, scan.mode = part.usage.shift, mode
    if block.clock == watch.last_clock or (mode >= PLAIN_WRITE and not access.width >> scan.shift):
        return False
    for plane in range(PLANES):
        scan.planes[plane] = region.stamps + plane * region.plane_length
    scan.generation, scan.thread_mask, scan.thread_shift = watch.generation, watch.thread_mask, watch.thread_shift
    scan.block_start = watch.generation | block.number << watch.block_shift
    scan.settled_span = <uint64_t>block.synced << watch.clock_shift
    scan.first_lane = (
        scan.block_start | <uint64_t>block.clock << watch.clock_shift
        | <uint64_t>access.warp.first_thread << watch.thread_shift
        | <uint64_t>mode << watch.mode_shift | access.site_index
    )
    scan.agreed = 1ULL << (watch.thread_shift - 1)
    scan.cells = max(access.width >> scan.shift, 1U)
    scan.has_finer_order = access.warp.last_sync > block.synced or watch.order != NULL
    block.has_stamped = True
    return True


cdef inline bint _is_settled(const Scan *scan, uint64_t stamp, uint64_t mine) noexcept nogil:
    """The quick test for a stamp that cannot race: an earlier launch's, one from before a barrier, or this thread's."""
    cdef bint is_mine = not (stamp ^ mine) & scan.thread_mask
    return (stamp < scan.generation) | (stamp - scan.block_start < scan.settled_span) | is_mine


cdef inline uint64_t _stamp_of(const Scan *scan, int lane) noexcept nogil:
    return scan.first_lane + (<uint64_t>lane << scan.thread_shift)


cdef inline uint32_t _site_of(const Watch *watch, uint64_t stamp) noexcept nogil:
    return stamp & low_bits(watch.mode_shift)


cdef inline int _mode_of(const Watch *watch, uint64_t stamp) noexcept nogil:
    return stamp >> watch.mode_shift & (MODES - 1)


cdef void _report(
    const Access *access, const Part *part, int mode, int lane, uint64_t offset, uint64_t stamp
) noexcept nogil:
    cdef const Watch *watch = access.block.watch
    cdef int problem = GLOBAL_RACE if part.space == GLOBAL else SHARED_RACE
    cdef uint64_t detail = mode << 8 | _mode_of(watch, stamp)
    if stamp & watch.in_flight:
        problem, detail = MISSING_WAIT, part.space << 8 | mode
    _report_as(problem, detail, access, part, lane, offset, stamp)


cdef inline int _distance(uint64_t block, uint32_t thread, uint64_t other_block, uint32_t other_thread) noexcept nogil:
    return 2 if block != other_block else thread // WARP != other_thread // WARP


cdef Report *_widened(BlockWatch *block, int problem, uint32_t site, uint32_t thread, uint64_t stamp) noexcept nogil:
    """The report that a repeat was just counted in, if its threads are nearer: the fix must serve the farthest."""
    if problem not in (SHARED_RACE, GLOBAL_RACE) or block.last_report[site] >= block.report_count:
        return NULL
    cdef Report *known = block.reports + block.last_report[site]
    cdef int distance = _distance(
        block.number, thread, stamp_block(block.watch, stamp), stamp_thread(block.watch, stamp)
    )
    if distance <= _distance(known.block, known.thread, known.other_block, known.other_thread):
        return NULL
    known.block, known.thread = block.number, thread
    return known


cdef void _report_as(
    int problem, uint64_t detail, const Access *access, const Part *part, int lane, uint64_t offset, uint64_t stamp
) noexcept nogil:
    cdef const Watch *watch = access.block.watch
    cdef uint32_t other_site = _site_of(watch, stamp)
    cdef Report *new
    if other_site >= watch.site_count:
        return
    new = report(access.block, problem, access.site_index, other_site, access.warp.first_thread + lane)
    if new == NULL:
        new = _widened(access.block, problem, access.site_index, access.warp.first_thread + lane, stamp)
    if new != NULL:
        new.other_thread, new.other_block = stamp_thread(watch, stamp), stamp_block(watch, stamp)
        new.address, new.detail = part.usage.region.start + offset, detail


cdef inline bint _is_peek(const Access *access, int mode, int earlier, uint64_t stamp) noexcept nogil:
    cdef const Watch *watch = access.block.watch
    cdef uint32_t site = _site_of(watch, stamp) if mode == PLAIN_READ else access.site_index
    return PLAIN_READ in (mode, earlier) and site < watch.site_count and watch.sites[site].allows_peeks


cdef inline bint _was_delivered(const Access *access, uint64_t stamp) noexcept nogil:
    """A load of this warp is over once its value has gone through a shuffle or a vote."""
    cdef const Watch *watch = access.block.watch
    cdef uint32_t site = _site_of(watch, stamp)
    return (
        site < watch.site_count and watch.sites[site].feeds_collective and not stamp & watch.in_flight
        and stamp_block(watch, stamp) == access.block.number and stamp_clock(watch, stamp) < access.warp.last_sync
        and stamp_thread(watch, stamp) - access.warp.first_thread < WARP
    )


cdef bint _races(
    const Access *access, const Part *part, int mode, int lane, uint64_t offset, uint64_t stamp
) noexcept nogil:
    cdef const BlockWatch *block = access.block
    cdef int earlier = _mode_of(block.watch, stamp)
    if not CONFLICTS[mode] >> earlier & 1 and not (
        min(mode, earlier) >= ATOMIC and max(mode, earlier) == BLOCK_ATOMIC
        and stamp_block(block.watch, stamp) != block.number
    ):
        return False
    if is_ordered(block, access.warp, lane, stamp) or _is_peek(access, mode, earlier, stamp):
        return False
    if _was_delivered(access, stamp):
        return False
    cdef uint64_t key = part.usage.region.start + offset
    if part.space != GLOBAL:
        key = shared_key(part.usage.block, offset)
    return earlier in (PLAIN_READ, PLAIN_WRITE) or not has_observed(block, access.warp, lane, key)


cdef inline void _compare(
    const Scan *scan, const Access *access, const Part *part, int plane, int lane, uint64_t cell, uint64_t mine
) noexcept nogil:
    cdef uint64_t stamp = scan.planes[plane][cell]
    if not _is_settled(scan, stamp, mine) and _races(access, part, scan.mode, lane, cell << scan.shift, stamp):
        _report(access, part, scan.mode, lane, cell << scan.shift, stamp)


cdef void _compare_plane(
    const Scan *scan, const Access *access, const Part *part, int plane, uint32_t lanes
) noexcept nogil:
    cdef uint64_t cell, first
    cdef int index, lane
    if not part.usage.region.uses[plane] or _all_settled(scan, access, part, plane):
        return
    for index in range(part.first, part.end):
        lane, first = access.lane[index], access.offset[index] >> scan.shift
        for cell in range(first, first + scan.cells * (lanes >> lane & 1)):
            _compare(scan, access, part, plane, lane, cell, _stamp_of(scan, lane))


cdef inline bint _all_settled(const Scan *scan, const Access *access, const Part *part, int plane) noexcept nogil:
    """A branch-free loop for the usual case. It may give a false negative, which only costs the slow path."""
    cdef const uint64_t *stamps = scan.planes[plane]
    cdef uint64_t highest = 0
    cdef bint settled = True
    cdef int index
    if scan.cells != 1:
        return False
    for index in range(part.first, part.end):
        highest = max(highest, stamps[access.offset[index] >> scan.shift])
    cdef bint has_other_blocks = part.space == GLOBAL or access.block.watch.maps_shared
    if highest < (scan.generation if has_other_blocks else scan.block_start + scan.settled_span):
        return True
    for index in range(part.first, part.end):
        settled &= _is_settled(scan, stamps[access.offset[index] >> scan.shift], _stamp_of(scan, access.lane[index]))
    return settled


cdef void _compare_with_writes(const Scan *scan, const Access *access, const Part *part, uint32_t lanes) noexcept nogil:
    cdef uint64_t cell, first, stamp
    cdef uint32_t site
    cdef int index, lane
    if not part.usage.region.uses[WRITES] or _all_settled(scan, access, part, WRITES):
        return
    for index in range(part.first, part.end):
        lane, first = access.lane[index], access.offset[index] >> scan.shift
        for cell in range(first, first + scan.cells * (lanes >> lane & 1)):
            stamp = scan.planes[WRITES][cell]
            site = _site_of(access.block.watch, stamp)
            # A thread may read back the value that it and the others all store.
            if not (
                stamp & scan.agreed and scan.mode < PLAIN_WRITE
                and site < access.block.watch.site_count and access.warp.stored[site] >> lane & 1
            ):
                _compare(scan, access, part, WRITES, lane, cell, _stamp_of(scan, lane))


cdef inline bint _is_obsolete(
    const Scan *scan, const Access *access, int lane, uint64_t stamp, uint64_t mine
) noexcept nogil:
    return _is_settled(scan, stamp, mine) or (
        scan.has_finer_order and is_ordered(access.block, access.warp, lane, stamp)
    )


cdef void _remember(
    const Scan *given, const Access *access, const Part *part, int plane, uint32_t lanes
) noexcept nogil:
    """Of concurrent accesses it keeps the two whose threads differ most, since few threads are ordered after both."""
    cdef Scan scan = given[0]  # the compiler keeps a local one in registers
    cdef uint64_t *firsts = scan.planes[plane]
    cdef uint64_t *seconds = scan.planes[plane + 1]
    cdef bint has_seconds = scan.shift or part.space != GLOBAL, uses_seconds = False  # too big for global bytes
    cdef bint supersedes = plane == ATOMICS and access.site.acquires and not access.block.watch.has_block_atomics
    cdef uint64_t cell, start, mine, first, second
    cdef int index, lane
    for index in range(part.first, part.end):
        lane, start = access.lane[index], access.offset[index] >> scan.shift
        mine = _stamp_of(&scan, lane)
        for cell in range(start, start + scan.cells * (lanes >> lane & 1)):
            first = firsts[cell]
            if supersedes:  # the value that it returns proves that the earlier atomics are over
                firsts[cell] = mine
                if part.usage.region.uses[plane + 1]:
                    seconds[cell] = 0
            elif _is_obsolete(&scan, access, lane, first, mine):
                firsts[cell] = mine
            elif has_seconds:
                second, uses_seconds = seconds[cell], True
                if (mine ^ first) & scan.thread_mask >= (second ^ first) & scan.thread_mask or (
                    _is_obsolete(&scan, access, lane, second, mine)
                ):
                    seconds[cell] = mine
    _use(part.usage.region, plane)
    if uses_seconds:
        _use(part.usage.region, plane + 1)


cdef void _remember_shared_reads(const Scan *scan, const Access *access, const Part *part) noexcept nogil:
    """The same for the commonest access. A block's own stamps are settled exactly if they are below a bound."""
    cdef uint64_t *firsts = scan.planes[READS]
    cdef uint64_t *seconds = scan.planes[OTHER_READS]
    cdef uint64_t unsettled = scan.block_start + scan.settled_span, threads = scan.thread_mask
    cdef uint64_t first_lane = scan.first_lane, step = 1ULL << scan.thread_shift, cell, mine, first, second
    cdef int index, shift = scan.shift, end = part.end
    cdef bint uses_seconds = False
    for index in range(part.first, end):
        cell, mine = access.offset[index] >> shift, first_lane + step * access.lane[index]
        first = firsts[cell]
        if first < unsettled or not (first ^ mine) & threads:
            firsts[cell] = mine
        else:
            second, uses_seconds = seconds[cell], True
            if second < unsettled or (mine ^ first) & threads >= (second ^ first) & threads:
                seconds[cell] = mine
    _use(part.usage.region, READS)
    if uses_seconds:
        _use(part.usage.region, OTHER_READS)


cdef inline void _use(Region *region, int plane) noexcept nogil:
    if not region.uses[plane]:  # a store each time would bounce the line between processors
        region.uses[plane] = True


cdef void check_shared_use(Access *access, const Part *part, int mode, uint32_t lanes) noexcept nogil:
    """A read, an atomic or a strong store: an access that others of its kind may be concurrent with."""
    cdef bint is_read = mode <= STRONG_READ
    cdef Scan scan
    if not (lanes and _begin(&scan, access, part, mode)):
        return
    if part.space == GLOBAL or access.block.shared_writes_end > access.block.synced or (
        access.block.watch.has_asynchrony or access.block.watch.maps_shared
    ):
        _compare_with_writes(&scan, access, part, lanes)
    if not is_read:
        _compare_plane(&scan, access, part, READS, lanes)
        _compare_plane(&scan, access, part, OTHER_READS, lanes)
    if mode == PLAIN_READ or (mode > STRONG_WRITE and access.block.watch.has_block_atomics):
        _compare_plane(&scan, access, part, ATOMICS, lanes)
        _compare_plane(&scan, access, part, OTHER_ATOMICS, lanes)
    if is_read and part.space != GLOBAL and scan.cells == 1 and lanes == part.lanes and not scan.has_finer_order:
        _remember_shared_reads(&scan, access, part)
    else:
        _remember(&scan, access, part, READS if is_read else ATOMICS, lanes)


cdef inline uint64_t _stored_byte(Group group, const Access *access, int lane, uint32_t position) noexcept nogil:
    cdef uint64_t element = lane_value(source(group, access.instruction, 1 + position // access.site.size), lane)
    return element >> 8 * (position % access.site.size) & 0xFF


cdef bint _changes(
    Group group, const Scan *scan, const Access *access, const Part *part, int index, uint64_t cell
) noexcept nogil:
    cdef int lane = access.lane[index]
    cdef uint64_t offset
    for offset in range(cell << scan.shift, (cell + 1) << scan.shift):
        if <unsigned char>part.host[offset] != _stored_byte(group, access, lane, offset - access.offset[index]):
            return True
    return False


cdef void check_write(Group group, Access *access, Part *part, int mode, uint32_t lanes) noexcept nogil:
    """Before the store, while memory has the value that the last one left."""
    cdef uint64_t cell, first, stamp, mine
    cdef int index, lane, plane
    cdef bint races
    cdef Scan scan
    if not (lanes and _begin(&scan, access, part, mode)):
        return
    for index in range(part.first, part.end if part.usage.region.uses[WRITES] else 0):
        lane, first = access.lane[index], access.offset[index] >> scan.shift
        mine = _stamp_of(&scan, lane)
        for cell in range(first, first + scan.cells * (lanes >> lane & 1)):
            stamp = scan.planes[WRITES][cell]
            if _is_settled(&scan, stamp & ~scan.agreed, mine) and not stamp & scan.agreed:
                continue
            races = _races(access, part, mode, lane, cell << scan.shift, stamp)
            if not (races or (stamp & scan.agreed and not _is_settled(&scan, stamp, ~mine))):
                continue
            if not _changes(group, &scan, access, part, index, cell):
                part.agreeing |= 1U << lane
            elif races:
                _report(access, part, mode, lane, cell << scan.shift, stamp)
    for plane in range(READS, PLANES):
        _compare_plane(&scan, access, part, plane, lanes & ~part.agreeing)


cdef uint32_t changing_lanes(Group group, const Access *access, const Part *part) noexcept nogil:
    cdef uint32_t lanes = 0, position
    cdef int index
    for index in range(part.first, part.end):
        for position in range(access.width):
            if <unsigned char>part.host[access.offset[index] + position] != (
                _stored_byte(group, access, access.lane[index], position)
            ):
                lanes |= 1U << access.lane[index]
    return lanes


cdef uint64_t _compare_lanes(
    Group group, const Scan *scan, const Access *access, const Part *part, int index, uint64_t cell, uint64_t stamp
) noexcept nogil:
    """Another lane of this warp ran this store at this clock, perhaps just now. Returns the flag for the new stamp."""
    cdef int lane = access.lane[index], peer = stamp >> scan.thread_shift & (WARP - 1), other
    cdef uint64_t start = (cell << scan.shift) - access.offset[index], offset
    for other in range(part.first, index):
        if access.lane[other] == peer and access.offset[other] == access.offset[index]:
            for offset in range(start, start + (1U << scan.shift)):
                if _stored_byte(group, access, lane, offset) != _stored_byte(group, access, peer, offset):
                    _report(access, part, scan.mode, lane, cell << scan.shift, stamp)
                    return 0
            return scan.agreed
    return 0


cdef void stamp_write(Group group, Access *access, const Part *part, int mode, uint32_t lanes) noexcept nogil:
    """After the store, so that whoever sees the stamp also sees its value."""
    cdef uint64_t cell, first, mine, ignored
    cdef uint64_t *writes
    cdef int index, lane
    cdef Scan scan
    if not (lanes and _begin(&scan, access, part, mode)):
        return
    writes, ignored = scan.planes[WRITES], <uint64_t>(WARP - 1) << scan.thread_shift | scan.agreed
    access.warp.stored[access.site_index] |= lanes
    _use(part.usage.region, WRITES)
    if part.space != GLOBAL:
        access.block.shared_writes_end = access.block.clock + 1
    for index in range(part.first, part.end):
        lane, first = access.lane[index], access.offset[index] >> scan.shift
        mine = _stamp_of(&scan, lane) + scan.agreed * (part.agreeing >> lane & 1)
        for cell in range(first, first + scan.cells * (lanes >> lane & 1)):
            if access.is_dense or (writes[cell] ^ mine) & ~ignored:
                writes[cell] = mine
            else:
                writes[cell] = mine | _compare_lanes(group, &scan, access, part, index, cell, writes[cell])


cdef inline int _plane_in_flight(int mode) noexcept nogil:
    return WRITES if mode == PLAIN_WRITE else OTHER_READS if mode == PLAIN_READ else OTHER_ATOMICS


cdef inline uint64_t _stamp_in_flight(const Scan *scan, const Access *access) noexcept nogil:
    """It has no clock, so it can be made again at the end."""
    cdef const Watch *watch = access.block.watch
    return _stamp_of(scan, access.lane[0]) & ~(<uint64_t>watch.last_clock << watch.clock_shift) | watch.in_flight


cdef void _compare_flight_with_writes(const Scan *scan, const Access *access, const Part *part) noexcept nogil:
    """Several threads may copy the same bytes to one place. An ordinary store needs a proxy fence before it is read."""
    cdef const Watch *watch = access.block.watch
    cdef const Site *earlier
    cdef uint64_t first = access.offset[0] >> scan.shift, mine = _stamp_of(scan, access.lane[0]), cell, stamp, last = 0
    cdef int lane = access.lane[0]
    for cell in range(first, first + scan.cells * part.usage.region.uses[WRITES]):
        stamp = scan.planes[WRITES][cell]
        if stamp == last or (stamp ^ scan.generation) >> 56 or _site_of(watch, stamp) >= watch.site_count:
            continue
        earlier, last = watch.sites + _site_of(watch, stamp), stamp
        if earlier.is_async and scan.mode == PLAIN_WRITE and earlier.place == access.site.place:
            continue
        if not _is_settled(scan, stamp, mine) and _races(access, part, scan.mode, lane, cell << scan.shift, stamp):
            _report(access, part, scan.mode, lane, cell << scan.shift, stamp)
        elif scan.mode == PLAIN_READ and access.site.uses_async_proxy and not earlier.is_async and (
            stamp_block(watch, stamp) == access.block.number and stamp_clock(watch, stamp) >= access.block.proxy_fenced
        ):
            _report_as(MISSING_PROXY_FENCE, part.space << 8, access, part, lane, cell << scan.shift, stamp)


cdef void start_flight(Access *access) noexcept nogil:
    """An asynchronous operation may make this access, which is one lane's, from now on."""
    cdef const Part *part = access.parts
    cdef int mode = access.site.mode, plane
    cdef Scan scan
    if not _begin(&scan, access, part, mode):
        return
    _compare_flight_with_writes(&scan, access, part)
    for plane in range(ATOMICS if mode == PLAIN_READ else READS, ATOMICS if mode == ATOMIC else PLANES):
        _compare_plane(&scan, access, part, plane, part.lanes)
    plane = _plane_in_flight(mode)
    cdef uint64_t first = access.offset[0] >> scan.shift, stamp = _stamp_in_flight(&scan, access), cell
    for cell in range(first, first + scan.cells):
        scan.planes[plane][cell] = stamp
    _use(part.usage.region, plane)


cdef void end_flight(Access *access, bint leaves_stamp) noexcept nogil:
    """The lane has made the access by now."""
    cdef const Part *part = access.parts
    cdef int mode = access.site.mode
    cdef Scan scan
    if not _begin(&scan, access, part, mode):
        return
    cdef uint64_t *stamps = scan.planes[_plane_in_flight(mode)]
    cdef uint64_t first = access.offset[0] >> scan.shift, in_flight = _stamp_in_flight(&scan, access), cell
    cdef uint64_t ended = _stamp_of(&scan, access.lane[0]) if mode == PLAIN_WRITE else 0
    for cell in range(first, first + scan.cells):
        if stamps[cell] == in_flight:
            stamps[cell] = ended
    if leaves_stamp and mode != PLAIN_WRITE:
        _remember(&scan, access, part, READS if mode == PLAIN_READ else ATOMICS, part.lanes)
