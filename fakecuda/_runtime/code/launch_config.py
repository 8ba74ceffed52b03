"""A launch with attributes."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from fakecuda._runtime.code.kernels import NO_CLUSTER, Dim3, Kernel
from fakecuda._runtime.code.launch_attributes import (
    ClusterShape,
    LaunchAttribute,
    LaunchEvent,
    Value,
    check_launch_value,
)
from fakecuda._runtime.code.launches import launch
from fakecuda._runtime.errors import not_supported
from fakecuda._runtime.streams.streams import Stream


class LaunchConfig(NamedTuple):
    stream: Stream
    grid: Dim3
    block: Dim3
    dynamic_shared: int
    attributes: Mapping[int, Value]  # by LaunchAttribute

    def launch(self, kernel: Kernel, arguments: bytes) -> None:
        """An attribute that is refused leaves a capture valid."""
        stream, attributes = self.stream, self.attributes
        self._check(kernel)
        asked = [value for value in attributes.values() if isinstance(value, LaunchEvent)]
        events = [(each.checked(is_captured=stream.capture is not None), each.flags) for each in asked]
        is_cooperative = bool(attributes.get(LaunchAttribute.COOPERATIVE))
        launch(stream, kernel, self.grid, self.block, arguments, self.dynamic_shared, is_cooperative)
        if stream.capture is not None:
            stream.capture.amend_launch(stream, attributes)
        for event, flags in events:
            event.record(stream, is_external=bool(flags))

    def _check(self, kernel: Kernel) -> None:
        cluster = self._shape(LaunchAttribute.CLUSTER_DIMENSION)
        preferred = self._shape(LaunchAttribute.PREFERRED_CLUSTER_DIMENSION)
        if cluster or preferred:
            kernel.check_cluster(self.grid, cluster or NO_CLUSTER, preferred or NO_CLUSTER)
        for attribute, value in self.attributes.items():
            check_launch_value(attribute, value, kernel.profile)
        if LaunchAttribute.DEVICE_UPDATABLE_KERNEL_NODE in self.attributes and self.stream.capture is None:
            raise not_supported("only a captured launch can be updatable from the device")

    def _shape(self, attribute: LaunchAttribute) -> Dim3 | None:
        value = self.attributes.get(attribute)
        return (value.x, value.y, value.z) if isinstance(value, ClusterShape) else None
