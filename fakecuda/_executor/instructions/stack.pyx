"""Overflows the stack where a GPU would. Our own frames have other sizes, so a thread adds up those of ptxas."""

from fakecuda._executor.native cimport UNIFORM, Register, mask_first, mask_next
from fakecuda._executor.state.grid cimport STACK_OVERFLOW
from fakecuda._executor.state.group cimport Group, Record
from fakecuda._executor.state.handlers cimport register_handler
from fakecuda._executor.state.operands cimport lane_value, source


cdef const Record *_check(Group group, const Record *record) noexcept nogil:
    """The source is the bytes in use. The argument is what the kernel needs for certain, which the driver provides."""
    cdef const Register *used = source(group, record, 0)
    cdef size_t most = group.grid.stack_limit
    cdef int lane = mask_first(&group.active)
    if <size_t>record.arguments[0] > most:
        most += record.arguments[0]
    while lane >= 0:
        if lane_value(used, lane) > most:
            return group.fail(record, lane, STACK_OVERFLOW, "a frame past the end of the stack")
        lane = -1 if used.form & UNIFORM else mask_next(&group.active, lane)
    return record + 1


register_handler("stack.check", _check)
