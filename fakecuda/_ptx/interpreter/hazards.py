"""Says what each operation has to do with races, for the executor's stressed blocks."""

from __future__ import annotations

from collections.abc import Sequence

from fakecuda._ptx.interpreter.roles import ATOMIC, BARRIER, FENCE, LOAD, ORDERS_BLOCK, STORE, UPDATED
from fakecuda._ptx.ir import (
    Access,
    AccessKind,
    AsyncStore,
    Atomic,
    Barrier,
    Compute,
    Fence,
    HeapCall,
    Load,
    Op,
    Order,
    Scope,
    Space,
    Store,
)


def race_roles(ops: Sequence[Op], polls: bool) -> bytes:
    roles = bytearray(len(ops))
    next_write: dict[object, int] = {}  # the role of the next write to each place, up to a barrier
    for index in reversed(range(len(ops))):
        op = ops[index]
        if isinstance(op, Compute):
            continue
        if isinstance(op, Barrier):
            roles[index] = BARRIER
            next_write.clear()
        elif isinstance(op, Fence):
            roles[index] = ORDERS_BLOCK if op.scope is Scope.CTA else FENCE
        elif isinstance(op, HeapCall | AsyncStore) or (isinstance(op, Atomic) and op.is_128_bit):
            roles[index] = FENCE
        elif isinstance(op, Store | Atomic) and op.space is not Space.LOCAL:
            role = ATOMIC if _is_coherent(op, polls) else STORE
            next_write.update(dict.fromkeys(_places(op), role))
            is_arrival = isinstance(op, Atomic) and op.kind is AccessKind.MBARRIER
            roles[index] = role | ORDERS_BLOCK * (is_arrival or (polls and bool(op.results)))
        elif isinstance(op, Load) and op.space is not Space.LOCAL:
            writes = [next_write.get(place) for place in _places(op)]
            if _is_coherent(op, polls):
                roles[index] = ORDERS_BLOCK
            elif ATOMIC not in writes:  # the first guess of a compare-and-swap loop is no race
                roles[index] = LOAD + sum(UPDATED << element for element, role in enumerate(writes[:4]) if role)
    return bytes(roles)


def reads_after_a_ticket(ops: Sequence[Op], roles: bytes) -> bool:
    """Whether the block that draws the last ticket from a counter may read the others' stores with no fence."""
    if FENCE in roles:
        return False
    wanted = [STORE, ATOMIC, LOAD]
    for op, role in zip(ops, roles, strict=True):
        is_next = wanted and role % ORDERS_BLOCK == wanted[0]
        if is_next and isinstance(op, Access) and op.space is not Space.SHARED and (role == STORE or op.results):
            del wanted[0]
    return not wanted


def _is_coherent(access: Access, polls: bool) -> bool:
    """`volatile` signals between threads only in a kernel that waits. Elsewhere it is as racy as a plain access."""
    if access.is_strong or access.kind is AccessKind.MBARRIER:
        return True
    return polls and (access.observes or access.order is Order.VOLATILE)


def _places(access: Access) -> list[object]:
    stride = (isinstance(access, Load) and access.stride) or access.size
    elements = range(access.width // access.size)
    return [(access.address, access.index, access.offset + element * stride) for element in elements]
