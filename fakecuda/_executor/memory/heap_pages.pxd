cimport cython
from libc.stdint cimport uint8_t, uint32_t, uint64_t

cdef enum:
    LEVELS = 7
    UNITS = 24


cdef struct Page:
    uint64_t start  # of its first unit
    uint32_t free, whole  # a bit for each unit that is free, and for each that it has
    int level
    Page *outer  # of which it is one unit
    Page *next  # among the pages of its level whose longest free run is the same
    Page **link
    uint8_t lengths[UNITS]  # of the chunk that starts at a unit
    uint64_t holders[UNITS]  # that chunk's address, or with no length the page that lies in the unit


@cython.final
cdef class HeapPages:
    cdef Page _roots[LEVELS]
    cdef Page *_by_longest_run[LEVELS][UNITS + 1]

    cdef uint64_t allocate(self, uint64_t size, uint64_t align) noexcept nogil
    cdef bint release(self, uint64_t address) noexcept nogil
    cdef Page *_take(self, int level, int length, int *first) noexcept nogil
    cdef void _free_units(self, Page *page, int first, int length) noexcept nogil
    cdef void _link(self, Page *page) noexcept nogil
