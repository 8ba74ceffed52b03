import mmap

import numpy as np
import pycuda.driver as cuda
import pytest
from support.runtime_api import DEFAULT_KIND, Status, download, launch, load, ok, upload

from fakecuda import cudart

pytestmark = pytest.mark.usefixtures("own_context")

Advice, Range = cudart.cudaMemoryAdvise, cudart.cudaMemRangeAttribute
PAGE = 4096
GPU = cudart.cudaMemLocation(type=cudart.cudaMemLocationType.cudaMemLocationTypeDevice, id=0)
CPU = cudart.cudaMemLocation(type=cudart.cudaMemLocationType.cudaMemLocationTypeHost)


def test_memory_streams_and_events_are_shared_with_pycuda(any_schedule):
    allocation, stream, event = cuda.mem_alloc(4), cuda.Stream(), cuda.Event()
    cuda.memset_d32_async(allocation, 20, 1, stream)
    ok(launch("twice", int(allocation), stream=stream))
    ok(cudart.cudaEventRecord(event, stream.handle))
    event.synchronize()
    assert cuda.from_device(allocation, 1, np.int32).tolist() == download(allocation) == [40]


def test_advice_and_prefetches_are_remembered_by_page():
    start = ok(cudart.cudaMallocManaged(4 * PAGE, cudart.cudaMemAttachGlobal))
    start += -start % PAGE

    def query(attribute, first_page, pages, size=4):
        return ok(cudart.cudaMemRangeGetAttribute(size, attribute, start + first_page * PAGE, pages * PAGE))

    ok(cudart.cudaMemAdvise(start, 3 * PAGE, Advice.cudaMemAdviseSetReadMostly, CPU))
    ok(cudart.cudaMemAdvise(start + 2 * PAGE, 1, Advice.cudaMemAdviseUnsetReadMostly, CPU))
    assert [query(Range.cudaMemRangeAttributeReadMostly, 0, pages) for pages in (2, 3)] == [1, 0]
    ok(cudart.cudaMemAdvise(start, PAGE, Advice.cudaMemAdviseSetAccessedBy, GPU))
    assert query(Range.cudaMemRangeAttributeAccessedBy, 0, 1, size=8) == [0, cudart.cudaInvalidDeviceId]
    ok(cudart.cudaMemPrefetchAsync(start, PAGE, CPU, 0, 0))
    ok(cudart.cudaMemPrefetchAsync(start + PAGE, PAGE, GPU, 0, 0))
    last = [query(Range.cudaMemRangeAttributeLastPrefetchLocation, *pages) for pages in ((0, 1), (1, 1), (0, 2))]
    assert last == [cudart.cudaCpuDeviceId, 0, cudart.cudaInvalidDeviceId]
    asked = [Range.cudaMemRangeAttributeReadMostly, Range.cudaMemRangeAttributeAccessedBy]
    assert ok(cudart.cudaMemRangeGetAttributes([4, 4], asked, 2, start, PAGE)) == [1, [0]]


def test_stream_ordered_memory_lasts_until_its_free_is_reached(any_schedule, stream, total):
    pool = ok(cudart.cudaDeviceGetDefaultMemPool(0))
    ok(cudart.cudaMemPoolSetAttribute(pool, cudart.cudaMemPoolAttr.cudaMemPoolAttrReleaseThreshold, 1 << 40))
    assert ok(cudart.cudaMemPoolGetAttribute(pool, cudart.cudaMemPoolAttr.cudaMemPoolAttrReleaseThreshold)) == 1 << 40
    scratch = ok(cudart.cudaMallocAsync(4, stream))
    ok(cudart.cudaMemsetAsync(scratch, 1, 4, stream))
    ok(cudart.cudaMemcpyAsync(total, scratch, 4, DEFAULT_KIND, stream))
    ok(cudart.cudaFreeAsync(scratch, stream))
    assert download(total) == [0x01010101]
    assert cudart.cudaFree(scratch) == (Status.cudaErrorInvalidValue,)


def test_freed_device_memory_is_not_taken_for_the_hosts(total):
    stale, host = upload(np.ones(8, np.int32)), np.zeros(1, np.int32)
    ok(cudart.cudaFree(stale))
    assert cudart.cudaMemcpy(host, stale + 4, 4, DEFAULT_KIND) == (Status.cudaErrorInvalidValue,)
    assert cudart.cudaMemcpy(stale, total, 4, DEFAULT_KIND) == (Status.cudaErrorInvalidValue,)


def test_only_memory_that_a_kernel_can_use_is_registered():
    read_only = mmap.mmap(-1, PAGE, prot=mmap.PROT_READ)
    assert cudart.cudaHostRegister(read_only, PAGE, 0) == (Status.cudaErrorInvalidValue,)
    assert cudart.cudaHostRegister(PAGE, PAGE, 0) == (Status.cudaErrorInvalidValue,)
    ok(cudart.cudaHostRegister(read_only, PAGE, cudart.cudaHostRegisterReadOnly))
    ok(cudart.cudaHostUnregister(read_only))


def test_a_box_goes_through_an_array(stream):
    volume = np.arange(24, dtype=np.float32).reshape(2, 3, 4)
    texel = ok(cudart.cudaCreateChannelDesc(32, 0, 0, 0, cudart.cudaChannelFormatKind.cudaChannelFormatKindFloat))
    array = ok(cudart.cudaMalloc3DArray(texel, cudart.make_cudaExtent(4, 3, 2), 0))
    copy = cudart.cudaMemcpy3DParms(dstArray=array, extent=cudart.make_cudaExtent(4, 3, 2), kind=DEFAULT_KIND)
    copy.srcPtr = cudart.make_cudaPitchedPtr(volume, 16, 4, 3)
    ok(cudart.cudaMemcpy3D(copy))
    corner = np.zeros((1, 2, 2), np.float32)
    copy = cudart.cudaMemcpy3DParms(srcArray=array, extent=cudart.make_cudaExtent(2, 2, 1), kind=DEFAULT_KIND)
    copy.srcPos, copy.dstPtr = cudart.make_cudaPos(2, 1, 1), cudart.make_cudaPitchedPtr(corner, 8, 2, 2)
    ok(cudart.cudaMemcpy3D(copy))
    np.testing.assert_array_equal(corner, volume[1:, 1:, 2:])

    batched, operand = cudart.cudaMemcpy3DBatchOp(extent=copy.extent), cudart.cudaMemcpy3DOperandType
    batched.src.type, batched.dst.type = operand.cudaMemcpyOperandTypeArray, operand.cudaMemcpyOperandTypePointer
    batched.src.op.array.array, batched.src.op.array.offset.x, batched.dst.op.ptr.ptr = array, 1, corner
    batched.srcAccessOrder = cudart.cudaMemcpySrcAccessOrder.cudaMemcpySrcAccessOrderStream
    ok(cudart.cudaMemcpy3DBatchAsync(1, [batched], 0, stream))
    np.testing.assert_array_equal(corner, volume[:1, :2, 1:3])


def test_a_kernel_reaches_a_peers_memory_only_with_access(two_devices, any_schedule, total):
    ok(cudart.cudaSetDevice(1))
    remote = upload(np.array([21], np.int32))
    assert ok(cudart.cudaPointerGetAttributes(remote)).device == 1
    ok(cudart.cudaSetDevice(0))
    ok(cudart.cudaDeviceEnablePeerAccess(1, 0))
    ok(launch("twice", remote))
    ok(cudart.cudaMemcpyPeer(total, 0, remote, 1, 4))
    assert download(total) == [42]
    ok(cudart.cudaDeviceDisablePeerAccess(1))
    ok(launch("twice", remote))
    assert cudart.cudaDeviceSynchronize() == (Status.cudaErrorIllegalAddress,)


@pytest.mark.parametrize(("flags", "status"), [(3, Status.cudaSuccess), (0, Status.cudaErrorIllegalAddress)])
def test_a_pool_has_its_own_access_whatever_the_peers(two_devices, flags, status):
    ok(cudart.cudaSetDevice(1))
    pool, remote = ok(cudart.cudaDeviceGetDefaultMemPool(1)), ok(cudart.cudaMallocAsync(4, 0))
    ok(cudart.cudaSetDevice(0))
    for step in (cudart.cudaMemAccessFlags.cudaMemAccessFlagsProtReadWrite, flags):
        ok(cudart.cudaMemPoolSetAccess(pool, [cudart.cudaMemAccessDesc(location=GPU, flags=step)], 1))
    ok(cudart.cudaDeviceEnablePeerAccess(1, 0))
    ok(launch("twice", remote))
    assert cudart.cudaDeviceSynchronize() == (status,)


@pytest.mark.parametrize("is_managed", [False, True])
def test_a_free_waits_for_every_device_that_sees_the_memory(two_devices, any_schedule, is_managed):
    size = 4 << 20  # with pages of its own
    ok(cudart.cudaSetDevice(1))
    shared = ok(cudart.cudaMallocManaged(size, cudart.cudaMemAttachGlobal) if is_managed else cudart.cudaMalloc(size))
    ok(cudart.cudaSetDevice(0))
    ok(cudart.cudaDeviceEnablePeerAccess(1, 0))
    ok(launch("twice", shared))
    ok(cudart.cudaFree(shared))
    ok(cudart.cudaDeviceSynchronize())


def test_a_launch_into_another_devices_stream_names_both(two_devices, stream, total, capsys):
    ok(cudart.cudaSetDevice(1))
    assert launch("twice", total, stream=stream) == (Status.cudaErrorInvalidResourceHandle,)
    assert "the stream is on device 0, and the current device is 1" in capsys.readouterr().err


def test_devices_share_managed_variables_and_no_others(two_devices):
    library = load("__managed__ int shared = 1; __device__ int own = 2;")
    addresses = []
    for device in (0, 1):
        ok(cudart.cudaSetDevice(device))
        addresses.append([ok(cudart.cudaLibraryGetGlobal(library, name))[0] for name in (b"shared", b"own")])
    assert [first == second for first, second in zip(*addresses, strict=True)] == [True, False]
