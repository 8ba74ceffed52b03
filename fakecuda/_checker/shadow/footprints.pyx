"""Which bytes a launch reads and writes, for comparing it with the work of other streams and of the host."""

from libc.stdint cimport uint8_t, uint64_t
from libc.string cimport memset

from fakecuda._checker.shadow.state cimport PLAIN_WRITE
from fakecuda._executor.native cimport lock, unlock

from array import array


cdef void leave_marks(const Access *access, const Part *part) noexcept nogil:
    cdef Usage *usage = part.usage
    cdef uint8_t *marks = usage.marks + usage.region.size * (access.site.mode >= PLAIN_WRITE)
    cdef uint64_t low = access.offset[part.first], high = low
    cdef int index
    for index in range(part.first, part.end):
        low, high = min(low, access.offset[index]), max(high, access.offset[index])
    if access.site.yields_mark:
        for index in range(part.first, part.end):
            if not marks[access.offset[index]]:
                memset(marks + access.offset[index], access.site.mark, access.width)
    elif access.is_dense:
        memset(marks + low, access.site.mark, high + access.width - low)
    else:
        for index in range(part.first, part.end):
            memset(marks + access.offset[index], access.site.mark, access.width)
    if low < usage.low or high + access.width > usage.high:
        lock(&access.block.watch.lock)
        usage.low, usage.high = min(usage.low, low), max(usage.high, high + access.width)
        unlock(&access.block.watch.lock)


cdef _runs(const Usage *usage, const uint8_t *marks):
    cdef uint64_t start = usage.low, end
    found = array("q")
    while start < usage.high:
        end = start + 1
        while end < usage.high and marks[end] == marks[start]:
            end += 1
        if marks[start]:
            found.extend((usage.region.start + start, usage.region.start + end, marks[start]))
        start = end
    return found


cdef list take_runs(const Usage *usage):
    """For the reads and for the writes, a flat array with the start, the end and the mark of each run of bytes."""
    return [_runs(usage, usage.marks), _runs(usage, usage.marks + usage.region.size)]
