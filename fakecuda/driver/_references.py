"""Texture and surface references."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, TypeVar

from fakecuda._runtime import Code, current_context, invalid_value
from fakecuda._runtime.textures import arrays
from fakecuda._runtime.textures.objects import AddressMode, LinearMemory, PitchedMemory
from fakecuda._runtime.textures.references import Reference
from fakecuda.driver._array_factories import matrix_to_array
from fakecuda.driver._arrays import Array, ArrayDescriptor, array_format
from fakecuda.driver._conversions import Uncopyable, address, instance, signed, unsigned
from fakecuda.driver._enums import Enum
from fakecuda.driver._errors import failure, reported_as

if TYPE_CHECKING:
    from fakecuda.driver._modules import Module

TRSA_OVERRIDE_FORMAT = 1
TRSF_READ_AS_INTEGER = 1
TRSF_NORMALIZED_COORDINATES = 2
TR_DEFAULT = -1
_TRSF_SRGB = 16

_R = TypeVar("_R", bound="_Reference")


class address_mode(Enum):
    pass


address_mode._define(dict(AddressMode.__members__))


class filter_mode(Enum):
    POINT = 0
    LINEAR = 1


class _Reference(Uncopyable):
    _runtime: Reference
    _module: Module
    _array: Array | None = None  # kept alive, as the module is

    @classmethod
    def _in_module(cls: type[_R], module: Module, reference: Reference) -> _R:
        self = cls.__new__(cls)
        self._runtime, self._module = reference, module
        return self

    def _bind_array(self, routine: str, array: Array) -> None:
        with reported_as(routine):
            instance(array, Array)._runtime.check()
        self._array = array
        self._runtime.resource, self._runtime.format = array._runtime, array._runtime.format

    def _bound_array(self, routine: str) -> Array:
        with reported_as(routine):
            if not isinstance(self._runtime.resource, arrays.Array):
                raise invalid_value("the reference is not bound to an array")
        return Array._borrowed(self._runtime.resource)


class TextureReference(_Reference):
    def __init__(self) -> None:
        """No kernel can read a reference that does not come from `Module.get_texref`."""
        with reported_as("cuTexRefCreate"):
            current_context().check()
            self._runtime = Reference("texref")

    def _change(self, **fields: Any) -> None:
        self._runtime.sampler = self._runtime.sampler._replace(**fields)

    def set_array(self, array: Array, /) -> None:
        self._bind_array("cuTexRefSetArray", array)

    def get_array(self) -> Array:
        return self._bound_array("cuTexRefGetArray")

    def set_address(self, devptr: Any, bytes: int, allow_offset: bool = False) -> int:
        """A texture starts at an aligned address; returns the bytes from there to `devptr`."""
        start, size = address(devptr), unsigned(bytes, 32)
        with reported_as("cuTexRefSetAddress"):
            profile = current_context().device.profile
            offset = start % profile["TEXTURE_ALIGNMENT"]
            memory = LinearMemory(start - offset, self._runtime.format, size + offset)
            if start:
                memory.check(profile)
        self._runtime.resource = memory if start else None
        if offset and not allow_offset:
            message = "texture binding resulted in offset, but allow_offset was false"
            raise failure("texture_reference::set_address", Code.INVALID_VALUE, message)
        self._array = None
        return offset

    def set_address_2d(self, devptr: Any, descr: ArrayDescriptor, pitch: int) -> None:
        texel_format = instance(descr, ArrayDescriptor)._texel_format()
        memory = PitchedMemory(address(devptr), texel_format, descr.width, descr.height, unsigned(pitch, 32))
        with reported_as("cuTexRefSetAddress2D"):
            memory.check(current_context().device.profile)
        self._runtime.resource, self._runtime.format = memory, texel_format

    def get_address(self) -> int:
        with reported_as("cuTexRefGetAddress"):
            if not isinstance(self._runtime.resource, LinearMemory | PitchedMemory):
                raise invalid_value("the reference is not bound to linear memory")
        return self._runtime.resource.address

    def set_format(self, format: array_format, num_components: int) -> None:
        texel_format = arrays.TexelFormat(int(instance(format, array_format)), signed(num_components))
        with reported_as("cuTexRefSetFormat"):
            texel_format.check()
        self._runtime.format = texel_format

    def get_format(self) -> tuple[array_format, int]:
        return array_format._of(self._runtime.format.channel), self._runtime.format.channels

    def set_address_mode(self, dim: int, am: int) -> None:
        modes = list(self._runtime.sampler.address_modes)
        modes[_axis("cuTexRefSetAddressMode", dim)] = _member("cuTexRefSetAddressMode", am, address_mode)
        self._change(address_modes=tuple(modes))

    def get_address_mode(self, dim: int, /) -> address_mode:
        return address_mode._of(self._runtime.sampler.address_modes[_axis("cuTexRefGetAddressMode", dim)])

    def set_filter_mode(self, fm: int, /) -> None:
        self._change(linear_filter=bool(_member("cuTexRefSetFilterMode", fm, filter_mode)))

    def get_filter_mode(self) -> filter_mode:
        return filter_mode._of(int(self._runtime.sampler.linear_filter))

    def set_flags(self, flags: int, /) -> None:
        with reported_as("cuTexRefSetFlags"):
            if unsigned(flags, 32) & ~(TRSF_READ_AS_INTEGER | TRSF_NORMALIZED_COORDINATES | _TRSF_SRGB):
                raise invalid_value(f"{flags:#x} is not a set of texture reference flags")
        self._change(
            normalized_values=not flags & TRSF_READ_AS_INTEGER,
            normalized_coordinates=bool(flags & TRSF_NORMALIZED_COORDINATES),
            srgb=bool(flags & _TRSF_SRGB),
        )

    def get_flags(self) -> int:
        sampler = self._runtime.sampler
        return (
            TRSF_READ_AS_INTEGER * (not sampler.normalized_values)
            | TRSF_NORMALIZED_COORDINATES * sampler.normalized_coordinates
            | _TRSF_SRGB * sampler.srgb
        )


def _axis(routine: str, dim: int) -> int:
    with reported_as(routine):
        if signed(dim) not in range(3):
            raise invalid_value(f"a texture has the dimensions 0, 1 and 2, not {dim}")
    return dim


def _member(routine: str, value: int, kind: type[Enum]) -> int:
    with reported_as(routine):
        if instance(value, kind) not in kind.values:
            raise invalid_value(f"{value!r} has no meaning")
    return int(value)


class SurfaceReference(_Reference):
    def __init__(self) -> None:
        raise RuntimeError("This class cannot be instantiated from Python")

    def set_array(self, array: Array, flags: int = 0) -> None:
        with reported_as("cuSurfRefSetArray"):
            if unsigned(flags, 32) or not instance(array, Array)._runtime.flags & arrays.ArrayFlags.SURFACE:
                raise invalid_value("a surface needs an array that was made with SURFACE_LDST, and takes no flags")
        self._bind_array("cuSurfRefSetArray", array)

    def get_array(self) -> Array:
        return self._bound_array("cuSurfRefGetArray")


def bind_array_to_texref(ary: Array, texref: TextureReference) -> None:
    """Bind for reading single texels, with the edges repeated outside the array."""
    texref.set_array(ary)
    texref.set_filter_mode(filter_mode.POINT)
    for dim in (0, 1):
        texref.set_address_mode(dim, address_mode(AddressMode.CLAMP))


def matrix_to_texref(matrix: Any, texref: TextureReference, order: str) -> None:
    bind_array_to_texref(matrix_to_array(matrix, order), texref)
