"""The CPU time of ten times the work over that of the work, which should be about ten: plain, checked and profiled.

    python benchmarks/growth.py [--sizes 400 4000] [--modes checked] [case ...]

Each measurement has a process of its own, so that none inherits another's streams or addresses.
"""

from __future__ import annotations

import argparse
import contextlib
import gc
import itertools
import multiprocessing
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from typing import Any

import numpy as np

import fakecuda
from fakecuda import cudart
from fakecuda import driver as cuda
from fakecuda.compiler import SourceModule
from fakecuda.tools import DeviceMemoryPool

SOURCE = """
__global__ void fill(int *out) { out[threadIdx.x] = threadIdx.x; }
__global__ void share(int *out) {
    if (threadIdx.x == out[2]) out[0] = 1;
    atomicAdd(out + 1, 1);
}"""
BYTES = 128  # that a launch writes
MODES: dict[str, Callable[[], Any]] = {
    "plain": contextlib.nullcontext,
    "checked": fakecuda.check,
    "profiled": fakecuda.profile,
}

Fill = Callable[..., None]  # launches a kernel on an address, in a stream


def launches(fill: Fill, count: int) -> None:
    data, stream = cuda.mem_alloc(BYTES), cuda.Stream()
    for _ in range(count):
        fill(data, stream)
    stream.synchronize()


def streams(fill: Fill, count: int) -> None:
    data, each = cuda.mem_alloc(BYTES * count), [cuda.Stream() for _ in range(count)]
    for index, stream in enumerate(each):
        fill(int(data) + BYTES * index, stream)
    cuda.Context.synchronize()


def streams_awaited_in_turn(fill: Fill, count: int) -> None:
    data, each = cuda.mem_alloc(BYTES), [cuda.Stream() for _ in range(count)]
    for stream in each:
        fill(data, stream)
        stream.synchronize()


def streams_that_copy(fill: Fill, count: int) -> None:
    data, host = cuda.mem_alloc(BYTES * count), cuda.pagelocked_empty((count, BYTES), np.uint8)
    for index, stream in enumerate([cuda.Stream() for _ in range(count)]):
        cuda.memcpy_dtoh_async(host[index], int(data) + BYTES * index, stream)
    cuda.Context.synchronize()


def streams_that_share(fill: Fill, count: int) -> None:
    data = cuda.to_device(np.zeros(3, np.int32))
    for stream in [cuda.Stream() for _ in range(count)]:
        fill(data, stream, "share")
    cuda.Context.synchronize()


def streams_that_race(fill: Fill, count: int) -> None:
    data = cuda.mem_alloc(BYTES)
    for stream in [cuda.Stream() for _ in range(count)]:
        fill(data, stream)
    cuda.Context.synchronize()


def destroyed_streams(fill: Fill, count: int) -> None:
    data = cuda.mem_alloc(BYTES * count)
    for index in range(count):
        fill(int(data) + BYTES * index, cuda.Stream())
    cuda.Context.synchronize()


def chain_of_events(fill: Fill, count: int) -> None:
    data, each = cuda.mem_alloc(BYTES), [cuda.Stream() for _ in range(count)]
    for earlier, stream in itertools.pairwise(each):
        stream.wait_for_event(cuda.Event().record(earlier))
        fill(data, stream)
    cuda.Context.synchronize()


def forks_and_joins(fill: Fill, count: int) -> None:
    data, (main, *each) = cuda.mem_alloc(BYTES * count), [cuda.Stream() for _ in range(count // 2)]
    for _ in range(2):
        fork = cuda.Event().record(main)
        for index, stream in enumerate(each):
            stream.wait_for_event(fork)
            fill(int(data) + BYTES * index, stream)
            main.wait_for_event(cuda.Event().record(stream))
    cuda.Context.synchronize()


def live_allocations(fill: Fill, count: int) -> None:
    for data in [cuda.mem_alloc(BYTES) for _ in range(count)]:
        fill(data)
    cuda.Context.synchronize()


def allocations_between_launches(fill: Fill, count: int) -> None:
    kept = []
    for _ in range(count):
        kept.append(cuda.mem_alloc(BYTES))
        fill(kept[-1])
        cuda.Context.synchronize()


def pool_requests(fill: Fill, count: int) -> None:
    pool = DeviceMemoryPool()
    for _ in range(2):
        for data in [pool.allocate(BYTES) for _ in range(count // 2)]:
            fill(data)
    cuda.Context.synchronize()


def stream_ordered_requests(fill: Fill, count: int) -> None:
    for _ in range(2):
        for _, address in [cudart.cudaMallocAsync(BYTES, 0) for _ in range(count // 2)]:
            fill(address)
            cudart.cudaFreeAsync(address, 0)
    cuda.Context.synchronize()


CASES = {
    case.__name__: case
    for case in (
        launches,
        streams,
        streams_awaited_in_turn,
        streams_that_copy,
        streams_that_share,
        streams_that_race,
        destroyed_streams,
        chain_of_events,
        forks_and_joins,
        live_allocations,
        allocations_between_launches,
        pool_requests,
        stream_ordered_requests,
    )
}


def measure(case: str, mode: str, count: int) -> float:
    import fakecuda.autoprimaryctx  # noqa: F401

    module = SourceModule(SOURCE)
    kernels = {name: module.get_function(name).prepare("P") for name in ("fill", "share")}

    def fill(address: Any, stream: Any = None, kernel: str = "fill") -> None:
        kernels[kernel].prepared_async_call((1, 1), (32, 1, 1), stream, int(address))

    for size in (10, count):  # the first decodes the kernel
        gc.collect()
        start = time.process_time()
        with MODES[mode]() as findings:
            CASES[case](fill, size)
        assert mode != "checked" or bool(findings) == (CASES[case] is streams_that_race), findings
    return time.process_time() - start


def seconds(case: str, mode: str, count: int) -> float:
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as process:
        return process.submit(measure, case, mode, count).result()


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("cases", nargs="*", default=list(CASES))
    parser.add_argument("--sizes", nargs="+", type=int, default=[400, 4000])
    parser.add_argument("--modes", nargs="+", choices=MODES, default=list(MODES))
    asked = parser.parse_args()
    for case, mode in itertools.product(asked.cases, asked.modes):
        times = [seconds(case, mode, count) for count in asked.sizes]
        ratios = "".join(f"{later / earlier:7.1f}" for earlier, later in itertools.pairwise(times))
        print(f"  {case:28} {mode:9}{ratios}   ({times[-1]:.2f} s for {asked.sizes[-1]})", flush=True)
