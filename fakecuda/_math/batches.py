"""Batches whose items are found through an array of pointers in device memory."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from fakecuda import _runtime as rt
from fakecuda._math.operands import Operand, vector


class PointerArray(NamedTuple):
    """A call declares `pointers`, and its action declares the items that `parts` gives."""

    pointers: Operand
    item: Operand  # as it would be at address 0

    @property
    def shape(self) -> tuple[int, ...]:
        return (*self.pointers.shape, *self.item.shape)


def pointer_array(address: int, count: int, item: Operand) -> PointerArray:
    return PointerArray(vector(item.name, address, np.uint64, count), item)


def parts(*batches: Operand | PointerArray) -> Iterator[tuple[slice, list[Operand]]]:
    """For the action: the batches in step, as operands whose first axis is a range of their items.

    Pointers are usually evenly spaced in one allocation, and then one part is the whole batch.
    """
    wholes = [batch if isinstance(batch, Operand) else _as_strided(batch) for batch in batches]
    if all(wholes):
        yield slice(None), [whole for whole in wholes if whole]
        return
    for index, items in enumerate(zip(*map(_items, batches), strict=True)):
        yield slice(index, index + 1), list(items)


def _as_strided(batch: PointerArray) -> Operand | None:
    addresses, size = batch.pointers.view(), batch.item.dtype.itemsize
    first, last, steps = int(addresses[0]), int(addresses[-1]), np.diff(addresses.astype(np.int64))
    step = int(steps[0]) if len(steps) else 0
    if step % size or (steps != step).any() or rt.find(first) is not rt.find(last):
        return None
    return batch.item._replace(address=batch.item.address + first).batched(len(addresses), step // size)


def _items(batch: Operand | PointerArray) -> Iterator[Operand]:
    if isinstance(batch, Operand):
        return (item.batched(1, 0) for item in batch.items())
    item = batch.item.batched(1, 0)
    return (item._replace(address=item.address + pointer) for pointer in batch.pointers.view().tolist())
