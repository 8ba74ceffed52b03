"""Every version of the driver's functions, from the typedefs by which NVIDIA lists them: `PFN_cuCtxCreate_v3020`."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import NamedTuple

_TYPEDEF = re.compile(r"typedef\s+CUresult\s*\(CUDAAPI\s*\*\s*PFN_(\w+?)_v(\d+)(_pt(?:ds|sz))?\)\s*\(([^;]*)\);")
_PARAMETER_NAME = re.compile(r"\w+\s*(,|$)|\s")


class Version(NamedTuple):
    base: str
    since: int  # a CUDA version
    per_thread: bool
    symbol: str
    name: str  # of the Python function
    parameters: str  # as C text


def read_versions(text: str, symbols: dict[str, str]) -> list[Version]:
    """The nth version's symbol ends in `_vn`, and the first has the plain name. `symbols` has those of the header.

    An older version goes to the function that has its parameters, or else to one of its own, such as `cuMemAdvise_v1`.
    It also has one of its own if the header declares that name.
    """
    typedefs: dict[str, set[tuple[int, str, str]]] = defaultdict(set)
    for base, since, suffix, parameters in _TYPEDEF.findall(text):
        typedefs[base].add((int(since), suffix, " ".join(parameters.split())))
    names = {symbol: name for name, symbol in symbols.items()}
    return [version for base, found in typedefs.items() for version in _versions_of(base, sorted(found), names)]


def _versions_of(base: str, typedefs: list[tuple[int, str, str]], names: dict[str, str]) -> Iterable[Version]:
    numbered, count = [], 0
    for since, suffix, parameters in typedefs:
        count += not suffix
        numbered.append((since, suffix, parameters, count, f"{base}_v{count}" if count > 1 else base))
    alike = {_types(parameters): names[symbol] for _, _, parameters, _, symbol in numbered if symbol in names}
    for since, suffix, parameters, number, symbol in numbered:
        own = f"{base}_v{number}"
        name = names.get(symbol) or names.get(own) or alike.get(_types(parameters)) or own
        yield Version(base, since, bool(suffix), symbol + suffix, name, parameters)


def _types(parameters: str) -> str:
    return _PARAMETER_NAME.sub(r"\1", parameters)


def older_prototypes(versions: Iterable[Version], declared: Collection[str]) -> str:
    """A header for those that have a Python function of their own."""
    older = {version.name: version.parameters for version in versions if version.name not in declared}
    return "".join(f"CUresult {name}({parameters});\n" for name, parameters in older.items())
