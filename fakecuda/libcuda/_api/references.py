"""Texture and surface references."""

from __future__ import annotations

from typing import Any

from fakecuda._abi import OptionalOutput, Pointer, Struct
from fakecuda._runtime import by_handle, invalid_value
from fakecuda._runtime.state import handles
from fakecuda._runtime.textures.arrays import find_array
from fakecuda._runtime.textures.objects import PitchedMemory
from fakecuda._runtime.textures.references import Reference
from fakecuda.libcuda._api.arrays import texel_format
from fakecuda.libcuda._handles import find_module, symbol_name, usable_context
from fakecuda.libcuda._library import api


def _find(handle: int) -> Reference:
    return by_handle(Reference, handle)


def _set_sampler(handle: int, **fields: Any) -> None:
    reference = _find(handle)
    reference.sampler = reference.sampler._replace(**fields)


@api
def cuModuleGetTexRef(hmod: int, name: bytes) -> int:
    return find_module(hmod).reference("texref", symbol_name(name)).handle


@api
def cuModuleGetSurfRef(hmod: int, name: bytes) -> int:
    return find_module(hmod).reference("surfref", symbol_name(name)).handle


@api
def cuTexRefCreate() -> int:
    usable_context()
    return handles.keep(Reference("texref"))


@api
def cuTexRefDestroy(hTexRef: int) -> None:
    handles.disown(_find(hTexRef))


@api
def cuTexRefSetArray(hTexRef: int, hArray: int, Flags: int) -> None:
    _find(hTexRef).set_array(find_array(hArray))


@api
def cuTexRefGetArray(hTexRef: int) -> int:
    return _find(hTexRef).array().handle


@api
def cuSurfRefSetArray(hSurfRef: int, hArray: int, Flags: int) -> None:
    _find(hSurfRef).set_array(find_array(hArray), Flags)


@api
def cuSurfRefGetArray(hSurfRef: int) -> int:
    return _find(hSurfRef).array().handle


@api
def cuTexRefSetAddress(hTexRef: int, dptr: int, bytes: int) -> OptionalOutput:
    return _find(hTexRef).set_address(int(dptr), bytes, usable_context().device.profile)


@api
def cuTexRefSetAddress2D(hTexRef: int, desc: Struct, dptr: int, Pitch: int) -> None:
    memory = PitchedMemory(int(dptr), texel_format(desc.Format, desc.NumChannels), desc.Width, desc.Height, Pitch)
    _find(hTexRef).set_address_2d(memory, usable_context().device.profile)


@api
def cuTexRefGetAddress(hTexRef: int) -> int:
    return _find(hTexRef).address()


@api
def cuTexRefSetFormat(hTexRef: int, fmt: int, NumPackedComponents: int) -> None:
    _find(hTexRef).set_format(texel_format(fmt, NumPackedComponents))


@api
def cuTexRefGetFormat(hTexRef: int) -> tuple[int, int]:
    return _find(hTexRef).format


@api
def cuTexRefSetAddressMode(hTexRef: int, dim: int, am: int) -> None:
    _find(hTexRef).set_address_mode(dim, am)


@api
def cuTexRefGetAddressMode(hTexRef: int, dim: int) -> int:
    return _find(hTexRef).address_mode(dim)


@api
def cuTexRefSetFilterMode(hTexRef: int, fm: int) -> None:
    """A GPU takes any number."""
    _set_sampler(hTexRef, linear_filter=bool(fm))


@api
def cuTexRefGetFilterMode(hTexRef: int) -> int:
    return int(_find(hTexRef).sampler.linear_filter)


@api
def cuTexRefSetFlags(hTexRef: int, Flags: int) -> None:
    _find(hTexRef).set_flags(Flags)


@api
def cuTexRefGetFlags(hTexRef: int) -> int:
    return _find(hTexRef).flags()


@api
def cuTexRefSetBorderColor(hTexRef: int, pBorderColor: Pointer) -> None:
    if not pBorderColor:
        raise invalid_value("the colour is null")
    _set_sampler(hTexRef, border=tuple(pBorderColor.read(4)))


@api
def cuTexRefGetBorderColor(hTexRef: int) -> list[float]:
    return list(_find(hTexRef).sampler.border)


@api
def cuTexRefSetMaxAnisotropy(hTexRef: int, maxAniso: int) -> None:
    _set_sampler(hTexRef, max_anisotropy=maxAniso)


@api
def cuTexRefGetMaxAnisotropy(hTexRef: int) -> int:
    return _find(hTexRef).sampler.max_anisotropy


@api
def cuTexRefSetMipmapFilterMode(hTexRef: int, fm: int) -> None:
    _set_sampler(hTexRef, linear_mipmap_filter=bool(fm))


@api
def cuTexRefGetMipmapFilterMode(hTexRef: int) -> int:
    return int(_find(hTexRef).sampler.linear_mipmap_filter)


@api
def cuTexRefSetMipmapLevelBias(hTexRef: int, bias: float) -> None:
    _set_sampler(hTexRef, level_bias=bias)


@api
def cuTexRefGetMipmapLevelBias(hTexRef: int) -> float:
    return _find(hTexRef).sampler.level_bias


@api
def cuTexRefSetMipmapLevelClamp(hTexRef: int, minMipmapLevelClamp: float, maxMipmapLevelClamp: float) -> None:
    _set_sampler(hTexRef, min_level=minMipmapLevelClamp, max_level=maxMipmapLevelClamp)


@api
def cuTexRefGetMipmapLevelClamp(hTexRef: int) -> tuple[float, float]:
    sampler = _find(hTexRef).sampler
    return sampler.min_level, sampler.max_level
