"""What has been allocated, by address."""

from __future__ import annotations

import bisect
import enum
import weakref
from collections.abc import Callable
from typing import TYPE_CHECKING

from fakecuda._compile.locations import callers
from fakecuda._runtime import output
from fakecuda._runtime.errors import Code, CudaError
from fakecuda._runtime.memory.layout import PAGE, Layout, PackedLayout, Visibility
from fakecuda._runtime.memory.spans import Span
from fakecuda._runtime.streams.scheduler import scheduler

if TYPE_CHECKING:
    from fakecuda._runtime.context.contexts import Context

LayoutPolicy = Callable[[Visibility], Layout]


class Kind(enum.Enum):
    DEVICE = "device"
    MANAGED = "managed"
    PINNED = "page-locked"
    REGISTERED = "registered"


class Allocation:
    """It stays until it is freed or its context is destroyed; only the façades free on garbage collection."""

    layout: Layout | None = None
    pages: object = None  # keeps the bytes mapped in the process, even after the allocation is freed
    freed = False
    cost = 0  # what it takes from the device's free memory

    def __init__(self, context: Context, kind: Kind, address: int, size: int, flags: int, label: str | None) -> None:
        self.context = context
        self.kind = kind
        self.address = address
        self.size = size
        self.flags = flags
        self.label = label  # set for memory that the user did not allocate: a variable's name, or "device heap"

    def __str__(self) -> str:
        return f"the {self.size}-byte {self.label or self.kind.value + ' allocation'} at {self.address:#x}"


class StraySpan(CudaError):
    """A span does not lie in an allocation."""

    def __init__(self, span: Span, detail: str) -> None:
        super().__init__(Code.INVALID_VALUE, detail)
        self.span = span


class Arena:
    """Memory that the same contexts can see."""

    policy: LayoutPolicy = PackedLayout

    def __init__(self, hidden_from_host: bool = True) -> None:
        self.visibility = Visibility(hidden_from_host)
        self._layouts: dict[LayoutPolicy, Layout] = {}

    @property
    def layout(self) -> Layout:
        if Arena.policy not in self._layouts:
            self._layouts[Arena.policy] = Arena.policy(self.visibility)
        return self._layouts[Arena.policy]


def use_layout(policy: LayoutPolicy) -> LayoutPolicy:
    """Place new allocations by this policy; returns the one that it replaces."""
    earlier, Arena.policy = Arena.policy, policy
    return earlier


class _Registry:
    def __init__(self) -> None:
        self._addresses: list[int] = []
        self._by_address: dict[int, Allocation] = {}
        self.host_visible_count = 0
        # The pages in which device allocations have started, for as long as the host cannot have their addresses.
        self.device_pages: weakref.WeakValueDictionary[int, object] = weakref.WeakValueDictionary()

    def add(self, allocation: Allocation) -> None:
        self._by_address[allocation.address] = allocation
        bisect.insort(self._addresses, allocation.address)
        if allocation.kind is Kind.DEVICE:
            layout = allocation.layout
            holder = layout if layout is not None and layout.keeps_addresses else allocation.pages
            self.device_pages[allocation.address // PAGE] = holder
        else:
            self.host_visible_count += 1

    def remove(self, allocation: Allocation) -> None:
        del self._addresses[bisect.bisect_left(self._addresses, allocation.address)]
        del self._by_address[allocation.address]
        self.host_visible_count -= allocation.kind is not Kind.DEVICE

    def at_or_before(self, address: int) -> Allocation | None:
        if (exact := self._by_address.get(address)) is not None:
            return exact
        with scheduler.lock:
            index = bisect.bisect(self._addresses, address)
            return self._by_address[self._addresses[index - 1]] if index else None

    def all(self) -> list[Allocation]:
        with scheduler.lock:
            return list(self._by_address.values())


registry = _Registry()
host_arena = Arena(hidden_from_host=False)  # with unified addressing, every context sees page-locked and managed memory
scheduler.host_shares_memory = lambda: registry.host_visible_count > 0


def find(address: int) -> Allocation | None:
    """The allocation that holds an address."""
    allocation = registry.at_or_before(address)
    return allocation if allocation is not None and address < allocation.address + allocation.size else None


def locate(span: Span) -> Allocation | None:
    """The allocation that holds a span, or None for pageable host memory."""
    allocation = find(span.address)
    if allocation is None and span.address // PAGE in registry.device_pages:
        raise _in_no_allocation(span)
    if allocation is not None and (excess := span.address + span.extent - allocation.address - allocation.size) > 0:
        raise StraySpan(span, f"{span.extent} bytes at {span.address:#x} end {excess} bytes past {allocation}")
    return allocation


def require(span: Span) -> Allocation:
    """The allocation that holds a span, which must be memory that the device can reach."""
    allocation = locate(span)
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
