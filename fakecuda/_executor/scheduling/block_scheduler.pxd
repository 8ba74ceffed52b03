cimport cython
from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t

from fakecuda._executor.scheduling.resident_block cimport Outcome
from fakecuda._executor.scheduling.resident_cluster cimport ResidentCluster
from fakecuda._executor.scheduling.stress cimport Stress
from fakecuda._executor.state.grid cimport Grid

cdef enum:
    MAX_LEADERS = 8


@cython.final
cdef class BlockScheduler:
    cdef Grid grid
    cdef uint64_t cluster_count, claimed, clusters_done
    cdef uint64_t claimable  # all, unless the launch is early
    cdef uint64_t holding  # so many of the first claims stop where they trigger the dependent launch
    cdef uint64_t order_factor, order_shift  # cluster number = (claim * factor + shift) mod count
    cdef uint64_t leaders[MAX_LEADERS]  # or else these go first, and the others follow in order
    cdef uint64_t sorted_leaders[MAX_LEADERS]
    cdef uint32_t leader_count
    cdef Stress stress
    cdef bint is_stressing
    cdef int threads, max_claimed, max_resident, resident_count, wanted_residents
    cdef bint wants_residents, is_polling
    cdef int64_t progressed_at, acted_at, quiet_timeout, busy_timeout

    cdef int32_t _lock
    cdef void *_idle
    cdef void *_held
    cdef void *_first
    cdef void *_last
    cdef int _running, _suspended
    cdef int64_t _quiet_turns  # since a block did anything
    cdef int64_t _stalled_turns  # since a block finished, or residents were added
    cdef uint64_t _era  # counts finished blocks: a block that stalled in this era has seen what they all wrote

    cdef void add(self, ResidentCluster resident) noexcept nogil
    cdef void run(self) noexcept nogil
    cdef void run_one_round(self) noexcept nogil
    cdef bint is_held(self) noexcept nogil
    cdef void release(self) noexcept nogil
    cdef void _work(self) noexcept nogil
    cdef void *_take(self) noexcept nogil
    cdef void *_take_suspended(self) noexcept nogil
    cdef bint _has_stressed_enough(self, bint all_stalled) noexcept nogil
    cdef void _end_stress(self) noexcept nogil
    cdef bint _needs_residents(self) noexcept nogil
    cdef void _ask_for_residents(self, int count) noexcept nogil
    cdef uint64_t _cluster_number(self, uint64_t claim) noexcept nogil
    cdef void *_start(self) noexcept nogil
    cdef void _take_turn(self, ResidentCluster resident) noexcept nogil
    cdef void _suspend(self, ResidentCluster resident) noexcept nogil
