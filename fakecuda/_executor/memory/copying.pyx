"""The copy engine."""

cdef extern from "copying.h" nogil:
    void move_bytes(char *target, const char *source, size_t size)


def move(size_t target, size_t source, size_t size):
    """The caller answers for the addresses. The two may overlap."""
    with nogil:
        move_bytes(<char *>target, <const char *>source, size)
