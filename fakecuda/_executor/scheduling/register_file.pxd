from libc.stdint cimport uint32_t

from fakecuda._executor.program cimport Program
from fakecuda._executor.state.group cimport Group


cdef reserve_registers(Group group, Program program, int warp_count)
cdef void bind_registers(Group group, Program program, uint32_t first_thread, int warp_count) noexcept nogil
cdef size_t storage_bytes(Program program, int warp_count) noexcept nogil
