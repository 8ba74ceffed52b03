"""Memory for shadow state, which costs only the pages that are touched."""

from libc.stdint cimport uint64_t
from libc.stdlib cimport calloc, free, realloc
from libc.string cimport memset
from posix.mman cimport (
    MADV_DONTNEED, MADV_HUGEPAGE, MAP_ANONYMOUS, MAP_FAILED, MAP_FIXED, MAP_NORESERVE, MAP_PRIVATE, MS_ASYNC, PROT_READ,
    PROT_WRITE, madvise, mmap, msync, munmap
)

from mmap import PAGESIZE

cdef enum:
    LARGE = 1 << 16
    FLAGS = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE


cdef void *reserve(size_t size) noexcept nogil:
    """Zeroed bytes, or NULL."""
    if size < LARGE:
        return calloc(size + 1, 1)
    cdef void *start = mmap(NULL, size, PROT_READ | PROT_WRITE, FLAGS, -1, 0)
    return NULL if start == MAP_FAILED else start


cdef void clear(void *start, size_t size) noexcept nogil:
    """Zero all that `reserve` gave."""
    if size < LARGE:
        memset(start, 0, size)
    else:
        madvise(start, size, MADV_DONTNEED)


cdef void release(void *start, size_t size) noexcept nogil:
    if size < LARGE:
        free(start)
    elif start != NULL:
        munmap(start, size)


cdef bint grow(void *array, size_t count, size_t item_size) noexcept nogil:
    """Make room for one more item in the array of `count` that `array` points to. Its capacity is a power of two."""
    if count & (count - 1):
        return True
    cdef void *larger = realloc((<void **>array)[0], max(2 * count, <size_t>1) * item_size)
    if larger != NULL:
        (<void **>array)[0] = larger
    return larger != NULL


def reserve_addresses(size_t size):
    """The start of zeroed pages that stay mapped for good; 0 if the host refuses."""
    return <uint64_t>reserve(size)


def prefer_huge_pages(uint64_t address, size_t size):
    madvise(<void *>address, size, MADV_HUGEPAGE)


def discard(uint64_t address, size_t size):
    """Unlike MADV_DONTNEED, this also frees the page tables, of which each far-apart allocation has its own."""
    mmap(<void *>address, size, PROT_READ | PROT_WRITE, FLAGS | MAP_FIXED, -1, 0)


def is_mapped(uint64_t address):
    """Whether the process has any memory at this address."""
    return msync(<void *><uint64_t>(address - address % PAGESIZE), 1, MS_ASYNC) == 0
