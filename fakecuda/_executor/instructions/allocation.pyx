"""Device malloc and free."""

from libc.stdint cimport uint64_t

from fakecuda._executor.native cimport Register, mask_first, mask_next
from fakecuda._executor.state.grid cimport TRAP
from fakecuda._executor.state.group cimport Group, Record
from fakecuda._executor.state.handlers cimport register_handler
from fakecuda._executor.state.operands cimport lane_value, own_row, result, set_lane, source


cdef const Record *_malloc(Group group, const Record *record) noexcept nogil:
    cdef Register *out = own_row(group, result(group, record, 0))
    cdef const Register *size = source(group, record, 0)
    cdef const Register *align = source(group, record, 1)
    cdef int lane = mask_first(&group.active)
    while lane >= 0:
        set_lane(out, lane, group.grid.heap.allocate(lane_value(size, lane), lane_value(align, lane), 0))
        lane = mask_next(&group.active, lane)
    return record + 1


cdef const Record *_free(Group group, const Record *record) noexcept nogil:
    cdef const Register *pointers = source(group, record, 0)
    cdef int lane = mask_first(&group.active)
    cdef uint64_t address
    while lane >= 0:
        address = lane_value(pointers, lane)
        if address and not group.grid.heap.release(address):
            return group.fail(record, lane, TRAP, "free() of a pointer that is freed or not from malloc()")
        lane = mask_next(&group.active, lane)
    return record + 1


register_handler("allocation.malloc", _malloc)
register_handler("allocation.free", _free)
