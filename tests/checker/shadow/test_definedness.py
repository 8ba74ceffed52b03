import numpy as np
import pytest
from support.checking import Unwritten, assert_clean, assert_finds, assert_found, assert_needs, ints, kernel, zeros

import fakecuda
from fakecuda import driver as cuda
from fakecuda import gpuarray

pytestmark = pytest.mark.usefixtures("fresh_context")


def with_junk(body):
    return f"""__global__ void k(int *out, int *junk, const int *in) {{
        int t = threadIdx.x, j = junk[t];
        {body}  // BUG
    }}"""


@pytest.mark.parametrize(
    "body",
    [
        "out[t] = j + 1;",
        "out[t] = j * 2;",
        "out[t] = j ^ in[t];",
        "out[t] = j & in[t];",
        "out[t] = j | in[t];",
        "out[t] = max(j, 0);",
        "out[t] = j > 0 ? 1 : 2;",
        "((float *)out)[t] = 0.0f * __int_as_float(j);",
        "if (j > 5) out[t] = 1;",
        "out[t] = in[j & 63];",
        "for (int i = 0; i < (j & 3); i++) out[t] += in[i];",
        "atomicAdd(out, j);",
        "((double *)out)[t] = cos(1e9 * j);",
        "int sum = 0; for (int i = 0; i < (j & 3); i++) sum += in[i]; out[t] = sum;",
        "int seen[4] = {}; if (j < 5) seen[in[t] & 3] = in[9]; out[t] = seen[in[t] & 3];",
        "((float *)out)[t] = sinf(j * 1e9f + t);",
        'printf("%d", j);',
        "atomicAdd(junk + 64, 1);",
        "atomicMax(junk + 64, t);",
        "out[t] = atomicCAS(junk + 64, 0, 1) + 1;",
        "out[t] = __shfl_xor_sync(~0u, t < 5 ? j : 0, 1) + 1;",
        "out[t] = __any_sync(~0u, j);",
        "out[t] = __syncthreads_count(j);",
        "out[t] = __reduce_add_sync(~0u, t == 3 ? j : 0);",
        "__shared__ int s[64]; s[t] = j; __syncthreads(); out[t] = s[63 - t] - 1;",
        "__shared__ int s[64]; s[t] = j + 1; __syncthreads(); out[t] = s[63 - t];",
    ],
)
def test_junk_that_matters(body):
    finding = assert_finds("uninitialized-read", with_junk(body), zeros(), Unwritten(512), ints())
    assert "512-byte device allocation" in finding.message


@pytest.mark.parametrize(
    "body",
    [
        "out[t] = j;",
        "out[t] = t < 100 ? in[t] : j + 1;",
        "out[t] = (j & in[0]) + 1;",
        "out[t] = j * in[0] + 1;",
        "out[t] = (j | ~in[0]) + 1;",
        "if (in[0] > 0 & j > 0) out[t] = 1;",
        "if ((j | (in[1] << 4)) != in[0]) out[t] = 1;",
        "junk[t] = j & ~7 | in[t] & 7; __syncthreads(); out[t] = (junk[63 - t] & 7) + 1;",
        "((char *)junk)[4 * t + 1] = 5; __syncthreads(); out[t] = (junk[63 - t] >> 8 & 255) + 1;",
        "out[t] = __byte_perm(in[t], j, 0x0123) + 1;",
        "out[t] = __shfl_sync(~0u, t % 32 ? j : 1, 0) + 1;",
        "out[t] = (__ballot_sync(~0u, t % 32 < 8 ? in[t] : j) & 255) + 1;",
        "__shared__ double s[64]; s[t] = cos(1e9 * j) + pow(j, 1.5); __syncthreads(); if (in[0]) out[t] = s[63 - t];",
        "int sum = 0; for (int i = 0; i < (t ? j & 3 : 2); i++) sum += in[i]; out[t] = __shfl_sync(~0u, sum * !t, 0);",
        "atomicExch(junk + t, 1); out[t] = junk[t] + 1;",
        "__shared__ int s[64]; s[t] = j * 3; __syncthreads(); if (in[0]) out[t] = s[63 - t];",
    ],
)
def test_junk_that_does_not(body):
    assert_clean(with_junk(body), zeros(), Unwritten(512), ints())


def test_bit_fields_and_padding():
    source = """
    struct Flags { unsigned a : 3, b : 9; char c; double d; };
    __device__ __noinline__ Flags make(int n) { Flags f; f.a = n; f.c = 1; f.d = n; return f; }
    __global__ void k(Flags *flags, int *out) {
        int t = threadIdx.x;
        flags[t].b = t;
        flags[64 + t] = make(t);
        __syncthreads();
        out[t] = flags[63 - t].b + flags[127 - t].a + flags[127 - t].c;
    }"""
    assert_clean(source, Unwritten(128 * 16), zeros())


@pytest.mark.parametrize("options", [[], ["-G"]])
def test_local_array(options):
    source = """__global__ void k(int *out, const int *in) {
        int counts[8] = {};
        for (int i = 0; i < in[5]; i++) counts[in[i]]++;
        out[threadIdx.x] = counts[in[3]];  // BUG
    }"""
    assert (
        "local array" in assert_needs(" = {}", "uninitialized-read", source, zeros(), ints(), options=options).message
    )


def test_each_call_has_fresh_local_arrays():
    source = """
    __device__ __noinline__ int pick(int n, int at) {
        int v[8];
        for (int i = 0; i < n; i++) v[i] = i * n;
        return v[at];
    }
    __global__ void k(int *out, int n) { out[0] = pick(8, n) + pick(n, n); /* BUG */ }"""
    assert_finds("uninitialized-read", source, zeros(), 4, threads=1)


def test_variable_that_one_path_leaves_unset():
    source = """__global__ void k(int *out, const int *in, int n) {
        int best = -1;
        for (int i = 0; i < n; i++)
            if (in[i] > best) best = in[i];  // BUG
        out[threadIdx.x] = best * 3;  // BUG
    }"""
    assert (
        "a variable" in assert_needs(" = -1", "uninitialized-read", source, zeros(), ints(), 9, options=["-G"]).message
    )


def test_each_block_has_fresh_shared_memory():
    source = """__global__ void k(int *out) {
        __shared__ int cell[2];
        if (blockIdx.x == 0) cell[out[9]] = 1;
        out[blockIdx.x] = cell[out[10]] + 1;  // BUG
    }"""
    assert assert_finds("uninitialized-read", source, zeros(), threads=1, blocks=2).block == (1, 0, 0)


INCREMENT = "__global__ void k(int *data) { data[threadIdx.x]++; /* BUG */ }"


@pytest.mark.parametrize(
    ("prepare", "first_bad_thread"),
    [
        (lambda memory: cuda.memcpy_htod(memory, zeros(64)), None),
        (lambda memory: cuda.memcpy_htod(memory, zeros(63)), 63),
        (lambda memory: cuda.memset_d8(memory, 0, 64), 16),
        (lambda memory: cuda.memset_d32(memory, 0, 64), None),
        (lambda memory: cuda.memset_d2d32(memory, 32, 0, 7, 8), 7),
        (lambda memory: cuda.memcpy_dtod(memory, cuda.to_device(zeros(64)), 256), None),
        (lambda memory: (cuda.memset_d32(memory, 0, 64), cuda.memcpy_dtod(int(memory) + 40, cuda.mem_alloc(4), 4)), 10),
    ],
)
def test_copies_and_memsets_define_just_their_bytes(prepare, first_bad_thread):
    with fakecuda.check() as findings:
        memory = cuda.mem_alloc(256)
        prepare(memory)
        kernel(INCREMENT)(memory, block=(64, 1, 1))
    assert [finding.thread[0] for finding in findings] == ([] if first_bad_thread is None else [first_bad_thread])


def test_a_copy_of_junk_is_junk_in_the_next_kernel():
    with fakecuda.check() as findings:
        copy = gpuarray.zeros(64, np.int32)
        kernel(with_junk("out[t] = j;"))(copy, cuda.mem_alloc(256), np.uintp(0), block=(64, 1, 1))
        kernel(INCREMENT)(copy, block=(64, 1, 1))
    assert_found("uninitialized-read", findings)


def test_what_the_host_writes_directly_is_defined():
    with fakecuda.check() as findings:
        managed = cuda.managed_empty(64, np.int32, mem_flags=cuda.mem_attach_flags.GLOBAL)
        managed[:] = 1
        kernel(INCREMENT)(managed, block=(64, 1, 1))
    assert not findings


def test_gpuarray_operations_are_checked():
    with fakecuda.check() as findings:
        gpuarray.sum(gpuarray.to_gpu(ints()) * 2).get()
        assert not findings
        gpuarray.empty(10, np.float32) + 1
    assert [finding.kind for finding in findings] == ["uninitialized-read"]
    assert any("gpuarray.empty" in location.text for location in findings[0].locations)
