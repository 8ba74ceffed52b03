"""How Python's values become arguments, and results come back. Its argument names the module that it asks."""

import array
import ctypes
import enum
import importlib
import sys

import numpy as np

rt = importlib.import_module(sys.argv[1])
KIND = rt.cudaMemcpyKind
H2D, D2H = KIND.cudaMemcpyHostToDevice, KIND.cudaMemcpyDeviceToHost
device, stream, event = rt.cudaMalloc(64)[1], rt.cudaStreamCreate()[1], rt.cudaEventCreate()[1]
host = np.arange(7, 11, dtype=np.int64)
names = {"np": np, "ctypes": ctypes, "array": array, "rt": rt}


class Index:
    def __init__(self, number):
        self.number = number

    def __index__(self):
        return self.number


class Int:
    def __init__(self, number):
        self.number = number

    def __int__(self):
        return self.number


def described(value):
    if isinstance(value, enum.Enum) or hasattr(type(value), "__members__"):
        return value.name
    if isinstance(value, tuple | list):
        return f"{type(value).__name__}({', '.join(map(described, value))})"
    if type(value) is int and value > 1 << 32:
        return "a large int"
    return repr(value) if type(value).__module__ == "builtins" else f"a {type(value).__name__}"


def uploaded(source):
    """The first four bytes that a copy reads from it."""
    got = np.zeros(1, np.int32)
    rt.cudaMemset(device, 0, 64)
    (status,) = rt.cudaMemcpy(device, source, 4, H2D)
    rt.cudaMemcpy(got, device, 4, D2H)
    return status, int(got[0])


def stored(struct, field, value):
    setattr(struct, field, value)
    return getattr(struct, field)


def pointer_field(value):
    """What a pointer in a struct makes of it."""
    address = stored(rt.cudaPitchedPtr(), "ptr", value)
    return "the host array" if address == host.ctypes.data else int(address)


def ask(template, *values):
    for value in values or [""]:
        expression = template.replace("$", value)
        try:
            answer = described(eval(expression, globals() | names))
        except Exception as error:
            answer = type(error).__name__
        print(f"{expression}: {answer}", flush=True)
        rt.cudaGetLastError()


NUMBERS = ["True", "-1", "1 << 31", "1 << 32", "1 << 64", "1.0", "1.5", "'1'", "None", "np.int64(1)", "np.uint8(1)"]
NUMBERS += [
    "np.float32(1)",
    "np.float64(1)",
    "np.array(1)",
    "np.array([1, 1])",
    "ctypes.c_int(1)",
    "Index(1)",
    "Int(1)",
    "H2D",
]
POINTERS = ["host", "host[1:]", "host[::2]", "host.reshape(2, 2).T", "host.data", "host.ctypes.data", "host.ctypes"]
POINTERS += ["ctypes.c_void_p(host.ctypes.data)", "ctypes.c_int(5)", "(ctypes.c_int * 2)(5, 6)", "b'abcd'", "'abcd'"]
POINTERS += [
    "bytearray(b'abcd')",
    "array.array('i', [5])",
    "np.int32(5)",
    "np.uint64(5)",
    "np.float32(1)",
    "np.array(5)",
]
POINTERS += ["np.float64(0.1)", "None", "0", "False", "1.5", "[1]", "(1,)", "-1", "1 << 64", "Index(host.ctypes.data)"]
POINTERS += ["Int(host.ctypes.data)", "ctypes.byref(ctypes.c_int(5))", "rt.make_cudaPos(5, 6, 7)"]

ask("uploaded($)", *(value for value in POINTERS if value != "-1" and "c_void_p" not in value))
ask("uploaded(ctypes.c_void_p(5))")
ask("uploaded(ctypes.cast(5, ctypes.POINTER(ctypes.c_int)))")
ask("pointer_field($)", *POINTERS)
ask("rt.cudaPointerGetAttributes($)[1].type", "device", "np.uint64(device)", "ctypes.c_void_p(device)", "-1")
ask("rt.cudaPointerGetAttributes($)[1].type", "ctypes.c_uint64(device)", "Index(device)")
ask("rt.cudaMemset(device, 0, $)", *NUMBERS)
ask("rt.cudaMemset(device, $, 4)", *NUMBERS)
ask("rt.cudaStreamCreateWithFlags($)[0]", *NUMBERS)
ask(
    "rt.cudaMemcpy(device, host, 4, $)", "1", "99", "None", "np.int32(1)", "1.0", "rt.cudaLimit.cudaLimitPrintfFifoSize"
)
ask("rt.cudaDeviceGetAttribute($, 0)", "10", "rt.cudaDeviceAttr.cudaDevAttrWarpSize", "rt.cudaDeviceAttr(10)")
ask("rt.cudaGetErrorName($)", "1", "rt.cudaError_t(1)", "None")
ask("rt.cudaStreamQuery($)", "stream", "int(stream)", "None", "0", "False", "0.0", "'0'", "np.uint64(int(stream))")
ask("rt.cudaStreamQuery($)", "Index(int(stream))", "Int(int(stream))", "ctypes.c_void_p(int(stream))", "1 << 64", "[]")
ask("rt.cudaStreamQuery($)", "rt.cudaStream_t(0)", "rt.cudaStreamPerThread", "rt.cudaStream_t(rt.cudaStreamLegacy)")
ask("rt.cudaEventQuery($)", "event", "int(event)", "None", "0")
ask("rt.cudaMemcpy3D($)", "None", "0", "rt.cudaMemcpy3DParms()", "rt.cudaExtent()")
ask("rt.cudaMalloc3D($)[0]", "None", "(1, 1, 1)", "rt.cudaPos()")
ask("rt.cudaDeviceGetByPCIBusId($)", "b'nonsense'", "'nonsense'", "bytearray(b'nonsense')", "None", "5")
ask("stored(rt.cudaExtent(), 'width', $)", *NUMBERS)
ask("stored(rt.cudaChannelFormatDesc(), 'x', $)", *NUMBERS)
ask("stored(rt.cudaTextureDesc(), 'mipmapLevelBias', $)", "1", "0.5", "np.float32(2)", "'1'", "None", "1e99")
ask("stored(rt.cudaMemcpy3DParms(), 'kind', $)", "H2D", "1", "99", "None")
ask("stored(rt.cudaMemcpy3DParms(), 'srcArray', $)", "None", "0", "5", "rt.cudaArray_t(5)", "'a'")
ask("stored(rt.cudaMemcpy3DParms(), 'extent', $)", "rt.cudaExtent()", "rt.cudaPos()", "None", "(1, 2, 3)")
ask("stored(rt.cudaTextureDesc(), 'borderColor', $)", "[1, 2, 3, 4]", "(1, 2, 3, 4)", "[1]", "[1] * 5", "None")
ask("stored(rt.cudaTextureDesc(), 'addressMode', $)", "[rt.cudaTextureAddressMode(1)] * 3", "[1, 1, 1]")
ask("stored(rt.cudaDeviceProp(), 'name', $)", "b'abc'", "'abc'", "b'a' * 300")
ask("stored(rt.cudaExtent(), 'nonsense', 1)")
ask("rt.cudaMemcpy3DParms().$", "kind", "srcArray", "srcPtr.ptr", "extent", "extent.width")
ask("rt.dim3().x")
ask("$", "rt.cudaMalloc(1 << 60)", "rt.cudaMallocPitch(1 << 30, 1 << 30)", "rt.cudaStreamCreateWithFlags(8)")
ask("$", "rt.cudaGetDeviceProperties(99)", "rt.cudaDeviceGetPCIBusId(32, 99)", "rt.cudaEventElapsedTime(event, event)")
ask("$", "rt.cudaMalloc(0)", "rt.cudaMalloc(4)", "rt.cudaMallocHost(4)", "rt.cudaMalloc(size=4)", "rt.cudaMalloc()")
ask("$", "rt.cudaMalloc(4, 4)", "rt.cudaGetDevice()", "rt.cudaGetLastError()", "rt.cudaDeviceCanAccessPeer(0, 0)")
ask("$", "rt.cudaDeviceGetStreamPriorityRange()", "rt.cudaDeviceGetCacheConfig()", "rt.cudaStreamCreate()")
ask("$", "len(rt.cudaDeviceGetPCIBusId(32, 0)[1])", "rt.cudaDeviceGetPCIBusId(16, 0)[1][12:]")
ask(
    "$", "rt.cudaGetErrorString(rt.cudaError_t(2))", "rt.cudaCreateChannelDesc(8, 0, 0, 0, rt.cudaChannelFormatKind(0))"
)
ask("$", "rt.cudaStreamGetAttribute(stream, rt.cudaStreamAttrID.cudaLaunchAttributePriority)[1].priority")
ask("$", "rt.cudaPointerGetAttributes(device)[1].hostPointer", "rt.cudaDeviceGetDefaultMemPool(0)")
ask("$", "rt.cudaError_t.cudaSuccess == 0", "bool(rt.cudaError_t.cudaSuccess)", "rt.cudaError_t(2).value")
ask("$", "stream == rt.cudaStream_t(int(stream))", "stream == int(stream)", "bool(rt.cudaStream_t(0))")
ask("$", "isinstance(stream, int)", "len({stream, rt.cudaStream_t(int(stream))})", "repr(rt.cudaStream_t(16))")
ask("$", "stream + 0", "hex(rt.cudaStream_t(16))", "int(rt.cudaStream_t())", "rt.cudaStream_t(-1)")
ask("$", "rt.cudaStreamNonBlocking", "rt.cudaStreamLegacy", "rt.cudaCpuDeviceId", "rt.cudaHostAllocMapped")
