"""Learns from nvcc's errors which parts of an older CUDA a build needs.

Each part takes names that code for CUDA 13 may use for itself, such as `texture`. So it waits until it is missed.
"""

from __future__ import annotations

import re
from collections.abc import Callable

from fakecuda._native import targets
from fakecuda._native.older import names

_FIRST_WITH_DOUBLE_ATOMICS = 60
_CPP17 = "-std=c++17"
_OLDER_STANDARD = re.compile(r"c\+\+(03|11|14)")
Replacements = dict[str, str]


def _undefined(log: str, known: Replacements) -> Replacements:
    found = re.findall(r'identifier "(\w+)" is undefined', log)
    return {name: known[name] for name in found if name in known}


def _fields(used: list[str]) -> Replacements:
    removed = (field for field in used if field in names.FIELDS)
    return {f"cudaDeviceProp::{field}": f"cudaDeviceGetAttribute({names.FIELDS[field]})" for field in removed}


def _in_host_code(log: str) -> Replacements:
    """The uses of what include/switches.h marks. The host's compiler may colour and translate its own words."""
    found: Replacements = {}
    plain = re.sub(r"\x1b\[.*?[mK]", "", log)
    for subject, new in re.findall(r"(?m)^(.*)CUDA 13 has removed it: use ([\w ]*\w)", plain):
        words = re.findall(r"\w+", subject.replace("__older_", ""))
        calls = (word for word in reversed(words) if word in names.CALLS or word in names.PROTOTYPES)
        call = next(calls, "the calls for references")
        found |= _fields(words) or {f"the older {call}" if call in names.PROTOTYPES else call: new}
    return found


def _calls(log: str) -> Replacements:
    found = _undefined(log, names.CALLS) | _in_host_code(log)
    found |= _fields(re.findall(r'"cudaDeviceProp" has no member "(\w+)"', log))
    if re.search(r"too (few|many) arguments|incompatible with parameter|no suitable constr|no instance of over", log):
        # The error shows one line of the call, which need not be the one with the name.
        called = [name for name in names.PROTOTYPES if re.search(rf"\b{name}(_ptsz|_v4)?\b", log)]
        found |= {f"the older {name}": f"the one with {names.PROTOTYPES[name]}" for name in called}
        if not called and re.search(r"cudaMemLocation|cudaGraphEdgeData|CUctxCreateParams", log):
            found["an older prototype"] = "CUDA 13's"
    return found


def _textures(log: str) -> Replacements:
    is_used = re.search(r'\b(texture|surface) is not a template|"(texture|surface)Reference" is undefined', log)
    return {"texture<> and surface<> references": "texture and surface objects"} if is_used else {}


def _warp_functions(log: str) -> Replacements:
    found = _undefined(log, names.WARP_FUNCTIONS)
    if instruction := re.search(r"Instruction '(shfl|vote)' without '\.sync'", log):
        found["__shfl" if instruction[1] == "shfl" else "__any, __all and __ballot"] = "the _sync functions"
    return found


def _function_objects(log: str) -> Replacements:
    missed = re.findall(r'namespace "(?:::)?(thrust|cub)\b[^"]*" has no member (?:class )?"(\w+)"', log)
    qualified = (f"{space}::{name}" for space, name in missed)
    return {name: names.FUNCTION_OBJECTS[name] for name in qualified if name in names.FUNCTION_OBJECTS}


def _headers(log: str) -> Replacements:
    return dict(re.findall(r'CUDA 13 has removed ([\w.]+): include ([\w./]+)"', log))


def _standard(log: str) -> Replacements:
    return {"a standard below C++17": _CPP17} if re.search(r"requires at least C\+\+ ?17", log) else {}


def _own_atomic_add(log: str) -> Replacements:
    is_defined = 'function "atomicAdd(double *, double)" has already been defined' in log
    return {"your atomicAdd for doubles": "CUDA's own"} if is_defined else {}


# By the option that supplies it. include/ has what the macros do.
_PARTS: dict[str, Callable[[str], Replacements]] = {
    "-D__FAKECUDA_OLDER_CALLS": _calls,
    "-D__FAKECUDA_OLDER_TEXTURES": _textures,
    "-D__FAKECUDA_OLDER_WARP": _warp_functions,
    "-D__FAKECUDA_OLDER_FUNCTION_OBJECTS": _function_objects,
    "-D__FAKECUDA_OLDER_HEADERS": _headers,
    _CPP17: _standard,
}
_BEFORE_DOUBLE_ATOMICS = {"-D__SM_60_ATOMIC_FUNCTIONS_H__": _own_atomic_add}  # the guard of NVIDIA's header


class Needs:
    def __init__(self, architectures: list[str]) -> None:
        self.old_architectures = [name for name in architectures if targets.number_of(name) < targets.OLDEST]
        self._replacements = dict.fromkeys(self.old_architectures, f"sm_{targets.OLDEST} or later")
        self._options: list[str] = []
        # CUDA 12's default was sm_52.
        is_early = all(targets.number_of(name) < _FIRST_WITH_DOUBLE_ATOMICS for name in architectures)
        self._parts = _PARTS | _BEFORE_DOUBLE_ATOMICS if is_early else _PARTS

    def learn_from(self, log: str) -> bool:
        """Whether the build is worth another try."""
        missed = {option: find(log) for option, find in self._parts.items() if option not in self._options}
        for option, replacements in missed.items():
            self._options += [option] * bool(replacements)
            self._replacements |= replacements
        return any(missed.values())

    def applied_to(self, command: list[str]) -> list[str]:
        if _CPP17 in self._options:
            command = [_with_cpp17(word, earlier) for earlier, word in zip(["", *command], command, strict=False)]
        return [command[0], *(option for option in self._options if option != _CPP17), *command[1:]]

    def warning(self) -> str:
        """Empty if CUDA 13 would have built it."""
        if not self._replacements:
            return ""
        advice = "; ".join(f"{old} with {new}" for old, new in self._replacements.items())
        return f"fakecuda: warning: this uses deprecated parts of CUDA that CUDA 13 has removed. Replace {advice}\n"


def _with_cpp17(word: str, earlier: str) -> str:
    """The host compiler's standard too."""
    return _OLDER_STANDARD.sub("c++17", word) if "-std=" in word or earlier in ("-std", "--std") else word
