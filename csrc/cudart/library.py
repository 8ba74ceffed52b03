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
    "cuda_gl_interop.h",
    "profiler_api.h",
    "fakecuda_references.h",
]
status = "cudaError_t"
failure = "cudaErrorUnknown"
not_started = "cudaErrorInitializationError"
unloaded = "cudaErrorCudartUnloading"
after_exit = {"cudaGraph(Exec)?Destroy": "cudaSuccess"}  # PyTorch warns if they fail as Python ends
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
    # The headers of the rest need those of EGL and VDPAU.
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
    "cudaGraphicsEGLRegisterImage",
    "cudaGraphicsResourceGetMappedEglFrame",
    "cudaGraphicsVDPAURegisterOutputSurface",
    "cudaGraphicsVDPAURegisterVideoSurface",
    "cudaVDPAUGetDevice",
    "cudaVDPAUSetVDPAUDevice",
]
