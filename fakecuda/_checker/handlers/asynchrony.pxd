from fakecuda._executor.asynchrony.queue cimport Moment, Operation
from fakecuda._executor.native cimport Mask


cdef void watch_operation(Operation *operation, const Mask *lanes, Moment moment) noexcept nogil
