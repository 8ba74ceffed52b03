"""Fuses each mul with the add and sub that use it, where ptxas would.

None of them may name a rounding mode, and all or none have .ftz. A product is fused only if sums are all that use it,
directly or through mov and neg. They must be in its own basic block, unless a factor is a constant.
"""

from __future__ import annotations

import re
from functools import lru_cache
from typing import NamedTuple

from fakecuda._ptx.analysis.liveness import Liveness
from fakecuda._ptx.analysis.uses import count_writes
from fakecuda._ptx.ir import BasicBlock, Compute, Op, Register, Routine, is_move
from fakecuda._ptx.passes.constants import Constants
from fakecuda._ptx.passes.copies import remove_unused
from fakecuda._ptx.passes.ptxas_blocks import with_ptxas_blocks
from fakecuda._ptx.table import entry_named, move

_unrounded = re.compile(r"(mul|add|sub|neg)(\.ftz)?(\.sat)?\.(b?f\d\d(?:x2)?)").fullmatch
# By whether the product and the addend are negated.
_FUSED = {(False, False): "fma", (False, True): "fms", (True, False): "fnma", (True, True): "fnms"}


class _Arithmetic(NamedTuple):
    name: str = ""
    ftz: str = ""
    sat: str = ""
    type: str = ""


@lru_cache(maxsize=4096)
def _parse(name: str) -> _Arithmetic:
    match = _unrounded(name)
    return _Arithmetic(*match.groups("")) if match else _Arithmetic()


def _arithmetic(op: Op) -> _Arithmetic:
    return _parse(op.computes)


class _Product:
    def __init__(self, op: Op, block: BasicBlock, ptxas_block: int, has_constant: bool) -> None:
        self.op = op
        self.form = _arithmetic(op)
        self.ptxas_block = ptxas_block
        self.is_in_loop = block.loop_depth > 0
        self.has_constant = has_constant
        self.sums = 0
        self.is_needed = False  # something needs it rounded
        self.factors: list[Register] = []  # copies, since the originals may change before a sum


class _Term(NamedTuple):
    product: _Product
    is_negated: bool


def contract(routine: Routine) -> None:
    if not routine.function.unit.contracts or not any(_arithmetic(op).name == "mul" for op in routine.ops()):
        return
    remove_unused(routine)
    sums = _find_sums(routine)
    fused: dict[Op, _Product] = {}
    # Products with one use go first. Between two products the less used wins, and then the first.
    for only_single in (True, False):
        for op, terms in list(sums.items()):
            usable = [term for term in terms if term and not term.product.is_needed]
            best = min(usable, key=lambda term: term.product.sums, default=None)
            if best and (best.product.sums == 1 or not only_single):
                _fuse(op, sums.pop(op), best)
                fused[best.product.op] = best.product
    for block in routine.blocks:
        block.ops = [step for op in block.ops for step in (*_copy_factors(fused.get(op)), op)]
    remove_unused(routine)


def _find_sums(routine: Routine) -> dict[Compute, list[_Term | None]]:
    """The sums that use a product, each with what its two sources hold."""
    writes = count_writes(routine)
    constants = Constants(routine, writes)
    sums: dict[Compute, list[_Term | None]] = {}
    lasting: dict[Register, _Term] = {}
    rewritten: dict[Register, _Term] = {}  # registers with several writers are followed within a block only
    left: list[tuple[BasicBlock, Register, _Product]] = []
    for block, op, ptxas_block in with_ptxas_blocks(routine):
        form = _arithmetic(op)
        terms = [lasting.get(source) or rewritten.get(source) for source in op.sources]
        is_certain = not (op.statement and op.statement.guard) and not any(result.is_linkage for result in op.results)
        held = None
        if form.name == "mul" and not form.sat and is_certain and not all(map(constants.is_literal, op.sources)):
            held = _Term(_Product(op, block, ptxas_block, any(map(constants.is_constant, op.sources))), False)
        for term in filter(None, terms):
            product = term.product
            is_near = product.ptxas_block == ptxas_block
            is_in_reach = is_near or product.has_constant
            # In a loop, a copy elsewhere might keep an earlier iteration's product.
            copy_is_current = is_certain and (is_near or not product.is_in_loop)
            if is_in_reach and isinstance(op, Compute) and _can_absorb(form, terms, product):
                product.sums += 1
                sums[op] = terms
            elif is_in_reach and copy_is_current and (is_move(op) or _is_negation(form, product)):
                held = _Term(product, term.is_negated ^ (form.name == "neg"))
            else:
                product.is_needed = True
        for result in op.results:
            rewritten.pop(result, None)
            if held:
                (lasting if writes[result] == 1 else rewritten)[result] = held
        if op is block.end:
            left += [(block, register, term.product) for register, term in rewritten.items()]
            rewritten.clear()
    if left:
        liveness = Liveness(routine)
        for block, register, product in left:
            if register in liveness.numbers and liveness.at_end[block] >> liveness.numbers[register] & 1:
                product.is_needed = True
    return sums


def _can_absorb(form: _Arithmetic, terms: list[_Term | None], product: _Product) -> bool:
    is_used_twice = all(term and term.product is product for term in terms)
    is_alike = (form.type, form.ftz) == (product.form.type, product.form.ftz)
    return form.name in ("add", "sub") and is_alike and not is_used_twice


def _is_negation(form: _Arithmetic, product: _Product) -> bool:
    # ptxas negates a bf16x2 with an fma of its own.
    return form.name == "neg" and form.type == product.form.type != "bf16x2" and form.ftz in ("", product.form.ftz)


def _fuse(op: Compute, terms: list[_Term | None], chosen: _Term) -> None:
    form, product, position = _arithmetic(op), chosen.product, terms.index(chosen)
    if other := terms[1 - position]:
        other.product.is_needed = True
    product.factors = product.factors or [Register(source.bits) for source in product.op.sources]
    subtracts = form.name == "sub"
    name = _FUSED[chosen.is_negated ^ (subtracts and position == 1), subtracts and position == 0]
    op.sources = [*product.factors, op.sources[1 - position]]
    op.entry = entry_named(f"{name}.rn{form.ftz}{form.sat}.{form.type}")


def _copy_factors(product: _Product | None) -> list[Op]:
    if product is None:
        return []
    pairs = zip(product.factors, product.op.sources, strict=True)
    return [move(factor, source, product.op.statement) for factor, source in pairs]
