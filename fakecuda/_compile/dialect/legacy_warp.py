"""The warp functions without a mask, which CUDA 13 refuses."""

from __future__ import annotations

import re

from fakecuda._compile.sources.unit import TranslationUnit

_USE = re.compile(
    r'identifier "(__shfl(?:_up|_down|_xor)?|__any|__all|__ballot)" is undefined'
    r"|Instruction '(shfl|vote)' without '\.sync'"
)


def workaround(unit: TranslationUnit, log: str) -> TranslationUnit | None:
    if not _USE.search(log):
        return None
    return unit.with_header("fakecuda/legacy_warp.h").with_deprecation(
        "__shfl, __any, __all and __ballot without a mask do not compile with CUDA 13. "
        "fakecuda accepts them; for a GPU, use __shfl_sync and its relatives"
    )
