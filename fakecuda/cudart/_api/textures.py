"""Texture and surface objects."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

from fakecuda._abi import OptionalOutput, Struct, needs
from fakecuda._cuda_abi.checks import check_member
from fakecuda._cuda_abi.views import describe_view, read_view
from fakecuda._runtime import by_handle
from fakecuda._runtime.errors import Code, CudaError
from fakecuda._runtime.textures import arrays
from fakecuda._runtime.textures import objects as textures
from fakecuda._runtime.textures.arrays import find_array, find_mipmapped_array
from fakecuda.cudart import _contexts, _formats
from fakecuda.cudart._library import api
from fakecuda.cudart._types import types

_ARRAY, _MIPMAPPED_ARRAY, _LINEAR, _PITCH_2D = range(4)  # cudaResourceType
_SAMPLER_FIELD_OF = {
    "addressMode": "address_modes",
    "filterMode": "linear_filter",
    "readMode": "normalized_values",
    "sRGB": "srgb",
    "borderColor": "border",
    "normalizedCoords": "normalized_coordinates",
    "maxAnisotropy": "max_anisotropy",
    "mipmapFilterMode": "linear_mipmap_filter",
    "mipmapLevelBias": "level_bias",
    "minMipmapLevelClamp": "min_level",
    "maxMipmapLevelClamp": "max_level",
    "disableTrilinearOptimization": "exact_trilinear",
    "seamlessCubemap": "seamless_cubemap",
}


def _resource(description: Struct) -> textures.Resource:
    check_member(description.resType, types.cudaResourceType)
    linear, rows = description.res.linear, description.res.pitch2D
    if description.resType == _ARRAY:
        return find_array(description.res.array.array)
    if description.resType == _MIPMAPPED_ARRAY:
        return find_mipmapped_array(description.res.mipmap.mipmap)
    if description.resType == _LINEAR:
        return textures.LinearMemory(linear.devPtr, _formats.texel_format(linear.desc), linear.sizeInBytes)
    texel = _formats.texel_format(rows.desc)
    return textures.PitchedMemory(rows.devPtr, texel, rows.width, rows.height, rows.pitchInBytes)


def _describe(resource: textures.Resource) -> Any:
    description = types.cudaResourceDesc()
    if isinstance(resource, textures.LinearMemory):
        description.resType, linear = _LINEAR, description.res.linear
        linear.devPtr, linear.sizeInBytes = resource.address, resource.size
        linear.desc = _formats.describe(resource.format)
    elif isinstance(resource, textures.PitchedMemory):
        description.resType, rows = _PITCH_2D, description.res.pitch2D
        rows.devPtr, rows.desc = resource.address, _formats.describe(resource.format)
        rows.width, rows.height, rows.pitchInBytes = resource.width, resource.height, resource.pitch
    elif isinstance(resource, arrays.MipmappedArray):
        description.resType, description.res.mipmap.mipmap = _MIPMAPPED_ARRAY, resource.handle
    else:
        description.resType, description.res.array.array = _ARRAY, resource.handle
    return description


def _sampler(description: Struct, texel: arrays.TexelFormat) -> textures.Sampler:
    check_member(description.filterMode, types.cudaTextureFilterMode)
    check_member(description.mipmapFilterMode, types.cudaTextureFilterMode)
    values = {}
    for theirs, ours in _SAMPLER_FIELD_OF.items():
        values[ours] = type(textures.Sampler._field_defaults[ours])(getattr(description, theirs))
    values["normalized_values"] = description.readMode == types.cudaTextureReadMode.cudaReadModeNormalizedFloat
    return checked(textures.Sampler(**values), texel)


def checked(sampler: textures.Sampler, texel: arrays.TexelFormat) -> textures.Sampler:
    is_integer = texel.kind != arrays.FLOATING
    can_normalize = is_integer and texel.channel_bytes < 4
    if sampler.linear_filter and is_integer and not (sampler.normalized_values and can_normalize):
        raise CudaError(Code.INVALID_FILTER_SETTING, "a texture that returns integers cannot be filtered")
    if sampler.normalized_values and not can_normalize:
        raise CudaError(Code.INVALID_NORM_SETTING, "only 8- and 16-bit integers can be read as normalized")
    return sampler


@api
def cudaCreateTextureObject(pResDesc: Struct, pTexDesc: Struct | None, pResViewDesc: Struct | None) -> int:
    resource = _resource(pResDesc)
    if pTexDesc is None:
        raise CudaError(Code.INVALID_HANDLE, "pTexDesc is null")
    view = read_view(pResViewDesc)
    sampler = _sampler(pTexDesc, textures.format_seen(resource, view))
    return textures.Texture(_contexts.usable_context(), resource, sampler, view).handle


@api
def cudaDestroyTextureObject(texObject: int) -> None:
    with suppress(CudaError):  # a GPU's driver accepts any number
        by_handle(textures.Texture, texObject).destroy()


@api
def cudaGetTextureObjectResourceDesc(texObject: int) -> Any:
    return _describe(by_handle(textures.Texture, texObject).resource)


@api
@needs("pTexDesc", status=Code.INVALID_HANDLE)
def cudaGetTextureObjectTextureDesc(texObject: int) -> Any:
    sampler = by_handle(textures.Texture, texObject).sampler
    return types.cudaTextureDesc(**{theirs: getattr(sampler, ours) for theirs, ours in _SAMPLER_FIELD_OF.items()})


@api
def cudaGetTextureObjectResourceViewDesc(texObject: int) -> OptionalOutput:
    return describe_view(by_handle(textures.Texture, texObject), types.cudaResourceViewDesc)


@api
def cudaCreateSurfaceObject(pResDesc: Struct) -> int:
    return textures.Surface(_contexts.usable_context(), _resource(pResDesc)).handle


@api
def cudaDestroySurfaceObject(surfObject: int) -> None:
    with suppress(CudaError):
        by_handle(textures.Surface, surfObject).destroy()


@api
@needs("pResDesc", status=Code.INVALID_DEVICE)
def cudaGetSurfaceObjectResourceDesc(surfObject: int) -> Any:
    return _describe(by_handle(textures.Surface, surfObject).resource)
