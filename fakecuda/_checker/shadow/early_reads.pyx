"""What the blocks of a dependent launch read before they wait for the launch before it."""

from libc.stdint cimport uint64_t

from fakecuda._checker.shadow.pages cimport grow
from fakecuda._checker.shadow.state cimport ATOMIC, POLLING_READ, STRONG_READ, VOLATILE_READ, BlockWatch, EarlyRead
from fakecuda._executor.state.cluster cimport member_of

cdef enum:
    MOST_READS = 1 << 16


cdef void note_early_use(Group group, const Access *access, const Part *part) noexcept nogil:
    """Of global memory. A block that has looked at a flag may have its own way to wait."""
    cdef BlockWatch *block = access.block
    cdef EarlyRead *last
    cdef uint64_t start
    cdef int index, mode = access.site.mode
    block.has_read_flag |= mode == POLLING_READ or mode == STRONG_READ or (mode >= ATOMIC and access.site.acquires)
    if mode > VOLATILE_READ or block.has_read_flag or member_of(group).has_awaited_grid:
        return
    for index in range(part.first, part.end):
        start = part.usage.region.start + access.offset[index]
        last = block.early_reads + block.early_read_count - 1 if block.early_read_count else NULL
        if last != NULL and last.site == access.site_index and last.block == block.number and (
            last.start <= start <= last.end
        ):
            last.end = max(last.end, start + access.width)
        elif block.early_read_count < MOST_READS and grow(
            &block.early_reads, block.early_read_count, sizeof(EarlyRead)
        ):
            block.early_reads[block.early_read_count] = EarlyRead(
                start, start + access.width, block.number, access.site_index,
                access.warp.first_thread + access.lane[index]
            )
            block.early_read_count += 1
