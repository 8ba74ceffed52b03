from fakecuda._checker.shadow.state cimport Access, Part
from fakecuda._executor.state.group cimport Group


cdef void note_early_use(Group group, const Access *access, const Part *part) noexcept nogil
