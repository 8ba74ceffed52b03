from fakecuda._executor.state.group cimport Group


cdef bint finish_exchanges(Group group) noexcept nogil
