"""Launching kernels."""

from __future__ import annotations

from fakecuda import _runtime as rt
from fakecuda._abi import ParameterArray, Struct
from fakecuda._cuda_abi.launch_attributes import read_value
from fakecuda._runtime.code.arguments import pack
from fakecuda._runtime.code.launch_attributes import Value, cluster_shape
from fakecuda._runtime.code.launch_config import LaunchConfig
from fakecuda._runtime.errors import Code, CudaError, invalid_value
from fakecuda.cudart import _contexts, _images
from fakecuda.cudart._handles import stream_for_work
from fakecuda.cudart._library import api

_UNSIGNED_INTS = 1 << 32  # the driver takes one for the bytes of shared memory


def shape(dim3: Struct) -> rt.Dim3:
    return dim3.x, dim3.y, dim3.z


def sizes_of(args: int) -> list[int] | None:
    return args.sizes if isinstance(args, ParameterArray) else None


def _kernel_for(function: int, stream: rt.Stream) -> rt.Kernel:
    device = _contexts.usable_context().device
    if (owner := stream.context.device) is not device:
        detail = f"the stream is on device {owner.ordinal}, and the current device is {device.ordinal}"
        raise CudaError(Code.INVALID_HANDLE, f"{detail}: call cudaSetDevice first")
    return _images.find_kernel(function, stream.context, is_launched=True)


def _launch(function: int, grid: Struct, block: Struct, args: int, shared: int, handle: int, cooperative: bool) -> None:
    try:
        stream = stream_for_work(handle)
        kernel = _kernel_for(function, stream)
        arguments = pack(kernel, args, sizes_of(args))
        rt.launch(stream, kernel, shape(grid), shape(block), arguments, shared % _UNSIGNED_INTS, cooperative)
    except CudaError as error:
        for observer in rt.observers:
            observer.refused(error)
        raise


@api
def cudaLaunchKernel(func: int, gridDim: Struct, blockDim: Struct, args: int, sharedMem: int, stream: int) -> None:
    _launch(func, gridDim, blockDim, args, sharedMem, stream, cooperative=False)


@api
def cudaLaunchCooperativeKernel(
    func: int, gridDim: Struct, blockDim: Struct, args: int, sharedMem: int, stream: int
) -> None:
    _launch(func, gridDim, blockDim, args, sharedMem, stream, cooperative=True)


def _attributes(config: Struct) -> dict[int, Value]:
    if config.numAttrs and not config.attrs:
        raise invalid_value("the array of attributes is null")
    return {each.id: read_value(each.id, each.val) for each in config.attrs.read(config.numAttrs)}


def _cluster_occupancy(function: int, config: Struct) -> tuple[int, int]:
    kernel, cluster = _images.find_kernel(function, _contexts.usable_context()), cluster_shape(_attributes(config))
    return kernel.cluster_occupancy(shape(config.gridDim), shape(config.blockDim), config.dynamicSmemBytes, cluster)


@api
def cudaOccupancyMaxActiveClusters(func: int, launchConfig: Struct) -> int:
    return _cluster_occupancy(func, launchConfig)[0]


@api
def cudaOccupancyMaxPotentialClusterSize(func: int, launchConfig: Struct) -> int:
    return _cluster_occupancy(func, launchConfig)[1]


@api
def cudaLaunchKernelExC(config: Struct, func: int, args: int) -> None:
    attributes = _attributes(config)
    stream, shared = stream_for_work(config.stream), config.dynamicSmemBytes % _UNSIGNED_INTS
    kernel = _kernel_for(func, stream)
    launch_config = LaunchConfig(stream, shape(config.gridDim), shape(config.blockDim), shared, attributes)
    launch_config.launch(kernel, pack(kernel, args, sizes_of(args)))
