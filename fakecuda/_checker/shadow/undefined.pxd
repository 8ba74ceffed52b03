from fakecuda._checker.shadow.state cimport Access, Part


cdef void load_definedness(Access *access, const Part *part) noexcept nogil
cdef void store_definedness(Access *access, const Part *part) noexcept nogil
cdef void update_definedness(Access *access, const Part *part) noexcept nogil
cdef void define(const Access *access, const Part *part) noexcept nogil
cdef void copy_definedness(const Access *target, const Access *source) noexcept nogil
