"""A context: what it owns, and its sticky error from the fault to the recovery."""

from __future__ import annotations

import threading
from collections.abc import Collection

from fakecuda import _executor
from fakecuda._runtime import output
from fakecuda._runtime.context.devices import Device, check_initialized
from fakecuda._runtime.context.limits import DEFAULT_LIMITS, Limit
from fakecuda._runtime.errors import Code, CudaError, invalid_value
from fakecuda._runtime.handles import Handled
from fakecuda._runtime.memory import allocating
from fakecuda._runtime.memory.allocations import Allocation, explain_host_access
from fakecuda._runtime.memory.host_access import protect_from_host
from fakecuda._runtime.memory.layout import Arena
from fakecuda._runtime.revision import revise
from fakecuda._runtime.state import handles, observers, scheduler, state
from fakecuda._runtime.streams.activity import Activity
from fakecuda._runtime.streams.capture_modes import refuse_during
from fakecuda._runtime.streams.events import Event
from fakecuda._runtime.streams.host_functions import refuse_in_host_function
from fakecuda._runtime.streams.streams import STREAM_NON_BLOCKING, Stream
from fakecuda._runtime.streams.work import Work


class _ThreadsStream:
    """Held by one thread's local storage, so that the stream ends with the thread."""

    def __init__(self, stream: Stream) -> None:
        self.stream = stream

    def __del__(self) -> None:
        self.stream.destroy()


def check_context_flags(flags: int) -> None:
    if flags & ~0xFF or flags & 7 not in (0, 1, 2, 4):
        raise invalid_value(f"{flags:#x} is not a set of context flags")


class Context(Handled):
    noun = "a context"
    stale_code = Code.INVALID_CONTEXT
    gate: Stream | None = None  # it has the waits of the whole context, for streams that are made later

    def __init__(self, device: Device, flags: int = 0, *, is_primary: bool = False) -> None:
        check_initialized()
        protect_from_host(explain_host_access)
        if (fault := device.fault) is not None:
            raise CudaError(fault.code, f"the device is lost to this process after {fault.detail}")
        self.device = device
        self.set_flags(device.primary_flags if is_primary else flags)
        self.serial = handles.new_number()  # unlike its handle, no later context has it
        self.is_primary = is_primary
        # To a program, a device has one primary context, which loses its contents in a reset.
        earlier = device.primary_context if is_primary else None
        handles.add(self, earlier.handle if earlier else None)
        self.references: int = earlier.references if earlier else int(not is_primary)
        self.destroyed = False
        self.fault: CudaError | None = None  # what stopped the device
        self.error: CudaError | None = None  # the same, once the host has waited and so could know
        self.limits = dict(DEFAULT_LIMITS)
        self.cache_config = 0
        self.has_printed = False
        self.waits = 0  # how often the host has waited for it
        self.streams: dict[int, Stream] = {}
        self.activity = Activity()
        self.owned: set[object] = set()  # arrays, textures and modules, which no handle keeps alive
        self.default_stream = Stream(self, is_default=True)
        self.cleanup_stream = Stream(self, STREAM_NON_BLOCKING)  # for frees that could not wait
        del self.streams[self.cleanup_stream.handle]
        self.space = _executor.AddressSpace()
        self.arena = Arena()
        self.array_arena = Arena()  # a texture means nothing in another context, so only this one sees its arrays
        self.heap_memory: Allocation | None = None
        self._heap: _executor.Heap | None = None
        self._per_thread = threading.local()
        with scheduler.lock:
            self.arena.visibility.show(self, self.space)
            self.array_arena.visibility.show(self, self.space)
            for other in [other for other in state.contexts if other.device is device]:
                other.arena.visibility.show(self, self.space)
                self.arena.visibility.show(other, other.space)
            state.host_arena.visibility.show(self, self.space)
            device.mapped_memory.show(self, self.space)
            state.contexts.add(self)
            device.publish_usage()
            if is_primary:
                device.primary_context, device.primary_flags = self, 0
        revise()

    def set_flags(self, flags: int) -> None:
        check_context_flags(flags)
        self.flags = flags
        revise()

    @property
    def latest(self) -> Context:
        """Itself, or the primary context that has taken its place."""
        return (self.is_primary and self.device.primary_context) or self

    @property
    def is_held(self) -> bool:
        """Whether it can be used, or is a primary context that a reset has emptied and that is still retained."""
        return not self.destroyed or (self.is_primary and self.latest.references > 0 and state.initialized)

    def successor(self) -> Context:
        """The primary context that takes the place of this destroyed one."""
        with scheduler.lock:
            return Context(self.device, is_primary=True) if self.latest.destroyed else self.latest

    def check(self) -> None:
        """Raise the sticky error, if the host knows of one."""
        if self.error is not None:
            raise CudaError(self.error.code, self.error.detail)

    def fail(self, fault: CudaError) -> None:
        if self.fault is None:
            self.fault = state.unreported_faults[self.handle] = fault

    def recover(self) -> None:
        """End the queued work and forget its fault. Modules and allocations stay."""
        self._abandon_work()
        self.fault = self.error = None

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

    def refuse_capture(self) -> None:
        """For a call that concerns all its streams."""
        if state.captures:
            inside = [capture for capture in list(state.captures) if capture.origin.context is self]
            refuse_during(inside, Code.STREAM_CAPTURE_UNSUPPORTED, "a stream of the device is being captured")

    def synchronize(self) -> None:
        self.refuse_capture()
        self.wait_until_idle()

    def wait_until_idle(self) -> None:
        """As part of another call, which a relaxed capture allows."""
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
            state.unreported_faults.pop(self.handle, None)
            self.error = self.fault
            if not self.destroyed:
                self._lose_device(self.fault)
            revise()
            self.check()

    def _lose_device(self, fault: CudaError) -> None:
        """As on a GPU, the device's other contexts fail too, and no new one can be made."""
        with scheduler.lock:
            self.device.fault = self.device.fault or fault
            for other in state.contexts:
                if other.device is self.device and other.fault is None:
                    other.fault = other.error = fault
                    revise()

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
        self.wait_until_idle()
        with scheduler.lock:
            if peer.device is self.device or not peer.arena.visibility.is_shown_to(self):
                raise CudaError(Code.PEER_ACCESS_NOT_ENABLED)
            peer.arena.visibility.hide(self)

    def release(self) -> None:
        """Give up one reference; the last one destroys the context."""
        refuse_in_host_function()
        context = self.latest
        context.references -= 1
        if not context.references:
            context.destroy()

    def destroy(self, spared: Collection[Allocation] = ()) -> None:
        """Free all that it owns. A destroyed primary context is replaced by a fresh one on its next use."""
        if self.destroyed:
            return
        refuse_in_host_function()  # before any of its work is dropped
        for capture in list(state.captures):
            if capture.origin.context is self:
                capture.abandon()
        self._abandon_work()
        if self.fault is not None:
            self._lose_device(self.fault)
        self.destroyed = True
        self.fault = self.error = CudaError(Code.CONTEXT_IS_DESTROYED)
        revise()
        for allocation in state.allocations.all():
            if allocation.context is self and allocation not in spared and not allocation.is_mapped:
                allocating.release(allocation)
        for stream in list(self.streams.values()):
            stream.destroy()
        self.owned.clear()
        if not self.is_primary:
            handles.remove(self)
        with scheduler.lock:
            state.host_arena.visibility.hide(self)
            self.device.mapped_memory.hide(self)
            state.contexts.discard(self)
            for other in list(state.contexts):
                other.arena.visibility.hide(self)
                self.arena.visibility.hide(other)
            self.array_arena.visibility.hide(self)
            self.arena, self.array_arena = Arena(), Arena()
