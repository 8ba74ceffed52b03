"""What the recordings show for the runtime API is a rule of the driver's, so it holds for PyCUDA too."""

import numpy as np
import pycuda.driver as cuda
import pytest
from support.runtime_api import Status, ok

from fakecuda import cudart

pytestmark = pytest.mark.usefixtures("own_context")


def captured_stream():
    stream = cuda.Stream()
    ok(cudart.cudaStreamBeginCapture(stream, cudart.cudaStreamCaptureMode.cudaStreamCaptureModeGlobal))
    return stream


def test_free_memory_counts_what_a_pool_keeps(stream):
    before = cuda.mem_get_info()[0]
    pool = ok(cudart.cudaMemPoolCreate(pool_properties()))
    pointer = ok(cudart.cudaMallocFromPoolAsync(1024, pool, stream))
    assert cuda.mem_get_info() == ok(cudart.cudaMemGetInfo())
    assert before - cuda.mem_get_info()[0] == 32 << 20
    ok(cudart.cudaFree(pointer))
    ok(cudart.cudaMemPoolDestroy(pool))


def pool_properties():
    properties = cudart.cudaMemPoolProps(allocType=cudart.cudaMemAllocationType.cudaMemAllocationTypePinned)
    properties.location.type = cudart.cudaMemLocationType.cudaMemLocationTypeDevice
    return properties


@pytest.mark.parametrize(("grid", "arguments"), [((0, 1), 2), ((1, 1), 3)])
def test_a_refused_launch_invalidates_a_capture(small_kernels, grid, arguments):
    function, memory = small_kernels.module.get_function("store"), cuda.mem_alloc(4)
    stream = captured_stream()
    with pytest.raises(cuda.Error, match="cuLaunchKernel"):
        function(memory, *[np.int32(1)] * (arguments - 1), block=(1, 1, 1), grid=grid, stream=stream)
    assert cudart.cudaStreamEndCapture(stream)[0] is Status.cudaErrorStreamCaptureInvalidated


def test_a_copy_between_peers_cannot_be_captured():
    memory = cuda.mem_alloc(8)
    stream = captured_stream()
    with pytest.raises(cuda.LogicError, match="when stream is capturing"):
        cuda.memcpy_peer_async(memory, int(memory) + 4, 4, stream=stream)
    assert cudart.cudaStreamEndCapture(stream)[0] is Status.cudaErrorStreamCaptureInvalidated


def test_a_captured_memset_of_host_memory_fails_at_instantiation():
    host, stream = np.zeros(4, np.uint8), captured_stream()
    cuda.memset_d8_async(host.ctypes.data, 1, 4, stream)
    graph = ok(cudart.cudaStreamEndCapture(stream))
    assert cudart.cudaGraphInstantiate(graph, 0)[0] is Status.cudaErrorInvalidValue


def test_a_stream_cannot_wait_for_an_event_whose_context_is_destroyed():
    other = cuda.Device(0).make_context()
    event = cuda.Event().record()
    other.detach()
    with pytest.raises(cuda.LogicError, match="cuStreamWaitEvent failed: context is destroyed"):
        cuda.Stream().wait_for_event(event)
    assert cudart.cudaStreamWaitEvent(0, event, 0)[0] is Status.cudaErrorContextIsDestroyed
    cudart.cudaGetLastError()
