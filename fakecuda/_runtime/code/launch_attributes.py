"""The attributes of streams and of launches, and the values that each accepts.

Those that tune caches, waiting and scheduling are checked and remembered, and change nothing.
"""

from __future__ import annotations

import enum
from collections.abc import Mapping
from typing import NamedTuple

from fakecuda._hardware import DeviceProfile
from fakecuda._runtime.errors import Code, CudaError, invalid_value, member, unsupported
from fakecuda._runtime.state import handles
from fakecuda._runtime.streams.events import EVENT_DISABLE_TIMING, EVENT_INTERPROCESS, Event
from fakecuda._runtime.streams.streams import Stream, nearest_priority

_PERSISTING = 2  # an access property
_RECORD_EXTERNAL = 1


class LaunchAttribute(enum.IntEnum):
    IGNORE = 0
    ACCESS_POLICY_WINDOW = 1
    COOPERATIVE = 2
    SYNCHRONIZATION_POLICY = 3
    CLUSTER_DIMENSION = 4
    CLUSTER_SCHEDULING_POLICY_PREFERENCE = 5
    PROGRAMMATIC_STREAM_SERIALIZATION = 6
    PROGRAMMATIC_EVENT = 7
    PRIORITY = 8
    MEM_SYNC_DOMAIN_MAP = 9
    MEM_SYNC_DOMAIN = 10
    PREFERRED_CLUSTER_DIMENSION = 11
    LAUNCH_COMPLETION_EVENT = 12
    DEVICE_UPDATABLE_KERNEL_NODE = 13
    PREFERRED_SHARED_MEMORY_CARVEOUT = 14
    NVLINK_UTIL_CENTRIC_SCHEDULING = 16


class AccessPolicyWindow(NamedTuple):
    address: int = 0
    size: int = 0
    hit_ratio: float = 0.0
    hit_property: int = 0
    miss_property: int = 0


class DomainMap(NamedTuple):
    default: int
    remote: int


class ClusterShape(NamedTuple):
    x: int = 0
    y: int = 0
    z: int = 0


class LaunchEvent(NamedTuple):
    """An event that a launch records when it has started or ended."""

    handle: int
    flags: int

    def checked(self, is_captured: bool) -> Event:
        event = handles.find(Event, self.handle)
        if self.flags & ~_RECORD_EXTERNAL:
            raise invalid_value(f"{self.flags:#x} is not a set of flags for recording an event")
        if self.flags and not is_captured:
            raise CudaError(Code.ILLEGAL_STATE, "the external flag is for a stream that is being captured")
        if event.flags & (EVENT_DISABLE_TIMING | EVENT_INTERPROCESS) != EVENT_DISABLE_TIMING:
            raise CudaError(Code.NOT_SUPPORTED, "a launch's event must have timing disabled, and not be interprocess")
        return event


Value = int | AccessPolicyWindow | DomainMap | ClusterShape | LaunchEvent

_OF_STREAMS = {
    LaunchAttribute.ACCESS_POLICY_WINDOW,
    LaunchAttribute.SYNCHRONIZATION_POLICY,
    LaunchAttribute.PRIORITY,
    LaunchAttribute.MEM_SYNC_DOMAIN,
    LaunchAttribute.MEM_SYNC_DOMAIN_MAP,
}
_RANGES = {
    LaunchAttribute.SYNCHRONIZATION_POLICY: range(1, 5),
    LaunchAttribute.CLUSTER_SCHEDULING_POLICY_PREFERENCE: range(3),
    LaunchAttribute.MEM_SYNC_DOMAIN: range(2),
    LaunchAttribute.PREFERRED_SHARED_MEMORY_CARVEOUT: range(101),
    LaunchAttribute.NVLINK_UTIL_CENTRIC_SCHEDULING: range(2),
}


def _check_value(attribute: LaunchAttribute, value: Value, profile: DeviceProfile) -> None:
    if isinstance(value, AccessPolicyWindow):
        most = profile["MAX_ACCESS_POLICY_WINDOW_SIZE"]
        if value.size > most or value.hit_ratio < 0 or value.hit_ratio > 1:
            raise invalid_value(f"an access policy's window has at most {most} bytes, and a hit ratio from 0 to 1")
        if value.miss_property == _PERSISTING:
            raise invalid_value("an access policy cannot make its misses persist")
    elif isinstance(value, DomainMap):
        if max(value) >= (count := profile["MEM_SYNC_DOMAIN_COUNT"]):
            raise invalid_value(f"the device's memory synchronisation domains are from 0 to {count - 1}")
    elif (allowed := _RANGES.get(attribute)) is not None and value not in allowed:
        raise invalid_value(f"{attribute.name} is from {allowed[0]} to {allowed[-1]}, not {value}")


def check_launch_value(attribute: int, value: Value, profile: DeviceProfile) -> None:
    """Of a launch or a kernel node, as far as it can be checked without the others."""
    attribute = member(LaunchAttribute, attribute)
    if attribute is LaunchAttribute.SYNCHRONIZATION_POLICY:
        raise invalid_value("only a stream has a synchronisation policy")
    _check_value(attribute, value, profile)
    if attribute is LaunchAttribute.DEVICE_UPDATABLE_KERNEL_NODE and value:
        raise unsupported("updating graph nodes from the device")


def cluster_shape(
    attributes: Mapping[int, Value], attribute: int = LaunchAttribute.CLUSTER_DIMENSION
) -> tuple[int, int, int]:
    """All zero if it is not among them."""
    value = attributes.get(attribute)
    return (value.x, value.y, value.z) if isinstance(value, ClusterShape) else (0, 0, 0)


def default_value(attribute: int, profile: DeviceProfile) -> Value:
    defaults: dict[int, Value] = {
        LaunchAttribute.ACCESS_POLICY_WINDOW: AccessPolicyWindow(),
        LaunchAttribute.SYNCHRONIZATION_POLICY: -1,
        LaunchAttribute.MEM_SYNC_DOMAIN_MAP: DomainMap(0, int(profile["MEM_SYNC_DOMAIN_COUNT"] > 1)),
    }
    return defaults.get(attribute, 0)


def get_stream_attribute(stream: Stream, attribute: int) -> Value:
    if attribute not in _OF_STREAMS:
        raise invalid_value(f"{getattr(attribute, 'name', attribute)} is not an attribute of streams")
    if attribute == LaunchAttribute.PRIORITY:
        return stream.priority
    return stream.attributes.get(attribute, default_value(attribute, stream.context.device.profile))


def set_stream_attribute(stream: Stream, attribute: int, value: Value) -> None:
    get_stream_attribute(stream, attribute)
    profile = stream.context.device.profile
    _check_value(LaunchAttribute(attribute), value, profile)
    if attribute == LaunchAttribute.PRIORITY and isinstance(value, int):
        stream.priority = nearest_priority(value, profile)
    else:
        stream.attributes[attribute] = value


def copy_stream_attributes(destination: Stream, source: Stream) -> None:
    if destination.context is not source.context:
        raise invalid_value("the streams belong to different contexts")
    destination.attributes, destination.priority = dict(source.attributes), source.priority
