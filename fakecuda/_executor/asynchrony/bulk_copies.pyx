"""The operations that count their bytes: cp.async.bulk, cp.reduce.async.bulk, st.async and red.async."""

from libc.stdint cimport uint64_t
from libc.string cimport memcpy, memmove

from fakecuda._executor.asynchrony.queue cimport (
    BULK_GROUP, MBARRIER, Operation, begin_in_lane, payload_of, queue_of, reach, signal, submit
)
from fakecuda._executor.instructions.addressing cimport READ, UPDATE, WRITE, Intent
from fakecuda._executor.native cimport Mask, load_word, lowest_bit, mask_first, mask_next, replace_word
from fakecuda._executor.state.cluster cimport in_rank
from fakecuda._executor.state.grid cimport GLOBAL, ILLEGAL_INSTRUCTION, SHARED
from fakecuda._executor.state.group cimport Group, Record, interrupted
from fakecuda._executor.state.handlers cimport register_handler
from fakecuda._executor.state.operands cimport lane_value, source

cdef enum:
    PIECE = 16

cdef enum:  # the arguments
    ELEMENT  # its bytes
    TO_SPACE
    FROM_SPACE
    IS_MULTICAST


cdef struct Transfer:
    # Where there is no source, the bytes follow.
    char *target
    const char *source
    uint64_t size


cdef void reduce_into(char *target, const char *values, uint32_t size, int element, Scalar combine) noexcept nogil:
    """Each element atomically."""
    cdef uint64_t old, value, bits = ~0ULL >> (64 - 8 * element)
    cdef uint32_t offset = 0
    while offset < size:
        old, value = load_word(target + offset, element), load_word(values + offset, element)
        if replace_word(target + offset, element, old, combine(old, value, value, 0) & bits):
            offset += element


cdef void _take_bytes(Operation *operation, const Mask *lanes) noexcept nogil:
    cdef Transfer *transfer = <Transfer *>payload_of(operation)
    memcpy(transfer + 1, transfer.source, transfer.size)
    transfer.source = NULL


cdef void _complete(Operation *operation, const Mask *lanes) noexcept nogil:
    cdef const Transfer *transfer = <Transfer *>payload_of(operation)
    cdef const char *values = transfer.source if transfer.source != NULL else <const char *>(transfer + 1)
    cdef const Record *record = operation.record
    if record.scalar != NULL:
        reduce_into(transfer.target, values, transfer.size, record.arguments[ELEMENT], record.scalar)
    else:
        memmove(transfer.target, values, transfer.size)


cdef inline uint64_t _value(Group group, const Record *record, int index, int lane) noexcept nogil:
    return lane_value(source(group, record, index), lane)


cdef inline Intent _intent(const Record *record) noexcept nogil:
    return UPDATE if record.scalar != NULL else WRITE


cdef bint _start_copy(Group group, const Record *record, int lane, uint64_t target, uint32_t barrier) noexcept nogil:
    cdef uint32_t size = _value(group, record, 2, lane)
    cdef bint is_to_global = record.arguments[TO_SPACE] == GLOBAL
    cdef size_t room = sizeof(Transfer) + min(<uint64_t>size, group.shared_bytes) * is_to_global
    cdef Operation *operation = begin_in_lane(
        group, record, lane, BULK_GROUP if is_to_global else MBARRIER, _complete, room
    )
    if operation == NULL:
        return False
    cdef Transfer *transfer = <Transfer *>payload_of(operation)
    transfer.size, operation.is_plain_copy = size, record.scalar == NULL
    transfer.target = reach(operation, lane, record.arguments[TO_SPACE], target, size, PIECE, _intent(record))
    if transfer.target == NULL:
        return False
    transfer.source = reach(
        operation, lane, record.arguments[FROM_SPACE], _value(group, record, 1, lane), size, PIECE, READ
    )
    if transfer.source == NULL or not (is_to_global or signal(operation, lane, barrier, 0, size)):
        return False
    if is_to_global:
        operation.read_source = _take_bytes
    submit(operation)
    return True


cdef const Record *_copy(Group group, const Record *record) noexcept nogil:
    """The sources are the two addresses, the size, the mbarrier, and a multicast's bit for each block."""
    cdef int lane = mask_first(&group.active)
    cdef uint32_t size, barrier, ranks, rank
    cdef uint64_t target
    while lane >= 0:
        target, size = _value(group, record, 0, lane), _value(group, record, 2, lane)
        barrier, ranks = _value(group, record, 3, lane), _value(group, record, 4, lane) & 0xFFFF if size else 0
        if size % PIECE:
            return group.fail(record, lane, ILLEGAL_INSTRUCTION, "a bulk copy whose size is no multiple of 16 bytes")
        if record.arguments[TO_SPACE] == GLOBAL or record.arguments[FROM_SPACE] == GLOBAL:
            queue_of(group.block).bulk_bytes += size
        if size and not record.arguments[IS_MULTICAST] and not _start_copy(group, record, lane, target, barrier):
            return interrupted()
        while ranks:
            rank, ranks = lowest_bit(ranks), ranks & (ranks - 1)
            if not _start_copy(group, record, lane, in_rank(group, target, rank), in_rank(group, barrier, rank)):
                return interrupted()
        lane = mask_next(&group.active, lane)
    return record + 1


cdef const Record *_store(Group group, const Record *record) noexcept nogil:
    """The sources are the address, the mbarrier, and the values."""
    cdef int lane = mask_first(&group.active), element = record.arguments[ELEMENT], index
    cdef uint32_t size = element * (record.source_count - 2)
    cdef Operation *operation
    cdef Transfer *transfer
    cdef uint64_t value
    if not group.grid.has_clusters:
        return group.fail(record, lane, ILLEGAL_INSTRUCTION, "st.async or red.async in a launch without clusters")
    while lane >= 0:
        operation = begin_in_lane(group, record, lane, MBARRIER, _complete, sizeof(Transfer) + size)
        if operation == NULL:
            return interrupted()
        transfer = <Transfer *>payload_of(operation)
        transfer.source, transfer.size = NULL, size
        transfer.target = reach(operation, lane, SHARED, _value(group, record, 0, lane), size, size, _intent(record))
        if transfer.target == NULL or not signal(operation, lane, _value(group, record, 1, lane), 0, size):
            return interrupted()
        for index in range(record.source_count - 2):
            value = _value(group, record, 2 + index, lane)
            memcpy(<char *>(transfer + 1) + index * element, &value, element)
        submit(operation)
        lane = mask_next(&group.active, lane)
    return record + 1


register_handler("asynchrony.bulk_copy", _copy)
register_handler("asynchrony.store", _store)
