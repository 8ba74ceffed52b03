from fakecuda._checker.shadow.state cimport Access, Part, Usage


cdef void leave_marks(const Access *access, const Part *part) noexcept nogil
cdef list take_runs(const Usage *usage)
