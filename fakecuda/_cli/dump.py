"""`fakecuda dump`: prints a kernel after each step of its decoding."""

from __future__ import annotations

import argparse
from collections.abc import Collection
from pathlib import Path

from fakecuda import _compile, _ptx
from fakecuda._compile import text
from fakecuda._errors import UsageError
from fakecuda._ptx.decode import STEPS, decode
from fakecuda._ptx.ir import Kernel
from fakecuda._ptx.printer import Printer, print_listing
from fakecuda._runtime.code import device_runtime
from fakecuda._settings import settings

_ARCHITECTURE_OPTIONS = ("-arch", "--gpu-architecture", "-gencode", "--generate-code")


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="fakecuda dump",
        usage="%(prog)s [--after PASS] FILE [KERNEL] [-- NVCC_OPTION ...]",
        description="Print a kernel as fakecuda sees it, after each pass of the decoder.",
        epilog=f"The passes, in order: {', '.join(STEPS)}.",
    )
    parser.add_argument("file", metavar="FILE", help="a .cu file, PTX, a fat binary or an image that fakecuda compiled")
    parser.add_argument("kernel", metavar="KERNEL", nargs="?", help="its name, mangled or not; the default is all")
    parser.add_argument(
        "--after", metavar="PASS", action="append", choices=STEPS, help="print only after this pass; may be repeated"
    )
    end = arguments.index("--") if "--" in arguments else len(arguments)
    options = parser.parse_intermixed_args(arguments[:end])
    try:
        module = _link(_read(options.file, arguments[end + 1 :]))
        for name in _kernels(module, options.kernel, options.file):
            _dump(module, name, options.after)
    except _compile.CompileFailure as failure:
        raise UsageError(f"{options.file} does not compile\n{text.printable(failure.log.rstrip())}") from None
    except (_compile.ImageError, _ptx.PtxError) as error:
        raise UsageError(f"{options.file}: {text.printable(str(error))}") from None
    return 0


def _read(path: str, nvcc_options: list[str]) -> list[_compile.Image]:
    data = Path(path).read_bytes()
    if not path.endswith((".cu", ".cuh")):
        if nvcc_options:
            raise UsageError(f"nvcc's options apply to a .cu file, and {path} is not one")
        return _compile.read_images(data)
    if not any(option.startswith(_ARCHITECTURE_OPTIONS) for option in nvcc_options):
        nvcc_options = [*nvcc_options, f"-arch=sm_{settings.device.architecture}"]
    return [_compile.compile_source(data, nvcc_options, path=path)]


def _link(images: list[_compile.Image]) -> _ptx.Module:
    parts = [*images, *device_runtime.library_for(images)]
    module = _ptx.link([_ptx.parse(image.ptx, image.ptxas_options) for image in parts])
    module.frames = {name: size for image in images for name, size in image.frames.items()}
    return module


def _kernels(module: _ptx.Module, wanted: str | None, path: str) -> list[str]:
    """A C++ name stands for all its overloads and instances."""
    names = list(module.kernels)
    if not names:
        raise UsageError(f"{path} has no kernel")
    if wanted is None:
        return names
    mangled = "".join(f"{len(part)}{part}" for part in wanted.split("::"))
    found = [wanted] if wanted in names else [name for name in names if name.startswith("_Z") and mangled in name]
    if not found:
        raise UsageError(f"{path} has no kernel named {wanted!r}. It has: {', '.join(names)}")
    return found


def _dump(module: _ptx.Module, name: str, chosen: Collection[str] | None) -> None:
    printer, last = Printer(), ""

    def show(step: str, body: str) -> None:
        nonlocal last
        if chosen is None and body == last:
            print(f"== {name} after {step}: no change\n")
        elif chosen is None or step in chosen:
            print(f"== {name} after {step}\n{text.printable(body)}\n")
        last = body

    def show_kernel(step: str, kernel: Kernel) -> None:
        show(step, printer.kernel(kernel))  # even if it is not chosen, so that names do not depend on the choice

    show("encode", print_listing(decode(module, name, after_step=show_kernel)))
