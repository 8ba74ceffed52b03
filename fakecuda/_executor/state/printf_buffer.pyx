"""The text that a kernel prints. As in a GPU's buffer, the newest overwrites the oldest."""

cimport cython
from libc.stdlib cimport free, realloc
from libc.string cimport memchr, memcpy, memmove

from fakecuda._executor.native cimport lock, unlock


cdef char *reserve_text(Text *text, size_t more) noexcept nogil:
    """Where `more` bytes can be written, or NULL if the host has no memory for them."""
    cdef char *grown
    if text.data == NULL or text.size + more > text.capacity:
        grown = <char *>realloc(text.data, 2 * (text.size + more) + 256)
        if grown == NULL:
            return NULL
        text.data = grown
        text.capacity = 2 * (text.size + more) + 256
    return text.data + text.size


cdef void append_text(Text *text, const char *data, size_t size) noexcept nogil:
    cdef char *end = reserve_text(text, size)
    if end != NULL and size:
        memcpy(end, data, size)
        text.size += size


@cython.final
cdef class PrintfBuffer:
    def __cinit__(self, size_t limit):
        self._limit = limit

    def __dealloc__(self):
        free(self._text.data)

    cdef void write(self, const char *data, size_t size) noexcept nogil:
        lock(&self._lock)
        append_text(&self._text, data, size)
        if self._text.size // 2 > self._limit:
            self._drop_oldest()
        unlock(&self._lock)

    cdef void _drop_oldest(self) noexcept nogil:
        cdef char *start = self._text.data + self._text.size - self._limit
        cdef char *line_end = <char *>memchr(start - 1, b"\n", self._limit)
        if line_end != NULL:
            start = line_end + 1
        self._text.size -= start - self._text.data
        memmove(self._text.data, start, self._text.size)

    cdef bytes take(self):
        """Only while no worker runs."""
        if self._text.size > self._limit:
            self._drop_oldest()
        cdef bytes text = self._text.data[:self._text.size] if self._text.size else b""
        self._text.size = 0
        return text
