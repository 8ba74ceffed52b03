"""Addresses as sums of unknown values, which shows when two of them are a constant distance apart."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from fakecuda._profiler.probes.values import WIDEST, Values, integer_operation
from fakecuda._ptx.analysis.uses import count_writes
from fakecuda._ptx.ir import BasicBlock, Load, Op, Preset, Register, Relocation, Routine, Store

_MOST_TERMS = 16


class _Unknown:
    """What a register held at some moment."""

    def __init__(self, alignment: int) -> None:
        self.alignment = alignment


class Sum(NamedTuple):
    terms: frozenset[tuple[_Unknown, int]] = frozenset()  # each with its factor
    constant: int = 0

    @property
    def alignment(self) -> int:
        """Of the terms alone."""
        return min([WIDEST, *(unknown.alignment * (factor & -factor) for unknown, factor in self.terms)])

    def plus(self, other: Sum) -> Sum:
        factors = Counter(dict(self.terms))
        factors.update(dict(other.terms))
        return Sum(frozenset(term for term in factors.items() if term[1]), self.constant + other.constant)

    def times(self, factor: int) -> Sum:
        return Sum(frozenset((unknown, own * factor) for unknown, own in self.terms if factor), self.constant * factor)


def base_addresses(routine: Routine, values: Values) -> Mapping[Op, Sum]:
    """For each load and store. An overflow is ignored, since shared memory is far too small for one."""
    writes = count_writes(routine)
    addresses: dict[Op, Sum] = {}
    sums: dict[tuple[Register, BasicBlock | None], Sum] = {}
    for block in routine.blocks:
        for op in block.ops:
            # Registers with several writers are followed within a block only.
            keys = {each: (each, block if writes[each] > 1 else None) for each in op.sources + op.results}
            for source in op.sources:
                if keys[source] not in sums:
                    sums[keys[source]] = _initial(source, values)
            sources = [sums[keys[source]] for source in op.sources]
            if isinstance(op, Load | Store):
                addresses[op] = sources[0]
            known = _result(op, sources)
            for result in op.results:
                sums[keys[result]] = known if known and len(known.terms) <= _MOST_TERMS else _initial(result, values)
    return addresses


def _initial(register: Register, values: Values) -> Sum:
    is_address = isinstance(register, Relocation) or register in values.shared_addresses
    if register.preset is Preset.CONSTANT and not is_address:
        sign = 1 << register.bits - 1
        return Sum(constant=(register.value ^ sign) - sign)
    return Sum(frozenset([(_Unknown(values.alignment(register)), 1)]))


def _result(op: Op, sources: list[Sum]) -> Sum | None:
    match integer_operation(op), sources:
        case "mov" | "cvt", [value]:
            return value
        case "add", [first, second]:
            return first.plus(second)
        case "sub", [first, second]:
            return first.plus(second.times(-1))
        case "mul" | "mad", [first, second, *addend] if not second.terms:
            return first.times(second.constant).plus(addend[0] if addend else Sum())
        case "shl", [value, shift] if not shift.terms and 0 <= shift.constant < 32:
            return value.times(1 << shift.constant)
        case "or", [value, bits] if not bits.terms and 0 <= bits.constant < value.alignment:
            return Sum(value.terms, value.constant | bits.constant)
    return None
