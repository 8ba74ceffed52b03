"""What all operations have, and those for arithmetic, control flow and the system's functions."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import ClassVar

from fakecuda._ptx.machine import Cause, Entry
from fakecuda._ptx.registers import Register
from fakecuda._ptx.syntax import Statement


@dataclass(eq=False, slots=True, kw_only=True)
class Op:
    """A subclass adds its own fields. Passes that follow the flow of data need only these.

    Operations compare by identity. Most subclasses go without slots and a repr of their own, which slow the import.
    """

    results: list[Register] = field(default_factory=list)
    sources: list[Register] = field(default_factory=list)
    statement: Statement | None = field(default=None, repr=False)

    # A pattern for the widths of `results=sources`, in inline PTX's letters: r is 32 bits, l is 64, and p a predicate.
    signature: ClassVar[str] = "="
    is_pure: ClassVar[bool] = False  # it may be removed if its results are unused
    waits: ClassVar[bool] = False  # lanes may stay here while others of their warp run

    @property
    def observes(self) -> bool:
        """Whether the result may change with no action of this thread, so that a loop may be waiting for that."""
        return False

    @property
    def computes(self) -> str:
        """The name of its entry of the lane table, if it is a `Compute`."""
        return ""

    def line(self) -> object:
        """Equal for the operations of one line: of the source if the PTX names it, or else of the PTX."""
        return self.statement and (self.statement.site.frames or self.statement.site.ptx_line)


@dataclass(eq=False, slots=True)
class Compute(Op):
    """An entry of the lane table, which gives the widths of the operands."""

    entry: Entry
    signature = "[prl]=[prl]*"
    is_pure = True

    @property
    def computes(self) -> str:
        return self.entry.name


def is_move(op: Op) -> bool:
    return isinstance(op, Compute) and op.entry.name.startswith("mov.")


class Terminator(Op):
    """The end of a basic block, which holds the successors."""


class Jump(Terminator):
    """To the one successor."""


class Branch(Terminator):
    """To the first successor if the source is true, or else to the second."""

    signature = "=p"


class Switch(Terminator):
    """To the successor that the source numbers."""

    signature = "=r"


class Call(Terminator):
    """To the block's callee, which returns to the one successor."""


class Return(Terminator):
    """To the one of the routine's return blocks that the source numbers."""

    signature = "=r"


class Exit(Terminator):
    """Ends the thread."""


@dataclass(eq=False, repr=False)
class Fail(Op):
    """Stops the kernel with a fault."""

    cause: Cause


@dataclass(eq=False, repr=False)
class ReadClock(Op):
    """Gives nanoseconds."""

    since_epoch: bool
    signature = "l="

    @property
    def observes(self) -> bool:
        return True  # the host goes on during a delay


class Printf(Op):
    """Takes the format and the address of the values."""

    signature = "r=ll"


class FailAssertion(Op):
    """Takes the expression's text, the file, the line and the function."""

    signature = "=llrl"


class HeapCall(Op):
    """A call that uses the device's heap."""


class Malloc(HeapCall):
    """Takes the size and the alignment."""

    signature = "l=ll"


class Free(HeapCall):
    """Takes the pointer."""

    signature = "=l"


class GrowStack(Op):
    """alloca or stackrestore changes a GPU's stack by the source. The stack-limit pass replaces it."""

    signature = "=r"


@dataclass(eq=False, repr=False)
class CheckStack(Op):
    """Faults if the bytes of a GPU's stack in the source are past the limit."""

    static_bytes: int  # what the kernel needs without recursion or alloca
    signature = "=r"


@dataclass(eq=False, repr=False, kw_only=True)
class Hook(Op):
    """Calls a handler of the checker or the profiler, whose arguments are the subclass's fields, in their order."""

    entry: Entry | None = None  # if the handler applies one
    handler: ClassVar[str]


class Probe(Hook):
    """A hook that counts, and changes nothing."""
