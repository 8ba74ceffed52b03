"""The architectures that `-arch`, `-code` and `-gencode` ask for, and which of them nvcc lets go together."""

from __future__ import annotations

import re
from typing import NamedTuple

from fakecuda._compile.options.nvcc_flags import fatal, split_list

OLDEST_ARCHITECTURE = 75  # CUDA 13 compiles for nothing older. We do, for the profiles of older cards
_ARCHITECTURES = (75, 80, 86, 87, 88, 89, 90, 100, 103, 110, 120, 121)
_OLDEST_WITH_SUFFIX = {"": 0, "a": 90, "f": 100}
_NATIVE = "sm_90"


class Architecture(NamedTuple):
    kind: str  # "sm" is machine code, "compute" is PTX, and "lto" is for the linker
    number: int
    suffix: str = ""

    def __str__(self) -> str:
        return f"{self.kind}_{self.number}{self.suffix}"

    @property
    def virtual(self) -> Architecture:
        return self._replace(kind="compute")


class Targets:
    def __init__(self) -> None:
        self.arch: str | None = None
        self.codes: list[str] = []
        self.gencodes: list[str] = []
        self.optimises_at_link = False

    def choose(self, phase: str | None) -> Architecture:
        """The one to compile for. A cubin or PTX has room for one target, and a fat binary for many."""
        pairs = [pair for gencode in self.gencodes for pair in _gencode_pairs(gencode)] + self._arch_pairs()
        for virtual, code in pairs:
            _check_pair(virtual, code)
        if phase in ("cubin", "ptx"):
            if self.optimises_at_link or any(code.kind == "lto" for _, code in pairs):
                raise fatal(f"Option '--{phase}' is not allowed with link-time optimisation ('-dlto', 'lto_')")
            if len({pair if phase == "cubin" else pair[0] for pair in pairs}) > 1:
                names = ", ".join(dict.fromkeys(f"{code} from {virtual}" for virtual, code in pairs))
                raise fatal(
                    f"Option '--{phase}' is not allowed when compiling for multiple GPU code instances: {names}"
                )
            if phase == "cubin" and pairs and pairs[0][1].kind == "compute":
                raise fatal(f"a cubin needs a real architecture (sm_...), and {pairs[0][1]} is virtual")
        return pairs[-1][0] if pairs else Architecture("compute", OLDEST_ARCHITECTURE)

    def _arch_pairs(self) -> list[tuple[Architecture, Architecture]]:
        if self.codes:
            if self.arch is None:
                raise fatal("Option '-code' needs an '-arch' with a virtual architecture (compute_...)")
            return [(_parse(self.arch), _parse(code)) for code in self.codes]
        if self.arch is None:
            return []
        several = [f"sm_{OLDEST_ARCHITECTURE}", _NATIVE]
        names = {"native": [_NATIVE], "all": several, "all-major": several}.get(self.arch, [self.arch])
        return [(code.virtual, code) for code in map(_parse, names)]


def _gencode_pairs(gencode: str) -> list[tuple[Architecture, Architecture]]:
    fields = re.findall(r'(?:\[[^]]*\]|"[^"]*"|[^,])+', re.sub(r'^"(.*)"$', r"\1", gencode.replace("\\", "")))
    values = dict(field.strip().partition("=")[::2] for field in fields)
    if set(values) != {"arch", "code"}:
        raise fatal(f"Option '-gencode {gencode}' is not of the form 'arch=compute_80,code=sm_80'")
    return [(_parse(values["arch"]), _parse(code)) for code in split_list(values["code"].strip('[]"'))]


def _parse(name: str) -> Architecture:
    if parts := re.fullmatch(r"(sm|compute|lto)_(\d{2,3})([af]?)", name):
        number, suffix = int(parts[2]), parts[3]
        if (number in _ARCHITECTURES or number < OLDEST_ARCHITECTURE) and number >= _OLDEST_WITH_SUFFIX[suffix]:
            return Architecture(parts[1], number, suffix)
    raise fatal(f"Unsupported gpu architecture '{name}'")


def _check_pair(virtual: Architecture, code: Architecture) -> None:
    if virtual.kind == "sm":
        raise fatal(f"With a code, the architecture must be virtual: '{virtual.virtual}', not '{virtual}'")
    if code.kind == "compute" or virtual.suffix == "a":
        fits = code.virtual == virtual.virtual
    else:
        fits = code.number >= virtual.number and (not virtual.suffix or code.number // 10 == virtual.number // 10)
    if not fits:
        raise fatal(f"Incompatible code generation requested: '{code}' cannot be made from '{virtual}'")
