"""Turns an exit status of 0 into 1, after the interpreter has shut down in the usual way."""

from libc.stdlib cimport exit
from posix.unistd cimport getpid

cdef extern from "<stdlib.h>" nogil:
    int on_exit(void (*handler)(int, void *) noexcept nogil, void *argument)


cdef void _fail(int status, void *process) noexcept nogil:
    if status == 0 and getpid() == <size_t>process:
        exit(1)  # glibc lets a handler call it, and goes on with the remaining ones


def fail_at_exit():
    on_exit(_fail, <void *><size_t>getpid())
