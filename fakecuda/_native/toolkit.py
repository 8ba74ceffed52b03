"""Lays NVIDIA's wheels and our libraries out as the CUDA toolkit that nvcc, Makefiles and CMake expect."""

from __future__ import annotations

import contextlib
import hashlib
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from fakecuda._compile import wheel_file, wheel_folders
from fakecuda._native import absent, installation, shell_safety
from fakecuda._native.errors import NativeError
from fakecuda._native.older import headers as older_headers
from fakecuda._settings import settings

# The source map knows NVIDIA's headers by this folder's name.
_ROOT_NAME = "cuda-13.0"
BY_SONAME = "lib64/by_soname"  # in place of lib64, for a library that joins a process which has ours loaded
_OTHER_NAMES = {"libnvidia-ml.a": "libnvidia-ml_static.a", "libcufft_static_nocallback.a": "libcufft_static.a"}
_PROFILE = """\
TOP = $(_HERE_)/..
CICC_PATH = $(TOP)/nvvm/bin
NVVMIR_LIBRARY_DIR = $(TOP)/nvvm/libdevice
PATH += $(CICC_PATH):$(TOP)/bin:
INCLUDES += "-I$(TOP)/bin/../include" $(_SPACE_)
SYSTEM_INCLUDES += "-isystem" "$(TOP)/bin/../include/cccl" $(_SPACE_)
LIBRARIES =+ $(_SPACE_) "-L$(TOP)/lib64"
"""
_USE_PYTHON = """\
extern "C" void fakecudaUsePython(const char *);
__attribute__((constructor(101))) static void use_python() {{ fakecudaUsePython("{}"); }}
"""


def real_nvcc(root: Path) -> Path:
    return root / "libexec" / "nvcc"


def toolkit_root(host_compiler: str = "g++") -> Path:
    """Made on first use, in the cache. Built programs do not depend on it."""
    if not (wheel_file("bin/nvcc") and wheel_file("nvvm/bin/cicc")):
        raise NativeError("building programs needs NVIDIA's nvcc: pip install 'fakecuda[nvcc]'")
    if shutil.which(host_compiler) is None:
        raise NativeError(
            f"nvcc needs the host's C++ compiler, and {host_compiler} was not found: "
            "`apt install g++` or `dnf install gcc-c++`"
        )
    if '"' in (library := installation.library_path("by_path")):
        raise NativeError(f"a linker script cannot name {library!r}: install fakecuda in a folder with no quote")
    try:
        root = _toolkits_folder() / _fingerprint() / _ROOT_NAME
        if not root.exists():
            _make(root, host_compiler)
    except OSError as error:
        raise NativeError(f"cannot make the toolkit in {settings.cache_dir}: {error.strerror}") from None
    return root


def _make(root: Path, host_compiler: str) -> None:
    with tempfile.TemporaryDirectory(dir=root.parent.parent) as scratch:
        draft = Path(scratch, _ROOT_NAME)
        _fill(draft, root, host_compiler)
        root.parent.mkdir(exist_ok=True)
        try:
            draft.rename(root)
        except OSError:  # `make -j` starts several of us at once
            if not root.exists():
                raise


def _toolkits_folder() -> Path:
    preferred = Path(settings.cache_dir, "toolkits")
    if shell_safety.is_plain(str(preferred)):
        with contextlib.suppress(OSError):
            preferred.mkdir(parents=True, exist_ok=True)
        if os.access(preferred, os.W_OK):
            return preferred
    fallback = Path(shell_safety.temporary_folder(), f"fakecuda-toolkits-{os.getuid()}")
    fallback.mkdir(mode=0o700, exist_ok=True)
    if fallback.lstat().st_uid != os.getuid():
        raise NativeError(f"{preferred} cannot be used and {fallback} is another user's; set FAKECUDA_CACHE_DIR")
    return fallback


def _fingerprint() -> str:
    folders = [*_wheel_subfolders("include"), Path(installation.header_folder())]
    headers = [sorted(os.listdir(folder)) for folder in folders]
    layout = (Path(__file__).read_bytes(), absent.IN_TOOLKIT, absent.EMPTY_IN_TOOLKIT, older_headers.fingerprint())
    inputs = (installation.describe_python(), installation.linked_libraries(), headers, layout)
    return hashlib.blake2b(ascii(inputs).encode(), digest_size=8).hexdigest()


def _wheel_subfolders(name: str) -> list[Path]:
    return [path for folder in wheel_folders() if (path := Path(folder, name)).is_dir()]


def _fill(draft: Path, root: Path, host_compiler: str) -> None:
    for name in ("bin", "include", "lib64", "libexec", "nvvm/include", "nvvm/lib64"):
        (draft / name).mkdir(parents=True)
    _write_nvcc(draft)
    _link_nvvm(draft / "nvvm")
    _write_libraries(draft / "lib64", root / "lib64", host_compiler)
    for name in ("bin", "include", "nvvm"):
        for entry in (entry for folder in _wheel_subfolders(name) for entry in folder.iterdir()):
            if entry.name != "nvcc.profile" and not os.path.lexists(link := draft / name / entry.name):
                link.symlink_to(entry)
    for entry in Path(installation.header_folder()).iterdir():  # where NVIDIA's own are not installed
        if not os.path.lexists(link := draft / "include" / entry.name):
            link.symlink_to(entry)
    older_headers.add_to(draft / "include")
    _write_absent(draft)
    _link_by_soname(draft / BY_SONAME)


def _write_nvcc(draft: Path) -> None:
    for name in ("nvcc", "__nvcc_device_query"):
        wrapper = draft / "bin" / name
        wrapper.write_bytes(os.fsencode(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -m fakecuda {name} "$@"\n'))
        wrapper.chmod(0o755)
    # nvcc looks for its profile and its link stubs beside the path that it was started by.
    real_nvcc(draft).symlink_to(str(wheel_file("bin/nvcc")))
    (draft / "libexec" / "crt").symlink_to("../bin/crt")
    (draft / "libexec" / "nvcc.profile").write_text(_PROFILE)


def _write_libraries(draft: Path, final: Path, host_compiler: str) -> None:
    escaped = "".join(f"\\{byte:03o}" for byte in os.fsencode(installation.describe_python()))
    command = [host_compiler, "-c", "-fPIC", "-w", "-pipe", "-x", "c++", "-", "-o", str(draft / "use_python.o")]
    built = subprocess.run(command, input=_USE_PYTHON.format(escaped), capture_output=True, text=True)
    if built.returncode:
        raise NativeError(
            f"{host_compiler} cannot compile C++; is g++ installed, and has the disk room?\n{built.stderr.strip()}"
        )
    for library in map(Path, installation.linked_libraries()):
        # Linker scripts: however a build asks for the library, it gets ours and learns which Python to start.
        stem = library.name.partition(".")[0]
        more = older_headers.also_linked(stem)
        for name in (f"{stem}.so", f"{stem}_static.a"):
            (draft / name).write_bytes(os.fsencode(f'INPUT("{final / "use_python.o"}" "{library}"{more})\n'))
        (draft / library.name).symlink_to(library.parents[1] / "by_name" / library.name)
    # Builds look here for the libraries that come with the driver.
    (draft / "stubs").mkdir()
    for name in ("libcuda.so", "libnvidia-ml.so"):
        if (draft / name).exists():
            (draft / "stubs" / name).symlink_to(Path(os.pardir, name))
    (draft / "libcudadevrt.a").symlink_to(str(wheel_file("lib/libcudadevrt.a")))
    for name, target in _OTHER_NAMES.items():
        (draft / name).symlink_to(target)


def _link_by_soname(folder: Path) -> None:
    sonames = {name.partition(".")[0]: name for name in map(os.path.basename, installation.linked_libraries())}
    names = os.listdir(folder.parent)
    folder.mkdir()
    for name in names:
        stem = name.partition(".")[0].removesuffix("_static")
        (folder / name).symlink_to(Path(os.pardir, sonames.get(stem, name)))


def _link_nvvm(draft: Path) -> None:
    """libNVVM only compiles, so NVIDIA's own serves."""
    (draft / "include" / "nvvm.h").symlink_to("../../include/nvvm.h")
    for name in ("libnvvm.so", "libnvvm.so.4"):
        (draft / "lib64" / name).symlink_to(str(wheel_file("lib/libnvvm.so.4")))


def _write_absent(draft: Path) -> None:
    """Where neither we nor a wheel have put a file of the name."""
    texts = {
        f"lib64/lib{name}{ending}": "/* An empty linker script. */\n"
        for name in absent.EMPTY_IN_TOOLKIT
        for ending in (".so", "_static.a")
    }
    for title, each in absent.IN_TOOLKIT.items():
        texts |= {f"include/{name}": f'#error "fakecuda does not provide {title}"\n' for name in each.headers.split()}
    for name, text in texts.items():
        if not os.path.lexists(draft / name):
            (draft / name).write_text(text)
