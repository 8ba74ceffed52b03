"""The one object that holds the runtime's state, and what becomes of that in a reset, a recovery, a fork and an exit.

The rest of the runtime imports this module, so it knows their objects only by their types.
"""

from __future__ import annotations

import threading
import weakref
from collections.abc import Callable
from typing import TYPE_CHECKING

from fakecuda._compile.images.symbols import with_readable_names
from fakecuda._runtime import output
from fakecuda._runtime.errors import Code, CudaError
from fakecuda._runtime.handles import Handles
from fakecuda._runtime.memory.layout import Arena
from fakecuda._runtime.memory.registry import Registry
from fakecuda._runtime.revision import revise
from fakecuda._runtime.streams.scheduler import Scheduler

if TYPE_CHECKING:
    from fakecuda._runtime.code.libraries import Library
    from fakecuda._runtime.context.contexts import Context
    from fakecuda._runtime.context.devices import Device
    from fakecuda._runtime.graphs.allocations import GraphAllocation
    from fakecuda._runtime.memory.loans import Broker
    from fakecuda._runtime.memory.pools import Home, Pool, SharedArena
    from fakecuda._runtime.observers import Observer
    from fakecuda._runtime.streams.capture import Capture

_FORKED = (
    "CUDA was initialised before this process was forked, and a GPU cannot be used from such a child either: "
    "initialise it only in the children, or use multiprocessing's 'spawn' start method"
)


class ThreadState(threading.local):
    device_ordinal = 0  # whose primary context the runtime API takes when none is current
    capture_mode = 0  # a CaptureMode
    is_in_host_function = False

    def __init__(self) -> None:
        self.identity = object()  # a later thread can have the same number
        self.stack: list[Context] = []  # the last is current
        self.pushed_by_pycuda: list[Context] = []  # PyCUDA keeps its own stack, and only the top in the driver's


class State:
    def __init__(self) -> None:
        self.initialized = False
        self.refusal: CudaError | None = None  # why this process can never use CUDA
        # CUDA_VISIBLE_DEVICES and CUDA_LAUNCH_BLOCKING, which a driver reads once.
        self.visible_devices: str | None = None
        self.blocks_launches = False

        self.thread = ThreadState()
        self.handles = Handles()
        self.observers: list[Observer] = []
        self.scheduler = Scheduler(self.observers, self._is_memory_watched)
        self.allocations: Registry = Registry(self.scheduler)
        # With unified addressing, every context sees page-locked and managed memory.
        self.host_arena = Arena(hidden_from_host=False)
        self.shared_arenas: weakref.WeakSet[SharedArena] = weakref.WeakSet()
        self.pools: dict[Pool, None] = {}
        self.default_pools: dict[Home, Pool] = {}  # each is made when it is first asked for
        self.chosen_pools: dict[Home, Pool] = {}
        # The latest at each address.
        self.graph_allocations: weakref.WeakValueDictionary[int, GraphAllocation] = weakref.WeakValueDictionary()

        self.devices: dict[int, Device] = {}
        self.contexts: weakref.WeakSet[Context] = weakref.WeakSet()  # those that are not destroyed
        self.libraries: weakref.WeakSet[Library] = weakref.WeakSet()  # those that some context has loaded
        self.registered_libraries: dict[object, Library] = {}  # the fat binaries that are linked into the program
        self.captures: dict[Capture, None] = {}  # those that have not ended
        self.retired_textures: list[object] = []  # the slots of destroyed ones, which queued work may still read
        self.launches_started = 0
        self.kernels_started: set[str] = set()
        self.unreported_faults: dict[int, CudaError] = {}  # by the context's handle
        self.log_callbacks: dict[int, Callable[[bytes], object]] = {}  # by their handles
        self.loan_brokers: list[Broker] = []
        self.exit_reports: list[Callable[[], None]] = []

    def _is_memory_watched(self) -> bool:
        """Whether the host or another process could wait for the effect of work without calling us."""
        return self.allocations.host_visible_count > 0 or self.scheduler.shared_allocations > 0

    def update_loan_brokers(self) -> None:
        for broker in self.loan_brokers:
            broker.update()

    def reset(self, device: Device) -> None:
        """Destroy the device's primary context.

        The memory of pools and graphs stays. So do managed variables, since host code asks for their addresses once.
        """
        device.was_reset = True
        context = device.primary_context
        if context is None or context.destroyed:
            return
        libraries, arenas = list(self.libraries), list(self.shared_arenas)
        pooled = {each for arena in arenas for each in list(arena.allocations) if each.context is context}
        visible = [arena for arena in arenas if arena.visibility.is_shown_to(context)]
        context.destroy(spared=pooled.union(*(library.managed_variables() for library in libraries)))
        for library in libraries:
            library.restart_if_unused(device)
        if device.fault is None and (pooled or any(device in arena.peers for arena in arenas)):
            successor = context.successor()
            for allocation in pooled:
                allocation.context = successor
            for arena in visible:
                arena.show()

    def clear_faults(self) -> list[CudaError]:
        """Run the queued work and recover the contexts that have failed; returns the faults that no call has raised.

        A test runner does this between tests. Elsewhere a kernel that polls memory goes on, since a fixture may keep
        one running.
        """
        self.run_queued_work()
        unseen = list(self.unreported_faults.values())
        for context in list(self.contexts):
            if context.fault is not None:
                context.recover()
        self.unreported_faults.clear()
        for device in self.devices.values():
            device.fault = None
        return unseen

    def run_queued_work(self) -> None:
        self.scheduler.settle(self.scheduler.tails())
        output.flush()

    def shut_down(self) -> None:
        """Finish the queued work, and show what the program did not wait to see."""
        self.scheduler.stop()
        output.flush()
        while self.unreported_faults:
            fault = with_readable_names(str(self.unreported_faults.popitem()[1]))
            output.report(f"the program never waited for a kernel that failed: {fault}")
        self.write_exit_reports()

    def write_exit_reports(self) -> None:
        while self.exit_reports:
            self.exit_reports.pop()()

    def forget_the_parent(self) -> None:
        """In the child of a fork."""
        self.scheduler.restart()
        output.discard()
        self.exit_reports.clear()
        self.unreported_faults.clear()
        self.captures.clear()
        if self.initialized:
            self.initialized, self.refusal = False, CudaError(Code.NOT_INITIALIZED, _FORKED)
            for context in self.contexts:
                context.destroyed = True
                context.fault = context.error = self.refusal
            revise()


state = State()
# These never change, and a launch has no time to look them up.
handles, observers, scheduler, this_thread = state.handles, state.observers, state.scheduler, state.thread
