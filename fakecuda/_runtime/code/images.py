"""The code that a program gives to be loaded, from memory or from a file, and the options of the JIT."""

from __future__ import annotations

import contextlib
import ctypes
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

from fakecuda import _compile
from fakecuda._hardware import DeviceProfile
from fakecuda._runtime.code import ptx_checks
from fakecuda._runtime.errors import Code, CudaError, invalid_value

JitOptions = Iterable[tuple[int, int]]  # by CUjit_option

_INFO_LOG_BUFFER, _ERROR_LOG_BUFFER = 3, 5  # the next option has the size of each
_OLDEST_CUBIN, _NEWEST_CUBIN = 75, 90


def read_images(data: bytes, jit_options: JitOptions = ()) -> list[_compile.Image]:
    """The code in whatever a user loads: PTX, one of our images or a fat binary."""
    options = dict(jit_options)
    try:
        return [ptx_checks.with_jit_options(image, options) for image in _compile.read_images(data)]
    except _compile.MachineCodeError as error:
        raise CudaError(Code.NO_BINARY_FOR_GPU, str(error)) from None
    except _compile.ImageError as error:
        raise CudaError(Code.INVALID_IMAGE, str(error)) from None


def read_module_images(data: bytes, jit_options: JitOptions, profile: DeviceProfile) -> list[_compile.Image]:
    """For a load with no linker."""
    images = read_images(data, jit_options)
    check_loadable(images, profile)
    return images


def check_loadable(images: Sequence[_compile.Image], profile: DeviceProfile) -> None:
    check_generation(images, profile)
    check_no_grid_functions([image for image in images if image.cubin_for is None], Code.INVALID_PTX)


def check_no_grid_functions(images: Iterable[_compile.Image], code: Code) -> None:
    """We have them built in, but a GPU gets them only from the device runtime."""
    for image in images:
        if "cudaCG" in image.ptx and (declared := re.search(r"\.extern\s+\.func[^;{]*?\b(cudaCG\w+)", image.ptx)):
            raise CudaError(code, f"undefined reference to {declared[1]!r}: link the code with libcudadevrt.a")


def check_generation(images: Iterable[_compile.Image], profile: DeviceProfile) -> None:
    """A cubin runs only on its own generation of cards. What CUDA 13 cannot build at all is let through."""
    card = profile.architecture
    for image in images:
        built_for = image.cubin_for or 0
        if _OLDEST_CUBIN <= built_for < card // 10 * 10 or max(card, _OLDEST_CUBIN) < built_for <= _NEWEST_CUBIN:
            detail = f"a cubin for sm_{image.cubin_for} does not run on sm_{card}"
            raise CudaError(Code.NO_BINARY_FOR_GPU, f"{detail}: change `arch`, or choose its card by --device")


def read_file(path: str | bytes) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read()
    except OSError as error:
        raise CudaError(Code.FILE_NOT_FOUND, f"{os.fsdecode(path)}: {error.strerror}") from None


def read_memory(address: int, size: int | None = None) -> bytes:
    """Without a size, the code itself tells where it ends."""
    if not address:
        raise invalid_value("the code is null")
    try:
        return _compile.image_at(address) if size is None else ctypes.string_at(address, size)
    except _compile.ImageError as error:
        raise CudaError(Code.INVALID_IMAGE, str(error)) from None


def container_at(address: int) -> bytes:
    from fakecuda._compile.images import fatbin

    return ctypes.string_at(address, fatbin.container_size(ctypes.string_at(address, fatbin.CONTAINER_HEADER.size)))


@contextlib.contextmanager
def logging_to(options: Mapping[int, int]) -> Iterator[JitOptions]:
    """Ends the logs that C's options point to, and puts the reason for a refusal in the one for errors."""

    def write(log: int, text: str) -> None:
        if options.get(log) and (room := options.get(log + 1, 0) % (1 << 32)):
            data = text.encode()[: room - 1] + b"\0"
            ctypes.memmove(options[log], data, len(data))

    write(_INFO_LOG_BUFFER, "")
    write(_ERROR_LOG_BUFFER, "")
    try:
        yield [(key, value % (1 << 32)) for key, value in options.items()]  # a number stands in the place of a pointer
    except CudaError as refusal:
        write(_ERROR_LOG_BUFFER, refusal.detail)
        raise
