"""Adds the counting operations to a kernel. Each has a row of raw counters, of which a profile's are weighted sums."""

from __future__ import annotations

from collections import defaultdict
from typing import NamedTuple

from fakecuda._profiler.probes.accesses import Request, memory_requests
from fakecuda._profiler.probes.addresses import base_addresses
from fakecuda._profiler.probes.counting import Field
from fakecuda._profiler.probes.counts import (
    Count,
    CountAccess,
    CountBulkBytes,
    CountChoice,
    CountCondition,
    CountLanes,
    CountSomeAccesses,
)
from fakecuda._profiler.probes.flops import FlopFinder, Flops, matrix_flops
from fakecuda._profiler.probes.requests import Direction
from fakecuda._profiler.probes.values import Values
from fakecuda._ptx.ir import (
    BarrierOp,
    BasicBlock,
    Branch,
    BulkCopy,
    ClusterWait,
    Kernel,
    Op,
    Probe,
    Routine,
    Space,
    Switch,
    TensorCopy,
)
from fakecuda._ptx.syntax import Site, Statement

_SPLITS: dict[type[Op], type[Count]] = {Branch: CountCondition, Switch: CountChoice}
_CONCRETE_SPACES = (Space.GLOBAL, Space.SHARED, Space.LOCAL)
_VERBS = {Direction.LOAD: "load", Direction.STORE: "store"}
_UNITS = {
    Space.GLOBAL: {"requests": Field.WARPS, "sectors": Field.TRANSACTIONS, "bytes": Field.BYTES},
    Space.SHARED: {"requests": Field.WARPS, "bank_conflicts": Field.EXCESS},
    Space.LOCAL: {"requests": Field.WARPS, "sectors": Field.TRANSACTIONS},
}


class Term(NamedTuple):
    site: Site
    counter: str
    row: int
    field: Field
    weight: int = 1


class AccessRow(NamedTuple):
    site: Site
    space: Space
    verb: str
    width: int
    row: int


class _Mark(Probe):
    """Keeps a block that only jumps from being dropped, until the probes take its place."""


class Probes:
    """For one kernel. Every decoding of it gets the same rows."""

    def before_layout(self, kernel: Kernel) -> None:
        self.row_count = 0
        self.terms: list[Term] = []
        self.accesses: list[AccessRow] = []
        self._statements: dict[Op, list[Statement]] = {}
        seen: set[int] = set()  # a guarded instruction spans blocks, and belongs to the first
        for routine in kernel.routines:
            for block in routine.blocks:
                own = {id(op.statement): op.statement for op in block.all_ops() if op.statement}
                if new := [statement for identity, statement in own.items() if identity not in seen]:
                    seen.update(own)
                    block.ops.insert(0, mark := _Mark(statement=new[0]))
                    self._statements[mark] = new

    def after_layout(self, kernel: Kernel) -> None:
        values = Values(kernel)
        self._barriers = {
            op.statement.site
            for op in kernel.ops()
            if isinstance(op, BarrierOp | ClusterWait) and op.statement and op.statement.mnemonic != "wgmma"
        }
        for routine in kernel.routines:
            self._add_to_routine(routine, values)
        del self._statements, self._barriers

    def _add_to_routine(self, routine: Routine, values: Values) -> None:
        finder = FlopFinder(routine)
        bases = base_addresses(routine, values) if values.shared_addresses else {}
        for block in routine.blocks:
            statements = [statement for op in block.ops for statement in self._statements.get(op, ())]
            block.ops = [op for op in block.ops if not isinstance(op, _Mark)]
            self._ahead_of: defaultdict[Op, list[Op]] = defaultdict(list)
            for request in memory_requests(block, values, bases):
                self._count_request(request)
            for op, following in zip(block.ops, block.all_ops()[1:], strict=True):
                if isinstance(op, BulkCopy | TensorCopy) and op.statement:
                    row = self._insert(CountBulkBytes(self.row_count), following)
                    self.terms.append(Term(op.statement.site, "bulk_bytes", row, Field.BYTES))
            flops = list(finder.in_block(block))
            if statements or flops:
                row = self._count_lanes(block, statements)
                for each in flops:
                    self._count_flops(each, row)
            block.ops = [step for op in block.all_ops() for step in (*self._ahead_of[op], op)][:-1]

    def _insert(self, count: Count, before: Op, rows: int = 1) -> int:
        """`count` has the next free row, which is returned."""
        self.row_count += rows
        count.statement = before.statement
        self._ahead_of[before].append(count)
        return count.row

    def _count_lanes(self, block: BasicBlock, statements: list[Statement]) -> int:
        row = self._insert(CountLanes(self.row_count), block.all_ops()[0])
        for statement in statements:
            is_barrier = statement.site in self._barriers
            per_warp = {"instructions": 1, "barriers": is_barrier, "tensor_flops": matrix_flops(statement)}
            self.terms += [Term(statement.site, name, row, Field.WARPS, n) for name, n in per_warp.items() if n]
            self.terms.append(Term(statement.site, "thread_instructions", row, Field.THREADS))
        self._count_branch(block.end, row)
        return row

    def _count_branch(self, end: Op, block_row: int) -> None:
        """A guard on any other instruction is a branch only in the executor."""
        if type(end) in _SPLITS and end.statement and end.statement.mnemonic in ("bra", "brx", "ret", "exit"):
            row = self._insert(_SPLITS[type(end)](self.row_count, sources=end.sources.copy()), end)
            self.terms.append(Term(end.statement.site, "branches", block_row, Field.WARPS))
            self.terms.append(Term(end.statement.site, "divergent_branches", row, Field.EXCESS))

    def _count_flops(self, flops: Flops, block_row: int) -> None:
        assert flops.op.statement
        shares = [(block_row, 1)]
        if guard := flops.guard:
            holding = self._insert(CountCondition(self.row_count, sources=[guard.predicate]), guard.op)
            shares = [(holding, 1)] if guard.value else [(block_row, 1), (holding, -1)]
        for counter in ("flops",) if flops.precision == "single" else ("flops", f"{flops.precision}_flops"):
            self.terms += [
                Term(flops.op.statement.site, counter, row, Field.THREADS, sign * flops.each) for row, sign in shares
            ]

    def _count_request(self, request: Request) -> None:
        op, verb = request.op, _VERBS.get(request.direction, "atomic")
        assert op.statement
        spaces = _CONCRETE_SPACES if request.space is Space.GENERIC else (request.space,)
        sources = [request.address, *filter(None, [request.size])]
        kind = CountAccess if request.size is None else CountSomeAccesses
        count = kind(self.row_count, request.space, request.offset, request.width, request.direction, sources=sources)
        first = self._insert(count, op, rows=len(spaces))
        site = op.statement.site
        for row, space in enumerate(spaces, first):
            if (space, verb) == (Space.LOCAL, "atomic"):  # it faults
                continue
            self.accesses.append(AccessRow(site, space, verb, request.width, row))
            prefix = f"{space.name.lower()}_{verb}"
            for unit, field in _UNITS[space].items():
                is_by_word = (space, unit) == (Space.LOCAL, "requests")
                self.terms.append(Term(site, f"{prefix}_{unit}", row, field, max(request.width // 4 * is_by_word, 1)))
            if space is Space.SHARED:
                self.terms.append(Term(site, "shared_wavefronts", row, Field.TRANSACTIONS))
            if verb == "atomic":
                self.terms.append(Term(site, "atomics", row, Field.THREADS))
