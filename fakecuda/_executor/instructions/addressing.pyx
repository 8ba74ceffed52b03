"""Turns the addresses of an access into checked host addresses. No kernel reaches memory in any other way."""

from libc.stdint cimport INT32_MAX, INT32_MIN, UINT32_MAX, int64_t
from libc.stdio cimport snprintf
from libc.stdlib cimport llabs

from fakecuda._executor.memory.address_space cimport Range
from fakecuda._executor.native cimport (
    AFFINE, BOUNDED, BYTE_OFFSETS, CACHE_LINE, ELEMENT_INDICES, ROW, UNIFORM, WARP, WIDE_OFFSETS, Bounds, Register,
    leading_zeros, lowest_bit, mask_first, mask_next, prefetch
)
from fakecuda._executor.state.cluster cimport RANK_SHIFT, Cluster, Member, Visit, cluster_of, rank_of
from fakecuda._executor.state.grid cimport (
    GENERIC, GLOBAL, ILLEGAL_ADDRESS, ILLEGAL_INSTRUCTION, INVALID_ADDRESS_SPACE, LOCAL, MISALIGNED_ADDRESS, SHARED,
    STACK_OVERFLOW, TRAP
)
from fakecuda._executor.state.operands cimport Linear, as_linear, find_bounds, lane_value, with_lanes
from fakecuda._executor.state.thread_block cimport ThreadBlock

from fakecuda._ptx import machine

cdef uint64_t SHARED_WINDOW = machine.SHARED_WINDOW, LOCAL_WINDOW = machine.LOCAL_WINDOW
cdef uint64_t ARRAY_TAG = (1 << 32) - (1 << machine.ARRAY_BITS), BELOW_RANK = (1 << RANK_SHIFT) - 1
cdef enum:
    REACH = 1 << 30  # on either side of the first lane's address; lanes that are farther apart go one by one
    WIDEST_ELEMENT = 16
    LONGEST_FETCH = 4096


cdef struct Region:
    # Addresses from `start` to `end` are valid. The host's is `host` + the address + `lane_stride` * the lane.
    int64_t start
    int64_t end
    uint64_t host
    int64_t lane_stride
    int space


cdef int space_of(int space, uint64_t address) noexcept nogil:
    if space != GENERIC:
        return space
    if address >> 32 == SHARED_WINDOW >> 32:
        return SHARED
    return LOCAL if address >> 32 == LOCAL_WINDOW >> 32 else GLOBAL


cdef inline bint _find_region(Group group, int space, uint64_t address, Intent intent, Region *region) noexcept nogil:
    cdef Range *found = &group.site.range
    region.space = space_of(space, address)
    region.lane_stride = 0
    if region.space == GLOBAL:
        if not found.start <= address < found.end and not group.grid.find_range(address, found):
            return False
        region.start, region.end, region.host = found.start, found.end, 0
        return intent == READ or found.writable
    region.start = address >> 32 << 32 if space == GENERIC else 0
    if region.space == SHARED:
        region.start += group.shared_start
        region.end = region.start + group.grid.shared_bytes
        region.host = <uint64_t>&group.block.shared[0] - region.start
        return True
    region.end = region.start + group.grid.stack_bytes
    region.lane_stride = group.grid.stack_stride
    region.host = <uint64_t>&group.block.stacks[0] + group.first_thread * region.lane_stride - region.start
    return intent != UPDATE


cdef inline uint64_t _without_array(Group group, int space, uint64_t address) noexcept nogil:
    """The checker numbers arrays in bits of their addresses."""
    if group.block.observed == NULL or space == GLOBAL:
        return address
    return address & ~(ARRAY_TAG & BELOW_RANK if space == SHARED and group.grid.maps_shared else ARRAY_TAG)


cdef char *try_translate(
    Group group, int lane, int space, uint64_t address, uint64_t size, Intent intent
) noexcept nogil:
    """The host address of `size` bytes, at any alignment, or NULL. It does not reach into other blocks."""
    cdef Region region
    if space == SHARED or space == LOCAL:
        address = <uint32_t>address
    address = _without_array(group, space_of(space, address), address)
    if not _find_region(group, space, address, intent, &region):
        return NULL
    if not <uint64_t>region.start <= address < <uint64_t>region.end or size > region.end - address:
        return NULL
    return <char *>(region.host + address + lane * region.lane_stride)


cdef char *_translate_in_other_block(
    Group group, const Record *record, int lane, int space, uint32_t address, uint32_t size
) noexcept nogil:
    """`.shared::cluster` has become a generic address, so the shared space is the block's own."""
    cdef Cluster *cluster = cluster_of(group)
    cdef uint32_t rank = rank_of(group, address), offset = _without_array(group, SHARED, address) & BELOW_RANK
    cdef Member *member = &cluster.members[min(rank, cluster.size - 1)]
    cdef const char *problem = NULL
    cdef char[100] detail
    cdef int kind = TRAP
    if not group.grid.has_clusters:
        kind, problem = ILLEGAL_INSTRUCTION, "an access to block rank %u in a launch without clusters"
    elif space == SHARED:
        kind, problem = ILLEGAL_INSTRUCTION, "an access to block rank %u that lacks .shared::cluster"
    elif rank >= cluster.size:
        problem = "an access to block rank %u, which the cluster does not have,"
    elif member.has_exited:
        problem = "an access to the shared memory of block rank %u, which has exited,"
    elif <uint64_t>offset + size > group.shared_bytes:
        problem = "an access past the end of the shared memory of block rank %u"
    if problem != NULL:
        snprintf(detail, sizeof(detail), problem, rank)
        group.fail(record, lane, kind, detail)
        return NULL
    member.last_visit = Visit(cluster.phases + 1, lane, <void *>group, record)
    return <char *>&(<ThreadBlock>member.block).shared[offset]


cdef char *translate_span(
    Group group, const Record *record, int lane, int space, uint64_t address, uint32_t size, uint32_t alignment,
    Intent intent
) noexcept nogil:
    """One lane's host address for `size` bytes. NULL after a fault, which ends the launch."""
    cdef char *pointer = try_translate(group, lane, space, address, size, intent)
    cdef const char **spaces = ["generic", "global", "shared", "local"]
    cdef const char **verbs = ["read of", "write to", "atomic on"]
    cdef char[100] detail
    cdef int kind = ILLEGAL_ADDRESS, named_space = space
    if pointer != NULL and not address & (alignment - 1):
        return pointer
    space = space_of(space, address)
    if space != GLOBAL:
        address = <uint32_t>address
    if address & (alignment - 1):
        kind = MISALIGNED_ADDRESS
    elif space == SHARED and rank_of(group, address) != group.block.rank:
        return _translate_in_other_block(group, record, lane, named_space, address, size)
    elif space == LOCAL and intent == UPDATE:
        kind = INVALID_ADDRESS_SPACE
    elif space == LOCAL and group.grid.has_dynamic_stack:
        kind = STACK_OVERFLOW
    snprintf(
        detail, sizeof(detail), "%u-byte %s %s 0x%llx", size, spaces[space], verbs[<int>intent], <long long>address
    )
    group.fail(record, lane, kind, detail)
    return NULL


cdef inline Pattern _strided(
    Group group, int space, const Linear *linear, uint32_t alignment, uint32_t width, Intent intent, Addresses *found
) noexcept nogil:
    """Every lane of the active warps must be in range, even an inactive one."""
    cdef Region region
    cdef int64_t row, plane
    if (linear.base | linear.step[0] | linear.step[1] | linear.step[2]) & (alignment - 1):
        return UNRELATED
    if not _find_region(group, space, linear.low, intent, &region):
        return UNRELATED
    if linear.low < region.start or linear.high + width > region.end:
        return UNRELATED
    found.base = <char *>(region.host + linear.base)
    found.step[0], found.step[1], found.step[2] = linear.step[0], linear.step[1], linear.step[2]
    found.is_private = region.space != GLOBAL
    if not region.lane_stride:
        return STRIDED if linear.step[0] | linear.step[1] | linear.step[2] else SINGLE
    row, plane = group.grid.block_size[0], group.grid.block_size[0] * group.grid.block_size[1]
    found.base += region.lane_stride * (
        group.origin[0] + row * group.origin[1] + plane * group.origin[2] - group.first_thread
    )
    found.step[0] += region.lane_stride
    found.step[1] += region.lane_stride * row
    found.step[2] += region.lane_stride * plane
    return STRIDED


cdef inline bint _bounded(
    Group group, const Record *record, Register *varying, int64_t bias, uint32_t alignment, uint32_t width,
    Intent intent, Addresses *found
) noexcept nogil:
    """Use the row itself, if even its inactive lanes are in range. The row's bounds are cached until it changes."""
    cdef const Bounds *bounds = <const Bounds *>varying
    cdef int64_t scale = llabs(record.arguments[SCALE]) or 1, low, high
    cdef Region region
    if record.arguments[SPACE] == LOCAL or (scale != 1 and scale != record.arguments[SIZE]):
        return False
    if _is_result(group, record, varying):  # the load would overwrite its addresses before it has used them all
        return False
    if not varying.form & BOUNDED or group.active.warps & ~bounds.warps:
        group.simd.find_bounds(varying, group.active.warps)
    if bounds.high >> (31 if varying.bytes == 4 else 56) or (bounds.bits * scale | bias) & (alignment - 1):
        return False
    low, high = bias + bounds.low * scale, bias + bounds.high * scale
    if not _find_region(group, record.arguments[SPACE], low, intent, &region) or region.lane_stride:
        return False
    if low < region.start or high < low or high > region.end - width:
        return False
    found.base, found.offsets, found.scale = <char *>(region.host + bias), varying.row, scale
    found.scattering = WIDE_OFFSETS if varying.bytes == 8 else BYTE_OFFSETS if scale == 1 else ELEMENT_INDICES
    found.is_private = region.space != GLOBAL
    return True


cdef inline bint _is_result(Group group, const Record *record, const Register *value) noexcept nogil:
    cdef uint32_t index
    for index in range(record.result_count):
        if &group.registers[record.operands[index]] == value:
            return True
    return False


cdef inline Pattern _scattered(
    Group group, int space, const Register *varying, int64_t bias, int64_t scale, uint32_t alignment, uint32_t width,
    Intent intent, Addresses *found
) noexcept nogil:
    """The addresses are `bias` + `varying` * |scale|. They must be in one region."""
    cdef int64_t first = lane_value(varying, mask_first(&group.active)), stride = llabs(scale), below, above
    cdef Region region
    cdef int lane
    if scale < 0:
        first = <int32_t>first
    cdef int64_t address = bias + first * stride
    if not _find_region(group, space, address, intent, &region):
        return UNRELATED
    if address & (alignment - 1) or address < region.start or address > region.end - width:
        return UNRELATED
    below, above = min(address - region.start, <int64_t>REACH), min(region.end - width - address, <int64_t>REACH)
    if stride == 1:
        below &= -<int64_t>alignment
    else:
        below, above = <uint32_t>below // <uint32_t>stride, <uint32_t>above // <uint32_t>stride
        if (below * stride) & (alignment - 1):
            return UNRELATED
    if varying.bytes == 4 and space != SHARED and space != LOCAL:  # an index must not wrap, as those addresses do
        below = min(below, first - (INT32_MIN if scale < 0 else 0))
        above = min(above, (<int64_t>INT32_MAX if scale < 0 else <int64_t>UINT32_MAX) - first)
    if not group.simd.find_offsets(
        &group.offsets[0], varying, first - below, below + above, stride, alignment - 1, &group.active
    ):
        return UNRELATED
    found.base = <char *>(region.host + address - below * stride)
    found.offsets, found.scattering, found.scale = &group.offsets[0], BYTE_OFFSETS, 1
    found.is_private = region.space != GLOBAL
    if region.lane_stride:
        for lane in range(group.warp_count * WARP):
            group.offsets[lane] += lane * region.lane_stride * (group.active.lanes[lane >> 5] >> (lane & 31) & 1)
    return SCATTERED


cdef inline Register *_index(Group group, const Record *record) noexcept nogil:
    """The address itself, if the access has no index."""
    cdef uint32_t position = record.source_count - 1 if record.arguments[SCALE] else 0
    return &group.registers[record.operands[record.result_count + position]]


cdef Pattern resolve_apart(
    Group group, const Record *record, int64_t offset, uint32_t width, Intent intent
) noexcept nogil:
    """Check each active lane's address by itself, and put it in the group's `pointers`."""
    cdef const Register *base = with_lanes(group, &group.registers[record.sources[0]])
    cdef const Register *index = with_lanes(group, _index(group, record))
    cdef int64_t scale = record.arguments[SCALE], position = 0
    cdef int lane = mask_first(&group.active)
    cdef uint64_t address
    while lane >= 0:
        if scale:
            position = <int64_t><int32_t>lane_value(index, lane) if scale < 0 else <int64_t>lane_value(index, lane)
        address = lane_value(base, lane) + position * llabs(scale) + offset
        group.pointers[lane] = <uint64_t>translate(group, record, lane, record.arguments[SPACE], address, width, intent)
        if not group.pointers[lane]:
            return FAULTED
        lane = mask_next(&group.active, lane)
    return UNRELATED


cdef inline bint _add_index(Group group, Linear *linear, const Register *index, int64_t scale) noexcept nogil:
    cdef Linear position
    cdef int axis
    if not (index.form & AFFINE and as_linear(group, index, scale < 0, &position)):
        return False
    linear.base += position.base * llabs(scale)
    for axis in range(3):
        linear.step[axis] += position.step[axis] * llabs(scale)
    find_bounds(linear, &group.geometry)
    return True


cdef inline void _bound_by_active_warps(Group group, Linear *linear) noexcept nogil:
    """Warps that a guard has left out often have addresses beyond the array."""
    if group.geometry.run_axis != 0:
        return
    cdef int64_t first = WARP * lowest_bit(group.active.warps)
    cdef int64_t last = min(<int64_t>WARP * (32 - leading_zeros(group.active.warps)) - 1, group.geometry.extent[0])
    first, last = linear.base + first * linear.step[0], linear.base + last * linear.step[0]
    linear.low, linear.high = min(first, last), max(first, last)


cdef Pattern resolve_together(
    Group group, const Record *record, uint32_t alignment, uint32_t width, Intent intent, Addresses *found
) noexcept nogil:
    cdef int space = record.arguments[SPACE]
    cdef int64_t offset = record.arguments[OFFSET], scale = record.arguments[SCALE]
    cdef Register *base = &group.registers[record.sources[0]]
    cdef Register *index = _index(group, record)
    cdef Pattern pattern
    cdef Linear linear
    group.site = &group.sites[record.site]
    found.geometry, found.is_private = &group.geometry, space == SHARED or space == LOCAL
    if base.form & index.form & AFFINE and as_linear(group, base, True, &linear):
        linear.base += offset
        linear.low += offset
        linear.high += offset
        if not scale or _add_index(group, &linear, index, scale):
            _bound_by_active_warps(group, &linear)
            pattern = _strided(group, space, &linear, alignment, width, intent, found)
            if pattern != UNRELATED:
                return pattern
    if scale and not base.form & UNIFORM:
        return UNRELATED
    if scale:
        offset += base.base
    if index.form & (AFFINE | ROW) == ROW and _bounded(group, record, index, offset, alignment, width, intent, found):
        return SCATTERED
    scale = scale or (-1 if base.bytes == 4 else 1)
    return _scattered(group, space, with_lanes(group, index), offset, scale, alignment, width, intent, found)


cdef void fetch_ahead(const Addresses *found, int64_t advance) noexcept nogil:
    """Ask for the lines that this access will need next time: the processor cannot follow the rows of a tile."""
    cdef int64_t row_bytes = found.step[0] * found.geometry.extent[0], at
    cdef int64_t rows = found.geometry.extent[1] + 1 if found.step[1] else 1
    cdef const char *row = found.base + advance
    if found.step[0] > WIDEST_ELEMENT or rows * (row_bytes + CACHE_LINE) > LONGEST_FETCH:
        return
    for _ in range(rows):
        at = 0
        while at <= row_bytes:
            prefetch(row + at)
            at += CACHE_LINE
        row += found.step[1]
