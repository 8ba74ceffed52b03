"""What each card has, by NVIDIA's manuals: it announces no more, and refuses the rest."""

import subprocess
import sys

import numpy as np
import pycuda.driver as cuda
import pytest
from support.runtime_api import DEFAULT_KIND, Status, arguments, kernel, ok

from fakecuda import cudart

Attribute, Limit, Link = cudart.cudaDeviceAttr, cudart.cudaLimit, cudart.cudaDeviceP2PAttr
FLOAT = cudart.cudaChannelFormatDesc(x=32, f=cudart.cudaChannelFormatKind.cudaChannelFormatKindFloat)


def texture_object(memory):
    resource = cudart.cudaResourceDesc(resType=cudart.cudaResourceType.cudaResourceTypeLinear)
    resource.res.linear.devPtr, resource.res.linear.desc, resource.res.linear.sizeInBytes = memory, FLOAT, 4
    return cudart.cudaCreateTextureObject(resource, cudart.cudaTextureDesc(), None)


def own_pool(memory):
    location = cudart.cudaMemLocation(type=cudart.cudaMemLocationType.cudaMemLocationTypeDevice)
    pinned = cudart.cudaMemAllocationType.cudaMemAllocationTypePinned
    return cudart.cudaMemPoolCreate(cudart.cudaMemPoolProps(allocType=pinned, location=location))


def cooperative_launch(memory):
    return cudart.cudaLaunchCooperativeKernel(kernel("twice"), 1, 1, arguments(memory), 0, 0)


def read_only_registration(memory):
    return cudart.cudaHostRegister(np.zeros(4), 4, cudart.cudaHostRegisterReadOnly)


@pytest.mark.parametrize(
    ("attribute", "use"),
    [
        (Attribute.cudaDevAttrManagedMemory, lambda _: cudart.cudaMallocManaged(4, cudart.cudaMemAttachGlobal)),
        (Attribute.cudaDevAttrMemoryPoolsSupported, lambda _: cudart.cudaMallocAsync(4, 0)),
        (Attribute.cudaDevAttrMemoryPoolsSupported, lambda _: cudart.cudaDeviceGetDefaultMemPool(0)),
        (Attribute.cudaDevAttrMemoryPoolsSupported, own_pool),
        (Attribute.cudaDevAttrCooperativeLaunch, cooperative_launch),
        (Attribute.cudaDevAttrHostRegisterReadOnlySupported, read_only_registration),
        (Attribute.cudaDevAttrMaxTexture1DMipmappedWidth, texture_object),
        (
            Attribute.cudaDevAttrMaxTexture1DMipmappedWidth,
            lambda _: cudart.cudaMallocMipmappedArray(FLOAT, cudart.make_cudaExtent(4, 0, 0), 1, 0),
        ),
    ],
)
@pytest.mark.parametrize("card", ["sm_13", "sm_20", "v100"])
def test_a_card_refuses_what_it_does_not_announce(configure, total, card, attribute, use):
    configure(device=card)
    has_it = card == "v100"
    assert bool(ok(cudart.cudaDeviceGetAttribute(attribute, 0))) == has_it
    assert use(total)[0] is (Status.cudaSuccess if has_it else Status.cudaErrorNotSupported)


@pytest.mark.parametrize(
    ("limit", "last_without", "first_with"),
    [
        (Limit.cudaLimitStackSize, "sm_13", "sm_20"),
        (Limit.cudaLimitDevRuntimePendingLaunchCount, "sm_20", "v100"),
        (Limit.cudaLimitPersistingL2CacheSize, "t4", "a100"),
    ],
)
def test_a_limit_came_with_a_generation(configure, limit, last_without, first_with):
    configure(device=last_without)
    assert cudart.cudaDeviceSetLimit(limit, 2048) == (Status.cudaErrorUnsupportedLimit,)
    configure(device=first_with)
    ok(cudart.cudaDeviceSetLimit(limit, 2048))


def test_fermi_has_no_priorities_and_smaller_arrays(configure):
    configure(device="sm_20")
    assert ok(cudart.cudaDeviceGetStreamPriorityRange()) == (0, 0)
    assert ok(cudart.cudaStreamGetPriority(ok(cudart.cudaStreamCreateWithPriority(0, -1)))) == 0
    statuses = [cudart.cudaMalloc3DArray(FLOAT, cudart.make_cudaExtent(1, 1, depth), 0)[0] for depth in (2048, 2049)]
    assert statuses == [Status.cudaSuccess, Status.cudaErrorInvalidValue]


def test_clusters_came_with_hopper(configure):
    configure(device="a100")
    width = cudart.cudaFuncAttribute.cudaFuncAttributeRequiredClusterWidth
    assert cudart.cudaFuncSetAttribute(kernel("add"), width, 1) == (Status.cudaErrorNotSupported,)


@pytest.mark.parametrize(("card", "access", "atomics"), [("h100", 1, 1), ("t4", 1, 0), ("rtx4090", 0, 0)])
def test_peers_have_their_cards_link(configure, two_devices, card, access, atomics):
    configure(device=card)
    assert ok(cudart.cudaDeviceCanAccessPeer(0, 1)) == cuda.Device(0).can_access_peer(cuda.Device(1)) == access
    assert ok(cudart.cudaDeviceGetP2PAttribute(Link.cudaDevP2PAttrAccessSupported, 0, 1)) == access
    assert ok(cudart.cudaDeviceGetP2PAttribute(Link.cudaDevP2PAttrNativeAtomicSupported, 0, 1)) == atomics
    add = cudart.cudaAtomicOperation.cudaAtomicOperationIntegerAdd
    assert bool(ok(cudart.cudaDeviceGetP2PAtomicCapabilities([add], 1, 0, 1))[0]) == atomics
    expected = Status.cudaSuccess if access else Status.cudaErrorPeerAccessUnsupported
    assert cudart.cudaDeviceEnablePeerAccess(1, 0) == (expected,)


@pytest.mark.parametrize(
    ("visible", "calls", "printed"),
    [
        ("2,0", "[cudaGetDeviceProperties(each)[1].uuid.bytes[-1] for each in (0, 1)]", "[2, 0]"),
        ("1,1", "[int(f()[0]) for f in (cudaGetLastError, cudaDeviceReset, cudaDriverGetVersion)]", "[101, 101, 0]"),
        ("0,1", "cudaSetValidDevices([1], 1) and cudaGetDevice()[1]", "1"),
        ("0,1", "cudaSetDevice(0) and cudaSetValidDevices([1], 1) and cudaGetDevice()[1]", "0"),
    ],
)
def test_the_first_calls_of_a_process(monkeypatch, visible, calls, printed):
    monkeypatch.setenv("FAKECUDA_DEVICES", "3")
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    script = f"from fakecuda.cudart import *; print({calls})"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout.strip() == printed


def test_tesla_cannot_tell_the_kind_of_a_copy(configure, total):
    configure(device="sm_13")
    assert cudart.cudaMemcpy(total, total, 4, DEFAULT_KIND) == (Status.cudaErrorInvalidMemcpyDirection,)
