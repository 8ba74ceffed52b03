from libc.stdint cimport uint32_t

from fakecuda._checker.shadow.state cimport BlockWatch, WarpWatch


cdef void require_defined(
    BlockWatch *block, WarpWatch *warp, uint32_t slot, uint32_t lanes, int problem, uint32_t site
) noexcept nogil
