"""The checker's state for a resident block: allocated on first use, and reset as each block, warp and call starts."""

from libc.stdint cimport uint8_t, uint32_t, uint64_t
from libc.stdlib cimport calloc, free
from libc.string cimport memset

from fakecuda._checker.handlers.asynchrony cimport watch_operation
from fakecuda._checker.shadow.order cimport forget, new_knowledge
from fakecuda._checker.shadow.pages cimport release, reserve
from fakecuda._checker.shadow.regions cimport PLANES, Region, free_planes, prepare_stamps
from fakecuda._checker.shadow.state cimport (
    NO_WRITES, Bounds, LaunchState, Taint, WarpWatch, Watch, active_lanes, block_of, warp_of
)
from fakecuda._executor.asynchrony.queue cimport queue_of
from fakecuda._executor.native cimport WARP, lock, lowest_bit, unlock
from fakecuda._executor.state.cluster cimport cluster_of
from fakecuda._executor.state.grid cimport OUT_OF_MEMORY
from fakecuda._executor.state.group cimport Group, Record
from fakecuda._executor.state.handlers cimport register_handler
from fakecuda._executor.state.operands cimport lane_value, source
from fakecuda._executor.state.thread_block cimport ThreadBlock

from fakecuda._ptx.ir import RESERVED_SHARED_BYTES

cdef uint32_t RESERVED = RESERVED_SHARED_BYTES


cdef inline size_t _warp_bytes(const Watch *watch) noexcept nogil:
    cdef size_t words = watch.slot_count + watch.site_count + watch.routine_count * WARP
    return watch.slot_count * WARP * sizeof(Taint) + (words + 1) // 2 * 8


cdef inline size_t _warps_bytes(const BlockWatch *block) noexcept nogil:
    return block.warp_count * (sizeof(WarpWatch) + _warp_bytes(block.watch))


cdef bint _make_region(Region *region, uint64_t size) noexcept nogil:
    region.size, region.may_be_undefined = size, True
    region.undefined = <uint8_t *>reserve(size)
    region.origins = <uint32_t *>reserve(size + sizeof(uint32_t))
    return region.undefined != NULL and region.origins != NULL


cdef bint _make_warps(BlockWatch *block) noexcept nogil:
    cdef const Watch *watch = block.watch
    cdef WarpWatch *warp
    cdef uint32_t index
    block.warps = <WarpWatch *>reserve(_warps_bytes(block))
    for index in range(block.warp_count if block.warps != NULL else 0):
        warp = block.warps + index
        warp.first_thread = index * WARP
        warp.taints = <Taint *>(<char *>(block.warps + block.warp_count) + index * _warp_bytes(watch))
        warp.tainted = <uint32_t *>(warp.taints + watch.slot_count * WARP)
        warp.stored = warp.tainted + watch.slot_count
        warp.frames = warp.stored + watch.site_count
    return block.warps != NULL


cdef BlockWatch *_make_block(Group group, Watch *watch) noexcept nogil:
    cdef BlockWatch *block = <BlockWatch *>calloc(1, sizeof(BlockWatch))
    if block == NULL:
        return NULL
    block.watch, block.warp_count = watch, (group.grid.block_threads + WARP - 1) // WARP
    lock(&watch.lock)
    block.next, watch.blocks = <BlockWatch *>watch.blocks, block
    unlock(&watch.lock)
    block.recent = <Bounds *>calloc(watch.site_count, sizeof(Bounds))
    block.last_report = <uint32_t *>calloc(watch.site_count, sizeof(uint32_t))
    block.knowledge = new_knowledge(block.warp_count) if watch.order != NULL else NULL
    block.shared_usage.region, block.shared_usage.shift = &block.shared, watch.shared_shift
    block.stack_usage.region, block.stack_usage.shift = &block.stacks, NO_WRITES
    block.shared.plane_length = (group.grid.shared_bytes >> watch.shared_shift) + 1
    cdef bint is_whole = (
        block.recent != NULL and block.last_report != NULL and (block.knowledge != NULL or watch.order == NULL)
        and _make_warps(block)
        and _make_region(&block.shared, group.grid.shared_bytes) and prepare_stamps(&block.shared, 0, False)
        and _make_region(&block.stacks, <uint64_t>group.grid.stack_stride * block.warp_count * WARP)
    )
    return block if is_whole else NULL


cdef void free_block(BlockWatch *block) noexcept nogil:
    release(block.warps, _warps_bytes(block))
    free_planes(&block.shared)
    free_planes(&block.stacks)
    free(block.recent)
    free(block.last_report)
    free(block.reports)
    free(block.early_reads)
    free(block.knowledge)
    free(block)


cdef void _start_block(BlockWatch *block, uint64_t number) noexcept nogil:
    cdef Region *shared = &block.shared
    cdef WarpWatch *warp
    cdef uint32_t index
    block.number, block.has_started = number, True
    block.clock, block.synced, block.shared_writes_end, block.has_stamped = 0, 0, 0, False
    block.first_arrival.site = block.first_arrival.is_binding = 0
    block.shared_usage.block, block.proxy_fenced, block.has_read_flag = number, 0, False
    forget(block)
    memset(shared.undefined + RESERVED, 0xFF, shared.size - RESERVED)
    memset(shared.origins, 0, shared.size)
    for index in range(PLANES):
        if shared.uses[index]:
            shared.uses[index] = False
            memset(shared.stamps + index * shared.plane_length, 0, shared.plane_length * sizeof(uint64_t))
    for index in range(block.warp_count):
        warp = block.warps + index
        memset(warp.tainted, 0, (block.watch.slot_count + block.watch.site_count) * sizeof(uint32_t))
        warp.synced = warp.last_sync = warp.fenced = warp.just_fenced = warp.informed = warp.in_calls = 0
        warp.at_barrier = warp.at_collective = warp.receiving = warp.in_tainted_branch = warp.wrote_data = 0
        warp.has_pairs = False


cdef bint _watch_block(Group group, ThreadBlock block) noexcept nogil:
    if block.observed == NULL:
        block.observed = _make_block(group, &(<LaunchState>group.grid.observer).watch)
    cdef BlockWatch *watch = <BlockWatch *>block.observed
    if watch != NULL and (watch.number != block.number or not watch.has_started):
        _start_block(watch, block.number)
        watch.shared_usage.shared, queue_of(block).watcher = <char *>&block.shared[0], watch_operation
    return watch != NULL


cdef const Record *_start(Group group, const Record *record) noexcept nogil:
    """The first record of the kernel. From here on a warp can reach all blocks of its cluster."""
    cdef uint32_t rank
    for rank in range(cluster_of(group).size):
        if not _watch_block(group, <ThreadBlock>cluster_of(group).members[rank].block):
            return group.fail(record, 0, OUT_OF_MEMORY, "the host has no room for the checker's state")
    return record + 1


cdef const Record *_enter(Group group, const Record *record) noexcept nogil:
    """The source is the frame of a call. The arguments are its routine, and where its variables start and end."""
    cdef Region *stacks = &block_of(group).stacks
    cdef uint32_t lanes = active_lanes(group)
    cdef uint64_t frame, start, size = record.arguments[2] - record.arguments[1]
    cdef int lane
    while lanes:
        lane = lowest_bit(lanes)
        frame = lane_value(source(group, record, 0), lane)
        warp_of(group).frames[record.arguments[0] * WARP + lane] = frame
        if frame + record.arguments[2] <= group.grid.stack_bytes:
            start = <uint64_t>(group.first_thread + lane) * group.grid.stack_stride + frame + record.arguments[1]
            memset(stacks.undefined + start, 0xFF, size)
            memset(stacks.origins + start // 4, 0, (size + 3) // 4 * 4)
        lanes &= lanes - 1
    return record + 1


register_handler("check.start", _start)
register_handler("check.enter", _enter)
