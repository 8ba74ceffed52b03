"""A block's pending asynchronous operations. Each completes as late as is legal, so a missing wait gives wrong data.

That is at the wait for its group, or when a warp finds its mbarrier unfinished for the second time. One that nothing
waits for completes when its block exits or can only poll, or when too many others follow it.
"""

from libc.stdint cimport UINT32_MAX
from libc.stdlib cimport free, malloc, realloc
from libc.string cimport memcpy, memset

from fakecuda._executor.instructions.addressing cimport READ, UPDATE, translate_span, try_translate
from fakecuda._executor.native cimport (
    WARP, Register, mask_clear, mask_equal, mask_first, mask_next, mask_remove, mask_select
)
from fakecuda._executor.state.cluster cimport Cluster, cluster_of, rank_of
from fakecuda._executor.state.grid cimport GENERIC, OUT_OF_MEMORY, SHARED, TRAP
from fakecuda._executor.state.group cimport interrupted
from fakecuda._executor.state.handlers cimport register_handler
from fakecuda._executor.state.operands cimport lane_value, source

from fakecuda._ptx import machine

cdef extern from "lanes/mbarrier.h" nogil:
    uint64_t mbarrier_gains(uint64_t arrivals, uint64_t drops, uint64_t size)
    uint64_t mbarrier_apply(uint64_t word, uint64_t gains)
    uint32_t mbarrier_arrivals(uint64_t word)
    uint32_t mbarrier_pending(uint64_t word)

cdef enum:  # of a chain
    MOST_OPERATIONS = 512
    MOST_BYTES = 1 << 22

cdef uint64_t SHARED_WINDOW = machine.SHARED_WINDOW


cdef inline void _notify(Operation *operation, const Mask *lanes, Moment moment) noexcept nogil:
    cdef Watcher watcher = queue_of((<Group>operation.group).block).watcher
    if watcher != NULL:
        watcher(operation, lanes, moment)


cdef inline void _note_progress(ThreadBlock block) noexcept nogil:
    block.side_effects += 1


cdef void _free(Operation *operation) noexcept nogil:
    if operation != NULL:
        free(operation.spans)
        free(operation)


cdef void _fail_for_room(Group group, const Record *record) noexcept nogil:
    group.fail(record, mask_first(&group.active), OUT_OF_MEMORY, "the host has no room for an asynchronous operation")


cdef Operation *begin(
    Group group, const Record *record, const Mask *lanes, CompletionCode completion, Step complete, size_t payload_size
) noexcept nogil:
    """NULL after a fault."""
    cdef Queue *queue = queue_of(group.block)
    cdef Operation *operation = <Operation *>malloc(sizeof(Operation) + payload_size)
    _free(queue.unsubmitted)
    queue.unsubmitted = operation
    if operation == NULL:
        _fail_for_room(group, record)
        return NULL
    memset(operation, 0, sizeof(Operation))
    queue.serial += 1
    operation.group, operation.block, operation.record = <void *>group, <void *>group.block, record
    operation.lanes, operation.completion, operation.complete = lanes[0], completion, complete
    operation.serial, operation.size = queue.serial, sizeof(Operation) + payload_size
    return operation


cdef Operation *begin_in_lane(
    Group group, const Record *record, int lane, CompletionCode completion, Step complete, size_t payload_size
) noexcept nogil:
    cdef Mask one
    mask_clear(&one)
    one.lanes[lane // WARP], one.warps = 1U << lane % WARP, 1U << lane // WARP
    return begin(group, record, &one, completion, complete, payload_size)


cdef Span *_add_span(Operation *operation) noexcept nogil:
    cdef uint32_t count = operation.span_count
    cdef Span *spans = operation.spans
    if not count & (count - 1):
        spans = <Span *>realloc(spans, max(2 * count, 1U) * sizeof(Span))
    if spans == NULL:
        _fail_for_room(<Group>operation.group, operation.record)
        return NULL
    operation.spans, operation.span_count = spans, count + 1
    return spans + count


cdef inline char *_translate(
    Operation *operation, int lane, int space, uint64_t address, uint32_t size, uint32_t alignment, Intent intent
) noexcept nogil:
    if space == SHARED:  # a generic address may be in any block of the cluster
        space, address = GENERIC, SHARED_WINDOW + <uint32_t>address
    return translate_span(<Group>operation.group, operation.record, lane, space, address, size, alignment, intent)


cdef char *reach(
    Operation *operation, int lane, int space, uint64_t address, uint32_t size, uint32_t alignment, Intent intent
) noexcept nogil:
    """The host address of global memory, or of the cluster's shared memory, that it will use. NULL after a fault.

    An offset in the group's own block, as a matrix descriptor has it, needs `group.shared_start` added.
    """
    if queue_of((<Group>operation.group).block).watcher == NULL:
        return _translate(operation, lane, space, address, size, alignment, intent)
    cdef Span *span = _add_span(operation)
    if span == NULL:
        return NULL
    span[0] = Span(NULL, <uint32_t>address if space == SHARED else address, size, lane, space, intent)
    _notify(operation, &operation.lanes, REACHING)
    span.host = _translate(operation, lane, space, address, size, alignment, intent)
    return span.host


cdef bint signal(Operation *operation, int lane, uint32_t barrier, uint32_t arrivals, uint32_t size) noexcept nogil:
    """It will count so many arrivals and bytes on the mbarrier at a shared address. False after a fault."""
    operation.barrier = <uint64_t *>_translate(operation, lane, SHARED, barrier, 8, 8, UPDATE)
    if operation.barrier == NULL:
        return False
    operation.gains = mbarrier_gains(arrivals, 0, -<uint64_t>size)
    operation.block = cluster_of(<Group>operation.group).members[rank_of(<Group>operation.group, barrier)].block
    return True


cdef inline Chain *_chain_of(Group group) noexcept nogil:
    return &queue_of(group.block).chains[group.first_thread // WARP]


cdef void _link(Chain *chain, Operation *previous, Operation *operation) noexcept nogil:
    cdef Operation **place = &previous.next if previous != NULL else &chain.first
    operation.next, place[0] = place[0], operation
    if operation.next == NULL:
        chain.last = operation
    chain.count += 1
    chain.size += operation.size
    queue_of(<ThreadBlock>operation.block).count += 1


cdef void _remove(Chain *chain, Operation *previous, Operation *operation) noexcept nogil:
    (&previous.next if previous != NULL else &chain.first)[0] = operation.next
    if operation.next == NULL:
        chain.last = previous
    chain.count -= 1
    chain.size -= operation.size
    queue_of(<ThreadBlock>operation.block).count -= 1
    _free(operation)


cdef void submit(Operation *operation) noexcept nogil:
    cdef Chain *chain = _chain_of(<Group>operation.group)
    if operation.completion == MBARRIER:
        chain = &queue_of(<ThreadBlock>operation.block).chains[<int>ON_MBARRIERS]
    queue_of((<Group>operation.group).block).unsubmitted = NULL
    _note_progress((<Group>operation.group).block)
    while chain.count >= MOST_OPERATIONS or chain.size > MOST_BYTES:
        _finish_whole(chain, NULL, chain.first)
    _notify(operation, &operation.lanes, STARTED)
    _link(chain, chain.last, operation)


cdef void _read_source(Operation *operation, const Mask *lanes) noexcept nogil:
    if operation.read_source != NULL:
        _notify(operation, lanes, READING)
        operation.read_source(operation, lanes)
        if mask_equal(lanes, &operation.lanes):
            operation.read_source = NULL


cdef void _finish(Operation *operation, const Mask *lanes) noexcept nogil:
    _read_source(operation, lanes)
    if operation.barrier == NULL:
        _notify(operation, lanes, ENDING)
    operation.complete(operation, lanes)
    _note_progress(<ThreadBlock>operation.block)
    if operation.barrier == NULL:
        return
    _notify(operation, lanes, ENDING)  # only now, since what it has completed in turn is released with it
    if mbarrier_arrivals(operation.gains) > mbarrier_pending(operation.barrier[0]):
        (<Group>operation.group).fail(
            operation.record, mask_first(lanes), TRAP, "more arrivals at an mbarrier than it was waiting for"
        )
    operation.barrier[0] = mbarrier_apply(operation.barrier[0], operation.gains)


cdef void _finish_whole(Chain *chain, Operation *previous, Operation *operation) noexcept nogil:
    _finish(operation, &operation.lanes)
    _remove(chain, previous, operation)


cdef inline bint _select(Mask *common, const Operation *operation, const Mask *lanes) noexcept nogil:
    if not operation.lanes.warps & lanes.warps:
        return False
    mask_select(common, &operation.lanes, lanes.lanes, 0)
    return common.warps != 0


cdef Operation *_copy(const Operation *operation) noexcept nogil:
    cdef Operation *other = <Operation *>malloc(operation.size)
    cdef Span *spans = <Span *>malloc(operation.span_count * sizeof(Span) + 1)
    if other == NULL or spans == NULL:
        free(other)
        free(spans)
        _fail_for_room(<Group>operation.group, operation.record)
        return NULL
    memcpy(other, operation, operation.size)
    if operation.span_count:
        memcpy(spans, operation.spans, operation.span_count * sizeof(Span))
    other.spans = spans
    return other


cdef void commit_group(Group group, const Mask *lanes, CompletionCode completion) noexcept nogil:
    cdef Operation *operation = _chain_of(group).first
    cdef Operation *rest
    cdef Mask common
    while operation != NULL:
        if operation.completion == completion and _select(&common, operation, lanes):
            rest = NULL if mask_equal(&common, &operation.lanes) else _copy(operation)
            if rest != NULL:
                mask_remove(&rest.lanes, &common)
                operation.lanes = common
                _link(_chain_of(group), operation, rest)
            operation.commits += operation.commits < UINT32_MAX
        operation = operation.next


cdef void _finish_some(
    Chain *chain, const Mask *lanes, CompletionCode completion, uint64_t commits, uint64_t serial, bint only_reads
) noexcept nogil:
    """Those that have seen at least so many commits, and started before the serial number."""
    cdef Operation *previous = NULL
    cdef Operation *operation = chain.first
    cdef Operation *following
    cdef Mask common
    while operation != NULL and operation.serial < serial:
        following = operation.next
        if operation.completion == completion and operation.commits >= commits and _select(&common, operation, lanes):
            if only_reads:
                _read_source(operation, &common)
            else:
                _finish(operation, &common)
                mask_remove(&operation.lanes, &common)
        if operation.lanes.warps:
            previous = operation
        else:
            _remove(chain, previous, operation)
        operation = following


cdef void wait_for_groups(
    Group group, const Mask *lanes, CompletionCode completion, uint32_t unfinished, bint only_reads
) noexcept nogil:
    _finish_some(_chain_of(group), lanes, completion, unfinished + 1ULL, ~0ULL, only_reads)


cdef void finish_earlier_copies(Operation *operation, const Mask *lanes) noexcept nogil:
    """The completion of an arrival that follows its lanes' cp.async."""
    _finish_some(_chain_of(<Group>operation.group), lanes, COPY_GROUP, 0, operation.serial, False)


cdef bint flush(ThreadBlock block) noexcept nogil:
    """Complete all that write memory. False if there is none."""
    cdef Queue *queue = queue_of(block)
    cdef uint32_t count = queue.count
    cdef Operation *previous
    cdef Operation *operation
    cdef Operation *following
    cdef int index
    for index in range(ON_MBARRIERS + 1 if count else 0):
        previous, operation = NULL, queue.chains[index].first
        while operation != NULL:
            following = operation.next
            if operation.completion == MATRIX_GROUP:
                previous = operation
            else:
                _finish_whole(&queue.chains[index], previous, operation)
            operation = following
    return queue.count != count


cdef void _notify_abandoned(const Chain *chain, ThreadBlock block) noexcept nogil:
    cdef Operation *operation = chain.first
    cdef const Span *span
    cdef bint is_used
    cdef uint32_t index
    while operation != NULL:
        is_used = False
        for index in range(operation.span_count):
            span = operation.spans + index
            is_used |= <size_t>(span.host - <char *>&block.shared[0]) < <size_t>block.shared.shape[0] and (
                span.intent != READ or operation.completion != BULK_GROUP or operation.read_source != NULL
            )
        if is_used and operation.completion != COPY_GROUP:  # pipelines often fetch past their end
            _notify(operation, &operation.lanes, ABANDONED)
        operation = operation.next


cdef void finish_at_exit(ThreadBlock block) noexcept nogil:
    """A GPU too lets a copy out of shared memory end, although the manual does not promise it."""
    cdef const Cluster *cluster = <Cluster *>block.cluster
    cdef Queue *queue = queue_of(block)
    cdef uint32_t index
    if queue.watcher != NULL:
        for index in range(<uint32_t>ON_MBARRIERS if queue.count else 0):
            _notify_abandoned(&queue.chains[index], block)
        for index in range(cluster.size):
            _notify_abandoned(&queue_of(<ThreadBlock>cluster.members[index].block).chains[<int>ON_MBARRIERS], block)
    if queue.count:
        flush(block)
        clear(queue)


cdef void clear(Queue *queue) noexcept nogil:
    """Drop all, without a look at their blocks, which may be gone."""
    cdef Operation *operation
    cdef int index
    for index in range(ON_MBARRIERS + 1 if queue.count else 0):
        while queue.chains[index].first != NULL:
            operation = queue.chains[index].first
            queue.chains[index].first = operation.next
            _free(operation)
        queue.chains[index] = Chain(NULL, NULL, 0, 0)
    _free(queue.unsubmitted)
    queue.unsubmitted, queue.count = NULL, 0


cdef inline const Record *_unless_faulted(Group group, const Record *record) noexcept nogil:
    return interrupted() if group.grid.has_fault else record + 1


cdef const Record *_commit(Group group, const Record *record) noexcept nogil:
    commit_group(group, &group.active, <CompletionCode>record.arguments[0])
    return _unless_faulted(group, record)


cdef const Record *_wait(Group group, const Record *record) noexcept nogil:
    wait_for_groups(group, &group.active, <CompletionCode>record.arguments[0], record.arguments[1], record.arguments[2])
    return _unless_faulted(group, record)


cdef void _hasten_barrier(Chain *chain, const uint64_t *barrier, uint64_t state, uint32_t warps) noexcept nogil:
    cdef Operation *previous = NULL
    cdef Operation *operation = chain.first
    cdef Operation *following
    while operation != NULL and not (barrier[0] ^ state) >> 63:
        following = operation.next
        if operation.barrier == barrier and operation.testers & warps:
            _finish_whole(chain, previous, operation)
        else:
            operation.testers |= warps if operation.barrier == barrier else 0
            previous = operation
        operation = following


cdef const Record *_hasten(Group group, const Record *record) noexcept nogil:
    """Before a test of an mbarrier. The sources are its address, and a word that has the awaited phase."""
    cdef Chain *chain = &queue_of(group.block).chains[<int>ON_MBARRIERS]
    if chain.first == NULL:
        return record + 1
    cdef const Register *addresses = source(group, record, 0)
    cdef const Register *states = source(group, record, 1)
    cdef int lane = mask_first(&group.active)
    cdef uint64_t address, last = ~0ULL
    cdef const char *barrier
    while lane >= 0:
        address = lane_value(addresses, lane)
        if address != last and not address & 7:
            barrier, last = try_translate(group, lane, SHARED, address, 8, READ), address
            if barrier != NULL:  # or else the test faults
                _hasten_barrier(
                    chain, <const uint64_t *>barrier, lane_value(states, lane),
                    group.active.warps << group.first_thread // WARP
                )
        lane = mask_next(&group.active, lane)
    return _unless_faulted(group, record)


register_handler("asynchrony.commit", _commit)
register_handler("asynchrony.wait", _wait)
register_handler("asynchrony.hasten", _hasten)
