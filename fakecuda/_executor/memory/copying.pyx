"""The copy engine."""

cdef extern from "copying.h" nogil:
    void move_bytes(char *target, const char *source, size_t size)


def move(size_t target, size_t source, size_t size):
    """The addresses are not checked. The ranges may overlap."""
    with nogil:
        move_bytes(<char *>target, <const char *>source, size)
