"""`triton.testing`'s benchmarks make few calls, clear no cache, and say whose times they give."""

from __future__ import annotations

import functools
import time
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from fakecuda._clients import libraries

_NOTE = "Triton's benchmarks time the emulation on this CPU, which says nothing about a GPU"
_MOST_CALLS = 20
_MOST_MILLISECONDS_IN_A_GRAPH = 1


def shorten_benchmarks(testing: Any) -> None:
    in_graph = testing.do_bench_cudagraph

    @functools.wraps(testing.do_bench)
    def do_bench(
        fn: Callable[[], object],
        warmup: float = 25,
        rep: float = 100,
        grad_to_none: Iterable[Any] | None = None,
        quantiles: Sequence[float] | None = None,
        return_mode: str = "mean",
    ) -> Any:
        if return_mode not in ("min", "max", "mean", "median", "all"):
            raise AssertionError(f"unknown return_mode {return_mode!r}")
        libraries.say_once(_NOTE)
        synchronize = testing.runtime.driver.active.get_device_interface().synchronize
        fn()  # it compiles
        synchronize()
        times: list[float] = []
        while not times or (sum(times) < rep and len(times) < _MOST_CALLS):
            for tensor in grad_to_none or ():
                tensor.grad = None
            start = time.perf_counter()
            fn()
            synchronize()
            times.append((time.perf_counter() - start) * 1e3)
        return testing._summarize_statistics(times, quantiles, return_mode)

    @functools.wraps(in_graph)
    def do_bench_cudagraph(fn: Callable[[], object], rep: float = 20, *arguments: Any, **options: Any) -> Any:
        libraries.say_once(_NOTE)
        return in_graph(fn, min(rep, _MOST_MILLISECONDS_IN_A_GRAPH), *arguments, **options)

    testing.do_bench, testing.do_bench_cudagraph = do_bench, do_bench_cudagraph
