"""Wraps each load, store and atomic, and decides by which of the memory model's rules it goes."""

from __future__ import annotations

from collections import defaultdict

from fakecuda._checker.instrument.plan import ACCESSES, Plan, Site, Wait, blocks_of, check_op, words_of
from fakecuda._checker.instrument.pointers import access_width, write_shift
from fakecuda._checker.instrument.speculation import Use
from fakecuda._checker.shadow.state import MAX_ELEMENTS, STRONG_MARK, Mode, Update
from fakecuda._ptx.ir import Effect, Kernel, Op, Preset, Register, Space

_STRONG_WORDS = {"relaxed", "acquire", "release", "mmio", "mbarrier"}
_UPDATES = {"atom.exch": Update.EXCHANGES, "atom.cas": Update.COMPARES, "and": Update.MASKS}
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
        self._seeds = _seeds_of_swaps(kernel, self._writers) | _peeks(kernel)
        self._copy_starts = _starts_of_copies(kernel, self._writers)
        self._marks: dict[int, int] = {}

    def wrap(self, op: Op) -> list[Op]:
        return self.late_reads.pop(op, []) + self._wrap(op)

    def _wrap(self, op: Op) -> list[Op]:
        if op.kind in ("allocation.malloc", "allocation.free"):
            return [check_op(op.kind.partition(".")[2], op, self._plan.add_site(op)), op]
        if store := self._copy_starts.get(op):
            index = self._plan.add_site(store)
            self._describe(self._plan.sites[index], store)
            return [op, check_op("begin_copy", op, index, 0, access_width(store), sources=op.results)]
        if op.kind not in ACCESSES:
            return [op]
        index = self._plan.add_site(op)
        self._describe(self._plan.sites[index], op)
        space, offset, *rest = op.arguments
        alignment = op.arguments[4] if op.kind == "atomic" else access_width(op)
        wrapper = check_op(op.kind.partition("_")[0], op, index, offset, alignment, sources=op.sources[:1])
        if op in self._speculations:
            self._plan.sites[index].read_elements = 0
            for use in self._speculations[op]:
                sources = [op.sources[0], use.guard or self._kernel.constant(1, 1)]
                self.late_reads[use.op].append(check_op("read", op, *wrapper.arguments, use.sense, sources=sources))
        if space != Space.GLOBAL:
            op.sources[0], op.arguments = Register(op.sources[0].bits), (space, 0, *rest)
            wrapper.results = op.sources[:1]
        return [wrapper, op]

    def _describe(self, site: Site, op: Op) -> None:
        plan, values = self._plan, op.sources[1:]
        site.space, site.size = op.arguments[0], min(op.arguments[2], 8)
        site.count = access_width(op) // site.size
        site.mode = self._mode(op)
        site.is_signed = op.kind == "load" and any(op.arguments[3:4])
        site.acquires = (
            site.mode is not Mode.PLAIN_READ and op not in self._seeds and bool(self._read.intersection(op.results))
        )
        if op.kind.startswith("atomic"):
            site.update, values = _update(op), values[::-1]
            # Under -G each atomic is a function, and the loads that go with it cannot be told from others.
            site.allows_peeks = op in self._in_callees and bool({"cas", "min", "max"}.intersection(words_of(op)))
        site.is_in_wait = op in self._waiting_ops
        site.may_keep = site.mode is Mode.PLAIN_WRITE and _may_keep(op, self._writers)
        # The compiler widens the loads of some fields of a struct to all of them.
        site.read_elements = sum(1 << index for index, result in enumerate(op.results) if result in self._read)
        site.address_slot = plan.slot(op.sources[0])
        site.result_slots, site.value_slots = self._slots(op.results), self._slots(values)
        if site.mode >= Mode.PLAIN_WRITE and site.space in (Space.SHARED, Space.GENERIC):
            plan.shared_shift = min(plan.shared_shift, write_shift(op))
        if site.space in (Space.GLOBAL, Space.GENERIC):
            plan.has_block_atomics |= site.mode is Mode.BLOCK_ATOMIC
            self._mark(site, op)

    def _slots(self, registers: list[Register]) -> list[int]:
        return [self._plan.slot(register) for register in registers] + [0] * (MAX_ELEMENTS - len(registers))

    def _mode(self, op: Op) -> Mode:
        words = words_of(op)
        is_strong, is_volatile = bool(_STRONG_WORDS.intersection(words)) and "init" not in words, "volatile" in words
        if op.kind == "store":
            is_strong &= words[0] != "cp"
            return Mode.STRONG_WRITE if is_strong else Mode.VOLATILE_WRITE if is_volatile else Mode.PLAIN_WRITE
        if op.kind != "load":
            return Mode.BLOCK_ATOMIC if "cta" in words else Mode.ATOMIC
        if is_strong or op in self._seeds:
            return Mode.STRONG_READ
        if op.effect is Effect.OBSERVES and op in self._waiting_ops:
            return Mode.POLLING_READ
        return Mode.VOLATILE_READ if is_volatile else Mode.PLAIN_READ

    def _mark(self, site: Site, op: Op) -> None:
        """A footprint has a byte for each byte, so a kernel's later lines share the last mark."""
        line = self._marks.setdefault(site.place, min(len(self._marks) + 1, STRONG_MARK - 1))
        is_strong = site.mode in (Mode.POLLING_READ, Mode.STRONG_READ) or site.mode >= Mode.STRONG_WRITE
        site.mark = line + STRONG_MARK * is_strong
        if line < STRONG_MARK - 1:
            self._plan.marked_sites[site.mark] = site
        if op.kind == "store" and not is_strong:
            constant = _stored_constant(op, self._writers)
            if self._plan.marked_constants.setdefault(site.mark, constant) != constant:
                self._plan.marked_constants[site.mark] = None


def _update(op: Op) -> Update:
    if op.entry is None:  # 16 bytes, whose halves are not followed
        return Update.EXCHANGES
    return _UPDATES.get(op.entry.name.rpartition(".")[0], Update.COMPUTES)


def _seeds_of_swaps(kernel: Kernel, writers: _Writers) -> set[Op]:
    """The loads that guess a word's value for a compare-and-swap, which then corrects the guess."""
    swaps = [op for op in kernel.ops() if op.kind.startswith("atomic") and "cas" in words_of(op)]
    words = {(op.sources[0], op.arguments[1]) for op in swaps}
    found = {op for op in kernel.ops() if op.kind == "load" and (op.sources[0], op.arguments[1]) in words}
    pending, seen = [op.sources[1] for op in swaps], set()
    while pending:
        for op in writers[pending.pop()]:
            if op.kind == "lanes" and op not in seen:
                seen.add(op)
                pending += op.sources
            elif op.kind == "load":
                found.add(op)
    return {op for op in found if op.effect is not Effect.OBSERVES}


def _peeks(kernel: Kernel) -> set[Op]:
    """The loads that come before an atomicMin or atomicMax of their word, to skip it. A stale value only costs time."""
    loads: defaultdict[object, list[Op]] = defaultdict(list)
    found = set()
    for op in kernel.ops():
        if op.kind == "load" and op.effect is not Effect.OBSERVES:
            loads[op.sources[0], op.arguments[1]].append(op)
        elif op.kind == "atomic" and {"min", "max"}.intersection(words_of(op)):
            found.update(loads[op.sources[0], op.arguments[1]])
    return found


def _may_keep(store: Op, writers: _Writers) -> bool:
    """As in `d[i] = min(d[i], other)`, which is a conditional store written without a branch."""
    choices = writers[store.sources[1]] if len(store.sources) == 2 else []
    return any(
        load.kind == "load" and (load.sources[0], load.arguments[1]) == (store.sources[0], store.arguments[1])
        for choice in choices
        if choice.kind == "lanes" and choice.entry and choice.entry.name.startswith(("min.", "max.", "selp."))
        for source in choice.sources
        for load in writers[source]
    )


def _stored_constant(store: Op, writers: _Writers) -> tuple[int, int] | None:
    value, *others = store.sources[1:]
    if len(writers[value]) == 1 and (entry := writers[value][0].entry) and entry.name.startswith("mov."):
        value = writers[value][0].sources[0]
    return (store.arguments[2], value.value) if value.preset is Preset.CONSTANT and not others else None


def _starts_of_copies(kernel: Kernel, writers: _Writers) -> dict[Op, Op]:
    """A cp.async stores at its wait, but may do so from where it notes its address. For each such place, the store."""
    stores = [op for op in kernel.ops() if op.kind == "store" and {"cp", "ca", "cg"} & set(words_of(op)) > {"cp"}]
    return {start: op for op in stores for start in writers[op.sources[0]] if words_of(start) == words_of(op)}
