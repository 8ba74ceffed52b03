import math
from fractions import Fraction
from pathlib import Path

import numpy as np
import pycuda.driver as cuda
import pytest
from pycuda.compiler import SourceModule
from support.recordings import load_families
from support.register_kernels import columns, run, vector

pytestmark = pytest.mark.usefixtures("fresh_context")
RECORDED = load_families(Path(__file__).parent / "recorded" / "matrices.npz")
M16N8K16 = (
    "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {o0, o1, o2, o3}, {i0, i1, i2, i3}, {i4, i5}, {i6, i7, i8, i9}"
)


@pytest.mark.parametrize("family", ["mma", "sparse", "wmma"])
def test_products_have_the_bits_of_a_gpu(family, any_cpu_level):
    for case in RECORDED[family]:
        outputs = run(case["body"], case["inputs"], case["outputs"].shape[1])
        np.testing.assert_array_equal(outputs, case["outputs"], case["body"])


@pytest.mark.parametrize("family", ["moves", "wmma_memory"])
def test_fragments_have_the_layouts_of_a_gpu(family):
    for case in RECORDED[family]:
        memory = cuda.to_device(case["memory"]) if "memory" in case else 0
        outputs = run(case["body"], case["inputs"], case["outputs"].shape[1], memory)
        np.testing.assert_array_equal(outputs, case["outputs"], case["body"])
        if memory:
            after = cuda.from_device_like(memory, case["memory"])
            np.testing.assert_array_equal(after, case["memory_after"], case["body"])


def test_fragments_from_shared_memory_have_the_same_layouts():
    fill = "".join(
        f"mad.wide.u32 d23, t, 16, h; ld.global.v2.b64 {{d21, d22}}, [d23 + {start}];"
        f"mad.lo.u32 u, t, 16, s; st.shared.v2.b64 [u + {start}], {{d21, d22}};"
        for start in range(0, 4096, 512)
    )
    loads = [case for case in RECORDED["wmma_memory"] if "wmma.load" in case["body"] and case["memory"].itemsize <= 2]
    assert len(loads) > 50
    for case in loads:
        body = fill + "bar.sync 0;" + case["body"].replace(".global", ".shared").replace("[h]", "[s]")
        outputs = run(body, case["inputs"], case["outputs"].shape[1], cuda.to_device(case["memory"]))
        np.testing.assert_array_equal(outputs, case["outputs"], case["body"])


def fused_sum(a, b, c):
    """Exact arithmetic for: align every term to the largest exponent, keep 25 bits, add, and cut to an f32."""

    def exponent(x, least):
        return max(math.frexp(x)[1] - 1, least)

    def cut(x, last):
        return math.trunc(x / Fraction(2) ** last) * Fraction(2) ** last

    terms = [(Fraction(x) * Fraction(y), exponent(x, -14) + exponent(y, -14)) for x, y in zip(a, b, strict=True)]
    terms.append((Fraction(c), exponent(c, -126)))
    top = max(place for value, place in terms if value)
    total = sum(cut(value, top - 25) for value, _ in terms)
    return float(cut(total, exponent(total, -126) - 23))


def test_a_product_agrees_with_exact_arithmetic_in_the_manuals_layout():
    rng = np.random.default_rng(0)
    a, b, c = (rng.standard_normal(shape) * 2.0 ** rng.integers(-9, 6, shape) for shape in [(16, 16), (16, 8), (16, 8)])
    a, b, c = a.astype(np.float16), b.astype(np.float16), c.astype(np.float32)
    group, thread = np.divmod(np.arange(32)[:, None], 4)
    i = np.arange(8)
    c_places = group + i[:4] // 2 * 8, thread * 2 + i[:4] % 2
    fragments = [
        a[group + i // 2 % 2 * 8, thread * 2 + i % 2 + i // 4 * 8],
        b[thread * 2 + i[:4] % 2 + i[:4] // 2 * 8, group],
        c[c_places],
    ]
    d = run(M16N8K16, np.hstack([fragment.copy().view(np.uint32) for fragment in fragments]), 4).view(np.float32)
    exact = [[fused_sum(a[m].tolist(), b[:, n].tolist(), float(c[m, n])) for n in range(8)] for m in range(16)]
    np.testing.assert_array_equal(d, np.array(exact, np.float32)[c_places])


def test_warps_multiply_on_their_own_and_into_their_sources():
    inputs = np.random.default_rng(1).standard_normal((256, 20)).astype(np.float16).view(np.uint32)
    in_place = M16N8K16.replace(vector("o", 4), vector("i", 4, 6))
    body = f"and.b32 u, t, 32; setp.eq.u32 p, u, 0; @p {in_place};" + ";".join(
        f"mov.b32 o{n}, i{6 + n}" for n in range(4)
    )
    expected = np.where(np.arange(256)[:, None] & 32, inputs[:, 6:], run(M16N8K16, inputs, 4))
    np.testing.assert_array_equal(run(body, inputs, 4, block=256), expected)


@pytest.mark.parametrize("options", [[], ["-G"]])
def test_wmma_in_cuda_cxx_with_every_type(options):
    source = """
    #include <mma.h>
    using namespace nvcuda::wmma;
    template <int M, int N, int K, class Element, class Stored, class Sum>
    __device__ void product(const int *numbers, int *out) {
        __shared__ __align__(32) Stored a[M * K], b[K * N];
        __shared__ __align__(32) Sum d[M * N];
        for (int i = threadIdx.x; i < M * K; i += 32) a[i] = Stored(float(numbers[i]));
        for (int i = threadIdx.x; i < K * N; i += 32) b[i] = Stored(float(numbers[512 + i]));
        __syncwarp();
        fragment<matrix_a, M, N, K, Element, row_major> left;
        fragment<matrix_b, M, N, K, Element, row_major> right;
        fragment<accumulator, M, N, K, Sum> sum;
        fill_fragment(sum, Sum(1));
        load_matrix_sync(left, a, K);
        load_matrix_sync(right, b, N);
        mma_sync(sum, left, right, sum);
        store_matrix_sync(d, sum, N, mem_row_major);
        __syncwarp();
        for (int i = threadIdx.x; i < M * N; i += 32) out[i] = int(d[i]);
    }
    extern "C" __global__ void run(const int *numbers, int *out) {
        product<8, 32, 16, half, half, half>(numbers, out);
        product<32, 8, 16, __nv_bfloat16, __nv_bfloat16, float>(numbers, out + 256);
        product<16, 16, 16, signed char, signed char, int>(numbers, out + 512);
        product<16, 16, 8, precision::tf32, float, float>(numbers, out + 768);
        product<8, 8, 4, double, double, double>(numbers, out + 1024);
    }"""
    numbers, out = np.random.default_rng(2).integers(-7, 8, (2, 512), np.int32), np.zeros((5, 256), np.int32)
    kernel = SourceModule(source, no_extern_c=True, options=options).get_function("run")
    kernel(cuda.In(numbers), cuda.Out(out), block=(32, 1, 1))
    for got, (m, n, k) in zip(out, [(8, 32, 16), (32, 8, 16), (16, 16, 16), (16, 16, 8), (8, 8, 4)], strict=True):
        expected = numbers[0, : m * k].reshape(m, k) @ numbers[1, : k * n].reshape(k, n) + 1
        np.testing.assert_array_equal(got[: m * n], expected.ravel())


@pytest.mark.parametrize(
    "body",
    [
        "ldmatrix.sync.aligned.m8n8.x1.shared.b16 {o0}, [s + 8]",
        f"wmma.load.a.sync.aligned.row.m16n16k16.shared.f16 {vector('o', 8)}, [s], 20",
        f"wmma.load.c.sync.aligned.row.m16n16k16.global.f32 {vector('o', 8)}, [h + 4], 16",
    ],
)
def test_misaligned_rows_fault_as_on_a_gpu(body):
    with pytest.raises(cuda.LogicError, match="misaligned address"):
        run(body, columns(range(32)), 8, cuda.mem_alloc(4096))


def test_ldmatrix_ignores_the_addresses_of_lanes_without_a_row():
    body = "st.shared.v4.b32 [s], {7, 7, 7, 7}; add.u32 u, s, i0; ldmatrix.sync.aligned.m8n8.x1.shared.b16 {o0}, [u]"
    assert (run(body, columns(np.where(np.arange(32) < 8, 0, 0x7FFF1)), 1) == 7).all()


@pytest.mark.parametrize(
    "body",
    [
        M16N8K16.replace("k16", "k64"),
        M16N8K16.replace("row.col", "col.row"),
        M16N8K16.replace("f32.f16.f16.f32", "f32.f16.bf16.f32"),
        M16N8K16.replace("{i4, i5}", "{i4}"),
        M16N8K16.replace("mma", "mma.sp").replace(", i2, i3", "") + ", i0, 4",
        f"wmma.load.a.sync.aligned.row.m64n64k16.f16 {vector('o', 8)}, [h]",
        "ldmatrix.sync.aligned.m16n16.x1.trans.b8 {o0, o1}, [s]",
    ],
)
def test_forms_that_do_not_exist_are_refused_at_load(body):
    with pytest.raises(cuda.LogicError, match="cuModuleLoadDataEx"):
        run(body, np.zeros((32, 10), np.uint32), 8)
