"""The last store to each address. Collisions lose nothing, so what it holds does not depend on where memory lies."""

cimport cython
from libc.string cimport memset

from fakecuda._executor.buffers cimport allocate

cdef enum:
    PROBE_STEP = 32 * 37 + 1  # a warp's words lie together, and move on together


@cython.final
cdef class StoreLog:
    def __cinit__(self):
        self._storage = allocate(MAX_SLOTS * sizeof(Store))
        self._slots = <Store *>&self._storage[0]
        self.resize(MAX_SLOTS)

    cdef void resize(self, uint32_t slots) noexcept nogil:
        """To a power of two. A small log stays in the processor's cache."""
        self._mask = slots - 1
        self.forget()

    cdef void forget(self) noexcept nogil:
        self._count = 0
        self._generation += 1
        if not self._generation:
            memset(self._slots, 0, MAX_SLOTS * sizeof(Store))
            self._generation = 1

    cdef Store *find(self, uint64_t address) noexcept nogil:
        cdef Store *slot = self._slot(address)
        return slot if slot.generation == self._generation else NULL

    cdef Store *add(self, uint64_t address) noexcept nogil:
        """For an address that it does not have. A full log forgets everything first."""
        if self._count > self._mask // 2:
            self.forget()
        cdef Store *slot = self._slot(address)
        slot.address, slot.generation = address, self._generation
        self._count += 1
        return slot

    cdef inline Store *_slot(self, uint64_t address) noexcept nogil:
        cdef uint64_t line = (address & ~124ULL) * 0x9E3779B97F4A7C15ULL
        cdef uint32_t index = ((line >> 40) + (address >> 2 & 31)) & self._mask
        while self._slots[index].generation == self._generation and self._slots[index].address != address:
            index = (index + PROBE_STEP) & self._mask
        return self._slots + index
