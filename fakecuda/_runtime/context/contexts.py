"""A context: what it owns, and its sticky error from the fault to the recovery."""

from __future__ import annotations

import threading
import weakref
from collections.abc import Collection

from fakecuda import _executor
from fakecuda._runtime import output
from fakecuda._runtime.context.devices import Device, check_initialized
from fakecuda._runtime.context.limits import DEFAULT_LIMITS, Limit
from fakecuda._runtime.errors import Code, CudaError, invalid_value
from fakecuda._runtime.memory import allocating
from fakecuda._runtime.memory.allocations import Allocation, Arena, explain_host_access, host_arena, registry
from fakecuda._runtime.memory.host_access import protect_from_host
from fakecuda._runtime.observers import observers
from fakecuda._runtime.streams.activity import Activity
from fakecuda._runtime.streams.scheduler import scheduler
from fakecuda._runtime.streams.streams import STREAM_NON_BLOCKING, Event, Stream, new_handle
from fakecuda._runtime.streams.work import Work

live_contexts: weakref.WeakSet[Context] = weakref.WeakSet()
unreported_faults: dict[int, CudaError] = {}  # by the context's handle
_failed_devices: dict[Device, CudaError] = {}


class _ThreadsStream:
    """Held by one thread's local storage, so that the stream ends with the thread."""

    def __init__(self, stream: Stream) -> None:
        self.stream = stream

    def __del__(self) -> None:
        self.stream.destroy()


class Context:
    def __init__(self, device: Device, flags: int = 0) -> None:
        check_initialized()
        protect_from_host(explain_host_access)
        if (fault := _failed_devices.get(device)) is not None:
            raise CudaError(fault.code, f"the device is lost to this process after {fault.detail}")
        if flags & ~0xFF or flags & 7 not in (0, 1, 2, 4):
            raise invalid_value(f"{flags:#x} is not a set of context flags")
        self.device = device
        self.flags = flags
        self.handle = new_handle()
        self.references = 1
        self.destroyed = False
        self.fault: CudaError | None = None  # what stopped the device
        self.error: CudaError | None = None  # the same, once the host has waited and so could know
        self.limits = dict(DEFAULT_LIMITS)
        self.cache_config = 0
        self.has_printed = False
        self.waits = 0  # how often the host has waited for it
        self.streams: dict[int, Stream] = {}
        self.activity = Activity()
        self.owned: set[object] = set()  # arrays and textures, which their handles alone must not keep alive
        self.default_stream = Stream(self, is_default=True)
        self.cleanup_stream = Stream(self, STREAM_NON_BLOCKING)  # for frees that could not wait
        del self.streams[self.cleanup_stream.handle]
        self.space = _executor.AddressSpace()
        self.arena = Arena()
        self.heap_memory: Allocation | None = None
        self._heap: _executor.Heap | None = None
        self._per_thread = threading.local()
        with scheduler.lock:
            self.arena.visibility.show(self, self.space)
            host_arena.visibility.show(self, self.space)
            live_contexts.add(self)

    def check(self) -> None:
        """Raise the sticky error, if the host knows of one."""
        if self.error is not None:
            raise CudaError(self.error.code, self.error.detail)

    def fail(self, fault: CudaError) -> None:
        if self.fault is None:
            self.fault = unreported_faults[self.handle] = fault

    def recover(self) -> CudaError | None:
        """End the queued work and forget its fault, which is returned. Modules and allocations stay."""
        if self.destroyed:
            return None
        self._abandon_work()
        unreported_faults.pop(self.handle, None)
        fault, self.fault, self.error = self.fault, None, None
        return fault

    def _abandon_work(self) -> None:
        scheduler.wind_down(self.tails())
        scheduler.cancel(self.tails())
        scheduler.wait(self.tails())
        output.flush()
        self.announce_idle()

    @property
    def per_thread_stream(self) -> Stream:
        """The calling thread's own default stream."""
        if not hasattr(self._per_thread, "owner"):
            self._per_thread.owner = _ThreadsStream(Stream(self))
        owner: _ThreadsStream = self._per_thread.owner
        return owner.stream

    def tails(self) -> list[Work]:
        if not scheduler.busy:
            return []
        with scheduler.lock:
            return [stream.queue[-1] for stream in scheduler.busy if stream.context is self]

    def synchronize(self) -> None:
        if scheduler.busy:
            scheduler.wait(self.tails())
        if observers:
            self.announce_idle()
        self.host_has_waited(None)

    def announce_idle(self) -> None:
        """Tell the observers that the calling thread has waited for every stream."""
        if observers:
            for stream in self.activity.since_last_asked_by(threading.current_thread()):
                for observer in observers:
                    observer.ordered(stream, None)
                if stream.destroyed:
                    self.activity.forget(stream)

    def host_has_waited(self, awaited: Stream | Event | None) -> None:
        """The moment at which a GPU shows its output and reports a fault."""
        self.waits += 1
        output.flush()
        if observers and awaited is not None:
            for observer in observers:
                observer.ordered(awaited, None)
        if self.fault is not None:
            unreported_faults.pop(self.handle, None)
            self.error = self.fault
            if not self.destroyed:
                self._lose_device(self.fault)
            self.check()

    def _lose_device(self, fault: CudaError) -> None:
        """As on a GPU, the device's other contexts fail too, and no new one can be made."""
        with scheduler.lock:
            _failed_devices.setdefault(self.device, fault)
            for other in live_contexts:
                if other.device is self.device and other.fault is None:
                    other.fault = other.error = fault

    def heap(self) -> _executor.Heap:
        """What device malloc draws on."""
        with scheduler.lock:
            if self._heap is None:
                size = self.limits[Limit.MALLOC_HEAP_SIZE] * self.arena.layout.heap_factor
                self.heap_memory = allocating.reserve(self, size, "device heap")
                self._heap = _executor.Heap(self.heap_memory.address, size, self.arena.layout.heap_factor)
            return self._heap

    def enable_peer_access(self, peer: Context) -> None:
        """Let this context's kernels reach the peer's device memory."""
        self.check()
        if peer.device is self.device:
            raise CudaError(Code.PEER_ACCESS_UNSUPPORTED, "both contexts are on one device")
        if not self.device.can_access(peer.device):
            raise CudaError(Code.PEER_ACCESS_UNSUPPORTED, f"a {self.device.profile.name} has no peer access")
        with scheduler.lock:
            if peer.arena.visibility.is_shown_to(self):
                raise CudaError(Code.PEER_ACCESS_ALREADY_ENABLED)
            peer.arena.visibility.show(self, self.space)

    def disable_peer_access(self, peer: Context) -> None:
        self.synchronize()
        with scheduler.lock:
            if peer is self or not peer.arena.visibility.is_shown_to(self):
                raise CudaError(Code.PEER_ACCESS_NOT_ENABLED)
            peer.arena.visibility.hide(self)

    def release(self) -> None:
        """Give up one reference; the last one destroys the context."""
        self.references -= 1
        if not self.references:
            self.destroy()

    def destroy(self, spared: Collection[Allocation] = ()) -> None:
        """Free all that it owns. A destroyed primary context is replaced by a fresh one on its next use."""
        if self.destroyed:
            return
        self._abandon_work()
        if self.fault is not None:
            self._lose_device(self.fault)
        self.destroyed = True
        self.fault = self.error = CudaError(Code.CONTEXT_IS_DESTROYED)
        for allocation in registry.all():
            if allocation.context is self and allocation not in spared:
                allocating.release(allocation)
        for stream in list(self.streams.values()):
            stream.destroy()
        self.owned.clear()
        with scheduler.lock:
            host_arena.visibility.hide(self)
            live_contexts.discard(self)
            self.arena = Arena()


def recover() -> list[CudaError]:
    """Make every context usable again, as a test runner must between tests; returns the faults that they had."""
    _failed_devices.clear()
    return list({fault: None for context in list(live_contexts) if (fault := context.recover()) is not None})


def clear_faults() -> list[CudaError]:
    """Run the queued work and recover the contexts that have failed; returns the faults that no call has raised.

    Elsewhere a kernel that polls memory goes on, since a fixture may keep one running.
    """
    scheduler.settle(scheduler.tails())
    output.flush()
    unseen = list(unreported_faults.values())
    for context in list(live_contexts):
        if context.fault is not None:
            context.recover()
    unreported_faults.clear()
    _failed_devices.clear()
    return unseen
