"""`pycuda.compiler`: CUDA C++ in, modules out. The `nvcc` arguments are accepted, and NVRTC does the work."""

from __future__ import annotations

import os
import re
import warnings
from collections.abc import Callable, Sequence
from typing import Any, Literal, TypeVar

from fakecuda import _compile, driver
from fakecuda._compile import text
from fakecuda._compile.locations.callers import caller_stack_level

__all__ = [
    "DEFAULT_NVCC_FLAGS",
    "CudaModule",
    "DynamicModule",
    "DynamicSourceModule",
    "SourceModule",
    "compile",
    "compile_plain",
    "get_nvcc_version",
    "preprocess_source",
]

DEFAULT_NVCC_FLAGS = os.environ.get("PYCUDA_DEFAULT_NVCC_FLAGS", "").split()

_CacheDir = str | os.PathLike[str] | Literal[False] | None
_Dynamic = TypeVar("_Dynamic", bound="DynamicModule")


def get_nvcc_version(nvcc: str) -> str:
    """What `nvcc --version` prints."""
    return _compile.version_banner()


def preprocess_source(source: str, options: Sequence[str], nvcc: str) -> str:
    """`source` with its includes and macros expanded."""
    try:
        return _compile.preprocess(source, options)
    except _compile.CompileFailure as failure:
        raise _compile_error("preprocessing", [nvcc, "--preprocess", *options], failure) from None


def compile_plain(
    source: str, options: Sequence[str], keep: bool, nvcc: str, cache_dir: _CacheDir, target: str = "cubin"
) -> bytes:
    """Compile with exactly these options. A "cubin" or "fatbin" is an image that only fakecuda loads."""
    return _compile_to_bytes(source, options, keep, nvcc, cache_dir or False, target)


def compile(
    source: str,
    nvcc: str = "nvcc",
    options: Sequence[str] | None = None,
    keep: bool = False,
    no_extern_c: bool = False,
    arch: str | None = None,
    code: str | None = None,
    cache_dir: _CacheDir = None,
    include_dirs: Sequence[str] | None = None,
    target: str = "cubin",
) -> bytes:
    """Compile for the current device, to bytes that `driver.module_from_buffer` loads."""
    if not no_extern_c:
        source = f'extern "C" {{\n{source}\n}}\n'
    arguments = list(DEFAULT_NVCC_FLAGS if options is None else options)
    if driver.CUDA_DEBUGGING:
        arguments += ["-g", "-G"]
        keep, cache_dir = True, False
    if arch is None and (capability := _current_capability()):
        arch = f"sm_{capability}"
    if arch is not None:
        arguments += ["-arch", arch]
    if code is not None:
        arguments += ["-code", code]
    arguments += map(_include_option, include_dirs or ())
    return _compile_to_bytes(source, arguments, keep, nvcc, _chosen_cache_dir(cache_dir), target)


class CudaModule:
    """What compiled modules have in common."""

    module: Any
    get_global: Callable[[str], Any]
    get_texref: Callable[[str], Any]
    get_surfref: Callable[[str], Any]

    def get_function(self, name: str) -> Any:
        return self.module.get_function(name)

    def _bind_module(self) -> None:
        for name in ("get_global", "get_texref", "get_surfref"):
            if hasattr(self.module, name):
                setattr(self, name, getattr(self.module, name))

    def _check_arch(self, arch: str | None) -> None:
        wanted, capability = (arch or "").partition("_")[2], _current_capability()
        if wanted.isdigit() and capability and int(wanted) > capability:
            _warn("trying to compile for a compute capability higher than selected GPU")


class SourceModule(CudaModule):
    """A module compiled from one CUDA C++ source."""

    def __init__(
        self,
        source: str,
        nvcc: str = "nvcc",
        options: Sequence[str] | None = None,
        keep: bool = False,
        no_extern_c: bool = False,
        arch: str | None = None,
        code: str | None = None,
        cache_dir: _CacheDir = None,
        include_dirs: Sequence[str] | None = None,
    ) -> None:
        self._check_arch(arch)
        image = compile(source, nvcc, options, keep, no_extern_c, arch, code, cache_dir, include_dirs)
        self.module = driver.module_from_buffer(image)
        _cache_decoded_kernels(self.module, cache_dir)
        self._bind_module()


class DynamicModule(CudaModule):
    """A module linked from several sources, files and images."""

    def __init__(
        self,
        nvcc: str = "nvcc",
        link_options: Sequence[Any] | None = None,
        keep: bool = False,
        no_extern_c: bool = False,
        arch: str | None = None,
        code: str | None = None,
        cache_dir: _CacheDir = None,
        include_dirs: Sequence[str] | None = None,
        message_handler: Callable[..., object] | None = None,
        log_verbose: bool = False,
        cuda_libdir: str | None = None,
    ) -> None:
        major, minor = driver.Context.get_device().compute_capability()
        if (major, minor) < (3, 5):
            raise Exception(f"Minimum compute capability for dynamic parallelism is 3.5 (found: {major}.{minor})!")
        self._check_arch(arch)
        self.linker: Any = driver.Linker(message_handler, link_options, log_verbose)
        self.module = None
        self.nvcc = nvcc
        self.keep = keep
        self.no_extern_c = no_extern_c
        self.arch = arch
        self.code = code
        self.cache_dir = cache_dir
        self.include_dirs = include_dirs or []
        self.cuda_libdir = cuda_libdir

    def add_source(
        self: _Dynamic, source: str, nvcc_options: Sequence[str] | None = None, name: str = "kernel.ptx"
    ) -> _Dynamic:
        settings = (self.keep, self.no_extern_c, self.arch, self.code, self.cache_dir, self.include_dirs)
        ptx = compile(source, self.nvcc, nvcc_options, *settings, target="ptx")
        return self.add_data(ptx, driver.jit_input_type.PTX, name)

    def add_data(self: _Dynamic, data: bytes, input_type: Any, name: str = "unknown") -> _Dynamic:
        self.linker.add_data(data, input_type, name)
        return self

    def add_file(self: _Dynamic, filename: str, input_type: Any) -> _Dynamic:
        self.linker.add_file(filename, input_type)
        return self

    def add_stdlib(self: _Dynamic, libname: str) -> _Dynamic:
        """The device runtime, `cudadevrt`, is built in. Any other library is machine code."""
        if libname != "cudadevrt":
            raise OSError(f'CUDA SDK library file "lib{libname}.a" not found: fakecuda has only cudadevrt')
        return self.add_file("libcudadevrt.a", driver.jit_input_type.LIBRARY)

    def link(self: _Dynamic) -> _Dynamic:
        self.module = self.linker.link_module()
        self.linker = None
        _cache_decoded_kernels(self.module, self.cache_dir)
        self._bind_module()
        return self


class DynamicSourceModule(DynamicModule):
    """One source, compiled as relocatable code and linked with the device runtime."""

    def __init__(
        self,
        source: str,
        nvcc: str = "nvcc",
        options: Sequence[str] | None = None,
        keep: bool = False,
        no_extern_c: bool = False,
        arch: str | None = None,
        code: str | None = None,
        cache_dir: _CacheDir = None,
        include_dirs: Sequence[str] | None = None,
        cuda_libdir: str | None = None,
    ) -> None:
        super().__init__(nvcc, None, keep, no_extern_c, arch, code, cache_dir, include_dirs, cuda_libdir=cuda_libdir)
        self.add_source(source, [*(DEFAULT_NVCC_FLAGS if options is None else options), "-rdc=true"])
        self.link()


def _chosen_cache_dir(cache_dir: _CacheDir) -> _CacheDir:
    if "PYCUDA_DISABLE_CACHE" in os.environ:
        return False
    return os.environ.get("PYCUDA_CACHE_DIR") if cache_dir is None else cache_dir


def _cache_decoded_kernels(module: Any, cache_dir: _CacheDir) -> None:
    """They go where the image went."""
    folder = _chosen_cache_dir(cache_dir)
    module._runtime.cache = None if folder is False else _compile.Cache(os.fspath(folder or ""))


def _include_option(folder: str) -> str:
    """nvcc takes commas and quotes for those of a list, so in the name of a real folder they are escaped."""
    return "-I" + re.sub(r'[\\,"]', r"\\\g<0>", str(folder)) if os.path.isdir(str(folder)) else f"-I{folder}"


def _as_cubin(image: _compile.Image, options: Sequence[str]) -> _compile.Image:
    """The machine code would be for the last real architecture that the options name."""
    named = [int(found[1]) for option in options if (found := re.search(r"(?:^|=)sm_(\d+)[af]?$", option))]
    return image._replace(cubin_for=named[-1] if named else image.architecture)


def _compile_to_bytes(
    source: str, options: Sequence[str], keep: bool, nvcc: str, cache_dir: _CacheDir, target: str
) -> bytes:
    assert target in ("cubin", "ptx", "fatbin")
    arguments = [f"--{target}", *options]
    folder = _keep_source(source) if keep else None
    cache = os.fspath(cache_dir) if isinstance(cache_dir, os.PathLike) else cache_dir
    try:
        image = _compile.compile_source(source, arguments, cache_dir=cache)
    except _compile.CompileFailure as failure:
        raise _compile_error("compilation", [nvcc, *arguments], failure) from None
    if image.log:
        _warn(f"The CUDA compiler succeeded, but said the following:\n{image.log}\n")
    for message in image.deprecations:
        _warn(message, DeprecationWarning)
    if target == "cubin":
        image = _as_cubin(image, options)
    result = text.encode(image.ptx) if target == "ptx" else image.to_bytes()
    if folder:
        _write(folder, "kernel.ptx", text.encode(image.ptx))
        _write(folder, f"kernel.{target}", result)
    return result


def _compile_error(step: str, command: list[str], failure: _compile.CompileFailure) -> Exception:
    return driver.CompileError(f"nvcc {step} of kernel.cu failed", [*command, "kernel.cu"], "", failure.log)


def _keep_source(source: str) -> str:
    import tempfile

    folder = tempfile.mkdtemp()
    print(f"*** compiler output in {folder}")
    _write(folder, "kernel.cu", text.encode(source))
    return folder


def _write(folder: str, name: str, content: bytes) -> None:
    text.write_whole(os.path.join(folder, name), content)


def _current_capability() -> int | None:
    try:
        major, minor = driver.Context.get_device().compute_capability()
    except driver.Error:
        return None
    return int(10 * major + minor)


def _warn(message: str, category: type[Warning] = UserWarning) -> None:
    warnings.warn(message, category, stacklevel=caller_stack_level())


def _find_pycuda_include_path() -> str:
    """Private in PyCUDA, but libraries that run their own compiler call it."""
    return _compile.INCLUDE_FOLDER
