"""Finds the array that each lane of an access is in, and reports the lanes that are in none.

Global allocations lie far apart, and each shared or local array has a window of addresses, so an address alone tells
which array it belongs to. The instruction itself gets the address without the window.
"""

from libc.stdint cimport int64_t, uint32_t, uint64_t

from fakecuda._checker.shadow.regions cimport HEAP_GRANULE, Chunk, Region, is_guarded
from fakecuda._checker.shadow.state cimport (
    BLOCK_NOT_STARTED, INVALID_GLOBAL, INVALID_LOCAL, INVALID_SHARED, MISALIGNED, PLAIN_READ, PLAIN_WRITE, BlockWatch,
    Bounds, Part, Report, Usage, Watch, Window, active_lanes, find_usage, report
)
from fakecuda._executor.instructions.addressing cimport READ, WRITE, Intent, space_of, translate, try_translate
from fakecuda._executor.native cimport UNIFORM, WARP, Register, add_to_word, leading_zeros, lowest_bit
from fakecuda._executor.state.cluster cimport RANK_SHIFT, Cluster, cluster_of, rank_of
from fakecuda._executor.state.grid cimport GLOBAL, ILLEGAL_ADDRESS, LOCAL, SHARED
from fakecuda._executor.state.operands cimport (
    begin_result, end_result, own_row, result, set_lane, set_uniform, source, warp_lanes
)
from fakecuda._executor.state.thread_block cimport ThreadBlock

from fakecuda._ptx import ir

cdef int WINDOW_BITS = ir.ARRAY_BITS
cdef enum:
    MAX_INVALID_ACCESSES = 1 << 22  # a loop that runs off its array may never end


cdef inline uint32_t _window_number(Group group, uint64_t address) noexcept nogil:
    cdef uint32_t centred = <uint32_t>address + (1U << (WINDOW_BITS - 1))
    return (centred & ((1U << RANK_SHIFT) - 1) if group.grid.maps_shared else centred) >> WINDOW_BITS


cdef inline uint64_t _tag(Group group, uint64_t address) noexcept nogil:
    return <uint64_t>_window_number(group, address) << WINDOW_BITS


cdef void _move_to_owner(Group group, const Access *access, uint64_t address, int lane, Bounds *bounds) noexcept nogil:
    """The bounds are those of the array in a block of rank 0. The executor refuses a block that has exited."""
    cdef const Cluster *cluster = cluster_of(group)
    cdef uint32_t rank = rank_of(group, address)
    cdef Report *new
    if rank >= cluster.size:
        rank = group.block.rank
    bounds.origin += <uint64_t>rank << RANK_SHIFT
    bounds.start += <uint64_t>rank << RANK_SHIFT
    bounds.usage = &(<BlockWatch *>(<ThreadBlock>cluster.members[rank].block).observed).shared_usage
    if not cluster.members[rank].has_started:
        new = report(access.block, BLOCK_NOT_STARTED, access.site_index, 0, access.warp.first_thread + lane)
        if new != NULL:
            new.detail = rank


cdef inline void _window_bounds(
    Group group, const Access *access, int space, uint64_t address, int lane, Bounds *bounds
) noexcept nogil:
    cdef const Watch *watch = access.block.watch
    cdef uint32_t number = _window_number(group, address)
    cdef const Window *window = watch.windows + number
    bounds.space, bounds.origin = space, (address >> 32 << 32) + _tag(group, address)
    bounds.start = bounds.origin
    bounds.usage = &access.block.shared_usage if space == SHARED else &access.block.stack_usage
    if not number:
        bounds.size = group.grid.shared_bytes if space == SHARED else group.grid.stack_bytes
    elif number >= watch.window_count:
        bounds.size = 0
    else:
        bounds.start += window.offset + (access.warp.frames[window.routine * WARP + lane] if window.routine else 0)
        bounds.size = window.size or group.grid.dynamic_shared_bytes
        if bounds.start - bounds.origin + bounds.size > (
            group.grid.shared_bytes if space == SHARED else group.grid.stack_bytes
        ):
            bounds.size = 0
    if space == SHARED and watch.maps_shared:
        _move_to_owner(group, access, address, lane, bounds)


cdef inline void _narrow_to_chunk(const Region *heap, uint64_t address, Bounds *bounds) noexcept nogil:
    cdef uint32_t owner = heap.owners[(address - heap.start) // HEAP_GRANULE]
    cdef const Chunk *chunk = heap.chunks + owner - 1
    bounds.start = heap.start + <uint64_t>(owner - 1) * HEAP_GRANULE
    bounds.size = chunk.size if owner and not chunk.freed_at else 0


cdef inline void _find_bounds(
    Group group, const Access *access, uint64_t address, int lane, Bounds *bounds
) noexcept nogil:
    """The array that the address belongs to. A usage of NULL stands for the kernel's parameters."""
    cdef int space = space_of(access.site.space, address)
    cdef Bounds *recent = access.block.recent + access.site_index
    cdef Usage *usage
    if space != GLOBAL:
        _window_bounds(group, access, space, address, lane, bounds)
        return
    if address - recent.start >= recent.size:
        if group.grid.own_range.start <= address < group.grid.own_range.end:
            recent.start, recent.usage = group.grid.own_range.start, NULL
            recent.size = group.grid.own_range.end - recent.start
        else:
            usage = recent.usage = find_usage(access.block.watch, address, access.block.watch.unnamed_shift)
            recent.start = usage.region.start if usage else 0
            recent.size = usage.region.valid_size if usage else 0
        recent.space, recent.origin = GLOBAL, recent.start if recent.usage else 0
    bounds[0] = recent[0]
    if bounds.usage != NULL and bounds.usage.region.chunks != NULL:
        _narrow_to_chunk(bounds.usage.region, address, bounds)


cdef inline Part *_start_part(Access *access, const Bounds *bounds, int first) noexcept nogil:
    cdef Part *part = &access.parts[access.part_count]
    access.part_count += 1
    part.usage, part.space = bounds.usage, bounds.space
    part.first, part.end, part.lanes, part.agreeing = first, first, 0, 0
    part.host = bounds.usage.shared if bounds.space == SHARED else <char *>bounds.origin
    return part


cdef inline void _read_addresses(const Register *base, int64_t offset, uint64_t *addresses) noexcept nogil:
    cdef const char *lanes = warp_lanes(base, 0)
    cdef int lane
    if base.bytes == 8:
        for lane in range(WARP):
            addresses[lane] = (<const uint64_t *>lanes)[lane] + offset
    else:
        for lane in range(WARP):
            addresses[lane] = <uint32_t>((<const uint32_t *>lanes)[lane] + <uint32_t>offset)


cdef inline int _list_entries(
    Access *access, uint32_t lanes, const uint64_t *addresses, uint64_t origin
) noexcept nogil:
    cdef int lane, count = 0
    if lanes == 0xFFFFFFFFU:
        for lane in range(WARP):
            access.lane[lane] = lane
        for lane in range(WARP):
            access.offset[lane] = addresses[lane] - origin
        return WARP
    while lanes:
        lane = lowest_bit(lanes)
        access.lane[count], access.offset[count] = lane, addresses[lane] - origin
        count += 1
        lanes &= lanes - 1
    return count


cdef inline bint _all_inside(Access *access, const Bounds *bounds, int count, uint64_t alignment) noexcept nogil:
    cdef uint64_t low = bounds.start - bounds.origin, last = low + bounds.size - access.width
    cdef uint64_t signs = 0, ones = 0, gaps = 0, expected = access.offset[0], width = access.width
    cdef int index
    for index in range(count):
        signs |= (access.offset[index] - low) | (last - access.offset[index])
        ones |= access.offset[index]
        gaps |= access.offset[index] ^ expected
        expected += width
    access.is_dense = not gaps and access.lane[count - 1] - access.lane[0] == count - 1
    return not (signs >> 63 or (ones | bounds.origin) & (alignment - 1))


cdef inline void _pass_addresses(
    Group group, const Record *record, const Register *base, uint64_t change
) noexcept nogil:
    cdef Register *out = result(group, record, 0)
    cdef const char *lanes = warp_lanes(base, 0)
    cdef char *row
    cdef int lane
    if base.form & UNIFORM:
        set_uniform(out, base.base + change if base.bytes == 8 else <uint32_t>(base.base + change))
        return
    row = begin_result(group, out)
    if base.bytes == 8:
        for lane in range(WARP):
            (<uint64_t *>row)[lane] = (<const uint64_t *>lanes)[lane] + change
    else:
        for lane in range(WARP):
            (<uint32_t *>row)[lane] = (<const uint32_t *>lanes)[lane] + <uint32_t>change
    end_result(group, out)


cdef void _report_invalid(
    Group group, const Access *access, const Bounds *bounds, uint64_t address, int lane
) noexcept nogil:
    cdef bint is_global = bounds.space == GLOBAL
    cdef int problem = INVALID_GLOBAL if is_global else INVALID_SHARED if bounds.space == SHARED else INVALID_LOCAL
    cdef Report *new = report(access.block, problem, access.site_index, 0, access.warp.first_thread + lane)
    if new != NULL:
        new.address = address if is_global else address - bounds.start
        new.detail = 0 if is_global else _window_number(group, address)


cdef bint _note_invalid(Group group, Access *access, const Bounds *bounds, uint64_t address, int lane) noexcept nogil:
    """False if the kernel must stop, as it would on a GPU. Otherwise the lane is left out."""
    cdef bint is_global = bounds.space == GLOBAL
    cdef Intent intent = READ if access.site.mode < PLAIN_WRITE else WRITE
    cdef uint64_t real = address if is_global else address - _tag(group, address)
    if bounds.space == LOCAL and group.grid.has_dynamic_stack and not bounds.size * _window_number(group, address):
        translate(group, access.instruction, lane, access.site.space, real, access.width, intent)  # a stack overflow
        if group.grid.has_fault:
            return False
    _report_invalid(group, access, bounds, address, lane)
    if is_global and not is_guarded(address) and try_translate(group, lane, GLOBAL, address, 1, READ) == NULL:
        translate(group, access.instruction, lane, GLOBAL, address, access.width, intent)
        return False
    if add_to_word(&access.block.watch.invalid_accesses, sizeof(int), 1) > MAX_INVALID_ACCESSES:
        group.fail(access.instruction, lane, ILLEGAL_ADDRESS, "millions of accesses out of bounds")
        return False
    return True


cdef void _note_misaligned(
    Group group, Access *access, int space, uint64_t address, int lane, uint32_t alignment
) noexcept nogil:
    cdef Report *new = report(access.block, MISALIGNED, access.site_index, 0, access.warp.first_thread + lane)
    cdef Intent intent = READ if access.site.mode < PLAIN_WRITE else WRITE
    if space != GLOBAL:
        address = <uint32_t>(address - _tag(group, address))
    if new != NULL:
        new.address, new.detail = address, space << 8 | alignment
    translate(group, access.instruction, lane, space, address, alignment, intent)


cdef bint _locate_each(Group group, const Record *record, Access *access, const uint64_t *addresses) noexcept nogil:
    cdef uint32_t lanes = active_lanes(group), alignment = record.arguments[2]
    cdef Register *out = own_row(group, result(group, record, 0)) if record.result_count else NULL
    cdef Part *part = NULL
    cdef Bounds bounds
    cdef uint64_t address
    cdef int lane, count = 0
    access.lanes, access.is_broadcast, access.is_dense = 0, False, False
    while lanes:
        lane = lowest_bit(lanes)
        lanes &= lanes - 1
        address = addresses[lane]
        _find_bounds(group, access, address, lane, &bounds)
        if address & (alignment - 1) and bounds.size:
            _note_misaligned(group, access, bounds.space, address, lane, alignment)
            return False
        if bounds.size < access.width or address - bounds.start > bounds.size - access.width:
            if not _note_invalid(group, access, &bounds, address, lane):
                return False
            continue
        if part == NULL or part.usage != bounds.usage:
            part = _start_part(access, &bounds, count)
        access.lane[count], access.offset[count] = lane, address - bounds.origin
        if bounds.space == LOCAL:
            access.offset[count] += <uint64_t>(access.warp.first_thread + lane) * group.grid.stack_stride
        if out != NULL:
            set_lane(out, lane, address - _tag(group, address) * (bounds.space != GLOBAL))
        count += 1
        part.end = count
        part.lanes |= 1U << lane
        access.lanes |= 1U << lane
    return True


cdef bint locate(Group group, const Record *record, Access *access) noexcept nogil:
    """The record has the address as its source, and as arguments the site, the offset and the alignment.

    Its result, unless the space is global, is the address for the instruction. False after a fault.
    """
    cdef const Register *base = source(group, record, 0)
    cdef uint32_t lanes = active_lanes(group)
    cdef int first = lowest_bit(lanes), count, index
    cdef uint64_t[WARP] addresses
    cdef Bounds bounds
    cdef Part *part
    _read_addresses(base, record.arguments[1], addresses)
    _find_bounds(group, access, addresses[first], first, &bounds)
    access.part_count = 0
    access.is_broadcast = base.form & UNIFORM and access.site.mode == PLAIN_READ and bounds.space != LOCAL
    if access.is_broadcast:
        access.lane[0], access.lane[1] = first, 31 - leading_zeros(lanes)
        access.offset[0] = access.offset[1] = addresses[first] - bounds.origin
        count = 1 + (access.lane[1] != first)
    else:
        count = _list_entries(access, lanes, addresses, bounds.origin)
    if not _all_inside(access, &bounds, count, record.arguments[2]) or (
        bounds.space == LOCAL and access.block.watch.routine_count > 1  # each lane may have its frame elsewhere
    ):
        return _locate_each(group, record, access, addresses)
    part = _start_part(access, &bounds, 0)
    part.end, part.lanes, access.lanes = count, lanes, lanes
    if bounds.space == LOCAL:
        access.is_dense = False
        for index in range(count):
            access.offset[index] += <uint64_t>(access.warp.first_thread + access.lane[index]) * group.grid.stack_stride
    if record.result_count:
        _pass_addresses(
            group, record, base, record.arguments[1] - _tag(group, addresses[first]) * (bounds.space != GLOBAL)
        )
    return True


cdef bint locate_span(Group group, Access *access, uint64_t address, int lane, bint is_new) noexcept nogil:
    """For one lane of an asynchronous operation. False if it is out of bounds, which is reported if it is new."""
    cdef Bounds bounds
    _find_bounds(group, access, address, lane, &bounds)
    if bounds.size < access.width or address - bounds.start > bounds.size - access.width:
        if is_new:
            _report_invalid(group, access, &bounds, address, lane)
        return False
    access.part_count, access.is_broadcast, access.is_dense = 0, False, True
    access.lane[0], access.offset[0], access.lanes = lane, address - bounds.origin, 1U << lane
    _start_part(access, &bounds, 0)
    access.parts[0].end, access.parts[0].lanes = 1, access.lanes
    return True
