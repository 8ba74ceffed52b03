"""The union that holds a launch attribute's value as the runtime's value, and back."""

from __future__ import annotations

from fakecuda._abi import Struct
from fakecuda._runtime.code.launch_attributes import (
    AccessPolicyWindow,
    ClusterShape,
    DomainMap,
    LaunchAttribute,
    LaunchEvent,
    Value,
)

_WINDOW_FIELDS = ("base_ptr", "num_bytes", "hitRatio", "hitProp", "missProp")


def read_value(attribute: int, union: Struct) -> Value:
    if attribute == LaunchAttribute.ACCESS_POLICY_WINDOW:
        return AccessPolicyWindow(*(getattr(union.accessPolicyWindow, field) for field in _WINDOW_FIELDS))
    if attribute == LaunchAttribute.MEM_SYNC_DOMAIN_MAP:
        return DomainMap(union.memSyncDomainMap.default_, union.memSyncDomainMap.remote)
    if attribute in (LaunchAttribute.CLUSTER_DIMENSION, LaunchAttribute.PREFERRED_CLUSTER_DIMENSION):
        return ClusterShape(union.clusterDim.x, union.clusterDim.y, union.clusterDim.z)
    if attribute in (LaunchAttribute.PROGRAMMATIC_EVENT, LaunchAttribute.LAUNCH_COMPLETION_EVENT):
        return LaunchEvent(union.programmaticEvent.event, union.programmaticEvent.flags)  # both members start alike
    return int(union.priority)  # every member that is a number has these bytes


def describe_value(value: Value, union_class: type[Struct]) -> Struct:
    union = union_class()
    if isinstance(value, AccessPolicyWindow):
        for field, part in zip(_WINDOW_FIELDS, value, strict=True):
            setattr(union.accessPolicyWindow, field, part)
    elif isinstance(value, DomainMap):
        union.memSyncDomainMap.default_, union.memSyncDomainMap.remote = value
    elif isinstance(value, ClusterShape):
        union.clusterDim.x, union.clusterDim.y, union.clusterDim.z = value
    else:
        union.priority = value
    return union
