"""libcuda. `Table` in csrc/bridge/generate.py explains each name."""

package = "fakecuda.libcuda"
sonames = ["libcuda.so.1", "libcuda.so"]
headers = ["cuda.h", "cudaGL.h", "more_cuda.h"]
status = "CUresult"
failure = "CUDA_ERROR_UNKNOWN"
not_started = "CUDA_ERROR_NOT_INITIALIZED"
unloaded = "CUDA_ERROR_DEINITIALIZED"
is_versioned = False
attachment = "own_symbol"
versions = ["cudaTypedefs.h", "cudaGLTypedefs.h", "cudaProfilerTypedefs.h"]
# The headers of these need those of EGL and VDPAU.
undeclared_versions = ["cudaEGLTypedefs.h", "cudaVDPAUTypedefs.h"]
leased = [
    "cuCtxGetCurrent",
    "cuCtxGetDevice",
    "cuDevicePrimaryCtxGetState",
    "cuStreamGetCaptureInfo",
    "cuStreamIsCapturing",
]
# Clients give things back from finalisers and destructors, which can run after the runtime has ended.
after_exit = {
    r"cu\w*(Destroy|Free|FreeHost|FreeAsync|Unload|Release(_v1)?|Unregister|Unmap|CloseMemHandle)": "CUDA_SUCCESS",
    r"cu(CtxPushCurrent|CtxSetCurrent|CtxDetach|(Ctx|Stream|Event)Synchronize(_v2)?)": "CUDA_SUCCESS",
    "cuCtxPopCurrent": "no_context(a0)",
    "cuGetErrorName": "last_words(a0, a1, 0)",
    "cuGetErrorString": "last_words(a0, a1, 1)",
}
