"""Device malloc and free, with a gap after each chunk. The heap is next fit, so freed chunks stay free for long."""

from libc.stdint cimport int32_t, uint32_t, uint64_t
from libc.string cimport memset

from fakecuda._checker.shadow.regions cimport HEAP_GRANULE, PLANES, Chunk, Region
from fakecuda._checker.shadow.state cimport (
    BAD_FREE, NO_WRITES, BlockWatch, Report, Usage, active_lanes, block_of, find_usage, report
)
from fakecuda._executor.native cimport Register, lock, lowest_bit, unlock
from fakecuda._executor.state.group cimport Group, Record
from fakecuda._executor.state.handlers cimport register_handler
from fakecuda._executor.state.operands cimport lane_value, own_row, result, set_lane, source

cdef enum:
    MIN_GAP = 256
    MAX_GAP = 1 << 20

cdef int32_t _lock = 0


cdef inline uint64_t _granules(uint64_t size) noexcept nogil:
    return max(size // HEAP_GRANULE + (size % HEAP_GRANULE != 0), 1ULL)


cdef inline Usage *_heap_usage(Group group) noexcept nogil:
    """NULL for a heap that was in use before checking began."""
    cdef Usage *usage = find_usage(block_of(group).watch, group.grid.heap._address, block_of(group).watch.unnamed_shift)
    return usage if usage != NULL and usage.region.chunks != NULL else NULL


cdef void _make_fresh(const Usage *usage, uint64_t offset, uint64_t size) noexcept nogil:
    cdef Region *heap = usage.region
    cdef int plane
    memset(heap.undefined + offset, ~heap.flip, size)
    for plane in range(PLANES):
        if usage.shift != NO_WRITES and heap.uses[plane]:
            memset(heap.stamps + plane * heap.plane_length + (offset >> usage.shift), 0, 8 * (size >> usage.shift))


cdef uint64_t _allocate(Group group, const Usage *usage, uint64_t size, uint64_t align, uint32_t place) noexcept nogil:
    cdef Region *heap = usage.region
    cdef uint64_t used = _granules(size), gap = min(max(2 * size, <uint64_t>MIN_GAP), <uint64_t>MAX_GAP)
    cdef uint64_t address, first, granule
    address = group.grid.heap.allocate(size, align, used * HEAP_GRANULE - size + gap)
    if address:
        first = (address - heap.start) // HEAP_GRANULE
        heap.chunks[first] = Chunk(size, place, 0)
        for granule in range(first, first + used + _granules(gap)):
            if granule < first + used or heap.owners[granule]:
                heap.owners[granule] = first + 1 if granule < first + used else 0
        _make_fresh(usage, first * HEAP_GRANULE, used * HEAP_GRANULE)
    return address


cdef const Record *_malloc(Group group, const Record *record) noexcept nogil:
    """It stands before the real one, which it skips. The argument is its site."""
    cdef const Usage *usage = _heap_usage(group)
    if usage == NULL:
        return record + 1
    cdef Register *out = own_row(group, result(group, record + 1, 0))
    cdef const Register *size = source(group, record + 1, 0)
    cdef const Register *align = source(group, record + 1, 1)
    cdef uint32_t lanes = active_lanes(group), place = block_of(group).watch.sites[record.arguments[0]].place
    cdef int lane
    lock(&_lock)
    while lanes:
        lane = lowest_bit(lanes)
        set_lane(out, lane, _allocate(group, usage, lane_value(size, lane), lane_value(align, lane), place))
        lanes &= lanes - 1
    unlock(&_lock)
    return record + 2


cdef bint _release(Group group, Region *heap, uint64_t address, uint32_t place) noexcept nogil:
    cdef uint64_t first = (address - heap.start) // HEAP_GRANULE
    if address - heap.start >= heap.size or not group.grid.heap.release(address):
        return False
    heap.chunks[first].freed_at = place
    return True


cdef const Record *_free(Group group, const Record *record) noexcept nogil:
    cdef const Usage *usage = _heap_usage(group)
    if usage == NULL:
        return record + 1
    cdef BlockWatch *block = block_of(group)
    cdef const Register *pointers = source(group, record + 1, 0)
    cdef uint32_t lanes = active_lanes(group), site = record.arguments[0]
    cdef uint64_t address
    cdef Report *new
    lock(&_lock)
    while lanes:
        address = lane_value(pointers, lowest_bit(lanes))
        if address and not _release(group, usage.region, address, block.watch.sites[site].place):
            new = report(block, BAD_FREE, site, 0, group.first_thread + lowest_bit(lanes))
            if new != NULL:
                new.address = address
        lanes &= lanes - 1
    unlock(&_lock)
    return record + 2


register_handler("check.malloc", _malloc)
register_handler("check.free", _free)
