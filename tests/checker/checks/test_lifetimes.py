import numpy as np
import pytest
from support.checking import kernel

import fakecuda
from fakecuda import cudart
from fakecuda import driver as cuda

pytestmark = pytest.mark.usefixtures("fresh_context")

NON_BLOCKING, RELAXED = 1, 2


def call(function, *arguments):
    status, *results = function(*arguments)
    assert status == cudart.cudaError_t.cudaSuccess
    return results[0] if results else None


def follow(later, earlier):
    later.wait_for_event(cuda.Event().record(earlier))


@pytest.fixture(params=["kernel", "memset"])
def use(request, fresh_context):
    if request.param == "memset":
        return lambda address, stream: call(cudart.cudaMemsetAsync, address, 0, 128, stream.handle)
    fill = kernel("__global__ void k(int *x) { x[threadIdx.x] = 1; }")
    return lambda address, stream: fill(np.uintp(address), block=(32, 1, 1), stream=stream)


@pytest.mark.parametrize("schedule", ["late", "eager"])
@pytest.mark.parametrize("is_captured", [False, True])
@pytest.mark.parametrize(("missing", "kinds"), [("", []), ("start", ["stream-race"]), ("end", ["use-after-free"])])
def test_a_use_in_another_stream(missing, kinds, is_captured, schedule, use, configure):
    configure(schedule=schedule)
    with fakecuda.check() as findings:
        owner, user = cuda.Stream(NON_BLOCKING), cuda.Stream(NON_BLOCKING)
        if is_captured:
            call(cudart.cudaStreamBeginCapture, owner.handle, RELAXED)
            follow(user, owner)
        address = call(cudart.cudaMallocAsync, 128, owner.handle)
        if missing != "start":
            follow(user, owner)
        use(address, user)
        if missing != "end":
            follow(owner, user)
        call(cudart.cudaFreeAsync, address, owner.handle)
        follow(owner, user)
        if is_captured:
            executable = call(cudart.cudaGraphInstantiate, call(cudart.cudaStreamEndCapture, owner.handle), 0)
            for _ in range(3 if missing != "start" else 1):
                call(cudart.cudaGraphLaunch, executable, owner.handle)
        cuda.Context.synchronize()
    assert [finding.kind for finding in findings] == kinds, "\n".join(map(str, findings))


@pytest.mark.parametrize("schedule", ["late", "eager"])
@pytest.mark.parametrize("waits", [False, True])
def test_cuda_free_does_not_wait_for_pool_memory(waits, schedule, use, configure):
    configure(schedule=schedule)
    with fakecuda.check() as findings:
        stream = cuda.Stream()
        address = call(cudart.cudaMallocAsync, 128, stream.handle)
        use(address, stream)
        if waits:
            stream.synchronize()
        call(cudart.cudaFree, address)
    assert [(one.kind, "cudaFree" in one.help) for one in findings] == [("use-after-free", True)] * (not waits)


def test_a_node_after_the_free(use):
    with fakecuda.check() as findings:
        stream = cuda.Stream()
        call(cudart.cudaStreamBeginCapture, stream.handle, RELAXED)
        address = call(cudart.cudaMallocAsync, 128, stream.handle)
        call(cudart.cudaFreeAsync, address, stream.handle)
        use(address, stream)
        executable = call(cudart.cudaGraphInstantiate, call(cudart.cudaStreamEndCapture, stream.handle), 0)
        call(cudart.cudaGraphLaunch, executable, stream.handle)
    assert [finding.kind for finding in findings] == ["use-after-free"]
