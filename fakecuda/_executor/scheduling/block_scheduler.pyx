"""Hands blocks to host threads, a cluster at a time. In a launch without clusters, each block is one.

A host thread normally runs each cluster to its end. One whose threads poll is suspended. When every suspended one has
had a turn without finishing, one more becomes resident, up to as many as the device holds. So blocks can wait for each
other. The first may be stressed: they run on one host thread, in `ResidentCluster`s of their own.
"""

cimport cython

from fakecuda._executor.native cimport (
    ROUND_NEAREST, FloatMode, load_flag, lock, nanoseconds, restore_float_mode, save_float_mode, set_rounding,
    store_flag, unlock
)
from fakecuda._executor.scheduling.resident_block cimport FINISHED, HELD, STALLED
from fakecuda._executor.scheduling.stress cimport STRESSED_RESIDENTS
from fakecuda._executor.scheduling.thread_pool cimport run_on_threads

cdef extern from *:
    ctypedef unsigned long long uint128_t "__uint128_t"

cdef enum:
    FEW_RESIDENTS = 32
    BUSY_TURNS = 4096


cdef void _work(void *scheduler) noexcept nogil:
    (<BlockScheduler>scheduler)._work()


@cython.final
cdef class BlockScheduler:
    def __cinit__(self):
        self._era = self.order_factor = 1

    cdef void add(self, ResidentCluster resident) noexcept nogil:
        resident.next, self._idle = self._idle, <void *>resident
        self.resident_count += 1

    cdef void run(self) noexcept nogil:
        """Until the grid's deadline, or until there is nothing to do but poll or ask for more residents."""
        self.wants_residents = self.is_polling = False
        self.grid.must_stop = False
        run_on_threads(_work, <void *>self, 1 if self.is_stressing else self.threads)

    cdef void run_one_round(self) noexcept nogil:
        """Give each suspended block one turn, on this thread."""
        cdef void *resident = NULL
        cdef void *last = self._last
        self.grid.must_stop = False
        while self._first != NULL and resident != last and not self.grid.has_fault:
            resident = self._take_suspended()
            self._running += 1
            self._take_turn(<ResidentCluster>resident)

    cdef bint is_held(self) noexcept nogil:
        """Whether all that is left must wait for `release`."""
        return self._first == NULL and self.claimed == self.claimable

    cdef void release(self) noexcept nogil:
        cdef void *resident
        if not self.grid.is_early:
            self.holding = 0
        self.grid.is_early, self.claimable = False, self.cluster_count
        self.progressed_at = self.acted_at = nanoseconds(False)
        while self._held != NULL:
            resident, self._held = self._held, (<ResidentCluster>self._held).next
            self._suspend(<ResidentCluster>resident)
            self.resident_count += 1

    cdef void _work(self) noexcept nogil:
        cdef void *resident
        while not load_flag(&self.grid.must_stop):
            lock(&self._lock)
            resident = self._take()
            self._running += resident != NULL
            unlock(&self._lock)
            if resident == NULL:
                return
            self._take_turn(<ResidentCluster>resident)

    cdef void *_take(self) noexcept nogil:
        cdef void *resident = self._first
        cdef bint all_stalled = resident == NULL or (<ResidentCluster>resident).stalled_in == self._era
        cdef int64_t now
        if self.is_stressing and self._has_stressed_enough(all_stalled):
            self._end_stress()
            return NULL
        if all_stalled and self.claimed < self.claimable:
            if self._idle != NULL:
                return self._start()
            if self._needs_residents():
                self._ask_for_residents(max(2 * self.resident_count, 1))
                return NULL
        if resident == NULL:
            return NULL
        cdef bint is_quiet = self._quiet_turns >= self._suspended
        if all_stalled and is_quiet and self._running:  # the thread that runs the other block will see to these
            return NULL
        if all_stalled and not (self.claimed < self.claimable and self.resident_count < self.max_resident):
            now = nanoseconds(False)
            is_quiet &= now - self.acted_at > self.quiet_timeout
            if is_quiet or now - self.progressed_at > self.busy_timeout:
                self.is_polling = True
                store_flag(&self.grid.must_stop, True)
        return self._take_suspended()

    cdef void *_take_suspended(self) noexcept nogil:
        cdef void *resident = self._first
        self._first = (<ResidentCluster>resident).next
        self._suspended -= 1
        return resident

    cdef bint _has_stressed_enough(self, bint all_stalled) noexcept nogil:
        if not self.stress.is_on:
            return True
        if not all_stalled or self.claimed == self.claimable:
            return False
        return self._suspended >= STRESSED_RESIDENTS or not self.stress.wants_block()

    cdef void _end_stress(self) noexcept nogil:
        self.is_stressing = self.stress.is_on = False
        if self.stress.saw_race_of_blocks:  # a second thread would make its result differ from run to run
            self.threads = 1
        self._idle, self.resident_count = NULL, self._suspended
        self._ask_for_residents(self.resident_count + self.threads)

    cdef bint _needs_residents(self) noexcept nogil:
        """Many blocks that wait for one lock only slow its holder down, so more come only if these get nowhere."""
        if self.resident_count >= self.max_resident or (self.resident_count and not self._suspended):
            return False
        if self.resident_count < FEW_RESIDENTS or self.grid.is_cooperative:
            return True
        return not self._running and (self._quiet_turns >= self._suspended or self._stalled_turns > BUSY_TURNS)

    cdef void _ask_for_residents(self, int count) noexcept nogil:
        self.wanted_residents, self.wants_residents, self._stalled_turns = min(count, self.max_resident), True, 0
        store_flag(&self.grid.must_stop, True)

    cdef void *_start(self) noexcept nogil:
        cdef void *resident = self._idle
        # Smaller claims towards the end let the threads finish together.
        cdef uint64_t share = (self.claimable - self.claimed) // (4 * self.threads)
        (<ResidentCluster>resident).cluster.holds_at_trigger = self.claimed < self.holding
        if self.is_stressing or self.grid.is_early or self.claimed < self.holding:
            share = 1
        self._idle = (<ResidentCluster>resident).next
        (<ResidentCluster>resident).next_claim = self.claimed
        self.claimed += max(min(share, <uint64_t>self.max_claimed), 1ULL)
        (<ResidentCluster>resident).end_claim = self.claimed
        return resident

    cdef inline uint64_t _cluster_number(self, uint64_t claim) noexcept nogil:
        cdef uint32_t index
        if self.order_factor != 1 or self.order_shift:
            return <uint64_t>((<uint128_t>claim * self.order_factor + self.order_shift) % self.cluster_count)
        if claim < self.leader_count:
            return self.leaders[claim]
        claim -= self.leader_count
        for index in range(self.leader_count):
            claim += self.sorted_leaders[index] <= claim
        return claim

    cdef void _take_turn(self, ResidentCluster resident) noexcept nogil:
        cdef uint64_t finished = 0, side_effects = resident.side_effects()
        cdef Outcome outcome = FINISHED
        cdef FloatMode mode
        save_float_mode(&mode)
        set_rounding(ROUND_NEAREST)
        while outcome == FINISHED and (resident.is_running or resident.next_claim < resident.end_claim):
            if not resident.is_running:
                resident.start(self._cluster_number(resident.next_claim))
                resident.next_claim += 1
            outcome = resident.run()
            finished += outcome == FINISHED
        restore_float_mode(&mode)
        cdef int64_t now = nanoseconds(False)
        if now > self.grid.deadline:
            store_flag(&self.grid.must_stop, True)
        lock(&self._lock)
        self._running -= 1
        self.clusters_done += finished
        self._era += finished
        if finished or outcome != STALLED:
            self.progressed_at = now
        if finished or outcome != STALLED or resident.side_effects() != side_effects:
            self.acted_at, self._quiet_turns = now, 0
        else:
            self._quiet_turns += 1
        self._stalled_turns = 0 if finished else self._stalled_turns + 1
        resident.stalled_in = self._era if outcome == STALLED else 0
        if outcome == STALLED and self.is_stressing:  # it may be waiting for a store that is hidden from it
            self.stress.log.forget()
        if outcome == HELD:
            resident.next, self._held = self._held, <void *>resident
            self._ask_for_residents(self.resident_count)
            self.resident_count -= 1
        elif outcome != FINISHED:
            self._suspend(resident)
        elif resident.is_stressed and not self.is_stressing:
            self.resident_count -= 1
        else:
            resident.next, self._idle = self._idle, <void *>resident
        unlock(&self._lock)

    cdef void _suspend(self, ResidentCluster resident) noexcept nogil:
        resident.next = NULL
        if self._first == NULL:
            self._first = <void *>resident
        else:
            (<ResidentCluster>self._last).next = <void *>resident
        self._last = <void *>resident
        self._suspended += 1
