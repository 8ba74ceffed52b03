"""The device's malloc and free.

Whether an allocation fits is decided by a model of a GPU's heap (heap_pages.pyx). The checker's heap is spread over
more memory: it then places each chunk by next fit, so that a gap follows it and its address is not reused soon.
"""

cimport cython
from libc.stdint cimport uint8_t

from fakecuda._executor cimport buffers
from fakecuda._executor.native cimport lock, unlock

cdef enum:
    GRANULE = 16


cdef uint32_t[::1] _words(uint64_t count):
    cdef uint8_t[::1] storage = buffers.allocate(4 * count)
    return memoryview(storage)[:4 * count].cast("I")


@cython.final
cdef class Heap:
    """It has `size` bytes at `address`, and holds what a GPU's would with 1 / `spread` of them.

    Where a chunk starts, `_chunks` has twice its granules, plus one if it is in use. `_places` has where it lies in the
    pages.
    """

    def __cinit__(self, uint64_t address, uint64_t size, uint64_t spread=1):
        self._address, self._pages = address, HeapPages(address, size // max(spread, 1ULL))
        if spread > 1:
            self._granules = min(size // GRANULE, 0x7FFFFFFFULL)
            self._chunks, self._places = _words(self._granules + 1), _words(self._granules + 1)
            self._chunks[0] = 2 * self._granules

    cdef uint64_t allocate(self, uint64_t size, uint64_t align, uint64_t gap) noexcept nogil:
        if align & (align - 1):
            return 0
        lock(&self._lock)
        cdef uint64_t address = self._pages.allocate(size, align)
        if address and self._granules:
            address = self._set_apart(address, size + gap, align)
        unlock(&self._lock)
        return address

    cdef uint64_t _set_apart(self, uint64_t place, uint64_t size, uint64_t align) noexcept nogil:
        cdef uint64_t wanted = max((size + GRANULE - 1) // GRANULE, 1ULL)
        cdef uint64_t address = self._take(self._next, self._granules, wanted, align)
        address = address or self._take(0, self._next, wanted, align)
        if address:
            self._places[(address - self._address) // GRANULE] = (place - self._address) // GRANULE
        else:
            self._pages.release(place)
        return address

    cdef uint64_t _take(self, uint64_t first, uint64_t end, uint64_t wanted, uint64_t align) noexcept nogil:
        cdef uint64_t length, skipped, after
        while first < end:
            length = self._chunks[first] // 2
            if self._chunks[first] % 2 == 0:
                while first + length < self._granules and self._chunks[first + length] % 2 == 0:
                    after = first + length
                    length += self._chunks[after] // 2
                    self._chunks[after] = 0
                    if self._next == after:
                        self._next = first
                self._chunks[first] = 2 * length
                skipped = (-(self._address + first * GRANULE) & (max(align, 1ULL) - 1)) // GRANULE
                if wanted <= length and skipped <= length - wanted:
                    self._next = first + skipped + wanted
                    if skipped + wanted < length:
                        self._chunks[self._next] = 2 * (length - skipped - wanted)
                    self._chunks[first] = 2 * skipped
                    self._chunks[first + skipped] = 2 * wanted + 1
                    return self._address + (first + skipped) * GRANULE
            first += length
        return 0

    cdef bint release(self, uint64_t address) noexcept nogil:
        """False if no allocation starts at `address`."""
        cdef uint64_t granule = (address - self._address) // GRANULE
        cdef bint was_used = False
        lock(&self._lock)
        if not self._granules:
            was_used = self._pages.release(address)
        elif address % GRANULE == 0 and granule < self._granules and self._chunks[granule] % 2:
            self._chunks[granule] -= 1
            was_used = self._pages.release(self._address + <uint64_t>self._places[granule] * GRANULE)
        unlock(&self._lock)
        return was_used
