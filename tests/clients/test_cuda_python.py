"""cuda.bindings and cuda.core."""

import ctypes
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.mark.parametrize("example", ["bindings_saxpy.py", "core_linking.py"])
def test_examples_run_each_way(example, run_each_way):
    done = run_each_way(EXAMPLES / example)
    assert (done.returncode, done.stderr) == (0, ""), done.stdout
    assert "1000 elements" in done.stdout


def test_every_runtime_function_that_we_declare_is_ours(run_script):
    done = run_script("""
        import ctypes
        from cuda.bindings import cyruntime, runtime
        from fakecuda.cudart._declarations import functions

        ours, api = ctypes.CDLL("libcudart.so.13"), ctypes.pythonapi
        api.PyCapsule_GetName.restype = api.PyCapsule_GetPointer.restype = ctypes.c_void_p
        shared = sorted(functions.keys() & cyruntime.__pyx_capi__.keys())
        for name in shared:
            capsule = ctypes.py_object(cyruntime.__pyx_capi__[name])
            address = api.PyCapsule_GetPointer(capsule, ctypes.c_void_p(api.PyCapsule_GetName(capsule)))
            assert address == ctypes.cast(ours[name], ctypes.c_void_p).value, name
        print(len(shared) > 280, runtime.getLocalRuntimeVersion()[1], runtime.make_cudaPos(1, 2, 3).z)
        for _ in range(2):
            print(runtime.cudaEGLStreamConsumerDisconnect(runtime.cudaEglStreamConnection())[0].name)
    """)
    assert done.stdout.split() == ["True", "13000", "3", "cudaErrorNotSupported", "cudaErrorNotSupported"], done.stderr
    assert done.stderr.count("cudaEGLStreamConsumerDisconnect") == 1


def test_a_function_with_another_signature_is_refused_by_name(capfd):
    from fakecuda._clients.runtime_capsules import replace_functions

    new = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.c_char_p, ctypes.c_void_p)
    get = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
    signature = b"cudaError_t (void **, int)"
    capsule = new(("PyCapsule_New", ctypes.pythonapi))(1, signature, None)
    replace_functions({"cudaMalloc": capsule})
    function = ctypes.CFUNCTYPE(ctypes.c_int)(get(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, signature))
    assert function() == ctypes.CDLL("libcudart.so.13").cudaGetLastError() == 801
    assert (
        "cudaMalloc: cudaErrorNotSupported: this cuda.bindings declares it as `cudaError_t (void"
        in capfd.readouterr().err
    )


@pytest.mark.parametrize(("per_thread", "streams"), [("0", "1 1"), ("1", "2 1")])
def test_the_default_stream_can_be_per_thread(per_thread, streams, run_script):
    script = """
        from concurrent.futures import ThreadPoolExecutor
        from cuda.bindings import driver, runtime

        def ids():
            return runtime.cudaStreamGetId(0)[1], driver.cuStreamGetId(0)[1]

        here, there = ids(), ThreadPoolExecutor().submit(ids).result()
        print(len({here, there}), len(set(here)))
    """
    done = run_script(script, env={"CUDA_PYTHON_CUDA_PER_THREAD_DEFAULT_STREAM": per_thread})
    assert done.stdout.strip() == streams, done.stderr


def test_bindings_imported_before_install_serve_the_driver_and_explain_the_runtime(run_python):
    script = "from cuda.bindings import driver, runtime; import fakecuda; fakecuda.install()\n"
    script += "driver.cuInit(0); print(driver.cuDeviceGetCount()[1], int(runtime.cudaMalloc(4)[0]) != 0)"
    done = run_python("-c", script)
    assert done.stdout == "1 True\n"
    assert "cuda.bindings.runtime was imported before fakecuda was installed" in done.stderr


def test_program_caches_are_apart_from_a_gpus(run_python):
    script = """if True:
        import sys
        from cuda.core import ProgramOptions, utils
        key = utils.make_program_cache_key(
            code="", code_type="c++", options=ProgramOptions(arch="sm_80"), target_type="cubin"
        )
        cache = utils.FileStreamProgramCache("cache")
        print(key.hex(), cache.get(b"the user's key"))
        cache[b"the user's key"] = sys.argv[1].encode()
    """
    on_gpu, ours = ("-c", script, "theirs"), ("-m", "fakecuda", "run", "-c", script, "ours")
    (key, first), (our_key, second), (_, third) = (run_python(*way).stdout.split() for way in (on_gpu, ours, on_gpu))
    assert key != our_key
    assert (first, second, third) == ("None", "None", "b'theirs'")


def test_answers_that_the_bindings_own_tests_expect_of_a_gpu(run_script):
    done = run_script("""
        from cuda.bindings import driver as cu, runtime

        pointer = runtime.cudaMallocManaged(4096, 1)[1]
        for kind in (cu.CUmemLocationType.CU_MEM_LOCATION_TYPE_HOST, cu.CUmemLocationType.CU_MEM_LOCATION_TYPE_DEVICE):
            where = cu.CUmemLocation()
            where.type = kind
            cu.cuMemAdvise(pointer, 4096, cu.CUmem_advise.CU_MEM_ADVISE_SET_ACCESSED_BY, where)
        accessed_by = cu.CUmem_range_attribute.CU_MEM_RANGE_ATTRIBUTE_ACCESSED_BY
        assert cu.cuMemRangeGetAttribute(12, accessed_by, pointer, 4096)[1] == [0, -1, -2]

        syncs = cu.CUpointer_attribute.CU_POINTER_ATTRIBUTE_SYNC_MEMOPS
        cu.cuPointerSetAttribute(False, syncs, pointer)
        assert cu.cuPointerGetAttribute(syncs, pointer) == (0, False)
        assert cu.cuFuncGetName(0)[0] == cu.cuKernelGetName(0)[0] == cu.CUresult.CUDA_ERROR_INVALID_VALUE
    """)
    assert done.returncode == 0, done.stderr


def test_cuda_core_launches_clusters_and_asks_for_their_occupancy(run_script):
    done = run_script(
        """
        import numpy as np
        from cuda.core import Device, LaunchConfig, LegacyPinnedMemoryResource, Program, ProgramOptions, launch

        source = 'extern "C" __global__ void k(int *out) { out[blockIdx.x] = __clusterRelativeBlockRank(); }'
        device = Device()
        device.set_current()
        stream, memory = device.create_stream(), LegacyPinnedMemoryResource().allocate(24)
        kernel = Program(source, "c++", ProgramOptions(arch="sm_90")).compile("cubin").get_kernel("k")
        config = LaunchConfig(grid=2, cluster=3, block=32)
        launch(stream, config, kernel, memory)
        stream.sync()
        print(*np.from_dlpack(memory).view(np.int32))
        print(kernel.occupancy.max_potential_cluster_size(config, stream=stream))
        print(kernel.occupancy.max_active_clusters(config, stream=stream))
    """,
        env={"FAKECUDA_DEVICE": "h100"},
    )
    assert done.stdout.splitlines() == ["0 1 2 0 1 2", "8", "327"], done.stderr


def test_cuda_core_has_pools_of_each_memory_and_refuses_another_cards_cubin(run_script):
    done = run_script("""
        import numpy as np, pytest
        from cuda import core

        def kernel(arch):
            source = 'extern "C" __global__ void k(char *bytes) { bytes[threadIdx.x] *= 2; }'
            return core.Program(source, "c++", core.ProgramOptions(arch=arch)).compile("cubin").get_kernel("k")

        device = core.Device()
        device.set_current()
        stream = device.create_stream()
        managed = core.ManagedMemoryResource().allocate(4, stream=stream)
        pinned = core.PinnedMemoryResource(core.PinnedMemoryResourceOptions()).allocate(4, stream=stream)
        stream.sync()
        np.from_dlpack(managed)[:] = 1, 2, 3, 4
        core.launch(stream, core.LaunchConfig(grid=1, block=4), kernel("sm_90"), managed)
        managed.copy_to(pinned, stream=stream)
        stream.sync()
        print(*np.from_dlpack(pinned))
        with pytest.raises(Exception, match="NO_BINARY_FOR_GPU"):
            kernel("sm_80")
    """)
    assert (done.returncode, done.stdout) == (0, "2 4 6 8\n"), done.stderr


def test_cuda_core_links_through_the_driver_if_only_a_toolkit_has_nvjitlink(run_python):
    script = """if True:
        from fakecuda._native import errors
        errors.missing_wheel = lambda name: name.startswith("libnvJitLink")  # the wheel's now stands for a toolkit's
        import fakecuda
        fakecuda.install()
        from cuda import core

        core.Device().set_current()
        sources = '__device__ void f(); extern "C" __global__ void k() { f(); }', "__device__ void f() {}"
        options = core.ProgramOptions(relocatable_device_code=True)
        units = [core.Program(source, "c++", options).compile("ptx") for source in sources]
        core.Linker(*units, options=core.LinkerOptions(arch="sm_90")).link("cubin").get_kernel("k")
    """
    done = run_python("-c", script)
    assert done.returncode == 0 and "the driver APIs will be used instead" in done.stderr, done.stderr
