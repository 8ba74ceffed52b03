cimport cython
from libc.stdint cimport uint64_t


cdef struct Range:
    uint64_t start
    uint64_t end
    uint64_t writable


@cython.final
@cython.no_gc
cdef class RangeTree:
    cdef Range range
    cdef RangeTree lower, higher


@cython.final
cdef class AddressSpace:
    cdef RangeTree ranges


cdef inline bint find_in_tree(RangeTree tree, uint64_t address, Range *found) noexcept nogil:
    """The range that holds an address, joined with the next if an access could run on into that."""
    cdef void *node = <void *>tree
    cdef const Range *below = NULL
    cdef const Range *above = NULL
    while node != <void *>None:
        if (<RangeTree>node).range.start <= address:
            below, node = &(<RangeTree>node).range, <void *>(<RangeTree>node).higher
        else:
            above, node = &(<RangeTree>node).range, <void *>(<RangeTree>node).lower
    if below == NULL or address >= below.end:
        return False
    found[0] = below[0]
    if above != NULL and above.start == below.end and above.writable == below.writable:
        found.end = above.end
    return True
