"""Warps that run in lockstep, and how their lanes diverge and reconverge.

The active lanes are at one record. All others are parked in splits. The lanes at the lowest record run first, and
merge with any that they catch up with.
"""

cimport cython
from libc.string cimport memcpy, strncpy

from fakecuda._executor.native cimport claim_flag, mask_add, mask_clear, store_flag


@cython.final
cdef class Group:
    cdef Split *park(self, const Record *at, const Mask *mask, State state) noexcept nogil:
        """There is room for a split for each lane."""
        cdef Split *split
        cdef int index
        if state == READY or state == YIELDED:
            for index in range(self.split_count):
                split = &self.splits[index]
                if split.at == at and split.state == state:
                    mask_add(&split.mask, mask)
                    return split
        split = &self.splits[self.split_count]
        self.split_count += 1
        split.mask, split.state, split.at = mask[0], state, at
        self.kept |= at.live_bits
        if state == READY and at < self.stop:
            self.stop = at
        return split

    cdef void drop_split(self, int index) noexcept nogil:
        self.split_count -= 1
        if index != self.split_count:
            self.splits[index] = self.splits[self.split_count]

    cdef const Record *resume(self) noexcept nogil:
        """Make the ready lanes at the lowest record active, and return that record; NULL if none is ready."""
        cdef const Record *lowest = no_stop()
        cdef Split *split
        cdef int index
        for index in range(self.split_count):
            if self.splits[index].state == READY and self.splits[index].at < lowest:
                lowest = self.splits[index].at
        if lowest == no_stop():
            return NULL
        mask_clear(&self.active)
        self.stop, self.kept = no_stop(), 0
        for index in range(self.split_count - 1, -1, -1):
            split = &self.splits[index]
            if split.state == READY and split.at == lowest:
                mask_add(&self.active, &split.mask)
                self.drop_split(index)
                continue
            self.kept |= split.at.live_bits
            if split.state == READY and split.at < self.stop:
                self.stop = split.at
        return lowest

    cdef const Record *fail(self, const Record *record, int lane, int kind, const char *detail) noexcept nogil:
        """Stop the launch. Only its first fault is reported."""
        if claim_flag(&self.grid.has_fault):
            self.grid.fault.kind = kind
            self.grid.fault.record = record
            self.grid.fault.thread = self.first_thread + lane
            memcpy(self.grid.fault.block, self.block.index, sizeof(self.block.index))
            strncpy(self.grid.fault.detail, detail, sizeof(self.grid.fault.detail) - 1)
        store_flag(&self.grid.must_stop, True)
        return interrupted()
