"""Where libcudart.so.12 answers otherwise than 13. csrc/cudart12/ translates its prototypes and structs."""

from __future__ import annotations

from fakecuda._abi import Struct, needs
from fakecuda._runtime.errors import Code, CudaError
from fakecuda.cudart import _contexts
from fakecuda.cudart._api import launches, libraries
from fakecuda.cudart._library import library as newest

_VERSION = 12090
api = newest.variant(__name__).api


@api
def cudaRuntimeGetVersion() -> int:
    return _VERSION


@api
@needs("funcPtr")
def cudaGetDriverEntryPoint(symbol: bytes, flags: int) -> tuple[int, int]:
    return libraries.cudaGetDriverEntryPointByVersion(symbol, _VERSION, flags)


def _check_shapes(grid: Struct, block: Struct) -> None:
    """CUDA 13 leaves this to the driver, whose status is another."""
    profile = _contexts.usable_context().device.profile
    for what, dim3 in (("grid", grid), ("block", block)):
        shape, most = launches.shape(dim3), tuple(profile[f"MAX_{what.upper()}_DIM_{axis}"] for axis in "XYZ")
        if not all(0 < size <= limit for size, limit in zip(shape, most, strict=True)):
            raise CudaError(Code.INVALID_CONFIGURATION, f"the {what} is {shape}, and must be from (1, 1, 1) to {most}")
    if (threads := block.x * block.y * block.z) > (limit := profile["MAX_THREADS_PER_BLOCK"]):
        raise CudaError(Code.INVALID_CONFIGURATION, f"a block has {threads} threads, and the device allows {limit}")


@api
def cudaLaunchKernel(func: int, gridDim: Struct, blockDim: Struct, args: int, sharedMem: int, stream: int) -> None:
    _check_shapes(gridDim, blockDim)
    launches.cudaLaunchKernel(func, gridDim, blockDim, args, sharedMem, stream)


@api
def cudaLaunchCooperativeKernel(
    func: int, gridDim: Struct, blockDim: Struct, args: int, sharedMem: int, stream: int
) -> None:
    _check_shapes(gridDim, blockDim)
    launches.cudaLaunchCooperativeKernel(func, gridDim, blockDim, args, sharedMem, stream)


@api
def cudaLaunchKernelExC(config: Struct, func: int, args: int) -> None:
    _check_shapes(config.gridDim, config.blockDim)
    launches.cudaLaunchKernelExC(config, func, args)
