"""Every CUDA object hangs on `state`, so that a reset, a fork and each façade see them all."""

import gc
import sys
import types
import weakref

import numpy as np
import pytest
from support.runtime_api import DEFAULT_KIND, launch, ok

from fakecuda import _runtime, cudart, driver
from fakecuda._runtime.handles import Handled

PACKAGES = ("fakecuda._runtime", "fakecuda.cudart", "fakecuda.driver")
CUDA_OBJECTS = (Handled, _runtime.Allocation, _runtime.Device, _runtime.Work)

pytestmark = pytest.mark.usefixtures("own_context")


def reaches_a_cuda_object(root):
    """By containers, weak references and our own instances and classes, but not by way of `state`."""
    state = _runtime.state
    seen = {id(each) for each in (state, *vars(state).values(), *vars(state.thread).values())}
    pending = [root]
    while pending:
        item = pending.pop()
        if id(item) in seen or isinstance(item, types.ModuleType | types.FunctionType):
            continue
        seen.add(id(item))
        if isinstance(item, CUDA_OBJECTS):
            return True
        if isinstance(item, weakref.ref):
            pending.append(item())
        elif not isinstance(item, type) or item.__module__.startswith(PACKAGES):
            pending += gc.get_referents(item)
    return False


def workout(stream, total):
    """Leaves an object of each kind alive."""
    location = cudart.cudaMemLocation(type=cudart.cudaMemLocationType.cudaMemLocationTypeDevice)
    ok(cudart.cudaMemPrefetchAsync(ok(cudart.cudaMallocManaged(64, 1)), 64, location, 0, stream))
    ok(cudart.cudaDeviceSetMemPool(0, ok(cudart.cudaDeviceGetDefaultMemPool(0))))
    pooled = ok(cudart.cudaMallocAsync(64, stream))
    ok(cudart.cudaStreamCopyAttributes(ok(cudart.cudaStreamCreate()), stream))
    ok(cudart.cudaEventRecord(ok(cudart.cudaEventCreate()), stream))
    ok(cudart.cudaMemcpyAsync(total, np.ones(1, np.int32), 4, DEFAULT_KIND, stream))

    ok(cudart.cudaStreamBeginCapture(stream, 0))
    ok(launch("twice", total, stream=stream))
    of_the_graph = ok(cudart.cudaMallocAsync(64, stream))
    ok(cudart.cudaGraphLaunch(ok(cudart.cudaGraphInstantiate(ok(cudart.cudaStreamEndCapture(stream)), 0)), stream))

    array = driver.np_to_array(np.zeros((2, 2), np.float32), "C")
    resource = cudart.cudaResourceDesc()
    resource.res.array.array = array
    view = cudart.cudaResourceViewDesc(width=2, height=2)
    view.format = cudart.cudaResourceViewFormat.cudaResViewFormatFloat1
    ok(cudart.cudaCreateTextureObject(resource, cudart.cudaTextureDesc(), view))
    page_locked = driver.register_host_memory(driver.aligned_zeros(8192, np.uint8))
    return (pooled, of_the_graph), (array, page_locked, driver.Linker(), driver.DeviceMemoryPool().allocate(4))


def test_no_global_holds_a_cuda_object(stream, total):
    outlasting, _alive = workout(stream, total)
    modules = [module for name, module in list(sys.modules.items()) if name.startswith(PACKAGES)]
    names = [(module, name) for module in modules for name in list(vars(module)) if not name.startswith("__")]
    holders = [f"{module.__name__}.{name}" for module, name in names if reaches_a_cuda_object(vars(module)[name])]
    for pointer in outlasting:
        ok(cudart.cudaFreeAsync(pointer, stream))
    assert len(modules) > 80
    assert holders == []


def test_the_search_sees_through_weak_and_nested_containers():
    context = _runtime.current_context()
    assert reaches_a_cuda_object(weakref.WeakKeyDictionary({context: 1}))
    assert reaches_a_cuda_object({1: {(context.device, 2)}})
    assert not reaches_a_cuda_object([_runtime.state, context.handle])
