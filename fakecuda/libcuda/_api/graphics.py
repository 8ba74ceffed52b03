"""OpenGL's buffers and images."""

from __future__ import annotations

from typing import Any

from fakecuda import _runtime as rt
from fakecuda._abi import Pointer, needs
from fakecuda._cuda_abi import graphics
from fakecuda._cuda_abi.graphics import find_resource, read_resources
from fakecuda._runtime.context import lifetime
from fakecuda._runtime.graphics import opengl
from fakecuda._runtime.graphics import resources as interop
from fakecuda.libcuda._handles import find_stream, usable_context
from fakecuda.libcuda._library import api


@api
def cuGraphicsGLRegisterBuffer(buffer: int, Flags: int) -> int:
    return interop.BufferResource(usable_context(), buffer, Flags).handle


@api
def cuGraphicsGLRegisterImage(image: int, target: int, Flags: int) -> int:
    return interop.ImageResource(usable_context(), image, target, Flags).handle


@api
def cuGraphicsUnregisterResource(resource: int) -> None:
    find_resource(resource).unregister()


@api
def cuGraphicsResourceSetMapFlags(resource: int, flags: int) -> None:
    find_resource(resource).set_map_flags(flags)


@api
def cuGraphicsMapResources(count: int, resources: Pointer, hStream: int) -> None:
    interop.map_resources(read_resources(resources, count), find_stream(hStream))


@api
def cuGraphicsUnmapResources(count: int, resources: Pointer, hStream: int) -> None:
    interop.unmap_resources(read_resources(resources, count), find_stream(hStream))


@api
def cuGraphicsResourceGetMappedPointer(resource: int) -> tuple[int, int]:
    return find_resource(resource).pointer()


@api
def cuGraphicsSubResourceGetMappedArray(resource: int, arrayIndex: int, mipLevel: int) -> int:
    return find_resource(resource).array(arrayIndex, mipLevel).handle


@api
def cuGraphicsResourceGetMappedMipmappedArray(resource: int) -> int:
    return find_resource(resource).mipmapped_array().handle


@api
@needs("pCudaDeviceCount")
def cuGLGetDevices(cudaDeviceCount: int, deviceList: int) -> tuple[Any, ...]:
    return graphics.list_devices(cudaDeviceCount, deviceList)


@api
def cuGLInit() -> None:
    usable_context()
    opengl.current()


@api
def cuGLCtxCreate(Flags: int, device: int) -> int:
    opengl.current()
    return lifetime.create_context(rt.device(device), Flags).handle


@api
def cuGLRegisterBufferObject(buffer: int) -> None:
    interop.register_by_name(usable_context(), buffer)


@api
def cuGLUnregisterBufferObject(buffer: int) -> None:
    interop.find_by_name(usable_context(), buffer).unregister()


@api
def cuGLSetBufferObjectMapFlags(buffer: int, Flags: int) -> None:
    interop.find_by_name(usable_context(), buffer).set_map_flags(Flags, most=interop.WRITE_DISCARD)


@api
def cuGLMapBufferObject(buffer: int) -> tuple[int, int]:
    return cuGLMapBufferObjectAsync(buffer, 0)


@api
def cuGLMapBufferObjectAsync(buffer: int, hStream: int) -> tuple[int, int]:
    return graphics.map_by_name(buffer, find_stream(hStream))


@api
def cuGLUnmapBufferObject(buffer: int) -> None:
    cuGLUnmapBufferObjectAsync(buffer, 0)


@api
def cuGLUnmapBufferObjectAsync(buffer: int, hStream: int) -> None:
    graphics.unmap_by_name(buffer, find_stream(hStream))
