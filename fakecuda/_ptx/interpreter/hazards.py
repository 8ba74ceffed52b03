"""Says what each operation has to do with races, for the executor's stressed blocks."""

from __future__ import annotations

from collections.abc import Sequence

from fakecuda._ptx.ir import Effect, Op, Space

# A role is one of these,
LOAD = 1  # it may miss a store that nothing orders before it
STORE = 2
ATOMIC = 3  # a write that every thread sees at once
BARRIER = 4
FENCE = 5  # all earlier stores are visible to all
# with these added.
ORDERS_BLOCK = 8  # the block's earlier stores are visible within it
UPDATED = 16  # shifted by the number of each element of a load that the thread goes on to overwrite

_SPACE, _OFFSET, _SIZE, _DISTANCE, _SCALE = 0, 1, 2, 3, 5
_COHERENT_WORDS = {"relaxed", "acquire", "release", "mmio", "mbarrier"}


def race_roles(ops: Sequence[Op], polls: bool) -> bytes:
    roles = bytearray(len(ops))
    next_write: dict[object, int] = {}  # the role of the next write to each place, up to a barrier
    for index in reversed(range(len(ops))):
        op = ops[index]
        if op.kind == "barrier":
            roles[index] = BARRIER
            next_write.clear()
        elif op.kind == "fence":
            roles[index] = ORDERS_BLOCK if "cta" in _words(op) else FENCE
        elif op.kind.startswith("allocation.") or op.kind == "atomic_128":
            roles[index] = FENCE
        elif op.kind in ("store", "atomic") and op.arguments[_SPACE] != Space.LOCAL:
            role = ATOMIC if op.kind == "atomic" or _is_coherent(op, polls) else STORE
            next_write.update(dict.fromkeys(_places(op), role))
            is_mbarrier = op.entry is not None and op.entry.name.startswith("mbarrier")
            roles[index] = role | ORDERS_BLOCK * (is_mbarrier or (polls and bool(op.results)))
        elif op.kind in ("load", "spaced_load") and op.arguments[_SPACE] != Space.LOCAL:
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
        if is_next and op.arguments[_SPACE] != Space.SHARED and (role == STORE or op.results):
            del wanted[0]
    return not wanted


def _words(op: Op) -> list[str]:
    return op.statement.opcode.split(".") if op.statement else []


def _is_coherent(op: Op, polls: bool) -> bool:
    """`volatile` signals between threads only in a kernel that waits. Elsewhere it is as racy as a plain access."""
    words = _words(op)
    return not _COHERENT_WORDS.isdisjoint(words) or (polls and (op.effect is Effect.OBSERVES or "volatile" in words))


def _places(op: Op) -> list[object]:
    is_indexed = len(op.arguments) > _SCALE and op.arguments[_SCALE] != 0
    count = len(op.sources) - 1 - is_indexed if op.kind == "store" else len(op.results) or 1
    distance = op.arguments[_DISTANCE if op.kind == "spaced_load" else _SIZE]
    index = op.sources[-1] if is_indexed else None
    return [(op.sources[0], index, op.arguments[_OFFSET] + element * distance) for element in range(count)]
