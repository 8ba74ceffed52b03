"""cp.async, and the arrival at an mbarrier that follows it."""

from libc.stdint cimport uint32_t, uint64_t
from libc.string cimport memcpy, memset

from fakecuda._executor.asynchrony.queue cimport (
    COPY_GROUP, MBARRIER, Operation, begin, finish_earlier_copies, payload_of, queue_of, reach, signal, submit
)
from fakecuda._executor.instructions.addressing cimport READ, WRITE
from fakecuda._executor.memory.address_space cimport Range
from fakecuda._executor.native cimport (
    WARP, Mask, Register, lowest_bit, mask_clear, mask_count, mask_first, mask_next, mask_remove, mask_summarise
)
from fakecuda._executor.state.grid cimport GLOBAL, ILLEGAL_INSTRUCTION, SHARED
from fakecuda._executor.state.group cimport Group, Record, interrupted
from fakecuda._executor.state.handlers cimport register_handler
from fakecuda._executor.state.operands cimport lane_value, source, warp_lanes

cdef extern from "lanes/mbarrier.h" nogil:
    uint64_t mbarrier_gains(uint64_t arrivals, uint64_t drops, uint64_t size)
    uint64_t mbarrier_apply(uint64_t word, uint64_t gains)

cdef enum:  # the arguments of a copy
    SIZE
    TARGET_OFFSET
    SOURCE_OFFSET


cdef struct Piece:
    # One lane's.
    const char *source
    uint32_t target  # in the block's shared memory
    uint32_t read  # the rest are zeros


cdef inline void _move_pieces(Operation *operation, const Mask *mask, uint32_t size) noexcept nogil:
    cdef char *shared = (<Group>operation.group).shared
    cdef const Piece *piece
    cdef uint32_t lanes
    cdef int warp
    for warp in range((<Group>operation.group).warp_count):
        lanes = mask.lanes[warp]
        while lanes:
            piece = <const Piece *>payload_of(operation) + warp * WARP + lowest_bit(lanes)
            lanes &= lanes - 1
            if piece.read == size:
                memcpy(shared + piece.target, piece.source, size)
                continue
            memset(shared + piece.target, 0, size)
            if piece.read:
                memcpy(shared + piece.target, piece.source, piece.read)


cdef void _complete(Operation *operation, const Mask *lanes) noexcept nogil:
    if operation.record.arguments[SIZE] == 16:
        _move_pieces(operation, lanes, 16)
    elif operation.record.arguments[SIZE] == 8:
        _move_pieces(operation, lanes, 8)
    else:
        _move_pieces(operation, lanes, 4)


cdef bint _reach_piece(Group group, Operation *operation, int lane, Piece *piece, uint32_t target) noexcept nogil:
    """The way that finds faults, and that a watcher sees."""
    cdef uint32_t size = operation.record.arguments[SIZE]
    cdef const char *host = reach(operation, lane, SHARED, target, size, size, WRITE)
    if host == NULL:
        return False
    if <size_t>(host - group.shared) >= group.shared_bytes:
        group.fail(operation.record, lane, ILLEGAL_INSTRUCTION, "a cp.async to another block's shared memory")
        return False
    piece.target = host - group.shared
    return not piece.read or reach(operation, lane, GLOBAL, <uint64_t>piece.source, piece.read, size, READ) != NULL


cdef const Record *_copy(Group group, const Record *record) noexcept nogil:
    """The sources are the two addresses, and how many bytes to read."""
    cdef Operation *operation = begin(
        group, record, &group.active, COPY_GROUP, _complete, group.warp_count * WARP * sizeof(Piece)
    )
    if operation == NULL:
        return interrupted()
    cdef const Register *targets = source(group, record, 0)
    cdef const Register *sources = source(group, record, 1)
    cdef const Register *counts = source(group, record, 2)
    cdef uint32_t size = record.arguments[SIZE], lanes, target
    cdef uint64_t address, shared_bytes = group.shared_bytes if queue_of(group.block).watcher == NULL else 0
    cdef Range known = Range(0, 0, False)
    cdef Piece *piece
    cdef int warp, lane
    for warp in range(group.warp_count):
        lanes = group.active.lanes[warp]
        while lanes:
            lane = lowest_bit(lanes)
            lanes &= lanes - 1
            piece = <Piece *>payload_of(operation) + warp * WARP + lane
            target = (<const uint32_t *>warp_lanes(targets, warp))[lane] + <uint32_t>record.arguments[TARGET_OFFSET]
            address = (<const uint64_t *>warp_lanes(sources, warp))[lane] + record.arguments[SOURCE_OFFSET]
            piece.source, piece.target = <const char *>address, target - group.shared_start
            piece.read = min((<const uint32_t *>warp_lanes(counts, warp))[lane], size)
            if piece.target < shared_bytes and not target & (size - 1) and (not piece.read or (
                known.start <= address < known.end and known.end - address >= size and not address & (size - 1)
            )):
                continue
            if not _reach_piece(group, operation, warp * WARP + lane, piece, target):
                return interrupted()
            if shared_bytes:
                group.grid.find_range(address, &known)
    operation.is_plain_copy = True
    submit(operation)
    return record + 1


cdef void _lanes_with(const Register *values, const Mask *among, Mask *same) noexcept nogil:
    """Those whose value is that of the first."""
    cdef int lane = mask_first(among)
    cdef uint64_t wanted = lane_value(values, lane)
    mask_clear(same)
    while lane >= 0:
        same.lanes[lane // WARP] |= <uint32_t>(lane_value(values, lane) == wanted) << lane % WARP
        lane = mask_next(among, lane)
    mask_summarise(same)


cdef const Record *_arrive_when_copied(Group group, const Record *record) noexcept nogil:
    """The source is the mbarrier. The argument says whether that is first told to wait for these arrivals too."""
    cdef const Register *barriers = source(group, record, 0)
    cdef Mask rest = group.active, same
    cdef Operation *operation
    cdef int lane
    while rest.warps:
        _lanes_with(barriers, &rest, &same)
        mask_remove(&rest, &same)
        lane, operation = mask_first(&same), begin(group, record, &same, MBARRIER, finish_earlier_copies, 0)
        if operation == NULL or not signal(operation, lane, lane_value(barriers, lane), mask_count(&same), 0):
            return interrupted()
        if record.arguments[0]:
            operation.barrier[0] = mbarrier_apply(
                operation.barrier[0], mbarrier_gains(-<uint64_t>mask_count(&same), 0, 0)
            )
        submit(operation)
    return record + 1


register_handler("asynchrony.copy", _copy)
register_handler("asynchrony.arrive_when_copied", _arrive_when_copied)
