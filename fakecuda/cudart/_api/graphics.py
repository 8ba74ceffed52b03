"""OpenGL's buffers and images."""

from __future__ import annotations

from typing import Any

from fakecuda import _runtime as rt
from fakecuda._abi import Pointer, needs
from fakecuda._cuda_abi import graphics
from fakecuda._cuda_abi.graphics import find_resource, read_resources
from fakecuda._runtime.context.current import set_device
from fakecuda._runtime.graphics import resources as interop
from fakecuda.cudart._contexts import usable_context
from fakecuda.cudart._handles import find_stream
from fakecuda.cudart._library import api


@api
def cudaGraphicsGLRegisterBuffer(buffer: int, flags: int) -> int:
    return interop.BufferResource(usable_context(), buffer, flags).handle


@api
def cudaGraphicsGLRegisterImage(image: int, target: int, flags: int) -> int:
    return interop.ImageResource(usable_context(), image, target, flags).handle


@api
def cudaGraphicsUnregisterResource(resource: int) -> None:
    find_resource(resource).unregister()


@api
def cudaGraphicsResourceSetMapFlags(resource: int, flags: int) -> None:
    find_resource(resource).set_map_flags(flags)


@api
def cudaGraphicsMapResources(count: int, resources: Pointer, stream: int) -> None:
    interop.map_resources(read_resources(resources, count), find_stream(stream))


@api
def cudaGraphicsUnmapResources(count: int, resources: Pointer, stream: int) -> None:
    interop.unmap_resources(read_resources(resources, count), find_stream(stream))


@api
def cudaGraphicsResourceGetMappedPointer(resource: int) -> tuple[int, int]:
    return find_resource(resource).pointer()


@api
def cudaGraphicsSubResourceGetMappedArray(resource: int, arrayIndex: int, mipLevel: int) -> int:
    return find_resource(resource).array(arrayIndex, mipLevel).handle


@api
def cudaGraphicsResourceGetMappedMipmappedArray(resource: int) -> int:
    return find_resource(resource).mipmapped_array().handle


@api
@needs("pCudaDeviceCount")
def cudaGLGetDevices(cudaDeviceCount: int, deviceList: int) -> tuple[Any, ...]:
    return graphics.list_devices(cudaDeviceCount, deviceList)


@api
def cudaGLSetGLDevice(device: int) -> None:
    if rt.active_primary_context(chosen := rt.device(device)) is not None:
        raise rt.CudaError(rt.Code.PRIMARY_CONTEXT_ACTIVE, "call it before the device is used, or not at all")
    set_device(chosen)


@api
def cudaGLRegisterBufferObject(bufObj: int) -> None:
    interop.register_by_name(usable_context(), bufObj)


@api
def cudaGLUnregisterBufferObject(bufObj: int) -> None:
    interop.find_by_name(usable_context(), bufObj).unregister()


@api
def cudaGLSetBufferObjectMapFlags(bufObj: int, flags: int) -> None:
    interop.find_by_name(usable_context(), bufObj).set_map_flags(flags, most=interop.WRITE_DISCARD)


@api
def cudaGLMapBufferObject(bufObj: int) -> int:
    return cudaGLMapBufferObjectAsync(bufObj, 0)


@api
def cudaGLMapBufferObjectAsync(bufObj: int, stream: int) -> int:
    return graphics.map_by_name(bufObj, find_stream(stream))[0]


@api
def cudaGLUnmapBufferObject(bufObj: int) -> None:
    cudaGLUnmapBufferObjectAsync(bufObj, 0)


@api
def cudaGLUnmapBufferObjectAsync(bufObj: int, stream: int) -> None:
    graphics.unmap_by_name(bufObj, find_stream(stream))
