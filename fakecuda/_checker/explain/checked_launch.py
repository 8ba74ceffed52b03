"""A launch that is being checked, and how findings describe its threads, source lines and memory."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from fakecuda import _runtime as rt
from fakecuda._checker.explain import triton
from fakecuda._checker.handlers.launch import LaunchWatch
from fakecuda._checker.instrument.plan import Site, Window
from fakecuda._checker.places import CALLED
from fakecuda._checker.programs import CheckedProgram
from fakecuda._checker.reporting.callers import Caller, located
from fakecuda._checker.reporting.findings import Finding, Index, Location
from fakecuda._checker.shadow.state import Mode
from fakecuda._checker.tracking.allocations import MemoryTracker
from fakecuda._ptx.ir import Space

Explained = tuple[Finding, list[Location]]  # and the lines that identify its repeats


class Report(NamedTuple):
    """Mirrors `Report` in shadow/state.pxd. What `address` and `detail` mean depends on the problem."""

    problem: int
    site: int
    thread: int
    block: int
    other_site: int
    other_thread: int
    other_block: int
    address: int
    detail: int
    count: int  # type: ignore[assignment]


class MemoryLocation(NamedTuple):
    """A place in memory."""

    text: str
    allocation_site: list[Location]


def verb(mode: int) -> str:
    return "reads" if mode < Mode.PLAIN_WRITE else "writes" if mode < Mode.ATOMIC else "atomically updates"


def _index(number: int, shape: Index) -> Index:
    return number % shape[0], number // shape[0] % shape[1], number // shape[0] // shape[1]


class CheckedLaunch(NamedTuple):
    work: rt.KernelLaunch
    call: Caller
    program: CheckedProgram
    watch: LaunchWatch
    memory: MemoryTracker

    def site(self, index: int) -> Site:
        return self.program.plan.sites[index]

    def reports(self, *problems: int) -> list[Report]:
        return [Report(**fields) for fields in self.watch.reports() if fields["problem"] in problems]

    def who(self, block: int, thread: int) -> str:
        return f"block {_index(block, self.work.grid)}, thread {_index(thread, self.work.block)}"

    def lines(self, report: Report, action: str) -> list[Location]:
        return self.program.lines(self.site(report.site), f"{self.who(report.block, report.thread)} {action}")

    def other_lines(self, report: Report, action: str) -> list[Location]:
        return self.program.lines(
            self.site(report.other_site), f"{self.who(report.other_block, report.other_thread)} {action}"
        )

    def shared_array(self, window: Window) -> str:
        if window.size:
            return f"the {window.size}-byte shared array `{window.name}`"
        return f"the {self.work.dynamic_shared} bytes of dynamic shared memory"

    def describe_address(self, space: int, address: int) -> MemoryLocation:
        if space == Space.LOCAL:
            return MemoryLocation("a local array", [])
        if space == Space.SHARED:
            for window in self.program.plan.windows:
                if window.name and 0 <= address - window.offset < (window.size or self.work.dynamic_shared):
                    return MemoryLocation(f"byte {address - window.offset} of {self.shared_array(window)}", [])
            return MemoryLocation("shared memory", [])
        tracked = self.memory.nearest(address)
        if tracked is None or tracked.distance(address):
            return MemoryLocation(f"the address {address:#x}", [])
        if chunk := tracked.shadow and tracked.shadow.chunk_near(address):
            start, size, allocated_at, _ = chunk
            lines = self.program.places.lines(allocated_at, "the memory was allocated here")
            return MemoryLocation(f"byte {address - start} of {size} from malloc()", lines)
        return MemoryLocation(f"byte {address - tracked.address} of {tracked}", tracked.allocation_site())

    def finding(
        self,
        kind: str,
        message: str,
        advice: str,
        culprits: list[Location],
        report: Report | None = None,
        *,
        causes: Sequence[Location] = (),
        related: Sequence[Location] = (),
    ) -> Explained:
        """`message` follows the kernel's name."""
        work = self.work
        launched = located(self.call, f"launched here, with grid {work.grid} and block {work.block}")
        lines = [*culprits, *causes, *launched]
        if launched and work.kernel.module.source_map.is_clients_own:  # one such kernel serves many of the user's lines
            lines, culprits = [*launched, *culprits, *causes], launched
        if self.program.plan.is_triton:
            advice = triton.ADVICE.get(kind, advice)
        finding = Finding(kind, f"kernel {work.name} {message}", lines, list(related), advice, work.name)
        if report is not None:
            finding.block, finding.thread = _index(report.block, work.grid), _index(report.thread, work.block)
            finding.count = report.count
        return finding, [line for line in culprits if line.note != CALLED]
