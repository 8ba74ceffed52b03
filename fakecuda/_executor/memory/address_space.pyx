"""The host memory that kernels may touch. A device address is the host address of its bytes."""

cimport cython


@cython.final
@cython.no_gc
cdef class RangeTree:
    """A treap that never changes, so a running launch reads it with no lock. An update copies one path."""


cdef RangeTree _tree(Range range, RangeTree lower, RangeTree higher):
    cdef RangeTree tree = RangeTree.__new__(RangeTree)
    tree.range, tree.lower, tree.higher = range, lower, higher
    return tree


cdef inline uint64_t _priority(RangeTree tree) noexcept:
    cdef uint64_t bits = tree.range.start * 0x9E3779B97F4A7C15ULL
    return (bits ^ bits >> 32) * 0xD6E8FEB86659FD93ULL


cdef RangeTree _below(RangeTree tree, uint64_t start):
    if tree is None:
        return None
    if tree.range.start >= start:
        return _below(tree.lower, start)
    return _tree(tree.range, tree.lower, _below(tree.higher, start))


cdef RangeTree _above(RangeTree tree, uint64_t start):
    if tree is None:
        return None
    if tree.range.start <= start:
        return _above(tree.higher, start)
    return _tree(tree.range, _above(tree.lower, start), tree.higher)


cdef RangeTree _join(RangeTree lower, RangeTree higher):
    if lower is None or higher is None:
        return higher if lower is None else lower
    if _priority(lower) > _priority(higher):
        return _tree(lower.range, lower.lower, _join(lower.higher, higher))
    return _tree(higher.range, _join(lower, higher.lower), higher.higher)


@cython.final
cdef class AddressSpace:
    def map(self, uint64_t address, uint64_t size, bint writable=True):
        cdef RangeTree leaf = _tree(Range(address, address + size, writable), None, None)
        self.ranges = _join(_join(_below(self.ranges, address), leaf), _above(self.ranges, address))

    def holds(self, uint64_t address):
        cdef RangeTree tree = self.ranges
        while tree is not None and not tree.range.start <= address < tree.range.end:
            tree = tree.lower if address < tree.range.start else tree.higher
        return tree is not None

    def unmap(self, uint64_t address):
        """The caller keeps the memory until no launch that could have seen it is running."""
        self.ranges = _join(_below(self.ranges, address), _above(self.ranges, address))
