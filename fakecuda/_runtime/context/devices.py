"""Devices. What they are follows the settings, which may change while the process runs."""

from __future__ import annotations

import contextlib
import functools
import os
import re
from typing import TYPE_CHECKING

from fakecuda import _executor
from fakecuda._hardware import DeviceProfile, PeerLink, usage
from fakecuda._hardware.cards import parse_bus_id
from fakecuda._hardware.visibility import device_uuid, visible_devices
from fakecuda._runtime.errors import Code, CudaError, invalid_value
from fakecuda._runtime.memory.graph_memory import GraphMemory
from fakecuda._runtime.memory.layout import Visibility
from fakecuda._runtime.state import state
from fakecuda._settings import SettingError, check_environment, settings

if TYPE_CHECKING:
    from fakecuda._runtime.context.contexts import Context

CUDA_VERSION = 13000
_PCI_BUS_ID = 33
_BEST_CPU_LEVEL = _executor.cpu_level()


class Device:
    def __init__(self, ordinal: int, physical: int) -> None:
        self.ordinal = ordinal
        self.physical = physical  # its place in the machine, which CUDA_VISIBLE_DEVICES does not change
        self.uuid = device_uuid(physical)
        self.used_memory = 0
        self._published: memoryview | None = None  # where nvidia-smi reads it
        self.fault: CudaError | None = None  # of a kernel, after which the process cannot use the device again
        self.primary_context: Context | None = None  # the latest, which may have been destroyed
        self.primary_flags = 0  # for the next one
        self.is_retained_implicitly = False
        self.was_reset = False  # and the runtime API has not used it since
        self.notifications: set[int] = set()  # the handles of the callbacks that the program has registered
        self.graph_memory = GraphMemory()
        self.mapped_memory = Visibility()  # the mappings that the program has given it access to

    @property
    def profile(self) -> DeviceProfile:
        return settings.device

    @property
    def total_memory(self) -> int:
        return settings.memory

    def charge(self, size: int) -> None:
        """Take bytes from the free memory, or give them back if the size is negative. The caller holds the lock."""
        self.used_memory += size
        if self._published is not None:
            self._published[0] = self.used_memory

    def publish_usage(self) -> None:
        """From the device's first context on. The caller holds the lock."""
        if self._published is None:
            with contextlib.suppress(OSError):  # no program should fail for nvidia-smi's sake
                self._published = usage.publish(self.physical)

    @property
    def free_memory(self) -> int:
        return max(0, settings.memory - self.used_memory)

    @property
    def pci_bus_id(self) -> str:
        return f"{self.profile['PCI_DOMAIN_ID']:04X}:{self.physical:02X}:{self.profile['PCI_DEVICE_ID']:02X}.0"

    def can_access(self, peer: Device) -> bool:
        return peer is not self and self.profile.peer_link is not PeerLink.NONE

    def attribute(self, number: int) -> int:
        """The value of a CUdevice_attribute."""
        value = self.physical if number == _PCI_BUS_ID else self.profile.attribute(number)
        if value is None:
            raise invalid_value(f"{number} is not a device attribute")
        return value


_listed = functools.cache(visible_devices)


def check_process() -> None:
    if state.refusal is not None:
        raise CudaError(state.refusal.code, state.refusal.detail)


def initialize() -> None:
    check_process()
    check_environment()
    apply_cpu_level()
    if not state.initialized:
        state.visible_devices = os.environ.get("CUDA_VISIBLE_DEVICES")
        _check_visible_devices()
        state.blocks_launches = bool(re.match(r"\s*\+?0*1(?![0-9])", os.environ.get("CUDA_LAUNCH_BLOCKING", "")))
    state.initialized = True


def _check_visible_devices() -> None:
    listed, variable = (
        _listed(state.visible_devices, settings.devices),
        f"CUDA_VISIBLE_DEVICES={state.visible_devices!r}",
    )
    if not listed:
        raise CudaError(Code.NO_DEVICE, f"{variable} hides every device; the `devices` setting is {settings.devices}")
    if len(set(listed)) < len(listed):
        raise CudaError(Code.INVALID_DEVICE, f"{variable} lists a device twice")


def apply_cpu_level() -> None:
    """Kernels that are decoded from now on use the level that the settings ask for."""
    if (level := settings.cpu or _BEST_CPU_LEVEL) != _executor.cpu_level():
        try:
            _executor.use_cpu_level(level)
        except ValueError as error:
            raise SettingError(f"bad cpu {settings.cpu!r}: {error}") from None


def check_initialized() -> None:
    if not state.initialized:
        check_process()
        raise CudaError(Code.NOT_INITIALIZED, "call init() first, or import autoinit")


def device_count() -> int:
    check_initialized()
    return len(_listed(state.visible_devices, settings.devices))


def device(ordinal: int) -> Device:
    ordinal = int(ordinal)  # a CUdevice does not print as a number
    if not 0 <= ordinal < device_count():
        cause = "the `devices` setting" if device_count() == settings.devices else "CUDA_VISIBLE_DEVICES"
        raise CudaError(Code.INVALID_DEVICE, f"device {ordinal} of {device_count()} (see {cause})")
    if ordinal not in state.devices:
        state.devices.setdefault(ordinal, Device(ordinal, _listed(state.visible_devices, settings.devices)[ordinal]))
    return state.devices[ordinal]


def device_on_bus(bus_id: str) -> Device:
    """The device at `domain:bus:device.function`, where the domain or the function may be left out."""
    check_initialized()
    if (numbers := parse_bus_id(bus_id)) is None:
        raise invalid_value(f"{bus_id!r} is not a PCI bus id")
    wanted = "{:04X}:{:02X}:{:02X}.{:X}".format(*numbers)
    for candidate in map(device, range(device_count())):
        if candidate.pci_bus_id == wanted:
            return candidate
    raise CudaError(Code.INVALID_DEVICE, f"no device is at {bus_id}")
