"""A launch that is watched, and the words for its threads, lines and memory."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from fakecuda import _runtime as rt
from fakecuda._checker.handlers.launch import LaunchWatch
from fakecuda._checker.instrument.plan import Site, Window
from fakecuda._checker.programs import CALLED, CheckedProgram
from fakecuda._checker.reporting.callers import Caller, located
from fakecuda._checker.reporting.findings import Finding, Index, Location
from fakecuda._checker.shadow.state import Mode
from fakecuda._checker.tracking.allocations import Memory
from fakecuda._ptx.ir import Space

Explained = tuple[Finding, list[Location]]  # with the lines by which its repeats are known


class Sighting(NamedTuple):
    """The handlers' struct of this name. What `address` and `detail` mean depends on the problem."""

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


class Spot(NamedTuple):
    """A place in memory."""

    text: str
    birthplace: list[Location]


def verb(mode: int) -> str:
    return "reads" if mode < Mode.PLAIN_WRITE else "writes" if mode < Mode.ATOMIC else "atomically updates"


def _index(number: int, shape: Index) -> Index:
    return number % shape[0], number // shape[0] % shape[1], number // shape[0] // shape[1]


class Scene(NamedTuple):
    launch: rt.KernelLaunch
    call: Caller
    checked: CheckedProgram
    watch: LaunchWatch
    memory: Memory

    def site(self, index: int) -> Site:
        return self.checked.plan.sites[index]

    def sightings(self, *problems: int) -> list[Sighting]:
        return [Sighting(**fields) for fields in self.watch.sightings() if fields["problem"] in problems]

    def who(self, block: int, thread: int) -> str:
        return f"block {_index(block, self.launch.grid)}, thread {_index(thread, self.launch.block)}"

    def lines(self, seen: Sighting, action: str) -> list[Location]:
        return self.checked.lines(self.site(seen.site), f"{self.who(seen.block, seen.thread)} {action}")

    def other_lines(self, seen: Sighting, action: str) -> list[Location]:
        return self.checked.lines(
            self.site(seen.other_site), f"{self.who(seen.other_block, seen.other_thread)} {action}"
        )

    def shared_array(self, window: Window) -> str:
        if window.size:
            return f"the {window.size}-byte shared array `{window.name}`"
        return f"the {self.launch.dynamic_shared} bytes of dynamic shared memory"

    def spot(self, space: int, address: int) -> Spot:
        if space == Space.LOCAL:
            return Spot("a local array", [])
        if space == Space.SHARED:
            for window in self.checked.plan.windows:
                if window.name and 0 <= address - window.offset < (window.size or self.launch.dynamic_shared):
                    return Spot(f"byte {address - window.offset} of {self.shared_array(window)}", [])
            return Spot("shared memory", [])
        tracked = self.memory.nearest(address)
        if tracked is None or tracked.distance(address):
            return Spot(f"the address {address:#x}", [])
        if chunk := tracked.shadow and tracked.shadow.chunk_near(address):
            start, size, allocated_at, _ = chunk
            lines = self.checked.places.lines(allocated_at, "the memory was allocated here")
            return Spot(f"byte {address - start} of {size} from malloc()", lines)
        return Spot(f"byte {address - tracked.address} of {tracked}", tracked.birthplace())

    def finding(
        self,
        kind: str,
        message: str,
        advice: str,
        culprits: list[Location],
        seen: Sighting | None = None,
        *,
        causes: Sequence[Location] = (),
        related: Sequence[Location] = (),
    ) -> Explained:
        """`message` follows the kernel's name."""
        launch = self.launch
        lines = [
            *culprits,
            *causes,
            *located(self.call, f"launched here, with grid {launch.grid} and block {launch.block}"),
        ]
        finding = Finding(kind, f"kernel {launch.name} {message}", lines, list(related), advice, launch.name)
        if seen is not None:
            finding.block, finding.thread = _index(seen.block, launch.grid), _index(seen.thread, launch.block)
            finding.count = seen.count
        return finding, [line for line in culprits if line.note != CALLED]
