"""What no GPU was asked: managed memory, several devices and inputs from files. The expectations are the manual's."""

import ctypes
import os

import numpy as np
import pytest

from fakecuda import libcuda as cu
from fakecuda._native.installation import library_path

pytestmark = pytest.mark.usefixtures("fresh_context")
PTX = b""".version 8.0
.target sm_75
.address_size 64
.visible .global .attribute(.managed) .u32 shared_count = 5;
.visible .entry count() { red.global.add.u32 [shared_count], 1; ret; }
"""
RANGE, ADVICE = cu.CUmem_range_attribute, cu.CUmem_advise


def ok(result):
    status, *values = result
    assert status is cu.CUresult.CUDA_SUCCESS
    return values[0] if len(values) == 1 else values


def download(pointer, count):
    host = np.empty(count, np.uint32)
    ok(cu.cuMemcpyDtoH(host, pointer, host.nbytes))
    return host.tolist()


def test_both_versions_of_advice_and_prefetching_are_remembered():
    memory = ok(cu.cuMemAllocManaged(1 << 16, 1))
    device = cu.CUmemLocation(type=cu.CUmemLocationType.CU_MEM_LOCATION_TYPE_DEVICE, id=0)
    attributes = RANGE.CU_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION, RANGE.CU_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION

    def places():
        return ok(cu.cuMemRangeGetAttributes([4, 4], attributes, 2, memory, 1 << 16))

    assert places() == [-2, -2]
    ok(cu.cuMemAdvise(memory, 1 << 16, ADVICE.CU_MEM_ADVISE_SET_PREFERRED_LOCATION, device))
    ok(cu.cuMemPrefetchAsync_v1(memory, 1 << 16, -1, 0))
    assert places() == [0, -1]
    ok(cu.cuMemAdvise_v1(memory, 1 << 16, ADVICE.CU_MEM_ADVISE_SET_PREFERRED_LOCATION, -1))
    ok(cu.cuMemPrefetchAsync(memory, 1 << 16, device, 0, 0))
    assert places() == [-1, 0]
    assert ok(cu.cuPointerGetAttribute(cu.CUpointer_attribute.CU_POINTER_ATTRIBUTE_IS_MANAGED, memory)) == 1


def test_a_librarys_managed_variable_is_shared_by_its_contexts(tmp_path):
    (tmp_path / "code.ptx").write_bytes(PTX)
    library = ok(cu.cuLibraryLoadFromFile(os.fsencode(tmp_path / "code.ptx"), None, None, 0, None, None, 0))
    kernel, (address, _) = (
        ok(cu.cuLibraryGetKernel(library, b"count")),
        ok(cu.cuLibraryGetManaged(library, b"shared_count")),
    )
    ok(cu.cuLaunchKernel(kernel, 1, 1, 1, 3, 1, 1, 0, 0, None, None))
    ok(cu.cuCtxSynchronize())
    other = ok(cu.cuCtxCreate(None, 0, 0))
    ok(cu.cuLaunchKernel(kernel, 1, 1, 1, 4, 1, 1, 0, 0, None, None))
    ok(cu.cuCtxSynchronize())
    ok(cu.cuCtxDestroy(other))
    assert ctypes.c_uint.from_address(address).value == 12
    ok(cu.cuLibraryUnload(library))


def test_copies_and_access_between_devices(configure):
    configure(devices=2)
    first, here = ok(cu.cuCtxGetCurrent()), ok(cu.cuMemAlloc(16))
    ok(cu.cuMemcpyHtoD(here, np.arange(4, dtype=np.uint32), 16))
    second = ok(cu.cuCtxCreate(None, 0, 1))
    there = ok(cu.cuMemAlloc(16))
    ok(cu.cuMemcpyPeerAsync(there, second, here, first, 16, 0))
    assert download(there, 4) == [0, 1, 2, 3]
    copy = cu.CUDA_MEMCPY3D_PEER(srcMemoryType=2, srcDevice=here, srcPitch=8, srcXInBytes=4, srcContext=first)
    copy.dstMemoryType, copy.dstDevice, copy.dstPitch, copy.dstContext = 2, there, 4, second
    copy.WidthInBytes, copy.Height, copy.Depth = 4, 2, 1
    ok(cu.cuMemcpy3DPeer(copy))
    assert download(there, 4) == [1, 3, 2, 3]
    assert ok(cu.cuPointerGetAttribute(cu.CUpointer_attribute.CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, there)) == 1
    assert [int(cu.cuCtxEnablePeerAccess(first, 0)[0]) for _ in range(2)] == [0, 704]
    assert [int(cu.cuCtxDisablePeerAccess(first)[0]) for _ in range(2)] == [0, 705]
    ok(cu.cuCtxDestroy(second))


def test_the_linker_drops_the_device_runtime_and_reads_files(tmp_path):
    (tmp_path / "code.ptx").write_bytes(PTX)
    archive, inputs = b"!<arch>\ncuda_device_runtime.o/", cu.CUjitInputType
    linker = ok(cu.cuLinkCreate(0, None, None))
    ok(cu.cuLinkAddData(linker, inputs.CU_JIT_INPUT_LIBRARY, archive, len(archive), b"any", 0, None, None))
    ok(cu.cuLinkAddFile(linker, inputs.CU_JIT_INPUT_LIBRARY, b"/nowhere/libcudadevrt.a", 0, None, None))
    ok(cu.cuLinkAddFile(linker, inputs.CU_JIT_INPUT_PTX, os.fsencode(tmp_path / "code.ptx"), 0, None, None))
    (tmp_path / "linked.cubin").write_bytes(ctypes.string_at(*ok(cu.cuLinkComplete(linker))))
    ok(cu.cuLinkDestroy(linker))
    module = ok(cu.cuModuleLoad(os.fsencode(tmp_path / "linked.cubin")))
    assert download(ok(cu.cuModuleGetGlobal(module, b"shared_count"))[0], 1) == [5]


def linked(ptx, options=(), values=()):
    inputs = cu.CUjitInputType
    linker = ok(cu.cuLinkCreate(len(options), list(options), list(values)))
    ok(cu.cuLinkAddData(linker, inputs.CU_JIT_INPUT_PTX, ptx, len(ptx), b"code", 0, None, None))
    ok(cu.cuLinkAddFile(linker, inputs.CU_JIT_INPUT_LIBRARY, b"libcudadevrt.a", 0, None, None))
    return ctypes.string_at(*ok(cu.cuLinkComplete(linker)))


@pytest.mark.parametrize(
    "load",
    [cu.cuModuleLoadData, lambda code: cu.cuLibraryLoadData(code, None, None, 0, None, None, 0)],
    ids=["module", "library"],
)
def test_code_loads_only_if_it_is_linked_and_for_this_generation(load):
    cooperative = (
        PTX
        + b""".extern .func (.param .b64 handle) cudaCGGetIntrinsicHandle(.param .b32 scope);
    .visible .entry group() {
        .param .b32 scope; .param .b64 handle;
        st.param.b32 [scope], 1; call.uni (handle), cudaCGGetIntrinsicHandle, (scope); ret;
    }\0"""
    )
    assert load(cooperative)[0] is cu.CUresult.CUDA_ERROR_INVALID_PTX
    ok(load(linked(cooperative)))
    for_a_t4 = linked(PTX, [cu.CUjit_option.CU_JIT_TARGET], [75])
    assert load(for_a_t4)[0] is cu.CUresult.CUDA_ERROR_NO_BINARY_FOR_GPU


def test_a_per_thread_symbol_takes_stream_0_for_the_threads_own():
    cuda, number = ctypes.CDLL(os.path.join(os.path.dirname(library_path()), "libcuda.so.1")), ctypes.c_uint64()
    for symbol, stream in (("cuStreamGetId", 1), ("cuStreamGetId_ptsz", 2)):
        assert not cuda[symbol](None, ctypes.byref(number))
        assert number.value == ok(cu.cuStreamGetId(stream))
    assert ok(cu.cuStreamGetId(1)) != ok(cu.cuStreamGetId(2))


OLD_MAD = b""".version 1.4
.target sm_10, map_f64_to_f32
.entry run(.param .u64 place) {
    .reg .u64 %address;
    .reg .f32 %value;
    ld.param.u64 %address, [place];
    ld.global.f32 %value, [%address];
    mad.f32 %value, %value, %value, 0fBF801000;
    st.global.f32 [%address], %value;
    exit;
}
"""
LAUNCH_BY_THE_MANUALS_NAMES = b""".version 8.0
.target sm_75
.address_size 64
.extern .func (.param .b64 buffer) cudaGetParameterBuffer(.param .b64 alignment, .param .b64 size);
.extern .func (.param .b32 status) cudaLaunchDevice(.param .b64 kernel, .param .b64 buffer,
    .param .align 4 .b8 grid[12], .param .align 4 .b8 block[12], .param .b32 shared, .param .b64 stream);
.visible .entry child(.param .u64 place) {
    .reg .u64 %address;
    ld.param.u64 %address, [place];
    red.global.add.u32 [%address], 1;
}
.visible .entry run(.param .u64 place) {
    .reg .u64 %address, %buffer, %child;
    .reg .b32 %status;
    .param .align 4 .b8 grid[12];
    .param .align 4 .b8 block[12];
    call (%buffer), cudaGetParameterBuffer, (8, 8);
    ld.param.u64 %address, [place];
    st.u64 [%buffer], %address;
    mov.u64 %child, child;
    st.param.b32 [grid], 2; st.param.b32 [grid + 4], 2; st.param.b32 [grid + 8], 2;
    st.param.b32 [block], 8; st.param.b32 [block + 4], 1; st.param.b32 [block + 8], 1;
    call (%status), cudaLaunchDevice, (%child, %buffer, grid, block, 0, 0);
}
"""


@pytest.mark.parametrize(
    ("ptx", "before", "after"),
    [(OLD_MAD, 0x3F800800, 0x33800000), (LAUNCH_BY_THE_MANUALS_NAMES, 0, 64)],  # a fused (1 + 2^-12)^2 - (1 + 2^-11)
    ids=["mad", "launch"],
)
def test_ptx_that_nvcc_13_does_not_write(ptx, before, after):
    kernel, memory = ok(cu.cuModuleGetFunction(ok(cu.cuModuleLoadData(ptx)), b"run")), ok(cu.cuMemAlloc(4))
    ok(cu.cuMemsetD32(memory, before, 1))
    ok(cu.cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, 0, ((int(memory),), (ctypes.c_uint64,)), 0))
    assert download(memory, 1) == [after]
