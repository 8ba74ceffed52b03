import pytest
from support.bare import compiled, handwritten

from fakecuda import _ptx
from fakecuda._ptx.decode import decode


def operations(ptx):
    listing = decode(_ptx.parse(ptx), "k")
    return [record.entry.name if record.handler == "lanes" else record.handler for record in listing.records]


def test_index_arithmetic_is_folded_into_global_accesses():
    found = operations(compiled("__global__ void k(float *y, const int *at) { y[at[threadIdx.x]] = 1; }"))
    assert found[:3] == ["load", "store", "exit"]


def test_loads_are_merged_but_not_across_a_store():
    source = "__global__ void k(int *x, int *y) { int sum = x[0] + x[1] + x[2]; y[5] = sum; *y = sum + x[3]; }"
    accesses = [name for name in operations(compiled(source)) if name.endswith(("load", "store"))]
    assert accesses == ["spaced_load", "store", "load", "store"]


def test_cheap_operations_are_paired_unless_they_may_be_affine():
    source = "__global__ void k(unsigned *x) { unsigned h = x[threadIdx.x]; x[threadIdx.x / 4 + 1] = h ^ h >> 7; }"
    assert [name for name in operations(compiled(source)) if "_" in name] == ["shr_xor.b32"]


def test_shared_addresses_are_computed_in_32_bits():
    source = "__global__ void k(int *x) { __shared__ int s[9][9]; s[x[0]][x[1]] = 1; __syncthreads(); *x = s[1][1]; }"
    assert not [name for name in operations(compiled(source)) if "64" in name or "wide" in name]


def test_only_the_nan_that_can_be_seen_gets_the_gpus_bits():
    body = "add.rn.f32 %f1, %f2, %f2; add.rn.f32 %f1, %f1, %f2; st.f32 [%out], %f1;"
    assert operations(handwritten(body))[:2] == ["any_nan.add.f32", "add.rn.f32"]


@pytest.mark.parametrize(
    ("loop", "polls"),
    [
        ("while (atomicCAS(x, 0, 1));", True),
        ("while (!*(volatile int *)x);", True),
        ("while (!*x) __threadfence();", True),
        ("for (int i = threadIdx.x; i < n; i += 32) atomicAdd(x, i);", False),
        ("for (int i = n; i; i /= 2) ((volatile int *)x)[0] += ((volatile int *)x)[i];", False),
    ],
)
def test_a_loop_yields_only_if_its_end_depends_on_other_threads(loop, polls):
    assert ("poll" in operations(compiled(f"__global__ void k(int *x, int n) {{ {loop} }}"))) == polls


def test_registers_are_packed_by_live_range():
    chain = "".join(f"xor.b32 %v{i + 1}, %v{i}, %t;" for i in range(500))
    listing = decode(_ptx.parse(handwritten(f".reg .b32 %v<501>; {chain} st.b32 [%out], %v500;")), "k")
    assert len(listing.slots) < 8
