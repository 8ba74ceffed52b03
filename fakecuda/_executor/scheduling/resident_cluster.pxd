cimport cython
from libc.stdint cimport uint32_t, uint64_t

from fakecuda._executor.program cimport Program
from fakecuda._executor.scheduling.resident_block cimport Outcome
from fakecuda._executor.scheduling.stress cimport Stress
from fakecuda._executor.state.cluster cimport MAX_CLUSTER_BLOCKS, Cluster
from fakecuda._executor.state.grid cimport Grid


@cython.final
cdef class ResidentCluster:
    cdef Cluster cluster
    cdef Grid grid
    cdef list block_list  # its first are in use
    cdef void *blocks[MAX_CLUSTER_BLOCKS]
    cdef bint is_running, is_stressed
    cdef bint _polls, _is_reversed, _was_interrupted
    cdef uint32_t _turn  # in the round that was interrupted
    cdef uint32_t _stalls, _quiet_stalls

    # The scheduler's.
    cdef uint64_t next_claim, end_claim
    cdef uint64_t stalled_in
    cdef void *next

    cdef reserve(self, Grid grid, Program program, int group_warps, Stress stress)
    cdef size_t release(self)
    cdef void start(self, uint64_t number) noexcept nogil
    cdef Outcome run(self) noexcept nogil
    cdef uint64_t side_effects(self) noexcept nogil
    cdef Outcome _run_round(self) noexcept nogil
    cdef bint _end_block(self, uint32_t rank) noexcept nogil
    cdef bint _open_barrier(self) noexcept nogil
    cdef bint _awaits_grid(self) noexcept nogil
    cdef Outcome _stall(self, bint is_quiet) noexcept nogil
    cdef void _report_deadlock(self) noexcept nogil
