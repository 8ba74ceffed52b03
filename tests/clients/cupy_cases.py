"""test_cupy.py runs these in one process, with `pytest --fakecuda`."""

import linecache
import pickle

import cupy
import cupyx.scipy.sparse
import numpy as np
import pytest
from cupy.cuda import runtime, texture
from cupyx import jit

import fakecuda

pytestmark = pytest.mark.filterwarnings("ignore:.* is experimental")
HOST = np.random.default_rng(0).uniform(-1, 1, (37, 53)).astype(np.float32)
ADD = cupy.RawKernel(
    """extern "C" __global__ void cupy_style_add(float *x, float amount) {
    x[threadIdx.x] += amount;  // the RawKernel's line
}""",
    "cupy_style_add",
)


def same(array, expected, tolerance=0):
    np.testing.assert_allclose(array.get(), expected, tolerance, tolerance)
    assert array.shape == np.shape(expected)


def only(findings):
    (finding,) = findings
    return finding.kind, linecache.getline(finding.locations[0].file, finding.locations[0].line).strip()


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("name", ["sum", "prod", "min", "max", "argmin", "argmax"])
def test_reductions(name, order):
    host = np.asarray(HOST.reshape(-1)[:1920].reshape(4, 15, 32), order=order)
    axes = [None] if name.startswith("arg") else [None, {"C": (1, 2), "F": (0,)}[order]]
    for axis, keepdims in ((axis, keepdims) for axis in axes for keepdims in (False, True)):
        same(*(getattr(x, name)(axis, keepdims=keepdims) for x in (cupy.asarray(host), host)), 1e-4)


def test_long_sums_keep_the_accuracy_of_a_tree():
    x = cupy.asarray(np.full(3_000_001, 0.1, np.float32))
    same(x.sum(), 300_000.1, 1e-6)
    same(x.cumsum(), np.arange(1, x.size + 1) * 0.1, 2e-6)


def test_histograms():
    same(cupy.histogram(cupy.asarray(HOST), cupy.asarray([-1, 0, 0.5]))[0], np.histogram(HOST, [-1, 0, 0.5])[0])
    same(cupy.bincount(cupy.asarray([3, 1, 3])), [0, 1, 0, 2])


def test_sorts():
    keys = (HOST * 3).astype(np.int32)
    same(cupy.sort(cupy.asarray(HOST)), np.sort(HOST))
    same(cupy.argsort(cupy.asarray(keys)), np.argsort(keys, kind="stable"))
    same(cupy.lexsort(cupy.asarray(keys[:3])), np.lexsort(keys[:3]))


def test_nans_and_zeros_are_sorted_as_on_an_h100():
    bits = [0x7FC00001, 0x3F800000, 0xFFC00000, 0x80000000, 0, 0x80000000]
    bits += [0xFF800000, 0x7FC00000, 0xBF800000, 0xFFC00001, 0x7F800000, 0]
    same(cupy.argsort(cupy.asarray(np.array(bits, "u4").view("f4"))), [9, 2, 6, 8, 3, 4, 5, 11, 1, 10, 7, 0])


@pytest.mark.parametrize(
    ("kind", "uniform"),
    [
        ("XORWOW", [0.8584957676255802, 0.628979766208833, 0.657360181126432]),
        ("MRG32k3a", [0.6134128778249239, 0.6105985587032277, 0.941462635473742]),
        ("Philox4x3210", [0.8592966566793621, 0.7640899375546724, 0.24870690051466227]),
    ],
)
def test_a_generator_gives_the_numbers_of_an_h100(kind, uniform):
    generator = cupy.random.Generator(getattr(cupy.random, kind)(1, size=1024))
    assert generator.random(1000).get()[[0, 33, 999]].tolist() == uniform
    if kind == "XORWOW":
        same(generator.integers(0, 1000, 4), [619, 248, 655, 845])
        same(generator.standard_normal(2), [0.3988477366400504, 0.5331394884044104])
        same(generator.binomial(10, 0.5, 3), [7, 7, 3])


def test_the_math_libraries_are_ours():
    x = cupy.asarray(HOST)
    same(x @ x.T, HOST @ HOST.T, 1e-4)
    same(cupy.fft.rfft(x), np.fft.rfft(HOST), 1e-4)
    same(cupy.linalg.svd(x, compute_uv=False), np.linalg.svd(HOST, compute_uv=False), 1e-4)
    parts = [cupy.asarray(part) for part in (np.float32([2, 3]), np.int32([1, 0]), np.int32([0, 1, 2]))]
    same(cupyx.scipy.sparse.csr_matrix(tuple(parts), (2, 2)) @ parts[0], [6, 6])
    with open("/proc/self/maps") as maps:
        assert not [line for line in maps if "/nvidia/" in line and ("libcublas" in line or "libcufft" in line)]
    with pytest.raises(ImportError, match="fakecuda does not provide NCCL"):
        import cupy_backends.cuda.libs.nccl  # noqa: F401


@pytest.mark.parametrize("backend", ["nvrtc", "nvcc"])
def test_a_grid_synchronises(backend):
    code = """#include <cooperative_groups.h>
    extern "C" __global__ void turn(int *x) {
        int next = x[(blockIdx.x + 1) % 4];
        cooperative_groups::this_grid().sync();
        x[blockIdx.x] = next;
    }"""
    x = cupy.asarray(np.arange(4, dtype=np.int32))
    cupy.RawModule(code=code, backend=backend, enable_cooperative_groups=True).get_function("turn")((4,), (1,), (x,))
    same(x, [1, 2, 3, 0])


def test_nvcc_compiles_a_kernel_that_launches_another():
    code = """__global__ void child(int *x) { x[threadIdx.x] = 1; }
    extern "C" __global__ void parent(int *x) { child<<<1, 4>>>(x); }"""
    x = cupy.zeros(4, cupy.int32)
    cupy.RawKernel(code, "parent", options=("-dc",), backend="nvcc")((1,), (1,), (x,))
    same(x, [1, 1, 1, 1])


def test_a_texture_through_a_name_expression():
    code = "template <int N> __global__ void k(float *x, cudaTextureObject_t t) { *x = tex2D<float>(t, N, 2); }"
    array = texture.CUDAarray(texture.ChannelFormatDescriptor(32, 0, 0, 0, runtime.cudaChannelFormatKindFloat), 53, 37)
    array.copy_from(HOST)
    resource = texture.ResourceDescriptor(runtime.cudaResourceTypeArray, cuArr=array)
    image = texture.TextureObject(resource, texture.TextureDescriptor([runtime.cudaAddressModeClamp] * 2))
    x = cupy.empty((), cupy.float32)
    cupy.RawModule(code=code, name_expressions=["k<5>"]).get_function("k<5>")((1,), (1,), (x, image))
    same(x, HOST[2, 5])


def test_a_graph_replays_sorts_sums_and_host_functions():
    x, calls = cupy.asarray(HOST[0]), []
    with fakecuda.check() as findings, cupy.cuda.Stream() as stream:
        stream.begin_capture()
        total = cupy.sort(x)[:5].sum()
        runtime.launchHostFunc(stream.ptr, calls.append, 7)
        graph = stream.end_capture()
        for row in HOST[1:3]:
            x.set(row)
            graph.launch()
            same(total, np.sort(row)[:5].sum(), 1e-6)
    assert (calls, findings) == ([7, 7], [])


def test_a_verbose_graph_shows_each_launch():
    x = cupy.zeros(32, cupy.float32)
    with cupy.cuda.Stream() as stream:
        stream.begin_capture()
        ADD((1,), (32,), (x, np.float32(1)))
        graph = stream.end_capture()
    assert "(32, 1, 1)" in graph.debug_dot_str(1) and "(32, 1, 1)" not in graph.debug_dot_str()


def test_the_program_may_mock_the_clock(monkeypatch):
    monkeypatch.setattr("time.perf_counter", None)
    same(cupy.asarray(HOST), HOST)
    cupy.cuda.Stream.null.record().synchronize()


def test_errors_are_cupys():
    with pytest.raises(runtime.CUDARuntimeError, match="cudaErrorInvalidDevice: invalid device ordinal") as caught:
        cupy.cuda.Device(7).use()
    assert pickle.loads(pickle.dumps(caught.value)).status == 101
    with pytest.raises(cupy.cuda.memory.OutOfMemoryError):
        cupy.empty(1 << 50, cupy.int8)
    with pytest.raises(TypeError, match="takes 2 arguments and was given 1"):
        ADD((1,), (1,), (cupy.zeros(1),))


def test_arrays_pass_to_pycuda_numba_and_dlpack():
    import pycuda.autoprimaryctx  # noqa: F401
    from pycuda import gpuarray

    x = cupy.asarray(HOST)
    assert cupy.from_dlpack(x).data.ptr == x.data.ptr
    same(cupy.asarray(gpuarray.GPUArray(x.shape, x.dtype, gpudata=x.data.ptr) * 2), HOST * 2)
    cuda = pytest.importorskip("numba.cuda")
    same(cupy.asarray(cuda.to_device(cuda.as_cuda_array(x).copy_to_host())), HOST)


def test_the_checker_sees_through_any_pool_and_leaves_its_figures():
    pool, line = cupy.cuda.MemoryPool(), "x[threadIdx.x] += amount;  // the RawKernel's line"
    with cupy.cuda.using_allocator(pool.malloc):
        assert cupy.cuda.get_allocator() == pool.malloc
        with fakecuda.check() as overflow:
            ADD((1,), (101,), (cupy.zeros(100, cupy.float32), np.float32(1)))
        with fakecuda.check() as unwritten:
            cupy.zeros(100, cupy.float32)
            x = cupy.empty(100, cupy.float32)
            ADD((1,), (100,), (x, np.float32(1)))
            assert (pool.used_bytes(), pool.total_bytes(), x.data.mem.size) == (512, 512, 512)
    assert (only(overflow), only(unwritten)) == (("out-of-bounds", line), ("uninitialized-read", line))


def test_a_python_float_is_a_double():
    with fakecuda.check() as findings:
        ADD((1,), (1,), (cupy.zeros(1, cupy.float32), 1.0))
    assert only(findings) == ("bad-argument", "ADD((1,), (1,), (cupy.zeros(1, cupy.float32), 1.0))")


@pytest.mark.fakecuda(schedule=["late", "eager"])
def test_an_array_that_is_dropped_while_another_stream_uses_it_races():
    other = cupy.cuda.Stream(non_blocking=True)
    with fakecuda.check() as findings, cupy.cuda.using_allocator(cupy.cuda.MemoryPool().malloc):
        x = cupy.zeros(32, cupy.float32)
        runtime.deviceSynchronize()
        with other:
            ADD((1,), (32,), (x, np.float32(1)))
        del x
        cupy.zeros(32, cupy.float32)
    assert only(findings)[0] == "stream-race"


def test_findings_name_the_lines_of_elementwise_and_jit_kernels():
    shifted = cupy.ElementwiseKernel(
        "raw T x",
        "T y",
        """T next = x[i + 1];
        y = next * 2;""",
    )

    @jit.rawkernel()
    def ramp(out):
        if jit.threadIdx.x > 3:
            out[jit.threadIdx.x] = 1

    with fakecuda.check() as elementwise:
        shifted(cupy.zeros(10), cupy.zeros(10))
    with fakecuda.check() as jitted:
        ramp[1, 11](cupy.zeros(10))
    assert only(elementwise) == ("out-of-bounds", '"""T next = x[i + 1];')
    assert only(jitted) == ("out-of-bounds", "out[jit.threadIdx.x] = 1")
    assert "#line" not in ramp.cached_code


def test_cupys_own_kernels_answer_only_for_what_they_are_given():
    with fakecuda.check() as everyday:
        x = cupy.asarray(HOST)
        same(cupy.cumsum(x, axis=1), np.cumsum(HOST, axis=1), 1e-4)
        same(x[x > 0], HOST[HOST > 0])
        same(cupy.fuse(kernel_name="fused")(lambda a: a * a + 1)(x), HOST * HOST + 1, 1e-6)
    with fakecuda.check() as summed:
        cupy.empty(10).sum()
    with fakecuda.check() as compared:
        assert (cupy.empty(10, cupy.float32) > 0).size
    assert everyday == []
    assert only(summed) == ("uninitialized-read", "cupy.empty(10).sum()")
    assert only(compared) == ("uninitialized-read", "assert (cupy.empty(10, cupy.float32) > 0).size")
