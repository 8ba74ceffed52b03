cimport cython
from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t

from fakecuda._executor.memory.address_space cimport Range, RangeTree
from fakecuda._executor.memory.heap cimport Heap
from fakecuda._executor.state.printf_buffer cimport PrintfBuffer

# These mirror the enumerations and windows of _ptx/machine.py; a test holds them together.
cpdef enum FaultCode:
    ILLEGAL_ADDRESS = 1
    MISALIGNED_ADDRESS
    ASSERT
    TRAP
    ILLEGAL_INSTRUCTION
    INVALID_ADDRESS_SPACE
    INVALID_PC
    STACK_OVERFLOW
    DEADLOCK
    OUT_OF_MEMORY

cpdef enum SpaceCode:
    GENERIC
    GLOBAL
    SHARED
    LOCAL

cdef enum:
    WORKSPACE_BYTES = 256


cdef struct FaultReport:
    int kind
    uint32_t block[3]
    uint32_t thread  # its linear index
    const void *record
    char detail[120]


@cython.final
cdef class Grid:
    cdef uint32_t size[3]
    cdef uint32_t block_size[3]
    cdef uint32_t cluster_size[3]
    cdef uint32_t block_threads, cluster_blocks, multiprocessors
    cdef bint has_clusters  # it was launched with them, if only of one block
    cdef bint maps_shared  # its shared addresses hold a block's rank
    cdef bint is_early  # the launch that it depends on has not ended
    cdef uint32_t dynamic_shared_bytes, shared_bytes
    cdef uint32_t stack_bytes, stack_stride
    cdef uint64_t stack_limit  # the program's, for the frames that a GPU would have
    cdef bint has_dynamic_stack, is_cooperative
    cdef uint64_t number

    cdef RangeTree ranges
    cdef uint64_t slice_number  # the ranges change only between slices
    cdef char *workspace  # and the parameters after it
    cdef Range own_range
    cdef Heap heap
    cdef PrintfBuffer printed, assertions
    cdef public object observer  # for the handlers of a checker or a profiler

    cdef int64_t deadline
    cdef int32_t must_stop, has_fault
    cdef FaultReport fault

    cdef bint find_range(self, uint64_t address, Range *found) noexcept nogil
    cdef bint is_time_up(self) noexcept nogil
    cdef set_arguments(self, bytes arguments, size_t size)
