"""The memory requests of a block of code, as they are once ptxas has been over the PTX."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from fakecuda._profiler.probes.addresses import Sum
from fakecuda._profiler.probes.requests import Direction
from fakecuda._profiler.probes.values import Values
from fakecuda._ptx.ir import BasicBlock, Op, Preset, Space

# Other instructions, such as a call, use memory only in the executor.
_moves_memory = re.compile(r"(ld|ldu|st|atom|red|ldmatrix|stmatrix|wmma|cp\.async\.c[ag])\.(?!.*(param|const))").match
_is_plain_shared = re.compile(r"(ld|st)\.(weak\.)?shared").match
_is_plain_vector_load = re.compile(r"ld\.(global|shared)(\.nc)?\.v\d").match
_is_reducible = re.compile(r"(add|min|max|and|or|xor)\.[sub]32").fullmatch
_DIRECTIONS = {"load": Direction.LOAD, "store": Direction.STORE, "atomic": Direction.ATOMIC}
_WORD = 4


class Access(NamedTuple):
    op: Op  # its first source is the base address
    space: Space
    direction: Direction
    offset: int
    width: int


class _Placed(NamedTuple):
    access: Access
    place: int  # its distance from the base that it has in common with its neighbours


def accesses(block: BasicBlock, values: Values, bases: Mapping[Op, Sum]) -> Iterator[Access]:
    """Shared accesses are merged within runs that have one direction, and no barrier or fence between them."""
    run: defaultdict[Sum, list[_Placed]] = defaultdict(list)  # by their common base
    direction = None
    for op, following in zip(block.ops, block.all_ops()[1:], strict=True):
        whole = _access(op, following, values)
        if _orders_shared_memory(op, direction):
            yield from _merge_run(run)
            run.clear()
        for access in _needed_parts(whole, values) if whole else ():
            if op in bases and _can_merge(access):
                direction = access.direction
                run[Sum(bases[op].terms)].append(_Placed(access, bases[op].constant + access.offset))
            else:
                yield access
    yield from _merge_run(run)


def _access(op: Op, following: Op, values: Values) -> Access | None:
    is_access = op.kind in ("load", "store", "atomic", "atomic_128")
    if not (is_access and op.statement and _moves_memory(op.statement.opcode)):
        return None
    space, offset, size = Space(op.arguments[0]), op.arguments[1], op.arguments[2]
    if op.kind == "load":
        return Access(op, space, Direction.LOAD, offset, size * len(op.results))
    if op.kind == "store":
        return Access(op, space, Direction.STORE, offset, size * (len(op.sources) - 1))
    if following.kind == op.kind and following.statement is op.statement:
        return None  # a vector has an operation for each element, and the last stands for them all
    vector = re.search(r"\.v(\d)\b", op.statement.opcode)
    count = int(vector[1]) if vector else 1
    direction = Direction.COMBINED_ATOMIC if _is_combined(op, values) else Direction.ATOMIC
    return Access(op, space, direction, offset - size * (count - 1), size * count)


def _needed_parts(access: Access, values: Values) -> Iterable[Access]:
    """A vector load shrinks to the elements that are used, unless those are most of it."""
    assert access.op.statement
    size = access.op.arguments[2]
    used = [index * size for index, result in enumerate(access.op.results) if values.is_read(result)]
    if not (used and size >= _WORD and _is_plain_vector_load(access.op.statement.opcode)):
        return [access]
    parts = [_Placed(access._replace(offset=access.offset + place, width=size), place) for place in used]
    return _merged(parts, access.width)


def _is_combined(op: Op, values: Values) -> bool:
    """Shared memory has an instruction that counts lanes, and for one address ptxas reduces the warp first."""
    name, (address, value, *_) = op.entry.name if op.entry else "", op.sources
    is_increment = name in ("add.u32", "add.s32") and value.preset is Preset.CONSTANT and value.value == 1
    if is_increment and op.arguments[0] == Space.SHARED and not any(map(values.is_read, op.results)):
        return True
    can_reduce = _is_reducible(name) or (name in ("add.u64", "add.s64") and values.is_uniform(value))
    return bool(can_reduce) and values.is_uniform(address)


def _can_merge(access: Access) -> bool:
    assert access.op.statement
    return access.width >= _WORD and bool(_is_plain_shared(access.op.statement.opcode))


def _orders_shared_memory(op: Op, direction: Direction | None) -> bool:
    if op.kind in _DIRECTIONS:
        return op.arguments[0] in (Space.SHARED, Space.GENERIC) and _DIRECTIONS[op.kind] != direction
    return op.kind in ("barrier", "arrive", "sync_warp", "fence")


def _merge_run(run: Mapping[Sum, list[_Placed]]) -> Iterator[Access]:
    for base, neighbours in run.items():
        yield from _merged(neighbours, base.alignment)


def _merged(neighbours: list[_Placed], width: int) -> Iterator[Access]:
    """An aligned piece of `width` bytes becomes one access if all of it is stored, or more than half is loaded."""
    if width <= _WORD or len(neighbours) == 1:
        yield from (access for access, _ in neighbours)
        return
    pieces: defaultdict[int, list[_Placed]] = defaultdict(list)
    for neighbour in neighbours:
        pieces[neighbour.place // width * width].append(neighbour)
    for start, parts in pieces.items():
        first, first_place = parts[0]
        covered = len({place + byte for access, place in parts for byte in range(access.width)})
        if covered == width or (width < 2 * covered < 2 * width and first.direction == Direction.LOAD):
            yield first._replace(offset=first.offset + start - first_place, width=width)
        else:
            yield from _merged(parts, width // 2)
