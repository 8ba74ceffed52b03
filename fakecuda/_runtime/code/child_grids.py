"""Dynamic parallelism: serves a running kernel's requests, then runs the work that it has launched."""

from __future__ import annotations

import ctypes
import functools
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from fakecuda import _executor
from fakecuda._executor import Status
from fakecuda._runtime import output
from fakecuda._runtime.code.device_runtime import Mailbox, Request, RequestKind
from fakecuda._runtime.code.kernels import Kernel
from fakecuda._runtime.code.modules import Module
from fakecuda._runtime.context import devices
from fakecuda._runtime.context.limits import Limit, get_limit
from fakecuda._runtime.errors import Code, CudaError, invalid_value
from fakecuda._runtime.memory.allocations import require
from fakecuda._runtime.memory.spans import Span
from fakecuda._runtime.memory.transfers import Copy, Fill
from fakecuda._runtime.state import observers
from fakecuda._runtime.streams.work import Progress, Work
from fakecuda._settings import settings

if TYPE_CHECKING:
    from fakecuda._runtime.code.launches import KernelLaunch

    Child = KernelLaunch | Copy | Fill

_TAIL_LAUNCH_STREAM = 3
_INVALID_CONFIGURATION = 9  # the runtime API's; the driver has no such code


@functools.cache
def _warn_of_ignored_value() -> None:
    output.report("a memset that a kernel starts writes zeros whatever its value, as on an H100 with CUDA 13.0")


class DeviceCalls:
    """The requests of one grid. It and its ancestors hold `depth` of the device's slots for pending launches."""

    def __init__(self, module: Module, mailbox: Mailbox, depth: int, new_launch: type[KernelLaunch]) -> None:
        self._new_launch = new_launch
        self._depth = depth
        self._module = module
        self._mailbox = mailbox
        self._is_open = False
        self._children: list[Child] = []
        self._tail: list[Child] = []

    @property
    def launched(self) -> list[tuple[Child, int]]:
        """Each with its depth. A tail launch starts when this grid has ended and given up its slot."""
        return [(work, self._depth + 1) for work in self._children] + [(work, self._depth) for work in self._tail]

    def run(self, execution: _executor.Launch, seconds: float) -> Status:
        if not self._is_open:
            self._is_open = True
            self._mailbox.open()
        with self._mailbox.turn:
            slots = self._module.context.limits[Limit.DEV_RUNTIME_PENDING_LAUNCH_COUNT]
            self._mailbox.allow_launches(slots - self._depth - len(self._tail))
            status = execution.run(seconds)
            requests = self._mailbox.take_requests() if status != Status.FAULTED else []
            for request in requests:
                self._serve(request)
        return Status.RUNNING if requests and status in (Status.POLLING, Status.STUCK) else status

    def close(self) -> None:
        if self._is_open:
            self._is_open = False
            self._mailbox.close()

    def _serve(self, request: Request) -> None:
        is_awaited, request.status = request.status == Request.AWAITED, 0
        try:
            if request.kind > RequestKind.FILL:
                request.words[0] = self._answer(request.kind, *request.words[:3])
            elif (work := self._work(request)) is not None:
                (self._tail if request.stream == _TAIL_LAUNCH_STREAM else self._children).append(work)
        except CudaError as error:
            if not is_awaited or error.code is Code.NOT_SUPPORTED:
                raise CudaError(error.code, f"a call from the device failed: {error.detail}") from None
            is_bad_launch = request.kind == RequestKind.LAUNCH and error.code is Code.INVALID_VALUE
            request.status = _INVALID_CONFIGURATION if is_bad_launch else error.code

    def _kernel(self, address: int) -> Kernel:
        ptx = self._module.ptx
        for name, function in ptx.kernels.items():
            if ptx.function_address(function) == address:
                return self._module.kernel(name)
        raise invalid_value(f"{address:#x} is not a kernel of this module")

    def _work(self, request: Request) -> Child | None:
        words = request.words[:]
        if request.kind == RequestKind.LAUNCH:
            kernel, start = self._kernel(words[0]), ctypes.addressof(request) + ctypes.sizeof(request)
            if not self._mailbox.holds(start, kernel.parameter_bytes):
                raise invalid_value(f"the arguments of {kernel.name} are not in a parameter buffer")
            arguments = ctypes.string_at(start, kernel.parameter_bytes)
            return self._new_launch(kernel, tuple(words[1:4]), tuple(words[4:7]), arguments, words[7])
        width, height, depth = words[:3]

        def span(address: int, pitch: int, rows: int) -> Span:
            box = Span.box(address, width, height, pitch, depth, pitch * rows)
            require(box)
            return box

        if not width * height * depth:
            return None
        if request.kind == RequestKind.COPY:
            return Copy(span(*words[3:6]), span(*words[6:]))
        if words[6]:
            _warn_of_ignored_value()
        return Fill(span(*words[3:6]), 0)

    def _answer(self, kind: int, first: int, second: int, third: int) -> int:
        context = self._module.context
        answers: dict[int, Callable[[], int]] = {
            RequestKind.DEVICE: lambda: context.device.ordinal,
            RequestKind.DEVICE_COUNT: devices.device_count,
            RequestKind.CACHE_CONFIG: lambda: context.cache_config,
            RequestKind.LIMIT: lambda: get_limit(context, first),
            RequestKind.ATTRIBUTE: lambda: devices.device(second).attribute(first),
            RequestKind.OCCUPANCY: lambda: self._kernel(first).occupancy(second, third).blocks,
            RequestKind.FUNCTION_ATTRIBUTE: lambda: self._kernel(first).attribute(second),
        }
        if kind not in answers:
            raise invalid_value(f"{kind} is not a kind of request")
        return answers[kind]()


def _serve(launch: KernelLaunch, depth: int) -> DeviceCalls:
    module = launch.kernel.module
    assert module.mailbox is not None
    launch.device_calls = DeviceCalls(module, module.mailbox, depth, type(launch))
    return launch.device_calls


class ChildGrids(Work):
    """Follows a kernel in its stream. Each child, with all that it launches in turn, ends before the next starts."""

    def __init__(self, parent: KernelLaunch) -> None:
        self.name = f"launches from {parent.name}"
        self._unexpanded: DeviceCalls | None = _serve(parent, depth=0)
        self._pending: list[tuple[Child, int]] = []  # the next is last
        self._current: Work | None = None
        self._began: float | None = None

    def run(self, seconds: float) -> Progress:
        deadline = time.monotonic() + seconds
        self._began = self._began or time.monotonic()
        while (child := self._current or self._start_next()) is not None:
            try:
                progress = child.run(seconds)
            except CudaError as error:
                self._finish(child, error)
                raise
            if progress is not Progress.DONE:
                return progress
            self._finish(child, None)
            if time.monotonic() - self._began > settings.timeout:
                raise CudaError(Code.LAUNCH_TIMEOUT, f"the watchdog's limit of {settings.timeout:g} s ended the {self}")
            if time.monotonic() > deadline:
                return Progress.RUNNING
        return Progress.DONE

    def _start_next(self) -> Work | None:
        if self._unexpanded is not None:
            self._pending += reversed(self._unexpanded.launched)
        if not self._pending:
            return None
        child, depth = self._pending.pop()
        self._current, child.stream = child, self.stream
        self._unexpanded = None if isinstance(child, Copy | Fill) else _serve(child, depth)
        for observer in observers:
            observer.submitted(child)
        for observer in observers:
            observer.starting(child)
        return child

    def _finish(self, child: Work, error: CudaError | None) -> None:
        self._current = None
        for observer in observers:
            observer.finished(child, error)
        child.close()

    def whereabouts(self) -> str:
        return self._current.whereabouts() if self._current else str(self)

    def close(self) -> None:
        if self._current is not None:
            self._finish(self._current, None)
        self._pending.clear()
