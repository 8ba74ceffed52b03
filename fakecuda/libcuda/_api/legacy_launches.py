"""The deprecated launch, in which the block and the arguments are the function's state."""

from __future__ import annotations

import ctypes
import struct

from fakecuda import _runtime as rt
from fakecuda._runtime.code.legacy_launches import LegacyLaunch
from fakecuda._runtime.textures.references import Reference
from fakecuda.libcuda._handles import loaded_function, stream_for_work
from fakecuda.libcuda._library import api


def _launch_of(function: int) -> LegacyLaunch:
    return LegacyLaunch.of(loaded_function(function))


@api
def cuFuncSetBlockShape(hfunc: int, x: int, y: int, z: int) -> None:
    loaded_function(hfunc).check_block((x, y, z))
    _launch_of(hfunc).block = x, y, z


@api
def cuFuncSetSharedSize(hfunc: int, bytes: int) -> None:
    _launch_of(hfunc).shared_bytes = bytes


@api
def cuParamSetSize(hfunc: int, numbytes: int) -> None:
    _launch_of(hfunc).set_size(numbytes)


@api
def cuParamSeti(hfunc: int, offset: int, value: int) -> None:
    _launch_of(hfunc).set_argument(offset, struct.pack("I", value))


@api
def cuParamSetf(hfunc: int, offset: int, value: float) -> None:
    _launch_of(hfunc).set_argument(offset, struct.pack("f", value))


@api
def cuParamSetv(hfunc: int, offset: int, ptr: int, numbytes: int) -> None:
    if not ptr:
        raise rt.invalid_value("the argument's address is null")
    _launch_of(hfunc).set_argument(offset, ctypes.string_at(ptr, numbytes))


@api
def cuParamSetTexRef(hfunc: int, texunit: int, hTexRef: int) -> None:
    """It only checks the handles: a module's texture references are always in use."""
    loaded_function(hfunc)
    rt.by_handle(Reference, hTexRef)


@api
def cuLaunchGridAsync(f: int, grid_width: int, grid_height: int, hStream: int) -> None:
    stream, launch = stream_for_work(hStream), _launch_of(f)
    grid = grid_width, grid_height, 1
    rt.launch(stream, loaded_function(f), grid, launch.block, launch.arguments, launch.shared_bytes)


@api
def cuLaunchGrid(f: int, grid_width: int, grid_height: int) -> None:
    cuLaunchGridAsync(f, grid_width, grid_height, 0)


@api
def cuLaunch(f: int) -> None:
    cuLaunchGridAsync(f, 1, 1, 0)
