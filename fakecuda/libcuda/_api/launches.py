"""Launching kernels."""

from __future__ import annotations

from fakecuda import _runtime as rt
from fakecuda._abi import Pointer, Struct
from fakecuda._cuda_abi.launch_attributes import read_value
from fakecuda._runtime import invalid_value
from fakecuda._runtime.code.arguments import pack, pack_for_launch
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


@api
def cuLaunchKernelEx(config: Struct, f: int, kernelParams: int, extra: Pointer) -> None:
    if config.numAttrs and not config.attrs:
        raise invalid_value("the array of attributes is null")
    attributes = {each.id: read_value(each.id, each.value) for each in config.attrs.read(config.numAttrs)}
    stream = stream_for_work(config.hStream)
    kernel = find_function(f, stream.context)
    grid = config.gridDimX, config.gridDimY, config.gridDimZ
    block = config.blockDimX, config.blockDimY, config.blockDimZ
    launch = LaunchConfig(stream, grid, block, config.sharedMemBytes, attributes)
    launch.launch(kernel, pack_for_launch(kernel, kernelParams, extra))
