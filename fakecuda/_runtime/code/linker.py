"""Linking images into one module, as the driver's linker does."""

from __future__ import annotations

import os
from collections.abc import Sequence

from fakecuda import _compile, _ptx
from fakecuda._hardware import DeviceProfile
from fakecuda._runtime.code import ptx_checks
from fakecuda._runtime.code.images import JitOptions, check_generation, check_no_grid_functions, read_file, read_images
from fakecuda._runtime.code.modules import Module
from fakecuda._runtime.context.contexts import Context
from fakecuda._runtime.errors import Code, CudaError
from fakecuda._runtime.handles import Handled
from fakecuda._runtime.state import handles

_CUBIN = 0  # a CUjitInputType
_JIT_TARGET = 9  # a CUjit_option
_TARGET_SUFFIX = 0x10000  # a CUjit_target such as sm_90a adds a multiple of it
_ARCHIVE, _DEVICE_RUNTIME = b"!<arch>\n", b"cuda_device_runtime.o/"  # the one member of libcudadevrt.a


class Linker(Handled):
    noun = "a linker"
    _has_device_runtime = False  # it is built in, so only its presence counts

    def __init__(self, context: Context, jit_options: JitOptions = ()) -> None:
        context.check()
        handles.add(self)
        self._profile = context.device.profile
        self._options = list(jit_options)
        self._images: list[_compile.Image] | None = []

    def _unlinked(self) -> list[_compile.Image]:
        if self._images is None:
            raise CudaError(Code.INVALID_HANDLE, "this linker has already made its module")
        return self._images

    def add_data(self, data: bytes, input_type: int, jit_options: JitOptions = ()) -> None:
        if data.startswith(_ARCHIVE) and _DEVICE_RUNTIME in data:
            self._has_device_runtime = True
            return
        if input_type == _CUBIN and b".version" in data.partition(b"\0")[0]:
            raise CudaError(Code.INVALID_IMAGE, "the data is PTX, not a cubin")
        images = [*self._unlinked(), *read_images(data, [*self._options, *jit_options])]
        check_generation(images, self._profile)
        _check_linkable(images, self._profile)
        self._images = images

    def add_file(self, path: str, input_type: int, jit_options: JitOptions = ()) -> None:
        if os.path.basename(path) == "libcudadevrt.a":
            self._has_device_runtime = True
        else:
            self.add_data(read_file(path), input_type, jit_options)

    def complete(self, context: Context) -> Module:
        if not self._has_device_runtime:
            check_no_grid_functions(self._unlinked(), Code.UNKNOWN)
        try:
            module = Module(context, self._unlinked())
        except CudaError as error:
            if error.code is not Code.INVALID_PTX:
                raise
            raise CudaError(Code.UNKNOWN, error.detail) from None  # the driver's word for a missing symbol
        self._images = None
        return module

    def complete_as_cubin(self, context: Context) -> bytes:
        """For a program that loads the result itself. It is loaded once here, which finds any missing symbol."""
        images = self._unlinked()
        self.complete(context).unload()
        target = dict(self._options).get(_JIT_TARGET, 0) % _TARGET_SUFFIX or self._profile.architecture
        return _compile.as_cubin([image._replace(cubin_for=target) for image in images])


def _check_linkable(images: Sequence[_compile.Image], profile: DeviceProfile) -> None:
    """What a linker refuses as soon as it is given the last of these: a mistake, and a second definition."""
    try:
        parts = [_ptx.parse(image.ptx) for image in images]
        ptx_checks.checked(images[-1], parts[-1], profile)
    except _ptx.PtxError as error:
        raise CudaError(Code.INVALID_PTX, str(error)) from None
    try:
        _ptx.Module([unit for part in parts for unit in part.units])
    except _ptx.PtxError as error:  # the driver has one word for a second kernel, and another for any other symbol
        is_kernel = any(repr(name) in str(error) for name in parts[-1].kernels)
        raise CudaError(Code.INVALID_IMAGE if is_kernel else Code.UNKNOWN, str(error)) from None
