"""`fakecuda.profile()`, and the counters that Nsight Compute cannot vouch for."""

import linecache
import os
import threading

import numpy as np
import pycuda.driver as cuda
import pytest
from pycuda import gpuarray
from pycuda.compiler import DynamicSourceModule, SourceModule

import fakecuda


def line_with(launch, text):
    (line,) = (line for line in launch.lines if text in line.text)
    return line


def test_a_launch_has_its_shape_and_counters(kernels):
    launch = kernels.counted("strided", 2, threads=64, blocks=3)
    assert (launch.kernel, launch.grid, launch.block, launch.completed) == ("strided", (3, 1, 1), (64, 1, 1), True)
    assert (launch.global_load_requests, launch.global_load_sectors, launch.global_load_bytes) == (6, 48, 768)
    assert (launch.global_requests, launch.global_sectors, launch.flops) == (12, 72, 2 * 192)
    assert launch.global_efficiency == 2 * 768 / (72 * 32)
    assert launch.arithmetic_intensity == 2 * 192 / (72 * 32)
    assert launch["flops"] == launch.flops
    assert "global_load_sectors=48" in repr(launch)
    with pytest.raises(KeyError, match="no counter 'sectors'; there are global_load_requests"):
        launch["sectors"]


def test_lines_are_those_of_the_python_file_and_add_up(kernels):
    launch = kernels.counted("strided", 8)
    load, store = line_with(launch, "return from[i]"), line_with(launch, "out[ID] =")
    assert (load.global_load_sectors, load.global_store_sectors, load.global_efficiency) == (32, 0, 1 / 8)
    assert (store.global_load_sectors, store.global_store_sectors, store.flops) == (0, 4, 64)
    assert all(linecache.getline(line.file, line.line).strip() == line.text for line in launch.lines)
    assert sum(line.instructions for line in launch.lines) == launch.instructions


def test_divergence_and_atomics(kernels):
    whole, quarter = (kernels.counted("uneven", period, threads=64) for period in (1, 4))
    assert (whole.divergent_branches, whole.mean_active_lanes, whole.atomics) == (0, 32, 40 * 64)
    assert (quarter.divergent_branches, quarter.atomics) == (2, 40 * 16)
    assert line_with(quarter, "if (").divergent_branches == 2
    assert line_with(quarter, "atomicAdd").mean_active_lanes == 8


def test_a_branch_that_whole_warps_take_is_not_divergent(kernels):
    launch = kernels.counted("repeated", 7, threads=96)
    assert launch.branches > 0
    assert (launch.divergent_branches, launch.mean_active_lanes) == (0, 32)


def test_barriers_count_warps_and_doubles_count_twice(kernels):
    assert kernels.counted("columns", 1, blocks=5).barriers == 5
    launch = kernels.counted("doubles", 10)
    assert launch.flops == launch.double_flops == 2 * 10 * 32


def test_half_and_tensor_flops(kernels):
    source = """
    #include <mma.h>
    using namespace nvcuda::wmma;
    extern "C" __global__ void product(float *out, half *in) {
        fragment<matrix_a, 16, 16, 16, half, row_major> a;
        fragment<matrix_b, 16, 16, 16, half, row_major> b;
        fragment<accumulator, 16, 16, 16, float> c;
        load_matrix_sync(a, in, 16), load_matrix_sync(b, in, 16), fill_fragment(c, 0);
        mma_sync(c, a, b, c);
        store_matrix_sync(out, c, 16, mem_row_major);
        half2 *pair = (half2 *)in + 512 + threadIdx.x;
        *pair = __hfma2(*pair, *pair, *pair);
    }"""
    with fakecuda.profile() as profile:
        SourceModule(source, no_extern_c=True).get_function("product")(kernels.out, kernels.values, block=(32, 1, 1))
    assert (profile.total.tensor_flops, profile.total.half_flops) == (2 * 16**3, 4 * 32)


@pytest.mark.parametrize("settings", [{"threads": 1}, {"threads": 3}, {"schedule": "late"}, {"schedule": "random:1"}])
def test_counters_do_not_depend_on_how_the_work_is_run(kernels, configure, settings):
    expected = kernels.counted("uneven", 3, threads=200, blocks=20)
    configure(**settings)
    assert kernels.counted("uneven", 3, threads=200, blocks=20) == expected


def test_the_checker_adds_nothing_to_the_counters(kernels):
    expected = kernels.counted("columns", 2)
    with fakecuda.check():
        assert kernels.counted("columns", 2) == expected


def test_results_are_unchanged(kernels):
    values = np.random.default_rng(0).random(256, np.float32)
    cuda.memcpy_htod(kernels.values, values)
    kernels.counted("strided", 2, threads=128)
    np.testing.assert_array_equal(cuda.from_device(kernels.out, 128, np.float32), values[::2] * 2 + 1)


def test_a_profile_holds_only_its_own_block_and_may_be_nested(kernels, any_schedule):
    kernels.launch("doubles", 1)
    with fakecuda.profile() as outer:
        kernels.launch("strided", 1, stream=cuda.Stream())
        assert len(outer.launches) == 1
        inner = kernels.counted("columns", 1)
    kernels.launch("doubles", 1)
    assert [launch.kernel for launch in outer.launches] == ["strided", "columns"]
    assert outer.launches[1] == inner
    assert outer.total.global_load_requests == 2


def test_other_threads_are_counted(kernels, fresh_context):
    def launch():
        fresh_context.push()
        kernels.launch("strided", 1)
        fresh_context.pop()

    with fakecuda.profile() as profile:
        threads = [threading.Thread(target=launch) for _ in range(4)]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
    assert profile.total.global_load_sectors == 4 * 4


def test_a_fault_keeps_the_counts_so_far_and_surfaces_where_it_would_have(kernels):
    launch = kernels.counted("wild", 45)
    assert (launch.completed, launch.global_load_requests) == (False, 1)
    with pytest.raises(cuda.LogicError, match="illegal memory access"):
        cuda.Context.synchronize()


def test_the_kernels_of_gpuarray_are_counted(fresh_context):
    array = gpuarray.to_gpu(np.ones(1024, np.float32))
    with fakecuda.profile() as profile:
        array + array
    assert (profile.total.global_load_sectors, profile.total.global_store_sectors) == (256, 128)


def test_child_grids_are_launches_and_the_device_runtime_gets_no_advice(kernels):
    module = DynamicSourceModule("""
        __global__ void child(float *out) { out[threadIdx.x] = 1; }
        __global__ void parent(float *out) { if (threadIdx.x < 2) child<<<3, 32>>>(out); }""")
    with fakecuda.profile() as profile:
        module.get_function("parent")(kernels.out, block=(32, 1, 1))
    parent, *children = profile.launches
    assert [(child.kernel, child.global_store_requests) for child in children] == [("child", 3)] * 2
    assert {advice.file for advice in parent.advice} <= {None, __file__}


def test_the_table(kernels):
    with fakecuda.profile() as profile:
        assert str(profile) == "no kernel was launched"
        for _ in range(3):
            kernels.launch("strided", 8, threads=64)
    titles, row, advice = str(profile).splitlines()
    cells = dict(zip(titles.split(), row.split(), strict=True))
    assert [cells[title] for title in ("kernel", "launches", "sectors", "used")] == ["strided", "3", "216", "22%"]
    assert advice.startswith("strided: conftest.py line ")


@pytest.mark.parametrize("name", ["mes en-têtes", os.fsdecode("en-têtes".encode("latin-1"))], ids=["utf-8", "latin-1"])
def test_a_header_keeps_its_lines_whatever_its_folder_is_called(kernels, tmp_path, name):
    header = tmp_path / name / "fill.cuh"
    header.parent.mkdir()
    header.write_bytes(b"// caf\xe9\r\n__global__ void fill(float *out) { *out = 1; }")
    with fakecuda.profile() as profile:
        module = SourceModule("#include <fill.cuh>", include_dirs=[str(header.parent)])
        module.get_function("fill")(kernels.out, block=(1, 1, 1))
    line = line_with(profile.launches[0], "*out = 1")
    assert (line.file, line.line) == (str(header), 2)
    profile.save(tmp_path / "profile.html")
    assert "fill.cuh" in (tmp_path / "profile.html").read_text()


def test_asynchronous_copies_and_other_blocks_shared_memory_are_counted(fresh_context):
    source = """
    extern "C" __global__ void __cluster_dims__(2, 1, 1) k(int *out, const int *in) {
        __shared__ int s[64];
        unsigned t = threadIdx.x, at = __cvta_generic_to_shared(s + t), size = t < 8 ? 4 : 0;
        asm volatile("cp.async.ca.shared.global [%0], [%1], 4, %2;" :: "r"(at), "l"(in + t), "r"(size));
        asm volatile("cp.async.wait_all;" ::: "memory");
        asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
        out[t] = *(int *)__cluster_map_shared_rank(s + t % 2 * 32, 1 - blockIdx.x);
        asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
    }"""
    kernel, memory = SourceModule(source, no_extern_c=True).get_function("k"), cuda.mem_alloc(512)
    with fakecuda.profile() as profile:
        kernel(memory, np.uintp(int(memory) + 256), block=(64, 1, 1), grid=(2, 1))
    (launch,) = profile.launches
    assert (launch.global_load_requests, launch.global_load_bytes, launch.shared_store_requests) == (2, 64, 4)
    assert (launch.shared_load_requests, launch.shared_load_bank_conflicts, launch.barriers) == (4, 4, 8)
