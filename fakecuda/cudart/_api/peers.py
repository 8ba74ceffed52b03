"""What one device can do with another's memory, and with the host's."""

from __future__ import annotations

from fakecuda import _runtime as rt
from fakecuda._abi import Pointer
from fakecuda._hardware import PeerLink
from fakecuda._runtime.errors import Code, CudaError, invalid_value
from fakecuda.cudart._errors import check_flags, check_member
from fakecuda.cudart._library import api
from fakecuda.cudart._types import types


@api
def cudaDeviceCanAccessPeer(device: int, peerDevice: int) -> int:
    return rt.device(device).can_access(rt.device(peerDevice))


@api
def cudaDeviceEnablePeerAccess(peerDevice: int, flags: int) -> None:
    peer = rt.device(peerDevice)
    check_flags(flags, 0)
    rt.implicit_context().enable_peer_access(rt.implicit_primary_context(peer))


@api
def cudaDeviceDisablePeerAccess(peerDevice: int) -> None:
    rt.implicit_context().disable_peer_access(rt.implicit_primary_context(rt.device(peerDevice)))


def _link(source: int, destination: int) -> PeerLink:
    if rt.device(source) is rt.device(destination):
        raise CudaError(Code.INVALID_DEVICE, "a device is not its own peer")
    return rt.device(source).profile.peer_link


@api
def cudaDeviceGetP2PAttribute(attr: int, srcDevice: int, dstDevice: int) -> int:
    link, attributes = _link(srcDevice, dstDevice), types.cudaDeviceP2PAttr
    check_member(attr, attributes)
    if attr == attributes.cudaDevP2PAttrNativeAtomicSupported:
        return link is PeerLink.NVLINK
    is_about_access = attr in (
        attributes.cudaDevP2PAttrAccessSupported,
        attributes.cudaDevP2PAttrCudaArrayAccessSupported,
    )
    return is_about_access and link is not PeerLink.NONE


def _check_operations(operations: Pointer, count: int) -> None:
    if not (operations and count):
        raise invalid_value("at least one operation must be asked about")
    for operation in operations.read(count):
        check_member(operation, types.cudaAtomicOperation)


@api
def cudaDeviceGetHostAtomicCapabilities(operations: Pointer, count: int, device: int) -> list[int]:
    """Every card that fakecuda stands in for reaches its host by PCIe."""
    rt.device(device)
    _check_operations(operations, count)
    return [0] * count


@api
def cudaDeviceGetP2PAtomicCapabilities(operations: Pointer, count: int, srcDevice: int, dstDevice: int) -> list[int]:
    link = _link(srcDevice, dstDevice)
    _check_operations(operations, count)
    return [sum(types.cudaAtomicOperationCapability) if link is PeerLink.NVLINK else 0] * count
