cimport cython
from libc.stdint cimport int64_t, uint8_t, uint16_t, uint32_t, uint64_t

from fakecuda._executor.memory.address_space cimport Range
from fakecuda._executor.native cimport Geometry, LaneLoop, Mask, Register, Scalar, SimdLevel
from fakecuda._executor.state.grid cimport Grid
from fakecuda._executor.state.thread_block cimport ThreadBlock

cdef class Group

cdef enum:
    SITES = 16

# A handler runs a record in the group's active lanes, and returns the record that they run next, or `parked()`.
ctypedef const Record *(*Handler)(Group group, const Record *record) noexcept nogil


cdef struct Record:
    Handler handler
    uint32_t result  # the slots of the first result and the first sources
    uint32_t sources[4]
    uint32_t source_count
    Scalar scalar  # of its entry in the lane table
    LaneLoop loop
    const Record *target
    int64_t arguments[6]
    uint16_t result_count
    uint16_t site  # of an access
    uint32_t target_count
    const uint32_t *operands  # the slots of all results, those of all sources, then the distances to all targets
    uint64_t live_bits  # the registers that lanes which are parked here still need


cdef struct AccessSite:
    # What a group remembers of an access to global memory. Several accesses may share one.
    Range range
    uint64_t address
    int64_t advance  # of the address, from the time before


cdef enum State:
    READY
    YIELDED  # polling: it runs again when the rest of the block has had its turn
    AT_BARRIER
    AT_COLLECTIVE
    AT_CLUSTER_BARRIER
    AT_GRID_DEPENDENCY


cdef struct Split:
    # Lanes that have diverged from the active ones, and are parked at a record.
    Mask mask
    State state
    const Record *at
    uint32_t barrier
    uint32_t expected  # threads at the barrier, or zero for all


@cython.final
cdef class Group:
    cdef Register *registers
    cdef const SimdLevel *simd
    cdef const Record *stop  # the next reconvergence point: the first record at which parked lanes are ready
    cdef uint64_t kept  # a bit for each register that a parked lane still needs, so that writes must be masked
    cdef Mask active
    cdef Mask live  # the lanes that have not exited
    cdef int64_t fuel  # records until the next look at the clock
    cdef int warp_count, split_count
    cdef uint32_t first_thread
    cdef ThreadBlock block
    cdef Grid grid
    cdef Split *splits
    cdef char *scratch  # a row of 64-bit lanes, for a result that must be merged
    cdef AccessSite *site  # of the last access that looked for its range
    cdef char *shared  # the block's, and its size: at hand for every access
    cdef uint64_t shared_bytes
    cdef uint32_t shared_start  # its address in the shared space

    cdef Mask polling  # the lanes that last went round a polling loop
    cdef uint32_t spins
    cdef uint64_t side_effects_seen

    cdef uint32_t shape[5]  # the block's size, the first thread and the warp count, for which the next three hold
    cdef Mask threads
    cdef Geometry geometry
    cdef uint32_t origin[3]  # the thread index to which the coordinates are relative
    cdef uint32_t block_index_slots[4]
    cdef int block_index_count
    cdef AccessSite sites[SITES]
    cdef uint32_t[::1] offsets
    cdef uint64_t[::1] pointers
    cdef uint8_t[::1] storage

    cdef Split *park(self, const Record *at, const Mask *mask, State state) noexcept nogil
    cdef void drop_split(self, int index) noexcept nogil
    cdef const Record *resume(self) noexcept nogil
    cdef const Record *fail(self, const Record *record, int lane, int kind, const char *detail) noexcept nogil


cdef inline const Record *parked() noexcept nogil:
    """No lane is active any more. It compares above every record."""
    return <const Record *><size_t>-1


cdef inline const Record *interrupted() noexcept nogil:
    """The kernel has failed, or its time slice has ended."""
    return <const Record *><size_t>-2


cdef inline const Record *no_stop() noexcept nogil:
    return <const Record *><size_t>-3
