"""What the driver's JIT does for code that no ptxas has seen: it refuses mistakes, and counts registers."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping

from fakecuda import _compile, _ptx
from fakecuda._compile import ptxas
from fakecuda._hardware import Profile
from fakecuda._ptx.initializers import abridge_initializers
from fakecuda._runtime.errors import Code, CudaError

_OLDEST_TARGET = 75  # the compiler makes nothing older, so the profiles of older cards accept it
_LAST_MINOR_VERSIONS = {1: 5, 2: 3, 3: 2, 4: 3, 5: 1, 6: 5, 7: 8, 8: 8, 9: 0}
_MOST_PTX_ASSEMBLED_AT_ONCE = 64 << 10  # checking alone is far quicker, and few of a large module's kernels are used
_REGISTER_LIMIT = re.compile(r"-maxrregcount[= ](\d{1,3})\b")


def checked(image: _compile.Image, parsed: _ptx.Module, profile: Profile) -> _compile.Image:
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
    return image._replace(kernels=_Resources(image, parsed, f"{architecture}{suffix}"))


class _Resources(Mapping[str, _compile.KernelResources]):
    """ptxas checks the whole text at once. It may count a kernel's registers only when that kernel is asked for."""

    def __init__(self, image: _compile.Image, parsed: _ptx.Module, architecture: str) -> None:
        self._ptx, self._names, self._architecture = image.ptx, parsed.kernels.keys(), architecture
        self._options = [f"--maxrregcount={n}" for n in _REGISTER_LIMIT.findall(" ".join(image.assembler_options))[-1:]]
        if parsed.undefined_names(parsed.units[0]):
            self._options.append("--compile-only")
        self._known: dict[str, _compile.KernelResources] = {}
        if len(image.ptx) <= _MOST_PTX_ASSEMBLED_AT_ONCE:
            try:
                self._assemble("sm")
                return
            except CudaError as error:
                if "too much shared data" not in error.detail:  # a driver loads the module's other kernels
                    raise
        self._assemble("compute")

    def _assemble(self, kind: str, *options: str) -> None:
        architecture = f"{kind}_{self._architecture}"
        try:
            self._known |= ptxas.assemble(self._ptx, architecture, [*self._options, *options], abridge_initializers)
        except ptxas.PtxasError as error:
            raise CudaError(Code.INVALID_PTX, str(error)) from None
        except OSError as error:
            raise CudaError(Code.UNKNOWN, f"ptxas could not check the PTX: {error}") from None

    def __getitem__(self, name: str) -> _compile.KernelResources:
        if name in self._names and name not in self._known:
            self._assemble("sm", f"--entry={name}")
        return self._known[name]

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)
