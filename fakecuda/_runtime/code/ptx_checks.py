"""What the driver's JIT does for code that no ptxas has seen: it refuses mistakes, and counts registers."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping

from fakecuda import _compile, _ptx
from fakecuda._compile.compilers import ptxas
from fakecuda._hardware import DeviceProfile
from fakecuda._ptx.parsing.initializers import abridge_initializers
from fakecuda._runtime.errors import Code, CudaError

_OLDEST_TARGET = 75  # the compiler makes nothing older, so the profiles of older cards accept it
_LAST_MINOR_VERSIONS = {1: 5, 2: 3, 3: 2, 4: 3, 5: 1, 6: 5, 7: 8, 8: 8, 9: 0}
_MOST_PTX_ASSEMBLED_AT_ONCE = 64 << 10  # checking alone is far quicker, and few of a large module's kernels are used
_MOST_KERNELS_ASSEMBLED_SINGLY = 8  # ptxas reads the whole text for each
# What changes the count of registers. An image is data, so no other option of its own reaches ptxas.
_TUNING = re.compile(r"(?<!\S)--?(maxrregcount|maxntid|minnctapersm)[= ](\d{1,4})(?!\S)")
_JIT_LIMITS = {0: "maxrregcount", 1: "maxntid", 31: "minnctapersm", 32: "maxntid"}  # by CUjit_option
_GRID_FUNCTIONS = "cudaCG"  # the start of their names. We have them built in, and ptxas expects libcudadevrt's
_JIT_OPTIMIZATION_LEVEL, _JIT_GENERATE_DEBUG_INFO = 7, 11


def with_jit_options(image: _compile.Image, options: Mapping[int, int]) -> _compile.Image:
    """`options` has a value for each CUjit_option. They do nothing to code that is assembled already."""
    if image.kernels:
        return image
    words = [f"--{name}={options[key]}" for key, name in _JIT_LIMITS.items() if options.get(key)]
    if options.get(_JIT_OPTIMIZATION_LEVEL) == 0 or options.get(_JIT_GENERATE_DEBUG_INFO):
        words.append("-O0")
    return image._replace(ptxas_options=(*image.ptxas_options, *words))


def checked(image: _compile.Image, parsed: _ptx.Module, profile: DeviceProfile) -> _compile.Image:
    """`image` with what each of its kernels needs, if the device can take it."""
    (unit,) = parsed.units
    major, minor = unit.version
    if minor > _LAST_MINOR_VERSIONS.get(major, -1):
        detail = f"CUDA 13.0 does not know PTX {major}.{minor}: its newest is 9.0"
        raise CudaError(Code.UNSUPPORTED_PTX_VERSION, detail)
    architecture = max(profile.architecture, _OLDEST_TARGET)
    if unit.target > architecture:
        detail = f"the code is for sm_{unit.target}, and the device is sm_{profile.architecture}"
        raise CudaError(Code.INVALID_PTX if image.architecture is None else Code.NO_BINARY_FOR_GPU, detail)
    if image.kernels or image.architecture is not None:
        return image
    suffix = unit.target_suffix if unit.target == architecture else ""
    resources = _Resources(image, parsed, f"{architecture}{suffix}")
    return image._replace(kernels=resources, frames=resources.frames)


class _Resources(Mapping[str, _compile.KernelResources]):
    """ptxas checks the whole text at once. It may count a kernel's registers only when that kernel is asked for."""

    def __init__(self, image: _compile.Image, parsed: _ptx.Module, architecture: str) -> None:
        self._ptx, self._names, self._architecture = image.ptx, parsed.kernels.keys(), architecture
        tuning = dict(_TUNING.findall(" ".join(image.ptxas_options)))
        self._options = [f"--{name}={value}" for name, value in tuning.items()]
        if not parsed.units[0].is_optimised:
            self._options.append("-O0")
        unit = parsed.units[0]
        if _ptx.undefined_names(parsed, unit) or any(name.startswith(_GRID_FUNCTIONS) for name in unit.symbols):
            self._options.append("--compile-only")
        self._known: dict[str, _compile.KernelResources] = {}
        self.frames: dict[str, int] = {}
        if len(image.ptx) > _MOST_PTX_ASSEMBLED_AT_ONCE or not self._assemble_all():
            self._assemble("compute")

    def _assemble_all(self) -> bool:
        try:
            self._assemble("sm")
        except CudaError as error:
            if "too much shared data" not in error.detail:  # a driver loads the module's other kernels
                raise
            return False
        return True

    def _assemble(self, kind: str, *options: str) -> None:
        architecture = f"{kind}_{self._architecture}"
        try:
            assembled = ptxas.assemble(self._ptx, architecture, [*self._options, *options], abridge_initializers)
        except ptxas.PtxasError as error:
            raise CudaError(Code.INVALID_PTX, str(error)) from None
        except OSError as error:
            raise CudaError(Code.UNKNOWN, f"ptxas could not check the PTX: {error}") from None
        self._known |= assembled.kernels
        self.frames |= assembled.frames

    def __getitem__(self, name: str) -> _compile.KernelResources:
        if name not in self._known and len(self._known) == _MOST_KERNELS_ASSEMBLED_SINGLY:
            self._assemble_all()
        if name in self._names and name not in self._known:
            self._assemble("sm", f"--entry={name}")
        return self._known[name]

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)
