from libc.stdint cimport uint32_t

from fakecuda._checker.shadow.state cimport Access, Part
from fakecuda._executor.state.group cimport Group


cdef void check_shared_use(Access *access, const Part *part, int mode, uint32_t lanes) noexcept nogil
cdef void check_write(Group group, Access *access, Part *part, int mode, uint32_t lanes) noexcept nogil
cdef void stamp_write(Group group, Access *access, const Part *part, int mode, uint32_t lanes) noexcept nogil
cdef uint32_t changing_lanes(Group group, const Access *access, const Part *part) noexcept nogil
cdef void start_flight(Access *access) noexcept nogil
cdef void end_flight(Access *access, bint leaves_stamp) noexcept nogil
