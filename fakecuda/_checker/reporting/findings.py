"""What the checker reports, and how it reads."""

from __future__ import annotations

import os
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from fakecuda._compile.images.symbols import with_readable_names

Index = tuple[int, int, int]


class Kind(NamedTuple):
    summary: str
    effect: str  # on a GPU
    remedy: str


KINDS = {
    "out-of-bounds": Kind(
        "An access outside the array or allocation that its pointer belongs to",
        "On a GPU it mostly lands in padding or in a neighbour, and gives wrong results with no error.",
        "Compare the index with the array's length, since a grid is usually rounded up past it.",
    ),
    "misaligned": Kind(
        "An access at an address that is not a multiple of its size",
        "A GPU stops the kernel, and the context cannot be used again.",
        "Align the data for the type that reads it, or copy the bytes with memcpy.",
    ),
    "use-after-free": Kind(
        "An access to memory that has been freed",
        "On a GPU it seems to work until the address is given to another allocation.",
        "Keep the allocation, and in Python a reference to it, until the last kernel that uses it has ended.",
    ),
    "uninitialized-read": Kind(
        "A value that was never written decides a branch, an address or a result",
        "On a GPU the value is whatever earlier work left there, which is often zero in a short test.",
        "Write every element that is read later, also in the threads that have no input of their own.",
    ),
    "shared-race": Kind(
        "Two threads access shared memory, one writes, and nothing orders them",
        "On a GPU the result depends on the order in which the warps happen to run.",
        "Put __syncthreads(), or __syncwarp() within a warp, between the two accesses; or use an atomic.",
    ),
    "global-race": Kind(
        "Two threads access global memory, one writes, and nothing orders them",
        "On a GPU updates are lost or stale values are read, differently from run to run.",
        "Use an atomic, give each thread its own element, or split the work into two launches.",
    ),
    "missing-wait": Kind(
        "Memory is used while an asynchronous operation, or the launch before a dependent one, may still use it",
        "On a GPU the data is stale or torn whenever the operation takes a little longer than usual.",
        "Wait for the operation's group or mbarrier, or call cudaGridDependencySynchronize(), before the access.",
    ),
    "missing-proxy-fence": Kind(
        "A bulk copy or a wgmma reads what ordinary stores wrote, with no proxy fence in between",
        "On a GPU it may read the old contents, although a barrier lies between the two.",
        "Put fence.proxy.async after the stores, and before the barrier.",
    ),
    "block-lifetime": Kind(
        "A block's shared memory is in use before the block has started or after it has exited",
        "A GPU stops the kernel when the timing is unlucky, which it seldom is in a small launch.",
        "Call cluster.sync() at the start and at the end, and wait for asynchronous operations before the block exits.",
    ),
    "barrier-divergence": Kind(
        "The threads of a block do not all reach the same __syncthreads()",
        "On a GPU the barrier may open too early, or never.",
        "Move the barrier out of the condition, and give every thread the same number of turns of its loop.",
    ),
    "warp-mask": Kind(
        "The mask of a warp operation does not match the lanes that take part",
        "On a GPU the result is undefined, or the warp hangs.",
        "Let every lane of the mask make the call with the same mask, and use no value from a lane outside it.",
    ),
    "deadlock": Kind(
        "Threads wait for something that can never happen",
        "On a GPU the kernel never ends.",
        "Release each lock on every path, and read a flag with an atomic or through a volatile pointer.",
    ),
    "stream-race": Kind(
        "Queued work and another stream or the host access memory, and nothing orders them",
        "On a GPU the result depends on which of the two happens to come first.",
        "Make the second wait for an event that is recorded after the first, or synchronise before the host writes.",
    ),
    "bad-argument": Kind(
        "A launch's arguments do not match the kernel's parameters",
        "A GPU takes the bytes as they are, so the kernel computes with other values than were meant.",
        "Pass one argument of the parameter's own type for each parameter, and arrays of the type that it points to.",
    ),
    "bad-launch": Kind(
        "A launch was refused and the program never asked, or it is not the cooperative one that its kernel needs",
        "On a GPU the kernel does not run, or stops, and the program goes on with the old contents of its arrays.",
        "Check cudaGetLastError() after each launch, and launch a kernel that calls grid.sync() cooperatively.",
    ),
    "leak": Kind(
        "An allocation was never freed",
        "A program that repeats it runs out of device memory.",
        "Free it, or drop the last reference to it, before the program ends.",
    ),
}


class Location(NamedTuple):
    """A line of the user's source, and its part in a finding."""

    file: str
    line: int
    text: str
    note: str = ""

    def __str__(self) -> str:
        shown = os.path.relpath(self.file) if self.file.startswith(os.path.join(os.getcwd(), "")) else self.file
        return f"  {shown}:{self.line}: {self.note}" + (f"\n      {self.text}" if self.text else "")


@dataclass
class Finding:
    """One bug. `str()` gives its whole text."""

    kind: str
    message: str
    locations: list[Location]  # the lines that do it, the chief one first
    related: list[Location] = field(default_factory=list)  # such as where the memory was allocated
    help: str = ""
    kernel: str | None = None
    block: Index | None = None
    thread: Index | None = None
    count: int = 1

    def __post_init__(self) -> None:
        self.message = with_readable_names(self.message)
        self.locations, self.related = (
            [line._replace(note=with_readable_names(line.note)) for line in lines]
            for lines in (self.locations, self.related)
        )

    @property
    def severity(self) -> str:
        return severity_of(self.kind)

    def __str__(self) -> str:
        repeats = f" ({self.count} times)" if self.count > 1 else ""
        lines = [f"{self.severity}[{self.kind}]: {self.message}{repeats}", *map(str, self.locations + self.related)]
        return "\n".join([*lines, f"  help: {self.help}"] if self.help else lines)


def severity_of(kind: str) -> str:
    return "warning" if kind == "leak" else "error"


def as_json(finding: Finding) -> dict[str, Any]:
    lines = {name: [location._asdict() for location in getattr(finding, name)] for name in ("locations", "related")}
    return {**vars(finding), **lines, "severity": finding.severity}


def from_json(fields: dict[str, Any]) -> Finding:
    lines = {name: [Location(**location) for location in fields[name]] for name in ("locations", "related")}
    arguments: dict[str, Any] = fields | lines
    del arguments["severity"]
    return Finding(**arguments)


def identity(finding: Finding, culprits: Iterable[Location]) -> Hashable:
    """Equal for repeats: findings of one kind at the same lines."""
    lines = sorted({(location.file, location.line, location.text) for location in culprits})
    return finding.kind, tuple(lines) or finding.message


def plural(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"
