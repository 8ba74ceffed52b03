"""Rewrites nvcc's architecture options, so that every build keeps PTX that fakecuda can run."""

from __future__ import annotations

import re

OLDEST, NEWEST = 75, 90  # the oldest that nvcc 13 compiles for, and the newest whose instructions we have
_KNOWN = (75, 80, 86, 87, 88, 89, 90)
_GROUPS = {"all": (75, 80, 86, 89, 90), "all-major": (75, 80, 90)}
_TARGET = re.compile(r"(?:compute|sm|lto)_(\d+)([af]?)")


def architecture_options(
    arch: list[str], gencode: list[str], native: int, only_native: bool, for_one_target: bool
) -> list[str]:
    """What replaces the values given to -arch and -gencode. Those of -code do not matter: we run the PTX."""
    names = names_in(arch, gencode)
    targets = {target for name in names for target in _targets(name, native)}
    if invalid := [name for name in names if not _targets(name, native)]:
        return [f"-arch={invalid[0]}"]  # for nvcc to refuse in its own words
    # A build for many cards loses only time by those that no device of ours would choose.
    chosen = sorted({target for target in targets if OLDEST <= target[0] <= NEWEST})
    chosen = chosen or sorted({(max(OLDEST, min(NEWEST, number)), "") for number, _ in targets})
    if only_native:  # the one whose code the device would run, or any if it would run none
        chosen = [target for target in chosen if target[0] <= native][-1:] or chosen[:1]
    versions = [f"{number}{suffix}" for number, suffix in chosen]
    if for_one_target:
        return [f"-arch=sm_{version}" for version in versions[-1:]]
    # Machine code is never run, but ptxas refuses what a GPU's would, and the device linker needs it.
    return [f"-gencode=arch=compute_{version},code=[sm_{version},compute_{version}]" for version in versions]


def names_in(arch: list[str], gencode: list[str]) -> list[str]:
    return arch[-1:] + [re.sub(r"^.*?arch=([^,]*).*$", r"\1", value) for value in gencode]


def number_of(name: str) -> int:
    """The oldest that the name stands for; NEWEST for one that means nothing."""
    return min((number for number, _ in _targets(name, NEWEST)), default=NEWEST)


def _targets(name: str, native: int) -> list[tuple[int, str]]:
    if name == "native":
        return [(native, "")]
    if name in _GROUPS:
        return [(number, "") for number in _GROUPS[name]]
    match = _TARGET.fullmatch(name.strip('"'))
    if match is None or (OLDEST <= int(match[1]) <= NEWEST and int(match[1]) not in _KNOWN):
        return []
    return [(int(match[1]), match[2])]
