"""The attributes of kernel nodes."""

from __future__ import annotations

from typing import Any

from fakecuda import _runtime as rt
from fakecuda._abi import Struct
from fakecuda._runtime import by_handle
from fakecuda._runtime.code.launch_attributes import LaunchAttribute
from fakecuda._runtime.errors import invalid_value
from fakecuda._runtime.graphs.graph import Node
from fakecuda._runtime.graphs.operations import KernelOperation
from fakecuda._runtime.streams.streams import nearest_priority
from fakecuda.cudart._api.graph_nodes import operation_at
from fakecuda.cudart._api.launches import check_launch_attribute
from fakecuda.cudart._errors import check_member
from fakecuda.cudart._library import api
from fakecuda.cudart._types import types

_READABLE = {
    LaunchAttribute.ACCESS_POLICY_WINDOW,
    LaunchAttribute.COOPERATIVE,
    LaunchAttribute.CLUSTER_DIMENSION,
    LaunchAttribute.CLUSTER_SCHEDULING_POLICY_PREFERENCE,
    LaunchAttribute.PRIORITY,
    LaunchAttribute.MEM_SYNC_DOMAIN_MAP,
    LaunchAttribute.MEM_SYNC_DOMAIN,
    LaunchAttribute.DEVICE_UPDATABLE_KERNEL_NODE,
    LaunchAttribute.PREFERRED_SHARED_MEMORY_CARVEOUT,
}
_WRITABLE = {*_READABLE, LaunchAttribute.NVLINK_UTIL_CENTRIC_SCHEDULING}


def _check(attribute: Any, allowed: set[LaunchAttribute]) -> None:
    check_member(attribute, types.cudaLaunchAttributeID)
    if attribute not in allowed:
        raise invalid_value(f"{attribute.name} is not an attribute of a kernel node")


@api
def cudaGraphKernelNodeGetAttribute(hNode: int, attr: int) -> Any:
    kernel, value = operation_at(hNode, KernelOperation), types.cudaLaunchAttributeValue()
    profile = (kernel.context or rt.implicit_context()).device.profile
    _check(attr, _READABLE)
    if attr == LaunchAttribute.COOPERATIVE:
        value.cooperative = kernel.is_cooperative
    elif attr == LaunchAttribute.PRIORITY:
        value.priority = nearest_priority(kernel.priority, profile)
    elif attr in kernel.hints:
        return types.cudaLaunchAttributeValue.from_buffer_copy(kernel.hints[attr])
    elif attr == LaunchAttribute.MEM_SYNC_DOMAIN_MAP:
        value.memSyncDomainMap.remote = profile["MEM_SYNC_DOMAIN_COUNT"] > 1
    return value


@api
def cudaGraphKernelNodeSetAttribute(hNode: int, attr: int, value: Struct) -> None:
    kernel = operation_at(hNode, KernelOperation)
    _check(attr, _WRITABLE)
    check_launch_attribute(attr, value)
    by_handle(Node, hNode).operation = kernel.with_attributes(
        bool(value.cooperative) if attr == LaunchAttribute.COOPERATIVE else kernel.is_cooperative,
        value.priority if attr == LaunchAttribute.PRIORITY else kernel.priority,
        {**kernel.hints, attr: bytes(value)},
    )


@api
def cudaGraphKernelNodeCopyAttributes(hDst: int, hSrc: int) -> None:
    target, source = operation_at(hDst, KernelOperation), operation_at(hSrc, KernelOperation)
    if target.context is not source.context:
        raise invalid_value("the nodes are on different devices")
    by_handle(Node, hDst).operation = target.with_attributes(source.is_cooperative, source.priority, source.hints)
