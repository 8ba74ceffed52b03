"""The runtime API that kernels can call. nvcc always declares it; few kernels need it."""

from __future__ import annotations

import re

from fakecuda._compile.sources.unit import TranslationUnit


def workaround(unit: TranslationUnit, log: str) -> TranslationUnit | None:
    return unit.with_header("cuda_runtime.h") if re.search(r'"(?:__)?cuda[A-Z]\w+" is undefined', log) else None
