"""Runs the first blocks of a launch so that a missing barrier, fence or atomic gives a wrong result, always the same.

Their warps run one at a time, from barrier to barrier, in a scrambled order. So a store can overtake a load that was
meant to come first. And a load that was meant to come second misses the store: it gets the value from before, unless a
barrier or a fence lies between them. CUDA's memory model allows both, so a kernel without races cannot tell.
"""

cimport cython
from libc.stdint cimport UINT16_MAX, UINT64_MAX, int8_t, int16_t
from libc.string cimport memset

from fakecuda._executor.asynchrony.queue cimport COPY_GROUP, ENDING, Span
from fakecuda._executor.instructions.addressing cimport (
    FAULTED, READ, SCALE, SIZE, SPACE, UPDATE, WRITE, Intent, Pattern, lane_pointer, resolve
)
from fakecuda._executor.native cimport WARP, Addresses, load_word, lowest_bit, store_flag
from fakecuda._executor.scheduling.store_log cimport MAX_SLOTS, Store
from fakecuda._executor.state.cluster cimport is_in_other_block
from fakecuda._executor.state.grid cimport GLOBAL, SHARED
from fakecuda._executor.state.group cimport Group, interrupted
from fakecuda._executor.state.handlers cimport find_handler
from fakecuda._executor.state.operands cimport own_row, result, set_lane

from fakecuda._executor.instructions import access as _access, atomics  # no-cython-lint: they register handlers
from fakecuda._ptx.interpreter import roles

cdef enum:
    # A step is a warp's access, turn of a loop or start. After the first number no further block is stressed, and
    # after the second none at all.
    THOROUGH_STEPS = 1 << 12
    MAX_STEPS = 1 << 18
    BRIEF_SLOTS = 1 << 13
    # A warp's place in the order is its number XOR this, or XOR its complement. Each has warps that go before their
    # neighbour on either side, and has the first and the last warp in the middle.
    SCRAMBLE = 0b10101
    MAX_ELEMENTS = 4
    IS_SIGNED = 3  # an argument of a load
    DISTANCE = 3  # of a spaced load
    WIDTH = 4  # of an atomic

cdef uint8_t LOAD = roles.LOAD, STORE = roles.STORE, ATOMIC = roles.ATOMIC, BARRIER = roles.BARRIER
cdef uint8_t FENCE = roles.FENCE, ORDERS_BLOCK = roles.ORDERS_BLOCK, UPDATED = roles.UPDATED
cdef void *SPACED_LOAD = <void *>find_handler("spaced_load")
cdef void *ATOMIC_HANDLER = <void *>find_handler("atomic")


cdef struct Access:
    StressedBlock *block
    uint32_t record, warp
    uint32_t lanes  # the active ones, without those that are in local memory or in another block's shared memory
    uint32_t in_shared
    uint64_t pointers[WARP]


@cython.final
cdef class Stress:
    def __cinit__(self):
        self.log = StoreLog()

    cdef Program begin(self, Program program, bint is_thorough, uint32_t leaders):
        """Returns the program that the stressed blocks are to run."""
        cdef const Record *record
        if program.watched is None:
            program.watched = program.copy()
            for index, role in enumerate(program.roles):
                record = &program.records[<uint32_t>index]
                if role or (record.target != NULL and record.target <= record):
                    program.watched.records[<uint32_t>index].handler = _watch
        self.plain, self.watched, self.roles = program.records, program.watched.records, program.roles
        self.is_on, self.polls, self.saw_race, self.saw_race_of_blocks = True, program.polls, False, False
        self.steps = self.blocks_started = self.intervals = self.shared_written_in = self.highest = 0
        self.lowest = UINT64_MAX
        self.wanted_blocks = leaders if is_thorough else 0
        self.wanted_steps = THOROUGH_STEPS if is_thorough else BRIEF_STEPS
        self.max_steps = MAX_STEPS if is_thorough else THOROUGH_STEPS
        self.log.resize(MAX_SLOTS if is_thorough else <int>BRIEF_SLOTS)
        return program.watched

    cdef bint wants_block(self) noexcept nogil:
        return self.steps < self.wanted_steps or self.blocks_started < self.wanted_blocks


cdef inline uint32_t _count_block(Stress stress, int warps) noexcept nogil:
    """Returns how many came before it."""
    stress.steps += warps
    stress.blocks_started += 1
    return stress.blocks_started - 1


cdef inline uint32_t _new_interval(Stress stress) noexcept nogil:
    stress.intervals += 1
    return stress.intervals


cdef void start_stressed(StressedBlock *block, void **groups, int count) noexcept nogil:
    memset(block.last_barrier, 0, sizeof(block.last_barrier))
    memset(block.stores, 0, sizeof(block.stores))
    block.flips = _count_block(<Stress>block.stress, count)
    pass_barrier(block, groups, count)
    block.first_interval = block.interval


cdef void pass_barrier(StressedBlock *block, void **groups, int count) noexcept nogil:
    cdef void *by_warp[32]
    cdef int index, warp, placed = 0, scramble = SCRAMBLE ^ 31 * (block.flips & 1)
    if not (<Stress>block.stress).is_on:
        return
    block.interval = _new_interval(<Stress>block.stress)
    block.flips += 1
    for index in range(count):
        by_warp[(<Group>groups[index]).first_thread // WARP] = groups[index]
    for index in range(32):
        warp = index ^ scramble
        if warp < count:
            groups[placed] = by_warp[warp]
            placed += 1


cdef const Record *_watch(Group group, const Record *record) noexcept nogil:
    cdef StressedBlock *block = <StressedBlock *>group.block.stressed
    return _run_watched(<Stress>block.stress, block, group, record)


cdef inline const Record *_run_watched(
    Stress stress, StressedBlock *block, Group group, const Record *record
) noexcept nogil:
    cdef Access access
    access.block, access.record, access.warp = block, record - stress.watched, group.first_thread // WARP
    cdef uint8_t role = stress.roles[access.record] % ORDERS_BLOCK
    if stress.is_on:
        stress.steps += 1
        if stress.steps > stress.max_steps:
            stress.is_on = False
            store_flag(&group.grid.must_stop, True)  # so that other threads can join in
        if stress.roles[access.record] & ORDERS_BLOCK:
            block.interval = _new_interval(stress)
        if role == LOAD and _may_be_written(stress, block, record.arguments[SPACE]):
            return _load(stress, group, record, &access)
        if role == STORE or role == ATOMIC:
            return _write(stress, group, record, &access, role == ATOMIC)
        if role == BARRIER:
            block.last_barrier[access.warp], block.stores[access.warp] = access.record, 0
        elif role == FENCE:
            stress.log.forget()
    return stress.plain[access.record].handler(group, record)


cdef inline bint _may_be_written(Stress stress, const StressedBlock *block, int space) noexcept nogil:
    return (space != GLOBAL and stress.shared_written_in >= block.interval) or (space != SHARED and stress.highest != 0)


cdef bint _locate(Group group, const Record *record, uint32_t width, Intent intent, Access *access) noexcept nogil:
    """False after a fault."""
    cdef Addresses found
    cdef Pattern pattern = resolve(group, record, width, intent, &found)
    cdef uint64_t pointer, stacks = <uint64_t>&group.block.stacks[0]
    cdef int lane
    if pattern == FAULTED:
        return False
    access.lanes, access.in_shared = group.active.lanes[0], 0
    for lane in range(WARP):
        if access.lanes >> lane & 1:
            pointer = access.pointers[lane] = <uint64_t>lane_pointer(group, pattern, &found, lane)
            access.in_shared |= <uint32_t>(pointer - <uint64_t>group.shared < group.shared_bytes) << lane
            access.lanes &= ~(<uint32_t>(pointer - stacks < <uint64_t>group.block.stacks.shape[0]) << lane)
            access.lanes &= ~(<uint32_t>(group.grid.maps_shared and is_in_other_block(group, pointer)) << lane)
    return True


cdef inline bint _is_unordered(const Store *store, const Access *access, int lane) noexcept nogil:
    if store.block != access.block.first_interval:
        return not access.in_shared >> lane & 1  # an earlier block had other shared memory, at the same address
    return store.interval == access.block.interval and store.warp != access.warp


cdef inline void _note_race(Stress stress, const Store *store, const Access *access) noexcept nogil:
    stress.saw_race = True
    stress.saw_race_of_blocks |= store.block != access.block.first_interval


cdef inline bint _is_meant_first(Stress stress, const Store *store, const Access *load, int element) noexcept nogil:
    """Whether the kernel's author counts on the load to see the store, as far as the order of the code tells."""
    cdef uint32_t start = load.block.last_barrier[load.warp]
    if stress.roles[load.record] & UPDATED << element:
        return True
    if store.block != load.block.first_interval:
        return stress.polls or store.record < load.record
    # Code above the last barrier is reached by a jump back, so the differences are meant to wrap.
    return store.record - start < load.record - start or store.ordinal <= load.block.stores[load.warp]


cdef const Record *_load(Stress stress, Group group, const Record *record, Access *access) noexcept nogil:
    cdef bint is_spaced = <void *>stress.plain[access.record].handler == SPACED_LOAD
    cdef int size = record.arguments[SIZE], element, lane
    cdef int64_t distance = record.arguments[DISTANCE] if is_spaced else size
    cdef const Record *next_record
    cdef const Store *store
    cdef uint64_t address, value
    cdef uint32_t lanes
    if not _locate(group, record, size if is_spaced else size * record.result_count, READ, access):
        return interrupted()
    next_record = stress.plain[access.record].handler(group, record)
    lanes = access.lanes if next_record != interrupted() else 0
    while lanes:
        lane = lowest_bit(lanes)
        lanes &= lanes - 1
        for element in range(record.result_count):
            address = access.pointers[lane] + element * distance
            if not (access.in_shared >> lane & 1 or stress.lowest <= address <= stress.highest):
                continue
            store = stress.log.find(address)
            if store == NULL or not _is_unordered(store, access, lane):
                continue
            if store.size == size and store.old == load_word(<char *>address, size):
                continue
            _note_race(stress, store, access)
            if store.size == size and _is_meant_first(stress, store, access, element):
                value = store.old
                if size < 4 and record.arguments[IS_SIGNED]:
                    value = <uint64_t><int8_t>value if size == 1 else <uint64_t><int16_t>value
                set_lane(own_row(group, result(group, record, element)), lane, value)
    return next_record


cdef const Record *_write(
    Stress stress, Group group, const Record *record, Access *access, bint is_atomic
) noexcept nogil:
    cdef bint is_update = <void *>stress.plain[access.record].handler == ATOMIC_HANDLER
    cdef int size = record.arguments[SIZE], element, lane
    cdef int count = 1 if is_update else record.source_count - 1 - (record.arguments[SCALE] != 0)
    cdef uint16_t *stores = &access.block.stores[access.warp]
    cdef uint64_t olds[WARP][MAX_ELEMENTS]
    cdef uint64_t address
    cdef const Record *next_record
    if not _locate(
        group, record, record.arguments[WIDTH] if is_update else size * count, UPDATE if is_update else WRITE, access
    ):
        return interrupted()
    count = min(count, <int>MAX_ELEMENTS)
    for lane in range(WARP):
        for element in range(count if access.lanes >> lane & 1 else 0):
            olds[lane][element] = load_word(<char *>access.pointers[lane] + element * size, size)
    next_record = stress.plain[access.record].handler(group, record)
    stores[0] += stores[0] < UINT16_MAX
    if access.in_shared:
        stress.shared_written_in = stress.intervals
    for lane in range(WARP):
        for element in range(count if access.lanes >> lane & 1 else 0):
            address = access.pointers[lane] + element * size
            _log(stress, access, lane, address, olds[lane][element], 0 if is_atomic else size)
    return next_record


cdef void log_copies(Operation *operation, const Mask *lanes, Moment moment) noexcept nogil:
    cdef StressedBlock *block = <StressedBlock *>(<Group>operation.group).block.stressed
    if moment == ENDING and operation.completion == COPY_GROUP and (<Stress>block.stress).is_on:
        _log_copy(<Stress>block.stress, block, operation, lanes.lanes[0])


cdef void _log_copy(Stress stress, StressedBlock *block, const Operation *operation, uint32_t lanes) noexcept nogil:
    """A wait orders a cp.async only for its own thread. To the other warps it is a store that they are meant to see."""
    cdef Access access
    cdef const Span *span
    cdef uint32_t index, word
    access.block, access.warp, access.in_shared = block, (<Group>operation.group).first_thread // WARP, ~0U
    access.record = block.last_barrier[access.warp]
    stress.steps += 1
    stress.shared_written_in = stress.intervals
    for index in range(operation.span_count):
        span = operation.spans + index
        for word in range(span.size // 4 if span.intent == WRITE and lanes >> span.lane & 1 else 0):
            _log(stress, &access, span.lane, <uint64_t>span.host + 4 * word, load_word(span.host + 4 * word, 4), 4)


cdef inline void _log(
    Stress stress, const Access *access, int lane, uint64_t address, uint64_t old, int size
) noexcept nogil:
    """`size` is zero for an atomic."""
    cdef const StressedBlock *block = access.block
    cdef Store *store = stress.log.find(address)
    if not access.in_shared >> lane & 1:
        stress.lowest, stress.highest = min(stress.lowest, address), max(stress.highest, address)
    if store == NULL:
        store = stress.log.add(address)
    elif not _is_unordered(store, access, lane):
        if store.interval == block.interval and store.size == size:
            return  # other warps have not seen this one's earlier store either
    elif not size and not store.size:
        return  # keep the other warp's atomic, since this warp's next load would race with it
    elif not size or old != load_word(<char *>address, size):
        _note_race(stress, store, access)
    store.old, store.size, store.record = old, size, access.record
    store.block, store.interval = block.first_interval, block.interval
    store.warp, store.ordinal = access.warp, block.stores[access.warp]
