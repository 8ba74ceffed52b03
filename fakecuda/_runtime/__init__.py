"""The one runtime under every façade: devices, contexts, memory, streams, events, modules and launches.

Addresses are integers, and a device address is the host address of the same bytes. Every failure is a CudaError.
"""

from fakecuda._runtime import output, process
from fakecuda._runtime.code.kernels import Dim3, Kernel, KernelAttribute
from fakecuda._runtime.code.launches import KernelLaunch, launch
from fakecuda._runtime.code.modules import Module
from fakecuda._runtime.context.contexts import Context
from fakecuda._runtime.context.current import (
    active_primary_context,
    current_context,
    current_device,
    implicit_context,
    implicit_primary_context,
    push_context,
    retain_primary_context,
    set_current_context,
)
from fakecuda._runtime.context.devices import (
    CUDA_VERSION,
    Device,
    check_process,
    device,
    device_count,
    device_on_bus,
    initialize,
)
from fakecuda._runtime.context.limits import Limit, get_limit, set_limit
from fakecuda._runtime.errors import Code, CudaError, add_note, invalid_value
from fakecuda._runtime.memory.allocating import allocate, collect, free, pitch_for, register
from fakecuda._runtime.memory.allocations import Allocation, Kind, find, locate, require
from fakecuda._runtime.memory.layout import use_layout
from fakecuda._runtime.memory.spans import Span
from fakecuda._runtime.memory.transfers import Copy, Fill, copy, fill
from fakecuda._runtime.observers import Observer
from fakecuda._runtime.state import handles, observers, state
from fakecuda._runtime.streams.events import Event
from fakecuda._runtime.streams.host_functions import HostFunction
from fakecuda._runtime.streams.streams import Stream
from fakecuda._runtime.streams.work import Computation, Progress, Work

by_handle = handles.find

__all__ = [
    "CUDA_VERSION",
    "Allocation",
    "Code",
    "Computation",
    "Context",
    "Copy",
    "CudaError",
    "Device",
    "Dim3",
    "Event",
    "Fill",
    "HostFunction",
    "Kernel",
    "KernelAttribute",
    "KernelLaunch",
    "Kind",
    "Limit",
    "Module",
    "Observer",
    "Progress",
    "Span",
    "Stream",
    "Work",
    "active_primary_context",
    "add_note",
    "allocate",
    "by_handle",
    "check_process",
    "collect",
    "copy",
    "current_context",
    "current_device",
    "device",
    "device_count",
    "device_on_bus",
    "fill",
    "find",
    "free",
    "get_limit",
    "handles",
    "implicit_context",
    "implicit_primary_context",
    "initialize",
    "invalid_value",
    "launch",
    "locate",
    "observers",
    "output",
    "pitch_for",
    "process",
    "push_context",
    "register",
    "require",
    "retain_primary_context",
    "set_current_context",
    "set_limit",
    "state",
    "use_layout",
]
