"""The compiler behind `torch.compile`, which has a launcher, caches and an autotuner of its own."""

from __future__ import annotations

import functools
import os
from collections.abc import Callable
from typing import Any

from fakecuda._clients import import_hook
from fakecuda._clients.triton_jit import caches
from fakecuda._settings import settings

_SAME_TIME = 1.0  # of every candidate, so that Inductor keeps the first. It divides by times


def serve() -> None:
    """Before PyTorch is imported."""
    caches.redirect("TORCHINDUCTOR_CACHE_DIR", "torchinductor")
    # Each worker would import PyTorch again, and Inductor gives them a PYTHONPATH that may lack our hook.
    os.environ.setdefault("TORCHINDUCTOR_COMPILE_THREADS", "1")
    import_hook.after_import("torch._inductor.runtime.benchmarking", _time_nothing)
    import_hook.after_import("torch._inductor.runtime.triton_heuristics", _try_only_if_asked)


def _time_nothing(benchmarking: Any) -> None:
    def run_once(benchmarker: object, candidate: Callable[[], object], *arguments: Any, **options: Any) -> Any:
        candidate()
        benchmarking.torch.cuda.synchronize()
        return [_SAME_TIME] if options.get("return_mode") == "all" else _SAME_TIME

    for each in vars(benchmarking).values():
        if isinstance(each, type) and issubclass(each, benchmarking.Benchmarker):
            each.benchmark_gpu = run_once  # type: ignore[attr-defined]


def _try_only_if_asked(heuristics: Any) -> None:
    bench, read_choice = heuristics.CachingAutotuner.bench, heuristics.check_autotune_cache

    @functools.wraps(bench)
    def try_launcher(tuner: Any, launcher: Any, *arguments: Any, **options: Any) -> float:
        if settings.autotune == "all":
            bench(tuner, launcher, *arguments, **options)
        elif launcher in tuner.launchers:
            index: int = tuner.launchers.index(launcher)
            return _SAME_TIME + (index + 1 - int(settings.autotune)) % len(tuner.launchers)
        return _SAME_TIME

    @functools.wraps(read_choice)
    def store_no_choice(configs: Any, filename: str | None, *arguments: Any, **options: Any) -> Any:
        return read_choice(configs, None, *arguments, **options)

    heuristics.CachingAutotuner.bench, heuristics.check_autotune_cache = try_launcher, store_no_choice
