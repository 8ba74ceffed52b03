"""Texture and surface objects: a resource, and how kernels read it, under a handle."""

from __future__ import annotations

import enum
from typing import NamedTuple

from fakecuda._executor.textures.table import Slot
from fakecuda._hardware import DeviceProfile
from fakecuda._runtime.context.contexts import Context
from fakecuda._runtime.context.features import require_architecture
from fakecuda._runtime.errors import Code, CudaError, invalid_value
from fakecuda._runtime.handles import Handled
from fakecuda._runtime.state import handles, scheduler, state
from fakecuda._runtime.streams.capture_modes import refuse_unsafe_call
from fakecuda._runtime.textures.arrays import FLOATING, Array, ArrayFlags, MipmappedArray, TexelFormat
from fakecuda._runtime.textures.views import View, ViewDescription, view_of


class AddressMode(enum.IntEnum):
    WRAP = 0
    CLAMP = 1
    MIRROR = 2
    BORDER = 3


class LinearMemory(NamedTuple):
    address: int
    format: TexelFormat
    size: int

    def check(self, profile: DeviceProfile) -> None:
        _check_start(self.address, self.format, profile)
        if self.size // self.format.size > (most := profile.linear_texture_width(self.format.size)):
            raise invalid_value(f"a texture over linear memory has at most {most} texels")


class PitchedMemory(NamedTuple):
    address: int
    format: TexelFormat
    width: int
    height: int
    pitch: int

    def check(self, profile: DeviceProfile) -> None:
        _check_start(self.address, self.format, profile)
        if self.pitch % (step := profile["TEXTURE_PITCH_ALIGNMENT"]):
            raise invalid_value(f"the pitch of a texture must be a multiple of {step} bytes, not {self.pitch}")
        for name in ("width", "height", "pitch"):
            size, most = getattr(self, name), profile[f"MAXIMUM_TEXTURE2D_LINEAR_{name.upper()}"]
            if size > most:
                raise invalid_value(f"the {name} of a texture over pitched memory is at most {most}, not {size}")


def _check_start(address: int, texel_format: TexelFormat, profile: DeviceProfile) -> None:
    """A GPU does not ask whose memory it is until a kernel reads it."""
    texel_format.check()
    if address % (step := profile["TEXTURE_ALIGNMENT"]) or not address:
        raise invalid_value(f"a texture must start at a multiple of {step} bytes, not at {address:#x}")


Resource = Array | MipmappedArray | LinearMemory | PitchedMemory


class Sampler(NamedTuple):
    address_modes: tuple[int, int, int] = (0, 0, 0)
    linear_filter: bool = False
    normalized_coordinates: bool = False
    normalized_values: bool = False  # 8- and 16-bit integers are read as floats from -1 or 0 to 1
    srgb: bool = False
    border: tuple[float, float, float, float] = (0.0, 0.0, 0.0, 0.0)
    linear_mipmap_filter: bool = False
    level_bias: float = 0.0
    min_level: float = 0.0
    max_level: float = 0.0
    max_anisotropy: int = 0
    seamless_cubemap: bool = False
    exact_trilinear: bool = False  # CUDA's disableTrilinearOptimization, which changes nothing on an H100


def check_resource(resource: Resource, profile: DeviceProfile) -> None:
    if isinstance(resource, Array | MipmappedArray):
        resource.check()
    else:
        resource.check(profile)


def _view(resource: Resource, description: ViewDescription | None) -> View | None:
    """A GPU ignores a view of linear memory."""
    return view_of(resource, description) if description and isinstance(resource, Array | MipmappedArray) else None


def format_seen(resource: Resource, description: ViewDescription | None) -> TexelFormat:
    return (_view(resource, description) or resource).format


def fill_slot(slot: Slot, resource: Resource, sampler: Sampler, view: View | None = None) -> None:
    """Make the slot's handle stand for this texture, in the kernels that start from now on."""
    texel = (view or resource).format
    flags = 0
    if isinstance(resource, LinearMemory):
        dimensions, size, pitch, addresses = 1, (resource.size // texel.size, 1, 1), 0, [resource.address]
    elif isinstance(resource, PitchedMemory):
        dimensions, size, pitch, addresses = 2, (resource.width, resource.height, 1), resource.pitch, [resource.address]
    else:
        levels = resource.levels if isinstance(resource, MipmappedArray) else [resource]
        levels = [levels[number] for number in view.levels] if view else levels
        first, flags = levels[0], resource.flags
        slices = (view and view.slices) or range(first.slices)
        dimensions, size, pitch = first.dimensions, (first.extent[0], first.rows, len(slices)), first.pitch
        addresses = [level.address + slices.start * level.rows * level.pitch for level in levels]
    storage = {
        "format": {"kind": texel.kind, "channel_bytes": texel.channel_bytes, "channels": texel.channels},
        "dimensions": dimensions,
        "size": size,
        "pitch": pitch,
        "addresses": addresses,
        "is_buffer": isinstance(resource, LinearMemory),
        "is_mipmapped": isinstance(resource, MipmappedArray),
        "is_layered": flags & ArrayFlags.LAYERED,
        "is_cubemap": flags & ArrayFlags.CUBEMAP,
    }
    normalized = sampler.normalized_values and texel.kind != FLOATING and texel.channel_bytes < 4
    modes = tuple(mode % len(AddressMode) for mode in sampler.address_modes)  # an unused axis may have any number
    slot.fill(storage, sampler._asdict() | {"normalized_values": normalized, "address_modes": modes})


def new_slot() -> Slot:
    try:
        return Slot()
    except MemoryError as error:
        raise CudaError(Code.OUT_OF_MEMORY, str(error)) from None


class _Object(Handled):
    """It stays until it or its context is destroyed."""

    stale_code = Code.INVALID_VALUE

    def __init__(self, context: Context, resource: Resource, sampler: Sampler, view: View | None = None) -> None:
        context.check()
        refuse_unsafe_call()
        require_architecture(context.device.profile, 30, "texture or surface objects")
        check_resource(resource, context.device.profile)
        self.context = context
        self.resource = resource
        self.sampler = sampler
        self._slots = [new_slot()]
        fill_slot(self._slots[0], resource, sampler, view)
        handles.add(self, self._slots[0].handle)
        context.owned.add(self)

    def destroy(self) -> None:
        """Kernels that are already queued can still use the handle."""
        if self._slots:
            handles.remove(self)
            self.context.owned.discard(self)
            _retire(self._slots.pop())


def _retire(slot: Slot) -> None:
    """Hold it until the work that is queued now has ended. Visiting every busy stream is shared among as many slots."""
    with scheduler.lock:
        retired = state.retired_textures
        retired.append(slot)
        if len(retired) >= len(scheduler.busy):
            slots = tuple(retired)
            retired.clear()
            for work in scheduler.tails():
                work.held = (slots, work.held)


class Texture(_Object):
    noun = "a texture object"

    def __init__(
        self, context: Context, resource: Resource, sampler: Sampler, view_description: ViewDescription | None = None
    ) -> None:
        self.view_description, view = view_description, _view(resource, view_description)
        if isinstance(resource, Array | MipmappedArray):
            dimensions, flags = resource.dimensions, resource.flags
        else:
            dimensions, flags = 2 if isinstance(resource, PitchedMemory) else 1, 0
        if not set(sampler.address_modes[:dimensions]) <= set(AddressMode):
            raise invalid_value(f"{sampler.address_modes} are not address modes")
        if sampler.seamless_cubemap and not flags & ArrayFlags.CUBEMAP:
            raise invalid_value("only a cubemap can be seamless")
        super().__init__(context, resource, sampler, view)


class Surface(_Object):
    noun = "a surface object"
    resource: Array

    def __init__(self, context: Context, array: Resource) -> None:
        if not isinstance(array, Array):
            raise invalid_value("a surface needs a CUDA array")
        super().__init__(context, array, Sampler())
