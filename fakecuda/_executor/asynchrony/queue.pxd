# A handler starts an asynchronous operation in these steps, and after a fault only returns `interrupted()`:
#
#     operation = begin(group, record, lanes, BULK_GROUP, complete, sizeof(Payload))
#     payload_of(operation) gets the host addresses that `reach` gives, for all memory that it will read or write
#     signal(operation, ...), if it completes on an mbarrier
#     submit(operation)

from libc.stdint cimport uint8_t, uint16_t, uint32_t, uint64_t

from fakecuda._executor.instructions.addressing cimport Intent
from fakecuda._executor.native cimport Mask
from fakecuda._executor.state.group cimport Group, Record
from fakecuda._executor.state.thread_block cimport ThreadBlock

# What a thread waits on. This mirrors _ptx/ir/asynchrony.py; a test holds them together.
cpdef enum CompletionCode:
    COPY_GROUP
    BULK_GROUP
    MATRIX_GROUP  # it may write registers, so it is dropped if its threads exit
    MBARRIER

cdef enum:
    ON_MBARRIERS = 32  # the chain after those of the groups
    KNOWN_MAPS = 16

cdef enum Moment:  # of an operation, for a watcher
    REACHING  # for its last span, which has no host address yet and may be about to fault
    STARTED
    READING  # it reads its source now, and writes later
    ENDING
    ABANDONED  # a block whose shared memory it uses has exited


cdef struct Span:
    char *host
    uint64_t address  # in the global or the shared space
    uint32_t size
    uint16_t lane
    uint8_t space
    uint8_t intent


# It gets the lanes whose turn it is. A commit by only some of them splits an operation, by copying its payload.
ctypedef void (*Step)(Operation *operation, const Mask *lanes) noexcept nogil
ctypedef void (*Watcher)(Operation *operation, const Mask *lanes, Moment moment) noexcept nogil


cdef struct Operation:
    Operation *next
    void *group  # that started it
    const Record *record
    Mask lanes
    CompletionCode completion
    Step read_source  # optional: for a `.read` wait, and else just before `complete`
    Step complete
    uint32_t commits  # by its lanes, since it started
    uint64_t serial
    size_t size  # with the payload

    void *block  # whose queue it is in: that of its mbarrier, if it has one
    uint64_t *barrier
    uint64_t gains  # of that word
    uint32_t testers  # the warps that have found the barrier's phase unfinished

    Span *spans  # only if it is watched
    uint32_t span_count
    uint32_t site  # the watcher's
    bint is_plain_copy  # each span that it reads goes, byte for byte, to the span before it


cdef struct Chain:
    Operation *first
    Operation *last
    uint32_t count
    size_t size


cdef struct KnownMap:
    uint64_t address
    char contents[128]


cdef struct Queue:
    # One for each block. Each group has a chain, at the number of its first warp.
    Chain chains[ON_MBARRIERS + 1]
    uint32_t count
    uint64_t serial
    Operation *unsubmitted
    Watcher watcher  # of the operations that this block starts
    KnownMap known_maps[KNOWN_MAPS]  # the tensor maps that it fetched last
    uint32_t maps_fetched
    uint64_t bulk_bytes  # of global memory, that bulk and tensor copies have moved since the profiler looked


cdef Operation *begin(
    Group group, const Record *record, const Mask *lanes, CompletionCode completion, Step complete, size_t payload_size
) noexcept nogil
cdef Operation *begin_in_lane(
    Group group, const Record *record, int lane, CompletionCode completion, Step complete, size_t payload_size
) noexcept nogil
cdef char *reach(
    Operation *operation, int lane, int space, uint64_t address, uint32_t size, uint32_t alignment, Intent intent
) noexcept nogil
cdef bint signal(Operation *operation, int lane, uint32_t barrier, uint32_t arrivals, uint32_t size) noexcept nogil
cdef void submit(Operation *operation) noexcept nogil

cdef void commit_group(Group group, const Mask *lanes, CompletionCode completion) noexcept nogil
cdef void wait_for_groups(
    Group group, const Mask *lanes, CompletionCode completion, uint32_t unfinished, bint only_reads
) noexcept nogil
cdef void finish_earlier_copies(Operation *operation, const Mask *lanes) noexcept nogil
cdef bint flush(ThreadBlock block) noexcept nogil
cdef void finish_at_exit(ThreadBlock block) noexcept nogil
cdef void clear(Queue *queue) noexcept nogil


cdef inline void *payload_of(const Operation *operation) noexcept nogil:
    """It is not zeroed, and is aligned for any scalar."""
    return <void *>(operation + 1)


cdef inline Queue *queue_of(ThreadBlock block) noexcept nogil:
    return <Queue *>block.queue
