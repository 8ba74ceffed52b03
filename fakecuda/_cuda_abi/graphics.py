"""Graphics resources, as both APIs name them."""

from __future__ import annotations

from fakecuda import _runtime as rt
from fakecuda._abi import Pointer
from fakecuda._runtime.graphics import resources


def find_resource(handle: int) -> resources.Resource:
    return rt.by_handle(resources.Resource, handle)


def read_resources(handles: Pointer, count: int) -> list[resources.Resource]:
    if count <= 0 or not handles:
        raise rt.invalid_value("the array of resources is null or empty")
    return list(map(find_resource, handles.read(count)))


def list_devices(room: int, device_list: int) -> tuple[int, list[int]]:
    devices = resources.devices_of_opengl(device_list)
    return len(devices), devices[:room]


def map_by_name(name: int, stream: rt.Stream) -> tuple[int, int]:
    buffer = resources.find_by_name(stream.context, name)
    resources.map_resources([buffer], stream)
    return buffer.pointer()


def unmap_by_name(name: int, stream: rt.Stream) -> None:
    resources.unmap_resources([resources.find_by_name(stream.context, name)], stream)
