cimport cython
from libc.stdint cimport uint32_t, uint64_t

from fakecuda._executor.asynchrony.queue cimport Queue
from fakecuda._executor.program cimport Program
from fakecuda._executor.scheduling.stress cimport Stress, StressedBlock
from fakecuda._executor.state.grid cimport Grid
from fakecuda._executor.state.group cimport State
from fakecuda._executor.state.thread_block cimport ThreadBlock

cdef enum Outcome:
    FINISHED
    STALLED  # its threads are polling
    INTERRUPTED
    WAITING  # a block, for something outside it
    HELD  # a cluster, until its launch is released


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
    cdef Queue _queue
    cdef StressedBlock _stressed

    cdef reserve(self, Grid grid, Program program, int group_warps, Stress stress)
    cdef size_t release(self)
    cdef void start(self, uint64_t number) noexcept nogil
    cdef Outcome run(self) noexcept nogil
    cdef bint has_lanes(self, State state) noexcept nogil
    cdef bint wake(self, State state) noexcept nogil
    cdef bint are_all_among(self, const uint32_t *lanes) noexcept nogil
    cdef void report_deadlock(self) noexcept nogil
    cdef uint64_t fingerprint(self) noexcept nogil
    cdef void _bind(self) noexcept nogil
    cdef void _reorder(self) noexcept nogil


cdef inline uint64_t next_random(uint64_t *state) noexcept nogil:
    state[0] = state[0] * 6364136223846793005ULL + 1442695040888963407ULL
    return state[0] >> 33
