from libc.stdint cimport uint32_t

from fakecuda._executor.native cimport Scalar


cdef void reduce_into(char *target, const char *values, uint32_t size, int element, Scalar combine) noexcept nogil
