from fakecuda._checker.shadow.state cimport Access, Part


cdef void load_definedness(Access *access, const Part *part) noexcept nogil
cdef void store_definedness(Access *access, const Part *part) noexcept nogil
cdef void update_definedness(Access *access, const Part *part) noexcept nogil
