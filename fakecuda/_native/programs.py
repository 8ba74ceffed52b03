"""Starts a native program on our libraries, or says why it cannot run and how to rebuild it."""

from __future__ import annotations

import io
import os
import shutil
import signal
import sys
from typing import NoReturn

from fakecuda._compile import ImageError
from fakecuda._compile.images import elf, fatbin
from fakecuda._native import builds, installation
from fakecuda._native.errors import NativeError, refuse_missing_library
from fakecuda._native.linkage import Linkage, read_linkage
from fakecuda._native.processes import cleaning_up_on_signals

_DRIVER = "libcuda.so.1"
_REBUILD = "rebuild it with `fakecuda nvcc`, or with CUDA 12's or 13's `nvcc -cudart shared`"
# There is no command line on which to give these, so they are added when the compiler asks for them.
_FLAG_FOR_MESSAGE = {
    "--extended-lambda": "--extended-lambda",
    "--expt-relaxed-constexpr": "--expt-relaxed-constexpr",
    "separate compilation mode": "-rdc=true",
}


def find_program(name: str) -> str | None:
    """The executable that a command names, or None if it is for Python to run."""
    if not os.path.exists(name):
        return shutil.which(name)
    if not os.path.isfile(name) or not os.access(name, os.R_OK):
        return None
    with open(name, "rb") as file:
        first_line = file.readline(256)
    is_other_script = first_line.startswith(b"#!") and b"python" not in first_line
    return name if first_line.startswith(elf.MAGIC) or is_other_script else None


def run(program: str, arguments: list[str]) -> NoReturn:
    """Becomes the program. It need not use CUDA itself: make, ctest and the like start those that do."""
    if not os.access(program, os.X_OK):
        raise NativeError(f"{program} is not executable")
    linkage = read_linkage(program)
    _check(program, linkage)
    os.environ["_FAKECUDA_PYTHON"] = installation.describe_python()
    for library in _our_libraries_in(linkage) if linkage.has_rpath else ():
        if " " in library:
            raise NativeError(f"LD_PRELOAD cannot hold {library!r}, which {program} needs; {_REBUILD}")
        os.environ["LD_PRELOAD"] = f"{library} {os.environ.get('LD_PRELOAD', '')}".strip()
    _become(program, [program, *arguments])


def _become(program: str | int, command: list[str]) -> NoReturn:
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    try:
        os.execve(program, command, os.environ)
    except OSError as error:
        raise NativeError(f"cannot run {command[0]}: {error.strerror}") from None


def _our_libraries_in(linkage: Linkage) -> list[str]:
    """The path of each that the program asks for by its soname."""
    folder = os.path.dirname(installation.library_path())
    return [os.path.join(folder, name) for name in os.listdir(folder) if name in linkage.libraries]


def _check(path: str, linkage: Linkage) -> None:
    names = [os.path.basename(library) for library in linkage.libraries]
    ours = os.listdir(os.path.dirname(installation.library_path()))
    families = tuple(name.partition(".")[0] + ".so." for name in ours)
    if others := [name for name in names if name.startswith(families) and name not in ours]:
        raise NativeError(f"{path} was built for another major version of CUDA ({others[0]}); {_REBUILD}")
    has_runtime = any(name.startswith("libcudart.so.") for name in names)
    if linkage.device_code and not has_runtime and (_DRIVER not in names or _has_kernels(linkage)):
        raise NativeError(f"{path} has NVIDIA's runtime linked statically, which needs a GPU; {_REBUILD}")
    for name in names:
        refuse_missing_library(name.removeprefix("lib").partition(".so")[0], is_linking=False)
    if not set(ours).isdisjoint(names):
        installation.require_libpython()
    if has_runtime and _has_kernels(linkage):
        _check_has_ptx(path, linkage)


def _has_kernels(linkage: Linkage) -> bool:
    """nvcc adds its runtime and an empty fat binary even to a program that only calls the driver."""
    try:
        return any(map(fatbin.may_have_kernels, fatbin.split_containers(linkage.device_code)))
    except ImageError:
        return True


def _check_has_ptx(path: str, linkage: Linkage) -> None:
    """The device linker adds a container without PTX to every program, so one with PTX is enough here."""
    problems = []
    try:
        containers = list(fatbin.split_containers(linkage.device_code))
    except ImageError as error:
        raise NativeError(f"{path}: {error}") from None
    for container in containers:
        try:
            fatbin.read_images(container)
        except ImageError as problem:
            problems.append(problem)
        else:
            return
    if problems:
        raise NativeError(f"{path}: {problems[-1]}, or with `fakecuda nvcc`")


def build_and_run(source: str, arguments: list[str]) -> NoReturn:
    """Becomes the program that `source` builds, or exits with nvcc's status."""
    with cleaning_up_on_signals(), builds.scratch_folder() as folder:
        program = os.path.join(folder, "program")
        _build(source, program)
        descriptor = os.open(program, os.O_RDONLY)  # it outlives the folder, so nothing is left to clean up
    _become(descriptor, [source.removesuffix(".cu"), *arguments])


def _build(source: str, program: str) -> None:
    names = (os.path.basename(path).partition(".")[0].removeprefix("lib") for path in installation.linked_libraries())
    flags = ["-arch=native", *(f"-l{name}" for name in names if name != "cudart")]
    while True:
        messages = io.BytesIO()
        status = builds.build([*flags, "-o", program, source], messages)
        log = messages.getvalue().decode(errors="replace")
        asked_for = [flag for message, flag in _FLAG_FOR_MESSAGE.items() if message in log and flag not in flags]
        if not (status and asked_for):
            break
        flags += asked_for
    print(log, end="", file=sys.stderr, flush=True)
    if status:
        sys.exit(status)
