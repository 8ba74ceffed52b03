cimport cython
from libc.stdint cimport int32_t, uint32_t, uint64_t

from fakecuda._executor.memory.heap_pages cimport HeapPages


@cython.final
cdef class Heap:
    cdef uint64_t _address
    cdef HeapPages _pages
    cdef int32_t _lock

    # Only for a heap whose chunks lie apart.
    cdef uint32_t[::1] _chunks, _places
    cdef uint64_t _granules, _next

    cdef uint64_t allocate(self, uint64_t size, uint64_t align, uint64_t gap) noexcept nogil
    cdef bint release(self, uint64_t address) noexcept nogil
    cdef uint64_t _set_apart(self, uint64_t place, uint64_t size, uint64_t align) noexcept nogil
    cdef uint64_t _take(self, uint64_t first, uint64_t end, uint64_t wanted, uint64_t align) noexcept nogil
