"""Texture and surface references: names in a module, which the host binds and rebinds between launches."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from fakecuda._runtime.textures.arrays import Array, ChannelFormat, TexelFormat
from fakecuda._runtime.textures.objects import AddressMode, LinearMemory, PitchedMemory, Sampler, fill_slot, new_slot

if TYPE_CHECKING:
    from collections.abc import Callable

REFERENCE_TYPES = ("texref", "surfref")


class Reference:
    """In a kernel its name stands for `handle`, as if it were an object."""

    def __init__(self, ptx_type: str) -> None:
        self.type = ptx_type
        self.resource: Array | LinearMemory | PitchedMemory | None = None
        self.format = TexelFormat(ChannelFormat.FLOAT, 1)  # of linear memory, which may be bound before it is set
        self.sampler = Sampler((AddressMode.CLAMP,) * 3, normalized_values=True)
        self._slot = new_slot()
        self.handle = self._slot.handle

    def snapshot(self) -> Callable[[], None]:
        """A launch uses the binding of the moment when it was made. The result puts that in force."""
        resource = self.resource
        if resource is None:
            return self._slot.clear
        if isinstance(resource, LinearMemory):
            resource = resource._replace(format=self.format)
        return partial(fill_slot, self._slot, resource, self.sampler)
