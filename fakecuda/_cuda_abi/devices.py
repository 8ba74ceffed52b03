"""Calls about a device that have the same arguments in both APIs."""

from __future__ import annotations

from fakecuda import _runtime as rt
from fakecuda._runtime import Code, CudaError, invalid_value
from fakecuda._runtime.state import handles


def pci_bus_id(device: rt.Device, room: int) -> bytes:
    bus_id = device.pci_bus_id.encode()
    if room <= 0:
        raise invalid_value(f"the buffer cannot have {room} bytes")
    if room <= len(bus_id):
        detail = f"the bus id needs {len(bus_id) + 1} bytes"
        raise CudaError(Code.INVALID_VALUE, detail, outputs=(bus_id[: room - 1] + b"\0",))
    return bus_id + b"\0"


def register_notification(device: rt.Device, callback: int) -> int:
    """The only notification is that the device is over its budget of memory, which never happens here."""
    if not callback:
        raise invalid_value("the callback is null")
    device.notifications.add(handle := handles.new_number())
    return handle


def unregister_notification(device: rt.Device, handle: int) -> None:
    if handle not in device.notifications:
        raise invalid_value(f"{handle:#x} is not a callback that is registered on device {device.ordinal}")
    device.notifications.remove(handle)
