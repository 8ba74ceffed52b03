"""Folds index arithmetic into the accesses and the sums that use it, within each block."""

from __future__ import annotations

from collections import Counter

from fakecuda._ptx.analysis.uses import count_reads, count_writes
from fakecuda._ptx.ir import Access, Atomic, Compute, Kernel, Op, Register, Routine, Space, is_number
from fakecuda._ptx.passes.copies import remove_unused
from fakecuda._ptx.table import entry_named

_LARGEST_SCALE = 1 << 12
_SUMS = {"add.s32", "add.u32", "add.s64", "add.u64"}
_PRODUCT_SUMS = {
    **{f"mul.lo.{t}": f"mad.lo.{t}" for t in ("s32", "u32", "s64", "u64")},
    **{f"mul.wide.{t}": f"mad.wide.{t}" for t in ("s32", "u32")},
}


def fold_indices(kernel: Kernel, routine: Routine) -> None:
    writes = count_writes(routine)
    for rewrite in (_Folder.into_access, _Folder.into_sum):
        folder = _Folder(kernel, count_reads(routine), writes)
        for block in routine.blocks:
            folder.start_block(block.loop_depth)
            for op in block.ops:
                rewrite(folder, op)
                folder.note(op)
        remove_unused(routine)


class _Folder:
    def __init__(self, kernel: Kernel, reads: Counter[Register], writes: Counter[Register]) -> None:
        self._kernel, self._reads, self._writes = kernel, reads, writes
        self._written_at: dict[Register, tuple[int, Op]] = {}
        self._time = self._block_start = 0
        self._in_loop = False
        self._stable: set[Register] = set()  # written once, outside any loop

    def start_block(self, loop_depth: int) -> None:
        self._block_start, self._in_loop = self._time, loop_depth > 0

    def note(self, op: Op) -> None:
        self._time += 1
        for result in op.results:
            self._written_at[result] = self._time, op
            if not self._in_loop and self._writes[result] == 1 and not result.is_linkage:
                self._stable.add(result)

    def _definition(self, register: Register) -> Op | None:
        """The operation that computed `register`, if it would compute the same here."""
        time, op = self._written_at.get(register, (0, None))
        if op is None:
            return None
        if time > self._block_start:
            return op if all(self._written_at.get(source, (0,))[0] < time for source in op.sources) else None
        is_fixed = all(source.preset is not None or source in self._stable for source in op.sources)
        return op if is_fixed and register in self._stable else None

    def _constant(self, register: Register) -> int:
        return register.value if is_number(register) else 0

    def _scaled_index(self, register: Register) -> tuple[Register, int] | None:
        """A 32-bit register and its factor, which is negative if the register is signed."""
        op, factor = self._definition(register), 1
        if op and op.computes == "shl.b64" and 0 < self._constant(op.sources[1]) < 32:
            factor = 1 << op.sources[1].value
            op = self._definition(op.sources[0])
        if op is None:
            return None
        if op.computes in ("mul.wide.s32", "mul.wide.u32"):
            factor *= self._constant(op.sources[1])
        elif op.computes not in ("cvt.s64.s32", "cvt.u64.u32"):
            return None
        if not 0 < factor <= _LARGEST_SCALE:
            return None
        return op.sources[0], -factor if op.computes.endswith("s32") else factor

    def into_access(self, op: Op) -> None:
        """base + index * size, in 64 bits in every lane, becomes part of a global access."""
        if not isinstance(op, Access) or op.space not in (Space.GLOBAL, Space.GENERIC):
            return
        if isinstance(op, Atomic) and op.is_128_bit:
            return
        total = self._definition(op.address)
        if total is None or total.computes not in _SUMS:
            return
        for base, offset in (total.sources, total.sources[::-1]):
            # Only a base that is the same in all lanes gains from it.
            if base.preset is not None and (found := self._scaled_index(offset)):
                index, scale = found
                op.sources, op.scale = [base, *op.values, index], scale
                return

    def into_sum(self, op: Op) -> None:
        """A product or a shift that only one sum reads makes that sum a multiply-add."""
        if not isinstance(op, Compute) or op.entry.name not in _SUMS:
            return
        for term, other in (op.sources, op.sources[::-1]):
            is_local = self._written_at.get(term, (0,))[0] > self._block_start
            product = self._definition(term) if is_local and self._reads[term] == 1 else None
            if product and product.computes in _PRODUCT_SUMS:
                op.entry, op.sources = entry_named(_PRODUCT_SUMS[product.computes]), [*product.sources, other]
                return
            if product and product.computes == "shl.b32" and 0 < self._constant(product.sources[1]) < 32:
                factor = self._kernel.constant(32, 1 << product.sources[1].value)
                op.entry, op.sources = entry_named("mad.lo.s32"), [product.sources[0], factor, other]
                return
