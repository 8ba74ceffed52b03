"""Allocating and freeing device, managed, page-locked and registered memory."""

from __future__ import annotations

import functools
import os
import threading
from typing import TYPE_CHECKING

from fakecuda._hardware import host_memory, round_up
from fakecuda._runtime.context.features import Feature, require_feature
from fakecuda._runtime.errors import Code, CudaError, invalid_value
from fakecuda._runtime.memory.allocations import Allocation, Kind
from fakecuda._runtime.memory.host_pages import Registration, check_accessible, registrations
from fakecuda._runtime.memory.layout import ALIGNMENT, Arena
from fakecuda._runtime.state import observers, scheduler, state
from fakecuda._runtime.streams.capture_modes import note_unsafe_cleanup, refuse_unsafe_call
from fakecuda._runtime.streams.streams import Stream
from fakecuda._runtime.streams.work import Progress, Work

if TYPE_CHECKING:
    from fakecuda._runtime.context.contexts import Context

HOST_DEVICEMAP = 2
REGISTER_READ_ONLY = 8
ATTACH_GLOBAL, ATTACH_HOST = 1, 2

_REDELIVERY_DELAY = 0.005  # seconds, by which the finaliser has returned
_VALID_FLAGS = {Kind.DEVICE: (0,), Kind.PINNED: range(8), Kind.MANAGED: (ATTACH_GLOBAL, ATTACH_HOST)}


def allocate(
    context: Context,
    size: int,
    kind: Kind = Kind.DEVICE,
    flags: int = 0,
    label: str | None = None,
    *,
    zeroed: bool = False,
    arena: Arena | None = None,
    is_backed: bool = True,
) -> Allocation:
    """`arena` is for memory that other contexts see than those which see the context's own.

    Unless it `is_backed`, it is only addresses, and the caller answers for the device's memory.
    """
    context.check()
    if state.captures and label is None and arena is None:
        refuse_unsafe_call()
    if size <= 0:
        raise invalid_value(f"an allocation cannot have {size} bytes")
    if kind is Kind.MANAGED:
        require_feature(context.device.profile, Feature.MANAGED_MEMORY)
    if flags not in _VALID_FLAGS[kind]:
        hint = ": it needs the attach flag GLOBAL or HOST" if kind is Kind.MANAGED else ""
        raise invalid_value(f"{flags:#x} is not a flag for {kind.value} memory{hint}")
    if kind is Kind.PINNED and size > host_memory():
        raise CudaError(Code.OUT_OF_MEMORY, f"{size} bytes cannot be page-locked: the host has {host_memory()}")
    device, cost = context.device, round_up(size, ALIGNMENT) if kind is Kind.DEVICE and is_backed else 0
    if cost > device.free_memory:
        _release_when_idle()
        scheduler.settle(scheduler.tails())  # frees may be among the queued work
    with scheduler.lock:
        if cost > device.free_memory:
            have = f"{device.free_memory} of the device's {device.total_memory} are free"
            raise CudaError(Code.OUT_OF_MEMORY, f"{size} bytes were asked for, and {have} (see the `memory` setting)")
        layout = (arena or (context.arena if kind is Kind.DEVICE else state.host_arena)).layout
        address, pages = layout.place(size, zeroed)
        allocation = Allocation(context, kind, address, size, flags, label)
        allocation.layout, allocation.pages, allocation.cost = layout, pages, cost
        device.charge(cost)
        state.allocations.add(allocation)
    for observer in observers:
        observer.allocated(allocation)
    return allocation


def reserve(context: Context, size: int, label: str) -> Allocation:
    """Memory that only kernels can reach, which lasts as long as the context."""
    with scheduler.lock:
        address, _ = context.arena.layout.place(size, zeroed=False)
    allocation = Allocation(context, Kind.DEVICE, address, size, 0, label)
    for observer in observers:
        observer.allocated(allocation)
    return allocation


def pitch_for(width: int, access_size: int = 4) -> int:
    """The bytes from one row to the next in a pitched allocation."""
    if access_size not in (4, 8, 16):
        raise invalid_value(f"the access size must be 4, 8 or 16, not {access_size}")
    return round_up(width, ALIGNMENT)


def register(context: Context, address: int, size: int, flags: int = 0, owner: object = None) -> Allocation:
    """Let the device reach the host's own memory, which `owner` keeps alive."""
    context.check()
    refuse_unsafe_call()
    if size <= 0 or not address or flags & ~0xF:
        raise invalid_value(f"cannot register {size} bytes at {address:#x} with the flags {flags:#x}")
    writable = not flags & REGISTER_READ_ONLY
    if not writable:
        require_feature(context.device.profile, Feature.READ_ONLY_HOST_REGISTER_SUPPORTED)
    check_accessible(address, size, writable)
    allocation = Allocation(context, Kind.REGISTERED, address, size, flags, None)
    allocation.pages, allocation.is_read_only = owner, not writable
    with scheduler.lock:
        other = state.allocations.at_or_before(address + size - 1)
        if other is not None and other.address + other.size > address:
            code = Code.HOST_MEMORY_ALREADY_REGISTERED if other.kind is Kind.REGISTERED else Code.INVALID_VALUE
            raise CudaError(code, f"the range overlaps {other}")
        state.host_arena.visibility.map(address, size, writable)
        Registration(address, size, hide=functools.partial(_hide_registered, address))
        state.allocations.add(allocation)
    for observer in observers:
        observer.allocated(allocation)
    return allocation


def _hide_registered(address: int) -> None:
    with scheduler.lock:
        state.host_arena.visibility.unmap(address)


def free(allocation: Allocation) -> None:
    """Free or unregister. Like the driver, it first waits for the context, and then raises its sticky error if any."""
    refuse_unsafe_call()
    mark_freed(allocation, collected=False)
    if scheduler.is_locked_by_caller or scheduler.caller_is_running_work:  # from a finaliser of the user's
        _release_when_idle(allocation)
        return
    try:
        _settle_other_contexts(allocation)
        allocation.context.wait_until_idle()
    finally:
        release(allocation)


def _settle_other_contexts(allocation: Allocation) -> None:
    """The driver also waits for every other context in which the memory is mapped."""
    owner = allocation.context
    visibility = (owner.arena if allocation.kind is Kind.DEVICE else state.host_arena).visibility
    others = [work for work in scheduler.tails() if work.stream.context is not owner]
    scheduler.settle([work for work in others if visibility.is_shown_to(work.stream.context)])


def free_async(allocation: Allocation, stream: Stream) -> None:
    """Free in stream order."""
    stream.context.check()
    mark_freed(allocation, collected=False)
    stream.submit(_Release(allocation))


def collect(allocation: Allocation, is_internal: bool = False) -> None:
    """Free from a finaliser, which can run at any moment and so must neither block nor raise."""
    if allocation.freed or allocation.context.destroyed:
        return
    if state.captures and not is_internal:
        note_unsafe_cleanup(str(allocation))
    # Python ignores what a finaliser raises, but the program must learn that its queued work was dropped.
    try:
        mark_freed(allocation, collected=True)
        _release_when_idle(allocation)
    except KeyboardInterrupt:
        import signal

        threading.Timer(_REDELIVERY_DELAY, os.kill, (os.getpid(), signal.SIGINT)).start()
    except BaseException as interrupt:
        allocation.context.fail(CudaError(Code.LAUNCH_FAILED, f"queued work was dropped after {interrupt!r}"))


def _release_when_idle(*allocations: Allocation) -> None:
    """If the runtime's own code was interrupted, they are left for the next call."""
    unreleased = state.allocations.unreleased
    unreleased.extend(allocations)
    while unreleased and not scheduler.is_locked_by_caller:
        try:
            allocation = unreleased.pop()
        except IndexError:  # another thread took it
            return
        context = allocation.context
        _settle_other_contexts(allocation)
        scheduler.settle(context.tails())
        if unfinished := context.tails():
            later = _Release(allocation)
            later.waits = unfinished
            scheduler.submit(context.cleanup_stream, later)
        else:
            context.announce_idle()
            release(allocation)


def mark_freed(allocation: Allocation, collected: bool) -> None:
    if allocation.freed:
        raise invalid_value(f"{allocation} was already freed")
    allocation.freed = True
    for observer in observers:
        observer.freeing(allocation, collected)


def release(allocation: Allocation) -> None:
    """Give the memory back at once."""
    with scheduler.lock:
        if state.allocations.at_or_before(allocation.address) is not allocation:
            return
        allocation.freed = True
        state.allocations.remove(allocation)
        allocation.context.device.charge(-allocation.cost)
        if allocation.layout is None:
            registrations[allocation.address].end()
        elif allocation.sharing is not None:
            allocation.sharing.release(allocation)
        else:
            allocation.layout.release(allocation.address, allocation.size)
        scheduler.keep_alive(allocation.pages)
    for observer in observers:
        observer.released(allocation)


class _Release(Work):
    name = "free"
    always_runs = True
    is_kernel = False

    def __init__(self, allocation: Allocation) -> None:
        self.allocation = allocation

    def run(self, seconds: float) -> Progress:
        release(self.allocation)
        return Progress.DONE
