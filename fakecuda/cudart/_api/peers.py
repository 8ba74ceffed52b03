"""What one device can do with another's memory, and with the host's."""

from __future__ import annotations

from fakecuda import _runtime as rt
from fakecuda._abi import Pointer
from fakecuda._cuda_abi.checks import check_flags
from fakecuda._runtime.context.peers import atomic_capabilities, peer_attribute
from fakecuda.cudart._library import api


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


@api
def cudaDeviceGetP2PAttribute(attr: int, srcDevice: int, dstDevice: int) -> int:
    return peer_attribute(rt.device(srcDevice), rt.device(dstDevice), attr)


def _read(operations: Pointer, count: int) -> list[int]:
    return operations.read(count) if operations else []


@api
def cudaDeviceGetHostAtomicCapabilities(operations: Pointer, count: int, device: int) -> list[int]:
    return atomic_capabilities(rt.device(device), None, _read(operations, count))


@api
def cudaDeviceGetP2PAtomicCapabilities(operations: Pointer, count: int, srcDevice: int, dstDevice: int) -> list[int]:
    return atomic_capabilities(rt.device(srcDevice), rt.device(dstDevice), _read(operations, count))
