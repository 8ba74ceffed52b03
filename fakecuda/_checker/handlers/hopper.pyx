"""Reports the registers of a wgmma that were used too soon, and a tensor map that changed with no fence."""

from libc.stdint cimport uint32_t, uint64_t
from libc.string cimport memcmp

from fakecuda._checker.shadow.state cimport MISSING_PROXY_FENCE, MISSING_WAIT, Report, active_lanes, block_of, report
from fakecuda._executor.asynchrony.queue cimport (
    KNOWN_MAPS, MATRIX_GROUP, KnownMap, Operation, Queue, payload_of, queue_of
)
from fakecuda._executor.hopper.matrix_descriptors cimport Reads
from fakecuda._executor.instructions.addressing cimport READ, try_translate
from fakecuda._executor.native cimport WARP, lowest_bit
from fakecuda._executor.state.grid cimport GLOBAL
from fakecuda._executor.state.group cimport Group, Record
from fakecuda._executor.state.handlers cimport register_handler
from fakecuda._executor.state.operands cimport lane_value, source


cdef const Record *_check_registers(Group group, const Record *record) noexcept nogil:
    """After an operation that may have disturbed a product. The argument is its site."""
    cdef Operation *operation = queue_of(group.block).chains[group.first_thread // WARP].first
    cdef Reads *reads
    while operation != NULL:
        reads = <Reads *>payload_of(operation)
        if operation.completion == MATRIX_GROUP and reads.is_disturbed and not reads.is_reported:
            reads.is_reported = True
            report(block_of(group), MISSING_WAIT, record.arguments[0], operation.site, group.first_thread)
        operation = operation.next
    return record + 1


cdef const Record *_check_map(Group group, const Record *record) noexcept nogil:
    """Before a tensor copy. The argument is its site, and the source is its map's address."""
    cdef const Queue *queue = queue_of(group.block)
    cdef int lane = lowest_bit(active_lanes(group))
    cdef uint64_t address = lane_value(source(group, record, 0), lane)
    cdef const char *map = try_translate(group, lane, GLOBAL, address, sizeof(queue.known_maps[0].contents), READ)
    cdef const KnownMap *known
    cdef Report *new
    cdef uint32_t index
    for index in range(min(queue.maps_fetched, <uint32_t>KNOWN_MAPS) if map != NULL else 0):
        known = &queue.known_maps[index]
        if known.address == address and memcmp(known.contents, map, sizeof(known.contents)):
            new = report(block_of(group), MISSING_PROXY_FENCE, record.arguments[0], 0, group.first_thread + lane)
            if new != NULL:
                new.address = address
    return record + 1


register_handler("check.product_registers", _check_registers)
register_handler("check.tensor_map", _check_map)
