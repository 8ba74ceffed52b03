"""A kernel's attributes and occupancy."""

from __future__ import annotations

import ctypes
from typing import Any

from fakecuda import _runtime as rt
from fakecuda._abi import OptionalOutput, needs
from fakecuda._cuda_abi.checks import check_flags, check_member
from fakecuda._runtime.context.current import context_on
from fakecuda._runtime.errors import Code, CudaError
from fakecuda.cudart import _contexts, _images
from fakecuda.cudart._library import api
from fakecuda.cudart._types import types

# In the order of rt.KernelAttribute.
_FIELDS = (
    "maxThreadsPerBlock",
    "sharedSizeBytes",
    "constSizeBytes",
    "localSizeBytes",
    "numRegs",
    "ptxVersion",
    "binaryVersion",
    "cacheModeCA",
    "maxDynamicSharedSizeBytes",
    "preferredShmemCarveout",
    "clusterDimMustBeSet",
    "requiredClusterWidth",
    "requiredClusterHeight",
    "requiredClusterDepth",
    "nonPortableClusterSizeAllowed",
    "clusterSchedulingPolicyPreference",
)


def _kernel(function: int) -> rt.Kernel:
    return _images.find_kernel(function, _contexts.usable_context())


@api
def cudaGetKernel(entryFuncAddr: int) -> int:
    """This and cudaGetFuncBySymbol give handles that the driver API takes too."""
    symbol, context = _images.kernel_symbol(entryFuncAddr), _contexts.usable_context()
    return symbol.library.kernel(symbol.kernel(context).name, context).handle


@api
def cudaGetFuncBySymbol(symbolPtr: int) -> OptionalOutput:
    return _images.kernel_symbol(symbolPtr).kernel(_contexts.usable_context()).handle


@api
def cudaFuncGetName(func: int) -> bytes:
    return _kernel(func).name.encode()


@api
@needs("paramOffset")
def cudaFuncGetParamInfo(func: int, paramIndex: int) -> tuple[int, int]:
    return _kernel(func).parameter(paramIndex)


@api
def cudaFuncGetAttributes(func: int) -> Any:
    kernel = _kernel(func)
    return types.cudaFuncAttributes(**{field: kernel.attribute(number) for number, field in enumerate(_FIELDS)})


@api
def cudaFuncSetAttribute(func: int, attr: int, value: int) -> None:
    _kernel(func).set_attribute(attr, value)


@api
def cudaKernelSetAttributeForDevice(kernel: int, attr: int, value: int, device: int) -> None:
    context = context_on(rt.device(device))
    if not kernel:
        raise CudaError(Code.INVALID_HANDLE, "the kernel is null")
    _images.find_kernel(kernel, context).set_attribute(attr, value)


@api
def cudaFuncSetCacheConfig(func: int, cacheConfig: int) -> None:
    _kernel(func).set_cache_config(cacheConfig)


@api
def cudaFuncSetSharedMemConfig(func: int, config: int) -> None:
    _kernel(func)
    check_member(config, types.cudaSharedMemConfig)


@api
def cudaOccupancyMaxActiveBlocksPerMultiprocessor(func: int, blockSize: int, dynamicSMemSize: int) -> int:
    return _kernel(func).occupancy(blockSize, ctypes.c_int(dynamicSMemSize).value).blocks  # the driver takes an int


@api
def cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(
    func: int, blockSize: int, dynamicSMemSize: int, flags: int
) -> int:
    check_flags(flags, types.cudaOccupancyDisableCachingOverride)
    return cudaOccupancyMaxActiveBlocksPerMultiprocessor(func, blockSize, dynamicSMemSize)


@api
def cudaOccupancyAvailableDynamicSMemPerBlock(func: int, numBlocks: int, blockSize: int) -> int:
    return _kernel(func).available_dynamic_shared(numBlocks, blockSize)
