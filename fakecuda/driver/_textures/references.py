"""Texture and surface references."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, TypeVar

from fakecuda._runtime import Code, current_context
from fakecuda._runtime.textures import arrays
from fakecuda._runtime.textures.objects import AddressMode, PitchedMemory
from fakecuda._runtime.textures.references import NORMALIZED_COORDINATES, READ_AS_INTEGER, Reference
from fakecuda.driver._conversions import Uncopyable, address, instance, signed, unsigned
from fakecuda.driver._enums import Enum
from fakecuda.driver._errors import failure, reported_as
from fakecuda.driver._textures.array_factories import matrix_to_array
from fakecuda.driver._textures.arrays import Array, ArrayDescriptor, array_format

if TYPE_CHECKING:
    from fakecuda.driver._modules import Module

TRSA_OVERRIDE_FORMAT = 1
TRSF_READ_AS_INTEGER = READ_AS_INTEGER
TRSF_NORMALIZED_COORDINATES = NORMALIZED_COORDINATES
TR_DEFAULT = -1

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

    def _bind_array(self, routine: str, array: Array, flags: int = 0) -> None:
        with reported_as(routine):
            self._runtime.set_array(instance(array, Array)._runtime, unsigned(flags, 32))
        self._array = array

    def _bound_array(self, routine: str) -> Array:
        with reported_as(routine):
            return Array._borrowed(self._runtime.array())


class TextureReference(_Reference):
    def __init__(self) -> None:
        """No kernel can read a reference that does not come from `Module.get_texref`."""
        with reported_as("cuTexRefCreate"):
            current_context().check()
            self._runtime = Reference("texref")

    def set_array(self, array: Array, /) -> None:
        self._bind_array("cuTexRefSetArray", array)

    def get_array(self) -> Array:
        return self._bound_array("cuTexRefGetArray")

    def set_address(self, devptr: Any, bytes: int, allow_offset: bool = False) -> int:
        """A texture starts at an aligned address; returns the bytes from there to `devptr`."""
        start, size = address(devptr), unsigned(bytes, 32)
        with reported_as("cuTexRefSetAddress"):
            offset = self._runtime.set_address(start, size, current_context().device.profile)
        if offset and not allow_offset:
            message = "texture binding resulted in offset, but allow_offset was false"
            raise failure("texture_reference::set_address", Code.INVALID_VALUE, message)
        self._array = None
        return offset

    def set_address_2d(self, devptr: Any, descr: ArrayDescriptor, pitch: int) -> None:
        texel_format = instance(descr, ArrayDescriptor)._texel_format()
        memory = PitchedMemory(address(devptr), texel_format, descr.width, descr.height, unsigned(pitch, 32))
        with reported_as("cuTexRefSetAddress2D"):
            self._runtime.set_address_2d(memory, current_context().device.profile)

    def get_address(self) -> int:
        with reported_as("cuTexRefGetAddress"):
            return self._runtime.address()

    def set_format(self, format: array_format, num_components: int) -> None:
        texel_format = arrays.TexelFormat(int(instance(format, array_format)), signed(num_components))
        with reported_as("cuTexRefSetFormat"):
            self._runtime.set_format(texel_format)

    def get_format(self) -> tuple[array_format, int]:
        return array_format._of(self._runtime.format.channel), self._runtime.format.channels

    def set_address_mode(self, dim: int, am: int) -> None:
        with reported_as("cuTexRefSetAddressMode"):
            self._runtime.set_address_mode(signed(dim), instance(am, address_mode))

    def get_address_mode(self, dim: int, /) -> address_mode:
        with reported_as("cuTexRefGetAddressMode"):
            return address_mode._of(self._runtime.address_mode(signed(dim)))

    def set_filter_mode(self, fm: int, /) -> None:
        with reported_as("cuTexRefSetFilterMode"):
            self._runtime.set_filter_mode(instance(fm, filter_mode))

    def get_filter_mode(self) -> filter_mode:
        return filter_mode._of(int(self._runtime.sampler.linear_filter))

    def set_flags(self, flags: int, /) -> None:
        with reported_as("cuTexRefSetFlags"):
            self._runtime.set_flags(unsigned(flags, 32))

    def get_flags(self) -> int:
        return self._runtime.flags()


class SurfaceReference(_Reference):
    def __init__(self) -> None:
        raise RuntimeError("This class cannot be instantiated from Python")

    def set_array(self, array: Array, flags: int = 0) -> None:
        self._bind_array("cuSurfRefSetArray", array, flags)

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
