"""Texture and surface references, which CUDA 12 removed."""

from __future__ import annotations

import re

from fakecuda._compile.sources.unit import TranslationUnit

_USE = re.compile(r'\b(?:texture|surface) is not a template|identifier "(?:texture|surface)" is undefined')


def is_needed(log: str) -> bool:
    return bool(_USE.search(log))


def workaround(unit: TranslationUnit, log: str) -> TranslationUnit | None:
    if not is_needed(log):
        return None
    return unit.with_header("fakecuda/legacy_textures.h").with_deprecation(
        "texture<> and surface<> references do not compile with CUDA 12 or later. "
        "fakecuda accepts them; for a GPU, use texture and surface objects"
    )
