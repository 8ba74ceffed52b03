"""Pools of page-locked and managed memory. The expectations are the manual's."""

import ctypes

import pytest
from support.runtime_api import DEFAULT_KIND, Status, download, launch, ok

from fakecuda import cudart

pytestmark = pytest.mark.usefixtures("own_context")

Place, Type = cudart.cudaMemLocationType, cudart.cudaMemAllocationType
PINNED, MANAGED = Type.cudaMemAllocationTypePinned, Type.cudaMemAllocationTypeManaged
GPU = cudart.cudaMemLocation(type=Place.cudaMemLocationTypeDevice, id=0)
HOST = cudart.cudaMemLocation(type=Place.cudaMemLocationTypeHost, id=7)  # whose id is ignored
NODE = cudart.cudaMemLocation(type=Place.cudaMemLocationTypeHostNuma, id=0)
NOWHERE = cudart.cudaMemLocation()
READ_WRITE = cudart.cudaMemAccessFlags.cudaMemAccessFlagsProtReadWrite


def create(kind, location, **properties):
    return cudart.cudaMemPoolCreate(cudart.cudaMemPoolProps(allocType=kind, location=location, **properties))


def integer_from(pool, stream):
    address = ok(cudart.cudaMallocFromPoolAsync(4, pool, stream))
    ok(cudart.cudaStreamSynchronize(stream))
    return address, ctypes.c_int.from_address(address)


@pytest.mark.parametrize("location", [HOST, NODE], ids=["host", "node"])
def test_a_kernel_reaches_a_host_pool_once_it_is_given_access(location, stream, total):
    pool, free = ok(create(PINNED, location)), ok(cudart.cudaMemGetInfo())
    address, integer = integer_from(pool, stream)
    assert ok(cudart.cudaMemGetInfo()) == free
    assert ok(cudart.cudaPointerGetAttributes(address)).type == cudart.cudaMemoryType.cudaMemoryTypeHost
    integer.value = 21
    ok(cudart.cudaMemcpy(total, address, 4, DEFAULT_KIND))
    assert download(total) == [21]
    assert [ok(cudart.cudaMemPoolGetAccess(pool, each)) for each in (location, GPU)] == [READ_WRITE, 0]
    ok(cudart.cudaMemPoolSetAccess(pool, [cudart.cudaMemAccessDesc(location=GPU, flags=READ_WRITE)], 1))
    ok(launch("twice", address, stream=stream))
    ok(cudart.cudaStreamSynchronize(stream))
    assert integer.value == 42
    assert cudart.cudaFreeHost(address) == (Status.cudaErrorInvalidValue,)
    ok(cudart.cudaFreeAsync(address, stream))
    assert ok(cudart.cudaMemPoolGetAttribute(pool, cudart.cudaMemPoolAttr.cudaMemPoolAttrUsedMemCurrent)) == 0
    ok(cudart.cudaMemPoolDestroy(pool))


def test_without_access_it_faults(stream):
    ok(launch("twice", integer_from(ok(create(PINNED, HOST)), stream)[0]))
    assert cudart.cudaDeviceSynchronize() == (Status.cudaErrorIllegalAddress,)


@pytest.mark.parametrize(("location", "preferred"), [(GPU, 0), (HOST, -1), (NOWHERE, -2)], ids=["gpu", "host", "none"])
def test_every_device_reaches_a_managed_pool(location, preferred, two_devices, stream):
    address, integer = integer_from(ok(cudart.cudaMemGetDefaultMemPool(location, MANAGED)), stream)
    attribute = cudart.cudaMemRangeAttribute.cudaMemRangeAttributePreferredLocation
    assert ok(cudart.cudaMemRangeGetAttribute(4, attribute, address, 4)) == preferred
    integer.value = 21
    ok(cudart.cudaSetDevice(1))
    ok(launch("twice", address))
    ok(cudart.cudaDeviceSynchronize())
    assert integer.value == 42
    ok(cudart.cudaFree(address))


def test_each_location_and_type_has_its_own_current_pool():
    homes = [(GPU, PINNED), (HOST, PINNED), (NODE, PINNED), (GPU, MANAGED), (NOWHERE, MANAGED)]

    def current():
        return [int(ok(cudart.cudaMemGetMemPool(*home))) for home in homes]

    defaults, pool = current(), ok(create(MANAGED, GPU))
    assert len(set(defaults)) == len(homes)
    assert cudart.cudaDeviceSetMemPool(0, pool) == (Status.cudaErrorInvalidValue,)
    assert cudart.cudaMemPoolDestroy(defaults[1]) == (Status.cudaErrorInvalidValue,)
    ok(cudart.cudaMemSetMemPool(GPU, MANAGED, pool))
    assert current() == [*defaults[:3], int(pool), defaults[4]]
    ok(cudart.cudaMemPoolDestroy(pool))
    assert current() == defaults


def test_they_cannot_be_shared_or_captured(stream):
    descriptor = cudart.cudaMemAllocationHandleType.cudaMemHandleTypePosixFileDescriptor
    assert create(PINNED, HOST, handleTypes=descriptor)[0] is Status.cudaErrorInvalidValue
    assert create(PINNED, NODE, handleTypes=descriptor)[0] is Status.cudaErrorNotSupported
    pool = ok(create(PINNED, HOST))
    ok(cudart.cudaStreamBeginCapture(stream, cudart.cudaStreamCaptureMode.cudaStreamCaptureModeGlobal))
    assert cudart.cudaMallocFromPoolAsync(4, pool, stream)[0] is Status.cudaErrorNotSupported
    cudart.cudaStreamEndCapture(stream)
