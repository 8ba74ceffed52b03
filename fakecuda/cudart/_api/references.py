"""Texture and surface references, as in CUDA 11. A program names one by the address of its variable on the host."""

from __future__ import annotations

import functools

from fakecuda import _runtime as rt
from fakecuda._abi import Address, OptionalOutput, Struct, Wanted
from fakecuda._runtime.code.libraries import Symbol
from fakecuda._runtime.errors import Code, CudaError, invalid_value, unsupported
from fakecuda._runtime.textures.arrays import (
    Array,
    ChannelFormat,
    MipmappedArray,
    TexelFormat,
    find_array,
    find_mipmapped_array,
)
from fakecuda._runtime.textures.objects import LinearMemory, PitchedMemory, Sampler
from fakecuda._runtime.textures.references import Reference
from fakecuda.cudart import _contexts, _formats
from fakecuda.cudart._api.textures import checked
from fakecuda.cudart._images import SymbolKind, find_registered
from fakecuda.cudart._library import api
from fakecuda.cudart._types import types

_UNUSED = "unused"  # in place of a PTX type: the compiler drops a reference that no kernel uses


def _texture(address: int) -> Reference:
    symbol, kind = find_registered(address) or (None, None)
    if symbol is None or kind not in (SymbolKind.TEXTURE, SymbolKind.NORMALIZED_TEXTURE):
        raise CudaError(Code.INVALID_TEXTURE, f"{address:#x} is not the address of a texture<> variable")
    reference, variable = _loaded(symbol), types.textureReference(_ptr=address)
    if reference.type != _UNUSED:
        reference.read_sampler = functools.partial(_sampler, variable, reference, kind == SymbolKind.NORMALIZED_TEXTURE)
    return reference


def _surface(address: int) -> Reference:
    symbol, kind = find_registered(address) or (None, None)
    if symbol is None or kind != SymbolKind.SURFACE:
        raise CudaError(Code.INVALID_SURFACE, f"{address:#x} is not the address of a surface<> variable")
    return _loaded(symbol)


def _loaded(symbol: Symbol) -> Reference:
    references = symbol.library.module(_contexts.usable_context()).references
    if any(key.startswith(f"{symbol.name}@") for key in references):
        raise unsupported(f"references of one name, {symbol.name}, in several objects that are linked with -rdc")
    if symbol.name not in references:
        references[symbol.name] = Reference(_UNUSED)
    return references[symbol.name]


def _sampler(variable: Struct, reference: Reference, has_normalized_values: bool) -> Sampler:
    sampler = Sampler(
        address_modes=tuple(variable.addressMode),
        linear_filter=bool(variable.filterMode),
        normalized_coordinates=bool(variable.normalized),
        normalized_values=has_normalized_values,
        srgb=bool(variable.sRGB),
        linear_mipmap_filter=bool(variable.mipmapFilterMode),
        level_bias=variable.mipmapLevelBias,
        min_level=variable.minMipmapLevelClamp,
        max_level=variable.maxMipmapLevelClamp,
        max_anisotropy=variable.maxAnisotropy,
        exact_trilinear=bool(variable.disableTrilinearOptimization),
    )
    return checked(sampler, reference.format)


def _texel(address: int, description: Struct) -> TexelFormat:
    """It must be the variable's, but a texture of floats may hold halves."""
    texel = _formats.texel_format(description)
    declared = _formats.texel_format(types.textureReference(_ptr=address).channelDesc)
    as_floats = texel._replace(channel=ChannelFormat.FLOAT) if texel.channel == ChannelFormat.HALF else texel
    if declared not in (texel, as_floats):
        raise invalid_value("the channel format is not that of the texture's type")
    return texel


def _room_at(address: int) -> int:
    if (allocation := rt.find(address)) is None:
        raise CudaError(Code.NOT_FOUND, f"{address:#x} is not in memory that the device can reach")
    return allocation.address + allocation.size - address


def _misalignment(address: int, wanted: Wanted) -> int:
    step = _contexts.usable_context().device.profile["TEXTURE_ALIGNMENT"]
    if address % step and not wanted:
        raise invalid_value(f"{address:#x} is not a multiple of {step}, so `offset` cannot be null")
    return address % step


def _bind_array(texref: int, array: Array | MipmappedArray, description: Struct) -> None:
    reference = _texture(texref)
    if _texel(texref, description) != array.format:
        raise invalid_value("the channel format is not the array's")
    reference.set_array(array)


@api
def cudaBindTexture(texref: Address, devPtr: int, desc: Struct, size: int, wanted: Wanted) -> OptionalOutput:
    reference = _texture(texref)
    size, texel = min(size, _room_at(devPtr)), _texel(texref, desc)
    _misalignment(devPtr, wanted)
    reference.set_format(texel)
    return reference.set_address(devPtr, size, _contexts.usable_context().device.profile)


@api
def cudaBindTexture2D(
    texref: Address, devPtr: int, desc: Struct, width: int, height: int, pitch: int, wanted: Wanted
) -> OptionalOutput:
    reference, profile = _texture(texref), _contexts.usable_context().device.profile
    _room_at(devPtr)
    texel, offset = _texel(texref, desc), _misalignment(devPtr, wanted)
    if not (width and height) or width * texel.size > pitch:
        raise invalid_value(f"{width} x {height} texels of {texel.size} bytes do not make rows of {pitch} bytes")
    if height == 1:
        pitch += -pitch % profile["TEXTURE_PITCH_ALIGNMENT"]
    reference.set_address_2d(PitchedMemory(devPtr - offset, texel, width, height, pitch), profile, offset)
    return offset


@api
def cudaBindTextureToArray(texref: Address, array: int, desc: Struct) -> None:
    _bind_array(texref, find_array(array), desc)


@api
def cudaBindTextureToMipmappedArray(texref: Address, mipmappedArray: int, desc: Struct) -> None:
    _bind_array(texref, find_mipmapped_array(mipmappedArray), desc)


@api
def cudaUnbindTexture(texref: Address) -> None:
    _texture(texref).resource = None


@api
def cudaGetTextureAlignmentOffset(texref: Address) -> int:
    reference = _texture(texref)
    if not isinstance(reference.resource, LinearMemory | PitchedMemory):
        raise CudaError(Code.INVALID_TEXTURE_BINDING)
    return reference.offset


@api
def cudaGetTextureReference(symbol: int) -> int:
    _texture(symbol)
    return symbol


@api
def cudaBindSurfaceToArray(surfref: Address, array: int, desc: Struct | None) -> None:
    _surface(surfref).set_array(find_array(array))


@api
def cudaGetSurfaceReference(symbol: int) -> int:
    _surface(symbol)
    return symbol
