from fakecuda._executor.native cimport LaneFunction
from fakecuda._executor.state.group cimport Group, Handler, Record


cdef const Record *unary(Group group, const Record *record) noexcept nogil
cdef const Record *binary(Group group, const Record *record) noexcept nogil
cdef const Record *ternary(Group group, const Record *record) noexcept nogil
cdef void set_lane_handler(Record *record, const LaneFunction *function) noexcept
