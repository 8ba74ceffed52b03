"""Our functions for CuPy's module `runtime`, with its names and C signatures. Each calls our cudart."""

import sys
import threading

from cpython.ref cimport Py_DECREF, Py_INCREF
from libc.stdint cimport intptr_t, uintmax_t
from libc.string cimport memcpy as copy_bytes

from fakecuda import cudart
from fakecuda._clients.cupy_arrays import properties

# cudaResourceDesc is cut to CUDA 12's size. CUDA 13 added only fields that CuPy does not have.
cdef extern from *:
    """
    typedef int cudaMemcpyKind;
    typedef struct { int fields[5]; } cudaChannelFormatDesc;
    typedef struct { size_t fields[8]; } cudaResourceDesc;
    typedef struct { int fields[18]; } cudaTextureDesc;
    typedef struct { size_t width, height, depth; } cudaExtent;
    typedef struct { size_t x, y, z; } cudaPos;
    typedef struct { size_t ptr, pitch, xsize, ysize; } cudaPitchedPtr;
    """
    ctypedef int cudaMemcpyKind
    ctypedef struct cudaChannelFormatDesc:
        pass
    ctypedef struct cudaResourceDesc:
        pass
    ctypedef struct cudaTextureDesc:
        pass
    ctypedef struct cudaExtent:
        size_t width, height, depth
    ctypedef struct cudaPos:
        size_t x, y, z
    ctypedef struct cudaPitchedPtr:
        size_t ptr, pitch, xsize, ysize

cdef enum:
    ON_DEVICE = 1  # cudaMemLocationTypeDevice
    ON_HOST = 2
    CPU_DEVICE = -1
    PEER_ACCESS_ALREADY_ENABLED = 704
    CAPTURE_INVALIDATED = 2

cdef object theirs = None
cdef int build_version = 0
cdef object is_finalizing = sys.is_finalizing
cdef object this_thread = threading.local()


def attach(module, int version):
    """`module` has CuPy's classes, and `version` is that of the CUDA that it was built for."""
    global theirs, build_version
    theirs, build_version = module, version


cpdef api check_status(int status):
    if status:
        cudart.cudaGetLastError()
        raise theirs.CUDARuntimeError(status)


cdef checked(tuple answer):
    check_status(answer[0])
    return answer[1] if len(answer) == 2 else answer[1:] or None


cdef release(str name, tuple arguments):
    """CuPy's destructors still call these when Python has taken our modules apart."""
    if not is_finalizing():
        checked(getattr(cudart, name)(*arguments))


cdef copy_out(void *destination, size_t size, struct):
    copy_bytes(destination, <void *><uintmax_t>struct.getPtr(), size)


# Versions and devices

cpdef api int driverGetVersion() except? -1:
    return checked(cudart.cudaDriverGetVersion())


cpdef api int runtimeGetVersion() except? -1:
    return build_version


cpdef api int _getCUDAMajorVersion() except? -1:
    return build_version // 1000


def _getLocalRuntimeVersion():
    return checked(cudart.cudaRuntimeGetVersion())


cpdef api int getDevice() except? -1:
    return 0 if is_finalizing() else checked(cudart.cudaGetDevice())


cpdef api setDevice(int device):
    release("cudaSetDevice", (device,))


cpdef api int getDeviceCount() except? -1:
    return checked(cudart.cudaGetDeviceCount())


cpdef api int deviceGetAttribute(int attrib, int device) except? -1:
    return checked(cudart.cudaDeviceGetAttribute(attrib, device))


cpdef api getDeviceProperties(int device):
    return properties.as_dict(checked(cudart.cudaGetDeviceProperties(device)), device)


cpdef api int deviceGetByPCIBusId(str pci_bus_id) except? -1:
    return checked(cudart.cudaDeviceGetByPCIBusId(pci_bus_id.encode("ascii")))


cpdef api str deviceGetPCIBusId(int device):
    return checked(cudart.cudaDeviceGetPCIBusId(13, device)).partition(b"\0")[0].decode()


cpdef api deviceSynchronize():
    checked(cudart.cudaDeviceSynchronize())


cpdef api int deviceCanAccessPeer(int device, int peerDevice) except? -1:
    return checked(cudart.cudaDeviceCanAccessPeer(device, peerDevice))


cpdef api deviceEnablePeerAccess(int peerDevice):
    checked(cudart.cudaDeviceEnablePeerAccess(peerDevice, 0))


def deviceDisablePeerAccess(int peerDevice):
    checked(cudart.cudaDeviceDisablePeerAccess(peerDevice))


cpdef api _deviceEnsurePeerAccess(int peerDevice):
    answer = cudart.cudaDeviceEnablePeerAccess(peerDevice, 0)
    if answer[0] == PEER_ACCESS_ALREADY_ENABLED:
        cudart.cudaGetLastError()
    else:
        checked(answer)


cpdef api size_t deviceGetLimit(int limit) except? -1:
    return checked(cudart.cudaDeviceGetLimit(limit))


cpdef api deviceSetLimit(int limit, size_t value):
    checked(cudart.cudaDeviceSetLimit(limit, value))


cdef api _ensure_context():
    """The driver's calls need a current context, which a thread gets from its first call that uses the device."""
    devices, device = this_thread.__dict__, getDevice()
    if device not in devices:
        devices[device] = memGetInfo()


cpdef api profilerStart():
    checked(cudart.cudaProfilerStart())


cpdef api profilerStop():
    checked(cudart.cudaProfilerStop())


# Allocations

cpdef api intptr_t malloc(size_t size) except? 0:
    return checked(cudart.cudaMalloc(size))


cpdef intptr_t mallocManaged(size_t size, unsigned int flags=1) except? 0:
    return checked(cudart.cudaMallocManaged(size, flags))


cpdef api intptr_t mallocAsync(size_t size, intptr_t stream) except? 0:
    return checked(cudart.cudaMallocAsync(size, stream))


cpdef api intptr_t mallocFromPoolAsync(size_t size, intptr_t pool, intptr_t stream) except? 0:
    return checked(cudart.cudaMallocFromPoolAsync(size, pool, stream))


cpdef api intptr_t hostAlloc(size_t size, unsigned int flags) except? 0:
    return checked(cudart.cudaHostAlloc(size, flags))


cpdef api hostRegister(intptr_t ptr, size_t size, unsigned int flags):
    checked(cudart.cudaHostRegister(ptr, size, flags))


cpdef api hostUnregister(intptr_t ptr):
    release("cudaHostUnregister", (ptr,))


cpdef api free(intptr_t ptr):
    release("cudaFree", (ptr,))


cpdef api freeHost(intptr_t ptr):
    release("cudaFreeHost", (ptr,))


cpdef api freeAsync(intptr_t ptr, intptr_t stream):
    release("cudaFreeAsync", (ptr, stream))


cpdef api memGetInfo():
    return checked(cudart.cudaMemGetInfo())


cdef location_of(int device):
    """The wheels for CUDA 13 take every number for a device's."""
    kind = ON_HOST if device == CPU_DEVICE and build_version < 13000 else ON_DEVICE
    return cudart.cudaMemLocation(type=kind, id=device)


cpdef api memPrefetchAsync(intptr_t devPtr, size_t count, int dstDevice, intptr_t stream):
    checked(cudart.cudaMemPrefetchAsync(devPtr, count, location_of(dstDevice), 0, stream))


cpdef api memAdvise(intptr_t devPtr, size_t count, int advice, int device):
    checked(cudart.cudaMemAdvise(devPtr, count, advice, location_of(device)))


cpdef api pointerGetAttributes(intptr_t ptr):
    found = checked(cudart.cudaPointerGetAttributes(ptr))
    return theirs.PointerAttributes(found.device, found.devicePointer, found.hostPointer, found.type)


cpdef api int pointerGetMemoryType(intptr_t ptr) except -1:
    return checked(cudart.cudaPointerGetAttributes(ptr)).type


# The driver's pools

cpdef api intptr_t deviceGetDefaultMemPool(int device) except? 0:
    return checked(cudart.cudaDeviceGetDefaultMemPool(device))


cpdef api intptr_t deviceGetMemPool(int device) except? 0:
    return checked(cudart.cudaDeviceGetMemPool(device))


cpdef api deviceSetMemPool(int device, intptr_t pool):
    checked(cudart.cudaDeviceSetMemPool(device, pool))


cpdef api intptr_t memPoolCreate(props) except? 0:
    kind, device, handles, place = props.__reduce__()[1][2]  # its fields are private, and are pickled sorted by name
    location = cudart.cudaMemLocation(type=place, id=device)
    wanted = cudart.cudaMemPoolProps(allocType=kind, handleTypes=handles, location=location)
    return checked(cudart.cudaMemPoolCreate(wanted))


cpdef api memPoolDestroy(intptr_t pool):
    release("cudaMemPoolDestroy", (pool,))


cpdef api memPoolTrimTo(intptr_t pool, size_t size):
    checked(cudart.cudaMemPoolTrimTo(pool, size))


cpdef api memPoolGetAttribute(intptr_t pool, int attr):
    return int(checked(cudart.cudaMemPoolGetAttribute(pool, attr)))


cpdef api memPoolSetAttribute(intptr_t pool, int attr, value):
    checked(cudart.cudaMemPoolSetAttribute(pool, attr, value))


# Between processes

cdef handle_bytes(struct):
    return bytes(memoryview(struct))


def ipcGetMemHandle(intptr_t devPtr):
    return handle_bytes(checked(cudart.cudaIpcGetMemHandle(devPtr)))


def ipcOpenMemHandle(bytes handle, unsigned int flags=1):
    return int(checked(cudart.cudaIpcOpenMemHandle(cudart.cudaIpcMemHandle_t.from_buffer_copy(handle), flags)))


def ipcCloseMemHandle(intptr_t devPtr):
    release("cudaIpcCloseMemHandle", (devPtr,))


def ipcGetEventHandle(intptr_t event):
    return handle_bytes(checked(cudart.cudaIpcGetEventHandle(event)))


def ipcOpenEventHandle(bytes handle):
    return int(checked(cudart.cudaIpcOpenEventHandle(cudart.cudaIpcEventHandle_t.from_buffer_copy(handle))))


# Copies

cpdef api memcpy(intptr_t dst, intptr_t src, size_t size, int kind):
    checked(cudart.cudaMemcpy(dst, src, size, kind))


cpdef api memcpyAsync(intptr_t dst, intptr_t src, size_t size, int kind, intptr_t stream):
    checked(cudart.cudaMemcpyAsync(dst, src, size, kind, stream))


cpdef api memcpyPeer(intptr_t dst, int dstDevice, intptr_t src, int srcDevice, size_t size):
    checked(cudart.cudaMemcpyPeer(dst, dstDevice, src, srcDevice, size))


cpdef api memcpyPeerAsync(intptr_t dst, int dstDevice, intptr_t src, int srcDevice, size_t size, intptr_t stream):
    checked(cudart.cudaMemcpyPeerAsync(dst, dstDevice, src, srcDevice, size, stream))


cpdef api memcpy2D(
    intptr_t dst, size_t dpitch, intptr_t src, size_t spitch, size_t width, size_t height, cudaMemcpyKind kind
):
    checked(cudart.cudaMemcpy2D(dst, dpitch, src, spitch, width, height, kind))


cpdef api memcpy2DAsync(
    intptr_t dst, size_t dpitch, intptr_t src, size_t spitch, size_t width, size_t height, cudaMemcpyKind kind,
    intptr_t stream,
):
    checked(cudart.cudaMemcpy2DAsync(dst, dpitch, src, spitch, width, height, kind, stream))


cpdef api memcpy2DFromArray(
    intptr_t dst, size_t dpitch, intptr_t src, size_t wOffset, size_t hOffset, size_t width, size_t height, int kind
):
    checked(cudart.cudaMemcpy2DFromArray(dst, dpitch, src, wOffset, hOffset, width, height, kind))


cpdef api memcpy2DFromArrayAsync(
    intptr_t dst, size_t dpitch, intptr_t src, size_t wOffset, size_t hOffset, size_t width, size_t height, int kind,
    intptr_t stream,
):
    checked(cudart.cudaMemcpy2DFromArrayAsync(dst, dpitch, src, wOffset, hOffset, width, height, kind, stream))


cpdef api memcpy2DToArray(
    intptr_t dst, size_t wOffset, size_t hOffset, intptr_t src, size_t spitch, size_t width, size_t height, int kind
):
    checked(cudart.cudaMemcpy2DToArray(dst, wOffset, hOffset, src, spitch, width, height, kind))


cpdef api memcpy2DToArrayAsync(
    intptr_t dst, size_t wOffset, size_t hOffset, intptr_t src, size_t spitch, size_t width, size_t height, int kind,
    intptr_t stream,
):
    checked(cudart.cudaMemcpy2DToArrayAsync(dst, wOffset, hOffset, src, spitch, width, height, kind, stream))


cpdef api memcpy3D(intptr_t Memcpy3DParmsPtr):
    checked(cudart.cudaMemcpy3D(cudart.cudaMemcpy3DParms(Memcpy3DParmsPtr)))


cpdef api memcpy3DAsync(intptr_t Memcpy3DParmsPtr, intptr_t stream):
    checked(cudart.cudaMemcpy3DAsync(cudart.cudaMemcpy3DParms(Memcpy3DParmsPtr), stream))


cpdef api memset(intptr_t ptr, int value, size_t size):
    checked(cudart.cudaMemset(ptr, value, size))


cpdef api memsetAsync(intptr_t ptr, int value, size_t size, intptr_t stream):
    checked(cudart.cudaMemsetAsync(ptr, value, size, stream))


# Streams and events

cpdef api intptr_t streamCreate() except? 0:
    return checked(cudart.cudaStreamCreate())


cpdef api intptr_t streamCreateWithFlags(unsigned int flags) except? 0:
    return checked(cudart.cudaStreamCreateWithFlags(flags))


cpdef api intptr_t streamCreateWithPriority(unsigned int flags, int priority) except? 0:
    return checked(cudart.cudaStreamCreateWithPriority(flags, priority))


cpdef api unsigned int streamGetFlags(intptr_t stream) except? 0:
    return checked(cudart.cudaStreamGetFlags(stream))


cpdef api int streamGetPriority(intptr_t stream) except? 0:
    return checked(cudart.cudaStreamGetPriority(stream))


cpdef api streamDestroy(intptr_t stream):
    release("cudaStreamDestroy", (stream,))


cpdef api streamSynchronize(intptr_t stream):
    checked(cudart.cudaStreamSynchronize(stream))


cpdef api streamQuery(intptr_t stream):
    return int(cudart.cudaStreamQuery(stream)[0])


cpdef streamWaitEvent(intptr_t stream, intptr_t event, unsigned int flags=0):
    checked(cudart.cudaStreamWaitEvent(stream, event, flags))


cdef void run_callback(intptr_t stream, int status, void *call) noexcept with gil:
    function, argument = <tuple>call
    Py_DECREF(<tuple>call)
    function(stream, status, argument)


cdef void run_host_function(void *call) noexcept with gil:
    function, argument = <tuple>call
    function(argument)


cdef void run_host_function_once(void *call) noexcept with gil:
    run_host_function(call)
    Py_DECREF(<tuple>call)


cpdef streamAddCallback(intptr_t stream, callback, intptr_t arg, unsigned int flags=0):
    call = callback, arg
    Py_INCREF(call)
    checked(cudart.cudaStreamAddCallback(stream, <intptr_t>&run_callback, <intptr_t><void *>call, flags))


cpdef api launchHostFunc(intptr_t stream, callback, intptr_t arg):
    call = callback, arg
    Py_INCREF(call)
    # A graph may call it any number of times.
    runner = <intptr_t>&run_host_function if streamIsCapturing(stream) else <intptr_t>&run_host_function_once
    checked(cudart.cudaLaunchHostFunc(stream, runner, <intptr_t><void *>call))


cpdef api _launchHostFuncUnmanaged(intptr_t stream, tuple func_arg):
    checked(cudart.cudaLaunchHostFunc(stream, <intptr_t>&run_host_function, <intptr_t><void *>func_arg))


cpdef api intptr_t eventCreate() except? 0:
    return checked(cudart.cudaEventCreate())


cpdef api intptr_t eventCreateWithFlags(unsigned int flags) except? 0:
    return checked(cudart.cudaEventCreateWithFlags(flags))


cpdef api eventDestroy(intptr_t event):
    release("cudaEventDestroy", (event,))


cpdef api float eventElapsedTime(intptr_t start, intptr_t end) except? 0:
    return checked(cudart.cudaEventElapsedTime(start, end))


cpdef api eventQuery(intptr_t event):
    return int(cudart.cudaEventQuery(event)[0])


cpdef api eventRecord(intptr_t event, intptr_t stream):
    checked(cudart.cudaEventRecord(event, stream))


cpdef api eventSynchronize(intptr_t event):
    checked(cudart.cudaEventSynchronize(event))


# Graphs

cpdef streamBeginCapture(intptr_t stream, int mode=2):
    checked(cudart.cudaStreamBeginCapture(stream, mode))


cpdef api intptr_t streamEndCapture(intptr_t stream) except? 0:
    return checked(cudart.cudaStreamEndCapture(stream))


cpdef api bint streamIsCapturing(intptr_t stream) except *:
    status = checked(cudart.cudaStreamIsCapturing(stream))
    if status == CAPTURE_INVALIDATED:
        raise RuntimeError("an error has invalidated the stream's capture")
    return status


cpdef api intptr_t graphInstantiate(intptr_t graph) except? 0:
    return checked(cudart.cudaGraphInstantiate(graph, 0))


cpdef api graphLaunch(intptr_t graphExec, intptr_t stream):
    checked(cudart.cudaGraphLaunch(graphExec, stream))


cpdef api graphUpload(intptr_t graphExec, intptr_t stream):
    checked(cudart.cudaGraphUpload(graphExec, stream))


cpdef api graphDebugDotPrint(intptr_t graph, str path, unsigned int flags):
    checked(cudart.cudaGraphDebugDotPrint(graph, path.encode(), flags))


cpdef api graphDestroy(intptr_t graph):
    release("cudaGraphDestroy", (graph,))


cpdef api graphExecDestroy(intptr_t graphExec):
    release("cudaGraphExecDestroy", (graphExec,))


# CUDA arrays, textures and surfaces

cpdef intptr_t mallocArray(intptr_t descPtr, size_t width, size_t height, unsigned int flags=0) except? 0:
    return checked(cudart.cudaMallocArray(cudart.cudaChannelFormatDesc(descPtr), width, height, flags))


cpdef intptr_t malloc3DArray(
    intptr_t descPtr, size_t width, size_t height, size_t depth, unsigned int flags=0
) except? 0:
    extent = cudart.make_cudaExtent(width, height, depth)
    return checked(cudart.cudaMalloc3DArray(cudart.cudaChannelFormatDesc(descPtr), extent, flags))


cpdef api freeArray(intptr_t ptr):
    release("cudaFreeArray", (ptr,))


cdef resource_at(intptr_t address):
    resource = cudart.cudaResourceDesc()
    if address:
        copy_bytes(<void *><uintmax_t>resource.getPtr(), <void *>address, sizeof(cudaResourceDesc))
    return resource


cpdef api uintmax_t createTextureObject(intptr_t ResDescPtr, intptr_t TexDescPtr) except? 0:
    return checked(cudart.cudaCreateTextureObject(resource_at(ResDescPtr), cudart.cudaTextureDesc(TexDescPtr), None))


cpdef api destroyTextureObject(uintmax_t texObject):
    release("cudaDestroyTextureObject", (texObject,))


cpdef api uintmax_t createSurfaceObject(intptr_t ResDescPtr) except? 0:
    return checked(cudart.cudaCreateSurfaceObject(resource_at(ResDescPtr)))


cpdef api destroySurfaceObject(uintmax_t surfObject):
    release("cudaDestroySurfaceObject", (surfObject,))


cdef api cudaChannelFormatDesc getChannelDesc(intptr_t array) except *:
    cdef cudaChannelFormatDesc found
    copy_out(&found, sizeof(found), checked(cudart.cudaGetChannelDesc(array)))
    return found


cdef api cudaResourceDesc getTextureObjectResourceDesc(uintmax_t texture) except *:
    cdef cudaResourceDesc found
    copy_out(&found, sizeof(found), checked(cudart.cudaGetTextureObjectResourceDesc(texture)))
    return found


cdef api cudaTextureDesc getTextureObjectTextureDesc(uintmax_t texture) except *:
    cdef cudaTextureDesc found
    copy_out(&found, sizeof(found), checked(cudart.cudaGetTextureObjectTextureDesc(texture)))
    return found


cdef api cudaExtent make_Extent(size_t width, size_t height, size_t depth) except *:
    return cudaExtent(width, height, depth)


cdef api cudaPos make_Pos(size_t x, size_t y, size_t z) except *:
    return cudaPos(x, y, z)


cdef api cudaPitchedPtr make_PitchedPtr(intptr_t address, size_t pitch, size_t width, size_t height) except *:
    return cudaPitchedPtr(address, pitch, width, height)
