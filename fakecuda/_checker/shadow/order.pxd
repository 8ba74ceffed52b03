from libc.stdint cimport uint32_t, uint64_t

from fakecuda._checker.shadow.state cimport BlockWatch, WarpWatch, Watch


cdef void *new_order(uint64_t block_count) noexcept nogil
cdef void free_order(void *order) noexcept nogil
cdef void *new_knowledge(uint32_t warp_count) noexcept nogil
cdef void forget(BlockWatch *block) noexcept nogil

cdef void sync_block(BlockWatch *block) noexcept nogil
cdef void sync_lanes(BlockWatch *block, WarpWatch *warp, uint32_t lanes, uint32_t live) noexcept nogil
cdef void meet_lanes(BlockWatch *block, WarpWatch *warp, uint32_t lanes) noexcept nogil
cdef void fence(BlockWatch *block, WarpWatch *warp, uint32_t lanes, bint is_wide) noexcept nogil
cdef void publish(BlockWatch *block, WarpWatch *warp, int lane, uint64_t key) noexcept nogil
cdef void arrive(BlockWatch *block, WarpWatch *warp, uint32_t lanes, uint64_t key, bint is_wide) noexcept nogil
cdef void release_completion(BlockWatch *block, WarpWatch *warp, uint32_t lanes, uint64_t key) noexcept nogil
cdef void fence_proxy(BlockWatch *block) noexcept nogil
cdef void acquire(BlockWatch *block, WarpWatch *warp, int lane, uint64_t key) noexcept nogil

cdef bint is_ordered(const BlockWatch *block, const WarpWatch *warp, int lane, uint64_t stamp) noexcept nogil
cdef bint has_observed(const BlockWatch *block, const WarpWatch *warp, int lane, uint64_t key) noexcept nogil


cdef inline uint64_t stamp_block(const Watch *watch, uint64_t stamp) noexcept nogil:
    return ((stamp & ~watch.in_flight) << 8 >> 8) >> watch.block_shift


cdef inline uint32_t stamp_clock(const Watch *watch, uint64_t stamp) noexcept nogil:
    return (stamp >> watch.clock_shift) & watch.last_clock


cdef inline uint32_t stamp_thread(const Watch *watch, uint64_t stamp) noexcept nogil:
    return (stamp >> watch.thread_shift) & 1023


cdef inline uint64_t shared_key(uint64_t block, uint64_t offset) noexcept nogil:
    """Names a word of a block's shared memory, as an address names one of global memory."""
    return 1ULL << 63 | block << 20 | offset
