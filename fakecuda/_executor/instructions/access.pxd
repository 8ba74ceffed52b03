from fakecuda._executor.state.group cimport Record


cdef void specialise_access(Record *record) noexcept
