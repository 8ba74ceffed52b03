from fakecuda._checker.shadow.state cimport BlockWatch


cdef void free_block(BlockWatch *block) noexcept nogil
