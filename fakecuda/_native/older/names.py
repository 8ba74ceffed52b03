"""What CUDA 13 has removed, and what takes its place."""

from __future__ import annotations

# cudart/_api/properties.py writes the fields in this order.
FIELDS = {
    "clockRate": "cudaDevAttrClockRate",
    "deviceOverlap": "cudaDevAttrGpuOverlap",
    "kernelExecTimeoutEnabled": "cudaDevAttrKernelExecTimeout",
    "computeMode": "cudaDevAttrComputeMode",
    "maxTexture1DLinear": "cudaDevAttrMaxTexture1DLinearWidth",
    "memoryClockRate": "cudaDevAttrMemoryClockRate",
    "singleToDoublePrecisionPerfRatio": "cudaDevAttrSingleToDoublePrecisionPerfRatio",
    "cooperativeMultiDeviceLaunch": "cudaDevAttrCooperativeLaunch",
}
_WITH_EDGE_DATA = (
    "cudaGraphAddDependencies",
    "cudaGraphAddNode",
    "cudaGraphGetEdges",
    "cudaGraphNodeGetDependencies",
    "cudaGraphNodeGetDependentNodes",
    "cudaGraphRemoveDependencies",
    "cudaStreamGetCaptureInfo",
    "cudaStreamUpdateCaptureDependencies",
)
_WITH_LOCATION = ("cudaMemAdvise", "cudaMemPrefetchAsync")
# What CUDA 13's prototype has.
PROTOTYPES = {
    **dict.fromkeys(_WITH_EDGE_DATA, "edge data"),
    **dict.fromkeys(_WITH_LOCATION, "a cudaMemLocation"),
    **dict.fromkeys(("cudaMemcpyBatchAsync", "cudaMemcpy3DBatchAsync"), "no failIdx"),
    "cuCtxCreate": "a CUctxCreateParams",
}
# Those that only have a new name, which a macro gives them.
RENAMED = {
    **{f"{name}_v2": name for name in (*_WITH_EDGE_DATA, *_WITH_LOCATION, "cudaEventElapsedTime")},
    "cudaStreamGetCaptureInfo_v3": "cudaStreamGetCaptureInfo",
    "cudaGetDeviceProperties_v2": "cudaGetDeviceProperties",
    "cudaDevAttrMaxTimelineSemaphoreInteropSupported": "cudaDevAttrTimelineSemaphoreInteropSupported",
    "cudaDevAttrCooperativeMultiDeviceLaunch": "cudaDevAttrReserved96",
}
CALLS = {
    **RENAMED,
    **{f"cudaThread{name}": f"cudaDevice{name}" for name in ("Synchronize", "GetLimit", "SetLimit")},
    **{f"cudaThread{name}": f"cudaDevice{name}" for name in ("GetCacheConfig", "SetCacheConfig")},
    "cudaThreadExit": "cudaDeviceReset",
    "cudaSetDoubleForDevice": "nothing",
    "cudaSetDoubleForHost": "nothing",
}
WARP_FUNCTIONS = {f"__{name}": f"__{name}_sync" for name in "shfl shfl_up shfl_down shfl_xor any all ballot".split()}  # noqa: SIM905
FUNCTION_OBJECTS = {
    "thrust::unary_function": "no base class",
    "thrust::binary_function": "no base class",
    "thrust::identity": "cuda::std::identity",
    "cub::Sum": "cuda::std::plus<>",
    "cub::Min": "cuda::minimum<>",
    "cub::Max": "cuda::maximum<>",
}
HEADERS = {
    **dict.fromkeys(("cuda_texture_types.h", "texture_fetch_functions.h"), "cuda_runtime.h"),
    **dict.fromkeys(("cuda_surface_types.h", "surface_functions.h"), "cuda_runtime.h"),
    **dict.fromkeys(("device_functions.hpp", "math_functions.hpp"), "cuda_runtime.h"),
    **{f"sm_{number}_atomic_functions.h": "cuda_runtime.h" for number in (11, 12)},
    "sm_13_double_functions.h": "cuda_runtime.h",
    **{f"nvToolsExt{part}.h": f"nvtx3/nvToolsExt{part}.h" for part in ("", "Cuda", "CudaRt", "Sync")},
}
