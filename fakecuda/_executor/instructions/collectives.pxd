from fakecuda._executor.state.group cimport Group


cdef bint finish_collectives(Group group) noexcept nogil
