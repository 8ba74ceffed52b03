"""One run of a kernel, in time slices. Between them Python handles Ctrl-C and the watchdog."""

cimport cython
from libc.stdint cimport int64_t, uint32_t, uint64_t

from fakecuda._executor.memory.address_space cimport AddressSpace
from fakecuda._executor.memory.heap cimport Heap
from fakecuda._executor.native cimport GROUP_WARPS, WARP, mask_count, mask_first, nanoseconds
from fakecuda._executor.program cimport Program
from fakecuda._executor.scheduling.block_scheduler cimport BlockScheduler
from fakecuda._executor.scheduling.resident_block cimport ResidentBlock, next_random
from fakecuda._executor.scheduling.resident_cluster cimport ResidentCluster
from fakecuda._executor.scheduling.stress cimport BRIEF_STEPS, Stress
from fakecuda._executor.state.cluster cimport MAX_CLUSTER_BLOCKS
from fakecuda._executor.state.grid cimport Grid
from fakecuda._executor.state.group cimport AT_BARRIER, AT_CLUSTER_BARRIER, AT_COLLECTIVE, Group, Record, Split
from fakecuda._executor.state.printf_buffer cimport PrintfBuffer

from math import gcd, prod

from fakecuda._executor.state.stress_history import Effort
from fakecuda._executor.reports import Fault, FaultKind, Position, Status
from fakecuda._ptx.machine import KERNEL_FRAME, RESERVED_SHARED_BYTES

cdef enum:
    SHARED_GRANULE = 128
    STACK_SLACK = 128  # a GPU lets an index run a little past a local array
    LARGEST_STACK = 1 << 20
    # Below this many lane operations, waking another thread costs more than it saves.
    PARALLEL_WORK = 1 << 18
    QUIET_NANOSECONDS = 2000000
    BUSY_NANOSECONDS = 250000000
    OVERLAPPING_CLUSTERS = 8  # of each launch, where a dependent one starts early
    KEPT_BYTES = 1 << 24  # of a resident that waits for the next launch

cdef uint32_t RESERVED_SHARED = RESERVED_SHARED_BYTES, STACK_START = KERNEL_FRAME
# A resident keeps the layout of its groups, so those of stressed blocks are kept apart.
cdef list _spare_residents = [], _spare_stressed_residents = [], _spare_stresses = []
cdef uint64_t _launch_count = 0
cdef object FINISHED = Status.FINISHED, NO_EFFORT = Effort.NONE, THOROUGH = Effort.THOROUGH


cdef int _choose_group_warps(uint32_t threads):
    cdef int warps = (threads + WARP - 1) // WARP
    cdef int groups = (warps + GROUP_WARPS - 1) // GROUP_WARPS
    return (warps + groups - 1) // groups


cdef void _choose_leaders(BlockScheduler scheduler, bint polls):
    """Leaders run first, as the blocks likeliest to race: the last, and neighbours on each axis, in both orders."""
    cdef uint64_t row = scheduler.grid.size[0] // scheduler.grid.cluster_size[0], number
    cdef uint64_t plane = row * (scheduler.grid.size[1] // scheduler.grid.cluster_size[1])
    cdef uint64_t[7] wanted = [row + 1 if row > 1 else 1, 1, 0, scheduler.cluster_count - 1, 2, row, plane]
    cdef uint64_t *ordered = scheduler.sorted_leaders
    cdef uint32_t index, place, other
    # A block that polls may wait for an earlier one, so a polling kernel only swaps its first blocks.
    for index in range(1 if polls else 0, 3 if polls else 7):
        number, place = wanted[index], 0
        while place < scheduler.leader_count and ordered[place] < number:
            place += 1
        if number >= scheduler.cluster_count or (place < scheduler.leader_count and ordered[place] == number):
            continue
        for other in range(scheduler.leader_count, place, -1):
            ordered[other] = ordered[other - 1]
        ordered[place] = scheduler.leaders[scheduler.leader_count] = number
        scheduler.leader_count += 1


cdef _shape_clusters(Grid grid, shape):
    cdef int axis
    grid.has_clusters, grid.cluster_blocks = shape is not None, 1
    grid.cluster_size[0] = grid.cluster_size[1] = grid.cluster_size[2] = 1
    if shape is None:
        return
    if min(shape) < 1 or prod(shape) > MAX_CLUSTER_BLOCKS or any([grid.size[axis] % shape[axis] for axis in range(3)]):
        raise ValueError(f"no device runs this grid in clusters of {shape} blocks")
    grid.cluster_size[0], grid.cluster_size[1], grid.cluster_size[2] = shape
    grid.cluster_blocks = prod(shape)


cdef void _size_stack(Grid grid, Program program, uint64_t limit) noexcept:
    cdef uint64_t size = program.local_bytes
    if program.has_dynamic_stack:
        size = <uint64_t>min(size + program.stack_factor * limit, <double>LARGEST_STACK)
    if size:
        grid.stack_bytes = (STACK_START + size + STACK_SLACK + 15) // 16 * 16
        # An odd multiple of 16 spreads the lanes over the cache's sets.
        grid.stack_stride = grid.stack_bytes | 16
    grid.has_dynamic_stack, grid.stack_limit = program.has_dynamic_stack, limit


@cython.final
cdef class Launch:
    cdef Program _program, _stressed_program
    cdef AddressSpace _space
    cdef Grid _grid
    cdef BlockScheduler _scheduler
    cdef list _residents
    cdef object _new_counters  # returns the address of a fresh buffer for the profiler, and keeps it alive
    cdef int _group_warps
    cdef uint64_t _random_state
    cdef readonly object fault

    def __init__(
        self, Program program not None, AddressSpace space not None, grid, block, bytes arguments not None,
        uint32_t dynamic_shared=0, *, Heap heap=None, int threads=1, uint32_t multiprocessors=1,
        int resident_blocks=1, uint64_t stack_bytes=1024, size_t printf_bytes=1 << 20, bint cooperative=False,
        seed=None, bint one_warp=False, bint stressed=True, observer=None, new_counters=None, cluster=None,
        bint early=False, bint holds_at_trigger=False,
    ):
        global _launch_count
        cdef Grid state = Grid()
        cdef BlockScheduler scheduler = BlockScheduler()
        state.size[0], state.size[1], state.size[2] = grid
        state.block_size[0], state.block_size[1], state.block_size[2] = block
        if not 0 < block[0] * block[1] * block[2] <= 32 * WARP or dynamic_shared > 1 << 24:
            raise ValueError(f"no device runs blocks of {block} threads and {dynamic_shared} bytes of shared memory")
        if program.uses_heap and heap is None:
            raise ValueError("a kernel that calls malloc or free needs a heap")
        state.block_threads = state.block_size[0] * state.block_size[1] * state.block_size[2]
        state.dynamic_shared_bytes, state.multiprocessors = dynamic_shared, max(multiprocessors, 1U)
        state.shared_bytes = RESERVED_SHARED + (program.shared_bytes + dynamic_shared + SHARED_GRANULE - 1) // (
            SHARED_GRANULE
        ) * SHARED_GRANULE
        _size_stack(state, program, stack_bytes)
        _shape_clusters(state, cluster)
        state.maps_shared, state.is_early = program.maps_shared, early
        state.set_arguments(arguments, program.parameter_bytes)
        _launch_count += 1
        state.number, state.heap, state.is_cooperative, state.observer = _launch_count, heap, cooperative, observer
        state.printed, state.assertions = PrintfBuffer(printf_bytes), PrintfBuffer(printf_bytes)

        scheduler.grid = state
        scheduler.cluster_count = <uint64_t>state.size[0] * state.size[1] * state.size[2] // state.cluster_blocks
        scheduler.threads = max(min(<uint64_t>threads, scheduler.cluster_count), 1ULL)
        cdef double thread_count = <double>scheduler.cluster_count * state.cluster_blocks * state.block_threads
        if not program.has_loops and thread_count * program.record_count < PARALLEL_WORK:
            scheduler.threads = 1
        scheduler.max_resident = max(resident_blocks // <int>state.cluster_blocks, 1)
        cdef uint64_t overlapping = min(scheduler.max_resident // 2, <int>OVERLAPPING_CLUSTERS)
        scheduler.claimable = min(scheduler.cluster_count, overlapping) if early else scheduler.cluster_count
        scheduler.holding = overlapping if holds_at_trigger else 0
        # A block that was claimed and not started could be the one that the others wait for.
        scheduler.max_claimed = 1 if program.polls else min(max(32768 // (program.record_count + 1), 1U), 64U)
        scheduler.quiet_timeout, scheduler.busy_timeout = QUIET_NANOSECONDS, BUSY_NANOSECONDS
        scheduler.progressed_at = scheduler.acted_at = nanoseconds(False)
        if program.polls:
            scheduler.threads = min(scheduler.threads, scheduler.max_resident)
        else:
            scheduler.max_resident = scheduler.threads + 1  # and a stressed block that has not ended

        self._program, self._space, self._grid, self._scheduler, self._residents = program, space, state, scheduler, []
        self._new_counters = new_counters
        self._group_warps = 1 if one_warp or seed is not None else _choose_group_warps(state.block_threads)
        if seed is not None:
            self._shuffle(seed)
        scheduler.wanted_residents = scheduler.threads
        if stressed and not one_warp and (state.block_threads > WARP or thread_count > state.block_threads):
            effort = THOROUGH if seed is not None else program.history.effort(tuple(grid), tuple(block), arguments)
            if effort is not NO_EFFORT:
                self._begin_stress(effort is THOROUGH)

    cdef _begin_stress(self, bint is_thorough):
        cdef BlockScheduler scheduler = self._scheduler
        if scheduler.max_resident > 1:
            _choose_leaders(scheduler, self._program.polls)
        scheduler.stress = _spare_stresses.pop() if _spare_stresses else Stress()
        self._stressed_program = scheduler.stress.begin(self._program, is_thorough, scheduler.leader_count)
        if is_thorough and self._program.history.may_race_at_the_end:
            scheduler.stress.wanted_steps = scheduler.stress.max_steps
        scheduler.is_stressing, scheduler.wanted_residents = True, 1

    cdef _learn_from_stress(self):
        cdef Stress stress = self._scheduler.stress
        history = self._program.history
        history.has_raced |= stress.saw_race
        history.has_short_blocks = stress.steps <= <int64_t>BRIEF_STEPS * stress.blocks_started

    cdef _shuffle(self, seed):
        cdef BlockScheduler scheduler = self._scheduler
        self._random_state = (seed * 0x9E3779B97F4A7C15 + 1) & 0xFFFFFFFFFFFFFFFF
        scheduler.threads = 1
        if self._program.polls:  # a GPU starts blocks in order, and scans that look back count on it
            return
        scheduler.order_shift = next_random(&self._random_state) % max(scheduler.cluster_count, 1ULL)
        scheduler.order_factor = next_random(&self._random_state) | 1
        while gcd(scheduler.order_factor, scheduler.cluster_count or 1) != 1:
            scheduler.order_factor += 1

    cdef _add_residents(self, int count):
        cdef BlockScheduler scheduler = self._scheduler
        cdef list spares = _spare_stressed_residents if scheduler.is_stressing else _spare_residents
        cdef ResidentCluster resident
        cdef ResidentBlock member
        cdef uint32_t rank
        for _ in range(count):
            resident = spares.pop() if spares else ResidentCluster()
            if scheduler.is_stressing:
                resident.reserve(self._grid, self._stressed_program, 1, scheduler.stress)
            else:
                resident.reserve(self._grid, self._program, self._group_warps, None)
            for rank in range(self._grid.cluster_blocks):
                member = resident.block_list[rank]
                member.random_state = next_random(&self._random_state) | 1 if self._random_state else 0
                if self._new_counters is not None:
                    member.block.counters = <void *><size_t>self._new_counters()
            self._residents.append(resident)
            scheduler.add(resident)

    def release(self):
        """Let held blocks go on. For an early launch it says that the launch which it depends on has ended."""
        self._scheduler.release()

    def run(self, double seconds):
        """Run for about this long, or until the launch ends or only polls."""
        cdef BlockScheduler scheduler = self._scheduler
        if self.fault is not None:
            return Status.FAULTED
        if scheduler.clusters_done == scheduler.cluster_count:
            return FINISHED
        self._grid.deadline = nanoseconds(False) + <int64_t>(min(seconds, 1e9) * 1e9)
        self._grid.ranges = self._space.ranges
        self._grid.slice_number += 1
        while True:
            try:
                self._add_residents(scheduler.wanted_residents - scheduler.resident_count)
            except MemoryError as error:
                self.fault = Fault(FaultKind.OUT_OF_MEMORY, (0, 0, 0), (0, 0, 0), None, str(error))
                return Status.FAULTED
            with nogil:
                scheduler.run()
            if self._grid.has_fault or not scheduler.wants_residents:
                return self._status()

    cdef _status(self):
        cdef BlockScheduler scheduler = self._scheduler
        cdef ResidentCluster resident
        cdef bint is_stuck = scheduler.is_polling and not self._grid.has_fault and self._is_stuck()
        if scheduler.stress is not None:
            self._learn_from_stress()
        if self._grid.has_fault:
            self.fault = Fault(
                FaultKind(self._grid.fault.kind), tuple(self._grid.fault.block), self._thread(self._grid.fault.thread),
                self._program.site_of(<const Record *>self._grid.fault.record), self._grid.fault.detail.decode()
            )
            return Status.FAULTED
        if scheduler.clusters_done < scheduler.cluster_count:
            if scheduler.is_held():
                return Status.HELD
            return Status.STUCK if is_stuck else Status.POLLING if scheduler.is_polling else Status.RUNNING
        for resident in self._residents:
            spares = _spare_stressed_residents if resident.is_stressed else _spare_residents
            if resident.release() <= KEPT_BYTES and len(spares) <= scheduler.threads:
                spares.append(resident)
        if scheduler.stress is not None and not _spare_stresses:
            _spare_stresses.append(scheduler.stress)
        self._residents = []
        return FINISHED

    cdef bint _is_stuck(self):
        """Whether one more turn of each block leaves every one of them as it was."""
        cdef BlockScheduler scheduler = self._scheduler
        cdef uint64_t before = self._fingerprint(), done = scheduler.clusters_done
        with nogil:
            scheduler.run_one_round()
        scheduler.is_polling = scheduler.clusters_done == done
        if scheduler.is_polling and self._fingerprint() == before:
            return True
        # It may only be slow, so the next slice gets its whole time.
        scheduler.quiet_timeout = scheduler.busy_timeout = 20 * QUIET_NANOSECONDS
        scheduler.progressed_at = scheduler.acted_at = nanoseconds(False)
        return False

    cdef uint64_t _fingerprint(self):
        cdef uint64_t total = 0
        cdef ResidentBlock resident
        for resident in self._running_blocks():
            total += resident.fingerprint()
        return total

    cdef list _running_blocks(self):
        cdef ResidentCluster cluster
        cdef ResidentBlock resident
        blocks = [each for cluster in self._residents for each in cluster.block_list[:self._grid.cluster_blocks]]
        return [resident for resident in blocks if resident.is_running]

    cdef tuple _thread(self, uint32_t number):
        cdef const uint32_t *size = self._grid.block_size
        return number % size[0], number // size[0] % size[1], number // size[0] // size[1]

    @property
    def blocks_done(self):
        return self._scheduler.clusters_done * self._grid.cluster_blocks

    def take_output(self):
        return self._grid.printed.take()

    def take_assertions(self):
        return self._grid.assertions.take()

    def positions(self):
        """Where the threads of the unfinished blocks are, between slices or after a fault."""
        cdef ResidentBlock resident
        cdef Group group
        cdef const Split *split
        cdef int index
        states = {
            AT_BARRIER: "at a barrier", AT_CLUSTER_BARRIER: "at the cluster's barrier",
            AT_COLLECTIVE: "waiting for its warp",
        }
        moving = "polling" if self._scheduler.is_polling else "running"
        merged = {}
        for resident in self._running_blocks():
            for group in resident.group_list[:resident.group_count]:
                for index in range(group.split_count):
                    split = &group.splits[index]
                    key = tuple(resident.block.index), self._program.site_of(split.at), states.get(split.state, moving)
                    thread = group.first_thread + mask_first(&split.mask)
                    first, count = merged.get(key, (thread, 0))
                    merged[key] = min(first, thread), count + mask_count(&split.mask)
        return [
            Position(block, self._thread(first), count, site, state)
            for (block, site, state), (first, count) in merged.items()
        ]
