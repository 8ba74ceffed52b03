cimport cython
from libc.stdint cimport uint64_t

from fakecuda._executor.program cimport Program
from fakecuda._executor.state.grid cimport Grid
from fakecuda._executor.state.thread_block cimport ThreadBlock

cdef enum Outcome:
    FINISHED
    STALLED  # its threads are polling
    INTERRUPTED


@cython.final
cdef class ResidentBlock:
    cdef ThreadBlock block
    cdef Grid grid
    cdef Program program
    cdef list group_list
    cdef void *groups[32]
    cdef int group_count, group_warps
    cdef uint64_t slice_number  # in which the groups' sites were filled
    cdef bint is_bound, is_running, was_interrupted
    cdef uint64_t random_state  # zero unless the warps are to run in a shuffled order

    # The scheduler's.
    cdef uint64_t next_block, end_block
    cdef uint64_t stalled_in
    cdef void *next

    cdef reserve(self, Grid grid, Program program, int group_warps)
    cdef size_t release(self)
    cdef void start(self, uint64_t number) noexcept nogil
    cdef Outcome run(self) noexcept nogil
    cdef uint64_t fingerprint(self) noexcept nogil
    cdef void _bind(self) noexcept nogil
    cdef void _reorder(self) noexcept nogil


cdef inline uint64_t next_random(uint64_t *state) noexcept nogil:
    state[0] = state[0] * 6364136223846793005ULL + 1442695040888963407ULL
    return state[0] >> 33
