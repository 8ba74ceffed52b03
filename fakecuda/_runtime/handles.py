"""The one table of the objects that a program names by number. A stale handle is an error, never a crash."""

from __future__ import annotations

import itertools
import weakref
from typing import ClassVar, TypeVar

from fakecuda._runtime.errors import Code, CudaError


class Handled:
    """Its `handle` is in the table for as long as it lives, or until it is removed."""

    noun: ClassVar[str]  # such as "a stream"
    stale_code: ClassVar[Code] = Code.INVALID_HANDLE
    handle: int


_Object = TypeVar("_Object", bound=Handled)


class Handles:
    def __init__(self) -> None:
        self._numbers = itertools.count(0x5F00_0000_0100, 0x100)
        self._objects: weakref.WeakValueDictionary[int, Handled] = weakref.WeakValueDictionary()
        self._kept: set[Handled] = set()

    def new_number(self) -> int:
        """It looks like a pointer, as the driver's handles do, and is higher than any before it."""
        return next(self._numbers)

    def add(self, item: Handled, handle: int | None = None) -> int:
        """`handle` is for an object whose number means something to kernels."""
        item.handle = self.new_number() if handle is None else handle
        self._objects[item.handle] = item
        return item.handle

    def keep(self, item: Handled) -> int:
        """The program owns it, and has only the handle."""
        self._kept.add(item)
        return item.handle

    def disown(self, item: Handled) -> None:
        self._kept.discard(item)

    def remove(self, item: Handled) -> None:
        self._kept.discard(item)
        if self._objects.get(item.handle) is item:
            del self._objects[item.handle]

    def get(self, kind: type[_Object], handle: int) -> _Object | None:
        item = self._objects.get(handle)
        return item if isinstance(item, kind) else None

    def find(self, kind: type[_Object], handle: int) -> _Object:
        item = self._objects.get(handle)
        if not isinstance(item, kind):
            raise CudaError(kind.stale_code, f"{handle:#x} is not {kind.noun}: it was destroyed, or never created")
        return item
