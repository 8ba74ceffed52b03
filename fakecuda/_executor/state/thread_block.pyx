"""What the threads of one block share. A block runs on one host thread at a time, so none of it needs a lock."""

cimport cython


@cython.final
cdef class ThreadBlock:
    pass
