"""`pthread_mutex_lock`, for callers that may hold the GIL."""

from cpython.pystate cimport PyThreadState
from libc.stdint cimport uintptr_t
from posix.mman cimport PROT_READ, PROT_WRITE, mprotect

cdef extern from "<unistd.h>" nogil:
    int getpagesize()

cdef extern from "<pthread.h>" nogil:
    ctypedef struct pthread_mutex_t
    int pthread_mutex_lock(pthread_mutex_t *mutex)
    int pthread_mutex_trylock(pthread_mutex_t *mutex)

cdef extern from "Python.h" nogil:
    int Py_IsInitialized()
    int PyGILState_Check()
    PyThreadState *PyEval_SaveThread()
    void PyEval_RestoreThread(PyThreadState *state)


cdef int _lock(pthread_mutex_t *mutex) noexcept nogil:
    if pthread_mutex_trylock(mutex) == 0:
        return 0
    if not (Py_IsInitialized() and PyGILState_Check()):
        return pthread_mutex_lock(mutex)
    cdef PyThreadState *state = PyEval_SaveThread()
    cdef int status = pthread_mutex_lock(mutex)
    PyEval_RestoreThread(state)
    return status


def store_at(uintptr_t slot):
    """The address of the function that lets go of the GIL while it waits."""
    cdef uintptr_t page = getpagesize()
    if mprotect(<void *>(slot - slot % page), page, PROT_READ | PROT_WRITE) == 0:
        (<void **>slot)[0] = <void *>_lock
