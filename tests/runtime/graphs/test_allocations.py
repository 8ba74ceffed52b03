"""What a recording of one GPU cannot show about the memory of graphs and pools."""

import contextlib

import pytest
from support.runtime_api import Status, download, launch, ok

import fakecuda
from fakecuda import cudart

pytestmark = pytest.mark.usefixtures("own_context")

READ_WRITE = cudart.cudaMemAccessFlags.cudaMemAccessFlagsProtReadWrite


def location(device):
    return cudart.cudaMemLocation(type=cudart.cudaMemLocationType.cudaMemLocationTypeDevice, id=device)


def access(*devices):
    return [cudart.cudaMemAccessDesc(location=location(device), flags=READ_WRITE) for device in devices]


def add_allocation(graph, dependencies, size, device=0, peers=()):
    pinned = cudart.cudaMemAllocationType.cudaMemAllocationTypePinned
    request = cudart.cudaMemAllocNodeParams(
        poolProps=cudart.cudaMemPoolProps(allocType=pinned, location=location(device)),
        accessDescs=access(*peers),
        accessDescCount=len(peers),
        bytesize=size,
    )
    return ok(cudart.cudaGraphAddMemAllocNode(graph, dependencies, len(dependencies), request)), request.dptr


def launch_graph(graph):
    return cudart.cudaGraphLaunch(ok(cudart.cudaGraphInstantiate(graph, 0)), 0)[0]


@pytest.mark.parametrize("checks", [contextlib.nullcontext, fakecuda.check])
@pytest.mark.parametrize("shares", [[8] * 20, range(1, 10), range(9, 0, -1), [1, 9, 2, 8, 3, 7]])
def test_temporaries_in_a_row_share_memory(stream, checks, shares):
    tenth = ok(cudart.cudaMemGetInfo())[0] // 10
    with checks() as findings:
        ok(cudart.cudaStreamBeginCapture(stream, 0))
        for share in shares:
            temporary = ok(cudart.cudaMallocAsync(share * tenth, stream))
            ok(cudart.cudaMemsetAsync(temporary, 0, 4, stream))
            ok(launch("twice", temporary, stream=stream))
            ok(cudart.cudaFreeAsync(temporary, stream))
        assert launch_graph(ok(cudart.cudaStreamEndCapture(stream))) is Status.cudaSuccess
        ok(cudart.cudaDeviceSynchronize())
    ok(cudart.cudaDeviceGraphMemTrim(0))
    assert not findings


def test_temporaries_side_by_side_do_not():
    graph, size = ok(cudart.cudaGraphCreate(0)), ok(cudart.cudaMemGetInfo())[1] // 3 * 2
    for _ in range(2):
        node, address = add_allocation(graph, [], size)
        ok(cudart.cudaGraphAddMemFreeNode(graph, [node], 1, address))
    assert launch_graph(graph) is Status.cudaErrorMemoryAllocation


def test_a_kernel_cannot_reach_the_memory_of_a_graph_that_has_not_run():
    _, address = add_allocation(ok(cudart.cudaGraphCreate(0)), [], 4)
    ok(launch("twice", address))
    assert cudart.cudaDeviceSynchronize() == (Status.cudaErrorIllegalAddress,)


@pytest.mark.parametrize(("peers", "status"), [([0], Status.cudaSuccess), ([], Status.cudaErrorIllegalAddress)])
def test_a_graphs_allocation_has_its_own_access(two_devices, peers, status):
    graph = ok(cudart.cudaGraphCreate(0))
    _, remote = add_allocation(graph, [], 4, device=1, peers=peers)
    assert launch_graph(graph) is Status.cudaSuccess
    ok(cudart.cudaDeviceEnablePeerAccess(1, 0))
    ok(launch("twice", remote))
    assert cudart.cudaDeviceSynchronize() == (status,)


def test_a_captured_allocation_has_its_pools_access(two_devices, stream):
    pinned = cudart.cudaMemAllocationType.cudaMemAllocationTypePinned
    pool = ok(cudart.cudaMemPoolCreate(cudart.cudaMemPoolProps(allocType=pinned, location=location(1))))
    ok(cudart.cudaMemPoolSetAccess(pool, access(0), 1))
    ok(cudart.cudaStreamBeginCapture(stream, 0))
    remote = ok(cudart.cudaMallocFromPoolAsync(4, pool, stream))
    ok(cudart.cudaMemsetAsync(remote, 1, 4, stream))
    ok(launch("twice", remote, stream=stream))
    graph = ok(cudart.cudaStreamEndCapture(stream))
    ok(cudart.cudaMemPoolDestroy(pool))
    described = ok(cudart.cudaGraphMemAllocNodeGetParams(ok(cudart.cudaGraphGetRootNodes(graph, 1))[0][0]))
    assert (described.poolProps.location.id, described.accessDescCount, described.accessDescs[0].location.id) == (
        1,
        1,
        0,
    )
    assert launch_graph(graph) is Status.cudaSuccess
    assert download(remote) == [0x02020202]
    ok(cudart.cudaFree(remote))


def test_access_to_a_pool_outlives_the_peers_reset(two_devices):
    pool, remote = ok(cudart.cudaDeviceGetDefaultMemPool(0)), ok(cudart.cudaMallocAsync(4, 0))
    ok(cudart.cudaMemPoolSetAccess(pool, access(1), 1))
    ok(cudart.cudaMemset(remote, 1, 4))
    ok(cudart.cudaDeviceSynchronize())
    ok(cudart.cudaSetDevice(1))
    ok(cudart.cudaDeviceReset())
    ok(launch("twice", remote))
    assert download(remote) == [0x02020202]
    ok(cudart.cudaMemPoolSetAccess(pool, [cudart.cudaMemAccessDesc(location=location(1))], 1))
    ok(cudart.cudaFree(remote))


def test_a_pool_serves_only_its_own_device(two_devices):
    pool = ok(cudart.cudaDeviceGetDefaultMemPool(1))
    assert cudart.cudaDeviceSetMemPool(0, pool) == (Status.cudaErrorInvalidValue,)
    remote = ok(cudart.cudaMallocFromPoolAsync(4, pool, 0))
    assert ok(cudart.cudaPointerGetAttributes(remote)).device == 1
    ok(cudart.cudaFreeAsync(remote, 0))


def test_a_stream_gets_back_what_it_has_freed(any_schedule, stream, total):
    for _ in range(3):
        scratch = ok(cudart.cudaMallocAsync(ok(cudart.cudaMemGetInfo())[1] // 3 * 2, stream))
        ok(cudart.cudaMemsetAsync(scratch, 1, 4, stream))
        ok(cudart.cudaMemcpyAsync(total, scratch, 4, cudart.cudaMemcpyKind.cudaMemcpyDefault, stream))
        ok(cudart.cudaFreeAsync(scratch, stream))
        assert cudart.cudaMemsetAsync(scratch, 1, 4, stream) == (Status.cudaErrorInvalidValue,)
    assert download(total) == [0x01010101]
