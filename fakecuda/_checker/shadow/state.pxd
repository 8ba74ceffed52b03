# What the handlers know about a kernel, a launch, a block and a warp.

from libc.stdint cimport int32_t, uint8_t, uint32_t, uint64_t

from fakecuda._checker.shadow.regions cimport Region
from fakecuda._executor.native cimport WARP
from fakecuda._executor.state.group cimport Group, Record

cpdef enum Mode:
    PLAIN_READ
    VOLATILE_READ
    POLLING_READ  # volatile, in a loop that waits
    STRONG_READ  # relaxed or acquire, the seed of a compare-and-swap loop, or one that failed
    PLAIN_WRITE
    VOLATILE_WRITE
    LATE_FLAG  # volatile, some time after a fence or with nothing to fence
    FLAG  # volatile or plain, right after a fence
    STRONG_WRITE  # relaxed or release
    ATOMIC
    BLOCK_ATOMIC

cpdef enum Update:  # what an atomic does with the old value
    COMPUTES
    EXCHANGES
    COMPARES
    MASKS

cpdef enum Rule:  # which bits of a result are undefined, if some of a source are
    MIX  # all
    MOVE  # those that the instruction moves them to
    BITWISE
    AND
    OR
    SUM  # those above too
    PRODUCT  # likewise, unless a factor is zero
    EQUALITY  # none, if the defined bits differ

cpdef enum Collective:  # the kinds of warp collective
    SHUFFLE
    BALLOT
    COMBINATION
    SYNC

cpdef enum Problem:
    INVALID_GLOBAL
    INVALID_SHARED
    INVALID_LOCAL
    BAD_FREE
    MISALIGNED
    UNDEFINED_DECISION
    UNDEFINED_ADDRESS
    UNDEFINED_RESULT
    UNDEFINED_OUTPUT
    TAINTED_BRANCH  # no error, but it explains a later use of the branch's results
    SHARED_RACE
    GLOBAL_RACE
    DIFFERENT_BARRIERS
    SKIPPED_BARRIER
    SKIPPED_COLLECTIVE
    ABSENT_FROM_MASK
    DIFFERENT_MASKS
    MISSING_WAIT
    MISSING_PROXY_FENCE
    EXIT_IN_FLIGHT
    BLOCK_NOT_STARTED

cpdef enum:
    MAX_ELEMENTS = 8
    NO_WRITES = 8  # in place of a granule's shift
    STRONG_MARK = 128  # added to the mark of an access that other threads may make at the same time

cdef enum:
    COMPUTED = 1  # in an origin, below the site's index: the value is no longer a mere copy


cdef struct Site:
    # An instruction that is checked. A slot holds the shadow of a register; slot 0 is always defined.
    int mode
    int update
    int space
    uint32_t size  # of an element
    uint32_t count
    bint is_signed
    bint acquires
    bint may_keep  # a store of a choice between the old value and another
    bint is_in_wait  # a loop that may wait for another thread
    bint allows_peeks  # an atomic whose location plain loads may read at the same time
    bint is_async  # it has no count, unless its size is fixed
    bint uses_async_proxy
    bint feeds_collective  # a load whose value goes into a shuffle or a vote
    bint yields_mark  # it leaves none on bytes that have one
    uint32_t read_elements  # a bit for each element of a load that counts as read where the load stands
    uint32_t address_slot
    uint32_t result_slots[MAX_ELEMENTS]
    uint32_t value_slots[MAX_ELEMENTS]
    uint32_t place  # equal for the copies that the compiler makes of one line, in all kernels
    uint8_t mark  # stands for it in a footprint


cdef struct Window:
    uint32_t offset  # in shared memory, or in its routine's frame
    uint32_t size
    uint32_t routine


cdef struct Taint:
    uint64_t bits
    uint32_t origin


cdef struct Origin:
    # Where a site first got an undefined value: an address, or for a shuffle the lane and the mask.
    bint is_known
    int space
    uint64_t address


cdef struct Report:
    # A problem that a handler found. explain/ turns it into a finding.
    int problem
    uint32_t site
    uint32_t thread
    uint64_t block
    uint32_t other_site
    uint32_t other_thread
    uint64_t other_block
    uint64_t address
    uint64_t detail
    uint64_t count


cdef struct EarlyRead:
    # By a dependent launch, before its wait.
    uint64_t start
    uint64_t end
    uint64_t block
    uint32_t site
    uint32_t thread


cdef struct Arrival:
    # A thread at a barrier of the whole block.
    uint32_t site
    uint32_t thread
    uint32_t path
    uint32_t call
    bint is_binding  # all others must come to the same barrier by the same calls


cdef struct Usage:
    # One launch's use of one region.
    Region *region
    int shift  # a stamp stands for 1 << shift bytes, which no write is narrower than
    bint was_written
    uint8_t *marks  # for a footprint: each byte's last reader, then each byte's last writer
    uint64_t marks_size
    uint64_t low
    uint64_t high
    uint64_t block  # whose shared memory it is
    char *shared
    Usage *next


cdef struct Bounds:
    uint64_t start
    uint64_t size
    uint64_t origin  # the address that is offset 0 of the region
    int space
    Usage *usage


cdef struct Watch:
    const Site *sites
    uint32_t site_count
    const Window *windows
    uint32_t window_count
    uint32_t slot_count
    uint32_t routine_count
    int shared_shift
    bint polls
    bint has_block_atomics
    bint has_asynchrony
    bint maps_shared

    uint64_t number
    int unnamed_shift  # the shift of the regions for which expect_writes was not called
    bint keeps_footprint
    bint is_dependent  # it may start before the launch that it follows has ended
    bint is_large
    int32_t invalid_accesses
    Origin *origins
    Usage *usages
    void *order  # NULL in a kernel in which only barriers order threads
    void *blocks
    int32_t lock

    # A stamp has, from the top: generation, the flag `in_flight`, block, clock, thread, the flag AGREED, mode, site.
    uint64_t generation
    uint64_t in_flight  # zero in a kernel with no asynchronous operation
    uint64_t thread_mask  # with the block
    uint32_t last_clock
    int mode_shift
    int thread_shift
    int clock_shift
    int block_shift


cdef struct WarpWatch:
    uint32_t first_thread
    uint32_t *tainted  # the lanes in which each slot has undefined bits
    Taint *taints  # for each slot and lane
    uint32_t *stored  # the lanes that have run each site, if it is a store
    uint32_t *frames  # for each routine and lane

    uint32_t synced  # all its accesses before this clock are ordered before what its lanes do now
    uint32_t last_sync  # even of some lanes only
    bint has_pairs
    uint32_t pairs[WARP][WARP]  # like `synced`, for one lane's knowledge of another

    uint32_t in_tainted_branch  # lanes
    uint32_t branch_sites[WARP]
    uint32_t branch_origins[WARP]

    uint32_t wrote_data  # lanes that have made a plain store to global memory
    uint32_t fenced
    uint32_t just_fenced
    uint32_t informed  # lanes that have acquired something since the last barrier

    uint32_t in_calls  # lanes, of functions that lead to a barrier
    uint32_t call_paths[WARP]  # a sum over those calls
    uint32_t outermost_calls[WARP]  # sites

    uint32_t async_site  # the first of the operation that it is starting

    uint32_t at_barrier
    uint32_t at_collective
    uint32_t members[WARP]
    uint8_t partners[WARP]
    uint32_t sending
    uint32_t receiving
    Taint outbox[WARP]
    Taint inbox[WARP]


cdef struct BlockWatch:
    Watch *watch
    uint64_t number
    bint has_started
    uint32_t warp_count
    WarpWatch *warps
    Bounds *recent  # for each site

    Region shared
    Region stacks
    Usage shared_usage
    Usage stack_usage

    uint32_t clock
    uint32_t synced
    uint32_t shared_writes_end  # the clock after that of the last store to shared memory
    bint has_stamped  # since the clock last advanced
    uint32_t proxy_fenced  # the clock of the last proxy fence of any thread
    void *knowledge

    bint has_read_flag
    EarlyRead *early_reads
    uint32_t early_read_count

    Arrival first_arrival  # at the barrier that is filling

    Report *reports
    uint32_t report_count
    uint32_t *last_report  # for each site, where to look first
    BlockWatch *next


cdef struct Part:
    # The entries of an access that lie in one region.
    Usage *usage
    int space
    int first
    int end
    uint32_t lanes
    uint32_t agreeing  # lanes that store what a concurrent thread has stored
    char *host  # of offset 0


cdef struct Access:
    # One warp's load, store or atomic. A read of one address has entries for its first and last lanes only.
    BlockWatch *block
    WarpWatch *warp
    const Record *instruction
    const Site *site
    uint32_t site_index
    uint32_t width
    uint32_t lanes  # those that are in bounds
    bint is_broadcast
    bint is_dense  # its one part has consecutive lanes at consecutive addresses
    int part_count
    uint8_t lane[WARP]
    uint64_t offset[WARP]
    Part parts[WARP]


cdef class LaunchState:
    cdef Watch watch


cdef Report *report(BlockWatch *block, int problem, uint32_t site, uint32_t other_site, uint32_t thread) noexcept nogil
cdef Usage *find_usage(Watch *watch, uint64_t address, int shift) noexcept nogil


cdef inline BlockWatch *block_of(Group group) noexcept nogil:
    return <BlockWatch *>group.block.observed


cdef inline WarpWatch *warp_of(Group group) noexcept nogil:
    return block_of(group).warps + (group.first_thread >> 5)


cdef inline uint32_t active_lanes(Group group) noexcept nogil:
    return group.active.lanes[0]


cdef inline uint32_t last_store(const Watch *watch, const WarpWatch *warp, int lane) noexcept nogil:
    """The last of the sites at which the lane has stored, or 0."""
    cdef uint32_t site = watch.site_count - 1
    while site and not warp.stored[site] >> lane & 1:
        site -= 1
    return site


cdef inline uint64_t low_bits(int count) noexcept nogil:
    return ~0ULL >> (64 - count) if count else 0


cdef inline void set_taint(WarpWatch *warp, uint32_t slot, int lane, uint64_t bits, uint32_t origin) noexcept nogil:
    """With no bits, the lane stays as it is."""
    if bits and slot:
        warp.tainted[slot] |= 1U << lane
        warp.taints[slot * WARP + lane] = Taint(bits, origin)


cdef inline Taint taint_of(const WarpWatch *warp, uint32_t slot, int lane) noexcept nogil:
    return warp.taints[slot * WARP + lane] if warp.tainted[slot] >> lane & 1 else Taint(0, 0)
