"""cp.async.bulk.tensor, its reductions and its prefetch, and the block's cache of tensor maps."""

from libc.stdint cimport int32_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

from fakecuda._executor.asynchrony.bulk_copies cimport reduce_into
from fakecuda._executor.asynchrony.queue cimport (
    BULK_GROUP, KNOWN_MAPS, MBARRIER, KnownMap, Operation, Queue, begin_in_lane, payload_of, queue_of, reach, signal,
    submit
)
from fakecuda._executor.hopper.tensor_maps cimport CHUNK, MAX_RANK, Box, Run, TensorMap, find_runs, measure, most_runs
from fakecuda._executor.instructions.addressing cimport READ, UPDATE, WRITE, Intent, space_of, translate_span
from fakecuda._executor.native cimport Mask, Scalar, lowest_bit, mask_first, mask_next
from fakecuda._executor.state.cluster cimport in_rank
from fakecuda._executor.state.grid cimport GENERIC, GLOBAL, ILLEGAL_ADDRESS, ILLEGAL_INSTRUCTION, SHARED
from fakecuda._executor.state.group cimport Group, Record, interrupted
from fakecuda._executor.state.handlers cimport register_handler
from fakecuda._executor.state.operands cimport lane_value, source

from fakecuda._ptx import machine
from fakecuda._ptx.tensor_maps import Element

cdef extern from "lanes/narrow.h" nogil:
    enum:
        RN
    uint32_t to_tf32(float value, int rounding)
    float as_f32(uint32_t bits)

cdef enum:
    MAP_BYTES = 128
    MAP_ALIGNMENT = 64
    BOX_ALIGNMENT = 128
    OUT_OF_BOUNDS_NAN = 0x7FF7  # in every 16 bits

cdef enum:  # the arguments
    ACTION
    RANK
    IS_IM2COL
    IS_MULTICAST

cdef enum:  # the actions, as in _ptx/ir/hopper.py
    LOAD
    STORE
    REDUCE
    PREFETCH

cdef enum:  # the sources
    MAP
    PLACE
    BARRIER
    BLOCKS
    START
    OFFSETS = START + MAX_RANK
    REDUCTIONS = OFFSETS + 3

cdef int TF32 = Element.TF32
cdef uint64_t SHARED_WINDOW = machine.SHARED_WINDOW


cdef struct Transfer:
    # The payload. Its runs follow, with the host's addresses, and then a store's bytes.
    char *shared  # the host's address of the box
    uint32_t place, swizzle_mask, rows, row_bytes, pitch, run_count, run_room
    int element_bytes
    bint overhangs, fills_with_nan, rounds
    Scalar combine


cdef inline uint32_t _swizzled(const Transfer *transfer, uint32_t offset) noexcept nogil:
    return offset ^ (transfer.place + offset >> 7) * CHUNK & transfer.swizzle_mask


cdef inline Run *_runs(const Transfer *transfer) noexcept nogil:
    return <Run *>(transfer + 1)


cdef inline char *_staged(const Transfer *transfer) noexcept nogil:
    return <char *>(_runs(transfer) + transfer.run_room)


cdef void _fill(const Transfer *transfer) noexcept nogil:
    cdef uint16_t[8] filling
    cdef uint32_t row, offset
    for offset in range(CHUNK // 2):
        filling[offset] = OUT_OF_BOUNDS_NAN if transfer.fills_with_nan else 0
    for row in range(transfer.rows):
        for offset in range(0, transfer.row_bytes, 16):
            memcpy(transfer.shared + _swizzled(transfer, row * transfer.pitch + offset), filling, CHUNK)


cdef void _complete_load(Operation *operation, const Mask *lanes) noexcept nogil:
    cdef const Transfer *transfer = <Transfer *>payload_of(operation)
    cdef const Run *run
    cdef uint32_t index, done, word, size
    cdef uint32_t *chunk
    if transfer.overhangs:
        _fill(transfer)
    for index in range(transfer.run_count):
        run = _runs(transfer) + index
        for done in range(0, run.size, 16):
            chunk, size = <uint32_t *>(transfer.shared + _swizzled(transfer, run.offset + done)), run.size - done
            if size >= CHUNK:
                memcpy(chunk, <const char *>run.address + done, CHUNK)
            else:
                memcpy(chunk, <const char *>run.address + done, size)
            for word in range(min(size, <uint32_t>CHUNK) // 4 if transfer.rounds else 0):
                chunk[word] = to_tf32(as_f32(chunk[word]), RN)


cdef void _take_bytes(Operation *operation, const Mask *lanes) noexcept nogil:
    cdef const Transfer *transfer = <Transfer *>payload_of(operation)
    cdef const Run *run
    cdef uint32_t index, offset
    for index in range(transfer.run_count):
        run = _runs(transfer) + index
        for offset in range(run.offset, run.offset + run.size, 16):
            memcpy(_staged(transfer) + offset, transfer.shared + _swizzled(transfer, offset), CHUNK)


cdef void _complete_store(Operation *operation, const Mask *lanes) noexcept nogil:
    cdef const Transfer *transfer = <Transfer *>payload_of(operation)
    cdef const Run *run
    cdef uint32_t index
    for index in range(transfer.run_count):
        run = _runs(transfer) + index
        if transfer.combine == NULL:
            memcpy(<char *>run.address, _staged(transfer) + run.offset, run.size)
        else:
            reduce_into(
                <char *>run.address, _staged(transfer) + run.offset, run.size, transfer.element_bytes, transfer.combine
            )


cdef inline uint64_t _value(Group group, const Record *record, int index, int lane) noexcept nogil:
    return lane_value(source(group, record, index), lane)


cdef inline int _reduction(Group group, const Record *record, int lane, const Box *box) noexcept nogil:
    """Its entry in the lane table, or -1."""
    return <int>_value(group, record, REDUCTIONS + box.map.element, lane) - 1


cdef bint _reach_box(Operation *operation, int lane, Transfer *transfer, Intent intent) noexcept nogil:
    """In shared memory. False after a fault."""
    cdef uint32_t size = transfer.rows * transfer.pitch, row, done, offset
    if transfer.row_bytes == transfer.pitch and not size & transfer.swizzle_mask:
        transfer.shared = reach(operation, lane, SHARED, transfer.place, size, BOX_ALIGNMENT, intent)
        return transfer.shared != NULL
    cdef uint64_t generic = SHARED_WINDOW + transfer.place
    transfer.shared = translate_span(
        <Group>operation.group, operation.record, lane, GENERIC, generic, 1, BOX_ALIGNMENT, intent
    )
    for row in range(transfer.rows if transfer.shared != NULL else 0):
        for done in range(0, transfer.row_bytes, 16):
            offset = _swizzled(transfer, row * transfer.pitch + done)
            if reach(operation, lane, SHARED, transfer.place + offset, CHUNK, CHUNK, intent) == NULL:
                return False
    return transfer.shared != NULL


cdef bint _reach_runs(Operation *operation, int lane, Transfer *transfer, Intent intent) noexcept nogil:
    cdef uint32_t index, size = 0
    cdef Run *run
    for index in range(transfer.run_count):
        run = _runs(transfer) + index
        if intent != READ:  # a GPU writes whole chunks, also past the end of a tensor's row
            run.size += -run.size % CHUNK
        size += run.size
        run.address = <uint64_t>reach(operation, lane, GLOBAL, run.address, run.size, CHUNK, intent)
        if not run.address:
            return False
    queue_of((<Group>operation.group).block).bulk_bytes += size
    transfer.overhangs = size < transfer.rows * transfer.row_bytes
    return True


cdef bint _start(
    Group group, const Record *record, int lane, const Box *box, uint32_t place, uint32_t barrier
) noexcept nogil:
    cdef bint loads = record.arguments[ACTION] == LOAD
    cdef size_t room = sizeof(Transfer) + most_runs(box) * sizeof(Run) + (0 if loads else box.rows * box.pitch)
    cdef Operation *operation = begin_in_lane(
        group, record, lane, MBARRIER if loads else BULK_GROUP, _complete_load, room
    )
    if operation == NULL:
        return False
    cdef Transfer *transfer = <Transfer *>payload_of(operation)
    memset(transfer, 0, sizeof(Transfer))
    transfer.place, transfer.swizzle_mask = place, box.span - CHUNK
    transfer.rows, transfer.row_bytes, transfer.pitch = box.rows, box.row_bytes, box.pitch
    transfer.run_room, transfer.run_count = most_runs(box), find_runs(box, _runs(transfer))
    transfer.fills_with_nan, transfer.rounds = box.map.fills_with_nan, box.map.element >= TF32
    if record.arguments[ACTION] == REDUCE:
        transfer.combine = group.simd.lane_function(_reduction(group, record, lane, box)).scalar
        transfer.element_bytes = box.element_bytes
    if not loads:
        operation.read_source, operation.complete = _take_bytes, _complete_store
    if not (
        _reach_box(operation, lane, transfer, WRITE if loads else READ)
        and _reach_runs(operation, lane, transfer, READ if loads else UPDATE if transfer.combine != NULL else WRITE)
        and (not loads or signal(operation, lane, barrier, 0, box.rows * box.row_bytes))
    ):
        return False
    submit(operation)
    return True


cdef KnownMap *_find_known(Queue *queue, uint64_t address) noexcept nogil:
    cdef uint32_t index
    for index in range(min(queue.maps_fetched, <uint32_t>KNOWN_MAPS)):
        if queue.known_maps[index].address == address:
            return &queue.known_maps[index]
    return NULL


cdef const char *_cached(Queue *queue, const char *map) noexcept nogil:
    """A block goes on with the map as it first saw it, until it acquires the map with a fence."""
    cdef KnownMap *known = _find_known(queue, <uint64_t>map)
    if known == NULL:
        known = &queue.known_maps[queue.maps_fetched % KNOWN_MAPS]
        queue.maps_fetched += 1
        known.address = <uint64_t>map
        memcpy(known.contents, map, MAP_BYTES)
    return known.contents


cdef bint _read_box(Group group, const Record *record, int lane, Box *box) noexcept nogil:
    """False after a fault."""
    cdef uint64_t address = _value(group, record, MAP, lane)
    cdef int action = record.arguments[ACTION], axis
    if space_of(GENERIC, address) != GLOBAL:
        group.fail(record, lane, ILLEGAL_ADDRESS, "a tensor map in local or shared memory (use __grid_constant__)")
        return False
    cdef const char *map = translate_span(group, record, lane, GLOBAL, address, MAP_BYTES, MAP_ALIGNMENT, READ)
    if map == NULL:
        return False
    memset(box, 0, sizeof(Box))
    memcpy(&box.map, _cached(queue_of(group.block), map), sizeof(TensorMap))
    box.rank = record.arguments[RANK]
    for axis in range(MAX_RANK):
        box.start[axis] = <int32_t>_value(group, record, START + axis, lane)
    for axis in range(3):
        box.offsets[axis + (not box.map.interleave)] = _value(group, record, OFFSETS + axis, lane)
    cdef const char *problem = measure(box, record.arguments[IS_IM2COL], action == STORE or action == REDUCE)
    if problem == NULL and action == REDUCE and _reduction(group, record, lane, box) < 0:
        problem = "a reduction that the tensor map's data type does not have"
    if problem != NULL:
        group.fail(record, lane, ILLEGAL_INSTRUCTION, problem)
    elif action != PREFETCH and box.rows * box.row_bytes > group.shared_bytes:
        group.fail(record, lane, ILLEGAL_ADDRESS, "a tensor map whose box is larger than the block's shared memory")
    else:
        return True
    return False


cdef bint _copy_in_lane(Group group, const Record *record, int lane) noexcept nogil:
    cdef uint32_t place = _value(group, record, PLACE, lane), barrier = _value(group, record, BARRIER, lane)
    cdef uint32_t ranks = _value(group, record, BLOCKS, lane) & 0xFFFF, rank
    cdef Box box
    if not _read_box(group, record, lane, &box):
        return False
    if not record.arguments[IS_MULTICAST]:
        return record.arguments[ACTION] == PREFETCH or _start(group, record, lane, &box, place, barrier)
    cdef uint64_t moved = queue_of(group.block).bulk_bytes
    while ranks:
        rank, ranks = lowest_bit(ranks), ranks & (ranks - 1)
        queue_of(group.block).bulk_bytes = moved  # a multicast reads once
        if not _start(group, record, lane, &box, in_rank(group, place, rank), in_rank(group, barrier, rank)):
            return False
    return True


cdef const Record *_copy(Group group, const Record *record) noexcept nogil:
    cdef int lane = mask_first(&group.active)
    while lane >= 0:
        if not _copy_in_lane(group, record, lane):
            return interrupted()
        lane = mask_next(&group.active, lane)
    return record + 1


cdef const Record *_fetch_map(Group group, const Record *record) noexcept nogil:
    cdef int lane = mask_first(&group.active)
    cdef const char *map
    cdef uint64_t address
    while lane >= 0:
        address = _value(group, record, MAP, lane)
        if space_of(GENERIC, address) == GLOBAL:
            map = translate_span(group, record, lane, GLOBAL, address, MAP_BYTES, 1, READ)
            if map == NULL:
                return interrupted()
            _cached(queue_of(group.block), map)
        lane = mask_next(&group.active, lane)
    return record + 1


cdef const Record *_acquire_map(Group group, const Record *record) noexcept nogil:
    cdef int lane = mask_first(&group.active)
    cdef KnownMap *known
    while lane >= 0:
        known = _find_known(queue_of(group.block), _value(group, record, MAP, lane))
        if known != NULL:
            known.address = 0
        lane = mask_next(&group.active, lane)
    return record + 1


register_handler("hopper.tensor_copies.copy", _copy)
register_handler("hopper.tensor_copies.fetch_map", _fetch_map)
register_handler("hopper.tensor_copies.acquire_map", _acquire_map)
