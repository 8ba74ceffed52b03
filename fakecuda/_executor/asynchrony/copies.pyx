"""cp.async, and the arrival at an mbarrier that follows it."""

from libc.stdint cimport int64_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

from fakecuda._executor.asynchrony.queue cimport (
    COPY_GROUP, MBARRIER, Operation, begin, finish_earlier_copies, payload_of, queue_of, reach, signal, submit
)
from fakecuda._executor.instructions.addressing cimport READ, WRITE
from fakecuda._executor.memory.address_space cimport Range
from fakecuda._executor.native cimport (
    AFFINE, UNIFORM, WARP, Mask, Register, lowest_bit, mask_clear, mask_count, mask_first, mask_next, mask_remove,
    mask_summarise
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

cdef uint32_t ALL_LANES = 0xFFFFFFFFU


cdef struct Pieces:
    # One warp's.
    uint64_t sources[WARP]
    uint32_t targets[WARP]  # in the block's shared memory
    uint32_t counts[WARP]  # of the bytes to read
    bint is_whole  # no lane fills with zeros, so there are no counts
    bint is_dense  # consecutive lanes have consecutive bytes, so only the first has addresses


cdef inline void _move_warp(char *shared, const Pieces *pieces, uint32_t lanes, uint32_t size) noexcept nogil:
    cdef char *target
    cdef int lane
    if pieces.is_dense and lanes == ALL_LANES:
        memcpy(shared + pieces.targets[0], <const char *>pieces.sources[0], WARP * size)
        return
    while lanes:
        lane = lowest_bit(lanes)
        lanes &= lanes - 1
        target = shared + (pieces.targets[0] + lane * size if pieces.is_dense else pieces.targets[lane])
        if pieces.is_dense:
            memcpy(target, <const char *>pieces.sources[0] + lane * size, size)
        elif pieces.is_whole or pieces.counts[lane] == size:
            memcpy(target, <const char *>pieces.sources[lane], size)
        else:
            memset(target, 0, size)
            if pieces.counts[lane]:
                memcpy(target, <const char *>pieces.sources[lane], pieces.counts[lane])


cdef void _complete(Operation *operation, const Mask *lanes) noexcept nogil:
    cdef char *shared = (<Group>operation.group).shared
    cdef const Pieces *pieces = <Pieces *>payload_of(operation)
    cdef int size = operation.record.arguments[SIZE], warp
    for warp in range((<Group>operation.group).warp_count):
        if not lanes.lanes[warp]:
            continue
        if size == 16:
            _move_warp(shared, pieces + warp, lanes.lanes[warp], 16)
        elif size == 8:
            _move_warp(shared, pieces + warp, lanes.lanes[warp], 8)
        else:
            _move_warp(shared, pieces + warp, lanes.lanes[warp], 4)


cdef inline bint _is_row(Group group, const Register *address, int64_t size) noexcept nogil:
    return address.form & AFFINE and group.geometry.run_axis == 0 and address.step[0] == size


cdef bint _take_row(Group group, const Record *record, Pieces *pieces, Range *known) noexcept nogil:
    """The simplest case, in which each thread copies the bytes after those of the thread before."""
    cdef const Register *targets = &group.registers[record.sources[0]]
    cdef const Register *sources = &group.registers[record.sources[1]]
    cdef uint64_t size = record.arguments[SIZE], length = size * (group.geometry.extent[0] + 1)
    cdef uint64_t address = sources.base + record.arguments[SOURCE_OFFSET]
    cdef uint32_t target = targets.base + record.arguments[TARGET_OFFSET] - group.shared_start
    cdef int warp
    if not (_is_row(group, targets, size) and _is_row(group, sources, size)) or (target | address) & (size - 1):
        return False
    if target + length > group.shared_bytes or not _holds(group, known, address) or known.end - address < length:
        return False
    for warp in range(group.warp_count):
        pieces[warp].sources[0], pieces[warp].targets[0] = address + warp * WARP * size, target + warp * WARP * size
        pieces[warp].is_dense = True
    return True


cdef inline bint _holds(Group group, Range *known, uint64_t address) noexcept nogil:
    return known.start <= address < known.end or group.grid.find_range(address, known)


cdef bint _take_warp(Group group, const Record *record, int warp, Pieces *pieces, Range *known) noexcept nogil:
    """Notes the addresses. True if those of all its lanes are valid, even of the inactive ones."""
    cdef const uint32_t *targets = <const uint32_t *>warp_lanes(source(group, record, 0), warp)
    cdef const uint64_t *sources = <const uint64_t *>warp_lanes(source(group, record, 1), warp)
    cdef uint32_t size = record.arguments[SIZE], shift = record.arguments[TARGET_OFFSET] - group.shared_start
    cdef uint32_t last_target = group.shared_bytes - size, target, target_signs = 0, target_bits = 0
    cdef uint64_t offset = record.arguments[SOURCE_OFFSET], address, signs = 0, bits = 0
    cdef bint is_known = _holds(group, known, sources[0] + offset)
    cdef uint64_t first = known.start, last = known.end - size
    cdef int lane
    for lane in range(WARP):
        target = pieces.targets[lane] = targets[lane] + shift
        target_signs |= target | (last_target - target)
        target_bits |= target
    for lane in range(WARP):
        address = pieces.sources[lane] = sources[lane] + offset
        signs |= (address - first) | (last - address)
        bits |= address
    pieces.is_dense = False
    return is_known and not (target_signs >> 31 or signs >> 63 or (target_bits | bits) & (size - 1))


cdef bint _reach_lanes(Group group, Operation *operation, int warp, Pieces *pieces) noexcept nogil:
    """One by one, which finds faults and is what a watcher sees."""
    cdef const uint32_t *counts = <const uint32_t *>warp_lanes(source(group, operation.record, 2), warp)
    cdef uint32_t size = operation.record.arguments[SIZE], lanes = group.active.lanes[warp]
    cdef const char *target
    cdef int index, lane
    while lanes:
        index = lowest_bit(lanes)
        lane, lanes = warp * WARP + index, lanes & (lanes - 1)
        target = reach(operation, lane, SHARED, pieces.targets[index] + group.shared_start, size, size, WRITE)
        if target == NULL:
            return False
        if <size_t>(target - group.shared) >= group.shared_bytes:
            group.fail(operation.record, lane, ILLEGAL_INSTRUCTION, "a cp.async to another block's shared memory")
            return False
        pieces.targets[index], pieces.counts[index] = target - group.shared, min(counts[index], size)
        if counts[index] and not reach(
            operation, lane, GLOBAL, pieces.sources[index], pieces.counts[index], size, READ
        ):
            return False
    return True


cdef inline bint _reads_all(const Register *counts, int warp, uint32_t size) noexcept nogil:
    cdef uint32_t differences = 0
    cdef int lane
    for lane in range(1 if counts.form & UNIFORM else WARP):
        differences |= (<const uint32_t *>warp_lanes(counts, warp))[lane] ^ size
    return not differences


cdef const Record *_copy(Group group, const Record *record) noexcept nogil:
    """The sources are the two addresses, and how many bytes to read. The rest are zeros."""
    cdef Operation *operation = begin(
        group, record, &group.active, COPY_GROUP, _complete, group.warp_count * sizeof(Pieces)
    )
    if operation == NULL:
        return interrupted()
    cdef Pieces *pieces = <Pieces *>payload_of(operation)
    cdef const Register *counts = source(group, record, 2)
    cdef uint32_t size = record.arguments[SIZE]
    cdef bint is_watched = queue_of(group.block).watcher != NULL
    cdef Range known = Range(0, 0, False)
    cdef int warp
    if is_watched or not (counts.form & UNIFORM and _reads_all(counts, 0, size) and _take_row(
        group, record, pieces, &known
    )):
        for warp in range(group.warp_count):
            if not group.active.lanes[warp]:
                continue
            pieces[warp].is_whole = _take_warp(group, record, warp, pieces + warp, &known) and not is_watched
            pieces[warp].is_whole &= _reads_all(counts, warp, size)
            if not pieces[warp].is_whole and not _reach_lanes(group, operation, warp, pieces + warp):
                return interrupted()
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
