"""libcudart of CUDA 12. `Table` in csrc/bridge/generate.py explains each name.

A function is here under CUDA 13's symbol only if its prototype and all its structs are the same in both, which
tests/cudart/cuda12/ checks. adapters.c has the others.
"""

extends = "cudart"
package = "fakecuda.cudart._cuda12"
sonames = ["libcudart.so.12"]

_SECOND_VERSIONS = """
    cudaGraphAddDependencies cudaGraphAddNode cudaGraphGetEdges cudaGraphNodeGetDependencies
    cudaGraphNodeGetDependentNodes cudaGraphRemoveDependencies cudaStreamUpdateCaptureDependencies
    cudaMemAdvise cudaMemPrefetchAsync cudaEventElapsedTime
    cudaSignalExternalSemaphoresAsync cudaWaitExternalSemaphoresAsync
"""
_ADAPTED = """
    cudaGetDeviceProperties cudaPointerGetAttributes cudaMemcpyBatchAsync cudaMemcpy3DBatchAsync
    cudaCreateTextureObject cudaGetTextureObjectResourceDesc cudaGetTextureObjectResourceViewDesc
    cudaCreateSurfaceObject cudaGetSurfaceObjectResourceDesc cudaChooseDevice
"""
_NOT_IN_CUDA_12 = """
    cudaDeviceGetHostAtomicCapabilities cudaDeviceGetP2PAtomicCapabilities
    cudaMemPrefetchBatchAsync cudaMemDiscardBatchAsync cudaMemDiscardAndPrefetchBatchAsync
    cudaMemGetDefaultMemPool cudaMemGetMemPool cudaMemSetMemPool
    cudaLogsRegisterCallback cudaLogsUnregisterCallback cudaLogsCurrent cudaLogsDumpToFile cudaLogsDumpToMemory
"""
symbols = {
    **{name: f"{name}_v2" for name in _SECOND_VERSIONS.split()},
    **{name: f"hidden_{name}" for name in (_ADAPTED + _NOT_IN_CUDA_12).split()},
    "cudaStreamGetCaptureInfo": "cudaStreamGetCaptureInfo_v3",
}
undeclared = [
    "cudaLaunchCooperativeKernelMultiDevice",
    "cudaSignalExternalSemaphoresAsync",
    "cudaSignalExternalSemaphoresAsync_ptsz",
    "cudaWaitExternalSemaphoresAsync",
    "cudaWaitExternalSemaphoresAsync_ptsz",
]
