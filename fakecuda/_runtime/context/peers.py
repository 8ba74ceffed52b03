"""What one device can do with another's memory, and with the host's."""

from __future__ import annotations

import enum
from collections.abc import Sequence

from fakecuda._hardware import PeerLink
from fakecuda._runtime.context.devices import Device
from fakecuda._runtime.errors import Code, CudaError, invalid_value, member

_ATOMIC_OPERATIONS = range(13)
_ALL_ATOMIC_CAPABILITIES = 0x7F


class PeerAttribute(enum.IntEnum):
    PERFORMANCE_RANK = 1
    ACCESS_SUPPORTED = 2
    NATIVE_ATOMIC_SUPPORTED = 3
    CUDA_ARRAY_ACCESS_SUPPORTED = 4
    ONLY_PARTIAL_NATIVE_ATOMIC_SUPPORTED = 5


def _link(source: Device, destination: Device) -> PeerLink:
    if source is destination:
        raise CudaError(Code.INVALID_DEVICE, "a device is not its own peer")
    return source.profile.peer_link


def peer_attribute(source: Device, destination: Device, attribute: int) -> int:
    link = _link(source, destination)
    if member(PeerAttribute, attribute) is PeerAttribute.NATIVE_ATOMIC_SUPPORTED:
        return link is PeerLink.NVLINK
    is_about_access = attribute in (PeerAttribute.ACCESS_SUPPORTED, PeerAttribute.CUDA_ARRAY_ACCESS_SUPPORTED)
    return is_about_access and link is not PeerLink.NONE


def atomic_capabilities(source: Device, destination: Device | None, operations: Sequence[int]) -> list[int]:
    """None is the host, which every card that fakecuda stands in for reaches by PCIe."""
    is_native = destination is not None and _link(source, destination) is PeerLink.NVLINK
    if not operations or any(operation not in _ATOMIC_OPERATIONS for operation in operations):
        raise invalid_value("at least one operation must be asked about, and each must be an atomic one")
    return [_ALL_ATOMIC_CAPABILITIES if is_native else 0] * len(operations)
