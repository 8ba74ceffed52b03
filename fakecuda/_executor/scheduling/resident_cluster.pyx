"""One resident cluster, which is what the scheduler gives to a host thread. It is reused for later ones.

Its blocks take turns, each for as long as it can go on alone. Their order reverses from one cluster to the next and at
each of its barriers, so a missing barrier gives a wrong result.
"""

cimport cython
from libc.string cimport memset

from fakecuda._executor.asynchrony.queue cimport Queue, finish_at_exit, flush, queue_of
from fakecuda._executor.scheduling.resident_block cimport FINISHED, HELD, INTERRUPTED, STALLED, WAITING, ResidentBlock
from fakecuda._executor.state.cluster cimport Member
from fakecuda._executor.state.grid cimport TRAP
from fakecuda._executor.state.group cimport AT_CLUSTER_BARRIER, AT_GRID_DEPENDENCY, Group

cdef enum:
    BUSY_ROUNDS = 16  # of polling, in a cluster that also does other things, before other clusters get a turn
    # Threads may poll for what an asynchronous operation writes. So those complete after this many stalls.
    QUIET_STALLS = 2
    BUSY_STALLS = 256


cdef inline void _start_member(Member *member) noexcept nogil:
    member.has_started = member.has_exited = member.has_triggered = member.has_awaited_grid = False
    member.has_used_setmaxnreg = False
    member.awaited_phases = member.last_visit.phase = 0
    if member.has_used_barrier:
        member.has_used_barrier = False
        memset(member.arrived, 0, sizeof(member.arrived))
        memset(member.released, 0, sizeof(member.released))


cdef uint64_t _block_number(Grid grid, uint64_t cluster, uint32_t rank) noexcept nogil:
    cdef uint64_t number = 0, stride = 1
    cdef uint32_t size, count
    cdef int axis
    for axis in range(3):
        size, count = grid.cluster_size[axis], grid.size[axis] // grid.cluster_size[axis]
        number += (cluster % count * size + rank % size) * stride
        cluster, rank, stride = cluster // count, rank // size, stride * grid.size[axis]
    return number


@cython.final
cdef class ResidentCluster:
    def __cinit__(self):
        self.block_list = []

    cdef reserve(self, Grid grid, Program program, int group_warps, Stress stress):
        """`stress` is None unless its blocks are stressed."""
        cdef ResidentBlock resident
        cdef uint32_t rank
        self.grid, self.cluster.size, self._polls = grid, grid.cluster_blocks, program.polls
        self.is_running, self.is_stressed = False, stress is not None
        self.next_claim = self.end_claim = self.stalled_in = 0
        for rank in range(self.cluster.size):
            if rank == <uint32_t>len(self.block_list):
                self.block_list.append(ResidentBlock())
            resident = self.block_list[rank]
            resident.reserve(grid, program, group_warps, stress)
            resident.block.cluster, resident.block.rank = &self.cluster, rank
            self.blocks[rank], self.cluster.members[rank].block = <void *>resident, <void *>resident.block

    cdef size_t release(self):
        """Let go of the launch, and return the bytes that are still held."""
        cdef ResidentBlock resident
        cdef size_t held = 0
        self.grid = None
        for resident in self.block_list:
            held += resident.release()
        return held

    cdef void start(self, uint64_t number) noexcept nogil:
        cdef uint32_t rank
        for rank in range(self.cluster.size):
            _start_member(&self.cluster.members[rank])
            (<ResidentBlock>self.blocks[rank]).start(
                number if self.cluster.size == 1 else _block_number(self.grid, number, rank)
            )
        self.cluster.phases = self._turn = self._stalls = self._quiet_stalls = 0
        self.is_running, self._is_reversed, self._was_interrupted, self.cluster.is_held = True, number & 1, False, False

    cdef inline uint64_t side_effects(self) noexcept nogil:
        cdef uint64_t total = 0
        cdef uint32_t rank
        for rank in range(self.cluster.size):
            total += (<ResidentBlock>self.blocks[rank]).block.side_effects
        return total

    cdef Outcome run(self) noexcept nogil:
        cdef uint64_t side_effects
        cdef uint32_t rank, busy_rounds = 0
        cdef bint is_whole_round, is_quiet
        cdef Outcome outcome
        if self.cluster.is_held:
            self.cluster.is_held = False
            for rank in range(self.cluster.size):
                (<ResidentBlock>self.blocks[rank]).wake(AT_GRID_DEPENDENCY)
        while True:
            side_effects, is_whole_round = self.side_effects(), self._turn == 0
            outcome = self._run_round()
            if outcome == INTERRUPTED:
                return HELD if self.cluster.is_held else INTERRUPTED
            if not is_whole_round:
                continue
            if outcome == FINISHED:
                self.is_running = False
                return FINISHED
            is_quiet = not self._open_barrier()
            if outcome == WAITING and not is_quiet:
                continue
            if self.grid.is_early and self._awaits_grid():
                self.cluster.is_held = True
                return HELD
            if outcome == WAITING:
                self._report_deadlock()
                return INTERRUPTED
            is_quiet &= self.side_effects() == side_effects
            busy_rounds += 1
            if is_quiet or busy_rounds == BUSY_ROUNDS or self.cluster.size == 1:
                return self._stall(is_quiet)

    cdef inline Outcome _run_round(self) noexcept nogil:
        """STALLED if any block polls; else WAITING, unless all have finished."""
        cdef Outcome outcome, overall = FINISHED
        cdef uint32_t rank
        while self._turn < self.cluster.size:
            rank = self.cluster.size - 1 - self._turn if self._is_reversed else self._turn
            if not self.cluster.members[rank].has_exited:
                self.cluster.members[rank].has_started = True
                outcome = (<ResidentBlock>self.blocks[rank]).run()
                if outcome == INTERRUPTED or (outcome == FINISHED and not self._end_block(rank)):
                    # A block that takes a whole slice may wait for another, in a loop that never yields.
                    self._turn += self._was_interrupted
                    self._was_interrupted = not self._was_interrupted
                    return INTERRUPTED
                if outcome != FINISHED and overall != STALLED:
                    overall = outcome
            self._turn, self._was_interrupted = self._turn + 1, False
        self._turn = 0
        return overall

    cdef inline bint _end_block(self, uint32_t rank) noexcept nogil:
        """Where no thread polls, only the cluster's barrier can keep a block until the others are done with it."""
        cdef Member *member = &self.cluster.members[rank]
        cdef const Queue *queue = queue_of((<ResidentBlock>self.blocks[rank]).block)
        if queue.count or queue.watcher != NULL:
            finish_at_exit((<ResidentBlock>self.blocks[rank]).block)
        member.has_exited = True
        if member.last_visit.phase > member.awaited_phases and not self._polls:
            (<Group>member.last_visit.group).fail(
                member.last_visit.record, member.last_visit.lane, TRAP,
                "an access to the shared memory of a block that may have exited"
            )
            return False
        return not self.grid.has_fault

    cdef bint _open_barrier(self) noexcept nogil:
        """End the phase, if all threads that have not exited have arrived."""
        cdef Member *member
        cdef uint32_t rank, warp
        for rank in range(self.cluster.size):
            member = &self.cluster.members[rank]
            if not member.has_exited and not (<ResidentBlock>self.blocks[rank]).are_all_among(member.arrived):
                return False
        for rank in range(self.cluster.size):
            member = &self.cluster.members[rank]
            for warp in range(32):
                member.released[warp] |= member.arrived[warp]
                member.arrived[warp] = 0
            (<ResidentBlock>self.blocks[rank]).wake(AT_CLUSTER_BARRIER)
        self.cluster.phases += 1
        self._is_reversed = not self._is_reversed
        return True

    cdef bint _awaits_grid(self) noexcept nogil:
        cdef uint32_t rank
        for rank in range(self.cluster.size):
            if (<ResidentBlock>self.blocks[rank]).has_lanes(AT_GRID_DEPENDENCY):
                return True
        return False

    cdef Outcome _stall(self, bint is_quiet) noexcept nogil:
        cdef uint32_t rank
        self._stalls += 1
        self._quiet_stalls = self._quiet_stalls + 1 if is_quiet else 0
        if self._quiet_stalls >= QUIET_STALLS or self._stalls % BUSY_STALLS == 0:
            for rank in range(self.cluster.size):
                flush((<ResidentBlock>self.blocks[rank]).block)
        return STALLED

    cdef void _report_deadlock(self) noexcept nogil:
        cdef uint32_t rank = 0
        while self.cluster.members[rank].has_exited:
            rank += 1
        (<ResidentBlock>self.blocks[rank]).report_deadlock()
