"""Loaded code: images linked into a module, with its variables."""

from __future__ import annotations

import ctypes
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from fakecuda import _compile, _ptx
from fakecuda._hardware import DeviceProfile
from fakecuda._runtime.code import device_runtime, ptx_checks
from fakecuda._runtime.code.kernels import Kernel
from fakecuda._runtime.context.contexts import Context
from fakecuda._runtime.errors import Code, CudaError, invalid_value
from fakecuda._runtime.handles import Handled
from fakecuda._runtime.memory import allocating
from fakecuda._runtime.memory.allocations import Allocation, Kind
from fakecuda._runtime.memory.host_access import device_access
from fakecuda._runtime.state import handles, observers
from fakecuda._runtime.streams.capture_modes import note_unsafe_cleanup
from fakecuda._settings import settings
from fakecuda._timing import timed

if TYPE_CHECKING:
    from fakecuda._runtime.textures.references import Reference


class Module(Handled):
    """Images linked together. Each load has variables of its own, which stay until `unload`.

    `managed_from` is the same code in another context, whose managed variables this load shares.
    """

    noun = "a module"
    mailbox: device_runtime.Mailbox | None = None  # if its kernels call the API

    @timed("decoding")
    def __init__(self, context: Context, images: Sequence[_compile.Image], managed_from: Module | None = None) -> None:
        context.check()
        handles.add(self)
        self.context = context
        self.images = images
        self.source_map = _compile.SourceMap(images)
        self.cache: _compile.Cache | None = _compile.Cache()  # of its decoded kernels
        self.variables: dict[str, Allocation] = {}
        self.references: dict[str, Reference] = {}
        self._kernels: dict[str, Kernel] = {}
        try:
            parts = [
                _ptx.parse(image.ptx, image.ptxas_options) for image in (*images, *device_runtime.library_for(images))
            ]
            self.ptx = _ptx.link(parts)
            profile = context.device.profile
            self.images = [ptx_checks.checked(image, part, profile) for image, part in zip(images, parts, strict=False)]
            self._check_fits(profile)
            if not settings.debug:  # whose frames are larger than those of the user's own build
                self.ptx.frames = {name: size for image in self.images for name, size in image.frames.items()}
            self._create_variables(managed_from.managed_variables if managed_from else {})
            with device_access():
                self.mailbox = device_runtime.mailbox_for(self)
        except BaseException as error:
            self.unload()
            if isinstance(error, _ptx.PtxError):
                raise self.refusal(error) from None
            raise
        for observer in observers:
            observer.loaded(self)

    def refusal(self, error: _ptx.PtxError) -> CudaError:
        code = Code.NOT_SUPPORTED if isinstance(error, _ptx.UnsupportedPtxError) else Code.INVALID_PTX
        return CudaError(code, f"{error.message}\n{self.describe(error.site)}" if error.site else error.message)

    def describe(self, site: _ptx.Site) -> str:
        """An instruction's line in the user's own file."""
        location = self.source_map.locate(site)
        return f"  at {location}: {location.text.strip()}"

    def _check_fits(self, profile: DeviceProfile) -> None:
        if self.constant_bytes > profile["TOTAL_CONSTANT_MEMORY"]:
            detail = f"it has {self.constant_bytes} bytes of constant memory, of {profile['TOTAL_CONSTANT_MEMORY']}"
            raise CudaError(Code.INVALID_PTX, detail)

    @cached_property
    def constant_bytes(self) -> int:
        return sum(variable.size for variable in self.ptx.variables.values() if variable.space == "const")

    def _create_variables(self, elsewhere: dict[str, Allocation]) -> None:
        # By the module's own keys: linked images may each have a private variable of one name.
        variables = {key: each for key, each in self.ptx.variables.items() if each.space in ("global", "const")}
        if types := {key: each.type for key, each in variables.items() if each.type in ("texref", "surfref")}:
            from fakecuda._runtime.textures.references import Reference

            self.references = {key: Reference(ptx_type) for key, ptx_type in types.items()}
        self.variables = elsewhere
        variables = {
            key: each for key, each in variables.items() if not (key in self.references or key in self.variables)
        }
        for key, variable in variables.items():
            kind, flags = (Kind.MANAGED, allocating.ATTACH_GLOBAL) if variable.managed else (Kind.DEVICE, 0)
            self.variables[key] = allocating.allocate(
                self.context, variable.size or 1, kind, flags, f"variable {variable.name}", zeroed=True
            )
        self.addresses = {key: allocation.address for key, allocation in self.variables.items()}
        self.addresses |= {key: reference.handle for key, reference in self.references.items()}
        self.initialize(variables)

    @property
    def managed_variables(self) -> dict[str, Allocation]:
        return {key: each for key, each in self.variables.items() if each.kind is Kind.MANAGED and not each.freed}

    def initialize(self, keys: Iterable[str]) -> None:
        """Write the variables' initialisers. Their other bytes must be zero already."""
        for key in keys:
            variable = self.ptx.variables[key]
            initial = self.ptx.initial_bytes(variable, self.addresses)[: variable.size]
            with device_access():
                ctypes.memmove(self.addresses[key], initial, len(initial))

    def variable(self, name: str) -> Allocation:
        self.context.check()
        if name in self.ptx.kernels:
            raise invalid_value(f"{name} is a kernel, not a variable")
        if name not in self.variables:
            raise CudaError(Code.NOT_FOUND, _missing("variable", name, list(self.variables)))
        return self.variables[name]

    def reference(self, ptx_type: str, name: str) -> Reference:
        self.context.check()
        names = [other for other, reference in self.references.items() if reference.type == ptx_type]
        if name not in names:
            raise CudaError(Code.NOT_FOUND, _missing(ptx_type, name, names))
        return self.references[name]

    def kernel(self, name: str) -> Kernel:
        """Decodes it on first use, so this is where an instruction that we lack is refused."""
        self.context.check()
        if name not in self.ptx.kernels:
            raise CudaError(Code.NOT_FOUND, _missing("kernel", name, list(self.ptx.kernels)))
        if name not in self._kernels:
            self._kernels[name] = Kernel(self, name)
        return self._kernels[name]

    def collect(self) -> None:
        """Unload from a finaliser."""
        if not self.context.destroyed:
            note_unsafe_cleanup("a module")
        self.unload()

    def unload(self) -> None:
        """Safe in a finaliser; the variables outlive the launches that are already queued."""
        for item in (self, *self._kernels.values()):
            handles.remove(item)
        self._kernels.clear()
        for allocation in self.variables.values():
            allocating.collect(allocation, is_internal=True)
        if self.mailbox is not None:
            allocating.collect(self.mailbox.arena, is_internal=True)


def _missing(what: str, name: str, names: list[str]) -> str:
    mangled = [other for other in names if other.startswith("_Z") and f"{len(name)}{name}" in other]
    if mangled:
        return f'there is no {what} {name!r}, but C++ has mangled one to {mangled[0]}: declare it extern "C"'
    return f"there is no {what} {name!r}; the module has {', '.join(names[:20]) or 'none'}"
