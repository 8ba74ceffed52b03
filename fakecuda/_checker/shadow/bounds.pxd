from libc.stdint cimport uint64_t

from fakecuda._checker.shadow.state cimport Access
from fakecuda._executor.state.group cimport Group, Record


cdef bint locate(Group group, const Record *record, Access *access) noexcept nogil
cdef bint locate_span(Group group, Access *access, uint64_t address, int lane, bint is_new) noexcept nogil
