"""Texture and surface objects."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

from fakecuda._abi import OptionalOutput, Struct
from fakecuda._cuda_abi.checks import check_flags, check_member
from fakecuda._cuda_abi.views import describe_view, read_view
from fakecuda._runtime import CudaError, by_handle
from fakecuda._runtime.textures.arrays import MipmappedArray, find_array, find_mipmapped_array
from fakecuda._runtime.textures.objects import LinearMemory, PitchedMemory, Resource, Sampler, Surface, Texture
from fakecuda.libcuda._api.arrays import texel_format
from fakecuda.libcuda._handles import usable_context
from fakecuda.libcuda._library import api
from fakecuda.libcuda._types import types

_ARRAY, _MIPMAPPED_ARRAY, _LINEAR, _PITCH_2D = range(4)  # a CUresourcetype
_SAMPLER_FIELD_OF = {
    "addressMode": "address_modes",
    "filterMode": "linear_filter",
    "borderColor": "border",
    "maxAnisotropy": "max_anisotropy",
    "mipmapFilterMode": "linear_mipmap_filter",
    "mipmapLevelBias": "level_bias",
    "minMipmapLevelClamp": "min_level",
    "maxMipmapLevelClamp": "max_level",
}
_READ_AS_INTEGER = 1
_SAMPLER_FLAGS = {"normalized_coordinates": 2, "srgb": 0x10, "exact_trilinear": 0x20, "seamless_cubemap": 0x40}
_ALL_FLAGS = 0x7F  # a GPU also accepts the bits between those, which have no name


def _resource(description: Struct) -> Resource:
    check_member(description.resType, types.CUresourcetype)
    check_flags(description.flags, 0)
    linear, rows = description.res.linear, description.res.pitch2D
    if description.resType == _ARRAY:
        return find_array(description.res.array.hArray)
    if description.resType == _MIPMAPPED_ARRAY:
        return find_mipmapped_array(description.res.mipmap.hMipmappedArray)
    if description.resType == _LINEAR:
        return LinearMemory(int(linear.devPtr), texel_format(linear.format, linear.numChannels), linear.sizeInBytes)
    texel = texel_format(rows.format, rows.numChannels)
    return PitchedMemory(int(rows.devPtr), texel, rows.width, rows.height, rows.pitchInBytes)


def _describe(resource: Resource) -> Any:
    description = types.CUDA_RESOURCE_DESC()
    if isinstance(resource, LinearMemory):
        description.resType, linear = _LINEAR, description.res.linear
        linear.devPtr, (linear.format, linear.numChannels), linear.sizeInBytes = resource
    elif isinstance(resource, PitchedMemory):
        description.resType, rows = _PITCH_2D, description.res.pitch2D
        rows.devPtr, (rows.format, rows.numChannels), rows.width, rows.height, rows.pitchInBytes = resource
    elif isinstance(resource, MipmappedArray):
        description.resType, description.res.mipmap.hMipmappedArray = _MIPMAPPED_ARRAY, resource.handle
    else:
        description.resType, description.res.array.hArray = _ARRAY, resource.handle
    return description


def _sampler(description: Struct) -> Sampler:
    check_member(description.filterMode, types.CUfilter_mode)
    check_member(description.mipmapFilterMode, types.CUfilter_mode)
    check_flags(flags := description.flags, _ALL_FLAGS)
    values: dict[str, Any] = {name: bool(flags & flag) for name, flag in _SAMPLER_FLAGS.items()}
    for theirs, ours in _SAMPLER_FIELD_OF.items():
        values[ours] = type(Sampler._field_defaults[ours])(getattr(description, theirs))
    return Sampler(normalized_values=not flags & _READ_AS_INTEGER, **values)


@api
def cuTexObjectCreate(pResDesc: Struct, pTexDesc: Struct, pResViewDesc: Struct | None) -> int:
    return Texture(usable_context(), _resource(pResDesc), _sampler(pTexDesc), read_view(pResViewDesc)).handle


@api
def cuTexObjectDestroy(texObject: int) -> None:
    with suppress(CudaError):  # a GPU's driver accepts any number
        by_handle(Texture, texObject).destroy()


@api
def cuTexObjectGetResourceDesc(texObject: int) -> Any:
    return _describe(by_handle(Texture, texObject).resource)


@api
def cuTexObjectGetTextureDesc(texObject: int) -> Any:
    sampler = by_handle(Texture, texObject).sampler
    flags = sum(flag for name, flag in _SAMPLER_FLAGS.items() if getattr(sampler, name))
    fields = {theirs: getattr(sampler, ours) for theirs, ours in _SAMPLER_FIELD_OF.items()}
    return types.CUDA_TEXTURE_DESC(flags=flags if sampler.normalized_values else flags | _READ_AS_INTEGER, **fields)


@api
def cuTexObjectGetResourceViewDesc(texObject: int) -> OptionalOutput:
    return describe_view(by_handle(Texture, texObject), types.CUDA_RESOURCE_VIEW_DESC)


@api
def cuSurfObjectCreate(pResDesc: Struct) -> int:
    return Surface(usable_context(), _resource(pResDesc)).handle


@api
def cuSurfObjectDestroy(surfObject: int) -> None:
    with suppress(CudaError):
        by_handle(Surface, surfObject).destroy()


@api
def cuSurfObjectGetResourceDesc(surfObject: int) -> Any:
    return _describe(by_handle(Surface, surfObject).resource)
