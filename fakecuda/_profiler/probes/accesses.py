"""The memory requests of a block of code, as they are once ptxas has been over the PTX."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from fakecuda._profiler.probes.addresses import Sum
from fakecuda._profiler.probes.requests import Direction
from fakecuda._profiler.probes.values import Values
from fakecuda._ptx.ir import (
    Access,
    AccessKind,
    AsyncCopy,
    AsyncOp,
    AsyncStore,
    Atomic,
    BarrierOp,
    BasicBlock,
    Caching,
    ClusterArrive,
    ClusterWait,
    Fence,
    Load,
    Op,
    Order,
    Preset,
    Register,
    Space,
    Store,
    SyncWarp,
    WaitForGroups,
)

# Nsight Compute counts these. Others, such as a call's, use memory only in the executor.
_COUNTED = (AccessKind.DATA, AccessKind.MATRIX)
_is_reducible = re.compile(r"(add|min|max|and|or|xor)\.[sub]32").fullmatch
_DIRECTIONS: dict[type[Access], Direction] = {Load: Direction.LOAD, Store: Direction.STORE, Atomic: Direction.ATOMIC}
_WORD = 4


class Request(NamedTuple):
    op: Op
    space: Space
    address: Register
    direction: Direction
    offset: int
    width: int
    size: Register | None = None  # a lane in which it is zero makes no access


class _Placed(NamedTuple):
    request: Request
    place: int  # its distance from the base that it has in common with its neighbours


def memory_requests(block: BasicBlock, values: Values, bases: Mapping[Op, Sum]) -> Iterator[Request]:
    """Shared accesses are merged within runs that have one direction, and no barrier or fence between them."""
    run: defaultdict[Sum, list[_Placed]] = defaultdict(list)  # by their common base
    direction = None
    for op, following in zip(block.ops, block.all_ops()[1:], strict=True):
        yield from _asynchronous_requests(op)
        whole = _request(op, following, values)
        if _orders_shared_memory(op, direction):
            yield from _merge_run(run)
            run.clear()
        for request in _needed_parts(whole, values) if whole else ():
            if op in bases and _can_merge(request):
                direction = request.direction
                run[Sum(bases[op].terms)].append(_Placed(request, bases[op].constant + request.offset))
            else:
                yield request
    yield from _merge_run(run)


def _asynchronous_requests(op: Op) -> Iterator[Request]:
    """Bulk copies go past the units that Nsight Compute counts in."""
    if isinstance(op, AsyncCopy):
        target, source, count = op.sources
        yield Request(op, Space.GLOBAL, source, Direction.LOAD, op.source_offset, op.size, count)
        yield Request(op, Space.SHARED, target, Direction.STORE, op.target_offset, op.size)
    elif isinstance(op, AsyncStore):
        address, _, *values = op.sources
        yield Request(
            op, Space.SHARED, address, Direction.ATOMIC if op.entry else Direction.STORE, 0, op.element * len(values)
        )


def _request(op: Op, following: Op, values: Values) -> Request | None:
    if not isinstance(op, Access) or op.kind not in _COUNTED:
        return None
    if not isinstance(op, Atomic):
        return Request(op, op.space, op.address, _DIRECTIONS[type(op)], op.offset, op.width)
    if isinstance(following, Atomic) and following.statement is op.statement:
        return None  # a vector has an operation for each element, and the last stands for them all
    direction = Direction.COMBINED_ATOMIC if _is_combined(op, values) else Direction.ATOMIC
    return Request(
        op, op.space, op.address, direction, op.offset - op.size * (op.vector_length - 1), op.size * op.vector_length
    )


def _needed_parts(request: Request, values: Values) -> Iterable[Request]:
    """A vector load shrinks to the elements that are used, unless those are most of it."""
    op = request.op
    if not (isinstance(op, Load) and _is_plain(op) and op.caching is Caching.DEFAULT):
        return [request]
    used = [index * op.size for index, result in enumerate(op.results) if values.is_read(result)]
    if not (used and op.size >= _WORD and op.space in (Space.GLOBAL, Space.SHARED)):
        return [request]
    parts = [_Placed(request._replace(offset=request.offset + place, width=op.size), place) for place in used]
    return _merged(parts, request.width)


def _is_combined(op: Atomic, values: Values) -> bool:
    """Shared memory has an instruction that counts lanes, and for one address ptxas reduces the warp first."""
    name, value = op.entry.name if op.entry else "", op.values[0]
    is_increment = name in ("add.u32", "add.s32") and value.preset is Preset.CONSTANT and value.value == 1
    if is_increment and op.space is Space.SHARED and not any(map(values.is_read, op.results)):
        return True
    can_reduce = _is_reducible(name) or (name in ("add.u64", "add.s64") and values.is_uniform(value))
    return bool(can_reduce) and values.is_uniform(op.address)


def _is_plain(op: Op) -> bool:
    return isinstance(op, Access) and op.kind is AccessKind.DATA and op.order is Order.WEAK


def _can_merge(request: Request) -> bool:
    return request.width >= _WORD and request.space is Space.SHARED and _is_plain(request.op)


def _orders_shared_memory(op: Op, direction: Direction | None) -> bool:
    if isinstance(op, Access):
        return op.space in (Space.SHARED, Space.GENERIC) and _DIRECTIONS[type(op)] != direction
    return isinstance(op, BarrierOp | SyncWarp | Fence | AsyncOp | WaitForGroups | ClusterArrive | ClusterWait)


def _merge_run(run: Mapping[Sum, list[_Placed]]) -> Iterator[Request]:
    for base, neighbours in run.items():
        yield from _merged(neighbours, base.alignment)


def _merged(neighbours: list[_Placed], width: int) -> Iterator[Request]:
    """An aligned piece of `width` bytes becomes one access if all of it is stored, or more than half is loaded."""
    if width <= _WORD or len(neighbours) == 1:
        yield from (request for request, _ in neighbours)
        return
    pieces: defaultdict[int, list[_Placed]] = defaultdict(list)
    for neighbour in neighbours:
        pieces[neighbour.place // width * width].append(neighbour)
    for start, parts in pieces.items():
        first, first_place = parts[0]
        covered = len({place + byte for request, place in parts for byte in range(request.width)})
        if covered == width or (width < 2 * covered < 2 * width and first.direction == Direction.LOAD):
            yield first._replace(offset=first.offset + start - first_place, width=width)
        else:
            yield from _merged(parts, width // 2)
