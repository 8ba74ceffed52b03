import numpy as np
import pytest
from support.checking import assert_clean, assert_finds, assert_found, findings_of, ints, kernel, zeros

import fakecuda
from fakecuda import driver as cuda
from fakecuda import gpuarray

pytestmark = pytest.mark.usefixtures("fresh_context")

STORE = "__global__ void k(char *bytes, long long at) { bytes[at] = 1; /* BUG */ }"


@pytest.mark.parametrize("at", [-1, 101, 512, 1 << 21, -(1 << 21)])
def test_global_bounds_are_exact_however_far_off(at):
    finding = assert_finds("out-of-bounds", STORE, np.zeros(101, np.int8), np.int64(at), threads=1)
    assert "101-byte device allocation" in finding.message
    assert f"offset {at}" in str(finding)
    assert "to_device" in finding.related[0].text


@pytest.mark.parametrize("at", [0, 100])
def test_first_and_last_bytes_are_inside(at):
    assert_clean(STORE, np.zeros(101, np.int8), np.int64(at), threads=1)


def test_vector_that_ends_outside():
    source = "__global__ void k(int4 *out, const int4 *in) { out[threadIdx.x] = in[threadIdx.x]; /* BUG */ }"
    assert "across the end" in assert_finds("out-of-bounds", source, zeros(), ints(255)).message


def test_out_of_bounds_lanes_store_nothing_and_the_others_go_on():
    with fakecuda.check() as findings:
        out = gpuarray.zeros(40, np.int32)
        kernel("__global__ void k(int *out) { out[threadIdx.x] = 7; /* BUG */ }")(out, block=(64, 1, 1))
        assert (out.get() == 7).all()
    assert_found("out-of-bounds", findings)
    assert (findings[0].count, findings[0].thread, findings[0].block) == (24, (40, 0, 0), (0, 0, 0))


def test_memory_from_before_the_block_has_exact_bounds_too():
    store, memory = kernel(STORE), cuda.mem_alloc(101)
    with fakecuda.check() as findings:
        store(memory, np.int64(101), block=(1, 1, 1))
    assert_found("out-of-bounds", findings)


def test_null_pointer_also_faults_as_on_a_gpu():
    assert "null pointer" in assert_finds("out-of-bounds", STORE, np.uintp(0), np.int64(8)).message
    with pytest.raises(cuda.LogicError, match="illegal memory access"):
        cuda.Context.synchronize()


@pytest.mark.parametrize("space", ["__device__", "__constant__"])
def test_variable(space):
    source = f"""namespace lut {{ {space} int first[8], second[8]; }}
    __global__ void k(int *out, int n) {{ out[0] = lut::first[n] + lut::second[n - 1]; /* BUG */ }}"""
    assert_clean(source, zeros(), 7, threads=1)
    assert "32-byte variable `first`" in assert_finds("out-of-bounds", source, zeros(), 8, threads=1).message


SHARED = """
__device__ __noinline__ int get(const int *array, int at) { return array[at]; /* BUG */ }
__global__ void k(int *out, int at) {
    __shared__ int before[64], middle[64], after[64];
    int t = threadIdx.x;
    before[t] = middle[t] = after[t] = t;
    __syncthreads();
    out[t] = get(middle, at) + get(before, t) + get(after, t) + get(out, t);
}"""


@pytest.mark.parametrize("at", [-1, 64, 130, 100000])
def test_shared_array_through_a_generic_pointer(at):
    assert "shared array `middle`" in assert_finds("out-of-bounds", SHARED, zeros(), at).message


def test_static_shared_array_does_not_reach_the_dynamic_part():
    source = """__global__ void k(int *out, int n) {
        extern __shared__ int rest[];
        __shared__ int fixed[4];
        rest[0] = 1;
        fixed[n] = 2;  // BUG
        out[0] = rest[n - 4] + fixed[n];  // BUG
    }"""
    assert_finds("out-of-bounds", source, zeros(), 4, threads=1, shared=64)


LOCAL = """
INLINE int count(const int *digits, int n) {
    int seen[8], other[8];
    for (int i = 0; i < 8; i++) seen[i] = other[i] = 0;
    for (int i = 0; i < n; i++) { seen[digits[i]]++;  other[digits[i] & 7]++; }  // BUG
    return seen[n & 7] + other[n & 7];
}
__global__ void k(int *out, const int *digits, int n) { out[threadIdx.x] = count(digits, n); }"""


@pytest.mark.parametrize("options", [[], ["-G"]])
@pytest.mark.parametrize("inlining", ["__forceinline__", "__noinline__"])
def test_local_arrays_are_kept_apart(inlining, options):
    source = LOCAL.replace("INLINE", f"__device__ {inlining}")
    assert_clean(source, zeros(), ints(), 8, options=options)
    assert "local array" in assert_finds("out-of-bounds", source, zeros(), ints(), 9, options=options).message


@pytest.mark.parametrize("options", [[], ["-G"]])
def test_pointers_into_the_middle_of_local_arrays_and_structs(options):
    source = """
    struct Pair { int first[4], second[4]; };
    __device__ __noinline__ int back(const int *end, int n) { return end[-n]; }
    __device__ __noinline__ int from_member(int *second, int n) { return ((Pair *)(second - 4))->first[n]; }
    __device__ int depth(int n) { int mine[3] = {n, n, n}; return n ? depth(n - 1) + back(mine + 3, 1 + n % 3) : 0; }
    __global__ void k(int *out, int n) {
        int values[8];
        Pair pair;
        for (int i = 0; i < 8; i++) values[i] = pair.first[i % 4] = pair.second[i % 4] = i;
        out[threadIdx.x] = back(&values[6], n) + back(values + 8, n) + from_member(pair.second, n);
        out[threadIdx.x] += depth(threadIdx.x % 5);
    }"""
    assert_clean(source, zeros(), 3, options=options)


def test_printf_reads_local_and_shared_strings(capsys):
    source = r"""__global__ void k(int n) {
        __shared__ char there[4];
        char here[4] = "abc";
        here[n] = there[0] = 'x';
        there[1] = 0;
        printf("%s %s\n", here, there);
    }"""
    assert_clean(source, 1, threads=1)
    assert capsys.readouterr().out == "axc x\n"


HEAP = """__global__ void k(int *out, int at, int frees_first, int frees_again) {
    volatile int *mine = (int *)malloc(10 * sizeof(int));
    if (frees_first) free((void *)mine);
    mine[at] = 1;  // BUG
    out[threadIdx.x] = mine[at];  // BUG
    if (frees_again) free((void *)mine);  // BUG
}"""


@pytest.fixture
def checked_throughout():
    """A heap from before checking began is valid as a whole."""
    with fakecuda.check():
        yield


def test_device_heap(checked_throughout):
    assert_clean(HEAP, zeros(), 9, 0, 1)
    finding = assert_finds("out-of-bounds", HEAP, zeros(), 10, 0, 1)
    assert "past the end of 40 bytes from malloc()" in finding.message
    assert "malloc(10" in finding.related[0].text
    assert "before the start" in assert_finds("out-of-bounds", HEAP, zeros(), -1, 0, 1).message
    assert "frees_first" in assert_finds("use-after-free", HEAP, zeros(), 0, 1, 0).locations[1].text
    assert any("freed already" in finding.message for finding in findings_of(HEAP, zeros(), 0, 1, 1))


def test_device_heap_keeps_its_limit():
    source = "__global__ void k(int *got) { while (malloc(1 << 20)) ++*got; }"
    with fakecuda.check() as findings:
        got = gpuarray.zeros(1, np.int32)
        kernel(source)(got, block=(1, 1, 1))
        assert (got.get()[0], findings) == (6, [])


@pytest.mark.parametrize(
    "access",
    [
        "*(long long *)(in + 1)",
        "((int4 *)(in + 2))->y + ((int4 *)(in + 2))->z + ((int4 *)(in + 2))->x",
        "atomicAdd((int *)((char *)in + 2), 1)",
    ],
)
def test_misaligned(access):
    assert_finds(
        "misaligned",
        f"__global__ void k(long long *out, int *in) {{ *out = {access}; /* BUG */ }}",
        zeros(),
        ints(),
        threads=1,
    )


@pytest.mark.parametrize("allocate", [cuda.mem_alloc, lambda size: cuda.managed_empty(size, np.int8, mem_flags=1).base])
def test_use_after_free_names_both_ends_of_the_life(allocate):
    with fakecuda.check() as findings:
        memory = allocate(64)
        address = int(memory) if isinstance(memory, cuda.DeviceAllocation) else memory.get_device_pointer()
        memory.free()
        others = [cuda.mem_alloc(64) for _ in range(20)]
        kernel(STORE)(np.uintp(address), np.int64(3), block=(1, 1, 1))
    assert_found("use-after-free", findings)
    assert address not in map(int, others)
    assert [location.note for location in findings[0].locations[1:3]] == [
        "the memory was freed here",
        "the memory was allocated here",
    ]


def test_freeing_waits_for_the_queued_kernel():
    with fakecuda.check() as findings:
        kernel(STORE)(cuda.mem_alloc(64), np.int64(3), block=(1, 1, 1), stream=cuda.Stream())
    assert not findings


@pytest.mark.parametrize(
    "body",
    [
        "if (v > 9)\n out[t + 1] = v;  // BUG\n else\n out[t + 1] = -1;  // BUG",
        "if (t % 2)\n v = out[t + 1];  // BUG\n else\n v = in[t + 64];\n in[t] = v;",
        "if (t < in[64])\n v = out[t + 1];  // BUG\n else\n v = out[0];\n in[t] = v;",
        "if (t < in[64]) {\n out[t + 1] = v;  // BUG\n } else {\n out[t + 1] = 0;\n }",
    ],
)
def test_an_access_that_the_compiler_merged_from_two_branches_has_their_lines(body):
    source = f"__global__ void k(int *out, int *in) {{\nint t = threadIdx.x, v = in[t];\n{body}\n}}"
    assert_finds("out-of-bounds", source, zeros(64), ints())
