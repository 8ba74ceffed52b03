"""Programs that use PyCUDA, the runtime API, or both at once. `scenarios.py NAME` prints one's answers as JSON.

They run on a GPU too, with PyCUDA and cuda.bindings: `scenarios.py --record` prints recorded.json there. It is
from an H200, with CUDA 13.0 and PyCUDA 2026.1.
"""

import ctypes
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pycuda.driver as cuda
from pycuda.compiler import SourceModule, compile

if "fakecuda" in sys.modules:
    from fakecuda import cudart as rt

    LIBCUDART = rt.library_path()
else:
    from cuda.bindings import runtime as rt

    LIBCUDART = "libcudart.so.13"

SOURCE = """extern "C" __global__ void append(int *x, int digit) { *x = *x * 10 + digit; }"""
NON_BLOCKING = 1
MODES = {mode.name.removeprefix("cudaStreamCaptureMode"): mode for mode in rt.cudaStreamCaptureMode}
HOST_TO_DEVICE, DEVICE_TO_HOST = rt.cudaMemcpyKind.cudaMemcpyHostToDevice, rt.cudaMemcpyKind.cudaMemcpyDeviceToHost
HOST_FUNCTION = ctypes.CFUNCTYPE(None, ctypes.c_void_p)

scenarios = {}
answers = {}
kept = []  # freeing is a call too, and must not come between the ones that are asked about


def scenario(*variants):
    def register(function):
        for variant in variants or [()]:
            words = (variant,) if isinstance(variant, str) else variant
            scenarios["-".join([function.__name__, *words])] = function, words
        return function

    return register


def outcome(call):
    try:
        result = call()
    except cuda.Error as error:
        return f"{type(error).__name__}: {error}"
    kept.append(result)
    if isinstance(result, tuple) and isinstance(result[0], rt.cudaError_t):
        return result[0].name
    return result if isinstance(result, bool | int | str | list) else "ok"


def ask(question, call):
    answers[question] = outcome(call)


def ok(result):
    assert result[0] == rt.cudaError_t.cudaSuccess, result
    return result[1] if len(result) == 2 else result[1:]


def push_primary_context():
    cuda.init()
    kept.append(context := cuda.Device(0).retain_primary_context())
    context.push()
    return context


def read(pointer):
    return int(cuda.from_device(int(pointer), 1, np.int32)[0])


class PyCuda:
    """Each of these classes does the same things, by its own API, to objects that both can use."""

    def __init__(self):
        self.module = SourceModule(SOURCE, no_extern_c=True)
        self.kernel = self.module.get_function("append")

    def launch(self, x, digit, stream):
        return self.kernel(x, np.int32(digit), block=(1, 1, 1), stream=stream)

    def record(self, event, stream):
        return event.record(stream)

    def wait(self, stream, event):
        return stream.wait_for_event(event)


class Dim3(ctypes.Structure):
    _fields_ = tuple((axis, ctypes.c_uint) for axis in "xyz")


class Runtime:
    def __init__(self):
        image = compile(SOURCE, no_extern_c=True)
        self.kernel = ok(rt.cudaLibraryGetKernel(ok(rt.cudaLibraryLoadData(image, [], [], 0, [], [], 0)), b"append"))

    def launch(self, x, digit, stream):
        """Through the C library, since cuda.bindings has no launch."""
        values, one = [ctypes.c_void_p(int(x)), ctypes.c_int(digit)], Dim3(1, 1, 1)
        pointers = (ctypes.c_void_p * 2)(*map(ctypes.addressof, values))
        kernel, handle = ctypes.c_void_p(int(self.kernel)), ctypes.c_void_p(stream.handle if stream else 0)
        status = ctypes.CDLL(LIBCUDART).cudaLaunchKernel(kernel, one, one, pointers, ctypes.c_size_t(0), handle)
        return (rt.cudaError_t(status),)

    def record(self, event, stream):
        return rt.cudaEventRecord(event, stream.handle if stream else 0)

    def wait(self, stream, event):
        return rt.cudaStreamWaitEvent(stream.handle, event, 0)


def new_event(api):
    return cuda.Event() if isinstance(api, PyCuda) else ok(rt.cudaEventCreate())


def end_capture(stream):
    """The state before the end, the end's status, and the count of nodes."""
    state = ok(rt.cudaStreamIsCapturing(stream.handle)).name.removeprefix("cudaStreamCaptureStatus")
    status, graph = rt.cudaStreamEndCapture(stream.handle)
    rt.cudaGetLastError()
    return [state, status.name, None if int(status) else ok(rt.cudaGraphGetNodes(graph))[1]]


APIS = {"pycuda": PyCuda, "runtime": Runtime}


@scenario(*[(work, events) for work in APIS for events in APIS])
def fork_and_join(work, events):
    push_primary_context()
    work, events = APIS[work](), APIS[events]()
    x, y = cuda.to_device(np.zeros(1, np.int32)), cuda.to_device(np.zeros(1, np.int32))
    main, side, fork, join = cuda.Stream(), cuda.Stream(), new_event(events), new_event(events)
    work.launch(y, 0, main)  # loads the kernel
    ok(rt.cudaStreamBeginCapture(main.handle, MODES["Global"]))
    work.launch(x, 1, main)
    events.record(fork, main)
    events.wait(side, fork)
    ask("the side stream is captured", lambda: ok(rt.cudaStreamIsCapturing(side.handle)).name)
    work.launch(x, 2, side)
    work.launch(y, 5, main)
    events.record(join, side)
    events.wait(main, join)
    work.launch(x, 3, main)
    graph = ok(rt.cudaStreamEndCapture(main.handle))
    ask("nodes and edges", lambda: [ok(rt.cudaGraphGetNodes(graph))[-1], ok(rt.cudaGraphGetEdges(graph))[-1]])
    ask("before the launch", lambda: [read(x), read(y)])
    executable = ok(rt.cudaGraphInstantiate(graph, 0))
    for _ in range(2):
        ok(rt.cudaGraphLaunch(executable, side.handle))
    ask("after two launches", lambda: [read(x), read(y)])


@scenario(*APIS)
def events_of_a_capture(api):
    push_primary_context()
    api = APIS[api]()
    x, main, side = cuda.to_device(np.zeros(1, np.int32)), cuda.Stream(), cuda.Stream(NON_BLOCKING)
    api.launch(x, 0, main)

    def captured(question, steps):
        event = new_event(api)
        ok(rt.cudaStreamBeginCapture(main.handle, MODES["Relaxed"]))
        api.launch(x, 1, main)
        answers[question] = [*(outcome(lambda step=step: step(event)) for step in steps), *end_capture(main)]
        return event

    def record(stream):
        return lambda event: api.record(event, stream)

    def wait(stream):
        return lambda event: api.wait(stream, event)

    query = cuda.Event.query if isinstance(api, PyCuda) else rt.cudaEventQuery
    synchronize = cuda.Event.synchronize if isinstance(api, PyCuda) else rt.cudaEventSynchronize
    captured("query", [record(main), query])
    captured("synchronize", [record(main), synchronize])
    captured("never joined", [record(main), wait(side), lambda event: api.launch(x, 2, side)])
    captured("recorded outside", [record(side), wait(main)])
    captured("never recorded", [wait(main)])
    captured("recorded again outside", [record(main), record(side), synchronize])
    captured("recorded in the default stream", [record(None)])
    ended = captured("recorded", [record(main)])
    ask("query after the end", lambda: query(ended))
    ask("wait after the end", lambda: api.wait(side, ended))


def calls(stream):
    """What each API can be asked to do. `stream` is for the calls that take one."""
    pycuda, runtime, handle = PyCuda(), Runtime(), stream.handle if stream else 0
    x, y, pageable = cuda.mem_alloc(1024), cuda.mem_alloc(1024), np.zeros(4, np.int32)
    pinned, event, done = cuda.pagelocked_zeros(4, np.int32), cuda.Event(), cuda.Event().record()
    other_event, spares = ok(rt.cudaEventCreate()), [cuda.mem_alloc(4) for _ in range(3)]
    pinned_spares = [cuda.pagelocked_zeros(4, np.int32) for _ in range(3)]
    pointers, image = [ok(rt.cudaMalloc(4)) for _ in range(3)], compile(SOURCE, no_extern_c=True)
    descriptor = cuda.ArrayDescriptor()
    descriptor.width, descriptor.height, descriptor.num_channels = 4, 4, 1
    descriptor.format = cuda.array_format.FLOAT
    runtime.launch(x, 0, None)
    cuda.Context.synchronize()
    kept.extend([spares, pinned_spares])
    in_the_stream = {
        "launch": lambda: pycuda.launch(x, 1, stream),
        "memset_d32_async": lambda: cuda.memset_d32_async(x, 1, 1, stream),
        "memcpy_dtod_async": lambda: cuda.memcpy_dtod_async(x, y, 4, stream),
        "memcpy_htod_async": lambda: cuda.memcpy_htod_async(x, pinned, stream),
        "memcpy_htod_async of pageable memory": lambda: cuda.memcpy_htod_async(x, pageable, stream),
        "memcpy_dtoh_async": lambda: cuda.memcpy_dtoh_async(pinned, x, stream),
        "memcpy_dtoh_async to pageable memory": lambda: cuda.memcpy_dtoh_async(pageable, x, stream),
        "Event.record": lambda: event.record(stream),
        "cudaLaunchKernel": lambda: runtime.launch(x, 1, stream),
        "cudaMemsetAsync": lambda: rt.cudaMemsetAsync(int(x), 1, 4, handle),
        "cudaMemcpyAsync": lambda: rt.cudaMemcpyAsync(int(x), pinned, 4, HOST_TO_DEVICE, handle),
        "cudaEventRecord": lambda: rt.cudaEventRecord(other_event, handle),
        "cudaStreamSynchronize": lambda: rt.cudaStreamSynchronize(handle),
    }
    if stream:
        in_the_stream["Stream.synchronize"] = stream.synchronize
        in_the_stream["Stream.is_done"] = lambda: stream.is_done() or True
    in_no_stream = {
        "mem_alloc": lambda: cuda.mem_alloc(4),
        "mem_alloc_pitch": lambda: cuda.mem_alloc_pitch(16, 4, 4),
        "DeviceAllocation.free": lambda: spares.pop().free(),
        "pagelocked_empty": lambda: cuda.pagelocked_empty(4, np.int32),
        "HostAllocation.free": lambda: pinned_spares.pop().base.free(),
        "Array": lambda: cuda.Array(descriptor),
        "mem_get_info": cuda.mem_get_info,
        "memcpy_htod": lambda: cuda.memcpy_htod(x, pageable),
        "memcpy_dtoh": lambda: cuda.memcpy_dtoh(pageable, x),
        "memcpy_dtod": lambda: cuda.memcpy_dtod(x, y, 4),
        "memset_d32": lambda: cuda.memset_d32(x, 1, 1),
        "module_from_buffer": lambda: cuda.module_from_buffer(image),
        "Stream": cuda.Stream,
        "Event": cuda.Event,
        "Event.query": done.query,
        "Event.synchronize": done.synchronize,
        "Event.time_since": lambda: done.time_since(done),
        "Context.synchronize": cuda.Context.synchronize,
        "Context.get_device": cuda.Context.get_device,
        "Context.get_limit": lambda: cuda.Context.get_limit(cuda.limit.STACK_SIZE),
        "Context.set_limit": lambda: cuda.Context.set_limit(cuda.limit.STACK_SIZE, 1024),
        "cudaMalloc": lambda: rt.cudaMalloc(4),
        "cudaFree": lambda: rt.cudaFree(pointers.pop()),
        "cudaMallocHost": lambda: rt.cudaMallocHost(4),
        "cudaMemGetInfo": rt.cudaMemGetInfo,
        "cudaMemcpy": lambda: rt.cudaMemcpy(pageable, int(x), 4, DEVICE_TO_HOST),
        "cudaMemset": lambda: rt.cudaMemset(int(x), 1, 4),
        "cudaStreamCreate": rt.cudaStreamCreate,
        "cudaEventCreate": rt.cudaEventCreate,
        "cudaGetDevice": rt.cudaGetDevice,
        "cudaDeviceSynchronize": rt.cudaDeviceSynchronize,
    }
    return in_the_stream, in_no_stream


def on_another_thread(call):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(call).result()


def under_capture(captured, mode, asked):
    for name, call in asked.items():
        ok(rt.cudaStreamBeginCapture(captured.handle, MODES[mode]))
        answers[name] = [outcome(call), *end_capture(captured)]
        cuda.Context.synchronize()


@scenario(*[(where, mode) for where in ("captured", "other", "default") for mode in ("Global", "Relaxed")])
def calls_in_a_stream_under_capture(where, mode):
    push_primary_context()
    captured = cuda.Stream()
    under_capture(captured, mode, calls({"captured": captured, "other": cuda.Stream(), "default": None}[where])[0])


@scenario(*[(kind, mode) for kind in ("blocking", "non_blocking") for mode in MODES])
def other_calls_under_capture(kind, mode):
    push_primary_context()
    under_capture(cuda.Stream(NON_BLOCKING if kind == "non_blocking" else 0), mode, calls(None)[1])


@scenario("Global", "ThreadLocal")
def another_threads_calls_under_capture(mode):
    context = push_primary_context()

    def elsewhere(call):
        def with_the_context():
            context.push()
            try:
                return call()
            finally:
                context.pop()

        return lambda: on_another_thread(with_the_context)

    under_capture(cuda.Stream(NON_BLOCKING), mode, {name: elsewhere(call) for name, call in calls(None)[1].items()})


@scenario()
def collecting_under_capture():
    push_primary_context()
    doomed = {"memory": cuda.mem_alloc(4), "stream": cuda.Stream(), "event": cuda.Event(), "module": PyCuda()}
    under_capture(cuda.Stream(), "Global", {name: lambda name=name: doomed.pop(name) is None for name in doomed})


@scenario()
def calls_in_a_host_function():
    context, stream, idle = push_primary_context(), cuda.Stream(NON_BLOCKING), cuda.Stream(NON_BLOCKING)
    in_the_stream, in_no_stream = calls(idle)

    def body(_):
        ask("Context.push", context.push)
        for name, call in (in_the_stream | in_no_stream).items():
            # These would wait for the host function itself, if they were not refused.
            if not any(word in name.lower() for word in ("free", "context.s", "devicesync", "module")):
                ask(name, call)
        ask("Context.pop", context.pop)

    function = HOST_FUNCTION(body)
    ok(rt.cudaLaunchHostFunc(stream.handle, ctypes.cast(function, ctypes.c_void_p).value, 0))
    ask("the stream afterwards", stream.synchronize)


def ask_pycuda(when):
    ask(f"{when}: Context.get_current", lambda: cuda.Context.get_current() is not None)
    ask(f"{when}: Context.get_device", cuda.Context.get_device)
    ask(f"{when}: Context.synchronize", cuda.Context.synchronize)
    ask(f"{when}: mem_get_info", cuda.mem_get_info)
    ask(f"{when}: mem_alloc", lambda: cuda.mem_alloc(4))
    ask(f"{when}: Stream", cuda.Stream)


@scenario()
def the_runtime_makes_the_primary_context_current():
    cuda.init()
    ask_pycuda("at first")
    ok(rt.cudaGetDevice())
    ask_pycuda("after cudaGetDevice")
    ok(rt.cudaSetDevice(0))
    pointer = ok(rt.cudaMalloc(4))
    ask_pycuda("after cudaMalloc")
    ask("memset_d32", lambda: cuda.memset_d32(pointer, 7, 1))
    ask("read", lambda: read(pointer))
    on_another_thread(lambda: ask_pycuda("in a new thread"))
    attached = cuda.Context.attach()
    ask_pycuda("after attach")
    ask("it is the primary context", lambda: attached.handle == cuda.Device(0).retain_primary_context().handle)
    attached.pop()
    ask("cudaMemset after pop", lambda: rt.cudaMemset(pointer, 0, 4))


def stack_size():
    return ok(rt.cudaDeviceGetLimit(rt.cudaLimit.cudaLimitStackSize))


@scenario()
def the_runtime_uses_the_current_context():
    cuda.init()
    context = cuda.Device(0).make_context()
    cuda.Context.set_limit(cuda.limit.STACK_SIZE, 2048)
    ask("the runtime's stack size", stack_size)
    pointer = ok(rt.cudaMalloc(4))
    ask("PyCUDA uses the runtime's memory", lambda: cuda.memset_d32(pointer, 7, 1) or read(pointer))
    ask("a new thread's stack size", lambda: on_another_thread(stack_size))
    context.pop()
    ask("after pop", stack_size)
    context.push()
    ask("after push", stack_size)
    ok(rt.cudaSetDevice(0))
    ask("after cudaSetDevice", stack_size)
    ask("PyCUDA's after cudaSetDevice", lambda: cuda.Context.get_limit(cuda.limit.STACK_SIZE))
    ask("get_current after cudaSetDevice", lambda: cuda.Context.get_current() == context)
    ask("pop", context.pop)
    ask("after the second pop", stack_size)
    ask_pycuda("after the second pop")


@scenario("memory", "stream", "kernel")
def two_contexts_of_one_device(what):
    cuda.init()
    cuda.Device(0).make_context()
    x, stream, pycuda = cuda.to_device(np.zeros(1, np.int32)), cuda.Stream(), PyCuda()
    kept.extend([x, stream, pycuda])
    ok(rt.cudaSetDevice(0))
    runtime, own = Runtime(), np.uintp(ok(rt.cudaMalloc(4)))
    ask("cudaMemset", lambda: rt.cudaMemset(int(x), 0, 4))
    ok(rt.cudaDeviceSynchronize())
    launches = {
        "memory": lambda: runtime.launch(x, 1, None),
        "stream": lambda: runtime.launch(x, 1, stream),
        "kernel": lambda: pycuda.launch(own, 1, None),
    }
    ask("launch", launches[what])
    ask("cudaDeviceSynchronize", rt.cudaDeviceSynchronize)
    ask("Stream.synchronize", stream.synchronize)
    ask("read", lambda: read(x))


@scenario()
def the_runtime_after_its_context_was_detached():
    cuda.init()
    context = cuda.Device(0).make_context()
    pointer, stream = ok(rt.cudaMalloc(4)), ok(rt.cudaStreamCreate())
    ok(rt.cudaMemsetAsync(pointer, 0, 4, stream))
    context.detach()
    ask("cudaMemset", lambda: rt.cudaMemset(pointer, 0, 4))
    ask("cudaMalloc", lambda: rt.cudaMalloc(4))


@scenario()
def the_runtime_holds_on_to_the_primary_context():
    context = push_primary_context()
    pointer = ok(rt.cudaMalloc(4))
    context.pop()
    context.detach()
    ask("cudaMemset", lambda: rt.cudaMemset(pointer, 0, 4))


@scenario("primary", "own")
def reset(kind):
    cuda.init()
    context = push_primary_context() if kind == "primary" else cuda.Device(0).make_context()
    cuda.Context.set_limit(cuda.limit.STACK_SIZE, 2048)
    x = cuda.to_device(np.array([5], np.int32))
    ask("cudaDeviceReset", rt.cudaDeviceReset)
    ask("memset_d32", lambda: cuda.memset_d32(x, 5, 1))
    ask_pycuda("after the reset")
    ask("the runtime's stack size", stack_size)
    ask("read", lambda: read(x))
    ask_pycuda("after the runtime's next call")
    ask("the handle is the same", lambda: context.handle == cuda.Device(0).retain_primary_context().handle)
    ask("pop", context.pop)


@scenario(*APIS)
def a_fault_is_seen_by_both(api):
    push_primary_context()
    APIS[api]().launch(np.uintp(8), 1, None)
    ask("cudaDeviceSynchronize", rt.cudaDeviceSynchronize)
    ask("cudaGetLastError", rt.cudaGetLastError)
    ask("cudaMalloc", lambda: rt.cudaMalloc(4))
    ask_pycuda("afterwards")


@scenario()
def pycudas_errors_are_not_the_runtimes_last_error():
    push_primary_context()
    ok(rt.cudaFree(0))
    ask("mem_alloc", lambda: cuda.mem_alloc(1 << 50))
    ask("cudaGetLastError", rt.cudaGetLastError)


@scenario("nothing", "init", "context", "cudaGetDeviceCount", "cudaMalloc")
def fork_after(first):
    {
        "nothing": list,
        "init": cuda.init,
        "context": push_primary_context,
        "cudaGetDeviceCount": rt.cudaGetDeviceCount,
        "cudaMalloc": lambda: rt.cudaMalloc(4),
    }[first]()
    if child := os.fork():
        os._exit(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
    ask("init", cuda.init)
    ask("Device.count", cuda.Device.count)
    ask("cudaMalloc", lambda: rt.cudaMalloc(4))
    ask("cudaDeviceSynchronize", rt.cudaDeviceSynchronize)
    ask("Context.synchronize", cuda.Context.synchronize)


def run_alone(name):
    return json.loads(subprocess.check_output([sys.executable, __file__, name]))


if __name__ == "__main__":
    if sys.argv[1] == "--record":
        with ThreadPoolExecutor(12) as pool:
            print(json.dumps(dict(zip(scenarios, pool.map(run_alone, scenarios), strict=True)), indent=1))
    else:
        function, words = scenarios[sys.argv[1]]
        function(*words)
        print(json.dumps(answers), flush=True)
        os._exit(0)  # the scenarios leave contexts pushed
