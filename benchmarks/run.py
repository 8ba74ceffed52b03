"""Every speed and memory measurement, each as a ratio within this run: `python benchmarks/run.py [section ...]`.

It needs `pip install '.[benchmarks]'` and PoCL, for example from conda-forge:

    micromamba create -p DIR -c conda-forge pocl-cpu
    export OCL_ICD_VENDORS=DIR/etc/OpenCL/vendors
"""

from __future__ import annotations

import compileall
import os
import statistics
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

import more_workloads
import numpy as np
import workloads
from sides import Side, best_times, forget_peak_memory, memory, on_fakecuda, on_pocl
from workloads import named

import fakecuda
import fakecuda.autoinit
from fakecuda import _executor, driver
from fakecuda.compiler import SourceModule

HERE = Path(__file__).resolve().parent
COMPUTE_BOUND = ("matmul_naive", "matmul_tiled", "mandelbrot", "nbody", "black_scholes")


def report(name: str, ours: float, other: float, note: str = "") -> float:
    print(f"  {name:28} {ours * 1e3:10.4f} ms / {other * 1e3:10.4f} ms = {ours / other:6.2f}  {note}", flush=True)
    return ours / other


def summarise(ratios: list[float]) -> None:
    print(f"  worst {max(ratios):.2f}, geometric mean {statistics.geometric_mean(ratios):.2f}")


def kernels() -> None:
    """Kernels: fakecuda over PoCL"""
    for module in (workloads, more_workloads):
        ratios = []
        for name, make in named(module).items():
            ours, peer = on_fakecuda(make()), on_pocl(make())
            ratios.append(report(name, *best_times([ours, peer])))
            # Fused and unfused arithmetic part ways on a few of Mandelbrot's border points.
            agreement = np.isclose(ours.read(), peer.read(), rtol=1e-4, atol=1e-4).mean()
            if agreement < (0.995 if name == "mandelbrot" else 0.9999):
                sys.exit(f"{name}: the outputs differ")
        summarise(ratios)


def latency() -> None:
    """A prepared launch of one block with a synchronise: fakecuda over PoCL"""
    work = workloads.work_saxpy(256)
    kernel = SourceModule(work.source).get_function("k").prepare("PPfi")
    y, x = (driver.to_device(array) for array in work.args[:2])

    def launch() -> None:
        kernel.prepared_call(work.grid, work.block, y, x, 0.0, 256)
        driver.Context.synchronize()

    report("launch and wait", *best_times([Side(launch), Side(on_pocl(work).launch)], repeats=2000))


def with_settings(work: workloads.Workload, **settings: object) -> Side:
    with fakecuda.configure(**settings):
        side = on_fakecuda(work)

    def launch() -> None:
        with fakecuda.configure(**settings):
            side.launch()

    return side._replace(launch=launch)


def cores() -> None:
    """Compute-bound kernels: one thread over two"""
    # Two virtual CPUs may be one core at times. NumPy on two threads shows what the machine gives meanwhile.
    blocks = [workloads.floats(1 << 16), workloads.floats(1 << 16, high=2)]
    with ThreadPoolExecutor(2) as pool:
        control = [Side(lambda run=run: list(run(keep_busy, blocks))) for run in (map, pool.map)]
        for name in COMPUTE_BOUND:
            work = named(workloads)[name]()
            *ours, one, two = best_times([with_settings(work, threads=count) for count in (1, 2)] + control, rounds=30)
            report(name, *ours, f"NumPy {one / two:.2f}")


def keep_busy(values: np.ndarray) -> None:
    for _ in range(100):
        np.sin(values)


def levels() -> None:
    """Each CPU level over the next, on one thread"""
    names = _executor.cpu_levels()
    times = [
        best_times([with_settings(make(), cpu=level, threads=1) for level in names], rounds=3)
        for make in named(workloads).values()
    ]
    means = [statistics.geometric_mean(column) for column in zip(*times, strict=True)]
    for index in range(len(names) - 1):
        worst = max(row[index] / row[index + 1] for row in times)
        report(f"{names[index]} / {names[index + 1]}", means[index], means[index + 1], f"worst kernel {worst:.2f}")


def copies() -> None:
    """Copies of 256 MB: fakecuda over NumPy"""
    source, target = np.ones((2, 1 << 28), np.uint8)
    first, second = driver.to_device(source), driver.to_device(source)
    plain = Side(lambda: np.copyto(target, source))
    report("host to device", *best_times([Side(lambda: driver.memcpy_htod(first, source)), plain]))
    report("device to host", *best_times([Side(lambda: driver.memcpy_dtoh(target, first)), plain]))
    report("device to device", *best_times([Side(lambda: driver.memcpy_dtod(second, first, source.size)), plain]))


def python(*arguments: object, **variables: str) -> str:
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, env=os.environ | variables, check=True, stdout=subprocess.PIPE, text=True).stdout


def startup() -> None:
    """A hello-world script with a warm cache, over importing NumPy"""
    compileall.compile_dir(Path(fakecuda.__file__).parent, quiet=1)  # as pip did for NumPy, and does for a wheel
    bare = Side(lambda: python("-c", "import numpy"))
    report("fakecuda run", *best_times([Side(lambda: python("-m", "fakecuda", "run", HERE / "hello.py")), bare], 15))


def loading() -> None:
    """Loading the workloads' kernels: with a warm cache, and again in one process, over a cold decode"""
    print(python(HERE / "loading.py"), end="")


def scaling() -> None:
    """Ten times the threads, over the same data"""
    source = """__global__ void k(float *x) {
        __shared__ float cells[256];
        cells[threadIdx.x] = sqrtf(x[threadIdx.x] + blockIdx.x);
        __syncthreads();
        if (cells[255 - threadIdx.x] < 0) x[0] = 0;
    }"""
    work = workloads.Workload(source, [workloads.floats(256)], (20_000, 1), (256, 1, 1))
    small, large = on_fakecuda(work), on_fakecuda(replace(work, grid=(200_000, 1)))
    small.launch()
    forget_peak_memory()
    before = memory("VmHWM")
    times = best_times([large, small])
    report("51 / 5.1 million threads", *times, f"peak memory grew by {(memory('VmHWM') - before) >> 10} KB")


def resident_growth(action: Callable[[], object], count: int) -> str:
    """Over `count` repeats, after a tenth as many have filled the caches."""
    for _ in range(count // 10):
        action()
    before = memory("VmRSS")
    for _ in range(count):
        action()
    return f"{memory('VmRSS') / before:.3f} ({(memory('VmRSS') - before) >> 10:+} KB)"


def endurance() -> None:
    """Resident memory after over before"""
    work = workloads.work_saxpy(256)
    side = on_fakecuda(work)
    print("  a million launches          ", resident_growth(side.launch, 10**6), flush=True)
    print("  ten thousand module loads   ", resident_growth(lambda: on_fakecuda(work).launch(), 10**4), flush=True)


def simulator() -> None:
    """saxpy on 4096 elements: Numba's CUDA simulator over fakecuda"""
    seconds = float(python(HERE / "numba_saxpy.py", NUMBA_ENABLE_CUDASIM="1"))
    report("saxpy", seconds, *best_times([on_fakecuda(workloads.work_saxpy(4096))]))


def arrays() -> None:
    """gpuarray at a million elements: fakecuda over NumPy"""
    print(python(HERE / "arrays.py"), end="")


def cublas() -> None:
    """Large products through cuBLAS, over SciPy's"""
    print(python(HERE / "cublas.py", OPENBLAS_NUM_THREADS="1"), end="")


def cufft() -> None:
    """Large transforms through cuFFT, over SciPy's"""
    print(python(HERE / "cufft.py", FAKECUDA_THREADS="1"), end="")


def cusparse() -> None:
    """Large sparse products through cuSPARSE, over SciPy's"""
    print(python(HERE / "cusparse.py"), end="")


def checking() -> None:
    """The checker over a plain run"""
    print(python(HERE / "checking.py"), end="")


def profiling() -> None:
    """The profiler over a plain run"""
    print(python(HERE / "profiling.py"), end="")


def queries() -> None:
    """A frequent query through ctypes, over a C function that does nothing"""
    print(python(HERE / "queries.py"), end="")


def pytorch() -> None:
    """PyTorch's operations on "cuda", over those on CPU tensors"""
    print(python("-m", "fakecuda", "run", HERE / "pytorch.py") if find_spec("torch") else "  not installed\n", end="")


def triton_launches() -> None:
    """Triton's interpreter over a warm launch"""
    script = HERE / "triton_launches.py"
    print(python("-m", "fakecuda", "run", script) if find_spec("triton") else "  not installed\n", end="")


def warpgroups() -> None:
    """A matrix product by wgmma, over the same by mma.sync"""
    print(python(HERE / "warpgroups.py"), end="")


def growth() -> None:
    """Ten times the streams, events, allocations, requests or launches"""
    print(python(HERE / "growth.py"), end="")


SECTIONS = [
    kernels,
    latency,
    cores,
    levels,
    warpgroups,
    copies,
    arrays,
    cublas,
    cufft,
    cusparse,
    queries,
    pytorch,
    triton_launches,
    startup,
    loading,
    scaling,
    growth,
    endurance,
    simulator,
    checking,
    profiling,
]

if __name__ == "__main__":
    by_name = {section.__name__: section for section in SECTIONS}
    if unknown := set(sys.argv[1:]) - set(by_name):
        sys.exit(f"no section is named {unknown.pop()}; there are {', '.join(by_name)}")
    for name in sys.argv[1:] or by_name:
        print(by_name[name].__doc__, flush=True)
        by_name[name]()
