"""Happens-before among the threads of a launch.

A block has a clock, which advances whenever any of its threads synchronise, and each access is stamped with it.
Barriers and warp syncs raise the clock below which the accesses of a block, a warp or a lane precede the present.

Each flag, lock or named barrier has a chain of releases. Each release says which accesses of its block it covers, and a
thread's view says how far it has acquired each chain. A view holds few chains. When it overflows, its oldest entry
is dropped, and all releases up to that one count as acquired. Like each limit here, that can hide a race but never
reports a false one.

Kernels with releases run on one host thread, so nothing here needs a lock.
"""

from libc.stdlib cimport calloc, free
from libc.string cimport memcpy, memset

from fakecuda._checker.shadow.pages cimport grow, release, reserve
from fakecuda._executor.native cimport WARP, lowest_bit

cdef enum:
    VIEW_CHAINS = 7
    MAX_RELEASES = 1 << 22
    LONGEST_SEARCH = 1 << 14


cdef struct View:
    uint32_t floor
    uint32_t count
    uint32_t chains[VIEW_CHAINS]
    uint32_t serials[VIEW_CHAINS]


cdef struct Coverage:
    # The clocks below which a fence has made visible the accesses of its thread, its warp and its block.
    uint32_t thread
    uint32_t warp
    uint32_t block


cdef struct Release:
    uint32_t serial
    uint32_t chain
    uint32_t thread
    uint32_t clock
    Coverage covers[2]  # for its own block, and for others


cdef struct Chain:
    uint64_t key
    uint32_t serial  # of its last release
    bint is_narrow  # that one covers more for its own block than for others
    View view


cdef struct Releases:
    Release *items  # in the order of their clocks
    size_t count


cdef struct Order:
    Chain *chains  # the first stands for none
    uint32_t chain_count
    uint32_t *index  # open addressing, by key
    uint32_t index_mask
    Releases *releases  # for each block
    uint64_t block_count
    uint64_t blocks_seen
    uint32_t serial
    bint is_full  # then everything counts as ordered


cdef struct Thread:
    View view
    Coverage covers[2]
    uint32_t published_on  # the chain, if nothing has changed since


cdef struct Knowledge:
    View view  # common to the block
    uint32_t fence_clocks[2]  # the latest, by scope
    uint32_t shared_clocks[2]  # the same at the last barrier, which made those fences everyone's
    bint has_narrow_order
    Thread *threads


cdef void *new_order(uint64_t block_count) noexcept nogil:
    cdef Order *order = <Order *>calloc(1, sizeof(Order))
    if order != NULL:
        order.block_count, order.chain_count = block_count, 1
        order.releases = <Releases *>reserve(block_count * sizeof(Releases))
        order.is_full = order.releases == NULL or not grow(&order.chains, 1, sizeof(Chain))
    return order


cdef void free_order(void *pointer) noexcept nogil:
    cdef Order *order = <Order *>pointer
    cdef uint64_t block
    if order == NULL:
        return
    for block in range(order.blocks_seen):
        free(order.releases[block].items)
    release(order.releases, order.block_count * sizeof(Releases))
    free(order.chains)
    free(order.index)
    free(order)


cdef void *new_knowledge(uint32_t warp_count) noexcept nogil:
    return calloc(1, sizeof(Knowledge) + warp_count * WARP * sizeof(Thread))


cdef void forget(BlockWatch *block) noexcept nogil:
    cdef Knowledge *knowledge = <Knowledge *>block.knowledge
    if knowledge != NULL:
        memset(knowledge, 0, sizeof(Knowledge) + block.warp_count * WARP * sizeof(Thread))
        knowledge.threads = <Thread *>(knowledge + 1)


cdef inline Thread *_thread(const BlockWatch *block, const WarpWatch *warp, int lane) noexcept nogil:
    return (<Knowledge *>block.knowledge).threads + warp.first_thread + lane


cdef void _learn(View *view, uint32_t chain, uint32_t serial) noexcept nogil:
    cdef uint32_t index, oldest = 0
    if serial <= view.floor:
        return
    for index in range(view.count):
        if view.chains[index] == chain:
            view.serials[index] = max(view.serials[index], serial)
            return
        if view.serials[index] < view.serials[oldest]:
            oldest = index
    if view.count < VIEW_CHAINS:
        oldest = view.count
        view.count += 1
    else:
        view.floor = max(view.floor, min(view.serials[oldest], serial))
        if serial < view.serials[oldest]:
            return
    view.chains[oldest], view.serials[oldest] = chain, serial


cdef void _join(View *view, const View *other) noexcept nogil:
    cdef uint32_t index
    view.floor = max(view.floor, other.floor)
    for index in range(other.count):
        _learn(view, other.chains[index], other.serials[index])


cdef inline bint _has(const View *view, uint32_t chain, uint32_t serial) noexcept nogil:
    cdef uint32_t index
    for index in range(view.count):
        if view.chains[index] == chain and view.serials[index] >= serial:
            return True
    return serial <= view.floor


cdef inline bint _knows(
    const BlockWatch *block, const WarpWatch *warp, int lane, uint32_t chain, uint32_t serial
) noexcept nogil:
    cdef const View *common = &(<Knowledge *>block.knowledge).view
    return _has(common, chain, serial) or _has(&_thread(block, warp, lane).view, chain, serial)


cdef inline uint32_t *_index_entry(const Order *order, uint64_t key) noexcept nogil:
    cdef uint32_t position = <uint32_t>((key >> 2) * 0x9E3779B97F4A7C15ULL >> 32) & order.index_mask
    while order.index[position] and order.chains[order.index[position]].key >> 2 != key >> 2:
        position = (position + 1) & order.index_mask
    return order.index + position


cdef inline uint32_t _find_chain(const Order *order, uint64_t key) noexcept nogil:
    return _index_entry(order, key)[0] if order.index != NULL else 0


cdef uint32_t _add_chain(Order *order, uint64_t key) noexcept nogil:
    cdef uint32_t chain, size = 4 * (order.index_mask + 1)
    if 2 * order.chain_count > order.index_mask:
        free(order.index)
        order.index, order.index_mask = <uint32_t *>calloc(size, sizeof(uint32_t)), size - 1
        for chain in range(1, order.chain_count if order.index != NULL else 0):
            _index_entry(order, order.chains[chain].key)[0] = chain
    if order.index == NULL or not grow(&order.chains, order.chain_count, sizeof(Chain)):
        return 0
    chain = order.chain_count
    order.chain_count += 1
    memset(order.chains + chain, 0, sizeof(Chain))
    order.chains[chain].key = key
    _index_entry(order, key)[0] = chain
    return chain


cdef inline uint32_t _advance(BlockWatch *block) noexcept nogil:
    """A clock above all stamps so far. A block whose clock has run out is no longer checked for races."""
    block.clock += block.has_stamped and block.clock < block.watch.last_clock
    block.has_stamped = False
    return block.clock


cdef void sync_block(BlockWatch *block) noexcept nogil:
    cdef Knowledge *knowledge = <Knowledge *>block.knowledge
    cdef WarpWatch *warp
    cdef uint32_t index
    block.synced = _advance(block)
    if knowledge == NULL:
        return
    cdef bint has_new_fence = knowledge.fence_clocks[0] != knowledge.shared_clocks[0]
    memcpy(knowledge.shared_clocks, knowledge.fence_clocks, sizeof(knowledge.fence_clocks))
    for index in range(block.warp_count):
        warp = block.warps + index
        if has_new_fence:
            warp.fenced = warp.just_fenced = 0xFFFFFFFFU
        while warp.informed:
            _join(&knowledge.view, &_thread(block, warp, lowest_bit(warp.informed)).view)
            warp.informed &= warp.informed - 1


cdef void _sync_pairs(WarpWatch *warp, uint32_t lanes, uint32_t clock) noexcept nogil:
    cdef uint32_t[WARP] known
    cdef int lane, other
    if not warp.has_pairs:
        warp.has_pairs = True
        memset(warp.pairs, 0, sizeof(warp.pairs))
    for other in range(WARP):
        known[other] = clock if lanes >> other & 1 else 0
    for lane in range(WARP):
        if lanes >> lane & 1:
            for other in range(WARP):
                known[other] = max(known[other], warp.pairs[lane][other])
    while lanes:
        memcpy(warp.pairs[lowest_bit(lanes)], known, sizeof(known))
        lanes &= lanes - 1


cdef void _join_lanes(BlockWatch *block, WarpWatch *warp, uint32_t lanes) noexcept nogil:
    cdef Thread common
    cdef Thread *thread
    cdef int lane, scope
    memset(&common, 0, sizeof(common))
    for lane in range(WARP):
        if lanes >> lane & 1:
            thread = _thread(block, warp, lane)
            _join(&common.view, &thread.view)
            for scope in range(2):
                common.covers[scope].warp = max(common.covers[scope].warp, thread.covers[scope].thread)
                common.covers[scope].block = max(common.covers[scope].block, thread.covers[scope].block)
    for lane in range(WARP):
        if lanes >> lane & 1:
            thread = _thread(block, warp, lane)
            thread.view, thread.published_on = common.view, 0
            for scope in range(2):
                thread.covers[scope].warp = max(common.covers[scope].warp, thread.covers[scope].warp)
                thread.covers[scope].block = common.covers[scope].block
    warp.informed |= lanes * (warp.informed & lanes != 0)
    warp.fenced |= lanes * (warp.fenced & lanes != 0)
    warp.just_fenced |= lanes * (warp.just_fenced & lanes != 0)


cdef void sync_lanes(BlockWatch *block, WarpWatch *warp, uint32_t lanes, uint32_t live) noexcept nogil:
    warp.last_sync = _advance(block)
    if live & ~lanes:
        _sync_pairs(warp, lanes, warp.last_sync)
    else:
        warp.synced, warp.has_pairs = warp.last_sync, False
    if (warp.informed | warp.fenced) & lanes:
        _join_lanes(block, warp, lanes)


cdef void meet_lanes(BlockWatch *block, WarpWatch *warp, uint32_t lanes) noexcept nogil:
    """A shuffle or a vote orders no access of its lanes. But it may be how one tells the others of a flag."""
    warp.last_sync = _advance(block)
    if (warp.informed | warp.fenced) & lanes:
        _join_lanes(block, warp, lanes)


cdef void fence(BlockWatch *block, WarpWatch *warp, uint32_t lanes, bint is_wide) noexcept nogil:
    cdef Knowledge *knowledge = <Knowledge *>block.knowledge
    block.has_stamped = True  # so that each fence has a clock of its own
    cdef Coverage cover = Coverage(_advance(block), warp.last_sync, block.synced)
    cdef Thread *thread
    knowledge.fence_clocks[0] = knowledge.fence_clocks[is_wide] = cover.thread
    warp.fenced |= lanes
    warp.just_fenced |= lanes
    while lanes:
        thread = _thread(block, warp, lowest_bit(lanes))
        thread.covers[0] = thread.covers[is_wide] = cover
        thread.published_on = 0
        if is_wide and knowledge.has_narrow_order:  # it passes on what it has acquired within the block
            thread.covers[1].block = cover.thread
        lanes &= lanes - 1


cdef void _release(BlockWatch *block, WarpWatch *warp, int lane, uint32_t chain, const Coverage *covers) noexcept nogil:
    cdef Order *order = <Order *>block.watch.order
    cdef Releases *releases = order.releases + block.number
    if not chain or order.serial == MAX_RELEASES or not grow(&releases.items, releases.count, sizeof(Release)):
        order.is_full = True
        return
    cdef Release *new = releases.items + releases.count
    cdef Chain *target = order.chains + chain
    releases.count += 1
    order.serial += 1
    order.blocks_seen = max(order.blocks_seen, block.number + 1)
    new.serial, new.chain, new.thread, new.clock = order.serial, chain, warp.first_thread + lane, block.clock
    memcpy(new.covers, covers, sizeof(new.covers))
    target.serial, target.is_narrow = order.serial, covers[0].thread > covers[1].thread
    _join(&target.view, &(<Knowledge *>block.knowledge).view)
    _join(&target.view, &_thread(block, warp, lane).view)
    _learn(&target.view, chain, order.serial)


cdef void publish(BlockWatch *block, WarpWatch *warp, int lane, uint64_t key) noexcept nogil:
    """A lane that has fenced writes a flag."""
    cdef Order *order = <Order *>block.watch.order
    cdef Thread *thread = _thread(block, warp, lane)
    cdef uint32_t chain, clock
    cdef int scope
    if order.is_full:
        return
    for scope in range(2):
        clock = (<Knowledge *>block.knowledge).shared_clocks[scope]
        if clock > thread.covers[scope].block:
            thread.covers[scope].block, thread.published_on = clock, 0
    chain = _find_chain(order, key) or _add_chain(order, key)
    if not chain or chain != thread.published_on:
        thread.published_on = chain
        _release(block, warp, lane, chain, thread.covers)


cdef void arrive(BlockWatch *block, WarpWatch *warp, uint32_t lanes, uint64_t key, bint is_wide) noexcept nogil:
    """Lanes reach a barrier that only some of the block's warps take part in, or that other blocks do too."""
    cdef Order *order = <Order *>block.watch.order
    cdef Coverage[2] covers
    if order.is_full:
        return
    sync_lanes(block, warp, lanes, lanes)
    covers[0] = Coverage(warp.synced, warp.synced, block.synced)
    covers[1] = _thread(block, warp, lowest_bit(lanes)).covers[1]
    if is_wide:
        covers[1] = Coverage(warp.synced, warp.synced, max(block.synced, covers[1].block))
    _release(block, warp, lowest_bit(lanes), _find_chain(order, key) or _add_chain(order, key), covers)


cdef void release_completion(BlockWatch *block, WarpWatch *warp, uint32_t lanes, uint64_t key) noexcept nogil:
    """An asynchronous operation of these lanes has ended on an mbarrier."""
    cdef Order *order = <Order *>block.watch.order
    cdef Coverage[2] covers
    if order.is_full:
        return
    covers[0] = Coverage(_advance(block), block.clock if lanes & (lanes - 1) else warp.last_sync, block.synced)
    covers[1] = covers[0]
    _release(block, warp, lowest_bit(lanes), _find_chain(order, key) or _add_chain(order, key), covers)


cdef void fence_proxy(BlockWatch *block) noexcept nogil:
    block.proxy_fenced = _advance(block)


cdef void acquire(BlockWatch *block, WarpWatch *warp, int lane, uint64_t key) noexcept nogil:
    """No fence need follow: the well-known reduction in which the last block reads the others' sums has none."""
    cdef const Order *order = <Order *>block.watch.order
    cdef uint32_t chain = 0 if order.is_full else _find_chain(order, key)
    if chain and not _knows(block, warp, lane, chain, order.chains[chain].serial):
        _join(&_thread(block, warp, lane).view, &order.chains[chain].view)
        _thread(block, warp, lane).published_on = 0
        (<Knowledge *>block.knowledge).has_narrow_order |= order.chains[chain].is_narrow
        warp.informed |= 1U << lane


cdef bint has_observed(const BlockWatch *block, const WarpWatch *warp, int lane, uint64_t key) noexcept nogil:
    """Whether the lane has seen the last write to a flag. A release does not cover its own write."""
    cdef const Order *order = <Order *>block.watch.order
    cdef uint32_t chain = 0 if order == NULL or order.is_full else _find_chain(order, key)
    return chain and _knows(block, warp, lane, chain, order.chains[chain].serial)


cdef bint _was_released(
    const BlockWatch *block, const WarpWatch *warp, int lane, uint64_t number, uint32_t thread, uint32_t clock
) noexcept nogil:
    cdef const Releases *releases = (<Order *>block.watch.order).releases + number
    cdef size_t low = 0, high = releases.count, middle, index
    cdef const Release *one
    cdef const Coverage *cover
    while low < high:
        middle = (low + high) // 2
        if releases.items[middle].clock <= clock:
            low = middle + 1
        else:
            high = middle
    for index in range(low, min(releases.count, low + LONGEST_SEARCH)):
        one = releases.items + index
        cover = one.covers + (number != block.number)
        if (
            clock < cover.block
            or (one.thread >> 5 == thread >> 5 and clock < cover.warp)
            or (one.thread == thread and clock < cover.thread)
        ) and _knows(block, warp, lane, one.chain, one.serial):
            return True
    return releases.count > low + LONGEST_SEARCH


cdef bint is_ordered(const BlockWatch *block, const WarpWatch *warp, int lane, uint64_t stamp) noexcept nogil:
    """Whether the access that left this stamp happens before what the lane does now."""
    cdef const Watch *watch = block.watch
    cdef const Order *order = <Order *>watch.order
    cdef uint64_t number = stamp_block(watch, stamp)
    cdef uint32_t thread = stamp_thread(watch, stamp), clock = stamp_clock(watch, stamp)
    if (stamp ^ watch.generation) >> 56:
        return True
    if stamp & watch.in_flight:
        return False
    if number == block.number:
        if clock < block.synced or thread == warp.first_thread + lane:
            return True
        if thread - warp.first_thread < WARP and (
            clock < warp.synced or (warp.has_pairs and clock < warp.pairs[lane][thread - warp.first_thread])
        ):
            return True
    if order == NULL:
        return False
    if order.is_full or number >= order.block_count or clock + 1 >= watch.last_clock:
        return True
    if not (warp.informed >> lane & 1 or (<Knowledge *>block.knowledge).view.count):
        return False
    return _was_released(block, warp, lane, number, thread, clock)
