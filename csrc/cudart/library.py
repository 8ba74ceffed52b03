"""libcudart. `Table` in csrc/bridge/generate.py explains each name."""

package = "fakecuda.cudart"
sonames = ["libcudart.so.13"]
headers = [
    "cuda_runtime_api.h",
    "driver_types.h",
    "device_types.h",
    "library_types.h",
    "surface_types.h",
    "texture_types.h",
    "profiler_api.h",
    "fakecuda_references.h",
]
status = "cudaError_t"
failure = "cudaErrorUnknown"
not_started = "cudaErrorInitializationError"
unloaded = "cudaErrorCudartUnloading"
attachment = "find_symbol"
leased = [
    "cudaGetDevice",
    "cudaGetLastError",
    "cudaPeekAtLastError",
    "cudaStreamGetCaptureInfo",
    "cudaStreamIsCapturing",
]
undeclared = [
    "__cudaGetProcAddress",
    "__cudaRegisterHostVar",
    "__cudaRegisterUnifiedTable",
    # The headers of the rest need those of EGL, OpenGL and VDPAU.
    "cudaEGLStreamConsumerAcquireFrame",
    "cudaEGLStreamConsumerConnect",
    "cudaEGLStreamConsumerConnectWithFlags",
    "cudaEGLStreamConsumerDisconnect",
    "cudaEGLStreamConsumerReleaseFrame",
    "cudaEGLStreamProducerConnect",
    "cudaEGLStreamProducerDisconnect",
    "cudaEGLStreamProducerPresentFrame",
    "cudaEGLStreamProducerReturnFrame",
    "cudaEventCreateFromEGLSync",
    "cudaGLGetDevices",
    "cudaGLMapBufferObject",
    "cudaGLMapBufferObjectAsync",
    "cudaGLRegisterBufferObject",
    "cudaGLSetBufferObjectMapFlags",
    "cudaGLSetGLDevice",
    "cudaGLUnmapBufferObject",
    "cudaGLUnmapBufferObjectAsync",
    "cudaGLUnregisterBufferObject",
    "cudaGraphicsEGLRegisterImage",
    "cudaGraphicsGLRegisterBuffer",
    "cudaGraphicsGLRegisterImage",
    "cudaGraphicsResourceGetMappedEglFrame",
    "cudaGraphicsVDPAURegisterOutputSurface",
    "cudaGraphicsVDPAURegisterVideoSurface",
    "cudaVDPAUGetDevice",
    "cudaVDPAUSetVDPAUDevice",
]
