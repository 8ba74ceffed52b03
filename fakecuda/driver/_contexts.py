"""Devices and contexts."""

from __future__ import annotations

from typing import Any

from fakecuda import _runtime
from fakecuda._runtime import Code, current_context
from fakecuda.driver import _constants, _context_stack
from fakecuda.driver._constants import compute_mode, device_attribute, func_cache, shared_config
from fakecuda.driver._conversions import Uncopyable, instance, signed, unsigned
from fakecuda.driver._errors import failure, reported_as, translate

_API_VERSION = 3020


def cache_preference(value: object) -> int:
    if instance(value, func_cache) not in func_cache.values:
        raise _runtime.invalid_value(f"{value} is not a member of func_cache")
    return signed(value)


class Device(Uncopyable):
    """Attributes can be read as lower-case properties: `device.warp_size`."""

    def __init__(self, number: int | str, /) -> None:
        if isinstance(number, str):
            with reported_as("cuDeviceGetByPCIBusId"):
                self._runtime = _runtime.device_on_bus(number)
        else:
            with reported_as("cuDeviceGet"):
                self._runtime = _runtime.device(signed(number))

    @staticmethod
    def count() -> int:
        with reported_as("cuDeviceGetCount"):
            return _runtime.device_count()

    def name(self) -> str:
        return self._runtime.profile.name

    def pci_bus_id(self) -> str:
        return self._runtime.pci_bus_id

    def compute_capability(self) -> tuple[int, int]:
        return self._runtime.profile.compute_capability

    def total_memory(self) -> int:
        return self._runtime.total_memory

    def get_attribute(self, attr: int, /) -> int:
        with reported_as("cuDeviceGetAttribute"):
            value = self._runtime.attribute(instance(attr, device_attribute))
        return compute_mode._of(value) if attr == device_attribute.names["COMPUTE_MODE"] else value

    def get_attributes(self) -> dict[device_attribute, int]:
        return {attribute: self.get_attribute(attribute) for _, attribute in sorted(device_attribute.names.items())}

    def __getattr__(self, name: str) -> Any:
        if name.upper() not in device_attribute.names:
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
        return self.get_attribute(device_attribute.names[name.upper()])

    def make_context(self, flags: int = 0) -> Context:
        """Create a context, and make it current."""
        with reported_as("cuCtxCreate"):
            context = Context(_runtime.Context(self._runtime, unsigned(flags, 32)))
        context.push()
        return context

    def retain_primary_context(self) -> Context:
        """The context that the device's users share. It is not made current."""
        with reported_as("cuDevicePrimaryCtxRetain"):
            return Context(_runtime.retain_primary_context(self._runtime))

    def can_access_peer(self, dev: Device, /) -> bool:
        return self._runtime.can_access(instance(dev, Device)._runtime)

    def __eq__(self, other: object) -> bool:
        return self._runtime is other._runtime if isinstance(other, Device) else NotImplemented

    def __hash__(self) -> int:
        return self._runtime.ordinal


class Context(Uncopyable):
    """The static methods act on the calling thread's current context, whichever instance they are called on."""

    def __init__(self, context: _runtime.Context) -> None:
        self._context = instance(context, _runtime.Context)
        self._detached = False

    @property
    def _runtime(self) -> _runtime.Context:
        return self._context.latest

    @property
    def handle(self) -> int:
        return self._runtime.handle

    def __eq__(self, other: object) -> bool:
        return self._runtime is other._runtime if isinstance(other, Context) else NotImplemented

    def __hash__(self) -> int:
        return self._runtime.handle

    @staticmethod
    def get_current() -> Context | None:
        top = _context_stack.top()
        return None if top is None else Context(top)

    @staticmethod
    def attach(flags: int = 0) -> Context:
        """Take a reference of one's own to the current context, to be given up by `detach`."""
        with reported_as("cuCtxAttach"):
            if unsigned(flags, 32):
                raise _runtime.invalid_value("the flags must be 0")
            context = Context(current_context())
            context._runtime.references += 1
            _context_stack.push(context._runtime, is_current_already=True)
        return context

    def detach(self) -> None:
        if self._detached or not self._runtime.is_held:
            raise failure("context::detach", Code.INVALID_CONTEXT, "cannot detach from invalid context")
        with reported_as("cuCtxDetach"):
            if _context_stack.top() is self._runtime:
                _context_stack.pop()
            self._runtime.release()
        self._detached = True

    def push(self) -> None:
        with reported_as("cuCtxPushCurrent"):
            if not self._runtime.is_held:
                self._runtime.check()
            if not self._detached:  # PyCUDA drops such an entry when it next looks at its stack
                _context_stack.push(self._runtime)

    @staticmethod
    def pop() -> None:
        if _context_stack.top() is None:
            raise failure("context::pop", Code.INVALID_CONTEXT, "cannot pop non-current context")
        _context_stack.pop()

    @staticmethod
    def get_device() -> Device:
        with reported_as("cuCtxGetDevice"):
            device = Device.__new__(Device)
            device._runtime = current_context().device
            return device

    @staticmethod
    def synchronize() -> None:
        try:
            current_context().synchronize()
        except _runtime.CudaError as error:
            raise translate("cuCtxSynchronize", error) from None

    def get_api_version(self) -> int:
        return _API_VERSION

    @staticmethod
    def get_limit(limit: int, /) -> int:
        with reported_as("cuCtxGetLimit"):
            return _runtime.get_limit(current_context(), instance(limit, _constants.limit))

    @staticmethod
    def set_limit(limit: int, value: int, /) -> None:
        with reported_as("cuCtxSetLimit"):
            _runtime.set_limit(current_context(), instance(limit, _constants.limit), unsigned(value))

    @staticmethod
    def get_cache_config() -> func_cache:
        with reported_as("cuCtxGetCacheConfig"):
            context = current_context()
            context.check()
            return func_cache._of(context.cache_config)

    @staticmethod
    def set_cache_config(cc: int, /) -> None:
        with reported_as("cuCtxSetCacheConfig"):
            current_context().cache_config = cache_preference(cc)

    @staticmethod
    def get_shared_config() -> shared_config:
        with reported_as("cuCtxGetSharedMemConfig"):
            current_context().check()
        return shared_config._of(shared_config.FOUR_BYTE_BANK_SIZE)

    @staticmethod
    def set_shared_config(sc: int, /) -> None:
        """Only Kepler could change the width of a bank; the driver ignores this on other cards."""
        instance(sc, shared_config)
        with reported_as("cuCtxSetSharedMemConfig"):
            current_context().check()

    @staticmethod
    def enable_peer_access(peer: Context, flags: int = 0) -> None:
        with reported_as("cuCtxEnablePeerAccess"):
            if unsigned(flags, 32):
                raise _runtime.invalid_value("the flags must be 0")
            current_context().enable_peer_access(instance(peer, Context)._runtime)

    @staticmethod
    def disable_peer_access(peer: Context, /) -> None:
        with reported_as("cuCtxDisablePeerAccess"):
            current_context().disable_peer_access(instance(peer, Context)._runtime)
