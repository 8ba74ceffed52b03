"""A decoded kernel, as flat records that hold their handlers."""

cimport cython
from libc.string cimport memcpy

from array import array
from importlib import import_module

from fakecuda._executor.buffers cimport allocate
from fakecuda._executor.cpu cimport current_level
from fakecuda._executor.instructions.access cimport specialise_access
from fakecuda._executor.instructions.addressing cimport SPACE
from fakecuda._executor.instructions.affine cimport add_affine_rule
from fakecuda._executor.instructions.arithmetic cimport set_lane_handler
from fakecuda._executor.native cimport LaneFunction
from fakecuda._executor.state.grid cimport GLOBAL
from fakecuda._executor.state.group cimport SITES
from fakecuda._executor.state.handlers cimport find_handler

from fakecuda._executor.asynchrony import bulk_copies, copies  # no-cython-lint: they register handlers
from fakecuda._executor.instructions import allocation as _allocation, atomics, barriers  # no-cython-lint
from fakecuda._executor.instructions import clusters, collectives, control, matrices, printing, stack  # no-cython-lint
from fakecuda._executor.textures import fetches, surfaces  # no-cython-lint
from fakecuda._executor.state.stress_history import StressHistory

_ACCESSES = ("load", "spaced_load", "store", "atomic")  # the handlers that remember the range they last used


@cython.final
cdef class Program:
    def __init__(self, listing, addresses, bint optimise):
        self.simd = current_level()
        self.shared_bytes, self.local_bytes = listing.shared_bytes, listing.local_bytes
        self.stack_factor, self.has_dynamic_stack = listing.stack_factor, listing.stack_factor > 0
        self.parameter_bytes, self.barriers = listing.parameter_bytes, listing.barriers
        self.polls, self.uses_heap, self.maps_shared = listing.polls, listing.uses_heap, listing.maps_shared
        self.has_loops = self.has_dynamic_stack or listing.has_loops
        self.sites = [record.site for record in listing.records]
        self.roles = listing.race_roles
        self.history = StressHistory(listing.reads_after_a_ticket)
        self._load_slots(listing.relocated_slots(addresses))
        self._load_records(listing, optimise)

    cdef _load_slots(self, slots):
        cdef uint32_t index, words = 0
        self.slot_count = len(slots)
        self._slot_storage = allocate(self.slot_count * sizeof(Slot))
        self.slots = <Slot *>&self._slot_storage[0]
        for index, slot in enumerate(slots):
            preset = NONE if slot.preset is None else slot.preset
            self.slots[index] = Slot(slot.value, slot.live_bit, preset, slot.bits // 8)
            if slot.preset is None:
                words += slot.bits // 32
        self.register_count = min(words + 4, 255U)

    cdef _load_records(self, listing, bint optimise):
        cdef const LaneFunction *function
        cdef Record *record
        cdef uint32_t index, position, accesses = 0
        cdef list operands = [], starts = []
        for index, listed in enumerate(listing.records):
            starts.append(len(operands))
            operands += listed.results + listed.sources
            operands += [(target - index) & 0xFFFFFFFF for target in listed.targets]
        self._operands = array("I", operands + [0])
        self.record_count = len(listing.records)
        self._record_storage = allocate(self.record_count * sizeof(Record))
        self.records = <Record *>&self._record_storage[0]
        self.entry = self.records + <uint32_t>listing.entry
        for index, listed in enumerate(listing.records):
            record = &self.records[index]
            record.operands = &self._operands[<uint32_t>starts[index]]
            record.result_count, record.source_count = len(listed.results), len(listed.sources)
            record.result, record.live_bits = record.operands[0], listed.live_bits
            record.target_count = len(listed.targets)
            for position in range(min(record.source_count, 4U)):
                record.sources[position] = record.operands[record.result_count + position]
            for position, argument in enumerate(listed.arguments[:6]):
                record.arguments[position] = argument
            if record.target_count:
                record.target = self.records + <uint32_t>listed.targets[0]
            if listed.entry is not None:
                function = self.simd.lane_function(listed.entry.number)
                record.scalar, record.loop = function.scalar, function.loop
            if listed.handler != "lanes":
                if listed.handler.startswith("hopper."):
                    import_module(f"fakecuda._executor.{listed.handler.rpartition('.')[0]}")
                record.handler = find_handler(listed.handler)
                specialise_access(record)
                self.launches_dependents |= listed.handler == "dependents.launch"
                if listed.handler in _ACCESSES and record.arguments[SPACE] <= GLOBAL:
                    record.site, accesses = accesses % SITES, accesses + 1
                continue
            set_lane_handler(record, function)
            if optimise:
                add_affine_rule(record, listed.entry.name)

    cdef Program copy(self):
        """Enough of it for a resident to run, with handlers that may be replaced."""
        cdef Program other = Program.__new__(Program)
        cdef Record *record
        cdef uint32_t index
        other.simd, other.polls, other.sites = self.simd, self.polls, self.sites
        other.slots, other.slot_count, other._slot_storage = self.slots, self.slot_count, self._slot_storage
        other.record_count, other._operands = self.record_count, self._operands
        other._record_storage = allocate(self.record_count * sizeof(Record))
        other.records = <Record *>&other._record_storage[0]
        other.entry = other.records + (self.entry - self.records)
        memcpy(other.records, self.records, self.record_count * sizeof(Record))
        for index in range(self.record_count):
            record = &other.records[index]
            if record.target != NULL:
                record.target = other.records + (record.target - self.records)
        return other

    cdef site_of(self, const Record *record):
        if not self.records <= record < self.records + self.record_count:
            return self.watched.site_of(record)
        return self.sites[record - self.records]
