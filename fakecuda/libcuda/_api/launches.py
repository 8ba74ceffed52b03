"""Launching kernels."""

from __future__ import annotations

from fakecuda import _runtime as rt
from fakecuda._abi import Pointer, Struct
from fakecuda._cuda_abi.launch_attributes import read_value
from fakecuda._runtime import invalid_value
from fakecuda._runtime.code.arguments import pack, pack_for_launch
from fakecuda._runtime.code.launch_attributes import Value, cluster_shape
from fakecuda._runtime.code.launch_config import LaunchConfig
from fakecuda.libcuda._handles import find_function, stream_for_work
from fakecuda.libcuda._library import api


@api
def cuLaunchKernel(
    f: int,
    gridDimX: int,
    gridDimY: int,
    gridDimZ: int,
    blockDimX: int,
    blockDimY: int,
    blockDimZ: int,
    sharedMemBytes: int,
    hStream: int,
    kernelParams: int,
    extra: Pointer,
) -> None:
    stream = stream_for_work(hStream)
    kernel = find_function(f, stream.context)
    grid, block = (gridDimX, gridDimY, gridDimZ), (blockDimX, blockDimY, blockDimZ)
    rt.launch(stream, kernel, grid, block, pack_for_launch(kernel, kernelParams, extra), sharedMemBytes)


@api
def cuLaunchCooperativeKernel(
    f: int,
    gridDimX: int,
    gridDimY: int,
    gridDimZ: int,
    blockDimX: int,
    blockDimY: int,
    blockDimZ: int,
    sharedMemBytes: int,
    hStream: int,
    kernelParams: int,
) -> None:
    stream = stream_for_work(hStream)
    kernel = find_function(f, stream.context)
    grid, block = (gridDimX, gridDimY, gridDimZ), (blockDimX, blockDimY, blockDimZ)
    rt.launch(stream, kernel, grid, block, pack(kernel, kernelParams), sharedMemBytes, cooperative=True)


def _attributes(config: Struct) -> dict[int, Value]:
    if config.numAttrs and not config.attrs:
        raise invalid_value("the array of attributes is null")
    return {each.id: read_value(each.id, each.value) for each in config.attrs.read(config.numAttrs)}


def _grid_and_block(config: Struct) -> tuple[rt.Dim3, rt.Dim3]:
    return (config.gridDimX, config.gridDimY, config.gridDimZ), (config.blockDimX, config.blockDimY, config.blockDimZ)


def _cluster_occupancy(function: int, config: Struct) -> tuple[int, int]:
    kernel, cluster = find_function(function), cluster_shape(_attributes(config))
    return kernel.cluster_occupancy(*_grid_and_block(config), config.sharedMemBytes, cluster)


@api
def cuOccupancyMaxActiveClusters(func: int, config: Struct) -> int:
    return _cluster_occupancy(func, config)[0]


@api
def cuOccupancyMaxPotentialClusterSize(func: int, config: Struct) -> int:
    return _cluster_occupancy(func, config)[1]


@api
def cuLaunchKernelEx(config: Struct, f: int, kernelParams: int, extra: Pointer) -> None:
    attributes = _attributes(config)
    stream = stream_for_work(config.hStream)
    kernel = find_function(f, stream.context)
    launch = LaunchConfig(stream, *_grid_and_block(config), config.sharedMemBytes, attributes)
    launch.launch(kernel, pack_for_launch(kernel, kernelParams, extra))
