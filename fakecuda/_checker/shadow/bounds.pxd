from fakecuda._checker.shadow.state cimport Access
from fakecuda._executor.state.group cimport Group, Record


cdef bint locate(Group group, const Record *record, Access *access) noexcept nogil
