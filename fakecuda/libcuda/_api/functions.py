"""A kernel's attributes and occupancy."""

from __future__ import annotations

import ctypes

from fakecuda import _runtime as rt
from fakecuda._abi import needs
from fakecuda._cuda_abi.checks import check_flags, check_member
from fakecuda._runtime import CudaError, invalid_value
from fakecuda.libcuda._handles import find_function, loaded_function
from fakecuda.libcuda._library import api
from fakecuda.libcuda._types import types

_DISABLE_CACHING_OVERRIDE = 1
_SharedBytes = ctypes.CFUNCTYPE(ctypes.c_size_t, ctypes.c_int)


@api
def cuFuncGetAttribute(attrib: int, hfunc: int) -> int:
    return loaded_function(hfunc).attribute(attrib)


@api
def cuFuncSetAttribute(hfunc: int, attrib: int, value: int) -> None:
    loaded_function(hfunc).set_attribute(attrib, value)


@api
def cuFuncSetCacheConfig(hfunc: int, config: int) -> None:
    loaded_function(hfunc).set_cache_config(config)


@api
def cuFuncSetSharedMemConfig(hfunc: int, config: int) -> None:
    loaded_function(hfunc)
    check_member(config, types.CUsharedconfig)


@api
def cuFuncGetModule(hfunc: int) -> int:
    return loaded_function(hfunc).module.handle


@api
def cuFuncGetName(hfunc: int) -> bytes:
    if not hfunc:
        raise invalid_value("hfunc is null")
    return loaded_function(hfunc).name.encode()


def parameter_info(kernel: rt.Kernel, index: int) -> tuple[int, int]:
    try:
        return kernel.parameter(index)
    except CudaError as error:
        raise CudaError(error.code) from None  # no explanation: it is how libraries count the parameters


@api
@needs("paramOffset")
def cuFuncGetParamInfo(func: int, paramIndex: int) -> tuple[int, int]:
    return parameter_info(loaded_function(func), paramIndex)


@api
def cuFuncIsLoaded(function: int) -> int:
    """A function has no handle here until it is loaded."""
    loaded_function(function)
    return int(types.CUfunctionLoadingState.CU_FUNCTION_LOADING_STATE_LOADED)


@api
def cuFuncLoad(function: int) -> None:
    loaded_function(function)


@api
def cuOccupancyMaxActiveBlocksPerMultiprocessor(func: int, blockSize: int, dynamicSMemSize: int) -> int:
    return find_function(func).occupancy(blockSize, ctypes.c_int(dynamicSMemSize).value).blocks  # as the driver cuts it


@api
def cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(
    func: int, blockSize: int, dynamicSMemSize: int, flags: int
) -> int:
    check_flags(flags, _DISABLE_CACHING_OVERRIDE)
    return cuOccupancyMaxActiveBlocksPerMultiprocessor(func, blockSize, dynamicSMemSize)


@api
def cuOccupancyAvailableDynamicSMemPerBlock(func: int, numBlocks: int, blockSize: int) -> int:
    return find_function(func).available_dynamic_shared(numBlocks, blockSize)


@api
@needs("minGridSize")
@needs("blockSize")
def cuOccupancyMaxPotentialBlockSize(
    func: int, blockSizeToDynamicSMemSize: int, dynamicSMemSize: int, blockSizeLimit: int
) -> tuple[int, int]:
    shared_bytes = _SharedBytes(blockSizeToDynamicSMemSize) if blockSizeToDynamicSMemSize else lambda _: dynamicSMemSize
    return find_function(func).fullest_launch(shared_bytes, blockSizeLimit)


@api
@needs("minGridSize")
@needs("blockSize")
def cuOccupancyMaxPotentialBlockSizeWithFlags(
    func: int, blockSizeToDynamicSMemSize: int, dynamicSMemSize: int, blockSizeLimit: int, flags: int
) -> tuple[int, int]:
    check_flags(flags, _DISABLE_CACHING_OVERRIDE)
    return cuOccupancyMaxPotentialBlockSize(func, blockSizeToDynamicSMemSize, dynamicSMemSize, blockSizeLimit)
