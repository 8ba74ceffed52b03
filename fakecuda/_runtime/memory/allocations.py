"""An allocation, and finding the one that holds an address."""

from __future__ import annotations

import enum
import functools
from typing import TYPE_CHECKING

from fakecuda._compile.locations import callers
from fakecuda._runtime import output
from fakecuda._runtime.errors import Code, CudaError, invalid_value
from fakecuda._runtime.memory.layout import PAGE, Layout
from fakecuda._runtime.memory.spans import Span
from fakecuda._runtime.state import state

if TYPE_CHECKING:
    from fakecuda._runtime.context.contexts import Context
    from fakecuda._runtime.memory.managed import Advised
    from fakecuda._runtime.memory.pools import Pool

OPENGL_BUFFER = "OpenGL buffer"  # the label of one that is registered
CUDA_ARRAY = "CUDA array"


class Kind(enum.Enum):
    DEVICE = "device"
    MANAGED = "managed"
    PINNED = "page-locked"
    REGISTERED = "registered"


class Sharing:
    """What ties an allocation to other processes."""

    is_imported = False  # it belongs to another
    needs_closing = False  # and not freeing

    def release(self, allocation: Allocation) -> None:
        """Takes the place of the layout's."""
        raise NotImplementedError


class Allocation:
    """It stays until it is freed or its context is destroyed; only the façades free on garbage collection."""

    layout: Layout | None = None
    pages: object = None  # keeps the bytes mapped in the process, even after the allocation is freed
    pool: Pool | None = None  # which it goes back to
    advice: Advised | None = None  # for managed memory
    sharing: Sharing | None = None
    freed = False
    is_read_only = False
    is_mapped = False  # by the program, at addresses that it reserved
    syncs_memops: bool | None = None  # whether a synchronous copy or memset always makes the host wait; None until set
    cost = 0  # what it takes from the device's free memory

    def __init__(self, context: Context, kind: Kind, address: int, size: int, flags: int, label: str | None) -> None:
        self.context = context
        self.kind = kind
        self.is_on_device = kind is Kind.DEVICE  # and so out of the host's reach
        self.address = address
        self.size = size
        self.flags = flags
        self.label = label  # set for memory that the user did not allocate: a variable's name, or "device heap"

    @functools.cached_property
    def serial(self) -> int:
        """Unlike its address, no other allocation of the process ever has it."""
        return state.handles.new_number()

    def check_span(self, span: Span, writes: bool = False) -> None:
        """Of one that starts in it."""
        if (excess := span.address + span.extent - self.address - self.size) > 0:
            raise StraySpan(span, f"{span.extent} bytes at {span.address:#x} end {excess} bytes past {self}")
        if writes and self.is_read_only:
            raise invalid_value(f"{self} is read-only")

    def __str__(self) -> str:
        return f"the {self.size}-byte {self.label or self.kind.value + ' allocation'} at {self.address:#x}"


class StraySpan(CudaError):
    """A span does not lie in an allocation."""

    def __init__(self, span: Span, detail: str) -> None:
        super().__init__(Code.INVALID_VALUE, detail)
        self.span = span


def find(address: int) -> Allocation | None:
    """The allocation that holds an address."""
    allocation = state.allocations.at_or_before(address)
    return allocation if allocation is not None and address < allocation.address + allocation.size else None


def locate(span: Span, writes: bool = False) -> Allocation | None:
    """The allocation that holds a span, or None for pageable host memory."""
    if (allocation := find(span.address)) is not None:
        allocation.check_span(span, writes)
    elif span.address // PAGE in state.allocations.device_pages or state.allocations.reservation_at(span.address):
        raise _in_no_allocation(span)
    return allocation


def require(span: Span, writes: bool = False) -> Allocation:
    """The allocation that holds a span, which must be memory that the device can reach."""
    allocation = locate(span, writes)
    if allocation is None:
        raise _in_no_allocation(span)
    return allocation


def _in_no_allocation(span: Span) -> CudaError:
    return StraySpan(span, f"{span.address:#x} is not in any allocation: it was freed, or is not a device pointer")


def explain_host_access(address: int) -> None:
    memory = find(address) or f"device memory at {address:#x}"
    lines = [f"host code has touched {memory}, which is a segmentation fault beside a GPU too"]
    if (location := callers.caller_location()) is not None:
        lines.append(f"  at {location}: {location.text}")
    lines.append("  Copy it to the host first, or use managed memory.")
    output.report("\n".join(lines))
