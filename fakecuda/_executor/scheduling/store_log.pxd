cimport cython
from libc.stdint cimport uint8_t, uint16_t, uint32_t, uint64_t


cdef struct Store:
    uint64_t address
    uint64_t old  # what it overwrote
    uint32_t generation
    uint32_t block, interval  # the first interval of its block, and its own
    uint32_t record
    uint16_t ordinal  # among its warp's stores since the last barrier
    uint8_t warp
    uint8_t size  # zero for an atomic, which hides nothing


@cython.final
cdef class StoreLog:
    cdef uint8_t[::1] _storage
    cdef Store *_slots
    cdef uint32_t _mask, _count, _generation

    cdef void resize(self, uint32_t slots) noexcept nogil
    cdef void forget(self) noexcept nogil
    cdef Store *find(self, uint64_t address) noexcept nogil
    cdef Store *add(self, uint64_t address) noexcept nogil
    cdef Store *_slot(self, uint64_t address) noexcept nogil


cdef enum:
    MAX_SLOTS = 1 << 17
