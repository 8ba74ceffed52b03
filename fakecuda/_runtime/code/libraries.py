"""Device code that belongs to no context. Each context loads it as a module when it first needs it."""

from __future__ import annotations

import contextlib
import ctypes
import functools
import threading
from collections.abc import Callable, Iterator
from typing import NamedTuple

from fakecuda import _compile, _ptx
from fakecuda._runtime.code.images import JitOptions, check_loadable, read_images
from fakecuda._runtime.code.kernels import Kernel
from fakecuda._runtime.code.modules import Module
from fakecuda._runtime.context.contexts import Context
from fakecuda._runtime.context.devices import Device
from fakecuda._runtime.errors import Code, CudaError
from fakecuda._runtime.handles import Handled
from fakecuda._runtime.memory.allocations import Allocation, Kind
from fakecuda._runtime.state import handles, state


class Library(Handled):
    """A fat binary or a library. Contexts have their own variables, but share the managed ones."""

    noun = "a library"

    def __init__(self, read_images: Callable[[], list[_compile.Image]]) -> None:
        handles.add(self)
        self._kernels: dict[str, LibraryKernel] = {}
        self._loading = threading.RLock()
        self._read_images = read_images
        self._modules: dict[Context, Module] = {}
        self._settings: dict[tuple[Device, str, object], Callable[[Kernel], None]] = {}  # by kernel and attribute

    def module(self, context: Context) -> Module:
        if (module := self._modules.get(context)) is not None:
            return module
        with self._loading:
            if context not in self._modules:
                module = Module(context, self._images_for(context), next(iter(self._modules.values()), None))
                self._modules = {other: loaded for other, loaded in self._modules.items() if not other.destroyed}
                for (device, name, _), setting in self._settings.items():
                    if device is context.device:
                        setting(module.kernel(name))
                self._modules[context] = module
                state.libraries.add(self)
            return self._modules[context]

    def _images_for(self, context: Context) -> list[_compile.Image]:
        return self._read_images()

    def managed_variables(self) -> list[Allocation]:
        return [variable for module in self._modules.values() for variable in module.managed_variables.values()]

    def restart_if_unused(self, reset: Device) -> None:
        """The managed variables start again, as they do when code is loaded anew."""
        if self._modules and all(context.destroyed and context.device is reset for context in self._modules):
            module = next(iter(self._modules.values()))
            for variable in module.managed_variables.values():
                ctypes.memset(variable.address, 0, variable.size)
            module.initialize(module.managed_variables)

    def kernel(self, name: str, context: Context | None) -> LibraryKernel:
        """It is loaded in the context, if there is one, so that a kernel which cannot run is refused now."""
        if context is not None:
            self.module(context).kernel(name)
        elif name not in self.kernel_names(None):
            raise CudaError(Code.NOT_FOUND, f"the library has no kernel {name!r}")
        return self._kernels.get(name) or self._kernels.setdefault(name, LibraryKernel(self, name))

    def kernel_names(self, context: Context | None) -> list[str]:
        return self._parsed_kernel_names if context is None else list(self.module(context).ptx.kernels)

    @functools.cached_property
    def _parsed_kernel_names(self) -> list[str]:
        try:
            return [name for image in self._read_images() for name in _ptx.parse(image.ptx).kernels]
        except _ptx.PtxError as error:
            raise CudaError(Code.INVALID_PTX, str(error)) from None

    @contextlib.contextmanager
    def on_device(self, device: Device) -> Iterator[Module]:
        """A kernel has attributes only once it is loaded, so a device with no context gets one for the time."""
        contexts = [context for context in (*self._modules, *list(state.contexts)) if context.device is device]
        if (context := next((each for each in contexts if not each.destroyed), None)) is not None:
            yield self.module(context)
            return
        passing = Context(device)
        try:
            yield self.module(passing)
        finally:
            self._modules.pop(passing, None)
            passing.destroy()

    def configure(self, name: str, device: Device, attribute: object, setting: Callable[[Kernel], None]) -> None:
        """Set an attribute of a kernel in all the device's contexts, and in those to come."""
        with self._loading, self.on_device(device):
            for context, module in self._modules.items():
                if context.device is device and not context.destroyed:
                    setting(module.kernel(name))
            self._settings[device, name, attribute] = setting

    def managed_variable(self, name: str, context: Context) -> Allocation:
        variable = self.module(context).variable(name)
        if variable.kind is not Kind.MANAGED:
            raise CudaError(Code.NOT_FOUND, f"{variable} is not managed")
        return variable

    def unload(self) -> None:
        for item in (self, *self._kernels.values()):
            handles.remove(item)
        while self._modules:
            self._modules.popitem()[1].unload()


class _LoadedLibrary(Library):
    """One that the program loads itself, so that no linker has seen it."""

    def _images_for(self, context: Context) -> list[_compile.Image]:
        images = self._read_images()
        check_loadable(images, context.device.profile)
        return images


def load_library(
    data: bytes, jit_options: JitOptions, context: Context | None, *, is_portable: bool = False
) -> Library:
    """It is the program's until it is unloaded. With `is_portable`, a cubin serves newer cards too."""
    images = read_images(data, jit_options)
    library = (Library if is_portable else _LoadedLibrary)(lambda: images)
    library.kernel_names(context)  # which refuses bad code
    handles.keep(library)
    return library


class Symbol(NamedTuple):
    library: Library
    name: str
    is_kernel: bool

    def kernel(self, context: Context) -> Kernel:
        module = self.library.module(context)
        if self.name not in module.ptx.kernels:
            detail = f"the program has no PTX for {self.name}: rebuild all of it with `fakecuda nvcc`"
            raise CudaError(Code.NO_BINARY_FOR_GPU, detail)
        return module.kernel(self.name)

    def kernel_to_launch(self, context: Context) -> Kernel:
        try:
            return self.kernel(context)
        except CudaError as error:
            # A GPU would have run it, so a program that checks only its next synchronisation must not miss this.
            if error.code is Code.NOT_SUPPORTED:
                context.fail(error)
            raise

    def variable(self, context: Context) -> Allocation:
        return self.library.module(context).variable(self.name)


class LibraryKernel(Handled):
    """A library's kernel, which can be launched in any context."""

    noun = "a kernel"

    def __init__(self, library: Library, name: str) -> None:
        handles.add(self)
        self.symbol = Symbol(library, name, is_kernel=True)
