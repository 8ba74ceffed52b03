"""What test_numba.py runs under `pytest --fakecuda`. One process serves them all, since Numba starts slowly."""

import linecache
import math
import re
from pathlib import Path

import numba
import numpy as np
import pytest
from numba import cuda

import fakecuda

pytestmark = pytest.mark.filterwarnings("ignore:.*(Grid size|Host array)")


def texts(finding):
    return [linecache.getline(place.file, place.line).strip() for place in finding.locations]


def found(kernel, *arguments, blocks=1, threads=64):
    with fakecuda.check() as findings:
        kernel[blocks, threads](*map(cuda.to_device, arguments))
    (finding,) = findings
    return finding


def test_only_our_driver_is_loaded():
    assert cuda.is_available()
    drivers = set(re.findall(r"/\S*/libcuda\.so\S*", Path("/proc/self/maps").read_text()))
    assert drivers
    assert all("/fakecuda/_native/" in path for path in drivers)


def test_shared_memory_atomics_and_streams():
    @cuda.jit
    def histogram(data, counts):
        mine = cuda.shared.array(256, np.int32)
        mine[cuda.threadIdx.x] = 0
        cuda.syncthreads()
        for i in range(cuda.grid(1), data.size, cuda.gridsize(1)):
            cuda.atomic.add(mine, data[i], 1)
        cuda.syncthreads()
        cuda.atomic.add(counts, cuda.threadIdx.x, mine[cuda.threadIdx.x])

    data, stream = np.random.default_rng(0).integers(0, 256, 1_000_000, np.uint8), cuda.stream()
    counts = cuda.to_device(np.zeros(256, np.int32), stream)
    histogram[32, 256, stream](cuda.to_device(data, stream), counts)
    result = counts.copy_to_host(stream=stream)
    stream.synchronize()
    np.testing.assert_array_equal(result, np.bincount(data))


def test_a_ufunc_agrees_with_the_cpu_target():
    def wave(x):
        return math.sin(x) * 2

    x = np.linspace(0, 9, 1000)
    assert numba.vectorize(["f8(f8)"], target="cuda")(wave)(x) == pytest.approx([*map(numba.njit(wave), x)])


@pytest.mark.parametrize("lineinfo", [False, True])
def test_linked_cuda_source(lineinfo):
    source = cuda.CUSource('extern "C" __device__ int twice(int *out, int x) { *out = 2 * x; return 0; }')
    twice = cuda.declare_device("twice", "int32(int32)", link=source)

    @cuda.jit(lineinfo=lineinfo)
    def double(values):
        values[cuda.grid(1)] = twice(values[cuda.grid(1)])

    values = np.arange(64, dtype=np.int32)
    double[1, 64](values)
    np.testing.assert_array_equal(values, 2 * np.arange(64))


def test_an_exception_in_a_debug_kernel_is_raised():
    @cuda.jit(debug=True, opt=False)
    def refuse(values):
        if values[cuda.grid(1)] == 5:
            raise ValueError("five")

    with pytest.raises(ValueError, match=r"tid=\[0, 0, 5\].*five"):
        refuse[1, 8](np.arange(8))


@cuda.jit
def rotate(rows):
    i, grid = cuda.grid(1), cuda.cg.this_grid()
    for row in range(1, rows.shape[0]):
        rows[row, i] = rows[row - 1, (i + 33) % rows.shape[1]]
        grid.sync()


@pytest.mark.parametrize("blocks", [1, 3, 40])
def test_the_grids_barrier_orders_blocks(blocks):
    rows = np.zeros((5, blocks * 32), np.int32)
    rows[0] = np.arange(blocks * 32)
    unchecked = rows.copy()
    rotate[blocks, 32](unchecked)
    with fakecuda.check() as findings:
        rotate[blocks, 32](rows)
    assert not findings
    np.testing.assert_array_equal([rows[4], unchecked[4]], [np.roll(rows[0], -4 * 33)] * 2)


def test_a_cooperative_grid_must_fit():
    with pytest.raises(Exception, match=r"COOPERATIVE_LAUNCH_TOO_LARGE|exceeds the limit"):
        rotate[100_000, 32](np.zeros((1, 1), np.int32))


def test_a_finding_has_the_lines_of_the_access_its_caller_and_the_launch():
    @cuda.jit(device=True)
    def put(out, i):
        out[i] = 1

    @cuda.jit
    def fill(out):
        put(out, cuda.grid(1))

    finding = found(fill, np.zeros(60))
    assert finding.kind == "out-of-bounds"
    assert finding.message.startswith("kernel fill ")
    assert texts(finding)[:2] == ["out[i] = 1", "put(out, cuda.grid(1))"]
    assert {place.file for place in finding.locations} == {__file__}


def test_code_that_numba_inlines_keeps_its_own_file(tmp_path, monkeypatch):
    folder = tmp_path / "é 'quoted' \\"
    folder.mkdir()
    (folder / "far_away.py").write_text("def put(out, i):\n    out[i] = 2\n")
    monkeypatch.syspath_prepend(folder)
    put = cuda.jit(device=True, inline="always")(__import__("far_away").put)

    @cuda.jit
    def fill(out):
        put(out, cuda.grid(1))

    place = found(fill, np.zeros(60)).locations[0]
    assert (place.file, place.line) == (str(folder / "far_away.py"), 2)


def test_numbas_own_code_counts_on_the_line_that_calls_it():
    @cuda.jit
    def total(rows, out):
        out[0] = np.sum(rows[cuda.grid(1) + 4])

    finding = found(total, np.zeros((4, 8)), np.zeros(1), threads=1)
    assert texts(finding)[0] == "out[0] = np.sum(rows[cuda.grid(1) + 4])"
    assert {place.file for place in finding.locations} == {__file__}


def test_a_barrier_that_some_threads_skip():
    @cuda.jit
    def skip(out):
        if cuda.threadIdx.x < 40:
            cuda.syncthreads()
        out[cuda.threadIdx.x] = 1

    finding = found(skip, np.zeros(64))
    assert (finding.kind, texts(finding)[0]) == ("barrier-divergence", "cuda.syncthreads()")


def test_threads_may_return_before_a_barrier():
    @cuda.jit
    def leave(out):
        if cuda.threadIdx.x >= out.size:
            return
        cuda.syncthreads()
        out[cuda.threadIdx.x] = 1

    with fakecuda.check() as findings:
        leave[1, 64](np.zeros(40))
    assert not findings


def test_a_profile_has_the_lines_and_what_numba_shows_has_none(tmp_path):
    @cuda.jit
    def gather(out, values):
        value = values[32 * cuda.threadIdx.x]
        out[cuda.threadIdx.x] = value

    with fakecuda.profile() as profile:
        gather[1, 32](np.zeros(32, np.float32), np.zeros(1024, np.float32))
    worst = max(profile.launches[0].lines, key=lambda line: line.global_sectors)
    assert (worst.file, worst.text, worst.global_sectors) == (__file__, "value = values[32 * cuda.threadIdx.x]", 32)
    profile.save(tmp_path / "profile.json")
    assert "def gather(out, values):" in (tmp_path / "profile.json").read_text()
    assert "fakecuda.profile()" not in (tmp_path / "profile.json").read_text()
    (signature,) = gather.signatures
    assert ".loc" not in gather.inspect_asm(signature).split()
    assert "!dbg" not in gather.inspect_llvm(signature)


def test_a_failed_link_raises_the_linkers_own_error():
    """cuda.core destroys its linker while that exception is on its way."""
    missing = cuda.declare_device("missing", "int32()", link=cuda.PTXSource(b".version 8.0\nnonsense\0"))

    @cuda.jit
    def call(out):
        out[0] = missing()

    with pytest.raises(Exception, match=r"nonsense|[Mm]issing .target") as raised:
        call[1, 1](cuda.device_array(1))
    assert raised.type is not SystemError
