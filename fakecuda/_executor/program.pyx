"""A decoded kernel, as flat records that hold their handlers."""

cimport cython
from libc.string cimport memcpy

from array import array

from fakecuda._executor.buffers cimport allocate
from fakecuda._executor.cpu cimport current_level
from fakecuda._executor.instructions.access cimport specialise_access
from fakecuda._executor.instructions.affine cimport add_affine_rule
from fakecuda._executor.instructions.arithmetic cimport set_lane_handler
from fakecuda._executor.native cimport LaneFunction
from fakecuda._executor.state.grid cimport GLOBAL
from fakecuda._executor.state.group cimport SITES
from fakecuda._executor.state.handlers cimport find_handler

from fakecuda._executor.instructions import allocation as _allocation, atomics, barriers  # no-cython-lint: handlers
from fakecuda._executor.instructions import collectives, control, matrices, printing, stack  # no-cython-lint
from fakecuda._executor.textures import fetches, surfaces  # no-cython-lint
from fakecuda._executor.state.stress_history import StressHistory
from fakecuda._ptx.interpreter.hazards import race_roles, reads_after_a_ticket


@cython.final
cdef class Program:
    def __init__(self, listing, bint optimise):
        kernel = listing.kernel
        self.simd = current_level()
        self.shared_bytes, self.local_bytes = kernel.shared_bytes, kernel.local_bytes
        self.stack_factor, self.has_dynamic_stack = kernel.stack_factor, kernel.stack_factor > 0
        self.parameter_bytes = kernel.main.function.parameter_bytes
        self.statements = [record.op.statement for record in listing.records]
        kinds = {record.op.kind for record in listing.records}
        self.polls = "poll" in kinds
        self.uses_heap = any([kind.startswith("allocation.") for kind in kinds])
        self.has_loops = self.has_dynamic_stack or any([routine.loops for routine in kernel.routines])
        ops = [record.op for record in listing.records]
        self.roles = race_roles(ops, self.polls)
        self.history = StressHistory(reads_after_a_ticket(ops, self.roles))
        self._load_slots(listing.allocation)
        self._load_records(listing, optimise)

    cdef _load_slots(self, allocation):
        cdef uint32_t index, words = 0
        self.slot_count = len(allocation.slots)
        self._slot_storage = allocate(self.slot_count * sizeof(Slot))
        self.slots = <Slot *>&self._slot_storage[0]
        for index, register in enumerate(allocation.slots):
            preset = NONE if register.preset is None else register.preset
            self.slots[index] = Slot(register.value, allocation.slot_bits[index], preset, register.bits // 8)
            if register.preset is None:
                words += register.bits // 32
        self.register_count = min(words + 4, 255U)

    cdef _load_records(self, listing, bint optimise):
        cdef dict slot_of = listing.allocation.slot_of
        cdef const LaneFunction *function
        cdef Record *record
        cdef uint32_t index, position, accesses = 0
        cdef list operands = [], starts = []
        for index, (op, targets, _) in enumerate(listing.records):
            starts.append(len(operands))
            operands += [slot_of[register] for register in op.results + op.sources]
            operands += [(target - index) & 0xFFFFFFFF for target in targets]
        self._operands = array("I", operands + [0])
        self.record_count = len(listing.records)
        self._record_storage = allocate(self.record_count * sizeof(Record))
        self.records = <Record *>&self._record_storage[0]
        self.entry = self.records + <uint32_t>listing.entry
        for index, (op, targets, live_bits) in enumerate(listing.records):
            record = &self.records[index]
            record.operands = &self._operands[<uint32_t>starts[index]]
            record.result_count, record.source_count = len(op.results), len(op.sources)
            record.result, record.live_bits, record.target_count = record.operands[0], live_bits, len(targets)
            for position in range(min(record.source_count, 4U)):
                record.sources[position] = record.operands[record.result_count + position]
            for position, argument in enumerate(op.arguments[:6]):
                record.arguments[position] = argument
            if targets:
                record.target = self.records + <uint32_t>targets[0]
            if op.entry is not None:
                function = self.simd.lane_function(op.entry.number)
                record.scalar, record.loop = function.scalar, function.loop
            if op.kind != "lanes":
                record.handler = find_handler(op.kind)
                specialise_access(record)
                if op.kind in ("load", "spaced_load", "store", "atomic") and op.arguments[0] <= GLOBAL:
                    record.site, accesses = accesses % SITES, accesses + 1
                continue
            set_lane_handler(record, function)
            if optimise:
                add_affine_rule(record, op.entry.name)

    cdef Program copy(self):
        """Enough of it for a resident to run, with handlers that may be replaced."""
        cdef Program other = Program.__new__(Program)
        cdef Record *record
        cdef uint32_t index
        other.simd, other.polls, other.statements = self.simd, self.polls, self.statements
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
        statement = self.statements[record - self.records]
        return statement.site if statement else None
