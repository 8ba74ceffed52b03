"""How the checker and the profiler watch the runtime. While there is no observer, a hook costs one test of a list."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from fakecuda._runtime.code.kernels import Kernel
    from fakecuda._runtime.code.modules import Module
    from fakecuda._runtime.errors import CudaError
    from fakecuda._runtime.memory.allocations import Allocation
    from fakecuda._runtime.streams.events import Event
    from fakecuda._runtime.streams.library_calls import Use
    from fakecuda._runtime.streams.streams import Stream
    from fakecuda._runtime.streams.work import Work


class Observer:
    """Override what you need, and append the instance to `state.observers`.

    `starting` and `finished` come from whichever thread runs the work; the rest come from the thread that called the
    API, in program order, so the user's frame is on the stack.
    """

    needs_work_in_order = False  # if so, the host waits for a conditional node, which submits its body as it runs
    needs_exact_bounds = False  # if so, the arrays of a client's pool lie in loans (memory/loans.py)

    def allocated(self, allocation: Allocation) -> None:
        pass

    def freeing(self, allocation: Allocation, collected: bool) -> None:
        """The user gave the memory back, or the garbage collector did."""

    def released(self, allocation: Allocation) -> None:
        """No queued work can reach the memory any more, and its address may be used again."""

    def allocated_in(self, allocation: Allocation, stream: Stream) -> None:
        """Only work that follows the stream's present end may use it. A graph's is allocated anew by each launch."""

    def freed_in(self, allocation: Allocation, stream: Stream | None) -> None:
        """All its uses must precede the stream's present end; with None, what the host has waited for."""

    def shared(self, allocation: Allocation) -> None:
        """From now on other processes may write it. Memory that they own has its `sharing` when it is `allocated`."""

    def lent(self, block: Allocation, size: int) -> None:
        """A memory pool gave the user the first bytes of one of its blocks."""

    def returned(self, block: Allocation, collected: bool) -> None:
        """The block is its pool's again. Work that was submitted before may still use it."""

    def remapped(self, memory: Allocation, is_mapped: bool) -> None:
        """The memory of a graphics resource became CUDA's to use, or OpenGL's again."""

    def loaded(self, module: Module) -> None:
        pass

    def passing(self, kernel: Kernel, format: str, values: Sequence[object]) -> None:
        """Python objects were packed by a `struct` format for a launch, which may yet be refused."""

    def refused(self, error: CudaError) -> None:
        """The runtime API has refused a launch, which `<<<...>>>` does not show."""

    def last_error_read(self) -> None:
        pass

    def strayed(self, function: str, use: Use, work: Work | None) -> None:
        """A library's operand is not memory that the device can use: so the call is refused, or its `work` fails."""

    def submitted(self, work: Work) -> None:
        """The work follows all that the calling thread has done, and all that is ordered before `work.stream`."""

    def starting(self, work: Work) -> None:
        """The last chance to change a KernelLaunch's `program` and `options`."""

    def finished(self, work: Work, error: CudaError | None) -> None:
        pass

    def recorded(self, event: Event, stream: Stream) -> None:
        """From now on the event stands for all that is ordered before the stream's end, and nothing else."""

    def ordered(self, before: Stream | Event, after: Stream | None) -> None:
        """All that `before` stands for now precedes all that `after` does from now on; None is the calling thread."""
