cimport cython
from libc.stdint cimport int32_t


cdef struct Text:
    char *data
    size_t size
    size_t capacity


cdef char *reserve_text(Text *text, size_t more) noexcept nogil
cdef void append_text(Text *text, const char *data, size_t size) noexcept nogil


@cython.final
cdef class PrintfBuffer:
    cdef Text _text
    cdef size_t _limit
    cdef int32_t _lock

    cdef void write(self, const char *data, size_t size) noexcept nogil
    cdef void _drop_oldest(self) noexcept nogil
    cdef bytes take(self)
