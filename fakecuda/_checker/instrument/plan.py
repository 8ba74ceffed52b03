"""What instrumenting a kernel has found out, for the handlers and for explaining what they see."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import NamedTuple

from fakecuda._checker.instrument import checks
from fakecuda._checker.shadow.state import MAX_ELEMENTS, NO_WRITES, STRONG_MARK, Mode, Update
from fakecuda._ptx.ir import (
    Atomic,
    AtomicOperation,
    Barrier,
    BasicBlock,
    ClusterWait,
    Compute,
    Hasten,
    Kernel,
    Op,
    Register,
    Routine,
)
from fakecuda._ptx.syntax import Site as PtxSite
from fakecuda._ptx.syntax import Statement

_WAITS = (Barrier, ClusterWait, Hasten)
StoredConstant = tuple[int, int | str]  # the size, and the value or the symbol whose address it is


class Site:
    """An instruction that is watched. The handlers' struct of this name takes its fields from the attributes."""

    def __init__(self, op: Op | None, place: int, *other_places: int) -> None:
        self.op = op
        self.place, self.other_places = place, other_places
        self.mode, self.update = Mode.PLAIN_READ, Update.COMPUTES
        self.space = self.size = self.count = self.address_slot = self.mark = self.read_elements = 0
        self.is_signed = self.acquires = self.allows_peeks = self.may_keep = self.is_in_wait = False
        self.is_async = self.uses_async_proxy = self.feeds_collective = self.yields_mark = False
        self.parameter: int | None = None  # the offset of the one that it goes through, if the plan has `pointers`
        self.result_slots = self.value_slots = [0] * MAX_ELEMENTS


class Window(NamedTuple):
    """A shared or local array."""

    name: str
    offset: int
    size: int  # 0 for dynamic shared memory
    routine: int = 0  # whose frame the offset is in


class WriteTarget(NamedTuple):
    """What the address of a global store is computed from."""

    parameters: frozenset[int]  # their offsets
    symbols: frozenset[str]  # of the module's variables
    addresses: frozenset[int]  # literal ones
    may_be_anywhere: bool


class Pointer(NamedTuple):
    """A parameter of the kernel."""

    name: str
    is_restricted: bool


class Wait:
    """A loop that may wait for another thread."""

    def __init__(self, blocks: list[BasicBlock]) -> None:
        self.ops = [op for block in blocks for op in block.all_ops()]
        self.positions = {op.statement.site for op in self.ops if op.statement}
        self.reads = [op for op in self.ops if op.observes]
        self.exits = [block.end for block in blocks if not set(block.successors) <= set(blocks)]
        self.is_retry = self._swaps_what_it_read()

    def _swaps_what_it_read(self) -> bool:
        """Such a loop makes an atomic update of its own, and waits for no flag or lock."""
        read = {result for op in self.reads for result in op.results}
        computes = [op for op in self.ops if isinstance(op, Compute)]
        while new := {result for op in computes if read.intersection(op.sources) for result in op.results} - read:
            read |= new
        swaps = [op for op in self.reads if isinstance(op, Atomic) and op.operation is AtomicOperation.CAS]
        return any(read.intersection(swap.values) for swap in swaps)


class Plan:
    def __init__(self, place_of: Callable[[Statement | None], int]) -> None:
        self._place_of = place_of
        self.sites = [Site(None, 0)]
        self.windows = [Window("", 0, 0)]
        self.slots: dict[Register, int] = {}  # of the registers that may be undefined
        self.routine_count = 1
        self.shared_shift = NO_WRITES
        self.write_targets: dict[WriteTarget, int] = {}  # with the log2 of the narrowest store
        self.marked_sites: dict[int, Site] = {}
        self.marked_constants: dict[int, StoredConstant | None] = {}  # what all its stores write
        self.stand_ins: dict[Op, list[Statement]] = {}
        self.routines: list[Routine] = []
        self.waits: list[Wait] = []
        self.has_releases = self.has_block_atomics = self.has_asynchrony = self.maps_shared = False
        self.is_triton = False
        self.uses_grid_barrier = False
        self.pointers: dict[int, Pointer] = {}  # by their offsets, if any of them is `__restrict__`
        self._marks: dict[tuple[int, int | None], int] = {}

    @property
    def polls(self) -> bool:
        return bool(self.waits)

    @property
    def slot_count(self) -> int:
        return len(self.slots) + 1

    def slot(self, register: Register) -> int:
        return self.slots.get(register, 0)

    def site_of(self, op: Op) -> Site:
        places = [self._place_of(statement) for statement in self.stand_ins.get(op, ())]
        return Site(op, *places or [self._place_of(op.statement)])

    def add_site(self, op: Op) -> int:
        self.sites.append(self.site_of(op))
        return len(self.sites) - 1

    def give_mark(self, site: Site) -> None:
        """A footprint has a byte for each byte, so a kernel's later lines share the last mark."""
        line = self._marks.setdefault((site.place, site.parameter), min(len(self._marks) + 1, STRONG_MARK - 1))
        is_strong = site.mode in (Mode.POLLING_READ, Mode.STRONG_READ) or site.mode >= Mode.STRONG_WRITE
        site.mark = line + STRONG_MARK * is_strong
        if line < STRONG_MARK - 1:
            self.marked_sites[site.mark] = site

    def calls_of(self, op: Op) -> list[Op]:
        """Those of the function that holds the operation."""
        owners = [routine for routine in self.routines if op in routine.ops()]
        return [block.end for routine in self.routines for block in routine.blocks if block.callee in owners]

    def calls_towards(self, op: Op) -> list[Op]:
        """All by which a thread can get from the kernel to the operation."""
        found = self.calls_of(op)
        for call in found:
            found += [outer for outer in self.calls_of(call) if outer not in found]
        return found

    def op_at(self, position: PtxSite) -> Op | None:
        ops = (op for routine in self.routines for op in routine.ops() if not isinstance(op, checks.Check))
        return next((op for op in ops if op.statement and op.statement.site == position), None)

    def leads_to(self, first: Site, second: Site) -> bool:
        """Whether a thread can get from the block of one to that of the other, within a function."""
        pending = [block for routine in self.routines for block in routine.blocks if first.op in block.ops]
        reached = set(pending)
        while pending:
            new = set(pending.pop().successors) - reached
            reached |= new
            pending += new
        return any(second.op in block.ops for block in reached)

    def leads_freely_to(self, first: Site, second: Site) -> bool:
        """Whether a thread can get from one to the other within a function, and wait for no other warp on the way."""
        return second.op in self.freely_after(first.op)

    def freely_after(self, first: Op | None) -> set[Op]:
        """All that a thread can get to in that way."""
        blocks = [block for routine in self.routines for block in routine.blocks if first in block.ops]
        pending = [(block, block.ops.index(op) + 1) for block in blocks for op in block.ops if op is first]
        reached: set[BasicBlock] = set()
        found: set[Op] = set()
        while pending:
            block, start = pending.pop()
            for op in block.ops[start:]:
                found.add(op)
                if isinstance(op, _WAITS):
                    break
            else:
                pending += [(successor, 0) for successor in set(block.successors) - reached]
                reached.update(block.successors)
        return found

    @cached_property
    def intervals(self) -> list[set[Op]]:
        """For the start of each function, and for each barrier, what runs from there to the next barrier."""
        starts: list[Op] = [op for routine in self.routines for op in routine.ops() if isinstance(op, _WAITS)]
        starts += [op for routine in self.routines for op in routine.blocks[0].ops[:1]]
        return [self.freely_after(start) for start in starts]


def blocks_of(kernel: Kernel) -> list[BasicBlock]:
    return [block for routine in kernel.routines for block in routine.blocks]


def rewrite(kernel: Kernel, replace: Callable[[Op], Iterable[Op]]) -> None:
    for block in blocks_of(kernel):
        block.ops = [new for op in block.ops for new in replace(op)]
