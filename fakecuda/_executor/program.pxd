cimport cython
from libc.stdint cimport uint8_t, uint32_t, uint64_t

from fakecuda._executor.native cimport SimdLevel
from fakecuda._executor.state.group cimport Record

# These mirror the presets of _ptx/registers.py; a test holds them together.
cpdef enum PresetCode:
    NONE = -1
    CONSTANT
    PARAMETER
    THREAD_INDEX
    BLOCK_INDEX
    BLOCK_SIZE
    GRID_SIZE
    PARAMETER_ADDRESS
    WORKSPACE_ADDRESS
    DYNAMIC_SHARED_BYTES
    MULTIPROCESSORS
    GRID_NUMBER
    CLUSTER_SIZE
    CLUSTER_RANK
    HAS_CLUSTERS


cdef struct Slot:
    uint64_t value
    uint64_t bit
    int preset
    int bytes


@cython.final
cdef class Program:
    cdef const SimdLevel *simd
    cdef Record *records
    cdef const Record *entry
    cdef Slot *slots
    cdef uint32_t slot_count
    cdef readonly uint32_t record_count, shared_bytes, local_bytes, parameter_bytes, register_count, barriers
    cdef readonly bint uses_heap, polls, has_loops, has_dynamic_stack, maps_shared
    cdef readonly bint launches_dependents
    cdef readonly double stack_factor
    cdef list sites  # of each record in the PTX
    cdef bytes roles  # of each record in races
    cdef Program watched  # the copy that stressed blocks run
    cdef object history
    cdef uint8_t[::1] _record_storage, _slot_storage
    cdef uint32_t[::1] _operands

    cdef _load_slots(self, slots)
    cdef _load_records(self, listing, bint optimise)
    cdef Program copy(self)
    cdef site_of(self, const Record *record)
