"""Follows asynchronous operations from their start to their end, as the watcher of each block's queue.

In between, the bytes that one uses have a stamp that is ordered before nothing, so whatever conflicts with it lacks a
wait. At the end it counts as an access of the thread that started it, which its mbarrier, if it has one, releases.
"""

from libc.stdint cimport uint32_t, uint64_t

from fakecuda._checker.shadow.bounds cimport locate_span
from fakecuda._checker.shadow.early_reads cimport note_early_use
from fakecuda._checker.shadow.footprints cimport leave_marks
from fakecuda._checker.shadow.order cimport fence_proxy, release_completion, shared_key
from fakecuda._checker.shadow.races cimport end_flight, start_flight
from fakecuda._checker.shadow.state cimport (
    EXIT_IN_FLIGHT, NO_WRITES, Access, BlockWatch, Report, block_of, report, warp_of
)
from fakecuda._checker.shadow.undefined cimport copy_definedness, define
from fakecuda._executor.asynchrony.queue cimport ENDING, MATRIX_GROUP, REACHING, READING, STARTED, Span
from fakecuda._executor.instructions.addressing cimport READ, WRITE
from fakecuda._executor.native cimport mask_first
from fakecuda._executor.state.grid cimport GLOBAL, SHARED
from fakecuda._executor.state.group cimport Group, Record
from fakecuda._executor.state.handlers cimport register_handler
from fakecuda._executor.state.thread_block cimport ThreadBlock

from fakecuda._ptx import machine

cdef uint64_t SHARED_WINDOW = machine.SHARED_WINDOW


cdef bint _locate(
    Group group, const Operation *operation, const Span *span, Access *access, bint is_new
) noexcept nogil:
    """False if it is in no array. An operation has a site for each intent."""
    access.block, access.warp, access.instruction = block_of(group), warp_of(group), operation.record
    access.site_index, access.width = operation.site + span.intent, span.size
    access.site = access.block.watch.sites + access.site_index
    cdef uint64_t address = span.address + SHARED_WINDOW * (span.space == SHARED)
    return span.size and locate_span(group, access, address, span.lane, is_new) and access.parts[0].usage != NULL


cdef void _start(Group group, const Operation *operation) noexcept nogil:
    """Its targets count as defined at once, so that a missing wait is one finding and not two."""
    cdef Access access, target
    cdef uint32_t index
    cdef bint has_target = False
    for index in range(operation.span_count):
        if not _locate(group, operation, operation.spans + index, &access, False):
            has_target = False
            continue
        access.parts[0].usage.was_written |= operation.spans[index].intent != READ
        if access.parts[0].usage.marks != NULL:
            leave_marks(&access, access.parts)
        if access.block.watch.is_dependent and access.parts[0].space == GLOBAL:
            note_early_use(group, &access, access.parts)
        if access.parts[0].usage.shift != NO_WRITES:
            start_flight(&access)
        if operation.spans[index].intent == WRITE:
            define(&access, access.parts)
            target, has_target = access, operation.is_plain_copy
        elif has_target:
            copy_definedness(&target, &access)


cdef void _end_spans(Group group, Operation *operation, uint32_t lanes, bint only_reads) noexcept nogil:
    """A matrix product is the whole warpgroup's, and so is its wait. So its reads leave no stamp of one warp."""
    cdef Access access
    cdef Span *span
    cdef uint32_t index
    for index in range(operation.span_count):
        span = operation.spans + index
        if lanes >> span.lane & 1 and (span.intent == READ or not only_reads):
            if _locate(group, operation, span, &access, False) and access.parts[0].usage.shift != NO_WRITES:
                end_flight(&access, operation.completion != MATRIX_GROUP)
            span.size = 0


cdef void _release(Group group, const Operation *operation, uint32_t lanes) noexcept nogil:
    cdef uint64_t offset = <char *>operation.barrier - <char *>&(<ThreadBlock>operation.block).shared[0]
    release_completion(
        block_of(group), warp_of(group), lanes, shared_key((<ThreadBlock>operation.block).number, offset)
    )


cdef void _watch(Group group, Operation *operation, const Mask *lanes, Moment moment) noexcept nogil:
    cdef BlockWatch *block = block_of(group)
    cdef Access access
    cdef Report *new
    if moment == REACHING:
        operation.site = warp_of(group).async_site
        _locate(group, operation, operation.spans + operation.span_count - 1, &access, True)
    elif moment == STARTED:
        _start(group, operation)
    elif moment == READING or moment == ENDING:
        _end_spans(group, operation, lanes.lanes[0], moment == READING)
        if moment == ENDING and operation.barrier != NULL and block.watch.order != NULL:
            _release(group, operation, lanes.lanes[0])
    else:
        new = report(block, EXIT_IN_FLIGHT, operation.site, 0, group.first_thread + mask_first(lanes))
        if new != NULL:
            new.detail = operation.completion


cdef void watch_operation(Operation *operation, const Mask *lanes, Moment moment) noexcept nogil:
    _watch(<Group>operation.group, operation, lanes, moment)


cdef const Record *_begin(Group group, const Record *record) noexcept nogil:
    warp_of(group).async_site = record.arguments[0]
    return record + 1


cdef const Record *_fence_proxy(Group group, const Record *record) noexcept nogil:
    fence_proxy(block_of(group))
    return record + 1


register_handler("check.begin_async", _begin)
register_handler("check.fence_proxy", _fence_proxy)
