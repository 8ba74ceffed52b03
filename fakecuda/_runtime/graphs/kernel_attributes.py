"""The attributes of kernel nodes."""

from __future__ import annotations

from fakecuda._hardware import DeviceProfile
from fakecuda._runtime.code.launch_attributes import LaunchAttribute, Value, check_launch_value, default_value
from fakecuda._runtime.context.current import current_device
from fakecuda._runtime.errors import invalid_value, member
from fakecuda._runtime.graphs.graph import Node
from fakecuda._runtime.graphs.operations import KernelOperation
from fakecuda._runtime.streams.streams import nearest_priority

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


def _kernel_with(node: Node, attribute: int, allowed: set[LaunchAttribute]) -> tuple[KernelOperation, DeviceProfile]:
    kernel = node.operation_as(KernelOperation)
    if (attribute := member(LaunchAttribute, attribute)) not in allowed:
        raise invalid_value(f"{attribute.name} is not an attribute of a kernel node")
    return kernel, (kernel.context.device if kernel.context else current_device()).profile


def get_kernel_attribute(node: Node, attribute: int) -> Value:
    kernel, profile = _kernel_with(node, attribute, _READABLE)
    value = kernel.attributes.get(attribute, default_value(attribute, profile))
    if attribute == LaunchAttribute.PRIORITY and isinstance(value, int):
        return nearest_priority(value, profile)
    return value


def set_kernel_attribute(node: Node, attribute: int, value: Value) -> None:
    kernel, profile = _kernel_with(node, attribute, _WRITABLE)
    check_launch_value(attribute, value, profile)
    node.operation = kernel.with_attributes({**kernel.attributes, attribute: value})


def copy_kernel_attributes(destination: Node, source: Node) -> None:
    ours, theirs = destination.operation_as(KernelOperation), source.operation_as(KernelOperation)
    if ours.context is not theirs.context:
        raise invalid_value("the nodes are on different devices")
    destination.operation = ours.with_attributes(theirs.attributes)
