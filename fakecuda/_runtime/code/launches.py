"""A kernel launch as stream work: running it in slices, the watchdog, and what a fault is reported as."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Sequence
from time import perf_counter
from typing import TYPE_CHECKING, Any

from fakecuda import _executor
from fakecuda._executor import Status
from fakecuda._runtime import output
from fakecuda._runtime.code.arguments import fit
from fakecuda._runtime.code.clusters import NO_CLUSTER
from fakecuda._runtime.code.kernels import Dim3, Kernel
from fakecuda._runtime.code.progress import ProgressLine
from fakecuda._runtime.context.limits import Limit
from fakecuda._runtime.errors import Code, CudaError
from fakecuda._runtime.memory.allocations import find
from fakecuda._runtime.state import scheduler, state
from fakecuda._runtime.streams.streams import Stream
from fakecuda._runtime.streams.work import DONE, Access, Progress, Work
from fakecuda._settings import settings
from fakecuda._timing import seconds_spent

if TYPE_CHECKING:
    from fakecuda._runtime.code.child_grids import DeviceCalls

# A loop can wait for the host and do other things too, and then it is not recognised as polling. A kernel that ends
# no block for this many seconds is given the benefit of the doubt.
_STALL = 2.0
_MOST_POSITIONS = 8

_CODE_OF_FAULT = {
    "ILLEGAL_ADDRESS": Code.ILLEGAL_ADDRESS,
    "MISALIGNED_ADDRESS": Code.MISALIGNED_ADDRESS,
    "ASSERT": Code.ASSERT,
    "TRAP": Code.LAUNCH_FAILED,
    "ILLEGAL_INSTRUCTION": Code.ILLEGAL_INSTRUCTION,
    "INVALID_ADDRESS_SPACE": Code.INVALID_ADDRESS_SPACE,
    "INVALID_PC": Code.INVALID_PC,
    "STACK_OVERFLOW": Code.ILLEGAL_ADDRESS,
    "DEADLOCK": Code.LAUNCH_TIMEOUT,
    "OUT_OF_MEMORY": Code.LAUNCH_OUT_OF_RESOURCES,
}
_FINISHED, _STACK_SIZE, _PRINTF_FIFO_SIZE = Status.FINISHED, Limit.STACK_SIZE, Limit.PRINTF_FIFO_SIZE


class KernelLaunch(Work):
    """Making one checks the configuration."""

    options: dict[str, Any] | None = None  # keywords for the executor that add to ours or replace them
    probes: _executor.Probes | None = None  # whoever decodes another `program` for the launch includes these
    new_counters: Callable[[], int] | None = None  # where they count
    execution: _executor.Launch | None = None
    device_calls: DeviceCalls | None = None
    primary: KernelLaunch | None = None  # the launch that it may overlap; see dependents.py
    dependent: KernelLaunch | None = None  # the launch that may overlap it
    trigger: Work | None = None  # the marker of its programmatic event
    _is_early = _is_holding = False
    _bindings: Sequence[Callable[[], None]] = ()
    _began = 0.0
    _last_block: tuple[int, float] | None = None
    _progress_line: ProgressLine | None = None

    def __init__(
        self,
        kernel: Kernel,
        grid: Dim3,
        block: Dim3,
        arguments: bytes,
        dynamic_shared: int = 0,
        cooperative: bool = False,
        cluster: Dim3 = NO_CLUSTER,
    ) -> None:
        """`cluster` is the shape that the launch asks for, which the kernel may have already."""
        self.resident_blocks, self.cluster = kernel.check_launch(grid, block, dynamic_shared, cooperative, cluster)
        self.kernel = kernel
        self.name = kernel.name
        self.program = kernel.program
        self.grid, self.block = grid, block
        self.arguments = arguments
        self.dynamic_shared = dynamic_shared
        self.cooperative = cooperative
        if kernel.module.references:
            self._bindings = [reference.snapshot() for reference in kernel.module.references.values()]
        self.heap = kernel.module.context.heap() if kernel.program.uses_heap else None
        self.has_child_grids = kernel.module.mailbox is not None

    def accesses(self) -> list[Access]:
        accesses = []
        for offset, stores in self.kernel.pointer_parameters.items():
            address = int.from_bytes(self.arguments[offset : offset + 8], "little")
            if find(address) is not None:
                accesses.append(Access(address, stores, (self.name, offset)))
        return accesses

    def child_grids(self) -> Work:
        from fakecuda._runtime.code.child_grids import ChildGrids

        return ChildGrids(self)

    def _start(self) -> _executor.Launch:
        state.launches_started += 1
        state.kernels_started.add(self.name)
        context = self.stream.context
        self.stream.has_grid_barrier |= self.cooperative
        shuffled = settings.schedule.seed is not None
        options: dict[str, Any] = {
            "heap": self.heap,
            "threads": 1 if shuffled else settings.threads,  # a second thread would make the order unrepeatable
            "multiprocessors": settings.device["MULTIPROCESSOR_COUNT"],
            "resident_blocks": self.resident_blocks,
            "stack_bytes": context.limits[_STACK_SIZE],
            "printf_bytes": context.limits[_PRINTF_FIFO_SIZE],
            "cooperative": self.stream.has_grid_barrier,
            "seed": scheduler.generator().getrandbits(63) if shuffled else None,
            "new_counters": self.new_counters,
        }
        if self.cluster:
            options["cluster"] = self.cluster
        if self.dependent or self.trigger or self._is_early:
            self._is_holding = bool(self.dependent or self.trigger) and self.program.launches_dependents
            self._is_holding &= self._can_overlap
            options |= {"early": self._is_early, "holds_at_trigger": self._is_holding}
        if self.options:
            options |= self.options
        for bind in self._bindings:
            bind()
        self._began = time.monotonic()
        return _executor.Launch(
            self.program, context.space, self.grid, self.block, self.arguments, self.dynamic_shared, **options
        )

    def may_overlap(self, primary: KernelLaunch) -> None:
        """Before it is submitted."""
        if not primary.done:
            primary.dependent, self.primary = self, primary

    @property
    def _can_overlap(self) -> bool:
        """Texture references and the mailbox of child grids serve one launch at a time."""
        return not (self._bindings or self.has_child_grids)

    def _start_early(self, primary: KernelLaunch) -> None:
        """Its first blocks run up to their wait. A fault shows when its turn comes."""
        self.primary, self._is_early = primary, True
        scheduler.start_early(self)
        self.execution = self._start()
        self.execution.run(_STALL)

    def _overlap(self, execution: _executor.Launch, status: Status) -> Status:
        """Blocks that poll may be waiting for the held ones, which then go on before the dependent can start."""
        if status is Status.HELD and self._is_holding:
            from fakecuda._runtime.code.dependents import dependent_to_start

            dependent = dependent_to_start(self, self.dependent, self.trigger)
            if isinstance(dependent, KernelLaunch) and dependent._can_overlap:
                dependent._start_early(self)
        self._is_holding = False
        execution.release()
        return Status.RUNNING

    def run(self, seconds: float) -> Progress:
        execution = self.execution
        if execution is None:
            execution = self.execution = self._start()
        elif self._is_early:
            self._is_early, self._began, self.started_at = False, time.monotonic(), perf_counter()
            execution.release()
        start = time.monotonic()
        status = execution.run(seconds) if self.device_calls is None else self.device_calls.run(execution, seconds)
        now = time.monotonic()
        seconds_spent["running"] += now - start
        if printed := execution.take_output():
            self.stream.context.has_printed = True
            output.hold(printed, b"")
        if status is _FINISHED:
            return DONE
        if status is Status.HELD or (self._is_holding and status in (Status.POLLING, Status.STUCK)):
            status = self._overlap(execution, status)
        if status == Status.FAULTED:
            output.hold(b"", execution.take_assertions())
            raise self._error_of_fault(execution)
        self._watch(execution, now - self._began)
        if status != Status.RUNNING:
            return Progress.STUCK if status == Status.STUCK else Progress.WAITING
        if self._last_block is None or self._last_block[0] != execution.blocks_done:
            self._last_block = execution.blocks_done, now
        has_stalled = now - self._last_block[1] > _STALL and not self.in_background
        can_be_signalled = scheduler.host_shares_memory() or len(self.stream.context.streams) > 1
        return Progress.WAITING if has_stalled and can_be_signalled else Progress.RUNNING

    def _watch(self, execution: _executor.Launch, elapsed: float) -> None:
        if elapsed > settings.timeout:
            limit = f"{settings.timeout:g} s (raise it with --timeout or FAKECUDA_TIMEOUT)"
            raise CudaError(Code.LAUNCH_TIMEOUT, f"the watchdog's limit of {limit} ended {self.whereabouts()}")
        if self._progress_line is None:
            self._progress_line = ProgressLine(self.name, math.prod(self.grid))
        self._progress_line.update(execution.blocks_done, elapsed)

    def _error_of_fault(self, execution: _executor.Launch) -> CudaError:
        fault = execution.fault
        assert fault is not None
        if fault.kind.name == "DEADLOCK":
            return CudaError(Code.LAUNCH_TIMEOUT, f"deadlock: {fault.detail}, in {self.whereabouts()}")
        lines = [f"{fault.detail} in kernel {self.name}, block {fault.block}, thread {fault.thread}"]
        if fault.site is not None:
            lines.append(self.kernel.module.describe(fault.site))
        if fault.kind.name == "STACK_OVERFLOW":
            limit = self.stream.context.limits[_STACK_SIZE]
            lines.append(f"the stack has overflowed: the recursion is endless, or needs a STACK_SIZE above {limit}")
        return CudaError(_CODE_OF_FAULT.get(fault.kind.name, Code.LAUNCH_FAILED), "\n".join(lines))

    def __str__(self) -> str:
        return f"kernel {self.name}"

    def whereabouts(self) -> str:
        if self.execution is None:
            return str(self)
        lines = [f"{self}, with {self.execution.blocks_done} of {math.prod(self.grid)} blocks done"]
        positions = self.execution.positions()
        for position in positions[:_MOST_POSITIONS]:
            others = f" and {position.count - 1} more" if position.count > 1 else ""
            lines.append(f"block {position.block}, thread {position.thread}{others}: {position.state}")
            if position.site is not None:
                lines.append(self.kernel.module.describe(position.site))
        if len(positions) > _MOST_POSITIONS:
            lines.append(f"and {len(positions) - _MOST_POSITIONS} more groups of threads")
        return "\n".join(lines)

    def close(self) -> None:
        self.execution = self.primary = self.dependent = self.trigger = None
        if self.device_calls is not None:
            self.device_calls.close()
        if self._progress_line is not None:
            self._progress_line.erase()


def launch(
    stream: Stream,
    kernel: Kernel,
    grid: Dim3,
    block: Dim3,
    arguments: bytes,
    dynamic_shared: int = 0,
    cooperative: bool = False,
    cluster: Dim3 = NO_CLUSTER,
    primary: KernelLaunch | None = None,
) -> KernelLaunch:
    """It may start before `primary` has ended. A launch that is refused invalidates its stream's capture."""
    context = stream.context
    if context.error is not None:
        context.check()
    try:
        if kernel.module.context is not context:
            raise CudaError(Code.INVALID_HANDLE, f"{kernel.name} was loaded in another context than the stream's")
        if len(arguments) != kernel.parameter_bytes:
            arguments = fit(kernel, arguments)
        work = KernelLaunch(kernel, grid, block, arguments, dynamic_shared, cooperative, cluster)
        if kernel.function.needs_clusters and not work.cluster:
            raise kernel.clusters.lack_of_shape()
        if primary is not None:
            work.may_overlap(primary)
        stream.submit(work)
        return work
    except CudaError:
        if stream.capture is not None:
            stream.capture.is_invalidated = True
        raise
