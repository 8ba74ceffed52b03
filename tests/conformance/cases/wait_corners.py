"""Which calls make the host wait for a kernel that is still running."""

import numpy as np
import pycuda.autoinit
import pycuda.driver as cuda
from pycuda import cumath, curandom, gpuarray, tools
from pycuda.compiler import SourceModule
from pycuda.elementwise import ElementwiseKernel
from pycuda.reduction import ReductionKernel
from pycuda.scan import InclusiveScanKernel

SOURCE = """
__global__ void slow(volatile int *ended) { for (int i = 0; i < 100; i++) __nanosleep(1000000); *ended = 1; }
__global__ void touch(int *x) { *x = 1; }
"""

# Before the arrow is what a call needs, made ahead of the kernel.
CALLS = """
    x + x; x * 2; x > 1; x ** 2; abs(x); x.fill(1); x.astype('i4'); x.copy(); x.reverse(); x + 0; x + x + x; x.get()
    x.get(ph); x.get_async(); x.get_async(own); x.get_async(own, ph); x.get_async(None, ph); x.set(h); x.set(ph)
    x.set_async(h); x.set_async(h, own); x.set_async(ph, own); x.set(y); x[::2].get(); x.__setitem__(slice(2), 1)
    x.__setitem__(slice(0, 8, 2), y[:4]); bool(x[0]); g.zeros(8); g.empty(8, 'f4'); g.to_gpu(h); g.to_gpu_async(h)
    g.arange(8, dtype='f4'); g.concatenate([x, y]); g.sum(x); g.sum(long); g.max(x); g.max(long); g.any(long)
    g.sum(whole); g.dot(long, long); g.sum(long, allocator=pool.allocate); g.max(pooled); total(x); total(long)
    cumath.sin(x); cumath.sqrt(x); curandom.rand(8); double(x); scan(whole[:4]); scan(whole)
    scan(whole, allocator=pool.allocate); touch(m, block=one); touch(cuda.In(h), block=one)
    touch(cuda.Out(h), block=one); touch(cuda.Out(h), block=one, stream=own); touch(m, block=one, time_kernel=True)
    touch.prepared_timed_call((1,), one, m); cuda.mem_alloc(4); cuda.mem_get_info(); cuda.memset_d32(m, 0, 1)
    cuda.memcpy_dtod(m, int(m) + 8, 4); cuda.memcpy_peer(m, int(m) + 8, 4, context, context); cuda.Stream()
    cuda.Event().record(); cuda.Event().record(own).synchronize(); own.synchronize(); own.is_done()
    cuda.pagelocked_empty(4, 'i4'); [context.push(), context.pop()]; pool.allocate(64).free()
    module.get_function('touch'); context.get_limit(cuda.limit.STACK_SIZE); cuda.module_from_buffer(PTX)
    cuda.mem_alloc(4) -> it[0].free(); cuda.mem_alloc(4) -> it.clear(); cuda.pagelocked_empty(4, 'i4') -> it.clear()
    cuda.Stream() -> it.clear(); cuda.Event() -> it.clear(); cuda.module_from_buffer(PTX) -> it.clear()
    pool.allocate(64).free() -> pool.free_held(); cuda.matrix_to_array(h[None], 'C') -> it.clear()
"""


def _waits(stream):
    module, x, pool = SourceModule(SOURCE), gpuarray.ones(8, np.float32), tools.DeviceMemoryPool()
    slow, ended = module.get_function("slow"), cuda.pagelocked_zeros(1, "i4")
    names = {
        **{"cuda": cuda, "g": gpuarray, "cumath": cumath, "curandom": curandom, "context": pycuda.autoinit.context},
        **{"x": x, "y": x.copy(), "h": x.get(), "ph": x.get(pagelocked=True), "m": cuda.mem_alloc(64)},
        **{"module": module, "pool": pool, "own": cuda.Stream(1), "one": (1, 1, 1)},
        "long": gpuarray.ones(5000, np.float32),
        "whole": gpuarray.ones(5000, np.int32),
        "pooled": gpuarray.ones(5000, np.float32, pool.allocate),
        "touch": module.get_function("touch").prepare("P"),
        "double": ElementwiseKernel("float *x", "x[i] *= 2"),
        "total": ReductionKernel(np.float32, "0", "a + b", "x[i]", "float *x"),
        "scan": InclusiveScanKernel(np.int32, "a + b"),
        "PTX": b".version 8.0\n.target sm_75\n.address_size 64\n.visible .entry nothing() { ret; }",
    }

    def waits(question):
        needed, _, call = question.rpartition("->")
        names["it"] = [eval(needed or "None", names)]
        cuda.Context.synchronize()
        ended[0] = 0
        slow(np.uintp(ended.ctypes.data), block=(1, 1, 1), stream=stream)
        result = eval(call.strip(), names)  # kept, since freeing it would wait
        return bool(ended[0]), result

    answers = {}
    for question in filter(None, map(str.strip, CALLS.replace("\n", ";").split(";"))):
        needed, _, call = question.rpartition("->")
        names["it"] = [eval(needed or "None", names)]
        eval(call.strip(), names)  # compiles and loads its kernels
        answers[question] = waits(question)[0]
    return answers


def case_kernel_in_the_default_stream():
    return _waits(None)


def case_kernel_in_a_stream_that_does_not_block():
    return _waits(cuda.Stream(1))
