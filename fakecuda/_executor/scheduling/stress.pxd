cimport cython
from libc.stdint cimport int64_t, uint8_t, uint16_t, uint32_t, uint64_t

from fakecuda._executor.asynchrony.queue cimport Moment, Operation
from fakecuda._executor.native cimport Mask
from fakecuda._executor.program cimport Program
from fakecuda._executor.scheduling.store_log cimport StoreLog
from fakecuda._executor.state.group cimport Record

cdef enum:
    STRESSED_RESIDENTS = 2  # enough for one block to wait for another
    BRIEF_STEPS = 96


cdef struct StressedBlock:
    void *stress
    uint32_t first_interval, interval  # the stores of one interval are unordered between warps
    uint32_t flips  # of the order of its warps
    uint32_t last_barrier[32]  # each warp's, as the index of a record
    uint16_t stores[32]  # each warp's, since then


@cython.final
cdef class Stress:
    cdef StoreLog log
    cdef const Record *plain
    cdef const Record *watched
    cdef const uint8_t *roles
    cdef bint is_on, polls
    cdef bint saw_race, saw_race_of_blocks
    cdef int64_t steps, wanted_steps, max_steps
    cdef uint32_t blocks_started, wanted_blocks, intervals
    cdef uint32_t shared_written_in  # the last such interval
    cdef uint64_t lowest, highest  # of the global addresses that were written

    cdef Program begin(self, Program program, bint is_thorough, uint32_t leaders)
    cdef bint wants_block(self) noexcept nogil


cdef void start_stressed(StressedBlock *block, void **groups, int count) noexcept nogil
cdef void pass_barrier(StressedBlock *block, void **groups, int count) noexcept nogil
cdef void log_copies(Operation *operation, const Mask *lanes, Moment moment) noexcept nogil
