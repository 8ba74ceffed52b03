"""Texture and surface references: names in a module, which the host binds and rebinds between launches."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from fakecuda._hardware import DeviceProfile
from fakecuda._runtime.errors import invalid_value, member
from fakecuda._runtime.handles import Handled
from fakecuda._runtime.state import handles
from fakecuda._runtime.textures.arrays import Array, ArrayFlags, ChannelFormat, MipmappedArray, TexelFormat
from fakecuda._runtime.textures.objects import AddressMode, LinearMemory, PitchedMemory, Sampler, fill_slot, new_slot

if TYPE_CHECKING:
    from collections.abc import Callable

READ_AS_INTEGER, NORMALIZED_COORDINATES, SRGB = 1, 2, 16  # a texture reference's flags


class Reference(Handled):
    """In a kernel its name stands for `handle`, as if it were an object."""

    noun = "a texture or surface reference"
    read_sampler: Callable[[], Sampler] | None = None  # if the program keeps it in a variable, which each launch reads
    offset = 0  # from the start of the texture to the address that it was bound to

    def __init__(self, ptx_type: str) -> None:
        self.type = ptx_type
        self.resource: Array | MipmappedArray | LinearMemory | PitchedMemory | None = None
        self.format = TexelFormat(ChannelFormat.FLOAT, 1)  # of linear memory, which may be bound before it is set
        self.sampler = Sampler((AddressMode.CLAMP,) * 3, normalized_values=True)
        self._slot = new_slot()
        handles.add(self, self._slot.handle)

    def set_array(self, array: Array | MipmappedArray, flags: int = 0) -> None:
        if self.type == "surfref" and (flags or not array.flags & ArrayFlags.SURFACE):
            raise invalid_value("a surface needs an array that was made with SURFACE_LDST, and takes no flags")
        array.check()
        self.resource, self.format = array, array.format

    def array(self) -> Array:
        if not isinstance(self.resource, Array):
            raise invalid_value("the reference is not bound to an array")
        return self.resource

    def set_address(self, address: int, size: int, profile: DeviceProfile) -> int:
        """A texture starts at an aligned address; returns the bytes from there to `address`. Null unbinds it."""
        offset = address % profile["TEXTURE_ALIGNMENT"]
        memory = LinearMemory(address - offset, self.format, size + offset)
        if address:
            memory.check(profile)
        self.resource, self.offset = memory if address else None, offset
        return offset

    def set_address_2d(self, memory: PitchedMemory, profile: DeviceProfile, offset: int = 0) -> None:
        memory.check(profile)
        self.resource, self.format, self.offset = memory, memory.format, offset

    def address(self) -> int:
        if not isinstance(self.resource, LinearMemory | PitchedMemory):
            raise invalid_value("the reference is not bound to linear memory")
        return self.resource.address

    def set_format(self, texel_format: TexelFormat) -> None:
        texel_format.check()
        self.format = texel_format

    def address_mode(self, axis: int) -> int:
        if axis not in range(3):
            raise invalid_value(f"a texture has the dimensions 0, 1 and 2, not {axis}")
        return self.sampler.address_modes[axis]

    def set_address_mode(self, axis: int, mode: int) -> None:
        self.address_mode(axis)
        x, y, z = (member(AddressMode, mode) if i == axis else old for i, old in enumerate(self.sampler.address_modes))
        self.sampler = self.sampler._replace(address_modes=(x, y, z))

    def set_filter_mode(self, mode: int) -> None:
        if mode not in (0, 1):
            raise invalid_value(f"{int(mode)} is not a filter mode")
        self.sampler = self.sampler._replace(linear_filter=bool(mode))

    def flags(self) -> int:
        return (
            READ_AS_INTEGER * (not self.sampler.normalized_values)
            | NORMALIZED_COORDINATES * self.sampler.normalized_coordinates
            | SRGB * self.sampler.srgb
        )

    def set_flags(self, flags: int) -> None:
        if flags & ~(READ_AS_INTEGER | NORMALIZED_COORDINATES | SRGB):
            raise invalid_value(f"{flags:#x} is not a set of texture reference flags")
        self.sampler = self.sampler._replace(
            normalized_values=not flags & READ_AS_INTEGER,
            normalized_coordinates=bool(flags & NORMALIZED_COORDINATES),
            srgb=bool(flags & SRGB),
        )

    def snapshot(self) -> Callable[[], None]:
        """A launch uses the binding of the moment when it was made. The result puts that in force."""
        resource = self.resource
        if resource is None:
            return self._slot.clear
        if isinstance(resource, LinearMemory):
            resource = resource._replace(format=self.format)
        return partial(fill_slot, self._slot, resource, self.read_sampler() if self.read_sampler else self.sampler)
