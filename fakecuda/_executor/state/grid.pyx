"""What all the blocks of one launch share."""

cimport cython
from libc.stdlib cimport free
from libc.string cimport memcpy, memset
from posix.stdlib cimport posix_memalign

from fakecuda._executor.memory.address_space cimport find_in_tree
from fakecuda._executor.native cimport load_flag, nanoseconds, store_flag


@cython.final
cdef class Grid:
    def __dealloc__(self):
        free(self.workspace)

    cdef set_arguments(self, bytes arguments, size_t size):
        cdef size_t total = WORKSPACE_BYTES + size + 16
        if posix_memalign(<void **>&self.workspace, WORKSPACE_BYTES, total):  # a tensor map must be aligned
            raise MemoryError()
        memset(self.workspace, 0, total)
        memcpy(self.workspace + WORKSPACE_BYTES, <char *>arguments, min(<size_t>len(arguments), size))
        self.own_range = Range(<uint64_t>self.workspace, <uint64_t>self.workspace + total, True)

    cdef bint find_range(self, uint64_t address, Range *found) noexcept nogil:
        """`found` is left as it was if no range holds the address."""
        if self.own_range.start <= address < self.own_range.end:
            found[0] = self.own_range
            return True
        return find_in_tree(self.ranges, address, found)

    cdef bint is_time_up(self) noexcept nogil:
        if nanoseconds(False) > self.deadline:
            store_flag(&self.must_stop, True)
        return load_flag(&self.must_stop)
