"""An object that a program creates, fills in and destroys, and that belongs to no device."""

from __future__ import annotations

from fakecuda import _runtime as rt
from fakecuda._runtime.handles import Handled


class Descriptor(Handled):
    """A subclass sets `noun`. `rt.by_handle` finds it until it is destroyed."""

    stale_code = rt.Code.INVALID_VALUE

    def register(self) -> int:
        rt.handles.add(self)
        return rt.handles.keep(self)

    @classmethod
    def destroy(cls, handle: int) -> None:
        """Null is allowed, as for `free`."""
        if handle:
            rt.handles.remove(rt.by_handle(cls, handle))
