"""A launch with attributes."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from fakecuda._runtime.code.kernels import Dim3, Kernel
from fakecuda._runtime.code.launch_attributes import (
    LaunchAttribute,
    LaunchEvent,
    Value,
    check_launch_value,
    cluster_shape,
)
from fakecuda._runtime.code.launches import KernelLaunch, launch
from fakecuda._runtime.errors import not_supported
from fakecuda._runtime.state import scheduler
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
        asked = {attribute: value for attribute, value in attributes.items() if isinstance(value, LaunchEvent)}
        events = {attribute: each.checked(is_captured=stream.capture is not None) for attribute, each in asked.items()}
        is_cooperative, cluster = bool(attributes.get(LaunchAttribute.COOPERATIVE)), cluster_shape(attributes)
        previous = self._previous_kernel()
        work = launch(
            stream, kernel, self.grid, self.block, arguments, self.dynamic_shared, is_cooperative, cluster, previous
        )
        if stream.capture is not None:
            stream.capture.amend_launch(stream, attributes)
        for attribute, event in events.items():
            event.record(stream, is_external=bool(asked[attribute].flags))
            if attribute != LaunchAttribute.PROGRAMMATIC_EVENT or work.done:
                continue
            if stream.capture is None:
                work.trigger = event.marker
            elif event.capture is not None:
                stream.capture.make_programmatic(event)

    def _previous_kernel(self) -> KernelLaunch | None:
        """If this launch may overlap it."""
        if not self.attributes.get(LaunchAttribute.PROGRAMMATIC_STREAM_SERIALIZATION) or self.stream.capture:
            return None
        with scheduler.lock:
            last = self.stream.queue[-1] if self.stream.queue else None
        return last if isinstance(last, KernelLaunch) else None

    def _check(self, kernel: Kernel) -> None:
        cluster = cluster_shape(self.attributes)
        preferred = cluster_shape(self.attributes, LaunchAttribute.PREFERRED_CLUSTER_DIMENSION)
        if any(cluster + preferred):
            kernel.check_shape(self.grid, self.block)
            kernel.clusters.shape_for(self.grid, cluster, preferred)
        for attribute, value in self.attributes.items():
            check_launch_value(attribute, value, kernel.profile)
        if LaunchAttribute.DEVICE_UPDATABLE_KERNEL_NODE in self.attributes and self.stream.capture is None:
            raise not_supported("only a captured launch can be updatable from the device")
