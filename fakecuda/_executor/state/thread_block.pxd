cimport cython
from libc.stdint cimport uint8_t, uint16_t, uint32_t, uint64_t

cdef enum:
    BARRIERS = 16


@cython.final
cdef class ThreadBlock:
    cdef uint32_t index[3]
    cdef uint64_t number
    cdef uint32_t rank  # in its cluster
    cdef void *cluster  # see cluster.pxd
    cdef void *queue  # of its asynchronous operations
    cdef uint8_t[::1] shared
    cdef uint8_t[::1] stacks
    cdef uint16_t arrived_warps[BARRIERS]  # by bar.arrive, since the barrier last opened
    cdef uint64_t side_effects  # stores, atomics, exits and reads of the clock: a block with none may be stuck
    cdef void *stressed  # for the handlers of a stressed block
    cdef void *observed  # for the checker's handlers
    cdef void *counters  # for the profiler's
