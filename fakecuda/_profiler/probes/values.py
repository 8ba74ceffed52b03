"""What ptxas can tell about a register's values without running the kernel."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property

from fakecuda._ptx.ir import Compute, Kernel, Load, Op, Preset, Register, Relocation, Space

WIDEST = 16  # bytes of an access
_INTEGERS = {"pred", *(f"{kind}{bits}" for kind in "sub" for bits in (32, 64))}


def integer_operation(op: Op) -> str | None:
    """Such as "add", if the operation is on whole registers of integers and gives the low bits of its result."""
    if not isinstance(op, Compute) or ".hi" in op.entry.name:
        return None
    return op.entry.name.partition(".")[0] if _INTEGERS.issuperset((op.entry.result, *op.entry.sources)) else None


class Values:
    """Each analysis is made when it is first needed."""

    def __init__(self, kernel: Kernel) -> None:
        self._ops = kernel.ops()
        self.shared_addresses = set(kernel.shared_addresses.values())

    def alignment(self, register: Register) -> int:
        """A power of two that it is always a multiple of."""
        return self._alignment_in(self._alignments, register)

    def is_uniform(self, register: Register) -> bool:
        """Whether all lanes of a warp hold the same value."""
        return _is_uniform_in(self._uniformity, register)

    def is_read(self, register: Register) -> bool:
        return register in self._read

    @cached_property
    def _read(self) -> set[Register]:
        return {source for op in self._ops for source in op.sources}

    @cached_property
    def _alignments(self) -> dict[Register, int]:
        return self._settle(WIDEST, self._result_alignment)

    @cached_property
    def _uniformity(self) -> dict[Register, int]:
        return self._settle(True, _has_uniform_result)

    def _settle(self, best: int, of_result: Callable[[dict[Register, int], Op], int]) -> dict[Register, int]:
        """Starting from the best case lets a register that a loop updates keep its property."""
        known = {result: best for op in self._ops for result in op.results}
        has_changed = True
        while has_changed:
            has_changed = False
            for op in self._ops:
                for result in op.results:
                    if (value := of_result(known, op)) < known[result]:
                        known[result], has_changed = value, True
        return known

    def _alignment_in(self, known: dict[Register, int], register: Register) -> int:
        if register in self.shared_addresses or isinstance(register, Relocation):  # ptxas and the loader place these
            return WIDEST
        value = register.value | WIDEST if register.preset is Preset.CONSTANT else known.get(register, 1)
        return value & -value

    def _result_alignment(self, known: dict[Register, int], op: Op) -> int:
        sources = [self._alignment_in(known, source) for source in op.sources]
        match integer_operation(op):
            case "mov" | "cvt" | "add" | "sub" | "neg" | "or" | "xor" | "selp":
                return min(sources[:2])
            case "and":
                return max(sources)
            case "mul" | "mad":
                return min([sources[0] * sources[1], *sources[2:]])
            case "shl" if op.sources[1].preset is Preset.CONSTANT:
                return sources[0] << min(op.sources[1].value, WIDEST)
        return 1


def _is_uniform_in(known: dict[Register, int], register: Register) -> bool:
    return bool(known.get(register, register.preset not in (None, Preset.THREAD_INDEX)))


def _has_uniform_result(known: dict[Register, int], op: Op) -> bool:
    depends_on_sources = isinstance(op, Compute) or (isinstance(op, Load) and op.space in (Space.GLOBAL, Space.SHARED))
    return depends_on_sources and all(_is_uniform_in(known, source) for source in op.sources)
