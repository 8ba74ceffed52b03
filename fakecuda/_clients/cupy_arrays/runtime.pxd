# `api` cannot publish a function that has optional arguments, but a declaration here does.
from libc.stdint cimport intptr_t

cpdef intptr_t mallocManaged(size_t size, unsigned int flags=*) except? 0
cpdef intptr_t mallocArray(intptr_t descPtr, size_t width, size_t height, unsigned int flags=*) except? 0
cpdef intptr_t malloc3DArray(
    intptr_t descPtr, size_t width, size_t height, size_t depth, unsigned int flags=*
) except? 0
cpdef streamAddCallback(intptr_t stream, callback, intptr_t arg, unsigned int flags=*)
cpdef streamBeginCapture(intptr_t stream, int mode=*)
cpdef streamWaitEvent(intptr_t stream, intptr_t event, unsigned int flags=*)
