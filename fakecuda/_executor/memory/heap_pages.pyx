"""How a GPU divides its heap. The layout is inferred from a card, and gives its counts in the test device_heap.cu.

A page has 24 units, of 80 bytes at the lowest level, and is itself one unit of the next level. A chunk takes
neighbouring units in one page. The bytes that make no whole page are a shorter page of each level.
"""

cimport cython
from libc.stdlib cimport calloc, free

from fakecuda._executor.native cimport lowest_bit

cdef enum:
    CHUNK_HEADER = 16
    PAGE_HEADER = 288

cdef uint64_t _unit_bytes[LEVELS]
_unit_bytes[0] = 80
for _level in range(1, LEVELS):
    _unit_bytes[_level] = PAGE_HEADER + UNITS * _unit_bytes[_level - 1]


cdef inline uint32_t _run(int first, int length) noexcept nogil:
    return ((1U << length) - 1) << first


cdef void _unlink(Page *page) noexcept nogil:
    if page.link != NULL:
        page.link[0] = page.next
        if page.next != NULL:
            page.next.link = page.link


cdef void _free_inner_pages(Page *page) noexcept nogil:
    cdef int unit
    for unit in range(UNITS):
        if page.holders[unit] and not page.lengths[unit]:
            _free_inner_pages(<Page *>page.holders[unit])
            free(<Page *>page.holders[unit])


@cython.final
cdef class HeapPages:
    """Its records lie where no kernel can overwrite them."""

    def __cinit__(self, uint64_t address, uint64_t size):
        cdef uint64_t room = size - min(size, <uint64_t>PAGE_HEADER), units
        cdef Page *page
        cdef int level
        for level in range(LEVELS - 1, -1, -1):
            units = min(room // _unit_bytes[level], <uint64_t>UNITS)
            page = &self._roots[level]
            page.start, page.level = address, level
            page.free = page.whole = _run(0, units)
            self._link(page)
            address += units * _unit_bytes[level]
            room -= units * _unit_bytes[level]

    def __dealloc__(self):
        cdef int level
        for level in range(LEVELS):
            _free_inner_pages(&self._roots[level])

    cdef uint64_t allocate(self, uint64_t size, uint64_t align) noexcept nogil:
        """`align` is a power of two. Zero if there is no room."""
        cdef int level = 0, first, length
        cdef Page *page
        align = max(align, <uint64_t>CHUNK_HEADER)
        if (size | align) >> 60:
            return 0
        while level < LEVELS and size + align > UNITS * _unit_bytes[level]:
            level += 1
        if level == LEVELS:
            return 0
        length = (size + align - 1) // _unit_bytes[level] + 1
        page = self._take(level, length, &first)
        if page == NULL:
            return 0
        page.lengths[first] = length
        page.holders[first] = (page.start + first * _unit_bytes[level] + align) & -align
        return page.holders[first]

    cdef Page *_take(self, int level, int length, int *first) noexcept nogil:
        cdef Page *page = NULL
        cdef int longest = length, unit
        cdef uint32_t starts
        while page == NULL and longest <= UNITS:
            page = self._by_longest_run[level][longest]
            longest += 1
        if page == NULL:
            page = <Page *>calloc(1, sizeof(Page)) if level + 1 < LEVELS else NULL
            if page == NULL:
                return NULL
            page.outer = self._take(level + 1, 1, &unit)
            if page.outer == NULL:
                free(page)
                return NULL
            page.outer.holders[unit] = <uint64_t>page
            page.start, page.level = page.outer.start + unit * _unit_bytes[level + 1] + PAGE_HEADER, level
            page.free = page.whole = _run(0, UNITS)
        starts = page.free
        for _ in range(length - 1):
            starts &= starts >> 1
        first[0] = lowest_bit(starts)
        page.free &= ~_run(first[0], length)
        self._link(page)
        return page

    cdef bint release(self, uint64_t address) noexcept nogil:
        """False if no chunk starts at `address`."""
        cdef Page *page = self._roots
        cdef uint64_t unit
        while address <= page.start and page.level + 1 < LEVELS:
            page += 1
        while True:
            unit = (address - page.start) // _unit_bytes[page.level]
            if unit >= UNITS or page.lengths[unit] or not page.holders[unit]:
                break
            page = <Page *>page.holders[unit]
        # An aligned chunk may start in a later unit than its first.
        for unit in range(UNITS):
            if page.lengths[unit] and page.holders[unit] == address:
                self._free_units(page, unit, page.lengths[unit])
                return True
        return False

    cdef void _free_units(self, Page *page, int first, int length) noexcept nogil:
        page.lengths[first] = page.holders[first] = 0
        page.free |= _run(first, length)
        if page.free != page.whole or page.outer == NULL:
            self._link(page)
            return
        _unlink(page)
        self._free_units(page.outer, (page.start - page.outer.start) // _unit_bytes[page.level + 1], 1)
        free(page)

    cdef void _link(self, Page *page) noexcept nogil:
        cdef uint32_t starts = page.free
        cdef int longest = 0
        while starts:
            starts &= starts >> 1
            longest += 1
        _unlink(page)
        page.link = &self._by_longest_run[page.level][longest]
        page.next, page.link[0] = page.link[0], page
        if page.next != NULL:
            page.next.link = &page.next
