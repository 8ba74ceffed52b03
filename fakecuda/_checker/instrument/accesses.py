"""Wraps each load, store and atomic, and decides by which of the memory model's rules it goes."""

from __future__ import annotations

from collections import defaultdict

from fakecuda._checker.instrument import checks
from fakecuda._checker.instrument.plan import Plan, Site, StoredConstant, Wait, blocks_of
from fakecuda._checker.instrument.pointers import parameters_behind, write_shift
from fakecuda._checker.instrument.speculation import Use
from fakecuda._checker.shadow.state import MAX_ELEMENTS, STRONG_MARK, Mode, Update
from fakecuda._ptx.ir import (
    Access,
    Atomic,
    AtomicOperation,
    Compute,
    HeapCall,
    Kernel,
    Load,
    Malloc,
    Op,
    Order,
    Preset,
    Register,
    Relocation,
    Scope,
    Space,
    Store,
    WarpCollective,
    is_move,
)

_UPDATES = {
    AtomicOperation.EXCH: Update.EXCHANGES,
    AtomicOperation.CAS: Update.COMPARES,
    AtomicOperation.AND: Update.MASKS,
}
_EXTREMA = (AtomicOperation.MIN, AtomicOperation.MAX)
_WRAPPERS: dict[type[Access], type[checks.CheckAccess]] = {
    Load: checks.CheckLoad,
    Store: checks.CheckStore,
    Atomic: checks.CheckAtomic,
}
_Writers = defaultdict[Register, list[Op]]


def watch_accesses(plan: Plan, kernel: Kernel, speculations: dict[Op, list[Use]]) -> None:
    wrapper = _Wrapper(plan, kernel, speculations)
    for block in blocks_of(kernel):
        block.ops = [new for op in block.ops for new in wrapper.wrap(op)] + wrapper.late_reads.pop(block.end, [])


class _Wrapper:
    def __init__(self, plan: Plan, kernel: Kernel, speculations: dict[Op, list[Use]]) -> None:
        self._plan, self._kernel, self._speculations = plan, kernel, speculations
        self.late_reads: defaultdict[Op, list[Op]] = defaultdict(list)  # by the operation that they go before
        self._in_callees = set(kernel.ops()).difference(kernel.main.ops())
        loops = [loop for routine in kernel.routines for loop in routine.loops if loop.blocks[-1].polls]
        plan.waits = [Wait(loop.blocks) for loop in loops]
        self._waiting_ops = {op for wait in plan.waits for op in wait.ops}
        self._read = {source for op in kernel.ops() for source in op.sources}
        self._writers: _Writers = defaultdict(list)
        for op in kernel.ops():
            for result in op.results:
                self._writers[result].append(op)
        self._seeds = _seeds_of_swaps(kernel, self._writers) | _peeks(kernel, self._writers)
        # Before any access gets its checked address.
        self._keepers = {op for op in kernel.ops() if isinstance(op, Store) and _may_keep(op, self._writers)}
        exchanged = [op.value for op in kernel.ops() if isinstance(op, WarpCollective) and op.value]
        self._exchanged_loads = _loads_behind(exchanged, self._writers)
        self._parameters = parameters_behind(kernel, plan.pointers) if plan.pointers else {}
        self._written_parameters = {offset for op, offset in self._parameters.items() if not isinstance(op, Load)}

    def wrap(self, op: Op) -> list[Op]:
        wrapped = self._wrap(op)  # a load can be its own use
        return self.late_reads.pop(op, []) + wrapped

    def _wrap(self, op: Op) -> list[Op]:
        if isinstance(op, HeapCall):
            check = checks.CheckMalloc if isinstance(op, Malloc) else checks.CheckFree
            return [check(self._plan.add_site(op), statement=op.statement), op]
        if not isinstance(op, Access):
            return [op]
        index = self._add_site(op)
        alignment = op.alignment if isinstance(op, Atomic) else op.width
        wrapper = _WRAPPERS[type(op)](index, op.offset, alignment, sources=[op.address], statement=op.statement)
        if op in self._speculations:
            self._plan.sites[index].read_elements = 0
            for use in self._speculations[op]:
                sources = [op.address, use.guard or self._kernel.constant(1, 1)]
                read = checks.LateRead(index, op.offset, alignment, use.sense, sources=sources, statement=op.statement)
                self.late_reads[use.op].append(read)
        if op.space is not Space.GLOBAL:
            op.address, op.offset = Register(op.address.bits), 0
            wrapper.results = [op.address]
        return [wrapper, op]

    def _add_site(self, op: Access) -> int:
        index = self._plan.add_site(op)
        self._describe(self._plan.sites[index], op)
        return index

    def _describe(self, site: Site, op: Access) -> None:
        plan, values = self._plan, op.values
        site.space, site.size = op.space, min(op.size, 8)
        site.count = op.width // site.size
        site.mode = self._mode(op)
        site.is_signed = isinstance(op, Load) and op.is_signed
        site.acquires = (
            site.mode is not Mode.PLAIN_READ and op not in self._seeds and bool(self._read.intersection(op.results))
        )
        if isinstance(op, Atomic):
            site.update, values = _update(op), values[::-1]
            # Under -G each atomic is a function, and the loads that go with it cannot be told from others.
            site.allows_peeks = op in self._in_callees and op.operation in (AtomicOperation.CAS, *_EXTREMA)
        site.is_in_wait = op in self._waiting_ops
        site.may_keep = site.mode is Mode.PLAIN_WRITE and op in self._keepers
        site.feeds_collective = op in self._exchanged_loads
        # The compiler widens the loads of some fields of a struct to all of them.
        site.read_elements = sum(1 << index for index, result in enumerate(op.results) if result in self._read)
        site.address_slot = plan.slot(op.address)
        site.result_slots, site.value_slots = self._slots(op.results), self._slots(values)
        if site.mode >= Mode.PLAIN_WRITE and site.space in (Space.SHARED, Space.GENERIC):
            plan.shared_shift = min(plan.shared_shift, write_shift(op))
        if site.space in (Space.GLOBAL, Space.GENERIC):
            plan.has_block_atomics |= site.mode is Mode.BLOCK_ATOMIC
            self._mark(site, op)

    def _slots(self, registers: list[Register]) -> list[int]:
        return [self._plan.slot(register) for register in registers] + [0] * (MAX_ELEMENTS - len(registers))

    def _mode(self, op: Access) -> Mode:
        is_volatile = op.order is Order.VOLATILE
        if isinstance(op, Store):
            return Mode.STRONG_WRITE if op.is_strong else Mode.VOLATILE_WRITE if is_volatile else Mode.PLAIN_WRITE
        if isinstance(op, Atomic):
            return Mode.BLOCK_ATOMIC if op.scope is Scope.CTA else Mode.ATOMIC
        if op.is_strong or op in self._seeds:
            return Mode.STRONG_READ
        if op.observes and op in self._waiting_ops:
            return Mode.POLLING_READ
        return Mode.VOLATILE_READ if is_volatile else Mode.PLAIN_READ

    def _mark(self, site: Site, op: Access) -> None:
        site.parameter = self._parameters.get(op)
        # In `a[i] += b[i]`, it is the read through b that shows an overlap of the two.
        site.yields_mark = isinstance(op, Load) and site.parameter in self._written_parameters
        self._plan.give_mark(site)
        if isinstance(op, Store) and site.mark < STRONG_MARK:
            constant = _stored_constant(op, self._writers)
            if self._plan.marked_constants.setdefault(site.mark, constant) != constant:
                self._plan.marked_constants[site.mark] = None


def _update(op: Atomic) -> Update:
    if op.is_128_bit:  # its halves are not followed
        return Update.EXCHANGES
    return _UPDATES.get(op.operation, Update.COMPUTES)


def _place(op: Access, writers: _Writers) -> tuple[Register, int]:
    """Each access to shared memory narrows its address anew."""
    makers = writers[op.address]
    is_narrowed = len(makers) == 1 and makers[0].computes == "cvt.u32.u64"
    return makers[0].sources[0] if is_narrowed else op.address, op.offset


def _seeds_of_swaps(kernel: Kernel, writers: _Writers) -> set[Op]:
    """The loads that guess a word's value for a compare-and-swap, which then corrects the guess."""
    swaps = [op for op in kernel.ops() if isinstance(op, Atomic) and op.operation is AtomicOperation.CAS]
    words = {_place(op, writers) for op in swaps}
    found = {op for op in kernel.ops() if isinstance(op, Load) and _place(op, writers) in words}
    found |= _loads_behind([op.values[0] for op in swaps], writers)
    return {op for op in found if not op.observes}


def _loads_behind(registers: list[Register], writers: _Writers) -> set[Load]:
    """Those whose values the registers are computed from."""
    pending, seen, found = registers.copy(), set(), set()
    while pending:
        for op in writers[pending.pop()]:
            if isinstance(op, Compute) and op not in seen:
                seen.add(op)
                pending += op.sources
            elif isinstance(op, Load):
                found.add(op)
    return found


def _peeks(kernel: Kernel, writers: _Writers) -> set[Op]:
    """The loads that come before an atomicMin or atomicMax of their word, to skip it. A stale value only costs time."""
    loads: defaultdict[object, list[Op]] = defaultdict(list)
    found: set[Op] = set()
    for op in kernel.ops():
        if isinstance(op, Load) and not op.observes:
            loads[_place(op, writers)].append(op)
        elif isinstance(op, Atomic) and op.operation in _EXTREMA:
            found.update(loads[_place(op, writers)])
    return found


def _may_keep(store: Access, writers: _Writers) -> bool:
    """As in `d[i] = min(d[i], other)`, which is a conditional store written without a branch."""
    choices = writers[store.values[0]] if len(store.values) == 1 else []
    return any(
        isinstance(load, Load) and _place(load, writers) == _place(store, writers)
        for choice in choices
        if choice.computes.startswith(("min.", "max.", "selp."))
        for source in choice.sources
        for load in writers[source]
    )


def _stored_constant(store: Store, writers: _Writers) -> StoredConstant | None:
    value, *others = store.values
    if len(writers[value]) == 1 and is_move(writers[value][0]):
        (value,) = writers[value][0].sources
    if others or value.preset is not Preset.CONSTANT:
        return None
    return store.size, value.name if isinstance(value, Relocation) else value.value
