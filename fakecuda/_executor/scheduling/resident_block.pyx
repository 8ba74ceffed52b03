"""The storage of one resident block, and the dispatch of its warps. It is reused for later blocks and launches."""

cimport cython
from libc.string cimport memset

from fakecuda._executor.asynchrony.queue cimport clear
from fakecuda._executor.buffers cimport allocate
from fakecuda._executor.instructions.barriers cimport open_barriers
from fakecuda._executor.instructions.collectives cimport finish_collectives
from fakecuda._executor.native cimport AFFINE, WARP, Register, mask_add, mask_first
from fakecuda._executor.scheduling.register_file cimport bind_registers, reserve_registers
from fakecuda._executor.scheduling.stress cimport log_copies, pass_barrier, start_stressed
from fakecuda._executor.state.grid cimport DEADLOCK
from fakecuda._executor.state.group cimport (
    AT_BARRIER, READY, YIELDED, Group, Record, Split, interrupted, no_stop, parked
)
from fakecuda._executor.state.operands cimport lane_value, set_uniform

from fakecuda._ptx.machine import RESERVED_SHARED_BYTES

cdef uint32_t RESERVED = RESERVED_SHARED_BYTES
cdef enum:
    BUSY_ROUNDS = 16  # of polling, in a block that also does other things, before other blocks get a turn
    FIRST_FUEL = 20000


cdef bint _dispatch(Group group) noexcept nogil:
    """Run until no lane is ready. False if the launch must stop."""
    cdef const Record *record
    cdef Split *only = group.splits
    while group.split_count:
        if group.split_count == 1 and only.state == READY:
            record, group.active = only.at, only.mask
            group.split_count, group.stop, group.kept = 0, no_stop(), 0
        else:
            record = group.resume()
        if record == NULL:
            if finish_collectives(group):
                continue
            break
        while True:
            while record < group.stop:
                record = record.handler(group, record)
            if record != group.stop or group.split_count != 1:
                break
            mask_add(&group.active, &only.mask)  # the usual end of an `if`
            group.split_count, group.stop, group.kept = 0, no_stop(), 0
        if record == interrupted():
            return False
        if record != parked():
            group.park(record, &group.active, READY)
        elif group.split_count == 1 and only.state == AT_BARRIER:
            break
    return True


cdef inline uint64_t _mix(uint64_t state, uint64_t value) noexcept nogil:
    state = (state ^ value) * 0x9E3779B97F4A7C15ULL
    return state ^ state >> 32


cdef uint64_t _fingerprint(Group group, uint32_t slot_count, uint64_t state) noexcept nogil:
    cdef const Register *value
    cdef uint32_t index, lane
    for index in range(<uint32_t>group.split_count):
        state += _mix(<uint64_t>group.splits[index].at, mask_first(&group.splits[index].mask))
    for index in range(slot_count):
        value = &group.registers[index]
        if value.form & AFFINE:
            state = _mix(_mix(_mix(_mix(state, value.base), value.step[0]), value.step[1]), value.step[2])
        elif value.bit:
            for lane in range(<uint32_t>(group.warp_count * WARP)):
                state = _mix(state, lane_value(value, lane))
    return state


@cython.final
cdef class ResidentBlock:
    def __cinit__(self):
        self.block = ThreadBlock()
        self.block.shared = allocate(0)
        self.block.stacks = allocate(0)
        self.block.queue = &self._queue
        self.group_list = []

    def __dealloc__(self):
        clear(&self._queue)

    cdef reserve(self, Grid grid, Program program, int group_warps, Stress stress):
        """Get the memory for a launch. The rest of the set-up needs no GIL, and waits for the first block."""
        cdef size_t stacks = <size_t>grid.stack_stride * ((grid.block_threads + WARP - 1) // WARP * WARP)
        cdef Group group
        cdef int index
        if <size_t>self.block.shared.shape[0] < grid.shared_bytes:
            self.block.shared = allocate(grid.shared_bytes)
        if <size_t>self.block.stacks.shape[0] < stacks:
            self.block.stacks = allocate(stacks)
        self.grid, self.program, self.group_warps = grid, program, group_warps
        self.group_count = (grid.block_threads + group_warps * WARP - 1) // (group_warps * WARP)
        for index in range(self.group_count):
            if index == len(self.group_list):
                self.group_list.append(Group())
            group = self.group_list[index]
            group.block, group.grid = self.block, grid
            reserve_registers(group, program, group_warps)
            self.groups[index] = <void *>group
        self.is_bound = self.is_running = False
        self.slice_number = 0
        self.block.observed = self.block.stressed = NULL
        self._queue.watcher = NULL
        if stress is not None:
            self._stressed.stress, self.block.stressed = <void *>stress, &self._stressed
            self._queue.watcher = log_copies

    cdef size_t release(self):
        """Let go of the launch, and return the bytes that are still held."""
        cdef size_t held = self.block.shared.shape[0] + self.block.stacks.shape[0]
        cdef Group group
        self.grid = self.program = None
        for group in self.group_list:
            group.grid = None
            held += group.storage.shape[0] if group.scratch != NULL else 0
        return held

    cdef void _bind(self) noexcept nogil:
        cdef int index, warps = (self.grid.block_threads + WARP - 1) // WARP
        for index in range(self.group_count):
            bind_registers(
                <Group>self.groups[index], self.program, index * self.group_warps * WARP,
                min(self.group_warps, warps - index * self.group_warps)
            )
            (<Group>self.groups[index]).fuel = FIRST_FUEL
        self.is_bound = True

    cdef void start(self, uint64_t number) noexcept nogil:
        cdef uint32_t *index = self.block.index
        cdef bint follows = self.is_bound and number == self.block.number + 1 and index[0] + 1 < self.grid.size[0]
        cdef int position
        if not self.is_bound:
            self._bind()
        if follows:
            index[0] += 1
        else:
            index[0] = number % self.grid.size[0]
            index[1] = number // self.grid.size[0] % self.grid.size[1]
            index[2] = number // self.grid.size[0] // self.grid.size[1]
        self.block.number = number
        self._queue.maps_fetched = self._queue.bulk_bytes = 0
        memset(self.block.arrived_warps, 0, sizeof(self.block.arrived_warps))
        if self.grid.shared_bytes > RESERVED:
            memset(&self.block.shared[RESERVED], 0xCD, self.grid.shared_bytes - RESERVED)  # poison
        for position in range(self.group_count):
            _start_group(<Group>self.groups[position], self.program)
        if self.block.stressed != NULL:
            start_stressed(<StressedBlock *>self.block.stressed, self.groups, self.group_count)
        self.is_running, self.was_interrupted = True, False

    cdef void _reorder(self) noexcept nogil:
        cdef int index, other
        for index in range(1, self.group_count):
            other = next_random(&self.random_state) % (index + 1)
            self.groups[index], self.groups[other] = self.groups[other], self.groups[index]

    cdef Outcome run(self) noexcept nogil:
        cdef int index, busy_rounds = 0
        cdef uint64_t side_effects
        cdef bint any_live, any_opened
        cdef StressedBlock *stressed = <StressedBlock *>self.block.stressed
        if self.slice_number != self.grid.slice_number:
            self.slice_number = self.grid.slice_number
            for index in range(self.group_count):
                _forget_sites(<Group>self.groups[index])
        while True:
            if self.random_state:
                self._reorder()
            side_effects, any_live = self.block.side_effects, False
            for index in range(self.group_count):
                if not _dispatch(<Group>self.groups[index]):
                    # A group that takes a whole slice may wait for another, in a loop that never yields. Short of that,
                    # the order must not depend on the clock.
                    if self.was_interrupted and not (stressed != NULL and (<Stress>stressed.stress).is_on):
                        _rotate(self.groups, self.group_count)
                    self.was_interrupted = True
                    return INTERRUPTED
                any_live |= (<Group>self.groups[index]).split_count != 0
            if not any_live:
                self.is_running = False
                return FINISHED
            any_opened = open_barriers(self.groups, self.group_count)
            self.was_interrupted = False
            if any_opened and stressed != NULL:
                pass_barrier(stressed, self.groups, self.group_count)
            if self.program.polls and self.wake(YIELDED):
                busy_rounds += 1
                if self.block.side_effects == side_effects or busy_rounds == BUSY_ROUNDS:
                    return STALLED
            elif not any_opened:
                return WAITING

    cdef bint has_lanes(self, State state) noexcept nogil:
        cdef int index, position
        for index in range(self.group_count):
            for position in range((<Group>self.groups[index]).split_count):
                if (<Group>self.groups[index]).splits[position].state == state:
                    return True
        return False

    cdef bint wake(self, State state) noexcept nogil:
        """False if no lane is in that state."""
        cdef bint any_woken = False
        cdef Split *split
        cdef int index, position
        for index in range(self.group_count):
            for position in range((<Group>self.groups[index]).split_count):
                split = &(<Group>self.groups[index]).splits[position]
                if split.state == state:
                    split.state, any_woken = READY, True
        return any_woken

    cdef bint are_all_among(self, const uint32_t *lanes) noexcept nogil:
        """`lanes` has a word for each warp. Threads that have exited do not count."""
        cdef int index, warp, first
        for index in range(self.group_count):
            first = (<Group>self.groups[index]).first_thread // WARP
            for warp in range((<Group>self.groups[index]).warp_count):
                if (<Group>self.groups[index]).live.lanes[warp] & ~lanes[first + warp]:
                    return False
        return True

    cdef void report_deadlock(self) noexcept nogil:
        cdef void **groups = self.groups
        while not (<Group>groups[0]).split_count:
            groups += 1
        (<Group>groups[0]).fail(
            (<Group>groups[0]).splits[0].at, mask_first(&(<Group>groups[0]).splits[0].mask), DEADLOCK,
            "a wait for threads that themselves wait elsewhere"
        )

    cdef uint64_t fingerprint(self) noexcept nogil:
        """A hash of the block's registers, stacks and side effects. A stuck block keeps it from turn to turn."""
        cdef uint64_t state = self.block.side_effects
        cdef const uint64_t *stacks = <const uint64_t *>&self.block.stacks[0]
        cdef size_t word
        cdef int index
        for index in range(self.group_count):
            state += _fingerprint(<Group>self.groups[index], self.program.slot_count, 0)
        for word in range(<size_t>self.grid.stack_stride * self.grid.block_threads // 8):
            state = _mix(state, stacks[word])
        return state


cdef void _forget_sites(Group group) noexcept nogil:
    memset(group.sites, 0, sizeof(group.sites))
    group.site = group.sites


cdef inline void _start_group(Group group, Program program) noexcept nogil:
    cdef uint64_t axis
    cdef uint32_t slot
    cdef int index
    for index in range(group.block_index_count):
        slot = group.block_index_slots[index]
        axis = program.slots[slot].value
        set_uniform(&group.registers[slot], group.block.index[axis] if axis < 3 else group.block.number)
    group.live = group.splits.mask = group.threads
    group.splits.at, group.splits.state = program.entry, READY
    group.split_count, group.spins = 1, 0


cdef void _rotate(void **groups, int count) noexcept nogil:
    cdef int index
    for index in range(count - 1):
        groups[index], groups[index + 1] = groups[index + 1], groups[index]
