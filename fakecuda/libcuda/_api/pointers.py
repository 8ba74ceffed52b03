"""Asking what a pointer is."""

from __future__ import annotations

import ctypes
from typing import Any

from fakecuda import _runtime as rt
from fakecuda._abi import Pointer, Scattered
from fakecuda._cuda_abi.checks import check_member
from fakecuda._runtime import Code, CudaError, invalid_value
from fakecuda._runtime.errors import unsupported
from fakecuda._runtime.ipc.memory import can_export
from fakecuda._runtime.memory.locations import NOWHERE, AccessFlags
from fakecuda._runtime.memory.pointers import ON_HOST, allocation_at
from fakecuda._runtime.memory.virtual import MappedMemory
from fakecuda.libcuda._library import api
from fakecuda.libcuda._types import types

_PREFIX = "CU_POINTER_ATTRIBUTE_"
_WORDS = {
    *("MEMORY_TYPE", "SYNC_MEMOPS", "IS_MANAGED", "DEVICE_ORDINAL", "IS_LEGACY_CUDA_IPC_CAPABLE", "MAPPED"),
    *("IS_GPU_DIRECT_RDMA_CAPABLE", "ACCESS_FLAGS", "IS_HW_DECOMPRESS_CAPABLE"),
}  # the rest have 64 bits
_HOST_MEMORY, _DEVICE_MEMORY = 1, 2


def _name(attribute: Any) -> str:
    check_member(attribute, types.CUpointer_attribute)
    name: str = attribute.name.removeprefix(_PREFIX)
    if name == "P2P_TOKENS":
        raise unsupported("the tokens of GPUDirect")
    return name


def _typed(name: str, value: int) -> Any:
    return ctypes.c_int(value) if name in _WORDS else ctypes.c_uint64(value)


def _attributes(allocation: rt.Allocation, address: int) -> dict[str, int]:
    """Those that are left out are 0."""
    attributes = {
        "CONTEXT": 0 if allocation.pool else allocation.context.handle,
        "MEMORY_TYPE": _HOST_MEMORY if allocation.kind in ON_HOST else _DEVICE_MEMORY,
        "DEVICE_POINTER": address,
        "HOST_POINTER": 0 if allocation.is_on_device else address,
        "SYNC_MEMOPS": allocation.kind is rt.Kind.MANAGED
        if allocation.syncs_memops is None
        else allocation.syncs_memops,
        "BUFFER_ID": allocation.serial,
        "IS_MANAGED": allocation.kind is rt.Kind.MANAGED,
        "DEVICE_ORDINAL": allocation.context.device.ordinal,
        "IS_LEGACY_CUDA_IPC_CAPABLE": can_export(allocation),
        "RANGE_START_ADDR": allocation.address,
        "RANGE_SIZE": allocation.size,
        "MAPPED": 1,
        "ACCESS_FLAGS": AccessFlags.READ if allocation.is_read_only else AccessFlags.READ_WRITE,
        "MEMPOOL_HANDLE": allocation.pool.handle if allocation.pool else 0,
        "MAPPING_SIZE": allocation.size,
        "MAPPING_BASE_ADDR": allocation.address,
        "MEMORY_BLOCK_ID": allocation.serial,
    }
    if isinstance(allocation, MappedMemory):
        attributes |= {
            "CONTEXT": 0,
            "RANGE_START_ADDR": allocation.reservation.address,
            "RANGE_SIZE": allocation.reservation.size,
            "ALLOWED_HANDLE_TYPES": allocation.physical.properties.handle_types,
            "ACCESS_FLAGS": allocation.access.get(rt.current_device(), AccessFlags.NONE),
            "MEMORY_BLOCK_ID": allocation.physical.handle,
        }
    return attributes


@api
def cuPointerGetAttribute(attribute: int, ptr: int) -> Any:
    name, allocation = _name(attribute), allocation_at(ptr)
    if allocation is None or (name == "HOST_POINTER" and allocation.is_on_device):
        raise CudaError(Code.INVALID_VALUE)  # no explanation: it is how libraries tell the host's memory
    return _typed(name, _attributes(allocation, ptr).get(name, 0))


@api
def cuPointerGetAttributes(numAttributes: int, attributes: Pointer, ptr: int) -> Scattered:
    if not (numAttributes and attributes):
        raise invalid_value("at least one attribute must be asked for")
    names, allocation = list(map(_name, attributes.read(numAttributes))), allocation_at(ptr)
    if allocation is not None:
        values = _attributes(allocation, ptr)
        return Scattered(_typed(name, values.get(name, 0)) for name in names)
    values = {"HOST_POINTER": ptr, "DEVICE_ORDINAL": NOWHERE}
    return Scattered(b"" if name.startswith("RANGE_") else _typed(name, values.get(name, 0)) for name in names)


@api
def cuPointerSetAttribute(value: int, attribute: int, ptr: int) -> None:
    if _name(attribute) != "SYNC_MEMOPS" or not value:
        raise invalid_value(f"only {_PREFIX}SYNC_MEMOPS can be set, and its value cannot be null")
    if (allocation := allocation_at(ptr)) is None:
        raise invalid_value(f"{ptr:#x} is not in any allocation")
    allocation.syncs_memops = bool(ctypes.c_uint.from_address(value).value)
